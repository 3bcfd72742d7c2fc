package publish_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/publish"
	"github.com/condkit/condkit/reasons"
)

// These tests hold End against Status().Update: it stores what that would, and overwrites no more.

// Of is an API type with any status.
type Of[S any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`
	Status            S `json:"status"`
}

func (o *Of[S]) DeepCopyObject() runtime.Object {
	c := &Of[S]{}
	if data, err := json.Marshal(o); err != nil || json.Unmarshal(data, c) != nil {
		panic("the fixture is no JSON")
	}
	return c
}

// typed is a fixture whose CRD has a status schema of its own, and whose Go type has the status S.
type typed[S any] struct {
	*fixture
	p *publish.Publisher[*Of[S]]
}

// variants holds the API group of each schema. The server holds up the first objects of a new CRD for two seconds.
var variants = map[string]string{}

const anyStatus = `{type: object, x-kubernetes-preserve-unknown-fields: true}`

func setUpTyped[S any](t *testing.T, statusSchema string) typed[S] {
	variant, installed := variants[statusSchema]
	if !installed {
		variant = fmt.Sprint("own", len(variants))
		variants[statusSchema] = variant
	}
	f := setUp(t, variant)
	if !installed {
		definition := crd(t, variant)
		definition.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["status"] = schemaOf(t, statusSchema)
		_, err := envtest.InstallCRDs(f.server.Config, envtest.CRDInstallOptions{CRDs: []*apiextensionsv1.CustomResourceDefinition{definition}, MaxTime: time.Minute, PollInterval: 10 * time.Millisecond})
		require.NoError(t, err)
	}
	f.create()
	c := f.clientWith(f.counted, &Of[S]{})
	return typed[S]{f, publish.New[*Of[S]](c, f.merger(merge.Policy{Retired: []string{"Unused"}}), publish.Options{})}
}

func schemaOf(t *testing.T, text string) (s apiextensionsv1.JSONSchemaProps) {
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &s))
	return s
}

func (f typed[S]) seed(status string) {
	body, err := yaml.YAMLToJSON([]byte("status: " + status))
	require.NoError(f, err)
	require.NoError(f, f.admin.Status().Patch(f.Context(), f.raw(), client.RawPatch(types.MergePatchType, body)))
}

// pass reads the object and runs a pass over it.
func (f typed[S]) pass(body func(*S) error) error {
	obj := &Of[S]{}
	data, err := f.raw().MarshalJSON()
	require.NoError(f, errors.Join(err, json.Unmarshal(data, obj)))
	_, err = inPass(f.Context(), f.p, obj, func(*publish.Pass[*Of[S]]) error { return body(&obj.Status) })
	return err
}

func (f typed[S]) change(body func(*S)) {
	f.Helper()
	require.NoError(f, f.pass(func(s *S) error { body(s); return nil }))
}

func (f typed[S]) holds(status string) {
	f.Helper()
	stored, err := yaml.Marshal(f.raw().Object["status"])
	require.NoError(f, err)
	assert.YAMLEq(f, status, string(stored))
}

type bareCondition struct {
	Type   string `json:"type"`
	Status string `json:"status"`
	Reason string `json:"reason,omitempty"`
}

type bareStatus struct {
	Conditions []bareCondition `json:"conditions,omitempty"`
}

func TestZeroValuesAreStored(t *testing.T) {
	type status struct {
		Failed int    `json:"failed"`
		Paused bool   `json:"paused"`
		Host   string `json:"host,omitempty"`
		bareStatus
	}
	f := setUpTyped[status](t, anyStatus)
	f.change(func(*status) {})
	f.holds(`{failed: 0, paused: false}`)

	f.seed(`{failed: null, conditions: [{type: Ready, status: "True"}]}`)
	f.change(func(s *status) { s.Conditions[0].Status = "False" })
	f.holds(`{failed: 0, paused: false, conditions: [{type: Ready, status: "False"}]}`)

	f.seed(`{paused: null}`)
	f.requests()
	f.change(func(s *status) { s.Host = "h" })
	f.holds(`{failed: 0, paused: false, host: h, conditions: [{type: Ready, status: "False"}]}`)
	assert.Equal(t, oneWrite, f.requests())
}

func TestRequiredNullIsStored(t *testing.T) {
	type status struct {
		Host    string   `json:"host,omitempty"`
		Updates []string `json:"updates"`
	}
	f := setUpTyped[status](t, `{type: object, required: [updates], properties: {host: {type: string}, updates: {type: array, nullable: true, items: {type: string}}}}`)
	f.change(func(s *status) { s.Host = "h" })
	f.holds(`{host: h, updates: null}`)
}

func TestOddGoTypesSurviveAConflict(t *testing.T) {
	type status struct {
		Offset int64 `json:"offset,omitempty"`
		DB     struct {
			Host string `json:"host,omitempty"`
		} `json:"db,omitzero"`
		parsed *int
	}
	f := setUpTyped[status](t, anyStatus)
	f.seed(`{offset: 1790000000000000000, db: {backupID: b}}`)
	f.change(func(s *status) { s.Offset++ })
	f.change(func(s *status) {
		f.seed(`{theirs: 1}`)
		s.DB.Host, s.parsed = "db-0", nil
	})
	f.holds(`{offset: 1790000000000000001, theirs: 1, db: {backupID: b, host: db-0}}`)
}

func TestUnknownFieldsStayWithTheirListEntry(t *testing.T) {
	type status struct {
		Items []Item `json:"items,omitempty"`
	}
	for name, test := range map[string]struct {
		items []Item
		want  string
	}{
		"edited in place": {[]Item{{Name: "a", State: "up"}, {Name: "b"}}, `[{name: a, state: up, extra: 1}, {name: b, extra: 2}]`},
		"one removed":     {[]Item{{Name: "b"}}, `[{name: b, extra: 2}]`},
		"one put first":   {[]Item{{Name: "c"}, {Name: "a"}, {Name: "b"}}, `[{name: c}, {name: a, extra: 1}, {name: b, extra: 2}]`},
		"swapped":         {[]Item{{Name: "b"}, {Name: "a"}}, `[{name: b, extra: 2}, {name: a, extra: 1}]`},
		"one replaced":    {[]Item{{Name: "c"}, {Name: "b"}}, `[{name: c}, {name: b, extra: 2}]`},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUpTyped[status](t, anyStatus)
			f.seed(`{items: [{name: a, extra: 1}, {name: b, extra: 2}]}`)
			f.change(func(s *status) { s.Items = test.items })
			f.holds("items: " + test.want)
		})
	}
}

func TestOwnConditionsAreRepairedOnlyIfTheServerRefusesThem(t *testing.T) {
	const list = `{type: object, properties: {conditions: {type: array, items: {type: object, %s properties: {type: {type: string}, status: {type: string}, reason: {type: string %s}}}}}}`
	f := setUpTyped[bareStatus](t, fmt.Sprintf(list, "", ", enum: [Down, no answer]"))
	for _, want := range [][]bareCondition{
		{{"Ready", "False", "no answer"}},
		{{"Ready", "True", ""}},
		{{"Ready", "True", ""}, {"Ready", "False", "Down"}},
		{{"Ready for use", "Maybe", ""}},
	} {
		f.change(func(s *bareStatus) { s.Conditions = want })
		f.change(func(s *bareStatus) { assert.Equal(t, want, s.Conditions) })
	}

	f = setUpTyped[bareStatus](t, fmt.Sprintf(list, "required: [reason],", ""))
	for range 2 {
		f.requests()
		f.change(func(s *bareStatus) { s.Conditions = []bareCondition{{"Ready", "True", ""}} })
	}
	f.change(func(s *bareStatus) { assert.Equal(t, []bareCondition{{"Ready", "True", "Unspecified"}}, s.Conditions) })
	assert.Equal(t, noRequest, f.requests())
}

func TestMessagesAtAnyDepthFitTheirSchema(t *testing.T) {
	type part struct {
		Conditions []map[string]string `json:"conditions"`
	}
	type status struct {
		Parts []part `json:"parts,omitempty"`
	}
	f := setUpTyped[status](t, `{type: object, properties: {parts: {type: array, items: {type: object, properties: {conditions: {type: array, `+
		`items: {type: object, properties: {message: {type: string, maxLength: 40}}}}}}}}}`)
	for range 2 {
		f.requests()
		f.change(func(s *status) {
			s.Parts = []part{{[]map[string]string{{"message": "password=hunter2 " + strings.Repeat("x", 99)}}}}
		})
	}
	f.holds(`{parts: [{conditions: [{message: "password=[redacted] xxxxx... [truncated]"}]}]}`)
	assert.Equal(t, noRequest, f.requests())
}

func TestPassThatIsOutOfDateWritesNothingAndComesBack(t *testing.T) {
	for name, meanwhile := range map[string]func(*fixture, *publish.Publisher[*Widget], *Widget) func(*widgetPass){
		"it began before the last write, and flushes": func(f *fixture, p *publish.Publisher[*Widget], w *Widget) func(*widgetPass) {
			f.succeeds(p, w.copy(), func(pass *widgetPass) { pass.Step(Backup, errDown) })
			return func(*widgetPass) {}
		},
		"the same field, to the same value": func(f *fixture, _ *publish.Publisher[*Widget], w *Widget) func(*widgetPass) {
			return func(*widgetPass) { f.seed(`{host: ours}`); w.Status.Host = "ours" }
		},
		"the same list": func(f *fixture, _ *publish.Publisher[*Widget], w *Widget) func(*widgetPass) {
			return func(*widgetPass) { f.seed(`{items: [{name: theirs}]}`); w.Status.Items = []Item{{Name: "ours"}} }
		},
		"the same condition": func(f *fixture, _ *publish.Publisher[*Widget], _ *Widget) func(*widgetPass) {
			return func(*widgetPass) {
				f.succeeds(f.plain(), f.live(), func(pass *widgetPass) { pass.Observe(Database.True(reasons.AsExpected, "theirs")) })
			}
		},
		"the same label": func(f *fixture, _ *publish.Publisher[*Widget], w *Widget) func(*widgetPass) {
			return func(*widgetPass) {
				other := f.live()
				other.Labels, w.Labels = map[string]string{"a": "theirs"}, map[string]string{"a": "ours"}
				require.NoError(f, f.admin.Update(f.Context(), other))
			}
		},
		"the same field, after its own write": func(f *fixture, _ *publish.Publisher[*Widget], w *Widget) func(*widgetPass) {
			return func(*widgetPass) {
				w.Status.Host = "upgrading"
				require.NoError(f, f.admin.Status().Update(f.Context(), w))
				f.seed(`{host: theirs}`)
				w.Status.Host = "ours"
			}
		},
		"it read the cache again after a Flush": func(f *fixture, _ *publish.Publisher[*Widget], w *Widget) func(*widgetPass) {
			return func(pass *widgetPass) {
				cached := w.copy()
				w.Status.Host, w.Finalizers = "flushed", []string{"example.com/ours"}
				require.NoError(f, pass.Flush(f.Context()))
				*w = *cached
			}
		},
		"and that Flush had met a new spec": func(f *fixture, _ *publish.Publisher[*Widget], w *Widget) func(*widgetPass) {
			return func(pass *widgetPass) {
				cached := w.copy()
				f.changeSpec()
				w.Status.Host = "flushed"
				require.NoError(f, pass.Flush(f.Context()))
				*w = *cached
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, mapList)
			p, w := f.plain(), f.create()
			f.succeeds(p, w, func(pass *widgetPass) { pass.Step(Database, nil) })
			body, stored := meanwhile(f, p, w), &Widget{}
			after := f.succeeds(p, w, func(pass *widgetPass) {
				body(pass)
				stored = f.live()
				pass.Step(Database, errDown)
				assert.True(t, apierrors.IsConflict(pass.Flush(t.Context())))
			})
			assert.Equal(t, time.Second, after)
			assert.Equal(t, stored, f.live())
		})
	}
}

func TestPublishInTheMiddleOfAPassDoesNotOutdateIt(t *testing.T) {
	f := setUp(t, mapList)
	p, w := f.publisher(leaf(Backup)), f.create()
	f.succeeds(p, w, func(*widgetPass) {
		f.publish(p, f.live(), Backup.FromError(nil))
		w.Status.Host = "ours"
	})
	assert.Equal(t, "ours", f.live().Status.Host)
}

func TestOwnersAndFinalizersGoBehindARefusedStatus(t *testing.T) {
	f := setUp(t, mapList)
	p, w := f.plain(), f.create()
	refused := func(change func()) {
		_, err := f.reconcile(p, w, func(*widgetPass) error { w.Status.Host = strings.Repeat("x", 21); change(); return nil })
		assert.True(t, apierrors.IsInvalid(err), err)
	}
	owners := []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "owner", UID: "1"}}
	refused(func() {
		w.OwnerReferences, w.Finalizers, w.Annotations = owners, []string{"example.com/ours"}, map[string]string{"writer": "ours"}
	})
	w = f.live()
	assert.Equal(t, owners, w.OwnerReferences)
	assert.Empty(t, w.Annotations, "it would name a writer that failed")

	require.NoError(t, f.admin.Delete(t.Context(), w))
	w = f.live()
	refused(func() { w.Finalizers = nil })
	assert.True(t, apierrors.IsNotFound(f.admin.Get(t.Context(), f.key(), w)))
}
