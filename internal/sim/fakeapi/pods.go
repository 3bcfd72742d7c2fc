package fakeapi

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/condkit/condkit/internal/object/jsontree"
)

var podKind = schema.GroupVersionKind{Version: "v1", Kind: "Pod"}

// podState is how far a pod has got.
type podState int

const (
	unschedulable podState = iota
	starting
	running
	succeeded
)

// runPods gives w the pods that it asks for, unless someone else has given it some.
func (s *Server) runPods(w workload) {
	own, foreign := s.podsOf(w)
	if len(foreign) > 0 {
		return
	}
	wanted, state := w.pods(), running
	if w.GetKind() == "Job" {
		state = succeeded
	}
	for _, pod := range own {
		i := slices.IndexFunc(wanted, func(other *unstructured.Unstructured) bool {
			return other.GetName() == pod.GetName() && at(other, "metadata", "labels", w.revisionLabel()) == at(pod, "metadata", "labels", w.revisionLabel())
		})
		if i < 0 {
			s.remove(byCluster("delete", pod), pod)
		} else {
			wanted = slices.Delete(wanted, i, i+1)
		}
	}
	for _, pod := range wanted {
		s.addPod(w, pod, state)
	}
}

// podsOf returns the pods that this server has made for w, and those of others that its selector matches.
func (s *Server) podsOf(w workload) (own, foreign []*unstructured.Unstructured) {
	name := keyOf(w.Unstructured)
	own = s.sorted(func(k key) bool { return k.kind == podKind.GroupKind() && s.madeFor[k] == name })
	foreign = s.sorted(func(k key) bool {
		return k.kind == podKind.GroupKind() && k.Namespace == name.Namespace && s.madeFor[k] == key{} && w.selects(s.objects[k])
	})
	return own, foreign
}

func (w workload) selects(pod *unstructured.Unstructured) bool {
	var wanted metav1.LabelSelector
	// The spec has been through its Go type, so it converts.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(jsontree.AsObject(at(w.Unstructured, "spec", "selector")), &wanted)
	selector, err := metav1.LabelSelectorAsSelector(&wanted)
	return metav1.IsControlledBy(pod, w) || err == nil && !selector.Empty() && selector.Matches(labels.Set(pod.GetLabels()))
}

func (w workload) revisionLabel() string {
	if w.GetKind() == "Deployment" {
		return "pod-template-hash"
	}
	return "controller-revision-hash"
}

// pods returns what w asks for, without a status. A Deployment owns its pods directly, with no ReplicaSet.
func (w workload) pods() []*unstructured.Unstructured {
	var pods []*unstructured.Unstructured
	for i := range w.replicas {
		name, podLabels := fmt.Sprintf("%s-%s-%05d", w.GetName(), w.revision, i), object{}
		maps.Copy(podLabels, jsontree.AsObject(at(w.Unstructured, "spec", "selector", "matchLabels")))
		maps.Copy(podLabels, jsontree.AsObject(at(w.Unstructured, "spec", "template", "metadata", "labels")))
		switch w.GetKind() {
		case "StatefulSet":
			name = fmt.Sprintf("%s-%d", w.GetName(), i)
			podLabels[w.revisionLabel()], podLabels["statefulset.kubernetes.io/pod-name"] = w.GetName()+"-"+w.revision, name
		case "Job":
			podLabels["job-name"], podLabels["batch.kubernetes.io/job-name"] = w.GetName(), w.GetName()
		default:
			podLabels[w.revisionLabel()] = w.revision
		}
		pod := &unstructured.Unstructured{Object: object{
			"metadata": jsontree.With(object{"namespace": w.GetNamespace(), "name": name, "labels": podLabels},
				"annotations", at(w.Unstructured, "spec", "template", "metadata", "annotations")),
			"spec": jsontree.With(jsontree.AsObject(at(w.Unstructured, "spec", "template", "spec")), "nodeName", w.nodes[int(i)%len(w.nodes)]),
		}}
		pod.SetGroupVersionKind(podKind)
		pod.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(w, w.GroupVersionKind())})
		pods = append(pods, pod)
	}
	return pods
}

