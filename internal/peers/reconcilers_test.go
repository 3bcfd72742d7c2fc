package peers

import (
	"testing"

	operatorpkg "github.com/awslabs/operatorpkg/status"
	flux "github.com/fluxcd/pkg/runtime/conditions"
	fluxpatch "github.com/fluxcd/pkg/runtime/patch"
	operatorv1 "github.com/openshift/api/operator/v1"
	libstatus "github.com/openshift/library-go/pkg/operator/status"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	knative "knative.dev/pkg/apis"
	duckv1 "knative.dev/pkg/apis/duck/v1"
	capi "sigs.k8s.io/cluster-api/util/conditions"
	capipatch "sigs.k8s.io/cluster-api/util/patch"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/publish"
)

// reconciler is one object in the hands of one library. Reading the object from the cache is not part of its work.
type reconciler struct {
	// set sets a condition for each fact, and rolls them up into Ready.
	set func() error
	// pass does that too, and writes if the library's usual check finds a change.
	pass  func() (writes int, err error)
	ready func() bool
}

type library struct {
	name string
	// start returns a reconciler that reads facts anew on every pass.
	start func(tb testing.TB, w *Widget, facts []fact) reconciler
}

var (
	peers = []library{
		{"meta", metaReconciler},
		{"library-go", libraryGoReconciler},
		{"flux", fluxReconciler},
		{"cluster-api", capiReconciler},
		{"operatorpkg", operatorpkgReconciler},
		{"knative", knativeReconciler},
	}
	libraries = append([]library{{"condkit", condkitReconciler}, {"condkit-no-policy", noPolicyReconciler}}, peers...)
)

// applying returns a call that builds the conditions and applies them.
func applying(m *merge.Merger, w *Widget, facts []fact) func() (merge.Result, error) {
	observed := make([]metav1.Condition, len(facts))
	return func() (merge.Result, error) {
		build(observed, facts)
		return m.Apply(w, observed...)
	}
}

// passing returns a call that runs work between Begin and End.
func passing(tb testing.TB, m *merge.Merger, w *Widget, work func(*publish.Pass[*Widget])) func() (int, error) {
	ctx, c := tb.Context(), newInMemory(w)
	status := publish.New[*Widget](c, m, publish.Options{})
	run := func() (result reconcile.Result, err error) {
		pass := status.Begin(w)
		defer pass.End(ctx, &result, &err)
		work(pass)
		return result, nil
	}
	return func() (int, error) {
		_, err := run()
		return c.takeWrites(), err
	}
}

func condkitReconciler(tb testing.TB, w *Widget, facts []fact) reconciler {
	m, observed := newMerger(tb, readyPolicy(facts)), make([]metav1.Condition, len(facts))
	apply := applying(m, w, facts)
	return reconciler{
		set: func() error {
			_, err := apply()
			return err
		},
		pass: passing(tb, m, w, func(pass *publish.Pass[*Widget]) {
			build(observed, facts)
			pass.Observe(observed...)
		}),
		ready: w.ready,
	}
}

// noPolicyReconciler is metaReconciler after it has added Begin and End.
func noPolicyReconciler(tb testing.TB, w *Widget, facts []fact) reconciler {
	return reconciler{
		pass:  passing(tb, nil, w, func(*publish.Pass[*Widget]) { setByHand(w, facts) }),
		ready: w.ready,
	}
}

// setByHand copies the last cause into Ready, since meta has no roll-up.
func setByHand(w *Widget, facts []fact) (changed bool) {
	ready := metav1.Condition{Status: metav1.ConditionTrue, Reason: "AsExpected", ObservedGeneration: w.Generation}
	for _, f := range facts {
		c := f.condition()
		c.ObservedGeneration = w.Generation
		changed = meta.SetStatusCondition(&w.Status.Conditions, c) || changed
		if !f.ok() {
			ready = c
		}
	}
	ready.Type = "Ready"
	return meta.SetStatusCondition(&w.Status.Conditions, ready) || changed
}

func oneIf(changed bool) (writes int) {
	if changed {
		return 1
	}
	return 0
}

// metaReconciler trusts what the setter reports, and so would miss a change in any other field.
func metaReconciler(_ testing.TB, w *Widget, facts []fact) reconciler {
	return reconciler{
		set: func() error {
			setByHand(w, facts)
			return nil
		},
		pass:  func() (int, error) { return oneIf(setByHand(w, facts)), nil },
		ready: w.ready,
	}
}

