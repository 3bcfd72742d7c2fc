package peers

import (
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

// healthRule returns the Lua text of the recipe, as Argo CD reads it from its ConfigMap.
func healthRule(t *testing.T) string {
	page, err := os.ReadFile("../../docs/recipes.md")
	require.NoError(t, err)
	block := regexp.MustCompile("(?s)```yaml\n(resource.customizations.*?)```").FindSubmatch(page)
	require.NotNil(t, block)
	var data map[string]string
	require.NoError(t, yaml.UnmarshalStrict(block[1], &data))
	return data["resource.customizations.health.example.com_Shop"]
}

func toLua(state *lua.LState, v any) lua.LValue {
	table := state.NewTable()
	switch v := v.(type) {
	case map[string]any:
		for key, field := range v {
			table.RawSetString(key, toLua(state, field))
		}
	case []any:
		for _, entry := range v {
			table.Append(toLua(state, entry))
		}
	case string:
		return lua.LString(v)
	case int64:
		return lua.LNumber(v)
	default:
		return lua.LNil
	}
	return table
}

// healthOf runs the rule with only the libraries that Argo CD opens by default and that a rule could need.
func healthOf(t *testing.T, rule string, w *Widget) string {
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	lua.OpenTable(state)
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(w)
	require.NoError(t, err)
	state.SetGlobal("obj", toLua(state, content))
	require.NoError(t, state.DoString(rule))
	health := state.Get(-1).(*lua.LTable)
	return health.RawGetString("status").String() + ": " + health.RawGetString("message").String()
}

func TestArgoCDHealthRuleFollowsATimeline(t *testing.T) {
	const database conditions.Positive = "DatabaseReady"
	rule := healthRule(t)
	for name, rollups := range map[string][]merge.Rollup{
		"kstatus":     merge.ReadyRollups(2 * time.Minute),
		"the guide's": {{Type: conditions.Ready}, {Type: conditions.Progressing}, {Type: conditions.Degraded, Grace: 2 * time.Minute}},
		"OpenShift's": {{Type: conditions.Available}, {Type: conditions.Progressing}, {Type: conditions.Degraded, Grace: 2 * time.Minute}},
	} {
		t.Run(name, func(t *testing.T) {
			w := &Widget{ObjectMeta: metav1.ObjectMeta{Name: "w", Generation: 1}}
			tl := conditionstest.NewTimeline(t, merge.Policy{
				Leaves: []merge.Leaf{{Type: database, Deadline: 10 * time.Minute}, {Type: conditions.Paused, Optional: true}}, Rollups: rollups, PausedBy: conditions.Paused,
			}, w)
			const unseen = "Progressing: Waiting for the controller"
			expect := func(want string) { t.Helper(); assert.Equal(t, want, healthOf(t, rule, w)) }
			expect(unseen)
			tl.Observe(database.False(reasons.Pending, "starting"))
			expect("Progressing: DatabaseReady: starting")
			tl.Observe(database.FromError(nil))
			expect("Healthy: ")

			w.Generation++
			expect(unseen)
			tl.Observe(database.False(reasons.Timeout, "no answer"))
			expect("Progressing: DatabaseReady: no answer")
			tl.Advance(2 * time.Minute)
			expect("Degraded: DatabaseReady: no answer")

			w.Generation++
			expect(unseen)
			tl.Observe(database.FromError(nil))
			expect("Healthy: ")
			tl.Observe(conditions.Paused.True(reasons.Paused, "by an annotation"))
			expect("Suspended: by an annotation")
		})
	}
}
