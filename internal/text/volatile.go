package text

import "strings"

// Same reports whether a and b differ at most in volatile parts: request ids,
// source ports, clock times and ages.
func Same(a, b string) bool {
	if a == b {
		return true
	}
	// A volatile part of another length moves the cut, so cut texts agree as far as both go.
	a, cutA := strings.CutSuffix(a, CutMark)
	b, cutB := strings.CutSuffix(b, CutMark)
	const longestPart = 64
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		if kind, endA := volatileAt(a, i); kind != "" {
			if other, endB := volatileAt(b, j); other == kind {
				i, j = endA, endB
				continue
			}
		}
		if a[i] != b[j] {
			return cutA && cutB && i > 4*longestPart && min(len(a)-i, len(b)-j) < longestPart && shifted(a, b, i, j)
		}
		i, j = i+1, j+1
	}
	return cutA == cutB && (cutA || i == len(a) && j == len(b))
}

// shifted reports whether the mismatch at a[i], b[j] is a volatile part that one of the cuts broke.
func shifted(a, b string, i, j int) bool {
	broken := func(s string, i int) bool {
		return skip(s, i, func(c byte) bool { return isDigit(c) || strings.IndexByte(":.-+TZ hms", c) >= 0 }) == len(s)
	}
	return broken(a, i) || broken(b, j)
}

// Kinds of volatile text.
const (
	RequestID  = "request id"
	SourcePort = "source port"
	ClockTime  = "clock time"
	Age        = "age"
)

// EachVolatile calls visit with the kind and span of each volatile part of s.
func EachVolatile(s string, visit func(kind string, from, to int)) {
	for i := 0; i < len(s); i++ {
		if kind, end := volatileAt(s, i); kind != "" {
			visit(kind, i, end)
			i = end - 1
		}
	}
}

// Stable returns s with each volatile part replaced by its kind, as a key to group by.
func Stable(s string) string {
	var b strings.Builder
	copied := 0
	EachVolatile(s, func(kind string, from, to int) {
		b.WriteString(s[copied:from])
		b.WriteString("<" + kind + ">")
		copied = to
	})
	if copied == 0 {
		return s
	}
	b.WriteString(s[copied:])
	return b.String()
}

// volatileAt returns the kind and end of the volatile part that starts at s[i], if one does.
func volatileAt(s string, i int) (kind string, end int) {
	if isAlnum(at(s, i-1)) || !isToken(s[i]) {
		return "", 0
	}
	if end = requestID(s, i); end > i {
		return RequestID, end
	}
	if end = clockTime(s, i); end > i && !fixedTime(s[:i]) {
		return ClockTime, end
	}
	if !isDigit(s[i]) {
		return "", 0
	}
	if end = skip(s, i, isDigit); at(s, i-1) == ':' && (strings.HasPrefix(s[end:], "->") || strings.HasPrefix(s[end:], `-\u003e`)) {
		return SourcePort, end
	}
	if end = age(s, i); end > i {
		return Age, end
	}
	return "", 0
}

// requestID returns the end of the id at i, which a label before it or its own prefix gives away.
func requestID(s string, i int) int {
	switch rest := s[i:]; {
	case strings.HasPrefix(rest, "req-") && isUUID(rest[len("req-"):]): // OpenStack
		return skip(s, i, isWord)
	case strings.HasPrefix(rest, "operation-") && skip(rest, len("operation-"), isDigit) >= 20: // GCP
		return skip(s, i, isWord)
	case at(s, i-1) == '/' && isDigit(s[i]): // an AWS session, named after the clock
		role := skipBack(s, i-1, func(c byte) bool { return c != '/' })
		if end := skip(s, i, isDigit); end-i >= 10 && strings.HasSuffix(s[:role], "assumed-role/") {
			return end
		}
	}
	label := s[:skipBack(s, i, func(c byte) bool { return isQuote(c) || strings.IndexByte(" :=[(>", c) >= 0 })]
	labelled := strings.ContainsAny(s[len(label):i], ":=>")
	if isUUID(s[i:]) {
		if label = strings.TrimSuffix(label, " is"); strings.HasSuffix(label, "(request") {
			return skip(s, i, isWord)
		}
	}
	if len(label) == i || endsInKey(label, "pullrequestid", "mergerequestid") || !labelled && endsInKey(label, "hostid") {
		return 0
	}
	if !endsInKey(strings.TrimSuffix(label, "-2"), "requestid", "reqid", "hostid", "amzid", "correlationid", "rayid",
		"traceid", "spanid", "activityid", "trackingid", "operationid", "auditid", "reconcileid", "transactionid",
		"authorizationfailuremessage") {
		return 0
	}
	end := skip(s, i, func(c byte) bool { return isToken(c) || c == ':' })
	id := strings.TrimRight(s[i:end], ".:")
	// "request id is missing" is prose.
	if !hasDigit(id) && !labelled && !opaque(id) {
		return 0
	}
	return i + len(id)
}

func isUUID(s string) bool {
	return len(s) >= 36 && s[8] == '-' && s[13] == '-' && s[18] == '-' && s[23] == '-'
}
