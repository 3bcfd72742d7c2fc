package conditionstest

import (
	"errors"
	"fmt"

	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/sim/golden"
)

// decode returns a copy of subject as JSON values.
func decode(subject any) (any, error) { return access.Decode(subject) }

// statusOf returns an object's status, a status itself, or a status that holds a bare list.
func statusOf(subject any) (map[string]any, error) {
	s, err := access.ReadSubject(subject)
	if errors.Is(err, access.ErrScalar) {
		return nil, fmt.Errorf("%T is not an object, a status or a list of conditions", subject)
	}
	status, ok := s.Status.(map[string]any)
	if !ok && s.Status != nil {
		return nil, fmt.Errorf("the status of this %T is %s, not an object", subject, golden.JSON(s.Status))
	}
	return status, err
}
