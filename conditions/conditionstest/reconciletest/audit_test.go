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
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/conditions/conditionstest/reconciletest"
	"github.com/condkit/condkit/internal/test/testenv"
)

const isTrue, isFalse = metav1.ConditionTrue, metav1.ConditionFalse

// audit returns the failures, and the checks that they name.
func audit(t *testing.T, s reconciletest.Setup) (failures, checks []string) {
	t.Helper()
	spied := &spy{}
	passed := reconciletest.Audit(spied, s)
	require.Equal(t, len(spied.failures) == 0, passed)
	for _, failure := range spied.failures {
		check, _, _ := strings.Cut(failure, ":")
		checks = append(checks, check)
	}
	slices.Sort(checks)
	return spied.failures, slices.Compact(checks)
}

// expectFindings asserts that the audit fails exactly these checks, and that each failure shows the status and a fix.
func expectFindings(t *testing.T, s reconciletest.Setup, says string, want ...string) {
	t.Helper()
	failures, checks := audit(t, s)
	assert.Equal(t, want, checks, "%s", failures)
	assert.Contains(t, strings.Join(failures, "\n"), says)
	for _, failure := range failures {
		assert.Regexp(t, `(?s)(\nstatus:\n|\nThe status is empty|\nThe object is gone).*Fix: \w`, failure)
	}
}

func nobody(context.Context, client.Client) error { return nil }

func onError(bug plant) plant {
	return func(o *outcome) {
		if o.err != nil {
			bug(o)
		}
	}
}

func TestAuditPassesCorrectReconcilers(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	together(t, map[string]plant{
		"plain":                   nil,
		"polls":                   func(o *outcome) { o.result.RequeueAfter = 30 * time.Second },
		"retries by RequeueAfter": onError(func(o *outcome) { o.err, o.result.RequeueAfter = nil, time.Minute }),
		"says Unknown": onError(
			func(o *outcome) { o.replace("Ready", metav1.ConditionUnknown, "NoAnswer", "") },
		),
		"admits it in a wait": onError(
			func(o *outcome) { o.replace("Ready", isFalse, "Pending", "cannot deploy") },
		),
		"has a negative type":                 func(o *outcome) { reportAs(o, "Degraded", isTrue, isFalse) },
		"has a type of unknown name":          func(o *outcome) { reportAs(o, "Wired", isFalse, isTrue) },
		"has a negative type of unknown name": func(o *outcome) { reportAs(o, "Stuck", isTrue, isFalse) },
		"has only a phase": func(o *outcome) {
			phases := map[string]string{"Deployed": "Running", "NotReady": "Pending", "DeployError": "Failed"}
			o.shop.Status.Conditions, o.shop.Status.Phase = nil, phases[o.shop.Status.Conditions[0].Reason]
		},
		"has a heartbeat": func(o *outcome) {
			if last, _ := time.Parse(time.RFC3339, o.was.Phase); o.clock.Since(last) >= 5*time.Minute {
				o.shop.Status.Phase = o.clock.Now().Format(time.RFC3339)
			}
			o.result.RequeueAfter = time.Minute
		},
	}, func(t *testing.T, variant plant) { reconciletest.Audit(t, handWritten(variant)) })
	t.Run("with children that never become ready", func(t *testing.T) {
		t.Parallel()
		s := handWritten(nil)
		s.OtherControllers = nobody
		reconciletest.Audit(t, s)
		assert.Equal(t, handWritten(nil).Object, s.Object, "the Setup's object is not changed")
	})
}

func reportAs(o *outcome, typ string, bad, good metav1.ConditionStatus) {
	if o.err != nil {
		o.replace(typ, bad, "DeployError", "see the log")
	} else {
		o.replace(typ, good, "AsExpected", "")
	}
	o.shop.Status.ObservedGeneration = o.shop.Generation
}

var time0 = metav1.NewTime(time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC))

