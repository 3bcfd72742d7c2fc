package publish_test

import (
	"errors"
	"flag"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/publish"
	"github.com/condkit/condkit/reasons"
)

var eightWritersRounds = flag.Int("rounds", 10, "how often each of eight writers changes its condition")

var errDown = errors.New("down")

func TestEightWritersLoseNothing(t *testing.T) {
	// The first round adds every entry at once, and the second replaces them. -rounds 50 gives 400 changes.
	const writers = 8
	rounds := *eightWritersRounds
	ways := map[string]func(f *fixture, p *publish.Publisher[*Widget], w *Widget, c metav1.Condition) error{
		"Publish": func(f *fixture, p *publish.Publisher[*Widget], w *Widget, c metav1.Condition) error {
			_, err := p.Publish(f.Context(), w, []metav1.Condition{c})
			return err
		},
		"a pass": func(f *fixture, p *publish.Publisher[*Widget], w *Widget, c metav1.Condition) error {
			_, err := f.reconcile(p, w, func(*widgetPass) error { meta.SetStatusCondition(&w.Status.Conditions, c); return nil })
			return err
		},
	}
	for name, write := range ways {
		t.Run(name, func(t *testing.T) {
			forEachList(t, func(f *fixture) {
				created := f.create()
				var steps [writers]func(round int)
				for i := range steps {
					own := conditions.Positive(fmt.Sprint("Part", i))
					rollup := conditions.Positive(fmt.Sprint("Whole", i))
					p := f.publisher(merge.Policy{Leaves: []merge.Leaf{{Type: own, Exact: true}}, Rollups: []merge.Rollup{{Type: rollup}}})
					w := created.copy()
					steps[i] = func(round int) {
						want := own.False(reasons.Pending, fmt.Sprint("round ", round))
						assert.NoError(f, write(f, p, w, want))
						assert.Equal(f, want.Message, find(f.live(), own).Message)
					}
				}
				for round := range rounds {
					var wg sync.WaitGroup
					for _, step := range steps {
						wg.Add(1)
						go func() {
							defer wg.Done()
							step(round)
						}()
					}
					wg.Wait()
				}
				stored := f.live().Status.Conditions
				require.Len(f, stored, 2*writers)
				for _, c := range stored {
					assert.Contains(f, c.Message, fmt.Sprint("round ", rounds-1))
				}
				requests := f.requests()
				f.Logf("%d writes and %d reads for %d changes", requests[1], requests[0], writers*rounds)
				assert.LessOrEqual(f, requests[1], writers*rounds+40, "only the first round may conflict")
			})
		})
	}
}

func TestRequestIDsAndSteadyPassesWriteNothing(t *testing.T) {
	f := setUp(t, mapList)
	p, w := f.publisher(withReady(Database)), f.create()
	for i := range 200 {
		f.clock.Step(time.Minute)
		f.publish(p, w, Database.FromError(fmt.Errorf("create failed\n\tstatus code: 400, request id: %08x-1111-4111-8111-111111111111", i)))
	}
	assert.Equal(t, oneWrite, f.requests())
	f.publish(p, w, Database.FromError(nil))
	assert.Equal(t, oneWrite, f.requests())
	for range 200 {
		f.clock.Step(time.Minute)
		assert.False(t, f.publish(p, f.live(), Database.FromError(nil)).Changed)
	}
	assert.Equal(t, noRequest, f.requests())
	assert.Equal(t, f.live(), w)
	assert.EqualValues(t, 1, w.Status.ObservedGeneration)
}

