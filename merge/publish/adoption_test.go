package publish_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/publish"
	"github.com/condkit/condkit/reasons"
)

const readyByHand = `{type: Ready, status: "True", reason: Fine, message: "", lastTransitionTime: "2024-01-01T00:00:00Z"}`

func twoLeaves() merge.Policy {
	return merge.Policy{Leaves: []merge.Leaf{{Type: Database}, {Type: Backup}}, Rollups: merge.ReadyRollups(time.Minute)}
}

func TestAddingAPolicyKeepsReady(t *testing.T) {
	f := setUp(t, mapList)
	f.create()
	f.seed(`{observedGeneration: 1, conditions: [` + readyByHand + `]}`)
	p, w := f.publisher(twoLeaves()), f.live()
	before := find(w, conditions.Ready)

	f.succeeds(p, w, func(*widgetPass) {})
	f.succeeds(p, w, func(pass *widgetPass) {
		pass.Step(Database, nil)
		require.NoError(t, pass.Flush(t.Context()))
		assert.Equal(t, before, find(f.live(), conditions.Ready))
		assert.Equal(t, []string{"Ready=True", "Reconciling=False", "Stalled=False", "DatabaseReady=True"}, summary(f.live().Status.Conditions))
		pass.Step(Backup, nil)
	})
	assert.Equal(t, before.LastTransitionTime, find(f.live(), conditions.Ready).LastTransitionTime)
}

func TestServerSideApplyTakesNoFieldFromTheLastRelease(t *testing.T) {
	for name, applied := range map[string]string{
		"a field":     `host: id-42, conditions: [` + readyByHand + `]`,
		"a condition": `conditions: [` + readyByHand + `,` + strings.Replace(readyByHand, "Ready", "Legacy", 1) + `]`,
	} {
		for _, stripped := range []bool{false, true} {
			t.Run(fmt.Sprint(name, "/stripped=", stripped), func(t *testing.T) {
				f := setUp(t, mapList)
				w := f.create()
				body := fmt.Appendf(nil, `{apiVersion: %s, kind: Widget, metadata: {name: w}, status: {%s}}`, f.kind.GroupVersion(), applied)
				require.NoError(t, f.admin.Status().Patch(t.Context(), w, client.RawPatch(types.ApplyPatchType, body), client.FieldOwner("operator")))
				before := w.copy()
				if stripped {
					w.ManagedFields = nil
				}
				p := publish.New[*Widget](f.client, f.merger(withReady(Database)), publish.Options{ServerSideApply: true, FieldManager: "operator"})
				f.succeeds(p, w, func(pass *widgetPass) { pass.Step(Database, nil) })
				assert.Equal(t, before.Status.Host, f.live().Status.Host)
				assert.Equal(t, append(summary(before.Status.Conditions), "DatabaseReady=True"), summary(f.live().Status.Conditions))
			})
		}
	}
}

func TestWarningsAreForFailures(t *testing.T) {
	f := setUp(t, mapList)
	p, w := f.publisher(twoLeaves()), f.create()
	warnings := func(body func(*widgetPass)) (all []string) {
		f.events = nil
		f.succeeds(p, w, body)
		require.NotEmpty(t, f.events)
		for _, e := range f.events {
			if rest, isWarning := strings.CutPrefix(e, "Warning "); isWarning {
				all = append(all, rest)
			}
		}
		return all
	}
	assert.Empty(t, warnings(func(pass *widgetPass) {
		w.Status.Conditions = []metav1.Condition{{Type: "Available", Status: "Unknown", Reason: "Reconciling"}}
		require.NoError(t, pass.Flush(t.Context()))
		pass.Step(Database, reasons.Pending.Errorf("starting"))
		pass.Step(Backup, nil)
	}))
	assert.Equal(t, []string{"ReconcileError DatabaseReady is False: down", "ReconcileError Ready is False: DatabaseReady: down"},
		warnings(func(pass *widgetPass) { pass.Step(Database, errDown) }), "the wait has turned into a failure")
	assert.Equal(t, []string{"ObservationFailed BackupHealthy is Unknown: no view"},
		warnings(func(pass *widgetPass) { pass.Step(Backup, reasons.ObservationFailed.Wrap(errors.New("no view"))) }))
}
