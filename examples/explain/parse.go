package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	yaml "sigs.k8s.io/yaml/goyaml.v2"

	"github.com/condkit/condkit/conditions"
)

// parse returns the documents of a JSON or YAML stream. YAML in flow style
// starts like JSON, so the first byte only chooses which error to report.
func parse(data []byte) ([]any, error) {
	fromJSON := json.NewDecoder(bytes.NewReader(data))
	fromJSON.UseNumber()
	documents, jsonErr := decodeAll(fromJSON.Decode)
	if jsonErr == nil {
		return documents, nil
	}

	fromYAML := yaml.NewDecoder(bytes.NewReader(bytes.Map(printable, data)))
	// A repeated key usually means two dumps without a separator, one of which would be lost. Merge keys repeat on purpose.
	fromYAML.SetStrict(!bytes.Contains(data, []byte("<<:")))
	documents, err := decodeAll(fromYAML.Decode)
	var repeated *yaml.TypeError
	switch {
	case err == nil:
		return documents, nil
	case utilyaml.IsJSONBuffer(data):
		return nil, fmt.Errorf("document %d is not valid JSON (%w) or YAML (%s)", len(documents)+1, jsonErr, cause(err))
	case errors.As(err, &repeated):
		return nil, fmt.Errorf("%s; if two objects meet here, put --- between them", quote(repeated.Errors[0]))
	case bytes.ContainsRune(data, noBreakSpace):
		return nil, fmt.Errorf("not valid YAML: %s; it has %w", cause(err), errNoBreakSpace)
	}
	return nil, fmt.Errorf("not valid YAML: %s", cause(err))
}

func decodeAll(decode func(any) error) (documents []any, err error) {
	for {
		var document any
		switch err := decode(&document); {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			return documents, err
		case document != nil:
			documents = append(documents, document)
		}
	}
}

func cause(err error) string { return quote(strings.TrimPrefix(err.Error(), "yaml: ")) }

// quote makes a piece of the input fit for an error. Passing it through a builder redacts it.
func quote(s string) string {
	return fmt.Sprintf("%.400s", conditions.Ready.False("", strings.TrimSpace(s)).Message)
}

// printable replaces what YAML forbids, so that one control character in a pasted message does not hide the rest.
func printable(r rune) rune {
	control := unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r)
	if control || r == 0xfffe || r == 0xffff {
		return unicode.ReplacementChar
	}
	return r
}

const noBreakSpace = '\u00a0'

var errNoBreakSpace = errors.New("a no-break space, which YAML does not take for a space")

// budget is how many bytes the documents of one file may still expand to.
type budget int

// spend returns v as values that encoding/json can write, if it keeps within the limits.
func (b *budget) spend(v any, depth int) (_ any, err error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("nested deeper than the limit of %d levels", maxDepth)
	}
	s, _ := v.(string)
	*b -= budget(1 + len(s))
	if *b < 0 {
		return nil, errors.New("aliases expand to more than four times the input")
	}
	switch v := v.(type) {
	case map[any]any:
		return spendFields(b, v, depth)
	case map[string]any:
		return spendFields(b, v, depth)
	case []any:
		for i := range v {
			v[i], err = b.spend(v[i], depth+1)
			if err != nil {
				return nil, err
			}
		}
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return fmt.Sprint(v), nil
		}
	}
	return v, nil
}

func spendFields[K comparable](b *budget, from map[K]any, depth int) (_ any, err error) {
	fields := make(map[string]any, len(from))
	for k, value := range from {
		key := fmt.Sprint(k)
		*b -= budget(len(key))
		if strings.HasPrefix(key, "\u00a0") || strings.Contains(key, ":\u00a0") { // the field would be lost unseen
			return nil, fmt.Errorf("the key %.40q has %w", key, errNoBreakSpace)
		}
		fields[key], err = b.spend(value, depth+1)
		if err != nil {
			return nil, err
		}
	}
	return fields, nil
}
