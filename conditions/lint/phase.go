package lint

import (
	"cmp"
	"strings"

	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/object/loose"
	"github.com/condkit/condkit/reasons"
)

// phaseFields are the names that kinds give to a summary of their status in one word.
var phaseFields = []string{"phase", "state", "health", "status", "currentState", "overallStatus", "printableStatus"}

// wholePhases mean something only as the whole value. Running is not among
// them, because it means "at work" for a task and says little of a server.
var wholePhases = map[string]Health{
	"ready": Healthy, "healthy": Healthy, "available": Healthy, "active": Healthy, "bound": Healthy, "green": Healthy,
	"succeeded": Healthy, "successful": Healthy, "success": Healthy,
	"new": Waiting, "scheduled": Waiting, "scheduling": Waiting, "stopped": Waiting, "yellow": Waiting,
	"red": Failing, "unavailable": Failing, "critical": Failing, "fatal": Failing, "faulted": Failing,
}

// phaseCauses returns the failing and waiting phases, and whether any phase says that all is well.
func (o *object) phaseCauses() (causes []Cause, good bool) {
	if o.kind.closed {
		return nil, false
	}
	for _, name := range phaseFields {
		holder, path := o.status, "status."+name
		if inner, nested := child(holder, name).(map[string]any); nested { // as in health: {status: Degraded}
			name = innerField(inner)
			holder, path = inner, path+"."+name
		}
		phase, _ := child(holder, name).(string)
		switch health := healthOfPhase(phase); health {
		case Healthy:
			good = true
		case Waiting, Failing:
			causes = append(causes, Cause{
				Health: health, Path: path, Reason: reasons.Reason(redact.Reason(brief(phase))),
				Message: phaseMessage(path, phase, holder), Action: generalAction(health),
			})
		}
	}
	return causes, good
}

// innerField returns the field that holds the word in a phase that is an object.
func innerField(phase map[string]any) string {
	for _, name := range []string{"status", "state", "phase"} {
		if _, isWord := phase[name].(string); isWord {
			return name
		}
	}
	return "status"
}

func healthOfPhase(phase string) Health {
	switch toneOf(phase) {
	case failed, troubled:
		return Failing
	case working, paused:
		return Waiting
	}
	// Some kinds show their pod's fault as a phase, such as ImagePullBackOff.
	known, listed := reasons.Vocabulary{}.Lookup(reasons.Reason(phase))
	if listed && known.Reason != reasons.Unspecified && healthOfClass(known.Class) == Failing {
		return Failing
	}
	return wholePhases[strings.ToLower(phase)]
}

// phaseMessage quotes the phase, and the explanation that stands beside it.
func phaseMessage(path, phase string, holder any) string {
	var why string
	for _, name := range []string{"failureMessage", "errorMessage", "error", "message", "reason"} {
		why = cmp.Or(why, loose.Scalar(child(holder, name)))
	}
	message := path + " is " + brief(phase)
	if why != "" {
		message += ": " + why
	}
	return redact.Message(message)
}
