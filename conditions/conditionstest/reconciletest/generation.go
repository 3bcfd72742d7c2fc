package reconciletest

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/internal/sim/builtin"
	"github.com/condkit/condkit/internal/sim/fakeapi"
	"github.com/condkit/condkit/reasons"
)

// checkGeneration gives the settled object a new generation.
func checkGeneration(s *scenario, n *normal) {
	if canAcknowledge(s.stored(), s.kinds) {
		raiseGeneration(s)
		checkAcknowledged(s, n)
	}
}

func checkAcknowledged(s *scenario, n *normal) {
	if !canAcknowledge(s.stored(), s.kinds) {
		return
	}
	problem := s.await(func() string { return n.unacknowledged(s.stored()) })
	if problem != "" {
		s.report(failure{
			check:   AcknowledgesGeneration,
			problem: fmt.Sprintf("%s after generation %d was made, %s", anHour, s.stored().GetGeneration(), problem),
			fix: "Copy metadata.generation into each condition's observedGeneration, " +
				"and into status.observedGeneration if there is one. " +
				"Write the status even if nothing else in it has changed. " +
				"Under a policy, observe every leaf in a good pass, or make it Optional.",
		})
	}
}

// raiseGeneration does what an edit of the spec would, apart from changing it.
func raiseGeneration(s *scenario) {
	s.edit(func() {
		s.server.RaiseGeneration(fakeapi.Request(s.object))
		s.playOthers() // the object may be a workload, and the predicates may let no pass follow
	})
}

// canAcknowledge reports whether the kind counts generations, and its status has a place for one
// that is the reconciler's to fill.
func canAcknowledge(obj *unstructured.Unstructured, kinds *fakeapi.Kinds) bool {
	if obj == nil {
		return false
	}
	switch kind := obj.GroupVersionKind(); {
	case builtin.Has(kind):
		// Its status is mostly that of Kubernetes' own controller, which is not here.
		return builtin.CountsGenerations(kind) && len(observedGenerations(obj)) > 0
	case kind.GroupKind().String() == "ClusterOperator.config.openshift.io":
		return false // also where no Go type shows it
	default:
		return kinds.HasStatusField(kind, "observedGeneration")
	}
}

// observedGenerations returns them as text, because some kinds hold the generation as a string.
func observedGenerations(obj *unstructured.Unstructured) map[string]bool {
	stated := map[string]bool{}
	walk("status", statusOf(obj), func(path string, value any) {
		if fieldName(path) == "observedGeneration" {
			stated[fmt.Sprint(value)] = true
		}
	})
	return stated
}

// unacknowledged says how the status falls short of the object's generation, or returns "".
func (n *normal) unacknowledged(obj *unstructured.Unstructured) string {
	if obj == nil {
		return ""
	}
	for _, cause := range n.causes(obj) {
		if cause.Type == "" && cause.Reason == reasons.Stale {
			return fmt.Sprintf("%s is behind: %s", cause.Path, cause.Message)
		}
	}
	if !observedGenerations(obj)[fmt.Sprint(obj.GetGeneration())] {
		return "no observedGeneration in the status names it"
	}
	return ""
}
