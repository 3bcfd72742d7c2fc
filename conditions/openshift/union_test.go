package openshift_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/merge"
)

var start = time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC)

// operator plays a library-go operator on a fake clock.
type operator struct {
	*testing.T
	*clocktesting.FakeClock
	union  *openshift.Union
	report openshift.Report
	co     configv1.ClusterOperator
}

func newOperator(t *testing.T, o openshift.UnionOptions) *operator {
	op := &operator{T: t, FakeClock: clocktesting.NewFakeClock(start)}
	op.restart(o)
	return op
}

func (op *operator) restart(o openshift.UnionOptions) {
	o.Clock = op.FakeClock
	var err error
	op.union, err = openshift.NewUnion(o)
	require.NoError(op, err)
}

func (op *operator) set(name string, status operatorv1.ConditionStatus, reason, message string) {
	c := operatorv1.OperatorCondition{Type: name, Status: status, Reason: reason, Message: message, LastTransitionTime: metav1.NewTime(op.Now().Truncate(time.Second))}
	for i, old := range op.report.Conditions {
		if old.Type == name {
			if old.Status == status {
				c.LastTransitionTime = old.LastTransitionTime
			}
			op.report.Conditions[i] = c
			return
		}
	}
	op.report.Conditions = append(op.report.Conditions, c)
}

// sync applies the report, and checks that a second pass has nothing to add.
func (op *operator) sync() merge.Result {
	op.Helper()
	result, err := op.union.Apply(&op.co, op.report)
	require.NoError(op, err)
	again, err := op.union.Apply(&op.co, op.report)
	require.NoError(op, err)
	require.False(op, again.Changed)
	return result
}

func (op *operator) says(t conditions.Type) string { return says(&op.co, t) }

func says(co *configv1.ClusterOperator, t conditions.Type) string {
	for _, c := range co.Status.Conditions {
		if string(c.Type) == t.String() {
			return fmt.Sprintf("%s %s|%s", c.Status, c.Reason, c.Message)
		}
	}
	return ""
}

func TestUnionWording(t *testing.T) {
	type input = [4]string
	tests := map[string]struct {
		inputs []input
		want   string
	}{
		"no inputs":        {[]input{{"Other", "True"}}, "Unknown NoData|"},
		"all is well":      {[]input{{"ADegraded", "False", "Fine"}}, "False AsExpected|All is well"},
		"healthy messages": {[]input{{"BDegraded", "False", "", "b"}, {"ADegraded", "False", "", "a"}}, "False AsExpected|ADegraded: a\nBDegraded: b"},
		"bad inputs only": {
			[]input{{"BDegraded", "True", "Down", "x\ny\nx"}, {"ADegraded", "Unknown", "", "x"}, {"CDegraded", "False", "Fine", "c"}},
			"True A::B_Down|ADegraded: x\nBDegraded: x\nBDegraded: y",
		},
		"only unknown":    {[]input{{"ADegraded", "Unknown", "Pending"}}, "Unknown A_Pending|"},
		"illegal status":  {[]input{{"ADegraded", "maybe"}}, "Unknown A|"},
		"bare type":       {[]input{{"Degraded", "True", "sync-error"}}, "True _sync-error|"},
		"no reason":       {[]input{{"Degraded", "True"}}, "True |"},
		"multi-line key":  {[]input{{"ADegraded", "True", "", "-----BEGIN KEY-----\nFAKE\n-----END KEY-----"}}, "True A|ADegraded: [redacted]"},
		"duplicate input": {[]input{{"ADegraded", "True", "X"}, {"ADegraded", "False", "Y"}}, "True A_X|"},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			op := newOperator(t, openshift.UnionOptions{})
			for _, in := range tt.inputs {
				op.report.Conditions = append(op.report.Conditions, operatorv1.OperatorCondition{
					Type: in[0], Status: operatorv1.ConditionStatus(in[1]), Reason: in[2], Message: in[3], LastTransitionTime: metav1.NewTime(start.Add(-time.Hour)),
				})
			}
			op.sync()
			assert.Equal(t, tt.want, op.says(openshift.Degraded))
			slices.Reverse(op.report.Conditions)
			assert.False(t, op.sync().Changed)
		})
	}
}

