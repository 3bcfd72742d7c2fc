// Package conditions builds and reads metav1.Conditions.
//
// A condition type is declared once, with its polarity: [Positive], [Negative]
// or [Neutral]. Its methods build conditions that the API server accepts and
// stores byte for byte: an illegal reason is repaired, and a message is
// redacted, cleaned and cut to size. Messages are plain strings, never formats.
package conditions

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Positive is a condition type for which True is healthy.
type Positive string

// Negative is a condition type for which True is trouble.
type Negative string

// Neutral is a condition type for which True is activity.
type Neutral string

// Type is a [Positive], [Negative] or [Neutral] condition type.
type Type interface {
	// String returns the name in the condition's type field.
	String() string
	// HealthyStatus returns the status that the type has when all is well and at rest.
	HealthyStatus() metav1.ConditionStatus

	sealed()
}

// The well-known types.
const (
	Ready       Positive = "Ready"
	Available   Positive = "Available"
	Upgradeable Positive = "Upgradeable"
	Degraded    Negative = "Degraded"
	Stalled     Negative = "Stalled"
	Failing     Negative = "Failing"
	Progressing Neutral  = "Progressing"
	Reconciling Neutral  = "Reconciling"
	Paused      Neutral  = "Paused"
)

// ReconcileFailing is where a Publisher shows a lasting error of Reconcile that no other condition shows.
// It is absent otherwise.
const ReconcileFailing Negative = "ReconcileFailing"

// String returns the type's name.
func (t Positive) String() string { return string(t) }

// String returns the type's name.
func (t Negative) String() string { return string(t) }

// String returns the type's name.
func (t Neutral) String() string { return string(t) }

// HealthyStatus returns True.
func (Positive) HealthyStatus() metav1.ConditionStatus { return metav1.ConditionTrue }

// HealthyStatus returns False.
func (Negative) HealthyStatus() metav1.ConditionStatus { return metav1.ConditionFalse }

// HealthyStatus returns False.
func (Neutral) HealthyStatus() metav1.ConditionStatus { return metav1.ConditionFalse }

func (Positive) sealed() {}
func (Negative) sealed() {}
func (Neutral) sealed()  {}
