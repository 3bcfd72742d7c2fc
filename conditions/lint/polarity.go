package lint

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/grade"
)

type polarity int

const (
	unjudged polarity = iota
	positive
	negative
	neutral
)

func overrides(o Options) map[string]polarity {
	table := make(map[string]polarity, len(o.Types)+len(o.Unjudged))
	for _, t := range o.Types {
		switch t.(type) {
		case conditions.Positive:
			table[t.String()] = positive
		case conditions.Negative:
			table[t.String()] = negative
		case conditions.Neutral:
			table[t.String()] = neutral
		}
	}
	for _, name := range o.Unjudged {
		table[name] = unjudged
	}
	return table
}

// polarityOf asks the caller, then the kind, then the name, then the name's last word.
func (o *object) polarityOf(e *entry, top bool) (p polarity, guessed bool) {
	if p, ok := o.overrides[e.typ]; ok {
		return p, false
	}
	if e.typ == "Progressing" && !o.kind.closed {
		// The reasons give a Deployment's convention away even where the kind is not known.
		done := e.reason == "NewReplicaSetAvailable" || e.reason == "NewReplicationControllerAvailable"
		failed := e.status == metav1.ConditionFalse && (top && o.kind.rollsOut || e.reason == "ProgressDeadlineExceeded" || e.reason == "RolloutAborted")
		if done && e.status == metav1.ConditionTrue || failed {
			return positive, false
		}
	}
	if e.reason == "PodCompleted" { // a pod that has finished is not ready, and need not be
		return unjudged, false
	}
	if p, ok := o.kind.types[e.typ]; top && (ok || o.kind.closed) {
		return p, false
	}
	named, certainty := grade.PolarityOfName(e.typ)
	if certainty == grade.Unjudged {
		return unjudged, false
	}
	return map[grade.Polarity]polarity{grade.Positive: positive, grade.Negative: negative, grade.Neutral: neutral}[named], certainty == grade.Guessed
}
