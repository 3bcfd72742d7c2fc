// Package loose reads whatever a test or a dump gives as an object, a status or a list of conditions.
package loose

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/object/access"
)

// ErrScalar is wrapped by the error for a subject that is text, a number or the like.
var ErrScalar = errors.New("neither an object nor a list of conditions")

// A Subject is something to inspect, as the JSON values that the API server
// would get. It was an object, a status, or a bare list of conditions.
type Subject struct {
	// Root is the object or the status. It is nil for a bare list.
	Root map[string]any
	// Status is the object's status, whatever its shape, or Root if that is a
	// status. For a bare list it is a status that holds the list.
	Status any
}

// Read finds the status in a typed or decoded object, a status or a list of conditions.
func Read(subject any) (Subject, error) {
	tree, err := Decode(subject)
	if err != nil {
		return Subject{}, err
	}
	switch tree := tree.(type) {
	case nil:
		return Subject{Status: map[string]any{}}, nil
	case []any:
		if slices.ContainsFunc(tree, hasMetadata) {
			return Subject{}, fmt.Errorf("%T holds objects, not conditions; pass them one at a time", subject)
		}
		return Subject{Status: map[string]any{"conditions": tree}}, nil
	case map[string]any:
		_, typed := subject.(metav1.Object)
		switch {
		case isCondition(tree):
			return Subject{}, fmt.Errorf("%T is one condition; pass the list or the object", subject)
		case isList(tree):
			return Subject{}, fmt.Errorf("%T is a list of objects; pass its items one at a time", subject)
		case typed || isObject(tree):
			return Subject{Root: tree, Status: tree["status"]}, nil
		}
		return Subject{Root: tree, Status: tree}, nil
	}
	return Subject{}, fmt.Errorf("%T is %w; decode it first", subject, ErrScalar)
}

// Decode returns a copy of any value, behind any number of pointers, as JSON values.
func Decode(subject any) (any, error) {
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

func isCondition(fields map[string]any) bool {
	return fields["type"] != nil && fields["status"] != nil && fields["conditions"] == nil && !isObject(fields)
}

// isObject tells an object from a status, which can have fields named kind, spec or status too.
func isObject(fields map[string]any) bool {
	named := fields["apiVersion"] != nil && fields["kind"] != nil
	if named || hasMetadata(fields) {
		return true
	}
	_, holdsStatus := fields["status"].(map[string]any)
	_, holdsSpec := fields["spec"].(map[string]any)
	return fields["conditions"] == nil && (holdsStatus || holdsSpec)
}

func isList(fields map[string]any) bool {
	value, hasItems := fields["items"]
	items, _ := value.([]any)
	if !hasItems || fields["status"] != nil {
		return false
	}
	return isObject(fields) || slices.ContainsFunc(items, hasMetadata)
}

func hasMetadata(v any) bool {
	fields, _ := v.(map[string]any)
	return fields["metadata"] != nil
}
