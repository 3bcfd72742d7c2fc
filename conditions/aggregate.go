package conditions

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/access"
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
	// IfEmpty, if not nil, is the result when no item applies, read as FromError reads it.
	IfEmpty error
	// Skip leaves the objects that do not apply out of the count. It gets a
	// pointer to the item. For AggregateErrors, leave them out of the map.
	Skip func(metav1.Object) bool
	// Vocabulary says which cause is the worst. Pass the one that the merge policy has.
	Vocabulary reasons.Vocabulary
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
	t := tally{options: o, source: source.String(), good: source.HealthyStatus()}
	_, t.activity = source.(Neutral)
	_, byValue := any((*T)(nil)).(metav1.Object)
	reader := access.ItemsOf[T]()
	for i := range items {
		// The commonest case needs no more: a condition that is current, and healthy.
		var current *metav1.Condition
		list, generation, observed := reader.Read(&items[i])
		if k := index(list, t.source); k >= 0 && !stale(cmp.Or(list[k].ObservedGeneration, observed), generation) {
			if current = &list[k]; current.Status == t.good && o.Skip == nil {
				t.healthy++
				continue
			}
		}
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
		t.addObject(obj, current)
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
			t.add(causeOf(err), member{name: name})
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

// addObject counts obj. current is its condition, if that has been found already.
func (t *tally) addObject(obj metav1.Object, current *metav1.Condition) {
	if access.IsNil(obj) {
		t.add(cause{unhealthy, reasons.NotFound, "the object does not exist"}, member{})
		return
	}
	if t.options.Skip != nil && t.options.Skip(obj) {
		return
	}
	var r report
	var err error
	if current == nil {
		err = r.read(obj, t.source)
	} else {
		r.Condition, r.found = *current, true
	}
	if err == nil && r.Status == t.good && !r.stale() {
		t.healthy++
		return
	}
	m := member{namespace: obj.GetNamespace(), name: obj.GetName()}
	switch {
	case err != nil:
		t.add(cause{unknown, reasons.ObservationFailed, err.Error()}, m)
	case !r.found:
		t.add(cause{unknown, reasons.NotYetObserved, "no " + t.source + " condition"}, m)
	case r.stale():
		m.observed, m.current = r.ObservedGeneration, r.generation
		t.add(cause{unknown, reasons.Stale, ""}, m)
	default:
		t.add(cause{healthOf(r.Status, t.good), reasons.Reason(r.Reason), r.Message}, m)
	}
}

func (t *tally) condition(target Type) metav1.Condition {
	o := t.options
	total := t.healthy + t.states[failing] + t.states[waiting] + t.states[unobserved]
	switch {
	case o.AtLeast < 0:
		return misuse(target, fmt.Sprintf("AtLeast is %d, and must not be negative", o.AtLeast))
	case total == 0 && o.IfEmpty != nil:
		c := causeOf(o.IfEmpty)
		return c.health.as(target, c.reason, c.message)
	}

	worst := t.worst()
	message := t.message(total, worst)
	switch needed := cmp.Or(o.AtLeast, total); {
	case t.healthy >= needed:
		return healthy.as(target, reasons.AsExpected, message)
	case t.healthy+t.states[unobserved] >= needed:
		return unknown.as(target, worst[0].reason, message)
	case t.healthy+t.states[unobserved] == total: // nothing is wrong with the items, but there are too few
		return unhealthy.as(target, reasons.NotFound, message)
	default:
		return unhealthy.as(target, worst[0].reason, message)
	}
}
