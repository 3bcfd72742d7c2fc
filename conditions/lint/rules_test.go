package lint_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/condkit/condkit/conditions/lint"
)

var profiles = []lint.Profile{lint.Metav1, lint.OpenShift, lint.Kstatus, lint.Loose}

func levelsOf(r lint.Rule) (levels []string) {
	for _, p := range profiles {
		levels = append(levels, string(r.Level(p)))
		if r.Level(p) == "" {
			levels[len(levels)-1] = "off"
		}
	}
	return levels
}

// Users keep ids in their tests. Add lines here, and change none.
func TestRuleIDsAndLevelsStay(t *testing.T) {
	const want = `
CK001 malformed error error error error
CK002 missing-type error error error error
CK003 invalid-type error warning error warning
CK004 invalid-status error error error error
CK005 missing-reason error note error note
CK006 invalid-reason error note error note
CK007 invalid-message error warning error warning
CK008 missing-time error error error note
CK009 invalid-time error error error warning
CK010 duplicate-type error error error error
CK011 invalid-generation error warning error warning
CK012 unexplained warning warning warning warning
CK013 bad-with-good-reason error error error error
CK014 good-with-bad-reason warning warning warning warning
CK015 good-with-error-text note note note note
CK016 contradictory-pair error error error error
CK017 stalled-pair warning warning warning warning
CK018 stale-generation warning warning warning warning
CK019 future-generation warning warning warning warning
CK020 placeholder-time warning warning warning warning
CK021 future-time warning warning warning warning
CK022 progressing-too-long warning warning warning warning
CK023 type-not-on-kind error error error error
CK024 required-type-absent warning warning warning warning
CK025 secret error error error error
CK026 volatile-text note note note note
CK027 control-characters warning warning warning warning
CK028 reason-not-in-vocabulary warning warning warning warning
CK029 no-observed-generation off off warning off
CK030 ready-and-reconciling off off note off
CK031 name-against-reason warning warning warning warning`
	var got string
	for _, r := range lint.Rules() {
		got += fmt.Sprintf("\n%s %s %s", r.ID, r.Name, strings.Join(levelsOf(r), " "))
	}
	assert.Equal(t, want, got)
}

func TestRuleTableInDocsIsCurrent(t *testing.T) {
	const path, begin, end = "../../docs/lint.md", "<!-- rules: generated -->\n", "<!-- end of rules -->"
	table := "| Id | Name | Finds | Mend | metav1 | openshift | kstatus | loose |\n|---|---|---|---|---|---|---|---|\n"
	for _, r := range lint.Rules() {
		table += fmt.Sprintf("| %s | %s | %s | %s | %s |\n", r.ID, r.Name, r.Problem, r.Fix, strings.Join(levelsOf(r), " | "))
	}
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	head, rest, _ := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), begin)
	stored, tail, found := strings.Cut(rest, end)
	require.True(t, found, "%s lacks the marks around the table", path)
	if os.Getenv("CONDKIT_UPDATE") == "1" {
		require.NoError(t, os.WriteFile(path, []byte(head+begin+table+end+tail), 0o644))
		return
	}
	assert.Equal(t, table, stored, "run: CONDKIT_UPDATE=1 go test ./conditions/lint")
}
