package openshift

import (
	"maps"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/reasons"
)

// setVersions reports the wanted versions that the inputs no longer hold back.
func (u *Union) setVersions(co *configv1.ClusterOperator, r Report, now time.Time) (changed bool) {
	hasBad := func(t conditions.Type) bool { return len(u.badInputs(t, r.Conditions)) > 0 }
	isRolledOut := len(u.inputsOf(Available, r.Conditions)) > 0 && !hasBad(Available) && !hasBad(Progressing)
	isOverdue := holdLeft(co, now) <= 0
	for _, name := range slices.Sorted(maps.Keys(r.Versions)) {
		// A roll-out that is stuck may show only as Degraded, but openshift/api asks every
		// available operator for a version.
		if isOverdue || isRolledOut && (!hasBad(Degraded) || versionOf(co, name) == "") {
			changed = SetVersion(co, name, r.Versions[name], nil) || changed
		}
	}
	return changed
}

// holdLeft returns how much longer a version may be held back. Progressing or Available
// shows that for as long as it lasts, so their stored times count it, also after a restart.
func holdLeft(co *configv1.ClusterOperator, now time.Time) time.Duration {
	left := progressDeadline
	for _, t := range []conditions.Type{Progressing, Available} {
		c, _ := conditions.Get(co, t)
		since := valid.Usable(c.LastTransitionTime.Time, now)
		isIdle := c.Status == t.HealthyStatus() || c.Reason == unmanaged || c.Reason == noData && t == Progressing
		if !isIdle && !since.IsZero() {
			left = min(left, progressDeadline-now.Sub(since))
		}
	}
	return left
}

// holdsVersion reports whether a wanted version is not reported yet.
func holdsVersion(co *configv1.ClusterOperator, r Report) bool {
	for name, version := range r.Versions {
		if name != "" && CheckVersion(co, name, version) != nil {
			return !r.Unmanaged
		}
	}
	return false
}

// withPendingVersion returns the report's conditions, with one that is Progressing if no other is
// and a version is yet to be reported.
func (u *Union) withPendingVersion(co *configv1.ClusterOperator, r Report) []operatorv1.OperatorCondition {
	pending := CheckVersion(co, "operator", r.Release)
	for _, name := range slices.Sorted(maps.Keys(r.Versions)) {
		if pending == nil && versionOf(co, name) != "" {
			pending = CheckVersion(co, name, r.Versions[name])
		}
	}
	c := operatorv1.OperatorCondition{Type: "Version" + Progressing.String(), Status: operatorv1.ConditionFalse}
	switch {
	case pending == nil && r.Release == "", len(u.badInputs(Progressing, r.Conditions)) > 0:
		return r.Conditions
	case pending != nil:
		c.Status, c.Reason, c.Message = operatorv1.ConditionTrue, string(reasons.RollingOut), pending.Error()
		bad := slices.Concat(u.badInputs(Available, r.Conditions), u.badInputs(Degraded, r.Conditions))
		if len(bad) > 0 {
			c.Message += "; held back by " + statusesOf(bad)
		}
	}
	return append(slices.Clip(r.Conditions), c)
}

// hasStalled reports whether an input that Progressing's reason names has stopped because it fails:
// FooProgressing, for FooDegraded.
func (u *Union) hasStalled(reason string, all []operatorv1.OperatorCondition) bool {
	failing := namesIn(reason, Degraded.String())
	return slices.ContainsFunc(u.badInputs(Degraded, all), func(c operatorv1.OperatorCondition) bool {
		return failing[c.Type]
	})
}

func (u *Union) badInputs(t conditions.Type, all []operatorv1.OperatorCondition) []operatorv1.OperatorCondition {
	return badOf(t, u.inputsOf(t, all))
}
