package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// readPath reads standard input, a file or a directory. What it cannot read goes to fail.
func readPath(name string, stdin io.Reader, fail func(error)) []input {
	if name == "-" {
		inputs, err := readNamed("standard input", stdin)
		fail(err)
		return inputs
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return readDirectory(name, fail)
	}
	inputs, err := readFile(name)
	fail(err)
	return inputs
}

func readFile(name string) ([]input, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return readNamed(name, f)
}

func readNamed(name string, r io.Reader) ([]input, error) {
	inputs, err := read(r)
	for i := range inputs {
		inputs[i].file = name
	}
	if err != nil {
		return inputs, fmt.Errorf("%s: %w", name, err)
	}
	return inputs, nil
}

// readDirectory reads the YAML and JSON files at any depth. A must-gather also
// holds logs and other programs' data, which are passed over. A broken dump is not.
func readDirectory(dir string, fail func(error)) (inputs []input) {
	fail(fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			fail(fmt.Errorf("%s: %w", dir, err))
			return nil
		}
		isDump := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
		if !entry.Type().IsRegular() || !isDump {
			return nil
		}
		found, err := readFile(filepath.Join(dir, path))
		if !errors.As(err, new(noDump)) {
			fail(err)
		}
		for _, in := range found {
			in.walked = true
			if in.object["metadata"] != nil {
				inputs = append(inputs, in)
			}
		}
		return nil
	}))
	if len(inputs) == 0 {
		fail(fmt.Errorf("%s: no .yaml, .yml or .json file in this directory holds a Kubernetes object", dir))
	}
	return inputs
}

// distinct keeps one copy of each object: the one with the highest resourceVersion, or else the last.
func distinct(inputs []input) []input {
	type identity struct{ group, kind, namespace, name, uid string }
	version := func(in input) uint64 {
		n, _ := strconv.ParseUint(field(in.object, "metadata", "resourceVersion"), 10, 64)
		return n
	}
	var kept []input
	seen := map[identity]int{}
	for _, in := range inputs {
		meta, _ := in.object["metadata"].(map[string]any)
		id := identity{
			groupOf(in.object), field(in.object, "kind"), field(meta, "namespace"), field(meta, "name"),
			field(meta, "uid"),
		}
		// Without a kind or a uid, two objects of one name may well be different.
		identified := id.name != "" && id.kind+id.uid != ""
		switch i, repeated := seen[id]; {
		case !repeated || !identified:
			seen[id], kept = len(kept), append(kept, in)
		case version(in) >= version(kept[i]):
			kept[i] = in
		}
	}
	return kept
}

func groupOf(object map[string]any) string {
	apiVersion := field(object, "apiVersion")
	return apiVersion[:max(0, strings.IndexByte(apiVersion, '/'))]
}
