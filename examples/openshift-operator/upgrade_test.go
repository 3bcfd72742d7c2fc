package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	routev1 "github.com/openshift/api/route/v1"
	"github.com/openshift/library-go/pkg/controller/factory"
	"github.com/openshift/library-go/pkg/operator/events"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/internal/test/testenv"
	"github.com/condkit/condkit/reasons"
)

// cluster has the real controller manager and scheduler. The test plays the kubelets, the cloud and the router.
type cluster struct {
	*testing.T
	client.Client
	config      *rest.Config
	clock       *clocktesting.FakeClock
	controllers []factory.Controller
	syncCtx     factory.SyncContext
	co          configv1.ClusterOperator
	// changes are the ClusterOperator's transitions since the last look.
	changes []string
}

func startCluster(t *testing.T) *cluster {
	for _, program := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		testenv.Binary(t, program)
	}
	env := testenv.Environment()
	env.CRDDirectoryPaths = append(testenv.OpenShiftCRDs(t), "manifests")
	env.ControlPlane.GetAPIServer().Configure().Set("disable-admission-plugins", "ServiceAccount,TaintNodesByCondition")
	config, err := env.Start()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, env.Stop()) })
	testenv.RunComponent(t, env, "kube-scheduler")
	testenv.RunComponent(t, env, "kube-controller-manager", "--flex-volume-plugin-dir="+t.TempDir(), "--controllers=deployment,replicaset")

	config.QPS = -1
	scheme := runtime.NewScheme()
	require.NoError(t, errors.Join(clientgoscheme.AddToScheme(scheme), configv1.Install(scheme), routev1.Install(scheme)))
	c := &cluster{T: t, config: config, clock: clocktesting.NewFakeClock(time.Now())}
	c.syncCtx = factory.NewSyncContext("test", events.NewInMemoryRecorder("test", c.clock))
	c.Client, err = client.New(config, client.Options{Scheme: scheme})
	require.NoError(t, err)
	room := corev1.ResourceList{"cpu": resource.MustParse("4"), "pods": resource.MustParse("110")}
	for _, node := range nodes {
		require.NoError(t, c.Create(t.Context(), &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: node, Labels: map[string]string{corev1.LabelHostname: node}}, Status: corev1.NodeStatus{Capacity: room, Allocatable: room},
		}))
	}
	require.NoError(t, c.Create(t.Context(), &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "demo.example.com/v1", "kind": "Kiosk", "metadata": map[string]any{"name": "cluster"}, "spec": map[string]any{"managementState": "Managed"},
	}}))
	return c
}

var nodes = []string{"oak", "elm", "ash"}

// RoundTrip answers the operator's probe.
func (c *cluster) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("ok"))}, nil
}

// deploy replaces the operator. The test calls its controllers itself, so that it knows when they have run.
func (c *cluster) deploy(release, image string) {
	var err error
	c.controllers, err = newControllers(c.Context(), c.config, settings{"default", release, image, c.clock, &http.Client{Transport: c}})
	require.NoError(c, err)
}

func (c *cluster) patch(obj client.Object, name, body string) {
	obj.SetName(name)
	patch := client.RawPatch(types.MergePatchType, []byte(body))
	if strings.HasPrefix(body, `{"status"`) {
		require.NoError(c, client.IgnoreNotFound(c.Status().Patch(c.Context(), obj, patch)))
	} else {
		require.NoError(c, c.Patch(c.Context(), obj, patch))
	}
}

func (c *cluster) pods() []corev1.Pod {
	var list corev1.PodList
	require.NoError(c, c.List(c.Context(), &list))
	return list.Items
}

// playKubelets starts the pods that have a node, unless their image crashes, and ends those that are being deleted.
func (c *cluster) playKubelets() {
	for _, pod := range c.pods() {
		switch {
		case pod.DeletionTimestamp != nil:
			require.NoError(c, client.IgnoreNotFound(c.Delete(c.Context(), &pod, client.GracePeriodSeconds(0))))
		case pod.Spec.NodeName == "" || pod.Status.Phase == corev1.PodRunning:
		case pod.Spec.Containers[0].Image == "broken":
			c.patch(&pod, pod.Name, `{"status":{"phase":"Running","containerStatuses":[{"name":"web","image":"broken","imageID":"","ready":false,"restartCount":3,
				"state":{"waiting":{"reason":"CrashLoopBackOff"}},"lastState":{"terminated":{"exitCode":1,"message":"no such flag"}}}]}}`)
		default:
			c.patch(&pod, pod.Name, `{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}`)
		}
	}
}

func (c *cluster) condition(t conditions.Type) metav1.Condition {
	found, _ := conditions.Get(&c.co, t)
	return found
}

