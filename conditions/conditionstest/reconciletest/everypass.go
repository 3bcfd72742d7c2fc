package reconciletest

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/internal/sim/fakeapi"
	"github.com/condkit/condkit/internal/sim/golden"
)

func watchPanics(s *scenario) {
	s.listen(func(p pass) {
		if p.stack != nil {
			s.report(failure{
				check:   DoesNotPanic,
				request: s.trial.failing,
				problem: "Reconcile panics" + s.trial.during,
				detail:  string(p.stack),
				fix:     "Check each error before using what the call returned.",
			})
		}
	})
}

func watchLint(s *scenario) {
	s.listen(func(p pass) {
		for _, change := range p.changes {
			if change.Request.Subresource == "status" && change.After != nil {
				checkLint(s, change)
			}
		}
	})
}

// checkLint reports the findings that a write brought in. Those that were there before are somebody else's.
func checkLint(s *scenario, change fakeapi.Change) {
	errorsIn := func(obj *unstructured.Unstructured) []lint.Finding {
		// Check fails only on bad options, or on a subject that is no object.
		found, _ := lint.Check(s.kinds.Typed(withoutMetadata(obj, "managedFields")), lint.Options{Now: s.clock.Now()})
		return slices.DeleteFunc(found, func(f lint.Finding) bool { return f.Level != lint.Error })
	}
	for _, f := range errorsIn(change.After) {
		isSame := func(old lint.Finding) bool { return old.Rule == f.Rule && old.Type == f.Type }
		if slices.ContainsFunc(errorsIn(change.Before), isSame) {
			continue
		}
		write := Request(change.Request)
		s.report(failure{
			check:   PassesLint,
			request: write,
			problem: fmt.Sprintf("%q breaks rule %s at %s", write, f.Rule, f.Path),
			detail:  fmt.Sprintf("At %s%s: %s\n", golden.Duration(s.elapsed()), s.trial.during, f.Message),
			fix:     f.Fix,
		})
	}
}
