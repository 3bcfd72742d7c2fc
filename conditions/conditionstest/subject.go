package conditionstest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/access"
)

// decode returns a copy of subject as JSON values.
func decode(subject any) (any, error) {
	v := reflect.ValueOf(subject)
	for v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	if !v.IsValid() {
		return nil, errors.New("the subject is nil")
	}
	tree, err := access.Tree(v)
	if err != nil {
		return nil, fmt.Errorf("cannot read %T: %w", subject, err)
	}
	return tree, nil
}

// statusOf returns an object's status, a status itself, or a status that holds a bare list.
func statusOf(subject any) (map[string]any, error) {
	tree, err := decode(subject)
	if err != nil {
		return nil, err
	}
	switch tree := tree.(type) {
	case nil:
		return map[string]any{}, nil
	case []any:
		if slices.ContainsFunc(tree, hasMetadata) {
			return nil, fmt.Errorf("%T holds objects, not conditions; pass them one at a time", subject)
		}
		return map[string]any{"conditions": tree}, nil
	case map[string]any:
		_, hasItems := tree["items"]
		_, isObject := subject.(metav1.Object)
		status, nested := tree["status"].(map[string]any)
		isObject = isObject || hasMetadata(tree) || tree["apiVersion"] != nil && tree["kind"] != nil || nested && tree["conditions"] == nil
		switch {
		case isObject && hasItems && !nested:
			return nil, fmt.Errorf("%T is a list of objects; pass its items one at a time", subject)
		case isObject && !nested && tree["status"] != nil:
			return nil, fmt.Errorf("the status of this %T is %s, not an object", subject, toJSON(tree["status"]))
		case isObject:
			return status, nil
		case tree["type"] != nil && tree["status"] != nil && tree["conditions"] == nil:
			return nil, fmt.Errorf("%T is one condition; pass the list or the object", subject)
		}
		return tree, nil
	}
	return nil, fmt.Errorf("%T is not an object, a status or a list of conditions", subject)
}

func hasMetadata(v any) bool {
	fields, _ := v.(map[string]any)
	return fields["metadata"] != nil
}

// toJSON renders a decoded value on one line.
func toJSON(v any) string {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // what was decoded can be encoded
	return string(bytes.TrimSpace(b.Bytes()))
}
