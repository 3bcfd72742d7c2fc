package lint

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/internal/object/loose"
	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/reasons"
)

// place is where a finding is.
type place struct{ path, typ string }

// list is one conditions list.
type list struct {
	place
	raw     any
	top     bool // the object's own, as opposed to a parent's or a router's
	entries []*entry
	byType  map[string]*entry // the first of each type
}

func (l *list) isTrue(typ string) bool {
	e := l.byType[typ]
	return e != nil && e.status == metav1.ConditionTrue
}

// entry is one condition, read as kindly as its shape allows.
type entry struct {
	place
	raw             map[string]any
	status          metav1.ConditionStatus // empty when it cannot be made out
	reason, message string
	since           time.Time // zero when it is missing, malformed or a placeholder
	generation      int64
	polarity        polarity
	guessed         bool // the polarity comes from how the name ends
}

func (o *object) addList(path string, raw any, top bool) {
	l := &list{place: place{path: path}, raw: raw, top: top, byType: map[string]*entry{}}
	o.lists = append(o.lists, l)
	add := func(path string, item any) {
		fields, ok := item.(map[string]any)
		if !ok {
			return
		}
		e := readEntry(path, fields)
		e.polarity, e.guessed = o.polarityOf(e, top)
		l.entries = append(l.entries, e)
		if l.byType[e.typ] == nil {
			l.byType[e.typ] = e
		}
	}
	switch raw := raw.(type) {
	case []any:
		for i, item := range raw {
			add(fmt.Sprintf("%s[%d]", path, i), item)
		}
	case map[string]any:
		if raw["type"] != nil { // one condition that lost its dash
			add(path, raw)
		}
	}
}

func readEntry(path string, fields map[string]any) *entry {
	if fields["type"] == nil && fields["Type"] != nil { // a Go struct with no JSON tags
		for _, name := range []string{"type", "status", "reason", "message", "lastTransitionTime", "observedGeneration"} {
			fields[name] = fields[strings.ToUpper(name[:1])+name[1:]]
		}
	}
	e := &entry{
		place: place{path, loose.Scalar(fields["type"])}, raw: fields, reason: loose.Scalar(fields["reason"]),
		message: loose.Scalar(fields["message"]),
	}
	for _, s := range []metav1.ConditionStatus{metav1.ConditionTrue, metav1.ConditionFalse, metav1.ConditionUnknown} {
		if strings.EqualFold(strings.TrimSpace(loose.Scalar(fields["status"])), string(s)) {
			e.status = s
		}
	}
	if t, ok := parseTime(fields["lastTransitionTime"]); ok && !valid.Placeholder(t) {
		e.since = t
	}
	e.generation, _ = integer(fields["observedGeneration"])
	return e
}

// String returns "Type=Status", safe to print.
func (e *entry) String() string { return e.name() + "=" + cmp.Or(string(e.status), "?") }

func (e *entry) name() string { return cmp.Or(brief(e.typ), "the condition") }

// grade is Unknown for a type that has no polarity.
func (e *entry) grade(class reasons.Class) grade.Grade {
	switch e.polarity {
	case positive:
		return grade.Of(grade.Positive, e.status, class)
	case negative:
		return grade.Of(grade.Negative, e.status, class)
	case neutral:
		return grade.Of(grade.Neutral, e.status, class)
	}
	return grade.Unknown
}

func (e *entry) good() bool {
	return e.polarity != neutral && e.grade(reasons.Failing) == grade.Healthy
}

func (e *entry) bad() bool { return e.grade(reasons.Failing) == grade.Failing }

func (e *entry) busy() bool { return e.grade(reasons.Failing) == grade.Waiting }

func parseTime(v any) (time.Time, bool) {
	t, ok := access.ParseTime(loose.Scalar(v))
	return t.UTC(), ok
}

// brief makes the subject's text fit to quote in a finding.
func brief(s string) string { return redact.Line(s, 120) }
