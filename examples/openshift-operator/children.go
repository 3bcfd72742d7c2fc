package main

import (
	routeac "github.com/openshift/client-go/route/applyconfigurations/route/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	appsac "k8s.io/client-go/applyconfigurations/apps/v1"
	coreac "k8s.io/client-go/applyconfigurations/core/v1"
	metaac "k8s.io/client-go/applyconfigurations/meta/v1"
)

var labels = map[string]string{"app": name}

// deployment has three pods on three nodes, so one of them has no node while a node reboots.
func (s settings) deployment() *appsac.DeploymentApplyConfiguration {
	selector := metaac.LabelSelector().WithMatchLabels(labels)
	apart := coreac.PodAntiAffinity().WithRequiredDuringSchedulingIgnoredDuringExecution(
		coreac.PodAffinityTerm().WithLabelSelector(selector).WithTopologyKey(corev1.LabelHostname))
	probe := coreac.Probe().WithHTTPGet(coreac.HTTPGetAction().WithPath("/readyz").WithPort(intstr.FromInt32(8080)))
	return appsac.Deployment(name, s.namespace).WithSpec(appsac.DeploymentSpec().WithReplicas(3).WithSelector(selector).
		WithStrategy(appsac.DeploymentStrategy().WithRollingUpdate(
			appsac.RollingUpdateDeployment().WithMaxSurge(intstr.FromInt32(0)).WithMaxUnavailable(intstr.FromInt32(1)))).
		WithTemplate(coreac.PodTemplateSpec().WithLabels(labels).WithSpec(coreac.PodSpec().
			WithAffinity(coreac.Affinity().WithPodAntiAffinity(apart)).
			WithContainers(coreac.Container().WithName("web").WithImage(s.image).WithReadinessProbe(probe)))))
}

func (s settings) service() *coreac.ServiceApplyConfiguration {
	return coreac.Service(name, s.namespace).WithSpec(coreac.ServiceSpec().WithType(corev1.ServiceTypeLoadBalancer).WithSelector(labels).
		WithPorts(coreac.ServicePort().WithPort(80).WithTargetPort(intstr.FromInt32(8080))))
}

func (s settings) route() *routeac.RouteApplyConfiguration {
	return routeac.Route(name, s.namespace).WithSpec(routeac.RouteSpec().WithTo(routeac.RouteTargetReference().WithKind("Service").WithName(name)))
}
