package openshift_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions/openshift"
)

func (op *operator) isDegraded() bool { return strings.HasPrefix(op.says(openshift.Degraded), "True") }

func (op *operator) fails(name string, failing bool) {
	if failing {
		op.set(name, operatorv1.ConditionTrue, "Down", "")
	} else {
		op.set(name, operatorv1.ConditionFalse, "", "")
	}
}

// degradesAfter syncs every ten seconds, and returns how long Degraded took to turn True. It gives up after an hour.
func (op *operator) degradesAfter(before func(elapsed time.Duration)) (elapsed time.Duration) {
	for ; elapsed < time.Hour; elapsed += 10 * time.Second {
		before(elapsed)
		if op.sync(); op.isDegraded() {
			break
		}
		op.Step(10 * time.Second)
	}
	return elapsed
}

func TestUnionTakesInputsThatAreBadInTurnForOneOutage(t *testing.T) {
	for name, tt := range map[string]struct {
		options openshift.UnionOptions
		gap     time.Duration
		want    time.Duration
	}{
		"one grace":          {want: 2 * time.Minute},
		"the longest grace":  {options: openshift.UnionOptions{GraceFor: map[string]time.Duration{"C1Degraded": 5 * time.Minute}}, want: 5 * time.Minute},
		"healthy in between": {gap: 10 * time.Second, want: time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			op := newOperator(t, tt.options)
			assert.Equal(t, tt.want, op.degradesAfter(func(elapsed time.Duration) {
				for i := range 10 {
					op.fails(fmt.Sprint("C", i, "Degraded"), int(elapsed/time.Minute)%10 == i && elapsed%time.Minute >= tt.gap)
				}
			}))
		})
	}
}

func TestUnionKeepsTheFirstTimeOfARestampedInput(t *testing.T) {
	op := newOperator(t, openshift.UnionOptions{})
	restamp := func(failing bool) {
		op.fails("ADegraded", failing)
		op.report.Conditions[0].LastTransitionTime = metav1.NewTime(op.Now().Add(-2 * time.Second))
	}
	assert.Equal(t, 2*time.Minute, op.degradesAfter(func(time.Duration) { restamp(true) }))

	op.restart(openshift.UnionOptions{})
	for range 7 {
		op.sync()
		require.True(t, op.isDegraded())
		op.Step(10 * time.Second)
		restamp(false)
	}
	op.sync()
	assert.False(t, op.isDegraded(), "stamps do not prolong the recovery")
}

func TestUnionOnAClockThatStepsBack(t *testing.T) {
	for _, back := range []time.Duration{5 * time.Second, time.Minute, time.Hour} {
		t.Run(back.String(), func(t *testing.T) {
			op := newOperator(t, openshift.UnionOptions{})
			op.fails("ADegraded", true)
			op.sync()
			op.Step(30 * time.Second)
			op.sync()
			op.Step(-back)
			assert.Equal(t, 90*time.Second, op.degradesAfter(func(time.Duration) {}))

			op.Step(-back)
			op.sync()
			assert.True(t, op.isDegraded())
			op.fails("ADegraded", false)
			assert.Equal(t, time.Minute, op.sync().RequeueAfter)
		})
	}
}

func TestUnionRemembersBetweenPassesAnHourApart(t *testing.T) {
	op := newOperator(t, openshift.UnionOptions{})
	op.report.Conditions = []operatorv1.OperatorCondition{{Type: "ADegraded", Status: "True"}}
	op.sync()
	op.Step(time.Hour)
	op.sync()
	assert.True(t, op.isDegraded())
}

