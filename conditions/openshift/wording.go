package openshift

import (
	"fmt"
	"slices"
	"strings"

	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/reasons"
)

// library-go's reasons for a union that has nothing to go on.
const (
	noData    = "NoData"
	unmanaged = "Unmanaged"
)

// First lines for the two states that library-go's wording would misstate.
const (
	pendingLine    = "Failure pending, within its grace period: "
	recoveringLine = "Recovering; the last failure was:\n"
)

func opposite(t conditions.Type) metav1.ConditionStatus {
	if t.HealthyStatus() == metav1.ConditionTrue {
		return metav1.ConditionFalse
	}
	return metav1.ConditionTrue
}

// untroubled words a union that has its default status, though some inputs may be bad.
func untroubled(t conditions.Type, inputs, bad []operatorv1.OperatorCondition) metav1.Condition {
	var lines []string
	if len(bad) > 0 {
		lines = append(lines, pendingLine+statusesOf(bad))
	}
	lines = appendMessages(lines, inputs)
	if len(lines) == 0 {
		lines = append(lines, "All is well")
	}
	return metav1.Condition{Type: t.String(), Status: t.HealthyStatus(), Reason: string(reasons.AsExpected), Message: strings.Join(lines, "\n")}
}

func statusesOf(inputs []operatorv1.OperatorCondition) string {
	names := make([]string, len(inputs))
	for i, c := range inputs {
		names[i] = c.Type + "=" + string(c.Status)
	}
	return conditions.Names(names...)
}

// troubled words a union whose bad inputs count.
func troubled(t conditions.Type, bad []operatorv1.OperatorCondition) metav1.Condition {
	status := metav1.ConditionUnknown
	parts := make([]string, len(bad))
	for i, c := range bad {
		if string(c.Status) == string(opposite(t)) {
			status = opposite(t)
		}
		parts[i] = strings.TrimSuffix(c.Type, t.String())
		if c.Reason != "" {
			parts[i] += "_" + c.Reason
		}
	}
	return metav1.Condition{Type: t.String(), Status: status, Reason: joinReasons(parts), Message: strings.Join(appendMessages(nil, bad), "\n")}
}

// joinReasons keeps whole parts, and counts those that do not fit.
func joinReasons(parts []string) string {
	const separator, room = "::", text.MaxReason - len("::And1000000More")
	slices.Sort(parts)
	if joined := strings.Join(parts, separator); len(joined) <= text.MaxReason {
		return redact.Bounded(joined, text.MaxReason)
	}
	reason, shown := text.Head(redact.Message(parts[0]), room), 1
	for ; shown < len(parts) && len(reason)+len(separator)+len(parts[shown]) <= room; shown++ {
		reason += separator + parts[shown]
	}
	if shown < len(parts) {
		reason += fmt.Sprintf("%sAnd%dMore", separator, len(parts)-shown)
	}
	return redact.Bounded(reason, text.MaxReason)
}

// appendMessages adds a "Type: line" for each distinct line of each input. If
// they do not all fit, each input gets a share, so that a long one hides no other.
func appendMessages(lines []string, inputs []operatorv1.OperatorCondition) []string {
	const room, minShare = text.MaxMessage - 4000, 400 // the rest is for a first and a last line
	var blocks []string
	size := 0
	for _, c := range inputs {
		if said := grammar.Parse(c.Message, nil).Text; said != "" {
			blocks = append(blocks, labelled(c.Type, said))
			size += len(blocks[len(blocks)-1]) + 1
		}
	}
	if size <= room {
		return append(lines, blocks...)
	}
	left := room
	for i, block := range blocks {
		if left < minShare {
			return append(lines, fmt.Sprintf("and %d more", len(blocks)-i))
		}
		block = redact.Bounded(block, max(left/(len(blocks)-i), minShare)-1)
		lines, left = append(lines, block), left-len(block)-1
	}
	return lines
}

func labelled(label, message string) string {
	var lines []string
	seen := map[string]bool{}
	// Secrets go first: a label on each line would break up a PEM block.
	for line := range strings.SplitSeq(redact.Message(message), "\n") {
		if !seen[line] {
			seen[line] = true
			lines = append(lines, label+": "+line)
		}
	}
	return strings.Join(lines, "\n")
}

// namesIn returns the inputs that a union's reason has a part for, with the given ending.
func namesIn(reason, ending string) map[string]bool {
	names := map[string]bool{}
	for part := range strings.SplitSeq(reason, "::") {
		name, _, _ := strings.Cut(part, "_")
		names[name+ending], names[part+ending] = true, true
	}
	return names
}
