package workload

import (
	"cmp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/reasons"
)

func (s *subject) checkClaim(claim *corev1.PersistentVolumeClaim, log eventLog) error {
	switch claim.Status.Phase {
	case corev1.ClaimBound:
		return s.checkResize(claim, log.about(s.kind, claim.Name, claim.UID))
	case corev1.ClaimLost:
		return reasons.ClaimLost.Errorf("%s has lost its volume %q", s.name, claim.Spec.VolumeName)
	}
	// Once the events expire, the mark lets a Merger keep the cause that it stored for this very claim.
	unbound := s.name + " " + text.UIDMark(string(claim.UID)) + " is not bound"
	f := bindingFault(log.about(s.kind, claim.Name, claim.UID))
	return cmp.Or(f.reason, reasons.ClaimPending).Errorf("%s", because(unbound, f.message))
}

// bindingFault says why a claim is not bound, as far as its events show.
func bindingFault(events history) fault {
	if e := events.withReason("ProvisioningSucceeded").newest(); e != nil {
		events = events.after(e)
		if len(events) == 0 {
			return fault{reasons.Pending, "its volume has been created"}
		}
	}
	progress := events.withReason("Provisioning", "ExternalProvisioning", "WaitForFirstConsumer", "WaitForPodScheduled").newest()
	// A provisioner announces every retry, so a newer sign of progress does not end its failure.
	// It does show that a storage class that was missing now exists.
	failures := events.withReason("ProvisioningFailed")
	noClass := func(e *corev1.Event) bool { return strings.HasPrefix(messageOf(e), "storageclass.storage.k8s.io ") }
	if e := failures.newest(); e != nil && noClass(e) {
		failures = failures.notBefore(progress)
	}
	if e := failures.prevailing(); e != nil {
		return fault{reasons.ProvisioningFailed, quote(messageOf(e))}
	}
	if e := events.withReason("FailedBinding", "VolumeMismatch").notBefore(progress).newest(); e != nil {
		return fault{reasons.FailedBinding, quote(messageOf(e))}
	}
	switch {
	case progress == nil:
		return fault{}
	case len(events.withReason("Provisioning", "ExternalProvisioning")) > 0:
		return fault{reasons.Pending, "waiting for its volume to be created"}
	default:
		return fault{reasons.Pending, "waiting for first consumer to be scheduled"}
	}
}

func (p *pod) claimNames() (names []string) {
	for i := range p.Spec.Volumes {
		switch v := &p.Spec.Volumes[i]; {
		case v.PersistentVolumeClaim != nil:
			names = append(names, v.PersistentVolumeClaim.ClaimName)
		case v.Ephemeral != nil:
			names = append(names, p.Name+"-"+v.Name)
		}
	}
	return names
}

// claimFault returns the worst that events say of the pod's claims.
func (p *pod) claimFault() fault {
	var wait fault
	for _, name := range p.claimNames() {
		if !p.survey.log.covers(claimKind, name) {
			wait = cmp.Or(wait, fault{reasons.Pending, "waiting for its claims"})
			continue
		}
		f := remember(p.survey.claims, name, func(name string) fault {
			return bindingFault(p.survey.log.about(claimKind, name, ""))
		})
		if !f.found() {
			continue
		}
		f.message = because("claim "+strconv.Quote(name)+" is not bound", f.message)
		if f.failing() {
			return f
		}
		wait = cmp.Or(wait, f)
	}
	return wait
}
