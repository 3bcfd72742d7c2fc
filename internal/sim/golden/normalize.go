package golden

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/condkit/condkit/internal/merge/grammar"
)

// What is normalised is part of the file formats, so it does not follow the
// library's own idea of volatile text, which grows.
var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)`)

func maskTimes(s string) string {
	return timestamp.ReplaceAllStringFunc(s, func(t string) string {
		if strings.HasPrefix(t, "0001-01-01T00:00:00") || strings.HasPrefix(t, "1970-01-01T00:00:00") {
			return t // a placeholder is a fault, and should show
		}
		return "<time>"
	})
}

// normalize returns a copy of v without what differs from run to run, or between a typed object and
// an unstructured one.
func (o Options) normalize(v any) any {
	switch v := v.(type) {
	case string:
		return o.normalizeText(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = o.normalize(item)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, value := range v {
			if value != nil {
				fields[key] = o.normalize(value)
			}
		}
		if list, ok := fields["conditions"].([]any); ok {
			o.normalizeConditions(list)
			if len(list) == 0 {
				delete(fields, "conditions")
			}
		}
		return fields
	}
	return v
}

// withoutTimers drops the lines that a message keeps for a restart. They are times in
// another form, and the formats have no place for them.
func withoutTimers(message string) string { return grammar.Parse(message, nil).Text }

func (o Options) normalizeText(s string) string {
	s = withoutTimers(s)
	if o.Rewrite != nil {
		s = o.Rewrite(s)
	}
	return maskTimes(strings.ToValidUTF8(s, "\uFFFD"))
}

func (o Options) normalizeConditions(list []any) {
	for _, item := range list {
		c, _ := item.(map[string]any)
		if c["reason"] == "" {
			delete(c, "reason")
		}
		if c["message"] == "" || o.IgnoreMessages {
			delete(c, "message")
		}
	}
	slices.SortStableFunc(list, func(a, b any) int { return cmp.Compare(typeOf(a), typeOf(b)) })
}

func typeOf(condition any) string {
	c, _ := condition.(map[string]any)
	name, _ := c["type"].(string)
	return name
}
