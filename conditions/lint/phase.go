package lint

import (
	"cmp"
	"strings"

	"github.com/condkit/condkit/internal/access"
	"github.com/condkit/condkit/internal/text"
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
	"red": Failing, "unavailable": Failing,
}

// phaseCauses returns the failing and waiting phases, and whether any phase says that all is well.
func (o *object) phaseCauses() (causes []Cause, good bool) {
	if o.kind.closed {
		return nil, false
	}
	for _, name := range phaseFields {
		holder, path := o.status, "status."+name
		if inner, nested := child(holder, name).(map[string]any); nested { // as in health: {status: Degraded}
			holder, name, path = inner, "status", path+".status"
		}
		phase, _ := child(holder, name).(string)
		switch health := healthOfPhase(phase); health {
		case Healthy:
			good = true
		case Waiting, Failing:
			causes = append(causes, Cause{
				Health: health, Path: path, Reason: reasons.Reason(text.Reason(brief(phase))),
				Message: phaseMessage(path, phase, holder), Action: generalAction(health),
			})
		}
	}
	return causes, good
}

func healthOfPhase(phase string) Health {
	switch toneOf(phase) {
	case failed, troubled:
		return Failing
	case working, paused:
		return Waiting
	}
	return wholePhases[strings.ToLower(phase)]
}

// phaseMessage quotes the phase, and the explanation that stands beside it.
func phaseMessage(path, phase string, holder any) string {
	var why string
	for _, name := range []string{"failureMessage", "errorMessage", "error", "message", "reason"} {
		why = cmp.Or(why, access.Scalar(child(holder, name)))
	}
	message := path + " is " + brief(phase)
	if why != "" {
		message += ": " + why
	}
	return text.Message(message)
}
