package reconciletest_test

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/conditionstest/reconciletest"
	"github.com/condkit/condkit/conditions/workload"
	"github.com/condkit/condkit/internal/test/testenv"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/publish"
	"github.com/condkit/condkit/reasons"
)

// step is one pass of a hand-written reconciler that has read its Shop.
type step struct {
	client.Client
	outcome
	ctx    context.Context
	memory map[string]bool // lost in a crash
	walks  *int            // the calls of pair in the whole audit
}

func stepped(body func(*step) error, options ...func(*reconciletest.Setup)) reconciletest.Setup {
	var walks int
	s := setupOf(func(c client.Client, clk clock.PassiveClock) reconcile.Reconciler {
		memory := map[string]bool{}
		return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			s := &step{c, outcome{shop: &Shop{}, clock: clk}, ctx, memory, &walks}
			if err := c.Get(ctx, req.NamespacedName, s.shop); err != nil {
				return s.result, client.IgnoreNotFound(err)
			}
			s.was = s.shop.DeepCopyObject().(*Shop).Status
			err := body(s)
			return s.result, err
		})
	})
	for _, option := range options {
		option(&s)
	}
	return s
}

func onlyGenerations(s *reconciletest.Setup) {
	s.Predicates = []predicate.Predicate{predicate.GenerationChangedPredicate{}}
}

func byHand(s *reconciletest.Setup) { s.OtherControllers = markAvailable }

func with(others ...client.Object) func(*reconciletest.Setup) {
	return func(s *reconciletest.Setup) { s.Others = others }
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "demo", Name: name} }

func configMap(name string) *corev1.ConfigMap { return &corev1.ConfigMap{ObjectMeta: named(name)} }

func (s *step) save() error {
	s.shop.Status.ObservedGeneration = s.shop.Generation
	return s.Status().Update(s.ctx, s.shop)
}

// saveWithoutLock writes the status over whatever is stored.
func (s *step) saveWithoutLock() error {
	before := s.shop.DeepCopyObject().(*Shop)
	before.Status, s.shop.Status.ObservedGeneration = ShopStatus{}, s.shop.Generation
	return s.Status().Patch(s.ctx, s.shop, client.MergeFrom(before))
}

var errWaiting = errors.New("waiting")

// finish is the sound end of a pass.
func (s *step) finish(err error) error {
	switch {
	case errors.Is(err, errWaiting):
		s.set("Ready", isFalse, "Pending", err.Error())
		err = nil
	case err != nil:
		s.set("Ready", isFalse, "RequestFailed", "see the log")
	default:
		s.set("Ready", isTrue, "Done", "")
	}
	return errors.Join(err, s.save())
}

// ensure creates an owned child if it is not there, and reads it otherwise.
func (s *step) ensure(child client.Object) error {
	if err := s.Get(s.ctx, client.ObjectKeyFromObject(child), child); !apierrors.IsNotFound(err) {
		return err
	}
	utilruntime.Must(controllerutil.SetControllerReference(s.shop, child, s.Scheme()))
	return s.Create(s.ctx, child)
}

func podsFor(name string) (*metav1.LabelSelector, corev1.PodTemplateSpec) {
	labels := map[string]string{"app": name}
	return &metav1.LabelSelector{MatchLabels: labels}, corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels: labels,
		},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "shop:1"}}},
	}
}

func deployment(name string) *appsv1.Deployment {
	d := &appsv1.Deployment{ObjectMeta: named(name)}
	d.Spec.Selector, d.Spec.Template = podsFor(name)
	return d
}

func statefulSet() *appsv1.StatefulSet {
	set := &appsv1.StatefulSet{ObjectMeta: web, Spec: appsv1.StatefulSetSpec{Replicas: ptr.To[int32](3)}}
	set.Spec.Selector, set.Spec.Template = podsFor("db")
	return set
}

func daemonSet() *appsv1.DaemonSet {
	set := &appsv1.DaemonSet{ObjectMeta: web}
	set.Spec.Selector, set.Spec.Template = podsFor("agent")
	return set
}

func job() *batchv1.Job {
	j := &batchv1.Job{ObjectMeta: web}
	_, j.Spec.Template = podsFor("migrate")
	j.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return j
}

func (s *step) runWeb() error {
	d := deployment("web")
	if err := s.ensure(d); err != nil || d.Status.AvailableReplicas >= *d.Spec.Replicas {
		return err
	}
	return errWaiting
}

