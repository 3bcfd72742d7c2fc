package conditionstest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"pgregory.net/rapid"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/reasons"
)

type options = conditionstest.GoldenOptions

// Users have files in this format. It must not change.
const statusV1 = `# condkit status v1
conditions:
  - type: Degraded
    status: "True"
    reason: Timeout
    message: |-
      first: no answer since <time>
      second: refused
    lastTransitionTime: <time>
    lastHeartbeatTime: <time>
    result:
      answer: "yes"
      big: 9007199254740993
      done: false
      empty: []
      share: 0.5
  - type: Old
    status: Unknown
    message: "ends in a space "
    lastTransitionTime: "1970-01-01T00:00:00Z"
  - type: Ready
    status: "False"
parents:
  - conditions:
      - type: Accepted
        status: "True"
        reason: AsExpected
        observedGeneration: 3
        lastTransitionTime: <time>
    host: a.example.com
`

func everyShape(now time.Time) *job {
	j := &job{ObjectMeta: metav1.ObjectMeta{Name: "left-out", ResourceVersion: now.String()}}
	j.Status.Conditions = []jobCondition{
		{Kind: "Ready", State: "False"},
		{Kind: "Old", State: "Unknown", Text: "ends in a space ", Since: ptr.To(metav1.Unix(0, 0))},
		{
			Kind: "Degraded", State: "True", Why: "Timeout", Since: ptr.To(metav1.NewTime(now)), Beat: ptr.To(metav1.NewTime(now)),
			Text:   "first: no answer since " + now.Format(time.RFC3339Nano) + "\nsecond: refused",
			Result: map[string]any{"answer": "yes", "big": int64(1<<53 + 1), "done": false, "empty": []any{}, "share": 0.5, "unset": nil},
		},
	}
	j.Status.Parents = []SiteStatus{{Host: "a.example.com", Conditions: []metav1.Condition{
		at(now, metav1.Condition{Type: "Accepted", Status: "True", Reason: "AsExpected", ObservedGeneration: 3}),
	}}}
	return j
}

func TestStatusFormat(t *testing.T) {
	t.Setenv("CONDKIT_UPDATE", "1")
	path := filepath.Join(t.TempDir(), "new", "folder", "status.yaml")
	require.True(t, conditionstest.Golden(t, path, everyShape(noon), options{}))
	assert.Equal(t, statusV1, read(t, path))
}

func TestGoldenIgnoresWhatDoesNotMatter(t *testing.T) {
	later := everyShape(noon.Add(1234567 * time.Millisecond).In(time.FixedZone("", 3600)))
	list := later.Status.Conditions
	list[0], list[2] = list[2], list[0]
	for name, content := range map[string]string{
		"as written":     statusV1,
		"on Windows":     onWindows(statusV1),
		"edited by hand": strings.NewReplacer("# condkit status v1", "---\n# mine", `"True"`, `'True' # why`, "Time: <time>", "Time: 2020-02-02T02:02:02Z").Replace(statusV1),
	} {
		path := file(t, content)
		for i, subject := range []any{later, later.Status, asUnstructured(t, later)} {
			t.Run(fmt.Sprint(name, i), func(t *testing.T) {
				t.Parallel()
				assert.True(t, conditionstest.Golden(t, path, subject, options{}))
			})
		}
	}
	assert.Equal(t, "Degraded", list[0].Kind)
}

const readyV1 = `conditions:
  - type: Ready
    status: "False"
    reason: Timeout
    message: no answer
`

func TestGoldenMismatch(t *testing.T) {
	path := file(t, readyV1)
	assert.Equal(t, "golden file "+path+` differs:
--- want
+++ got
@@ -2,5 +2,5 @@
 conditions:
   - type: Ready
     status: "False"
-    reason: Timeout
+    reason: NotFound
     message: no answer

To accept the change, run:
    CONDKIT_UPDATE=1 go test ./conditions/conditionstest`, failure(t, func(s *spy) bool {
		return conditionstest.Golden(s, path, siteWith(conditions.Ready.False(reasons.NotFound, "no answer")), options{})
	}))
	assert.Equal(t, readyV1, read(t, path))
}

type namedSpy struct {
	*spy
	name string
}

func (s namedSpy) Name() string { return s.name }

func TestMissingFileFailsWithTheCommand(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing.yaml")
	for name, run := range map[string]string{
		"TestSite":                  ` -run '^TestSite$'`,
		"TestSite/it's_(a.b)":       ` -run '^TestSite$/^it'\''s_\(a\.b\)$'`,
		"Testbed reports a failure": "", // a Ginkgo spec
	} {
		assert.Equal(t, "golden file "+path+" does not exist. It would hold:\n# condkit status v1\n{}\n\nTo create it, run:\n"+
			"    CONDKIT_UPDATE=1 go test ./conditions/conditionstest"+run,
			failure(t, func(s *spy) bool { return conditionstest.Golden(namedSpy{s, name}, path, siteWith(), options{}) }))
	}
	assert.NoFileExists(t, path)
}

