package workload_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/conditions/workload"
	"github.com/condkit/condkit/reasons"
)

const (
	notFound   = `failed to pull and unpack image "` + image + `": not found`
	backOff    = `Back-off pulling image "` + image + `"`
	cannotPull = `ImagePullBackOff: container "app" cannot pull image "` + image + `"`
	noSecret   = `MountVolume.SetUp failed for volume "certs" : secret "tls" not found`
	refused    = `probe failed: Get "http://192.0.2.7:8080/readyz": dial tcp 192.0.2.7:8080: connect: connection refused`
	report     = "[+]ping ok\n[-]etcd failed: reason withheld\n[-]informer-sync failed: reason withheld\nreadyz check failed"
)

func times(n int32, e corev1.Event) corev1.Event {
	e.Count = n
	return e
}

// step is one moment in the life of the pod web-a.
type step struct {
	state  edit
	events []corev1.Event
}

// assertFault checks each step as a Pod, and as the only pod of a Deployment. want is "Reason: message".
func assertFault(t *testing.T, want string, steps ...step) {
	t.Helper()
	reason, message, _ := strings.Cut(want, ": ")
	for i, s := range steps {
		p := pod("web-a", s.state)
		assert.Equal(t, reason+": Pod shop/web-a: "+message, say(workload.Check(&p, nil, s.events)), "step %d", i)
		for range 2 {
			assert.Equal(t, fmt.Sprintf("%s: Deployment shop/web: 0 of 1 pods healthy; 1 failing: web-a (%s)", reason, want),
				say(workload.Check(deployment(1, 0), []corev1.Pod{p}, s.events)), "step %d", i)
			slices.Reverse(s.events)
		}
	}
}

func TestPullCycleHoldsSteady(t *testing.T) {
	const rpc = "rpc error: code = NotFound desc = "
	failure := events(
		event(1, "Pulling", `Pulling image "`+image+`"`), event(2, "Failed", `Failed to pull image "`+image+`": `+rpc+notFound),
		event(2, "Failed", "Error: ErrImagePull"), event(3, "BackOff", backOff), event(3, "Failed", "Error: ImagePullBackOff"))
	assertFault(t, cannotPull+": "+notFound,
		step{waiting("ErrImagePull", rpc+notFound), nil},
		step{waiting("ErrImagePull", notFound), failure},
		step{waiting("ImagePullBackOff", backOff), failure}, // before Kubernetes 1.32
		step{waiting("ImagePullBackOff", backOff+": ErrImagePull: "+rpc+notFound), failure},
		step{waiting("ImagePullBackOff", backOff+": ErrImagePull: "+notFound), nil}, // the events have expired
		step{waiting("ContainerCreating", ""), failure},                             // the kubelet has restarted
	)

	const unavailable = "image pull failed for " + image + " because the registry is unavailable: status 503"
	assertFault(t, cannotPull+": the registry is unavailable: status 503",
		step{waiting("RegistryUnavailable", unavailable), nil},
		step{waiting("ImagePullBackOff", backOff+": RegistryUnavailable: "+unavailable), nil},
		step{waiting("ImagePullBackOff", backOff), events(event(2, "Failed", `Failed to pull image "`+image+`": RegistryUnavailable: status 503`))},
	)
	assertFault(t, cannotPull, step{waiting("ImagePullBackOff", backOff), nil})
}

// crashCycle is two turns of a crash loop. exit makes the exit of each run.
func crashCycle(exit func(run int) *corev1.ContainerStateTerminated, around edit, log ...corev1.Event) []step {
	var steps []step
	for _, state := range []edit{
		terminated(exit(0)), all(running(3, false), after(exit(0), 1)), all(terminated(exit(1)), after(exit(0), 1)),
		backingOff(exit(1)), all(running(30, false), after(exit(1), 2)), all(terminated(exit(2)), after(exit(1), 2)), backingOff(exit(2)),
	} {
		steps = append(steps, step{all(state, around), log})
	}
	return steps
}

func always(exit *corev1.ContainerStateTerminated) func(int) *corev1.ContainerStateTerminated {
	return func(int) *corev1.ContainerStateTerminated { return exit }
}

