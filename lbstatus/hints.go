package lbstatus

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/internal/diagnose/scheduler"
	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/reasons"
)

// serviceHints name what can leave a Service waiting in silence.
func serviceHints(svc *corev1.Service, nodes []corev1.Node) []string {
	var hints []string
	class := ptr.Deref(svc.Spec.LoadBalancerClass, "")
	if class != "" {
		hints = append(hints, classHint("loadBalancerClass", class))
	}
	if hint := awsHint(svc.Annotations, class); hint != "" {
		hints = append(hints, hint)
	}
	if len(nodes) > 0 && !slices.ContainsFunc(nodes, takesTraffic) {
		hints = append(hints, "every node has the label "+corev1.LabelNodeExcludeBalancers)
	}
	return hints
}

// awsHint explains the annotation that makes AWS's cloud provider pass over a Service.
func awsHint(annotations map[string]string, class string) string {
	const (
		typeKey   = "service.beta.kubernetes.io/aws-load-balancer-type"
		targetKey = "service.beta.kubernetes.io/aws-load-balancer-nlb-target-type"
	)
	value := annotations[typeKey]
	if value != "external" && value != "nlb-ip" {
		return ""
	}
	hint := fmt.Sprintf("the annotation %s: %s leaves it to the AWS load balancer controller", typeKey, value)
	hasTarget := annotations[targetKey] == "ip" || annotations[targetKey] == "instance"
	if value == "external" && class == "" && !hasTarget {
		hint += ", which ignores it unless " + targetKey + " is ip or instance"
	}
	return hint
}

// takesTraffic reads the label as k8s.io/cloud-provider does: any value but a false one excludes the node.
func takesTraffic(n corev1.Node) bool {
	value, labelled := n.Labels[corev1.LabelNodeExcludeBalancers]
	if !labelled {
		return true
	}
	excluded, err := strconv.ParseBool(value)
	return err == nil && !excluded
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
	return fmt.Sprintf("it needs a controller for %s %q", field, redact.Bounded(class, maxLabel))
}

// addPods reports k3s's load balancer pods that have no node, once for each verdict of the scheduler.
func (b *balancer) addPods(pods []corev1.Pod) {
	var own []*corev1.Pod
	for i := range pods {
		if b.servedBy(&pods[i]) {
			own = append(own, &pods[i])
		}
	}
	for _, g := range scheduler.Unplaced(own) {
		if g.Reason == reasons.Pending {
			continue
		}
		names := make([]string, len(g.Pods))
		for i, pod := range g.Pods {
			names[i] = pod.Name
		}
		verdict, _, _ := strings.Cut(tidy(g.Verbatim), " preemption:")
		label := "no node for pod " + redact.List(names, 1)
		b.fromObjects = append(b.fromObjects, finding{reason: g.Reason, text: quote(label, verdict, "")})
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
	if !ok || !hasUID {
		return ok
	}
	return len(uid) == 8 && strings.HasPrefix(string(b.meta.UID), uid)
}
