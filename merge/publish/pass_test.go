package publish_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/publish"
	"github.com/condkit/condkit/reasons"
)

const Reconciled conditions.Positive = "Reconciled"

var errConflict = apierrors.NewConflict(schema.GroupResource{Resource: "deployments"}, "web", errors.New("the object has been modified"))

func (f *fixture) plain() *publish.Publisher[*Widget] {
	return publish.New[*Widget](f.client, nil, publish.Options{Recorder: f})
}

func (f *fixture) takingErrors() *publish.Publisher[*Widget] {
	policy := merge.Policy{Leaves: []merge.Leaf{{Type: Database}, {Type: Reconciled}}, Rollups: []merge.Rollup{{Type: conditions.Ready}}}
	return publish.New[*Widget](f.client, f.merger(policy), publish.Options{ErrorsTo: Reconciled, Recorder: f})
}

func TestEndSendsWhatDiffersAndKeepsWhatOthersWrote(t *testing.T) {
	forEachList(t, func(f *fixture) {
		f.create()
		f.seed(foreignStatus)
		p, w := f.plain(), f.live()
		f.succeeds(p, w, func(*widgetPass) {
			meta.SetStatusCondition(&w.Status.Conditions, metav1.Condition{Type: "DatabaseReady", Status: "False", Reason: "no answer", Message: "password=hunter2"})
			meta.RemoveStatusCondition(&w.Status.Conditions, "Old")
			w.Status.Host, w.Spec.Size = "ours", 9
			w.Labels, w.Finalizers = map[string]string{"ours": "1"}, []string{"example.com/ours"}

			other := f.live()
			other.Labels, other.Finalizers = map[string]string{"theirs": "1"}, []string{"example.com/theirs"}
			require.NoError(f, f.admin.Update(f.Context(), other))
			other.Status.Items = []Item{{Name: "theirs"}}
			f.publish(publish.New[*Widget](f.admin, f.merger(leaf(Backup)), publish.Options{}), other, Backup.FromError(errDown))
			f.seed(`{items: [{name: theirs}]}`)
		})
		stored := f.live()
		assert.Equal(f, []string{"BackupHealthy=False", "DatabaseReady=False"}, summary(stored.Status.Conditions))
		assert.Equal(f, "NoAnswer password=[redacted]", find(stored, Database).Reason+" "+find(stored, Database).Message)
		assert.Equal(f, "ours", stored.Status.Host)
		assert.Equal(f, []Item{{Name: "theirs"}}, stored.Status.Items)
		assert.Equal(f, "kept", f.raw().Object["status"].(map[string]any)["extra"])
		assert.Equal(f, map[string]string{"ours": "1", "theirs": "1"}, stored.Labels)
		assert.ElementsMatch(f, []string{"example.com/ours", "example.com/theirs"}, stored.Finalizers)
		assert.Equal(f, []int{0, 9}, []int{stored.Spec.Size, w.Spec.Size}, "the spec is neither sent nor taken back")
		assert.Equal(f, []string{"Warning NoAnswer DatabaseReady is False: password=[redacted]"}, f.events)
	})
}

func TestStatusThatIsRebuiltInEveryPassIsWrittenOnce(t *testing.T) {
	f := setUp(t, mapList)
	p := f.plain()
	f.create()
	for i := range 5 {
		w := f.live()
		assert.Zero(t, f.succeeds(p, w, func(*widgetPass) {
			w.Status = Widget{}.Status
			w.Status.Host = "h"
			w.Status.Conditions = []metav1.Condition{{
				Type: "Ready", Status: "False", Reason: "R", Message: fmt.Sprint("request id: a", i), LastTransitionTime: metav1.NewTime(start.Add(time.Duration(i) * time.Hour)),
			}}
		}))
		assert.Equal(t, f.live(), w)
	}
	assert.Equal(t, oneWrite, f.requests())
}

