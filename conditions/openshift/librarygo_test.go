package openshift_test

import (
	"errors"
	"strings"
	"testing"

	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/merge"
)

func TestUpdateFunc(t *testing.T) {
	const syncDegraded conditions.Negative = "SyncDegraded"
	m, err := merge.New(merge.Policy{Leaves: []merge.Leaf{{Type: syncDegraded}}, Retired: []string{"OldSyncDegraded"}})
	require.NoError(t, err)
	foreign := operatorv1.OperatorCondition{Type: "other.example.com/Checked", Status: "True"}
	stored := &operatorv1.OperatorStatus{Conditions: []operatorv1.OperatorCondition{{Type: "OldSyncDegraded", Status: "True"}, foreign}}

	var result merge.Result
	update := openshift.UpdateFunc(m, "cluster", &result, syncDegraded.FromError(errors.New("broken")))
	var status *operatorv1.OperatorStatus
	for range 2 { // as after a conflict
		status = stored.DeepCopy()
		require.NoError(t, update(status))
		require.Len(t, status.Conditions, 2)
		assert.Equal(t, foreign, status.Conditions[0])
		assert.Equal(t, "broken", status.Conditions[1].Message)
		assert.Len(t, result.Transitions, 1)
	}
	require.NoError(t, update(status))
	assert.Zero(t, result)

	assert.ErrorContains(t, update(nil), "openshift: ")
	assert.ErrorContains(t, openshift.UpdateFunc(m, "", nil, conditions.Ready.FromError(nil))(status), "not a leaf")
}

type event struct{ Type, Reason, Message string }

// events stands in for library-go's recorder; internal/peers tests with the real one.
type events []event

func (e *events) Event(reason, message string)   { *e = append(*e, event{"Normal", reason, message}) }
func (e *events) Warning(reason, message string) { *e = append(*e, event{"Warning", reason, message}) }

func TestRecord(t *testing.T) {
	var sent events
	transitions := []merge.Transition{
		{Type: openshift.Degraded, From: "False", To: openshift.Degraded.True("Sync", "100%d")},
		{Type: openshift.Progressing, From: "False", To: openshift.Progressing.True("Web", "")},
		{Type: openshift.Available, To: openshift.Available.True("AsExpected", strings.Repeat("x", 5000))},
	}
	openshift.Record(nil, "", transitions)
	openshift.Record(&sent, "clusteroperator/dns", transitions)

	require.Len(t, sent, 3)
	assert.Equal(t, []string{"Warning", "Normal", "Normal"}, []string{sent[0].Type, sent[1].Type, sent[2].Type})
	assert.Equal(t, "OperatorStatusChanged", sent[0].Reason)
	assert.Equal(t, "Status for clusteroperator/dns changed: Degraded changed from False to True (100%d)", sent[0].Message)
	assert.Contains(t, sent[2].Message, "Available set to True")
	assert.Len(t, sent[2].Message, 1024)
}
