package publish_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/metrics"
	"github.com/condkit/condkit/merge/publish"
	"github.com/condkit/condkit/reasons"
)

func TestMessageIsCutToTheSchemasLimit(t *testing.T) {
	long := errors.New(strings.Repeat("é", 2000))
	f := setUp(t, short)
	p, w := f.publisher(withReady(Database)), f.create()
	f.publish(p, w, Database.FromError(long))
	assert.Equal(t, []string{"DatabaseReady=False", "Ready=False"}, summary(f.live().Status.Conditions))
	assert.Equal(t, [2]int{0, 2}, f.requests())

	assert.Zero(t, f.publish(p, w, Database.FromError(long)))
	f.succeeds(p, w, func(pass *widgetPass) { pass.Step(Backup, long) })
	assert.Equal(t, oneWrite, f.requests(), "the limit is remembered")
	assert.True(t, strings.HasSuffix(find(f.live(), Backup).Message, "é... [truncated]"))
}

func TestOnlyUnhealthyConditionsGoWithoutARefusedField(t *testing.T) {
	f := setUp(t, mapList)
	policy := merge.Policy{Leaves: []merge.Leaf{{Type: Database}, {Type: Backup}}, Rollups: []merge.Rollup{{Type: conditions.Ready}}}
	p, w := f.publisher(policy), f.create()
	f.publish(p, w, Database.FromError(nil), Backup.FromError(errDown))
	f.events = nil

	_, err := f.reconcile(p, w, func(pass *widgetPass) error {
		w.Status.Host = strings.Repeat("x", 21)
		pass.Observe(Database.FromError(errDown), Backup.FromError(nil))
		conditions.Set(&w.Status.Conditions, conditions.Negative("SyncDegraded").FromError(errDown))
		return nil
	})
	assert.True(t, apierrors.IsInvalid(err), err)
	assert.Equal(t, []string{"DatabaseReady=False", "BackupHealthy=False", "Ready=False", "SyncDegraded=True"}, summary(f.live().Status.Conditions))
	assert.Len(t, f.events, 2)
}

func TestForeignEntryIsRepairedOnlyOnceRefused(t *testing.T) {
	f := setUp(t, tightened)
	definition := crd(t, loose)
	definition.Name, definition.Spec.Group = "widgets."+f.kind.Group, f.kind.Group
	_, err := envtest.InstallCRDs(f.server.Config, envtest.CRDInstallOptions{CRDs: []*apiextensionsv1.CustomResourceDefinition{definition}, MaxTime: time.Minute})
	require.NoError(t, err)
	f.create()
	f.seed(`{conditions: [{type: Archiving, status: "True", reason: "Log shipping works"}, {type: Archiving, status: "False"},
	  {type: Installed, status: "True", lastTransitionTime: "2024-01-01T00:00:00Z"}]}`)
	entries := func() []any {
		list, _, _ := unstructured.NestedSlice(f.raw().Object, "status", "conditions")
		return list
	}
	before, p := entries(), f.publisher(merge.Policy{Leaves: []merge.Leaf{{Type: Database, Exact: true}}})
	f.publish(p, f.live(), Database.FromError(nil))
	assert.Equal(t, before, entries()[:3], "the server accepts them as they are")

	require.NoError(t, f.server.Client.Get(t.Context(), client.ObjectKeyFromObject(definition), definition))
	definition.Spec.Versions = crd(t, atomicList).Spec.Versions
	require.NoError(t, f.server.Client.Update(t.Context(), definition))
	tries := 0
	require.Eventually(t, func() bool { // The new schema takes a moment to apply.
		tries++
		f.publish(p, f.live(), Database.False("Try", fmt.Sprint(tries)))
		return len(entries()) == 3
	}, time.Minute, 50*time.Millisecond)
	assert.Equal(t, []any{
		map[string]any{"type": "Archiving", "status": "True", "reason": "LogShippingWorks", "message": "", "lastTransitionTime": "2025-03-01T10:00:00Z"},
		map[string]any{"type": "Installed", "status": "True", "reason": "Unspecified", "message": "", "lastTransitionTime": "2024-01-01T00:00:00Z"},
	}, entries()[:2])
}

func TestLongListCostsLinearMemoryAndKeepsUnknownFields(t *testing.T) {
	cost := func(n int) uint64 {
		f := setUp(t, mapList)
		f.create()
		f.seed(`{items: [{name: i7, state: ok, extra: kept}]}`)
		p, w := f.publisher(withReady(Database)), f.live()
		f.succeeds(p, w, func(*widgetPass) {
			w.Status.Items = nil
			for i := range n {
				w.Status.Items = append(w.Status.Items, Item{Name: fmt.Sprint("i", i), State: "ok"})
			}
		})
		f.requests()
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		f.succeeds(p, w, func(pass *widgetPass) {
			pass.Step(Database, errDown)
			w.Status.Items[7].Size = 1<<62 + 1
		})
		assert.Equal(t, oneWrite, f.requests())
		f.succeeds(p, w, func(*widgetPass) { w.Status.Items = w.Status.Items[1:] })
		runtime.ReadMemStats(&after)

		items, _, _ := unstructured.NestedSlice(f.raw().Object, "status", "items")
		assert.Equal(t, map[string]any{"name": "i7", "state": "ok", "size": int64(1<<62 + 1), "extra": "kept"}, items[6])
		assert.Equal(t, metav1.ConditionFalse, find(f.live(), conditions.Ready).Status)
		return after.TotalAlloc - before.TotalAlloc
	}
	assert.Less(t, cost(5000), 13*cost(500))
}

