package reconciletest

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/object/jsontree"
	"github.com/condkit/condkit/internal/sim/fakeapi"
)

// checkStalledRollOuts plays the edit again for each workload that it gives a new pod template. No new pod gets ready.
func checkStalledRollOuts(a *audit, edited *baseline) {
	for _, r := range workloadsOf(a.creation) {
		before, after := edited.start.find(r), edited.end.find(r)
		startsPods := hasNewTemplate(before, after) && fakeapi.ReplacesPods(after) && fakeapi.Serves(after)
		// A reconciler that does not look at the workload at all has been told so, or is excused.
		if !startsPods || a.findings.hasFor(ShowsLostPods, r) {
			continue
		}
		t := trial{during: " while the roll-out of " + r.target() + " is stalled"}
		a.play(t, func(s *scenario) { checkStalledRollOut(s, edited, r) })
	}
}

func hasNewTemplate(before, after *unstructured.Unstructured) bool {
	templateOf := func(obj *unstructured.Unstructured) any { return jsontree.AsObject(obj.Object["spec"])["template"] }
	return before != nil && after != nil && before.GetUID() == after.GetUID() &&
		!jsontree.Equal(templateOf(before), templateOf(after))
}

func checkStalledRollOut(s *scenario, edited *baseline, workload Request) {
	var stalled bool
	isRolling := func() bool { return hasNewTemplate(s.began.find(workload), s.find(workload)) }
	check := func() {
		claim := readsAsDone(s.stored(), edited.start.find(s.object), &edited.normal)
		if claim != "" && isRolling() {
			s.report(failure{
				check:   ShowsStalledRollOut,
				request: workload,
				problem: fmt.Sprintf("an edit gave %s a new pod template, no new pod got ready, "+
					"and the status says that generation %d is done: %s",
					workload.target(), s.stored().GetGeneration(), claim),
				fix: "Old pods count as ready and available. " +
					"Wait until the workload's observedGeneration is its generation " +
					"and all its pods are updated, as workload.Check and conditions.CheckRollout do. " +
					"Until then, set Ready to False or Progressing to True.",
			})
		}
	}
	s.begin(afterEdit, func() {
		// The other controllers stand still from the stall on, or they would finish the roll-out.
		others := s.setup.OtherControllers
		s.setup.OtherControllers = func(ctx context.Context, c client.Client) error {
			if !isRolling() {
				return others(ctx, c)
			}
			if !stalled {
				stalled = true
				s.server.Stall(fakeapi.Request(workload))
			}
			return nil
		}
		// A status that names the new generation ends a user's wait at once, even if the next pass takes it back.
		s.listen(func(pass) {
			if edited.acknowledges && edited.behind(s) == "" {
				check()
			}
		})
	})
	s.advance(outage, never)
	s.checkLoop()
	if edited.behind(s) == "" {
		check()
	}
}

// readsAsDone returns the claim of a status that differs in no word from the one after the roll-out, or returns "".
// unedited is the object before the edit.
func readsAsDone(obj, unedited *unstructured.Unstructured, done *normal) string {
	// A text that ends as it began cannot name the new version.
	lasts := func(field string) bool {
		return jsontree.Equal(statusOf(unedited)[field], statusOf(done.settled)[field])
	}
	claim := done.stillAllWell(obj)
	if claim == "" || !slices.Equal(wordsOf(obj, lasts), wordsOf(done.settled, lasts)) {
		return ""
	}
	// Available alone says only that something serves, which the old pods do.
	saysMore := func(c state) bool { return !strings.HasSuffix(strings.ToLower(c.name), "available") }
	if slices.ContainsFunc(healthClaims(obj), saysMore) || slices.Contains(statesOf(obj), state{"Progressing", "False"}) {
		return claim
	}
	return ""
}

var (
	digits = regexp.MustCompile(`\d+`)
	ratio  = regexp.MustCompile(`(^|[ (])\d+( ?/ ?| of | out of )\d+($|[ ),])`)
)

// wordsOf returns the reasons in a status, and its own texts and flags, such as a phase or a version.
// Counts are left out, as they are where they are no text: a ratio such as "2/3", and any number in a field that lasts.
func wordsOf(obj *unstructured.Unstructured, lasts func(field string) bool) (words []string) {
	for _, c := range conditionsOf(obj) {
		words = append(words, c.name+" "+c.reason)
	}
	for name, value := range statusOf(obj) {
		switch value.(type) {
		case string, bool:
			counts := ratio
			if lasts(name) {
				counts = digits
			}
			text := timestamp.ReplaceAllString(fmt.Sprint(value), someTime)
			words = append(words, name+" "+counts.ReplaceAllString(text, "#"))
		}
	}
	slices.Sort(words)
	return words
}
