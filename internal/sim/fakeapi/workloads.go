package fakeapi

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/condkit/condkit/internal/object/jsontree"
)

// This file plays the controllers of workloads. It works on the stored objects, because
// an audit rolls each child out hundreds of times, and requests would take most of its time.

// workload is a Deployment, StatefulSet, DaemonSet or Job.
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

func (s *Server) workloadOf(obj *unstructured.Unstructured) workload {
	w := workload{Unstructured: obj, replicas: countAt(obj, "spec", "replicas")}
	for _, node := range s.sorted(func(k key) bool { return k.kind.Group == "" && k.kind.Kind == "Node" }) {
		w.nodes = append(w.nodes, node.GetName())
	}
	if w.nodes == nil {
		w.nodes = []string{"node"}
	}
	switch obj.GetKind() {
	case "DaemonSet":
		w.replicas = int64(len(w.nodes))
	case "Job":
		w.replicas = max(countAt(obj, "spec", "completions"), 1)
	}
	template, _ := json.Marshal([]any{obj.GetUID(), at(obj, "spec", "template")}) // what was decoded can be encoded
	w.revision = fmt.Sprintf("%08x", crc32.ChecksumIEEE(template))
	return w
}

// RollOut gives each Deployment, StatefulSet and DaemonSet its pods, all ready, and completes each Job.
// It leaves alone what is paused, suspended, finished or being deleted.
func (s *Server) RollOut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, obj := range s.sorted(func(k key) bool { return isWorkload(k) && s.rolledOut[k] != s.objects[k] }) {
		conditions := jsontree.ByType(jsontree.AsList(at(obj, "status", "conditions")))
		finished := obj.GetKind() == "Job" && (conditions["Complete"]["status"] == "True" || conditions["Failed"]["status"] == "True")
		if !finished && at(obj, "spec", "paused") != true && at(obj, "spec", "suspend") != true && obj.GetDeletionTimestamp() == nil {
			w := s.workloadOf(obj)
			s.runPods(w)
			s.setStatus(obj, w.status(w.replicas, s.now()))
		}
		s.rolledOut[keyOf(obj)] = s.objects[keyOf(obj)]
	}
}

// Serves reports whether obj is a Deployment, StatefulSet or DaemonSet that wants pods, and says that it has one ready.
func Serves(obj *unstructured.Unstructured) bool {
	if !isWorkload(keyOf(obj)) || obj.GetKind() == "Job" || at(obj, "spec", "replicas") == int64(0) {
		return false
	}
	isSet := func(name string) bool { return countAt(obj, "status", name) > 0 }
	available := jsontree.ByType(jsontree.AsList(at(obj, "status", "conditions")))["Available"]["status"] == "True"
	return available || slices.ContainsFunc([]string{"readyReplicas", "availableReplicas", "numberReady", "numberAvailable"}, isSet)
}

// status returns the status of w when it is rolled out, and so many of its pods are ready.
func (w workload) status(ready int64, now string) object {
	status := object{}
	maps.Copy(status, jsontree.AsObject(w.Object["status"]))
	var counts map[string]int64
	switch w.GetKind() {
	case "Deployment":
		counts = map[string]int64{
			"observedGeneration": w.GetGeneration(), "replicas": w.replicas, "updatedReplicas": w.replicas,
			"readyReplicas": ready, "availableReplicas": ready, "unavailableReplicas": w.replicas - ready,
		}
		available := object{"type": "Available", "status": "True", "reason": "MinimumReplicasAvailable", "message": "Deployment has minimum availability."}
		if ready < w.replicas-w.maxUnavailable() {
			available = object{"type": "Available", "status": "False", "reason": "MinimumReplicasUnavailable", "message": "Deployment does not have minimum availability."}
		}
		setConditions(status, now, available, object{
			"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable",
			"message": fmt.Sprintf("ReplicaSet %q has successfully progressed.", w.GetName()+"-"+w.revision),
		})
	case "StatefulSet":
		counts = map[string]int64{
			"observedGeneration": w.GetGeneration(), "replicas": w.replicas, "currentReplicas": w.replicas, "updatedReplicas": w.replicas,
			"readyReplicas": ready, "availableReplicas": ready,
		}
		status["currentRevision"], status["updateRevision"] = w.GetName()+"-"+w.revision, w.GetName()+"-"+w.revision
	case "DaemonSet":
		counts = map[string]int64{
			"observedGeneration": w.GetGeneration(), "desiredNumberScheduled": w.replicas, "currentNumberScheduled": w.replicas, "updatedNumberScheduled": w.replicas,
			"numberReady": ready, "numberAvailable": ready, "numberUnavailable": w.replicas - ready,
		}
	case "Job":
		counts = map[string]int64{"succeeded": ready, "active": 0}
		status["startTime"], status["completionTime"] = cmp.Or[any](status["startTime"], now), now
		for _, name := range []string{"SuccessCriteriaMet", "Complete"} {
			setConditions(status, now, object{"type": name, "status": "True", "reason": "CompletionsReached", "message": "Reached expected number of succeeded pods"})
		}
	}
	for name, count := range counts {
		if count != 0 || status[name] != nil { // as the Go types leave out most zeros
			status[name] = count
		}
	}
	return status
}

func (w workload) maxUnavailable() int64 {
	if at(w.Unstructured, "spec", "strategy", "type") == "Recreate" {
		return 0
	}
	limit := intstr.Parse(fmt.Sprint(cmp.Or[any](at(w.Unstructured, "spec", "strategy", "rollingUpdate", "maxUnavailable"), "25%")))
	count, _ := intstr.GetScaledValueFromIntOrPercent(&limit, int(w.replicas), false) // a malformed limit allows none
	return min(int64(count), max(w.replicas-1, 0))
}

// setConditions keeps the other conditions, and the time of one whose status stays.
func setConditions(status object, now string, conditions ...object) {
	list := slices.Clone(jsontree.Conditions(status))
	for _, c := range conditions {
		i := slices.IndexFunc(list, func(old any) bool { return jsontree.TypeOf(old) == c["type"] })
		if i < 0 {
			i, list = len(list), append(list, nil)
		}
		c["lastTransitionTime"] = now
		if old := jsontree.AsObject(list[i]); old["status"] == c["status"] {
			c["lastTransitionTime"] = cmp.Or[any](old["lastTransitionTime"], now)
		}
		list[i] = c
	}
	status["conditions"] = list
}

func (s *Server) setStatus(obj *unstructured.Unstructured, status any) {
	if jsontree.Equal(obj.Object["status"], status) {
		return
	}
	next := &unstructured.Unstructured{Object: jsontree.With(obj.Object, "status", status)}
	next.Object["metadata"] = maps.Clone(metadataOf(obj))
	c := byCluster("update", obj)
	c.Subresource = "status"
	s.commit(c, obj, next)
}

func (s *Server) now() string { return s.clock.Now().UTC().Format(time.RFC3339) }
