package publish_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	clocktesting "k8s.io/utils/clock/testing"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/internal/test/testenv"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/publish"
)

const (
	Database conditions.Positive = "DatabaseReady"
	Backup   conditions.Positive = "BackupHealthy"
)

var (
	shared  testenv.Shared
	install sync.Once
	start   = time.Date(2025, 3, 1, 10, 0, 0, 0, time.UTC)
)

func TestMain(m *testing.M) { shared.Main(m) }

// Widget knows less than its CRDs: they also have status.extra, and an extra field in each condition.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`
	Spec              struct {
		Size int `json:"size"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64              `json:"observedGeneration,omitempty"`
		Host               string             `json:"host,omitempty"`
		Items              []Item             `json:"items,omitempty"`
		Conditions         []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status,omitzero"`
}

type Item struct {
	Name  string `json:"name"`
	State string `json:"state,omitempty"`
	Size  int64  `json:"size,omitempty"`
}

func (w *Widget) DeepCopyObject() runtime.Object { return w.copy() }

func (w *Widget) copy() *Widget {
	c := *w
	w.DeepCopyInto(&c.ObjectMeta)
	c.Status.Conditions, c.Status.Items = slices.Clone(w.Status.Conditions), slices.Clone(w.Status.Items)
	return &c
}

// Each variant of the CRD has an API group of its own.
const (
	mapList    = "map"
	atomicList = "atomic"
	pruning    = "pruning"
	noStatus   = "nostatus"
	loose      = "loose"
	noList     = "nolist"
	short      = "short"
	defaulted  = "defaulted"
	tightened  = "tightened"
)

const crdTemplate = `
metadata: {name: widgets.VARIANT.example.com}
spec:
  group: VARIANT.example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}} # not nostatus
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {size: {type: integer}}}
          status:
            type: object
            properties:
              observedGeneration: {type: integer} # not pruning
              host: {type: string, maxLength: 20} # not pruning
              extra: {type: string}
              items:
                type: array
                items: {type: object, properties: {name: {type: string}, state: {type: string}, size: {type: integer}, extra: {type: string}}}
              conditions:
                type: array
                x-kubernetes-list-type: map # not atomic, not loose
                x-kubernetes-list-map-keys: [type] # not atomic, not loose
                items:
                  type: object
                  required: [type, status, reason, message, lastTransitionTime] # not loose
                  properties:
                    type: {type: string, maxLength: 316}
                    status: {type: string, enum: ["True", "False", "Unknown"]}
                    reason:
                      type: string
                      maxLength: 1024
                      pattern: '^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$' # not loose
                    message: {type: string, maxLength: 32768}
                    lastTransitionTime: {type: string, format: date-time}
                    observedGeneration: {type: integer, minimum: 0} # not pruning
                    extra: {type: string}
`

func crd(t *testing.T, variant string) *apiextensionsv1.CustomResourceDefinition {
	lines := slices.DeleteFunc(strings.Split(crdTemplate, "\n"), func(l string) bool { return strings.Contains(l, "not "+variant) })
	definition := &apiextensionsv1.CustomResourceDefinition{}
	require.NoError(t, yaml.UnmarshalStrict([]byte(strings.ReplaceAll(strings.Join(lines, "\n"), "VARIANT", variant)), definition))
	root := definition.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties
	status := root["status"]
	list := status.Properties["conditions"]
	switch variant {
	case noList:
		delete(status.Properties, "conditions")
	case short:
		list.Items.Schema.Properties["message"] = apiextensionsv1.JSONSchemaProps{Type: "string", MaxLength: ptr.To[int64](1024)}
	case defaulted:
		list.XListType, list.XListMapKeys = nil, nil
		status.Properties["conditions"] = list
		status.Properties["host"] = apiextensionsv1.JSONSchemaProps{Type: "string", Default: &apiextensionsv1.JSON{Raw: []byte(`"none"`)}}
		status.Default = &apiextensionsv1.JSON{Raw: []byte(
			`{"conditions": [{"type": "Programmed", "status": "Unknown", "reason": "Pending", "message": "", "lastTransitionTime": "1970-01-01T00:00:00Z"}]}`)}
		root["status"] = status
	}
	return definition
}

// fixture is one namespace, with a client whose requests are counted and can be tampered with.
type fixture struct {
	*testing.T
	server    *testenv.Server
	kind      schema.GroupVersionKind
	namespace string
	clock     *clocktesting.FakeClock
	// admin is for setting up and looking; client is for the code under test.
	admin, client client.Client
	counted       *rest.Config

	mu            sync.Mutex
	reads, writes int
	onWrite       func(n int, send func() (*http.Response, error)) (*http.Response, error)
	events        []string
}

func setUp(t *testing.T, variant string) *fixture {
	s := shared.Get(t)
	install.Do(func() {
		var options envtest.CRDInstallOptions
		for _, v := range []string{mapList, atomicList, pruning, noStatus, loose, noList, short, defaulted} {
			options.CRDs = append(options.CRDs, crd(t, v))
		}
		options.MaxTime = time.Minute
		_, err := envtest.InstallCRDs(s.Config, options)
		require.NoError(t, err)
	})
	f := &fixture{T: t, server: s, namespace: s.Namespace(t), clock: clocktesting.NewFakeClock(start)}
	f.kind = schema.GroupVersionKind{Group: variant + ".example.com", Version: "v1", Kind: "Widget"}
	f.admin = f.clientFor(s.Config)
	f.counted = rest.CopyConfig(s.Config)
	f.counted.Wrap(func(next http.RoundTripper) http.RoundTripper { return transport{f, next} })
	f.client = f.clientFor(f.counted)
	return f
}

