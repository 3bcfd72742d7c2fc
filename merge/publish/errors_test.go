package publish_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/go-logr/logr/funcr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/metrics"
	"github.com/condkit/condkit/merge/publish"
	"github.com/condkit/condkit/reasons"
)

// timed returns a Publisher that declares nothing, on the fixture's clock.
func (f *fixture) timed(o publish.Options) *publish.Publisher[*Widget] {
	return publish.New[*Widget](f.client, f.merger(merge.Policy{Retired: []string{"Unused"}}), o)
}

// returns runs a pass that only returns err, and gives the report that is stored afterwards.
func (f *fixture) returns(p *publish.Publisher[*Widget], err error) string {
	f.Helper()
	_, got := f.reconcile(p, f.live(), func(*widgetPass) error { return err })
	require.Equal(f, err, got)
	return grammar.Unsigned(find(f.live(), conditions.ReconcileFailing).Message)
}

func TestLastingErrorShowsWithNoOption(t *testing.T) {
	f := setUp(t, mapList)
	p, w := f.publisher(withReady(Database)), f.create()
	f.publish(p, w, Database.FromError(nil))
	assert.Empty(t, f.returns(p, errDown))
	f.clock.Step(59 * time.Second)
	assert.Empty(t, f.returns(p, errDown))
	f.clock.Step(time.Second)
	assert.Equal(t, "down", f.returns(p, errDown))
	assert.Equal(t, "ReconcileFailing: down", find(f.live(), conditions.Ready).Message)

	f.clock.Step(time.Second)
	p = f.publisher(withReady(Database))
	assert.Equal(t, "still down", f.returns(p, errors.New("still down")), "a restart clears nothing")
	f.clock.Step(time.Second)
	assert.Empty(t, f.returns(f.publisher(withReady(Database)), nil))
	assert.Equal(t, []string{"DatabaseReady=True", "Ready=True"}, summary(f.live().Status.Conditions))
}

func TestTerminalErrorAndPanicShowAtOnce(t *testing.T) {
	f := setUp(t, mapList)
	f.create()
	assert.Empty(t, f.returns(f.timed(publish.Options{LeaveErrors: true}), reconcile.TerminalError(errDown)))
	p := f.timed(publish.Options{})
	assert.Equal(t, "terminal error: down", f.returns(p, reconcile.TerminalError(errDown)))
	f.clock.Step(20 * 24 * time.Hour)
	assert.Empty(t, f.returns(p, nil))
	assert.Panics(t, func() { _, _ = f.reconcile(p, f.live(), func(*widgetPass) error { panic("oops") }) })
	assert.Equal(t, "panic: oops\nReported by github.com/condkit/condkit/merge/publish_test.inPass[...] at 2025-03-21T10:00:00Z",
		find(f.live(), conditions.ReconcileFailing).Message)
}

func TestErrorThatAConditionTellsIsNotRepeated(t *testing.T) {
	for name, tell := range map[string]func(*widgetPass, *Widget){
		"a step": func(pass *widgetPass, _ *Widget) { pass.Step(Database, errDown) },
		"a helper": func(_ *widgetPass, w *Widget) {
			conditions.Set(&w.Status.Conditions, Database.False("NoAnswer", "it is down"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, mapList)
			p, w := f.timed(publish.Options{}), f.create()
			for range 3 {
				_, _ = f.reconcile(p, w, func(pass *widgetPass) error { tell(pass, w); return fmt.Errorf("database: %w", errDown) })
				f.clock.Step(time.Minute)
			}
			assert.Equal(t, []string{"DatabaseReady=False"}, summary(f.live().Status.Conditions))
		})
	}
}

func TestTwoControllersDoNotFightOverTheReport(t *testing.T) {
	f := setUp(t, mapList)
	f.create()
	named := func(name string) *publish.Publisher[*Widget] { return f.timed(publish.Options{FieldManager: name}) }
	first, second, third := named("first"), named("second"), named("third")
	for range 20 {
		f.returns(first, reconcile.TerminalError(errDown))
		f.returns(second, reconcile.TerminalError(errors.New("other")))
		w := f.live()
		f.succeeds(third, w, func(*widgetPass) { w.Status.Conditions = nil })
		f.clock.Step(time.Minute)
	}
	assert.Equal(t, oneWrite, f.requests())
}