func TestStatusThatIsRebuiltKeepsWhatThePolicyWrites(t *testing.T) {
	f := setUp(t, mapList)
	p, w := f.publisher(withReady(Database)), f.create()
	for range 3 {
		f.succeeds(p, w, func(pass *widgetPass) {
			w.Status = Widget{}.Status
			pass.Step(Database, nil)
		})
	}
	assert.Equal(t, oneWrite, f.requests())

	u := f.raw()
	_, err := inPass(t.Context(), publish.New[*unstructured.Unstructured](f.client, f.merger(withReady(Database)), publish.Options{}), u,
		func(pass *publish.Pass[*unstructured.Unstructured]) error {
			delete(u.Object, "status")
			pass.Step(Database, errDown)
			return nil
		})
	require.NoError(t, err)
	assert.Equal(t, []string{"DatabaseReady=False", "Ready=False"}, summary(f.live().Status.Conditions))
	assert.EqualValues(t, 1, f.live().Status.ObservedGeneration)
}

func TestGoValuesInAnUnstructuredStatusAreWritten(t *testing.T) {
	f := setUp(t, mapList)
	f.create()
	u := f.raw()
	_, err := inPass(t.Context(), publish.New[*unstructured.Unstructured](f.client, nil, publish.Options{}), u, func(*publish.Pass[*unstructured.Unstructured]) error {
		u.Object["status"] = map[string]any{"items": []Item{{Name: "a"}}, "conditions": []metav1.Condition{Database.FromError(errDown)}}
		return nil
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"DatabaseReady=False"}, summary(f.live().Status.Conditions))
	assert.Equal(t, []Item{{Name: "a"}}, f.live().Status.Items)
}

func TestLeafThatAHelperSetsIsAnObservation(t *testing.T) {
	f := setUp(t, mapList)
	p, w := f.publisher(withReady(Database)), f.create()
	for range 2 {
		f.succeeds(p, w, func(*widgetPass) {
			conditions.Set(&w.Status.Conditions, Database.FromError(errDown))
			conditions.Set(&w.Status.Conditions, conditions.Ready.FromError(nil))
		})
		f.clock.Step(time.Minute)
	}
	assert.Equal(t, oneWrite, f.requests())
	assert.Equal(t, "DatabaseReady: down", find(f.live(), conditions.Ready).Message, "the policy computes its roll-ups")

	for i := range 20 { // Each write wakes a pass in which the helper changes nothing.
		for range 2 {
			f.succeeds(p, w, func(*widgetPass) {
				meta.SetStatusCondition(&w.Status.Conditions, metav1.Condition{Type: "DatabaseReady", Status: "False", Reason: "Pending", Message: fmt.Sprint(i, " of 20"), ObservedGeneration: 1})
			})
		}
		require.Equal(t, fmt.Sprint(i, " of 20"), find(w, Database).Message)
		f.clock.Step(30 * time.Second)
	}
}

func TestReconcilerMayWriteTheObjectItself(t *testing.T) {
	f := setUp(t, mapList)
	p, w := f.plain(), f.create()
	f.succeeds(p, w, func(*widgetPass) { w.Status.Host = "running" })
	f.requests()
	f.succeeds(p, w, func(*widgetPass) {
		w.Finalizers = []string{"example.com/ours"}
		require.NoError(t, f.admin.Update(t.Context(), w))
		w.Status.Host = "working"
		require.NoError(t, f.admin.Status().Update(t.Context(), w))
		w.Status.Host = "running"
	})
	assert.Equal(t, [2]int{1, 1}, f.requests())
	assert.Equal(t, "running", f.live().Status.Host)

	require.NoError(t, f.admin.Delete(t.Context(), w))
	w = f.live()
	f.succeeds(p, w.copy(), func(*widgetPass) {})
	stale := w.copy()
	f.succeeds(p, w, func(*widgetPass) { w.Status.Host, w.Finalizers = "deleting", nil })
	assert.True(t, apierrors.IsNotFound(f.admin.Get(t.Context(), f.key(), w)))
	assert.Zero(t, f.succeeds(p, stale, func(pass *widgetPass) { pass.Step(Database, errDown) }), "an object that is gone is no error")
}

