package fakeapi

import (
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/condkit/condkit/internal/sim/builtin"
)

// body is the object in a request.
type body struct {
	*unstructured.Unstructured     // with its defaults
	template                   any // its pod template without them, if it has one
}

// decode returns the object in data in the form in which it would be stored.
func decode(kinds *Kinds, c *call, data []byte) (body, error) {
	refuse := func(err error) (body, error) {
		return body{}, c.invalid(field.TypeInvalid(field.NewPath("<object>"), field.OmitValueType{}, err.Error()))
	}
	sent := body{Unstructured: &unstructured.Unstructured{}}
	typed := kinds.newTyped(c.kind)
	if typed != nil {
		if err := json.Unmarshal(data, typed); err != nil {
			return refuse(err)
		}
	}
	if builtin.Has(c.kind) {
		if template := builtin.PodTemplateOf(typed); template != nil {
			sent.template = contentOf(template)
		}
		builtin.Default(typed)
		sent.Object = contentOf(typed)
	} else {
		// A custom kind keeps the fields that its Go type lacks.
		if err := json.Unmarshal(data, &sent.Object); err != nil {
			return refuse(err)
		}
		dropNulls(sent.Object)
	}
	if metadataOf(sent.Unstructured) == nil {
		return body{}, apierrors.NewBadRequest("the object has no metadata")
	}
	if c.Verb != "create" && sent.GetName() != c.Name {
		return body{}, apierrors.NewBadRequest("the name of the object does not match the name on the URL")
	}
	maps.DeleteFunc(metadataOf(sent.Unstructured), func(_ string, value any) bool { return isEmpty(value) })
	sent.SetGroupVersionKind(c.kind)
	sent.SetNamespace(c.Namespace)
	return sent, nil
}

// contentOf returns a built-in type as JSON.
func contentOf(typed any) object {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(typed) // every built-in type converts
	dropNulls(content)
	return content
}

func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, inner := range value {
			dropNulls(inner)
			if inner == nil {
				delete(value, name)
			}
		}
	case []any:
		for _, entry := range value {
			dropNulls(entry)
		}
	}
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return false
}