func TestNewLeaderRemovesTheLastLeadersReport(t *testing.T) {
	f := setUp(t, mapList)
	f.create()
	leader, standby := f.timed(publish.Options{}), f.timed(publish.Options{})
	f.clock.Step(time.Hour)
	f.returns(leader, reconcile.TerminalError(errDown))
	f.clock.Step(time.Minute)
	assert.Empty(t, f.returns(standby, nil))
}

func TestTwinsMakeNoHotLoopAndLogTheCure(t *testing.T) {
	f := setUp(t, mapList)
	f.create()
	var logged []string
	ctx := log.IntoContext(t.Context(), funcr.New(func(_, line string) { logged = append(logged, line) }, funcr.Options{}))
	failing, healthy := f.timed(publish.Options{}), f.timed(publish.Options{})
	for range 20 {
		_, _ = inPass(ctx, failing, f.live(), func(*widgetPass) error { return reconcile.TerminalError(errDown) })
		f.returns(healthy, nil)
	}
	assert.Equal(t, 2, f.requests()[1])
	assert.Equal(t, 1, strings.Count(strings.Join(logged, "\n"), "give each its own Options.FieldManager"))
}

func TestPublisherKnowsItsReportFromEachCallOfBegin(t *testing.T) {
	f := setUp(t, mapList)
	p := f.timed(publish.Options{})
	f.create()
	require.NotEmpty(t, f.returns(p, reconcile.TerminalError(errDown)))
	p.Begin(f.live()).End(t.Context(), nil, nil)
	assert.Empty(t, f.live().Status.Conditions)
}

func TestSignatureOutlivesALimitOnMessages(t *testing.T) {
	f := setUp(t, short)
	p := f.timed(publish.Options{})
	f.create()
	for range 3 {
		f.requests()
		f.returns(p, reconcile.TerminalError(errors.New(strings.Repeat("long ", 1000))))
	}
	assert.Equal(t, noRequest, f.requests())
	assert.Contains(t, find(f.live(), conditions.ReconcileFailing).Message, "[truncated]\nReported by ")
}

func TestLastingErrorShowsInACrashLoop(t *testing.T) {
	f := setUp(t, mapList)
	f.publish(f.publisher(withReady(Database)), f.create(), Database.FromError(nil))
	for _, want := range []metav1.ConditionStatus{"True", "False"} {
		f.clock.Step(5 * time.Minute)
		f.returns(f.publisher(withReady(Database)), errDown)
		assert.Equal(t, want, find(f.live(), conditions.Ready).Status)
	}
}

