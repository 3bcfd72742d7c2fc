package workload_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/workload"
	"github.com/condkit/condkit/reasons"
)

// statefulSetStrategies plays each strategy through two updates and a drain of every pod.
// The second update matters under OnDelete and with a partition, where the revisions of the first never joined.
func statefulSetStrategies(outer scene) {
	for name, tt := range map[string]struct {
		replicas, partition, minReady int32
		onDelete, parallel            bool
	}{
		"rolling":                  {replicas: 2},
		"one pod":                  {replicas: 1},
		"parallel":                 {replicas: 2, parallel: true, minReady: 600},
		"minReadySeconds":          {replicas: 2, minReady: 600},
		"one pod, minReadySeconds": {replicas: 1, minReady: 600},
		"canary":                   {replicas: 2, partition: 1},
		"two canaries":             {replicas: 3, partition: 1, minReady: 600},
		"OnDelete":                 {replicas: 2, onDelete: true},
		"one pod, OnDelete":        {replicas: 1, onDelete: true, minReady: 600},
	} {
		outer.Run(name, func(t *testing.T) {
			t.Parallel()
			spec := appsv1.StatefulSetSpec{Replicas: &tt.replicas, MinReadySeconds: tt.minReady}
			spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: &tt.partition}
			if tt.onDelete {
				spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
			}
			if tt.parallel {
				spec.PodManagementPolicy = appsv1.ParallelPodManagement
			}
			s := newStatefulScene(newScene(t, outer.client), spec)

			for _, image := range []string{"web:2", "web:3"} {
				s.setImage(image)
				for i := tt.replicas - 1; i >= tt.partition; i-- {
					if tt.onDelete {
						assert.ErrorContains(t, s.look().withPods, "replaced only when someone deletes them")
						s.evict(i)
					}
					verdicts := s.replace(i)
					assert.Equal(t, reasons.RollingOut, reasons.Of(verdicts[0].withPods), "while an old pod is there")
					for step, v := range verdicts {
						assert.Equal(t, reasons.Waiting, classOf(v.byStatus), "%s, pod %d, step %d: %v", image, i, step, v.byStatus)
						assert.Equal(t, reasons.Waiting, classOf(v.withPods), "%s, pod %d, step %d: %v", image, i, step, v.withPods)
					}
				}
				require.Equal(t, verdict{}, s.look())
			}

			for i := range tt.replicas {
				s.evict(i)
				for step, v := range s.replace(i) {
					if step == 0 && v.withPods == nil {
						continue // a pod that no update is meant for still serves
					}
					assert.Equal(t, reasons.PodsStarting, reasons.Of(v.withPods), "drain of pod %d, step %d: %v", i, step, v.withPods)
					assert.NotContains(t, say(v.withPods), "someone deletes them")
					if terminating := step < 2; !terminating {
						assert.NotEqual(t, reasons.RollingOut, reasons.Of(v.byStatus), "drain of pod %d, step %d", i, step)
					}
				}
				require.Equal(t, verdict{}, s.look())
			}

			last := tt.replicas - 1
			s.report(last, backingOff(exited(1, "no disk")))
			assert.Equal(t, reasons.CrashLoopBackOff, reasons.Of(s.look().withPods))
		})
	}
}

// statefulSetRollsBack takes back an update halfway. The status then has one revision, and the pods have two.
func statefulSetRollsBack(outer scene) {
	s := newStatefulScene(outer, appsv1.StatefulSetSpec{
		Replicas: ptr.To[int32](2), UpdateStrategy: appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType},
	})
	s.setImage("web:2")
	s.evict(1)
	s.replace(1)
	s.setImage("web:1")
	assert.Equal(s, reasons.RollingOut, reasons.Of(s.look().withPods))
	s.evict(1)
	for _, v := range s.replace(1) {
		assert.Equal(s, reasons.Waiting, classOf(v.withPods), say(v.withPods))
	}
	assert.Equal(s, verdict{}, s.look())
}

// statefulScene is a StatefulSet whose pods go through each step only when the test says so.
type statefulScene struct {
	scene
	set *appsv1.StatefulSet
}

// verdict is what CheckRollout and Check say of one state.
type verdict struct{ byStatus, withPods error }

