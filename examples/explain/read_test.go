package main

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/condkit/condkit/conditions/lint"
)

var samples = []string{"cluster.yaml", "service.json", "readyz.txt"}

func TestSavedFormsReadAlike(t *testing.T) {
	for _, name := range samples {
		clean := sample(t, name)
		crlf := strings.ReplaceAll(clean, "\n", "\r\n")
		forms := []string{crlf, "\ufeff" + crlf, "```yaml\n" + clean + "```\n"}
		for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
			wide, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
			require.NoError(t, err)
			forms = append(forms, wide)
		}
		for i, form := range forms {
			assert.Equal(t, objects(t, clean), objects(t, form), "%s, form %d", name, i)
		}
	}
}

func TestShapesOfInput(t *testing.T) {
	const status = `"status": {"conditions": [{"type": "Ready", "status": "False"}]}`
	for input, want := range map[string]string{
		"---\n# none\n---\nkind: A\n" + status + "\n---\nkind: B\n" + status: "A B",
		`{"kind":"A",` + status + `} {"kind":"B",` + status + `}`:            "A B",
		`[{"kind":"A",` + status + `}]`:                                      "A",
		`{"kind":"NodeList","items":[{` + status + `}]}`:                     "Node",
		`{"type":"ADDED","object":{"kind":"A",` + status + `}}`:              "A",
		`{` + status + `}`:                       "",
		`[{"type": "Ready", "status": "False"}]`: "",
		`{kind: A, status: {a: {b: [{c: {conditions: [{type: Ready, status: False}]}}]}}}`:     "A",
		"kind: A\nspec: &c {type: Ready}\nstatus: {conditions: [{<<: *c, status: \"False\"}]}": "A",
		"kind: A\nnote: \"raw \x1b \x7f\"\n1: .nan\n" + status:                                 "A",
	} {
		var kinds []string
		for _, r := range objects(t, input) {
			kinds = append(kinds, r.Kind)
			assert.Equal(t, lint.Failing, r.Health, input)
		}
		require.NotEmpty(t, kinds, input)
		assert.Equal(t, want, strings.Join(kinds, " "), input)
	}
}

func TestUnreadableInputNamesPlaceAndCause(t *testing.T) {
	bomb := "kind: A\nx0: &x0 [a, a, a, a, a, a, a, a, a]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("x%d: &x%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*x%d,", i-1), 9))
	}
	for _, tt := range [][2]string{
		{" \n", "the input is empty"},
		{"NAME  AVAILABLE\ndns   True\n", "this is a table, which leaves out the conditions; use kubectl get with -o yaml"},
		{"kind: A\n---\njust text\n", "document 2: neither a Kubernetes object"},
		{"items: [{kind: A}, 7]", "document 1, item 2: neither"},
		{"kind: A\nstatus:\n\tphase: x\n", "not valid YAML: line 3"},
		{"kind: A\nstatus:\u00a0{a: b}\nspec: c\n", "a no-break space"},
		{"kind:\u00a0A\nspec: c\n", "a no-break space"},
		{"kind: A\nkind: B\n", `line 2: key "kind" already set in map; if two objects meet here`},
		{"{\"kind\": \"A\"}\n\n{\"kind\":\n\"B\" \"x\"}", `not valid JSON (invalid character '"' after object key:value pair)`},
		{"{\"kind\": \"A\",\n\"status\": {", "not valid JSON (unexpected EOF)"},
		{"metadata: {}\nmessage: \"[-]etcd failed: x\nreadyz check failed", "not valid YAML"},
		{"k\x00i\x00", "a NUL byte"},
		{strings.Repeat("[", 200) + strings.Repeat("]", 200), "limit of 100 levels"},
		{strings.Repeat("[", 100000), "exceeded max depth"},
		{"status: " + strings.Repeat("[", 100000), "exceeded max depth"},
		{"status: &a [*a]", "contains itself"},
		{bomb, "excessive aliasing"},
		{"kind: &a " + strings.Repeat("x", 100000) + "\nstatus: [" + strings.Repeat("*a,", 50) + "]", "aliases expand"},
		{"NAME   READY   MESSAGE\nauth   False   [+]ping ok\\n[-]etcd failed: reason withheld\\nhealthz check failed\n", "this is a table"},
		{"auth   4.14.1   False   [+]ping ok\\n[-]etcd failed: reason withheld\\nhealthz check failed\n", "this is a table"},
		{"NAMESPACE NAME\ndemo web\n", "this is a table"},
		{`{"kind":"Table","apiVersion":"meta.k8s.io/v1","rows":[]}`, "is a table"},
		{"Name:   web\nNamespace:  demo\nLabels:  <none>\nStatus:  Running\n", "the output of kubectl describe; use kubectl get with -o yaml"},
		{"Name:   web\r\nRoles:  worker\r\nEvents:\r\n  Unhealthy: [-]etcd failed: x\r\n a: b: c", "the output of kubectl describe"},
		{`Error from server (NotFound): pods "x" not found`, `kubectl reported: Error from server (NotFound): pods "x" not found`},
		{"apiVersion: v1\nitems: []\nkind: List\nError from server (Forbidden): pods is forbidden", "kubectl reported: Error from server (Forbidden)"},
		{`error: the server doesn't have a resource type "co"`, "kubectl reported: error: the server doesn't have"},
		{"E0301 10:00:00.1 1 memcache.go:265] no API groups\nThe connection to the server localhost:8080 was refused", "kubectl reported: The connection"},
		{"No resources found in demo namespace.", "kubectl reported: No resources found"},
	} {
		code, stdout, stderr := explain(tt[0])
		assert.Equal(t, exitUnreadable, code, tt[1])
		assert.Empty(t, stdout)
		assert.Contains(t, stderr, "explain: standard input: ")
		assert.Contains(t, stderr, tt[1])
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEndlessInputIsRefused(t *testing.T) {
	_, err := read(endless{})
	assert.ErrorIs(t, err, errTooLarge)
}

func FuzzRead(f *testing.F) {
	for _, name := range samples {
		f.Add([]byte(sample(f, name)))
	}
	f.Add([]byte("kind: Route\nstatus: &s {ingress: [{conditions: [{<<: {type: Admitted}, status: no}]}]}\n---\n- [{status: *s}]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, format := range []string{"text", "json"} {
			var out, errs bytes.Buffer
			code := run([]string{"-v", "-o", format}, bytes.NewReader(data), &out, io.MultiWriter(&out, &errs))
			require.Equal(t, errs.Len() > 0, code == exitUnreadable)
			require.True(t, utf8.Valid(out.Bytes()))
			require.NotRegexp(t, `[^\P{Cc}\n]`, out.String())
		}
	})
}