// libraryGoReconciler has no use for a spec: UpdateStatus copies and compares only the status.
func libraryGoReconciler(tb testing.TB, _ *Widget, facts []fact) reconciler {
	ctx, own := tb.Context(), &operatorv1.OperatorStatus{}
	operator := v1helpers.NewFakeOperatorClient(&operatorv1.OperatorSpec{}, &operatorv1.OperatorStatus{}, nil)
	set := func(s *operatorv1.OperatorStatus) error {
		for i := range facts {
			v1helpers.SetOperatorCondition(&s.Conditions, facts[i].operatorCondition())
		}
		return nil
	}
	// The union belongs on the ClusterOperator, whose write is left out. Beside its inputs it would be one of them.
	var union operatorv1.OperatorCondition
	rollUp := func(s *operatorv1.OperatorStatus) {
		union = libstatus.UnionCondition("Ready", operatorv1.ConditionTrue, nil, s.Conditions...)
	}
	return reconciler{
		set: func() error {
			err := set(own)
			rollUp(own)
			return err
		},
		pass: func() (int, error) {
			status, updated, err := v1helpers.UpdateStatus(ctx, operator, set)
			if err != nil {
				return 0, err
			}
			rollUp(status)
			return oneIf(updated), nil
		},
		ready: func() bool { return union.Status == operatorv1.ConditionTrue },
	}
}

func fluxReconciler(tb testing.TB, w *Widget, facts []fact) reconciler {
	ctx, c := tb.Context(), newInMemory(w)
	inputs := flux.WithConditions(names(facts)...)
	owned := fluxpatch.WithOwnedConditions{Conditions: append(names(facts), "Ready")}
	set := func() error {
		for i := range facts {
			flux.Set(w, new(facts[i].condition()))
		}
		flux.SetSummary(w, "Ready", inputs)
		return nil
	}
	pass := func() (int, error) {
		helper, err := fluxpatch.NewHelper(w, c)
		if err == nil {
			err = set()
		}
		if err == nil {
			err = helper.Patch(ctx, w, owned)
		}
		return c.takeWrites(), err
	}
	return reconciler{set, pass, w.ready}
}

func capiReconciler(tb testing.TB, w *Widget, facts []fact) reconciler {
	ctx, c := tb.Context(), newInMemory(w)
	inputs := capi.ForConditionTypes(names(facts))
	owned := capipatch.WithOwnedConditions{Conditions: append(names(facts), "Ready")}
	set := func() error {
		for i := range facts {
			capi.Set(w, facts[i].condition())
		}
		return capi.SetSummaryCondition(w, w, "Ready", inputs)
	}
	pass := func() (int, error) {
		helper, err := capipatch.NewHelper(w, c)
		if err == nil {
			err = set()
		}
		if err == nil {
			err = helper.Patch(ctx, w, owned)
		}
		return c.takeWrites(), err
	}
	return reconciler{set, pass, w.ready}
}

// operatorpkgReconciler copies and compares the whole object, as Karpenter's reconcilers do.
func operatorpkgReconciler(_ testing.TB, from *Widget, facts []fact) reconciler {
	w := &operatorpkgWidget{ObjectMeta: from.ObjectMeta, Spec: from.Spec}
	types := operatorpkg.NewReadyConditions(names(facts)...)
	set := func() error {
		list := types.For(w)
		for i := range facts {
			list.Set(operatorpkg.Condition(facts[i].condition()))
		}
		return nil
	}
	pass := func() (int, error) {
		stored := w.DeepCopyObject()
		err := set()
		return oneIf(!equality.Semantic.DeepEqual(stored, w)), err
	}
	return reconciler{set, pass, func() bool { return types.For(w).Root().IsTrue() }}
}

// knativeReconciler compares only the status with the cached one, as Knative's generated
// reconcilers do. Their copy of the object is their read from the cache, and so is left out.
func knativeReconciler(_ testing.TB, _ *Widget, facts []fact) reconciler {
	types := make([]knative.ConditionType, len(facts))
	for i, f := range facts {
		types[i] = knative.ConditionType(f.name)
	}
	cached, status := &duckv1.Status{}, &duckv1.Status{}
	manager := knative.NewLivingConditionSet(types...).Manage(status)
	manager.InitializeConditions()
	set := func() error {
		for i, f := range facts {
			if f.ok() {
				manager.MarkTrueWithReason(types[i], f.reason, "%s", f.message)
			} else {
				manager.MarkFalse(types[i], f.reason, "%s", f.message)
			}
		}
		return nil
	}
	pass := func() (int, error) {
		if err := set(); err != nil || equality.Semantic.DeepEqual(cached, status) {
			return 0, err
		}
		cached = status.DeepCopy()
		return 1, nil
	}
	return reconciler{set, pass, manager.IsHappy}
}
