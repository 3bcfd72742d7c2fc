// Package engine merges observations into one list of conditions. It takes a value and returns one, and does no I/O.
//
// A merge visits each node of the policy after those that it depends on, and gives it two values. The one that was
// observed goes to the timers. The one that is shown is what the rate limit lets through, and is stored.
// A roll-up rises by the timers, takes its words from what is shown, and does not recover before
// its inputs are shown to.
//
// A restart finds the timers in what is stored. Say that DatabaseReady has been False since 10:00, and that Progressing
// turned False at 10:06, when no input changed its status. Then the leaf waited for six minutes, and has failed since.
// Each write tries that reading on the list as it will be stored. Where it would be wrong, one
// message ends with a line such as "Timers of DatabaseReady: failing since 2026-01-01T10:06:00Z".
package engine

import (
	"reflect"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/expiring"
	"github.com/condkit/condkit/internal/merge/ratelimit"
	"github.com/condkit/condkit/internal/merge/timers"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/when"
)

// Engine applies one policy, and remembers the timers of each list. It is safe for concurrent use.
type Engine struct {
	policy *Policy
	lists  expiring.Map[Key, memory]
	// started is the time of the first merge.
	started atomic.Pointer[time.Time]
}

// memory is what is remembered about one list. Nothing is, once it has long been healthy.
type memory struct {
	timers timers.Timers
	limits ratelimit.Limits
	// restored says that the timers have been started from what is stored.
	restored bool
	// restartedAt is when the engine started, if the list is older than that.
	restartedAt time.Time
	// unwritten holds the leaves' last observations, where the rate limit shows something worse.
	unwritten map[string]observation
}

// New returns an Engine for a policy that package merge has checked.
func New(p *Policy) *Engine {
	eng := &Engine{policy: p}
	eng.lists.Lifetime = timers.Lifetime(p.Longest)
	return eng
}

// Policy returns the engine's policy. Do not change it.
func (eng *Engine) Policy() *Policy { return eng.policy }

// Forget frees what is remembered about a list.
func (eng *Engine) Forget(key Key) { eng.lists.Delete(key) }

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
	Next
}

// Next is what a merge leaves to later passes.
type Next struct {
	// RequeueAfter is when the same request would next give another outcome, or zero.
	RequeueAfter time.Duration
	// NeedsRetry means that a leaf fails, or could not be observed, and that trying again may help.
	NeedsRetry bool
	// Remembers means that the engine holds timers or rate limits for the list.
	Remembers bool
	Delayed   []Delayed
}

// Delayed is a message of an undeclared condition that the rate limit has held back.
type Delayed struct{ Type, Stored, Wanted string }

// Add makes n stand for another merge too.
func (n *Next) Add(other Next) {
	n.RequeueAfter = when.Sooner(n.RequeueAfter, other.RequeueAfter)
	n.NeedsRetry = n.NeedsRetry || other.NeedsRetry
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
