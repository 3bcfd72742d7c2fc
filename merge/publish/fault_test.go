package publish_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/metrics"
	"github.com/condkit/condkit/merge/publish"
	"github.com/condkit/condkit/reasons"
)

type sender = func() (*http.Response, error)

func refuse(code int) (*http.Response, error) {
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"text/plain"}}, Body: io.NopCloser(strings.NewReader("injected"))}, nil
}

func loseAnswer(send sender) (*http.Response, error) {
	response, err := send()
	if err == nil {
		err = response.Body.Close()
	}
	if err == nil {
		err = io.ErrUnexpectedEOF
	}
	return nil, err
}

// fails publishes a failure and expects an error, with nothing changed or announced.
func (f *fixture) fails(p *publish.Publisher[*Widget], w *Widget, edits ...func(*Widget)) error {
	f.Helper()
	before, announced := w.copy(), len(f.events)
	result, err := p.Publish(f.Context(), w, []metav1.Condition{Database.FromError(errDown)}, edits...)
	require.Error(f, err)
	assert.Zero(f, result)
	assert.Equal(f, before, w)
	assert.Len(f, f.events, announced)
	return err
}

func TestStaleCache(t *testing.T) {
	forEachList(t, func(f *fixture) {
		ours, theirs := f.publisher(leaf(Database)), f.publisher(leaf(Backup))
		w := f.create()
		f.publish(theirs, w, Backup.FromError(errDown))
		withoutOurs := w.copy()
		f.publish(ours, w, Database.FromError(errDown))
		cached := w.copy()
		f.publish(theirs, w, Backup.FromError(nil))
		f.requests()

		f.publish(ours, cached.copy(), Database.FromError(nil))
		assert.Equal(f, oneWrite, f.requests(), "another writer's change is no conflict")
		assert.Equal(f, []string{"BackupHealthy=True", "DatabaseReady=True"}, summary(f.live().Status.Conditions))

		assert.True(f, f.publish(ours, cached.copy(), Database.FromError(errDown)).Changed, "the cache agrees, but the server does not")

		f.events = nil
		assert.False(f, f.publish(f.publisher(leaf(Database)), withoutOurs, Database.FromError(errDown)).Changed)
		assert.Equal(f, []string{"BackupHealthy=True", "DatabaseReady=False"}, summary(f.live().Status.Conditions), "no entry is appended twice")
		assert.Empty(f, f.events)
	})
}

func TestRollupIsNotWrittenFromAStaleInput(t *testing.T) {
	forEachList(t, func(f *fixture) {
		policy := leaf(Database)
		policy.Rollups = []merge.Rollup{{Type: conditions.Ready, From: []conditions.Type{Database, Backup}}}
		ours, theirs := f.publisher(policy), f.publisher(leaf(Backup))
		w := f.create()
		f.publish(theirs, w, Backup.FromError(nil))
		f.publish(ours, w, Database.FromError(errDown))
		f.publish(theirs, w.copy(), Backup.FromError(errDown))
		f.publish(ours, w, Database.FromError(nil))
		assert.Equal(f, "BackupHealthy: down", find(f.live(), conditions.Ready).Message)
	})
}

func TestDeletedAndRecreatedObjects(t *testing.T) {
	f := setUp(t, mapList)
	registry := prometheus.NewRegistry()
	recorder, err := metrics.New(registry, metrics.Options{})
	require.NoError(t, err)
	p := publish.New[*Widget](f.client, f.merger(leaf(Database)), publish.Options{Observer: recorder, Recorder: f})
	series := func() int { return testutil.CollectAndCount(registry, "condkit_status_condition") }

	old := f.create()
	f.publish(p, old, Database.FromError(nil))
	require.Equal(t, 3, series())
	require.NoError(t, f.admin.Delete(t.Context(), old.copy()))
	assert.True(t, apierrors.IsNotFound(f.fails(p, old)))
	assert.Zero(t, series())

	// The new object has the very same conditions; only its UID differs.
	f.publish(p, f.create(), Database.FromError(nil))
	err = f.fails(p, old)
	assert.True(t, apierrors.IsNotFound(err))
	assert.ErrorContains(t, err, "created again")
	assert.Equal(t, []string{"DatabaseReady=True"}, summary(f.live().Status.Conditions))

	f.publish(p, f.live(), Database.FromError(nil))
	require.Equal(t, 3, series())
	p.Forget(f.key())
	assert.Zero(t, series())
}

func TestSpecChangeDuringARetry(t *testing.T) {
	f := setUp(t, mapList)
	p, w := f.publisher(withReady(Database)), f.create()
	f.onWrite = func(n int, send sender) (*http.Response, error) {
		if n == 1 {
			f.changeSpec()
		}
		return send()
	}
	f.publish(p, w, Database.FromError(nil))
	f.publish(p, w, Database.FromError(nil))
	assert.EqualValues(t, 1, w.Generation, "the caller keeps the spec that it has reconciled")
	assert.Zero(t, w.Spec.Size)
	assert.EqualValues(t, 1, find(w, Database).ObservedGeneration)
	assert.EqualValues(t, 1, find(w, conditions.Ready).ObservedGeneration)
	assert.EqualValues(t, 1, w.Status.ObservedGeneration)

	slow := w.copy()
	f.publish(f.publisher(withReady(Database)), f.changeSpec(), Database.FromError(nil))
	assert.False(t, f.publish(p, slow, Database.FromError(errDown)).Changed, "a newer observation stands")
	assert.EqualValues(t, 3, find(slow, Database).ObservedGeneration)
}

