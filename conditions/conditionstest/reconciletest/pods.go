package reconciletest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/sim/fakeapi"
)

// RollOut plays the controllers of workloads in a simulated cluster. It gives each Deployment, StatefulSet and
// DaemonSet ready pods, and completes each Job, unless that is paused or suspended.
// A Deployment owns its pods directly, and a StatefulSet's pods get bound claims.
// Old pods are replaced even under OnDelete or a partition, as if an administrator had seen to that.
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
func checkPods(a *audit) {
	for _, r := range workloadsOf(a.creation) {
		a.play(trial{during: " while " + r.target() + " has no pods"}, func(s *scenario) { checkLostPods(s, r) })
		a.play(trial{during: " while a pod of " + r.target() + " is replaced"}, func(s *scenario) {
			checkReplacedPod(s, r)
		})
	}
}

// workloadsOf returns the children that have ready pods at the end of b.
func workloadsOf(b *baseline) (workloads []Request) {
	for _, child := range b.end.cluster {
		if r := requestFor(child); fakeapi.Serves(child) && (b.creates(r) || owns(b.normal.settled, child)) {
			workloads = append(workloads, r)
		}
	}
	return workloads
}

// losePods settles the reconciler, calls lose, and lets d pass. The other controllers stand still until restore
// is called, or they would bring the pods back. It returns nil if the workload has no pods to lose.
func losePods(s *scenario, workload Request, lose func(fakeapi.Request) func(), d time.Duration) (restore func()) {
	// No more time passes than must, because a reconciler may measure a grace period from a wall-clock stamp.
	s.boot(byChange)
	s.advance(s.audit.creation.restsAfter, never)
	if obj := s.find(workload); obj == nil || !fakeapi.Serves(obj) {
		return nil
	}
	others := s.setup.OtherControllers
	s.setup.OtherControllers = nil
	var bringBack func()
	s.edit(func() { bringBack = lose(fakeapi.Request(workload)) })
	s.advance(d, never)
	s.checkLoop()
	return func() {
		s.setup.OtherControllers = others
		s.edit(bringBack)
		s.resumeLoop()
	}
}

func checkLostPods(s *scenario, workload Request) {
	n := &s.audit.creation.normal
	restore := losePods(s, workload, s.server.LoseAllPods, outage)
	if restore == nil {
		return
	}
	lost := fmt.Sprintf("%s had no pods for %s", workload.target(), tenMinutes)
	if claim := n.stillAllWell(s.stored()); claim != "" {
		s.report(failure{
			check:   ShowsLostPods,
			request: workload,
			problem: fmt.Sprintf("%s, and the status still says that all is well: %s", lost, claim),
			fix: "Judge the workload on every pass, as workload.Check does, and not only until it is first ready. " +
				"If the object works without it, or is judged by a fake that the audit cannot reach, " +
				"excuse it in Setup.Excuse.",
		})
	}
	restore()
	left := s.await(func() string { return n.leftOver(s.stored()) })
	if left != "" {
		s.report(failure{
			check:   Recovers,
			request: workload,
			problem: fmt.Sprintf("%s, and %s after they came back, %s", lost, anHour, left),
			fix:     resetOnSuccess,
		})
	}
}

func checkReplacedPod(s *scenario, workload Request) {
	usual := statesOf(s.audit.creation.normal.settled)
	s.listen(func(pass) {
		if s.setup.OtherControllers != nil { // the pod is there
			return
		}
		for _, now := range without(statesOf(s.stored()), usual) {
			if now.value == "True" && (now.name == "Degraded" || now.name == "Stalled") {
				s.report(failure{
					check:   ToleratesReplacedPod,
					request: workload,
					problem: fmt.Sprintf("a pod of %s was replaced within a minute, and %s turned True",
						workload.target(), now.name),
					fix: "Every drain of a node replaces pods. Show that in Ready, Available or Progressing, " +
						"and give the alarm a grace period of a minute or more, as merge.Rollup.Grace does.",
				})
			}
		}
	})
	losePods(s, workload, s.server.ReplacePod, replacement)
}
