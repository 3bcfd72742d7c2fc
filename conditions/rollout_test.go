package conditions_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/reasons"
)

func TestCheckRollout(t *testing.T) {
	meta := metav1.ObjectMeta{Name: "w", Generation: 2}
	type counts struct{ want, total, updated, available int32 }
	deployment := func(n counts, progress string, edits ...func(*appsv1.Deployment)) *appsv1.Deployment {
		d := &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: &n.want}, Status: appsv1.DeploymentStatus{
			ObservedGeneration: 2, Replicas: n.total, UpdatedReplicas: n.updated, AvailableReplicas: n.available,
			Conditions: []appsv1.DeploymentCondition{{Type: "Progressing", Status: "True", Reason: progress, Message: "said so"}},
		}}
		for _, edit := range edits {
			edit(d)
		}
		return d
	}
	daemonSet := func(n counts, strategy appsv1.DaemonSetUpdateStrategyType) *appsv1.DaemonSet {
		return &appsv1.DaemonSet{
			ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{UpdateStrategy: appsv1.DaemonSetUpdateStrategy{Type: strategy}},
			Status: appsv1.DaemonSetStatus{ObservedGeneration: 2, DesiredNumberScheduled: n.want, UpdatedNumberScheduled: n.updated, NumberAvailable: n.available},
		}
	}
	statefulSet := func(n counts, current string, strategy appsv1.StatefulSetUpdateStrategyType, partition int32) *appsv1.StatefulSet {
		s := &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Replicas: &n.want}, Status: appsv1.StatefulSetStatus{
			ObservedGeneration: 2, Replicas: n.total, UpdatedReplicas: n.updated, AvailableReplicas: n.available, CurrentRevision: current, UpdateRevision: "new",
		}}
		s.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: strategy, RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: &partition}}
		return s
	}
	withStatus := func(s *appsv1.StatefulSet, current, ready int32) *appsv1.StatefulSet {
		s.Spec.MinReadySeconds, s.Status.CurrentReplicas, s.Status.ReadyReplicas = 60, current, ready
		return s
	}
	first := func(d *appsv1.Deployment) {
		d.Annotations = map[string]string{"deployment.kubernetes.io/revision": "1"}
	}
	recreate := func(d *appsv1.Deployment) { d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType }
	allAtOnce := func(d *appsv1.Deployment) {
		d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxUnavailable: ptr.To(intstr.FromString("100%"))}
	}
	noSurge := func(d *appsv1.Deployment) {
		d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: ptr.To(intstr.FromInt32(0)), MaxUnavailable: ptr.To(intstr.FromString("25%"))}
	}
	pause := func(d *appsv1.Deployment) { d.Spec.Paused = true }
	replicaSet := func(n counts) *appsv1.ReplicaSet {
		return &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: &n.want}, Status: appsv1.ReplicaSetStatus{
			ObservedGeneration: 2, Replicas: n.total, AvailableReplicas: n.available,
		}}
	}
	const done, moving, stuck = "NewReplicaSetAvailable", "ReplicaSetUpdated", "ProgressDeadlineExceeded"

	tests := map[string]struct {
		workload  metav1.Object
		available bool
		want      string
	}{
		"done":           {deployment(counts{2, 2, 2, 2}, done), true, ""},
		"scaled to zero": {deployment(counts{}, done), true, ""},
		"rolling":        {deployment(counts{2, 3, 1, 2}, moving), true, "RollingOut: Deployment w is rolling out: 2 of 2 pods available, 1 of 2 updated, 2 still to remove"},
		"old pod left":   {deployment(counts{2, 3, 2, 3}, moving), true, "RollingOut: Deployment w is rolling out: 2 of 2 pods available, 1 still to remove"},
		"last pod":       {deployment(counts{2, 2, 2, 1}, moving), true, "RollingOut: Deployment w is rolling out: 1 of 2 pods available"},
		"lost a pod":     {deployment(counts{2, 2, 2, 1}, done), true, "WorkloadUnavailable: Deployment w is short of pods: 1 of 2 pods available"},
		"lost all":       {deployment(counts{2, 2, 2, 0}, done, first), false, "NoPodsAvailable: Deployment w is unavailable: 0 of 2 pods available"},
		"rolled to none": {deployment(counts{2, 2, 2, 0}, stuck), false, "NoPodsAvailable: Deployment w is unavailable: 0 of 2 pods available; said so"},
		"first roll-out": {deployment(counts{2, 2, 2, 0}, moving, first), false, "RollingOut: Deployment w is rolling out: 0 of 2 pods available"},
		"stuck":          {deployment(counts{2, 2, 2, 1}, stuck), true, "ProgressDeadlineExceeded: Deployment w is stuck: 1 of 2 pods available; said so"},
		"new spec after being stuck": {
			deployment(counts{2, 2, 2, 1}, stuck, func(d *appsv1.Deployment) { d.Generation++ }), true,
			"RollingOut: Deployment w is waiting for its controller (generation observed 2, current 3)",
		},
		"paused": {
			deployment(counts{1, 1, 0, 1}, "DeploymentPaused", pause), true,
			"RollingOut: Deployment w is rolling out: 1 of 1 pods available, 0 of 1 updated, 1 still to remove; it is paused",
		},
		"over quota": {
			deployment(counts{2, 1, 1, 1}, stuck, func(d *appsv1.Deployment) {
				d.Status.Conditions = append(d.Status.Conditions, appsv1.DeploymentCondition{Type: "ReplicaFailure", Status: "True", Message: "pod is forbidden: exceeded quota"})
			}), true,
			"QuotaExceeded: Deployment w is stuck: 1 of 2 pods available, 1 of 2 updated; pod is forbidden: exceeded quota",
		},
		"deleting": {
			deployment(counts{2, 2, 2, 2}, done, func(d *appsv1.Deployment) { d.DeletionTimestamp = ptr.To(metav1.Unix(1e9, 0)) }), true,
			"Deleting: Deployment w is being deleted",
		},

		"recreating":           {deployment(counts{1, 1, 1, 0}, moving, recreate), false, "RollingOut: Deployment w is rolling out: 0 of 1 pods available"},
		"between pods":         {deployment(counts{1, 0, 0, 0}, done, recreate), false, "PodsStarting: Deployment w is waiting for pods: 0 of 1 pods available, 0 of 1 updated"},
		"replacing all":        {deployment(counts{2, 2, 2, 0}, moving, allAtOnce), false, "RollingOut: Deployment w is rolling out: 0 of 2 pods available"},
		"recreated and lost":   {deployment(counts{1, 1, 1, 0}, done, recreate), false, "NoPodsAvailable: Deployment w is unavailable: 0 of 1 pods available"},
		"recreating in vain":   {deployment(counts{1, 1, 1, 0}, stuck, recreate), false, "NoPodsAvailable: Deployment w is unavailable: 0 of 1 pods available; said so"},
		"lost while rolling":   {deployment(counts{2, 2, 2, 0}, moving), false, "NoPodsAvailable: Deployment w is unavailable: 0 of 2 pods available"},
		"no surge":             {deployment(counts{1, 1, 1, 0}, moving, noSurge), false, "RollingOut: Deployment w is rolling out: 0 of 1 pods available"},
		"no surge, both lost":  {deployment(counts{2, 2, 2, 0}, moving, noSurge), false, "NoPodsAvailable: Deployment w is unavailable: 0 of 2 pods available"},
		"paused and recovered": {deployment(counts{2, 2, 2, 2}, stuck, pause), true, ""},
		"paused and stuck":     {deployment(counts{2, 2, 2, 1}, stuck, pause), true, "ProgressDeadlineExceeded: Deployment w is stuck: 1 of 2 pods available; said so"},
		"no new ReplicaSet": {
			deployment(counts{1, 1, 1, 1}, "ReplicaSetCreateError", func(d *appsv1.Deployment) { d.Generation++ }), true,
			"FailedCreate: Deployment w is stuck: 1 of 1 pods available; said so",
		},

		"replicas done":    {replicaSet(counts{2, 2, 0, 2}), true, ""},
		"replicas growing": {replicaSet(counts{2, 1, 0, 1}), true, "PodsStarting: ReplicaSet w is waiting for pods: 1 of 2 pods available"},
		"replicas short":   {replicaSet(counts{2, 2, 0, 1}), true, "WorkloadUnavailable: ReplicaSet w is short of pods: 1 of 2 pods available"},

		"only daemon replaced": {daemonSet(counts{1, 1, 1, 0}, ""), false, "PodsStarting: DaemonSet w is waiting for pods: 0 of 1 pods available"},
		"only member replaced": {statefulSet(counts{1, 1, 1, 0}, "old", "", 0), false, "RollingOut: StatefulSet w is rolling out: 0 of 1 pods available"},
		"only member lost":     {statefulSet(counts{1, 1, 1, 0}, "new", "", 0), false, "NoPodsAvailable: StatefulSet w is unavailable: 0 of 1 pods available"},
		"members recreated":    {statefulSet(counts{3, 3, 3, 0}, "old", "Recreate", 0), false, "RollingOut: StatefulSet w is rolling out: 0 of 3 pods available"},
		"all members lost":     {statefulSet(counts{3, 3, 1, 0}, "old", "", 0), false, "NoPodsAvailable: StatefulSet w is unavailable: 0 of 3 pods available, 1 of 3 updated"},

		"daemons done":     {daemonSet(counts{3, 3, 3, 3}, ""), true, ""},
		"daemons, no node": {daemonSet(counts{}, ""), true, ""},
		"daemons unseen":   {&appsv1.DaemonSet{ObjectMeta: meta}, false, "RollingOut: DaemonSet w is waiting for its controller (generation observed 0, current 2)"},
		"daemons rolling":  {daemonSet(counts{3, 3, 1, 2}, ""), true, "RollingOut: DaemonSet w is rolling out: 2 of 3 pods available, 1 of 3 updated"},
		"daemons short":    {daemonSet(counts{3, 3, 3, 2}, ""), true, "PodsStarting: DaemonSet w is waiting for pods: 2 of 3 pods available"},
		"daemons gone":     {daemonSet(counts{3, 3, 3, 0}, ""), false, "NoPodsAvailable: DaemonSet w is unavailable: 0 of 3 pods available"},
		"daemons on delete": {
			daemonSet(counts{3, 3, 1, 3}, "OnDelete"), true,
			"RollingOut: DaemonSet w is rolling out: 3 of 3 pods available, 1 of 3 updated; its pods are replaced only when someone deletes them",
		},

		"set done":           {statefulSet(counts{3, 3, 3, 3}, "new", "", 0), true, ""},
		"set, last pod":      {statefulSet(counts{3, 3, 3, 2}, "old", "", 0), true, "RollingOut: StatefulSet w is rolling out: 2 of 3 pods available"},
		"set short":          {statefulSet(counts{3, 3, 3, 2}, "new", "", 0), true, "WorkloadUnavailable: StatefulSet w is short of pods: 2 of 3 pods available"},
		"set scaling down":   {statefulSet(counts{2, 3, 3, 3}, "new", "", 0), true, "RollingOut: StatefulSet w is rolling out: 2 of 2 pods available, 1 still to remove"},
		"partition reached":  {statefulSet(counts{3, 3, 1, 3}, "old", "", 2), true, ""},
		"partition not yet":  {statefulSet(counts{3, 3, 0, 3}, "old", "", 2), true, "RollingOut: StatefulSet w is rolling out: 3 of 3 pods available, 0 of 1 updated"},
		"set on delete done": {statefulSet(counts{3, 3, 3, 3}, "old", "OnDelete", 0), true, ""},

		"set on delete, grown": {
			statefulSet(counts{3, 2, 2, 2}, "old", "OnDelete", 0), true,
			"PodsStarting: StatefulSet w is waiting for pods: 2 of 3 pods available, 2 of 3 updated",
		},
		"set on delete, only old pod lost": {
			withStatus(statefulSet(counts{1, 1, 0, 0}, "old", "OnDelete", 0), 1, 0), false,
			"NoPodsAvailable: StatefulSet w is unavailable: 0 of 1 pods available, 0 of 1 updated",
		},
		"pod lost behind a closed partition": {
			statefulSet(counts{3, 3, 0, 2}, "old", "", 3), true,
			"WorkloadUnavailable: StatefulSet w is short of pods: 2 of 3 pods available",
		},
		"members recreated and ready": {
			withStatus(statefulSet(counts{3, 3, 3, 0}, "new", "Recreate", 0), 3, 3), false,
			"PodsStarting: StatefulSet w is waiting for pods: 0 of 3 pods available",
		},
		"members replaced faster than they become available": {
			withStatus(statefulSet(counts{3, 3, 3, 0}, "old", "", 0), 0, 2), false,
			"RollingOut: StatefulSet w is rolling out: 0 of 3 pods available",
		},
		"member lost, with minReadySeconds": {
			withStatus(statefulSet(counts{3, 3, 3, 2}, "new", "", 0), 3, 2), true,
			"WorkloadUnavailable: StatefulSet w is short of pods: 2 of 3 pods available",
		},
	}
	say := func(err error) string {
		if err == nil {
			return ""
		}
		return string(reasons.Of(err)) + ": " + err.Error()
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			raw := asUnstructured(t, tt.workload, "apps/v1", reflect.TypeOf(tt.workload).Elem().Name())
			assert.Equal(t, tt.want, say(conditions.CheckRollout(tt.workload)))
			assert.Equal(t, tt.want, say(conditions.CheckRollout(raw)))
			if tt.available {
				assert.NoError(t, conditions.CheckAvailable(tt.workload))
			} else {
				assert.Equal(t, tt.want, say(conditions.CheckAvailable(tt.workload)))
			}
		})
	}
}

