package engine

import (
	"time"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/message/messages"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/reasons"
)

// Policy is a merge.Policy that has been checked, as a graph whose nodes refer to each other by index.
type Policy struct {
	// Nodes holds the leaves, then the roll-ups, then the foreign inputs. Index finds one by name.
	Nodes []Node
	Index map[string]int
	// Leaves is the number of leaves, and Own that of leaves and roll-ups.
	Leaves, Own int
	// Order lists the nodes so that each follows those it depends on. The leaves come first.
	Order    []int
	PausedBy int
	// Recheck is the shortest of the leaves', and Longest the longest time that any timer looks back.
	Recheck, Longest time.Duration

	// Carrier is the roll-up whose message holds the lines about timers. If it is None, each leaf holds its own.
	Carrier int

	Retired    []string
	Patterns   messages.Patterns
	Vocabulary reasons.Vocabulary
}

// None stands for no node.
const None = -1

// Role says where a node's value comes from.
type Role uint8

// A leaf is observed, a roll-up is computed, and a foreign input is written by another controller.
const (
	Leaf Role = iota
	Rollup
	Foreign
)

// Node is one condition type that a policy names. Its settings are those of merge.Leaf, merge.Rollup and merge.Input.
type Node struct {
	Type     conditions.Type
	Name     string
	Polarity grade.Polarity
	Role     Role
	Reasons  OwnReasons
	// Readers are the roll-ups that read the node, and Retention is how long its past trouble matters to them.
	Readers   []int
	Retention time.Duration

	Deadline, KeepLastKnown         time.Duration
	Optional, Exact, DeadlinePerPod bool
	// Blockers are the leaves that a leaf needs, directly or not, root causes first.
	Blockers []int
	// Blocks are the leaves that need this one.
	Blocks []int

	OnlyIf []int
	Ignore []reasons.Reason

	Inputs []Input
	// Graces holds the grace of each input, by name.
	Graces         map[string]time.Duration
	HealthyMessage string
	ProlongedBy    []reasons.Reason
	Recovery       time.Duration
	Unless         int
	ReadsForeign   bool
}

// Input is one node that a roll-up reads.
type Input struct {
	Node  int
	Grace time.Duration
	// Blockers are those of the node's blockers that the same roll-up reads.
	Blockers []int
}

// Empty returns a policy that declares nothing.
func Empty() *Policy { return &Policy{PausedBy: None, Carrier: None} }

// Declared returns the leaf or roll-up of that name, or nil.
func (p *Policy) Declared(name string) *Node {
	if i, known := p.Index[name]; known && i < p.Own {
		return &p.Nodes[i]
	}
	return nil
}

func (n *Node) isInput(name string) bool {
	_, is := n.Graces[name]
	return is
}

// lookup finds a node by name. Lists mostly come in the policy's order, so it tries a guess first.
func (p *Policy) lookup(name string, guess int) (int, bool) {
	if guess < len(p.Nodes) && p.Nodes[guess].Name == name {
		return guess, true
	}
	i, known := p.Index[name]
	return i, known
}

// carrierOf returns the node whose message holds the lines about node i's timers.
func (p *Policy) carrierOf(i int) int {
	if p.Carrier == None {
		return i
	}
	return p.Carrier
}

// PolarityOf returns the polarity of a condition type.
func PolarityOf(t conditions.Type) grade.Polarity {
	switch t.(type) {
	case conditions.Negative:
		return grade.Negative
	case conditions.Neutral:
		return grade.Neutral
	default:
		return grade.Positive
	}
}
