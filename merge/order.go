package merge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/object/grade"
)

func (g *graph) sort() error {
	done := make([]bool, len(g.Nodes))
	var visit func(i int, trail []string) error
	visit = func(i int, trail []string) error {
		if done[i] {
			return nil
		}
		n := &g.Nodes[i]
		if start := slices.Index(trail, n.Name); start >= 0 {
			return fmt.Errorf("%s depends on itself: %s → %[1]s", n.Name, strings.Join(trail[start:], " → "))
		}
		needs := slices.Concat(n.Blockers, n.OnlyIf)
		for _, in := range n.Inputs {
			needs = append(needs, in.Node)
			for _, reader := range g.Nodes[in.Node].Readers {
				if len(n.ProlongedBy) > 0 && g.Nodes[reader].Polarity == grade.Negative { // It may take over.
					needs = append(needs, reader)
				}
			}
		}
		if n.Unless != engine.None {
			needs = append(needs, n.Unless)
		}
		for _, need := range needs {
			if err := visit(need, append(trail, n.Name)); err != nil {
				return err
			}
		}
		done[i], g.Order = true, append(g.Order, i)
		return nil
	}
	for i := range g.Nodes {
		if err := visit(i, nil); err != nil {
			return err
		}
	}
	return nil
}

// spreadBlockers gives each leaf its blockers' blockers, and each input those that its roll-up can name instead.
func (g *graph) spreadBlockers() {
	for _, i := range g.Order {
		n := &g.Nodes[i]
		var all []int
		for _, direct := range n.Blockers {
			for _, b := range append(slices.Clone(g.Nodes[direct].Blockers), direct) {
				if !slices.Contains(all, b) {
					all = append(all, b)
				}
			}
		}
		n.Blockers = all
		for _, b := range all {
			g.Nodes[b].Blocks = append(g.Nodes[b].Blocks, i)
		}

		isInput := make(map[int]bool, len(n.Inputs))
		for _, in := range n.Inputs {
			isInput[in.Node] = true
		}
		for k, in := range n.Inputs {
			n.Inputs[k].Blockers = slices.DeleteFunc(slices.Clone(g.Nodes[in.Node].Blockers), func(b int) bool {
				return !isInput[b]
			})
		}
	}
}
