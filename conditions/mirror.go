package conditions

import (
	"cmp"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/condkit/condkit/internal/access"
	"github.com/condkit/condkit/internal/errtree"
	"github.com/condkit/condkit/internal/valid"
	"github.com/condkit/condkit/reasons"
)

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
func Mirror(target Type, upstream metav1.Object, source Type, getErr error) metav1.Condition {
	switch {
	case target == nil || source == nil:
		return misuse(target, "Mirror needs a target and a source type")
	case reasons.Of(getErr) == reasons.NotFound:
		return unhealthy.as(target, reasons.NotFound, errtree.Text(getErr))
	case getErr != nil:
		return unknown.as(target, reasons.ObservationFailed, "cannot read "+describe(upstream)+": "+errtree.Text(getErr))
	case access.IsNil(upstream):
		return unhealthy.as(target, reasons.NotFound, describe(upstream)+" does not exist")
	}

	name := describe(upstream)
	var r report
	if err := r.read(upstream, source.String()); err != nil {
		return unknown.as(target, reasons.ObservationFailed, "cannot read "+name+": "+err.Error())
	}
	if !r.found {
		return unknown.as(target, reasons.NotYetObserved, name+" has no "+source.String()+" condition")
	}
	said := r.Type + "=" + string(r.Status)
	if r.Message != "" {
		said += ": " + r.Message
	}
	if r.stale() {
		return unknown.as(target, reasons.Stale, name+" is stale ("+r.generations()+"); it last reported "+said)
	}
	h := healthOf(r.Status, source.HealthyStatus())
	if h == healthy {
		r.Reason = cmp.Or(r.Reason, string(reasons.AsExpected))
	}
	return h.as(target, reasons.Reason(r.Reason), name+" reports "+said)
}

// health is a status with the polarity taken out, from best to worst.
type health uint8

const (
	healthy health = iota
	unknown
	unhealthy
)

func healthOf(status, good metav1.ConditionStatus) health {
	switch {
	case status == good:
		return healthy
	case status == metav1.ConditionUnknown || !valid.Status(status):
		return unknown
	default:
		return unhealthy
	}
}

func (h health) as(t Type, r reasons.Reason, message string) metav1.Condition {
	status := metav1.ConditionFalse
	if h == unknown {
		status = metav1.ConditionUnknown
	} else if (h == healthy) == (t.HealthyStatus() == metav1.ConditionTrue) {
		status = metav1.ConditionTrue
	}
	return build(t.String(), status, r, message)
}

// misuse reports a wrong call where it will be seen. Without a type, nothing stores the result.
func misuse(target Type, problem string) metav1.Condition {
	if target == nil {
		target = Positive("")
	}
	return unknown.as(target, reasons.ObservationFailed, "conditions: "+problem)
}

// report is what an object says of one condition type.
type report struct {
	metav1.Condition
	found      bool
	generation int64
}

func (r *report) read(obj metav1.Object, conditionType string) error {
	list, err := access.Find(obj)
	if err != nil {
		return err
	}
	if r.Condition, r.found, err = list.Get(conditionType); err != nil || !r.found {
		return err
	}
	// A condition's own generation is the better witness: many controllers hold the status's back while they fail.
	if r.generation = obj.GetGeneration(); r.ObservedGeneration == 0 && r.generation > 0 {
		r.ObservedGeneration, _ = access.ObservedGeneration(obj)
	}
	return nil
}

func (r *report) stale() bool { return stale(r.ObservedGeneration, r.generation) }

func (r *report) generations() string { return generations(r.ObservedGeneration, r.generation) }

func generations(observed, current int64) string {
	return fmt.Sprintf("generation observed %d, current %d", observed, current)
}

// describe returns "Kind namespace/name", or as much of it as is known.
func describe(obj metav1.Object) string {
	if access.IsNil(obj) || obj.GetName() == "" {
		return kindOf(obj)
	}
	return kindOf(obj) + " " + qualified(obj.GetNamespace(), obj.GetName())
}

// kindOf prefers the Go type, since a typed object's TypeMeta is filled by some clients and not by others.
func kindOf(obj metav1.Object) string {
	const nameless = "the object"
	t := reflect.TypeOf(obj)
	if t == nil || t.Kind() != reflect.Pointer {
		return nameless
	}
	if name := t.Elem().Name(); name != "Unstructured" && name != "PartialObjectMetadata" {
		return cmp.Or(name, nameless)
	}
	if typed, ok := obj.(schema.ObjectKind); ok && !access.IsNil(obj) {
		return cmp.Or(typed.GroupVersionKind().Kind, nameless)
	}
	return nameless
}

func qualified(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}
