package publish_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge/publish"
)

func (f *fixture) label(value string) {
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{"anyone":%q}}}`, value))
	require.NoError(f, f.admin.Patch(f.Context(), f.live(), patch))
}

func TestIDSurvivesThePassesOwnWriteAndAnothersLabel(t *testing.T) {
	for name, listErr := range map[string]error{"the server has the version": nil, "it may not be listed": errors.New("forbidden")} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, mapList)
			f.client = interceptor.NewClient(watchless{f.client}, interceptor.Funcs{
				List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, o ...client.ListOption) error {
					return errors.Join(listErr, c.List(ctx, list, o...))
				},
			})
			w := f.create()
			after := f.succeeds(f.plain(), w, func(*widgetPass) {
				w.Finalizers = []string{"example.com/machine"}
				require.NoError(t, f.admin.Update(t.Context(), w))
				w.Status.Items = []Item{{Name: "creating"}}
				require.NoError(t, f.admin.Status().Update(t.Context(), w))
				f.label("1")
				w.Status.Host = "vm-1"
			})
			assert.Equal(t, "vm-1", f.live().Status.Host)
			assert.Equal(t, time.Second, after)
		})
	}
}

func TestIDSurvivesAFlushThatMetANewSpec(t *testing.T) {
	f := setUp(t, mapList)
	w := f.create()
	f.succeeds(f.plain(), w, func(pass *widgetPass) {
		f.changeSpec()
		w.Finalizers = []string{"example.com/machine"}
		require.NoError(t, pass.Flush(t.Context()))
		w.Status.Host = "vm-1"
	})
	assert.Equal(t, "vm-1", f.live().Status.Host)
}

func TestPassThatMissesTheLastWriteStoresAnIDAndKeepsTheFinalizer(t *testing.T) {
	f := setUp(t, mapList)
	p, w := f.plain(), f.create()
	f.succeeds(p, w, func(*widgetPass) { w.Finalizers = []string{"example.com/machine"} })
	first, second := w.copy(), w.copy()
	provision := func(w *Widget) {
		w.Status.Items = []Item{{Name: "network"}}
		conditions.Set(&w.Status.Conditions, Database.False("Provisioning", ""))
	}
	f.succeeds(p, w, func(*widgetPass) { provision(w) })

	assert.Equal(t, time.Second, f.succeeds(p, first, func(*widgetPass) { provision(first); first.Status.Host = "vm-1" }))
	assert.Equal(t, "vm-1", f.live().Status.Host)
	assert.Equal(t, time.Second, f.succeeds(p, second, func(*widgetPass) { second.Finalizers = nil }))
	assert.Len(t, f.live().Finalizers, 1, "the pass has not seen that there is a machine to delete")
}

func TestPassesThatStayOutOfDateBackOffAndShow(t *testing.T) {
	f := setUp(t, mapList)
	p := f.publisher(withReady(Database))
	f.publish(p, f.create(), Database.FromError(nil))
	var pauses []int
	for i := range 11 {
		w := f.live()
		pause := f.succeeds(p, w, func(*widgetPass) {
			w.Status.Host = "ours"
			f.seed(fmt.Sprintf(`{host: theirs-%d}`, i))
		})
		pauses = append(pauses, int(pause.Seconds()))
		assert.Equal(t, f.clock.Since(start) >= time.Minute, find(f.live(), conditions.Ready).Reason == "LastingConflict")
		f.clock.Step(pause)
	}
	assert.Equal(t, []int{1, 2, 4, 8, 16, 29, 64, 128, 256, 300, 300}, pauses)
	assert.Contains(t, find(f.live(), conditions.ReconcileFailing).Message, "another writer has changed status.host too")
	assert.Zero(t, f.succeeds(p, f.live(), func(*widgetPass) {}))
	assert.Equal(t, []string{"DatabaseReady=True", "Ready=True"}, summary(f.live().Status.Conditions))
}

func TestFieldThatTheCacheStripsCanBeSetAndRemoved(t *testing.T) {
	f := setUp(t, mapList)
	p, w := f.plain(), f.create()
	for _, value := range []string{"first", "second"} {
		w = f.live()
		w.Annotations, w.Status.Items = nil, nil
		assert.Zero(t, f.succeeds(p, w, func(*widgetPass) {
			w.Annotations, w.Status.Items = map[string]string{"large": value}, []Item{{Name: value}}
		}))
		assert.Equal(t, []string{value, value}, []string{f.live().Annotations["large"], f.live().Status.Items[0].Name})
	}

	f.succeeds(p, w, func(pass *widgetPass) {
		w.Status.Host = "working"
		require.NoError(t, pass.Flush(t.Context()))
		w.Status.Host = ""
	})
	assert.Empty(t, f.live().Status.Host, "the cache shows it, so the pass has removed it")
}

func TestFirstStatusOfZerosIsStoredWithoutManagedFields(t *testing.T) {
	type status struct {
		Replicas int `json:"replicas"`
	}
	f := setUpTyped[status](t, anyStatus)
	pass := func(p *publish.Publisher[*Of[status]]) [2]int {
		obj := &Of[status]{ObjectMeta: f.live().ObjectMeta}
		obj.ManagedFields = nil
		_, err := inPass(t.Context(), p, obj, func(*publish.Pass[*Of[status]]) error { return nil })
		require.NoError(t, err)
		return f.requests()
	}
	pass(f.p)
	f.holds(`{replicas: 0}`)
	restarted := publish.New[*Of[status]](f.clientWith(f.counted, &Of[status]{}), nil, publish.Options{})
	assert.Equal(t, [][2]int{noRequest, {1, 0}, noRequest}, [][2]int{pass(f.p), pass(restarted), pass(restarted)})
}

func TestDelayedMessageIsStoredInTheEnd(t *testing.T) {
	for want, last := range map[string]func(*Widget){
		"version 8": func(*Widget) {},
		"version 5": func(w *Widget) { meta.FindStatusCondition(w.Status.Conditions, "Schema").Message = "version 5" },
	} {
		f := setUp(t, mapList)
		p := f.timed(publish.Options{})
		f.create()
		pass := func(body func(*Widget)) time.Duration {
			w := f.live()
			return f.succeeds(p, w, func(*widgetPass) { body(w) })
		}
		for i := range 9 {
			pass(func(w *Widget) {
				meta.SetStatusCondition(&w.Status.Conditions, metav1.Condition{Type: "Schema", Status: "True", Reason: "Applied", Message: fmt.Sprint("version ", i)})
			})
		}
		require.Equal(t, "version 5", f.live().Status.Conditions[0].Message)
		f.clock.Step(pass(last))
		assert.Zero(t, pass(func(*Widget) {}))
		assert.Equal(t, want, f.live().Status.Conditions[0].Message)
	}
}

func TestForgetFreesAllThatIsHeld(t *testing.T) {
	f := setUp(t, mapList)
	policy := withReady(Database)
	policy.Leaves[0].KeepLastKnown = time.Minute
	p, w := f.publisher(policy), f.create()
	old := w.copy()
	f.succeeds(p, w, func(pass *widgetPass) { pass.Step(Database, nil) })
	blind := func(pass *widgetPass) { pass.Step(Database, context.Canceled) }
	f.succeeds(p, w, blind)
	f.clock.Step(time.Minute)

	p.Forget(f.key())
	assert.Equal(t, time.Second, f.succeeds(p, w, blind), "the pause between retries starts again")
	assert.Equal(t, metav1.ConditionTrue, find(w, Database).Status, "so do the timers")
	p.Forget(f.key())
	f.requests()
	f.succeeds(p, old, func(pass *widgetPass) { assert.NoError(t, pass.Flush(t.Context()), "the last write is forgotten") })
}

func TestWritersThatAgreeOnTheGenerationDoNotConflict(t *testing.T) {
	f := setUp(t, mapList)
	w := f.create()
	f.succeeds(f.timed(publish.Options{}), w, func(*widgetPass) {
		f.seed(`{observedGeneration: 1}`)
		w.Status.Host, w.Status.ObservedGeneration = "id-1", 1
	})
	assert.Equal(t, "id-1", f.live().Status.Host)
}
