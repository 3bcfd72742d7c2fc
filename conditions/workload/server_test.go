package workload_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/workload"
	"github.com/condkit/condkit/reasons"
)

func TestWithTheRealControllers(t *testing.T) {
	env, c := startCluster(t)
	for _, tt := range []struct {
		name string
		play func(scene)
	}{
		{"a Deployment rolls out, updates and scales", deploymentChanges},
		{"a StatefulSet and a DaemonSet roll out and update", otherKindsChange},
		{"each strategy of a StatefulSet updates and is drained", statefulSetStrategies},
		{"a StatefulSet rolls back", statefulSetRollsBack},
		{"a bad image", badImage},
		{"a crash loop", crashLoop},
		{"a quota", quota},
		{"no node", noNode},
		{"an unbound claim", unboundClaim},
		{"a claim that is enlarged", enlargedClaim},
		{"a failed Job", failedJob},
		{"permissions", func(s scene) { permissions(s, env) }},
	} {
		t.Run(tt.name, func(t *testing.T) { tt.play(newScene(t, c)) })
	}
}

func newDeployment() *appsv1.Deployment {
	return &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Selector: selector(), Template: template()}}
}

func deploymentChanges(s scene) {
	d := newDeployment()
	s.create("web", d)
	s.settle(d)
	s.change(d, func() { d.Spec.Template.Spec.Containers[0].Image = "web:2" })
	s.settle(d)
	s.change(d, func() { d.Spec.Replicas = ptr.To(int32(3)) })
	s.settle(d)

	s.change(d, func() {
		d.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
		d.Spec.Template.Spec.Containers[0].Image = "web:3"
	})
	require.Error(s, s.await(d, "^RollingOut: .* 0 of 3 pods available$"))
	assert.Equal(s, reasons.RollingOut, reasons.Of(conditions.CheckRollout(d)))
	s.settle(d)

	s.change(d, func() { d.Spec.Replicas = ptr.To(int32(0)) })
	require.NoError(s, s.await(d, "^$"))
	s.change(d, func() { d.Spec.Replicas = ptr.To(int32(1)) })
	s.settle(d)
}

func otherKindsChange(s scene) {
	set := &appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{Selector: selector(), Template: template()}}
	s.create("db", set)
	s.settle(set)
	s.change(set, func() { set.Spec.Template.Spec.Containers[0].Image = "web:2" })
	s.settle(set)
	s.change(set, func() { set.Spec.Replicas = ptr.To(int32(3)) })
	s.settle(set)

	daemons := &appsv1.DaemonSet{Spec: appsv1.DaemonSetSpec{Selector: selector(), Template: template()}}
	s.create("agent", daemons)
	s.settle(daemons)
	s.change(daemons, func() { daemons.Spec.Template.Spec.Containers[0].Image = "web:2" })
	s.settle(daemons)
}

func badImage(s scene) {
	d := newDeployment()
	s.create("web", d)
	s.settle(d)
	s.change(d, func() { d.Spec.Template.Spec.Containers[0].Image = image })
	s.write(waiting("ErrImagePull", notFound))
	first := s.await(d, `^ImagePullBackOff: .* 1 of 2 pods healthy; 1 failing: web-.*cannot pull image .*: not found\)$`)
	s.write(waiting("ImagePullBackOff", backOff+": ErrImagePull: "+notFound))
	assert.Equal(s, say(first), say(s.check(d)))
}

func crashLoop(s scene) {
	d := newDeployment()
	s.create("web", d)
	steps := crashCycle(always(exited(1, "no database")), all())
	s.write(steps[0].state)
	first := s.await(d, `^CrashLoopBackOff: .*container "app" ended with exit code 1: no database\)$`)
	for _, step := range steps[1:] {
		s.write(step.state)
		assert.Equal(s, say(first), say(s.check(d)))
	}
	s.write(all(running(60, true), after(exited(1, "no database"), 3)))
	require.NoError(s, s.await(d, "^$"))
}

func quota(s scene) {
	q := &corev1.ResourceQuota{Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{
		"pods": resource.MustParse("0"), "count/replicasets.apps": resource.MustParse("1"),
	}}}
	s.create("small", q)
	require.NoError(s, s.poll(func() bool {
		return s.client.Get(s.Context(), client.ObjectKeyFromObject(q), q) == nil && len(q.Status.Used) == len(q.Spec.Hard)
	}))
	once := template()
	once.Spec.RestartPolicy = corev1.RestartPolicyNever
	for _, obj := range []client.Object{
		newDeployment(),
		&appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{Selector: selector(), Template: template()}},
		&appsv1.DaemonSet{Spec: appsv1.DaemonSetSpec{Selector: selector(), Template: template()}},
		&batchv1.Job{Spec: batchv1.JobSpec{Template: once}},
	} {
		s.create("web", obj)
		require.Error(s, s.await(obj, "^QuotaExceeded: .*exceeded quota: small, requested: pods=1"))
	}
	second := newDeployment()
	second.Spec.Template.Labels["track"], second.Spec.Selector.MatchLabels["track"] = "b", "b"
	s.create("second", second)
	require.Error(s, s.await(second, "^QuotaExceeded: .*exceeded quota: small, requested: count/replicasets.apps=1"))
}

