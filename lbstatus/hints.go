package lbstatus

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/condkit/condkit/internal/text"
	"github.com/condkit/condkit/reasons"
)

// serviceHints name what can leave a Service waiting in silence.
func serviceHints(svc *corev1.Service, nodes []corev1.Node) []string {
	const awsType = "service.beta.kubernetes.io/aws-load-balancer-type"
	var hints []string
	if class := svc.Spec.LoadBalancerClass; class != nil && *class != "" {
		hints = append(hints, classHint("loadBalancerClass", *class))
	}
	if value := svc.Annotations[awsType]; value == "external" || value == "nlb-ip" {
		hints = append(hints, fmt.Sprintf("the annotation %s: %s leaves it to the AWS load balancer controller", awsType, value))
	}
	eligible := func(n corev1.Node) bool {
		value, labelled := n.Labels[corev1.LabelNodeExcludeBalancers]
		return !labelled || value == "false"
	}
	if len(nodes) > 0 && !slices.ContainsFunc(nodes, eligible) {
		hints = append(hints, "every node has the label "+corev1.LabelNodeExcludeBalancers)
	}
	return hints
}

func ingressHints(ing *networkingv1.Ingress) []string {
	class := ing.Annotations["kubernetes.io/ingress.class"]
	if name := ing.Spec.IngressClassName; name != nil {
		class = cmp.Or(class, *name)
	}
	if class == "" {
		return []string{"it names no ingress class"}
	}
	return []string{classHint("ingress class", class)}
}

func classHint(field, class string) string {
	return fmt.Sprintf("it needs a controller for %s %q", field, text.Bounded(class, maxLabel))
}

// addPods reports k3s's load balancer pods that have no node, once for each verdict of the scheduler.
func (b *balancer) addPods(pods []corev1.Pod) {
	stuck := map[string][]string{}
	for i := range pods {
		pod := &pods[i]
		if pod.DeletionTimestamp != nil || !b.servedBy(pod) {
			continue
		}
		for _, c := range pod.Status.Conditions {
			if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse && c.Reason != corev1.PodReasonSchedulingGated {
				verdict, _, _ := strings.Cut(tidy(c.Message), " preemption:")
				stuck[verdict] = append(stuck[verdict], pod.Name)
			}
		}
	}
	for verdict, names := range stuck {
		reason := reasons.Unschedulable
		if strings.Contains(verdict, "free ports") {
			reason = reasons.HostPortConflict
		}
		b.shown = append(b.shown, finding{reason, quote("no node for pod "+text.List(names, 1), verdict, "")})
	}
}

// servedBy goes by k3s's labels, or else by the name svclb-<service>[-<uid prefix>]-<random>.
func (b *balancer) servedBy(pod *corev1.Pod) bool {
	const label = "svccontroller.k3s.cattle.io/"
	if name, ok := pod.Labels[label+"svcname"]; ok {
		return name == b.meta.Name && cmp.Or(pod.Labels[label+"svcnamespace"], pod.Namespace) == b.meta.Namespace
	}
	rest, ok := strings.CutPrefix(pod.Name, "svclb-"+b.meta.Name+"-")
	uid, _, hasUID := strings.Cut(rest, "-")
	return ok && (!hasUID || len(uid) == 8 && strings.HasPrefix(string(b.meta.UID), uid))
}