func newStatefulScene(outer scene, spec appsv1.StatefulSetSpec) statefulScene {
	spec.Selector, spec.Template = selector(), template()
	spec.Template.Spec.NodeName, spec.Template.Spec.TerminationGracePeriodSeconds = "n1", nil
	s := statefulScene{outer, &appsv1.StatefulSet{Spec: spec}}
	s.create("db", s.set)
	for i := range *spec.Replicas {
		s.report(i, isAvailable)
	}
	require.Equal(s, verdict{}, s.look())
	return s
}

func (s statefulScene) setImage(image string) {
	s.change(s.set, func() { s.set.Spec.Template.Spec.Containers[0].Image = image })
}

// awaitPod returns the pod with an ordinal, once it exists and is as wanted.
func (s statefulScene) awaitPod(ordinal int32, wanted func(*corev1.Pod) bool) *corev1.Pod {
	var p *corev1.Pod
	key := client.ObjectKey{Namespace: s.namespace, Name: fmt.Sprint("db-", ordinal)}
	require.NoError(s, s.poll(func() bool {
		p = &corev1.Pod{}
		return s.client.Get(s.Context(), key, p) == nil && wanted(p)
	}), "pod %d", ordinal)
	return p
}

// isAvailable has been ready for longer than any minReadySeconds. A pod that isReady has been so only since its creation.
func isAvailable(p *corev1.Pod) {
	isReady(p)
	p.Status.Conditions[0].LastTransitionTime = at(1)
}

func anyPod(*corev1.Pod) bool { return true }

func (s statefulScene) report(ordinal int32, state edit) {
	p := s.awaitPod(ordinal, anyPod)
	before := client.MergeFrom(p.DeepCopy())
	state(p)
	require.NoError(s, s.client.Status().Patch(s.Context(), p, before))
}

func (s statefulScene) evict(ordinal int32) {
	require.NoError(s, s.client.Delete(s.Context(), s.awaitPod(ordinal, anyPod)))
}

// replace takes a pod that is being deleted through to an available successor, and returns the verdicts on the way.
func (s statefulScene) replace(ordinal int32) []verdict {
	old := s.awaitPod(ordinal, func(p *corev1.Pod) bool { return p.DeletionTimestamp != nil })
	verdicts := []verdict{s.look()}
	s.report(ordinal, running(1, false))
	verdicts = append(verdicts, s.look())

	require.NoError(s, s.client.Delete(s.Context(), old, client.GracePeriodSeconds(0)))
	s.awaitPod(ordinal, func(p *corev1.Pod) bool { return p.UID != old.UID })
	verdicts = append(verdicts, s.look())
	if s.set.Spec.MinReadySeconds > 0 {
		s.report(ordinal, isReady)
		verdicts = append(verdicts, s.look())
	}
	s.report(ordinal, isAvailable)
	return verdicts
}

// look waits until the controller has counted the pods as they are, and judges that state.
func (s statefulScene) look() verdict {
	var pods corev1.PodList
	require.NoError(s, s.poll(func() bool {
		require.NoError(s, s.client.Get(s.Context(), client.ObjectKeyFromObject(s.set), s.set))
		require.NoError(s, s.client.List(s.Context(), &pods, client.InNamespace(s.namespace)))
		return s.hasCounted(pods.Items)
	}), "the status never caught up")
	return verdict{conditions.CheckRollout(s.set), workload.Check(s.set, pods.Items, nil)}
}

func (s statefulScene) hasCounted(pods []corev1.Pod) bool {
	status := s.set.Status
	var ready, available, updated int32
	for _, p := range pods {
		if p.DeletionTimestamp == nil && p.Labels[appsv1.StatefulSetRevisionLabel] == status.UpdateRevision {
			updated++
		}
		if len(p.Status.Conditions) == 0 || p.Status.Conditions[0].Status != corev1.ConditionTrue {
			continue
		}
		ready++
		if p.Status.Conditions[0].LastTransitionTime.Before(&p.CreationTimestamp) {
			available++
		}
	}
	return status.ObservedGeneration == s.set.Generation && int(status.Replicas) == len(pods) &&
		status.ReadyReplicas == ready && status.AvailableReplicas == available && status.UpdatedReplicas == updated
}
