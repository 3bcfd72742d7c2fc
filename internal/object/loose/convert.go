package loose

import (
	"encoding/json"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/object/valid"
)

// Convert fills a typed object from a decoded one. It tolerates what dumps and
// loose schemas let through, such as a boolean status or a time in another
// layout, for which encoding/json would refuse the whole object.
func Convert(object map[string]any, typed any) error {
	data, err := json.Marshal(tidy("", object))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, typed)
}

// tidy returns a copy of v, the value of key, in the form that Go types accept.
func tidy(key string, v any) any {
	switch key {
	case "conditions":
		return tidyConditions(v)
	case "labels", "annotations", "matchLabels", "selector": // their keys are not field names
		return v
	}
	switch v := v.(type) {
	case []any:
		items := make([]any, len(v))
		for i := range v {
			items[i] = tidy("", v[i])
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key := range v {
			fields[key] = tidy(key, v[key])
		}
		return fields
	case json.Number:
		return json.Number(strings.TrimSuffix(v.String(), ".0"))
	case string:
		return tidyString(key, v)
	}
	return v
}

func tidyString(key, s string) any {
	switch {
	case key == "count", key == "deprecatedCount": // how often an event came is never read
		return nil
	case strings.HasSuffix(key, "Time"), strings.HasSuffix(key, "Timestamp"), strings.HasSuffix(key, "edAt"):
		if t, ok := access.ParseTime(s); ok {
			return t.Format(metav1.RFC3339Micro)
		}
	}
	return s
}

// tidyConditions leaves out what is not a condition, and times that cannot be read.
func tidyConditions(v any) (list []any) {
	items, _ := v.([]any)
	for _, item := range items {
		fields, ok := item.(map[string]any)
		if !ok {
			continue
		}
		c := map[string]any{
			"type": Scalar(fields["type"]), "reason": Scalar(fields["reason"]), "message": Scalar(fields["message"]),
			"status": valid.NearestStatus(metav1.ConditionStatus(Scalar(fields["status"]))),
		}
		for _, key := range []string{"lastTransitionTime", "lastUpdateTime"} {
			if t, ok := access.ParseTime(Scalar(fields[key])); ok {
				c[key] = metav1.NewTime(t)
			}
		}
		list = append(list, c)
	}
	return list
}

// Scalar returns a decoded string, number or boolean as text, and "" for anything else.
func Scalar(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case json.Number, bool, int, int64, uint64, float64:
		return fmt.Sprint(v)
	}
	return ""
}
