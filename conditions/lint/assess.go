package lint

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/reasons"
)

// Health is what a status says of its object.
type Health string

// The healths, from best to worst.
const (
	// Healthy means that something says all is well, and nothing says otherwise.
	Healthy Health = "Healthy"
	// Unknown means that the controller could not tell, or that nothing in the status can be judged.
	Unknown Health = "Unknown"
	// Waiting means that work is under way or paused, or that the status is about an older generation.
	Waiting Health = "Waiting"
	// Failing means that something is wrong.
	Failing Health = "Failing"
)

var healths = []Health{Healthy, Unknown, Waiting, Failing}

// Assessment is an object's health and what lies behind it.
type Assessment struct {
	Health Health `json:"health"`
	// Causes is ordered by [Cause.Compare].
	Causes []Cause `json:"causes"`
}

// Cause is one thing that keeps an object from being healthy and at rest.
// Its text is redacted and free of control characters.
type Cause struct {
	// Health is what this cause alone makes of the object. It is Healthy for
	// one that is only worth knowing, such as Upgradeable=False.
	Health Health `json:"health"`
	// Path is the place in the subject. Type and Status are empty for a cause that is no condition.
	Path    string                 `json:"path,omitempty"`
	Type    string                 `json:"type,omitempty"`
	Status  metav1.ConditionStatus `json:"status,omitempty"`
	Reason  reasons.Reason         `json:"reason"`
	Message string                 `json:"message"`
	// Since is zero when the status does not say.
	Since time.Time `json:"since,omitzero"`
	// Action says what to do.
	Action string `json:"action"`
}

// Compare orders causes worst first: by health, then a failure that says why before one that
// does not, then an outage before a degradation before a side issue, then the oldest first.
func (c Cause) Compare(other Cause) int {
	undated := func(c Cause) int {
		if c.Since.IsZero() {
			return 1
		}
		return 0
	}
	return cmp.Or(
		slices.Index(healths, other.Health)-slices.Index(healths, c.Health),
		c.vagueness()-other.vagueness(),
		other.impact()-c.impact(),
		undated(c)-undated(other),
		c.Since.Compare(other.Since),
	)
}

// vagueness is 1 for a failure that says no more than its status does, and else 0.
func (c Cause) vagueness() int {
	restates := slices.Contains([]string{"", c.Type, "Not" + c.Type, "Unavailable"}, string(c.Reason))
	if c.Health == Failing && c.Message == "" && restates {
		return 1
	}
	return 0
}

// impact goes by the reason where a condition only passes on another's trouble, as a ClusterVersion's Failing does.
func (c Cause) impact() int {
	const sideIssue, degradation, outage = 0, 1, 2
	switch {
	case c.Reason == "ClusterOperatorNotAvailable", c.Reason == "ClusterOperatorsNotAvailable", isSummary(c.Type),
		c.Path == workloadPath:
		return outage
	case c.Type == "Failing" && !strings.HasPrefix(string(c.Reason), "ClusterOperator") && c.Reason != "MultipleErrors":
		return sideIssue
	}
	return degradation
}

func isSummary(typ string) bool { return typ == "Ready" || typ == "Available" }

// Assess returns the subject's health, from its conditions at any depth and
// from its phase. It trusts each status over its message. On the kinds that
// package workload knows, it gives that package's verdict. Its errors are those of [Check].
func Assess(subject any, o Options) (Assessment, error) {
	obj, err := read(subject, o)
	if err != nil {
		return Assessment{}, err
	}
	causes, good := obj.statusCauses()
	causes = append(causes, obj.lifecycleCauses()...)
	if verdict, ok := obj.workloadVerdict(); ok {
		causes, good = verdict.overrule(causes), true
	}
	slices.SortStableFunc(causes, Cause.Compare)
	switch {
	case len(causes) > 0 && causes[0].Health != Healthy:
		return Assessment{causes[0].Health, causes}, nil
	case good:
		return Assessment{Healthy, causes}, nil
	}
	return Assessment{Unknown, causes}, nil
}

// Err returns the verdict as an error for FromError, or nil if the object is healthy.
//
// The error has the worst cause's reason, if the standard vocabulary grades that
// as the verdict does. Otherwise its reason is Pending, NotYetObserved or
// ReconcileError, so that a child's own word for waiting is not taken for a
// failure. The text always has the child's own reason and message.
func (a Assessment) Err() error {
	if a.Health == Healthy {
		return nil
	}
	if len(a.Causes) == 0 || a.Causes[0].Health == Healthy {
		return reasons.NotYetObserved.Errorf("the status does not say whether the object is healthy")
	}
	worst := a.Causes[0]
	said := worst.Message
	if worst.Type != "" {
		said = worst.Type + "=" + cmp.Or(string(worst.Status), "?")
		if worst.Reason != "" {
			said += " (" + string(worst.Reason) + ")"
		}
		if worst.Message != "" {
			said += ": " + worst.Message
		}
	}
	return worst.gradedReason().Errorf("%s", said)
}

// gradedReason returns a reason whose class in the standard vocabulary fits c's health.
func (c Cause) gradedReason() reasons.Reason {
	reason := reasons.Reason(valid.Reason(string(c.Reason)))
	entry, _ := reasons.Vocabulary{}.Lookup(reason)
	switch {
	case healthOfClass(entry.Class) == c.Health, c.Health == Waiting && reason == reasons.Stale:
		return reason
	case c.Health == Unknown:
		return reasons.NotYetObserved
	case c.Health == Waiting && toneOf(string(reason)) == paused:
		return reasons.Paused
	case c.Health == Waiting:
		return reasons.Pending
	}
	return reasons.ReconcileError
}

// healthOfClass is the health of an object that something reports with a reason of this class.
func healthOfClass(class reasons.Class) Health {
	switch class {
	case reasons.Healthy:
		return Healthy
	case reasons.Unobserved:
		return Unknown
	case reasons.Waiting:
		return Waiting
	}
	return Failing
}