func TestUnionRestartDuringFlappingTakesNoAlarmBack(t *testing.T) {
	for _, options := range []openshift.UnionOptions{{}, {DegradedRecovery: -1}} {
		for restartAt := 60; restartAt < 65; restartAt++ {
			if options.DegradedRecovery < 0 && restartAt%5 == 0 {
				continue // An input that recovered during the restart leaves no trace of flapping, and there is no recovery period to bridge that.
			}
			op := newOperator(t, options)
			for i := range 120 {
				if i == restartAt {
					op.restart(options)
				}
				op.fails("ProbeDegraded", i%5 != 0)
				if op.sync(); i >= 30 {
					require.True(t, op.isDegraded(), "%+v: pass %d, with a restart at %d", options, i, restartAt)
				}
				op.Step(10 * time.Second)
			}
			op.fails("ProbeDegraded", false)
			op.sync()
			op.Step(5 * time.Minute)
			op.sync()
			assert.False(t, op.isDegraded())
		}
	}
}

func TestUnionWritesATextThatIsAlwaysNewEverLessOften(t *testing.T) {
	op := newOperator(t, openshift.UnionOptions{DegradedGrace: -1})
	var writes []time.Time
	for i := range 3600 {
		op.set("ADegraded", "True", "", fmt.Sprint("attempt ", i))
		result, err := op.union.Apply(&op.co, op.report) // The second pass of sync would show the text holding still.
		require.NoError(t, err)
		if result.Changed {
			writes = append(writes, op.Now())
		} else if last := writes[len(writes)-1]; last.Sub(start) > 15*time.Minute {
			require.Equal(t, last.Add(10*time.Minute), op.Now().Add(result.RequeueAfter))
		}
		op.Step(time.Second)
	}
	assert.Less(t, len(writes), 15)
	assert.Equal(t, 10*time.Minute, writes[len(writes)-1].Sub(writes[len(writes)-2]))

	for i := range 20 {
		op.set("ADegraded", "True", "", fmt.Sprint(i, " of 20"))
		op.sync()
		op.Step(30 * time.Second)
		op.sync()
		require.Equal(t, fmt.Sprint("True A|ADegraded: ", i, " of 20"), op.says(openshift.Degraded), "a text that holds still shows")
	}
}

func TestUnionWritesOneChangingFaultOnceForAllConditions(t *testing.T) {
	op := newOperator(t, openshift.UnionOptions{})
	writes := 0
	for i := range 360 {
		op.set("ADegraded", "True", "", fmt.Sprint("attempt ", i))
		op.set("AAvailable", "False", "", fmt.Sprint("attempt ", i))
		result, err := op.union.Apply(&op.co, op.report)
		require.NoError(t, err)
		if result.Changed {
			writes++
		}
		op.Step(10 * time.Second)
	}
	assert.LessOrEqual(t, writes, 15)
}

func TestUnionTakesARemovedInputForARecoveredOne(t *testing.T) {
	// only leaves a healthy input and the named failing ones in the report.
	only := func(op *operator, names ...string) {
		op.report.Conditions = slices.DeleteFunc(op.report.Conditions, func(c operatorv1.OperatorCondition) bool {
			return c.Status == operatorv1.ConditionTrue && !slices.Contains(names, c.Type)
		})
		op.fails("SteadyDegraded", false)
		for _, name := range names {
			op.fails(name, true)
		}
	}
	op := newOperator(t, openshift.UnionOptions{})
	assert.Equal(t, 2*time.Minute, op.degradesAfter(func(elapsed time.Duration) {
		only(op, fmt.Sprint("C", int(elapsed/time.Minute), "Degraded"))
	}), "in turn")

	only(op)
	assert.Equal(t, time.Minute, op.sync().RequeueAfter, "recovery")
	op.restart(openshift.UnionOptions{})
	op.Step(10 * time.Second)
	op.sync()
	assert.True(t, op.isDegraded(), "restart")

	op = newOperator(t, openshift.UnionOptions{})
	assert.Equal(t, 150*time.Second, op.degradesAfter(func(elapsed time.Duration) {
		if elapsed%time.Minute == 0 {
			only(op)
		} else {
			only(op, "ADegraded")
		}
	}), "flapping")
}
