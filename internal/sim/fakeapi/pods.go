package fakeapi

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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

// podStatus returns what the scheduler and the kubelet would report. serial picks the pod's address.
func podStatus(pod *unstructured.Unstructured, state podState, serial int, now string) object {
	status := object{"phase": "Pending"}
	ready := object{"status": "False", "reason": "ContainersNotReady"}
	var container object
	switch state {
	case unschedulable:
		const verdict = "0/1 nodes are available: 1 Insufficient memory."
		setConditions(status, now, condition("PodScheduled", "False", "Unschedulable", verdict))
		return status
	case starting:
		container = object{"waiting": object{"reason": "ContainerCreating"}}
	case running:
		// The addresses are reserved for documentation, so a reconciler that dials a pod reaches nobody.
		address := fmt.Sprintf("192.0.2.%d", 1+serial%254)
		status = object{"phase": "Running", "podIP": address, "podIPs": []any{object{"ip": address}}}
		ready = object{"status": "True"}
		container = object{"running": object{"startedAt": now}}
	case succeeded:
		status["phase"] = "Succeeded"
		ready["reason"] = "PodCompleted"
		exit := object{"exitCode": int64(0), "reason": "Completed", "startedAt": now, "finishedAt": now}
		container = object{"terminated": exit}
	}
	var containers []any
	for _, c := range jsontree.AsList(at(pod, "spec", "containers")) {
		spec := jsontree.AsObject(c)
		reported := object{"name": spec["name"], "ready": state == running, "state": container}
		containers = append(containers, jsontree.With(reported, "image", spec["image"]))
	}
	status["startTime"] = now
	status["containerStatuses"] = containers
	setConditions(status, now,
		object{"type": "PodScheduled", "status": "True"}, object{"type": "Initialized", "status": "True"},
		jsontree.With(ready, "type", "ContainersReady"), jsontree.With(ready, "type", "Ready"))
	return status
}