func TestFlushWritesAtOnceAndClaimsNoNewerGeneration(t *testing.T) {
	f := setUp(t, mapList)
	p, w := f.publisher(withReady(Database)), f.create()
	f.succeeds(p, w, func(pass *widgetPass) {
		f.changeSpec()
		pass.Step(Database, reasons.Pending.Errorf("restoring"))
		conditions.Set(&w.Status.Conditions, conditions.Reconciling.True(reasons.Pending, ""))
		require.NoError(t, pass.Flush(t.Context()))
		assert.Equal(t, []string{"Reconciling=True", "DatabaseReady=False", "Ready=False"}, summary(f.live().Status.Conditions))

		conditions.Set(&w.Status.Conditions, conditions.Reconciling.Absent())
		pass.Step(Database, nil)
	})
	stored := f.live()
	assert.Equal(t, []string{"DatabaseReady=True", "Ready=True"}, summary(stored.Status.Conditions))
	assert.Equal(t, []int64{2, 1, 1, 1}, []int64{stored.Generation, w.Generation, stored.Status.ObservedGeneration, find(stored, conditions.Ready).ObservedGeneration})
}

func TestErrorsTo(t *testing.T) {
	f := setUp(t, mapList)
	p, w := f.takingErrors(), f.create()
	ready := func() string { return find(f.live(), conditions.Ready).Message }

	result, err := f.reconcile(p, w, func(pass *widgetPass) error { pass.Step(Database, nil); return errDown })
	assert.Same(t, errDown, err)
	assert.Zero(t, result, "controller-runtime warns of a result beside an error")
	assert.Equal(t, "Reconciled: down", ready())

	_, err = f.reconcile(p, w, func(pass *widgetPass) error { pass.Step(Database, errDown); return fmt.Errorf("database: %w", errDown) })
	require.ErrorIs(t, err, errDown)
	assert.Equal(t, "DatabaseReady: down", ready(), "an error is reported once")

	_, err = f.reconcile(p, w, func(pass *widgetPass) error {
		pass.Step(Database, errDown)
		return errors.Join(errDown, errors.New("other"))
	})
	require.Error(t, err)
	assert.Equal(t, "DatabaseReady: down\nReconciled: other", ready())

	f.clock.Step(time.Minute)
	assert.PanicsWithValue(t, "oops", func() {
		_, _ = f.reconcile(p, w, func(pass *widgetPass) error { pass.Step(Database, nil); panic("oops") })
	})
	assert.Equal(t, "Reconciled: panic: oops", ready())

	late, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	_, err = inPass(late, p, w, func(*widgetPass) error { return nil })
	require.NoError(t, err)
	assert.Equal(t, "Timeout", find(f.live(), conditions.Ready).Reason)

	f.requests()
	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = inPass(stopped, p, w.copy(), func(*widgetPass) error { return stopped.Err() })
	assert.Equal(t, context.Canceled, err)
	assert.Equal(t, noRequest, f.requests())

	_, err = f.reconcile(p, w.copy(), func(pass *widgetPass) error { pass.Observe(conditions.Ready.FromError(nil)); return errDown })
	assert.ErrorIs(t, err, errDown)
	assert.ErrorContains(t, err, "it is a roll-up")
	assert.Equal(t, "Reconciled: down", ready(), "a mistake hides nothing else")

	f.succeeds(p, f.live(), func(*widgetPass) {})
	assert.True(t, conditions.IsHealthy(f.live().Status.Conditions, conditions.Ready))
}