func TestCrashCycleHoldsSteady(t *testing.T) {
	const ended = `CrashLoopBackOff: container "app" ended with exit code `
	assertFault(t, ended+"1: no database", crashCycle(always(exited(1, "no database\n")), all())...)
	assertFault(t, ended+"0", crashCycle(always(exitedFor("Completed", 0, "")), all())...)
	assertFault(t, `CrashLoopBackOff: init container "app" ended with exit code 2`, crashCycle(always(exited(2, "")), asInit)...)
	assertFault(t, `OOMKilled: container "app" ran out of memory at its limit of 64Mi, exit code 137`,
		crashCycle(always(exitedFor("OOMKilled", 137, "")), all())...)

	// Probes fail beside a crash, and are not its cause.
	assertFault(t, ended+"1", crashCycle(always(exited(1, "")), probed,
		times(20, event(40, "Unhealthy", "Readiness "+refused)), event(40, "Unhealthy", "Liveness "+refused))...)
	assertFault(t, ended+"137; it fails its liveness probe: 2 checks failed: etcd, informer-sync", crashCycle(always(exited(137, "")), probed,
		event(30, "Unhealthy", "Liveness probe failed: "+report), event(31, "Unhealthy", "Liveness "+refused),
		event(30, "Killing", "Container app failed liveness probe, will be restarted"))...)

	sidecar := func(p *corev1.Pod) {
		asInit(p)
		p.Spec.InitContainers[0].RestartPolicy = ptr.To(corev1.ContainerRestartPolicyAlways)
	}
	assertFault(t, `CrashLoopBackOff: init container "app" ended with exit code 137; it fails its startup probe: no tunnel`,
		crashCycle(always(exited(137, "")), sidecar,
			event(30, "Unhealthy", "Startup probe failed: no tunnel"), event(30, "Killing", "Init container app failed startup probe"))...)

	logged := func(run int) *corev1.ContainerStateTerminated {
		return exited(1, fmt.Sprintf("2025-03-01T10:0%d:07Z no database", run))
	}
	assertFault(t, ended+"1: <clock time> no database", crashCycle(logged, all())...)

	noBinary := func(run int) *corev1.ContainerStateTerminated {
		return exitedFor("StartError", 128, fmt.Sprintf("task %064d: executable file not found", run))
	}
	assertFault(t, ended+"128: task <id>: executable file not found", append(crashCycle(noBinary, all()),
		step{all(waiting("RunContainerError", "failed to start container"), after(noBinary(3), 3)), nil})...)
}

func TestSetUpFaultsHoldSteady(t *testing.T) {
	creating := all()
	const noKey = `MountVolume.SetUp failed for volume "config" : configmap references non-existent config key: a`
	const summary = "Unable to attach or mount volumes: unmounted volumes=[certs]"
	assertFault(t, "FailedMount: "+noSecret+"; "+noKey,
		step{creating, events(event(1, "FailedMount", noSecret), event(2, "FailedMount", noKey))},
		step{creating, events(event(3, "FailedMount", noSecret), event(2, "FailedMount", noKey), event(9, "FailedMount", summary))},
	)
	assertFault(t, "FailedMount: "+summary,
		step{creating, events(event(1, "FailedMount", summary+", unattached volumes=[a b]: timed out waiting for the condition"))},
		step{creating, events(event(2, "FailedMount", summary+", unattached volumes=[b a]: timed out waiting for the condition"))},
	)
	const multi = `Multi-Attach error for volume "pvc-1" Volume is already used by pod(s) other`
	assertFault(t, "FailedAttachVolume: "+multi,
		step{creating, events(event(1, "FailedAttachVolume", multi), event(9, "FailedMount", summary))},
		step{creating, events(event(1, "FailedAttachVolume", multi), event(5, "SuccessfulAttachVolume", `AttachVolume.Attach succeeded for volume "pvc-2" `))},
	)

	const sandbox = `Failed to create pod sandbox: rpc error: code = Unknown desc = failed to setup network for sandbox "%064d": no IP for shop/web-a`
	assertFault(t, `FailedCreatePodSandBox: Failed to create pod sandbox: failed to setup network for sandbox "<id>": no IP for shop/<pod>`,
		step{creating, events(event(1, "FailedMount", noSecret), event(2, "FailedCreatePodSandBox", fmt.Sprintf(sandbox, 1)))},
		step{creating, events(event(3, "FailedCreatePodSandBox", "(combined from similar events): "+fmt.Sprintf(sandbox, 2)))},
	)

	const noCgroup = "unable to ensure pod container exists: no space left on device"
	const noDevice = "Failed to prepare dynamic resources: DRA driver gpu.example.com is not registered"
	cgroup, device := event(1, "FailedCreatePodContainer", noCgroup), event(2, "FailedPrepareDynamicResources", noDevice)
	assertFault(t, "FailedCreatePodContainer: "+noCgroup, step{creating, events(cgroup)})
	assertFault(t, "FailedPrepareDynamicResources: "+noDevice, step{creating, events(device)}, step{creating, events(cgroup, device)})
}

