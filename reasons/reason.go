// Package reasons is the vocabulary of condition reasons, and errors that carry one.
//
// A check returns an error made with [Reason.Errorf] or [Reason.Wrap]. [Of] reads
// the reason back, or recognises one in a foreign error. A [Vocabulary] says how
// bad each reason is, what it means and what to do about it.
package reasons

import "fmt"

// Reason is the CamelCase cause in a condition's reason field.
type Reason string

// Errorf returns an error that carries r. It formats like [fmt.Errorf], and %w wraps.
func (r Reason) Errorf(format string, args ...any) error {
	return &carrier{reason: r, err: fmt.Errorf(format, args...)}
}

// Wrap returns an error that carries r, and has the text of err and wraps it.
// Nil stays nil, so the result of a call can be wrapped without checking it.
func (r Reason) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return &carrier{reason: r, err: err}
}

type carrier struct {
	reason Reason
	err    error
}

func (c *carrier) Error() string { return c.err.Error() }
func (c *carrier) Unwrap() error { return c.err }

// Class grades a reason. A condition's status decides whether it is healthy;
// the class of its reason says how bad an unhealthy one is.
type Class string

// The classes, from best to worst.
const (
	Healthy    Class = "Healthy"    // nothing is wrong
	Unobserved Class = "Unobserved" // the controller could not look
	Waiting    Class = "Waiting"    // expected to pass unaided
	Failing    Class = "Failing"    // wrong, though a retry may mend it
	Terminal   Class = "Terminal"   // wrong until someone acts; gets no grace
)

// Severity orders the classes: 0 for Healthy, and higher for worse.
// A class that is not one of the five counts as Failing.
func (c Class) Severity() int {
	switch c {
	case Healthy:
		return 0
	case Unobserved:
		return 1
	case Waiting:
		return 2
	case Terminal:
		return 4
	default:
		return 3
	}
}