func TestAuditCatchesPlantedFaults(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	type planted struct {
		bug    plant
		checks []string
		says   string
	}
	together(t, map[string]planted{
		"a counter": {
			func(o *outcome) { o.shop.Status.Passes++ },
			[]string{"Settles"}, "hot loop",
		},
		"the wall clock on every pass": {
			func(o *outcome) { o.shop.Status.Conditions[0].LastTransitionTime = metav1.Now() },
			[]string{"Settles"}, `a repeated pass writes, with "update Shop/status demo/web"`,
		},
		"the simulated clock on every pass": {
			func(o *outcome) { o.shop.Status.Conditions[0].LastTransitionTime = metav1.NewTime(o.clock.Now()) },
			[]string{"Settles"}, "+      lastTransitionTime",
		},
		"a slow flap": {
			func(o *outcome) {
				o.set("Busy", []metav1.ConditionStatus{isTrue, isFalse}[o.clock.Now().Minute()%2], "Because", "")
				o.result.RequeueAfter = time.Minute
			},
			[]string{"Settles"}, "still flips a condition",
		},
		"a busy poll": {
			func(o *outcome) { o.result.RequeueAfter = 900 * time.Millisecond },
			[]string{"Settles"},
			"run again at once",
		},
		"endless retries": {func(o *outcome) { o.result.Requeue = true }, []string{"Settles"}, "run again at once"},
		"endless errors": {
			func(o *outcome) { o.err = errors.New("no licence") },
			[]string{"Settles"},
			"The last pass returned: no licence",
		},
		"an error that is only returned": {
			onError(func(o *outcome) { o.shop.Status = o.was }),
			[]string{"ShowsTrouble"}, `"get Secret demo/web" failed for 10m after the reconciler had settled`,
		},
		"an error that passes for progress": {
			func(o *outcome) {
				if o.err != nil {
					o.replace("Progressing", isTrue, "Reconciling", "4 of 7 provisioned, 0 reporting errors")
				} else {
					meta.RemoveStatusCondition(&o.shop.Status.Conditions, "Progressing")
				}
			},
			[]string{"ShowsTrouble"}, "4 of 7 provisioned",
		},
		"an error that passes for the usual wait": {
			onError(func(o *outcome) { o.replace("Ready", isFalse, "NotReady", "no pod is available") }),
			[]string{"ShowsTrouble"}, `"create Deployment demo/web" failed for 10m from the start`,
		},
		"the error's text in a message": {
			onError(func(o *outcome) { o.set("Ready", isFalse, "DeployError", o.err.Error()) }),
			[]string{"IgnoresRequestIDs"}, `when "list Pod in demo" fails with a new request id`,
		},
		"a count of failures": {
			onError(func(o *outcome) { o.shop.Status.Passes++ }),
			[]string{"Settles"}, `hot loop while "update Shop demo/web" fails`,
		},
		"a loop in place of a retry": {
			onError(func(o *outcome) { o.shop.Status.Passes, o.err = o.was.Passes+1, nil }),
			[]string{"Settles"}, "Setup.Predicates",
		},
		"no retry": {onError(func(o *outcome) { o.err = nil }), []string{"Recovers"}, "did not try again"},
		"a terminal error": {
			onError(func(o *outcome) { o.err = reconcile.TerminalError(o.err) }),
			[]string{"Recovers"},
			"did not try again",
		},
		"an alarm that stays": {
			onError(func(o *outcome) { o.set("Degraded", isTrue, "DeployError", "see the log") }),
			[]string{"Recovers"}, "after it worked again, Degraded is True (DeployError)",
		},
		"a phase that stays": {
			onError(func(o *outcome) { o.shop.Status.Phase = "Failed" }),
			[]string{"Recovers"},
			"status.phase is Failed",
		},
		"no generation": {
			func(o *outcome) {
				o.shop.Status.ObservedGeneration, o.shop.Status.Conditions[0].ObservedGeneration = 0, 0
			},
			[]string{"AcknowledgesGeneration"}, "no observedGeneration in the status names it",
		},
		"the first generation for ever": {
			func(o *outcome) { o.shop.Status.Conditions[0].ObservedGeneration = 1 },
			[]string{"AcknowledgesGeneration"}, "status.conditions[0] is behind",
		},
		"prose for a reason": {
			onError(func(o *outcome) { o.shop.Status.Conditions[0].Reason = "it broke" }),
			[]string{"PassesLint"}, "CK006",
		},
		"a panic": {
			onError(func(*outcome) { panic("no Secret") }),
			[]string{"DoesNotPanic", "ShowsTrouble"}, "audit_test.go",
		},
	}, func(t *testing.T, tc planted) { expectFindings(t, handWritten(tc.bug), tc.says, tc.checks...) })
}

