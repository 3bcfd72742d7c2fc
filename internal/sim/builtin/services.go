package builtin

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

var protocols = []corev1.Protocol{corev1.ProtocolSCTP, corev1.ProtocolTCP, corev1.ProtocolUDP}

func hasNodePorts(spec *corev1.ServiceSpec) bool {
	return spec.Type == corev1.ServiceTypeNodePort || spec.Type == corev1.ServiceTypeLoadBalancer
}

func hasHealthCheckPort(spec *corev1.ServiceSpec) bool {
	return spec.Type == corev1.ServiceTypeLoadBalancer &&
		spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
}

func defaultService(spec *corev1.ServiceSpec) {
	fill(&spec.Type, corev1.ServiceTypeClusterIP)
	fill(&spec.SessionAffinity, corev1.ServiceAffinityNone)
	if spec.SessionAffinity == corev1.ServiceAffinityNone {
		spec.SessionAffinityConfig = nil
	} else {
		fillPointer(&spec.SessionAffinityConfig, corev1.SessionAffinityConfig{})
		fillPointer(&spec.SessionAffinityConfig.ClientIP, corev1.ClientIPConfig{})
		fillPointer(&spec.SessionAffinityConfig.ClientIP.TimeoutSeconds, corev1.DefaultClientIPServiceAffinitySeconds)
	}
	for port := range each(spec.Ports) {
		fill(&port.Protocol, corev1.ProtocolTCP)
		if port.TargetPort.IntVal == 0 && port.TargetPort.StrVal == "" {
			port.TargetPort = intstr.FromInt32(port.Port)
		}
	}
	if hasNodePorts(spec) || spec.Type == corev1.ServiceTypeClusterIP && len(spec.ExternalIPs) > 0 {
		fill(&spec.ExternalTrafficPolicy, corev1.ServiceExternalTrafficPolicyCluster)
	}
	if spec.Type != corev1.ServiceTypeExternalName {
		fillPointer(&spec.InternalTrafficPolicy, corev1.ServiceInternalTrafficPolicyCluster)
	}
	if spec.Type == corev1.ServiceTypeLoadBalancer {
		fillPointer(&spec.AllocateLoadBalancerNodePorts, true)
	}
}

// Allocator hands out cluster IPs and node ports.
type Allocator struct {
	// Used counts what has been handed out.
	Used int
}

// clusterIP returns an address that is reserved for benchmarks, so a reconciler that dials it reaches nobody.
func (a *Allocator) clusterIP() string {
	a.Used++
	return fmt.Sprintf("198.18.%d.%d", a.Used/256%256, a.Used%256)
}

func (a *Allocator) nodePort() int32 {
	const first, count = 30000, 2768
	a.Used++
	return int32(first + a.Used%count)
}

// keepAllocated gives an update what it leaves out of the address and the ports that the Service has.
// It takes away what a new type has no use for.
func keepAllocated(spec, old *corev1.ServiceSpec) {
	if spec.Type == corev1.ServiceTypeExternalName {
		if spec.ClusterIP == old.ClusterIP {
			spec.ClusterIP, spec.ClusterIPs = "", nil
		}
		spec.IPFamilies, spec.IPFamilyPolicy, spec.InternalTrafficPolicy = nil, nil, nil
	} else {
		fill(&spec.ClusterIP, old.ClusterIP)
		fill(&spec.IPFamilyPolicy, old.IPFamilyPolicy)
	}
	for port := range each(spec.Ports) {
		i := slices.IndexFunc(old.Ports, func(was corev1.ServicePort) bool { return was.Name == port.Name })
		switch {
		case hasNodePorts(old) && !hasNodePorts(spec):
			port.NodePort = 0
		case i >= 0:
			fill(&port.NodePort, old.Ports[i].NodePort)
		}
	}
	if hasHealthCheckPort(spec) {
		fill(&spec.HealthCheckNodePort, old.HealthCheckNodePort)
	} else {
		spec.HealthCheckNodePort = 0
	}
	if old.Type == corev1.ServiceTypeLoadBalancer && spec.Type != old.Type {
		spec.AllocateLoadBalancerNodePorts, spec.LoadBalancerClass = nil, nil
	}
	if !hasNodePorts(spec) && len(spec.ExternalIPs) == 0 {
		spec.ExternalTrafficPolicy = ""
	}
}

