package lint

import (
	"regexp"
	"slices"
	"strings"

	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/reasons"
)

var errorText = regexp.MustCompile(`(?i)\b(failed to|unable to|error:|error (while|when|getting|syncing)|timed out|` +
	`(i/o|handshake) timeout|connection refused|deadline exceeded|no such host|is forbidden)`)

// checkMeaning finds a status, reason and message that do not tell one story.
func (c *checker) checkMeaning(e *entry, l *list) {
	class, listed := classOf(e.reason, c.vocabulary)
	switch {
	case e.bad():
		var lacks []string
		if e.reason == "" {
			lacks = append(lacks, "reason")
		}
		if strings.TrimSpace(e.message) == "" {
			lacks = append(lacks, "message")
		}
		if lacks != nil {
			c.report(unexplained, e.place, "%s has no %s", e, strings.Join(lacks, " and no "))
		}
		switch expected := e.reason == string(reasons.AsExpected); {
		case class != reasons.Healthy:
		case expected && c.advisory(e, l): // lacking something optional can be just what is expected
		case expected && e.guessed:
			c.report(doubtfulPolarity, e.place, "%s is bad by its name, but its reason is %s", e, e.reason)
		default:
			c.report(successReason, e.place, "%s is bad, but its reason is %s", e, brief(e.reason))
		}
	case !e.good():
	case (class == reasons.Failing || class == reasons.Terminal) && e.reason != string(reasons.Unspecified):
		c.report(failureReason, e.place, "%s is good, but its reason is %s", e, brief(e.reason))
	case errorText.MatchString(text.Head(e.message, 2048)):
		c.report(failureText, e.place, "%s is good, but its message says %q", e, errorText.FindString(e.message))
	}
	if c.Vocabulary != nil && e.reason != "" && !listed && !listedUnion(e.reason, c.vocabulary) {
		c.report(unlistedReason, e.place, "the reason %s of %s is not in the vocabulary", brief(e.reason), e.name())
	}
}

// listedUnion reports whether every reason in library-go's Type_Reason::Type_Reason is in the vocabulary.
func listedUnion(union string, vocabulary reasons.Vocabulary) bool {
	for part := range strings.SplitSeq(union, "::") {
		_, reason, _ := strings.Cut(part, "_")
		_, whole := vocabulary.Lookup(reasons.Reason(part))
		if _, tail := vocabulary.Lookup(reasons.Reason(reason)); !whole && !tail {
			return false
		}
	}
	return true
}

// classOf grades a reason by the vocabulary, else by its words. It returns "" when neither gives a class.
func classOf(reason string, vocabulary reasons.Vocabulary) (class reasons.Class, listed bool) {
	if known, ok := vocabulary.Lookup(reasons.Reason(reason)); ok {
		return known.Class, true
	}
	w := grade.Words(reason)
	has := func(set ...string) bool {
		return slices.ContainsFunc(w, func(word string) bool { return slices.Contains(set, word) })
	}
	switch strings.Join(w, "") {
	case "success", "successful", "succeeded", "ok", "ready", "available", "healthy", "asexpected",
		"reconcilesuccess", "reconcilesucceeded", "reconciliationsucceeded":
		return reasons.Healthy, false
	}
	switch {
	case has("failed", "failure", "failing", "error", "errors", "errored"):
		if !has("no", "not", "without", "resolved", "recovered", "cleared") {
			return reasons.Failing, false
		}
	case has("timeout", "exceeded", "not", "invalid"):
	case hasAny(w, waitingWords):
		return reasons.Waiting, false
	}
	return "", false
}
