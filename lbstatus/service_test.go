package lbstatus_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/lbstatus"
	"github.com/condkit/condkit/reasons"
)

const (
	plain  = "Service demo/web has no ingress entries (created 2025-03-01T10:00:00Z)"
	marked = "Service demo/web (uid u1) has no ingress entries (created 2025-03-01T10:00:00Z)"
	silent = marked + "; no controller has reported on it, so it may still be provisioning"
)

func requireDiagnosis(t *testing.T, err error, reason reasons.Reason, message string) {
	t.Helper()
	require.Equal(t, reason, reasons.Of(err), "%v", err)
	if reason != reasons.AsExpected {
		require.EqualError(t, err, message)
	}
}

func TestCheckTellsStatesApart(t *testing.T) {
	type entry = corev1.LoadBalancerIngress
	ready := entry{IP: "192.0.2.20"}
	edited := func(edit func(*corev1.Service), entries ...entry) *corev1.Service {
		return ptr.To(with(*service(entries...), edit))
	}
	condition := func(kind string, status metav1.ConditionStatus, reason, message string) func(*corev1.Service) {
		return func(s *corev1.Service) {
			s.Status.Conditions = []metav1.Condition{{Type: kind, Status: status, Reason: reason, Message: message}}
		}
	}
	for name, tc := range map[string]struct {
		svc     *corev1.Service
		reason  reasons.Reason
		message string
	}{
		"no Service": {nil, reasons.ServiceNotFound, "the Service does not exist"},
		"wrong type": {edited(func(s *corev1.Service) { s.Spec.Type = "NodePort" }), reasons.WrongServiceType,
			"Service demo/web has type NodePort, not LoadBalancer"},
		"default type": {edited(func(s *corev1.Service) { s.Spec.Type = "" }), reasons.WrongServiceType,
			"Service demo/web has type ClusterIP, not LoadBalancer"},
		"deleted, address still there": {edited(func(s *corev1.Service) {
			s.DeletionTimestamp, s.Finalizers = ptr.To(after(60)), []string{"service.k8s.aws/resources"}
		}, ready), reasons.Deleting, "Service demo/web is being deleted (since 2025-03-01T10:01:00Z), held by service.k8s.aws/resources"},
		"no entries": {service(), reasons.LoadBalancerPending, silent},
		"empty entry": {service(entry{}), reasons.LoadBalancerAddressMissing,
			"Service demo/web (uid u1) has an ingress entry with no host name or IP"},
		"zero addresses": {service(entry{IP: "0.0.0.0"}, entry{IP: "::"}), reasons.LoadBalancerAddressMissing,
			"Service demo/web (uid u1) has 2 ingress entries with no host name or IP"},
		"ready":                    {service(ready), reasons.AsExpected, ""},
		"ready after an empty one": {service(entry{}, ready), reasons.AsExpected, ""},
		"empty port error":         {service(entry{IP: "192.0.2.20", Ports: []corev1.PortStatus{{Port: 80, Error: ptr.To("")}}}), reasons.AsExpected, ""},
		"port errors": {service(entry{IP: "192.0.2.20", Ports: []corev1.PortStatus{
			{Port: 80}, {Port: 53, Protocol: "UDP", Error: ptr.To("100% unsupported")}, {Port: 443, Error: ptr.To("NoCertificate")},
		}}), reasons.LoadBalancerPortsError, "Service demo/web cannot serve some ports: 443/TCP (NoCertificate), 53/UDP (100% unsupported)"},
		"port error without an address": {service(entry{Ports: []corev1.PortStatus{{Port: 80, Error: ptr.To("Taken")}}}), reasons.LoadBalancerPortsError,
			"Service demo/web cannot serve some ports: 80/TCP (Taken); it has an ingress entry with no host name or IP"},
		"ports condition": {edited(condition("LoadBalancerPortsError", "True", "LoadBalancerMixedProtocolNotSupported", "TCP and UDP"), ready),
			reasons.LoadBalancerPortsError, "Service demo/web cannot serve some ports: LoadBalancerMixedProtocolNotSupported: TCP and UDP"},
		"ports condition cleared": {edited(condition("LoadBalancerPortsError", "False", "", ""), ready), reasons.AsExpected, ""},
		"cilium without a pool": {edited(condition("cilium.io/IPAMRequestSatisfied", "False", "no_pool", "No pool exists with a CIDR containing '192.0.2.30'")),
			reasons.AddressUnavailable, plain + "; cilium.io/IPAMRequestSatisfied=False no_pool: No pool exists with a CIDR containing '192.0.2.30'"},
		"older cilium, address taken": {edited(condition("io.cilium/lb-ipam-request-satisfied", "False", "already_allocated", "")),
			reasons.AddressConflict, plain + "; io.cilium/lb-ipam-request-satisfied=False already_allocated"},
		"cilium satisfied": {edited(condition("cilium.io/IPAMRequestSatisfied", "True", "satisfied", "")), reasons.LoadBalancerPending, silent},
		"another controller fails": {edited(condition("example.com/SyncFailed", "True", "QuotaExceeded", "9 of 9")),
			reasons.QuotaExceeded, plain + "; example.com/SyncFailed=True QuotaExceeded: 9 of 9"},
		"another controller works": {edited(condition("ProxyReady", "False", "ProxyPending", "starting")),
			reasons.LoadBalancerProvisioning, plain + "; ProxyReady=False ProxyPending: starting"},
		"condition of unknown polarity": {edited(condition("Draining", "False", "No", "")), reasons.LoadBalancerPending, silent},
		"class": {edited(func(s *corev1.Service) { s.Spec.LoadBalancerClass = ptr.To("service.k8s.aws/nlb") }),
			reasons.LoadBalancerPending, silent + `; it needs a controller for loadBalancerClass "service.k8s.aws/nlb"`},
		"annotation": {edited(func(s *corev1.Service) {
			s.Annotations = map[string]string{"service.beta.kubernetes.io/aws-load-balancer-type": "external"}
		}), reasons.LoadBalancerPending,
			silent + "; the annotation service.beta.kubernetes.io/aws-load-balancer-type: external leaves it to the AWS load balancer controller, which ignores it unless service.beta.kubernetes.io/aws-load-balancer-nlb-target-type is ip or instance"},
	} {
		t.Run(name, func(t *testing.T) {
			requireDiagnosis(t, lbstatus.Check(tc.svc, nil), tc.reason, tc.message)
		})
	}
}