func TestErrorsThatTakeTurnsHoldSteady(t *testing.T) {
	const status, slow = "HTTP probe failed with statuscode: 503", "context deadline exceeded"
	seen := func(first, last int, output string) corev1.Event {
		e := times(5, event(last, "Unhealthy", "Readiness probe failed: "+output))
		e.FirstTimestamp = at(first)
		return e
	}
	up := all(running(1, false), probed)
	const unready = `Unhealthy: container "app" fails its readiness probe: `
	assertFault(t, unready+status,
		step{up, events(seen(10, 90, status), seen(20, 80, slow))},
		step{up, events(seen(10, 90, status), seen(20, 100, slow))},
	)
	assertFault(t, unready+slow,
		step{up, events(seen(10, 50, status), seen(60, 100, slow))},
		step{up, events(seen(10, 90, status), seen(20, 900, slow))},
	)
}

func TestNamesTheFault(t *testing.T) {
	lostReadiness := func(p *corev1.Pod) { p.Status.Conditions[0].LastTransitionTime = at(week) }
	up := all(running(1, false), probed)
	const unready = `Unhealthy: container "app" fails its readiness probe`
	for _, tt := range []struct {
		want string
		step
	}{
		{`CreateContainerConfigError: container "app" cannot be created: secret "db" not found`, step{waiting("CreateContainerConfigError", `secret "db" not found`), nil}},
		{
			`CreateContainerConfigError: init container "app" cannot be created: couldn't find key url in ConfigMap shop/web`,
			step{all(waiting("CreateContainerConfigError", "couldn't find key url in ConfigMap shop/web"), asInit), nil},
		},
		{`CreateContainerConfigError: container "app" cannot be created: secret "web-a" not found`, step{waiting("CreateContainerConfigError", `secret "web-a" not found`), nil}},
		{
			`FailedMount: MountVolume.SetUp failed for volume "a" : secret "web-token-x7k2p" not found`,
			step{all(), events(event(1, "FailedMount", `MountVolume.SetUp failed for volume "a" : secret "web-token-x7k2p" not found`))},
		},
		{
			`FailedMount: MountVolume.SetUp failed for volume "a" : references non-existent secret key: db-pass1`,
			step{all(), events(event(1, "FailedMount", `MountVolume.SetUp failed for volume "a" : references non-existent secret key: db-pass1`))},
		},
		{`InvalidImageName: container "app" cannot use image "` + image + `": invalid reference format`, step{waiting("InvalidImageName", "invalid reference format"), nil}},
		{`CrashLoopBackOff: container "app" keeps exiting`, step{waiting("CrashLoopBackOff", "back-off 10s restarting failed container"), nil}},
		{`CrashLoopBackOff: container "app" ended with exit code 1: password=[redacted] is 100%s wrong`, step{backingOff(exited(1, "password=hunter2 is 100%s wrong")), nil}},
		{"NetworkNotReady: network is not ready", step{all(), events(event(1, "NetworkNotReady", "network is not ready"))}},
		{"NodeNotReady: node n1 is not ready", step{all(isReady, func(p *corev1.Pod) { p.Status.Conditions[0].Status = "False" }), nil}},
		{"Unschedulable: no node: 0 of 3 nodes fit: 3 Insufficient cpu", step{unplaced("Unschedulable", "0/3 nodes are available: 3 Insufficient cpu."), nil}},
		{"SchedulerError: no node: binding rejected", step{unplaced("SchedulerError", "binding rejected"), nil}},
		{"Evicted: evicted: The node was low on resource: memory", step{failed("Evicted", "The node was low on resource: memory. Threshold quantity: 100Mi, available: 52Mi. "), nil}},
		{"PodFailed: OutOfcpu: Pod was rejected: no room", step{failed("OutOfcpu", "Pod was rejected: no room"), nil}},

		{unready + ": 2 checks failed: etcd, informer-sync", step{up, events(event(25, "Unhealthy", "Readiness probe failed: "+report))}},
		{unready + ": 2 checks failed: etcd, informer-sync", step{up, events(
			event(25, "Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 500"),
			event(2, "ProbeError", "Readiness probe error: HTTP probe failed with statuscode: 500\nbody: "+report+"\n"))}},
		{unready + ": HTTP probe failed with statuscode: 503", step{up, events(times(3, event(25, "Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 503")))}},
		{
			unready + `: Get "http://<pod IP>:8080/readyz": dial tcp <pod IP>:8080: connect: connection refused`,
			step{up, events(times(4, event(40, "Unhealthy", "Readiness "+refused)))},
		},
		{`Unhealthy: container "app" fails its liveness probe: 2 checks failed: etcd, informer-sync`, step{running(1, false), events(event(2, "Unhealthy", "Liveness probe failed: "+report))}},
		{`Unhealthy: container "app" fails its liveness probe: 2 checks failed: etcd, informer-sync`, step{up, events(event(2, "Unhealthy", "Liveness probe failed: "+report))}},
		{unready, step{all(up, lostReadiness), nil}},
		{unready, step{all(up, after(exited(1, "a week ago"), 1), lostReadiness), nil}},
	} {
		assertFault(t, tt.want, tt.step)
	}
}

