package main

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/condkit/condkit/conditions/lint"
)

func explain(stdin string, args ...string) (code int, stdout, stderr string) {
	var out, errs bytes.Buffer
	code = run(append([]string{"-now", "2025-03-01T10:00:00Z"}, args...), strings.NewReader(stdin), &out, &errs)
	return code, out.String(), errs.String()
}

func objects(t *testing.T, stdin string, args ...string) []report {
	t.Helper()
	code, stdout, stderr := explain(stdin, append(args, "-o", "json")...)
	require.Equal(t, exitRead, code, stderr)
	var output struct{ Objects []report }
	require.NoError(t, json.Unmarshal([]byte(stdout), &output))
	return output.Objects
}

func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func Example() {
	columns := os.Getenv("COLUMNS")
	_ = os.Setenv("COLUMNS", "80")
	defer func() { _ = os.Setenv("COLUMNS", columns) }()
	run([]string{"-now", "2025-03-01T10:00:00Z", "testdata/cluster.yaml"}, nil, os.Stdout, os.Stderr)
	// Output:
	// Failing ClusterOperator ingress
	//   Available=False (Unschedulable) since 2025-03-01T09:35:00Z (25m)
	//     no node fits the router’s pods: 3 have an untolerated taint
	//     To do: Add a node that fits, or change what the pod asks for.
	//
	// Waiting ClusterOperator cloud-credential
	//   Progressing=True (Reconciling) since 2025-02-28T15:00:00Z (19h)
	//     4 of 7 provisioned, 0 reporting errors
	//     To do: Wait. If it lasts, read the controller's log.
	//   warning CK022 at status.conditions[2]: Progressing=True since
	//     2025-02-28T15:00:00Z, which is more than 2h0m0s
	//     Fix: Give waiting a deadline, and report the error that holds it up.
	//
	// Healthy ClusterOperator dns
	// 3 objects: 1 failing, 1 waiting, 0 unknown, 1 healthy.
	// Lint: 0 errors, 1 warning, 1 note (shown with -v).
}

func TestJSONHasEveryKeyAndNoNull(t *testing.T) {
	_, stdout, _ := explain("kind: ConfigMap", "-o", "json")
	assert.JSONEq(t, `{"objects":[{"kind":"ConfigMap","namespace":"","name":"","health":"Unknown","causes":[],"findings":[]}]}`, stdout)
	_, stdout, _ = explain("{kind: List, items: []}", "-o", "json")
	assert.JSONEq(t, `{"objects":[]}`, stdout)
}

func TestExitStatus(t *testing.T) {
	const odd = "status: {conditions: {}}"
	for _, tt := range []struct {
		stdin, args string
		code        int
		stderr      string
	}{
		{odd, "", exitRead, ""},
		{odd, "-strict", exitFindings, ""},
		{"", "-strict testdata/cluster.yaml", exitRead, ""},
		{"", "-strict -profile metav1 testdata/cluster.yaml", exitFindings, ""},
		{"", "-h", exitRead, "Usage"},
		{odd, "-o xml", exitUnreadable, "want text or json"},
		{odd, "-now yesterday", exitUnreadable, "want a time"},
		{odd, "-profile strict", exitUnreadable, "unknown profile"},
		{odd, "-strict - absent.yaml", exitUnreadable, "absent.yaml"},
		{"", "testdata", exitRead, ""},
	} {
		code, _, stderr := explain(tt.stdin, strings.Fields(tt.args)...)
		assert.Equal(t, tt.code, code, tt.args)
		assert.Contains(t, stderr, tt.stderr)
	}
}

func TestOneBadFileHidesNoOther(t *testing.T) {
	code, stdout, _ := explain("a: [", "-", "testdata/cluster.yaml")
	assert.Equal(t, exitUnreadable, code)
	assert.Contains(t, stdout, "Failing ClusterOperator ingress")
}

