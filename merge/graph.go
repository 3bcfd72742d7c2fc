package merge

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/condkit/condkit/conditions"
)

// maxDuration keeps sums of times far from overflow.
const maxDuration = 10 * 365 * 24 * time.Hour

type polarity uint8

const (
	positive polarity = iota
	negative
	neutral
)

func polarityOf(t conditions.Type) polarity {
	switch t.(type) {
	case conditions.Negative:
		return negative
	case conditions.Neutral:
		return neutral
	default:
		return positive
	}
}

type role uint8

const (
	leafRole role = iota
	rollupRole
	foreignRole
)

// node is one condition type that a policy names. Nodes refer to each other by index.
type node struct {
	typ      conditions.Type
	name     string
	healthy  metav1.ConditionStatus
	polarity polarity
	role     role
	// retention is how long a bad spell matters to some roll-up.
	retention time.Duration
	// blocking is what a node that this one holds back says.
	blocking string

	deadline, keepLastKnown time.Duration
	blockers                []int // direct or not, root causes first

	inputs     []input
	recovery   time.Duration
	unless     int // or -1
	hasForeign bool
}

type input struct {
	node     int
	grace    time.Duration
	blockers []int // those of the node's blockers that are inputs too
}

// graph is a checked policy. Leaves come first in nodes, then roll-ups, then foreign inputs.
type graph struct {
	nodes []node
	index map[string]int
	// order lists the nodes so that each follows those it depends on.
	order   []int
	recheck time.Duration
	// idle is how long an unfinished timer is remembered for an object that is not seen again.
	idle time.Duration
}

func compile(p Policy) (*graph, error) {
	if len(p.Leaves)+len(p.Rollups)+len(p.Retired) == 0 {
		return nil, errors.New("the policy declares nothing")
	}
	g := &graph{index: map[string]int{}}
	for i, leaf := range p.Leaves {
		if err := g.declare(leaf.Type, leafRole); err != nil {
			return nil, fmt.Errorf("in Leaves[%d]: %w", i, err)
		}
	}
	for i, rollup := range p.Rollups {
		if err := g.declare(rollup.Type, rollupRole); err != nil {
			return nil, fmt.Errorf("in Rollups[%d]: %w", i, err)
		}
	}
	for i, leaf := range p.Leaves {
		if err := g.linkLeaf(i, leaf); err != nil {
			return nil, fmt.Errorf("leaf %s: %w", leaf.Type, err)
		}
	}
	for i, rollup := range p.Rollups {
		if err := g.linkRollup(len(p.Leaves)+i, rollup); err != nil {
			return nil, fmt.Errorf("roll-up %s: %w", rollup.Type, err)
		}
	}
	for _, name := range p.Retired {
		if _, used := g.index[name]; used {
			return nil, fmt.Errorf("%s is retired, but the policy still uses it", name)
		}
	}
	if err := g.sort(); err != nil {
		return nil, err
	}
	g.spreadBlockers()
	return g, nil
}

func (g *graph) declare(t conditions.Type, r role) error {
	if t == nil {
		return errors.New("a type is nil")
	}
	name := t.String()
	if problems := validation.IsQualifiedName(name); len(problems) > 0 {
		return fmt.Errorf("%q is no legal condition type: %s", name, problems[0])
	}
	if _, taken := g.index[name]; taken {
		return fmt.Errorf("%s is declared twice", name)
	}
	g.index[name] = len(g.nodes)
	g.nodes = append(g.nodes, node{
		typ: t, name: name, healthy: t.HealthyStatus(), polarity: polarityOf(t), role: r, unless: -1,
		blocking: "not checked, because " + name + " is unhealthy",
	})
	return nil
}

// find returns the node for t, declaring it as another controller's if it is new.
func (g *graph) find(t conditions.Type) (int, error) {
	if t != nil {
		if i, known := g.index[t.String()]; known {
			if g.nodes[i].typ != t {
				return 0, fmt.Errorf("%s is a %T here and a %T elsewhere", t, t, g.nodes[i].typ)
			}
			return i, nil
		}
	}
	return len(g.nodes), g.declare(t, foreignRole)
}

func (g *graph) findOwn(field string, t conditions.Type, want role, what string) (int, error) {
	i, err := g.find(t)
	if err == nil && g.nodes[i].role != want {
		err = fmt.Errorf("%s is not a %s of this policy", t, what)
	}
	if err != nil {
		return 0, fmt.Errorf("in %s: %w", field, err)
	}
	return i, nil
}

