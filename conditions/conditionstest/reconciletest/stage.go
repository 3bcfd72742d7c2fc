package reconciletest

import (
	"time"
)

// stage is a part of the object's life that can be played again with one brief disturbance.
type stage struct {
	activity // that of the undisturbed run
	since    onset
	// play calls disturb just before the stage begins. It says how the end differs from the usual one, or returns "".
	play func(s *scenario, disturb func()) string
	// A crash that changes the end fails check, and fix says what to do.
	check Check
	fix   string
}

const resumeWork = "Let each pass work out the whole status from what exists, " +
	"and not from what it has just done or remembers. " +
	"Take AlreadyExists for success, and record a step as done only after it is."

// stageOf returns the stage that b has recorded.
func stageOf(a *audit, b *baseline) stage {
	run := func(s *scenario, disturb func()) {
		s.begin(b.since, disturb)
		s.advance(b.restsAfter+time.Minute, never)
	}
	end := newEnding(&b.normal, b.ends)
	sample := func(runs int) {
		for range runs {
			a.play(trial{}, func(s *scenario) {
				s.server.Skip(101 * len(end.samples))
				run(s, undisturbed)
				end.add(s.stored())
			})
		}
	}
	sample(1)
	var confirmed bool
	play := func(s *scenario, disturb func()) string {
		run(s, disturb)
		difference := s.await(func() string { return end.difference(s.stored()) })
		if difference != "" && !confirmed {
			confirmed = true
			sample(confirmingRuns)
		}
		return end.difference(s.stored())
	}
	return stage{activity: b.activity, since: b.since, play: play, check: SurvivesCrash, fix: resumeWork}
}
