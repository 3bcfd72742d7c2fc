package lint_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/conditions/workload"
	"github.com/condkit/condkit/reasons"
)

func TestWaitsAndFailuresAreToldApart(t *testing.T) {
	for list, want := range map[string]lint.Health{
		"Available=True Progressing=True/ReplicaSetUpdated Healthy=False/RolloutHealthy": lint.Waiting,
		"Ready=False/DoesNotExist Issuing=True/DoesNotExist":                             lint.Waiting,
		"Ready=True Synced=False/ReconcilePaused":                                        lint.Waiting,
		"Ready=False/Stopped Stopped=True":                                               lint.Waiting,
		"Ready=True Paused=True":                                                         lint.Waiting,
		"Ready=False InstallPending=True":                                                lint.Waiting,
		"Ready=False/DependencyNotReady":                                                 lint.Waiting,
		"Ready=False/NotReadyInProgress":                                                 lint.Waiting,
		"Ready=Unknown/RevisionMissing RoutesReady=True":                                 lint.Waiting,
		"Ready=False/ShuttingDown":                                                       lint.Waiting,
		"Unpacked=False/Waiting":                                                         lint.Waiting,

		"Ready=False/DoesNotExist":                        lint.Failing,
		"Ready=False/CrashLoopBackOff Progressing=True":   lint.Failing,
		"Ready=False/SecretNotFound Paused=True":          lint.Failing,
		"Ready=False/QuotaExceeded Progressing=True":      lint.Failing,
		"Ready=False/NoDatabase Reconciling=True":         lint.Failing,
		"Ready=False/NoDatabase Progressing=True/Timeout": lint.Failing,
		"Ready=False/NotProgressing":                      lint.Failing,
		"Ready=False/DatabaseDown Progressing=True":       lint.Failing,
		"Ready=False/PauseFailed":                         lint.Failing,
		"Degraded=True Progressing=True":                  lint.Failing,
		"Complete=True/JobFailed":                         lint.Failing,
		"Synced=True ScalingActive=False/FailedGetMetric": lint.Failing,

		"Ready=True Paused=False/NotPaused":           lint.Healthy,
		"Ready=True Issuing=False/Failed":             lint.Healthy,
		"Synced=True Checked=True/NoErrorsFound":      lint.Healthy,
		"Synced=True Checked=True/ErrorResolved":      lint.Healthy,
		"Synced=True Provisioning=True/Succeeded":     lint.Healthy,
		"Synced=True Updating=False/UpdatingFinished": lint.Healthy,

		"Ready=Unknown/ObservationFailed Progressing=True/NewReplicaSetAvailable": lint.Unknown,
	} {
		assert.Equal(t, want, assess(t, listOf(list), lint.Options{}).Health, list)
	}
	renewal := assess(t, listOf("Ready=True Issuing=False/Failed"), lint.Options{})
	require.Len(t, renewal.Causes, 1)
	assert.Equal(t, "Issuing", renewal.Causes[0].Type)
	assert.Equal(t, lint.Healthy, assess(t, listOf("Synced=True Probe=False/Failed"), lint.Options{Unjudged: []string{"Probe"}}).Health)
	assert.Equal(t, lint.Failing, assess(t, listOf("Available=False/NoPods Progressing=True"), lint.Options{Kind: "ClusterOperator"}).Health)
	assert.Equal(t, lint.Failing, assess(t, listOf("Available=False/Restarting"), lint.Options{Kind: "ClusterOperator"}).Health)
	assert.Equal(t, lint.Failing, assess(t, listOf("Ready=Unknown/NodeStatusUnknown"), lint.Options{Kind: "Node"}).Health)
}

func TestVerdictAsACondition(t *testing.T) {
	const ready = `conditions: [{type: Ready, status: "True"}]`
	bad := func(status, reason, message string) string {
		return fmt.Sprintf(`status: {conditions: [{type: Ready, status: %q, reason: %q, message: %q}]}`, status, reason, message)
	}
	for fields, want := range map[string]string{
		`status: {` + ready + `}`:                   "True AsExpected: ",
		`status: {}`:                                "Unknown NotYetObserved: the status does not say whether the object is healthy",
		bad("False", "NoDisk", "100%s full"):        "False NoDisk: Ready=False (NoDisk): 100%s full",
		bad("False", "", ""):                        "False Unspecified: Ready=False",
		bad("False", "AsExpected", ""):              "False ReconcileError: Ready=False (AsExpected)",
		bad("False", "Creating", "soon"):            "False Pending: Ready=False (Creating): soon",
		bad("False", "Creating", "failed to start"): "False Creating: Ready=False (Creating): failed to start",
		bad("False", "Boot", "Waiting for a disk"):  "False Pending: Ready=False (Boot): Waiting for a disk",
		bad("False", "ReconcilePaused", ""):         "False Paused: Ready=False (ReconcilePaused)",
		bad("Unknown", "Odd", ""):                   "Unknown NotYetObserved: Ready=Unknown (Odd)",

		`status: {observedGeneration: 1, ` + ready + `}`: "Unknown Stale: the status is about an older generation: observed 1, current 2",
		`spec: {suspend: true}, status: {` + ready + `}`: "False Paused: spec.suspend is true",

		`status: {phase: Failed, message: no disk}`:           "False Failed: status.phase is Failed: no disk",
		`status: {state: CONFIG_ERROR, ` + ready + `}`:        "False CONFIG_ERROR: status.state is CONFIG_ERROR",
		`status: {health: red, phase: Ready}`:                 "False red: status.health is red",
		`status: {health: {status: Degraded, message: down}}`: "False Degraded: status.health.status is Degraded: down",
		`status: {phase: Provisioning}`:                       "False Pending: status.phase is Provisioning",
		`status: {phase: ScalingDown}`:                        "False Pending: status.phase is ScalingDown",
		`status: {phase: ImagePullBackOff}`:                   "False ImagePullBackOff: status.phase is ImagePullBackOff",
		`status: {health: {state: Critical}}`:                 "False Critical: status.health.state is Critical",
		`status: {phase: Ready}`:                              "True AsExpected: ",
		`status: {phase: Running}`:                            "Unknown NotYetObserved: the status does not say whether the object is healthy",

		`status: {phase: Ready, conditions: [{type: Ready, status: Unknown}]}`:     "Unknown NotYetObserved: Ready=Unknown",
		`status: {phase: Deploying, conditions: [{type: Ready, status: "False"}]}`: "False Pending: Ready=False",

		`spec: {parentRefs: [{name: a}, {name: b}]},
		  status: {parents: [{parentRef: {name: a}, ` + ready + `}]}`: "Unknown NotYetObserved: parent b has not reported",
		`status: {parents: [{conditions: [{type: Accepted, status: "False", observedGeneration: 1}]},
		  {conditions: [{type: Accepted, status: "True", observedGeneration: 2}]}]}`: "True AsExpected: ",
	} {
		c := conditions.Ready.FromError(assess(t, parse(t, `{metadata: {generation: 2}, `+fields+`}`), lint.Options{}).Err())
		assert.Equal(t, want, fmt.Sprintf("%s %s: %s", c.Status, c.Reason, c.Message), fields)
	}
}

