package reconciletest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Only its name tells a call that changes something from one that reads or waits, which a retry may well skip.
// POST is left out, as it also serves for queries.
var writingOperation = regexp.MustCompile(
	`^(?i:add|apply|attach|create|grant|modify|patch|put|resize|scale|set|update|upsert)([^a-z]|$)`)

func writesOutside(r Request) bool { return r.isCall() && writingOperation.MatchString(r.Verb) }

// checkDroppedCalls fails each writing call of b for one pass. It finds lost work that Service.Holds does not show.
func checkDroppedCalls(a *audit, b *baseline) {
	for _, r := range b.requests {
		if writesOutside(r) && !a.findings.hasFor(ShowsTrouble, r) {
			a.play(failureOf(r), func(s *scenario) { checkDroppedCall(s, b, faultOf(r, b.since)) })
		}
	}
}

// checkDroppedCall asks that a call whose failure the reconciler has reported is made again, or another in its place.
func checkDroppedCall(s *scenario, b *baseline, f *fault) {
	others := s.setup.OtherControllers
	var failed, needsRetry bool
	isRetry := func(r Request) bool { return writesOutside(r) || r.isCall() && !slices.Contains(b.requests, r) }
	s.listen(func(p pass) {
		switch {
		case failed:
			needsRetry = needsRetry && !slices.ContainsFunc(p.requests, isRetry)
		case f.hits.Load() > 0:
			failed = true
			returned := p.err != nil && strings.Contains(p.err.Error(), faultText)
			needsRetry = returned || b.normal.showsTrouble(s.stored(), b.normal.everSigns)
			s.setFault(nil)
			// The other controllers stand still for a while, or their progress could make the call needless.
			s.setup.OtherControllers = nil
		}
	})
	f.start(s)
	s.advance(b.restsAfter, func() bool { return failed })
	isRetried := func() bool { return !needsRetry }
	s.advance(outage, isRetried)
	if isRetried() {
		return
	}
	s.setup.OtherControllers = others
	s.edit(s.playOthers)
	s.advance(patience, isRetried)
	if needsRetry && s.stored() != nil && b.unhealthy(s) == "" {
		s.report(failure{
			check:   Recovers,
			request: f.request,
			problem: fmt.Sprintf("%s failed in one pass %s, and %s later it has not been tried again, "+
				"though the status shows no trouble", f.subject, f.since, anHour),
			fix: "Compare what the service has with what is wanted on every pass, " +
				"or record a step or a generation as done only after its call has succeeded. " +
				"If the call may be lost, excuse it in Setup.Excuse.",
		})
	}
}
