package grade

import (
	"slices"
	"strings"
)

// byName holds the types that mean the same wherever they are seen.
var byName = map[string]Polarity{
	"Ready": Positive, "Available": Positive, "Upgradeable": Positive, "Healthy": Positive, "Admitted": Positive,
	"Accepted": Positive, "Programmed": Positive, "ResolvedRefs": Positive, "Synced": Positive, "Reconciled": Positive,
	"Complete": Positive, "Completed": Positive, "cilium.io/IPAMRequestSatisfied": Positive,
	"Degraded": Negative, "Stalled": Negative, "Failing": Negative, "Conflicted": Negative, "InvalidSpec": Negative,
	"ReconcileFailing": Negative, "OverlappingTLSConfig": Negative, "PartiallyInvalid": Negative,
	"ErrorOccurred": Negative, "ACK.Terminal": Negative, "EvaluationConditionsDetected": Negative,
	"Progressing": Neutral, "Reconciling": Neutral, "Updating": Neutral, "Issuing": Neutral, "Terminating": Neutral,
	"Deleting": Neutral, "RollingOut": Neutral, "ScalingUp": Neutral, "ScalingDown": Neutral,
}

// offers say that something can be had, which says nothing about health.
var offers = []string{
	"ClusterTransferAvailable", "SCAAvailable", "SCANotAvailable",
	"UpdateAvailable", "UpdatesAvailable", "UpgradeAvailable", "NewVersionAvailable",
}

// byLastWord holds the endings that are rarely wrong.
var byLastWord = map[string]Polarity{
	"ready": Positive, "available": Positive, "healthy": Positive, "succeeded": Positive, "successful": Positive,
	"success": Positive, "synced": Positive, "synchronized": Positive, "valid": Positive, "admitted": Positive,
	"deployed": Positive, "applied": Positive, "compliant": Positive,
	"degraded": Negative, "failed": Negative, "failure": Negative, "failing": Negative, "error": Negative, "errors": Negative,
	"unhealthy": Negative, "unavailable": Negative, "unready": Negative, "invalid": Negative, "pressure": Negative, "stalled": Negative,
	"progressing": Neutral,
}

// IsOffer reports whether a condition type is about an offer, and not about health.
func IsOffer(name string) bool { return slices.Contains(offers, name) }

// Certainty says how much a condition type's name shows about its polarity.
type Certainty uint8

// A name says nothing, suggests a polarity by its words, or is well known.
const (
	Unjudged Certainty = iota
	Guessed
	WellKnown
)

// PolarityOfName returns what a condition type's name says about its polarity.
// If that is nothing, the polarity is Positive.
func PolarityOfName(name string) (Polarity, Certainty) {
	if p, ok := byName[name]; ok {
		return p, WellKnown
	}
	w := TypeWords(name)
	if len(w) == 0 || IsOffer(name) {
		return Positive, Unjudged
	}
	p, known := byLastWord[w[len(w)-1]]
	if !known && w[0] == "failed" {
		p, known = Negative, true
	}
	isDenial := func(word string) bool { return word == "no" || word == "not" }
	denied := slices.ContainsFunc(w, func(word string) bool { return isDenial(word) || word == "non" || word == "without" })
	switch {
	case !known:
		return Positive, Unjudged
	case !denied:
		return p, Guessed
	case len(w) < 2, !isDenial(w[len(w)-2]), p == Neutral: // Only a denial right before the last word is plain: NotReady, NoErrors.
		return Positive, Unjudged
	case p == Positive:
		return Negative, Guessed
	default:
		return Positive, Guessed
	}
}

// TypeWords returns the words of a type's name, without its DNS prefix.
func TypeWords(name string) []string { return Words(name[strings.LastIndexByte(name, '/')+1:]) }

// Words splits CamelCase, snake_case and prose into lower-case ASCII words.
func Words(s string) []string {
	upper := func(i int) bool { return i < len(s) && 'A' <= s[i] && s[i] <= 'Z' }
	lower := func(i int) bool { return i < len(s) && ('a' <= s[i] && s[i] <= 'z' || '0' <= s[i] && s[i] <= '9') }
	var all []string
	for i := 0; i < len(s); {
		start := i
		for upper(i) && (i == start || !lower(i+1)) {
			i++
		}
		for lower(i) {
			i++
		}
		if i == start {
			i++
			continue
		}
		all = append(all, strings.ToLower(s[start:i]))
	}
	return all
}