// Under OnDelete the revisions never join, so the status is the same a second and a year after an update.
func TestAnOldUpdateDoesNotExcuseAnOutage(t *testing.T) {
	for name, status := range map[string]appsv1.StatefulSetStatus{
		"not ready":   {Replicas: 1, UpdatedReplicas: 1},
		"terminating": {Replicas: 1},
		"missing":     {},
	} {
		set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: "db"}, Status: status}
		set.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
		set.Status.ObservedGeneration, set.Status.CurrentRevision, set.Status.UpdateRevision = 2, "old", "new"
		assert.Equal(t, reasons.NoPodsAvailable, reasons.Of(conditions.CheckAvailable(set)), name)
	}
}

func TestCheckRolloutOfBadInput(t *testing.T) {
	broken := asUnstructured(t, &appsv1.Deployment{}, "apps/v1", "Deployment")
	broken.Object["status"] = "fine"
	for _, check := range []func(metav1.Object) error{conditions.CheckRollout, conditions.CheckAvailable} {
		assert.Equal(t, reasons.NotFound, reasons.Of(check(nil)))
		assert.EqualError(t, check((*appsv1.DaemonSet)(nil)), "DaemonSet does not exist")
		assert.EqualError(t, check(&corev1.Pod{}), "Pod is not an apps/v1 Deployment, DaemonSet or StatefulSet")
		assert.Equal(t, reasons.ObservationFailed, reasons.Of(check(broken)))
		// What a failed Get leaves behind must not pass for a workload that wants no pods.
		assert.Equal(t, reasons.NotFound, reasons.Of(check(&appsv1.DaemonSet{})))
		assert.NoError(t, check(&appsv1.Deployment{Status: appsv1.DeploymentStatus{Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1}}), "a fixture without a name")
	}
}
