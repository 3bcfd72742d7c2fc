// Package golden holds the two formats of golden files, a status and a timeline, and compares files with them.
package golden

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/pmezard/go-difflib/difflib"
)

const (
	updateVariable = "CONDKIT_UPDATE"
	statusHeader   = "# condkit status v1\n"
)

// T is what the package needs of a test.
type T interface {
	Helper()
	Errorf(format string, args ...any)
}

// Options is conditionstest.GoldenOptions.
type Options struct {
	IgnoreMessages bool
	Rewrite        func(string) string
}

// CompareStatus asserts that a decoded status is the one in the file at path.
func CompareStatus(t T, path string, status map[string]any, o Options) bool {
	t.Helper()
	return compareFile(t, path, statusHeader+YAML(o.normalize(status)), func(file string) (string, error) {
		tree, err := fromYAML(file)
		// The file's text has been rewritten once already.
		return statusHeader + YAML(Options{IgnoreMessages: o.IgnoreMessages}.normalize(tree)), err
	})
}

// files keeps one test from reading a file that a parallel one is writing.
var files sync.Mutex

// compareFile compares got with the file at path, which canonical puts into the same form.
func compareFile(t T, path, got string, canonical func(file string) (string, error)) bool {
	t.Helper()
	update, err := updating()
	if err != nil {
		t.Errorf("conditionstest: %v", err)
		return false
	}
	if path == "" {
		t.Errorf("conditionstest: the golden file's path is empty")
		return false
	}
	files.Lock()
	defer files.Unlock()

	var want string
	data, err := os.ReadFile(path)
	if err == nil {
		want, err = canonical(strings.ReplaceAll(strings.TrimPrefix(string(data), "\uFEFF"), "\r\n", "\n"))
	}
	switch {
	case err == nil && want == got:
		return true
	case update:
		err = os.MkdirAll(filepath.Dir(path), 0o755)
		if err == nil {
			err = os.WriteFile(path, []byte(got), 0o644)
		}
		if err == nil {
			return true
		}
		t.Errorf("cannot update golden file %s: %v", path, err)
	case errors.Is(err, fs.ErrNotExist):
		t.Errorf("golden file %s does not exist. It would hold:\n%s\nTo create it, run:\n    %s", path, got, updateCommand(t))
	case err != nil:
		t.Errorf("cannot read golden file %s: %v\nTo replace it, run:\n    %s", path, err, updateCommand(t))
	default:
		t.Errorf("golden file %s differs:\n%s\nTo accept the change, run:\n    %s", path, Diff("want", want, "got", got), updateCommand(t))
	}
	return false
}

func updating() (bool, error) {
	if f := flag.Lookup("update"); f != nil {
		if set, _ := strconv.ParseBool(f.Value.String()); set {
			return true, nil
		}
	}
	value := os.Getenv(updateVariable)
	set, err := strconv.ParseBool(value)
	if err != nil && value != "" {
		return false, fmt.Errorf("%s is %q; set it to 1 to update golden files, or to 0", updateVariable, value)
	}
	return set, nil
}

// goTestName tells a Go test's name from the text of a Ginkgo spec, which -run does not match.
var goTestName = regexp.MustCompile(`^(Test|Fuzz)([^\sa-z]\S*)?$`)

// updateCommand returns the command that, run from the module's root, updates this test's files.
func updateCommand(t T) string {
	command := updateVariable + "=1 go test " + packagePath()
	named, ok := t.(interface{ Name() string })
	if !ok || !goTestName.MatchString(named.Name()) {
		return command
	}
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(named.Name()), "/", "$/^") + "$"
	return command + " -run '" + strings.ReplaceAll(pattern, "'", `'\''`) + "'"
}

func packagePath() string {
	dir, err := os.Getwd()
	for below := ""; err == nil; {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return "." + below
		}
		if dir == filepath.Dir(dir) {
			break
		}
		dir, below = filepath.Dir(dir), "/"+filepath.Base(dir)+below
	}
	return "."
}

// Diff returns a unified diff of two texts that end in a newline.
func Diff(nameA, a, nameB, b string) string {
	lines := func(s string) []string { return difflib.SplitLines(strings.TrimSuffix(s, "\n")) }
	// Writing to a string does not fail.
	text, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: lines(a), FromFile: nameA, B: lines(b), ToFile: nameB, Context: 3})
	return text
}
