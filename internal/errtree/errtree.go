// Package errtree walks wrapped, joined and aggregated errors.
package errtree

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/condkit/condkit/internal/text"
)

// Bounds on a walk, so that an error that wraps itself cannot hang one.
const (
	MaxDepth  = 1000
	MaxErrors = 1_000_000
)

// aggregate is apimachinery's form of a joined error.
type aggregate interface{ Errors() []error }

var joinType = reflect.TypeOf(errors.Join(errors.ErrUnsupported))

// IsNil reports whether err is nil or a nil pointer, whose methods would panic.
func IsNil(err error) bool {
	v := reflect.ValueOf(err)
	return err == nil || v.Kind() == reflect.Pointer && v.IsNil()
}

// Children returns the one error that err wraps, or the several that it joins.
func Children(err error) (wrapped error, joined []error) { //nolint:revive,staticcheck // the error is data
	switch e := err.(type) { //nolint:errorlint // one link at a time
	case aggregate:
		return nil, e.Errors()
	case interface{ Unwrap() []error }:
		return nil, e.Unwrap()
	case interface{ Unwrap() error }:
		return e.Unwrap(), nil
	}
	return nil, nil
}

// IsList reports whether err is nothing but its joined errors, in an order that means nothing.
func IsList(err error, joined []error) bool {
	_, aggregated := err.(aggregate) //nolint:errorlint // one link at a time
	return len(joined) > 0 && (aggregated || reflect.TypeOf(err) == joinType)
}

// Text returns err's text with joined errors sorted, made distinct and
// bounded, so that the order in which they were collected does not show.
func Text(err error) string {
	return Masked(err, func(s string) string { return s })
}

// Masked is Text with mask applied to each part before anything is cut.
func Masked(err error, mask func(string) string) string {
	w := walk{budget: MaxErrors, mask: mask}
	return mask(w.render(err, 0))
}

type walk struct {
	budget int
	mask   func(string) string
}

func (w *walk) render(err error, depth int) string {
	if IsNil(err) {
		return fmt.Sprintf("nil %T", err)
	}
	// Find the first list down the chain; what wraps it is a prefix to keep.
	link := err
	for hops := depth; hops < MaxDepth && !IsNil(link); hops++ {
		wrapped, joined := Children(link)
		if IsList(link, joined) {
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
		lines[i] = text.Bounded(line, maxEach)
	}
	// Volatile parts must not decide the order, or equal facts would read as a change.
	lines = text.Distinct(lines)
	return strings.Join(text.AndMore(lines[:min(len(lines), maxShown)], len(lines), ""), "; ")
}

func (w *walk) flatten(lines []string, errs []error, depth int) []string {
	for _, err := range errs {
		if w.budget--; IsNil(err) || w.budget < 0 || depth > MaxDepth {
			continue
		}
		if _, joined := Children(err); IsList(err, joined) {
			lines = w.flatten(lines, joined, depth+1)
		} else {
			lines = append(lines, w.mask(w.render(err, depth)))
		}
	}
	return lines
}
