package reconciletest

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/internal/object/jsontree"
)

// world is all that exists at one time, in the cluster and in the outside services.
type world struct {
	cluster  []*unstructured.Unstructured
	holdings holdings
}

func worldOf(c *controller) world { return world{c.server.Objects(), c.holdings()} }

// find returns the object that r names, or nil.
func (w world) find(r Request) *unstructured.Unstructured {
	i := slices.IndexFunc(w.cluster, r.reaches)
	if i < 0 {
		return nil
	}
	return w.cluster[i]
}

// work returns what a reconciler has put into an object, or "" for nil. Annotations often only keep a record.
func work(obj *unstructured.Unstructured) string {
	if obj == nil {
		return ""
	}
	obj = withoutMetadata(obj, "annotations")
	obj.Object = jsontree.Without(obj.Object, "status")
	return essence(obj)
}

// milestone is an object that the reconciler writes in a stage.
type milestone struct {
	target  Request
	earlier []string // its work before each write
	final   string
}

// milestonesOf returns the objects that the writes leave changed in the end.
func milestonesOf(v activity, end world) (all []milestone) {
	for _, write := range v.writes {
		if write.Request.Subresource == "status" {
			continue
		}
		target := requestFor(cmp.Or(write.After, write.Before))
		i := slices.IndexFunc(all, func(m milestone) bool { return m.target == target })
		if i < 0 {
			i = len(all)
			all = append(all, milestone{target: target, final: work(end.find(target))})
		}
		all[i].earlier = append(all[i].earlier, work(write.Before))
	}
	return slices.DeleteFunc(all, func(m milestone) bool { return m.earlier[0] == m.final })
}

// undone says what a scenario has left undone of the work that b has recorded, or has done twice.
// It returns "" if nothing.
//
// Two runs may differ in random values and generated names. So an object counts as unfinished
// only if it is just as it was at an earlier point, and what the services hold is compared by number.
func (b *baseline) undone(s *scenario) string {
	if b.restsAfter > patience/2 { // work on a schedule has no end to compare with
		return ""
	}
	now := s.holdings()
	if difference := cmp.Or(now.surplus(b.end.holdings), now.lack(b.end.holdings)); difference != "" {
		return difference
	}
	for _, name := range slices.Sorted(maps.Keys(now)) {
		changes := !slices.Equal(b.start.holdings[name], b.end.holdings[name])
		if changes && slices.Equal(now[name], s.began.holdings[name]) {
			return now.describe(name) + ", as it did before"
		}
	}
	for _, m := range b.milestones {
		obj := s.find(m.target)
		done := work(obj)
		if done == m.final || !slices.Contains(m.earlier, done) && done != work(s.began.find(m.target)) {
			continue
		}
		surplus := countByKind(s.server.Objects())[m.target.Kind] - countByKind(b.end.cluster)[m.target.Kind]
		switch {
		case obj == nil && surplus < 0:
			return m.target.target() + " has not been created"
		case m.final == "" && surplus > 0:
			return m.target.target() + " has not been deleted"
		case obj != nil && m.final != "":
			return m.target.target() + " has not been updated"
		}
	}
	return ""
}

// unhealthy says how the status falls short of the one that b ends with, or returns "".
func (b *baseline) unhealthy(s *scenario) string {
	return cmp.Or(b.normal.leftOver(s.stored()), b.behind(s))
}

// behind says how the status falls short of the object's generation, where it usually does not, or returns "".
func (b *baseline) behind(s *scenario) string {
	if !b.acknowledges {
		return ""
	}
	return b.normal.unacknowledged(s.stored())
}
