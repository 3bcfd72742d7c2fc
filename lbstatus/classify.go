package lbstatus

import (
	"maps"
	"slices"
	"strconv"

	"github.com/condkit/condkit/internal/diagnose/refusal"
	"github.com/condkit/condkit/internal/message/scan"
	"github.com/condkit/condkit/reasons"
)

// rule gives a reason to a message that holds its pattern.
type rule struct {
	reason  reasons.Reason
	pattern string
}

// errorRules and wordingRules are tried in order, and the first match wins.
var (
	errorRules = rulesFor(func(p provider) patterns { return p.errors }, cloudErrors(),
		reasons.WebhookFailed, reasons.Throttled, reasons.AddressUnavailable, reasons.QuotaExceeded, reasons.PolicyDenied,
		reasons.Unauthorized, reasons.Forbidden, reasons.AddressConflict, reasons.LoadBalancerPortsError,
		reasons.LoadBalancerMisconfigured,
		reasons.DNSLookupFailed, reasons.CertificateInvalid, reasons.TLSHandshakeFailed, reasons.ConnectionRefused,
		reasons.Timeout, reasons.Unreachable,
		reasons.LoadBalancerProvisioning)
	wordingRules = rulesFor(func(p provider) patterns { return p.wording },
		patterns{reasons.ServerError: refusal.Patterns(refusal.ServerError)},
		reasons.ServerError, reasons.Timeout, reasons.Unauthorized, reasons.Forbidden, reasons.AddressUnavailable,
		reasons.LoadBalancerPortsError, reasons.LoadBalancerMisconfigured, reasons.LoadBalancerProvisioning)
)

// cloudErrors returns the errors that are not peculiar to load balancers.
func cloudErrors() patterns {
	// A controller that loses a race tries again, so it is still at work.
	all := patterns{reasons.LoadBalancerProvisioning: refusal.Patterns(refusal.Conflict)}
	for _, cause := range slices.Concat(refusal.Refusals, refusal.Transport) {
		all[reasons.Reason(cause)] = refusal.Patterns(cause)
	}
	return all
}

// rulesFor lists the shared patterns and one table of each provider, by reason in the given order.
func rulesFor(table func(provider) patterns, shared patterns, order ...reasons.Reason) []rule {
	var rules []rule
	for _, reason := range order {
		list := slices.Clone(shared[reason])
		for _, p := range providers {
			list = append(list, table(p)[reason]...)
		}
		for _, pattern := range list {
			rules = append(rules, rule{reason, refusal.Fold(pattern)})
		}
	}
	return rules
}

// classify returns the cause that a provider's message names and the words that name it, or "".
// Errors come before the HTTP status, because GCP sends a full quota and a rate limit as 403.
func classify(message string, extra map[string]reasons.Reason) (reason reasons.Reason, code string) {
	folded := refusal.Fold(message)
	if reason, from, to := firstMatch(folded, longestFirst(extra), errorRules); reason != "" {
		return reason, message[from:to]
	}
	status := refusal.StatusIn(folded)
	if cause := refusal.OfStatus(status); cause != "" && !cause.AboutRequest() {
		return reasons.Reason(cause), strconv.Itoa(status)
	}
	reason, from, to := firstMatch(folded, wordingRules)
	return reason, message[from:to]
}

// firstMatch returns the reason of the first rule whose pattern is in a folded text, and where it is.
func firstMatch(folded string, lists ...[]rule) (reason reasons.Reason, from, to int) {
	for _, rules := range lists {
		for _, r := range rules {
			if from, to := refusal.Find(folded, r.pattern); from < to {
				return r.reason, from, to
			}
		}
	}
	return "", 0, 0
}

// isBareTimeout reports whether a message says only that a controller gave up waiting.
// A connection that timed out is a cause of its own.
func (b *balancer) isBareTimeout(message string) bool {
	folded := refusal.Fold(scan.Head(message, maxRead))
	gaveUp := scan.ContainsOneOf(folded, "timed out", "timeout", "deadline exceeded", "context canceled")
	if !gaveUp || scan.ContainsOneOf(folded, "dial tcp", "i/o timeout", "handshake timeout", "connection timed out") {
		return false
	}
	reason, _ := classify(folded, b.codes)
	return reason == reasons.Timeout || reason == "" && endsIn(folded, "timeout", "context canceled")
}

// longestFirst turns a user's codes into rules.
func longestFirst(codes map[string]reasons.Reason) []rule {
	var rules []rule
	for _, pattern := range slices.Sorted(maps.Keys(codes)) {
		if codes[pattern] != "" {
			rules = append(rules, rule{codes[pattern], refusal.Fold(pattern)})
		}
	}
	slices.SortStableFunc(rules, func(a, b rule) int { return len(b.pattern) - len(a.pattern) })
	return rules
}