func TestSchemaWithNoRoomGoesWithoutTheReport(t *testing.T) {
	for name, schema := range map[string]string{
		"an enum": `{type: object, properties: {conditions: {type: array, items: {type: object, properties: {type: {type: string, enum: [Ready]}, status: {type: string}}}}}}`,
		"no list": `{type: object, properties: {host: {type: string}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			f, terminal := setUpTyped[bareStatus](t, schema), reconcile.TerminalError(errDown)
			for range 3 {
				f.requests()
				assert.Equal(t, terminal, f.pass(func(*bareStatus) error { return terminal }))
			}
			assert.Equal(t, noRequest, f.requests())
		})
	}
}

func TestBuiltInKindGoesWithoutTheReport(t *testing.T) {
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
	c := fake.NewClientBuilder().WithObjects(service).WithStatusSubresource(service).Build()
	require.NoError(t, c.Get(t.Context(), client.ObjectKeyFromObject(service), service))
	_, err := inPass(t.Context(), publish.New[*corev1.Service](c, nil, publish.Options{}), service, func(*publish.Pass[*corev1.Service]) error { return reconcile.TerminalError(errDown) })
	require.ErrorIs(t, err, errDown)
	assert.Empty(t, service.Status.Conditions)
}

func TestWithoutAPolicyOnlyAChangingMessageWaits(t *testing.T) {
	f := setUp(t, mapList)
	p, w := f.timed(publish.Options{}), f.create()
	set := func(reason reasons.Reason, message string) {
		f.succeeds(p, w, func(*widgetPass) { conditions.Set(&w.Status.Conditions, Database.False(reason, message)) })
	}
	for i := range 8640 {
		set("Down", fmt.Sprint("shard ", i))
		f.clock.Step(10 * time.Second)
	}
	assert.LessOrEqual(t, f.requests()[1], 160)
	for i := range 20 {
		reason := reasons.Reason(fmt.Sprint("Phase", i))
		set(reason, "")
		require.EqualValues(t, reason, find(f.live(), Database).Reason)
	}

	f.requests()
	for i := range 40 {
		f.returns(p, reconcile.TerminalError([]error{reasons.Timeout.Errorf("late"), errDown}[i%2]))
	}
	assert.LessOrEqual(t, f.requests()[1], 10, "errors in turn make no hot loop")
}

func TestFailedWriteBesideATerminalErrorIsRetried(t *testing.T) {
	f := setUp(t, mapList)
	f.onWrite = func(int, sender) (*http.Response, error) { return refuse(http.StatusInternalServerError) }
	_, err := f.reconcile(f.plain(), f.create(), func(*widgetPass) error { return reconcile.TerminalError(errDown) })
	assert.ErrorIs(t, err, errDown)
	assert.NotErrorIs(t, err, reconcile.TerminalError(nil))
}

func TestFailedWriteShowsLikeAnyError(t *testing.T) {
	for name, change := range map[string]func(*Widget){
		"metadata": func(w *Widget) { w.Finalizers = []string{"example.com/ours"} },
		"status":   func(w *Widget) { w.Status.Host = strings.Repeat("x", 21) },
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, mapList)
			f.client = interceptor.NewClient(watchless{f.client}, interceptor.Funcs{
				Patch: func(context.Context, client.WithWatch, client.Object, client.Patch, ...client.PatchOption) error {
					return errDown
				},
			})
			p := f.takingErrors()
			f.succeeds(p, f.create(), func(pass *widgetPass) { pass.Step(Database, nil) })
			f.events = nil
			for range 3 {
				w := f.live()
				_, err := f.reconcile(p, w, func(*widgetPass) error { change(w); return nil })
				require.Error(t, err)
				assert.Equal(t, []string{"DatabaseReady=True", "Reconciled=False", "Ready=False"}, summary(f.live().Status.Conditions))
			}
			assert.Len(t, f.events, 2, "it does not flap")
			f.succeeds(p, f.live(), func(*widgetPass) {})
			assert.Equal(t, metav1.ConditionTrue, find(f.live(), conditions.Ready).Status)
		})
	}
}

// watchless makes a client fit for an interceptor.
type watchless struct{ client.Client }

func (watchless) Watch(context.Context, client.ObjectList, ...client.ListOption) (watch.Interface, error) {
	return nil, errors.ErrUnsupported
}

func TestErrorsToOverrulesNoHelper(t *testing.T) {
	for _, generation := range []int64{0, 1} { // A helper that stamps the generation produces no diff in its second pass.
		f := setUp(t, mapList)
		f.create()
		for i, outcome := range []error{nil, nil, errDown, nil} {
			restarted := publish.New[*Widget](f.client, f.merger(leaf(conditions.Ready)), publish.Options{ErrorsTo: conditions.Ready})
			w := f.live()
			_, _ = f.reconcile(restarted, w, func(*widgetPass) error {
				changed := meta.SetStatusCondition(&w.Status.Conditions, metav1.Condition{Type: "Ready", Status: "False", Reason: "NoPods", ObservedGeneration: generation})
				assert.Equal(t, i == 0 || generation == 0, changed, "the helper sees no signature")
				return outcome
			})
			f.clock.Step(10 * time.Hour)
			require.Equal(t, "NoPods", find(f.live(), conditions.Ready).Reason)
		}
		assert.Equal(t, oneWrite, f.requests())
	}
}

func TestConflictThatNoWatchEndsIsRetriedAndThenFails(t *testing.T) {
	f := setUp(t, mapList)
	policy := merge.Policy{Leaves: []merge.Leaf{{Type: Database}}, Rollups: merge.ReadyRollups(0)}
	p, w := f.publisher(policy), f.create()
	pass := func() metav1.ConditionStatus {
		assert.Positive(t, f.succeeds(p, w, func(pass *widgetPass) {
			pass.Step(Database, reasons.Conflict.Errorf("another operation is in progress"))
		}))
		return find(w, conditions.Stalled).Status
	}
	assert.Equal(t, metav1.ConditionFalse, pass())
	f.clock.Step(time.Minute)
	assert.Equal(t, metav1.ConditionTrue, pass())
	p = f.publisher(policy)
	assert.Equal(t, metav1.ConditionTrue, pass(), "a restart does not make it a wait again")
}

func TestIdleObjectWaitsOutsideTheQueue(t *testing.T) {
	f := setUp(t, mapList)
	observer, err := metrics.New(prometheus.NewRegistry(), metrics.Options{})
	require.NoError(t, err)
	p, queue := f.timed(publish.Options{Observer: observer}), &recordingQueue{added: make(chan time.Duration, 1)}
	require.NoError(t, p.Source().Start(t.Context(), queue))
	f.succeeds(p, f.create(), func(*widgetPass) {})
	assert.Empty(t, queue.added, "a waiting item would give its priority to a resync")
	f.clock.Step(10 * time.Hour)
	assert.Zero(t, <-queue.added)
}

type recordingQueue struct {
	workqueue.TypedRateLimitingInterface[reconcile.Request]
	added chan time.Duration
}

func (q *recordingQueue) AddAfter(_ reconcile.Request, after time.Duration) { q.added <- after }

func TestFailedPassAnnouncesNoSuccess(t *testing.T) {
	for name, stored := range map[string]string{
		"a new object":  `{}`,
		"a failing one": `{conditions: [` + strings.Replace(readyByHand, `"True"`, `"False"`, 1) + `]}`,
		"an edited one": `{observedGeneration: 1, conditions: [` + strings.Replace(readyByHand, "}", ", observedGeneration: 1}", 1) + `]}`,
	} {
		for _, failure := range []error{errDown, reasons.Conflict.Errorf("the name is taken")} {
			t.Run(name+"/"+failure.Error(), func(t *testing.T) {
				f := setUp(t, mapList)
				f.create()
				f.seed(stored)
				before, p := f.changeSpec(), f.publisher(withReady(Database))
				ends := func(err error) string {
					_, _ = f.reconcile(p, f.live(), func(pass *widgetPass) error { pass.Step(Database, nil); return err })
					ready := find(f.live(), conditions.Ready)
					return fmt.Sprint(ready.Status, " ", ready.ObservedGeneration)
				}
				was := find(before, conditions.Ready)
				assert.Equal(t, fmt.Sprint(cmp.Or(was.Status, "Unknown"), " ", was.ObservedGeneration), ends(failure))
				assert.Equal(t, before.Status.ObservedGeneration, f.live().Status.ObservedGeneration)
				f.clock.Step(time.Minute)
				assert.Equal(t, "False 2", ends(failure))
				assert.Equal(t, "True 2", ends(nil))
			})
		}
	}
}

func TestLeaveErrorsRemovesTheReportOfAnEarlierRelease(t *testing.T) {
	f := setUp(t, mapList)
	f.create()
	assert.NotEmpty(t, f.returns(f.timed(publish.Options{}), reconcile.TerminalError(errDown)))
	p := f.timed(publish.Options{LeaveErrors: true})
	assert.Empty(t, f.returns(p, nil))

	f.seed(`{conditions: [` + strings.Replace(readyByHand, "Ready", "ReconcileFailing", 1) + `]}`)
	f.returns(p, nil)
	assert.Equal(t, []string{"ReconcileFailing=True"}, summary(f.live().Status.Conditions), "one without a name is the reconciler's")
}

func TestReconcilerDoesNotSeeAPendingError(t *testing.T) {
	f := setUp(t, mapList)
	f.create()
	f.seed(`{conditions: [` + readyByHand + `]}`)
	p := f.timed(publish.Options{})
	for range 2 {
		w := f.live()
		_, _ = f.reconcile(p, w, func(*widgetPass) error {
			assert.Equal(t, []string{"Ready=True"}, summary(w.Status.Conditions))
			return errDown
		})
		assert.Equal(t, []string{"Ready=True", "ReconcileFailing=False"}, summary(f.live().Status.Conditions))
	}
	f.returns(p, nil)
	assert.Equal(t, []string{"Ready=True"}, summary(f.live().Status.Conditions))
}

func TestWriteThatSucceedsOnRetryTurnsReadyTrue(t *testing.T) {
	f := setUp(t, mapList)
	f.create()
	p := f.publisher(withReady(Database))
	for _, host := range []string{"a name that is too long for the schema", "short"} {
		w := f.live()
		_, _ = f.reconcile(p, w, func(pass *widgetPass) error { w.Status.Host = host; pass.Step(Database, nil); return nil })
	}
	assert.Equal(t, []string{"DatabaseReady=True", "Ready=True"}, summary(f.live().Status.Conditions))
}

func TestFailuresThatTakeTurnsMakeNoHotLoop(t *testing.T) {
	f := setUp(t, mapList)
	p, w := f.timed(publish.Options{ErrorsTo: conditions.Ready}), f.create()
	for i := range 20 {
		_, _ = f.reconcile(p, w, func(*widgetPass) error { return fmt.Errorf("status code: %d", []int{503, 429}[i%2]) })
	}
	assert.Less(t, f.requests()[1], 10)
}
