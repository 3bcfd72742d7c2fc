// Package grade says how bad a condition is. Every package that judges a condition asks here, so that they agree.
package grade

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/reasons"
)

// Grade is how bad a condition is.
type Grade uint8

// The grades, from best to worst.
const (
	Healthy Grade = iota
	Unknown
	Waiting
	Failing
	Terminal
)

// IsFailing reports whether g is Failing or Terminal.
func (g Grade) IsFailing() bool { return g >= Failing }

// Polarity says what True means for a condition type.
type Polarity uint8

// True is healthy for a positive type, trouble for a negative one, and activity for a neutral one.
const (
	Positive Polarity = iota
	Negative
	Neutral
)

// Status returns the status that a healthy, or an unhealthy, condition of this polarity has.
func (p Polarity) Status(healthy bool) metav1.ConditionStatus {
	if healthy == (p == Positive) {
		return metav1.ConditionTrue
	}
	return metav1.ConditionFalse
}

// Of grades a condition by its status and the class of its reason.
//
// The status alone decides whether it is healthy. True and False count in any
// case, and every other status is Unknown. An active neutral condition is
// waiting, whatever its reason.
func Of(p Polarity, status metav1.ConditionStatus, class reasons.Class) Grade {
	status = valid.NearestStatus(status)
	switch {
	case status == p.Status(true):
		return Healthy
	case status == metav1.ConditionUnknown:
		return Unknown
	case p == Neutral, class == reasons.Waiting, class == reasons.Unobserved:
		return Waiting
	case class == reasons.Terminal:
		return Terminal
	default:
		return Failing
	}
}
