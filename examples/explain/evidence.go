package main

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/lbstatus"
)

// key is a namespace with a name or a label.
type key struct{ namespace, name string }

// evidence is the input's pods and events. They are indexed so that each object
// is given only those that may concern it, which keeps the work linear.
type evidence struct {
	events  map[key][]corev1.Event // by their subject
	owned   map[key][]*corev1.Pod  // by their controller, and by that controller's Deployment
	unowned map[key][]*corev1.Pod  // by each label, and under no name
	svclb   map[string][]*corev1.Pod
}

func isEvent(object map[string]any) bool {
	return object["involvedObject"] != nil || object["regarding"] != nil
}

func gather(inputs []input, fail func(error)) evidence {
	e := evidence{map[key][]corev1.Event{}, map[key][]*corev1.Pod{}, map[key][]*corev1.Pod{}, map[string][]*corev1.Pod{}}
	for _, in := range inputs {
		switch {
		case isEvent(in.object):
			if err := e.addEvent(in.object); err != nil {
				fail(fmt.Errorf("%s: %s: not a valid Event: %w", in.file, in.place, err))
			}
		case is(in.object, "Pod", "v1"):
			pod := new(corev1.Pod)
			if err := lint.Convert(in.object, pod); err == nil { // an odd pod has a report of its own
				e.addPod(pod)
			}
		}
	}
	return e
}

func (e evidence) addEvent(object map[string]any) (err error) {
	var event corev1.Event
	if object["regarding"] != nil {
		modern := make([]eventsv1.Event, 1)
		err = lint.Convert(object, &modern[0])
		event = lbstatus.CoreEvents(modern)[0]
	} else {
		err = lint.Convert(object, &event)
	}
	if err == nil {
		subject := key{event.InvolvedObject.Namespace, event.InvolvedObject.Name}
		e.events[subject] = append(e.events[subject], event)
	}
	return err
}

func (e evidence) addPod(pod *corev1.Pod) {
	add := func(index map[key][]*corev1.Pod, name string) {
		index[key{pod.Namespace, name}] = append(index[key{pod.Namespace, name}], pod)
	}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		add(e.owned, owner.Name)
		if owner.Kind == "ReplicaSet" {
			add(e.owned, withoutSuffix(owner.Name))
		}
	} else {
		add(e.unowned, "")
		for label, value := range pod.Labels {
			add(e.unowned, label+"="+value)
		}
	}
	// k3s names its pods svclb-SERVICE-RANDOM or svclb-SERVICE-UID-RANDOM.
	if name, ok := strings.CutPrefix(pod.Name, "svclb-"); ok {
		services := []string{
			withoutSuffix(name), withoutSuffix(withoutSuffix(name)), pod.Labels["svccontroller.k3s.cattle.io/svcname"],
		}
		for _, service := range slices.Compact(slices.Sorted(slices.Values(services))) {
			e.svclb[service] = append(e.svclb[service], pod)
		}
	}
}

func withoutSuffix(name string) string { return name[:max(0, strings.LastIndexByte(name, '-'))] }

// about returns the pods that may belong to object, and the events about it, them and their claims.
func (e evidence) about(object map[string]any) ([]corev1.Pod, []corev1.Event) {
	self := key{field(object, "metadata", "namespace"), field(object, "metadata", "name")}
	var pods []corev1.Pod
	if group := groupOf(object); slices.Contains([]string{"apps", "batch", ""}, group) {
		pods = copies(slices.Concat(e.owned[self], e.selectable(self.namespace, value(object, "spec", "selector"))))
	}
	names := []string{self.name}
	if is(object, "Pod", "v1") {
		var own corev1.Pod
		if err := lint.Convert(object, &own); err == nil {
			names = append(names, claims(&own)...)
		}
	}
	for i := range pods {
		names = append(append(names, pods[i].Name), claims(&pods[i])...)
	}
	var events []corev1.Event
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		events = append(events, e.events[key{self.namespace, name}]...)
	}
	return pods, events
}

// selectable returns the pods without a controller that have the rarest of a label selector's labels.
func (e evidence) selectable(namespace string, selector any) []*corev1.Pod {
	labels, _ := value(selector, "matchLabels").(map[string]any)
	if len(labels) == 0 && value(selector, "matchExpressions") == nil {
		return nil
	}
	fewest := e.unowned[key{namespace, ""}]
	for label := range labels {
		if pods := e.unowned[key{namespace, label + "=" + field(labels, label)}]; len(pods) < len(fewest) {
			fewest = pods
		}
	}
	return fewest
}

func claims(pod *corev1.Pod) (names []string) {
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		} else if volume.Ephemeral != nil {
			names = append(names, pod.Name+"-"+volume.Name)
		}
	}
	return names
}

func copies(pointers []*corev1.Pod) []corev1.Pod {
	pods := make([]corev1.Pod, len(pointers))
	for i, pod := range pointers {
		pods[i] = *pod
	}
	return pods
}
