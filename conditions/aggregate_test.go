package conditions_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/reasons"
)

// Machine stands for a user's custom resource.
type Machine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Status            MachineStatus `json:"status"`
}

type MachineStatus struct {
	ObservedGeneration int64              `json:"observedGeneration,omitempty"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
}

const machinesReady conditions.Positive = "MachinesReady"

func machine(name string, list ...metav1.Condition) Machine {
	return Machine{ObjectMeta: metav1.ObjectMeta{Name: name, Generation: 3}, Status: MachineStatus{Conditions: list}}
}

func upMachine(name string) Machine { return machine(name, conditions.Ready.FromError(nil)) }

func downMachine(name string, r reasons.Reason, message string) Machine {
	return machine(name, metav1.Condition{Type: "Ready", Status: "False", Reason: string(r), Message: message})
}

func staleMachine(name string) Machine {
	m := upMachine(name)
	m.Status.ObservedGeneration = 2
	return m
}

func verdictOf(c metav1.Condition) string {
	return fmt.Sprintf("%s %s: %s", c.Status, c.Reason, c.Message)
}

func asUnstructured(t *testing.T, obj any, apiVersion, kind string) *unstructured.Unstructured {
	t.Helper()
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	require.NoError(t, err)
	u := &unstructured.Unstructured{Object: content}
	u.SetAPIVersion(apiVersion)
	u.SetKind(kind)
	return u
}

func TestAggregate(t *testing.T) {
	type options = conditions.AggregateOptions
	timedOut := downMachine("t", reasons.Timeout, "no answer")
	tests := map[string]struct {
		items   []Machine
		options options
		want    string
	}{
		"all healthy": {[]Machine{upMachine("a"), upMachine("b")}, options{}, "True AsExpected: 2 of 2 ready"},
		"one failing": {[]Machine{upMachine("a"), timedOut}, options{}, "False Timeout: 1 of 2 ready; 1 failing: t (Timeout: no answer)"},
		"missing":     {[]Machine{machine("a")}, options{}, "Unknown NotYetObserved: 0 of 1 ready; 1 unknown: a (NotYetObserved: no Ready condition)"},
		"stale":       {[]Machine{staleMachine("a")}, options{}, "Unknown Stale: 0 of 1 ready; 1 unknown: a [generation observed 2, current 3] (Stale)"},
		"unknown keeps its message": {
			[]Machine{machine("a", conditions.Ready.Unknown("Creating", "cannot create StatefulSet"))}, options{},
			"Unknown Creating: 0 of 1 ready; 1 unknown: a (Creating: cannot create StatefulSet)",
		},
		"worst cause first, however few have it": {
			[]Machine{downMachine("a", reasons.Pending, ""), downMachine("b", reasons.Pending, ""), timedOut, downMachine("z", reasons.InvalidSpec, "bad\nsize")}, options{},
			"False InvalidSpec: 0 of 4 ready; 2 failing: z (InvalidSpec: bad size); t (Timeout: no answer); 2 waiting: a, b (Pending)",
		},
		"a vocabulary decides the worst": {
			[]Machine{timedOut, downMachine("z", "Wrecked", "")}, options{Vocabulary: reasons.Vocabulary{}.With(reasons.Entry{Reason: "Wrecked", Class: reasons.Terminal})},
			"False Wrecked: 0 of 2 ready; 2 failing: z (Wrecked); t (Timeout: no answer)",
		},
		"causes equal but for a request id": {
			[]Machine{downMachine("b", "Quota", "request id: 22a"), downMachine("a", "Quota", "request id: 11b")}, options{},
			"False Quota: 0 of 2 ready; 2 failing: a, b (Quota: request id: 11b)",
		},
		"illegal reason and a secret": {
			[]Machine{downMachine("a", "disk is full", "https://u:FAKEPASS@h/")}, options{},
			"False DiskIsFull: 0 of 1 ready; 1 failing: a (DiskIsFull: https://u:[redacted]@h/)",
		},
		"skipped items are not counted": {
			[]Machine{upMachine("a"), timedOut}, options{Label: "provisioned", Skip: func(o metav1.Object) bool { return o.(*Machine).Name == "t" }},
			"True AsExpected: 1 of 1 provisioned",
		},
		"empty":              {nil, options{}, "True AsExpected: 0 of 0 ready"},
		"empty as stated":    {nil, options{IfEmpty: reasons.Pending.Errorf("none yet")}, "False Pending: none yet"},
		"empty as unknown":   {nil, options{IfEmpty: reasons.NotYetObserved.Errorf("none yet")}, "Unknown NotYetObserved: none yet"},
		"threshold met":      {[]Machine{upMachine("a"), timedOut}, options{AtLeast: 1}, "True AsExpected: 1 of 2 ready, 1 needed; 1 failing: t (Timeout: no answer)"},
		"threshold missed":   {[]Machine{upMachine("a"), timedOut}, options{AtLeast: 2}, "False Timeout: 1 of 2 ready, 2 needed; 1 failing: t (Timeout: no answer)"},
		"too few items":      {[]Machine{upMachine("a")}, options{AtLeast: 2}, "False NotFound: 1 of 1 ready, 2 needed"},
		"negative threshold": {nil, options{AtLeast: -1}, "Unknown ObservationFailed: conditions: AtLeast is -1, and must not be negative"},
		"threshold in doubt": {
			[]Machine{machine("a"), timedOut}, options{AtLeast: 1},
			"Unknown Timeout: 0 of 2 ready, 1 needed; 1 failing: t (Timeout: no answer); 1 unknown: a (NotYetObserved: no Ready condition)",
		},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, tt.want, verdictOf(conditions.Aggregate(machinesReady, tt.items, conditions.Ready, tt.options)))
			if tt.options.Skip == nil {
				var raw []*unstructured.Unstructured
				for i := range tt.items {
					raw = append(raw, asUnstructured(t, &tt.items[i], "example.com/v1", "Machine"))
				}
				assert.Equal(t, tt.want, verdictOf(conditions.Aggregate(machinesReady, raw, conditions.Ready, tt.options)))
			}
		})
	}
}

func TestAggregateTakesEveryFormOfObject(t *testing.T) {
	a, b := upMachine("a"), downMachine("b", reasons.Timeout, "no answer")
	ua, ub := asUnstructured(t, &a, "example.com/v1", "Machine"), asUnstructured(t, &b, "example.com/v1", "Machine")
	nodes := make([]corev1.Node, 2)
	nodes[0].Status.Conditions = []corev1.NodeCondition{{Type: "Ready", Status: "True"}}
	nodes[1].Name, nodes[1].Status.Conditions = "b", []corev1.NodeCondition{{Type: "Ready", Status: "False", Reason: "Timeout", Message: "no answer"}}
	var o conditions.AggregateOptions
	for name, got := range map[string]metav1.Condition{
		"pointers":         conditions.Aggregate(machinesReady, []*Machine{&a, &b}, conditions.Ready, o),
		"interfaces":       conditions.Aggregate(machinesReady, []metav1.Object{&a, ub}, conditions.Ready, o),
		"unstructured":     conditions.Aggregate(machinesReady, []unstructured.Unstructured{*ua, *ub}, conditions.Ready, o),
		"their own struct": conditions.Aggregate(machinesReady, nodes, conditions.Ready, o),
	} {
		assert.Equal(t, "False Timeout: 1 of 2 ready; 1 failing: b (Timeout: no answer)", verdictOf(got), name)
	}
}

func TestAggregateAcrossPolarities(t *testing.T) {
	items := []Machine{machine("a", conditions.Degraded.False("Fine", ""), conditions.Progressing.True("Draining", ""))}
	var o conditions.AggregateOptions
	assert.Equal(t, "True AsExpected: 1 of 1 healthy", verdictOf(conditions.Aggregate(machinesReady, items, conditions.Degraded, o)))
	assert.Equal(t, "True Draining: 0 of 1 at rest; 1 waiting: a (Draining)", verdictOf(conditions.Aggregate(conditions.Progressing, items, conditions.Progressing, o)))
	assert.Equal(t, "False AsExpected: 1 of 1 ready", verdictOf(conditions.Aggregate(conditions.Degraded, []Machine{upMachine("a")}, conditions.Ready, o)))
}

func TestAggregateOfBadInput(t *testing.T) {
	var o conditions.AggregateOptions
	odd := &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"conditions": map[string]any{}}}}
	for want, got := range map[string]metav1.Condition{
		"False NotFound: 0 of 1 ready; 1 failing: <unnamed>":       conditions.Aggregate(machinesReady, []*Machine{nil}, conditions.Ready, o),
		"False NotFound: 0 of 2 ready":                             conditions.Aggregate(machinesReady, []metav1.Object{nil, nil}, conditions.Ready, o),
		"status.conditions is an object, not a list":               conditions.Aggregate(machinesReady, []metav1.Object{odd}, conditions.Ready, o),
		"ConfigMap has no list at status.conditions":               conditions.Aggregate(machinesReady, []corev1.ConfigMap{{}}, conditions.Ready, o),
		"conditions: Aggregate needs Kubernetes objects, not int":  conditions.Aggregate(machinesReady, []int{1}, conditions.Ready, o),
		"conditions: Aggregate needs a target and a source type":   conditions.Aggregate(machinesReady, []Machine{}, nil, o),
		"ObservationFailed: conditions: AggregateErrors needs a t": conditions.AggregateErrors(nil, nil, o),
	} {
		assert.Contains(t, verdictOf(got), want)
		assert.NotEqual(t, metav1.ConditionTrue, got.Status)
	}
}

func TestAWrapperOfNilDoesNotExist(t *testing.T) {
	type wrapper struct{ *Machine }
	up := upMachine("a")
	const want = "False NotFound: 1 of 2 ready; 1 failing: <unnamed> (NotFound: the object does not exist)"
	var o conditions.AggregateOptions
	assert.Equal(t, want, verdictOf(conditions.Aggregate(machinesReady, []wrapper{{&up}, {}}, conditions.Ready, o)))
	assert.Equal(t, want, verdictOf(conditions.Aggregate(machinesReady, []*wrapper{{&up}, {}}, conditions.Ready, o)))
	assert.Equal(t, want, verdictOf(conditions.Aggregate(machinesReady, []metav1.Object{&up, wrapper{}}, conditions.Ready, o)))
	assert.EqualValues(t, reasons.NotFound, conditions.Mirror(machinesReady, wrapper{}, conditions.Ready, nil).Reason)
}

func TestAggregateErrors(t *testing.T) {
	blind := reasons.ObservationFailed.Errorf("no cache")
	var o conditions.AggregateOptions
	assert.Equal(t, "Unknown ObservationFailed: 1 of 2 ready; 1 unknown: b (ObservationFailed: no cache)",
		verdictOf(conditions.AggregateErrors(machinesReady, map[string]error{"a": nil, "b": blind}, o)))
	assert.Equal(t, "False ReconcileError: 0 of 2 ready; 1 failing: a (ReconcileError: 100%d); 1 unknown: b (ObservationFailed: no cache)",
		verdictOf(conditions.AggregateErrors(machinesReady, map[string]error{"a": errors.New("100%d"), "b": blind}, o)))
}

func TestAggregateIsBounded(t *testing.T) {
	var items []Machine
	for i := range 4000 {
		reason := reasons.Reason(fmt.Sprintf("R%03d%s", i/10, strings.Repeat("x", 1020)))
		items = append(items, downMachine(fmt.Sprint(i, strings.Repeat("n", 400)), reason, strings.Repeat("é", 3000)))
	}
	got := conditions.Aggregate(machinesReady, append(items, machine("last")), conditions.Ready, conditions.AggregateOptions{})
	assert.LessOrEqual(t, len(got.Message), 32768)
	assert.True(t, utf8.ValidString(got.Message))
	assert.Equal(t, items[0].Status.Conditions[0].Reason, got.Reason)
	assert.Equal(t, 5, strings.Count(got.Message, " and 5 more ("))
	assert.True(t, strings.HasSuffix(got.Message, "; and 3950 more for other causes; 1 unknown"))
}

func TestAggregateIgnoresOrder(t *testing.T) {
	item := rapid.Custom(func(t *rapid.T) Machine {
		m := machine(rapid.StringMatching("[a-h]").Draw(t, "name"), metav1.Condition{
			Type:               "Ready",
			Status:             rapid.SampledFrom([]metav1.ConditionStatus{"True", "False", "False", "Unknown", "maybe"}).Draw(t, "status"),
			Reason:             rapid.SampledFrom([]string{"", "Pending", "Timeout", "timeout!", "InvalidSpec"}).Draw(t, "reason"),
			Message:            rapid.SampledFrom([]string{"", "x", "down for 5m3s", "down for 7s"}).Draw(t, "message"),
			ObservedGeneration: rapid.Int64Range(0, 8).Draw(t, "generation"),
		})
		m.Namespace = rapid.StringMatching("[xy]?").Draw(t, "namespace")
		return m
	})
	rapid.Check(t, func(t *rapid.T) {
		items := rapid.SliceOfN(item, 20, 80).Draw(t, "items")
		shuffled := rapid.Permutation(items).Draw(t, "shuffled")
		var o conditions.AggregateOptions
		require.Equal(t, conditions.Aggregate(machinesReady, items, conditions.Ready, o), conditions.Aggregate(machinesReady, shuffled, conditions.Ready, o))
	})
}

// fleet returns n machines, a tenth of them bad.
func fleet(n int, message func(i int) string) []Machine {
	items := make([]Machine, n)
	for i := range items {
		if items[i] = upMachine(fmt.Sprint("m-", i)); i%10 == 0 {
			items[i] = downMachine(items[i].Name, reasons.Timeout, message(i))
		}
	}
	return items
}

func sharedCause(int) string { return "no answer from the node" }

func TestAggregateDoesNotAllocateForEachItem(t *testing.T) {
	items := fleet(10_000, sharedCause)
	assert.Less(t, testing.AllocsPerRun(3, func() {
		conditions.Aggregate(machinesReady, items, conditions.Ready, conditions.AggregateOptions{})
	}), 50.0)
}

func benchmarkAggregate(b *testing.B, message func(int) string) {
	for _, n := range []int{1000, 10_000} {
		items := fleet(n, message)
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				conditions.Aggregate(machinesReady, items, conditions.Ready, conditions.AggregateOptions{})
			}
		})
	}
}

func BenchmarkScaleAggregate(b *testing.B) { benchmarkAggregate(b, sharedCause) }

func BenchmarkScaleAggregateDistinctCauses(b *testing.B) {
	benchmarkAggregate(b, func(i int) string { return fmt.Sprint("no answer from node ", i) })
}