func TestUnionGraceAndRecovery(t *testing.T) {
	options := openshift.UnionOptions{GraceFor: map[string]time.Duration{"SyncDegraded": 3 * time.Second, "StorageDegraded": 5 * time.Minute}}
	op := newOperator(t, options)
	op.set("SyncDegraded", "True", "Slow", "")
	assert.Equal(t, 3*time.Second, op.sync().RequeueAfter)
	assert.Equal(t, "False AsExpected|Failure pending, within its grace period: SyncDegraded=True", op.says(openshift.Degraded))
	op.Step(50 * time.Millisecond)
	op.set("SyncDegraded", "False", "", "")
	assert.Zero(t, op.sync().RequeueAfter)

	op.SetTime(start.Add(time.Minute))
	op.set("StorageDegraded", "True", "Full", "disk full")
	op.sync()
	op.Step(4 * time.Minute)
	op.restart(options)
	assert.Equal(t, time.Minute, op.sync().RequeueAfter)
	assert.Equal(t, "False AsExpected|Failure pending, within its grace period: StorageDegraded=True\nStorageDegraded: disk full", op.says(openshift.Degraded))

	op.Step(time.Minute)
	result := op.sync()
	assert.Equal(t, "True Storage_Full|StorageDegraded: disk full", op.says(openshift.Degraded))
	require.Len(t, result.Transitions, 1)
	assert.Equal(t, "Storage_Full", result.Transitions[0].To.Reason)
	assert.Equal(t, op.Now(), op.co.Status.Conditions[0].LastTransitionTime.Time)

	op.Step(time.Minute)
	op.set("StorageDegraded", "False", "", "")
	assert.Equal(t, time.Minute, op.sync().RequeueAfter)
	assert.Equal(t, "True Storage_Full|Recovering; the last failure was:\nStorageDegraded: disk full", op.says(openshift.Degraded))
	op.Step(time.Minute)
	assert.Zero(t, op.sync().RequeueAfter)
	assert.Equal(t, "False AsExpected|All is well", op.says(openshift.Degraded))
}

func TestUnionSkipsGrace(t *testing.T) {
	op := newOperator(t, openshift.UnionOptions{AvailableGrace: time.Minute})
	op.set("WebAvailable", "False", "Down", "")
	op.set("SpecDegraded", "True", "InvalidSpec", "")
	op.sync()
	assert.Equal(t, "False Web_Down|", op.says(openshift.Available), "there is no True to hold")
	assert.Equal(t, "True Spec_InvalidSpec|", op.says(openshift.Degraded), "the reason is terminal")

	op.Step(time.Second)
	op.set("WebAvailable", "True", "", "")
	op.sync()
	op.Step(time.Hour)
	op.set("WebAvailable", "False", "Down", "")
	assert.Equal(t, time.Minute, op.sync().RequeueAfter)
	assert.Contains(t, op.says(openshift.Available), "True AsExpected|Failure pending")
}

func TestUnionTimesAnUndatedInputFromFirstSight(t *testing.T) {
	op := newOperator(t, openshift.UnionOptions{})
	op.report.Conditions = []operatorv1.OperatorCondition{{Type: "ADegraded", Status: "True"}}
	assert.Equal(t, 2*time.Minute, op.sync().RequeueAfter)
	op.Step(2 * time.Minute)
	op.sync()
	assert.Equal(t, "True A|", op.says(openshift.Degraded))
}

func TestUnionRemembersFlapping(t *testing.T) {
	degradedShare := func(fails func(i int) bool) float64 {
		op, degraded := newOperator(t, openshift.UnionOptions{}), 0.0
		for i := range 360 {
			op.set("ProbeDegraded", map[bool]operatorv1.ConditionStatus{true: "True", false: "False"}[fails(i)], "", "")
			op.set(fmt.Sprint("New", i/10, "Degraded"), "False", "", "") // a new input must not wipe the memory
			if op.sync(); strings.HasPrefix(op.says(openshift.Degraded), "True") {
				degraded++
			}
			op.Step(10 * time.Second)
		}
		return degraded / 360
	}
	assert.Zero(t, degradedShare(func(i int) bool { return i%10 == 0 }))
	assert.Greater(t, degradedShare(func(i int) bool { return i%5 != 0 }), 0.9)
}