// tick runs each controller once, and notes what the ClusterOperator says. Only the status controller writes that, so nothing is missed.
func (c *cluster) tick() {
	for _, controller := range c.controllers {
		require.NoError(c, controller.Sync(c.Context(), c.syncCtx))
	}
	before := c.co.DeepCopy()
	c.co = configv1.ClusterOperator{}
	require.NoError(c, c.Get(c.Context(), client.ObjectKey{Name: name}, &c.co))
	for _, t := range []conditions.Type{openshift.Available, openshift.Progressing, openshift.Degraded} {
		if was, _ := conditions.Get(before, t); was.Status != c.condition(t).Status {
			c.changes = append(c.changes, t.String()+"="+string(c.condition(t).Status))
		}
	}
	c.playKubelets()
}

func (c *cluster) await(what string, holds func() bool) {
	c.Helper()
	err := wait.PollUntilContextTimeout(c.Context(), 20*time.Millisecond, 90*time.Second, true, func(context.Context) (bool, error) {
		c.tick()
		return holds(), nil
	})
	require.NoError(c, err, "waiting for %s: %+v", what, c.co.Status)
}

func (c *cluster) awaitRollout(reason reasons.Reason) {
	c.Helper()
	c.await(string(reason), func() bool {
		kiosk := &unstructured.Unstructured{}
		kiosk.SetGroupVersionKind(kiosks.GroupVersion().WithKind("Kiosk"))
		require.NoError(c, c.Get(c.Context(), client.ObjectKey{Name: "cluster"}, kiosk))
		found, _ := conditions.Get(kiosk, RolledOut)
		return found.Reason == string(reason)
	})
}

func (c *cluster) awaitVersion(version string) {
	c.Helper()
	c.await("version "+version, func() bool { return openshift.CheckVersion(&c.co, "operator", version) == nil })
}

// pass lets time go by, with a sync every 30 seconds.
func (c *cluster) pass(d time.Duration) {
	for ; d > 0; d -= 30 * time.Second {
		c.clock.Step(30 * time.Second)
		c.tick()
	}
}

func (c *cluster) takeChanges() (changes []string) {
	changes, c.changes = c.changes, nil
	return changes
}

func (c *cluster) drain(node string) {
	c.patch(&corev1.Node{}, node, `{"spec":{"unschedulable":true}}`)
	for _, pod := range c.pods() {
		if pod.Spec.NodeName == node {
			require.NoError(c, c.Delete(c.Context(), &pod))
		}
	}
	c.awaitRollout(reasons.Unschedulable)
}

func TestUpgradeOfACluster(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the controller manager and the scheduler")
	}
	c, here := startCluster(t), metav1.ObjectMeta{Namespace: "default"}
	c.deploy("4.20.0", "web:1")
	c.tick()
	c.patch(&corev1.Service{ObjectMeta: here}, name, `{"status":{"loadBalancer":{"ingress":[{"hostname":"lb.example.com"}]}}}`)
	c.patch(&routev1.Route{ObjectMeta: here}, name,
		`{"status":{"ingress":[{"routerName":"default","routerCanonicalHostname":"lb.example.com","conditions":[{"type":"Admitted","status":"True"}]}]}}`)
	c.awaitVersion("4.20.0")
	c.pass(10 * time.Minute)
	require.True(t, conditions.IsHealthy([]metav1.Condition{c.condition(openshift.Available)}, openshift.Available))
	c.takeChanges()

	c.deploy("4.21.0", "web:2")
	c.awaitVersion("4.21.0")
	for _, node := range nodes {
		c.pass(time.Minute)
		c.drain(node)
		c.pass(6 * time.Minute)
		c.patch(&corev1.Node{}, node, `{"spec":{"unschedulable":false}}`)
		c.awaitRollout(reasons.AsExpected)
	}
	assert.Equal(t, []string{"Progressing=True", "Progressing=False"}, c.takeChanges())

	c.deploy("4.21.0", "broken")
	c.awaitRollout(reasons.CrashLoopBackOff)
	c.await("Degraded", func() bool {
		c.clock.Step(10 * time.Second)
		return c.condition(openshift.Degraded).Status == metav1.ConditionTrue
	})
	assert.Equal(t, "Web_CrashLoopBackOff", c.condition(openshift.Degraded).Reason)
	assert.Contains(t, c.condition(openshift.Degraded).Message, "no such flag")
	c.deploy("4.21.0", "web:2")
	c.awaitRollout(reasons.AsExpected)
	c.pass(10 * time.Minute)
	require.Equal(t, metav1.ConditionFalse, c.condition(openshift.Degraded).Status)
	c.takeChanges()

	c.drain("oak")
	c.pass(24 * time.Minute)
	assert.Equal(t, []string{"Degraded=True"}, c.takeChanges())
	assert.Equal(t, "Web_Unschedulable", c.condition(openshift.Degraded).Reason)
	assert.Contains(t, c.condition(openshift.Degraded).Message, "cordoned")
}
