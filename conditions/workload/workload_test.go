package workload_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/workload"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

func asUnstructured(t *testing.T, obj metav1.Object, apiVersion string) *unstructured.Unstructured {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	require.NoError(t, err)
	u := &unstructured.Unstructured{Object: content}
	u.SetAPIVersion(apiVersion)
	u.SetKind(reflect.TypeOf(obj).Elem().Name())
	return u
}

func statefulSet(created, available int32) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{
		ObjectMeta: meta("web"), Spec: appsv1.StatefulSetSpec{Selector: selector()},
		Status: appsv1.StatefulSetStatus{ObservedGeneration: 1, Replicas: created, UpdatedReplicas: created, AvailableReplicas: available},
	}
}

func daemonSet(created, available int32) *appsv1.DaemonSet {
	return &appsv1.DaemonSet{
		ObjectMeta: meta("web"), Spec: appsv1.DaemonSetSpec{Selector: selector()},
		Status: appsv1.DaemonSetStatus{
			ObservedGeneration: 1, DesiredNumberScheduled: 1, CurrentNumberScheduled: created, UpdatedNumberScheduled: created, NumberAvailable: available,
		},
	}
}

func replicaSet(available int32) *appsv1.ReplicaSet {
	return &appsv1.ReplicaSet{
		ObjectMeta: meta("web"), Spec: appsv1.ReplicaSetSpec{Selector: selector()},
		Status: appsv1.ReplicaSetStatus{ObservedGeneration: 1, Replicas: 1, AvailableReplicas: available},
	}
}

func claim(phase corev1.PersistentVolumeClaimPhase) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: meta("data"), Status: corev1.PersistentVolumeClaimStatus{Phase: phase}}
}

func TestEveryKindTypedAndUnstructured(t *testing.T) {
	crashing := []corev1.Pod{pod("web-a", backingOff(exited(1, "")))}
	for apiVersion, objects := range map[string][]metav1.Object{
		"apps/v1":  {deployment(1, 0), statefulSet(1, 0), daemonSet(1, 0), replicaSet(0)},
		"batch/v1": {job(func(j *batchv1.Job) { j.Status.Active = 1 })},
		"v1":       {&crashing[0]},
	} {
		for _, obj := range objects {
			err := workload.Check(obj, crashing, nil)
			assert.Equal(t, reasons.CrashLoopBackOff, reasons.Of(err), err)
			assert.Equal(t, say(err), say(workload.Check(asUnstructured(t, obj, apiVersion), crashing, nil)))
		}
	}
	assert.NoError(t, workload.Check(asUnstructured(t, claim("Bound"), "v1"), nil, nil))
}

func TestWithoutPodsItIsCheckRollout(t *testing.T) {
	overQuota, unseen, deleting := deployment(2, 1), deployment(2, 1), deployment(2, 2)
	overQuota.Status.Conditions = []appsv1.DeploymentCondition{{Type: "ReplicaFailure", Status: "True", Message: "is forbidden: exceeded quota"}}
	unseen.Generation, unseen.Status.Conditions = 2, overQuota.Status.Conditions
	deleting.DeletionTimestamp = ptr.To(at(1))
	for _, obj := range []metav1.Object{
		deployment(2, 2), deployment(2, 1), deployment(2, 0), deployment(0, 0), overQuota, unseen, deleting, &appsv1.Deployment{}, (*appsv1.Deployment)(nil),
		statefulSet(1, 1), statefulSet(1, 0), daemonSet(1, 1), daemonSet(1, 0), replicaSet(1), replicaSet(0),
	} {
		assert.Equal(t, say(conditions.CheckRollout(obj)), say(workload.Check(obj, nil, nil)))
	}
}