func TestStartingIsNoFault(t *testing.T) {
	earlierPod := event(1, "FailedMount", noSecret)
	earlierPod.InvolvedObject.UID = "earlier"
	otherNamespace := event(1, "FailedMount", noSecret)
	otherNamespace.InvolvedObject.Namespace = "other"
	slowStart := func(p *corev1.Pod) {
		p.Spec.Containers[0].StartupProbe, p.Status.ContainerStatuses[0].Started = &corev1.Probe{FailureThreshold: 30}, ptr.To(false)
	}
	keenProbe := func(p *corev1.Pod) {
		p.Spec.Containers[0].ReadinessProbe = &corev1.Probe{PeriodSeconds: 1, FailureThreshold: 1}
	}
	for name, s := range map[string]step{
		"not yet scheduled":   {func(p *corev1.Pod) { p.Spec.NodeName, p.Status = "", corev1.PodStatus{} }, nil},
		"creating":            {all(), nil},
		"on a virtual node":   {waiting("Waiting", ""), nil},
		"initialising":        {all(running(1, false), asInit), nil},
		"initialised at last": {all(terminated(exitedFor("Completed", 0, "")), after(exited(1, ""), 3), asInit), nil},
		"not yet listening":   {all(running(1, false), probed), events(times(4, event(6, "Unhealthy", "Readiness "+refused)))},
		"three quick answers": {all(running(1, false), probed), events(times(3, event(4, "Unhealthy", "Readiness probe failed: 503")))},
		"checks at its start": {all(running(1, false), probed), events(event(4, "Unhealthy", "Readiness probe failed: "+report))},
		"a keen probe":        {all(running(1, false), keenProbe), events(times(9, event(9, "Unhealthy", "Readiness probe failed: 503")))},
		"an earlier run":      {all(running(900, false), slowStart), events(times(40, event(960, "Unhealthy", "Startup probe failed: 503")))},
		"just past its startup": {all(running(1, false), slowStart, probed, func(p *corev1.Pod) { p.Status.ContainerStatuses[0].Started = ptr.To(true) }),
			events(times(20, event(200, "Unhealthy", "Startup probe failed: 503")), event(210, "Unhealthy", "Readiness probe failed: 503"))},
		"restarted with others": {all(waiting("RestartingAllContainers", ""), after(exitedFor("RestartingAllContainers", 137, ""), 1)), nil},
		"attached after a wait": {all(), events(event(120, "FailedMount", "Unable to attach or mount volumes"), event(130, "SuccessfulAttachVolume", "done"))},
		"within its startup":    {all(running(1, false), slowStart), events(times(12, event(120, "Unhealthy", "Startup probe failed: "+report)))},
		"after a reboot":        {all(running(60, false), after(exitedFor("Unknown", 255, ""), 1)), nil},
		"mounted at last":       {all(), events(event(1, "FailedMount", noSecret), event(5, "Pulling", "Pulling image"))},
		"attached at last":      {all(), events(event(1, "FailedAttachVolume", "busy"), event(5, "SuccessfulAttachVolume", "done"))},
		"pulled at last":        {all(), events(event(1, "Failed", `Failed to pull image "`+image+`": EOF`), event(20, "Pulled", "Successfully pulled"))},
		"busy kubelet":          {all(), events(event(1, "FailedMount", `MountVolume.SetUp failed for volume "a" : failed to sync secret cache: timed out waiting for the condition`))},
		"others' events":        {all(), events(earlierPod, otherNamespace)},
	} {
		t.Run(name, func(t *testing.T) {
			p := pod("web-a", s.state)
			assert.Equal(t, "Pending: Pod shop/web-a is starting", say(workload.Check(&p, nil, s.events)))
			assert.Equal(t, "PodsStarting: Deployment shop/web is waiting for pods: 0 of 1 pods available", say(workload.Check(deployment(1, 0), []corev1.Pod{p}, s.events)))
		})
	}
}

