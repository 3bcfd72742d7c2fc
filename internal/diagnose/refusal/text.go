package refusal

import (
	"cmp"
	"slices"
)

var (
	// Refusals are the causes that a server's code or words can name, in the order to try them.
	// The narrow ones come first: a rate limit is often worded as a quota, and a policy as a missing permission.
	Refusals = []Cause{WebhookFailed, Throttled, QuotaExceeded, PolicyDenied, Unauthorized, Forbidden}
	// Transport are the causes of a request that got no answer, in the order to try them.
	Transport = []Cause{DNSLookupFailed, CertificateInvalid, TLSHandshakeFailed, ConnectionRefused, Timeout, Unreachable}

	// codeOrder adds the causes that only an error code is sure enough to name.
	codeOrder = slices.Concat(Refusals, []Cause{AlreadyExists, NotFound, Conflict, Timeout, ServerError, Invalid})
	patterns  = gather(kubernetes, network, grpc, aws, azure, google)
)

// table holds patterns for [Find] by cause. One with a space is a phrase, and any other an error code.
type table map[Cause][]string

func gather(tables ...table) table {
	all := table{}
	for _, t := range tables {
		for cause, list := range t {
			for _, pattern := range list {
				all[cause] = append(all[cause], Fold(pattern))
			}
		}
	}
	return all
}

// Patterns returns the folded codes and phrases that name cause. The caller must not change them.
func Patterns(cause Cause) []string { return patterns[cause] }

// OfTransport returns the cause in the text of a network or TLS error.
func OfTransport(message string) Cause { return firstIn(Fold(head(message)), patterns, Transport) }

// OfWords returns the cause in an error that has nothing but its text. Such a
// text can say anything, so only the sentences of known programs, an HTTP status and a refused sign-in count.
func OfWords(message string) Cause {
	folded := Fold(head(message))
	cause := cmp.Or(OfAPISentence(message), firstIn(folded, givingUp, codeOrder), OfQuotedStatus(message))
	// A sign-in that got no answer was not refused.
	if cause == "" && refusesSignIn(folded) && OfTransport(message) == "" {
		return Unauthorized
	}
	return cause
}

// firstIn returns the first cause in order that has a pattern in the folded text.
func firstIn(folded string, t table, order []Cause) Cause {
	for _, cause := range order {
		if holds(folded, t[cause]...) {
			return cause
		}
	}
	return ""
}

func holds(folded string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		from, to := Find(folded, pattern)
		return from < to
	})
}

// head returns as much of a message as is searched.
func head(message string) string { return message[:min(len(message), 16<<10)] }
