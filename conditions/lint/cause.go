package lint

import (
	"fmt"
	"time"

	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/reasons"
)

func (o *object) cause(e *entry, health Health) Cause {
	return Cause{
		Health: health, Path: e.path, Type: brief(e.typ), Status: e.status,
		Reason:  reasons.Reason(redact.Line(e.reason, text.MaxReason)),
		Message: redact.Message(e.message), Since: o.began(e), Action: o.action(e, health),
	}
}

func (o *object) action(e *entry, health Health) string {
	known, _ := o.vocabulary.Lookup(reasons.Reason(e.reason))
	overdue := known.Class == reasons.Waiting && health == Failing
	switch {
	case known.Action != "" && known.Class != reasons.Healthy && !overdue:
		return known.Action
	case health == Healthy && e.typ == "Upgradeable":
		return "Resolve this before the next upgrade."
	case health == Waiting && e.isPause(), health == Waiting && toneOf(e.reason) == paused:
		known, _ = o.vocabulary.Lookup(reasons.Paused)
		return known.Action
	case health != Failing:
		return generalAction(health)
	case o.kind.name == "ClusterVersion" && e.typ == "Failing":
		return "Look at the operator or the manifest that the message names."
	case e.reason == "NodeStatusUnknown":
		return "Check that the machine is up, and that its kubelet runs and can reach the API server."
	case e.message == "":
		return "Read the object's events and the controller's log."
	}
	return generalAction(health)
}

func generalAction(health Health) string {
	switch health {
	case Healthy:
		return "Nothing, unless you rely on it or it lasts."
	case Waiting:
		return "Wait. If it lasts, read the controller's log."
	case Unknown:
		return "Check that the controller runs and can reach what it watches."
	}
	return "Mend what the message names; the object's events and the controller's log may say more."
}

func (o *object) wait(path string, reason reasons.Reason, since time.Time, message string) Cause {
	known, _ := o.vocabulary.Lookup(reason)
	return Cause{Health: Waiting, Path: path, Reason: reason, Message: message, Since: since, Action: known.Action}
}

// pauseCause finds a spec that tells the controller to stop.
func (o *object) pauseCause() (Cause, bool) {
	for _, name := range []string{"paused", "suspend"} {
		if child(o.root["spec"], name) == true {
			return o.wait("spec."+name, reasons.Paused, time.Time{}, "spec."+name+" is true"), true
		}
	}
	return Cause{}, false
}

// unreportedParents finds the Gateways that a route names, and that have not answered although others have.
func (o *object) unreportedParents() (causes []Cause) {
	if answers, _ := child(o.status, "parents").([]any); len(answers) == 0 {
		return nil
	}
	for _, s := range access.Sections(o.root) {
		if s.Path == "" {
			causes = append(causes, Cause{
				Health: Unknown, Path: "spec.parentRefs", Reason: reasons.NotYetObserved,
				Message: "parent " + brief(s.Name) + " has not reported",
				Action:  "Check that the Gateway exists, and that its controller runs.",
			})
		}
	}
	return causes
}

// lifecycleCauses finds an object that is being deleted, or whose status is about an older generation.
func (o *object) lifecycleCauses() []Cause {
	var causes []Cause
	if since, ok := parseTime(o.metadata["deletionTimestamp"]); ok {
		causes = append(causes, o.wait("metadata.deletionTimestamp", reasons.Deleting, since, "the object is being deleted"))
	}
	if path, observed := o.firstStale(); path != "" {
		message := fmt.Sprintf("the status is about an older generation: observed %d, current %d", observed, o.Generation)
		causes = append(causes, o.wait(path, reasons.Stale, time.Time{}, message))
	}
	return causes
}

// firstStale returns the place of the first generation that matters and is behind, or "".
func (o *object) firstStale() (path string, observed int64) {
	observed = o.observedGeneration()
	if o.stale(observed) {
		return "status.observedGeneration", observed
	}
	for _, l := range o.currentLists() {
		// Beside a summary, other conditions may rightly lag.
		summarised := l.byType["Ready"] != nil || l.byType["Available"] != nil
		for _, e := range l.entries {
			matters := isSummary(e.typ) || !summarised
			if matters && e.polarity != unjudged && o.stale(e.generation) {
				return e.path, e.generation
			}
		}
	}
	return "", 0
}
