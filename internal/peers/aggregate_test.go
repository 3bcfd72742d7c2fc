package peers

import (
	"testing"

	flux "github.com/fluxcd/pkg/runtime/conditions"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capi "sigs.k8s.io/cluster-api/util/conditions"

	"github.com/condkit/condkit/conditions"
)

// BenchmarkAggregate sums up the Ready of 10,000 objects, of which a tenth are bad for one cause.
func BenchmarkAggregate(b *testing.B) {
	all := widgets(10_000)
	getters := make([]flux.Getter, len(all))
	for i, w := range all {
		ready := fact{name: "Ready", status: metav1.ConditionTrue, reason: "AsExpected"}
		if i%10 == 9 {
			ready = ready.failing()
		}
		w.Status.Conditions, getters[i] = []metav1.Condition{ready.stored()}, w
	}
	parent := newWidget("parent")

	for _, lib := range []struct {
		name, says string
		aggregate  func() metav1.Condition
	}{
		{"condkit", "9000 of 10000 ready", func() metav1.Condition {
			return conditions.Aggregate(conditions.Ready, all, conditions.Ready, conditions.AggregateOptions{})
		}},
		{"flux", "1000 of 10000", func() metav1.Condition {
			flux.SetAggregate(parent, "Ready", getters, flux.WithConditions("Ready"), flux.WithCounter(), flux.WithSourceRef())
			return parent.Status.Conditions[0]
		}},
		{"cluster-api", "997 more", func() metav1.Condition {
			c, err := capi.NewAggregateCondition(all, "Ready")
			if err != nil {
				b.Error(err)
				return metav1.Condition{}
			}
			return *c
		}},
	} {
		b.Run("lib="+lib.name, func(b *testing.B) {
			c := lib.aggregate()
			require.Equal(b, metav1.ConditionFalse, c.Status)
			require.Contains(b, c.Message, lib.says)
			b.ReportAllocs()
			for b.Loop() {
				lib.aggregate()
			}
		})
	}
}
