package fakeapi_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "github.com/condkit/condkit/examples/operator/api/v1"
	"github.com/condkit/condkit/internal/object/jsontree"
)

var shuffles = flag.Int("shuffles", 1, "in how many random orders each sequence of requests is also played")

// abbreviations keep the lines of testdata/requests.txt short.
var abbreviations = strings.NewReplacer(
	"PODS", `selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}},
		spec: {containers: [{name: app, image: "web:1"}]}}`,
	"APP", `name: app, image: "web:1"`,
	"CLAIM", `accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}`,
	"CONDITION", `status: "True", reason: Fine, message: "", lastTransitionTime: "2025-01-01T00:00:00Z"`,
	"HOOK", `name: a.example.com, sideEffects: None, admissionReviewVersions: [v1],
		clientConfig: {service: {namespace: a, name: a}},
		rules: [{apiGroups: [none.example.com], apiVersions: [v1], resources: [none], operations: [CREATE]}]`,
)

type sequence struct {
	apiVersion, kind string
	object           []byte
	steps            []step
}

type step struct {
	line, mark, verb, subresource, manager string
	force                                  bool
	body                                   []byte
}

var stepLine = regexp.MustCompile(`^([!~]?)(\w+)(?:/(\w+))?(?:@(\w+))?(\+force)? ([{\[].*)$`)

func readSequences(t *testing.T) (all []sequence) {
	file, err := os.ReadFile("testdata/requests.txt")
	require.NoError(t, err)
	toJSON := func(text string) []byte {
		data, err := yaml.YAMLToJSON([]byte(strings.Join(strings.Fields(abbreviations.Replace(text)), " ")))
		require.NoError(t, err, text)
		return data
	}
	for _, line := range strings.Split(strings.ReplaceAll(string(file), "\n    ", " "), "\n") {
		switch m := stepLine.FindStringSubmatch(line); {
		case line == "" || line[0] == '#':
		case m == nil:
			parts := strings.SplitN(line, " ", 3)
			all = append(all, sequence{apiVersion: parts[0], kind: parts[1], object: toJSON(parts[2])})
		default:
			last := &all[len(all)-1]
			last.steps = append(last.steps, step{line, m[1], m[2], m[3], m[4], m[5] != "", toJSON(m[6])})
		}
	}
	return all
}

// subject is the object of a sequence on one server.
type subject struct {
	client.Client
	ctx      context.Context
	identity []byte
	object   []byte
	version  string
}

// merged returns the object's identity with the documents merged into it.
func (s *subject) merged(documents ...[]byte) *unstructured.Unstructured {
	data := s.identity
	for _, document := range documents {
		data, _ = jsonpatch.MergePatch(data, document) // all are JSON objects
	}
	obj := &unstructured.Unstructured{}
	_ = json.Unmarshal(data, &obj.Object)
	return obj
}

func (s *subject) read() (*unstructured.Unstructured, error) {
	obj := s.merged()
	return obj, s.Get(s.ctx, client.ObjectKeyFromObject(obj), obj)
}

func (s *subject) send(st step) error {
	owner := client.FieldOwner(st.manager)
	put := func(obj client.Object) error {
		if st.subresource != "" {
			return s.SubResource(st.subresource).Update(s.ctx, obj, owner)
		}
		return s.Update(s.ctx, obj, owner)
	}
	patch := func(kind types.PatchType, body []byte) error {
		options := &client.PatchOptions{FieldManager: st.manager}
		if st.force {
			options.Force = &st.force
		}
		if st.subresource != "" {
			inner := &client.SubResourcePatchOptions{PatchOptions: *options}
			return s.SubResource(st.subresource).Patch(s.ctx, s.merged(), client.RawPatch(kind, body), inner)
		}
		return s.Patch(s.ctx, s.merged(), client.RawPatch(kind, body), options)
	}
	encode := func(obj *unstructured.Unstructured) []byte {
		data, _ := json.Marshal(obj.Object) // it was decoded from JSON
		return data
	}
	switch st.verb {
	case "create":
		return s.Create(s.ctx, s.merged(s.object, st.body), owner)
	case "replace":
		return put(s.merged(s.object, st.body))
	case "update":
		stored, err := s.read()
		if err != nil {
			return err
		}
		return put(s.merged(encode(stored), st.body))
	case "merge":
		return patch(types.MergePatchType, st.body)
	case "json":
		return patch(types.JSONPatchType, st.body)
	case "strategic":
		return patch(types.StrategicMergePatchType, st.body)
	case "apply":
		return patch(types.ApplyPatchType, encode(s.merged(st.body)))
	case "reapply":
		return patch(types.ApplyPatchType, encode(s.merged(s.object, st.body)))
	case "delete":
		return s.Delete(s.ctx, s.merged())
	}
	return fmt.Errorf("unknown verb %q", st.verb)
}

