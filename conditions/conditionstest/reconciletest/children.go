package reconciletest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/internal/object/jsontree"
	"github.com/condkit/condkit/internal/sim/builtin"
	"github.com/condkit/condkit/internal/sim/fakeapi"
	"github.com/condkit/condkit/internal/sim/golden"
)

// checkDeletedChildren deletes each child of the settled object that is meant to last.
func checkDeletedChildren(a *audit) {
	for _, r := range lastingChildren(a.creation) {
		a.play(trial{during: " after " + r.target() + " is deleted", removesObjects: true}, func(s *scenario) {
			s.begin(afterSettling, func() { s.remove(r) })
			checkReplaced(s, a.creation, r, r.target()+" was deleted")
		})
	}
}

// checkVanishingChildren deletes such a child just before b's stage updates it, so that the update meets a NotFound.
func checkVanishingChildren(a *audit, b *baseline) {
	children := lastingChildren(a.creation)
	for _, r := range b.edits() {
		i := slices.IndexFunc(children, r.concerns)
		if i < 0 || b.end.find(r) == nil {
			continue
		}
		a.play(trial{during: fmt.Sprintf(" after %q met a NotFound", r), removesObjects: true}, func(s *scenario) {
			s.begin(b.since, func() { deleteJustBefore(s, r) })
			s.advance(b.restsAfter, never)
			checkReplaced(s, b, children[i], fmt.Sprintf("%s was deleted just before %q", r.target(), r))
		})
	}
}

// deleteJustBefore deletes the object that r names when the reconciler first makes that request.
func deleteJustBefore(s *scenario, r Request) {
	remove := sync.OnceFunc(func() { s.remove(r) })
	s.setFault(func(made Request) error {
		if made == r {
			remove()
		}
		return nil
	})
}

// checkReplaced asks that a child comes back, or that the status says that it is gone.
func checkReplaced(s *scenario, b *baseline, child Request, deed string) {
	usual := b.end.find(child)
	missing := func() string {
		// A new child may have another generated name.
		if s.find(child) != nil || countByKind(s.server.Objects())[child.Kind] >= countByKind(b.end.cluster)[child.Kind] {
			return ""
		}
		// To make a store of data anew would hide its loss. Any other child's NotFound is a stumble, and no decision.
		holdsData := child.Kind == "Secret" || child.Kind == "PersistentVolumeClaim" ||
			!builtin.Has(usual.GroupVersionKind())
		stumbles := apierrors.IsNotFound(s.last.err) && !isTerminal(s.last.err) && !holdsData
		switch {
		case stumbles:
			return "Reconcile still fails for want of it"
		case s.stored() != nil && !b.normal.showsTrouble(s.stored(), b.normal.everSigns) && !reportsLoss(s.stored(), b):
			return "it is not back, and the status shows no trouble"
		}
		return ""
	}
	problem := s.await(missing)
	// The test's own controllers may play their part only once, and leave a new child waiting.
	canRecover := s.find(child) != nil && (s.audit.rollsOut || len(statusOf(usual)) == 0)
	if problem == "" && canRecover && !s.audit.findings.has(Recovers) {
		problem = s.await(func() string { return b.normal.lingering(s.stored()) })
	}
	looped := s.checkLoop()
	if problem != "" && !looped {
		s.report(failure{
			check:   ReplacesChild,
			request: child,
			problem: fmt.Sprintf("%s, and %s later, %s", deed, anHour, problem),
			fix: "Look for each child on every pass, whatever the phase or observedGeneration says, " +
				"and create it if it is not found. If it must not be made twice, " +
				"say in the status that it is gone.",
		})
	}
}

// reportsLoss reports whether the status says that something does not exist, where it usually does not.
func reportsLoss(obj *unstructured.Unstructured, b *baseline) bool {
	return len(without(absences(obj), absences(b.normal.settled))) > 0
}

// lastingChildren returns the objects that the reconciler has created, and that its object goes on needing.
func lastingChildren(b *baseline) (children []Request) {
	if isFinished(b.normal.settled) {
		return nil
	}
	for _, obj := range b.end.cluster {
		r := requestFor(obj)
		if !b.creates(r) || runsOnce(obj) || obj.GetUID() == b.normal.settled.GetUID() {
			continue
		}
		isAskedFor := slices.ContainsFunc(b.restRequests, func(asked Request) bool { return asked.reaches(obj) })
		// Nothing says whether an object of a custom kind runs once.
		isKept := owns(b.normal.settled, obj) && builtin.Has(obj.GroupVersionKind()) && !servesOneRun(obj, b)
		if isAskedFor || isKept {
			children = append(children, r)
		}
	}
	return children
}

func runsOnce(obj *unstructured.Unstructured) bool {
	switch obj.GroupVersionKind().GroupKind().String() {
	case "Job.batch", "CertificateSigningRequest.certificates.k8s.io":
		return true
	case "Pod":
		return jsontree.AsObject(obj.Object["spec"])["restartPolicy"] != "Always"
	}
	return isFinished(obj)
}

var finishedWord = regexp.MustCompile(`(?i)^(succeeded|success|successful|completed?|finished|done|failed)$`)

// isFinished reports whether a condition or a phase says that an object has run its course.
func isFinished(obj *unstructured.Unstructured) bool {
	phase := fmt.Sprint(cmp.Or(statusOf(obj)["phase"], statusOf(obj)["state"]))
	return finishedWord.MatchString(phase) || slices.ContainsFunc(statesOf(obj), func(c state) bool {
		return c.value == "True" && finishedWord.MatchString(c.name)
	})
}

// supplies are the kinds that an operator may make just for a Job.
var supplies = []string{"ConfigMap", "Secret", "ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"}

// servesOneRun reports whether obj may be just for pods that run once, as the ConfigMap with a Job's script is.
// Nothing shows that of a Role, or once the Job is gone, so it is enough that no lasting pod names it.
func servesOneRun(obj *unstructured.Unstructured, b *baseline) bool {
	serves := slices.Contains(supplies, obj.GetKind()) && slices.ContainsFunc(b.writes, func(write fakeapi.Change) bool {
		return write.Before == nil && runsOnce(write.After)
	})
	for _, pod := range (Request{Kind: "Pod", Namespace: obj.GetNamespace()}).among(b.end.cluster) {
		if strings.Contains(golden.JSON(pod.Object["spec"]), `"`+obj.GetName()+`"`) {
			if !runsOnce(pod) {
				return false
			}
			serves = true
		}
	}
	return serves
}
