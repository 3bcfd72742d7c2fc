package publish_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge/publish"
)

// A cell is a part of the status that writers change on its own.
type cell struct {
	get func(*Widget) string
	// set stores a value, or clears the cell if that is empty.
	set func(w *Widget, value string)
}

func conditionCell(t conditions.Type) cell {
	return cell{
		get: func(w *Widget) string { return find(w, t).Reason },
		set: func(w *Widget, value string) {
			if value == "" {
				meta.RemoveStatusCondition(&w.Status.Conditions, t.String())
			} else {
				meta.SetStatusCondition(&w.Status.Conditions, metav1.Condition{Type: t.String(), Status: "True", Reason: value})
			}
		},
	}
}

var cells = []cell{
	{get: func(w *Widget) string { return w.Status.Host }, set: func(w *Widget, value string) { w.Status.Host = value }},
	{
		get: func(w *Widget) string { return fmt.Sprint(w.Status.Items) },
		set: func(w *Widget, value string) { // The list turns over: its first entry goes, or one is added, or both.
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

func valuesOf(w *Widget) (values []string) {
	for _, c := range cells {
		values = append(values, c.get(w))
	}
	return values
}

// writerPlay is one random story about one object.
type writerPlay struct {
	*fixture
	random *rand.Rand
	// versions are those that a cache may still show.
	versions []*Widget
	count    int
}

// change gives a few cells values that they have never had.
func (p *writerPlay) change(w *Widget) {
	for range p.random.IntN(3) {
		value := ""
		if p.count++; p.random.IntN(5) > 0 {
			value = fmt.Sprint("V", p.count)
		}
		cells[p.random.IntN(len(cells))].set(w, value)
	}
}

func (p *writerPlay) noteVersion() *Widget {
	p.versions = append(p.versions[max(len(p.versions)-3, 0):], p.live())
	return p.versions[len(p.versions)-1]
}

func (p *writerPlay) cached() *Widget { return p.versions[p.random.IntN(len(p.versions))].copy() }

func (p *writerPlay) anotherWrites() {
	w := p.live()
	p.change(w)
	require.NoError(p, p.admin.Status().Update(p.Context(), w))
	p.noteVersion()
}

// check fails if a write between two states has replaced a value that the pass did not see, or stored one that it did not want.
func (p *writerPlay) check(seen, wanted []string, before, after *Widget) {
	for i, c := range cells {
		if c.get(after) != c.get(before) {
			require.Equal(p, seen[i], c.get(before), "cell %d was overwritten unseen", i)
			require.Equal(p, wanted[i], c.get(after), "cell %d", i)
		}
	}
}

// disturbedPass is a pass amid stale reads and other writes. It stores its changes, or comes back.
func (p *writerPlay) disturbedPass(publisher *publish.Publisher[*Widget]) {
	w := p.cached()
	seen := valuesOf(w)
	var wanted []string
	var before *Widget
	after := p.succeeds(publisher, w, func(pass *widgetPass) {
		for range p.random.IntN(4) {
			p.change(w)
			switch p.random.IntN(5) {
			case 0:
				*w = *p.cached()
				seen = valuesOf(w)
			case 1:
				if p.admin.Status().Update(p.Context(), w) == nil {
					seen = valuesOf(p.noteVersion())
				}
			case 2:
				before, wanted := p.live(), valuesOf(w)
				err := pass.Flush(p.Context())
				if p.check(seen, wanted, before, p.noteVersion()); err == nil {
					seen = valuesOf(w)
				} else {
					require.True(p, apierrors.IsConflict(err), err)
				}
			default:
				p.anotherWrites()
			}
		}
		p.change(w)
		before, wanted = p.live(), valuesOf(w)
	})
	stored := p.noteVersion()
	p.check(seen, wanted, before, stored)
	for i, c := range cells {
		if after == 0 && wanted[i] != seen[i] {
			require.Equal(p, wanted[i], c.get(stored), "cell %d was lost", i)
		}
	}
}

// freshPass compares End with a dry run of Status().Update. Conditions keep their stored order and times.
func (p *writerPlay) freshPass(publisher *publish.Publisher[*Widget]) {
	w, updated := p.live(), &Widget{}
	assert.Zero(p, p.succeeds(publisher, w, func(*widgetPass) {
		p.change(w)
		updated = w.copy()
		require.NoError(p, p.admin.Status().Update(p.Context(), updated, client.DryRunAll))
	}))
	stored := p.noteVersion().copy()
	for _, w := range []*Widget{stored, updated} {
		slices.SortFunc(w.Status.Conditions, func(a, b metav1.Condition) int { return strings.Compare(a.Type, b.Type) })
		for i := range w.Status.Conditions {
			w.Status.Conditions[i].LastTransitionTime = metav1.Time{}
		}
	}
	require.Equal(p, updated.Status, stored.Status)
}

func TestEndIsNeverWorseThanUpdate(t *testing.T) {
	seeds := uint64(12)
	if testing.Short() {
		seeds = 2
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			p := &writerPlay{fixture: setUp(t, []string{mapList, atomicList}[seed%2]), random: rand.New(rand.NewPCG(seed, 0))}
			p.create()
			p.noteVersion()
			publisher := p.plain()
			for range 15 {
				p.disturbedPass(publisher)
				p.disturbedPass(publisher)
				p.freshPass(publisher)
			}
		})
	}
}
