package reconciletest

import (
	"fmt"
	"strings"

	"github.com/condkit/condkit/internal/sim/golden"
)

// failure is one breach of a check.
type failure struct {
	check   Check
	request Request
	problem string // one line
	detail  string
	fix     string
}

// report is one message to the test: a failure in full, and a line for each later one that has the same fix.
type report struct {
	check     Check
	fix, text string
	also      []string
}

func (r *report) String() string {
	if len(r.also) == 0 {
		return r.text
	}
	return r.text + "\nAlso:\n  " + strings.Join(r.also, "\n  ")
}

// findings collects the failures of an audit.
type findings struct {
	excuse  func(Check, Request) bool
	seen    map[failure]bool // the excused ones too
	reports []*report
}

func newFindings(excuse func(Check, Request) bool) *findings {
	return &findings{excuse: excuse, seen: map[failure]bool{}}
}

// has reports whether a check has failed, even if that was excused.
func (all *findings) has(check Check) bool {
	for id := range all.seen {
		if id.check == check {
			return true
		}
	}
	return false
}

// hasFor is has for one request.
func (all *findings) hasFor(check Check, r Request) bool {
	return all.seen[failure{check: check, request: r}]
}

// add notes f with the state that c is in, unless it is excused or has been noted before.
func (all *findings) add(f failure, c *controller) {
	id := failure{check: f.check, request: f.request}
	if f.check == PassesLint {
		id.problem = f.problem
	}
	if all.seen[id] {
		return
	}
	all.seen[id] = true
	if all.excuse != nil && all.excuse(f.check, f.request) {
		return
	}
	for _, r := range all.reports {
		if r.check == f.check && r.fix == f.fix {
			r.also = append(r.also, f.problem)
			return
		}
	}

	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s\n%s", f.check, f.problem, f.detail)
	if c.last.err != nil {
		fmt.Fprintf(&b, "The last pass returned: %v\n", c.last.err)
	}
	fmt.Fprintf(&b, "%sFix: %s", showStatus(c), f.fix)
	all.reports = append(all.reports, &report{check: f.check, fix: f.fix, text: b.String()})
}

func showStatus(c *controller) string {
	status := statusOf(c.stored())
	switch {
	case c.stored() == nil:
		return "The object is gone.\n"
	case len(status) == 0:
		return "The status is empty. Only a write through Status() changes it.\n"
	}
	return golden.YAML(map[string]any{"status": status})
}
