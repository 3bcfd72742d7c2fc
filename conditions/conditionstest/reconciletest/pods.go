package reconciletest

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/sim/fakeapi"
	"github.com/condkit/condkit/internal/sim/golden"
)

// RollOut plays the controllers of workloads in a simulated cluster. It gives each Deployment, StatefulSet and DaemonSet
// ready pods, and completes each Job, unless that is paused or suspended. A Deployment owns its pods directly.
//
// [Audit] uses it when Setup.OtherControllers is nil. Set it there for a timeline, call it from a function that plays
// more controllers, or pass it to [Timeline.Edit]. c must be the client that those are given.
func RollOut(_ context.Context, c client.Client) error {
	server := fakeapi.ServerOf(c)
	if server == nil {
		return errors.New("RollOut needs the client that Setup.OtherControllers or Timeline.Edit is given")
	}
	server.RollOut()
	return nil
}

// replacement is how long a new pod takes to get ready. It stays clear of a grace period of exactly a minute.
const replacement = 55 * time.Second

// checkPods takes pods away from each workload that the reconciler has created or that the object owns.
func (a *audit) checkPods() {
	for _, child := range a.cluster {
		r := requestFor(child)
		creates := func(write fakeapi.Change) bool { return write.Before == nil && requestFor(write.After) == r }
		owns := func(ref metav1.OwnerReference) bool { return ref.UID == a.normal.settled.GetUID() }
		if !fakeapi.Serves(child) || !slices.ContainsFunc(a.writes, creates) && !slices.ContainsFunc(child.GetOwnerReferences(), owns) {
			continue
		}
		a.scenario(trial{during: " while " + r.target() + " has no pods"}, func(c *controller) { a.checkLostPods(c, r) })
		a.scenario(trial{during: " while a pod of " + r.target() + " is replaced"}, func(c *controller) { a.checkReplacedPod(c, r) })
	}
}

// losePods settles the reconciler, calls lose, and lets d pass. The other controllers stand still until restore is called,
// or they would bring the pods back. It returns nil if the workload has no pods to lose.
func (a *audit) losePods(c *controller, workload Request, lose func(fakeapi.Request) func(), d time.Duration) (restore func()) {
	// No more time passes than must, because a reconciler may measure a grace period from a wall-clock stamp.
	c.boot(byChange)
	c.advance(a.restsAfter, never)
	if obj := c.server.Stored(fakeapi.Request(workload)); obj == nil || !fakeapi.Serves(obj) {
		return nil
	}
	others, bringBack := c.setup.OtherControllers, func() {}
	c.setup.OtherControllers = nil
	c.edit(func() { bringBack = lose(fakeapi.Request(workload)) })
	c.advance(d, never)
	a.checkLoop(c)
	return func() {
		c.setup.OtherControllers = others
		c.edit(bringBack)
		c.resumeLoop()
	}
}

func (a *audit) checkLostPods(c *controller, workload Request) {
	restore := a.losePods(c, workload, c.server.LoseAllPods, outage)
	if restore == nil {
		return
	}
	lost := fmt.Sprintf("%s had no pods for %s", workload.target(), golden.Duration(outage))
	if claim := a.normal.stillAllWell(c.stored()); claim != "" {
		a.report(c, failure{
			check: ShowsLostPods, request: workload, problem: fmt.Sprintf("%s, and the status still says that all is well: %s", lost, claim),
			fix: "Judge the workload on every pass, as workload.Check does, and not only until it is first ready. " +
				"If the object works without it, or is judged by a fake that the audit cannot reach, excuse it in Setup.Excuse.",
		})
	}
	restore()
	c.advance(patience, func() bool { return a.normal.leftOver(c.stored()) == "" })
	if left := a.normal.leftOver(c.stored()); left != "" {
		a.report(c, failure{
			check: Recovers, request: workload, fix: resetOnSuccess,
			problem: fmt.Sprintf("%s, and %s after they came back, %s", lost, golden.Duration(patience), left),
		})
	}
}

func (a *audit) checkReplacedPod(c *controller, workload Request) {
	c.listen(func(pass) {
		if c.setup.OtherControllers != nil { // the pod is there
			return
		}
		for _, now := range conditionsOf(c.stored()) {
			isAlarm := now.value == "True" && (now.name == "Degraded" || now.name == "Stalled")
			if isAlarm && !slices.ContainsFunc(conditionsOf(a.normal.settled), func(usual condition) bool { return usual.state == now.state }) {
				a.report(c, failure{
					check: ToleratesReplacedPod, request: workload,
					problem: fmt.Sprintf("a pod of %s was replaced within a minute, and %s turned True", workload.target(), now.name),
					fix: "Every drain of a node replaces pods. Show that in Ready, Available or Progressing, and give the alarm " +
						"a grace period of a minute or more, as merge.Rollup.Grace does.",
				})
			}
		}
	})
	a.losePods(c, workload, c.server.ReplacePod, replacement)
}

var (
	// A condition such as Synced says only that the children were written, so it claims nothing about their pods.
	healthName  = regexp.MustCompile(`(?i)(ready|available|healthy|running)$`)
	healthPhase = regexp.MustCompile(`(?i)^(ready|available|healthy|running|active|online|up|ok|green|serving)$`)
)

// healthClaims returns what in a status says that the object works.
func healthClaims(obj *unstructured.Unstructured) (claims []state) {
	for _, c := range conditionsOf(obj) {
		if c.value == "True" && healthName.MatchString(c.name) {
			claims = append(claims, c.state)
		}
	}
	walk("status", statusOf(obj), func(path string, value any) {
		if text, _ := value.(string); !isInCondition(path) && (healthPhase.MatchString(text) || value == true && healthName.MatchString(path)) {
			claims = append(claims, state{path, fmt.Sprint(value)})
		}
	})
	return claims
}

// stillAllWell returns a claim of health that obj shares with the settled object, if it has withdrawn none and adds no doubt.
func (n *normal) stillAllWell(obj *unstructured.Unstructured) string {
	claims, usual := healthClaims(obj), conditionsOf(n.settled)
	isNew := func(c condition) bool {
		return !slices.ContainsFunc(usual, func(was condition) bool { return was.state == c.state })
	}
	if len(claims) == 0 || n.waits(n.settled) || len(claims) < len(healthClaims(n.settled)) || slices.ContainsFunc(conditionsOf(obj), isNew) || n.leftOver(obj) != "" {
		return ""
	}
	// Of SecretReady and Ready, the shorter name is the claim about the whole.
	claim := slices.MinFunc(claims, func(a, b state) int { return len(a.name) - len(b.name) })
	return claim.name + " is " + claim.value
}