func TestReplicasOutOfStepGiveOneMessage(t *testing.T) {
	exit := exited(1, "no database")
	between := all(running(30, true), after(exit, 3)) // without a probe, it is ready whenever it runs
	const want = `CrashLoopBackOff: Deployment shop/web: 1 of 3 pods healthy; 2 failing: web-a, web-b (CrashLoopBackOff: container "app" ended with exit code 1: no database)`
	for _, moment := range [][2]edit{{backingOff(exit), backingOff(exit)}, {between, terminated(exit)}, {backingOff(exit), between}, {between, between}} {
		pods := []corev1.Pod{pod("web-a", moment[0]), pod("web-b", moment[1]), pod("web-c", isReady)}
		for _, available := range []int32{1, 2} {
			assert.Equal(t, want, say(workload.Check(deployment(3, available), pods, nil)))
			slices.Reverse(pods)
		}
	}

	// An old kubelet gives the cause only in the moment of the pull, so the other replica lends it.
	pulls := []corev1.Pod{pod("web-a", waiting("ImagePullBackOff", backOff)), pod("web-b", waiting("ErrImagePull", notFound))}
	assert.ErrorContains(t, workload.Check(deployment(2, 0), pulls, nil), "web-a, web-b ("+cannotPull+": "+notFound+")")
}

func TestCrashInAnUpdateHoldsWhileThePodIsBrieflyReady(t *testing.T) {
	updating := deployment(1, 1)
	updating.Spec.MinReadySeconds, updating.Status.Replicas = 30, 2
	exit := exited(1, "no database")
	check := func(old, next edit) error {
		return workload.Check(updating, []corev1.Pod{pod("web-old", old), pod("web-new", next)}, nil)
	}
	assert.Equal(t, say(check(isReady, backingOff(exit))), say(check(isReady, all(running(30, true), after(exit, 2)))))
	assert.Equal(t, reasons.RollingOut, reasons.Of(check(all(running(3, true), after(exit, 2)), running(30, true))))
}

func TestContainersOutOfStepGiveOneMessage(t *testing.T) {
	down, between := backingOff(exited(1, "")), all(running(30, true), after(exited(1, ""), 3))
	for _, moment := range [][2]edit{{down, down}, {down, between}, {between, down}} {
		p, proxy := pod("web-a", moment[0]), pod("", moment[1]).Status.ContainerStatuses[0]
		proxy.Name = "proxy"
		p.Status.ContainerStatuses, p.Status.Conditions = append(p.Status.ContainerStatuses, proxy), nil
		assert.EqualError(t, workload.Check(&p, nil, nil), `Pod shop/web-a: container "app" ended with exit code 1; container "proxy" ended with exit code 1`)
	}
}

func TestThePastIsNotBlamed(t *testing.T) {
	terminating := func(p *corev1.Pod) { p.DeletionTimestamp = ptr.To(at(5)) }
	evicted := failed("Evicted", "The node was low on resource: memory. ")
	pods := []corev1.Pod{
		pod("web-recovered", running(3, true), after(exited(1, ""), 4)), pod("web-evicted", evicted),
		pod("web-leaving", terminated(exited(143, "")), terminating), pod("web-new", createdAt(week)),
	}
	assert.Equal(t, "PodsStarting: Deployment shop/web is waiting for pods: 1 of 2 pods available", say(workload.Check(deployment(2, 1), pods, nil)))

	pods[3] = pod("web-new", createdAt(week), backingOff(exited(1, "")))
	assert.ErrorContains(t, workload.Check(deployment(2, 1), pods, nil), "1 of 2 pods healthy; 1 failing: web-new (")

	// An eviction stays the cause until its replacement is ready.
	pods = []corev1.Pod{pod("web-a", evicted), pod("web-b", createdAt(5))}
	assert.Equal(t, reasons.Evicted, reasons.Of(workload.Check(deployment(1, 0), pods, nil)))
}

func TestStatefulSetWaitsForItsPodOnALostNode(t *testing.T) {
	pods := []corev1.Pod{pod("web-0", isReady, func(p *corev1.Pod) { p.Status.Conditions[0].Status = "False" })}
	before := workload.Check(statefulSet(1, 0), pods, nil)
	pods[0].DeletionTimestamp = ptr.To(at(300))
	assert.Equal(t, reasons.NodeNotReady, reasons.Of(before))
	assert.Equal(t, say(before), say(workload.Check(statefulSet(1, 0), pods, nil)))
	assert.Equal(t, reasons.PodsStarting, reasons.Of(workload.Check(deployment(1, 0), append(pods, pod("web-b")), nil)))
}

