package routestatus

import (
	"cmp"
	"slices"
	"strings"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Admission is one router's acceptance of a Route.
type Admission struct {
	// RouterName selects the entry of status.ingress to write.
	RouterName string
	// CanonicalHostname is the router's own address, such as that of its load balancer.
	CanonicalHostname string
	// Now becomes the transition time if the Route was not admitted before. Zero means the wall clock.
	Now time.Time
	// Writer names the caller, to tell apart controllers that share a router name. It is optional.
	Writer string
	// WriterAnnotation is the key under which Writer is recorded. Empty means [DefaultWriterAnnotation].
	WriterAnnotation string
}

// Admit marks route as admitted by a router, and reports whether that changed it.
// An empty CanonicalHostname changes nothing. Other routers' entries and other
// conditions stay, and the transition time moves only with the status. The entry's
// host and wildcard policy are copied from the spec, if the spec has them.
//
// When it changes the status, Admit records the Writer in an annotation, or
// without one removes that annotation so that it blames nobody else. A write to
// the status subresource can drop annotations; package publish stores both.
func Admit(route *routev1.Route, a Admission) (changed bool) {
	a.CanonicalHostname = strings.TrimSpace(a.CanonicalHostname)
	if route == nil || a.CanonicalHostname == "" {
		return false
	}
	found := false
	for i := range route.Status.Ingress { // the schema lets a router name repeat
		if entry := &route.Status.Ingress[i]; entry.RouterName == a.RouterName {
			found = true
			changed = a.write(entry, &route.Spec) || changed
		}
	}
	if !found {
		entry := routev1.RouteIngress{RouterName: a.RouterName}
		changed = a.write(&entry, &route.Spec)
		route.Status.Ingress = append(route.Status.Ingress, entry)
	}
	// Only on a change, or two controllers that agree would fight over the annotation.
	if changed {
		recordWriter(route, cmp.Or(a.WriterAnnotation, DefaultWriterAnnotation), a.Writer)
	}
	return changed
}

func (a Admission) write(entry *routev1.RouteIngress, spec *routev1.RouteSpec) (changed bool) {
	host, policy := cmp.Or(spec.Host, entry.Host), cmp.Or(spec.WildcardPolicy, entry.WildcardPolicy)
	changed = entry.Host != host || entry.WildcardPolicy != policy || entry.RouterCanonicalHostname != a.CanonicalHostname
	entry.Host, entry.WildcardPolicy, entry.RouterCanonicalHostname = host, policy, a.CanonicalHostname

	c := admitted(entry)
	if c == nil {
		entry.Conditions = append(entry.Conditions, routev1.RouteIngressCondition{Type: routev1.RouteAdmitted})
		c = &entry.Conditions[len(entry.Conditions)-1]
	}
	if c.Status != corev1.ConditionTrue {
		*c = routev1.RouteIngressCondition{Type: routev1.RouteAdmitted, Status: corev1.ConditionTrue}
	}
	if c.LastTransitionTime.IsZero() {
		if a.Now.IsZero() {
			a.Now = time.Now()
		}
		c.LastTransitionTime = ptr.To(metav1.NewTime(a.Now.Truncate(time.Second)))
		changed = true
	}
	return changed
}

// Withdraw removes a router's entries from the status, and reports whether there were any.
// Call it when the router stops serving the Route: many readers take the first entry, whoever wrote it.
// Of a, it reads the router's name and the writer.
func Withdraw(route *routev1.Route, a Admission) (changed bool) {
	if route == nil {
		return false
	}
	isOwn := func(entry routev1.RouteIngress) bool { return entry.RouterName == a.RouterName }
	kept := slices.DeleteFunc(slices.Clone(route.Status.Ingress), isOwn)
	if len(kept) == len(route.Status.Ingress) {
		return false
	}
	route.Status.Ingress = kept
	recordWriter(route, cmp.Or(a.WriterAnnotation, DefaultWriterAnnotation), a.Writer)
	return true
}