func TestAnyTextIsStoredOnce(t *testing.T) {
	texts := map[string][2]string{
		"huge":           {"Huge", strings.Repeat("x", 1<<20)},
		"multi-byte":     {"Wide", strings.Repeat("x", 32767) + strings.Repeat("é😀", 9000)},
		"invalid":        {"Bytes", "a\xff\xfeb\xc3"},
		"control":        {"Control", "a\x00b\x1b[31mc\x7fd\u0080e\u0085f\ufffe\ufeff\r\ng\u2028"},
		"markup":         {"Markup", `<a href="x">&\ %s %!d(MISSING) ` + strings.Repeat("<", 40000)},
		"empty reason":   {"", "selector is malformed"},
		"illegal reason": {"9 lives: gone-", ""},
		"huge reason":    {strings.Repeat("a,", 2000), " padded "},
	}
	for name, text := range texts {
		for _, apply := range []bool{false, true} {
			t.Run(fmt.Sprint(name, "/apply=", apply), func(t *testing.T) {
				f := setUp(t, mapList)
				p := publish.New[*Widget](f.client, f.merger(withReady(Database)), publish.Options{FieldManager: "test", ServerSideApply: apply})
				w, built := f.create(), Database.False(reasons.Reason(text[0]), text[1])
				byHand := metav1.Condition{Type: string(Database), Status: metav1.ConditionFalse, Reason: text[0], Message: text[1]}
				for _, c := range []metav1.Condition{built, byHand, built} {
					f.publish(p, w, c)
					f.clock.Step(time.Hour)
					w = f.live()
				}
				assert.Equal(t, oneWrite, f.requests())
				assert.Equal(t, built.Message, find(w, Database).Message)
				assert.Equal(t, built.Reason, find(w, Database).Reason)

				// The guard on the next write must match that text too.
				f.publish(p, w, Database.FromError(nil))
				assert.Equal(t, oneWrite, f.requests())
			})
		}
	}
}

const foreignStatus = `{extra: kept, conditions: [
  {type: Old, status: "True", reason: R, message: "", lastTransitionTime: "2024-01-01T00:00:00Z", extra: old},
  {type: BackupHealthy, status: "True", reason: R, message: "", lastTransitionTime: "2024-01-01T02:00:00.5+02:00", extra: theirs},
  {type: DatabaseReady, status: "True", reason: R, message: "", lastTransitionTime: "2024-01-01T00:00:00Z", extra: ours}]}`

func TestFieldsUnknownToTheGoTypeSurvive(t *testing.T) {
	forEachList(t, func(f *fixture) {
		f.create()
		f.seed(foreignStatus)
		before, _, _ := unstructured.NestedSlice(f.raw().Object, "status", "conditions")
		policy := withReady(Database)
		policy.Retired = []string{"Old"}
		w := f.live()
		w.Labels, w.Status.Host = map[string]string{"not": "sent"}, "not sent"
		_, err := f.publisher(policy).Publish(f.Context(), w, []metav1.Condition{Database.FromError(errDown)},
			func(w *Widget) { metav1.SetMetaDataAnnotation(&w.ObjectMeta, "sent", "yes") })
		require.NoError(f, err)

		assert.Equal(f, [2]int{0, 2}, f.requests())
		assert.Equal(f, f.live(), w)
		assert.Empty(f, w.Labels)
		assert.Empty(f, w.Status.Host)
		assert.Equal(f, "yes", w.Annotations["sent"])
		assert.Equal(f, []string{"BackupHealthy=True", "DatabaseReady=False", "Ready=False"}, summary(w.Status.Conditions))
		status := f.raw().Object["status"].(map[string]any)
		after := status["conditions"].([]any)
		assert.Equal(f, "kept", status["extra"])
		assert.Equal(f, before[1], after[0])
		assert.Equal(f, "ours", after[1].(map[string]any)["extra"])
	})
}

func TestUnstructured(t *testing.T) {
	forEachList(t, func(f *fixture) {
		f.create()
		p := publish.New[*unstructured.Unstructured](f.client, f.merger(withReady(Database)), publish.Options{})
		u := f.raw()
		for _, cause := range []error{errDown, errDown, nil, nil} {
			_, err := p.Publish(f.Context(), u, []metav1.Condition{Database.FromError(cause)})
			require.NoError(f, err)
		}
		assert.Equal(f, [2]int{0, 2}, f.requests())
		assert.Equal(f, f.raw(), u)
		assert.Equal(f, []string{"DatabaseReady=True", "Ready=True"}, summary(f.live().Status.Conditions))
	})
}

