package reconciletest

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// stage is a part of the object's life that can be played again with one brief disturbance.
type stage struct {
	activity // that of the undisturbed run
	since    onset

	// playExactly calls disturb just before the stage begins. It says how the end differs from the usual one,
	// or returns "". It is for a crash or a stale read, which the reconciler does not notice.
	playExactly func(s *scenario, disturb func()) string
	// play says only how the end is worse. It is for an error, of which the status may keep a record.
	play func(s *scenario, disturb func()) string

	// A crash that changes the end fails survival, and fix says what to do. An error that does fails recovery.
	survival, recovery Check
	fix                string
}

// checkStage plays a stage with each brief disturbance.
func checkStage(a *audit, st stage) {
	checkInterruptions(a, st)
	checkNotFound(a, st)
	checkStatusWrites(a, st)
	checkConflicts(a, st)
}

const resumeWork = "Let each pass work out the whole status from what exists, " +
	"and not from what it has just done or remembers. " +
	"Take AlreadyExists for success, and record a step as done only after it is."

// stageOf returns the stage that b has recorded.
func stageOf(a *audit, b *baseline) stage {
	r := &replay{audit: a, usual: b, end: newEnding(&b.normal, b.ends)}
	r.sample(1)
	playExactly := func(s *scenario, disturb func()) string {
		r.run(s, disturb)
		return r.judge(s, r.end.difference, func() string { return cmp.Or(b.undone(s), b.behind(s)) })
	}
	play := func(s *scenario, disturb func()) string {
		r.run(s, disturb)
		// An error loses what one pass knew, as a crash does. What follows from that has been said, or is excused.
		if a.findings.has(SurvivesCrash) {
			return s.await(func() string { return b.unhealthy(s) })
		}
		return r.judge(s, r.end.loss, func() string { return cmp.Or(b.unhealthy(s), b.undone(s)) })
	}
	return stage{
		activity: b.activity, since: b.since, playExactly: playExactly, play: play,
		survival: SurvivesCrash, recovery: Recovers, fix: resumeWork,
	}
}

// replay plays the stage of a baseline again, and compares the ends.
type replay struct {
	audit     *audit
	usual     *baseline
	end       *ending
	confirmed bool // the ending has been learnt from enough runs to accuse the reconciler
}

func (r *replay) run(s *scenario, disturb func()) {
	s.begin(r.usual.since, disturb)
	s.advance(r.usual.restsAfter+time.Minute, never)
}

// sample learns the ending from more undisturbed runs.
func (r *replay) sample(runs int) {
	for range runs {
		r.audit.play(trial{}, func(s *scenario) {
			s.server.Skip(101 * len(r.end.samples))
			s.clock.SetTime(s.clock.Now().Add(time.Duration(len(r.end.samples)) * time.Second))
			r.run(s, undisturbed)
			r.end.add(s.stored())
		})
	}
}

// judge gives the reconciler an hour, and returns what inStatus or elsewhere then finds.
func (r *replay) judge(s *scenario, inStatus func(*unstructured.Unstructured) string, elsewhere func() string) string {
	// A status that changes by itself has no end to compare with.
	if slices.ContainsFunc(r.audit.findings.reports, func(found *report) bool { return found.check == Settles }) {
		return s.await(elsewhere)
	}
	s.await(func() string { return cmp.Or(inStatus(s.stored()), elsewhere()) })
	found := elsewhere() // before more samples, which reset the fakes
	switch {
	case inStatus(s.stored()) == "":
	case r.confirmed:
		r.sample(1) // The wall clock may have moved on since the others.
	default:
		r.confirmed = true
		r.sample(confirmingRuns)
	}
	return cmp.Or(found, inStatus(s.stored()))
}
