package healthz

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// The words of Spring Boot, MicroProfile, ASP.NET, gRPC, the IETF's draft and hand-written handlers.
var (
	verdictFields = []string{
		"status", "state", "health", "healthy", "ishealthy", "ok", "ready", "alive", "live", "up", "success", "result",
	}
	partFields = []string{"checks", "components", "entries", "details", "services", "dependencies"}

	wellWords = []string{
		"true", "ok", "up", "pass", "passing", "warn", "healthy", "ready", "alive", "live", "serving", "available",
		"running", "green", "success", "pong",
	}
	unwellWords = []string{
		"false", "nok", "down", "fail", "failed", "failing", "error", "unhealthy", "degraded", "critical", "notready", "notok",
		"notserving", "outofservice", "unavailable", "starting", "shuttingdown", "yellow", "red",
	}
)

// parseJSON reads an answer that gives a verdict. The server's own verdict
// stands even if a part fails, since only the server knows which parts it needs.
func parseJSON(answer map[string]any) (Report, bool) {
	report := Report{Outcome: outcomeOf(answer)}
	if report.Outcome == Incomplete {
		// Without a verdict, the fields may be the checks themselves: {"database": "ok"}.
		words := maps.Clone(answer)
		maps.DeleteFunc(words, func(_ string, v any) bool { _, isWord := v.(string); return !isWord })
		if !slices.ContainsFunc(slices.Collect(maps.Values(words)), func(v any) bool { return strings.EqualFold(v.(string), "ok") }) {
			return Report{}, false
		}
		report = Report{Outcome: Passed, Checks: checksIn(words)}
		if len(report.failures()) > 0 {
			report.Outcome = Failed
		}
		return report, true
	}
	if report.Outcome == Failed {
		report.text = explanationIn(answer)
		for _, name := range partFields {
			report.Checks = checksIn(lowerKeys(answer)[name])
			if report.Checks != nil {
				break
			}
		}
	}
	return report, true
}

// outcomeOf reads a word, a boolean, or an object or a list that holds them. A failure wins.
func outcomeOf(v any) (outcome Outcome) {
	var parts []any
	switch v := v.(type) {
	case bool:
		if v {
			return Passed
		}
		return Failed
	case string:
		return outcomeOfWord(v)
	case []any:
		parts = v
	case map[string]any:
		fields := lowerKeys(v)
		for _, name := range verdictFields {
			parts = append(parts, fields[name])
		}
	}
	for _, part := range parts {
		if outcome != Failed {
			outcome = cmp.Or(outcomeOf(part), outcome)
		}
	}
	return outcome
}

var withoutSeparators = strings.NewReplacer("_", "", "-", "", " ", "")

func outcomeOfWord(word string) Outcome {
	word = withoutSeparators.Replace(strings.ToLower(strings.TrimRight(word, ".!")))
	switch {
	case slices.Contains(wellWords, word):
		return Passed
	case slices.Contains(unwellWords, word):
		return Failed
	}
	return Incomplete
}

// checksIn reads checks by name, or a list of checks that each have one.
func checksIn(v any) (checks []Result) {
	byName := map[string]any{}
	switch v := v.(type) {
	case map[string]any:
		byName = v
	case []any:
		for _, item := range v {
			check, _ := item.(map[string]any)
			if name, _ := check["name"].(string); name != "" && outcomeOf(byName[name]) != Failed {
				byName[name] = check
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if outcome := outcomeOf(byName[name]); outcome != Incomplete {
			checks = append(checks, Result{Name: name, Outcome: outcome, Detail: explanationIn(byName[name])})
		}
	}
	return checks
}

// explanationIn leaves out the rest of an answer, which often holds times that differ on every probe.
func explanationIn(v any) string {
	object, _ := v.(map[string]any)
	fields := lowerKeys(object)
	for _, name := range []string{"reason", "error", "message", "description", "output"} {
		if s, _ := fields[name].(string); s != "" {
			return s
		}
	}
	return ""
}

func lowerKeys(object map[string]any) map[string]any {
	lower := make(map[string]any, len(object))
	for _, key := range slices.Sorted(maps.Keys(object)) {
		lower[strings.ToLower(key)] = object[key]
	}
	return lower
}