const finalizer = "example.com/shop"

// finalizing keeps a ConfigMap that has no owner, and leaves the deletion to cleanUp.
func finalizing(cleanUp func(*step) error) func(*step) error {
	return func(s *step) error {
		if s.shop.DeletionTimestamp != nil {
			if !controllerutil.ContainsFinalizer(s.shop, finalizer) {
				return nil
			}
			return cleanUp(s)
		}
		if controllerutil.AddFinalizer(s.shop, finalizer) {
			if err := s.Update(s.ctx, s.shop); err != nil {
				s.shop.Finalizers = nil
				return s.finish(err)
			}
		}
		return s.finish(errors.Join(client.IgnoreAlreadyExists(s.Create(s.ctx, configMap("data"))), s.ensure(configMap("owned"))))
	}
}

func (s *step) deleteData() error { return client.IgnoreNotFound(s.Delete(s.ctx, configMap("data"))) }

func (s *step) release() error {
	controllerutil.RemoveFinalizer(s.shop, finalizer)
	return s.Update(s.ctx, s.shop)
}

func cleanUp(s *step) error {
	if err := s.deleteData(); err != nil {
		return s.finish(err)
	}
	return s.release()
}

func secretOf(data map[string]string) func(*reconciletest.Setup) {
	return with(&corev1.Secret{ObjectMeta: web, StringData: data})
}

// showing puts what show makes of the Secret into the status.
func showing(show func(map[string][]byte) string) func(*step) error {
	return func(s *step) error {
		secret := &corev1.Secret{}
		err := s.Get(s.ctx, webKey, secret)
		if err == nil {
			s.shop.Status.Names = []string{show(secret.Data)}
		}
		return s.finish(err)
	}
}

// pair returns two names as from a map, whose rarer order comes one time in eight. Here that is every eighth time,
// because an audit misses a real map's by chance.
func (s *step) pair() []string {
	*s.walks++
	if *s.walks%8 == 0 {
		return []string{"b", "a"}
	}
	return []string{"a", "b"}
}

