// Package valid holds what the API server demands of a metav1.Condition, and mends entries that fall short.
package valid

import (
	"cmp"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/reasons"
)

const maxType = 316

var typePattern = regexp.MustCompile(`^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$`)

// Type reports whether a CRD with the standard schema accepts t as a condition type.
// Built-in kinds are stricter: they limit the name to 63 bytes.
func Type(t string) bool { return len(t) <= maxType && typePattern.MatchString(t) }

// Status reports whether s is True, False or Unknown.
func Status(s metav1.ConditionStatus) bool {
	return s == metav1.ConditionTrue || s == metav1.ConditionFalse || s == metav1.ConditionUnknown
}

// NearestStatus reads True and False in any case, and anything else as Unknown.
func NearestStatus(s metav1.ConditionStatus) metav1.ConditionStatus {
	switch {
	case Status(s):
		return s
	case strings.EqualFold(string(s), "true"):
		return metav1.ConditionTrue
	case strings.EqualFold(string(s), "false"):
		return metav1.ConditionFalse
	default:
		return metav1.ConditionUnknown
	}
}

// Reason returns r, repaired if the API would refuse it.
func Reason(r string) string {
	if r == string(reasons.AsExpected) {
		return r
	}
	return cmp.Or(redact.Reason(r), string(reasons.Unspecified))
}

// Placeholder reports whether t stands for "no time": null, year 1 or the first day of 1970.
func Placeholder(t time.Time) bool { return t.Unix() < 24*60*60 }

// Stamp returns t as the API stores it: in UTC and whole seconds.
func Stamp(t time.Time) metav1.Time { return metav1.NewTime(time.Unix(t.Unix(), 0).UTC()) }

// Repair mends, in place, whatever in list would get a write rejected, and nothing else.
// Of entries with one type the first stays; an entry with no usable type goes.
func Repair(list []metav1.Condition, now time.Time) []metav1.Condition {
	seen := make(map[string]bool, len(list))
	for _, c := range list {
		if Type(c.Type) {
			seen[c.Type] = false
		}
	}
	kept := list[:0]
	for _, c := range list {
		done, legal := seen[c.Type]
		if !legal {
			c.Type = text.Head(redact.Reason(c.Type), 63)
			// A repaired name must not push out the entry that owns it.
			_, done = seen[c.Type]
			if !Type(c.Type) {
				continue
			}
		}
		if done {
			continue
		}
		seen[c.Type] = true
		kept = append(kept, Repaired(c, now))
	}
	clear(list[len(kept):])
	return kept
}

// Repaired returns c with all but its type mended.
func Repaired(c metav1.Condition, now time.Time) metav1.Condition {
	c.Status = NearestStatus(c.Status)
	c.Reason = Reason(c.Reason)
	// A CRD counts characters, so a longer message in bytes may be stored rightly.
	if len(c.Message) > text.MaxMessage && utf8.RuneCountInString(c.Message) > text.MaxMessage {
		c.Message = redact.Message(c.Message)
	}
	if c.LastTransitionTime.IsZero() {
		c.LastTransitionTime = Stamp(now)
	}
	c.ObservedGeneration = max(c.ObservedGeneration, 0)
	return c
}
