package peers

import (
	"fmt"
	"slices"

	operatorpkg "github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var widgetVersion = schema.GroupVersion{Group: "peers.example.com", Version: "v1"}

// Widget is the custom resource of testdata/widgets.yaml.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   WidgetSpec   `json:"spec,omitzero"`
	Status WidgetStatus `json:"status,omitempty"`
}

type WidgetSpec struct {
	Template *corev1.PodTemplateSpec `json:"template,omitempty"`
}

type WidgetStatus struct {
	ObservedGeneration int64              `json:"observedGeneration,omitempty"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
	ReadyReplicas      int32              `json:"readyReplicas,omitempty"`
	Members            []Member           `json:"members,omitempty"`
}

type Member struct {
	Name  string `json:"name"`
	State string `json:"state"`
}

func newWidget(name string) *Widget {
	return &Widget{
		TypeMeta:   metav1.TypeMeta{APIVersion: widgetVersion.String(), Kind: "Widget"},
		ObjectMeta: objectMeta(name),
	}
}

// withContainers gives w a pod template whose containers have 15 variables each.
func (w *Widget) withContainers(n int) *Widget {
	w.Spec.Template = &corev1.PodTemplateSpec{}
	for i := range n {
		c := corev1.Container{Name: fmt.Sprint("app-", i), Image: "example.com/shop/app:1.2.3"}
		for j := range 15 {
			c.Env = append(c.Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", j), Value: fmt.Sprint("value-", j)})
		}
		w.Spec.Template.Spec.Containers = append(w.Spec.Template.Spec.Containers, c)
	}
	return w
}

func (w *Widget) ready() bool { return meta.IsStatusConditionTrue(w.Status.Conditions, "Ready") }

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
	out.Spec.Template = w.Spec.Template.DeepCopy()
	out.Status.Conditions = slices.Clone(w.Status.Conditions)
	out.Status.Members = slices.Clone(w.Status.Members)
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

	Spec       WidgetSpec
	Conditions []operatorpkg.Condition
}

func (w *operatorpkgWidget) GetConditions() []operatorpkg.Condition     { return w.Conditions }
func (w *operatorpkgWidget) SetConditions(list []operatorpkg.Condition) { w.Conditions = list }

// StatusConditions reads no types from w, since a comparison of two objects would then include them.
func (w *operatorpkgWidget) StatusConditions(opts ...operatorpkg.ForOption) operatorpkg.ConditionSet {
	return operatorpkg.NewReadyConditions().For(w, opts...)
}

func (w *operatorpkgWidget) DeepCopyObject() runtime.Object {
	out := *w
	w.DeepCopyInto(&out.ObjectMeta)
	out.Spec.Template = w.Spec.Template.DeepCopy()
	out.Conditions = slices.Clone(w.Conditions)
	return &out
}
