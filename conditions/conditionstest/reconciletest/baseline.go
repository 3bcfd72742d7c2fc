package reconciletest

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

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
	// acknowledges is set if the status names the object's generation in the end.
	acknowledges bool

	start, end world
	milestones []milestone
	normal     normal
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
	b.start = s.began
	s.advance(patience, never)
	recording = false
	b.ends = append(b.ends, s.stored())
	b.loops = s.loop != nil
}

func (b *baseline) learn(s *scenario, p pass, at time.Duration) {
	b.note(p, s.object)
	if p.makesProgress() {
		b.restsAfter = at
	}
	for _, change := range p.changes {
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
	b.end = worldOf(s.controller)
	b.milestones = milestonesOf(b.activity, b.end)
	b.normal.see(s.stored())
	b.normal.settle(s.stored())
	b.acknowledges = s.stored() != nil && b.normal.unacknowledged(s.stored()) == ""
}
