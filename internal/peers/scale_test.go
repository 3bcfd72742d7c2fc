package peers

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge/publish"
)

// BenchmarkScaleConditions is an Apply that changes nothing, with a tenth of the conditions bad.
func BenchmarkScaleConditions(b *testing.B) { benchmarkConditions(b, false) }

// BenchmarkScaleConditionsFirstPass fills an empty status.
func BenchmarkScaleConditionsFirstPass(b *testing.B) { benchmarkConditions(b, true) }

func benchmarkConditions(b *testing.B, empty bool) {
	for _, n := range []int{200, 2000} {
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) {
			facts, w := healthyFacts(n), newWidget("w")
			for i := 9; i < n; i += 10 {
				facts[i] = facts[i].failing()
			}
			apply := applying(newMerger(b, readyPolicy(facts)), w, facts)
			_, err := apply()
			require.NoError(b, err)
			b.ReportAllocs()
			for b.Loop() {
				if empty {
					w.Status.Conditions = nil
				}
				if result, err := apply(); result.Changed != empty || err != nil {
					b.Fatalf("changed = %v, error = %v", result.Changed, err)
				}
			}
			require.Len(b, w.Status.Conditions, n+1)
			require.False(b, conditions.IsHealthy(w.Status.Conditions, conditions.Ready))
		})
	}
}

// BenchmarkScaleStatusList is a pass that changes one entry in the middle of a status list, and writes it.
func BenchmarkScaleStatusList(b *testing.B) {
	for _, n := range []int{500, 5000} {
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) {
			w := newWidget("w")
			for i := range n {
				w.Status.Members = append(w.Status.Members, Member{Name: fmt.Sprintf("member-%04d", i), State: "Running"})
			}
			c := newInMemory(w)
			status := publish.New[*Widget](untimed{c, b}, nil, publish.Options{})
			state, other := "Running", "Stopped"
			b.ReportAllocs()
			for b.Loop() {
				var err error
				pass := status.Begin(w)
				state, other = other, state
				w.Status.Members[n/2].State = state
				pass.End(b.Context(), nil, &err)
				if writes := c.takeWrites(); writes != 1 || err != nil || c.stored.Status.Members[n/2].State != state {
					b.Fatalf("writes = %d, error = %v, stored = %v", writes, err, c.stored.Status.Members[n/2])
				}
			}
			require.Len(b, c.stored.Status.Members, n)
			require.Equal(b, w.Status, c.stored.Status)
		})
	}
}

// untimed keeps the server's work out of a benchmark's figures.
type untimed struct {
	client.Client

	b *testing.B
}

func (c untimed) Status() client.SubResourceWriter { return untimedStatus{c.Client.Status(), c.b} }

type untimedStatus struct {
	client.SubResourceWriter

	b *testing.B
}

func (s untimedStatus) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
	s.b.StopTimer()
	defer s.b.StartTimer()
	return s.SubResourceWriter.Patch(ctx, obj, patch, options...)
}
