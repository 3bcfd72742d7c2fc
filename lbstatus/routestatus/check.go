// Package routestatus reads and writes the admission of an OpenShift Route.
//
// [Check] says why a Route is not served and who last wrote its status.
// [Address] says where it is served.
// [Admit] writes one router's entry, and never blanks a known host name. [Withdraw] removes it.
//
// The tests use openshift/api's Route CRD, not OpenShift's own API server.
package routestatus

import (
	"cmp"
	"slices"
	"strings"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/reasons"
)

// Bounds on a message. The Route schema sets none on what a router writes.
const (
	maxRouters = 5
	maxName    = 320
	maxQuote   = 1024
)

// Check returns nil if any router has admitted route and given a canonical host
// name. It is [Checker.Check] with defaults.
func Check(route *routev1.Route) error {
	return Checker{}.Check(route)
}

// Address returns the canonical host name of the first router that has admitted
// route and given one, or "". It is [Checker.Address] with defaults.
func Address(route *routev1.Route) string {
	return Checker{}.Address(route)
}

// Checker checks Routes. The zero value accepts any router.
type Checker struct {
	// RouterName is the one router whose verdict counts. Empty means any.
	RouterName string
	// WriterAnnotation is the key that is passed to [LastWriter].
	WriterAnnotation string
}

// Check returns nil if a router has admitted route and given a canonical host
// name. Otherwise the error says what each router reports and names the last
// writer of the status. Its reason is the first of these that applies:
//
//   - RouteHostnameMissing: a router admitted it without a canonical host name
//   - HostAlreadyClaimed, RouteRejected: a router refused it
//   - RoutePending: no router has decided
//
// A nil route is NotFound.
func (c Checker) Check(route *routev1.Route) error {
	if route == nil {
		return reasons.NotFound.Errorf("the Route does not exist")
	}
	if c.Address(route) != "" {
		return nil
	}
	reason, message := c.explain(route)
	if writer := LastWriter(route, c.WriterAnnotation); writer != "" {
		message += "; last status writer: " + redact.Line(writer, maxName)
	}
	return reason.Errorf("%s: %s", describe(route), message)
}

// Address returns the canonical host name of the first router that has admitted
// route and given one: the name that DNS for the Route's host should point to.
// It is "" exactly when [Checker.Check] returns an error.
func (c Checker) Address(route *routev1.Route) string {
	if route == nil {
		return ""
	}
	for i := range route.Status.Ingress {
		if entry := &route.Status.Ingress[i]; c.counts(entry) && served(entry) {
			return strings.TrimSpace(entry.RouterCanonicalHostname)
		}
	}
	return ""
}

func (c Checker) counts(entry *routev1.RouteIngress) bool {
	return c.RouterName == "" || c.RouterName == entry.RouterName
}

func served(entry *routev1.RouteIngress) bool {
	c := admitted(entry)
	return c != nil && c.Status == corev1.ConditionTrue && strings.TrimSpace(entry.RouterCanonicalHostname) != ""
}

func admitted(entry *routev1.RouteIngress) *routev1.RouteIngressCondition {
	for i := range entry.Conditions {
		if entry.Conditions[i].Type == routev1.RouteAdmitted {
			return &entry.Conditions[i]
		}
	}
	return nil
}

type finding struct {
	reason  reasons.Reason
	message string
}

// precedence puts an admission first, because one router is enough to serve a Route.
var precedence = []reasons.Reason{
	reasons.RouteHostnameMissing, reasons.HostAlreadyClaimed, reasons.RouteRejected, reasons.RoutePending,
}

func (c Checker) explain(route *routev1.Route) (reasons.Reason, string) {
	var findings []finding
	var others []string
	for i := range route.Status.Ingress {
		if entry := &route.Status.Ingress[i]; c.counts(entry) {
			findings = append(findings, judge(entry))
		} else {
			others = append(others, router(entry.RouterName))
		}
	}
	if len(findings) == 0 {
		return reasons.RoutePending, c.describePending(route, others)
	}
	slices.SortFunc(findings, func(a, b finding) int {
		return cmp.Or(slices.Index(precedence, a.reason)-slices.Index(precedence, b.reason), cmp.Compare(a.message, b.message))
	})
	findings = slices.Compact(findings)
	var parts []string
	for _, f := range findings[:min(len(findings), maxRouters)] {
		parts = append(parts, f.message)
	}
	return findings[0].reason, strings.Join(text.AndMore(parts, len(findings), ""), "; ")
}

func (c Checker) describePending(route *routev1.Route, others []string) string {
	message := "no ingress status"
	if c.RouterName != "" {
		message += " from " + router(c.RouterName)
	}
	if created := route.CreationTimestamp; !created.IsZero() {
		message += " since its creation at " + created.UTC().Format(time.RFC3339)
	}
	if len(others) > 0 {
		message += ", only from " + redact.List(others, maxRouters)
	}
	return message
}

// judge explains an entry that does not serve the Route.
func judge(entry *routev1.RouteIngress) finding {
	who := router(entry.RouterName)
	c := cmp.Or(admitted(entry), &routev1.RouteIngressCondition{})
	switch {
	case c.Status == corev1.ConditionTrue:
		return finding{reasons.RouteHostnameMissing, "admitted by " + who + " without a canonical host name"}
	case c.Status != corev1.ConditionFalse:
		return finding{reasons.RoutePending, who + " has not decided" + why(c)}
	case c.Reason == string(reasons.HostAlreadyClaimed):
		return finding{reasons.HostAlreadyClaimed, "rejected by " + who + why(c)}
	default:
		return finding{reasons.RouteRejected, "rejected by " + who + cmp.Or(why(c), ", which gave no reason")}
	}
}

func why(c *routev1.RouteIngressCondition) string {
	var s string
	if reason := redact.Line(c.Reason, maxName); reason != "" {
		s += " (" + reason + ")"
	}
	if message := redact.Line(c.Message, maxQuote); message != "" {
		s += ": " + message
	}
	return s
}

func router(name string) string {
	if name == "" {
		return "an unnamed router"
	}
	return `router "` + redact.Line(name, maxName) + `"`
}

func describe(route *routev1.Route) string {
	s := strings.TrimSpace("Route " + redact.Line(text.Qualified(route.Namespace, route.Name), maxName))
	if route.Spec.Host != "" {
		s += " for " + redact.Line(route.Spec.Host, maxName)
	}
	return s
}
