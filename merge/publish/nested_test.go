package publish_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/condkit/condkit/merge/publish"
)

// The tests on Gateway API's own types and CRDs are in internal/peers/gateway.

type anyPublisher = publish.Publisher[*unstructured.Unstructured]

// route is an unstructured object on the fake client, whose passes replace the whole status.
type route struct {
	*testing.T
	client.Client
	*unstructured.Unstructured
}

func newRoute(t *testing.T, status string) route {
	u := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte("{apiVersion: example.com/v1, kind: Route, metadata: {name: r, generation: 3}, status: "+status+"}"), u))
	return route{t, fake.NewClientBuilder().WithObjects(u).WithStatusSubresource(u).Build(), u}
}

func (r route) pass(p *anyPublisher, status string) (written bool) {
	require.NoError(r, r.Get(r.Context(), client.ObjectKey{Name: "r"}, r.Unstructured))
	version := r.GetResourceVersion()
	_, err := inPass(r.Context(), p, r.Unstructured, func(*publish.Pass[*unstructured.Unstructured]) error {
		var fields map[string]any
		err := yaml.Unmarshal([]byte(status), &fields)
		r.Object["status"] = fields
		return err
	})
	require.NoError(r, err)
	require.NoError(r, r.Get(r.Context(), client.ObjectKey{Name: "r"}, r.Unstructured))
	return r.GetResourceVersion() != version
}

// lists prints the conditions in each entry of a field.
func (r route) lists(field string) (lines []string) {
	entries, _, _ := unstructured.NestedSlice(r.Object, "status", field)
	for _, entry := range entries {
		var line string
		list, _, _ := unstructured.NestedSlice(entry.(map[string]any), "conditions")
		for _, c := range list {
			fields := c.(map[string]any)
			line += fmt.Sprint(fields["type"], "=", fields["status"], "@", fields["observedGeneration"], " ")
		}
		lines = append(lines, line)
	}
	return lines
}

func TestNestedListsOfUnstructured(t *testing.T) {
	const foreign = `{controllerName: theirs, parentRef: {name: a}, conditions: [{type: DatabaseReady, status: "False", observedGeneration: 1}]}`
	r := newRoute(t, `{parents: [`+foreign+`, `+foreign+`]}`)
	f := &fixture{T: t, clock: clocktesting.NewFakeClock(start)}
	p := publish.New[*unstructured.Unstructured](r.Client, nil, publish.Options{Nested: f.merger(withReady(Database)), ControllerName: "ours", Recorder: f})

	const own = `{parents: [{controllerName: ours, parentRef: {name: a}, conditions: [{type: DatabaseReady, status: "True", reason: AsExpected}]}]}`
	assert.True(t, r.pass(p, own))
	assert.False(t, r.pass(p, own))
	assert.Equal(t, []string{"DatabaseReady=False@1 ", "DatabaseReady=False@1 ", "DatabaseReady=True@3 Ready=True@3 "}, r.lists("parents"))
	assert.Equal(t, []string{"Normal AsExpected parents[a].DatabaseReady is True", "Normal AsExpected parents[a].Ready is True"}, f.events)

	assert.True(t, r.pass(p, `{}`))
	assert.Equal(t, []string{"DatabaseReady=False@1 ", "DatabaseReady=False@1 "}, r.lists("parents"))
}

func TestEntriesWithoutNamesAreWrittenAsTheyAre(t *testing.T) {
	r := newRoute(t, `{host: h}`)
	r.pass(publish.New[*unstructured.Unstructured](r.Client, nil, publish.Options{}), `{listeners: [
  {port: "80", conditions: [{type: Bound, status: "True", observedGeneration: 3}]},
  {port: "81", conditions: [{type: Bound, status: "False", observedGeneration: 3}]}]}`)
	assert.Equal(t, []string{"Bound=True@3 ", "Bound=False@3 "}, r.lists("listeners"))
}

func TestOthersConditionsInOurEntryStay(t *testing.T) {
	const entry = `{parents: [{controllerName: example.com/ours, parentRef: {name: a}, conditions: [%s]}]}`
	condition := func(name string) string {
		return `{type: ` + name + `, status: "True", reason: R, observedGeneration: 3},`
	}
	r := newRoute(t, fmt.Sprintf(entry, condition("policy.example/Affected")+condition("Theirs")+condition("example.com/Old")+condition("PartiallyInvalid")))
	f := &fixture{T: t, clock: clocktesting.NewFakeClock(start)}
	p := publish.New[*unstructured.Unstructured](r.Client, nil, publish.Options{Nested: f.merger(leaf(Database)), ControllerName: "example.com/ours", Recorder: f})
	r.pass(p, fmt.Sprintf(entry, condition("DatabaseReady")+condition("OverlappingTLSConfig")+condition("Ours")))
	assert.Contains(t, f.events, "Warning R parents[a].OverlappingTLSConfig is True")
	r.pass(p, fmt.Sprintf(entry, condition("DatabaseReady")))
	assert.Equal(t, []string{"policy.example/Affected=True@3 Theirs=True@3 DatabaseReady=True@3 "}, r.lists("parents"))
}
