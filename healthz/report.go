package healthz

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/reasons"
)

// Bounds on what an error quotes. A starting API server fails a dozen checks at once.
const (
	maxListed = 20
	maxName   = 128
	maxQuote  = 512
)

// Outcome is what a report says of one check, or of all together.
type Outcome string

// The outcomes. Only a check can be Excluded, and only a report Incomplete.
const (
	Incomplete Outcome = ""
	Passed     Outcome = "passed"
	Failed     Outcome = "failed"
	Excluded   Outcome = "excluded"
)

// Result is one check in a [Report].
type Result struct {
	Name    string
	Outcome Outcome
	// Detail is why the check failed. It is empty when the server withholds that.
	Detail string
}

// Report is the answer of a health endpoint. The zero value is not healthy.
type Report struct {
	// Checks holds each check once, in the order of first mention.
	Checks []Result
	// Warnings holds the server's warnings, such as an exclusion that matched nothing.
	Warnings []string
	// Outcome is the closing verdict. It is Incomplete for text that has none:
	// a report that was cut off, etcd's list of failures, or no report at all.
	Outcome Outcome

	text    string         // what the text says in place of a list
	refusal reasons.Reason // set when the text is a known error and no report
	foreign bool           // some line belongs to no report
	guessed bool           // the text only hints at Outcome, so an HTTP status overrules it
}

// Failed returns the names of the failed checks, sorted.
func (r Report) Failed() []string {
	var names []string
	for _, c := range r.failures() {
		names = append(names, c.Name)
	}
	return names
}

// Err returns nil only for a complete report that passed. A failure carries
// [reasons.HealthCheckFailed] and names the checks. Text that is empty, cut off
// or no report carries [reasons.HealthReportInvalid], unless it is a known
// error such as the API server's "Forbidden".
func (r Report) Err() error {
	reason, message := r.explain(nil)
	if reason == reasons.AsExpected {
		return nil
	}
	return reason.Errorf("%s", message)
}

func (r Report) empty() bool { return r.Outcome == Incomplete && len(r.Checks) == 0 && r.text == "" }

func (r Report) failures() []Result {
	var failed []Result
	for _, c := range r.Checks {
		if c.Outcome == Failed {
			failed = append(failed, c)
		}
	}
	slices.SortFunc(failed, func(a, b Result) int { return cmp.Compare(a.Name, b.Name) })
	return failed
}

func (r Report) explain(hide secrets) (reasons.Reason, string) {
	switch failed := r.failures(); {
	case len(failed) > 0:
		return reasons.HealthCheckFailed, listFailures(failed, hide)
	case r.Outcome == Passed:
		return reasons.AsExpected, ""
	case r.Outcome == Failed:
		return reasons.HealthCheckFailed, "health check failed" + r.quote(hide)
	case len(r.Checks) > 0:
		return reasons.HealthReportInvalid, "the health report is incomplete: it ends without a verdict"
	case r.text != "":
		return cmp.Or(r.refusal, reasons.HealthReportInvalid), "not a health report" + r.quote(hide)
	default:
		return reasons.HealthReportInvalid, "the health report is empty"
	}
}

// quote returns what the text said in place of a list, ready to append to a message.
func (r Report) quote(hide secrets) string {
	switch {
	case r.text == "":
		return ""
	case strings.HasPrefix(r.text, "<"):
		return ": an HTML or XML page"
	default:
		return ": " + hide.quote(r.text, maxQuote)
	}
}

func listFailures(failed []Result, hide secrets) string {
	var items []string
	for _, c := range failed[:min(len(failed), maxListed)] {
		item := hide.quote(c.Name, maxName)
		if c.Detail != "" {
			item += " (" + hide.quote(c.Detail, maxQuote) + ")"
		}
		items = append(items, item)
	}
	list := text.Some(items, len(failed))
	if len(failed) == 1 {
		return "1 check failed: " + list
	}
	return fmt.Sprintf("%d checks failed: %s", len(failed), list)
}

// secrets are values from a URL that a server or a transport may repeat.
type secrets []string

// quote makes foreign text fit for an error. It masks first, so that the cut cannot split a secret.
func (s secrets) quote(foreign string, limit int) string {
	return redact.Line(redact.Values(foreign, s), limit)
}
