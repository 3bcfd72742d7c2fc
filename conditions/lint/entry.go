package lint

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/text"
	"github.com/condkit/condkit/internal/valid"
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
	since           time.Time // zero when it is missing, unreadable or a placeholder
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
	e := &entry{place: place{path, scalar(fields["type"])}, raw: fields, reason: scalar(fields["reason"]), message: scalar(fields["message"])}
	for _, s := range []metav1.ConditionStatus{metav1.ConditionTrue, metav1.ConditionFalse, metav1.ConditionUnknown} {
		if strings.EqualFold(strings.TrimSpace(scalar(fields["status"])), string(s)) {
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

func (e *entry) good() bool {
	return e.polarity == positive && e.status == metav1.ConditionTrue || e.polarity == negative && e.status == metav1.ConditionFalse
}

func (e *entry) bad() bool {
	return e.polarity == positive && e.status == metav1.ConditionFalse || e.polarity == negative && e.status == metav1.ConditionTrue
}

func (e *entry) busy() bool { return e.polarity == neutral && e.status == metav1.ConditionTrue }

// parseTime also reads the forms that writers in other languages produce. One with no zone is UTC.
func parseTime(v any) (time.Time, bool) {
	s := strings.ToUpper(strings.TrimSpace(scalar(v)))
	for _, layout := range []string{
		time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00",
		"2006-01-02 15:04:05 -0700 MST", time.DateTime,
	} {
		if t, err := time.Parse(layout, s); err == nil {
			return t.UTC(), true
		}
	}
	return time.Time{}, false
}

func scalar(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case json.Number:
		return v.String()
	case bool:
		return strconv.FormatBool(v)
	}
	return ""
}

// brief makes the subject's text fit to quote in a finding.
func brief(s string) string { return text.Bounded(text.OneLine(s), 120) }
