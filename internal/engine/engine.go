// Package engine merges observations into one list of conditions. It takes a value and returns one, and does no I/O.
package engine

import (
	"reflect"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/access"
	"github.com/condkit/condkit/internal/expiring"
	"github.com/condkit/condkit/internal/ratelimit"
	"github.com/condkit/condkit/internal/timers"
)

// Engine applies one policy, and remembers the timers of each list. It is safe for concurrent use.
type Engine struct {
	policy *Policy
	lists  *expiring.Locked[Key, memory]
}

// memory is what is remembered about one list. Nothing is, once it has long been healthy.
type memory struct {
	timers timers.Timers
	limits ratelimit.Limits
}

// New returns an Engine for a policy that package merge has checked.
func New(p *Policy) *Engine {
	return &Engine{policy: p, lists: expiring.NewLocked[Key, memory](timers.Lifetime(p.Longest))}
}

// Policy returns the engine's policy. Do not change it.
func (eng *Engine) Policy() *Policy { return eng.policy }

// Handle is what a public type embeds to carry an Engine. It has no exported name that would show there.
type Handle struct{ eng *Engine }

func (h Handle) engine() *Engine { return h.eng }

// Handle returns a Handle on the engine.
func (eng *Engine) Handle() Handle { return Handle{eng} }

// Of returns the Engine of a value that embeds a Handle.
func Of(holder interface{ engine() *Engine }) *Engine { return holder.engine() }

// Outcome is what a merge has decided.
type Outcome struct {
	// Change turns the stored list into the merged one.
	Change access.Change
	// Transitions lists the leaves, and then the roll-ups, whose status changes.
	Transitions []Transition
	// RequeueAfter is when the same request would next give another outcome, or zero.
	RequeueAfter time.Duration
	// NeedsRetry means that a leaf fails, or could not be observed, and that trying again may help.
	NeedsRetry bool
}

// Transition is a change of one condition's status.
type Transition struct {
	Type conditions.Type
	From metav1.ConditionStatus
	To   metav1.Condition
}

// Key names one list of conditions.
type Key struct{ Kind, Namespace, Name, UID, List string }

// KeyOf names the list at status.conditions of obj.
func KeyOf(obj metav1.Object) Key {
	key := Key{Kind: reflect.TypeOf(obj).String(), Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: string(obj.GetUID())}
	// A typed object's own kind field is empty as often as not.
	if u, ok := obj.(interface{ GetKind() string }); ok {
		key.Kind = u.GetKind()
	}
	return key
}