func TestAuditCatchesFaultsOfAWholeLife(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	type planted struct {
		setup  reconciletest.Setup
		says   string
		checks string
	}
	password := secretOf(map[string]string{"password": "Tr0ub4dor&3x"})
	together(t, map[string]planted{
		"a field set only on creation": {stepped(func(s *step) error {
			err := s.Create(s.ctx, configMap("data"))
			if err == nil {
				s.shop.Status.Since = ptr.To(metav1.Now())
			}
			return s.finish(client.IgnoreAlreadyExists(err))
		}), `died after write 1, "create ConfigMap demo/data", and 1h after a new one started, status.since is absent`, "SurvivesCrash"},
		"progress kept in memory": {stepped(func(s *step) error {
			if s.shop.Status.Phase == "" {
				s.memory["started"], s.shop.Status.Phase = true, "Creating"
			} else if s.memory["started"] {
				s.shop.Status.Phase = "Created"
			}
			return s.save()
		}), `status.phase is "Creating" and not "Created"`, "SurvivesCrash"},
		"a second generated child": {stepped(func(s *step) error {
			var err error
			if s.shop.Status.Phase == "" {
				err = s.Create(s.ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "demo", GenerateName: "data-"}})
				if err == nil {
					s.shop.Status.Phase = "Created"
				}
			}
			list := &corev1.ConfigMapList{}
			err, s.shop.Status.Names = errors.Join(err, s.List(s.ctx, list)), nil
			for _, item := range list.Items {
				s.shop.Status.Names = append(s.shop.Status.Names, item.Name)
			}
			return s.finish(err)
		}), "status.names[] is", "ReplacesChild SurvivesCrash SurvivesStaleRead"},

		"an old phase written over the last": {stepped(func(s *step) error {
			switch s.shop.Status.Phase {
			case "":
				s.shop.Status.Phase, s.result.RequeueAfter = "Creating", time.Second
			case "Creating":
				s.shop.Status.Phase = "Succeeded"
				if s.memory["ran"] {
					s.shop.Status.Phase = "Failed"
				}
				s.memory["ran"] = true
			}
			return s.saveWithoutLock()
		}, onlyGenerations), `status.phase is "Failed" and not "Succeeded"`, "Recovers SurvivesStaleRead"},
		"an entry appended twice": {stepped(func(s *step) error {
			if len(s.shop.Status.Names) == 0 {
				if err := s.Get(s.ctx, webKey, s.shop); err != nil {
					return err
				}
				s.shop.Status.Names = append(s.shop.Status.Names, "v1")
			}
			return s.finish(nil)
		}), `one pass read the object as it was before its write 1, "update Shop/status demo/web"`, "SurvivesStaleRead"},

		"a finalizer that stays": {
			stepped(finalizing(func(*step) error { return nil })),
			"still held by example.com/shop",
			"CleansUp",
		},
		"a given finalizer that stays": {
			stepped(
				finalizing(func(*step) error { return nil }),
				func(s *reconciletest.Setup) { s.Object.SetFinalizers([]string{finalizer}) },
			),
			"still held by example.com/shop",
			"CleansUp",
		},
		"a silent clean-up": {stepped(finalizing(func(s *step) error {
			if err := s.deleteData(); err != nil {
				return err
			}
			return s.release()
		})), `"delete ConfigMap demo/data" failed for 10m after the object was deleted, and the status shows no trouble`, "CleansUp"},
		"a clean-up that needs its child": {stepped(finalizing(func(s *step) error {
			if err := s.Delete(s.ctx, configMap("data")); err != nil {
				return s.finish(err)
			}
			return s.release()
		})), `died after write 1, "delete ConfigMap demo/data"`, "CleansUp"},
		"a clean-up that ignores its error": {stepped(finalizing(func(s *step) error {
			_ = s.deleteData()
			return s.release()
		})), "ConfigMap demo/data is left behind", "CleansUp"},
		"a wait for the garbage collector": {stepped(finalizing(func(s *step) error {
			if s.Get(s.ctx, client.ObjectKeyFromObject(configMap("owned")), configMap("")) == nil {
				return s.finish(errWaiting)
			}
			return cleanUp(s)
		})), "do not wait for them", "CleansUp"},

		"ready once the child is written": {
			stepped(func(s *step) error { return s.finish(s.ensure(statefulSet())) }),
			"StatefulSet demo/web had no pods for 10m, and the status still says that all is well: Ready is True",
			"ShowsLostPods",
		},
		"a phase that never goes back": {stepped(func(s *step) error {
			switch err := s.runWeb(); {
			case err == nil:
				s.shop.Status.Phase = "Running"
			case !errors.Is(err, errWaiting):
				s.shop.Status.Phase = "Failed"
				return errors.Join(err, s.save())
			}
			return s.save()
		}, byHand), "status.phase is Running", "ShowsLostPods"},
		"Degraded at once": {stepped(func(s *step) error {
			err := s.runWeb()
			s.set("Degraded", map[bool]metav1.ConditionStatus{true: isFalse, false: isTrue}[err == nil], "Pods", "")
			return s.finish(err)
		}), "a pod of Deployment demo/web was replaced within a minute, and Degraded turned True", "ToleratesReplacedPod"},
		"Stalled after a short deadline": {
			withPolicy(
				merge.Leaf{Deadline: 30 * time.Second},
				merge.ReadyRollups(time.Hour),
				func() client.Object { return daemonSet() },
			),
			"Stalled turned True",
			"ToleratesReplacedPod",
		},
		"an alarm that outlasts the loss": {stepped(func(s *step) error {
			err := s.runWeb()
			if errors.Is(err, errWaiting) && meta.IsStatusConditionTrue(s.was.Conditions, "Ready") {
				s.shop.Status.Phase = "Unavailable"
			}
			return s.finish(err)
		}), "after they came back, status.phase is Unavailable", "Recovers"},

		"a password in a field": {
			stepped(showing(func(data map[string][]byte) string { return "app:" + string(data["password"]) + "@db" }), password),
			`the value of "password" in Secret demo/web reached status.names[0] of Shop demo/web`, "KeepsSecrets",
		},
		"a password in base64": {
			stepped(
				showing(func(data map[string][]byte) string { return base64.StdEncoding.EncodeToString(data["password"]) }),
				password,
			),
			"status.names[0]",
			"KeepsSecrets",
		},
		"the password of a URL": {
			stepped(
				showing(func(data map[string][]byte) string { return string(data["host"][15:27]) }),
				secretOf(map[string]string{"host": "postgres://app:c0rrect-h0rs@db"}),
			),
			`"host"`,
			"KeepsSecrets",
		},
		"the token in a file": {
			stepped(
				showing(func(map[string][]byte) string { return "zX81-k2Lm-99aQ" }),
				secretOf(map[string]string{"config": "user:\n  token: zX81-k2Lm-99aQ\n"}),
			),
			`"config"`,
			"KeepsSecrets",
		},
		"a password in an Event, in a fault": {stepped(func(s *step) error {
			list := &corev1.SecretList{}
			if err := s.List(s.ctx, list); err != nil {
				return s.finish(err)
			}
			err := s.ensure(configMap("data"))
			if err != nil {
				_ = s.Create(s.ctx, &corev1.Event{ObjectMeta: web, Message: fmt.Sprintf("cannot write %q", list.Items[0].Data)})
			}
			return s.finish(err)
		}, password), `reached event.message of Event demo/web while "get ConfigMap demo/data" fails`, "KeepsSecrets"},

		"a child made without what could not be read": {stepped(func(s *step) error {
			child, secret := deployment("web"), &corev1.Secret{}
			if len(s.was.Conditions) == 0 && s.Get(s.ctx, webKey, secret) == nil {
				child.Spec.Template.Spec.Hostname = secret.Name
			}
			if err := s.ensure(child); err != nil || child.Status.AvailableReplicas > 0 {
				return s.finish(err)
			}
			return s.finish(errWaiting)
		}), `"get Secret demo/web" failed for 10m from the start`, "Recovers ShowsTrouble"},

		"a reason that says NotFound": {stepped(func(s *step) error {
			if err := s.Get(s.ctx, webKey, &corev1.Secret{}); err != nil {
				s.set("Ready", isFalse, "SecretNotFound", "see the log")
				return errors.Join(err, s.save())
			}
			return s.finish(nil)
		}), `Ready says that something does not exist: "SecretNotFound"`, "NamesRightCause"},
		"a failed list taken for an empty one": {stepped(func(s *step) error {
			list := &corev1.SecretList{}
			_ = s.List(s.ctx, list)
			if len(list.Items) == 0 {
				s.set("Ready", isFalse, "Misconfigured", "the login doesn't exist")
				s.result.RequeueAfter = time.Minute
				return s.save()
			}
			return s.finish(nil)
		}), "the login doesn't exist", "NamesRightCause"},

		"a list of two in a map's order": {
			stepped(
				func(s *step) error { s.shop.Status.Names = s.pair(); return s.finish(nil) },
				onlyGenerations,
			),
			"in another order",
			"KeepsOrder",
		},
		"a map's order at each generation": {stepped(func(s *step) error {
			if s.was.ObservedGeneration != s.shop.Generation {
				s.shop.Status.Names = s.pair()
			}
			return s.finish(nil)
		}), "at new generations", "KeepsOrder"},
		"a map's order in a wait": {stepped(func(s *step) error {
			if err := s.runWeb(); err != nil {
				return s.finish(fmt.Errorf("%w for %s", err, strings.Join(s.pair(), ", ")))
			}
			return s.finish(nil)
		}), "while it waits", "KeepsOrder"},
		"errors in a map's order": {stepped(func(s *step) error {
			var failed []string
			for _, name := range s.pair() {
				if s.ensure(configMap(name)) != nil {
					failed = append(failed, name)
				}
			}
			if failed == nil {
				return s.finish(nil)
			}
			s.set("Ready", isFalse, "RequestFailed", strings.Join(failed, "; "))
			s.result.RequeueAfter = time.Minute
			return s.save()
		}), "fails", "KeepsOrder"},
		"a hash of a map's order": {stepped(func(s *step) error {
			s.shop.Status.Names = []string{fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, s.pair())))}
			return s.finish(nil)
		}), "the order of a map", "Settles"},

		"a new transition time behind a predicate": {stepped(func(s *step) error {
			meta.RemoveStatusCondition(&s.shop.Status.Conditions, "Ready")
			return s.finish(nil)
		}, onlyGenerations), "a repeated pass writes", "Settles"},
		"a timer that only the first pass sets": {stepped(func(s *step) error {
			if s.shop.Status.Since == nil {
				s.shop.Status.Since, s.result.RequeueAfter = ptr.To(metav1.NewTime(s.clock.Now())), 30*time.Second
			}
			if s.clock.Since(s.shop.Status.Since.Time) < 30*time.Second {
				return s.finish(errWaiting)
			}
			return s.finish(nil)
		}), "with no timer running", "Settles"},
	}, func(t *testing.T, tc planted) {
		if tc.checks == "KeepsOrder" { // the order may also change in two passes in a row
			tc.setup.Excuse = func(check reconciletest.Check, _ reconciletest.Request) bool { return check == reconciletest.Settles }
		}
		expectFindings(t, tc.setup, tc.says, strings.Fields(tc.checks)...)
	})
}