func publishTwice[T client.Object](f *fixture, c client.Client, obj T, edits ...func(T)) {
	require.NoError(f, c.Create(f.Context(), obj))
	f.requests()
	p := publish.New[T](c, f.merger(withReady(Database)), publish.Options{})
	for _, cause := range []error{errDown, errDown, nil, nil} {
		_, err := p.Publish(f.Context(), obj, []metav1.Condition{Database.FromError(cause)}, edits...)
		require.NoError(f, err)
	}
	require.NoError(f, c.Get(f.Context(), client.ObjectKeyFromObject(obj), obj))
}

func TestBuiltInKinds(t *testing.T) {
	f := setUp(t, mapList)
	named := metav1.ObjectMeta{Namespace: f.namespace, Name: "x", Labels: map[string]string{"a": "b"}}
	service := func() *corev1.Service {
		return &corev1.Service{ObjectMeta: named, Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: 80}}}}
	}
	svc := service()
	publishTwice(f, f.client, svc, func(s *corev1.Service) {
		merge.KeepSlice(&s.Status.LoadBalancer.Ingress, []corev1.LoadBalancerIngress{{Hostname: "lb.example.com"}})
	})
	assert.Equal(t, [2]int{1, 2}, f.requests())
	assert.True(t, conditions.IsHealthy(svc.Status.Conditions, conditions.Ready))
	assert.Equal(t, "lb.example.com", svc.Status.LoadBalancer.Ingress[0].Hostname)

	deployment := &appsv1.Deployment{ObjectMeta: named, Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: named.Labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: named.Labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "i"}}}},
	}}
	publishTwice(f, f.client, deployment)
	assert.Equal(t, [2]int{1, 2}, f.requests())
	assert.Equal(t, corev1.ConditionTrue, deployment.Status.Conditions[1].Status)
	assert.Zero(t, deployment.Status.ObservedGeneration, "it belongs to the Deployment controller")

	// Users' unit tests run on the fake client.
	svc = service()
	publishTwice(f, fake.NewClientBuilder().WithStatusSubresource(svc).Build(), svc)
	assert.True(t, conditions.IsHealthy(svc.Status.Conditions, conditions.Ready))
}

func TestPrunedFieldsAreNoChange(t *testing.T) {
	for _, apply := range []bool{false, true} {
		f := setUp(t, pruning)
		f.create()
		p := publish.New[*Widget](f.client, f.merger(withReady(Database)), publish.Options{FieldManager: "test", ServerSideApply: apply})
		pass := func(cause error, host string) bool {
			f.clock.Step(time.Minute)
			result, err := p.Publish(t.Context(), f.live(), []metav1.Condition{Database.FromError(cause)}, func(w *Widget) { w.Status.Host = host })
			require.NoError(t, err)
			return result.Changed
		}
		for _, cause := range []error{errDown, nil} {
			assert.True(t, pass(cause, ""))
			f.requests()
			for range 20 {
				assert.False(t, pass(cause, ""))
			}
			assert.Equal(t, noRequest, f.requests(), "the generations are the Publisher's own doing")
		}
		for range 3 {
			assert.False(t, pass(nil, "dropped"))
			assert.Equal(t, oneWrite, f.requests(), "the CRD may have been mended")
		}
	}
}

func TestServerSideApply(t *testing.T) {
	forEachList(t, func(f *fixture) {
		f.create()
		f.seed(foreignStatus)
		p := publish.New[*Widget](f.client, f.merger(withReady(Database)), publish.Options{FieldManager: "applier", ServerSideApply: true})
		w := f.live()
		f.publish(p, w, Database.FromError(errDown))
		assert.Equal(f, []string{"Old=True", "BackupHealthy=True", "DatabaseReady=False", "Ready=False"}, summary(f.live().Status.Conditions))

		applied := ""
		for _, entry := range w.ManagedFields {
			if entry.Manager == "applier" && entry.Operation == metav1.ManagedFieldsOperationApply {
				applied = entry.FieldsV1.String()
			}
		}
		if strings.HasPrefix(f.kind.Group, mapList) {
			assert.Contains(f, applied, "DatabaseReady")
			assert.NotContains(f, applied, "BackupHealthy")
		} else {
			assert.Empty(f, applied, "applying an atomic list would erase the other entries")
		}
	})
}

