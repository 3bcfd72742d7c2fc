package publish

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

var (
	conditionsPlace = statusPlace.field("conditions")
	generationPlace = statusPlace.field("observedGeneration")
)

func conditionsIn(status any) []any { return asList(asObject(status)["conditions"]) }

func typeOf(entry any) string {
	t, _ := asObject(entry)["type"].(string)
	return t
}

// statusPatch returns the patch for p, with the weakest guard that still loses nothing.
func (c *call[T]) statusPatch(p *plan) (types.PatchType, any) {
	version := c.base.GetResourceVersion()
	removes := slices.ContainsFunc(p.changes, func(o operation) bool { return o.Op == "remove" })
	if isEmpty(p.before) && !removes {
		// Only a merge patch works whether or not the server has a status yet.
		return types.MergePatchType, object{"metadata": object{"resourceVersion": version}, "status": withoutNulls(p.after)}
	}
	if guards, ok := c.guards(p); ok {
		return types.JSONPatchType, slices.DeleteFunc(append(guards, p.changes...), func(o operation) bool { return o.assumption })
	}
	// This gives a real conflict where a test would give "invalid", and stops a write to a recreated object too.
	lock := operation{Op: "replace", Path: "/metadata/resourceVersion", Value: version}
	return types.JSONPatchType, append([]operation{lock}, p.changes...)
}

// ownConditionsOnly reports whether p only changes or appends the policy's conditions, and the status.observedGeneration that follows them.
func (c *call[T]) ownConditionsOnly(p *plan) bool {
	ours := []string{"conditions"}
	if len(c.types.rollups) > 0 {
		ours = append(ours, "observedGeneration")
	}
	for _, o := range p.changes {
		if !o.incidental && o.shape != statusPlace.shape && !slices.ContainsFunc(ours, func(field string) bool {
			return strings.HasPrefix(o.shape+"/", statusPlace.field(field).shape+"/")
		}) {
			return false
		}
	}
	before, after := conditionsIn(p.before), conditionsIn(p.after)
	if len(after) < len(before) || isEmpty(p.before) && !isEmpty(without(asObject(p.after), ours...)) {
		return false
	}
	for i, entry := range after {
		if i < len(before) && reflect.DeepEqual(before[i], entry) {
			continue
		}
		if !c.types.own[typeOf(entry)] || i < len(before) && typeOf(before[i]) != typeOf(entry) {
			return false
		}
	}
	return true
}

func without(o object, keys ...string) object {
	o = maps.Clone(o)
	maps.DeleteFunc(o, func(key string, _ any) bool { return slices.Contains(keys, key) })
	return o
}

// guards returns tests of just what the merge read and what the patch replaces,
// so that writers of other conditions do not conflict. Without ok, tests are not enough.
func (c *call[T]) guards(p *plan) (tests []operation, ok bool) {
	before, after := conditionsIn(p.before), conditionsIn(p.after)
	if len(before) == 0 || c.base.GetUID() == "" || !c.ownConditionsOnly(p) {
		return nil, false
	}
	test := func(path string, value any) { tests = append(tests, operation{Op: "test", Path: path, Value: value}) }
	test("/metadata/uid", c.base.GetUID()) // on /status, the server checks it no other way

	if slices.ContainsFunc(p.changes, func(o operation) bool { return o.shape == generationPlace.shape }) {
		old := asObject(p.before)["observedGeneration"]
		if isEmpty(old) {
			return nil, false
		}
		test(generationPlace.path, old)
	}

	read := maps.Clone(c.types.read)
	for _, o := range c.observed {
		read[o.Type] = true
	}
	stored := before
	if raw := conditionsIn(p.raw); len(raw) == len(before) {
		stored = raw
	}
	absent := maps.Clone(read)
	for _, entry := range before {
		delete(absent, typeOf(entry))
	}
	// To know that a type is still absent, all the types and their number must be the same.
	whole := len(absent) > 0 || len(after) > len(before)
	for i, entry := range stored {
		var fields []string
		if read[typeOf(entry)] || !reflect.DeepEqual(before[i], after[i]) {
			fields = []string{"type", "status", "reason", "message", "lastTransitionTime", "observedGeneration"}
		} else if whole {
			fields = []string{"type"}
		}
		for _, field := range fields {
			if value := asObject(entry)[field]; !isEmpty(value) {
				test(conditionsPlace.entry(i).field(field).path, value)
			}
		}
	}
	if whole {
		tests = append(tests, lengthIs(conditionsPlace, len(before))...)
	}
	return tests, true
}

// applyBody returns the policy's part of the new status, for server-side apply.
func (c *call[T]) applyBody(p *plan) object {
	own := slices.DeleteFunc(slices.Clone(conditionsIn(p.after)), func(entry any) bool { return !c.types.own[typeOf(entry)] })
	status := object{"conditions": own}
	if len(c.types.rollups) > 0 {
		status["observedGeneration"] = asObject(p.after)["observedGeneration"]
	}
	return object{
		"apiVersion": c.kind.GroupVersion().String(), "kind": c.kind.Kind,
		"metadata": object{"name": c.key.Name, "namespace": c.key.Namespace, "resourceVersion": c.base.GetResourceVersion()},
		"status":   withoutNulls(status),
	}
}
