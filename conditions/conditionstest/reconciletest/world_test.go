package reconciletest_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/conditionstest/reconciletest"
	"github.com/condkit/condkit/internal/test/testenv"
)

// verdict is a reconciler with what the audit must say of it. No checks means that it is sound.
type verdict struct {
	setup  reconciletest.Setup
	says   string
	checks string
}

func expectVerdicts(t *testing.T, cases map[string]verdict) {
	testenv.Slow(t)
	t.Parallel()
	together(t, cases, func(t *testing.T, v verdict) {
		if v.checks == "" {
			reconciletest.Audit(t, v.setup)
		} else {
			expectFindings(t, v.setup, v.says, strings.Fields(v.checks)...)
		}
	})
}

func scalingUp(s *reconciletest.Setup) {
	s.Edit = func(obj client.Object) { obj.(*Shop).Spec.Replicas++ }
}

// keep creates or updates a child. It has no owner unless mutate gives it one.
func (s *step) keep(child client.Object, mutate func()) error {
	_, err := controllerutil.CreateOrUpdate(s.ctx, s.Client, child, func() error {
		mutate()
		return nil
	})
	return err
}

func (s *step) own(child client.Object) {
	child.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(s.shop, shopKind)})
}

// configure keeps a ConfigMap that follows the spec.
func (s *step) configure(owned bool) error {
	config := configMap("config")
	return s.keep(config, func() {
		config.Data = map[string]string{"replicas": fmt.Sprint(s.shop.Spec.Replicas)}
		if owned {
			s.own(config)
		}
	})
}

func (s *step) reason() string {
	if ready := meta.FindStatusCondition(s.was.Conditions, "Ready"); ready != nil {
		return ready.Reason
	}
	return ""
}

func (s *step) readSecret() error { return s.Get(s.ctx, webKey, &corev1.Secret{}) }

func TestAuditOfAnEdit(t *testing.T) {
	expectVerdicts(t, map[string]verdict{
		"sound": {setup: stepped(func(s *step) error { return s.finish(s.configure(true)) }, scalingUp)},
		"a failed update that reads as done": {stepped(func(s *step) error {
			err := s.configure(true)
			if s.was.ObservedGeneration > 0 && s.reason() == "Done" && s.shop.Generation > 1 {
				return errors.Join(err, s.finish(nil))
			}
			return s.finish(err)
		}, scalingUp), `"update ConfigMap demo/config" failed for 10m after an edit of the object, and the status shows no`, "ShowsTrouble"},
		"a generation that is recorded before its work": {stepped(func(s *step) error {
			if s.was.ObservedGeneration == s.shop.Generation && s.shop.Generation > 1 {
				return s.finish(s.ensure(configMap("config")))
			}
			return s.finish(s.configure(true))
		}, scalingUp), "ConfigMap demo/config has not been updated", "Recovers ShowsTrouble"},
		"an immutable field": {stepped(func(s *step) error {
			d := deployment("web")
			err := s.keep(d, func() {
				d.Spec.Template.Labels = map[string]string{"size": fmt.Sprint(s.shop.Spec.Replicas)}
				d.Spec.Selector.MatchLabels = d.Spec.Template.Labels
			})
			if err == nil && d.Status.AvailableReplicas == 0 {
				err = errWaiting
			}
			return s.finish(err)
		}, scalingUp), "spec.selector: Invalid value: field is immutable", "Settles"},
	})
}

// rolling keeps a workload whose image follows the spec, and lets judge say whether it is ready.
func rolling[W client.Object](newChild func() W, judge func(W) error, options ...func(*reconciletest.Setup)) reconciletest.Setup {
	return stepped(func(s *step) error {
		child := newChild()
		err := s.keep(child, func() {
			s.own(child)
			image := fmt.Sprint("shop:", s.shop.Generation)
			switch child := any(child).(type) {
			case *appsv1.Deployment:
				child.Spec.Template.Spec.Containers[0].Image = image
			case *appsv1.StatefulSet:
				child.Spec.Template.Spec.Containers[0].Image = image
			case *appsv1.DaemonSet:
				child.Spec.Template.Spec.Containers[0].Image = image
			}
		})
		if err == nil && judge(child) != nil {
			err = errWaiting
		}
		return s.finish(err)
	}, options...)
}

func waitUnless(ready bool) error {
	if ready {
		return nil
	}
	return errWaiting
}