func checkDuration(field string, d time.Duration) error {
	if d < 0 || d > maxDuration {
		return fmt.Errorf("%s is %v; it must be between zero and ten years", field, d)
	}
	return nil
}

func (g *graph) linkLeaf(i int, leaf Leaf) error {
	if err := errors.Join(checkDuration("Deadline", leaf.Deadline),
		checkDuration("KeepLastKnown", leaf.KeepLastKnown), checkDuration("Recheck", leaf.Recheck)); err != nil {
		return err
	}
	for _, t := range leaf.BlockedBy {
		blocker, err := g.findOwn("BlockedBy", t, leafRole, "leaf")
		if err != nil {
			return err
		}
		g.nodes[i].blockers = append(g.nodes[i].blockers, blocker)
	}
	g.nodes[i].deadline, g.nodes[i].keepLastKnown = leaf.Deadline, leaf.KeepLastKnown
	if leaf.Recheck > 0 && (g.recheck == 0 || leaf.Recheck < g.recheck) {
		g.recheck = leaf.Recheck
	}
	g.idle = max(g.idle, leaf.Deadline, leaf.KeepLastKnown, leaf.Recheck)
	return nil
}

func (g *graph) linkRollup(i int, r Rollup) (err error) {
	if err := errors.Join(checkDuration("Grace", r.Grace), checkDuration("Recovery", r.Recovery)); err != nil {
		return err
	}
	if len(r.From) == 0 {
		return errors.New("it has no inputs: declare a leaf, or name some in From")
	}
	n := g.nodes[i] // a copy, since find may move the nodes
	n.recovery = r.Recovery
	listed := make(map[conditions.Type]bool, len(r.From))
	for _, t := range r.From {
		in := input{grace: r.Grace}
		if in.node, err = g.find(t); err != nil {
			return fmt.Errorf("in From: %w", err)
		}
		if listed[t] {
			return fmt.Errorf("%s is in From twice", t)
		}
		listed[t] = true
		if grace, ok := r.GraceFor[t]; ok {
			if err := checkDuration("GraceFor "+t.String(), grace); err != nil {
				return err
			}
			in.grace = grace
		}
		source := &g.nodes[in.node]
		source.retention = max(source.retention, 2*in.grace+r.Recovery)
		g.idle = max(g.idle, source.retention)
		n.hasForeign = n.hasForeign || source.role == foreignRole
		n.inputs = append(n.inputs, in)
	}
	for t := range r.GraceFor {
		if !listed[t] {
			return fmt.Errorf("GraceFor names %v, which is not among its inputs", t)
		}
	}
	if r.Unless != nil {
		if n.polarity != neutral {
			return errors.New("only a neutral roll-up can have Unless")
		}
		if n.unless, err = g.findOwn("Unless", r.Unless, rollupRole, "roll-up"); err != nil {
			return err
		}
	}
	n.retention = g.nodes[i].retention
	g.nodes[i] = n
	return nil
}

func (g *graph) sort() error {
	done := make([]bool, len(g.nodes))
	var visit func(i int, trail []string) error
	visit = func(i int, trail []string) error {
		if done[i] {
			return nil
		}
		n := &g.nodes[i]
		if start := slices.Index(trail, n.name); start >= 0 {
			return fmt.Errorf("%s depends on itself: %s → %[1]s", n.name, strings.Join(trail[start:], " → "))
		}
		needs := slices.Clone(n.blockers)
		for _, in := range n.inputs {
			needs = append(needs, in.node)
		}
		if n.unless >= 0 {
			needs = append(needs, n.unless)
		}
		for _, need := range needs {
			if err := visit(need, append(trail, n.name)); err != nil {
				return err
			}
		}
		done[i], g.order = true, append(g.order, i)
		return nil
	}
	for i := range g.nodes {
		if err := visit(i, nil); err != nil {
			return err
		}
	}
	return nil
}

// spreadBlockers gives each leaf its blockers' blockers, and each input those that its roll-up can name instead.
func (g *graph) spreadBlockers() {
	for _, i := range g.order {
		n := &g.nodes[i]
		var all []int
		for _, direct := range n.blockers {
			for _, b := range append(slices.Clone(g.nodes[direct].blockers), direct) {
				if !slices.Contains(all, b) {
					all = append(all, b)
				}
			}
		}
		n.blockers = all

		isInput := make(map[int]bool, len(n.inputs))
		for _, in := range n.inputs {
			isInput[in.node] = true
		}
		for k, in := range n.inputs {
			n.inputs[k].blockers = slices.DeleteFunc(slices.Clone(g.nodes[in.node].blockers), func(b int) bool { return !isInput[b] })
		}
	}
}
