package lint

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/object/grade"
)

// checkTogether finds entries that cannot stand beside each other, or on this kind.
func (c *checker) checkTogether(l *list) {
	for _, e := range l.entries {
		// Kinds that list warnings as conditions repeat the type on purpose.
		repeatable := c.Profile == Loose && strings.HasSuffix(e.typ, "Warning")
		if first := l.byType[e.typ]; first != e && e.typ != "" && !repeatable {
			c.report(duplicateType, e.place, "%s repeats the type of %s at %s", e, first, first.path)
		}
		if instead, foreign := c.kind.lacks[e.typ]; foreign && l.top {
			c.report(foreignType, e.place, "a %s has no %s condition; it reports %s", c.kind.name, e.typ, instead)
		}
	}
	c.checkOpposites(l)
	c.checkReadiness(l)
	if l.top {
		c.checkRequired(l)
	}
}

func (c *checker) checkOpposites(l *list) {
	claims := map[string]*entry{}
	for _, e := range l.entries {
		if fact, denies := claim(e.typ); !denies && e.good() && e.status == metav1.ConditionTrue {
			claims[fact] = e
		}
	}
	for _, e := range l.entries {
		if fact, denies := claim(e.typ); denies && e.bad() && e.status == metav1.ConditionTrue && claims[fact] != nil {
			c.report(opposites, e.place, "%s contradicts %s", e, claims[fact])
		}
	}
}

// claim returns the fact that a type is about, and whether True denies it:
// ReconcileSuccess and ReconcileFailed share a fact, as do Ready and NotReady.
func claim(typ string) (fact string, denies bool) {
	prefix := typ[:strings.LastIndexByte(typ, '/')+1]
	w := grade.Words(typ[len(prefix):])
	if len(w) == 0 {
		return typ, false
	}
	stem, last := w[:len(w)-1], w[len(w)-1]
	switch last {
	case "success", "successful", "succeeded", "complete", "completed":
		last = "success"
	case "failed", "failure", "error":
		last, denies = "success", true
	case "unhealthy", "unavailable", "unready", "invalid":
		last, denies = last[2:], true
	}
	if n := len(stem); n > 0 && stem[n-1] == "not" {
		stem, denies = stem[:n-1], !denies
	}
	return prefix + strings.Join(stem, " ") + " " + last, denies
}

func (c *checker) checkReadiness(l *list) {
	ready, reconciling, stalled := l.isTrue("Ready"), l.isTrue("Reconciling"), l.isTrue("Stalled")
	for _, other := range []string{"Ready", "Reconciling"} {
		if stalled && l.isTrue(other) {
			c.report(stalledPair, l.byType["Stalled"].place, "Stalled and %s are both True", other)
		}
	}
	switch e := l.byType["Ready"]; {
	case e == nil || !l.top:
	case ready && reconciling:
		c.report(readyMismatch, e.place, "Ready and Reconciling are both True, which kstatus reads as in progress")
	case !ready && !reconciling && !stalled:
		c.report(readyMismatch, e.place, "%s with neither Reconciling nor Stalled, which kstatus reads as in progress for ever", e)
	}
}

func (c *checker) checkRequired(l *list) {
	required := c.kind.requires
	if c.Profile == Kstatus {
		required = slices.Concat(required, []string{"Ready"})
	}
	for _, typ := range required {
		if l.byType[typ] == nil {
			c.report(absentType, l.place, "there is no %s condition", typ)
		}
	}
}
