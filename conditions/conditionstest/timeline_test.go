package conditionstest_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

var policy = merge.Policy{
	Leaves:  []merge.Leaf{{Type: DatabaseReady, KeepLastKnown: 5 * time.Minute}},
	Rollups: []merge.Rollup{{Type: conditions.Degraded, Grace: 2 * time.Minute}},
}

// Users have files in this format. It must not change.
const timelineV1 = `# condkit timeline v1
0s        start
    metadata.generation: 1
    Old: absent -> True
    Old.result.ok: 3

# A note,
# on two lines.
0s        observe: write, requeue in 30s
    Ready: absent -> False (Timeout)
      | no answer since <time>
      |
      | from \u001b[1mdb
    status.parents[0] Accepted: absent -> True (AsExpected) gen 1
    status.parents[0].host: "a.example.com"
    Old: True -> absent
    Old.result.ok: absent
1h        requeue x120: no write, requeue in 30s
1h0m1.5s  edit
    metadata.generation: 2
    Ready#2: absent -> "not a status" ("not a reason")
1h0m1.5s  observe: write
    Ready: False (NotFound) time moved
    status.parents[0] Accepted: True -> Unknown (AsExpected) gen 1
1h30m     restart: no write
`

// script sets the status by hand, so that the text above does not depend on the merger's wording.
func script(t conditionstest.T, message string) *conditionstest.Timeline {
	j := &job{ObjectMeta: metav1.ObjectMeta{Generation: 1}}
	j.Status.Conditions = []jobCondition{{Kind: "Old", State: "True", Result: map[string]any{"ok": 3}}}
	tl := conditionstest.NewTimeline(t, policy, j)
	tl.Note("A note,\non two lines.")
	tl.Reconcile(func(*merge.Merger) (merge.Result, error) {
		j.Status.Conditions = []jobCondition{{Kind: "Ready", State: "False", Why: "Timeout", Text: message}}
		j.Status.Parents = []SiteStatus{{Host: "a.example.com", Conditions: []metav1.Condition{
			{Type: "Accepted", Status: "True", Reason: "AsExpected", ObservedGeneration: 1},
		}}}
		return merge.Result{RequeueAfter: 30 * time.Second}, nil
	})
	tl.Advance(time.Hour + 1500*time.Millisecond)
	j.Generation++
	j.Status.Conditions = append(j.Status.Conditions, jobCondition{Kind: "Ready", State: "not a status", Why: "not a reason"})
	tl.Reconcile(func(*merge.Merger) (merge.Result, error) {
		j.Status.Conditions[0] = jobCondition{Kind: "Ready", State: "False", Why: "NotFound", Since: ptr.To(metav1.NewTime(noon))}
		j.Status.Parents[0].Conditions[0].Status = "Unknown"
		return merge.Result{}, nil
	})
	tl.Restart(30*time.Minute - 1500*time.Millisecond)
	return tl
}

const scripted = "no answer since 2025-03-01T10:00:00Z \n\nfrom \x1b[1mdb"

func TestTimelineFormat(t *testing.T) {
	assert.Equal(t, timelineV1, script(t, scripted).String())

	t.Setenv("CONDKIT_UPDATE", "1")
	path := filepath.Join(t.TempDir(), "a.timeline")
	require.True(t, script(t, scripted).Golden(path, options{}))
	assert.Equal(t, timelineV1, read(t, path))
}

func TestTimelineGolden(t *testing.T) {
	for _, content := range []string{timelineV1, onWindows(timelineV1), strings.TrimSpace(timelineV1), strings.ReplaceAll(timelineV1, "\n", " \n") + "\n"} {
		path := file(t, content)
		assert.True(t, script(t, scripted).Golden(path, options{}))
		assert.True(t, script(t, "other words").Golden(path, options{IgnoreMessages: true}))
		assert.True(t, script(t, "X").Golden(path, options{Rewrite: strings.NewReplacer("X", scripted).Replace}))
		got := failure(t, func(s *spy) bool { return script(s, "other words").Golden(path, options{}) })
		assert.Contains(t, got, "\n-      | no answer since <time>\n")
		assert.Contains(t, got, "\n+      | other words\n")
		assert.Contains(t, got, "CONDKIT_UPDATE=1 go test ./conditions/conditionstest")
	}
	path := file(t, strings.Replace(timelineV1, "(Timeout)", "(Other)", 1))
	assert.False(t, script(&spy{}, scripted).Golden(path, options{IgnoreMessages: true}))
	assert.Contains(t, failure(t, func(s *spy) bool { return script(s, scripted).Golden(path+".missing", options{}) }), "does not exist")
}

func TestAdvanceRunsRequeuesOnTime(t *testing.T) {
	for _, obj := range []metav1.Object{&Site{}, &job{}, asUnstructured(t, &job{})} {
		tl := conditionstest.NewTimeline(t, policy, obj)
		tl.Observe(DatabaseReady.False(reasons.Timeout, "no answer"))
		tl.Advance(2*time.Minute - time.Second)
		conditionstest.HasCondition(t, obj, conditions.Degraded, metav1.ConditionFalse, "")
		tl.Advance(time.Second)
		conditionstest.HasCondition(t, obj, conditions.Degraded, metav1.ConditionTrue, reasons.Timeout)
		assert.Equal(t, time.Date(2025, time.January, 1, 0, 2, 0, 0, time.UTC), tl.Now())
	}
}

func TestRestartLosesMemory(t *testing.T) {
	site := &Site{}
	tl := conditionstest.NewTimeline(t, policy, site)
	tl.Restart(0)
	assert.Equal(t, "# condkit timeline v1\n0s        restart\n", tl.String())

	tl.Observe(DatabaseReady.FromError(nil))
	tl.Observe(DatabaseReady.Unknown(reasons.ObservationFailed, "cannot look"))
	tl.Advance(3 * time.Minute)
	tl.Restart(time.Minute)
	assert.Contains(t, tl.String(), "4m        restart: write, requeue in 5m\n", "the last known value gets one new period, whose start is written")
}

