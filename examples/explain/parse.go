package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

var errTooDeep = fmt.Errorf("nested deeper than the limit of %d levels", maxDepth)

// document is one YAML or JSON value, with the line on which it starts.
type document struct {
	value any
	line  int
}

// parse reads JSON as JSON, because YAML knows neither concatenated values nor all of JSON's escapes.
func parse(data []byte) ([]document, error) {
	if start := bytes.TrimSpace(data); len(start) == 0 || start[0] != '{' && start[0] != '[' {
		return parseYAML(data)
	}
	documents, err := parseJSON(data)
	if err != nil && !errors.Is(err, errTooDeep) {
		if flow, yamlErr := parseYAML(data); yamlErr == nil {
			return flow, nil
		}
	}
	return documents, err
}

func parseJSON(data []byte) ([]document, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var documents []document
	for line, counted := 1, 0; ; {
		start := len(data) - len(bytes.TrimLeft(data[decoder.InputOffset():], " \t\r\n"))
		line, counted = line+bytes.Count(data[counted:start], []byte("\n")), start
		var value any
		var syntax *json.SyntaxError
		switch err := decoder.Decode(&value); {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err == nil && tooDeep(value, 0), err != nil && strings.Contains(err.Error(), "exceeded max depth"):
			return nil, fmt.Errorf("line %d: %w", line, errTooDeep)
		case errors.As(err, &syntax):
			// A decoder's offsets leave out the space between values, so ask again about this one alone.
			errors.As(json.Unmarshal(data[start:], new(any)), &syntax)
			return nil, fmt.Errorf("line %d: not valid JSON: %w", lineAt(data, start+int(syntax.Offset)-1), err)
		case err != nil:
			return nil, fmt.Errorf("line %d: the JSON is cut off: %w", lineAt(data, len(data)-1), err)
		}
		documents = append(documents, document{value, line})
	}
}

func tooDeep(v any, depth int) bool {
	switch v := v.(type) {
	case map[string]any:
		for _, child := range v {
			if tooDeep(child, depth+1) {
				return true
			}
		}
	case []any:
		for _, child := range v {
			if tooDeep(child, depth+1) {
				return true
			}
		}
	}
	return depth > maxDepth
}

func lineAt(data []byte, offset int) int {
	return 1 + bytes.Count(data[:max(0, min(offset, len(data)))], []byte("\n"))
}

func parseYAML(data []byte) ([]document, error) {
	// YAML forbids raw control characters. One in a pasted message should not hide the rest.
	data = bytes.Map(func(r rune) rune {
		if unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r) || r == 0xfffe || r == 0xffff {
			return unicode.ReplacementChar
		}
		return r
	}, data)
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	c := converter{budget: 4*len(data) + 1<<20}
	var documents []document
	for {
		var node yaml.Node
		switch err := decoder.Decode(&node); {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil && strings.Contains(err.Error(), "exceeded max depth"):
			return nil, errTooDeep
		case err != nil:
			return nil, yamlError(err, data)
		}
		for _, root := range node.Content {
			value, err := c.convert(root, 0)
			if err != nil {
				return nil, err
			}
			if value != nil {
				documents = append(documents, document{value, root.Line})
			}
		}
	}
}

func yamlError(err error, data []byte) error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if !strings.HasPrefix(cause, "line ") && !strings.Contains(cause, "anchor") { // the library leaves out the first line's number
		cause = "line 1: " + cause
	}
	if i := bytes.IndexRune(data, '\u00a0'); i >= 0 {
		cause += fmt.Sprintf(" (line %d has a no-break space, which YAML does not take for a space)", lineAt(data, i))
	}
	return fmt.Errorf("not valid YAML: %s", cause)
}

// converter turns YAML nodes into JSON values. The library's own decoding
// would rewrite times, and so hide how they were spelled from the linter.
type converter struct {
	budget int // bytes that aliases may still expand to
}

func (c *converter) convert(n *yaml.Node, depth int) (any, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("line %d: %w", n.Line, errTooDeep)
	}
	if c.budget -= 1 + len(n.Value); c.budget < 0 {
		return nil, fmt.Errorf("line %d: aliases expand to more than four times the input", n.Line)
	}
	switch n.Kind {
	case yaml.AliasNode:
		return c.convert(n.Alias, depth+1)
	case yaml.MappingNode:
		return c.mapping(n, depth)
	case yaml.SequenceNode:
		items := make([]any, len(n.Content))
		for i, child := range n.Content {
			var err error
			if items[i], err = c.convert(child, depth+1); err != nil {
				return nil, err
			}
		}
		return items, nil
	}
	switch n.ShortTag() {
	case "!!null":
		return nil, nil
	case "!!bool":
		return strings.EqualFold(n.Value, "true"), nil
	case "!!int", "!!float":
		if _, err := strconv.ParseFloat(n.Value, 64); err == nil && json.Valid([]byte(n.Value)) {
			return json.Number(n.Value), nil
		}
	}
	return n.Value, nil
}

func (c *converter) mapping(n *yaml.Node, depth int) (any, error) {
	fields := make(map[string]any, len(n.Content)/2)
	var merged []any
	for i := 0; i+1 < len(n.Content); i += 2 {
		key := n.Content[i]
		c.budget -= len(key.Value)
		if strings.HasPrefix(key.Value, "\u00a0") || strings.Contains(key.Value, ":\u00a0") { // else the field would be lost unseen
			return nil, fmt.Errorf("line %d has a no-break space, which YAML does not take for a space", key.Line)
		}
		value, err := c.convert(n.Content[i+1], depth+1)
		if err != nil {
			return nil, err
		}
		if _, repeated := fields[key.Value]; repeated {
			return nil, fmt.Errorf("line %d: the key %.40q is repeated; if two objects meet here, put --- between them", key.Line, key.Value)
		}
		if key.ShortTag() != "!!merge" {
			fields[key.Value] = value
		} else if many, ok := value.([]any); ok {
			merged = append(merged, many...)
		} else {
			merged = append(merged, value)
		}
	}
	for _, source := range merged {
		defaults, _ := source.(map[string]any)
		for key, value := range defaults {
			if _, set := fields[key]; !set {
				fields[key] = value
			}
		}
	}
	return fields, nil
}
