package workload_test

import (
	"context"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/workload"
	"github.com/condkit/condkit/internal/test/testenv"
	"github.com/condkit/condkit/reasons"
)

// startCluster runs the real controllers and scheduler, and adds one node. The tests play its kubelet.
func startCluster(t *testing.T) (*envtest.Environment, client.Client) {
	for _, program := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		testenv.Binary(t, program)
	}
	env := testenv.Environment()
	// No controller runs here to create service accounts, or to take the taint off a new node.
	env.ControlPlane.GetAPIServer().Configure().Set("disable-admission-plugins", "ServiceAccount,TaintNodesByCondition")
	config, err := env.Start()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, env.Stop()) })
	testenv.RunComponent(t, env, "kube-scheduler")
	testenv.RunComponent(t, env, "kube-controller-manager", "--flex-volume-plugin-dir="+t.TempDir(),
		"--pvclaimbinder-sync-period=1s", // A binder that loses a race waits this long.
		"--controllers=deployment,replicaset,statefulset,daemonset,job,resourcequota,persistentvolume-binder")

	config.QPS = -1
	c, err := client.New(config, client.Options{})
	require.NoError(t, err)
	room := corev1.ResourceList{"cpu": resource.MustParse("4"), "pods": resource.MustParse("110")}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n1"}, Status: corev1.NodeStatus{Capacity: room, Allocatable: room}}
	require.NoError(t, c.Create(t.Context(), node))
	return env, c
}

// scene is one test's namespace.
type scene struct {
	*testing.T
	client    client.Client
	namespace string
}

func newScene(t *testing.T, c client.Client) scene {
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	require.NoError(t, c.Create(t.Context(), ns))
	return scene{t, c, ns.Name}
}

func (s scene) create(name string, obj client.Object) {
	obj.SetNamespace(s.namespace)
	obj.SetName(name)
	require.NoError(s, s.client.Create(s.Context(), obj))
}

func (s scene) change(obj client.Object, edit func()) {
	before := client.MergeFrom(obj.DeepCopyObject().(client.Object))
	edit()
	require.NoError(s, s.client.Patch(s.Context(), obj, before))
}

// template's pods go at once when they are deleted, since no kubelet would confirm that they have stopped.
func template() corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: selector().MatchLabels},
		Spec:       corev1.PodSpec{TerminationGracePeriodSeconds: ptr.To(int64(0)), Containers: []corev1.Container{{Name: "app", Image: "web:1"}}},
	}
}

func (s scene) poll(done func() bool) error {
	return wait.PollUntilContextTimeout(s.Context(), 10*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return done(), nil })
}

// kubelet writes the status of each pod that has a node and is not ready, and returns how many there were.
func (s scene) kubelet(state edit) (written int) {
	var pods corev1.PodList
	require.NoError(s, s.client.List(s.Context(), &pods, client.InNamespace(s.namespace)))
	for _, p := range pods.Items {
		isReady := len(p.Status.ContainerStatuses) > 0 && p.Status.ContainerStatuses[0].Ready
		if p.Spec.NodeName == "" || isReady || p.Status.Phase == corev1.PodFailed {
			continue
		}
		before := client.MergeFrom(p.DeepCopy())
		state(&p)
		require.NoError(s, client.IgnoreNotFound(s.client.Status().Patch(s.Context(), &p, before)))
		written++
	}
	return written
}

// write waits for a pod that is not ready, and gives it the state.
func (s scene) write(state edit) {
	require.NoError(s, s.poll(func() bool { return s.kubelet(state) > 0 }), "no pod was scheduled")
}

func (s scene) check(obj client.Object) error {
	require.NoError(s, s.client.Get(s.Context(), client.ObjectKeyFromObject(obj), obj))
	err := workload.FromReader(s.client).Check(s.Context(), obj)
	if rollout := conditions.CheckRollout(obj); reasons.Of(rollout) != reasons.ObservationFailed {
		require.Equal(s, rollout == nil, err == nil, "CheckRollout says %v, and Check %v", rollout, err)
	}
	return err
}

func classOf(err error) reasons.Class {
	entry, _ := reasons.Vocabulary{}.Lookup(reasons.Of(err))
	return entry.Class
}

// await returns the first verdict that matches the pattern.
func (s scene) await(obj client.Object, pattern string) error {
	s.Helper()
	var err error
	want := regexp.MustCompile(pattern)
	timedOut := s.poll(func() bool {
		err = s.check(obj)
		return want.MatchString(say(err))
	})
	if timedOut != nil {
		s.Fatalf("the verdict %q never matched %s", say(err), pattern)
	}
	return err
}

// settle starts pods until obj is healthy. Every verdict on the way must be a wait.
func (s scene) settle(obj client.Object) {
	s.Helper()
	for _, state := range []edit{waiting("ContainerCreating", ""), running(0, false)} {
		require.NoError(s, s.poll(func() bool {
			written := s.kubelet(state)
			err := s.check(obj)
			require.Equal(s, reasons.Waiting, classOf(err), say(err))
			return written > 0
		}))
	}
	require.NoError(s, s.poll(func() bool {
		s.kubelet(running(0, true))
		err := s.check(obj)
		require.Contains(s, []reasons.Class{reasons.Waiting, reasons.Healthy}, classOf(err), say(err))
		return err == nil
	}))
}
