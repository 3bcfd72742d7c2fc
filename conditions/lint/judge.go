package lint

import (
	"cmp"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/diagnose/refusal"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/reasons"
)

// statusCauses returns the causes in the conditions and the phase, and whether either says that all is well.
func (o *object) statusCauses() (causes []Cause, good bool) {
	phases, goodPhase := o.phaseCauses()
	atWork := slices.ContainsFunc(phases, func(c Cause) bool { return c.Health == Waiting })
	judged := false
	for _, l := range o.currentLists() {
		explained := atWork || slices.ContainsFunc(l.entries, o.explainsWait)
		for _, e := range l.entries {
			good = good || e.good() || e.reason == "PodCompleted"
			judged = judged || e.polarity == positive
			if health := o.healthOf(e, l, explained); health != "" {
				causes = append(causes, o.cause(e, health))
			}
		}
	}
	if pause, ok := o.pauseCause(); ok {
		causes = append(causes, pause)
	}
	if goodPhase && !judged {
		good = true
	}
	return slices.Concat(causes, phases, o.unreportedParents()), good
}

// currentLists leaves out what a former Gateway API parent left behind, as Mirror does.
func (o *object) currentLists() []*list {
	former := map[string]bool{}
	for _, s := range access.Sections(o.root) {
		former[s.Path] = !s.InSpec
	}
	current := slices.DeleteFunc(slices.Clone(o.lists), func(l *list) bool {
		return former[l.path] && !slices.ContainsFunc(l.entries, func(e *entry) bool { return !o.stale(e.generation) })
	})
	if len(current) == 0 {
		return o.lists
	}
	return current
}

// healthOf returns what one entry makes of the object, or "" when it is no cause.
// explained says that something else in the status gives a reason to wait.
func (o *object) healthOf(e *entry, l *list, explained bool) Health {
	if atRest := e.polarity == neutral && !e.busy(); atRest || e.polarity == unjudged {
		return o.healthOfUnjudged(e, l)
	}
	class := o.classFor(e, explained)
	switch g := e.grade(class); {
	case g == grade.Healthy && e.isCompletion() && toneOf(e.reason) == failed: // it ended, but badly
		return Failing
	case g == grade.Healthy:
		return ""
	case e.busy():
		return Waiting
	case g == grade.Unknown:
		return o.healthOfUnknown(e, l, explained)
	case o.advisory(e, l):
		return Healthy
	// Unlike the grader, Assess does not know the writer's grace periods. Where
	// Degraded or Stalled is True despite a waiting reason, the wait is overdue.
	case e.polarity == negative && e.typ != "NotReady":
		return Failing
	// Unlike the grader, it takes "could not look" at its word, whatever the status.
	case class == reasons.Unobserved:
		return Unknown
	case g == grade.Waiting:
		return Waiting
	}
	return Failing
}

// classFor grades the reason of a bad condition. One that says nothing is a failure, unless the wait is explained.
func (o *object) classFor(e *entry, explained bool) reasons.Class {
	known, listed := o.vocabulary.Lookup(reasons.Reason(e.reason))
	if listed && known.Class != reasons.Healthy {
		return known.Class
	}
	// By OpenShift's rules an operator is never unavailable in the normal course of its work, so
	// only a plain wait is one.
	if o.kind.closed {
		class, _ := classOf(e.reason, o.vocabulary)
		return class
	}
	switch o.toneOfEntry(e) {
	case working, paused:
		return reasons.Waiting
	case unclear:
		if explained || e.isCompletion() {
			return reasons.Waiting
		}
	}
	return reasons.Failing
}

func (o *object) healthOfUnknown(e *entry, l *list, explained bool) Health {
	class, _ := classOf(e.reason, o.vocabulary)
	switch {
	case o.advisory(e, l), e.guessed && l.hasTrueSummary():
		return ""
	// Unlike the grader, Assess knows the kind: this is how a Node that stopped answering is reported.
	case o.kind.name == "Node" && e.typ == "Ready" && e.reason == "NodeStatusUnknown":
		return Failing
	case class == reasons.Unobserved:
		return Unknown
	// Knative and Flux report work under way as Unknown.
	case o.classFor(e, explained || e.awaitsOthers(l)) == reasons.Waiting:
		return Waiting
	}
	return Unknown
}

