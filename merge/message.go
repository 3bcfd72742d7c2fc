package merge

import (
	"strconv"
	"strings"
	"time"

	"github.com/condkit/condkit/internal/text"
)

// A roll-up's message is built in the pass's buffer, and becomes a string only if it is new.
const (
	maxCauses    = 10
	maxCauseText = 1024

	inGrace    = "Pending, within the grace period: "
	recovering = "Recovering from: "
)

func (p *pass) say(parts ...string) {
	for _, part := range parts {
		p.message = append(p.message, part...)
	}
}

func (p *pass) sayRecovering(from string) {
	if !strings.HasPrefix(from, recovering) {
		p.say(recovering)
	}
	p.say(from)
}

// listCauses says what speaks against n, a line each, worst first.
func (p *pass) listCauses(n *node, causes int) {
	listed, limit := 0, min(causes, maxCauses)
	for g := terminal; g > healthy; g-- {
		if !g.against(n.polarity) {
			continue
		}
		for k := 0; k < len(n.inputs) && listed < limit; k++ {
			if in := &n.inputs[k]; p.slots[in.node].grade == g && !p.isEcho(in) {
				if listed++; listed > 1 {
					p.say("\n")
				}
				p.sayCause(in.node)
			}
		}
	}
	if causes > listed {
		p.say("\nand ")
		p.message = strconv.AppendInt(p.message, int64(causes-listed), 10)
		p.say(" more")
	}
}

func (p *pass) sayCause(i int) {
	n, s := &p.nodes[i], &p.slots[i]
	p.say(n.name, ": ")
	switch {
	case s.value == nil:
		p.say("not reported yet")
	case s.value.Message == "":
		p.say(reasonOf(s.value))
	case len(s.value.Message) <= maxCauseText:
		p.say(s.value.Message)
	case n.role == foreignRole: // not redacted yet, and a cut could hide a secret's shape
		p.say(text.Bounded(s.value.Message, maxCauseText))
	default:
		p.say(text.Head(s.value.Message, maxCauseText-len(text.CutMark)), text.CutMark)
	}
	if s.overdue {
		p.say(" (past its deadline; waiting since ")
		p.message = time.Unix(0, int64(s.since)).UTC().AppendFormat(p.message, time.RFC3339)
		p.say(")")
	}
}