func TestTransientFaultsAreRetried(t *testing.T) {
	faults := map[string]func(sender) (*http.Response, error){
		"conflict":    func(sender) (*http.Response, error) { return refuse(http.StatusConflict) },
		"reset":       func(sender) (*http.Response, error) { return nil, syscall.ECONNRESET },
		"lost answer": loseAnswer,
	}
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, atomicList)
			p, w := f.publisher(leaf(Database)), f.create()
			f.publish(p, w, Database.FromError(nil))
			f.requests()
			f.onWrite = func(n int, send sender) (*http.Response, error) {
				if n <= 2 {
					return fault(send)
				}
				return send()
			}
			result, err := p.Publish(t.Context(), w, []metav1.Condition{Database.FromError(errDown)}, func(w *Widget) {
				if merge.Keep(&w.Status.Host, "host") {
					metav1.SetMetaDataAnnotation(&w.ObjectMeta, "writer", "test")
				}
			})
			require.NoError(t, err)
			assert.True(t, result.Changed)
			assert.Len(t, result.Transitions, 1)
			assert.Equal(t, f.live(), w)
			assert.Equal(t, "test", w.Annotations["writer"])
			assert.Equal(t, []string{"Normal AsExpected DatabaseReady is True", "Warning ReconcileError DatabaseReady is False: down"}, f.events)
		})
	}
}

func TestRetriesEnd(t *testing.T) {
	f := setUp(t, mapList)
	p, w := f.publisher(leaf(Database)), f.create()
	for _, code := range []int{http.StatusTooManyRequests, http.StatusInternalServerError} {
		f.onWrite = func(int, sender) (*http.Response, error) { return refuse(code) }
		require.Error(t, f.fails(p, w))
		assert.Equal(t, oneWrite, f.requests(), "%d is left to the work queue", code)
	}

	f.onWrite = func(int, sender) (*http.Response, error) { return refuse(http.StatusConflict) }
	assert.ErrorContains(t, f.fails(p, w), "gave up after 12 attempts")
	assert.Equal(t, 12, f.requests()[1])

	ctx, cancel := context.WithCancel(t.Context())
	f.onWrite = func(int, sender) (*http.Response, error) { cancel(); return refuse(http.StatusConflict) }
	_, err := p.Publish(ctx, w, []metav1.Condition{Database.FromError(nil)})
	require.Error(t, err)
	assert.Equal(t, oneWrite, f.requests())
}

func TestTimersSurviveFailedWritesAndRestarts(t *testing.T) {
	f := setUp(t, mapList)
	policy := leaf(Database)
	policy.Rollups = []merge.Rollup{{Type: conditions.Degraded, Grace: 2 * time.Minute}}
	p, w := f.publisher(policy), f.create()
	f.publish(p, w, Database.FromError(errDown))

	f.clock.Step(90 * time.Second)
	p = f.publisher(policy)
	assert.Equal(t, 30*time.Second, f.publish(p, f.live(), Database.FromError(errDown)).RequeueAfter)

	f.clock.Step(30 * time.Second)
	f.onWrite = func(int, sender) (*http.Response, error) { return refuse(http.StatusBadRequest) }
	require.Error(t, f.fails(p, w))
	f.onWrite = nil
	f.publish(p, w, Database.FromError(errDown))
	assert.Equal(t, metav1.ConditionTrue, find(w, conditions.Degraded).Status)
	assert.True(t, start.Equal(find(w, Database).LastTransitionTime.Time))
}

