package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/text"
	"github.com/condkit/condkit/reasons"
)

// Health is what a status says of its object.
type Health string

// The healths, from best to worst.
const (
	// Healthy means that something says all is well, and nothing says otherwise.
	Healthy Health = "Healthy"
	// Unknown means that the controller could not tell, or that no condition can be judged.
	Unknown Health = "Unknown"
	// Waiting means that work is under way, or that the status is about an older generation.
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

// Compare orders causes worst first: by health, then an outage before a
// degradation before a side issue, then the oldest first.
func (c Cause) Compare(other Cause) int {
	undated := func(c Cause) int {
		if c.Since.IsZero() {
			return 1
		}
		return 0
	}
	return cmp.Or(
		slices.Index(healths, other.Health)-slices.Index(healths, c.Health),
		other.impact()-c.impact(),
		undated(c)-undated(other),
		c.Since.Compare(other.Since),
	)
}

// impact goes by the reason where a condition only passes on another's trouble, as a ClusterVersion's Failing does.
func (c Cause) impact() int {
	const sideIssue, degradation, outage = 0, 1, 2
	switch {
	case c.Reason == "ClusterOperatorNotAvailable", c.Reason == "ClusterOperatorsNotAvailable", isSummary(c.Type):
		return outage
	case c.Type == "Failing" && !strings.HasPrefix(string(c.Reason), "ClusterOperator") && c.Reason != "MultipleErrors":
		return sideIssue
	}
	return degradation
}

func isSummary(typ string) bool { return typ == "Ready" || typ == "Available" }

// Assess returns the subject's health. It trusts each status over its message,
// and passes over types whose polarity it does not know. Its errors are those of [Check].
func Assess(subject any, o Options) (Assessment, error) {
	obj, err := read(subject, o)
	if err != nil {
		return Assessment{}, err
	}
	a := Assessment{Health: Unknown}
	for _, l := range obj.lists {
		for _, e := range l.entries {
			if e.good() || e.reason == "PodCompleted" {
				a.Health = Healthy
			}
			if health := obj.healthOf(e, l); health != "" {
				a.Causes = append(a.Causes, obj.cause(e, health))
			}
		}
	}
	a.Causes = append(a.Causes, obj.lifecycleCauses()...)
	slices.SortStableFunc(a.Causes, Cause.Compare)
	if len(a.Causes) > 0 && a.Causes[0].Health != Healthy {
		a.Health = a.Causes[0].Health
	}
	return a, nil
}

// healthOf returns what one entry makes of the object, or "" when it is no cause.
func (o *object) healthOf(e *entry, l *list) Health {
	advisory := o.advisory(e, l)
	class, _ := o.classOf(e.reason)
	switch {
	case e.busy():
		return Waiting
	case e.polarity == unjudged, e.polarity == neutral, e.good():
		return ""
	case !e.bad() && (advisory || e.guessed && l.vouched()):
		return ""
	case advisory:
		return Healthy
	case !e.bad() && class == reasons.Waiting:
		return Waiting
	case !e.bad():
		return Unknown
	case e.polarity == negative && e.typ != "NotReady": // True despite a waiting reason means that the wait is overdue
		return Failing
	case class == reasons.Waiting, class != reasons.Failing && class != reasons.Terminal && (e.typ == "Complete" || e.typ == "Completed"):
		return Waiting
	case class == reasons.Unobserved:
		return Unknown
	}
	return Failing
}

// advisory reports whether e can be bad on a healthy object. Where the writer's
// own summary is good, a guess at another type's meaning does not overrule it.
func (o *object) advisory(e *entry, l *list) bool {
	_, declared := o.overrides[e.typ]
	return e.typ == "Upgradeable" || e.typ == "RetrievedUpdates" && !declared || e.guessed && e.polarity == positive && l.vouched()
}

func (l *list) vouched() bool {
	return l.isTrue("Ready") || l.isTrue("Available") && l.byType["Ready"] == nil
}

func (o *object) cause(e *entry, health Health) Cause {
	reason := reasons.Reason(text.Bounded(text.OneLine(e.reason), text.MaxReason))
	return Cause{
		Health: health, Path: e.path, Type: brief(e.typ), Status: e.status, Reason: reason,
		Message: text.Message(e.message), Since: o.began(e), Action: o.action(e, health),
	}
}

func (o *object) action(e *entry, health Health) string {
	if known, _ := o.vocabulary.Lookup(reasons.Reason(e.reason)); known.Action != "" && known.Class != reasons.Healthy &&
		(known.Class != reasons.Waiting || health != Failing) {
		return known.Action
	}
	switch {
	case health == Healthy && e.typ == "Upgradeable":
		return "Resolve this before the next upgrade."
	case health == Healthy:
		return "Nothing, unless you rely on it or it lasts."
	case health == Waiting:
		return "Wait. If it lasts, read the controller's log."
	case health == Unknown:
		return "Check that the controller runs and can reach what it watches."
	case o.kind.name == "ClusterVersion" && e.typ == "Failing":
		return "Look at the operator or the manifest that the message names."
	case e.message == "":
		return "Read the object's events and the controller's log."
	}
	return "Mend what the message names; the object's events and the controller's log may say more."
}

// lifecycleCauses finds an object that is being deleted, or whose status is about an older generation.
func (o *object) lifecycleCauses() []Cause {
	var causes []Cause
	add := func(path string, reason reasons.Reason, since time.Time, message string) {
		known, _ := o.vocabulary.Lookup(reason)
		causes = append(causes, Cause{Health: Waiting, Path: path, Reason: reason, Message: message, Since: since, Action: known.Action})
	}
	if since, ok := parseTime(o.metadata["deletionTimestamp"]); ok {
		add("metadata.deletionTimestamp", reasons.Deleting, since, "the object is being deleted")
	}
	path, observed := "status.observedGeneration", o.observedGeneration()
	for _, l := range o.lists {
		// Beside a summary, other conditions may rightly lag.
		summarised := l.byType["Ready"] != nil || l.byType["Available"] != nil
		for _, e := range l.entries {
			if !o.stale(observed) && e.polarity != unjudged && (isSummary(e.typ) || !summarised) {
				path, observed = e.path, e.generation
			}
		}
	}
	if o.stale(observed) {
		add(path, reasons.Stale, time.Time{}, fmt.Sprintf("the status is about an older generation: observed %d, current %d", observed, o.Generation))
	}
	return causes
}
