package publish

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/clock"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/write/pass"
	"github.com/condkit/condkit/internal/write/plan"
)

// retryRefusedAfter is when a kind whose schema had no room for ReconcileFailing is tried again.
const retryRefusedAfter = time.Hour

// failingReport is what a Publisher needs to keep ReconcileFailing.
type failingReport struct {
	created time.Time

	mu        sync.Mutex
	firstPass time.Time
	refusedAt map[schema.GroupKind]time.Time
}

// settings returns how a write keeps the report. hasList says whether the object's type has conditions.
func (f *failingReport) settings(w *write, hasList bool) pass.Failing {
	options, name := &w.writer.options, conditions.ReconcileFailing.String()
	if options.LeaveErrors || !hasList || plan.IsBuiltIn(w.Kind.Group) || w.rules.Top.Declared(name) != nil || slices.Contains(w.rules.Top.Retired, name) {
		return pass.Failing{}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.firstPass.IsZero() {
		f.firstPass = w.now
		// A Publisher with no clock of its own learns only now that it runs in a simulation.
		if w.writer.clock == nil && w.clock != (clock.RealClock{}) {
			f.created = w.now
		}
	}
	refusedAt, refused := f.refusedAt[w.Kind.GroupKind()]
	hasRoom := !refused || w.now.Sub(refusedAt) >= retryRefusedAfter
	return pass.Failing{Type: conditions.ReconcileFailing, Write: options.ErrorsTo == nil && hasRoom, Shared: true, Created: f.created, FirstPass: f.firstPass}
}

func (f *failingReport) noteRefusal(w *write) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.refusedAt == nil {
		f.refusedAt = map[schema.GroupKind]time.Time{}
	}
	f.refusedAt[w.Kind.GroupKind()] = w.now
}
