package workload_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/workload"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

const (
	attachedElsewhere = `Multi-Attach error for volume "pvc-1" Volume is already exclusively attached to one node and can't be attached to another`
	usedBy            = `Waiting for detach for volume "pvc-1" Volume is already used by pod(s) `
)

func TestVolumeThatFollowsItsPod(t *testing.T) {
	const summary = "Unable to attach or mount volumes: timed out waiting for the condition"
	attach := func(message string, more ...corev1.Event) []corev1.Event {
		return append(more, event(1, "FailedAttachVolume", message))
	}
	for name, tt := range map[string]struct {
		old    edit
		events []corev1.Event
		want   reasons.Reason
	}{
		"no pod holds it":          {isReady, attach(attachedElsewhere), reasons.PodsStarting},
		"the kubelet is impatient": {isReady, attach(attachedElsewhere, event(120, "FailedMount", summary)), reasons.PodsStarting},
		"its holder is leaving":    {all(isReady, leaving), attach(usedBy + "web-old"), reasons.PodsStarting},
		"its holder is gone":       {isReady, attach(usedBy + "web-gone"), reasons.PodsStarting},
		"its namesake held it":     {isReady, attach(usedBy + "web-a"), reasons.PodsStarting},

		"it never detaches":       {isReady, attach(attachedElsewhere, event(600, "FailedMount", summary)), reasons.FailedAttachVolume},
		"its holder stays":        {isReady, attach(usedBy + "web-gone, web-old"), reasons.FailedAttachVolume},
		"its holder is stranded":  {all(isReady, leaving, nodeLost), attach(usedBy + "web-old"), reasons.FailedAttachVolume},
		"another workload has it": {isReady, attach(usedBy + "web-canary-a"), reasons.FailedAttachVolume},
		"another namespace too":   {isReady, attach(usedBy + "web-gone and 1 pod(s) in different namespaces"), reasons.FailedAttachVolume},
		"another volume fails":    {isReady, attach(attachedElsewhere, event(2, "FailedMount", noSecret)), reasons.FailedMount},
	} {
		err := workload.Check(deployment(2, 1), []corev1.Pod{pod("web-old", tt.old), pod("web-a")}, tt.events)
		assert.Equal(t, tt.want, reasons.Of(err), "%s: %v", name, err)
		assert.Equal(t, tt.want == reasons.PodsStarting, strings.HasSuffix(err.Error(), "waiting for a volume to detach from another node"), name)
	}
}

func TestMergerKeepsASetUpFaultWhenItsEventExpires(t *testing.T) {
	const ready conditions.Positive = "WebReady"
	stuck := pod("web-a", noSandbox)
	scheduled, held := event(0, "Scheduled", ""), event(1, "FailedAttachVolume", usedBy+"other")
	attached := event(5, "SuccessfulAttachVolume", `AttachVolume.Attach succeeded for volume "pvc-2" `)
	for _, obj := range []metav1.Object{deployment(1, 0), statefulSet(1, 0), daemonSet(1, 0), job(func(*batchv1.Job) {}), &stuck} {
		merger, err := merge.New(merge.Policy{Leaves: []merge.Leaf{{Type: ready}}})
		require.NoError(t, err)
		owner := &corev1.Service{ObjectMeta: meta("owner")}
		stored := func(p corev1.Pod, log ...corev1.Event) string {
			if _, isPod := obj.(*corev1.Pod); isPod {
				obj = &p
			}
			_, err := merger.Apply(owner, ready.FromError(workload.Check(obj, []corev1.Pod{p}, log)))
			require.NoError(t, err)
			return owner.Status.Conditions[0].Reason
		}
		assert.Contains(t, []string{"PodsStarting", "Pending"}, stored(stuck, scheduled))
		assert.Equal(t, "FailedAttachVolume", stored(stuck, scheduled, held, attached))
		assert.Equal(t, "FailedAttachVolume", stored(stuck, attached))
		assert.Equal(t, "FailedAttachVolume", stored(stuck))
		assert.Equal(t, "PodPending", stored(pod("web-b", noSandbox)), "another pod does not inherit the fault")
	}
}