func TestGoldenRefusesBadInput(t *testing.T) {
	for path, want := range map[string]string{
		file(t, ""):                "it holds no YAML document",
		file(t, "a: [\n"):          "it is not a status in YAML",
		file(t, "- a\n"):           "it is not a status in YAML",
		file(t, "a: 1\na: 2\n"):    "already defined",
		file(t, "{}\n---\na: 1\n"): "it holds more than one YAML document",
		t.TempDir():                "cannot read golden file",
		"":                         "the golden file's path is empty",
	} {
		assert.Contains(t, failure(t, func(s *spy) bool { return conditionstest.Golden(s, path, siteWith(), options{}) }), want)
	}
	assert.Contains(t, failure(t, func(s *spy) bool { return conditionstest.Golden(s, file(t, "{}"), nil, options{}) }), "the subject is nil")
}

func TestIgnoreMessagesInAFile(t *testing.T) {
	o, reworded := options{IgnoreMessages: true}, siteWith(conditions.Ready.False(reasons.Timeout, "silence"))
	path := file(t, readyV1)
	assert.True(t, conditionstest.Golden(t, path, reworded, o))
	assert.False(t, conditionstest.Golden(&spy{}, path, reworded, options{}))
	assert.False(t, conditionstest.Golden(&spy{}, path, siteWith(conditions.Ready.False(reasons.NotFound, "no answer")), o))

	t.Setenv("CONDKIT_UPDATE", "1")
	path = file(t, "{}")
	conditionstest.Golden(t, path, reworded, o)
	assert.NotContains(t, read(t, path), "message")
}

func TestRewriteIsAppliedOnce(t *testing.T) {
	o := options{Rewrite: strings.NewReplacer("answer", "no answer").Replace}
	assert.True(t, conditionstest.Golden(t, file(t, readyV1), siteWith(conditions.Ready.False(reasons.Timeout, "answer")), o))
}

func TestUpdating(t *testing.T) {
	golden := func(s *spy, path string) bool { return conditionstest.Golden(s, path, everyShape(noon), options{}) }
	t.Run("by the caller's flag", func(t *testing.T) {
		*update = true
		defer func() { *update = false }()
		path := file(t, "not: [yaml")
		assert.True(t, golden(&spy{}, path))
		assert.Equal(t, statusV1, read(t, path))
	})
	t.Run("leaves a file that matches", func(t *testing.T) {
		t.Setenv("CONDKIT_UPDATE", "true")
		path := file(t, onWindows(statusV1+"# mine\n"))
		assert.True(t, golden(&spy{}, path))
		assert.Equal(t, onWindows(statusV1+"# mine\n"), read(t, path))
	})
	t.Run("is off at 0", func(t *testing.T) {
		t.Setenv("CONDKIT_UPDATE", "0")
		assert.False(t, golden(&spy{}, file(t, readyV1)))
	})
	t.Run("refuses another value", func(t *testing.T) {
		t.Setenv("CONDKIT_UPDATE", "all")
		assert.Equal(t, `conditionstest: CONDKIT_UPDATE is "all"; set it to 1 to update golden files, or to 0`,
			failure(t, func(s *spy) bool { return golden(s, file(t, statusV1)) }))
	})
	t.Run("reports a failed write", func(t *testing.T) {
		t.Setenv("CONDKIT_UPDATE", "1")
		assert.Contains(t, failure(t, func(s *spy) bool { return golden(s, t.TempDir()) }), "cannot update golden file")
	})
	t.Run("from parallel tests", func(t *testing.T) {
		t.Setenv("CONDKIT_UPDATE", "1")
		path := filepath.Join(t.TempDir(), "shared", "status.yaml")
		done := make(chan bool)
		for range 8 {
			go func() { done <- golden(&spy{}, path) }()
		}
		for range 8 {
			assert.True(t, <-done)
		}
		assert.Equal(t, statusV1, read(t, path))
	})
}

// Whatever the text, a file that was just written passes, and stops passing when the text changes.
func TestWrittenFilesPass(t *testing.T) {
	t.Setenv("CONDKIT_UPDATE", "")
	dir := t.TempDir()
	pieces := rapid.SampledFrom([]string{
		" ", "\n", "\r", "\t", "#", ": ", "- ", "|", "'", `"`, `\`, "\x1b", "\xff", "\u0085", "\u2028", "\uFEFF", "é", "🙂",
		"---", "~", "null", "no", "<<", "0x1f", "1e3", "12:30", "2025-03-01", "2025-03-01T10:00:00Z", "%s", "a",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.OneOf(pieces, pieces, rapid.String()), 0, 6).Draw(t, "pieces"), "")
		check := func(t conditionstest.T, text string) (status, timeline bool) {
			j := &job{}
			j.Status.Conditions = []jobCondition{{Kind: text, State: text, Why: text, Text: text, Result: map[string]any{text: text}}}
			tl := conditionstest.NewTimeline(t, policy, j)
			tl.Note(text)
			return conditionstest.Golden(t, filepath.Join(dir, "a.yaml"), j, options{}), tl.Golden(filepath.Join(dir, "a.timeline"), options{})
		}
		require.NoError(t, os.Setenv("CONDKIT_UPDATE", "1"))
		check(t, text)
		require.NoError(t, os.Unsetenv("CONDKIT_UPDATE"))
		check(t, text)
		status, timeline := check(&spy{}, text+"x")
		require.False(t, status || timeline)
	})
}
