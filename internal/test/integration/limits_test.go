// The race detector empties the pools that regexp reuses its memory from, so the figures would mean nothing.
//go:build !race

package integration_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/healthz"
	"github.com/condkit/condkit/lbstatus"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

// underCap fails if work allocates more than the given megabytes in all.
func underCap(t *testing.T, name string, megabytes float64, work func()) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	used := float64(after.TotalAlloc-before.TotalAlloc) / (1 << 20)
	t.Logf("%s: %.1f MB", name, used)
	assert.Less(t, used, megabytes, name)
}

func TestHugeInputStaysUnderAMemoryCap(t *testing.T) {
	const line = "[-]etcd failed: \xff password=hunter2 for 5m3s\n"
	huge := strings.Repeat(line, 100<<20/len(line))
	merger, err := merge.New(merge.Policy{Leaves: []merge.Leaf{{Type: conditions.Available}}, Rollups: []merge.Rollup{{Type: conditions.Ready}}})
	require.NoError(t, err)
	svc := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "1"}, Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer}}

	underCap(t, "100 MB error and reason", 16, func() {
		assert.LessOrEqual(t, len(conditions.Ready.FromError(errors.Join(errors.New(huge), errors.New("b"))).Message), 32768)
		_, err := merger.Apply(svc.DeepCopy(), metav1.Condition{Type: "Available", Status: "False", Reason: huge, Message: huge})
		assert.NoError(t, err)
	})
	underCap(t, "100 MB body", 16, func() {
		_, err := healthz.Parse(strings.NewReader(huge))
		assert.Error(t, err)
	})

	events := make([]corev1.Event, 100_000)
	for i := range events {
		events[i] = corev1.Event{
			InvolvedObject: corev1.ObjectReference{Kind: "Service", Name: "web", UID: "1"}, LastTimestamp: metav1.Unix(int64(1e9+i), 0),
			Type: "Warning", Reason: "SyncLoadBalancerFailed", Message: fmt.Sprint("TooManyTargets: group tg", i),
		}
	}
	underCap(t, "100,000 events", 64, func() { assert.Equal(t, reasons.QuotaExceeded, reasons.Of(lbstatus.Check(svc, events))) })
	events[0].Message = huge
	underCap(t, "100 MB event", 16, func() { assert.Less(t, len(lbstatus.Check(svc, events[:1]).Error()), 32768) })
}