func TestAuditFailsEachRequestButTheObjectsOwn(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	s := handWritten(onError(func(o *outcome) { o.shop.Status = o.was }))
	var asked []string
	s.Excuse = func(check reconciletest.Check, r reconciletest.Request) bool {
		asked = append(asked, fmt.Sprint(check, ": ", r))
		return r.Kind != "Secret"
	}
	failures, _ := audit(t, s)
	assert.Equal(t, []string{
		"ShowsTrouble: update Shop demo/web",
		"ShowsTrouble: get Secret demo/web",
		"ShowsTrouble: list Pod in demo",
		"ShowsTrouble: get Deployment demo/web",
		"ShowsTrouble: create Deployment demo/web",
	}, asked)
	require.Len(t, failures, 1)
	assert.Contains(t, failures[0], "get Secret demo/web")
}

func TestPredicatesDecideWhatWakesTheReconciler(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	withPredicate := func(bug plant) reconciletest.Setup {
		s := handWritten(onError(bug))
		s.Predicates = []predicate.Predicate{predicate.GenerationChangedPredicate{}}
		return s
	}
	reconciletest.Audit(t, withPredicate(func(o *outcome) { o.set("Ready", isFalse, "DeployError", o.err.Error()) }))

	// Without the predicate, the count would wake it until the fault was gone.
	_, checks := audit(t, withPredicate(func(o *outcome) { o.shop.Status.Passes, o.err = o.was.Passes+1, nil }))
	assert.Equal(t, []string{"Recovers"}, checks)
}

func TestIgnoredListMattersOnlyOnceTheStatusClaimsHealth(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	listWhile := func(status metav1.ConditionStatus) reconciletest.Setup {
		s := setupOf(func(c client.Client, clk clock.PassiveClock) reconcile.Reconciler {
			return handWritten(func(o *outcome) {
				if o.err == nil && o.shop.Status.Conditions[0].Status == status {
					_ = c.List(t.Context(), &corev1.NodeList{})
				}
			}).New(c, clk)
		})
		s.OtherControllers = markAvailable
		return s
	}
	reconciletest.Audit(t, listWhile(isFalse))
	_, checks := audit(t, listWhile(isTrue))
	assert.Contains(t, checks, "ShowsTrouble")
}

func TestOneBugIsShownInFullOnce(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	failures, _ := audit(t, handWritten(onError(func(o *outcome) { o.set("Ready", isFalse, "DeployError", o.err.Error()) })))
	require.Len(t, failures, 1)
	assert.Regexp(t, `\nAlso:(\n  when "[^"]+" fails .*){4}$`, failures[0])
}

func TestAuditOfAnUnstructuredObjectWithoutANamespace(t *testing.T) {
	t.Parallel()
	blank := func() *unstructured.Unstructured {
		return &unstructured.Unstructured{
			Object: map[string]any{
				"apiVersion": "other.example.com/v1",
				"kind":       "Fleet",
				"metadata":   map[string]any{"name": "all"},
			},
		}
	}
	setup := func(reports bool) reconciletest.Setup {
		return reconciletest.Setup{
			Scheme: runtime.NewScheme(),
			Object: blank(),
			New: func(c client.Client, _ clock.PassiveClock) reconcile.Reconciler {
				return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
					fleet, ships := blank(), &unstructured.UnstructuredList{}
					if err := c.Get(ctx, req.NamespacedName, fleet); err != nil {
						return reconcile.Result{}, err
					}
					ships.SetGroupVersionKind(fleet.GroupVersionKind().GroupVersion().WithKind("ShipList"))
					err := c.List(ctx, ships)
					ready := map[string]any{"type": "Ready", "status": "True", "observedGeneration": fleet.GetGeneration()}
					if err != nil && reports {
						ready["status"] = "False"
					}
					list := []any{ready}
					if stored, _, _ := unstructured.NestedSlice(fleet.Object, "status", "conditions"); len(stored) > 0 {
						list = append(list, stored[1:]...)
					}
					fleet.Object["status"] = map[string]any{"conditions": list}
					return reconcile.Result{}, errors.Join(err, c.Status().Update(ctx, fleet))
				})
			},
		}
	}
	reconciletest.Audit(t, setup(true))
	_, checks := audit(t, setup(false))
	assert.Equal(t, []string{"ShowsTrouble"}, checks)
}

