package golden

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/condkit/condkit/internal/object/access"
)

// conditionFields come first in a condition, in this order.
var conditionFields = []string{"type", "status", "reason", "message", "observedGeneration", "lastTransitionTime"}

// ambiguous matches what YAML 1.1 readers, kubectl among them, take for a boolean, a base-60 number or a merge key.
var ambiguous = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|<<|[-+]?[0-9][0-9_:.]*)$`)

// YAML renders decoded JSON.
func YAML(v any) string {
	var b bytes.Buffer
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(toNode(v, false)), encoder.Close()); err != nil {
		return JSON(v) + "\n" // JSON is YAML too
	}
	return b.String()
}

func toNode(v any, isCondition bool) *yaml.Node {
	switch v := v.(type) {
	case string:
		return textNode(v)
	case []any:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range v {
			node.Content = append(node.Content, toNode(item, isCondition))
		}
		return node
	case map[string]any:
		keys := slices.Sorted(maps.Keys(v))
		if isCondition {
			keys = slices.Concat(conditionFields, slices.DeleteFunc(keys, isConditionField))
		}
		node := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range keys {
			if value, ok := v[key]; ok {
				node.Content = append(node.Content, textNode(key), toNode(value, key == "conditions"))
			}
		}
		return node
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: JSON(v)}
}

func isConditionField(name string) bool { return slices.Contains(conditionFields, name) }

// textNode quotes whatever would not survive as a block, or an editor that trims lines.
func textNode(s string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s}
	odd := strings.ContainsFunc(s, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) })
	if odd || s != strings.TrimSpace(s) || strings.Contains(s, " \n") || ambiguous.MatchString(s) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

func fromYAML(text string) (any, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var tree map[string]any
	switch err := decoder.Decode(&tree); {
	case errors.Is(err, io.EOF):
		return nil, errors.New("it holds no YAML document")
	case err != nil:
		return nil, fmt.Errorf("it is not a status in YAML: %w", err)
	case !errors.Is(decoder.Decode(new(any)), io.EOF):
		return nil, errors.New("it holds more than one YAML document")
	}
	decoded, err := access.Tree(reflect.ValueOf(tree))
	if err != nil {
		return nil, fmt.Errorf("cannot read %T: %w", tree, err)
	}
	return decoded, nil
}

// JSON renders a decoded value on one line.
func JSON(v any) string {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // what was decoded can be encoded
	return string(bytes.TrimSpace(b.Bytes()))
}