// addPod stores pod as a new one, in place of any that has its name.
func (s *Server) addPod(w workload, pod *unstructured.Unstructured, state podState) {
	if old := s.objects[keyOf(pod)]; old != nil {
		s.remove(byCluster("delete", old), old)
	}
	copyFields(metadataOf(pod), nil, serverFields...)
	s.initialize(pod)
	pod.Object["status"] = podStatus(pod, state, s.created, s.now())
	if state == unschedulable {
		unstructured.RemoveNestedField(pod.Object, "spec", "nodeName")
	}
	s.commit(byCluster("create", pod), nil, pod)
	s.madeFor[keyOf(pod)] = keyOf(w.Unstructured)
}

// podStatus returns what the scheduler and the kubelet would report. serial picks the pod's address.
func podStatus(pod *unstructured.Unstructured, state podState, serial int, now string) object {
	status, ready := object{"phase": "Pending"}, object{"status": "False", "reason": "ContainersNotReady"}
	var container object
	switch state {
	case unschedulable:
		setConditions(status, now, object{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "0/1 nodes are available: 1 Insufficient memory."})
		return status
	case starting:
		container = object{"waiting": object{"reason": "ContainerCreating"}}
	case running:
		// The addresses are reserved for documentation, so a reconciler that dials a pod reaches nobody.
		address := fmt.Sprintf("192.0.2.%d", 1+serial%254)
		status = object{"phase": "Running", "podIP": address, "podIPs": []any{object{"ip": address}}}
		container, ready = object{"running": object{"startedAt": now}}, object{"status": "True"}
	case succeeded:
		status["phase"], ready["reason"] = "Succeeded", "PodCompleted"
		container = object{"terminated": object{"exitCode": int64(0), "reason": "Completed", "startedAt": now, "finishedAt": now}}
	}
	var containers []any
	for _, c := range jsontree.AsList(at(pod, "spec", "containers")) {
		spec := jsontree.AsObject(c)
		containers = append(containers, jsontree.With(object{"name": spec["name"], "ready": state == running, "state": container}, "image", spec["image"]))
	}
	status["startTime"], status["containerStatuses"] = now, containers
	setConditions(status, now, object{"type": "PodScheduled", "status": "True"}, object{"type": "Initialized", "status": "True"},
		jsontree.With(ready, "type", "ContainersReady"), jsontree.With(ready, "type", "Ready"))
	return status
}

// LoseAllPods replaces the pods of the workload that r names with ones that find no node, until restore is called.
func (s *Server) LoseAllPods(r Request) (restore func()) { return s.losePods(r, unschedulable) }

// ReplacePod replaces one pod of the workload that r names with one that is starting, until restore is called.
func (s *Server) ReplacePod(r Request) (restore func()) { return s.losePods(r, starting) }

func (s *Server) losePods(r Request, state podState) (restore func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := s.workloadOf(s.objects[r.key()])
	own, foreign := s.podsOf(w)
	lost, ready := slices.Concat(own, foreign), int64(0)
	if len(lost) == 0 { // the test plays the workload's controller, and makes no pods
		lost = w.pods()
	}
	if state == starting {
		lost, ready = lost[:1], w.replicas-1
	}
	for _, pod := range lost {
		s.addPod(w, pod.DeepCopy(), state)
	}
	s.setStatus(w.Unstructured, w.status(ready, s.now()))

	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, was := range lost {
			switch pod := s.objects[keyOf(was)]; {
			case pod == nil:
			case was.GetUID() == "":
				s.remove(byCluster("delete", pod), pod)
			default:
				next := pod.DeepCopy()
				copyFields(next.Object, was.Object, "spec", "status")
				s.commit(byCluster("update", pod), pod, next)
				if slices.Contains(foreign, was) {
					delete(s.madeFor, keyOf(was))
				}
			}
		}
		if obj := s.objects[r.key()]; obj != nil {
			s.setStatus(obj, w.Object["status"])
		}
	}
}
