package conditionstest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/condkit/condkit/internal/access"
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
		return nil, fmt.Errorf("the status of this %T is %s, not an object", subject, toJSON(s.Status))
	}
	return status, err
}

// toJSON renders a decoded value on one line.
func toJSON(v any) string {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // what was decoded can be encoded
	return string(bytes.TrimSpace(b.Bytes()))
}
