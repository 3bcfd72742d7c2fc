package lint

import (
	"cmp"
	"slices"

	"github.com/condkit/condkit/conditions/workload"
	"github.com/condkit/condkit/internal/diagnose/rollout"
	"github.com/condkit/condkit/internal/message/messages"
	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/object/loose"
	"github.com/condkit/condkit/reasons"
)

// workloadPath is the path of a workload's verdict, which rests on its whole status.
const workloadPath = "status"

// workloadVerdict asks package workload. It reports false for another kind, and
// for an object too odd or too partial to be judged by more than its conditions.
func (o *object) workloadVerdict() (Cause, bool) {
	typed := rollout.Empty(o.kind.name)
	if typed == nil || o.isExcerpt() {
		return Cause{}, false
	}
	if err := loose.Convert(o.root, typed); err != nil {
		return Cause{}, false
	}
	err := workload.Check(typed, o.Pods, o.Events)
	if err == nil {
		return Cause{Health: Healthy}, true
	}
	entry, _ := o.vocabulary.Lookup(reasons.Of(err))
	health := healthOfClass(entry.Class)
	return Cause{
		Health: health, Path: workloadPath, Reason: entry.Reason,
		Message: redact.Message(messages.OfError(err)), Action: cmp.Or(entry.Action, generalAction(health)),
	}, true
}

// isExcerpt reports whether the subject has no name, or has conditions without the counts or the
// phase that go with them.
func (o *object) isExcerpt() bool {
	status, _ := o.status.(map[string]any)
	onlyConditions := len(status) == 1 && status["conditions"] != nil && o.Generation == 0
	needsCounts := o.kind.name != "Job" // a Job's conditions alone say how it ended
	return o.metadata["name"] == nil || (onlyConditions && needsCounts)
}

// overrule puts the verdict c before the causes that it has weighed, and keeps any of them from being worse.
func (c Cause) overrule(causes []Cause) []Cause {
	if c.Health == Healthy {
		causes = slices.DeleteFunc(causes, func(other Cause) bool { return other.Health != Failing })
	}
	kept := make([]Cause, 0, len(causes))
	for _, other := range causes {
		if slices.Index(healths, other.Health) > slices.Index(healths, c.Health) {
			other.Health, other.Action = c.Health, generalAction(c.Health)
		}
		older := c.Since.IsZero() || other.Since.Before(c.Since)
		if older && other.Health == c.Health && !other.Since.IsZero() {
			c.Since = other.Since
		}
		if repeats := other.Type == "" || other.Reason == c.Reason; !repeats {
			kept = append(kept, other)
		}
	}
	if c.Health == Healthy {
		return kept
	}
	return slices.Insert(kept, 0, c)
}
