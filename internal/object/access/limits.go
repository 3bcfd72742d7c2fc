package access

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/message/text"
)

// Limits say what a list cannot store: the fields that its struct lacks, and a message that is too long.
type Limits struct {
	NoReason, NoMessage, NoTime, NoGeneration bool
	// AnyReason means that the entries are no metav1.Conditions, so that their schema may take a
	// reason which that does not.
	AnyReason bool
	// MaxMessage is the schema's limit, if that is known to be lower than the standard one.
	MaxMessage int
}

// Fit returns c as the list would store it.
func (l Limits) Fit(c metav1.Condition) metav1.Condition {
	if l.NoReason {
		c.Reason = ""
	}
	if l.NoMessage {
		c.Message = ""
	}
	if l.NoTime {
		c.LastTransitionTime = metav1.Time{}
	}
	if l.NoGeneration {
		c.ObservedGeneration = 0
	}
	if l.MaxMessage > 0 {
		c.Message = text.Cut(c.Message, l.MaxMessage)
	}
	return c
}
