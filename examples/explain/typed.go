package main

import (
	"encoding/json"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// as converts an object to its Go type, for the diagnoses that take one.
func as[T any](object map[string]any) (typed T, err error) {
	data, err := json.Marshal(tidy("", object))
	if err == nil {
		err = json.Unmarshal(data, &typed)
	}
	return typed, err
}

// tidy returns a copy of the value of key without the oddities that a Go type would refuse whole.
func tidy(key string, v any) any {
	switch key {
	case "conditions":
		return tidyConditions(v)
	case "count", "deprecatedCount": // no diagnosis reads how often an event came
		return nil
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
		if !strings.HasSuffix(key, "Time") && !strings.HasSuffix(key, "Timestamp") {
			return v
		}
		if t := parseTime(v); !t.IsZero() {
			return t.Format(metav1.RFC3339Micro)
		}
	}
	return v
}

func tidyConditions(v any) (list []metav1.Condition) {
	items, _ := v.([]any)
	for _, item := range items {
		c, _ := item.(map[string]any)
		status := strings.NewReplacer("true", "True", "false", "False").Replace(field(c, "status"))
		list = append(list, metav1.Condition{
			Type: field(c, "type"), Status: metav1.ConditionStatus(status), Reason: field(c, "reason"), Message: field(c, "message"),
			LastTransitionTime: metav1.NewTime(parseTime(field(c, "lastTransitionTime"))),
		})
	}
	return list
}

// parseTime returns zero for text that is no time.
func parseTime(s string) time.Time {
	s = strings.Replace(s, " ", "T", 1)
	t, err := time.Parse(time.RFC3339, s)
	if err != nil {
		t, _ = time.Parse("2006-01-02T15:04:05Z0700", s)
	}
	return t
}
