package main

import (
	"context"
	"errors"
	"net/http"

	configv1 "github.com/openshift/api/config/v1"
	configclient "github.com/openshift/client-go/config/clientset/versioned"
	configinformers "github.com/openshift/client-go/config/informers/externalversions"
	applyoperatorv1 "github.com/openshift/client-go/operator/applyconfigurations/operator/v1"
	routeclient "github.com/openshift/client-go/route/clientset/versioned"
	routeinformers "github.com/openshift/client-go/route/informers/externalversions"
	"github.com/openshift/library-go/pkg/controller/factory"
	"github.com/openshift/library-go/pkg/operator/events"
	"github.com/openshift/library-go/pkg/operator/genericoperatorclient"
	"github.com/openshift/library-go/pkg/operator/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/conditions/openshift/librarygo"
	"github.com/condkit/condkit/conditions/workload"
	"github.com/condkit/condkit/lbstatus"
)

// name is that of the ClusterOperator, and of the children.
const name = "kiosk"

var kiosks = schema.GroupVersionResource{Group: "demo.example.com", Version: "v1", Resource: "kiosks"}

type settings struct {
	namespace, release, image string
	clock                     clock.PassiveClock
	prober                    *http.Client
}

// newControllers returns the operator's two controllers, with their informers started.
func newControllers(ctx context.Context, config *rest.Config, s settings) ([]factory.Controller, error) {
	kube, errKube := kubernetes.NewForConfig(config)
	routes, errRoutes := routeclient.NewForConfig(config)
	configs, errConfigs := configclient.NewForConfig(config)
	operator, operatorInformers, err := genericoperatorclient.NewClusterScopedOperatorClient(s.clock, config, kiosks, kiosks.GroupVersion().WithKind("Kiosk"),
		extractNothing[applyoperatorv1.OperatorSpecApplyConfiguration], extractNothing[applyoperatorv1.OperatorStatusApplyConfiguration])
	if err := errors.Join(errKube, errRoutes, errConfigs, err); err != nil {
		return nil, err
	}
	kubeInformers := informers.NewSharedInformerFactoryWithOptions(kube, 0, informers.WithNamespace(s.namespace))
	routeInformers := routeinformers.NewSharedInformerFactoryWithOptions(routes, 0, routeinformers.WithNamespace(s.namespace))
	configInformers := configinformers.NewSharedInformerFactory(configs, 0)
	home := &corev1.ObjectReference{Kind: "Namespace", Namespace: s.namespace, Name: s.namespace}
	recorder, versions := events.NewRecorder(kube.CoreV1().Events(s.namespace), name+"-operator", home, s.clock), status.NewVersionGetter()

	web := &webController{
		settings: s, operator: operator, kube: kube, routes: routes, versions: versions,
		workloads: workload.FromClientset(kube.CoreV1()), balancers: lbstatus.Collector{Events: kube.CoreV1().Events(s.namespace)},
	}
	web.status, err = librarygo.NewPublisher("Web", operator, policy(s.clock))
	if err != nil {
		return nil, err
	}
	webController := factory.New().WithSync(web.sync).WithInformers(
		operator.Informer(), kubeInformers.Apps().V1().Deployments().Informer(), kubeInformers.Core().V1().Services().Informer(),
		routeInformers.Route().V1().Routes().Informer(),
	).ToController("Web", recorder)

	related := []configv1.ObjectReference{{Group: kiosks.Group, Resource: kiosks.Resource, Name: "cluster"}, {Resource: "namespaces", Name: s.namespace}}
	statusController, err := librarygo.NewStatusController(name, related, configs.ConfigV1(), configInformers.Config().V1().ClusterOperators(),
		operator, versions, recorder, librarygo.StatusOptions{Release: s.release, Union: openshift.UnionOptions{Clock: s.clock}})
	if err != nil {
		return nil, err
	}

	operatorInformers.Start(ctx.Done())
	kubeInformers.Start(ctx.Done())
	routeInformers.Start(ctx.Done())
	configInformers.Start(ctx.Done())
	operatorInformers.WaitForCacheSync(ctx.Done())
	configInformers.WaitForCacheSync(ctx.Done())
	return []factory.Controller{webController, statusController}, nil
}

// extractNothing stands in for the Extract functions that are generated for an operator's own type. They only save requests.
func extractNothing[T any](*unstructured.Unstructured, string) (*T, error) { return nil, nil }
