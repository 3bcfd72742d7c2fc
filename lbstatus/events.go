package lbstatus

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/condkit/condkit/internal/diagnose/event"
	"github.com/condkit/condkit/internal/message/volatile"
	"github.com/condkit/condkit/reasons"
)

// history is what an object's events come to.
type history struct {
	failures  []finding // that no success has ended; the first gives the reason
	more      bool      // there are older ones too
	advice    []finding // warnings that do not stop provisioning
	progress  string    // the latest step
	succeeded bool      // a success has ended any earlier failure
	retried   bool      // the latest step may be a retry, after a failure whose event is gone
}

func (b *balancer) read(events []corev1.Event) history {
	// A retry announces itself before it fails again, so only a success ends a failure.
	var lastSuccess [scopes]time.Time
	for i := range events {
		if e := &events[i]; b.owns(e) {
			if r := roleOf(e); r.kind == success && event.LastSeen(e).After(lastSuccess[r.scope]) {
				lastSuccess[r.scope] = event.LastSeen(e)
			}
		}
	}

	h := history{succeeded: !lastSuccess[whole].IsZero()}
	var failures, explained, advisories, steps newest
	for i := range events {
		e := &events[i]
		if !b.owns(e) {
			continue
		}
		r, at := roleOf(e), event.LastSeen(e)
		if r.kind == shortage {
			r.kind = advisory
			if worked := slices.MaxFunc(lastSuccess[:], time.Time.Compare); !worked.IsZero() && at.After(worked) {
				r.kind = failure
			}
		}
		switch {
		case r.kind == progress || r.kind == success:
			steps.add(e, at)
			h.retried = h.retried || b.mayBeRetry(e)
		case at.Before(lastSuccess[whole]) || at.Before(lastSuccess[r.scope]):
			h.succeeded = h.succeeded || r.kind == failure
		case b.meta.DeletionTimestamp != nil && at.Before(b.meta.DeletionTimestamp.Time):
		case r.kind == failure:
			failures.add(e, at)
			if !b.isBareTimeout(e.Message) {
				explained.add(e, at)
			}
		case r.kind == advisory:
			advisories.add(e, at)
		}
	}

	h.failures, h.more = b.causes(failures), len(failures) > maxShown
	if len(failures) > 0 && len(explained) > 0 && h.failures[0].bare {
		h.leadWith(b.causes(explained)[0])
	}
	for _, s := range advisories[:min(len(advisories), maxShown)] {
		h.advice = append(h.advice, finding{text: quote(s.reason, s.message, "")})
	}
	if len(steps) > 0 {
		// Within one second, the success came last.
		step := steps[max(0, slices.IndexFunc(steps, func(s sighting) bool {
			return s.at.Equal(steps[0].at) && roles[s.reason].kind == success
		}))]
		h.progress = "last reported " + quote(step.reason, step.message, "")
	}
	return h
}

// causes classifies failures, newest first. One attempt can emit several
// events, and then the one that names a cause leads.
func (b *balancer) causes(failures newest) []finding {
	const oneAttempt = 5 * time.Second
	var found []finding
	for _, s := range failures[:min(len(failures), maxShown)] {
		reason, code := classify(s.message, b.codes)
		f := finding{
			reason: cmp.Or(reason, roles[s.reason].reason, reasons.SyncLoadBalancerFailed),
			text:   quote(s.reason, s.message, code),
			bare:   b.isBareTimeout(s.message),
		}
		gap := failures[0].at.Sub(s.at)
		sameAttempt := gap == 0 || gap <= oneAttempt && s.reason != failures[0].reason
		if len(found) > 0 && sameAttempt && vagueness(f.reason) < vagueness(found[0].reason) {
			found = slices.Insert(found, 0, f)
		} else {
			found = append(found, f)
		}
	}
	return found
}

// leadWith puts a provider's own error before the time-out that it has led to.
// A report that work goes on explains none.
func (h *history) leadWith(cause finding) {
	if cause.reason == reasons.LoadBalancerProvisioning {
		return
	}
	others := slices.DeleteFunc(h.failures, func(f finding) bool { return f == cause })
	h.failures = append([]finding{cause}, others[:min(len(others), maxShown-1)]...)
}

// mayBeRetry reports false only for a step of the first attempt, which no failure can have come before.
func (b *balancer) mayBeRetry(e *corev1.Event) bool {
	const firstAttempt = time.Minute
	return e.Count > 1 || e.Series != nil || event.LastSeen(e).Sub(b.meta.CreationTimestamp.Time) > firstAttempt
}

// owns matches by UID, because events outlive an object and its name can be used again.
func (b *balancer) owns(e *corev1.Event) bool {
	ref := &e.InvolvedObject
	if ref.UID != "" && b.meta.UID != "" {
		return ref.UID == b.meta.UID
	}
	at := event.LastSeen(e)
	return ref.Name == b.meta.Name && cmp.Or(ref.Namespace, e.Namespace) == b.meta.Namespace &&
		cmp.Or(ref.Kind, b.kind) == b.kind && (at.IsZero() || !at.Before(b.meta.CreationTimestamp.Time))
}

type sighting struct {
	at              time.Time
	reason, message string
	key             string // the message without its volatile parts
}

// newest holds the latest distinct events, one more than is shown, whatever order they are added in.
type newest []sighting

func (n *newest) add(e *corev1.Event, at time.Time) {
	list := *n
	if len(list) > maxShown && at.Before(list[maxShown].at) {
		return
	}
	s := sighting{at: at, reason: e.Reason, message: tidy(e.Message)}
	s.key = volatile.Stable(s.message)
	if i := slices.IndexFunc(list, func(o sighting) bool { return o.reason == s.reason && o.key == s.key }); i < 0 {
		list = append(list, s)
	} else if newerFirst(s, list[i]) < 0 {
		list[i] = s
	}
	slices.SortFunc(list, newerFirst)
	*n = list[:min(len(list), maxShown+1)]
}

func newerFirst(a, b sighting) int {
	return cmp.Or(b.at.Compare(a.at), strings.Compare(a.reason, b.reason),
		strings.Compare(a.key, b.key), strings.Compare(a.message, b.message))
}
