package conditionstest

import "github.com/condkit/condkit/internal/sim/golden"

// GoldenOptions adjusts what a golden file holds. The zero value compares everything but times.
type GoldenOptions struct {
	// IgnoreMessages leaves the conditions' messages out of the comparison, and
	// out of a file that is written. A file that holds them still passes.
	IgnoreMessages bool
	// Rewrite, if not nil, is applied to each string value of the status, to mask
	// what differs from run to run, such as a UID or a test server's port.
	Rewrite func(string) string
}

// Golden asserts that subject's status is the one in the YAML file at path.
// Conditions are sorted by type, and RFC 3339 times become <time>. The file is
// compared as data, so its comments, layout and line ends do not matter.
//
// Every list named conditions is sorted, at any depth, and a bare list is written under that name.
// A condition's fields come in the order type, status, reason, message, observedGeneration and
// lastTransitionTime; all other keys are sorted. Times are masked inside messages too, but for
// 0001-01-01T00:00:00 and 1970-01-01T00:00:00, which are faults. Null fields, empty lists of
// conditions, an empty reason or message, and a message's lines about timers are left out.
//
// A missing file is a failure. With CONDKIT_UPDATE=1 in the environment, or with
// an -update flag that the test binary itself declares, a file that is missing
// or differs is written instead. The package registers no flag.
// A byte order mark and parallel tests do no harm.
func Golden(t T, path string, subject any, o GoldenOptions) bool {
	t.Helper()
	status, err := statusOf(subject)
	if err != nil {
		return misuse(t, "%v", err)
	}
	return golden.CompareStatus(t, path, status, golden.Options(o))
}