func TestAuditOfAStalledRollOut(t *testing.T) {
	newWeb := func() *appsv1.Deployment { return deployment("web") }
	const says = "no new pod got ready, and the status says that generation 2 is done: Ready is True"
	expectVerdicts(t, map[string]verdict{
		"a sound Deployment": {setup: rolling(newWeb, func(d *appsv1.Deployment) error { return conditions.CheckRollout(d) })},
		"a sound StatefulSet": {
			setup: rolling(statefulSet, func(s *appsv1.StatefulSet) error { return conditions.CheckRollout(s) }),
		},
		"a sound DaemonSet": {setup: rolling(daemonSet, func(s *appsv1.DaemonSet) error { return conditions.CheckRollout(s) })},
		"Available while old pods serve": {setup: stepped(func(s *step) error {
			d := deployment("web")
			err := s.keep(d, func() { d.Spec.Template.Spec.Containers[0].Image = fmt.Sprint("shop:", s.shop.Generation) })
			switch {
			case err != nil:
				s.set("Available", isFalse, "RequestFailed", "")
			case d.Status.AvailableReplicas == 0:
				s.set("Available", isFalse, "Pending", "")
			default:
				s.set("Available", isTrue, "Serving", "")
			}
			return errors.Join(err, s.save())
		})},
		"old pods count": {rolling(newWeb, func(d *appsv1.Deployment) error {
			return waitUnless(d.Status.ObservedGeneration == d.Generation && d.Status.AvailableReplicas > 0)
		}, scalingUp), says, "ShowsStalledRollOut"},
		"the old status counts for one pass": {rolling(statefulSet, func(s *appsv1.StatefulSet) error {
			return waitUnless(s.Status.ReadyReplicas == 3 && s.Status.UpdatedReplicas == 3)
		}), says, "ShowsStalledRollOut"},
	})
}

func TestAuditOfALateDependency(t *testing.T) {
	expectVerdicts(t, map[string]verdict{
		"waits": {setup: stepped(func(s *step) error {
			err := s.readSecret()
			if apierrors.IsNotFound(err) {
				err = errWaiting
			}
			return s.finish(err)
		})},
		"optional, and read once": {setup: stepped(func(s *step) error {
			var err error
			if s.reason() != "Done" {
				err = s.readSecret()
			}
			if s.reason() != "Done" && err == nil || meta.IsStatusConditionTrue(s.was.Conditions, "Customized") {
				s.set("Customized", isTrue, "Found", "")
			}
			return s.finish(client.IgnoreNotFound(err))
		})},
		"makes its own": {setup: stepped(func(s *step) error { return s.finish(s.ensure(&corev1.Secret{ObjectMeta: web})) })},
		"a failure that latches": {stepped(func(s *step) error {
			err := s.readSecret()
			if apierrors.IsNotFound(err) || s.reason() == "NoSecret" {
				s.set("Ready", isFalse, "NoSecret", "")
				return s.save()
			}
			return s.finish(err)
		}), "Secret demo/web was absent for 10m after the reconciler had settled, and 1h after it came, Ready is False (NoSecret)", "Recovers"},
		"an absence that is remembered": {stepped(func(s *step) error {
			list := &corev1.SecretList{}
			err := s.List(s.ctx, list)
			if err == nil && len(list.Items) == 0 || s.memory["absent"] {
				s.memory["absent"] = true
				return nil
			}
			return s.finish(err)
		}), "was absent for 10m from the start, and 1h after it came, Ready is absent", "Recovers"},
		"a panic": {stepped(func(s *step) error {
			list := &corev1.SecretList{}
			err := s.List(s.ctx, list)
			if err == nil {
				s.shop.Status.Names = []string{list.Items[0].Name}
			}
			return s.finish(err)
		}), `Reconcile panics while "list Secret" finds nothing`, "DoesNotPanic"},
	})
}

func TestAuditOfADeletedChild(t *testing.T) {
	// once runs work until the object is ready, and check from then on.
	once := func(work, check func(*step) error, options ...func(*reconciletest.Setup)) reconciletest.Setup {
		return stepped(func(s *step) error {
			if s.shop.Status.Phase == "Created" {
				return s.finish(check(s))
			}
			err := work(s)
			if err == nil {
				s.shop.Status.Phase = "Created"
			}
			return s.finish(err)
		}, options...)
	}
	nothing := func(*step) error { return nil }
	makeData := func(s *step) error { return s.ensure(configMap("data")) }
	readData := func(s *step) error {
		return s.Get(s.ctx, client.ObjectKey{Namespace: "demo", Name: "data"}, configMap(""))
	}
	var played bool
	expectVerdicts(t, map[string]verdict{
		"a Job and its script": {setup: once(func(s *step) error {
			migration := job()
			script := &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "data"}}
			migration.Spec.Template.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{{ConfigMapRef: script}}
			return errors.Join(makeData(s), s.ensure(migration))
		}, nothing)},
		"what a Job may have needed": {setup: once(func(s *step) error {
			return errors.Join(makeData(s), s.ensure(job()))
		}, nothing)},
		"a password that is not made twice": {setup: once(
			func(s *step) error { return s.ensure(&corev1.Secret{ObjectMeta: web}) }, (*step).readSecret, with(),
		)},
		"a controller that plays its part once": {
			setup: stepped(func(s *step) error { return s.finish(s.runWeb()) }, func(s *reconciletest.Setup) {
				s.Reset = func() { played = false }
				s.OtherControllers = func(ctx context.Context, c client.Client) error {
					if played {
						return nil
					}
					err := markAvailable(ctx, c)
					played = err == nil
					return err
				}
			}),
		},
		"never looked at again": {
			once(makeData, nothing),
			"ConfigMap demo/data was deleted, and 1h later, it is not back, and the status shows no trouble", "ReplacesChild",
		},
		"only read again": {once(makeData, readData), "Reconcile still fails for want of it", "ReplacesChild"},
	})
}

