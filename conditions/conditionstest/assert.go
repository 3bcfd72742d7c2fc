// Package conditionstest tests what an operator writes to its status: golden
// files, timelines on a simulated clock, assertions, matchers, and options for go-cmp.
//
// A subject is a typed object with any condition struct, an Unstructured, a
// decoded map, a status struct, or a bare list of conditions. It is read as the
// JSON that the API server would get, and is not changed.
//
// Like testify's assert, an assertion reports a failure to its [T], lets the
// test go on, and returns whether it held.
package conditionstest

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/internal/sim/golden"
	"github.com/condkit/condkit/reasons"
)

// T is what the package needs of a test. A *testing.T, Ginkgo's GinkgoT() and
// the *assert.CollectT of testify's EventuallyWithT are all one.
type T interface {
	Helper()
	Errorf(format string, args ...any)
}

// HasCondition asserts that subject holds one condition of the given type, with
// this status and reason. An empty reason matches any. It ignores generations;
// to poll, or to refuse a stale condition, use [HaveCondition].
func HasCondition(t T, subject any, typ conditions.Type, status metav1.ConditionStatus, reason reasons.Reason) bool {
	t.Helper()
	if typ == nil {
		return misuse(t, "HasCondition needs a type")
	}
	verdict, err := (&Matcher{name: typ.String(), status: status, reason: reason, evenIfStale: true}).judge(subject)
	if err != nil {
		return misuse(t, "%v", err)
	}
	if !verdict.matches {
		t.Errorf("%s", verdict.text("want"))
	}
	return verdict.matches
}

// PassesLint asserts that the linter has no finding of the given level or a
// worse one. With a fake clock, set o.Now: the default is the wall clock.
func PassesLint(t T, subject any, level lint.Level, o lint.Options) bool {
	t.Helper()
	return passesLint(t, "the status", subject, level, o)
}

func passesLint(t T, what string, subject any, level lint.Level, o lint.Options) bool {
	t.Helper()
	levels := []lint.Level{lint.Error, lint.Warning, lint.Note}
	levels = levels[:slices.Index(levels, level)+1]
	if len(levels) == 0 {
		return misuse(t, "unknown lint level %q; use lint.Error, lint.Warning or lint.Note", level)
	}
	findings, err := lint.Check(subject, o)
	if err != nil {
		return misuse(t, "%v", err)
	}
	var report strings.Builder
	for _, f := range findings {
		if slices.Contains(levels, f.Level) {
			fmt.Fprintf(&report, "\n%s\n    fix: %s", f, f.Fix)
		}
	}
	if report.Len() > 0 {
		t.Errorf("%s does not pass the linter:%s", what, &report)
	}
	return report.Len() == 0
}

// Converges calls reconcile twice and asserts that the second call changes
// nothing. reconcile returns the object as it is then stored. All of it is
// compared, times and resourceVersion included.
//
// Times are stored in whole seconds, so step a fake clock by a second or more
// in reconcile, or a time that moves on every pass goes unseen.
func Converges[S any](t T, reconcile func() (S, error)) bool {
	t.Helper()
	if reconcile == nil {
		return misuse(t, "Converges needs a function")
	}
	var after [2]string
	for i, pass := range [...]string{"first", "second"} {
		subject, err := reconcile()
		if err != nil {
			t.Errorf("the %s reconcile failed: %v", pass, err)
			return false
		}
		tree, err := decode(subject)
		if err != nil {
			return misuse(t, "%v", err)
		}
		after[i] = golden.YAML(tree)
	}
	if after[0] != after[1] {
		t.Errorf("a second reconcile changed the object:\n%s", golden.Diff("first", after[0], "second", after[1]))
	}
	return after[0] == after[1]
}

func misuse(t T, format string, args ...any) bool {
	t.Helper()
	t.Errorf("conditionstest: %s", fmt.Sprintf(format, args...))
	return false
}