// withPolicy reports on one child through a Publisher and package workload.
func withPolicy(leaf merge.Leaf, rollups []merge.Rollup, newChild func() client.Object) reconciletest.Setup {
	const childReady conditions.Positive = "ChildReady"
	leaf.Type = childReady
	return setupOf(func(c client.Client, clk clock.PassiveClock) reconcile.Reconciler {
		merger, err := merge.New(merge.Policy{Leaves: []merge.Leaf{leaf}, Rollups: rollups, Clock: clk})
		utilruntime.Must(err)
		status := publish.New[*Shop](c, merger, publish.Options{})
		return reconcile.Func(func(ctx context.Context, req reconcile.Request) (result reconcile.Result, err error) {
			s, child := &step{Client: c, outcome: outcome{shop: &Shop{}}, ctx: ctx}, newChild()
			if err := c.Get(ctx, req.NamespacedName, s.shop); err != nil {
				return result, client.IgnoreNotFound(err)
			}
			pass := status.Begin(s.shop)
			defer pass.End(ctx, &result, &err)
			if s.shop.DeletionTimestamp != nil {
				if err := s.Delete(
					ctx,
					child,
					client.PropagationPolicy(metav1.DeletePropagationForeground),
				); !apierrors.IsNotFound(
					err,
				) {
					pass.Step(childReady, reasons.Deleting.Errorf("the child is being deleted"))
					return result, err
				}
				controllerutil.RemoveFinalizer(s.shop, finalizer)
				return result, nil
			}
			controllerutil.AddFinalizer(s.shop, finalizer)
			if err := s.ensure(child); err != nil {
				return result, err
			}
			pass.Step(childReady, workload.FromReader(c).Check(ctx, child))
			return result, nil
		})
	})
}