func TestOthersThatWaitForAPodOnALostNode(t *testing.T) {
	stranded := []corev1.Pod{pod("web-a", isReady, leaving, nodeLost)}
	recreating := deployment(1, 0)
	recreating.Status.Replicas, recreating.Status.UpdatedReplicas = 0, 0
	assert.Equal(t, reasons.PodsStarting, reasons.Of(workload.Check(recreating, stranded, nil)))
	recreating.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
	assert.Equal(t, reasons.NodeNotReady, reasons.Of(workload.Check(recreating, stranded, nil)))

	patient := job(func(j *batchv1.Job) { j.Spec.PodReplacementPolicy = ptr.To(batchv1.Failed) })
	assert.Equal(t, reasons.NodeNotReady, reasons.Of(workload.Check(patient, stranded, nil)))
}

func TestJobThatIgnoresSomeFailures(t *testing.T) {
	onExit := func(action batchv1.PodFailurePolicyAction, op batchv1.PodFailurePolicyOnExitCodesOperator, code int32) batchv1.PodFailurePolicyRule {
		return batchv1.PodFailurePolicyRule{Action: action, OnExitCodes: &batchv1.PodFailurePolicyOnExitCodesRequirement{Operator: op, Values: []int32{code}}}
	}
	onDisruption := batchv1.PodFailurePolicyRule{Action: "Ignore", OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{{Type: corev1.DisruptionTarget}}}
	stopped := all(terminated(exited(143, "")), func(p *corev1.Pod) {
		p.Spec.RestartPolicy = corev1.RestartPolicyNever
		p.Status.Conditions = append(p.Status.Conditions, corev1.PodCondition{Type: corev1.DisruptionTarget, Status: "True"})
	})
	pods := []corev1.Pod{pod("web-a", stopped, failed("", "")), pod("web-b", stopped, failed("", "")), pod("web-c", stopped)}
	for want, policies := range map[reasons.Reason][][]batchv1.PodFailurePolicyRule{
		reasons.Pending:   {{onDisruption}, {onExit("Ignore", "In", 143)}, {onExit("Count", "In", 1), onExit("Ignore", "NotIn", 1)}},
		reasons.PodFailed: {nil, {onExit("Ignore", "In", 1)}, {onExit("Count", "In", 143), onDisruption}},
	} {
		for _, rules := range policies {
			j := job(func(j *batchv1.Job) { j.Spec.PodFailurePolicy = &batchv1.PodFailurePolicy{Rules: rules} })
			assert.Equal(t, want, reasons.Of(workload.Check(j, pods, nil)), rules)
		}
	}
}

func TestPassingTheDeadline(t *testing.T) {
	overdue := deployment(2, 1)
	overdue.Status.Conditions[0] = appsv1.DeploymentCondition{Type: "Progressing", Status: "False", Reason: "ProgressDeadlineExceeded"}
	crashing := []corev1.Pod{pod("web-a", backingOff(exited(1, "")))}
	assert.Equal(t, say(workload.Check(deployment(2, 1), crashing, nil)), say(workload.Check(overdue, crashing, nil)))
	assert.Equal(t, reasons.ProgressDeadlineExceeded, reasons.Of(workload.Check(overdue, []corev1.Pod{pod("web-a")}, nil)))
	assert.Equal(t, reasons.Unhealthy, reasons.Of(workload.Check(overdue, []corev1.Pod{pod("web-a", running(1, false), probed)}, nil)))
}

func TestPicksItsOwnPods(t *testing.T) {
	ownedBy := func(kind, name string) edit {
		return func(p *corev1.Pod) {
			p.Labels["pod-template-hash"] = "5d8f"
			p.OwnerReferences = []metav1.OwnerReference{{Kind: kind, Name: name, Controller: ptr.To(true)}}
		}
	}
	crash := backingOff(exited(1, ""))
	pods := []corev1.Pod{
		pod("own", crash, ownedBy("ReplicaSet", "web-5d8f")), pod("canary", crash, ownedBy("ReplicaSet", "web-canary-5d8f")),
		pod("migration", crash, ownedBy("Job", "web")), pod("unlabelled", crash, func(p *corev1.Pod) { p.Labels = nil }),
		pod("elsewhere", crash, func(p *corev1.Pod) { p.Namespace = "other" }),
	}
	assert.ErrorContains(t, workload.Check(deployment(1, 0), pods, nil), "0 of 1 pods healthy; 1 failing: own (")
	assert.ErrorContains(t, workload.Check(job(func(j *batchv1.Job) { j.Spec.Selector = nil }), pods, nil), "0 of 1 pods healthy; 1 failing: migration (")
}