// healthOfUnjudged reads the words of a condition whose status alone says nothing.
// Beside a good summary, a failure is only worth knowing.
func (o *object) healthOfUnjudged(e *entry, l *list) Health {
	if o.isIgnored(e, l) {
		return ""
	}
	switch t := o.toneOfEntry(e); {
	case e.isPause(), e.polarity == neutral && e.status == metav1.ConditionUnknown && t == paused:
		return Waiting
	case t == failed && l.hasTrueSummary():
		return Healthy
	case t == failed && e.status != metav1.ConditionUnknown, e.quotesError() && l.hasUnexplainedFailure():
		return Failing
	case e.isActivity():
		return Waiting
	case l.hasTrueSummary():
		return ""
	case t == working && e.polarity == unjudged && e.status != metav1.ConditionTrue && toneOf(e.typ) == unclear:
		return Waiting
	}
	return ""
}

// isIgnored reports whether the caller, the kind or the name says that e is not about health.
func (o *object) isIgnored(e *entry, l *list) bool {
	_, declared := o.overrides[e.typ]
	unlistedForKind := o.kind.closed && l.top
	return declared || unlistedForKind || grade.IsOffer(e.typ)
}

func (e *entry) isCompletion() bool { return e.typ == "Complete" || e.typ == "Completed" }

// awaitsOthers reports whether e is a Ready=Unknown that sums up other conditions, and does not say
// that it cannot tell.
func (e *entry) awaitsOthers(l *list) bool {
	summary := e.typ == "Ready" && len(l.entries) > 1 && !l.isTrue("Reconciling")
	return summary && e.status == metav1.ConditionUnknown && !slices.Contains(grade.Words(e.reason), "unknown")
}

// isPause reports whether e is a type such as Paused, and True.
func (e *entry) isPause() bool {
	named := e.typ == "Stopped" || toneOf(e.lastWord()) == paused
	return named && e.status == metav1.ConditionTrue
}

// isActivity reports whether e is a type such as InstallPending, and True.
func (e *entry) isActivity() bool {
	return e.status == metav1.ConditionTrue && toneOf(e.lastWord()) == working && toneOf(e.typ) == working &&
		!hasAny(grade.Words(e.reason), endings)
}

func (e *entry) lastWord() string {
	w := grade.TypeWords(e.typ)
	if len(w) == 0 {
		return ""
	}
	return w[len(w)-1]
}

// explainsWait reports whether e says that the object is being worked on, or is paused.
// Reconciling does not, because it stays True while a controller retries after a
// failure. Nor does an OpenShift operator's Progressing, which must not cost availability.
func (o *object) explainsWait(e *entry) bool {
	if slices.Contains(o.kind.waits, e.reason) {
		return true
	}
	if o.kind.closed || e.typ == "Reconciling" || o.toneOfEntry(e) >= troubled {
		return false
	}
	_, declared := o.overrides[e.typ]
	if e.polarity != unjudged || declared {
		return e.busy()
	}
	return e.isPause() || e.isActivity()
}

// advisory reports whether e can be bad on a healthy object. Where the writer's
// own summary is good, a guess at another type's meaning does not overrule it.
func (o *object) advisory(e *entry, l *list) bool {
	_, declared := o.overrides[e.typ]
	switch e.typ {
	case "Upgradeable":
		return true
	case "RetrievedUpdates":
		return !declared
	}
	return e.guessed && e.polarity == positive && l.hasTrueSummary()
}

// hasTrueSummary reports whether the list's summary, Ready or else Available, is True.
func (l *list) hasTrueSummary() bool {
	if l.byType["Ready"] != nil {
		return l.isTrue("Ready")
	}
	return l.isTrue("Available")
}

// hasUnexplainedFailure reports whether the list's summary is False and does not say why, so that
// the cause must stand elsewhere.
func (l *list) hasUnexplainedFailure() bool {
	summary := cmp.Or(l.byType["Ready"], l.byType["Available"])
	return summary != nil && summary.status == metav1.ConditionFalse && summary.message == ""
}

// errorCode matches how a cloud's SDK begins an error: "AccessDenied: " or "InvalidSubnetID.NotFound: ".
var errorCode = regexp.MustCompile(`(?:^|error )[A-Z][a-z]+[A-Z][\w.]*: `)

func (e *entry) quotesError() bool {
	message := text.Head(e.message, 2048)
	return errorText.MatchString(message) || errorCode.MatchString(message) || refusal.StatusIn(refusal.Fold(message)) != 0
}
