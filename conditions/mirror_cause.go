package conditions

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/reasons"
)

// cause is a condition without a type, so that it can be passed on at any polarity.
type cause struct {
	grade   grade.Grade
	reason  reasons.Reason
	message string
}

// as builds the condition of type t that is as healthy as c.
func (c cause) as(t Type) metav1.Condition {
	status := metav1.ConditionUnknown
	if c.grade != grade.Unknown {
		status = polarityOf(t).Status(c.grade == grade.Healthy)
	}
	return build(t.String(), status, c.reason, c.message)
}

func polarityOf(t Type) grade.Polarity {
	switch t.(type) {
	case Negative:
		return grade.Negative
	case Neutral:
		return grade.Neutral
	}
	return grade.Positive
}

// causeOf reads an error. Only a standard reason can make it healthy or Unknown, because FromError has no vocabulary.
func causeOf(err error, v reasons.Vocabulary) cause {
	c, _ := grade.FromError(grade.Positive, err, reasons.Vocabulary{})
	entry, _ := v.Lookup(reasons.Reason(c.Reason))
	return cause{grade.Of(grade.Positive, c.Status, entry.Class), reasons.Reason(c.Reason), c.Message}
}

// misuse reports a wrong call where it will be seen. Without a type, nothing stores the result.
func misuse(target Type, problem string) metav1.Condition {
	if target == nil {
		target = Positive("")
	}
	return cause{grade.Unknown, reasons.ObservationFailed, "conditions: " + problem}.as(target)
}