func TestAuditOfConflictsAndNotFound(t *testing.T) {
	swallowing := func(owned bool) reconciletest.Setup {
		return stepped(func(s *step) error {
			err := s.configure(owned)
			if apierrors.IsConflict(err) {
				err = errWaiting
			}
			return s.finish(err)
		}, scalingUp)
	}
	expectVerdicts(t, map[string]verdict{
		"a conflict on an owned child is left to the watch": {setup: swallowing(true)},
		"a count of errors": {setup: stepped(func(s *step) error {
			err := s.configure(true)
			if err != nil {
				s.shop.Status.Passes++
			}
			return s.finish(err)
		}, scalingUp, onlyGenerations)},
		"a conflict on another object is not retried": {
			swallowing(false),
			`another writer got in before "update ConfigMap demo/config" after an edit of the object, and 1h later, Ready is False`,
			"Recovers",
		},
		"a conflict on the status is left to a watch that ignores it": {stepped(func(s *step) error {
			if err := s.finish(nil); !apierrors.IsConflict(err) {
				return err
			}
			return nil
		}, onlyGenerations), `another writer got in before "update Shop/status demo/web" from the start`, "Recovers"},
		"a new child that the cache lacks is taken for lost": {stepped(func(s *step) error {
			lost := s.shop.Status.Phase == "Created" && apierrors.IsNotFound(s.Get(s.ctx, webKey, configMap("")))
			if lost || s.reason() == "ChildFailed" {
				s.set("Ready", isFalse, "ChildFailed", "")
				return s.save()
			}
			err := s.ensure(configMap("web"))
			if err == nil {
				s.shop.Status.Phase = "Created"
			}
			return s.finish(err)
		}), `"get ConfigMap demo/web" met a NotFound once, just after its creation`, "SurvivesStaleRead"},
		"an update that meets a NotFound gives up": {stepped(func(s *step) error {
			if s.memory["gone"] {
				return s.finish(nil)
			}
			err := s.configure(true)
			s.memory["gone"] = apierrors.IsNotFound(err)
			return s.finish(client.IgnoreNotFound(err))
		}, scalingUp), `was deleted just before "update ConfigMap demo/config", and 1h later, it is not back`, "ReplacesChild"},
		"a clean-up that takes NotFound for a failure": {stepped(finalizing(func(s *step) error {
			err := s.Get(s.ctx, client.ObjectKeyFromObject(configMap("data")), configMap(""))
			if err == nil {
				err = s.Delete(s.ctx, configMap("data"))
				s.memory["lost"] = apierrors.IsNotFound(err)
			}
			if client.IgnoreNotFound(err) != nil || s.memory["lost"] {
				return s.finish(errors.New("cannot clean up"))
			}
			return s.release()
		})), `ConfigMap demo/data was deleted just before "delete ConfigMap demo/data"`, "CleansUp"},
	})
}

func TestAuditOfAFailedStatusWrite(t *testing.T) {
	const says = `"update Shop/status demo/web" failed once from the start, and 1h later, Ready is absent`
	expectVerdicts(t, map[string]verdict{
		"polls instead": {setup: stepped(func(s *step) error {
			s.result.RequeueAfter = 10 * time.Minute
			_ = s.finish(nil)
			return nil
		})},
		"an error that is dropped": {stepped(func(s *step) error {
			_ = s.finish(nil)
			return nil
		}), says, "Recovers"},
		"a write that is remembered as done": {stepped(func(s *step) error {
			generation := fmt.Sprint(s.shop.Generation)
			if s.memory[generation] {
				return nil
			}
			s.memory[generation] = true
			return s.finish(nil)
		}), says, "Recovers"},
	})
}

