package messages

import (
	"fmt"
	"strings"

	"github.com/condkit/condkit/internal/diagnose/errtree"
	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/message/volatile"
)

// OfError returns err's text with joined errors sorted, made distinct and
// bounded, so that the order in which they were collected does not show.
func OfError(err error) string {
	return Masked(err, func(s string) string { return s })
}

// Masked is OfError with mask applied to each part before anything is cut.
func Masked(err error, mask func(string) string) string {
	w := walk{budget: errtree.MaxErrors, mask: mask}
	return mask(w.render(err, 0))
}

type walk struct {
	budget int
	mask   func(string) string
}

func (w *walk) render(err error, depth int) string {
	if errtree.IsNil(err) {
		return fmt.Sprintf("nil %T", err)
	}
	// Find the first list down the chain; what wraps it is a prefix to keep.
	link := err
	for hops := depth; hops < errtree.MaxDepth && !errtree.IsNil(link); hops++ {
		wrapped, joined := errtree.Children(link)
		if errtree.IsList(link, joined) {
			list := w.renderList(joined, hops+1)
			if hops == depth {
				return list
			}
			return strings.Replace(err.Error(), link.Error(), list, 1)
		}
		link = wrapped
	}
	return err.Error()
}

func (w *walk) renderList(joined []error, depth int) string {
	const maxShown, maxEach = 20, 1500
	lines := w.flatten(nil, joined, depth)
	if len(lines) == 1 {
		return lines[0]
	}
	for i, line := range lines {
		lines[i] = redact.Bounded(line, maxEach)
	}
	// Volatile parts must not decide the order, or equal facts would read as a change.
	lines = volatile.Distinct(lines)
	return strings.Join(text.AndMore(lines[:min(len(lines), maxShown)], len(lines), ""), "; ")
}

func (w *walk) flatten(lines []string, errs []error, depth int) []string {
	for _, err := range errs {
		w.budget--
		if errtree.IsNil(err) || w.budget < 0 || depth > errtree.MaxDepth {
			continue
		}
		if _, joined := errtree.Children(err); errtree.IsList(err, joined) {
			lines = w.flatten(lines, joined, depth+1)
		} else {
			lines = append(lines, w.mask(w.render(err, depth)))
		}
	}
	return lines
}
