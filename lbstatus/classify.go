package lbstatus

import (
	"slices"
	"strconv"
	"strings"

	"github.com/condkit/condkit/reasons"
)

// classify returns the cause that a provider's message names and the words that name it, or "".
func classify(message string, extra map[string]reasons.Reason) (reason reasons.Reason, code string) {
	folded := lower(message)
	best := ""
	for pattern, r := range extra {
		from, to := find(folded, lower(pattern))
		if from < to && r != "" && (len(pattern) > len(best) || len(pattern) == len(best) && pattern < best) {
			best, reason, code = pattern, r, message[from:to]
		}
	}
	if reason != "" {
		return reason, code
	}
	status := httpStatus(folded)
	for _, rule := range rules {
		for _, pattern := range rule.patterns {
			if from, to := find(folded, pattern); from < to {
				return rule.reason, message[from:to]
			}
		}
		if slices.Contains(rule.statuses, status) {
			return rule.reason, strconv.Itoa(status)
		}
	}
	return "", ""
}

// find returns where pattern stands in s as whole words, so that a resource
// named "throttling-test" is no error code. A "*" at either end stands for the rest of a word.
func find(s, pattern string) (from, to int) {
	pattern, openStart := strings.CutPrefix(pattern, "*")
	pattern, openEnd := strings.CutSuffix(pattern, "*")
	if pattern == "" {
		return 0, 0
	}
	for next := 0; next < len(s); next = to {
		i := strings.Index(s[next:], pattern)
		if i < 0 {
			break
		}
		from, to = next+i, next+i+len(pattern)
		for openStart && from > next && inWord(s[from-1]) {
			from--
		}
		for openEnd && to < len(s) && inWord(s[to]) {
			to++
		}
		joinedBefore := from > 0 && inWord(s[from]) && inName(s[from-1])
		joinedAfter := to < len(s) && inWord(s[to-1]) && inName(s[to])
		if !joinedBefore && !joinedAfter {
			return from, to
		}
	}
	return 0, 0
}

func inWord(c byte) bool { return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '_' }
func inName(c byte) bool { return inWord(c) || c == '-' || c == '/' }

// statusLabels are what the providers' SDKs write before an HTTP status.
var statusLabels = []string{"status code: ", "statuscode: ", "statuscode=", "googleapi: error ", "response code ", "response ", "but got "}

// httpStatus returns the error status in a message, or 0.
func httpStatus(folded string) int {
	for _, label := range statusLabels {
		for rest, found := folded, true; found; {
			_, rest, found = strings.Cut(rest, label)
			if len(rest) < 3 || len(rest) > 3 && inWord(rest[3]) {
				continue
			}
			if status, err := strconv.Atoi(rest[:3]); err == nil && status >= 400 {
				return status
			}
		}
	}
	return 0
}