func TestSparseFixtures(t *testing.T) {
	sparse := func(p *corev1.Pod) { p.Namespace, p.UID, p.Status.Conditions = "", "db", nil }
	pods := []corev1.Pod{pod("web-a", backingOff(exited(1, "no db")), sparse), pod("web-b", isReady, sparse)}
	assert.EqualError(t, workload.Check(deployment(2, 1), pods, nil),
		`Deployment shop/web: 1 of 2 pods healthy; 1 failing: web-a (CrashLoopBackOff: container "app" ended with exit code 1: no db)`)

	// A failure counts once, although the pod's UID is its name.
	slow := pod("web-a", running(1, false), probed, func(p *corev1.Pod) { p.UID = "web-a" })
	failure := times(2, event(2, "Unhealthy", "Readiness probe failed: 503"))
	failure.InvolvedObject.UID = slow.UID
	assert.Equal(t, reasons.Pending, reasons.Of(workload.Check(&slow, nil, events(failure))))
}

func TestRefusalsInEvents(t *testing.T) {
	const quota = `Error creating: pods "web-%s" is forbidden: exceeded quota: small`
	for _, suffix := range []string{"x7k2p", "bcdfg"} {
		log := events(eventOf("DaemonSet", "web", 5, "FailedCreate", fmt.Sprintf(quota, suffix)))
		assert.Equal(t, `QuotaExceeded: DaemonSet shop/web is stuck: 0 of 1 pods available, 0 of 1 updated; pods "web-" is forbidden: exceeded quota: small`,
			say(workload.Check(daemonSet(0, 0), nil, log)))
	}
	log := events(eventOf("StatefulSet", "web", 5, "FailedCreate", `create Pod web-0 in StatefulSet web failed error: admission webhook "a" denied the request`))
	assert.Equal(t, reasons.PolicyDenied, reasons.Of(workload.Check(statefulSet(0, 0), nil, log)))
	log = append(log, eventOf("StatefulSet", "web", 6, "SuccessfulCreate", ""))
	assert.Equal(t, reasons.RollingOut, reasons.Of(workload.Check(statefulSet(0, 0), []corev1.Pod{pod("web-0")}, log)))
}

func TestJobs(t *testing.T) {
	ended := func(t batchv1.JobConditionType, reason, message string) *batchv1.Job {
		return job(func(j *batchv1.Job) {
			j.Status.Conditions = []batchv1.JobCondition{{Type: t, Status: "True", Reason: reason, Message: message}}
		})
	}
	active := job(func(j *batchv1.Job) { j.Status.Active = 1 })
	attempt := func(name string, second int) corev1.Pod {
		return pod(name, createdAt(second), terminated(exited(3, "bad input")), failed("", ""))
	}
	a, b, next := attempt("web-a", 0), attempt("web-b", 10), pod("web-c", createdAt(30), running(31, true))
	const cause = `container "app" ended with exit code 3: bad input`
	const running, retrying = "Pending: Job shop/web is running: 0 of 1 pods succeeded", "PodFailed: Job shop/web is retrying: " + cause
	const gaveUp = "BackoffLimitExceeded: Job shop/web has failed: BackoffLimitExceeded: no more; its last pod: " + cause
	for _, tt := range []struct {
		job  *batchv1.Job
		pods []corev1.Pod
		want string
	}{
		{ended("Complete", "", ""), []corev1.Pod{a}, ""},
		{ended("SuccessCriteriaMet", "", ""), []corev1.Pod{a, b}, "Pending: Job shop/web has succeeded, and is stopping its last pods"},
		{active, []corev1.Pod{next}, running},
		{active, []corev1.Pod{a}, retrying},
		{active, []corev1.Pod{a, next}, running},
		{active, []corev1.Pod{a, b}, retrying},
		{active, []corev1.Pod{a, b, next}, retrying},
		{ended("FailureTarget", "BackoffLimitExceeded", "no more"), []corev1.Pod{a, b}, gaveUp},
		{ended("Failed", "BackoffLimitExceeded", "no more"), []corev1.Pod{a, b}, gaveUp},
		{ended("Failed", "DeadlineExceeded", "too long"), nil, "JobFailed: Job shop/web has failed: DeadlineExceeded: too long"},
		{job(func(j *batchv1.Job) { j.Spec.Suspend = ptr.To(true) }), nil, "Paused: Job shop/web is suspended"},
	} {
		assert.Equal(t, tt.want, say(workload.Check(tt.job, tt.pods, nil)))
	}
}