func (f *fixture) clientFor(config *rest.Config) client.Client {
	return f.clientWith(config, &Widget{})
}

func (f *fixture) clientWith(config *rest.Config, widget runtime.Object) client.Client {
	scheme := runtime.NewScheme()
	require.NoError(f, clientgoscheme.AddToScheme(scheme))
	scheme.AddKnownTypeWithName(f.kind, widget)
	metav1.AddToGroupVersion(scheme, f.kind.GroupVersion())
	config = rest.CopyConfig(config)
	config.WarningHandler = rest.NoWarnings{}
	c, err := client.New(config, client.Options{Scheme: scheme})
	require.NoError(f, err)
	return c
}

type transport struct {
	*fixture
	next http.RoundTripper
}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	send := func() (*http.Response, error) { return t.next.RoundTrip(r) }
	if !strings.Contains(r.URL.Path, "/namespaces/") {
		return send() // discovery
	}
	t.mu.Lock()
	if r.Method == http.MethodGet {
		t.reads++
		t.mu.Unlock()
		return send()
	}
	t.writes++
	n, hook := t.writes, t.onWrite
	t.mu.Unlock()
	if hook != nil {
		return hook(n, send)
	}
	return send()
}

// requests returns the reads and writes since the last call.
func (f *fixture) requests() [2]int {
	f.mu.Lock()
	defer f.mu.Unlock()
	counts := [2]int{f.reads, f.writes}
	f.reads, f.writes = 0, 0
	return counts
}

var (
	noRequest = [2]int{0, 0}
	oneWrite  = [2]int{0, 1}
)

// Eventf makes the fixture an event recorder.
func (f *fixture) Eventf(_, _ runtime.Object, severity, reason, _, note string, args ...any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.events = append(f.events, severity+" "+reason+" "+fmt.Sprintf(note, args...))
}

func (f *fixture) create() *Widget {
	w := &Widget{ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: "w"}}
	require.NoError(f, f.admin.Create(f.Context(), w))
	return w
}

func (f *fixture) key() types.NamespacedName {
	return types.NamespacedName{Namespace: f.namespace, Name: "w"}
}

func (f *fixture) live() *Widget {
	w := &Widget{}
	require.NoError(f, f.admin.Get(context.WithoutCancel(f.Context()), f.key(), w))
	return w
}

func (f *fixture) raw() *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(f.kind)
	require.NoError(f, f.admin.Get(f.Context(), f.key(), u))
	return u
}

// seed stores a status, given as YAML, behind the publisher's back.
func (f *fixture) seed(status string) {
	body, err := yaml.YAMLToJSON([]byte("status: " + status))
	require.NoError(f, err)
	require.NoError(f, f.admin.Status().Patch(f.Context(), f.live(), client.RawPatch(types.MergePatchType, body)))
}

func (f *fixture) changeSpec() *Widget {
	w := f.live()
	require.NoError(f, f.admin.Patch(f.Context(), w, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"size":%d}}`, w.Spec.Size+1))))
	return w
}

func (f *fixture) merger(p merge.Policy) *merge.Merger {
	p.Clock = f.clock
	m, err := merge.New(p)
	require.NoError(f, err)
	return m
}

func (f *fixture) publisher(p merge.Policy) *publish.Publisher[*Widget] {
	return publish.New[*Widget](f.client, f.merger(p), publish.Options{FieldManager: "test", Recorder: f})
}

func (f *fixture) publish(p *publish.Publisher[*Widget], w *Widget, observed ...metav1.Condition) merge.Result {
	f.Helper()
	result, err := p.Publish(f.Context(), w, observed)
	require.NoError(f, err)
	return result
}

type widgetPass = publish.Pass[*Widget]

// reconcile runs body between Begin and End, as a reconciler would.
func (f *fixture) reconcile(p *publish.Publisher[*Widget], w *Widget, body func(*widgetPass) error) (reconcile.Result, error) {
	return inPass(f.Context(), p, w, body)
}

func inPass[T client.Object](ctx context.Context, p *publish.Publisher[T], obj T, body func(*publish.Pass[T]) error) (result reconcile.Result, err error) {
	pass := p.Begin(obj)
	defer pass.End(ctx, &result, &err)
	return result, body(pass)
}

// succeeds is reconcile for a pass that has no error. It returns the pass's RequeueAfter.
func (f *fixture) succeeds(p *publish.Publisher[*Widget], w *Widget, body func(*widgetPass)) time.Duration {
	f.Helper()
	result, err := f.reconcile(p, w, func(pass *widgetPass) error { body(pass); return nil })
	require.NoError(f, err)
	return result.RequeueAfter
}

func leaf(t conditions.Type) merge.Policy { return merge.Policy{Leaves: []merge.Leaf{{Type: t}}} }

func withReady(t conditions.Type) merge.Policy {
	return merge.Policy{Leaves: []merge.Leaf{{Type: t}}, Rollups: []merge.Rollup{{Type: conditions.Ready}}}
}

func find(w *Widget, t conditions.Type) metav1.Condition {
	c, _ := conditions.Find(w.Status.Conditions, t)
	return c
}

// summary lists conditions as "Type=Status".
func summary(list []metav1.Condition) (s []string) {
	for _, c := range list {
		s = append(s, c.Type+"="+string(c.Status))
	}
	return s
}

func forEachList(t *testing.T, test func(f *fixture)) {
	for _, variant := range []string{mapList, atomicList} {
		t.Run(variant, func(t *testing.T) { test(setUp(t, variant)) })
	}
}