func TestUnionCausesNoHotLoop(t *testing.T) {
	op := newOperator(t, openshift.UnionOptions{DegradedGrace: -1})
	writes := func(message string) (n int, last merge.Result) {
		for i := range 200 {
			op.set("ADegraded", "True", "", fmt.Sprint(message, i))
			if last = op.sync(); last.Changed {
				n++
			}
		}
		return n, last
	}
	n, _ := writes("request id: a")
	assert.Equal(t, 1, n)
	n, last := writes("attempt ")
	assert.Less(t, n, 10)
	op.Step(last.RequeueAfter)
	op.sync()
	assert.Equal(t, "True A|ADegraded: attempt 199", op.says(openshift.Degraded))
}

func TestUnionIsBounded(t *testing.T) {
	op := newOperator(t, openshift.UnionOptions{DegradedGrace: -1})
	op.set("ADegraded", "True", "", strings.Repeat("é", 50_000))
	op.set("BDegraded", "True", "", "short")
	op.sync()
	assert.True(t, strings.HasSuffix(op.co.Status.Conditions[0].Message, "[truncated]\nBDegraded: short"))

	for i := range 400 {
		op.set(fmt.Sprintf("C%03dDegraded", i), "True", "TwentyCharactersLong", strings.Repeat("x", 200))
	}
	op.sync()
	got := op.co.Status.Conditions[0]
	assert.LessOrEqual(t, len(got.Reason), 1024)
	assert.LessOrEqual(t, len(got.Message), 32768)
	assert.True(t, strings.HasSuffix(got.Reason, fmt.Sprintf("Long::And%dMore", 402-strings.Count(got.Reason, "::"))), got.Reason)
	assert.True(t, strings.HasSuffix(got.Message, fmt.Sprintf("\nand %d more", 402-strings.Count(got.Message, "\n"))))
}

func TestUnionIgnoresRetiredInputsAndKeepsForeignConditions(t *testing.T) {
	op := newOperator(t, openshift.UnionOptions{Retired: []string{"OldSyncDegraded"}})
	op.set("OldSyncDegraded", "True", "", "")
	op.set("SyncDegraded", "False", "", "")
	op.Step(time.Hour)
	cached := []configv1.ClusterOperatorStatusCondition{{Type: "Disabled", Status: "False", Reason: "as it is"}, {Type: "Degraded", Status: "True", Reason: "OldSync"}}
	op.co.Status.Conditions = cached
	op.sync()
	assert.Equal(t, "False AsExpected|All is well", op.says(openshift.Degraded))
	assert.Equal(t, cached[0], op.co.Status.Conditions[0])
	assert.Equal(t, "OldSync", cached[1].Reason, "the stored array may be a cache's")
}

func TestUnionUnmanaged(t *testing.T) {
	op := newOperator(t, openshift.UnionOptions{})
	op.set("WebAvailable", "True", "", "")
	op.set("WebDegraded", "True", "", "")
	op.report.Unmanaged, op.report.Versions = true, map[string]string{"operator": "1"}
	assert.Len(t, op.sync().Transitions, 5)
	assert.Equal(t, "Unknown Unmanaged|", op.says(openshift.Available))
	assert.Empty(t, op.co.Status.Versions)

	op.report.Unmanaged = false
	assert.Equal(t, 2*time.Minute, op.sync().RequeueAfter, "having been unmanaged is not having been degraded")
}

