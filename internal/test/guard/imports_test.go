// Package guard holds the tests that keep the repository's own promises.
package guard

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	module = "github.com/condkit/condkit/"
	root   = "../../.."
)

var (
	topLevel = []string{"reasons", "healthz", "lbstatus", "conditions", "merge"}

	// mayImport says, for each public package, which others it may depend on.
	mayImport = map[string][]string{
		"reasons":                        {},
		"healthz":                        {"reasons"},
		"lbstatus":                       {"reasons"},
		"lbstatus/routestatus":           {"reasons"},
		"lbstatus/placement":             {"reasons"},
		"conditions":                     {"reasons"},
		"conditions/lint":                {"reasons", "conditions", "healthz", "lbstatus/placement", "conditions/workload"},
		"merge":                          {"reasons", "conditions"},
		"merge/publish":                  {"reasons", "conditions", "merge"},
		"merge/metrics":                  {"reasons", "conditions", "merge"},
		"conditions/openshift":           {"reasons", "conditions", "merge"},
		"conditions/openshift/librarygo": {"reasons", "conditions", "merge", "conditions/openshift"},
		"conditions/workload":            {"reasons", "conditions", "healthz", "lbstatus/placement"},
		"conditions/conditionstest/reconciletest": {"reasons", "conditions", "merge", "healthz", "lbstatus/placement", "conditions/workload", "conditions/lint", "conditions/conditionstest"},
		"conditions/conditionstest":               {"reasons", "conditions", "merge", "healthz", "lbstatus/placement", "conditions/workload", "conditions/lint"},
	}

	heavy = []string{"k8s.io/client-go", "sigs.k8s.io/controller-runtime", "github.com/openshift/", "github.com/prometheus/"}
	// go-cmp is not among these, because the oldest supported client-go imports it.
	frameworks = []string{
		"testing", "github.com/stretchr/", "github.com/onsi/", "pgregory.net/rapid",
		"sigs.k8s.io/controller-runtime/pkg/envtest", module + "conditions/conditionstest", module + "internal/test/testenv",
	}
)

func goList(t *testing.T, format string, args ...string) []string {
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"list", "-f", format}, args...)...)
	cmd.Dir = root
	out, err := cmd.Output()
	require.NoError(t, err)
	return strings.Fields(string(out))
}

// listed holds the dependencies of each package, from one run of go list.
var listed = map[string][]string{}

func dependencies(t *testing.T, pkg string) []string {
	if len(listed) == 0 {
		for _, line := range goList(t, `{{.ImportPath}},{{join .Deps ","}}`, "./...") {
			paths := strings.Split(line, ",")
			listed[paths[0]] = paths[1:]
		}
	}
	require.Contains(t, listed, module+pkg)
	return listed[module+pkg]
}

func matching(paths []string, prefixes ...string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
	})
}

func publicPackages(t *testing.T) (public []string) {
	for _, path := range goList(t, "{{.ImportPath}}", "./...") {
		if pkg := strings.TrimPrefix(path, module); !strings.HasPrefix(pkg, "internal/") && !strings.HasPrefix(pkg, "examples/") {
			public = append(public, pkg)
		}
	}
	return public
}

func TestDataFlowsOneWay(t *testing.T) {
	for _, pkg := range publicPackages(t) {
		require.Contains(t, mayImport, pkg)
		deps := dependencies(t, pkg)
		for _, dep := range matching(deps, module) {
			if dep = strings.TrimPrefix(dep, module); !strings.HasPrefix(dep, "internal/") {
				assert.Contains(t, mayImport[pkg], dep, "%s depends on %s", pkg, dep)
			}
		}
		if !strings.HasPrefix(pkg, "conditions/conditionstest") {
			assert.Empty(t, matching(deps, frameworks...), "%s depends on a test framework", pkg)
		}
	}
}

func TestTopLevelPackagesAreLight(t *testing.T) {
	args := []string{"-deps"}
	for _, pkg := range topLevel {
		args = append(args, "./"+pkg)
	}
	deps := goList(t, "{{if not .Standard}}{{.ImportPath}}{{end}}", args...)
	t.Logf("%d packages beyond the standard library, %d of them our own", len(deps), len(matching(deps, module)))
	assert.LessOrEqual(t, len(deps), 100)
	assert.Empty(t, matching(deps, heavy...))
	assert.Empty(t, matching(dependencies(t, "examples/quickstart"), "k8s.io/client-go", "sigs.k8s.io/controller-runtime"))
}

func TestOnlyOnePackageNeedsLibraryGo(t *testing.T) {
	for _, pkg := range publicPackages(t) {
		needs := len(matching(dependencies(t, pkg), "github.com/openshift/library-go")) > 0
		assert.Equal(t, pkg == "conditions/openshift/librarygo", needs, pkg)
	}
}

func TestExamplesCanBeCopied(t *testing.T) {
	assert.Empty(t, matching(goList(t, `{{join .Imports " "}}`, "./examples/..."), module+"internal/"))
}

// An API package that only names reasons should not carry the tables of secrets and volatile text.
func TestReasonsLinksNoScanner(t *testing.T) {
	assert.Empty(t, matching(dependencies(t, "reasons"), module+"internal/message/scan"))
}
