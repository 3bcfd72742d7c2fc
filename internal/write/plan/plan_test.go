package plan_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/write/plan"
)

var now = time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC)

func objectOf(t *testing.T, version, fields string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte("{apiVersion: example.com/v1, kind: Widget, "+fields+"}"), u))
	u.SetResourceVersion(version)
	return u
}

func rules() *plan.Rules {
	empty := func() plan.Policy { return plan.PolicyOf(engine.New(engine.Empty())) }
	return &plan.Rules{Top: empty(), Nested: empty(), ControllerName: "ours", SetTypes: &sync.Map{}}
}

// planOf plans the changes between seen and changed for stored.
func planOf(t *testing.T, seen, changed, stored string) (plan.Plan, error) {
	r, base := rules(), objectOf(t, "1", seen)
	set, rest, err := r.Compare(base, objectOf(t, "1", changed), false, nil)
	require.NoError(t, err)
	return plan.Make(r, plan.Stored{Object: objectOf(t, "2", stored), Now: now}, plan.Intent{Seen: base, Others: set, Rest: rest})
}

func assertHolds(t *testing.T, want string, got map[string]any) {
	data, err := yaml.Marshal(got)
	require.NoError(t, err)
	assert.YAMLEq(t, want, string(data))
}

func TestChangesAreMadeToTheStoredStatus(t *testing.T) {
	condition := func(name, reason string) string {
		return fmt.Sprintf(`{type: %s, status: "True", reason: %s, message: "", lastTransitionTime: "2025-01-01T00:00:00Z"}`, name, reason)
	}
	list := func(a, b string) string { return "{conditions: [" + condition("A", a) + "," + condition("B", b) + "]}" }
	entry := func(controller, fields string) string {
		return "{controllerName: " + controller + ", parentRef: {name: edge}, " + fields + "}"
	}
	parents := func(ours, theirs string) string {
		return "{parents: [" + entry("theirs", theirs) + "," + entry("ours", ours) + "]}"
	}
	for name, test := range map[string]struct{ seen, changed, stored, want, conflict string }{
		"different fields":      {`{a: 1, b: 1}`, `{a: 2, b: 1}`, `{a: 1, b: 2}`, `{a: 2, b: 2}`, ""},
		"deep fields":           {`{o: {a: 1}}`, `{o: {a: 2}}`, `{o: {a: 1, b: 2}}`, `{o: {a: 2, b: 2}}`, ""},
		"a removal":             {`{a: 1}`, `{}`, `{a: 1, b: 2}`, `{b: 2}`, ""},
		"the same field":        {`{a: 1}`, `{a: 2}`, `{a: 3}`, "", "status.a"},
		"the same value":        {`{a: 1}`, `{a: 2}`, `{a: 2}`, "", "status.a"},
		"a removed object":      {`{o: {a: 1}}`, `{}`, `{o: {a: 1, b: 2}}`, "", "status.o"},
		"in a removed object":   {`{o: {a: 1}}`, `{o: {a: 1, b: 2}}`, `{}`, "", "status.o"},
		"a list is one field":   {`{l: [{name: a}]}`, `{l: [{name: a, up: true}]}`, `{l: [{name: a}, {name: b}]}`, "", "status.l"},
		"different conditions":  {list("Old", "Old"), list("Ours", "Old"), list("Old", "Theirs"), list("Ours", "Theirs"), ""},
		"the same condition":    {list("Old", "Old"), list("Ours", "Old"), list("Theirs", "Old"), "", "status.conditions[A]"},
		"a removed condition":   {list("Old", "Old"), `{}`, list("Old", "Theirs"), "", "status.conditions[B]"},
		"different entries":     {parents("v: 1", "v: 1"), parents("v: 2", "v: 1"), parents("v: 1", "v: 2"), parents("v: 2", "v: 2"), ""},
		"another's entry":       {parents("v: 1", "v: 1"), `{}`, parents("v: 1", "v: 2"), "{parents: [" + entry("theirs", "v: 2") + "]}", ""},
		"the same entry":        {parents("v: 1", ""), parents("v: 2", ""), parents("v: 3", ""), "", "status.parents[edge ours].v"},
		"an entry's condition":  {parents("conditions: []", ""), parents("conditions: ["+condition("A", "Ours")+"]", ""), parents("conditions: ["+condition("A", "Theirs")+"]", ""), "", "conditions[A]"},
		"parents that are not":  {`{parents: 1}`, `{parents: 2}`, `{parents: 1}`, `{parents: 2}`, ""},
		"conditions as text":    {`{conditions: [a]}`, `{conditions: [b]}`, `{conditions: [a]}`, `{conditions: [b]}`, ""},
		"a new secret":          {`{}`, `{o: {l: [{conditions: [{message: "password=hunter2"}]}]}}`, `{}`, `{o: {l: [{conditions: [{message: "password=[redacted]"}]}]}}`, ""},
		"a message that stands": {`{}`, `{a: 1}`, `{o: {conditions: [{message: "password=theirs"}]}}`, `{a: 1, o: {conditions: [{message: "password=theirs"}]}}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := planOf(t, "status: "+test.seen, "status: "+test.changed, "status: "+test.stored)
			if test.conflict != "" {
				require.ErrorIs(t, err, plan.ErrOutOfDate)
				assert.ErrorContains(t, err, test.conflict)
				return
			}
			require.NoError(t, err)
			assertHolds(t, test.want, p.After)
		})
	}
}

func TestChangesAreMadeToTheStoredMetadata(t *testing.T) {
	const owner = `{apiVersion: v1, kind: Pod, name: p, uid: %s}`
	a, b := fmt.Sprintf(owner, "a"), fmt.Sprintf(owner, "b")
	for name, test := range map[string]struct{ field, seen, changed, stored, want string }{
		"different labels":     {"labels", `{}`, `{a: "1"}`, `{b: "2"}`, `{a: "1", b: "2"}`},
		"the same label":       {"labels", `{}`, `{a: "1"}`, `{a: "2"}`, ""},
		"different finalizers": {"finalizers", `[a, b]`, `[b, c]`, `[a, d]`, `[c, d]`},
		"different owners":     {"ownerReferences", `[]`, "[" + a + "]", "[" + b + "]", "[" + a + "," + b + "]"},
	} {
		t.Run(name, func(t *testing.T) {
			in := func(value string) string { return "metadata: {" + test.field + ": " + value + "}" }
			p, err := planOf(t, in(test.seen), in(test.changed), in(test.stored))
			if test.want == "" {
				require.ErrorIs(t, err, plan.ErrOutOfDate)
				return
			}
			require.NoError(t, err)
			metadata, err := p.Metadata.OntoMetadata(objectOf(t, "2", in(test.stored)))
			require.NoError(t, err)
			assertHolds(t, "value: "+test.want, map[string]any{"value": metadata[test.field]})
		})
	}
}

func TestEditsMayChangeOnlyTheStatusLabelsAndAnnotations(t *testing.T) {
	for field, edit := range map[string]func(plan.Object){
		"spec":                func(o plan.Object) { o.(*unstructured.Unstructured).Object["spec"] = "new" },
		"metadata.finalizers": func(o plan.Object) { o.SetFinalizers([]string{"a"}) },
	} {
		stored := objectOf(t, "1", "status: {}")
		_, err := plan.Make(rules(), plan.Stored{Object: stored, Now: now}, plan.Intent{Rest: plan.Edit(stored, edit)})
		assert.ErrorContains(t, err, "an edit changed "+field)
	}
}
