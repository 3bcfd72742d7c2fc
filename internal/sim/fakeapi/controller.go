package fakeapi

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/condkit/condkit/internal/object/jsontree"
)

// workloadController plays the controllers of workloads. It works on the store, because
// an audit rolls each child out hundreds of times, and requests would take most of its time.
type workloadController struct {
	store     *store
	templates templates
	revisions map[types.UID]revision // the latest of each Deployment
	madeFor   map[types.UID]key      // the workload of each pod that it has made
	claims    []key                  // those that it has made

	// rolledOut holds each workload as it was last left, and podRemovals how many pods had gone by then.
	rolledOut   map[key]*unstructured.Unstructured
	podRemovals int
}

func newWorkloadController(objects *store, written templates) *workloadController {
	return &workloadController{
		store:     objects,
		templates: written,
		revisions: map[types.UID]revision{},
		madeFor:   map[types.UID]key{},
		rolledOut: map[key]*unstructured.Unstructured{},
	}
}

func (c *workloadController) workloadOf(obj *unstructured.Unstructured) workload {
	w := workload{Unstructured: obj, replicas: countAt(obj, "spec", "replicas")}
	for _, node := range c.store.sorted(func(k key) bool { return k.kind.Group == "" && k.kind.Kind == "Node" }) {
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
	w.revision = c.templates.revision(obj.GetUID())
	return w
}

func (c *workloadController) rollOut() {
	if removals := c.store.removals[podKind.GroupKind()]; removals != c.podRemovals {
		c.podRemovals = removals
		clear(c.rolledOut) // a workload may have to replace a pod
	}
	hasChanged := func(k key) bool { return isWorkload(k) && c.rolledOut[k] != c.store.objects[k] }
	for _, obj := range c.store.sorted(hasChanged) {
		if !isAtRest(obj) {
			w := c.workloadOf(obj)
			c.runPods(w)
			c.setStatus(obj, w.status(w.replicas, c.store.now()))
		}
		c.rolledOut[keyOf(obj)] = c.store.objects[keyOf(obj)]
	}
	c.growClaims()
}

// runPods gives w the pods that it asks for, unless someone else has given it some.
// It replaces old pods under any strategy. Where a person has to delete them, an audit would otherwise never settle.
func (c *workloadController) runPods(w workload) {
	own, foreign := c.podsOf(w)
	if len(foreign) > 0 {
		return
	}
	all := w.pods()
	wanted := slices.Clone(all)
	revisionOf := func(pod *unstructured.Unstructured) any { return at(pod, "metadata", "labels", w.revisionLabel()) }
	for _, pod := range own {
		i := slices.IndexFunc(wanted, func(other *unstructured.Unstructured) bool {
			return other.GetName() == pod.GetName() && revisionOf(other) == revisionOf(pod)
		})
		if i < 0 {
			c.store.remove(byCluster("delete", pod), pod)
		} else {
			wanted = slices.Delete(wanted, i, i+1)
		}
	}
	state := running
	if w.GetKind() == "Job" {
		state = succeeded
	}
	for _, pod := range wanted {
		c.addClaims(w, pod.GetName())
		c.addPod(w, pod, state)
	}
	c.retainClaims(w, own, all)
}

// podsOf returns the pods that this controller has made for w, and those of others that its selector matches.
func (c *workloadController) podsOf(w workload) (own, foreign []*unstructured.Unstructured) {
	name := keyOf(w.Unstructured)
	isNear := func(k key) bool { return k.kind == podKind.GroupKind() && k.Namespace == name.Namespace }
	for _, pod := range c.store.sorted(isNear) {
		maker, isMade := c.madeFor[pod.GetUID()]
		if maker == name {
			own = append(own, pod)
		} else if !isMade && w.selects(pod) {
			foreign = append(foreign, pod)
		}
	}
	return own, foreign
}

// addPod stores pod as a new one, in place of any that has its name.
func (c *workloadController) addPod(w workload, pod *unstructured.Unstructured, state podState) {
	if old := c.store.objects[keyOf(pod)]; old != nil {
		c.store.remove(byCluster("delete", old), old)
	}
	copyFields(metadataOf(pod), nil, serverFields...)
	c.store.initialize(pod)
	pod.Object["status"] = podStatus(pod, state, c.store.created, c.store.now())
	if state == unschedulable {
		unstructured.RemoveNestedField(pod.Object, "spec", "nodeName")
	}
	c.store.commit(byCluster("create", pod), nil, pod)
	c.madeFor[pod.GetUID()] = keyOf(w.Unstructured)
}

const revisionAnnotation = "deployment.kubernetes.io/revision"

// revision is a pod template of a Deployment, with its number.
type revision struct {
	name   string
	number int
}

func (c *workloadController) revisionNumber(deployment *unstructured.Unstructured) string {
	uid := deployment.GetUID()
	latest, isKnown := c.revisions[uid]
	if !isKnown { // a test may give a Deployment that has a past
		given, _ := strconv.Atoi(deployment.GetAnnotations()[revisionAnnotation])
		latest = revision{c.templates.revision(uid), max(given, 1)}
	}
	if name := c.templates.revision(uid); name != latest.name {
		latest = revision{name, latest.number + 1}
	}
	c.revisions[uid] = latest
	return strconv.Itoa(latest.number)
}

// setStatus also writes a Deployment's revision, as its controller does. Neither makes a new generation.
func (c *workloadController) setStatus(obj *unstructured.Unstructured, status any) {
	next := shallowCopy(obj)
	next.Object = jsontree.With(next.Object, "status", status)
	if obj.GetKind() == "Deployment" {
		annotations := jsontree.AsObject(at(obj, "metadata", "annotations"))
		metadataOf(next)["annotations"] = jsontree.With(annotations, revisionAnnotation, c.revisionNumber(obj))
	}
	if jsontree.Equal(obj.Object, next.Object) {
		return
	}
	by := byCluster("update", obj)
	by.Subresource = "status"
	c.store.commit(by, obj, next)
}

// stall replaces as many pods as the strategy allows with ones that never get ready.
func (c *workloadController) stall(name key) {
	w := c.workloadOf(c.store.objects[name])
	old, updated := w.stalledCounts()
	own, _ := c.podsOf(w)
	for _, pod := range own[min(int(old), len(own)):] {
		c.store.remove(byCluster("delete", pod), pod)
	}
	for _, pod := range w.pods()[w.replicas-updated:] {
		c.addClaims(w, pod.GetName())
		c.addPod(w, pod, starting)
	}
	c.setStatus(w.Unstructured, w.stalledStatus(old, updated, c.store.now()))
}

// losePods replaces one pod of a workload with one that is starting, or all with ones that are unschedulable.
func (c *workloadController) losePods(name key, state podState) (restore func()) {
	w := c.workloadOf(c.store.objects[name])
	own, foreign := c.podsOf(w)
	lost := slices.Concat(own, foreign)
	if len(lost) == 0 { // the test plays the workload's controller, and makes no pods
		lost = w.pods()
	}
	var ready int64
	if state == starting {
		lost, ready = lost[:1], w.replicas-1
	}
	for _, pod := range lost {
		c.addPod(w, pod.DeepCopy(), state)
	}
	c.setStatus(w.Unstructured, w.status(ready, c.store.now()))

	return func() {
		for _, was := range lost {
			switch pod := c.store.objects[keyOf(was)]; {
			case pod == nil:
			case was.GetUID() == "":
				c.store.remove(byCluster("delete", pod), pod)
			default:
				next := shallowCopy(pod)
				copyFields(next.Object, was.Object, "spec", "status")
				c.store.commit(byCluster("update", pod), pod, next)
				if slices.Contains(foreign, was) {
					delete(c.madeFor, pod.GetUID())
				}
			}
		}
		if obj := c.store.objects[name]; obj != nil {
			c.setStatus(obj, w.Object["status"])
		}
	}
}
