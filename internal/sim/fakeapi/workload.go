package fakeapi

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/condkit/condkit/internal/object/jsontree"
)

// workload is a Deployment, StatefulSet, DaemonSet or Job. It works out its pods and its status, and stores nothing.
type workload struct {
	*unstructured.Unstructured
	replicas int64
	revision string // names the pod template
	nodes    []string
}

func isWorkload(k key) bool {
	switch k.kind.Group {
	case "apps":
		return k.kind.Kind == "Deployment" || k.kind.Kind == "StatefulSet" || k.kind.Kind == "DaemonSet"
	case "batch":
		return k.kind.Kind == "Job"
	}
	return false
}

// Serves reports whether obj is a Deployment, StatefulSet or DaemonSet that wants pods, and says that it has one ready.
func Serves(obj *unstructured.Unstructured) bool {
	if !isWorkload(keyOf(obj)) || obj.GetKind() == "Job" || at(obj, "spec", "replicas") == int64(0) {
		return false
	}
	counts := []string{"readyReplicas", "availableReplicas", "numberReady", "numberAvailable"}
	isSet := func(name string) bool { return countAt(obj, "status", name) > 0 }
	return isTrue(obj, "Available") || slices.ContainsFunc(counts, isSet)
}

// isAtRest reports whether a workload is paused, suspended, finished or being deleted.
func isAtRest(obj *unstructured.Unstructured) bool {
	finished := obj.GetKind() == "Job" && (isTrue(obj, "Complete") || isTrue(obj, "Failed"))
	held := at(obj, "spec", "paused") == true || at(obj, "spec", "suspend") == true
	return finished || held || obj.GetDeletionTimestamp() != nil
}

func isTrue(obj *unstructured.Unstructured, conditionType string) bool {
	return jsontree.ByType(jsontree.AsList(at(obj, "status", "conditions")))[conditionType]["status"] == "True"
}

func (w workload) spec(path ...string) any {
	return at(w.Unstructured, append([]string{"spec"}, path...)...)
}

func (w workload) selects(pod *unstructured.Unstructured) bool {
	var wanted metav1.LabelSelector
	// The spec has been through its Go type, so it converts.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(jsontree.AsObject(w.spec("selector")), &wanted)
	selector, err := metav1.LabelSelectorAsSelector(&wanted)
	matches := err == nil && !selector.Empty() && selector.Matches(labels.Set(pod.GetLabels()))
	return matches || metav1.IsControlledBy(pod, w)
}

func (w workload) revisionLabel() string {
	if w.GetKind() == "Deployment" {
		return "pod-template-hash"
	}
	return "controller-revision-hash"
}

// revisionName is the name of the ReplicaSet or ControllerRevision that a real controller would make.
func (w workload) revisionName() string { return w.GetName() + "-" + w.revision }

// pods returns what w asks for, without a status. A Deployment owns its pods directly, with no ReplicaSet.
func (w workload) pods() []*unstructured.Unstructured {
	var pods []*unstructured.Unstructured
	for i := range int(w.replicas) {
		name := fmt.Sprintf("%s-%05d", w.revisionName(), i)
		podLabels := object{}
		maps.Copy(podLabels, jsontree.AsObject(w.spec("selector", "matchLabels")))
		maps.Copy(podLabels, jsontree.AsObject(w.spec("template", "metadata", "labels")))
		switch w.GetKind() {
		case "StatefulSet":
			name = fmt.Sprintf("%s-%d", w.GetName(), i)
			podLabels[w.revisionLabel()] = w.revisionName()
			podLabels["statefulset.kubernetes.io/pod-name"] = name
		case "Job":
			podLabels["job-name"] = w.GetName()
			podLabels["batch.kubernetes.io/job-name"] = w.GetName()
		default:
			podLabels[w.revisionLabel()] = w.revision
		}
		metadata := object{"namespace": w.GetNamespace(), "name": name, "labels": podLabels}
		spec := w.withClaims(jsontree.AsObject(w.spec("template", "spec")), name)
		pod := &unstructured.Unstructured{Object: object{
			"metadata": jsontree.With(metadata, "annotations", w.spec("template", "metadata", "annotations")),
			"spec":     jsontree.With(spec, "nodeName", w.nodes[i%len(w.nodes)]),
		}}
		pod.SetGroupVersionKind(podKind)
		pod.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(w, w.GroupVersionKind())})
		pods = append(pods, pod)
	}
	return pods
}

