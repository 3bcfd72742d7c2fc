package guard

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// files returns the contents of the repository's files with the given ending, by path.
func files(t *testing.T, ending string) map[string]string {
	found := map[string]string{}
	require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "testdata"}, entry.Name()):
			return fs.SkipDir
		case strings.HasSuffix(path, ending):
			content, err := os.ReadFile(path)
			found[path] = string(content)
			return err
		}
		return nil
	}))
	require.NotEmpty(t, found)
	return found
}

// flat drops the layout that differs between a page and a function body.
func flat(code string) string {
	var b strings.Builder
	for line := range strings.Lines(code) {
		if words := strings.Fields(line); len(words) > 0 {
			b.WriteString("\n" + strings.Join(words, " "))
		}
	}
	return b.String() + "\n"
}

func TestEveryGoSnippetIsCompiled(t *testing.T) {
	var compiled strings.Builder
	for _, code := range files(t, ".go") {
		compiled.WriteString(flat(code))
	}
	snippet := regexp.MustCompile("(?s)```go\n(.*?)```")
	for page, content := range files(t, ".md") {
		for _, match := range snippet.FindAllStringSubmatch(content, -1) {
			assert.True(t, strings.Contains(compiled.String(), flat(match[1])), "%s: no Go file holds these lines:\n%s", page, match[1])
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	link, dropped := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`), regexp.MustCompile(`[^\w -]`)
	pages := files(t, ".md")
	for page, content := range pages {
		prose := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`").ReplaceAllString(content, "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); !assert.NoError(t, err, page) || match[2] == "" {
				continue
			}
			var anchors []string
			for line := range strings.Lines(pages[target]) {
				if strings.HasPrefix(line, "#") {
					anchors = append(anchors, strings.ReplaceAll(strings.TrimSpace(dropped.ReplaceAllString(strings.ToLower(line), "")), " ", "-"))
				}
			}
			assert.Contains(t, anchors, match[2], "%s links to %s", page, target)
		}
	}
	for page := range pages {
		if filepath.Base(filepath.Dir(page)) == "docs" {
			assert.True(t, strings.Contains(pages[filepath.Join(root, "README.md")], "(docs/"+filepath.Base(page)), "the README does not list %s", page)
		}
	}
}

// golangci-lint checks the doc comments; this checks that each exported function and method is shown at work.
// Methods go by their name, so one Example serves the types of a package that have a method in common.
func TestEveryFunctionAppearsInAnExample(t *testing.T) {
	for _, pkg := range publicPackages(t) {
		paths, err := filepath.Glob(filepath.Join(root, pkg, "*.go"))
		require.NoError(t, err)
		positions := token.NewFileSet()
		var parsed []*ast.File
		for _, path := range paths {
			file, err := parser.ParseFile(positions, path, nil, parser.ParseComments)
			require.NoError(t, err)
			parsed = append(parsed, file)
		}
		functions, methods := usedInExamples(filepath.Base(pkg), parsed)
		api, err := doc.NewFromFiles(positions, parsed, module+pkg)
		require.NoError(t, err)

		exported := api.Funcs
		for _, typ := range api.Types {
			exported = slices.Concat(exported, typ.Funcs)
			for _, m := range typ.Methods {
				assert.True(t, methods[m.Name] || servesAnInterface(m), "%s.%s.%s is in no Example with an output", pkg, typ.Name, m.Name)
			}
		}
		for _, f := range exported {
			assert.True(t, functions[f.Name], "%s.%s is in no Example with an output", pkg, f.Name)
		}
	}
}

// servesAnInterface reports whether m is there for other code to call: it is String or Error, or its comment begins "M implements".
func servesAnInterface(m *doc.Func) bool {
	return m.Name == "String" || m.Name == "Error" || strings.HasPrefix(m.Doc, m.Name+" implements ")
}

// usedInExamples returns the names that the Examples with an output select from the package, and from values.
func usedInExamples(pkg string, files []*ast.File) (functions, methods map[string]bool) {
	functions, methods = map[string]bool{}, map[string]bool{}
	for _, example := range doc.Examples(files...) {
		ast.Inspect(example.Code, func(node ast.Node) bool {
			if selector, ok := node.(*ast.SelectorExpr); ok && example.Output != "" {
				if from, ok := selector.X.(*ast.Ident); ok && from.Name == pkg {
					functions[selector.Sel.Name] = true
				} else {
					methods[selector.Sel.Name] = true
				}
			}
			return true
		})
	}
	return functions, methods
}
