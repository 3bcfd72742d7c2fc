// Package workload says why a Deployment, StatefulSet, DaemonSet, ReplicaSet,
// Job, Pod or PersistentVolumeClaim is not ready, down to the container.
//
// [Check] judges the pods and events that you have. A [Collector] reads them
// from the API server, and only while they are needed.
//
// The object's own status decides whether it is healthy; pods and events only explain why not. Each pod is followed
// through its life (node, volumes, sandbox, image, start, probes) up to the first step that went wrong. The pod's
// status is preferred to its events, which expire. A fault's text leaves out what differs between replicas and
// between tries: restart counts, back-off times, container ids, and the pod's own name and address. Pods with equal
// faults are then counted together by [conditions.AggregateErrors].
//
// Say that web-b is in CrashLoopBackOff, and web-c has just been restarted and is ready for a moment. Both last
// ended with exit code 1, so both are listed under one fault, and the message is the same whichever of them is up.
//
// No clock is read: the latest time in any pod stands in for one. Time and memory are linear in the pods and
// events, which BenchmarkCheck measures.
package workload

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/diagnose/rollout"
	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/reasons"
)

// Check returns nil for a workload that is rolled out and available, a Job that
// is complete, a Pod that is ready or has succeeded, and a claim that is bound and has its size.
// Otherwise the error carries a reason and names the cause. Pods that are only
// starting give a reason of class Waiting, a fault in a pod one of class Failing,
// and a failed Job one of class Terminal.
//
// The object is typed or Unstructured. Check picks its pods by its selector, and
// the events that concern it, its pods and their claims, so both lists may hold
// others, in any order. Either may be nil; Check then says what it can without.
//
// The reason and message stay the same while the kubelet retries one fault.
func Check(obj metav1.Object, pods []corev1.Pod, events []corev1.Event) error {
	s, err := read(obj)
	if err != nil {
		return err
	}
	if s.statusErr == nil || s.deleting() {
		return s.statusErr
	}
	return s.explain(pods, indexEvents(s.GetNamespace(), events))
}

// subject is the object that is checked.
type subject struct {
	metav1.Object
	kind      string
	name      string                // "Deployment shop/web"
	selector  *metav1.LabelSelector // nil for a kind that has no pods
	status    rollout.Status        // of the kinds that roll out
	statusErr error                 // the verdict of the object's own status
}

func read(obj metav1.Object) (*subject, error) {
	s := &subject{kind: access.KindOf(obj)}
	s.name = s.kind
	if !access.IsNil(obj) {
		s.name = strings.TrimSpace(s.kind + " " + text.Qualified(obj.GetNamespace(), obj.GetName()))
	}
	var err error
	s.Object, err = rollout.Typed(obj, s.name)
	if err != nil {
		return nil, err
	}
	switch o := s.Object.(type) {
	case *appsv1.Deployment:
		return s.readRollout(o.Spec.Selector)
	case *appsv1.StatefulSet:
		return s.readRollout(o.Spec.Selector)
	case *appsv1.DaemonSet:
		return s.readRollout(o.Spec.Selector)
	case *appsv1.ReplicaSet:
		return s.readRollout(o.Spec.Selector)
	case *batchv1.Job:
		s.selector, s.statusErr = o.Spec.Selector, s.checkJob(o, surveyPods(s, nil, eventLog{}))
	case *corev1.Pod:
		s.statusErr = s.checkPod(o, eventLog{})
	case *corev1.PersistentVolumeClaim:
		s.statusErr = s.checkClaim(o, eventLog{})
	default:
		return nil, reasons.ObservationFailed.Errorf(
			"%s is not a Deployment, StatefulSet, DaemonSet, ReplicaSet, Job, Pod or PersistentVolumeClaim", s.name)
	}
	switch {
	case rollout.Blank(s.Object):
		return nil, reasons.NotFound.Errorf("%s does not exist", s.name)
	case s.deleting():
		s.statusErr = reasons.Deleting.Errorf("%s is being deleted", s.name)
	}
	return s, nil
}

func (s *subject) readRollout(selector *metav1.LabelSelector) (*subject, error) {
	var err error
	s.status, err = rollout.Read(s.Object, s.name)
	if err != nil {
		return nil, err
	}
	s.selector, s.statusErr = selector, s.status.Err()
	return s, nil
}

func (s *subject) deleting() bool { return s.GetDeletionTimestamp() != nil }

// explain looks for the cause behind the verdict of the object's own status.
func (s *subject) explain(pods []corev1.Pod, log eventLog) error {
	switch o := s.Object.(type) {
	case *corev1.Pod:
		return s.checkPod(o, log)
	case *corev1.PersistentVolumeClaim:
		return s.checkClaim(o, log)
	}
	own, err := s.ownPods(pods)
	if err != nil {
		return incomplete(s.statusErr, err)
	}
	survey := surveyPods(s, own, log)
	if job, ok := s.Object.(*batchv1.Job); ok {
		return survey.markSetUpFault(s.checkJob(job, survey))
	}
	verdict := survey.markSetUpFault(s.checkRollout(survey))
	return dated(verdict, survey.live)
}

// incomplete adds to a verdict why it may lack the cause. The verdict keeps its reason.
func incomplete(verdict, why error) error {
	return reasons.Of(verdict).Wrap(fmt.Errorf("%w; %w", verdict, why))
}