func TestTextIsHarmlessAndFits(t *testing.T) {
	t.Setenv("COLUMNS", "40")
	hostile := `\u001b[2J\u0007\u009b\r\u202e%s` + strings.Repeat("界", 50) + " https://app:FAKEPASS@db/"
	input := strings.ReplaceAll(`{"kind":"$","metadata":{"name":"$"},"status":{"$":{"conditions":[{"type":"Ready","status":"False","reason":"$","message":"$"}]}}}`, "$", hostile)
	_, stdout, _ := explain(input, "-v")
	assert.NotRegexp(t, "[\x1b\a\u009b\r\u202e]", stdout)
	assert.Contains(t, stdout, "%s")
	for line := range strings.Lines(stdout) {
		if len(strings.Fields(line)) > 1 { // a long word stays whole
			assert.LessOrEqual(t, len([]rune(line))-1, 40, line)
		}
	}
	assert.NotContains(t, objects(t, input)[0].Causes[0].Message, "FAKEPASS")
}

func TestLongMessagesNeedVerbose(t *testing.T) {
	input := `[{type: Ready, status: "False", message: "` + strings.Repeat(`line\n`, 20) + `last"}]`
	_, brief, _ := explain(input)
	_, whole, _ := explain(input, "-v")
	assert.Contains(t, brief, "(13 more lines with -v)")
	assert.Contains(t, whole, "    last\n")
}

func TestDiagnoses(t *testing.T) {
	service := sample(t, "service.json")
	const route = `{kind: Route, metadata: {name: a}, status: {ingress: [
  {routerName: a, conditions: [{type: Admitted, status: false, reason: HostAlreadyClaimed, lastTransitionTime: "2025-03-01T09:00:00+0000"}]}, $]}}`
	for name, tt := range map[string]struct {
		input  string
		health lint.Health
		reason string
	}{
		"service and event":   {service, lint.Failing, "QuotaExceeded"},
		"odd conditions":      {strings.Replace(service, `"loadBalancer"`, `"conditions": {}, "loadBalancer"`, 1), lint.Failing, "QuotaExceeded"},
		"odd times":           {strings.ReplaceAll(service, `:00Z"`, `:00+0000"`), lint.Failing, "QuotaExceeded"},
		"port with a point":   {strings.Replace(service, "443", "443.0", 1), lint.Failing, "QuotaExceeded"},
		"an earlier service":  {strings.Replace(service, `"u1"`, `"u2"`, 1), lint.Waiting, "LoadBalancerPending"},
		"the newer events":    {strings.NewReplacer("involvedObject", "regarding", `"message"`, `"note"`).Replace(service), lint.Failing, "QuotaExceeded"},
		"address":             {strings.Replace(service, `"loadBalancer": {}`, `"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}`, 1), lint.Healthy, ""},
		"broken service":      {strings.Replace(service, "443", `"https"`, 1), lint.Unknown, "ObservationFailed"},
		"ingress":             {"{kind: Ingress, metadata: {name: a}}", lint.Waiting, "LoadBalancerPending"},
		"rejected route":      {strings.Replace(route, ", $", "", 1), lint.Failing, "HostAlreadyClaimed"},
		"one router serves":   {strings.Replace(route, "$", `{routerName: b, routerCanonicalHostname: h, conditions: [{type: Admitted, status: "True"}]}`, 1), lint.Healthy, "HostAlreadyClaimed"},
		"another's Route":     {`{apiVersion: serving.knative.dev/v1, kind: Route, status: {conditions: [{type: Ready, status: "True"}]}}`, lint.Healthy, ""},
		"failed checks":       {sample(t, "readyz.txt"), lint.Failing, "HealthCheckFailed"},
		"a check's own error": {"[-]db failed: no\nerror: it is down\nreadyz check failed", lint.Failing, "HealthCheckFailed"},
		"ok":                  {"ok", lint.Healthy, ""},
		"cut-off report":      {"[+]ping ok\n[+]et", lint.Unknown, "HealthReportInvalid"},
		"refusal":             {`{"kind":"Status","metadata":{},"status":"Failure","message":"no","code":403}`, lint.Unknown, "Forbidden"},
	} {
		t.Run(name, func(t *testing.T) {
			got := objects(t, tt.input)
			require.Len(t, got, 1)
			var reasons string
			for _, c := range got[0].Causes {
				reasons += string(c.Reason)
			}
			assert.Equal(t, tt.health, got[0].Health)
			assert.Equal(t, tt.reason, reasons)
		})
	}
}
