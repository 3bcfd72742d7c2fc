package merge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/merge/timers"
	"github.com/condkit/condkit/internal/message/messages"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/internal/when"
	"github.com/condkit/condkit/reasons"
)

// graph is a policy as the engine reads it, while it is being checked.
type graph struct{ engine.Policy }

func compile(p Policy) (*engine.Policy, error) {
	if len(p.Leaves)+len(p.Rollups)+len(p.Inputs)+len(p.Retired)+len(p.Patterns.Secrets)+len(p.Patterns.Identifiers) == 0 {
		return nil, errors.New("the policy declares nothing")
	}
	g := &graph{engine.Policy{
		Index: map[string]int{}, Leaves: len(p.Leaves), Own: len(p.Leaves) + len(p.Rollups),
		PausedBy: engine.None, Carrier: carrierOf(p),
		Retired: p.Retired, Patterns: messages.Patterns(p.Patterns), Vocabulary: p.Vocabulary,
	}}
	for i, leaf := range p.Leaves {
		if err := g.declare(leaf.Type, engine.Leaf); err != nil {
			return nil, fmt.Errorf("in Leaves[%d]: %w", i, err)
		}
	}
	for i, rollup := range p.Rollups {
		if err := g.declare(rollup.Type, engine.Rollup); err != nil {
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
	described := map[conditions.Type]bool{}
	for i, in := range p.Inputs {
		if err := g.linkInput(in, described[in.Type]); err != nil {
			return nil, fmt.Errorf("in Inputs[%d]: %w", i, err)
		}
		described[in.Type] = true
	}
	if p.PausedBy != nil {
		var err error
		g.PausedBy, err = g.findOwn("PausedBy", p.PausedBy, engine.Leaf, "leaf")
		if err != nil {
			return nil, err
		}
	}
	for _, name := range p.Retired {
		if _, used := g.Index[name]; used {
			return nil, fmt.Errorf("%s is retired, but the policy still uses it", name)
		}
	}
	if err := g.sort(); err != nil {
		return nil, err
	}
	g.spreadBlockers()
	return &g.Policy, nil
}

func (g *graph) declare(t conditions.Type, r engine.Role) error {
	if t == nil {
		return errors.New("a type is nil")
	}
	name := t.String()
	if problems := validation.IsQualifiedName(name); len(problems) > 0 {
		return fmt.Errorf("%q is no legal condition type: %s", name, problems[0])
	}
	if _, taken := g.Index[name]; taken {
		return fmt.Errorf("%s is declared twice", name)
	}
	g.Index[name] = len(g.Nodes)
	// A Publisher stores ReconcileFailing only while it is True.
	optional := r == engine.Foreign && t == conditions.ReconcileFailing
	g.Nodes = append(g.Nodes, engine.Node{
		Type: t, Name: name, Polarity: engine.PolarityOf(t), Role: r, Optional: optional, Unless: engine.None,
	})
	return nil
}

// find returns the node for t, declaring it as another controller's if it is new.
func (g *graph) find(t conditions.Type) (int, error) {
	if t != nil {
		if i, known := g.Index[t.String()]; known {
			if g.Nodes[i].Type != t {
				return 0, fmt.Errorf("%s is a %T here and a %T elsewhere", t, t, g.Nodes[i].Type)
			}
			return i, nil
		}
	}
	return len(g.Nodes), g.declare(t, engine.Foreign)
}

func (g *graph) findOwn(field string, t conditions.Type, want engine.Role, what string) (int, error) {
	i, err := g.find(t)
	if err == nil && g.Nodes[i].Role != want {
		err = fmt.Errorf("%s is not a %s of this policy", t, what)
	}
	if err != nil {
		return 0, fmt.Errorf("in %s: %w", field, err)
	}
	return i, nil
}

func (g *graph) linkLeaf(i int, leaf Leaf) error {
	own := engine.OwnReasons{Healthy: leaf.HealthyReason, Unhealthy: leaf.UnhealthyReason}
	if err := errors.Join(timers.CheckPeriod("Deadline", leaf.Deadline), timers.CheckPeriod("KeepLastKnown", leaf.KeepLastKnown),
		timers.CheckPeriod("Recheck", leaf.Recheck), checkReasons(own.Healthy, own.Unhealthy)); err != nil {
		return err
	}
	for _, t := range leaf.BlockedBy {
		blocker, err := g.findOwn("BlockedBy", t, engine.Leaf, "leaf")
		if err != nil {
			return err
		}
		g.Nodes[i].Blockers = append(g.Nodes[i].Blockers, blocker)
	}
	n := &g.Nodes[i]
	n.Deadline, n.DeadlinePerPod, n.KeepLastKnown = leaf.Deadline, leaf.DeadlinePerPod, leaf.KeepLastKnown
	n.Optional, n.Exact, n.Reasons = leaf.Optional, leaf.Exact, own
	g.Recheck = when.Sooner(g.Recheck, leaf.Recheck)
	g.Longest = max(g.Longest, leaf.Deadline, leaf.KeepLastKnown, leaf.Recheck)
	return nil
}

func (g *graph) linkRollup(i int, r Rollup) error {
	own := engine.OwnReasons{Healthy: r.HealthyReason, Unhealthy: r.UnhealthyReason}
	err := errors.Join(timers.CheckPeriod("Grace", r.Grace), timers.CheckPeriod("Recovery", r.Recovery),
		checkReasons(own.Healthy, own.Unhealthy), checkReasons(r.ProlongedBy...))
	if err != nil {
		return err
	}
	inputs, err := g.inputsOf(r)
	if err != nil {
		return err
	}
	if len(r.ProlongedBy) > 0 && engine.PolarityOf(r.Type) != grade.Neutral {
		return errors.New("only a neutral roll-up can have ProlongedBy")
	}
	unless := engine.None
	if r.Unless != nil {
		if engine.PolarityOf(r.Type) != grade.Neutral {
			return errors.New("only a neutral roll-up can have Unless")
		}
		unless, err = g.findOwn("Unless", r.Unless, engine.Rollup, "roll-up")
		if err != nil {
			return err
		}
	}
	n := &g.Nodes[i]
	n.Inputs, n.Recovery, n.Unless, n.Reasons = inputs, r.Recovery, unless, own
	n.ProlongedBy = r.ProlongedBy
	n.HealthyMessage, n.Graces = grammar.Plain(g.Patterns.Message(r.HealthyMessage)), make(map[string]time.Duration, len(inputs))

	longestGrace := slices.MaxFunc(inputs, func(a, b engine.Input) int { return cmp.Compare(a.Grace, b.Grace) }).Grace
	retention := 2*longestGrace + r.Recovery
	g.Longest = max(g.Longest, retention)
	for _, in := range inputs {
		source := &g.Nodes[in.Node]
		n.Graces[source.Name] = in.Grace
		source.Readers, source.Retention = append(source.Readers, i), max(source.Retention, retention)
		n.ReadsForeign = n.ReadsForeign || source.Role == engine.Foreign && !source.Optional
	}
	return nil
}

func (g *graph) linkInput(in Input, described bool) error {
	i, err := g.find(in.Type)
	switch {
	case err != nil:
		return err
	case described:
		return fmt.Errorf("%s is there twice", in.Type)
	case g.Nodes[i].Role != engine.Foreign:
		return fmt.Errorf("%s is a leaf or roll-up of this policy, and an Input is a condition that another controller writes", in.Type)
	case len(g.Nodes[i].Readers) == 0:
		return fmt.Errorf("no roll-up reads %s: name it in a From", in.Type)
	}
	if err := errors.Join(timers.CheckPeriod("Deadline", in.Deadline), checkReasons(in.Ignore...)); err != nil {
		return err
	}
	for _, t := range in.OnlyIf {
		needed, err := g.find(t)
		if err != nil {
			return fmt.Errorf("in OnlyIf: %w", err)
		}
		g.Nodes[i].OnlyIf = append(g.Nodes[i].OnlyIf, needed)
	}
	g.Nodes[i].Deadline, g.Nodes[i].Ignore, g.Longest = in.Deadline, in.Ignore, max(g.Longest, in.Deadline)
	return nil
}

// carrierOf chooses the roll-up whose message holds the lines about timers.
// People read a positive one for its causes, so a negative one comes first.
func carrierOf(p Policy) int {
	if len(p.Rollups) == 0 {
		return engine.None
	}
	isNegative := func(r Rollup) bool { return engine.PolarityOf(r.Type) == grade.Negative }
	return len(p.Leaves) + max(slices.IndexFunc(p.Rollups, isNegative), 0)
}

func checkReasons(all ...reasons.Reason) error {
	for _, r := range all {
		if r != "" && !text.ValidReason(string(r)) {
			return fmt.Errorf("%q is no legal reason: use one word in CamelCase", text.Cut(string(r), 320))
		}
	}
	return nil
}

func (g *graph) inputsOf(r Rollup) (inputs []engine.Input, err error) {
	if len(r.From) == 0 {
		return nil, errors.New("it has no inputs: declare a leaf, or name some in From")
	}
	listed := make(map[conditions.Type]bool, len(r.From))
	for _, t := range r.From {
		in := engine.Input{Grace: r.Grace}
		in.Node, err = g.find(t)
		if err != nil {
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
			in.Grace = grace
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
