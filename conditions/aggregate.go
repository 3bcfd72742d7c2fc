package conditions

import (
	"cmp"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/reasons"
)

// AggregateOptions adjusts [Aggregate] and [AggregateErrors]. With the zero
// value every item must be healthy, and no items at all is healthy.
type AggregateOptions struct {
	// Label follows the count in the message, as in "4 of 5 machines provisioned".
	// The default is "ready", or a word that suits the source type.
	Label string
	// AtLeast is how many healthy items are enough. Zero means all of them.
	AtLeast int
	// IfEmpty, if not nil, is the result when no item applies. It is read as the errors in [MirrorOptions] are.
	IfEmpty error
	// Skip leaves the objects that do not apply out of the count. It gets a
	// pointer to the item. For AggregateErrors, leave them out of the map.
	Skip func(metav1.Object) bool
	// Vocabulary says which cause is the worst. Pass the one that the merge policy has.
	Vocabulary reasons.Vocabulary
	// Each says how each item is read, as for [MirrorWith]. With Each.Verbatim,
	// an aggregate that is not healthy has its worst cause's message and no other text.
	Each MirrorOptions
}

// Aggregate builds one condition of type target from each item's condition of
// type source: "4 of 5 ready; 1 failing: shop/db (Timeout: no answer)". The
// items are typed objects or Unstructured, as values or as pointers.
//
// The result is healthy when enough items are, Unknown when the unknown ones
// could make up the number, and else unhealthy. An item whose condition is
// missing or stale is unknown, as for [Mirror]. The reason is that of the worst
// cause. Equal causes are grouped, the message is bounded, and the order of
// the items does not show.
func Aggregate[T any](target Type, items []T, source Type, o AggregateOptions) metav1.Condition {
	if target == nil || source == nil {
		return misuse(target, "Aggregate needs a target and a source type")
	}
	o.Label = cmp.Or(o.Label, labelFor(source))
	t := tally{options: o}
	rd := reader{MirrorOptions: o.Each, source: source.String(), polarity: polarityOf(source), vocabulary: o.Vocabulary}
	_, byValue := any((*T)(nil)).(metav1.Object)
	for i := range items {
		var item any
		if byValue {
			item = &items[i]
		} else {
			item = items[i]
		}
		obj, ok := item.(metav1.Object)
		if !ok && item != nil {
			return misuse(target, fmt.Sprintf("Aggregate needs Kubernetes objects, not %T", item))
		}
		if o.Skip == nil && rd.plainlyHealthy(obj) {
			t.healthy++
		} else {
			t.addObject(obj, &rd)
		}
	}
	return t.condition(target)
}

// AggregateErrors is [Aggregate] for the outcome of one check on each of many
// items, by the item's name. A nil error is a healthy item; any other is read
// as FromError reads it.
func AggregateErrors(target Type, errs map[string]error, o AggregateOptions) metav1.Condition {
	if target == nil {
		return misuse(target, "AggregateErrors needs a target type")
	}
	o.Label = cmp.Or(o.Label, "ready")
	t := tally{options: o}
	for name, err := range errs {
		if err == nil {
			t.healthy++
		} else {
			t.add(causeOf(err, o.Vocabulary), member{name: name})
		}
	}
	return t.condition(target)
}

func labelFor(source Type) string {
	switch source.(type) {
	case Negative:
		return "healthy"
	case Neutral:
		return "at rest"
	}
	if source == Available {
		return "available"
	}
	return "ready"
}

func (t *tally) addObject(obj metav1.Object, rd *reader) {
	if access.IsNil(obj) {
		t.add(rd.notFound("the object does not exist"), member{})
		return
	}
	if t.options.Skip != nil && t.options.Skip(obj) {
		return
	}
	r, err := rd.read(obj)
	switch replacement := rd.replacement(obj, &r); {
	case err != nil:
		r = report{cause: cause{grade.Unknown, reasons.ObservationFailed, err.Error()}}
	case replacement != nil:
		r = report{cause: causeOf(replacement, rd.vocabulary)}
	case r.grade == grade.Healthy:
		t.healthy++
		return
	case !r.found:
		r.message = "no " + rd.source + " condition" + r.sections
	case r.stale():
		r.message = ""
	case r.sections != "" && !rd.Verbatim:
		r.message = strings.TrimSuffix(strings.TrimSpace(r.sections)+": "+r.message, ": ")
	}
	t.add(r.cause, member{obj.GetNamespace(), obj.GetName(), r.observed, r.current})
}

func (t *tally) condition(target Type) metav1.Condition {
	o := t.options
	total := t.healthy + t.states[failing] + t.states[waiting] + t.states[unobserved]
	switch {
	case o.AtLeast < 0:
		return misuse(target, fmt.Sprintf("AtLeast is %d, and must not be negative", o.AtLeast))
	case total == 0 && o.IfEmpty != nil:
		return causeOf(o.IfEmpty, o.Vocabulary).as(target)
	}

	worst := t.worst()
	result := cause{grade: grade.Failing, message: t.message(total, worst)}
	switch needed, possible := cmp.Or(o.AtLeast, total), t.healthy+t.states[unobserved]; {
	case t.healthy >= needed:
		return cause{grade.Healthy, reasons.AsExpected, result.message}.as(target)
	case possible >= needed:
		result.grade = grade.Unknown
	case possible == total: // nothing is wrong with the items, but there are too few
		return cause{grade.Failing, reasons.NotFound, result.message}.as(target)
	}
	result.reason = worst[0].reason
	if o.Each.Verbatim {
		result.message = cmp.Or(worst[0].message, result.message)
	}
	return result.as(target)
}