func TestAuditPassesSoundReconcilersOfManyStyles(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	var choices int
	noGrace := []merge.Rollup{{Type: conditions.Ready}, {Type: conditions.Degraded}}
	ofKind := func(newChild func() client.Object) reconciletest.Setup {
		return withPolicy(merge.Leaf{Deadline: 5 * time.Minute}, noGrace, newChild)
	}
	var cloud map[string]bool
	together(t, map[string]reconciletest.Setup{
		"a policy over a Deployment":  ofKind(func() client.Object { return deployment("web") }),
		"a policy over a StatefulSet": ofKind(func() client.Object { return statefulSet() }),
		"a policy over a DaemonSet":   ofKind(func() client.Object { return daemonSet() }),
		"a policy over a Job":         ofKind(func() client.Object { return job() }),
		"a Deployment played by hand": stepped(func(s *step) error { return s.finish(s.runWeb()) }, byHand),
		"counts its pods": stepped(func(s *step) error {
			pods := &corev1.PodList{}
			err := errors.Join(s.ensure(deployment("web")), s.List(s.ctx, pods, client.MatchingLabels{"app": "web"}))
			s.shop.Status.Members = map[string]string{}
			for _, pod := range pods.Items {
				if pod.Status.Phase == corev1.PodRunning {
					s.shop.Status.Members[pod.Name] = pod.Status.PodIP
				}
			}
			if err == nil && len(s.shop.Status.Members) == 0 {
				err = errWaiting
			}
			return s.finish(err)
		}),
		"explains a wait with a get": stepped(func(s *step) error {
			err := s.runWeb()
			if errors.Is(err, errWaiting) {
				_ = s.Get(s.ctx, webKey, &corev1.Secret{})
			}
			return s.finish(err)
		}),
		"has a grace of a minute from a wall-clock stamp": stepped(func(s *step) error {
			err := s.runWeb()
			ready := meta.FindStatusCondition(s.was.Conditions, "Ready")
			s.result.RequeueAfter = time.Minute
			if err != nil && ready != nil && ready.Status == isFalse &&
				s.clock.Since(ready.LastTransitionTime.Time) >= time.Minute {
				s.set("Degraded", isTrue, "NoPods", "")
			} else {
				meta.RemoveStatusCondition(&s.shop.Status.Conditions, "Degraded")
			}
			return s.finish(err)
		}),
		"claims only to have applied": stepped(func(s *step) error {
			err := s.ensure(deployment("web"))
			s.set("Synced", map[bool]metav1.ConditionStatus{true: isTrue, false: isFalse}[err == nil], "Applied", "")
			return errors.Join(err, s.save())
		}),
		"stores random and generated values": stepped(func(s *step) error {
			child := configMap("data")
			err := s.ensure(child)
			if err == nil && s.shop.Status.Names == nil {
				s.shop.Status.Names = []string{string(child.UID), child.ResourceVersion}
				choices++ // in streaks, so that the first runs agree, as they may by chance
				s.shop.Status.Phase, s.shop.Status.Passes = []string{"ZoneA", "ZoneB"}[choices/4%2], int(s.clock.Now().Unix())
			}
			return s.finish(err)
		}),
		"stores the time of its last change as a number": stepped(func(s *step) error {
			if s.shop.Status.ObservedGeneration != s.shop.Generation {
				s.shop.Status.Passes = int(s.clock.Now().UnixMilli())
			}
			return s.finish(s.ensure(configMap("data")))
		}),
		"tells how it got there": stepped(func(s *step) error {
			if ready := meta.FindStatusCondition(s.shop.Status.Conditions, "Ready"); ready != nil && ready.Status == isTrue {
				ready.ObservedGeneration = s.shop.Generation
				return s.save()
			}
			s.shop.Status.Attempts++
			if err := s.save(); err != nil {
				return err
			}
			switch err := s.Create(s.ctx, configMap("data")); {
			case err == nil:
				s.set("Ready", isTrue, "Created", "made it")
			case apierrors.IsAlreadyExists(err):
				s.set("Ready", isTrue, "Adopted", "found it")
				s.set("Conflicted", isFalse, "Resolved", "")
			default:
				return s.finish(err)
			}
			return s.save()
		}, onlyGenerations),
		"stamps each pass behind a predicate": stepped(func(s *step) error {
			s.shop.Status.Since = ptr.To(metav1.Now())
			return s.finish(nil)
		}, onlyGenerations),
		"writes its child when it cannot check it": stepped(func(s *step) error {
			list := &corev1.ConfigMapList{}
			err := s.List(s.ctx, list)
			if err == nil && list.Items[0].Data != nil {
				return s.finish(nil)
			}
			return s.finish(s.Update(s.ctx, &corev1.ConfigMap{ObjectMeta: web, Data: map[string]string{"a": "b"}}))
		}, with(configMap("web"))),
		"works on a schedule": stepped(func(s *step) error {
			s.shop.Status.Passes, s.result.RequeueAfter = int(
				s.clock.Since(s.shop.CreationTimestamp.Time)/(10*time.Minute),
			), 10*time.Minute
			return s.finish(nil)
		}),
		"leaves a conflict to the watch": stepped(func(s *step) error {
			s.shop.Status.Phase = map[string]string{"": "Creating", "Creating": "Starting", "Starting": "Running", "Running": "Running"}[s.was.Phase]
			if err := s.save(); !apierrors.IsConflict(err) {
				return err
			}
			return nil
		}),
		"patches without a lock": stepped(func(s *step) error {
			s.shop.Status.Phase = map[string]string{"": "Creating", "Creating": "Running", "Running": "Running"}[s.was.Phase]
			return s.saveWithoutLock()
		}),
		"keeps a fake cloud": stepped(func(s *step) error {
			if s.shop.Status.Phase == "" {
				cloud["bucket"], s.shop.Status.Phase = true, "Ordered"
			}
			if !cloud["bucket"] {
				return s.finish(errWaiting)
			}
			return s.finish(nil)
		}, func(s *reconciletest.Setup) { s.Reset = func() { cloud = map[string]bool{} } }),

		"cleans up": stepped(finalizing(cleanUp)),
		"shares its object with another finalizer": stepped(
			finalizing(cleanUp),
			func(s *reconciletest.Setup) { s.Object.SetFinalizers([]string{"example.com/backup"}) },
		),
		"tidies what would be collected anyway": stepped(finalizing(func(s *step) error {
			_ = s.Delete(s.ctx, configMap("owned"))
			return cleanUp(s)
		})),
		"reports its clean-up on a type of its own": stepped(finalizing(func(s *step) error {
			if err := s.deleteData(); err != nil {
				s.set("Deleting", isTrue, "CleanUpFailed", "see the log")
				return errors.Join(err, s.save())
			}
			return s.release()
		})),
		"runs a last Job": stepped(finalizing(func(s *step) error {
			last := job()
			if err := s.ensure(last); err != nil {
				return s.finish(err)
			} else if last.Status.Succeeded == 0 {
				return s.finish(errWaiting)
			}
			return cleanUp(s)
		})),
		"gives up its clean-up, and says so": stepped(finalizing(func(s *step) error {
			if s.clock.Since(s.shop.DeletionTimestamp.Time) > 5*time.Minute {
				return s.release()
			}
			return cleanUp(s)
		})),

		"shows what is ordinary in a Secret": stepped(showing(func(data map[string][]byte) string {
			return fmt.Sprintf("%s", data)
		}), secretOf(map[string]string{
			"password":   "password",
			"pin":        "1234",
			"username":   "shop_admin",
			"url":        "postgres://db.demo.svc:5432/shop",
			"primary":    "db-0.example.com",
			"ca.crt":     "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----",
			"AWS_REGION": "eu-central-1",
			"tier":       "production",
			"access":     "read-only",
		})),
		"shows a hash of a password": stepped(showing(func(data map[string][]byte) string {
			return fmt.Sprintf("%x", sha256.Sum256(data["password"]))
		}), secretOf(map[string]string{"password": "Tr0ub4dor&3x"})),
		"says truly that a later child is missing": stepped(func(s *step) error {
			if err := s.Get(s.ctx, client.ObjectKeyFromObject(configMap("data")), configMap("")); !apierrors.IsNotFound(err) {
				return s.finish(err)
			}
			err := s.Get(s.ctx, webKey, &corev1.Secret{})
			if err == nil {
				err = s.Create(s.ctx, configMap("data"))
			}
			if err != nil {
				s.set("Ready", isFalse, "DataMissing", "the data does not exist, and cannot be made")
				return errors.Join(err, s.save())
			}
			return s.finish(nil)
		}),
		"leaves the cause open": stepped(func(s *step) error {
			if err := s.Get(s.ctx, webKey, &corev1.Secret{}); err != nil {
				s.set("Ready", isFalse, "SecretUnavailable", "the Secret is missing or unreadable")
				return errors.Join(err, s.save())
			}
			return s.finish(nil)
		}),
	}, func(t *testing.T, s reconciletest.Setup) { reconciletest.Audit(t, s) })
}