func TestAuditOfAnOutage(t *testing.T) {
	readBoth := func(s *step) (first, second error) {
		return s.readSecret(), s.Get(s.ctx, webKey, configMap(""))
	}
	both := with(&corev1.Secret{ObjectMeta: web}, configMap("web"))
	dropsReadError := stepped(func(s *step) error { return s.finish(nil) })
	sound := dropsReadError.New
	dropsReadError.New = func(c client.Client, clk clock.PassiveClock) reconcile.Reconciler {
		return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			if c.Get(ctx, req.NamespacedName, &Shop{}) != nil {
				return reconcile.Result{}, nil //nolint:nilerr // this is the fault
			}
			return sound(c, clk).Reconcile(ctx, req)
		})
	}
	expectVerdicts(t, map[string]verdict{
		"sound": {setup: stepped(func(s *step) error { return s.finish(errors.Join(readBoth(s))) }, both)},
		"an error of its own read is dropped": {
			dropsReadError, "every request to the API server failed for 10m from the start", "Recovers",
		},
		"two errors are one too many": {stepped(func(s *step) error {
			first, second := readBoth(s)
			if first != nil && second != nil && !apierrors.IsNotFound(first) {
				return first
			}
			return s.finish(errors.Join(first, second))
		}, both), "every request for other objects failed for 10m from the start, and the status shows no", "ShowsTrouble"},
	})
}

func TestAuditOfAnotherControllersCondition(t *testing.T) {
	const says = `another controller set example.com/Audited to True, and "update Shop/status demo/web" removed or changed that`
	keepOnlyReady := func(s *step) {
		s.shop.Status.Conditions = slices.DeleteFunc(
			s.shop.Status.Conditions,
			func(c metav1.Condition) bool { return c.Type != "Ready" },
		)
	}
	expectVerdicts(t, map[string]verdict{
		"applies its own": {setup: stepped(func(s *step) error {
			const status = `{apiVersion: test.example.com/v1, kind: Shop, status: {conditions: [{type: Ready, ` +
				`status: "True", reason: Done, observedGeneration: %d, lastTransitionTime: "2025-01-01T00:00:00Z"}]}}`
			patch := client.RawPatch(types.ApplyPatchType, fmt.Appendf(nil, status, s.shop.Generation))
			return s.Status().Patch(s.ctx, s.shop, patch, client.FieldOwner("shop"))
		})},
		"the list is replaced": {stepped(func(s *step) error {
			keepOnlyReady(s)
			return s.finish(nil)
		}), says, "KeepsOtherConditions"},
		"a failure marks every condition": {stepped(func(s *step) error {
			err := s.readSecret()
			for i := range s.shop.Status.Conditions {
				if err != nil {
					s.shop.Status.Conditions[i].Status = isFalse
				}
			}
			return s.finish(err)
		}), says, "KeepsOtherConditions"},
	})
}

func TestAuditOfACachesOrder(t *testing.T) {
	listing := func(sort bool, options ...client.ListOption) reconciletest.Setup {
		return stepped(func(s *step) error {
			list := &corev1.ConfigMapList{}
			err := s.List(s.ctx, list, options...)
			s.shop.Status.Names = nil
			for _, item := range list.Items {
				s.shop.Status.Names = append(s.shop.Status.Names, item.Name)
			}
			if sort {
				slices.Sort(s.shop.Status.Names)
			}
			return s.finish(err)
		}, with(configMap("a"), configMap("b")))
	}
	expectVerdicts(t, map[string]verdict{
		"sorted":   {setup: listing(true)},
		"in pages": {setup: listing(false, client.Limit(500))},
		"unsorted": {listing(false), "wrote the same things in another order", "KeepsOrder"},
	})
}

func TestEditThatCannotBePlayedIsRefused(t *testing.T) {
	t.Parallel()
	together(t, map[string]func(client.Object){
		"Setup.Edit: it changed neither": func(obj client.Object) { obj.(*Shop).Status.Phase = "Edited" },
		"metadata.labels: Invalid value": func(obj client.Object) { obj.SetLabels(map[string]string{"a b": ""}) },
	}, func(t *testing.T, edit func(client.Object)) {
		s := stepped(func(s *step) error { return s.finish(nil) })
		s.Edit = edit
		failures, _ := audit(t, s)
		if assert.Len(t, failures, 1) {
			assert.Contains(t, strings.ReplaceAll(failures[0], " ", "_"), strings.SplitN(t.Name(), "/", 2)[1])
		}
	})
}

// A controller that is written for one story must not fail an audit that tells others.
func TestControllerThatNeedsAnAbsentObjectEndsItsScenario(t *testing.T) {
	t.Parallel()
	s := stepped(func(s *step) error { return s.finish(s.readSecret()) })
	s.OtherControllers = func(ctx context.Context, c client.Client) error {
		list := &corev1.SecretList{}
		err := c.List(ctx, list)
		_ = list.Items[0]
		return err
	}
	reconciletest.Audit(t, s)
}
