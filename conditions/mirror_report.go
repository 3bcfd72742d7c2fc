package conditions

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/reasons"
)

// reader reads one condition type from other objects, for Mirror and Aggregate alike.
type reader struct {
	MirrorOptions
	source     string
	polarity   grade.Polarity
	vocabulary reasons.Vocabulary
	objects    access.Objects
}

// report is what an object says of the source type.
type report struct {
	// cause is Unknown for a condition that is missing or stale.
	cause
	status metav1.ConditionStatus
	found  bool
	// observed and current are the generations of a stale condition, and zero for any other.
	observed, current int64
	// sections names the parts of the status that say so, as in " for parent gw".
	// It is empty for the object's own list.
	sections string
}

func (r *report) stale() bool { return r.current != 0 }

// plainlyHealthy reports whether obj is of the usual Go shape, current, and healthy.
// Most items of an aggregate are, and need no report. False only means that it has to be read.
func (rd *reader) plainlyHealthy(obj metav1.Object) bool {
	list := rd.objects.InPlace(obj)
	i := index(list, rd.source)
	if i < 0 || list[i].Status != rd.polarity.Status(true) {
		return false
	}
	replaced := rd.IfDeleting != nil && obj.GetDeletionTimestamp() != nil
	return !replaced && !stale(rd.generationsOf(obj, &list[i]))
}

// read returns what obj, which is not nil, says in its own list, or else in its sections.
func (rd *reader) read(obj metav1.Object) (report, error) {
	inPlace := rd.objects.InPlace(obj)
	if i := index(inPlace, rd.source); i >= 0 {
		return rd.reportOf(obj, &inPlace[i]), nil
	}
	list, err := access.Find(obj)
	if err == nil {
		c, found, err := list.Get(rd.source)
		if err != nil {
			return report{}, err
		}
		if found {
			return rd.reportOf(obj, &c), nil
		}
	}
	if !access.HasSections(obj) {
		return unreported, err
	}
	return rd.readSections(obj)
}

var unreported = report{cause: cause{grade: grade.Unknown, reason: reasons.NotYetObserved}}

func (rd *reader) reportOf(obj metav1.Object, c *metav1.Condition) report {
	r := report{cause: cause{grade.Healthy, reasons.Reason(c.Reason), c.Message}, status: c.Status, found: true}
	if c.Status != rd.polarity.Status(true) { // only then does the reason's class matter
		entry, _ := rd.vocabulary.Lookup(r.reason)
		r.grade = grade.Of(rd.polarity, c.Status, entry.Class)
	}
	if observed, current := rd.generationsOf(obj, c); stale(observed, current) && !rd.AcceptStale {
		r.grade, r.reason, r.observed, r.current = grade.Unknown, reasons.Stale, observed, current
	}
	return r
}

// generationsOf prefers the condition's own generation, because many controllers hold the status's
// back while they fail.
func (rd *reader) generationsOf(obj metav1.Object, c *metav1.Condition) (observed, current int64) {
	observed, current = c.ObservedGeneration, obj.GetGeneration()
	if observed == 0 && current > 1 {
		observed = rd.objects.ObservedGeneration(obj)
	}
	return observed, current
}

// readSections returns the worst that any parent, listener or router says.
func (rd *reader) readSections(obj metav1.Object) (report, error) {
	content, err := access.Content(obj)
	if err != nil {
		return report{}, err
	}
	var current, leftBehind []sectionReport
	for _, s := range access.Sections(content) {
		list, _ := access.Slice(&s.Conditions) // a pointer to a []any is always accepted
		c, found, err := list.Get(rd.source)
		switch {
		case err != nil:
			return report{}, fmt.Errorf("%s %s: %w", s.Noun, s.Name, err)
		case found && !s.InSpec && stale(c.ObservedGeneration, obj.GetGeneration()):
			leftBehind = append(leftBehind, sectionReport{rd.reportOf(obj, &c), s})
		case found:
			current = append(current, sectionReport{rd.reportOf(obj, &c), s})
		case s.Path == "":
			current = append(current, sectionReport{unreported, s})
		}
	}
	// Controllers often leave the entry of a former parent behind. It counts only until there is a newer one.
	if !slices.ContainsFunc(current, func(s sectionReport) bool { return s.found }) {
		current = append(current, leftBehind...)
	}
	return worstSection(current), nil
}

type sectionReport struct {
	report
	section access.Section
}

// worstSection does not depend on the order of the sections, which controllers do not keep.
func worstSection(all []sectionReport) report {
	if len(all) == 0 {
		return unreported
	}
	worst := slices.MinFunc(all, func(a, b sectionReport) int {
		return cmp.Or(cmp.Compare(b.grade, a.grade), cmp.Compare(a.reason, b.reason),
			cmp.Compare(a.section.Name, b.section.Name), cmp.Compare(a.message, b.message))
	})
	var names []string
	for _, s := range all {
		if s.cause == worst.cause {
			names = append(names, s.section.Noun+" "+s.section.Name)
		}
	}
	worst.sections = " for " + redact.List(names, maxMembers)
	return worst.report
}

// replacement returns the error that the options put in place of r, or nil.
func (rd *reader) replacement(obj metav1.Object, r *report) error {
	switch {
	case rd.IfDeleting != nil && obj.GetDeletionTimestamp() != nil:
		return rd.IfDeleting
	case !r.found:
		return rd.IfUnreported
	case r.stale():
		return rd.IfStale
	}
	return nil
}

func generations(observed, current int64) string {
	return fmt.Sprintf("generation observed %d, current %d", observed, current)
}
