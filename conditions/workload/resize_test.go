package workload_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/workload"
	"github.com/condkit/condkit/merge"
)

func storage(size string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(size)}
}

// enlarged asks for 6Gi. Its conditions have been True since second 10.
func enlarged(has string, progress corev1.ClaimResourceStatus, types ...corev1.PersistentVolumeClaimConditionType) *corev1.PersistentVolumeClaim {
	c := claim(corev1.ClaimBound)
	c.Spec.Resources.Requests, c.Status.Capacity = storage("6Gi"), storage(has)
	c.Status.AllocatedResourceStatuses = map[corev1.ResourceName]corev1.ClaimResourceStatus{corev1.ResourceStorage: progress}
	for _, t := range types {
		c.Status.Conditions = append(c.Status.Conditions, corev1.PersistentVolumeClaimCondition{
			Type: t, Status: corev1.ConditionTrue, Message: "100% said", LastTransitionTime: at(10),
		})
	}
	return c
}

func claimEvent(second int, reason, message string) corev1.Event {
	return eventOf("PersistentVolumeClaim", "data", second, reason, message)
}

func TestResize(t *testing.T) {
	const (
		name         = "PersistentVolumeClaim shop/data"
		marked       = name + " (uid uid.data)"
		waits        = "ClaimPending: " + marked + " is waiting for its resize from 1Gi to 6Gi"
		waitsForNode = "Pending: " + name + " is waiting for a node to finish its resize from 1Gi to 6Gi: 100% said"
		fails        = " has failed to resize from 1Gi to 6Gi: "
		byStatus     = "VolumeResizeFailed: " + name + fails
		byEvent      = "VolumeResizeFailed: " + marked + fails + "disk quota"
	)
	refused := claimEvent(5, "VolumeResizeFailed", "rpc error: code = OutOfRange desc = disk quota")
	for title, tt := range map[string]struct {
		claim  *corev1.PersistentVolumeClaim
		events []corev1.Event
		want   string
	}{
		"done":                   {enlarged("6Gi", ""), events(refused), ""},
		"larger than asked":      {enlarged("8Gi", ""), nil, ""},
		"a leftover condition":   {enlarged("6Gi", "", "FileSystemResizePending", "NodeResizeError"), nil, ""},
		"no size known":          {enlarged("0", ""), nil, ""},
		"no size, but resizing":  {enlarged("0", "", "Resizing"), nil, "ClaimPending: " + marked + " is waiting for its resize"},
		"not begun":              {enlarged("1Gi", ""), nil, waits},
		"resizing":               {enlarged("1Gi", "ControllerResizeInProgress", "Resizing"), nil, waits},
		"needs a pod":            {enlarged("1Gi", "NodeResizePending", "FileSystemResizePending"), nil, waitsForNode},
		"the controller fails":   {enlarged("1Gi", "ControllerResizeInProgress", "Resizing", "ControllerResizeError"), nil, byStatus + "100% said"},
		"the node fails":         {enlarged("1Gi", "", "FileSystemResizePending", "NodeResizeError"), nil, byStatus + "100% said"},
		"infeasible":             {enlarged("1Gi", "NodeResizeInfeasible"), nil, byStatus + "NodeResizeInfeasible"},
		"its older name":         {enlarged("1Gi", "ControllerResizeFailed"), nil, byStatus + "ControllerResizeFailed"},
		"a retry is no recovery": {enlarged("1Gi", "", "Resizing"), events(refused, claimEvent(9, "Resizing", "")), byEvent},
		"an earlier resize":      {enlarged("1Gi", ""), events(refused, claimEvent(9, "VolumeResizeSuccessful", "")), waits},
		"on to the node":         {enlarged("1Gi", "", "FileSystemResizePending"), events(refused), waitsForNode},
		"fails on the node":      {enlarged("1Gi", "", "FileSystemResizePending"), events(claimEvent(20, "FileSystemResizeFailed", "disk quota")), byEvent},
		"a lost race":            {enlarged("1Gi", ""), events(claimEvent(5, "VolumeResizeFailed", "the object has been modified")), waits},
	} {
		assert.Equal(t, tt.want, say(workload.Check(tt.claim, nil, tt.events)), title)
	}
}

func TestMergerKeepsAFailedResizeWhenItsEventExpires(t *testing.T) {
	const resized conditions.Positive = "Resized"
	merger, err := merge.New(merge.Policy{Leaves: []merge.Leaf{{Type: resized}}})
	require.NoError(t, err)
	owner := &corev1.Service{ObjectMeta: meta("owner")}
	stored := func(c *corev1.PersistentVolumeClaim, log ...corev1.Event) string {
		_, err := merger.Apply(owner, resized.FromError(workload.Check(c, nil, log)))
		require.NoError(t, err)
		return owner.Status.Conditions[0].Reason
	}
	resizing := enlarged("1Gi", "", "Resizing")
	assert.Equal(t, "VolumeResizeFailed", stored(resizing, claimEvent(5, "VolumeResizeFailed", "disk quota")))
	assert.Equal(t, "VolumeResizeFailed", stored(resizing, claimEvent(4000, "Resizing", "")))
	assert.Equal(t, "AsExpected", stored(enlarged("6Gi", "")))
}
