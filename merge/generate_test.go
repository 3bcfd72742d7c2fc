package merge_test

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

func pick[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

func period(t *rapid.T, label string) time.Duration {
	return pick(t, label, 0, 45*time.Second, time.Minute, 2*time.Minute)
}

const theirs conditions.Positive = "example.com/Theirs"

// drawPolicy draws leaves, blockers, roll-ups, a foreign input and a retired type.
func drawPolicy(t *rapid.T) (p merge.Policy) {
	var types []conditions.Type
	for i := range rapid.IntRange(1, 3).Draw(t, "leaves") {
		name := fmt.Sprint("Leaf", i)
		leaf := merge.Leaf{
			Type:     pick[conditions.Type](t, "polarity", conditions.Positive(name), conditions.Negative(name), conditions.Neutral(name)),
			Deadline: 2 * period(t, "deadline"), KeepLastKnown: period(t, "keep"),
		}
		if i > 0 && rapid.Bool().Draw(t, "blocked") {
			leaf.BlockedBy = types[i-1 : i]
		}
		p.Leaves, types = append(p.Leaves, leaf), append(types, leaf.Type)
	}
	p.Retired = []string{"Old"}
	if rapid.Bool().Draw(t, "foreign input") {
		types = append(types, theirs)
	}
	for _, typ := range []conditions.Type{available, degraded, progressing} {
		rollup := merge.Rollup{Type: typ, From: types, Grace: period(t, "grace"), Recovery: period(t, "recovery")}
		if rapid.Bool().Draw(t, "own grace") {
			rollup.GraceFor = map[conditions.Type]time.Duration{types[0]: period(t, "grace for")}
		}
		p.Rollups = append(p.Rollups, rollup)
	}
	return p
}

func badStatus(t conditions.Type) metav1.ConditionStatus {
	if t.HealthyStatus() == metav1.ConditionTrue {
		return metav1.ConditionFalse
	}
	return metav1.ConditionTrue
}

// drawPass observes some of the leaves. With rough, the text is whatever a user might pass.
func drawPass(t *rapid.T, p merge.Policy, rough bool) (observed []metav1.Condition) {
	for _, leaf := range p.Leaves {
		c := metav1.Condition{Type: leaf.Type.String(), Status: leaf.Type.HealthyStatus(), Reason: string(reasons.AsExpected)}
		switch pick(t, "observation", "healthy", "healthy", "bad", "bad", "unknown", "skip") {
		case "skip":
			continue
		case "unknown":
			c.Status, c.Reason = metav1.ConditionUnknown, string(reasons.ObservationFailed)
		case "bad":
			c.Status = badStatus(leaf.Type)
			c.Reason = string(pick(t, "reason", reasons.Timeout, reasons.Forbidden, reasons.Pending, reasons.LoadBalancerPending, reasons.InvalidSpec))
		}
		if rough && rapid.Bool().Draw(t, "rough") {
			c.Reason, c.Message = pick(t, "odd reason", c.Reason, rapid.String().Draw(t, "any reason")), drawMessage(t)
		}
		observed = append(observed, c)
	}
	return observed
}

func drawMessage(t *rapid.T) string {
	if rapid.IntRange(0, 40).Draw(t, "size") == 20 { // Scanning it takes as long as a hundred other passes.
		return hugeMessage
	}
	return pick(t, "message", "", "request id: 1a", "request id: 2b", "password=hunter2", "\xff\x00", rapid.String().Draw(t, "text"))
}

var hugeMessage = fmt.Sprintf("%40000s", "é")

// drawStored draws a list as a loose schema, an old release or a restore may have left it.
func drawStored(t *rapid.T) []metav1.Condition {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) metav1.Condition {
		return stored(metav1.Condition{
			Type:    pick(t, "type", "Leaf0", "Leaf1", "Available", "Degraded", "Old", string(theirs), "Other", "odd type", ""),
			Status:  pick[metav1.ConditionStatus](t, "status", "True", "False", "Unknown", "maybe"),
			Reason:  pick(t, "reason", "Timeout", "Pending", "", "two words"),
			Message: pick(t, "message", "", "old", hugeMessage),
		}, pick(t, "time", time.Time{}, time.Unix(0, 0).UTC(), hourAgo, start.Add(-30*time.Second), start.AddDate(900, 0, 0)), pick[int64](t, "generation", -1, 0, 1, 9))
	}), 0, 5).Draw(t, "stored")
}
