package lint

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
)

type polarity int

const (
	unjudged polarity = iota
	positive
	negative
	neutral
)

// byName holds the types that mean the same wherever they are seen.
var byName = map[string]polarity{
	"Ready": positive, "Available": positive, "Upgradeable": positive, "Healthy": positive, "Admitted": positive,
	"Accepted": positive, "Programmed": positive, "ResolvedRefs": positive, "Synced": positive, "Reconciled": positive,
	"Complete": positive, "Completed": positive, "cilium.io/IPAMRequestSatisfied": positive,
	"Degraded": negative, "Stalled": negative, "Failing": negative, "Conflicted": negative, "InvalidSpec": negative,
	"ErrorOccurred": negative, "ACK.Terminal": negative,
	"Progressing": neutral, "Reconciling": neutral, "Updating": neutral, "Issuing": neutral, "Terminating": neutral,
	"Deleting": neutral, "RollingOut": neutral, "ScalingUp": neutral, "ScalingDown": neutral,
	// These tell of an offer, not of health.
	"ClusterTransferAvailable": unjudged, "SCAAvailable": unjudged, "SCANotAvailable": unjudged,
	"UpdateAvailable": unjudged, "UpdatesAvailable": unjudged, "UpgradeAvailable": unjudged, "NewVersionAvailable": unjudged,
}

// byLastWord holds the endings that are rarely wrong.
var byLastWord = map[string]polarity{
	"ready": positive, "available": positive, "healthy": positive, "succeeded": positive, "successful": positive,
	"success": positive, "synced": positive, "synchronized": positive, "valid": positive, "admitted": positive,
	"deployed": positive, "applied": positive, "compliant": positive,
	"degraded": negative, "failed": negative, "failure": negative, "failing": negative, "error": negative, "errors": negative,
	"unhealthy": negative, "unavailable": negative, "unready": negative, "invalid": negative, "pressure": negative, "stalled": negative,
	"progressing": neutral,
}

func overrides(o Options) map[string]polarity {
	table := make(map[string]polarity, len(o.Types)+len(o.Unjudged))
	for _, t := range o.Types {
		switch t.(type) {
		case conditions.Positive:
			table[t.String()] = positive
		case conditions.Negative:
			table[t.String()] = negative
		case conditions.Neutral:
			table[t.String()] = neutral
		}
	}
	for _, name := range o.Unjudged {
		table[name] = unjudged
	}
	return table
}

// polarityOf asks the caller, then the kind, then the name, then the name's last word.
func (o *object) polarityOf(e *entry, top bool) (p polarity, guessed bool) {
	if p, ok := o.overrides[e.typ]; ok {
		return p, false
	}
	if e.typ == "Progressing" && !o.kind.closed {
		// The reasons give a Deployment's convention away even where the kind is not known.
		done := e.reason == "NewReplicaSetAvailable" || e.reason == "NewReplicationControllerAvailable"
		failed := e.status == metav1.ConditionFalse && (top && o.kind.rollsOut || e.reason == "ProgressDeadlineExceeded" || e.reason == "RolloutAborted")
		if done && e.status == metav1.ConditionTrue || failed {
			return positive, false
		}
	}
	if e.reason == "PodCompleted" { // a pod that has finished is not ready, and need not be
		return unjudged, false
	}
	if p, ok := o.kind.types[e.typ]; top && (ok || o.kind.closed) {
		return p, false
	}
	if p, ok := byName[e.typ]; ok {
		return p, false
	}
	w := typeWords(e.typ)
	if len(w) == 0 {
		return unjudged, false
	}
	if p = byLastWord[w[len(w)-1]]; w[0] == "failed" && p == unjudged {
		p = negative
	}
	if slices.ContainsFunc(w, func(word string) bool { return word == "no" || word == "not" || word == "non" || word == "without" }) {
		// Only a denial right before the last word is plain: NotReady, NoErrors.
		if len(w) < 2 || w[len(w)-2] != "not" && w[len(w)-2] != "no" {
			return unjudged, false
		}
		p = map[polarity]polarity{positive: negative, negative: positive}[p]
	}
	return p, true
}

// typeWords returns the words of a type's name, without its DNS prefix.
func typeWords(typ string) []string { return words(typ[strings.LastIndexByte(typ, '/')+1:]) }

// words splits CamelCase, snake_case and prose into lower-case ASCII words.
func words(s string) []string {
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