func TestClaims(t *testing.T) {
	about := func(second int, reason, message string) corev1.Event {
		return eventOf("PersistentVolumeClaim", "data", second, reason, message)
	}
	const unbound = "PersistentVolumeClaim shop/data (uid uid.data) is not bound"
	const noClass = `storageclass.storage.k8s.io "fast" not found`
	user := pod("web-a", unplaced("Unschedulable", "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims."), func(p *corev1.Pod) {
		p.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}}
	})
	for _, tt := range []struct {
		events      []corev1.Event
		claim, user reasons.Reason
		detail      string
	}{
		{nil, reasons.ClaimPending, reasons.Unschedulable, ""},
		{events(about(1, "ProvisioningFailed", noClass)), reasons.ProvisioningFailed, reasons.Unschedulable, ": " + noClass},
		{events(about(1, "FailedBinding", "no volumes")), reasons.FailedBinding, reasons.Unschedulable, ": no volumes"},
		{events(about(1, "ProvisioningFailed", "disk quota"), about(2, "Provisioning", "")), reasons.ProvisioningFailed, reasons.Unschedulable, ": disk quota"},
		{events(about(1, "ProvisioningFailed", noClass), about(2, "ExternalProvisioning", "")), reasons.Pending, reasons.PodsStarting, ": waiting for its volume to be created"},
		{events(about(1, "ProvisioningFailed", "busy"), about(2, "ProvisioningSucceeded", "")), reasons.Pending, reasons.PodsStarting, ": its volume has been created"},
		{events(about(1, "WaitForFirstConsumer", "")), reasons.Pending, reasons.PodsStarting, ": waiting for first consumer to be scheduled"},
	} {
		assert.Equal(t, string(tt.claim)+": "+unbound+tt.detail, say(workload.Check(claim("Pending"), nil, tt.events)))
		err := workload.Check(statefulSet(1, 0), []corev1.Pod{user}, tt.events)
		assert.Equal(t, tt.user, reasons.Of(err), err)
		assert.ErrorContains(t, err, tt.detail)
	}
	nominated := all(unplaced("Unschedulable", "0/1 nodes are available: 1 Insufficient cpu."), func(p *corev1.Pod) { p.Status.NominatedNodeName = "n2" })
	for _, said := range []edit{nominated, unplaced("SchedulerError", "binding volumes: context deadline exceeded"), func(p *corev1.Pod) { p.Status = corev1.PodStatus{} }} {
		said(&user)
		assert.Equal(t, `ProvisioningFailed: Pod shop/web-a: claim "data" is not bound: disk quota`,
			say(workload.Check(&user, nil, events(about(1, "ProvisioningFailed", "disk quota")))))
	}
	assert.Equal(t, reasons.ClaimLost, reasons.Of(workload.Check(claim("Lost"), nil, nil)))
}

func TestMergerKeepsAClaimsCauseWhenEventsExpire(t *testing.T) {
	const bound conditions.Positive = "Bound"
	merger, err := merge.New(merge.Policy{Leaves: []merge.Leaf{{Type: bound}}})
	require.NoError(t, err)
	owner := &corev1.Service{ObjectMeta: meta("owner")}
	for _, log := range [][]corev1.Event{events(eventOf("PersistentVolumeClaim", "data", 1, "ProvisioningFailed", "disk quota")), nil} {
		_, err := merger.Apply(owner, bound.FromError(workload.Check(claim("Pending"), nil, log)))
		require.NoError(t, err)
		assert.Equal(t, "ProvisioningFailed", owner.Status.Conditions[0].Reason)
	}
}

