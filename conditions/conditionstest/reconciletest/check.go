package reconciletest

import (
	"fmt"
	"strings"

	"github.com/condkit/condkit/internal/sim/golden"
)

// Check names one of the things that [Audit] asks of a reconciler.
type Check string

// The checks.
const (
	// Settles asks that the reconciler comes to rest, and that a repeated pass changes nothing.
	Settles Check = "Settles"
	// ShowsTrouble asks that the status shows trouble once a request has failed for ten minutes.
	ShowsTrouble Check = "ShowsTrouble"
	// IgnoresRequestIDs asks that errors which differ only in a request id cause no hot loop.
	IgnoresRequestIDs Check = "IgnoresRequestIDs"
	// Recovers asks that the reconciler retries unaided, and that all trouble clears once the fault is gone.
	Recovers Check = "Recovers"
	// AcknowledgesGeneration asks that an observedGeneration follows metadata.generation.
	AcknowledgesGeneration Check = "AcknowledgesGeneration"
	// PassesLint asks that no status that the reconciler writes has an error-level lint finding.
	PassesLint Check = "PassesLint"
	// DoesNotPanic asks that no pass panics, even when a request fails.
	DoesNotPanic Check = "DoesNotPanic"
	// UsesSimulatedClock asks that no Merger or requeue timer runs on the wall clock.
	UsesSimulatedClock Check = "UsesSimulatedClock"
	// SurvivesCrash asks that the status ends as usual, whichever write the process dies after. The Request is that write.
	SurvivesCrash Check = "SurvivesCrash"
	// SurvivesStaleRead asks the same when a pass reads the object as it was before a write. The Request is that write.
	SurvivesStaleRead Check = "SurvivesStaleRead"
	// CleansUp asks that a deleted object goes away, even after a crash or a fault, and that the status shows a clean-up that fails.
	CleansUp Check = "CleansUp"
	// ShowsLostPods asks that the status stops saying that all is well once a child has had no pods for ten minutes.
	// The Request is a get of that child.
	ShowsLostPods Check = "ShowsLostPods"
	// ToleratesReplacedPod asks that a pod which is replaced within a minute raises no Degraded or Stalled.
	// The Request is a get of its workload.
	ToleratesReplacedPod Check = "ToleratesReplacedPod"
	// KeepsSecrets asks that no value of a Secret reaches a status or an event. The Request is a get of the Secret.
	KeepsSecrets Check = "KeepsSecrets"
	// NamesRightCause asks that a server error is not reported as something that does not exist.
	NamesRightCause Check = "NamesRightCause"
	// KeepsOrder asks that no list or message is written in the order of a Go map.
	KeepsOrder Check = "KeepsOrder"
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

// report notes f, unless it is excused or has been noted before.
func (a *audit) report(c *controller, f failure) {
	id := failure{check: f.check, request: f.request}
	if f.check == PassesLint {
		id.problem = f.problem
	}
	if c.err != nil || a.reported[id] {
		return
	}
	a.reported[id] = true
	if a.setup.Excuse != nil && a.setup.Excuse(f.check, f.request) {
		return
	}
	for _, r := range a.reports {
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
	a.reports = append(a.reports, &report{check: f.check, fix: f.fix, text: b.String()})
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