func TestPodsThatAreWell(t *testing.T) {
	succeeded := func(p *corev1.Pod) { p.Status.Phase = corev1.PodSucceeded }
	for _, state := range []edit{isReady, all(isReady, after(exited(1, ""), 5)), all(terminated(exited(0, "")), succeeded)} {
		p := pod("web-a", state)
		assert.NoError(t, workload.Check(&p, nil, events(event(0, "FailedMount", noSecret))))
	}
}

func TestEveryFailingContainerIsNamed(t *testing.T) {
	p := pod("web-a", backingOff(exited(1, "")))
	proxy := pod("", waiting("CreateContainerConfigError", `secret "tls" not found`)).Status.ContainerStatuses[0]
	proxy.Name = "proxy"
	p.Status.ContainerStatuses = append(p.Status.ContainerStatuses, proxy)
	assert.Equal(t, `CrashLoopBackOff: Pod shop/web-a: container "app" ended with exit code 1; container "proxy" cannot be created: secret "tls" not found`,
		say(workload.Check(&p, nil, nil)))
}

func TestSidecarThatEndsWithItsPodHasNotCrashed(t *testing.T) {
	p := pod("web-a", terminated(exited(143, "")), asInit)
	p.Spec.RestartPolicy, p.Spec.InitContainers[0].RestartPolicy = corev1.RestartPolicyNever, ptr.To(corev1.ContainerRestartPolicyAlways)
	assert.Equal(t, reasons.CrashLoopBackOff, reasons.Of(workload.Check(&p, nil, nil)))
	p.Status.ContainerStatuses[0].State = corev1.ContainerState{Terminated: exited(0, "")}
	assert.Equal(t, reasons.Pending, reasons.Of(workload.Check(&p, nil, nil)))
}

func TestMissingPullSecretIsNamed(t *testing.T) {
	const noSecrets = "Unable to retrieve some image pull secrets (registry-x7k2p); attempting to pull the image may not succeed."
	missing := event(1, "FailedToRetrieveImagePullSecret", noSecrets)
	assertFault(t, cannotPull+": "+notFound+"; the kubelet cannot find pull secret registry-x7k2p",
		step{waiting("ErrImagePull", notFound), events(missing)}, step{waiting("ImagePullBackOff", backOff+": ErrImagePull: "+notFound), events(missing)})
	createdSince := events(missing, event(1800, "Failed", `Failed to pull image "`+image+`": `+notFound))
	assertFault(t, cannotPull+": "+notFound, step{waiting("ErrImagePull", notFound), createdSince})

	public := pod("web-a")
	assert.Equal(t, reasons.Pending, reasons.Of(workload.Check(&public, nil, events(missing))), "the pull may succeed without it")
}

func TestImageOfAVolumeIsNamed(t *testing.T) {
	const model = image + "0"
	mounted := func(p *corev1.Pod) {
		p.Spec.Volumes = []corev1.Volume{{Name: "model", VolumeSource: corev1.VolumeSource{Image: &corev1.ImageVolumeSource{Reference: model}}}}
		p.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "model"}}
	}
	assertFault(t, `ImagePullBackOff: container "app" cannot pull image "`+model+`": too fast`,
		step{all(waiting("ImagePullBackOff", `Back-off pulling image "`+model+`": ErrImagePull: too fast`), mounted), nil},
		step{all(waiting("ErrImagePull", "too fast"), mounted), events(event(1, "Failed", `Failed to pull image "`+model+`": too fast`))})
	assertFault(t, cannotPull, step{all(waiting("ImagePullBackOff", backOff), mounted), nil})
}

func TestContainerThatARuleRestarts(t *testing.T) {
	never := func(p *corev1.Pod) {
		p.Spec.Containers[0].RestartPolicy = ptr.To(corev1.ContainerRestartPolicy("Never"))
	}
	const ended = `container "app" ended with exit code 42`
	assertFault(t, "CrashLoopBackOff: "+ended, crashCycle(always(exited(42, "")), never)[1:]...)
	assertFault(t, "PodFailed: "+ended, step{all(terminated(exited(42, "")), never), nil})
}
