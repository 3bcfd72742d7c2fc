package publish_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/publish"
)

// This test holds End against Status().Update and Status().Patch. Each difference that
// it allows is named after its row in the table of docs/publishing.md.

var writerSeeds = flag.Uint64("seeds", 8, "how many stories End plays beside Update and Patch")

// A cell is a part of the status that writers change on its own.
type cell struct {
	get func(*Widget) string
	// set stores a value, or clears the cell if that is empty.
	set func(w *Widget, value string, now metav1.Time)
}

// conditionCell's helper stamps each change, as Flux's does, and moves the condition to the end, as Kubeflow's does.
func conditionCell(t conditions.Type) cell {
	return cell{
		get: func(w *Widget) string { return fmt.Sprint(find(w, t).Reason, find(w, t).LastTransitionTime.Unix()) },
		set: func(w *Widget, value string, now metav1.Time) {
			meta.RemoveStatusCondition(&w.Status.Conditions, t.String())
			if value != "" {
				w.Status.Conditions = append(w.Status.Conditions, metav1.Condition{Type: t.String(), Status: "True", Reason: value, LastTransitionTime: now})
			}
		},
	}
}

var cells = []cell{
	{get: func(w *Widget) string { return w.Status.Host }, set: func(w *Widget, value string, _ metav1.Time) { w.Status.Host = value }},
	{
		get: func(w *Widget) string { return fmt.Sprint(w.Status.Items) },
		set: func(w *Widget, value string, _ metav1.Time) { // The list turns over: its first entry goes, or one is added, or both.
			items := slices.Clone(w.Status.Items)
			if len(items) > 2 || value == "" && len(items) > 0 {
				items = items[1:]
			}
			if value != "" {
				items = append(items, Item{Name: value})
			}
			w.Status.Items = items
		},
	},
	conditionCell(Database), conditionCell(Backup), conditionCell(Reconciled),
}

// writerPlay is one random story about one object.
type writerPlay struct {
	*fixture
	random *rand.Rand
	// versions are all that the object has had, and cursor is the one that the cache shows.
	versions []*Widget
	cursor   int
	strips   bool
	count    int
	// leader and standby are replicas of the controller under test. other is another controller of the same object.
	leader, standby, other *publish.Publisher[*Widget]
}

const strippedGeneration = 7

func newWriterPlay(t *testing.T, seed uint64) *writerPlay {
	p := &writerPlay{fixture: setUp(t, []string{mapList, atomicList}[seed%2]), random: rand.New(rand.NewPCG(seed, 0)), strips: seed%4 >= 2}
	w := &Widget{ObjectMeta: metav1.ObjectMeta{Namespace: p.namespace, Name: "w", Annotations: map[string]string{"stripped": "yes"}}}
	require.NoError(t, p.admin.Create(t.Context(), w))
	p.seed(fmt.Sprintf(`{observedGeneration: %d, conditions: [{type: Installed, status: "True", reason: R, message: "", lastTransitionTime: "2024-01-01T00:00:00Z"}]}`, strippedGeneration))
	p.noteVersion()
	p.leader, p.standby, p.other = p.replica(), p.replica(), p.replica()
	return p
}

// replica returns a Publisher whose client reads Widgets from the cache, as a manager's does.
func (p *writerPlay) replica() *publish.Publisher[*Widget] {
	c := interceptor.NewClient(watchless{p.client}, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
			if w, isCached := obj.(*Widget); isCached {
				*w = *p.cached()
				return nil
			}
			return c.Get(ctx, key, obj)
		},
	})
	return publish.New[*Widget](c, p.merger(merge.Policy{Retired: []string{"Unused"}}), publish.Options{})
}

func (p *writerPlay) noteVersion() *Widget {
	w := p.live()
	if len(p.versions) == 0 || p.versions[len(p.versions)-1].ResourceVersion != w.ResourceVersion {
		p.versions = append(p.versions, w)
	}
	require.Equal(p, "yes", w.Annotations["stripped"])
	require.EqualValues(p, strippedGeneration, w.Status.ObservedGeneration)
	return w
}