func TestAuditAsksNothingThatAKindCannotHold(t *testing.T) {
	t.Parallel()
	kinds := runtime.NewScheme()
	require.NoError(t, errors.Join(clientgoscheme.AddToScheme(kinds), configv1.Install(kinds)))
	together(t, map[string]client.Object{
		"Service": &corev1.Service{ObjectMeta: web}, "Pod": &corev1.Pod{ObjectMeta: web}, "Deployment": deployment("web"),
		"ConfigMap": configMap("web"), "Ingress": &networkingv1.Ingress{ObjectMeta: web},
		"ClusterOperator": &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "web"}},
	}, func(t *testing.T, obj client.Object) {
		reconciletest.Audit(
			t,
			reconciletest.Setup{
				Scheme: kinds,
				Object: obj,
				New: func(c client.Client, _ clock.PassiveClock) reconcile.Reconciler {
					return reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
						switch obj.(type) {
						case *corev1.ConfigMap, *networkingv1.Ingress:
							return reconcile.Result{}, c.List(ctx, &corev1.SecretList{})
						default: // like the operator of a ClusterOperator, it makes its object anew
							err := c.Get(ctx, client.ObjectKeyFromObject(obj), obj.DeepCopyObject().(client.Object))
							if apierrors.IsNotFound(err) {
								err = c.Create(ctx, obj.DeepCopyObject().(client.Object))
							}
							return reconcile.Result{}, err
						}
					})
				},
			},
		)
	})
}

