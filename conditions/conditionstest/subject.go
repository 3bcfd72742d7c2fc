package conditionstest

import (
	"errors"
	"fmt"

	"github.com/condkit/condkit/internal/object/loose"
	"github.com/condkit/condkit/internal/sim/golden"
)

// decode returns a copy of subject as JSON values.
func decode(subject any) (any, error) { return loose.Decode(subject) }

// statusOf returns an object's status, a status itself, or a status that holds a bare list.
func statusOf(subject any) (map[string]any, error) {
	s, err := loose.Read(subject)
	if errors.Is(err, loose.ErrScalar) {
		return nil, fmt.Errorf("%T is not an object, a status or a list of conditions", subject)
	}
	status, ok := s.Status.(map[string]any)
	if !ok && s.Status != nil {
		return nil, fmt.Errorf("the status of this %T is %s, not an object", subject, golden.JSON(s.Status))
	}
	return status, err
}
