package pass

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/write/plan"
	"github.com/condkit/condkit/reasons"
)

// Controller is what holds for all passes of one controller.
type Controller struct {
	Policy plan.Policy
	// ErrorsTo takes the error of each pass, if it is not nil.
	ErrorsTo conditions.Type
	// Report is the condition that shows a lasting error otherwise. Nil means that it is neither written nor removed.
	Report conditions.Type
	// KeepReport makes that condition False where it would be absent.
	KeepReport bool
	// LeaveErrors means that no report is written. A signed one from before is still removed.
	LeaveErrors bool
	// Name signs the controller's reports, and HasName recognises its signatures.
	Name    string
	HasName func(string) bool
	// Started is the time of its first pass in this process.
	Started time.Time
}

// Ending is how a pass has ended.
type Ending struct {
	Controller
	Outcome
	Now        time.Time
	Generation int64
	// Created is the object's creationTimestamp.
	Created time.Time
	// Stored are the conditions that the pass has seen, Current those that it has left in the object,
	// and ByHelper those that helpers have changed.
	Stored, Current, ByHelper []metav1.Condition
	// NoGeneration means that the conditions have no observedGeneration.
	NoGeneration bool
	// Stale means that the pass is known to have missed a write.
	Stale bool
	// Unmanaged means that the operator has been told to leave its operand alone, or to remove it.
	Unmanaged bool
	// CheckedElsewhere names the leaves that the syncs of other queue keys go on observing meanwhile.
	CheckedElsewhere []string
	// hasFailed means that the reconciler has returned an error. Err may also hold that of an earlier write.
	hasFailed bool
}

// Outcome is what the reconciler has returned.
type Outcome struct {
	Err error
	// Terminal means that the error is not retried. Urgent means that it is a panic, or is known to have lasted.
	// Waiting would show nothing more about either.
	Terminal, Urgent bool
}

// Panic returns the Outcome of a reconciler that has panicked.
func Panic(cause any) Outcome {
	return Outcome{Err: reasons.ReconcileError.Errorf("panic: %v", cause), Urgent: true}
}

// WriteContext returns the context for the last write of a pass. That is the pass's own, unless
// its time has run out: the status most needs to show that, so o gets the error and the write another minute.
func (o *Outcome) WriteContext(ctx context.Context) (context.Context, context.CancelFunc) {
	if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return ctx, func() {}
	}
	if o.Err == nil {
		o.Err = fmt.Errorf("the pass ran out of time: %w", ctx.Err())
	}
	return context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
}

// Join is errors.Join, but it leaves a lone error as it is.
func Join(a, b error) error {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	default:
		return errors.Join(a, b)
	}
}
