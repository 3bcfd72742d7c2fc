package lint_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/reasons"
)

var now = time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC)

// parse reads YAML in which @ stands for a recent transition time.
func parse(t *testing.T, source string) (subject any) {
	t.Helper()
	source = strings.ReplaceAll(source, ", @", `, lastTransitionTime: "2025-03-01T09:30:00Z"`)
	require.NoError(t, yaml.Unmarshal([]byte(source), &subject))
	return subject
}

func check(t *testing.T, subject any, o lint.Options) []lint.Finding {
	t.Helper()
	o.Now = now
	findings, err := lint.Check(subject, o)
	require.NoError(t, err)
	return findings
}

func ids(findings []lint.Finding) string {
	var all []string
	for _, f := range findings {
		all = append(all, string(f.Rule))
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func TestEachRuleFindsItsFault(t *testing.T) {
	const ready = `{type: Ready, status: "True", reason: AsExpected, message: "", @}`
	says := func(message string) string {
		return `[{type: Ready, status: "False", reason: Broken, message: "` + message + `", @}]`
	}
	metav1, kstatus := lint.Options{Profile: lint.Metav1}, lint.Options{Profile: lint.Kstatus}
	own := reasons.Vocabulary{}.With(reasons.Entry{Reason: "DiskFull"})
	tests := []struct {
		name, subject string
		options       lint.Options
		want          string
	}{
		{"sound", `[` + ready + `]`, metav1, ""},
		{"object for a list", `status: {conditions: {}}`, lint.Options{}, "CK001"},
		{"null list", `status: {conditions: null}`, lint.Options{}, ""},
		{"odd entries hide nothing", `[7, null, {type: Ready, status: "False", reason: Ready, message: x, @}]`, lint.Options{}, "CK001 CK001 CK013"},
		{"list for a message", `[{type: Ready, status: "True", reason: Up, message: [a], @}]`, lint.Options{}, "CK001"},
		{"no type", `[{status: "False", reason: Failed, @}]`, lint.Options{}, "CK002"},
		{"type with a space", `[{type: Is up, status: "True", reason: Up, @}]`, lint.Options{}, "CK003"},
		{"boolean status", `[{type: Ready, status: True, reason: Up, @}]`, lint.Options{}, "CK004"},
		{"word for a status", `[{type: Available, status: Degraded, reason: Up, @}]`, lint.Options{}, "CK004"},
		{"no status", `[{type: Progressing, phase: "False", reason: Up, @}]`, lint.Options{}, "CK004"},
		{"extra fields", `[{type: Ready, status: "True", reason: Up, severity: Info, lastHeartBeatTime: x, @}]`, lint.Options{}, ""},
		{"prose for a reason", `[{type: Ready, status: "True", reason: It works, message: "", @}]`, metav1, "CK006"},
		{"no message field", `[{type: Ready, status: "True", reason: Up, @}]`, metav1, "CK007"},
		{"longest message", says(strings.Repeat("x", 32768)), metav1, ""},
		{"message too long", says(strings.Repeat("x", 32769)), metav1, "CK007"},
		{"null time", `[{type: Ready, status: "True", reason: Up, lastTransitionTime: null}]`, lint.Options{}, "CK008"},
		{"zone with no colon", `[{type: Ready, status: "True", reason: Up, lastTransitionTime: "2021-01-01T00:00:00+0000"}]`, lint.Options{}, "CK009"},
		{"duplicate", `[` + ready + `,` + ready + `]`, lint.Options{}, "CK010"},
		{"a list for each parent", `status: {parents: [{conditions: [` + ready + `]}, {conditions: [` + ready + `]}]}`, metav1, ""},
		{"several warnings", `[{type: Warning, status: "True", reason: A, @}, {type: Warning, status: "True", reason: B, @}]`, lint.Options{}, ""},
		{"negative generation", `[{type: Ready, status: "True", reason: Up, observedGeneration: -1, @}]`, lint.Options{}, "CK011"},
		{"bad and silent", `[{type: Degraded, status: "True", @}]`, lint.Options{}, "CK012"},
		{"not yet observed", `[{type: Ready, status: Unknown, reason: NotYetObserved, message: "", @}]`, metav1, ""},
		{"degraded as expected", `[{type: Degraded, status: "True", reason: AsExpected, message: x, @}]`, lint.Options{}, "CK013"},
		{"not upgradeable as expected", `[{type: Upgradeable, status: "False", reason: AsExpected, message: x, @}]`, lint.Options{}, ""},
		{"an Ansible operator runs again", `[
			{type: Running, status: "True", reason: Running, message: Running reconciliation, @},
			{type: Successful, status: "False", reason: Successful, message: Last reconciliation succeeded, @},
			{type: Failure, status: "False", reason: Failed, message: "unknown playbook failure", ansibleResult: {failures: 1}, @}]`,
			lint.Options{}, "CK013 CK014"},
		{"no errors is no failure", `[{type: Degraded, status: "False", reason: NoErrors, @}]`, lint.Options{}, ""},
		{"errors under a good status", `[{type: Degraded, status: "False", reason: AsExpected, message: "SyncDegraded: net/http: TLS handshake timeout", @}]`, lint.Options{}, "CK015"},
		{"failure outlives recovery", `[{type: ReconcileFailed, status: "True", reason: A, message: x, @}, {type: ReconcileSuccess, status: "True", reason: B, @}]`, lint.Options{}, "CK016"},
		{"ready and not ready", `[` + ready + `, {type: NotReady, status: "True", reason: A, message: x, @}]`, lint.Options{}, "CK016"},
		{"one step failed, another did not", `[{type: BackupFailed, status: "True", reason: A, message: x, @}, {type: SyncSucceeded, status: "True", reason: B, @}]`, lint.Options{}, ""},
		{"available and degraded", `[{type: Available, status: "True", reason: A, @}, {type: Degraded, status: "True", reason: "A_X::B_Y", message: x, @}]`, lint.Options{}, ""},
		{"ready and stalled", `[` + ready + `, {type: Stalled, status: "True", reason: A, message: x, @}]`, lint.Options{}, "CK017"},
		{"stale condition", `[{type: Ready, status: "True", reason: Up, observedGeneration: 2, @}]`, lint.Options{Generation: 3}, "CK018"},
		{"stale status", `{metadata: {generation: 3}, status: {observedGeneration: 2, conditions: [` + ready + `]}}`, lint.Options{}, "CK018"},
		{"freshness unknown", `{metadata: {generation: 3}, status: {conditions: [` + ready + `]}}`, lint.Options{}, ""},
		{"restored", `[{type: Ready, status: "True", reason: Up, observedGeneration: 9, @}]`, lint.Options{Generation: 1}, "CK019"},
		{"1970 is not an age", `[{type: Progressing, status: "True", reason: Up, lastTransitionTime: "1970-01-01T00:00:00Z"}]`, lint.Options{}, "CK020"},
		{"year 1", `[{type: Ready, status: "True", reason: Up, lastTransitionTime: "0001-01-01T00:00:00Z"}]`, lint.Options{}, "CK020"},
		{"future", `[{type: Ready, status: "True", reason: Up, lastTransitionTime: "2025-03-01T11:00:00Z"}]`, lint.Options{}, "CK021"},
		{"19 hours of silence", `{kind: ClusterOperator, status: {conditions: [{type: Available, status: "True", @}, {type: Degraded, status: "False", reason: A, @},
			{type: Progressing, status: "True", reason: Reconciling, message: "4 of 7 provisioned, 0 reporting errors", lastTransitionTime: "2025-02-28T15:00:00Z"}]}}`,
			lint.Options{}, "CK005 CK022"},
		{"a shorter patience", `[{type: Reconciling, status: "True", reason: A, @}]`, lint.Options{MaxProgressing: time.Minute}, "CK022"},
		{"a Deployment at rest", `[{type: Progressing, status: "True", reason: NewReplicaSetAvailable, @}]`, lint.Options{MaxProgressing: time.Minute}, ""},
		{"an old Deployment's new roll-out", `[{type: Progressing, status: "True", reason: ReplicaSetUpdated, lastUpdateTime: "2025-03-01T09:59:30Z", @}]`,
			lint.Options{Kind: "Deployment", MaxProgressing: time.Minute}, ""},
		{"Degraded on a ClusterVersion", `[{type: Degraded, status: "False", reason: A, @}]`, lint.Options{Kind: "ClusterVersion"}, "CK023"},
		{"Failing on a ClusterOperator", `[{type: Failing, status: "False", reason: A, @}]`, lint.Options{Kind: "ClusterOperator"}, "CK023 CK024 CK024 CK024"},
		{"another group's Job", `{apiVersion: example.com/v1, kind: Job, status: {conditions: [` + ready + `]}}`, lint.Options{}, ""},
		{"password", says("bad value https://app:FAKEPASS@db.example.com"), lint.Options{}, "CK025"},
		{"redacted", says("https://app:[redacted]@db.example.com down since 2025-03-01T09:00:00Z (uid 11111111-1111-4111-8111-111111111111)"), lint.Options{}, ""},
		{"request id", says("request id: 11111111-1111-4111-8111-111111111111"), lint.Options{}, "CK026"},
		{"age", says("waiting for 5 minutes"), lint.Options{}, "CK026"},
		{"limit", says("wait has exceeded 40 minutes"), lint.Options{}, ""},
		{"escape", says(`\e[2J`), lint.Options{}, "CK027"},
		{"unlisted reason", says("x"), lint.Options{Vocabulary: &own}, "CK028"},
		{"listed union", `[{type: Degraded, status: "True", reason: "A_DiskFull::B_Timeout", message: x, @}]`, lint.Options{Vocabulary: &own}, ""},
		{"kstatus with no generation", `{metadata: {generation: 3}, status: {conditions: [` + ready + `]}}`, kstatus, "CK029"},
		{"kstatus with no Ready", `[]`, kstatus, "CK024"},
		{"kstatus waits for ever", says("x"), kstatus, "CK030"},
		{"a name that misleads", `[{type: RecoveredFromFailure, status: "True", reason: AsExpected, message: x, @}]`, lint.Options{}, "CK031"},
		{"polarity given", `[{type: RecoveredFromFailure, status: "True", reason: AsExpected, @}]`, lint.Options{Types: []conditions.Type{conditions.Positive("RecoveredFromFailure")}}, ""},
		{"polarity unknown", `[{type: Frozen, status: "False", reason: AsExpected, @}]`, lint.Options{}, ""},
		{"disabled", `[` + ready + `,` + ready + `]`, lint.Options{Disable: []lint.RuleID{"CK010"}}, ""},
	}
	var wanted string
	for _, tt := range tests {
		wanted += tt.want + " "
		t.Run(tt.name, func(t *testing.T) {
			findings := check(t, parse(t, strings.ReplaceAll(tt.subject, "\t", " ")), tt.options)
			assert.Equal(t, tt.want, ids(findings), findings)
		})
	}
	for _, r := range lint.Rules() {
		assert.Contains(t, wanted, r.ID, "no test breaks this rule")
	}
}

func TestFindingsQuoteNoSecretAndNoEscape(t *testing.T) {
	findings := check(t, parse(t, `[{type: "A\e[2J", status: "\a", reason: "https://a:FAKEPASS@h/", message: "https://a:FAKEPASS@h/"}]`), lint.Options{})
	require.Contains(t, ids(findings), "CK025")
	for _, f := range findings {
		assert.NotRegexp(t, "FAKEPASS|\x1b|\a", f.String()+f.Type)
	}
}
