package reconciletest

import (
	"fmt"
	"sync/atomic"
)

// checkStatusWrites plays a stage again for each write of the object's status, and fails that write once.
func checkStatusWrites(a *audit, st stage) {
	for _, write := range st.statusWrites {
		t := trial{failing: write.Request, during: fmt.Sprintf(" after %q has failed", write.Request)}
		a.play(t, func(s *scenario) {
			var made atomic.Int64
			f := faultOf(write.Request, st.since)
			f.covers = func(r Request) bool { return r == write.Request && made.Add(1) == int64(write.ordinal) }
			difference := st.play(s, func() { s.setFault(f.answer) })
			looped := s.checkLoop()
			if difference != "" && f.hits.Load() > 0 && !looped {
				s.report(failure{
					check:   st.recovery,
					request: write.Request,
					problem: fmt.Sprintf("%q failed once %s, and %s later, %s",
						write.Request, st.since, anHour, difference),
					fix: "Return the error of a status write, so that the pass is retried. " +
						"Compare the new status with the stored one, " +
						"and not with what the reconciler remembers having written.",
				})
			}
		})
	}
}