func TestAuditOfADeletion(t *testing.T) {
	t.Parallel()
	s := setupOf(func(c client.Client, _ clock.PassiveClock) reconcile.Reconciler {
		return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			shop := &Shop{}
			if err := c.Get(ctx, req.NamespacedName, shop); err != nil {
				return reconcile.Result{}, client.IgnoreNotFound(err)
			}
			if err := c.Delete(ctx, &corev1.Secret{ObjectMeta: web}); client.IgnoreNotFound(err) != nil {
				return reconcile.Result{}, err
			}
			shop.Finalizers = nil
			return reconcile.Result{}, c.Update(ctx, shop)
		})
	})
	s.Object.SetFinalizers([]string{"example.com/shop"})
	s.Object.SetDeletionTimestamp(ptr.To(time0))
	failures, checks := audit(t, s)
	assert.Equal(t, []string{"ShowsTrouble"}, checks)
	assert.Contains(t, failures[0], "delete Secret demo/web")
}

func TestBadSetupIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	listBy := func(field string) func(client.Client, clock.PassiveClock) reconcile.Reconciler {
		return func(c client.Client, _ clock.PassiveClock) reconcile.Reconciler {
			return reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
				return reconcile.Result{}, c.List(ctx, &corev1.PodList{}, client.MatchingFields{field: "web"})
			})
		}
	}
	for want, spoil := range map[string]func(*reconciletest.Setup){
		"Setup.Scheme is nil":                 func(s *reconciletest.Setup) { s.Scheme = nil },
		"Setup.Object is nil":                 func(s *reconciletest.Setup) { s.Object = (*Shop)(nil) },
		"Setup.New is nil":                    func(s *reconciletest.Setup) { s.New = nil },
		"Setup.Others[1] is nil":              func(s *reconciletest.Setup) { s.Others = append(s.Others, nil) },
		"Setup.Object: no kind is registered": func(s *reconciletest.Setup) { s.Scheme = runtime.NewScheme() },
		"Setup.Object: the Shop has no name":  func(s *reconciletest.Setup) { s.Object = &Shop{} },
		"Secret db has no namespace":          func(s *reconciletest.Setup) { s.Others[0] = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "db"}} },
		"must name a single value":            func(s *reconciletest.Setup) { s.New = listBy("spec.imagePullSecrets") },
		"Secret web is given twice":           func(s *reconciletest.Setup) { s.Others = append(s.Others, s.Others...) },
		"neither a field nor an index":        func(s *reconciletest.Setup) { s.New = listBy(".metadata.controller") },
		"Setup.Services[0] is nil":            func(s *reconciletest.Setup) { s.Services = []*reconciletest.Service{nil} },
		"Setup.Services[0] has no name":       func(s *reconciletest.Setup) { s.Services = []*reconciletest.Service{{}} },
		"Setup.Services has two named a": func(s *reconciletest.Setup) {
			s.Services = []*reconciletest.Service{{Name: "a"}, {Name: "a"}}
		},
		"Setup.New: it returned nil": func(s *reconciletest.Setup) {
			s.New = func(client.Client, clock.PassiveClock) reconcile.Reconciler { return nil }
		},
		"Setup.OtherControllers: no": func(s *reconciletest.Setup) {
			s.OtherControllers = func(context.Context, client.Client) error { return errors.New("no") }
		},
	} {
		s := handWritten(nil)
		spoil(&s)
		failures, _ := audit(t, s)
		if assert.Len(t, failures, 1, want) {
			assert.Contains(t, failures[0], want)
		}

		spied := &spy{}
		tl := reconciletest.NewTimeline(spied, s)
		tl.Fail(nil)
		tl.Advance(time.Minute)
		tl.Restart(0)
		if assert.Len(t, spied.failures, 1, want) {
			assert.Contains(t, spied.failures[0], want)
		}
	}
}
