package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/condkit/condkit/conditions/lint"
)

func directory(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
	return dir
}

func TestDirectory(t *testing.T) {
	const node = `{kind: Node, metadata: {name: a, resourceVersion: "%d"}, status: {conditions: [{type: Ready, status: %q}]}}`
	files := map[string]string{
		"cluster/nodes.yaml":   "items: [" + fmt.Sprintf(node, 10, "False") + "]",
		"cluster/nodes/a.YML":  fmt.Sprintf(node, 9, "True"),
		"shop/configmaps.json": `{"kind":"ConfigMapList","items":[{"metadata":{"name":"one"}},{"metadata":{"name":"two"}}]}`,
		"shop/services.yaml":   `{kind: Service, metadata: {name: web}, status: {loadBalancer: {}}}`,
		"shop/current.log":     "[-]etcd failed: reason withheld\nhealthz check failed",
		"etcd/members.json":    `[{"endpoint": "a", "health": true}]`,
		"metrics/rules.json":   `{"status": "success", "data": {}}`,
		"empty.yaml":           "",
	}
	dir := directory(t, files)
	got := objects(t, "", dir)
	require.Len(t, got, 1)
	assert.Equal(t, lint.Failing, got[0].Health, "the newer copy counts")
	_, stdout, _ := explain("", dir)
	assert.Contains(t, stdout, "Not listed, because they have no status: ConfigMap (2), Service (1).")
	_, stdout, _ = explain("", dir, "-o", "json")
	assert.Contains(t, stdout, `"ConfigMap": 2`)

	files["shop/cut.yaml"] = "apiVersion: v1\nitems: ["
	code, stdout, stderr := explain("", directory(t, files))
	assert.Equal(t, exitUnreadable, code)
	assert.Contains(t, stderr, "cut.yaml: not valid YAML")
	assert.Contains(t, stdout, "Failing Node a")

	code, _, stderr = explain("", t.TempDir())
	assert.Equal(t, exitUnreadable, code)
	assert.Contains(t, stderr, "holds a Kubernetes object")
}

func TestOnlyCopiesAreListedOnce(t *testing.T) {
	assert.Equal(t, objects(t, "", "testdata/cluster.yaml"), objects(t, "", "testdata/cluster.yaml", "testdata/cluster.yaml"))
	assert.Len(t, objects(t, `[{kind: A, metadata: {name: a, uid: one}}, {kind: A, metadata: {name: a, uid: two}},
	  {apiVersion: other/v1, kind: A, metadata: {name: a, uid: one}}, {kind: A}, {kind: A}]`), 5)
}

func TestAnObjectWithoutItsKindsStatusIsListed(t *testing.T) {
	_, stdout, _ := explain(`[{kind: Shop, metadata: {name: new}}, {kind: Shop, metadata: {name: old}, status: {phase: Ready}}]`)
	assert.Contains(t, stdout, "Unknown Shop new")
}

func TestKubectlsErrorHidesNoObject(t *testing.T) {
	code, stdout, stderr := explain(sample(t, "cluster.yaml") + "Error from server (Forbidden): nodes is forbidden\n")
	assert.Equal(t, exitUnreadable, code)
	assert.Contains(t, stderr, "nodes is forbidden")
	assert.Contains(t, stdout, "Failing ClusterOperator ingress")
}

func TestWorkloadsAreExplainedDownToTheContainer(t *testing.T) {
	const crash, class = "DATABASE_URL is not set", `"fast" not found`
	want := map[string]string{"web": crash, "web-5d9c7b-x2x4k": crash, "db": class, "db-0": class, "data-db-0": class}
	got := objects(t, "", "testdata/workloads.yaml")
	require.Len(t, got, len(want)+1)
	for _, r := range got[:len(want)] {
		require.Equal(t, lint.Failing, r.Health, r.Name)
		assert.Contains(t, r.Causes[0].Message, want[r.Name], r.Name)
	}
}

// BenchmarkScaleWorkloads explains many failing workloads in one namespace, each with its pod and event.
func BenchmarkScaleWorkloads(b *testing.B) {
	for _, n := range []int{100, 1000} {
		var dump strings.Builder
		one := sample(b, "workloads.yaml")
		for i := range n {
			dump.WriteString("---\n" + strings.NewReplacer("web", fmt.Sprint("web", i), "db", fmt.Sprint("db", i)).Replace(one))
		}
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				code, _, stderr := explain(dump.String())
				require.Equal(b, exitRead, code, stderr)
			}
		})
	}
}
