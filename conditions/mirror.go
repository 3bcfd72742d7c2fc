package conditions

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/message/messages"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/reasons"
)

// MirrorOptions says how another object's condition is read. The zero value reads it as [Mirror] does.
//
// Each error that is not nil stands in for the upstream's condition, and is read
// as FromError reads it. One with reason AsExpected counts as healthy.
type MirrorOptions struct {
	// IfNotFound stands in for an upstream that is nil or was not found.
	IfNotFound error
	// IfUnreported stands in for a condition that the upstream does not have.
	IfUnreported error
	// IfStale stands in for a condition that is about an older generation.
	IfStale error
	// IfDeleting stands in for whatever an upstream that is being deleted says.
	IfDeleting error
	// AcceptStale takes the condition as it stands, whatever its generation.
	// Use it for a condition that is set once, such as Initialized.
	AcceptStale bool
	// Verbatim passes the upstream's message on without naming the upstream. It is still redacted and bounded.
	Verbatim bool
}

// Mirror passes on upstream's condition of type source as a condition of type
// target. It keeps the reason, names the upstream object, and turns the status
// round where the polarities differ. Upstream is any typed object or an
// Unstructured, and getErr is the error from reading it.
//
//   - An object that is nil or was not found is unhealthy, with reason NotFound.
//   - Any other getErr is Unknown, ObservationFailed.
//   - A missing condition is Unknown, NotYetObserved.
//   - A stale one is Unknown, Stale: its observedGeneration, or without one
//     status.observedGeneration, is behind the object's generation.
//
// If status.conditions lacks the type, Mirror takes the worst that Gateway API's
// parents, ancestors or listeners, or an OpenShift Route's routers, say of it.
func Mirror(target Type, upstream metav1.Object, source Type, getErr error) metav1.Condition {
	return MirrorWith(target, upstream, source, getErr, MirrorOptions{})
}

// MirrorWith is [Mirror] with options.
func MirrorWith(target Type, upstream metav1.Object, source Type, getErr error, o MirrorOptions) metav1.Condition {
	if target == nil || source == nil {
		return misuse(target, "Mirror needs a target and a source type")
	}
	rd := reader{MirrorOptions: o, source: source.String(), polarity: polarityOf(source)}
	switch {
	case reasons.Of(getErr) == reasons.NotFound:
		return rd.notFound(messages.OfError(getErr)).as(target)
	case getErr != nil:
		return readFailure(upstream, getErr).as(target)
	case access.IsNil(upstream):
		return rd.notFound(describe(upstream) + " does not exist").as(target)
	}
	return rd.mirror(upstream).as(target)
}

func (rd *reader) mirror(upstream metav1.Object) cause {
	r, err := rd.read(upstream)
	if err != nil {
		return readFailure(upstream, err)
	}
	if err := rd.replacement(upstream, &r); err != nil {
		return causeOf(err, rd.vocabulary)
	}
	if r.grade == grade.Healthy {
		r.reason = cmp.Or(r.reason, reasons.AsExpected)
	}
	name, said := describe(upstream), rd.source+"="+string(r.status)+r.sections
	if r.message != "" {
		said += ": " + r.message
	}
	switch {
	case !r.found:
		r.message = name + " has no " + rd.source + " condition" + r.sections
	case r.stale():
		r.message = name + " is stale (" + generations(r.observed, r.current) + "); it last reported " + said
	case !rd.Verbatim:
		r.message = name + " reports " + said
	}
	return r.cause
}

func (rd *reader) notFound(message string) cause {
	if rd.IfNotFound != nil {
		return causeOf(rd.IfNotFound, rd.vocabulary)
	}
	entry, _ := rd.vocabulary.Lookup(reasons.NotFound)
	return cause{grade.Of(grade.Positive, metav1.ConditionFalse, entry.Class), reasons.NotFound, message}
}

func readFailure(upstream metav1.Object, err error) cause {
	return cause{grade.Unknown, reasons.ObservationFailed, "cannot read " + describe(upstream) + ": " + messages.OfError(err)}
}

// describe returns "Kind namespace/name", or as much of it as is known.
func describe(obj metav1.Object) string {
	if access.IsNil(obj) || obj.GetName() == "" {
		return access.KindOf(obj)
	}
	return access.KindOf(obj) + " " + text.Qualified(obj.GetNamespace(), obj.GetName())
}
