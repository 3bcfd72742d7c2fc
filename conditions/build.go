package conditions

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/reasons"
)

// True builds a healthy condition.
func (t Positive) True(r reasons.Reason, message string) metav1.Condition {
	return build(string(t), metav1.ConditionTrue, r, message)
}

// False builds an unhealthy condition.
func (t Positive) False(r reasons.Reason, message string) metav1.Condition {
	return build(string(t), metav1.ConditionFalse, r, message)
}

// Unknown builds a condition that could not be observed.
func (t Positive) Unknown(r reasons.Reason, message string) metav1.Condition {
	return build(string(t), metav1.ConditionUnknown, r, message)
}

// True builds an unhealthy condition.
func (t Negative) True(r reasons.Reason, message string) metav1.Condition {
	return build(string(t), metav1.ConditionTrue, r, message)
}

// False builds a healthy condition.
func (t Negative) False(r reasons.Reason, message string) metav1.Condition {
	return build(string(t), metav1.ConditionFalse, r, message)
}

// Unknown builds a condition that could not be observed.
func (t Negative) Unknown(r reasons.Reason, message string) metav1.Condition {
	return build(string(t), metav1.ConditionUnknown, r, message)
}

// True builds a condition that reports activity.
func (t Neutral) True(r reasons.Reason, message string) metav1.Condition {
	return build(string(t), metav1.ConditionTrue, r, message)
}

// False builds a condition at rest.
func (t Neutral) False(r reasons.Reason, message string) metav1.Condition {
	return build(string(t), metav1.ConditionFalse, r, message)
}

// Unknown builds a condition that could not be observed.
func (t Neutral) Unknown(r reasons.Reason, message string) metav1.Condition {
	return build(string(t), metav1.ConditionUnknown, r, message)
}

// Absent builds the observation that the condition does not apply.
// [Set] removes the condition for it, and so does a merge if the leaf is Optional.
func (t Positive) Absent() metav1.Condition { return absent(t) }

// Absent is as [Positive.Absent].
func (t Negative) Absent() metav1.Condition { return absent(t) }

// Absent is as [Positive.Absent].
func (t Neutral) Absent() metav1.Condition { return absent(t) }

func absent(t Type) metav1.Condition { return metav1.Condition{Type: t.String(), Status: valid.Absent} }

// FromError builds True for nil, Unknown for an error that means "could not look" (class Unobserved), and False
// for any other, with [reasons.Of] as its reason. A nil pointer counts as nil, and so does the reason AsExpected.
func (t Positive) FromError(err error) metav1.Condition {
	return fromError(string(t), grade.Positive, err)
}

// FromError is [Positive.FromError] with True and False exchanged.
func (t Negative) FromError(err error) metav1.Condition {
	return fromError(string(t), grade.Negative, err)
}

func fromError(t string, p grade.Polarity, err error) metav1.Condition {
	c, _ := grade.FromError(p, err, reasons.Vocabulary{})
	built := build(t, c.Status, reasons.Reason(c.Reason), c.Message)
	built.LastTransitionTime = c.LastTransitionTime
	return built
}

func build(t string, status metav1.ConditionStatus, r reasons.Reason, message string) metav1.Condition {
	return metav1.Condition{Type: t, Status: status, Reason: valid.Reason(string(r)), Message: redact.Message(message)}
}
