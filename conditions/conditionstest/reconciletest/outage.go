package reconciletest

import (
	"cmp"
	"fmt"
)

// checkOutages fails many requests together, for ten minutes. It reports only what no single fault has shown.
func checkOutages(a *audit) {
	b := a.creation
	onsets := []onset{fromTheStart}
	if b.normal.settled != nil {
		onsets = append(onsets, afterSettling)
	}
	play := func(subject string, since onset, covers func(Request) bool, check func(*scenario, *baseline, *fault)) {
		f := &fault{covers: covers, subject: subject, since: since}
		a.play(trial{during: " while " + subject + " fails", combinesFaults: true}, func(s *scenario) { check(s, b, f) })
	}
	needsReport := func(r Request) bool { return isWorthFailing(r, a.object) }
	isToServer := func(r Request) bool { return !r.isCall() }
	// A manager's cache goes on serving the object.
	isUncached := func(r Request) bool { return r != a.object }
	for _, since := range onsets {
		if len(b.requests) > 1 {
			play("every request for other objects", since, needsReport, checkFault)
		}
		play("every request to the API server", since, isToServer, checkSilentOutage)
		play("every request but the read of the object", since, isUncached, checkSilentOutage)
	}
}

// checkSilentOutage is for a fault that leaves no way to write the status. The reconciler must only get over it.
func checkSilentOutage(s *scenario, b *baseline, f *fault) {
	f.start(s)
	s.advance(outage, never)
	s.checkLoop()
	f.end(s)
	left := s.await(func() string { return cmp.Or(b.unhealthy(s), b.undone(s)) })
	if left != "" {
		s.report(failure{
			check:   Recovers,
			problem: fmt.Sprintf("%s, and %s after they worked again, %s", f, anHour, left),
			fix: "Return every error, also that of reading the object and that of writing its status. " +
				"Only a NotFound means that the object is gone.",
		})
	}
}
