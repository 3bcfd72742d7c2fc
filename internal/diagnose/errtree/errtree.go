// Package errtree walks wrapped, joined and aggregated errors.
package errtree

import (
	"errors"
	"reflect"
	"slices"
)

// Bounds on a walk, so that an error that wraps itself cannot hang one.
const (
	MaxDepth  = 1000
	MaxErrors = 1_000_000
	// ShallowDepth is for a walk that looks at the whole rest of the tree at each level.
	ShallowDepth = 32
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

// Parts returns the errors that err wraps or joins, without those that are nil.
func Parts(err error) []error {
	wrapped, joined := Children(err)
	return slices.DeleteFunc(append([]error{wrapped}, joined...), IsNil)
}

// IsList reports whether err is nothing but its joined errors, in an order that means nothing.
func IsList(err error, joined []error) bool {
	_, aggregated := err.(aggregate) //nolint:errorlint // one link at a time
	return len(joined) > 0 && (aggregated || reflect.TypeOf(err) == joinType)
}