func TestDefaultsOfTheSchema(t *testing.T) {
	f := setUp(t, defaulted)
	p := publish.New[*Widget](f.client, f.merger(withReady(Database)), publish.Options{ServerSideApply: true, FieldManager: "test"})
	w := f.create()
	f.publish(p, w, Database.FromError(nil))
	assert.Contains(t, summary(f.live().Status.Conditions), "Programmed=Unknown", "nobody owns it, and an apply would erase it")

	f.succeeds(p, w, func(*widgetPass) { w.Status.Host = "" })
	version := w.ResourceVersion
	assert.Zero(t, f.succeeds(p, w, func(*widgetPass) { w.Status.Host = "" }))
	assert.Equal(t, version, f.live().ResourceVersion, "the server fills the field in again, so nothing wakes the reconciler")
}

func TestClearedStatusWithoutManagedFields(t *testing.T) {
	f := setUp(t, mapList)
	f.create()
	f.seed(foreignStatus)
	w := f.live()
	w.ManagedFields, w.Status = nil, Widget{}.Status
	f.publish(f.publisher(leaf(Database)), w, Database.FromError(errDown))
	assert.Equal(t, []string{"Old=True", "BackupHealthy=True", "DatabaseReady=False"}, summary(f.live().Status.Conditions))
}

func TestMetricsFollowWhatIsStored(t *testing.T) {
	f, registry := setUp(t, mapList), prometheus.NewRegistry()
	observer, err := metrics.New(registry, metrics.Options{})
	require.NoError(t, err)
	p := publish.New[*Widget](f.client, f.merger(merge.Policy{Leaves: []merge.Leaf{{Type: Database, Optional: true}}}), publish.Options{Observer: observer})
	w := f.create()
	_, err = p.Publish(t.Context(), w, []metav1.Condition{Database.FromError(errDown)}, func(w *Widget) { w.Labels = map[string]string{"state": "not legal"} })
	require.ErrorContains(t, err, "writing labels")
	assert.Equal(t, 3, testutil.CollectAndCount(registry, "condkit_status_condition"))

	assert.Empty(t, f.publish(p, w, Database.Absent()).Transitions)
	assert.Zero(t, testutil.CollectAndCount(registry, "condkit_status_condition"))
}

func TestNoTransitionForAConditionThatAnEditRemoves(t *testing.T) {
	f := setUp(t, mapList)
	result, err := f.publisher(leaf(Database)).Publish(t.Context(), f.create(), nil, func(w *Widget) { w.Status.Host, w.Status.Conditions = "h", nil })
	require.NoError(t, err)
	assert.Equal(t, merge.Result{Changed: true}, result)
}

func TestObservedGenerationNeedsAVerdictOnThisGeneration(t *testing.T) {
	f := setUp(t, mapList)
	policy := merge.Policy{Leaves: []merge.Leaf{{Type: Database}, {Type: Backup}}, Rollups: merge.ReadyRollups(time.Minute)}
	p, w := f.publisher(policy), f.create()
	f.succeeds(p, w, func(*widgetPass) {})
	assert.Zero(t, w.Status.ObservedGeneration, "the pass has looked at nothing")
	f.publish(p, w, Database.FromError(nil), Backup.FromError(nil))

	w = f.changeSpec()
	f.publish(p, w, Backup.False(reasons.InvalidSpec, "size is 7"))
	assert.EqualValues(t, 2, w.Status.ObservedGeneration, "a bad verdict needs no other leaf")

	w = f.changeSpec()
	f.publish(p, w, Database.False(reasons.Pending, ""))
	assert.EqualValues(t, 2, w.Status.ObservedGeneration, "or kstatus would take the old Stalled for a verdict on the new spec")

	p = publish.New[*Widget](f.client, f.merger(policy), publish.Options{LeaveObservedGeneration: true})
	f.publish(p, w, Database.FromError(nil), Backup.FromError(nil))
	assert.EqualValues(t, 2, w.Status.ObservedGeneration)
}

func TestHotLoopIsLoggedOnce(t *testing.T) {
	f := setUp(t, mapList)
	var warnings []string
	ctx := log.IntoContext(t.Context(), funcr.New(func(_, line string) { warnings = append(warnings, line) }, funcr.Options{}))
	p, w := publish.New[*Widget](f.client, nil, publish.Options{}), f.create()
	set := func(host int) {
		_, err := inPass(ctx, p, w, func(*widgetPass) error { w.Status.Host = fmt.Sprint(host); return nil })
		require.NoError(t, err)
	}
	for i := range 24 {
		set(i / 2)
	}
	assert.Empty(t, warnings, "the field holds still between its changes")
	for i := range 24 {
		set(i)
	}
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "status.host")
}
