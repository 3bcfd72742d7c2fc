package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/condkit/condkit/healthz"
	"github.com/condkit/condkit/reasons"
)

const (
	maxInput = 64 << 20
	maxDepth = 100
)

var errTooLarge = fmt.Errorf("larger than the limit of %d MiB; ask kubectl for fewer objects", maxInput>>20)

// input is one object, or one health report.
type input struct {
	file, place string
	object      map[string]any
	health      *healthz.Report
}

func readFile(name string, stdin io.Reader) ([]input, error) {
	r := stdin
	if name == "-" {
		name = "standard input"
	} else {
		f, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer func() { _ = f.Close() }()
		r = f
	}
	inputs, err := read(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for i := range inputs {
		inputs[i].file = name
	}
	return inputs, nil
}

// fence is what surrounds a dump that was copied from a bug report.
var fence = regexp.MustCompile("(?m)^```[a-z]*\r?$")

// dumpKey tells a broken dump, whose messages may quote a health report, from a report.
var dumpKey = regexp.MustCompile(`(?m)(^[ \t-]*|")(apiVersion|metadata|conditions|items)"?:`)

func read(r io.Reader) ([]input, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxInput+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxInput {
		return nil, errTooLarge
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data); err != nil {
		return nil, err
	}
	if i := bytes.IndexByte(data, 0); i >= 0 {
		return nil, fmt.Errorf("line %d: a NUL byte: this is binary, or UTF-16 without a byte order mark; save it as UTF-8", lineAt(data, i))
	}
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("```")) {
		data = fence.ReplaceAll(data, nil)
	}
	inputs, err := readObjects(data)
	if err == nil || dumpKey.Match(data) {
		return inputs, err
	}
	report, healthErr := healthz.Parse(bytes.NewReader(data))
	switch {
	case healthErr != nil && (bytes.Contains(data, []byte("[+]")) || bytes.Contains(data, []byte("[-]"))):
		return nil, healthErr
	case healthErr != nil, len(report.Checks) == 0 && reasons.Of(report.Err()) == reasons.HealthReportInvalid:
		return nil, err
	}
	return []input{{health: &report}}, nil
}

func readObjects(data []byte) ([]input, error) {
	documents, err := parse(data)
	if err != nil {
		return nil, err
	}
	if len(documents) == 0 {
		return nil, errors.New("the input is empty; did kubectl fail?")
	}
	var inputs []input
	for _, d := range documents {
		if inputs, err = flatten(inputs, d.value, fmt.Sprintf("line %d", d.line), nil); err != nil {
			return nil, err
		}
	}
	return inputs, nil
}

// flatten appends the objects in v: itself, or the items of a List or an array.
func flatten(inputs []input, v any, place string, list map[string]any) ([]input, error) {
	object, _ := v.(map[string]any)
	items, isList := v.([]any)
	if raw, ok := object["items"]; ok && object["status"] == nil {
		if items, isList = raw.([]any); !isList && raw != nil {
			return nil, fmt.Errorf("%s: items is not a list", place)
		}
		isList = true
	}
	switch {
	case object == nil && slices.ContainsFunc(items, isCondition): // from -o jsonpath={.status.conditions}
		object = map[string]any{"conditions": items}
	case isCondition(object):
		object = map[string]any{"conditions": []any{object}}
	case isList:
		for i, item := range items {
			var err error
			if inputs, err = flatten(inputs, item, fmt.Sprintf("%s, item %d", place, i+1), object); err != nil {
				return nil, err
			}
		}
		return inputs, nil
	case object["type"] != nil && object["object"] != nil: // from --output-watch-events
		return flatten(inputs, object["object"], place, nil)
	case object["kind"] == nil && object["metadata"] == nil && object["status"] == nil && object["conditions"] == nil:
		return nil, fmt.Errorf("%s: neither a Kubernetes object nor a health report; use kubectl's -o yaml or -o json", place)
	}
	// The API server leaves the kind out of a typed list's items.
	if kind, ok := strings.CutSuffix(field(list, "kind"), "List"); ok && kind != "" && object["kind"] == nil {
		object["kind"], object["apiVersion"] = kind, list["apiVersion"]
	}
	return append(inputs, input{place: place, object: object}), nil
}

func isCondition(v any) bool {
	fields, _ := v.(map[string]any)
	return fields["type"] != nil && fields["status"] != nil && fields["metadata"] == nil && fields["kind"] == nil
}

// field returns the text at a path in object, or "".
func field(object map[string]any, path ...string) string {
	var v any = object
	for _, key := range path {
		fields, _ := v.(map[string]any)
		v = fields[key]
	}
	switch v.(type) {
	case nil, map[string]any, []any:
		return ""
	}
	return fmt.Sprint(v)
}
