package placement_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/internal/test/testenv"
	"github.com/condkit/condkit/lbstatus/placement"
	"github.com/condkit/condkit/reasons"
)

const patience = 2 * time.Minute

// cluster is a real API server with a real kube-scheduler.
type cluster struct {
	t     *testing.T
	nodes typedcorev1.NodeInterface
	pods  typedcorev1.PodInterface
}

func startCluster(t *testing.T) cluster {
	testenv.Binary(t, "kube-scheduler")
	env := testenv.Environment()
	// This plugin taints each new node, and no controller runs here to undo that.
	env.ControlPlane.GetAPIServer().Configure().Set("disable-admission-plugins", "ServiceAccount,TaintNodesByCondition")
	config, err := env.Start()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, env.Stop()) })

	testenv.RunComponent(t, env, "kube-scheduler")

	config.QPS = -1
	core, err := typedcorev1.NewForConfig(config)
	require.NoError(t, err)
	return cluster{t, core.Nodes(), core.Pods(metav1.NamespaceDefault)}
}

// schedule creates a pod and returns it once the scheduler has bound or refused it.
func (c cluster) schedule(spec corev1.PodSpec) corev1.Pod {
	if spec.Containers == nil {
		spec.Containers = []corev1.Container{{Name: "main", Image: "none"}}
	}
	pod, err := c.pods.Create(c.t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "p-"}, Spec: spec}, metav1.CreateOptions{})
	require.NoError(c.t, err)
	require.NoError(c.t, wait.PollUntilContextTimeout(c.t.Context(), 5*time.Millisecond, patience, false, func(ctx context.Context) (bool, error) {
		pod, err = c.pods.Get(ctx, pod.Name, metav1.GetOptions{})
		return err == nil && len(pod.Status.Conditions) > 0, err
	}))
	return *pod
}

// replaceNodes returns once the scheduler sees these nodes and no others.
func (c cluster) replaceNodes(nodes []corev1.Node) {
	now := metav1.DeleteOptions{GracePeriodSeconds: ptr.To(int64(0))}
	require.NoError(c.t, c.pods.DeleteCollection(c.t.Context(), now, metav1.ListOptions{}))
	require.NoError(c.t, c.nodes.DeleteCollection(c.t.Context(), now, metav1.ListOptions{}))
	c.awaitVerdict("no nodes available")
	for i := range nodes {
		_, err := c.nodes.Create(c.t.Context(), &nodes[i], metav1.CreateOptions{})
		require.NoError(c.t, err)
	}
	c.awaitVerdict(fmt.Sprintf("0/%d nodes", len(nodes)))
}

// awaitVerdict learns how many nodes the scheduler sees from pods that fit none.
func (c cluster) awaitVerdict(prefix string) {
	require.NoError(c.t, wait.PollUntilContextTimeout(c.t.Context(), 5*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		probe := c.schedule(corev1.PodSpec{NodeSelector: map[string]string{"no-such": "label"}})
		return strings.HasPrefix(probe.Status.Conditions[0].Message, prefix), nil
	}))
}

// count adds up the numbers that stand before a phrase.
func count(message, phrase string) (sum int) {
	message, _, _ = strings.Cut(message, "preemption:")
	for _, m := range regexp.MustCompile(`(\d+) (?:node\(s\) )?(?:`+phrase+`)`).FindAllStringSubmatch(message, -1) {
		n, _ := strconv.Atoi(m[1])
		sum += n
	}
	return sum
}

func TestAgainstTheRealScheduler(t *testing.T) {
	c := startCluster(t)
	g := generator{rand.New(rand.NewPCG(1, 2))}
	const sets, podsPerSet = 100, 4
	phrases := map[string]string{ // the scheduler's, and ours
		"were unschedulable":    "cordoned",
		"had untolerated taint": "not ready|with an untolerated taint",
		"didn't match Pod's":    "not matching",
	}
	seen := map[string]int{}
	for set := range sets {
		nodes := g.nodes()
		c.replaceNodes(nodes)
		for range podsPerSet {
			spec, byName := g.pod()
			predicted := placement.Check(&spec, nodes)
			pod := c.schedule(spec)
			reported, said := placement.CheckPods([]corev1.Pod{pod}), pod.Status.Conditions[0].Message
			if pod.Spec.NodeName != "" {
				seen["bound"]++
				require.NoError(t, predicted, "set %d: %v", set, &spec)
				require.NoError(t, reported)
				continue
			}
			seen["refused"]++
			require.Error(t, predicted, "set %d: the scheduler said %q of %v", set, said, &spec)
			require.Error(t, reported)
			if byName {
				continue // the scheduler drops the other nodes before it looks at their taints
			}
			for theirs, ours := range phrases {
				want := count(said, theirs)
				seen[theirs] += min(want, 1)
				require.Equal(t, want, count(predicted.Error(), ours), "set %d: %q against %q", set, said, predicted)
				require.Equal(t, want, count(reported.Error(), ours), "set %d: %q against %q", set, said, reported)
			}
		}
	}
	t.Logf("agreed on %d pods over %d node sets: %v", sets*podsPerSet, sets, seen)
	require.Len(t, seen, len(phrases)+2)
	for outcome, pods := range seen {
		assert.GreaterOrEqual(t, pods, 30, "too few pods to show agreement on %q", outcome)
	}

	// Host ports are beyond Check, so only the scheduler's verdict shows them.
	only := g.nodes()[:1]
	only[0].Spec = corev1.NodeSpec{}
	c.replaceNodes(only)
	web := corev1.PodSpec{Containers: []corev1.Container{{Name: "lb", Image: "none", Ports: []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}}}}
	err := placement.CheckPods([]corev1.Pod{c.schedule(web), c.schedule(web)})
	assert.Equal(t, reasons.HostPortConflict, reasons.Of(err))
	assert.Regexp(t, `^1 pod has no node: default/p-\w+: 0 of 1 nodes fit: 1 with the host ports in use$`, err)
}
