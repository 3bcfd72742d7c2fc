package lint_test

import (
	"errors"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"pgregory.net/rapid"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/internal/test/testenv"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

var outcomes = []error{
	nil, nil, nil,
	errors.New(""),
	errors.New("GET https://app:FAKEPASS@db.example.com/?token=FAKE123: request id: 11111111-1111-4111-8111-111111111111"),
	errors.New("password="),
	reasons.Reason("A_X::B_Y").Errorf("two\ncauses \x1b[31m"),
	reasons.Reason("not legal!").Errorf("%040000d", 1),
	reasons.LoadBalancerPending.Errorf("no address since 2025-03-01T09:00:00Z (uid 11111111-1111-4111-8111-111111111111)"),
	reasons.ObservationFailed.Errorf("cannot list"),
	reasons.InvalidSpec.Errorf("port 0"),
}

func TestOwnPoliciesRaiseNoError(t *testing.T) {
	testenv.Slow(t)
	const (
		balancer conditions.Positive = "LoadBalancerReady"
		api      conditions.Positive = "APIHealthy"
		misnamed conditions.Positive = "RecoveredFromFailure"
		sync     conditions.Negative = "SyncDegraded"
	)
	builders := []func(error) metav1.Condition{balancer.FromError, api.FromError, misnamed.FromError, sync.FromError, conditions.Upgradeable.FromError}
	rapid.Check(t, func(t *rapid.T) {
		period := func() time.Duration {
			return rapid.SampledFrom([]time.Duration{0, time.Minute, 5 * time.Minute}).Draw(t, "period")
		}
		clock := clocktesting.NewFakeClock(now)
		policy := merge.Policy{Clock: clock, Rollups: merge.ReadyRollups(period()), Leaves: []merge.Leaf{
			{Type: balancer, Deadline: period()},
			{Type: api, KeepLastKnown: period(), BlockedBy: []conditions.Type{balancer}},
			{Type: misnamed}, {Type: sync}, {Type: conditions.Upgradeable},
		}}
		if rapid.Bool().Draw(t, "own roll-ups") {
			policy.Rollups = nil
			for _, typ := range []conditions.Type{
				conditions.Available, conditions.Progressing, conditions.Degraded, conditions.Ready, conditions.Reconciling, conditions.Stalled,
			} {
				policy.Rollups = append(policy.Rollups, merge.Rollup{Type: typ, Grace: period(), Recovery: period()})
			}
		}
		merger, err := merge.New(policy)
		require.NoError(t, err)
		job := &Job{ObjectMeta: metav1.ObjectMeta{Name: "a", Generation: 3}}
		for range 15 {
			clock.Step(time.Duration(rapid.IntRange(0, 200).Draw(t, "seconds")) * time.Second)
			job.Generation = max(1, job.Generation+rapid.SampledFrom([]int64{0, 0, 0, 1, -2}).Draw(t, "edit or restore"))
			var observed []metav1.Condition
			for _, build := range builders {
				if i := rapid.IntRange(-2, len(outcomes)-1).Draw(t, "outcome"); i >= 0 {
					observed = append(observed, build(outcomes[i]))
				}
			}
			_, err := merger.Apply(job, observed...)
			require.NoError(t, err)
			requireNoError(t, job, lint.Options{Now: clock.Now(), Profile: rapid.SampledFrom(profiles).Draw(t, "profile")})
		}
	})
}

func TestOpenShiftConventionsRaiseNoError(t *testing.T) {
	testenv.Slow(t)
	const serving, rolledOut conditions.Positive = "Serving", "RolledOut"
	rapid.Check(t, func(t *rapid.T) {
		clock := clocktesting.NewFakeClock(now)
		policy := openshift.Policy(openshift.Leaves{Available: []merge.Leaf{{Type: serving}}, Progressing: []merge.Leaf{{Type: rolledOut}}})
		policy.Clock = clock
		merger, err := merge.New(policy)
		require.NoError(t, err)
		union, err := openshift.NewUnion(openshift.UnionOptions{Clock: clock})
		require.NoError(t, err)
		outcome := func() error { return rapid.SampledFrom(outcomes).Draw(t, "outcome") }
		operators := make([]configv1.ClusterOperator, 2)
		for range 8 {
			clock.Step(time.Duration(rapid.IntRange(0, 200).Draw(t, "seconds")) * time.Second)
			_, err = merger.Apply(&operators[0], serving.FromError(outcome()), rolledOut.FromError(outcome()))
			require.NoError(t, err)
			var report openshift.Report
			for _, c := range []metav1.Condition{
				conditions.Negative("ADegraded").FromError(outcome()), conditions.Negative("BDegraded").FromError(outcome()),
				conditions.Positive("AAvailable").FromError(outcome()), conditions.Positive("AUpgradeable").FromError(outcome()),
			} {
				report.Conditions = append(report.Conditions, operatorv1.OperatorCondition{
					Type: c.Type, Status: operatorv1.ConditionStatus(c.Status), Reason: c.Reason, Message: c.Message,
				})
			}
			_, err = union.Apply(&operators[1], report)
			require.NoError(t, err)
			requireNoError(t, &operators[0], lint.Options{Now: clock.Now()})
			requireNoError(t, &operators[1], lint.Options{Now: clock.Now()})
			failing, _ := openshift.ClusterFailing(operators, outcome())
			failing.LastTransitionTime = metav1.NewTime(now)
			requireNoError(t, []metav1.Condition{failing}, lint.Options{Now: clock.Now(), Kind: "ClusterVersion"})
		}
	})
}

func requireNoError(t *rapid.T, subject any, o lint.Options) {
	findings, err := lint.Check(subject, o)
	require.NoError(t, err)
	for _, f := range findings {
		require.NotEqual(t, lint.Error, f.Level, "%v", f)
	}
}
