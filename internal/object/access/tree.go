package access

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
)

// Tree returns the JSON that the API server would get for v, decoded, with numbers as json.Number.
func Tree(v reflect.Value) (tree any, err error) {
	// Unstructured marshals itself only through a pointer.
	pointer := reflect.New(v.Type())
	pointer.Elem().Set(v)
	data, err := json.Marshal(pointer.Interface())
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&tree)
	return tree, err
}

// Shape names the JSON type of a decoded value, for a message.
func Shape(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case string:
		return "a string"
	case bool:
		return "a boolean"
	case int, int64, float64, json.Number:
		return "a number"
	case []any:
		return "a list"
	case map[string]any:
		return "an object"
	}
	return fmt.Sprintf("a Go %T", value)
}