// recording holds its recorder where the audit finds it.
type recording struct {
	reconcile.Reconciler
	Recorder any
}

func TestAuditReadsRecorders(t *testing.T) {
	t.Parallel()
	leaking := func(recorder any, report func(text string)) reconciletest.Setup {
		s := stepped(showing(func(data map[string][]byte) string {
			report("logging in with " + string(data["token"]))
			return "done"
		}), secretOf(map[string]string{"token": "zX81-k2Lm-99aQ"}))
		inner := s.New
		s.New = func(c client.Client, clk clock.PassiveClock) reconcile.Reconciler {
			return &recording{inner(c, clk), recorder}
		}
		return s
	}
	// With room for one event, the second pass would block if the audit did not take them.
	legacy, current, hidden := record.NewFakeRecorder(1), events.NewFakeRecorder(1), record.NewFakeRecorder(1)
	given := leaking(nil, func(text string) { hidden.Event(nil, "Normal", "Login", text) })
	given.Events = hidden.Events
	together(t, map[string]reconciletest.Setup{
		"core events":   leaking(legacy, func(text string) { legacy.Event(nil, "Normal", "Login", text) }),
		"events.k8s.io": leaking(current, func(text string) { current.Eventf(nil, nil, "Normal", "Login", "Login", "%s", text) }),
		"Setup.Events":  given,
	}, func(t *testing.T, s reconciletest.Setup) { expectFindings(t, s, "reached an event", "KeepsSecrets") })
}