func TestAssessAgreesWithWorkload(t *testing.T) {
	const (
		apps    = "apiVersion: apps/v1, spec: {replicas: 2}, kind: "
		down    = `{type: Available, status: "False", reason: MinimumReplicasUnavailable, lastTransitionTime: "2025-01-01T00:00:00Z"}`
		counted = "observedGeneration: 1, replicas: 2, updatedReplicas: 2"
	)
	for fields, want := range map[string]lint.Health{
		apps + `Deployment, status: {` + counted + `, availableReplicas: 2}`:                                                                               lint.Healthy,
		apps + `Deployment, status: {` + counted + `, conditions: [` + down + `, {type: Progressing, status: "True", reason: ReplicaSetUpdated}]}`:         lint.Waiting,
		apps + `Deployment, status: {` + counted + `, conditions: [` + down + `, {type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}`: lint.Failing,
		apps + `Deployment, status: {}`:                                                                                                 lint.Waiting,
		apps + `StatefulSet, status: {` + counted + `, availableReplicas: 2}`:                                                           lint.Healthy,
		apps + `ReplicaSet, status: {` + counted + `, availableReplicas: 2}`:                                                            lint.Healthy,
		apps + `DaemonSet, status: {observedGeneration: 1, desiredNumberScheduled: 2, updatedNumberScheduled: 1, numberAvailable: 2}`:   lint.Waiting,
		`apiVersion: batch/v1, kind: Job, status: {active: 1}`:                                                                          lint.Waiting,
		`apiVersion: batch/v1, kind: Job, status: {conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded}]}`:         lint.Failing,
		`apiVersion: v1, kind: Pod, status: {phase: Pending, conditions: [{type: Ready, status: "False", reason: ContainersNotReady}]}`: lint.Waiting,
		`apiVersion: v1, kind: Pod, status: {phase: Succeeded}`:                                                                         lint.Healthy,
		`apiVersion: v1, kind: PersistentVolumeClaim, status: {phase: Lost}`:                                                            lint.Failing,
		`apiVersion: v1, kind: PersistentVolumeClaim, status: {phase: Bound}`:                                                           lint.Healthy,
	} {
		u := &unstructured.Unstructured{}
		require.NoError(t, yaml.Unmarshal([]byte(`{metadata: {name: a, generation: 1}, `+fields+`}`), u))
		a := assess(t, u, lint.Options{})
		assert.Equal(t, want, a.Health, fields)
		assert.Equal(t, conditions.Ready.FromError(workload.Check(u, nil, nil)), conditions.Ready.FromError(a.Err()), fields)
	}

	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: "db", Generation: 2}, Status: appsv1.StatefulSetStatus{ObservedGeneration: 2}}
	assert.Equal(t, reasons.Of(conditions.CheckRollout(set)), reasons.Of(assess(t, set, lint.Options{}).Err()))
	foreign := parse(t, `{apiVersion: example.com/v1, kind: Job, metadata: {name: a}, status: {phase: Ready}}`)
	assert.Equal(t, lint.Healthy, assess(t, foreign, lint.Options{}).Health)
}

func TestEventsNameAWorkloadsCause(t *testing.T) {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "data"}}
	events := []corev1.Event{{
		InvolvedObject: corev1.ObjectReference{Kind: "PersistentVolumeClaim", Name: "data"}, LastTimestamp: metav1.NewTime(now.Add(-time.Minute)),
		Type: corev1.EventTypeWarning, Reason: "ProvisioningFailed", Message: "no such class",
	}}
	assert.Equal(t, lint.Waiting, assess(t, claim, lint.Options{}).Health)
	a := assess(t, claim, lint.Options{Events: events})
	assert.Equal(t, lint.Failing, a.Health)
	assert.ErrorContains(t, a.Err(), "no such class")
}