func TestBadInput(t *testing.T) {
	broken := asUnstructured(t, claim(""), "v1")
	broken.Object["status"] = "fine"
	badSelector := deployment(1, 0)
	badSelector.Spec.Selector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "a", Operator: "Like"}}
	for want, obj := range map[string]metav1.Object{
		"NotFound: the object does not exist":                                                                 nil,
		"NotFound: Job does not exist":                                                                        (*batchv1.Job)(nil),
		"NotFound: Pod does not exist":                                                                        &corev1.Pod{}, // what a failed Get leaves behind
		"ObservationFailed: Service shop/a is not a Deployment, ":                                             &corev1.Service{ObjectMeta: meta("a")},
		"ObservationFailed: Job shop/web is not a Deployment, ":                                               asUnstructured(t, job(func(*batchv1.Job) {}), "example.com/v1"),
		"ObservationFailed: cannot read PersistentVolumeClaim shop/":                                          broken,
		"NoPodsAvailable: Deployment shop/web is unavailable: 0 of 1 pods available; its selector is invalid": badSelector,
	} {
		assert.Contains(t, say(workload.Check(obj, nil, nil)), want)
	}
}

// manyFaults returns n pods with n events. Their faults are of four kinds, and worded in so many ways.
func manyFaults(n, wordings int) ([]corev1.Pod, []corev1.Event) {
	pods, log := make([]corev1.Pod, n), make([]corev1.Event, n)
	for i := range n {
		name, detail := fmt.Sprintf("web-%05d", i), fmt.Sprintf("cause %d", i%wordings)
		states := []edit{backingOff(exited(1, detail)), waiting("ErrImagePull", detail), unplaced("Unschedulable", "0/9 nodes are available: 9 "+detail), all()}
		pods[i], log[i] = pod(name, states[i%len(states)]), eventOf("Pod", name, i, "FailedMount", detail)
	}
	return pods, log
}

func TestMessageIsBounded(t *testing.T) {
	pods, log := manyFaults(1000, 1000)
	pods[0] = pod("web-huge", backingOff(exited(1, strings.Repeat("all work ", 100_000))))
	err := workload.Check(deployment(1000, 0), pods, log)
	require.ErrorContains(t, err, "0 of 1000 pods healthy; 1000 failing: ")
	assert.ErrorContains(t, err, "and 995 more for other causes")
	assert.Less(t, len(err.Error()), 4000)
}

func FuzzKubeletText(f *testing.F) {
	f.Add("ErrImagePull", backOff+": ErrImagePull: "+notFound)
	f.Add("Unhealthy", "Readiness probe failed: "+report)
	f.Add("FailedMount", noSecret+" web-aweb-a\xff")
	f.Fuzz(func(t *testing.T, reason, message string) {
		pods := []corev1.Pod{
			pod("web-a", waiting(reason, message)), pod("web-b", running(1, false), probed),
			pod("web-c", backingOff(exitedFor(reason, 1, message))), pod("web-d", unplaced(reason, message)),
		}
		log := events(event(2, reason, message), eventOf("Pod", "web-b", 2, reason, message))
		err := workload.Check(deployment(4, 0), pods, log)
		require.Error(t, err, "no text makes a workload healthy")
		require.True(t, utf8.ValidString(err.Error()))
		slices.Reverse(pods)
		require.Equal(t, say(err), say(workload.Check(deployment(4, 0), pods, log)))
	})
}

// The time and the bytes for each pod should not grow with the number of pods.
func BenchmarkCheck(b *testing.B) {
	for _, causes := range []string{"shared", "distinct"} {
		for _, n := range []int{100, 1000, 10_000} {
			b.Run(fmt.Sprintf("causes=%s/pods=%d", causes, n), func(b *testing.B) {
				wordings := 1
				if causes == "distinct" {
					wordings = n
				}
				d := deployment(int32(n), 0)
				pods, log := manyFaults(n, wordings)
				b.ReportAllocs()
				for b.Loop() {
					if workload.Check(d, pods, log) == nil {
						b.Fatal("no fault found")
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/pod")
			})
		}
	}
}

func TestPodThatWentWithItsNodeIsNoFault(t *testing.T) {
	gone := pod("web-a")
	gone.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Terminated", Message: "Pod was terminated in response to imminent node shutdown."}
	gone.CreationTimestamp = metav1.Now()
	assert.Equal(t, reasons.PodsStarting, reasons.Of(workload.Check(deployment(1, 0), []corev1.Pod{gone, pod("web-b")}, nil)))
}
