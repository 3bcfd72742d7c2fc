package peers

import (
	"slices"
	"testing"
	"time"

	operatorpkg "github.com/awslabs/operatorpkg/status"
	flux "github.com/fluxcd/pkg/runtime/conditions"
	operatorv1 "github.com/openshift/api/operator/v1"
	libstatus "github.com/openshift/library-go/pkg/operator/status"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	knative "knative.dev/pkg/apis"
	duckv1 "knative.dev/pkg/apis/duck/v1"
	capi "sigs.k8s.io/cluster-api/util/conditions"
)

var longAgo = metav1.NewTime(time.Date(2025, time.March, 1, 12, 0, 0, 0, time.UTC))

func tenthBad(n int) []fact {
	facts := healthyFacts(n)
	for i := 9; i < n; i += 10 {
		facts[i] = facts[i].failing()
	}
	return facts
}

func (f fact) stored() metav1.Condition {
	c := f.condition()
	c.ObservedGeneration, c.LastTransitionTime = 1, longAgo
	return c
}

func storedWidget(facts []fact) *Widget {
	w := newWidget("w")
	for _, f := range facts {
		w.Status.Conditions = append(w.Status.Conditions, f.stored())
	}
	return w
}

// rollUp derives Ready from the stored conditions and returns its status.
type rollUp func() (metav1.ConditionStatus, error)

func (w *Widget) readyStatus() metav1.ConditionStatus {
	// From the end, where most libraries put it, so that the search adds little to their time.
	for _, c := range slices.Backward(w.Status.Conditions) {
		if c.Type == "Ready" {
			return c.Status
		}
	}
	return ""
}

// BenchmarkRollUp2000 derives Ready again from 2,000 stored conditions, of which a tenth are bad.
func BenchmarkRollUp2000(b *testing.B) {
	facts := tenthBad(2000)
	for _, lib := range []struct {
		name  string
		start func(*testing.B, []fact) rollUp
	}{
		{"condkit", condkitRollUp},
		{"library-go", libraryGoRollUp},
		{"flux", fluxRollUp},
		{"cluster-api", capiRollUp},
		{"operatorpkg", operatorpkgRollUp},
		{"knative", knativeRollUp},
		{"meta", metaRollUp},
	} {
		b.Run("lib="+lib.name, func(b *testing.B) {
			run := lib.start(b, facts)
			status, err := run()
			require.NoError(b, err)
			require.Equal(b, metav1.ConditionFalse, status)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func condkitRollUp(b *testing.B, facts []fact) rollUp {
	w, m := storedWidget(facts), newMerger(b, readyPolicy(facts))
	return func() (metav1.ConditionStatus, error) {
		_, err := m.Apply(w)
		return w.readyStatus(), err
	}
}

// metaRollUp is the floor: a loop that copies the first cause.
func metaRollUp(_ *testing.B, facts []fact) rollUp {
	w := storedWidget(facts)
	return func() (metav1.ConditionStatus, error) {
		ready := metav1.Condition{Status: metav1.ConditionTrue, Reason: "AsExpected"}
		for _, c := range slices.Backward(w.Status.Conditions[:len(facts)]) {
			if c.Status != metav1.ConditionTrue {
				ready = c
			}
		}
		ready.Type = "Ready"
		meta.SetStatusCondition(&w.Status.Conditions, ready)
		return w.readyStatus(), nil
	}
}

func libraryGoRollUp(_ *testing.B, facts []fact) rollUp {
	var list []operatorv1.OperatorCondition
	for _, f := range facts {
		c := f.operatorCondition()
		c.LastTransitionTime = longAgo
		list = append(list, c)
	}
	return func() (metav1.ConditionStatus, error) {
		return metav1.ConditionStatus(libstatus.UnionCondition("Ready", operatorv1.ConditionTrue, nil, list...).Status), nil
	}
}

// fluxRollUp names no inputs. Flux then takes all, and saves a search for each.
func fluxRollUp(_ *testing.B, facts []fact) rollUp {
	w := storedWidget(facts)
	return func() (metav1.ConditionStatus, error) {
		flux.SetSummary(w, "Ready")
		return flux.Get(w, "Ready").Status, nil
	}
}

func capiRollUp(_ *testing.B, facts []fact) rollUp {
	w, inputs := storedWidget(facts), capi.ForConditionTypes(names(facts))
	return func() (metav1.ConditionStatus, error) {
		ready, err := capi.NewSummaryCondition(w, "Ready", inputs)
		if err != nil {
			return "", err
		}
		return ready.Status, nil
	}
}

// operatorpkgRollUp changes one reason each time: operatorpkg rolls up only after a change.
func operatorpkgRollUp(_ *testing.B, facts []fact) rollUp {
	w := &operatorpkgWidget{ObjectMeta: objectMeta("w"), types: operatorpkg.NewReadyConditions(names(facts)...)}
	for _, f := range facts {
		w.list = append(w.list, operatorpkg.Condition(f.stored()))
	}
	set, reason, other := w.StatusConditions(), "One", "Another"
	return func() (metav1.ConditionStatus, error) {
		reason, other = other, reason
		set.SetTrueWithReason(facts[0].name, reason, "")
		return set.Root().Status, nil
	}
}

// knativeRollUp marks a healthy condition again, which is how Knative is made to roll up.
func knativeRollUp(_ *testing.B, facts []fact) rollUp {
	status := &duckv1.Status{}
	for _, f := range facts {
		status.Conditions = append(status.Conditions, knative.Condition{
			Type: knative.ConditionType(f.name), Status: corev1.ConditionStatus(f.status), Reason: f.reason, Message: f.message,
			LastTransitionTime: knative.VolatileTime{Inner: longAgo},
		})
	}
	manager := knativeSet(facts).Manage(status)
	return func() (metav1.ConditionStatus, error) {
		manager.MarkTrue(knative.ConditionType(facts[0].name))
		return metav1.ConditionStatus(manager.GetTopLevelCondition().Status), nil
	}
}