func TestFailingLeafIsRetried(t *testing.T) {
	f := setUp(t, mapList)
	policy := withReady(Database)
	policy.Vocabulary = reasons.Vocabulary{}.With(reasons.Entry{Reason: "Restoring", Class: reasons.Waiting},
		reasons.Entry{Reason: "Offline", Class: reasons.Unobserved}, reasons.Entry{Reason: "Unsupported", Class: reasons.Terminal})
	p, w := f.publisher(policy), f.create()
	after := func(err error) time.Duration {
		return f.succeeds(p, w, func(pass *widgetPass) { assert.Equal(t, err == nil, pass.Step(Database, err)) })
	}
	var pauses []int
	for range 11 {
		pause := after(errDown)
		pauses = append(pauses, int(pause.Seconds()))
		f.clock.Step(pause)
	}
	assert.Equal(t, []int{1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300}, pauses)
	w = f.changeSpec()
	assert.Equal(t, time.Second, after(errDown))

	assert.Zero(t, after(reasons.Reason("Restoring").Errorf("soon")))
	assert.Zero(t, after(errors.Join(errDown, reasons.Reason("Unsupported").Errorf("never"))))
	assert.Equal(t, time.Second, after(reasons.Reason("Offline").Errorf("no view")))
	assert.Equal(t, metav1.ConditionUnknown, find(w, Database).Status)
	assert.Zero(t, after(nil))
}

func TestConflictShowsOnlyOnceItLasts(t *testing.T) {
	f := setUp(t, mapList)
	p, w := f.takingErrors(), f.create()
	f.succeeds(p, w, func(pass *widgetPass) { pass.Step(Database, nil) })
	f.requests()
	for range 60 {
		assert.Equal(t, time.Second, f.succeeds(p, w, func(pass *widgetPass) { assert.False(t, pass.Step(Database, errConflict)) }))
		f.clock.Step(time.Second)
	}
	assert.Equal(t, noRequest, f.requests())
	assert.Positive(t, f.succeeds(p, w, func(pass *widgetPass) { pass.Step(Database, errConflict) }))
	assert.Equal(t, "LastingConflict", find(f.live(), conditions.Ready).Reason)
}

func TestPassOverAStaleCacheComesBack(t *testing.T) {
	f := setUp(t, mapList)
	p, w := f.plain(), f.create()
	f.succeeds(p, w, func(*widgetPass) { w.Status.Host = "up" })
	cached := w.copy()
	f.succeeds(p, w, func(*widgetPass) { w.Status.Host = "down" })
	assert.Equal(t, time.Second, f.succeeds(p, cached, func(*widgetPass) { cached.Status.Host = "up" }))
}

func TestPassOverUnstructured(t *testing.T) {
	f := setUp(t, atomicList)
	f.create()
	p := publish.New[*unstructured.Unstructured](f.client, f.merger(withReady(Database)), publish.Options{})
	for _, extra := range []string{"a", "a", "b"} {
		u := f.raw()
		_, err := inPass(t.Context(), p, u, func(*publish.Pass[*unstructured.Unstructured]) error {
			u.Object["status"] = map[string]any{"host": "h", "conditions": []any{map[string]any{"type": "DatabaseReady", "status": "True", "extra": extra}}}
			u.SetAnnotations(map[string]string{"a": "b"})
			return nil
		})
		require.NoError(t, err)
		assert.Equal(t, f.raw(), u)
		list, _, _ := unstructured.NestedSlice(u.Object, "status", "conditions")
		assert.Equal(t, extra, list[0].(map[string]any)["extra"])
	}
	assert.Equal(t, [2]int{0, 3}, f.requests())
	assert.Equal(t, []string{"DatabaseReady=True", "Ready=True"}, summary(f.live().Status.Conditions))
}

func TestPassOnTheFakeClientWithAnotherConditionStruct(t *testing.T) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n"}}
	c := fake.NewClientBuilder().WithObjects(node).WithStatusSubresource(node).Build()
	p := publish.New[*corev1.Node](c, nil, publish.Options{ErrorsTo: Reconciled})
	var versions []string
	for i, status := range []corev1.ConditionStatus{"True", "True", "False"} {
		node := &corev1.Node{}
		require.NoError(t, c.Get(t.Context(), client.ObjectKey{Name: "n"}, node))
		_, err := inPass(t.Context(), p, node, func(*publish.Pass[*corev1.Node]) error {
			node.Status.NodeInfo.OSImage = string(status)
			node.Status.Conditions = []corev1.NodeCondition{{Type: "Ready", Status: status, LastHeartbeatTime: metav1.NewTime(start.Add(time.Duration(i) * time.Hour))}}
			return nil
		})
		require.NoError(t, err)
		require.NoError(t, c.Get(t.Context(), client.ObjectKey{Name: "n"}, node))
		list, err := conditions.List(node)
		require.NoError(t, err)
		assert.Equal(t, []string{"Ready=" + string(status), "Reconciled=True"}, summary(list))
		assert.Equal(t, string(status), node.Status.NodeInfo.OSImage)
		versions = append(versions, node.ResourceVersion)
	}
	assert.Equal(t, versions[0], versions[1])
}