func TestErrorsNameTheCure(t *testing.T) {
	t.Run("invalid", func(t *testing.T) {
		f := setUp(t, mapList)
		p, w := f.publisher(leaf(Database)), f.create()
		f.publish(p, w, Database.FromError(errDown))
		f.requests()
		err := f.fails(p, w, func(w *Widget) { w.Status.Host = strings.Repeat("x", 21) })
		assert.True(t, apierrors.IsInvalid(err))
		assert.ErrorContains(t, err, "status.host")
		assert.Equal(t, oneWrite, f.requests(), "it is not retried")
	})
	t.Run("no status subresource", func(t *testing.T) {
		f := setUp(t, noStatus)
		err := f.fails(f.publisher(leaf(Database)), f.create())
		assert.ErrorContains(t, err, "+kubebuilder:subresource:status")
		assert.False(t, apierrors.IsNotFound(err))
	})
	t.Run("no conditions in the schema", func(t *testing.T) {
		f := setUp(t, noList)
		assert.ErrorContains(t, f.fails(f.publisher(leaf(Database)), f.create()), "add it to the schema of widgets.nolist.example.com")
	})
	t.Run("no permission", func(t *testing.T) {
		f := setUp(t, mapList)
		config := rest.CopyConfig(f.server.Config)
		config.Impersonate.UserName = "nobody"
		err := f.fails(publish.New[*Widget](f.clientFor(config), f.merger(leaf(Database)), publish.Options{}), f.create())
		assert.True(t, apierrors.IsForbidden(err))
		assert.ErrorContains(t, err, `groups="map.example.com",resources=widgets/status,verbs=patch`)
	})
	for _, entries := range []int{50, 70, 100} { // etcd, its client and the API server each have a limit
		t.Run(fmt.Sprint("too large/", entries), func(t *testing.T) {
			f := setUp(t, mapList)
			p, w := f.publisher(leaf(Database)), f.create()
			f.publish(p, w, Database.FromError(errDown))
			f.requests()
			err := f.fails(p, w, func(w *Widget) {
				for i := range entries {
					conditions.Set(&w.Status.Conditions, conditions.Positive(fmt.Sprint("T", i)).True("R", strings.Repeat("x", 32768)))
				}
			})
			assert.ErrorContains(t, err, "size limit")
			assert.Equal(t, oneWrite, f.requests())
		})
	}
	t.Run("misuse", func(t *testing.T) {
		f := setUp(t, mapList)
		p, w := f.publisher(leaf(Database)), f.create()
		assert.ErrorContains(t, f.fails(p, w, func(w *Widget) { w.Spec.Size++ }), "an edit changed spec")
		assert.ErrorContains(t, f.fails(f.publisher(leaf(Backup)), w), "not a leaf")
		assert.ErrorContains(t, f.fails(publish.New[*Widget](f.client, nil, publish.Options{}), w), "no Merger")
		assert.ErrorContains(t, f.fails(publish.New[*Widget](nil, nil, publish.Options{}), w), "no client")
		_, err := p.Publish(t.Context(), nil, nil)
		assert.ErrorContains(t, err, "non-nil")
		assert.Equal(t, noRequest, f.requests())
	})
}

func TestEventsFitTheEventsAPI(t *testing.T) {
	f := setUp(t, mapList)
	broadcaster := events.NewBroadcaster(&events.EventSinkImpl{Interface: kubernetes.NewForConfigOrDie(f.server.Config).EventsV1()})
	require.NoError(t, broadcaster.StartRecordingToSinkWithContext(t.Context()))
	defer broadcaster.Shutdown()
	p := publish.New[*Widget](f.client, f.merger(withReady(Database)), publish.Options{Recorder: broadcaster.NewRecorder(f.client.Scheme(), "test")})

	var logged []string
	ctx := log.IntoContext(t.Context(), funcr.New(func(_, line string) { logged = append(logged, line) }, funcr.Options{}))
	_, err := p.Publish(ctx, f.create(), []metav1.Condition{Database.False(reasons.Reason(strings.Repeat("R", 500)), "100%d "+strings.Repeat("é", 2000))})
	require.NoError(t, err)
	require.Len(t, logged, 2)
	assert.Contains(t, logged[1], `"type"="Ready" "from"="" "to"="False"`)

	var stored eventsv1.EventList
	require.Eventually(t, func() bool {
		return f.admin.List(t.Context(), &stored, client.InNamespace(f.namespace)) == nil && len(stored.Items) == 2
	}, time.Minute, 20*time.Millisecond)
	for _, e := range stored.Items {
		assert.Equal(t, "Warning", e.Type)
		assert.Contains(t, e.Note, "100%d é")
	}
}

func TestCallersContextBoundsAWrite(t *testing.T) {
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
	var deadline time.Time
	c := fake.NewClientBuilder().WithObjects(service).WithInterceptorFuncs(interceptor.Funcs{
		SubResourcePatch: func(ctx context.Context, _ client.Client, _ string, _ client.Object, _ client.Patch, _ ...client.SubResourcePatchOption) error {
			deadline, _ = ctx.Deadline()
			return apierrors.NewTooManyRequests("slow down", 32)
		},
	}).Build()
	deadlineUnder := func(ctx context.Context) time.Time {
		_, err := inPass(ctx, publish.New[*corev1.Service](c, nil, publish.Options{ErrorsTo: Reconciled}), service,
			func(*publish.Pass[*corev1.Service]) error { return errDown })
		assert.ErrorIs(t, err, errDown)
		assert.True(t, apierrors.IsTooManyRequests(err), "a failed write joins the error")
		return deadline
	}
	assert.Zero(t, deadlineUnder(context.Background()))

	now := time.Now()
	running, cancel := context.WithDeadline(t.Context(), now.Add(time.Hour))
	defer cancel()
	assert.Equal(t, now.Add(time.Hour), deadlineUnder(running))
	expired, cancel := context.WithDeadline(t.Context(), now)
	defer cancel()
	assert.WithinRange(t, deadlineUnder(expired), now.Add(time.Minute), time.Now().Add(time.Minute))
}
