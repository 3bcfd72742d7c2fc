package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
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

	useYAML = "use kubectl get with -o yaml or -o json"
)

var errTooLarge = fmt.Errorf("larger than the limit of %d MiB; ask kubectl for fewer objects", maxInput>>20)

// noDump is the error for input that shows no sign of holding Kubernetes objects.
type noDump struct{ error }

// input is one object, or one health report.
type input struct {
	file, place string
	walked      bool // it was found in a directory
	object      map[string]any
	health      *healthz.Report
}

var (
	// fence is what surrounds a dump that was copied from a bug report.
	fence = regexp.MustCompile("(?m)^```[a-z]*\r?$")
	// dumpKey distinguishes a broken dump, whose messages may quote a health report, from a report.
	dumpKey = regexp.MustCompile(`(?m)(^[ \t-]*|")(apiVersion|metadata|conditions|items)"?:`)
	// kubectlError matches the lines that kubectl writes when it fails.
	kubectlError = regexp.MustCompile(`(?m)^(Error from server|error: [A-Za-z]` +
		`|Unable to connect to the server|The connection to the server|No resources found).*`)
	// healthRequest distinguishes kubectl's error about a health endpoint, which is that endpoint's answer.
	healthRequest = regexp.MustCompile(`\[[+-]\]|/(healthz|readyz|livez)|"internal server error: `)
	checkLine     = regexp.MustCompile(`(?m)^\[[+-]\]`)
	// table matches a header in capitals, or a row of columns three spaces apart.
	table    = regexp.MustCompile(`(?m)^\s*(NAME|NAMESPACE|LAST SEEN)(\s+[A-Z(]|\s*$)|^[a-z0-9][-a-z0-9./:]*( {3,}\S+){2}`)
	describe = regexp.MustCompile(`(?m)^\s*Name:\s+\S+\s*\n\s*(Namespace|Labels|Roles):`)
)

// read returns the objects or the health report in r. It returns objects together with an error if kubectl printed both.
func read(r io.Reader) ([]input, error) {
	data, err := readText(r)
	if err != nil {
		return nil, err
	}
	if complaint := kubectlError.Find(data); complaint != nil && !healthRequest.Match(complaint) && !checkLine.Match(data) {
		inputs, _ := readObjects(kubectlError.ReplaceAll(data, nil))
		return inputs, fmt.Errorf("kubectl reported: %s", quote(string(complaint)))
	}
	inputs, err := readObjects(data)
	switch {
	case err == nil:
		return inputs, nil
	case describe.Match(data):
		return nil, errors.New("this is the output of kubectl describe; " + useYAML)
	case table.Match(data):
		return nil, errors.New("this is a table, which leaves out the conditions; " + useYAML)
	case dumpKey.Match(data):
		return nil, err
	}
	report, healthErr := healthz.Parse(bytes.NewReader(data))
	hasChecks := bytes.Contains(data, []byte("[+]")) || bytes.Contains(data, []byte("[-]"))
	switch {
	case healthErr != nil && hasChecks:
		return nil, noDump{healthErr}
	case healthErr != nil, len(report.Checks) == 0 && reasons.Of(report.Err()) == reasons.HealthReportInvalid:
		return nil, noDump{err}
	}
	return []input{{health: &report}}, nil
}

func readText(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxInput+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxInput {
		return nil, errTooLarge
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("a NUL byte: this is binary, or UTF-16 without a byte order mark; save it as UTF-8")
	}
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("```")) {
		data = fence.ReplaceAll(data, nil)
	}
	return data, nil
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
	allowed := budget(4*len(data) + 1<<20)
	for i, document := range documents {
		place := fmt.Sprintf("document %d", i+1)
		document, err = allowed.spend(document, 0)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", place, err)
		}
		inputs, err = flatten(inputs, document, place, nil)
		if err != nil {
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
		items, isList = raw.([]any)
		if !isList && raw != nil {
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
			inputs, err = flatten(inputs, item, fmt.Sprintf("%s, item %d", place, i+1), object)
			if err != nil {
				return nil, err
			}
		}
		return inputs, nil
	case object["type"] != nil && object["object"] != nil: // from --output-watch-events
		return flatten(inputs, object["object"], place, nil)
	case is(object, "Table", "meta.k8s.io/v1"):
		return nil, fmt.Errorf("%s is a table, which leaves out the conditions; %s", place, useYAML)
	case object["kind"] == nil && object["metadata"] == nil && object["status"] == nil && object["conditions"] == nil:
		return nil, fmt.Errorf("%s: neither a Kubernetes object nor a health report; %s", place, useYAML)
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

// is reports whether object has the kind, in the given API version or in none.
func is(object map[string]any, kind, apiVersion string) bool {
	return field(object, "kind") == kind && slices.Contains([]string{apiVersion, ""}, field(object, "apiVersion"))
}

// field returns the text at a path in object, or "".
func field(object map[string]any, path ...string) string {
	switch v := value(object, path...).(type) {
	case nil, map[string]any, []any:
		return ""
	default:
		return fmt.Sprint(v)
	}
}

func value(v any, path ...string) any {
	for _, key := range path {
		fields, _ := v.(map[string]any)
		v = fields[key]
	}
	return v
}