func TestMisusedPassSaysSo(t *testing.T) {
	var missing *publish.Publisher[*Widget]
	_, err := inPass(t.Context(), missing, &Widget{}, func(pass *widgetPass) error { pass.Step(Database, errDown); return nil })
	assert.ErrorContains(t, err, "the Publisher is nil")
	p := publish.New[*Widget](fake.NewClientBuilder().Build(), nil, publish.Options{})
	assert.ErrorContains(t, p.Begin(nil).Flush(t.Context()), "non-nil")
	assert.NotPanics(t, func() { p.Begin(&Widget{}).End(t.Context(), &reconcile.Result{}, nil) })
}

func TestPauseDoesNotClearTheLastError(t *testing.T) {
	f := setUp(t, mapList)
	policy := merge.Policy{Leaves: []merge.Leaf{{Type: Reconciled}, {Type: conditions.Paused, Optional: true}}, PausedBy: conditions.Paused}
	p, w := publish.New[*Widget](f.client, f.merger(policy), publish.Options{ErrorsTo: Reconciled}), f.create()
	_, err := f.reconcile(p, w, func(*widgetPass) error { return errDown })
	require.Error(t, err)
	for range 2 {
		assert.Zero(t, f.succeeds(p, w, func(*widgetPass) { conditions.Set(&w.Status.Conditions, conditions.Paused.True(reasons.Paused, "")) }))
		assert.Equal(t, []string{"Reconciled=False", "Paused=True"}, summary(w.Status.Conditions))
	}
	f.succeeds(p, w, func(pass *widgetPass) { pass.Observe(conditions.Paused.Absent()) })
	assert.Equal(t, []string{"Reconciled=True"}, summary(w.Status.Conditions))
}

func TestErrorsToWithoutARollupTakesAStepsErrorToo(t *testing.T) {
	f := setUp(t, mapList)
	p, w := publish.New[*Widget](f.client, nil, publish.Options{ErrorsTo: conditions.Ready}), f.create()
	_, err := f.reconcile(p, w, func(pass *widgetPass) error { pass.Step(Database, errDown); return errDown })
	require.Error(t, err)
	assert.Equal(t, []string{"DatabaseReady=False", "Ready=False"}, summary(f.live().Status.Conditions))
}

func TestHelperThatSetsTheKeptValueEndsTheRunOfUnknown(t *testing.T) {
	f := setUp(t, mapList)
	policy := withReady(Database)
	policy.Leaves[0].KeepLastKnown = 5 * time.Minute
	p, w := f.publisher(policy), f.create()
	set := func(status metav1.ConditionStatus) metav1.ConditionStatus {
		f.succeeds(p, w, func(*widgetPass) {
			meta.SetStatusCondition(&w.Status.Conditions, metav1.Condition{Type: "DatabaseReady", Status: status, Reason: "Probed", ObservedGeneration: 1})
		})
		f.clock.Step(4 * time.Minute)
		return find(f.live(), Database).Status
	}
	for _, status := range []metav1.ConditionStatus{"True", "Unknown", "True", "Unknown", "Unknown"} {
		require.Equal(t, metav1.ConditionTrue, set(status))
	}
	assert.Equal(t, metav1.ConditionUnknown, set("Unknown"))
}

