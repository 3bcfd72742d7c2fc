package conditionstest

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/jsonpath"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/internal/sim/golden"
	"github.com/condkit/condkit/reasons"
)

// Absent is the status to give [HaveCondition] for a condition that must not be there.
const Absent metav1.ConditionStatus = valid.Absent

// Matcher matches a subject by one of its conditions. It is a Gomega matcher, and [WaitFor] takes it too.
// Its methods return a changed copy, so one may be shared.
type Matcher struct {
	name        string
	status      metav1.ConditionStatus
	reason      reasons.Reason
	message     string
	path        string
	evenIfStale bool
}

// HaveCondition matches a subject that holds one condition of type t, with this status.
//
// It refuses a stale condition: one whose observedGeneration is below the object's generation.
// For a condition without one, status.observedGeneration counts. If neither is set, the condition is accepted.
func HaveCondition(t conditions.Type, status metav1.ConditionStatus) *Matcher {
	if t == nil {
		return &Matcher{status: status}
	}
	return HaveConditionNamed(t.String(), status)
}

// HaveConditionNamed is [HaveCondition] for a type and a status of any string type, such as
// corev1.PodReady and corev1.ConditionTrue.
func HaveConditionNamed[Name, Status ~string](name Name, status Status) *Matcher {
	return &Matcher{name: string(name), status: metav1.ConditionStatus(status)}
}

// WithReason also asks for this reason.
func (m *Matcher) WithReason(reason reasons.Reason) *Matcher {
	changed := *m
	changed.reason = reason
	return &changed
}

// WithMessage also asks for a message that contains part.
func (m *Matcher) WithMessage(part string) *Matcher {
	changed := *m
	changed.message = part
	return &changed
}

// EvenIfStale accepts a condition about an older generation.
func (m *Matcher) EvenIfStale() *Matcher {
	changed := *m
	changed.evenIfStale = true
	return &changed
}

// In looks in the list at a JSONPath, as kubectl reads it: .status.listeners[?(@.name=="http")].conditions.
// If the path selects several lists, each must match. If it selects none, the condition is absent.
func (m *Matcher) In(path string) *Matcher {
	changed := *m
	changed.path = path
	return &changed
}

// Match reports whether subject matches. The error is for a subject that has no status to read, or
// a matcher that makes no sense.
func (m *Matcher) Match(subject any) (bool, error) {
	v, err := m.judge(subject)
	if err != nil {
		return false, fmt.Errorf("conditionstest: %w", err)
	}
	return v.matches, nil
}

// FailureMessage implements Gomega's matcher. It says what subject holds instead, and shows its status.
func (m *Matcher) FailureMessage(subject any) string { return m.explain(subject, "want") }

// NegatedFailureMessage implements Gomega's matcher. It is FailureMessage for a subject that should not have matched.
func (m *Matcher) NegatedFailureMessage(subject any) string {
	return m.explain(subject, "want anything but")
}

func (m *Matcher) explain(subject any, want string) string {
	v, err := m.judge(subject)
	if err != nil {
		return "conditionstest: " + err.Error()
	}
	return v.text(want)
}

// verdict is what a Matcher found.
type verdict struct {
	matches     bool
	got, wanted string
	status      map[string]any
}

func (v verdict) text(want string) string {
	return fmt.Sprintf("%s, %s %s\n%s", v.got, want, v.wanted, golden.YAML(v.status))
}

func (m *Matcher) validate() error {
	switch {
	case m == nil || m.name == "":
		return errors.New("the matcher has no condition type")
	case m.status == Absent && m.message+string(m.reason) != "":
		return errors.New("an absent condition has no reason or message to match")
	}
	return nil
}

func (m *Matcher) judge(subject any) (verdict, error) {
	if err := m.validate(); err != nil {
		return verdict{}, err
	}
	status, err := statusOf(subject)
	if err != nil {
		return verdict{}, err
	}
	lists, err := m.lists(status)
	if err != nil {
		return verdict{}, err
	}
	v := verdict{status: status, wanted: golden.WithReason(string(m.status), string(m.reason))}
	if m.message != "" {
		v.wanted += fmt.Sprintf(" with %q in its message", m.message)
	}
	generation := generationOf(subject)
	for _, list := range lists {
		v.matches, v.got = m.judgeList(list, status, generation)
		if !v.matches {
			break
		}
	}
	v.got = m.name + " " + v.got
	if m.path != "" {
		v.got = "in " + m.path + ", " + v.got
	}
	return v, nil
}

func (m *Matcher) judgeList(list []any, status map[string]any, generation int64) (matches bool, got string) {
	var found []map[string]any
	for _, item := range list {
		if c, _ := item.(map[string]any); c["type"] == m.name {
			found = append(found, c)
		}
	}
	observed := number(status["observedGeneration"])
	switch len(found) {
	case 0:
		matches, got = m.status == Absent, "is absent"
	case 1:
		c := found[0]
		matches, got = m.fits(c), "is "+golden.WithReason(golden.Word(c["status"]), c["reason"])
		if own := number(c["observedGeneration"]); own > 0 {
			observed = own
		}
	default:
		return false, fmt.Sprintf("is there %d times", len(found))
	}
	if !m.evenIfStale && 0 < observed && observed < generation {
		return false, fmt.Sprintf("%s but stale (observed at generation %d of %d)", got, observed, generation)
	}
	return matches, got
}

func (m *Matcher) fits(c map[string]any) bool {
	message, _ := c["message"].(string)
	hasReason := m.reason == "" || c["reason"] == string(m.reason)
	return c["status"] == string(m.status) && hasReason && strings.Contains(message, m.message)
}

// lists returns the lists to look in. There is always one, though it may be empty.
func (m *Matcher) lists(status map[string]any) ([][]any, error) {
	if m.path == "" {
		list, _ := status["conditions"].([]any)
		return [][]any{list}, nil
	}
	path := strings.TrimPrefix(strings.Trim(m.path, "{}"), ".")
	if !strings.HasPrefix(path, "status.") {
		return nil, fmt.Errorf("the path %s does not start with .status", m.path)
	}
	query := jsonpath.New("").AllowMissingKeys(true)
	if err := query.Parse("{." + path + "}"); err != nil {
		return nil, fmt.Errorf("the path %s: %w", m.path, err)
	}
	results, err := query.FindResults(map[string]any{"status": status})
	// An index past the end selects nothing, as a missing key does; the library has no option or error type for that.
	if err != nil && !strings.Contains(err.Error(), "index out of bounds") {
		return nil, fmt.Errorf("the path %s: %w", m.path, err)
	}
	var lists [][]any
	for _, result := range results {
		for _, value := range result {
			list, isList := value.Interface().([]any)
			if !isList && value.Interface() != nil {
				return nil, fmt.Errorf("the path %s does not lead to a list of conditions", m.path)
			}
			lists = append(lists, list)
		}
	}
	if len(lists) == 0 {
		return [][]any{nil}, nil
	}
	return lists, nil
}

// generationOf returns metadata.generation, or zero for a subject that has none.
func generationOf(subject any) int64 {
	tree, _ := decode(subject) // its status has been read already
	fields, _ := tree.(map[string]any)
	metadata, _ := fields["metadata"].(map[string]any)
	return number(metadata["generation"])
}

// number reads a generation, which some kinds hold as a string. It returns zero for anything else.
func number(value any) int64 {
	n, _ := strconv.ParseInt(fmt.Sprint(value), 10, 64)
	return n
}