func TestUnionReportsAVersionOnceRolledOut(t *testing.T) {
	op := newOperator(t, openshift.UnionOptions{})
	versions := []configv1.OperandVersion{{Name: "operator", Version: "1"}, {Name: "web", Version: "1"}}
	related := []configv1.ObjectReference{{Resource: "namespaces", Name: "b"}, {Resource: "namespaces", Name: "a"}}
	op.co.Status.Versions, op.co.Status.RelatedObjects = versions, related
	op.report.Versions = map[string]string{"operator": "2", "web": ""}
	for _, step := range []func(){
		func() {},
		func() { op.set("WebAvailable", "False", "", "") },
		func() { op.set("WebAvailable", "True", "", ""); op.set("WebProgressing", "True", "", "") },
		func() { op.set("WebProgressing", "False", "", ""); op.set("WebDegraded", "True", "Stuck", "") },
	} {
		step()
		op.sync()
		assert.Equal(t, "1", op.co.Status.Versions[0].Version)
	}
	op.set("WebDegraded", "False", "", "")
	op.set("WebUpgradeable", "False", "", "")
	op.sync()
	assert.Equal(t, []configv1.OperandVersion{{Name: "operator", Version: "2"}, {Name: "web", Version: "1"}}, op.co.Status.Versions)
	assert.Equal(t, "1", versions[0].Version, "the stored array may be a cache's")
	assert.Equal(t, related, op.co.Status.RelatedObjects)

	op.report.RelatedObjects = []configv1.ObjectReference{related[1], related[0], related[1]}
	assert.False(t, op.sync().Changed)
	op.report.RelatedObjects = related[:1]
	assert.True(t, op.sync().Changed)
	assert.Equal(t, related[:1], op.co.Status.RelatedObjects)
}

func TestUnionReportsTheFirstVersionOfADegradedOperator(t *testing.T) {
	op := newOperator(t, openshift.UnionOptions{DegradedGrace: -1})
	op.report.Versions = map[string]string{"operator": "1"}
	op.set("UploadDegraded", "True", "", "")
	op.set("WebAvailable", "False", "", "")
	op.sync()
	assert.Empty(t, op.co.Status.Versions)

	op.set("WebAvailable", "True", "", "")
	op.sync()
	assert.Equal(t, []configv1.OperandVersion{{Name: "operator", Version: "1"}}, op.co.Status.Versions)

	op.report.Versions = map[string]string{"operator": "2", "web": "2"}
	op.sync()
	assert.Equal(t, []configv1.OperandVersion{{Name: "operator", Version: "1"}, {Name: "web", Version: "2"}}, op.co.Status.Versions)
}

func TestUnionMisuse(t *testing.T) {
	_, err := openshift.NewUnion(openshift.UnionOptions{GraceFor: map[string]time.Duration{"SyncDegarded": time.Second}})
	assert.ErrorContains(t, err, `openshift: GraceFor names "SyncDegarded"`)
	_, err = openshift.NewUnion(openshift.UnionOptions{AvailableGrace: 1 << 62})
	assert.ErrorContains(t, err, "openshift: AvailableGrace")
	_, err = new(openshift.Union).Apply(&configv1.ClusterOperator{}, openshift.Report{})
	assert.ErrorContains(t, err, "NewUnion")
	union := newOperator(t, openshift.UnionOptions{}).union
	_, err = union.Apply(nil, openshift.Report{})
	assert.ErrorContains(t, err, "ClusterOperator")
	_, err = union.Publish(t.Context(), nil, nil, openshift.Report{})
	assert.ErrorContains(t, err, "needs a Publisher")
}

func BenchmarkScaleUnion(b *testing.B) {
	for _, n := range []int{200, 2000} {
		union, err := openshift.NewUnion(openshift.UnionOptions{})
		require.NoError(b, err)
		var report openshift.Report
		for i := range n {
			c := operatorv1.OperatorCondition{Type: fmt.Sprint("C", i, "Degraded"), Status: "False", LastTransitionTime: metav1.NewTime(start)}
			if i%10 == 0 {
				c.Status, c.Reason, c.Message = "True", "Timeout", "no answer"
			}
			report.Conditions = append(report.Conditions, c)
		}
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) {
			b.ReportAllocs()
			var co configv1.ClusterOperator
			for b.Loop() {
				if _, err := union.Apply(&co, report); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestUnionLeavesOutAnInputThatSaysOnlyItsTimers(t *testing.T) {
	op := newOperator(t, openshift.UnionOptions{})
	op.set("WebDegraded", "False", "AsExpected", "Timers of WebReady: failing since 2025-03-01T10:00:00Z")
	op.sync()
	assert.Contains(t, op.says(openshift.Degraded), "All is well")
}
