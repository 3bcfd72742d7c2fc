package lint

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/object/grade"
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
	if e.typ == "Progressing" && !o.kind.closed && e.endsRollout(top && o.kind.rollsOut) {
		return positive, false
	}
	if e.reason == "PodCompleted" { // a pod that has finished is not ready, and need not be
		return unjudged, false
	}
	p, ofKind := o.kind.types[e.typ]
	if decided := ofKind || o.kind.closed; top && decided {
		return p, false
	}
	named, certainty := grade.PolarityOfName(e.typ)
	if certainty == grade.Unjudged {
		return unjudged, false
	}
	byName := map[grade.Polarity]polarity{grade.Positive: positive, grade.Negative: negative, grade.Neutral: neutral}
	return byName[named], certainty == grade.Guessed
}

// endsRollout reports whether a Progressing condition says, as a Deployment's does, that a
// roll-out has finished or failed. Its reasons show that convention even where the kind is not known.
func (e *entry) endsRollout(kindRollsOut bool) bool {
	switch e.status {
	case metav1.ConditionTrue:
		return e.reason == "NewReplicaSetAvailable" || e.reason == "NewReplicationControllerAvailable"
	case metav1.ConditionFalse:
		return kindRollsOut || e.reason == "ProgressDeadlineExceeded" || e.reason == "RolloutAborted"
	}
	return false
}
