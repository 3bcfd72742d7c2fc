package openshift

import (
	"maps"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/reasons"
)

func (u *Union) setVersions(co *configv1.ClusterOperator, r Report) (changed bool) {
	hasBad := func(t conditions.Type) bool { return len(badOf(t, u.inputsOf(t, r.Conditions))) > 0 }
	if len(u.inputsOf(Available, r.Conditions)) == 0 || hasBad(Available) || hasBad(Progressing) {
		return false
	}
	degraded := hasBad(Degraded)
	for _, name := range slices.Sorted(maps.Keys(r.Versions)) {
		// A roll-out that is stuck may show only as Degraded, but openshift/api asks every available operator for a version.
		hasVersion := versionOf(co, name) != ""
		if !degraded || !hasVersion {
			changed = SetVersion(co, name, r.Versions[name], nil) || changed
		}
	}
	return changed
}

// withPendingVersion returns the report's conditions, with one that is Progressing if no other is and a version is yet to be reported.
func (u *Union) withPendingVersion(co *configv1.ClusterOperator, r Report) []operatorv1.OperatorCondition {
	pending := CheckVersion(co, "operator", r.Release)
	for _, name := range slices.Sorted(maps.Keys(r.Versions)) {
		if pending == nil && versionOf(co, name) != "" {
			pending = CheckVersion(co, name, r.Versions[name])
		}
	}
	c := operatorv1.OperatorCondition{Type: "Version" + Progressing.String(), Status: operatorv1.ConditionFalse}
	switch {
	case pending == nil && r.Release == "", len(badOf(Progressing, u.inputsOf(Progressing, r.Conditions))) > 0:
		return r.Conditions
	case pending != nil:
		c.Status, c.Reason, c.Message = operatorv1.ConditionTrue, string(reasons.RollingOut), pending.Error()
		bad := slices.Concat(badOf(Available, u.inputsOf(Available, r.Conditions)), badOf(Degraded, u.inputsOf(Degraded, r.Conditions)))
		if len(bad) > 0 {
			c.Message += "; held back by " + statusesOf(bad)
		}
	}
	return append(slices.Clip(r.Conditions), c)
}

// hasStalled reports whether an input that progressing names has stopped because it fails: FooProgressing, for FooDegraded.
func (u *Union) hasStalled(progressing metav1.Condition, all []operatorv1.OperatorCondition) bool {
	failing := namesIn(progressing.Reason, Degraded.String())
	return slices.ContainsFunc(badOf(Degraded, u.inputsOf(Degraded, all)), func(c operatorv1.OperatorCondition) bool { return failing[c.Type] })
}
