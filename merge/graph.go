package merge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/grade"
	"github.com/condkit/condkit/internal/timers"
)

func polarityOf(t conditions.Type) grade.Polarity {
	switch t.(type) {
	case conditions.Negative:
		return grade.Negative
	case conditions.Neutral:
		return grade.Neutral
	default:
		return grade.Positive
	}
}

type role uint8

const (
	leafRole role = iota
	rollupRole
	foreignRole // an input that another controller writes
)

// none stands for no node.
const none = -1

// node is one condition type that a policy names. Nodes refer to each other by index.
type node struct {
	typ      conditions.Type
	name     string
	polarity grade.Polarity
	role     role
	reasons  ownReasons
	// readers are the roll-ups that read the node, and retention is how long its past trouble matters to them.
	readers   []int
	retention time.Duration

	leaf Leaf
	// blockers are the leaves that a leaf needs, directly or not, root causes first.
	blockers []int

	inputs       []input
	recovery     time.Duration
	unless       int
	readsForeign bool
}

type input struct {
	node  int
	grace time.Duration
	// blockers are those of the node's blockers that the same roll-up reads.
	blockers []int
}

// graph is a checked policy. Leaves come first in nodes, then roll-ups, then foreign inputs.
type graph struct {
	nodes []node
	index map[string]int
	// order lists the nodes so that each follows those it depends on. The leaves come first.
	order    []int
	pausedBy int
	// recheck is the shortest Recheck, and longest the longest time that any timer looks back.
	recheck, longest time.Duration
}

func compile(p Policy) (*graph, error) {
	if len(p.Leaves)+len(p.Rollups)+len(p.Retired)+len(p.Patterns.Secrets)+len(p.Patterns.Identifiers) == 0 {
		return nil, errors.New("the policy declares nothing")
	}
	g := &graph{index: map[string]int{}, pausedBy: none}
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
	if p.PausedBy != nil {
		var err error
		if g.pausedBy, err = g.findOwn("PausedBy", p.PausedBy, leafRole, "leaf"); err != nil {
			return nil, err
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
	g.nodes = append(g.nodes, node{typ: t, name: name, polarity: polarityOf(t), role: r, unless: none})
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

func (g *graph) linkLeaf(i int, leaf Leaf) error {
	own := ownReasons{leaf.HealthyReason, leaf.UnhealthyReason}
	if err := errors.Join(timers.CheckPeriod("Deadline", leaf.Deadline), timers.CheckPeriod("KeepLastKnown", leaf.KeepLastKnown),
		timers.CheckPeriod("Recheck", leaf.Recheck), own.check()); err != nil {
		return err
	}
	for _, t := range leaf.BlockedBy {
		blocker, err := g.findOwn("BlockedBy", t, leafRole, "leaf")
		if err != nil {
			return err
		}
		g.nodes[i].blockers = append(g.nodes[i].blockers, blocker)
	}
	g.nodes[i].leaf, g.nodes[i].reasons = leaf, own
	g.recheck = timers.Sooner(g.recheck, leaf.Recheck)
	g.longest = max(g.longest, leaf.Deadline, leaf.KeepLastKnown, leaf.Recheck)
	return nil
}

func (g *graph) linkRollup(i int, r Rollup) error {
	own := ownReasons{r.HealthyReason, r.UnhealthyReason}
	if err := errors.Join(timers.CheckPeriod("Grace", r.Grace), timers.CheckPeriod("Recovery", r.Recovery), own.check()); err != nil {
		return err
	}
	inputs, err := g.inputsOf(r)
	if err != nil {
		return err
	}
	unless := none
	if r.Unless != nil {
		if polarityOf(r.Type) != grade.Neutral {
			return errors.New("only a neutral roll-up can have Unless")
		}
		if unless, err = g.findOwn("Unless", r.Unless, rollupRole, "roll-up"); err != nil {
			return err
		}
	}
	n := &g.nodes[i]
	n.inputs, n.recovery, n.unless, n.reasons = inputs, r.Recovery, unless, own

	longestGrace := slices.MaxFunc(inputs, func(a, b input) int { return cmp.Compare(a.grace, b.grace) }).grace
	retention := 2*longestGrace + r.Recovery
	g.longest = max(g.longest, retention)
	for _, in := range inputs {
		source := &g.nodes[in.node]
		source.readers, source.retention = append(source.readers, i), max(source.retention, retention)
		n.readsForeign = n.readsForeign || source.role == foreignRole
	}
	return nil
}

func (g *graph) inputsOf(r Rollup) (inputs []input, err error) {
	if len(r.From) == 0 {
		return nil, errors.New("it has no inputs: declare a leaf, or name some in From")
	}
	listed := make(map[conditions.Type]bool, len(r.From))
	for _, t := range r.From {
		in := input{grace: r.Grace}
		if in.node, err = g.find(t); err != nil {
			return nil, fmt.Errorf("in From: %w", err)
		}
		if listed[t] {
			return nil, fmt.Errorf("%s is in From twice", t)
		}
		listed[t] = true
		if grace, ok := r.GraceFor[t]; ok {
			if err := timers.CheckPeriod("GraceFor "+t.String(), grace); err != nil {
				return nil, err
			}
			in.grace = grace
		}
		inputs = append(inputs, in)
	}
	for t := range r.GraceFor {
		if !listed[t] {
			return nil, fmt.Errorf("GraceFor names %v, which is not among its inputs", t)
		}
	}
	return inputs, nil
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
		if n.unless != none {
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