func TestConditionsOutrankEventsInAnyOrder(t *testing.T) {
	svc := service()
	svc.Status.Conditions = []metav1.Condition{
		{Type: "AReady", Status: "False", Reason: "Odd"},
		{Type: "cilium.io/IPAMRequestSatisfied", Status: "False", Reason: "out_of_ips"},
		{Type: "AReady", Status: "False", Reason: "Odd"},
	}
	for range 2 {
		requireDiagnosis(t, lbstatus.Check(svc, []corev1.Event{warning(1, "Failed", "AccessDenied")}), reasons.AddressUnavailable,
			plain+"; cilium.io/IPAMRequestSatisfied=False out_of_ips; AReady=False Odd; Failed: AccessDenied")
		svc.Status.Conditions = slices.Concat(svc.Status.Conditions[1:], svc.Status.Conditions[:1])
	}
}

func TestAddress(t *testing.T) {
	type entry = corev1.LoadBalancerIngress
	assert.Empty(t, lbstatus.Address(nil))
	assert.Empty(t, lbstatus.Address(service(entry{}, entry{IP: "0.0.0.0"})))
	assert.Equal(t, "2001:db8::1", lbstatus.Address(service(entry{}, entry{IP: "2001:db8::1"}, entry{IP: "192.0.2.1"})))
	assert.Equal(t, "lb.example.com", lbstatus.Address(service(entry{IP: "192.0.2.1", Hostname: "lb.example.com"})))
}

func TestReadyCostsNoAllocation(t *testing.T) {
	svc := service(corev1.LoadBalancerIngress{Hostname: "lb.example.com"})
	events := []corev1.Event{warning(1, "SyncLoadBalancerFailed", "old news")}
	assert.Zero(t, testing.AllocsPerRun(10, func() { _ = lbstatus.Check(svc, events) }))
}

func TestIngressGetsTheSameDiagnosis(t *testing.T) {
	const lead = "Ingress demo/web (uid u1) has no ingress entries (created 2025-03-01T10:00:00Z); "
	requireDiagnosis(t, lbstatus.CheckIngress(nil, nil), reasons.NotFound, "the Ingress does not exist")
	assert.Empty(t, lbstatus.IngressAddress(nil))

	ing := &networkingv1.Ingress{ObjectMeta: service().ObjectMeta}
	const nothing = lead + "no controller has reported on it, so it may still be provisioning; "
	requireDiagnosis(t, lbstatus.CheckIngress(ing, nil), reasons.LoadBalancerPending, nothing+"it names no ingress class")
	ing.Spec.IngressClassName = ptr.To("alb")
	requireDiagnosis(t, lbstatus.CheckIngress(ing, nil), reasons.LoadBalancerPending, nothing+`it needs a controller for ingress class "alb"`)

	events := []corev1.Event{warning(1, "FailedBuildModel", "Failed build model due to no certificate found for host: a.example.com")}
	requireDiagnosis(t, lbstatus.CheckIngress(ing, events), reasons.LoadBalancerMisconfigured, lead+"FailedBuildModel: "+events[0].Message)

	ing.Status.LoadBalancer.Ingress = []networkingv1.IngressLoadBalancerIngress{{}, {Hostname: "alb.example.com"}}
	require.NoError(t, lbstatus.CheckIngress(ing, events))
	assert.Equal(t, "alb.example.com", lbstatus.IngressAddress(ing))

	ing.Status.LoadBalancer.Ingress[1].Ports = []networkingv1.IngressPortStatus{{Port: 443, Error: ptr.To("NoCertificate")}}
	requireDiagnosis(t, lbstatus.CheckIngress(ing, events), reasons.LoadBalancerPortsError, "Ingress demo/web cannot serve some ports: 443/TCP (NoCertificate)")
}