// cached returns the cache's copy, after the cache has caught up by some versions.
func (p *writerPlay) cached() *Widget {
	newest := len(p.versions) - 1
	p.cursor = max(p.cursor, newest-p.random.IntN(3))
	w := p.versions[p.cursor].copy()
	if p.strips {
		delete(w.Annotations, "stripped")
		w.ManagedFields, w.Status.ObservedGeneration = nil, 0
	}
	return w
}

// change gives a few cells values that they have never had.
func (p *writerPlay) change(w *Widget) {
	for range p.random.IntN(3) {
		p.count++
		p.clock.Step(time.Second)
		value := fmt.Sprint("V", p.count)
		if p.random.IntN(5) == 0 {
			value = ""
		}
		cells[p.random.IntN(len(cells))].set(w, value, metav1.NewTime(p.clock.Now()))
	}
}

// othersPass is a pass of the other controller, which has a function of its own and so another name.
func (p *writerPlay) othersPass(change func(*Widget), outcome error) (err error) {
	defer p.noteVersion()
	w := p.live()
	pass := p.other.Begin(w)
	defer pass.End(p.Context(), &reconcile.Result{}, &err)
	change(w)
	return outcome
}

func (p *writerPlay) patchMetadata(w *Widget, key string) {
	p.count++
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:"%d"}}}`, key, p.count)
	*w = Widget{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}}
	require.NoError(p, p.admin.Patch(p.Context(), w, client.RawPatch("application/merge-patch+json", patch)))
	p.noteVersion()
}

// expectation holds a write against Status().Patch, which is tried as a dry run just before.
func (p *writerPlay) expectation(seen, wanted *Widget) func(mayRefuse, cameBack bool) {
	before, patched := p.live(), wanted.copy()
	require.NoError(p, p.admin.Status().Patch(p.Context(), patched, client.MergeFrom(seen), client.DryRunAll))
	isChanged := func(c cell) bool { return c.get(wanted) != c.get(seen) }
	sameFieldChanged := slices.ContainsFunc(cells, func(c cell) bool { return isChanged(c) && c.get(before) != c.get(seen) })
	return func(mayRefuse, cameBack bool) {
		after := p.noteVersion()
		isStored := !slices.ContainsFunc(cells, func(c cell) bool { return isChanged(c) && c.get(after) != c.get(patched) })
		if !isStored {
			require.True(p, sameFieldChanged || mayRefuse, "a write was lost that Patch stores")
			require.True(p, cameBack, "a write was lost silently")
		}
		require.Equal(p, before.Labels, after.Labels)
		for i, c := range cells {
			// "Another writer has changed the same field": nothing is stored. "...other fields": they are kept.
			if !isStored || !isChanged(c) || c.get(before) != c.get(seen) {
				require.Equal(p, c.get(before), c.get(after), "cell %d was overwritten", i)
			}
		}
	}
}

// disturbedPass is a pass amid stale reads, its own writes and those of others.
func (p *writerPlay) disturbedPass() {
	w := p.cached()
	seen, refusedVersion := w.copy(), ""
	var expect func(mayRefuse, cameBack bool)
	after := p.succeeds(p.leader, w, func(pass *widgetPass) {
		for range p.random.IntN(4) {
			p.change(w)
			switch p.random.IntN(7) {
			case 0:
				*w = *p.cached()
				seen = w.copy()
			case 1:
				own := w.copy()
				own.Status.ObservedGeneration = strippedGeneration
				if p.admin.Status().Update(p.Context(), own) == nil {
					*w = *p.noteVersion()
					seen = w.copy()
				}
			case 2:
				p.patchMetadata(w, "own")
				seen = w.copy()
			case 3:
				p.patchMetadata(p.live(), "anyone")
			case 4:
				isBehind, expect := w.ResourceVersion != p.live().ResourceVersion, p.expectation(seen, w.copy())
				err := pass.Flush(p.Context())
				expect(isBehind, err != nil) // "Flush from an older version"
				if err == nil {
					seen = w.copy()
				} else {
					require.True(p, apierrors.IsConflict(err) && isBehind, err)
					refusedVersion = w.ResourceVersion
				}
			default:
				require.NoError(p, p.othersPass(p.change, nil))
			}
		}
		p.change(w)
		expect = p.expectation(seen, w.copy())
		if p.random.IntN(4) == 0 {
			p.onWrite = func(_ int, send sender) (*http.Response, error) {
				p.onWrite = nil
				return loseAnswer(send)
			}
		}
	})
	p.onWrite = nil
	expect(refusedVersion == seen.ResourceVersion, after > 0)
}

// freshPass holds End against a dry run of Status().Update, with the order of conditions and their time stamps.
func (p *writerPlay) freshPass() {
	w := p.live()
	before, updated := w.copy(), &Widget{}
	require.Zero(p, p.succeeds(p.leader, w, func(*widgetPass) {
		p.change(w)
		if list := w.Status.Conditions; p.random.IntN(3) == 0 {
			slices.Reverse(list)
			list[0].LastTransitionTime.Time = list[0].LastTransitionTime.Add(-time.Hour)
		}
		updated = w.copy()
		require.NoError(p, p.admin.Status().Update(p.Context(), updated, client.DryRunAll))
	}))

	// "Only a condition's time stamp, or the order, has changed"
	changed := len(updated.Status.Conditions) != len(before.Status.Conditions)
	for i, c := range updated.Status.Conditions {
		if was := find(before, conditions.Positive(c.Type)); was.Reason == c.Reason {
			updated.Status.Conditions[i] = was
		} else {
			changed = true
		}
	}
	if !changed {
		updated.Status.Conditions = before.Status.Conditions
	}
	require.Equal(p, updated.Status, p.noteVersion().Status)
}

// changeLeader restarts the leader, or lets the standby take over.
func (p *writerPlay) changeLeader() {
	switch p.random.IntN(4) {
	case 0:
		p.leader = p.replica()
	case 1:
		p.leader, p.standby = p.standby, p.replica()
	}
}

// outage has each pass fail for three minutes. "Reconcile returns an error": it shows, and goes once it has ended.
func (p *writerPlay) outage() {
	report := func() metav1.ConditionStatus { return find(p.noteVersion(), conditions.ReconcileFailing).Status }
	for i := range 6 {
		p.changeLeader()
		p.returns(p.leader, errDown)
		if i == 0 {
			require.NotEqual(p, metav1.ConditionTrue, report(), "a blip is no alarm")
		}
		require.NoError(p, p.othersPass(func(*Widget) {}, nil))
		p.clock.Step(35 * time.Second)
	}
	require.Equal(p, metav1.ConditionTrue, report())
	p.changeLeader()
	p.returns(p.leader, nil)
	require.Empty(p, report())

	require.Error(p, p.othersPass(func(*Widget) {}, reconcile.TerminalError(errDown)))
	p.changeLeader()
	p.returns(p.leader, nil)
	require.Equal(p, metav1.ConditionTrue, report(), "it is the other controller's")
	require.NoError(p, p.othersPass(func(*Widget) {}, nil))
	require.Empty(p, report())
}

func TestEndIsNeverWorseThanUpdate(t *testing.T) {
	seeds := *writerSeeds
	if testing.Short() {
		seeds = 4
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			p := newWriterPlay(t, seed)
			for i := range 10 {
				p.disturbedPass()
				p.changeLeader()
				p.disturbedPass()
				p.freshPass()
				if i%5 == 2 {
					p.outage()
				}
			}
		})
	}
}
