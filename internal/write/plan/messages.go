package plan

import (
	"cmp"
	"strings"

	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/message/messages"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/object/jsontree"
)

// withSafeMessages returns after with each new message, in any list named conditions, masked and
// cut to its schema's limit.
func withSafeMessages(before, after object, merged []engine.Outcome, patterns messages.Patterns, limits map[string]int) object {
	safe := map[string]bool{}
	for _, outcome := range merged { // The engine has masked these, and a second masking could reach into its lines about timers.
		for _, c := range outcome.Change.Set {
			safe[c.Message] = true
		}
	}
	mapMessages("status", before, func(_, message string) string {
		safe[message] = true
		return message
	})
	return jsontree.AsObject(mapMessages("status", after, func(list, message string) string {
		if safe[message] {
			return message
		}
		return text.Cut(patterns.Message(message), cmp.Or(limits[list], text.MaxMessage))
	}))
}

// mapMessages returns a copy of v, which lies at path, in which change has replaced the message of each condition.
func mapMessages(path string, v any, change func(list, message string) string) any {
	switch v := v.(type) {
	case object:
		result := make(object, len(v))
		for key, field := range v {
			result[key] = mapMessages(path+"."+key, field, change)
		}
		if message, has := v["message"].(string); has && strings.HasSuffix(path, ".conditions[]") {
			result["message"] = change(strings.TrimSuffix(path, "[]"), message)
		}
		return result
	case []any:
		result := make([]any, len(v))
		for i, entry := range v {
			result[i] = mapMessages(path+"[]", entry, change)
		}
		return result
	default:
		return v
	}
}
