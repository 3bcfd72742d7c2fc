// Package metrics exports conditions as Prometheus series. Pass an [Observer]
// in the options of a publish.Publisher.
//
//	condkit_status_condition{group,kind,namespace,name,type,status}
//	condkit_status_condition_current_status_seconds{group,kind,namespace,name,type,status,reason}
//	condkit_status_condition_transitions_total{group,kind,type,status,reason}
//	condkit_status_writes_total{group,kind,result}
//	condkit_status_untracked_total{group,kind}
package metrics

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/condkit/condkit/internal/expiring"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

const (
	defaultMaxObjects = 10_000
	// maxOtherReasons is how many reasons outside the vocabulary get a label value of their own.
	maxOtherReasons = 100
	otherReason     = "Other"
	// seriesLifetime is longer than controller-runtime's resync period, and twice it is less than a day.
	seriesLifetime = 11*time.Hour + 30*time.Minute
)

// Options configure an [Observer]. The zero value works.
type Options struct {
	// MaxObjects is how many objects get series of their own. The default is 10,000.
	MaxObjects int
	// Vocabulary holds the reasons that are always used as labels. Of other
	// reasons the first 100 are, and the rest read "Other".
	Vocabulary reasons.Vocabulary
	// Clock defaults to the real one.
	Clock clock.PassiveClock
}

// Observer keeps the series of any number of Publishers. It is safe for concurrent use.
type Observer struct {
	options                        Options
	status, seconds                *prometheus.Desc
	transitions, writes, untracked *prometheus.CounterVec

	// A slice in objects is never changed, so a scrape can read it unlocked.
	objects expiring.Map[object, []state]
	mu      sync.Mutex // guards others, and each change to objects
	others  map[string]bool
}

type object struct {
	kind schema.GroupKind
	key  types.NamespacedName
}

type state struct {
	conditionType, reason string
	status                metav1.ConditionStatus
	since                 time.Time
}

// New registers an Observer's series with registry, such as controller-runtime's metrics.Registry.
// A registry takes one Observer: share it between Publishers.
func New(registry prometheus.Registerer, o Options) (*Observer, error) {
	switch {
	case registry == nil:
		return nil, errors.New("metrics: the registry is nil")
	case o.MaxObjects < 0:
		return nil, fmt.Errorf("metrics: MaxObjects is %d; it cannot be negative", o.MaxObjects)
	}
	o.MaxObjects = cmp.Or(o.MaxObjects, defaultMaxObjects)
	if o.Clock == nil {
		o.Clock = clock.RealClock{}
	}
	perObject := []string{"group", "kind", "namespace", "name", "type", "status"}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, append([]string{"group", "kind"}, labels...))
	}
	r := &Observer{
		options: o, others: map[string]bool{},
		status: prometheus.NewDesc("condkit_status_condition",
			"1 for a condition's current status, 0 for the other two.", perObject, nil),
		seconds: prometheus.NewDesc("condkit_status_condition_current_status_seconds",
			"Time since a condition took its current status.", append(slices.Clone(perObject), "reason"), nil),
		transitions: counter("condkit_status_condition_transitions_total", "Stored transitions, by the status entered.", "type", "status", "reason"),
		writes:      counter("condkit_status_writes_total", "Successful publishes, by whether they were written or skipped.", "result"),
		untracked:   counter("condkit_status_untracked_total", "Publishes of objects that have no series, because the limit on objects was reached."),
	}
	r.objects.Lifetime = seriesLifetime
	if err := registry.Register(collector{r}); err != nil {
		return nil, fmt.Errorf("metrics: registering (a registry takes one Observer): %w", err)
	}
	return r, nil
}

// Published implements publish.Observer. It records an object's stored conditions and what the publish did.
func (r *Observer) Published(kind schema.GroupKind, key types.NamespacedName, stored []metav1.Condition, result merge.Result) {
	if r == nil {
		return
	}
	o := objectOf(kind, key)
	outcome := "skipped"
	if result.Changed {
		outcome = "written"
	}
	r.writes.WithLabelValues(o.kind.Group, o.kind.Kind, outcome).Inc()
	// The series must exist at zero, or rate() would miss its first step.
	untracked := r.untracked.WithLabelValues(o.kind.Group, o.kind.Kind)

	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range result.Transitions {
		s := r.stateOf(t.To)
		r.transitions.WithLabelValues(o.kind.Group, o.kind.Kind, s.conditionType, string(s.status), s.reason).Inc()
	}
	if len(stored) == 0 {
		return
	}
	now := r.options.Clock.Now()
	states, tracked := r.objects.Get(o, now)
	if !tracked && r.objects.Len(now) >= r.options.MaxObjects {
		untracked.Inc()
		return
	}
	// Another Publisher may own other types of the same object.
	states = slices.Clone(states)
	for _, c := range stored {
		s := r.stateOf(c)
		if i := slices.IndexFunc(states, func(old state) bool { return old.conditionType == s.conditionType }); i >= 0 {
			states[i] = s
		} else {
			states = append(states, s)
		}
	}
	r.objects.Set(o, now, states)
}

// Removed implements an optional part of publish.Observer.
// It drops the series of conditions that an object no longer has.
func (r *Observer) Removed(kind schema.GroupKind, key types.NamespacedName, conditionTypes []string) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.objects.Update(objectOf(kind, key), r.options.Clock.Now(), func(states *[]state) bool {
		*states = slices.DeleteFunc(slices.Clone(*states), func(s state) bool {
			return slices.Contains(conditionTypes, s.conditionType)
		})
		return len(*states) > 0
	})
}

// Forget implements publish.Observer. It drops an object's series, which otherwise go within a day of its last pass.
func (r *Observer) Forget(kind schema.GroupKind, key types.NamespacedName) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.objects.Delete(objectOf(kind, key))
}

// objectOf cleans what becomes a label: Prometheus panics on invalid UTF-8.
func objectOf(kind schema.GroupKind, key types.NamespacedName) object {
	return object{
		schema.GroupKind{Group: text.Clean(kind.Group), Kind: text.Clean(kind.Kind)},
		types.NamespacedName{Namespace: text.Clean(key.Namespace), Name: text.Clean(key.Name)},
	}
}

func (r *Observer) stateOf(c metav1.Condition) state {
	reason := valid.Reason(c.Reason)
	if _, known := r.options.Vocabulary.Lookup(reasons.Reason(reason)); !known && !r.others[reason] {
		if len(r.others) < maxOtherReasons {
			r.others[reason] = true
		} else {
			reason = otherReason
		}
	}
	return state{text.Clean(c.Type), reason, valid.NearestStatus(c.Status), c.LastTransitionTime.Time}
}