// allocate gives a Service the address and the ports that it lacks, as a cluster with only IPv4 does.
func allocate(spec *corev1.ServiceSpec, from *Allocator) {
	if spec.Type == corev1.ServiceTypeExternalName {
		return
	}
	if spec.ClusterIP == "" {
		spec.ClusterIP = from.clusterIP()
	}
	if len(spec.ClusterIPs) == 0 {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
	families, policy := []corev1.IPFamily{corev1.IPv4Protocol}, corev1.IPFamilyPolicySingleStack
	if spec.ClusterIP == corev1.ClusterIPNone && len(spec.Selector) == 0 {
		fillPointer(&spec.IPFamilyPolicy, corev1.IPFamilyPolicyRequireDualStack)
		if *spec.IPFamilyPolicy != policy {
			families = append(families, corev1.IPv6Protocol)
		}
	}
	fillPointer(&spec.IPFamilyPolicy, policy)
	if len(spec.IPFamilies) == 0 {
		spec.IPFamilies = families
	}
	for port := range each(spec.Ports) {
		if port.NodePort == 0 && hasNodePorts(spec) && ptr.Deref(spec.AllocateLoadBalancerNodePorts, true) {
			port.NodePort = from.nodePort()
		}
	}
	if spec.HealthCheckNodePort == 0 && hasHealthCheckPort(spec) {
		spec.HealthCheckNodePort = from.nodePort()
	}
}

func checkService(f *faults, spec *corev1.ServiceSpec) {
	oneOf(f, specPath.Child("type"), spec.Type, corev1.ServiceTypeClusterIP, corev1.ServiceTypeExternalName,
		corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeNodePort)
	f.add(metavalidation.ValidateLabels(spec.Selector, specPath.Child("selector"))...)
	switch {
	case spec.Type == corev1.ServiceTypeExternalName:
		f.require(spec.ExternalName != "", specPath.Child("externalName"))
		if spec.ClusterIP != "" {
			f.add(field.Forbidden(specPath.Child("clusterIPs"), "may not be set for ExternalName services"))
		}
	case spec.ClusterIP != corev1.ClusterIPNone:
		f.require(len(spec.Ports) > 0, specPath.Child("ports"))
	case hasNodePorts(spec):
		detail := "may not be set to 'None' for " + string(spec.Type) + " services"
		f.add(field.Invalid(specPath.Child("clusterIPs").Index(0), spec.ClusterIP, detail))
	}
	if spec.LoadBalancerClass != nil && spec.Type != corev1.ServiceTypeLoadBalancer {
		f.add(field.Forbidden(specPath.Child("loadBalancerClass"), "may only be used when `type` is 'LoadBalancer'"))
	}
	var names, numbers []string
	for i, port := range spec.Ports {
		at := specPath.Child("ports").Index(i)
		if port.Name != "" || len(spec.Ports) > 1 {
			f.name(at.Child("name"), port.Name, validation.IsDNS1123Label)
			f.unique(at.Child("name"), port.Name, &names)
		}
		f.port(at.Child("port"), port.Port)
		f.unique(at, fmt.Sprint(port.Port, "/", port.Protocol), &numbers)
		oneOf(f, at.Child("protocol"), port.Protocol, protocols...)
		if port.TargetPort.Type == intstr.String {
			f.name(at.Child("targetPort"), port.TargetPort.StrVal, validation.IsValidPortName)
		}
		if port.NodePort != 0 && spec.Type == corev1.ServiceTypeClusterIP {
			f.add(field.Forbidden(at.Child("nodePort"), "may not be used when `type` is 'ClusterIP'"))
		}
	}
}

func checkServiceUpdate(f *faults, spec, old *corev1.ServiceSpec) {
	if spec.ClusterIP != "" && old.ClusterIP != "" {
		f.immutable(specPath.Child("clusterIP"), spec.ClusterIP, old.ClusterIP)
	}
	if spec.Type == corev1.ServiceTypeLoadBalancer && old.Type == spec.Type {
		f.immutable(specPath.Child("loadBalancerClass"), spec.LoadBalancerClass, old.LoadBalancerClass)
	}
}