func TestManyChildrenOneByOneAreNoHotLoop(t *testing.T) {
	t.Parallel()
	tl := reconciletest.NewTimeline(t, stepped(func(s *step) error {
		s.shop.Status.Passes = min(s.shop.Status.Passes+1, 120)
		return s.finish(s.ensure(configMap(fmt.Sprint("data-", s.shop.Status.Passes/3))))
	}))
	tl.Reconcile()
	assert.Equal(t, 120, tl.Object().(*Shop).Status.Passes)
}

func TestRollOutRefusesAnotherClient(t *testing.T) {
	t.Parallel()
	assert.ErrorContains(t, reconciletest.RollOut(t.Context(), nil), "Setup.OtherControllers")
}

// BenchmarkAuditOfThirtyChildren audits reconcilers that read their children on each pass, or apply them, and that may poll.
func BenchmarkAuditOfThirtyChildren(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(100)) // as in a user's test
	mixed := func(i int) client.Object {
		name := fmt.Sprint("child-", i)
		return []client.Object{deployment(name), &corev1.Service{ObjectMeta: named(name)}, configMap(name)}[i%3]
	}
	deployments := func(i int) client.Object { return deployment(fmt.Sprint("child-", i)) }
	apply := func(s *step, child client.Object) error {
		kind, err := s.GroupVersionKindFor(child)
		child.GetObjectKind().SetGroupVersionKind(kind)
		return errors.Join(
			err,
			controllerutil.SetControllerReference(s.shop, child, s.Scheme()),
			s.Patch(
				s.ctx,
				child,
				client.Apply,
				client.FieldOwner("shop"),
			),
		) //nolint:staticcheck // the oldest supported client has no Apply
	}
	for _, bc := range []struct {
		name  string
		child func(int) client.Object
		write func(*step, client.Object) error
		poll  time.Duration
	}{
		{"mixed", mixed, (*step).ensure, 0},
		{"deployments", deployments, (*step).ensure, 0},
		{"deployments, polled", deployments, (*step).ensure, 15 * time.Second},
		{"deployments, applied", deployments, apply, 0},
		{"deployments, applied and polled", deployments, apply, 15 * time.Second},
	} {
		b.Run(bc.name, func(b *testing.B) {
			for b.Loop() {
				reconciletest.Audit(b, stepped(func(s *step) error {
					var failed, waiting error
					for i := range 30 {
						child := bc.child(i)
						failed = errors.Join(failed, bc.write(s, child))
						if d, ok := child.(*appsv1.Deployment); ok && d.Status.AvailableReplicas == 0 {
							waiting = errWaiting
						}
					}
					s.result.RequeueAfter = bc.poll
					if failed != nil {
						return s.finish(failed)
					}
					return s.finish(waiting)
				}))
			}
		})
	}
}
