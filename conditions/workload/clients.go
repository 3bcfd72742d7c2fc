package workload

import (
	"context"
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/condkit/condkit/internal/object/access"
)

// FromClientset returns a Collector that reads through client-go:
//
//	workloads := workload.FromClientset(clientset.CoreV1())
//
// The type parameters are inferred. They spare this package the import of client-go.
func FromClientset[P lister[corev1.PodList], E lister[corev1.EventList]](core interface {
	Pods(namespace string) P
	Events(namespace string) E
},
) Collector {
	if access.IsNil(core) {
		return Collector{}
	}
	return Collector{
		pods: func(ctx context.Context, namespace string, opts metav1.ListOptions) (*corev1.PodList, error) {
			return core.Pods(namespace).List(ctx, opts)
		},
		events: func(ctx context.Context, namespace string, opts metav1.ListOptions) (*corev1.EventList, error) {
			return core.Events(namespace).List(ctx, opts)
		},
	}
}

type lister[L any] interface {
	List(ctx context.Context, opts metav1.ListOptions) (*L, error)
}

// FromReader returns a Collector that reads through a controller-runtime reader or client:
//
//	workloads := workload.FromReader(mgr.GetAPIReader())
//
// The manager's cached client works too, but it holds every pod and event in
// memory, and also needs the permission to watch them.
//
// The type parameters are inferred. They spare this package the import of controller-runtime.
func FromReader[List runtime.Object, Option interface{ ApplyToList(*Options) }, Options any](reader interface {
	List(ctx context.Context, list List, opts ...Option) error
},
) Collector {
	if access.IsNil(reader) {
		return Collector{}
	}
	fill := func(ctx context.Context, into runtime.Object, namespace string, opts metav1.ListOptions) error {
		selector, err := labels.Parse(opts.LabelSelector)
		if err != nil {
			return err
		}
		list, isList := into.(List)
		option, isOption := any(listOption[Options]{namespace, selector, &opts}).(Option)
		if !isList || !isOption {
			return fmt.Errorf("%T is not a controller-runtime reader", reader)
		}
		return reader.List(ctx, list, option)
	}
	return Collector{
		pods: func(ctx context.Context, namespace string, opts metav1.ListOptions) (*corev1.PodList, error) {
			list := &corev1.PodList{}
			return list, fill(ctx, list, namespace, opts)
		},
		events: func(ctx context.Context, namespace string, opts metav1.ListOptions) (*corev1.EventList, error) {
			list := &corev1.EventList{}
			return list, fill(ctx, list, namespace, opts)
		},
	}
}

// listOption is a client.ListOption, where Options is client.ListOptions. It sets the fields of the same names.
type listOption[Options any] struct {
	Namespace     string
	LabelSelector labels.Selector
	// Raw carries the field selector. Only the API server reads it there; a cache would demand an index for it.
	Raw *metav1.ListOptions
}

func (o listOption[Options]) ApplyToList(options *Options) {
	from, to := reflect.ValueOf(o), reflect.ValueOf(options).Elem()
	for i := range from.NumField() {
		to.FieldByName(from.Type().Field(i).Name).Set(from.Field(i))
	}
}
