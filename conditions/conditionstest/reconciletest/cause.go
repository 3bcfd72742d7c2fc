package reconciletest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/internal/object/grade"
)

// These match a text's words in lower case, so that they also find SecretNotFound.
var (
	saysAbsent = regexp.MustCompile(
		`\b(not ?found|(not|\w+n t) exist|no longer exists|no such|non ?existent|no (\w+ ){1,3}(found|exists?))\b`)
	// Beside the error itself, these only say what the reconciler lacks or failed to do.
	hintsAbsent = regexp.MustCompile(`\b(missing|absent|(cannot|not|\w+n t|unable to) (find|be found)|` +
		`not (yet )?been created|(was|has been) deleted)\b`)
	// These deny an absence, or leave the cause open.
	hedges = regexp.MustCompile(`\b((no|none|nothing|not|0) (is |are )?missing|(found|exist|missing|absent) or|` +
		`or (is |does )?(not|missing|absent)|whether|no (errors?|problems?|issues?) found)\b`)
)

// checkCause fails a status which says that something does not exist, when it does and the request for it fails.
// Without the fault, the cluster ends as complete, and the object goes through the usual versions.
func checkCause(s *scenario, f *fault, complete, usual []*unstructured.Unstructured) {
	claims := absences(s.stored())
	for _, obj := range usual {
		if len(claims) > 0 {
			claims = without(claims, absences(obj))
		}
	}
	if len(claims) == 0 || f.request.Verb == "create" {
		return
	}
	cluster := s.server.Objects()
	// What a call asks for is known to exist only if the reconciler had settled.
	exists := slices.ContainsFunc(cluster, f.request.reaches) || f.request.isCall() && f.since == afterSettling
	if !exists {
		return
	}
	// While a fault holds up the work, the status may rightly say that a later child does not exist.
	lacking := countByKind(complete)
	for kind, count := range countByKind(cluster) {
		lacking[kind] -= count
	}
	maps.DeleteFunc(lacking, func(kind string, count int) bool { return count <= 0 || kind == "Event" })
	for _, claim := range claims {
		namesKind := strings.Contains(strings.ToLower(claim.name+claim.value), strings.ToLower(f.request.Kind))
		if len(lacking) == 0 || namesKind && lacking[f.request.Kind] == 0 {
			s.report(failure{
				check:   NamesRightCause,
				request: f.request,
				problem: fmt.Sprintf("%s with a server error, and %s says that something does not exist: %q",
					f, claim.name, claim.value),
				fix: "Say that something does not exist only if apierrors.IsNotFound(err). " +
					"Report any other error as a failure to find out; FromError tells the two apart.",
			})
			return
		}
	}
}

// countByKind serves to compare two runs, in which generated names may differ.
func countByKind(cluster []*unstructured.Unstructured) map[string]int {
	counts := map[string]int{}
	for _, obj := range cluster {
		counts[obj.GetKind()]++
	}
	return counts
}

// absences returns the places in a status that say that something does not exist, each with its text.
func absences(obj *unstructured.Unstructured) (claims []state) {
	note := func(place, text string) {
		words := strings.Join(grade.Words(text), " ")
		says := saysAbsent.MatchString(words) || hintsAbsent.MatchString(words) && !strings.Contains(text, faultText)
		if says && !hedges.MatchString(words) {
			claims = append(claims, state{place, text})
		}
	}
	for _, c := range conditionsOf(obj) {
		note(c.name, c.reason)
		if c.value == "True" {
			note(c.name, c.name)
		}
		note(c.name, c.message)
	}
	walk("status", statusOf(obj), func(path string, value any) {
		if text, ok := value.(string); ok && !isInCondition(path) {
			note(path, text)
		}
	})
	return claims
}