// chosen matches the values that each server chooses for itself.
var chosen = regexp.MustCompile(
	`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\dT[\d:]+Z|\d+(\.\d+){3}|\b3[0-2]\d{3}\b`)

// play makes a request, and returns the answer with all that is then stored.
func (s *subject) play(st step) (answer, stored string) {
	answer = "ok"
	var refusal apierrors.APIStatus
	err := s.send(st)
	if errors.As(err, &refusal) {
		answer = fmt.Sprint(refusal.Status().Code, " ", refusal.Status().Reason)
	} else if err != nil {
		answer = err.Error()
	}
	obj, err := s.read()
	if err != nil {
		return answer, string(apierrors.ReasonForError(err))
	}
	wrote := obj.GetResourceVersion() != s.version
	s.version = obj.GetResourceVersion()
	obj.SetResourceVersion("")

	// Entries are in the order of their times, which depend on when a second ends.
	metadata := jsontree.AsObject(obj.Object["metadata"])
	slices.SortFunc(jsontree.AsList(metadata["managedFields"]), func(a, b any) int {
		name := func(entry any) string { return fmt.Sprint(jsontree.Without(jsontree.AsObject(entry), "time")) }
		return strings.Compare(name(a), name(b))
	})
	// These details differ, and no operator depends on them.
	for _, entry := range jsontree.AsList(metadata["managedFields"]) {
		if obj.GetKind() == "DaemonSet" {
			unstructured.RemoveNestedField(jsontree.AsObject(entry), "fieldsV1", "f:metadata")
		}
		if jsontree.AsObject(entry)["subresource"] == "scale" {
			delete(jsontree.AsObject(entry), "time")
		}
	}
	maps.DeleteFunc(obj.Object, func(_ string, value any) bool { return value == nil })
	unstructured.RemoveNestedField(obj.Object, "status", "qosClass")
	unstructured.RemoveNestedField(obj.Object, "status", "lastPhaseTransitionTime")
	obj.SetFinalizers(slices.DeleteFunc(obj.GetFinalizers(), func(f string) bool { return strings.HasSuffix(f, "-protection") }))
	if len(obj.GetFinalizers()) == 0 {
		obj.SetFinalizers(nil)
	}
	text, _ := yaml.Marshal(obj.Object) // it was decoded from JSON
	return answer, fmt.Sprintf("wrote: %t\n%s", wrote, chosen.ReplaceAll(text, []byte("…")))
}

// compare plays steps on both servers until they differ. It returns the real server's answers.
func compare(t *testing.T, seq sequence, name string, steps []step) (answers []string) {
	server := realServer(t)
	identity := fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":{"namespace":"default","name":%q}}`,
		seq.apiVersion, seq.kind, name)
	actual := &subject{Client: server.Client, ctx: t.Context(), identity: identity, object: seq.object}
	simulated := &subject{Client: newClient(t, server.Scheme), ctx: t.Context(), identity: identity, object: seq.object}
	var played []string
	for _, st := range steps {
		played = append(played, st.line)
		want, wantStored := actual.play(st)
		got, gotStored := simulated.play(st)
		answers = append(answers, want)
		if st.mark == "~" {
			assert.NotEqual(t, want+wantStored, got+gotStored, "%s: %s no longer differs", seq.kind, st.line)
		} else if !assert.Equal(t, want+"\n"+wantStored, got+"\n"+gotStored, "%s:\n%s", seq.kind, strings.Join(played, "\n")) {
			break
		}
	}
	return answers
}

func TestRequestsAreAnsweredAsByTheRealServer(t *testing.T) {
	require.NoError(t, v1.AddToScheme(realServer(t).Scheme))
	sequences, requests := readSequences(t), 0
	for i, seq := range sequences {
		for j, answer := range compare(t, seq, fmt.Sprint("sequence-", i), seq.steps) {
			if st := seq.steps[j]; st.mark != "~" {
				assert.Equal(t, st.mark == "!", answer != "ok", "%s: the real server answers %s to %s", seq.kind, answer, st.line)
			}
		}
		requests += len(seq.steps)
	}
	t.Logf("%d sequences, %d requests", len(sequences), requests)
}

// Each request of a sequence must also get the real answer in the states that the others can leave.
func TestRequestsInARandomOrderAreAnsweredAsByTheRealServer(t *testing.T) {
	require.NoError(t, v1.AddToScheme(realServer(t).Scheme))
	for seed := range uint64(*shuffles) {
		for i, seq := range readSequences(t) {
			if slices.ContainsFunc(seq.steps, func(st step) bool { return st.mark == "~" }) {
				continue
			}
			rand.New(rand.NewPCG(seed, uint64(i))).Shuffle(len(seq.steps), func(a, b int) {
				seq.steps[a], seq.steps[b] = seq.steps[b], seq.steps[a]
			})
			compare(t, seq, fmt.Sprint("shuffled-", seed, "-", i), seq.steps)
		}
	}
}