func noNode(s scene) {
	d := newDeployment()
	d.Spec.Template.Spec.Containers[0].Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse("64")}
	s.create("web", d)
	require.Error(s, s.await(d, `^Unschedulable: .*no node: 0 of 1 nodes fit: 1 Insufficient cpu\)$`))
}

func unboundClaim(s scene) {
	claim := corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{"storage": resource.MustParse("1Gi")}},
	}}
	classless := claim.DeepCopy()
	s.create("classless", classless)
	require.Error(s, s.await(classless, "^FailedBinding: .*no storage class is set"))

	claim.Spec.StorageClassName = ptr.To("fast")
	set := &appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{Selector: selector(), Template: template(), VolumeClaimTemplates: []corev1.PersistentVolumeClaim{claim}}}
	s.create("db", set)
	require.Error(s, s.await(set, `^Unschedulable: .*claim "data-db-0" is not bound: storageclass.storage.k8s.io "fast" not found`))
	claim.Namespace, claim.Name = s.namespace, "data-db-0"
	require.Error(s, s.await(&claim, `^ProvisioningFailed: .*"fast" not found`))
}

func enlargedClaim(s scene) {
	class := &storagev1.StorageClass{Provisioner: "disks.example.com", AllowVolumeExpansion: ptr.To(true)}
	s.create("elastic", class)
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	s.create("disk", &corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{
		AccessModes: modes, Capacity: storage("1Gi"), StorageClassName: class.Name,
		PersistentVolumeSource: corev1.PersistentVolumeSource{
			CSI: &corev1.CSIPersistentVolumeSource{Driver: class.Provisioner, VolumeHandle: "d1"},
		},
	}})
	claim := &corev1.PersistentVolumeClaim{Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: modes, StorageClassName: &class.Name, VolumeName: "disk",
		Resources: corev1.VolumeResourceRequirements{Requests: storage("500Mi")},
	}}
	s.create("data", claim)
	require.NoError(s, s.await(claim, "^$"))
	s.change(claim, func() { claim.Spec.Resources.Requests = storage("6Gi") })
	assert.Equal(s, reasons.Waiting, classOf(s.await(claim, "resize from 1Gi to 6Gi$")))

	// The test plays the resizer.
	failure := eventOf("PersistentVolumeClaim", "data", 1, "VolumeResizeFailed", "disk quota")
	failure.InvolvedObject.Namespace, failure.InvolvedObject.UID = s.namespace, claim.UID
	s.create("data.1", &failure)
	require.Error(s, s.await(claim, "^VolumeResizeFailed: .*disk quota$"))
	claim.Status.Capacity = storage("6Gi")
	require.NoError(s, s.client.Status().Update(s.Context(), claim))
	require.NoError(s, s.check(claim))
}

func failedJob(s scene) {
	j := &batchv1.Job{Spec: batchv1.JobSpec{Template: template(), BackoffLimit: ptr.To(int32(0))}}
	j.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	s.create("migrate", j)
	s.write(running(0, false))
	assert.Equal(s, reasons.Waiting, classOf(s.check(j)))
	s.write(all(terminated(exited(3, "bad schema")), failed("", "")))
	assert.Equal(s, reasons.Terminal, classOf(s.await(j, `^BackoffLimitExceeded: .*container "app" ended with exit code 3: bad schema$`)))
}

// permissions shows that the documented role is enough, and what is left without it.
func permissions(s scene, env *envtest.Environment) {
	d := newDeployment()
	s.create("web", d)
	s.write(backingOff(exited(1, "")))
	want := s.await(d, "^CrashLoopBackOff")

	user, err := env.AddUser(envtest.User{Name: "operator"}, nil)
	require.NoError(s, err)
	clientset, err := kubernetes.NewForConfig(user.Config())
	require.NoError(s, err)
	workloads := workload.FromClientset(clientset.CoreV1())

	err = workloads.Check(s.Context(), d)
	assert.ErrorContains(s, err, conditions.CheckRollout(d).Error()+"; cannot list pods: ")
	assert.Equal(s, reasons.RollingOut, reasons.Of(err))
	assert.True(s, apierrors.IsForbidden(err))

	s.create("workloads", &rbacv1.Role{Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"pods", "events"}, Verbs: []string{"list"}}}})
	s.create("workloads", &rbacv1.RoleBinding{
		RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "workloads"}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "operator"}},
	})
	assert.NoError(s, s.poll(func() bool { return say(workloads.Check(s.Context(), d)) == say(want) }))
}