func TestPassThatSkipsAStepDoesNotEndTheRunOfUnknown(t *testing.T) {
	f := setUp(t, mapList)
	policy := withReady(Database)
	policy.Leaves[0].KeepLastKnown = 5 * time.Minute
	p, w := f.publisher(policy), f.create()
	f.succeeds(p, w, func(pass *widgetPass) { pass.Step(Database, nil) })
	for range 3 {
		f.succeeds(p, w, func(pass *widgetPass) { pass.Step(Database, reasons.ObservationFailed.Errorf("no view")) })
		f.succeeds(p, w, func(*widgetPass) {})
		f.clock.Step(3 * time.Minute)
	}
	assert.Equal(t, metav1.ConditionUnknown, find(f.live(), Database).Status)
}

func TestHelperOverAStaleCacheComesBack(t *testing.T) {
	f := setUp(t, mapList)
	p, w := f.publisher(withReady(Database)), f.create()
	set := func(w *Widget, err error) time.Duration {
		c := Database.FromError(err)
		c.ObservedGeneration = 1
		return f.succeeds(p, w, func(*widgetPass) { meta.SetStatusCondition(&w.Status.Conditions, c) })
	}
	set(w, errDown)
	cached := w.copy()
	set(w, nil)
	assert.Equal(t, time.Second, set(cached, errDown), "the cached value hid the failure")
}

func TestHelperThatRestampsALeafKeepsItsCause(t *testing.T) {
	f := setUp(t, mapList)
	policy := withReady(Database)
	policy.Leaves[0].UnhealthyReason = "DatabaseNotReady"
	p, w := f.publisher(policy), f.create()
	f.succeeds(p, w, func(pass *widgetPass) { pass.Step(Database, reasons.Pending.Errorf("restoring")) })
	w = f.changeSpec()
	f.succeeds(p, w, func(*widgetPass) {
		meta.FindStatusCondition(w.Status.Conditions, "DatabaseReady").ObservedGeneration = 2
	})
	stored := find(f.live(), Database)
	assert.Equal(t, "Pending: restoring", stored.Message)
	assert.EqualValues(t, 2, stored.ObservedGeneration)
}

func TestInProgressInEachPassIsNoFlipping(t *testing.T) {
	f := setUp(t, mapList)
	p, w := f.publisher(leaf(conditions.Ready)), f.create()
	for range 6 {
		wait := f.succeeds(p, w, func(pass *widgetPass) {
			pass.Observe(conditions.Ready.Unknown("Progressing", "under way"))
			require.NoError(t, pass.Flush(t.Context()))
			pass.Step(conditions.Ready, nil)
		})
		assert.Equal(t, []string{"Ready=True"}, summary(f.live().Status.Conditions))
		assert.Zero(t, wait)
		f.clock.Step(2 * time.Second)
	}
}

func TestLeafThatEachFlushSkipsMakesNoHotLoop(t *testing.T) {
	f := setUp(t, mapList)
	policy := merge.Policy{Leaves: []merge.Leaf{{Type: Database}, {Type: Backup, BlockedBy: []conditions.Type{Database}}}}
	p, w := f.publisher(policy), f.create()
	for range 8 {
		f.requests()
		f.succeeds(p, w, func(pass *widgetPass) {
			pass.Step(Database, errDown)
			require.NoError(t, pass.Flush(t.Context()))
			pass.Step(Backup, nil)
		})
	}
	assert.Equal(t, noRequest, f.requests())
}

func TestFlushedTextNeverOutlastsItsPass(t *testing.T) {
	for name, policy := range map[string]merge.Policy{"a leaf": leaf(Database), "undeclared": leaf(Backup)} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, mapList)
			p, w := f.publisher(policy), f.create()
			for range 20 {
				f.succeeds(p, w, func(pass *widgetPass) {
					for _, stage := range []string{"creating the network", "creating the disk"} {
						pass.Observe(Database.False("NotCreated", stage))
						require.NoError(t, pass.Flush(t.Context()))
					}
					pass.Observe(Database.False("NotCreated", "quota exceeded"))
				})
				require.Equal(t, "quota exceeded", find(f.live(), Database).Message)
				f.clock.Step(10 * time.Second)
			}
			assert.Less(t, f.requests()[1], 30, "the rate limit still holds")
		})
	}
}
