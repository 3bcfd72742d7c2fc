package lint

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/object/loose"
	"github.com/condkit/condkit/internal/object/valid"
)

func (c *checker) checkListShape(l *list) {
	items, isList := l.raw.([]any)
	if !isList && l.raw != nil {
		c.report(malformed, l.place, "conditions is %s, not a list", access.Shape(l.raw))
	}
	for i, item := range items {
		if _, ok := item.(map[string]any); !ok {
			c.report(malformed, place{path: fmt.Sprintf("%s[%d]", l.path, i)}, "the entry is %s, not an object",
				access.Shape(item))
		}
	}
}

// checkSchema finds what the API server would reject.
func (c *checker) checkSchema(e *entry) {
	for _, field := range []string{"type", "reason", "message"} {
		if _, ok := e.raw[field].(string); !ok && e.raw[field] != nil {
			c.report(malformed, e.place, "the %s of %s is %s, not a string", field, e.name(), access.Shape(e.raw[field]))
		}
	}
	if e.typ == "" {
		c.report(missingType, e.place, "the condition has no type")
	} else if !valid.Type(e.typ) {
		c.report(invalidType, e.place, "%q is not a legal type", brief(e.typ))
	}
	switch status, isString := e.raw["status"].(string); {
	case e.raw["status"] == nil:
		c.report(invalidStatus, e.place, "%s has no status", e.name())
	case !isString:
		c.report(invalidStatus, e.place, "the status of %s is %s, not a string", e.name(), access.Shape(e.raw["status"]))
	case !valid.Status(metav1.ConditionStatus(status)):
		c.report(invalidStatus, e.place, "%s has the status %q", e.name(), brief(status))
	}
	required := missingReason.Level(c.Profile) == Error
	switch {
	case e.reason == "":
		if required || !e.bad() { // else it is reported as unexplained
			c.report(missingReason, e.place, "%s has no reason", e)
		}
	case len(e.reason) > text.MaxReason:
		c.report(invalidReason, e.place, "the reason of %s is %d bytes long", e.name(), len(e.reason))
	case !text.ValidReason(e.reason):
		c.report(invalidReason, e.place, "the reason %q of %s is not an identifier", brief(e.reason), e.name())
	}
	// Built-in kinds count bytes. A CRD counts characters, and so accepts a longer message that is not ASCII.
	if len(e.message) > text.MaxMessage {
		c.report(invalidMessage, e.place, "the message of %s is %d bytes long", e.name(), len(e.message))
	} else if required && e.raw["message"] == nil {
		c.report(invalidMessage, e.place, "%s has no message field; it may be empty, but not absent", e.name())
	}
	if raw := e.raw["observedGeneration"]; raw != nil {
		if n, ok := integer(raw); !ok || n < 0 {
			c.report(invalidGeneration, e.place, "the observedGeneration of %s is %s (%s)", e.name(), access.Shape(raw),
				brief(loose.Scalar(raw)))
		}
	}
	c.checkTimeForm(e)
}

func (c *checker) checkTimeForm(e *entry) {
	raw := e.raw["lastTransitionTime"]
	if raw == nil || raw == "" {
		c.report(missingTime, e.place, "%s has no lastTransitionTime", e.name())
		return
	}
	if _, err := time.Parse(time.RFC3339, loose.Scalar(raw)); err != nil {
		c.report(invalidTime, e.place, "the time %q of %s is not RFC 3339", brief(loose.Scalar(raw)), e.name())
	}
	if t, ok := parseTime(raw); ok && valid.Placeholder(t) {
		c.report(placeholderTime, e.place, "%s has the placeholder time %s", e.name(), t.Format(time.RFC3339))
	}
}
