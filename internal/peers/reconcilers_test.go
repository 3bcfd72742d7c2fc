package peers

import (
	"fmt"
	"testing"

	operatorpkg "github.com/awslabs/operatorpkg/status"
	flux "github.com/fluxcd/pkg/runtime/conditions"
	fluxpatch "github.com/fluxcd/pkg/runtime/patch"
	operatorv1 "github.com/openshift/api/operator/v1"
	libstatus "github.com/openshift/library-go/pkg/operator/status"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	knative "knative.dev/pkg/apis"
	duckv1 "knative.dev/pkg/apis/duck/v1"
	capi "sigs.k8s.io/cluster-api/util/conditions"
	capipatch "sigs.k8s.io/cluster-api/util/patch"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

// fact is what a reconcile found out about one component.
type fact struct {
	name            string
	status          metav1.ConditionStatus
	reason, message string
}

const refused = `Get "https://api.example.com:6443/healthz": dial tcp 10.0.0.7:6443: connect: connection refused`

// healthyFacts names its types so that library-go's union, which goes by suffix, finds them.
func healthyFacts(n int) []fact {
	facts := make([]fact, n)
	for i := range facts {
		facts[i] = fact{name: fmt.Sprintf("Part%04dReady", i), status: metav1.ConditionTrue, reason: "AsExpected"}
	}
	return facts
}

func (f fact) ok() bool { return f.status == metav1.ConditionTrue }

func (f fact) failing() fact {
	return fact{f.name, metav1.ConditionFalse, "ConnectionRefused", refused}
}

func (f fact) condition() metav1.Condition {
	return metav1.Condition{Type: f.name, Status: f.status, Reason: f.reason, Message: f.message}
}

func (f fact) operatorCondition() operatorv1.OperatorCondition {
	return operatorv1.OperatorCondition{Type: f.name, Status: operatorv1.ConditionStatus(f.status), Reason: f.reason, Message: f.message}
}

// build makes the conditions as a condkit user would, so that the builders' checks are part of the work.
func build(observed []metav1.Condition, facts []fact) {
	for i := range facts {
		if f := &facts[i]; f.status == metav1.ConditionTrue {
			observed[i] = conditions.Positive(f.name).True(reasons.Reason(f.reason), f.message)
		} else {
			observed[i] = conditions.Positive(f.name).False(reasons.Reason(f.reason), f.message)
		}
	}
}

func names(facts []fact) []string {
	all := make([]string, len(facts))
	for i, f := range facts {
		all[i] = f.name
	}
	return all
}

func leaves(facts []fact) []merge.Leaf {
	all := make([]merge.Leaf, len(facts))
	for i, f := range facts {
		all[i] = merge.Leaf{Type: conditions.Positive(f.name)}
	}
	return all
}

// readyPolicy has one undamped roll-up, which is all that most peers can do.
func readyPolicy(facts []fact) merge.Policy {
	return merge.Policy{Leaves: leaves(facts), Rollups: []merge.Rollup{{Type: conditions.Ready}}}
}

func newMerger(tb testing.TB, p merge.Policy) *merge.Merger {
	tb.Helper()
	m, err := merge.New(p)
	require.NoError(tb, err)
	return m
}

// reconciler is one object in the hands of one library.
type reconciler struct {
	// pass sets a condition for each fact, rolls them up into Ready, and decides whether to write.
	pass  func() (write bool, err error)
	ready func() bool
}

type library struct {
	name string
	// start reads facts anew on every pass.
	start func(tb testing.TB, facts []fact) reconciler
}

// libraries has condkit first: benchstat takes the first column as its base.
var libraries = []library{
	{"condkit", condkitReconciler},
	{"meta", metaReconciler},
	{"library-go", libraryGoReconciler},
	{"flux", fluxReconciler},
	{"cluster-api", capiReconciler},
	{"operatorpkg", operatorpkgReconciler},
	{"knative", knativeReconciler},
}

func (w *Widget) ready() bool { return meta.IsStatusConditionTrue(w.Status.Conditions, "Ready") }

func condkitPass(m *merge.Merger, obj metav1.Object, facts []fact) func() (bool, error) {
	observed := make([]metav1.Condition, len(facts))
	return func() (bool, error) {
		build(observed, facts)
		result, err := m.Apply(obj, observed...)
		return result.Changed, err
	}
}

func condkitReconciler(tb testing.TB, facts []fact) reconciler {
	w := newWidget("w")
	return reconciler{condkitPass(newMerger(tb, readyPolicy(facts)), w, facts), w.ready}
}

func condkitOpenShiftReconciler(tb testing.TB, facts []fact) reconciler {
	console := &operatorv1.Console{ObjectMeta: objectMeta("cluster")}
	return reconciler{
		pass:  condkitPass(newMerger(tb, readyPolicy(facts)), console, facts),
		ready: func() bool { return v1helpers.IsOperatorConditionTrue(console.Status.Conditions, "Ready") },
	}
}

// metaReconciler is the floor: it stores no roll-up.
func metaReconciler(_ testing.TB, facts []fact) reconciler {
	w := newWidget("w")
	return reconciler{
		pass: func() (write bool, _ error) {
			for i := range facts {
				f := &facts[i]
				write = meta.SetStatusCondition(&w.Status.Conditions, metav1.Condition{
					Type: f.name, Status: f.status, Reason: f.reason, Message: f.message, ObservedGeneration: w.Generation,
				}) || write
			}
			return write, nil
		},
		ready: func() bool {
			for _, c := range w.Status.Conditions {
				if c.Status != metav1.ConditionTrue {
					return false
				}
			}
			return true
		},
	}
}

func libraryGoReconciler(tb testing.TB, facts []fact) reconciler {
	ctx := tb.Context()
	operator := v1helpers.NewFakeOperatorClient(&operatorv1.OperatorSpec{}, &operatorv1.OperatorStatus{}, nil)
	// The union belongs on the ClusterOperator; beside its inputs it would be one of them.
	var union operatorv1.OperatorCondition
	return reconciler{
		pass: func() (bool, error) {
			status, write, err := v1helpers.UpdateStatus(ctx, operator, func(s *operatorv1.OperatorStatus) error {
				for i := range facts {
					v1helpers.SetOperatorCondition(&s.Conditions, facts[i].operatorCondition())
				}
				return nil
			})
			if err == nil {
				union = libstatus.UnionCondition("Ready", operatorv1.ConditionTrue, nil, status.Conditions...)
			}
			return write, err
		},
		ready: func() bool { return union.Status == operatorv1.ConditionTrue },
	}
}

func fluxReconciler(tb testing.TB, facts []fact) reconciler {
	ctx, w, c := tb.Context(), newWidget("w"), newOffline()
	inputs := flux.WithConditions(names(facts)...)
	owned := fluxpatch.WithOwnedConditions{Conditions: append(names(facts), "Ready")}
	return reconciler{
		pass: func() (bool, error) {
			helper, err := fluxpatch.NewHelper(w, c)
			if err != nil {
				return false, err
			}
			for i := range facts {
				flux.Set(w, new(facts[i].condition()))
			}
			flux.SetSummary(w, "Ready", inputs)
			err = helper.Patch(ctx, w, owned)
			return c.wrote(), err
		},
		ready: w.ready,
	}
}

func capiReconciler(tb testing.TB, facts []fact) reconciler {
	ctx, w, c := tb.Context(), newWidget("w"), newOffline()
	inputs := capi.ForConditionTypes(names(facts))
	owned := capipatch.WithOwnedConditions{Conditions: append(names(facts), "Ready")}
	return reconciler{
		pass: func() (bool, error) {
			helper, err := capipatch.NewHelper(w, c)
			if err != nil {
				return false, err
			}
			for i := range facts {
				capi.Set(w, facts[i].condition())
			}
			if err := capi.SetSummaryCondition(w, w, "Ready", inputs); err != nil {
				return false, err
			}
			err = helper.Patch(ctx, w, owned)
			return c.wrote(), err
		},
		ready: w.ready,
	}
}

// operatorpkgReconciler trusts what Set reports, which is cheaper than the copy and comparison that many users make.
func operatorpkgReconciler(_ testing.TB, facts []fact) reconciler {
	w := &operatorpkgWidget{ObjectMeta: objectMeta("w"), types: operatorpkg.NewReadyConditions(names(facts)...)}
	return reconciler{
		pass: func() (write bool, _ error) {
			set := w.StatusConditions()
			for i := range facts {
				write = set.Set(operatorpkg.Condition(facts[i].condition())) || write
			}
			return write, nil
		},
		ready: func() bool { return w.StatusConditions().Root().IsTrue() },
	}
}

func knativeSet(facts []fact) knative.ConditionSet {
	types := make([]knative.ConditionType, len(facts))
	for i, f := range facts {
		types[i] = knative.ConditionType(f.name)
	}
	return knative.NewLivingConditionSet(types...)
}

// knativeReconciler copies and compares the status as Knative's generated reconcilers do.
func knativeReconciler(_ testing.TB, facts []fact) reconciler {
	status := &duckv1.Status{}
	manager := knativeSet(facts).Manage(status)
	manager.InitializeConditions()
	return reconciler{
		pass: func() (bool, error) {
			original := status.DeepCopy()
			for _, f := range facts {
				switch t := knative.ConditionType(f.name); {
				case !f.ok():
					manager.MarkFalse(t, f.reason, "%s", f.message)
				case f.message == "":
					manager.MarkTrue(t)
				default:
					manager.MarkTrueWithReason(t, f.reason, "%s", f.message)
				}
			}
			return !equality.Semantic.DeepEqual(original, status), nil
		},
		ready: manager.IsHappy,
	}
}
