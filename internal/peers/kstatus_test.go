package peers

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clocktesting "k8s.io/utils/clock/testing"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/publish"
	"github.com/condkit/condkit/reasons"
)

// component is a leaf, and what every reconcile finds out about it.
type component struct {
	merge.Leaf

	reason reasons.Reason
}

func (c component) observe() metav1.Condition {
	var err error
	if c.reason != reasons.AsExpected {
		err = c.reason.Errorf("as observed")
	}
	return c.Type.(interface{ FromError(error) metav1.Condition }).FromError(err)
}

// expectedStatus is what ReadyRollups promises for components that have been as they are for age.
func expectedStatus(components []component, age, stallAfter time.Duration) kstatus.Status {
	status := kstatus.CurrentStatus
	for _, c := range components {
		// A failing leaf gets the grace. One that waits gets its deadline, and no grace on top of it.
		stalled := c.Deadline > 0 && age >= c.Deadline
		if c.reason == reasons.Forbidden {
			stalled = age >= stallAfter
		}
		switch {
		case c.reason == reasons.AsExpected:
		case c.reason == reasons.InvalidSpec, stalled:
			return kstatus.FailedStatus
		default:
			status = kstatus.InProgressStatus
		}
	}
	return status
}

func kstatusOf(t *testing.T, w *Widget) kstatus.Status {
	t.Helper()
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(w)
	require.NoError(t, err)
	result, err := kstatus.Compute(&unstructured.Unstructured{Object: content})
	require.NoError(t, err)
	return result.Status
}

// Each input is a life of one object: perhaps a healthy past, a new spec, trouble, and recovery.
func TestReadyRollupsAgreeWithKstatus(t *testing.T) {
	differential(t, func(r *rand.Rand) string {
		clock, stallAfter := clocktesting.NewFakePassiveClock(longAgo.Time), pick(r, 0, time.Minute, 10*time.Minute)
		policy := merge.Policy{Rollups: merge.ReadyRollups(stallAfter), Clock: clock}
		var well, now []component
		for i := range 1 + r.IntN(4) {
			name := fmt.Sprint("Part", i)
			leaf := merge.Leaf{
				Type:     pick[conditions.Type](r, conditions.Positive(name), conditions.Negative(name)),
				Deadline: pick(r, 0, 0, 30*time.Second, 5*time.Minute),
			}
			policy.Leaves = append(policy.Leaves, leaf)
			well = append(well, component{leaf, reasons.AsExpected})
			trouble := pick(r, reasons.Pending, reasons.ObservationFailed, reasons.Forbidden, reasons.Forbidden, reasons.InvalidSpec)
			now = append(now, component{leaf, pick(r, reasons.AsExpected, trouble)})
		}

		w := newWidget("w")
		w.UID = "uid"
		// Publish adds status.observedGeneration to what Apply does, and takes far longer.
		published := r.IntN(5) == 0
		reconcile := func(m *merge.Merger, components []component) kstatus.Status {
			var observed []metav1.Condition
			for _, c := range components {
				observed = append(observed, c.observe())
			}
			var err error
			if published {
				_, err = publish.New[*Widget](newInMemory(w), m, publish.Options{}).Publish(t.Context(), w, observed)
			} else {
				_, err = m.Apply(w, observed...)
			}
			require.NoError(t, err)
			// kstatus takes whichever of Reconciling and Stalled comes first.
			list := w.Status.Conditions
			r.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
			status := kstatusOf(t, w)
			if status == kstatus.CurrentStatus {
				require.True(t, meta.IsStatusConditionTrue(list, "Ready"))
			}
			return status
		}

		m := newMerger(t, policy)
		if r.IntN(2) == 0 {
			require.Equal(t, kstatus.CurrentStatus, reconcile(m, well))
			clock.SetTime(clock.Now().Add(time.Hour))
			w.Generation++
		}
		if published || w.Generation == 1 {
			require.Equal(t, kstatus.InProgressStatus, reconcile(m, well[1:]), "a leaf has not seen this generation")
		}

		require.Equal(t, expectedStatus(now, 0, stallAfter), reconcile(m, now))
		age := pick(r, 29*time.Second, 30*time.Second, 59*time.Second, time.Minute, 5*time.Minute, 10*time.Minute, time.Hour)
		clock.SetTime(clock.Now().Add(age))
		if r.IntN(4) == 0 {
			m = newMerger(t, policy) // a restart
		}
		status := reconcile(m, now)
		require.Equal(t, expectedStatus(now, age, stallAfter), status, "%+v after %v, stalling after %v", now, age, stallAfter)

		clock.SetTime(clock.Now().Add(time.Minute))
		require.Equal(t, kstatus.CurrentStatus, reconcile(m, well))
		return status.String()
	}, "Current", "InProgress", "Failed")
}
