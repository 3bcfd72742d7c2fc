package peers

import (
	"context"
	"fmt"
	"slices"

	operatorpkg "github.com/awslabs/operatorpkg/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var widgetVersion = schema.GroupVersion{Group: "peers.example.com", Version: "v1"}

// Widget is the custom resource of testdata/widgets.yaml.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Status WidgetStatus `json:"status,omitempty"`
}

type WidgetStatus struct {
	ObservedGeneration int64              `json:"observedGeneration,omitempty"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
}

func newWidget(name string) *Widget {
	return &Widget{
		TypeMeta:   metav1.TypeMeta{APIVersion: widgetVersion.String(), Kind: "Widget"},
		ObjectMeta: objectMeta(name),
	}
}

func objectMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Generation: 1}
}

func widgets(n int) []*Widget {
	all := make([]*Widget, n)
	for i := range all {
		all[i] = newWidget(fmt.Sprintf("widget-%06d", i))
	}
	return all
}

func addWidget(s *runtime.Scheme) *runtime.Scheme {
	s.AddKnownTypes(widgetVersion, &Widget{})
	metav1.AddToGroupVersion(s, widgetVersion)
	return s
}

func (w *Widget) DeepCopy() *Widget {
	out := *w
	w.DeepCopyInto(&out.ObjectMeta)
	out.Status.Conditions = slices.Clone(w.Status.Conditions)
	return &out
}

func (w *Widget) DeepCopyObject() runtime.Object { return w.DeepCopy() }

// Flux and Cluster API need these two; condkit does not.
func (w *Widget) GetConditions() []metav1.Condition     { return w.Status.Conditions }
func (w *Widget) SetConditions(list []metav1.Condition) { w.Status.Conditions = list }

// operatorpkgWidget holds operatorpkg's own condition struct.
type operatorpkgWidget struct {
	metav1.TypeMeta
	metav1.ObjectMeta

	types operatorpkg.ConditionTypes
	list  []operatorpkg.Condition
}

func (w *operatorpkgWidget) GetConditions() []operatorpkg.Condition     { return w.list }
func (w *operatorpkgWidget) SetConditions(list []operatorpkg.Condition) { w.list = list }

func (w *operatorpkgWidget) StatusConditions(opts ...operatorpkg.ForOption) operatorpkg.ConditionSet {
	return w.types.For(w, opts...)
}

func (w *operatorpkgWidget) DeepCopyObject() runtime.Object {
	out := *w
	w.DeepCopyInto(&out.ObjectMeta)
	out.list = slices.Clone(w.list)
	return &out
}

// offline is a client without a server. It shows whether a patch helper decided to write.
type offline struct {
	client.Client

	scheme *runtime.Scheme
	status offlineStatus
}

type offlineStatus struct {
	client.SubResourceWriter

	patched bool
}

func newOffline() *offline { return &offline{scheme: addWidget(runtime.NewScheme())} }

func (c *offline) Scheme() *runtime.Scheme          { return c.scheme }
func (c *offline) Status() client.SubResourceWriter { return &c.status }

// Get leaves obj as it is, but for the resource version that an optimistic lock needs.
func (*offline) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	obj.SetResourceVersion("1")
	return nil
}

func (s *offlineStatus) Patch(context.Context, client.Object, client.Patch, ...client.SubResourcePatchOption) error {
	s.patched = true
	return nil
}

// wrote reports whether there was a write since the last call.
func (c *offline) wrote() bool {
	patched := c.status.patched
	c.status.patched = false
	return patched
}