func TestObservedGenerationRisesWithAVerdict(t *testing.T) {
	f := setUp(t, mapList)
	policy := leaf(Database)
	policy.Rollups = []merge.Rollup{{Type: conditions.Progressing}, {Type: conditions.Available, Grace: time.Minute}}
	p := f.publisher(policy)
	f.publish(p, f.create(), Database.FromError(nil))
	w := f.changeSpec()
	f.publish(p, w, Database.FromError(errDown))
	assert.EqualValues(t, 1, w.Status.ObservedGeneration, "Available is still held by its grace")
	f.clock.Step(time.Minute)
	f.publish(p, w, Database.FromError(errDown))
	assert.EqualValues(t, 2, w.Status.ObservedGeneration)
}

func TestObservedGenerationWithoutRollups(t *testing.T) {
	f := setUp(t, mapList)
	w := f.create()
	f.publish(f.publisher(leaf(Backup)), w, Backup.FromError(nil))
	assert.Zero(t, w.Status.ObservedGeneration, "a side controller does not speak for the object")
	f.publish(f.publisher(leaf(conditions.Ready)), w, conditions.Ready.FromError(nil))
	assert.EqualValues(t, 1, w.Status.ObservedGeneration)
}

func TestCallersOwnChangesHarmNobody(t *testing.T) {
	for name, tamper := range map[string]func(*Widget){
		"an entry removed":   func(w *Widget) { w.Status.Conditions = w.Status.Conditions[1:] },
		"the list cleared":   func(w *Widget) { w.Status.Conditions, w.Status.Host = nil, "mine" },
		"the status cleared": func(w *Widget) { w.Status = Widget{}.Status },
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, atomicList)
			f.create()
			f.seed(foreignStatus)
			w := f.live()
			tamper(w)
			_, err := f.publisher(leaf(Database)).Publish(t.Context(), w, []metav1.Condition{Database.FromError(errDown)}, func(w *Widget) { w.Status.Host = "h" })
			require.NoError(t, err)
			assert.Equal(t, []string{"Old=True", "BackupHealthy=True", "DatabaseReady=False"}, summary(f.live().Status.Conditions))
		})
	}
}

func TestEditsReachTheServer(t *testing.T) {
	for _, apply := range []bool{false, true} {
		f := setUp(t, mapList)
		p := publish.New[*Widget](f.client, f.merger(leaf(Database)), publish.Options{FieldManager: "test", ServerSideApply: apply})
		w := f.create()
		edit := func(w *Widget) { w.Status.ObservedGeneration = 1 }
		for _, cause := range []error{nil, errDown} {
			_, err := p.Publish(t.Context(), w, []metav1.Condition{Database.FromError(cause)}, edit)
			require.NoError(t, err)
			assert.EqualValues(t, 1, f.live().Status.ObservedGeneration)
			f.seed("{observedGeneration: null}") // w, like a stale cache, still shows it
		}
	}
}

func TestValuesThatTheServerStoresOtherwiseAreWrittenOnce(t *testing.T) {
	f := setUp(t, mapList)
	f.create()
	p := publish.New[*unstructured.Unstructured](f.client, nil, publish.Options{})
	for range 3 {
		_, err := p.Publish(t.Context(), f.raw(), nil, func(u *unstructured.Unstructured) {
			u.Object["status"] = map[string]any{"observedGeneration": 1.0}
		})
		require.NoError(t, err)
	}
	assert.Equal(t, oneWrite, f.requests())
}