func TestGoldenFilesLeaveTimersOut(t *testing.T) {
	site := &Site{}
	tl := conditionstest.NewTimeline(t, policy, site)
	tl.Observe(DatabaseReady.FromError(nil))
	tl.Observe(DatabaseReady.Unknown(reasons.ObservationFailed, "cannot look"))
	path := filepath.Join(t.TempDir(), "site.yaml")
	t.Setenv("CONDKIT_UPDATE", "1")
	conditionstest.Golden(t, path, site, options{})
	t.Setenv("CONDKIT_UPDATE", "0")

	tl.Restart(time.Minute)
	degraded, _ := conditions.Get(site, conditions.Degraded)
	require.Contains(t, degraded.Message, "Timers of DatabaseReady")
	assert.True(t, strings.HasSuffix(tl.String(), "restart: write, requeue in 5m\n"), "the write shows, and no changed condition:\n%s", tl)
	conditionstest.Golden(t, path, site, options{})
}

func TestTimelineMovesTheCallersClock(t *testing.T) {
	p, fake := policy, clocktesting.NewFakeClock(noon)
	p.Clock = fake
	site := &Site{}
	tl := conditionstest.NewTimeline(t, p, site)
	tl.Advance(time.Hour)
	tl.Observe(DatabaseReady.False(reasons.Timeout, "no answer"))
	assert.Equal(t, noon.Add(time.Hour), fake.Now())
	assert.True(t, site.Status.Conditions[0].LastTransitionTime.Time.Equal(fake.Now()))

	fake.Step(time.Hour)
	tl.Advance(0)
	assert.Contains(t, tl.String(), "2h        requeue: write\n", "an overdue requeue runs late, and time does not go back")
}

func TestTimelineFails(t *testing.T) {
	t.Setenv("CONDKIT_UPDATE", "1")
	type timeline = conditionstest.Timeline
	for want, steps := range map[string]func(*timeline, *Site){
		`the pass at 1m failed: merge: cannot observe "Ready"`: func(tl *timeline, _ *Site) {
			tl.Advance(time.Minute)
			tl.Observe(conditions.Ready.FromError(nil))
		},
		"the pass at 0s failed: 100% broken": func(tl *timeline, _ *Site) {
			tl.Reconcile(func(*merge.Merger) (merge.Result, error) { return merge.Result{}, errors.New("100% broken") })
		},
		`the pass at 0s does not converge: woken by its own write, it writes again
# condkit timeline v1
0s        observe: write
    status.host: "a"
0s        again: write
    status.host: "aa"
`: func(tl *timeline, site *Site) {
			tl.Reconcile(func(*merge.Merger) (merge.Result, error) {
				site.Status.Host += "a"
				return merge.Result{}, nil
			})
		},
		"the write at 0s does not pass the linter:\nerror CK013": func(tl *timeline, _ *Site) {
			tl.LintEachWrite(lint.Error, lint.Options{})
			tl.Observe(DatabaseReady.False(reasons.AsExpected, "all is well"))
		},
		"takes more than 100000 requeues": func(tl *timeline, _ *Site) {
			tl.Reconcile(func(*merge.Merger) (merge.Result, error) { return merge.Result{RequeueAfter: 1}, nil })
			tl.Advance(time.Hour)
		},
		"cannot advance by -1s":      func(tl *timeline, _ *Site) { tl.Advance(-time.Second) },
		"cannot be down for -1s":     func(tl *timeline, _ *Site) { tl.Restart(-time.Second) },
		"Reconcile needs a function": func(tl *timeline, _ *Site) { tl.Reconcile(nil) },
	} {
		path := filepath.Join(t.TempDir(), "a.timeline")
		assert.Contains(t, failure(t, func(s *spy) bool {
			site := &Site{}
			tl := conditionstest.NewTimeline(s, policy, site)
			steps(tl, site)
			tl.Observe(DatabaseReady.FromError(nil))
			return tl.Golden(path, options{})
		}), want)
		assert.NoFileExists(t, path)
	}
}

func TestTimelineRefusesABadStart(t *testing.T) {
	play := func(p merge.Policy, obj metav1.Object) string {
		return failure(t, func(s *spy) bool {
			tl := conditionstest.NewTimeline(s, p, obj)
			tl.LintEachWrite(lint.Error, lint.Options{})
			tl.Observe()
			tl.Advance(time.Hour)
			tl.Restart(0)
			return tl.Golden("unused", options{})
		})
	}
	assert.Contains(t, play(merge.Policy{Leaves: []merge.Leaf{{}}}, &Site{}), "conditionstest: merge: ")
	assert.Equal(t, "conditionstest: the subject is nil", play(policy, nil))
	assert.Equal(t, "conditionstest: the subject is nil", play(policy, (*Site)(nil)))
}

func TestLintEachWriteKnowsThePolicysTypes(t *testing.T) {
	const Leaking conditions.Negative = "Leaking"
	s := &spy{}
	tl := conditionstest.NewTimeline(s, merge.Policy{Leaves: []merge.Leaf{{Type: Leaking}, {Type: conditions.Progressing}}}, &Site{})
	tl.LintEachWrite(lint.Warning, lint.Options{})
	tl.Observe(conditions.Progressing.True(reasons.Pending, "judged by the simulated clock"))
	require.Empty(t, s.failures)
	tl.Observe(Leaking.True(reasons.AsExpected, "all is well"))
	require.Len(t, s.failures, 1)
	assert.Contains(t, s.failures[0], "CK013")
}
