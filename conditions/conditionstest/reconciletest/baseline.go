package reconciletest

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/internal/sim/fakeapi"
)

// activity is what a reconciler does in one stage of its object's life.
type activity struct {
	requests []Request // all that are worth failing, in the order of their first use
	writes   []fakeapi.Change
}

// isWorthFailing leaves out what a reconciler needs in order to report a failure, and what is best effort.
func isWorthFailing(r, object Request) bool {
	readsOrReports := r.concerns(object) && (r.Verb == "get" || r.Subresource == "status")
	return !readsOrReports && !r.isAboutEvents()
}

func (v *activity) note(p pass, object Request) {
	for _, r := range p.requests {
		if isWorthFailing(r, object) && !slices.Contains(v.requests, r) {
			v.requests = append(v.requests, r)
		}
	}
	v.writes = append(v.writes, p.changes...)
}

// baseline is how an hour of the object's life goes when nothing disturbs it. Other scenarios are judged against it.
type baseline struct {
	activity
	since        onset
	restsAfter   time.Duration
	restRequests []Request // those of a pass at rest
	// loops is set if the reconciler is in a hot loop that has been excused. It then has no end to compare with.
	loops bool
	// awaitsOthers is set if other controllers have changed anything.
	awaitsOthers bool
	// late holds the passes of the second half, and ends each version of the object from then on.
	late []pass
	ends []*unstructured.Unstructured
	// cluster holds all objects at the end.
	cluster []*unstructured.Unstructured
	normal  normal
}

// record plays the hour that starts at b.since.
func (b *baseline) record(s *scenario) {
	recording := true
	s.begin(b.since, func() {
		start := s.clock.Now()
		b.normal.see(s.stored())
		s.onEdit = func() { b.awaitsOthers = true }
		s.listen(func(p pass) {
			if recording {
				b.learn(s, p, s.clock.Since(start))
			}
		})
	})
	s.advance(patience, never)
	recording = false
	b.ends = append(b.ends, s.stored())
	b.loops = s.loop != nil
}

func (b *baseline) learn(s *scenario, p pass, at time.Duration) {
	b.note(p, s.object)
	for _, change := range p.changes {
		if !movesOnlyTimes(change) {
			b.restsAfter = at
		}
		if Request(change.Request).concerns(s.object) {
			b.normal.see(change.After)
		}
	}
	if at > patience/2 {
		b.late = append(b.late, p)
		b.ends = append(b.ends, s.stored())
	}
}

// settle takes the present state as the end.
func (b *baseline) settle(s *scenario) {
	b.restRequests = s.last.requests
	b.ends = append(b.ends, s.stored())
	b.cluster = s.server.Objects()
	b.normal.see(s.stored())
	b.normal.settle(s.stored())
}

// creates reports whether the reconciler has created the object that r names.
func (b *baseline) creates(r Request) bool {
	return slices.ContainsFunc(b.writes, func(write fakeapi.Change) bool {
		return write.Before == nil && r.reaches(write.After)
	})
}
