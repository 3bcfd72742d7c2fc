package send

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/object/jsontree"
	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/internal/write/plan"
)

// refusal is what the server has refused in earlier attempts of a write.
type refusal struct {
	// invalidTypes are the types of conditions that the schema does not accept. Repairing them needsWholeStatus.
	invalidTypes     map[string]bool
	needsWholeStatus bool
	// failedAt is the resourceVersion at which a patch last failed a test.
	failedAt string
	// err is a refusal of the status in refused. From then on only unhealthy conditions are sent.
	err     error
	refused object
}

// repeats reports whether a status is just what was refused.
func (r *refusal) repeats(status object) bool {
	return r.err != nil && jsontree.Equal(r.refused, status)
}

// afterFailure decides how a write goes on after a status request has failed.
func (w *Write) afterFailure(ctx context.Context, p *attempt, err error) error {
	switch {
	case failedTest(err):
		w.Stale = true
		// If nobody has written since the last failure, the patch does not fit what the server holds.
		if version := w.Object.GetResourceVersion(); w.raw != nil {
			w.refusal.needsWholeStatus = w.refusal.needsWholeStatus || version == w.refusal.failedAt
			w.refusal.failedAt = version
		}
		return retryError{w.Conflict(errors.New("another writer changed the status"))}
	case w.facts.learnMessageLimit(err):
		return retryError{err}
	case w.refusal.noteInvalidEntries(p, err):
		w.Stale = true
		return retryError{err}
	case lacksField(err) && !w.refusal.needsWholeStatus: // Only a whole status has the fields that are null.
		w.Stale, w.refusal.needsWholeStatus = true, true
		return retryError{err}
	case isRefusal(err) && w.refusal.err == nil:
		w.refusal.err, w.refusal.refused = w.explain(ctx, err, "patch", "/status"), p.After
		return retryError{err}
	case isBrokenConnection(err):
		w.unanswered = p
	}
	return w.explain(ctx, err, "patch", "/status")
}

var (
	conditionField = regexp.MustCompile(`^(?:status\.)?((?:.+\.)?conditions)\[(\d+)\](?:\.(\w+))?$`)
	listIndex      = regexp.MustCompile(`\[\d+\]`)
	lengthLimit    = regexp.MustCompile(`(?:more|longer) than (\d+)`)
)

// learnMessageLimit reports whether the server has refused a message as too long, by a limit that was not known.
func (k *kindMemory) learnMessageLimit(err error) (learned bool) {
	for _, cause := range causesOf(err) {
		field, limit := conditionField.FindStringSubmatch(cause.Field), lengthLimit.FindStringSubmatch(cause.Message)
		if field == nil || field[3] != "message" || limit == nil {
			continue
		}
		n, _ := strconv.Atoi(limit[1])
		learned = k.lowerMaxMessage("status."+listIndex.ReplaceAllString(field[1], "[]"), n) || learned
	}
	return learned
}

// noteInvalidEntries reports whether the server has refused, for the first time, entries of status.conditions.
func (r *refusal) noteInvalidEntries(p *attempt, err error) bool {
	if r.invalidTypes != nil {
		return false
	}
	invalid := map[string]bool{}
	for _, cause := range causesOf(err) {
		if field := conditionField.FindStringSubmatch(cause.Field); field != nil && field[1] == "conditions" {
			i, _ := strconv.Atoi(field[2])
			invalid[jsontree.TypeOf(jsontree.At(jsontree.Conditions(p.After), i))] = true
		}
	}
	if len(invalid) == 0 {
		return false
	}
	r.invalidTypes, r.needsWholeStatus = invalid, true
	return true
}

// repaired returns status with the refused entries mended. A duplicate, or an entry with no usable type, goes.
func (r *refusal) repaired(status object, maxMessage int, now time.Time) object {
	if len(r.invalidTypes) == 0 {
		return jsontree.Without(status)
	}
	list, seen := []any{}, map[string]bool{}
	for _, entry := range jsontree.Conditions(status) {
		if !r.invalidTypes[jsontree.TypeOf(entry)] {
			list, seen[jsontree.TypeOf(entry)] = append(list, entry), true
			continue
		}
		for _, c := range valid.Repair(plan.ReadConditions([]any{entry}), now) {
			if seen[c.Type] {
				continue
			}
			if maxMessage > 0 {
				c.Message = text.Cut(c.Message, maxMessage)
			}
			mended := []any{jsontree.With(jsontree.AsObject(entry), "type", c.Type)}
			l, _ := access.Slice(&mended)                                    // A pointer to []any is always accepted.
			_ = l.Write(access.Change{Set: []metav1.Condition{c}, Now: now}) // The entry has just been read.
			list, seen[c.Type] = append(list, mended...), true
		}
	}
	return jsontree.With(status, "conditions", list)
}