// status returns the status of w when it is rolled out, and so many of its pods are ready.
func (w workload) status(ready int64, now string) object {
	status := jsontree.Without(jsontree.AsObject(w.Object["status"]))
	switch w.GetKind() {
	case "Deployment":
		setCounts(status, w.GetGeneration(), "observedGeneration")
		setCounts(status, w.replicas, "replicas", "updatedReplicas")
		setCounts(status, ready, "readyReplicas", "availableReplicas")
		setCounts(status, w.replicas-ready, "unavailableReplicas")
		available := condition("Available", "True", "MinimumReplicasAvailable", "Deployment has minimum availability.")
		if ready < w.replicas-w.maxUnavailable() {
			available = condition("Available", "False", "MinimumReplicasUnavailable",
				"Deployment does not have minimum availability.")
		}
		progressed := fmt.Sprintf("ReplicaSet %q has successfully progressed.", w.revisionName())
		setConditions(status, now, available, condition("Progressing", "True", "NewReplicaSetAvailable", progressed))
	case "StatefulSet":
		setCounts(status, w.GetGeneration(), "observedGeneration")
		setCounts(status, w.replicas, "replicas", "currentReplicas", "updatedReplicas")
		setCounts(status, ready, "readyReplicas", "availableReplicas")
		status["currentRevision"] = w.revisionName()
		status["updateRevision"] = w.revisionName()
	case "DaemonSet":
		setCounts(status, w.GetGeneration(), "observedGeneration")
		setCounts(status, w.replicas, "desiredNumberScheduled", "currentNumberScheduled", "updatedNumberScheduled")
		setCounts(status, ready, "numberReady", "numberAvailable")
		setCounts(status, w.replicas-ready, "numberUnavailable")
	case "Job":
		setCounts(status, ready, "succeeded")
		setCounts(status, 0, "active")
		status["startTime"] = cmp.Or[any](status["startTime"], now)
		status["completionTime"] = now
		const reached = "Reached expected number of succeeded pods"
		for _, name := range []string{"SuccessCriteriaMet", "Complete"} {
			setConditions(status, now, condition(name, "True", "CompletionsReached", reached))
		}
	}
	return status
}

// ReplacesPods reports whether a new pod template makes the controller of a workload replace all its pods.
func ReplacesPods(obj *unstructured.Unstructured) bool {
	strategy := []string{"spec", "updateStrategy"}
	return !isAtRest(obj) && at(obj, append(strategy, "type")...) != "OnDelete" &&
		countAt(obj, append(strategy, "rollingUpdate", "partition")...) == 0
}

// stalledCounts returns how many old pods are left, and how many new ones made, when no new pod gets ready.
func (w workload) stalledCounts() (old, updated int64) {
	switch {
	case w.replicas == 0:
		return 0, 0
	case w.GetKind() != "Deployment":
		return w.replicas - 1, 1
	case w.spec("strategy", "type") == "Recreate":
		return 0, w.replicas
	}
	limit := intstr.Parse(fmt.Sprint(w.spec("strategy", "rollingUpdate", "maxSurge")))
	surge, _ := intstr.GetScaledValueFromIntOrPercent(&limit, int(w.replicas), true) // a malformed limit allows none
	old = w.replicas - w.maxUnavailable()
	if surge <= 0 {
		old = min(old, w.replicas-1)
	}
	return old, min(w.replicas, w.replicas+int64(max(surge, 0))-old)
}

// stalledStatus returns the status of w with so many old pods that are ready, and new ones that are not.
func (w workload) stalledStatus(old, updated int64, now string) object {
	status := w.status(old, now)
	switch w.GetKind() {
	case "Deployment":
		setCounts(status, old+updated, "replicas")
		setCounts(status, updated, "updatedReplicas", "unavailableReplicas")
		progressing := fmt.Sprintf("ReplicaSet %q is progressing.", w.revisionName())
		setConditions(status, now, condition("Progressing", "True", "ReplicaSetUpdated", progressing))
	case "StatefulSet":
		setCounts(status, old, "currentReplicas")
		setCounts(status, updated, "updatedReplicas")
		status["currentRevision"] = cmp.Or[any](at(w.Unstructured, "status", "currentRevision"), w.GetName()+"-old")
	case "DaemonSet":
		setCounts(status, updated, "updatedNumberScheduled")
	}
	return status
}

func (w workload) maxUnavailable() int64 {
	if w.spec("strategy", "type") == "Recreate" {
		return 0
	}
	limit := intstr.Parse(fmt.Sprint(w.spec("strategy", "rollingUpdate", "maxUnavailable")))
	count, _ := intstr.GetScaledValueFromIntOrPercent(&limit, int(w.replicas), false) // a malformed limit allows none
	return min(int64(max(count, 0)), max(w.replicas-1, 0))
}

// setCounts adds no zero, as the Go types leave out most.
func setCounts(status object, count int64, names ...string) {
	for _, name := range names {
		if count != 0 || status[name] != nil {
			status[name] = count
		}
	}
}

func condition(conditionType, status, reason, message string) object {
	return object{"type": conditionType, "status": status, "reason": reason, "message": message}
}

// setConditions keeps the other conditions, and the time of one whose status stays.
func setConditions(status object, now string, conditions ...object) {
	list := slices.Clone(jsontree.Conditions(status))
	for _, c := range conditions {
		i := slices.IndexFunc(list, func(old any) bool { return jsontree.TypeOf(old) == c["type"] })
		if i < 0 {
			i = len(list)
			list = append(list, nil)
		}
		c["lastTransitionTime"] = now
		if old := jsontree.AsObject(list[i]); old["status"] == c["status"] {
			c["lastTransitionTime"] = cmp.Or[any](old["lastTransitionTime"], now)
		}
		list[i] = c
	}
	status["conditions"] = list
}
