package openshift

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/reasons"
)

// The cluster-version operator's reasons for Failing, for one operator and for several.
const (
	ClusterOperatorNotAvailable  reasons.Reason = "ClusterOperatorNotAvailable"
	ClusterOperatorsNotAvailable reasons.Reason = "ClusterOperatorsNotAvailable"
	ClusterOperatorDegraded      reasons.Reason = "ClusterOperatorDegraded"
	ClusterOperatorsDegraded     reasons.Reason = "ClusterOperatorsDegraded"
)

// Severity says how bad a cluster's trouble is. Higher is worse.
type Severity int

// The severities, from best to worst.
const (
	SeverityNone        Severity = iota // nothing is wrong
	SeverityUnknown                     // nothing is known to be wrong, but not all could be seen
	SeverityPeripheral                  // every operator works, but something else failed, such as a manifest
	SeverityDegraded                    // an operator is degraded
	SeverityUnavailable                 // an operator is not available
)

// String returns the name without its prefix.
func (s Severity) String() string {
	names := [...]string{"None", "Unknown", "Peripheral", "Degraded", "Unavailable"}
	if s < 0 || int(s) >= len(names) {
		return fmt.Sprintf("Severity(%d)", int(s))
	}
	return names[s]
}

// ClusterFailing builds a ClusterVersion's Failing condition from the cluster's
// operators and any other errors, and says how bad it is. Failing=True is no
// measure by itself: it stands for a lost API server as for an alert rule that
// would not apply. The reason and the severity are those of the worst cause,
// and the message lists the causes from the worst down.
//
// It is Unknown when nothing fails but an operator does not say whether it is
// available or whether it is degraded, an error means "could not look", or there
// are no operators.
func ClusterFailing(operators []configv1.ClusterOperator, errs ...error) (metav1.Condition, Severity) {
	var down, degraded, silent finding
	for i := range operators {
		co := &operators[i]
		available, harmed := find(co, Available), find(co, Degraded)
		switch {
		case available.Status == configv1.ConditionFalse:
			down.add(co.Name, available)
		case harmed.Status == configv1.ConditionTrue:
			degraded.add(co.Name, harmed)
		case available.Status != configv1.ConditionTrue:
			silent.add(co.Name, available)
		case harmed.Status != configv1.ConditionFalse:
			silent.add(co.Name, harmed)
		}
	}
	other := conditions.Failing.FromError(errors.Join(errs...))

	const maxOther = 8000
	parts := []string{
		down.describe("not available"), degraded.describe("degraded"),
		redact.Bounded(other.Message, maxOther), silent.describe("in an unknown state"),
	}
	message := strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n")
	switch {
	case len(down.names) > 0:
		return conditions.Failing.True(number(down, ClusterOperatorNotAvailable, ClusterOperatorsNotAvailable), message), SeverityUnavailable
	case len(degraded.names) > 0:
		return conditions.Failing.True(number(degraded, ClusterOperatorDegraded, ClusterOperatorsDegraded), message), SeverityDegraded
	case other.Status == metav1.ConditionTrue:
		return conditions.Failing.True(reasons.Reason(other.Reason), message), SeverityPeripheral
	case other.Status == metav1.ConditionUnknown:
		return conditions.Failing.Unknown(reasons.Reason(other.Reason), message), SeverityUnknown
	case len(silent.names) > 0:
		return conditions.Failing.Unknown(reasons.NotYetObserved, message), SeverityUnknown
	case len(operators) == 0:
		return conditions.Failing.Unknown(reasons.NotYetObserved, "There are no cluster operators"), SeverityUnknown
	default:
		return other, SeverityNone
	}
}

// finding is the operators that are in one kind of trouble, and what each says.
type finding struct{ names, details []string }

func (f *finding) add(name string, c configv1.ClusterOperatorStatusCondition) {
	const maxDetail = 900
	f.names = append(f.names, name)
	if said := strings.Trim(c.Reason+": "+c.Message, ": "); said != "" {
		f.details = append(f.details, text.OneLine(redact.Bounded("* "+name+": "+said, maxDetail)))
	}
}

func (f *finding) describe(state string) string {
	const maxDetails = 5
	if len(f.names) == 0 {
		return ""
	}
	slices.Sort(f.details)
	headline := fmt.Sprintf(number(*f, "Cluster operator %s is %s", "Cluster operators %s are %s"), conditions.Names(f.names...), state)
	return strings.Join(append([]string{headline}, f.details[:min(len(f.details), maxDetails)]...), "\n")
}

func number[T any](f finding, one, several T) T {
	if len(f.names) == 1 {
		return one
	}
	return several
}

// find returns co's condition of type t, or the zero condition.
func find(co *configv1.ClusterOperator, t conditions.Type) configv1.ClusterOperatorStatusCondition {
	for _, c := range co.Status.Conditions {
		if string(c.Type) == t.String() {
			return c
		}
	}
	return configv1.ClusterOperatorStatusCondition{}
}
