package lint_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/lint"
)

// listOf reads conditions written as "Type=Status/Reason".
func listOf(short string) (list []map[string]string) {
	for c := range strings.FieldsSeq(short) {
		typ, rest, _ := strings.Cut(c, "=")
		status, reason, _ := strings.Cut(rest, "/")
		list = append(list, map[string]string{"type": typ, "status": status, "reason": reason})
	}
	return list
}

func assess(t *testing.T, subject any, o lint.Options) lint.Assessment {
	t.Helper()
	a, err := lint.Assess(subject, o)
	require.NoError(t, err)
	return a
}

func TestHealthFollowsKindAndReason(t *testing.T) {
	for _, tt := range []struct {
		kind, list string
		want       lint.Health
		causes     string
	}{
		{"", "", lint.Unknown, ""},
		{"", "Frozen=True", lint.Unknown, ""},
		{"Node", "NetworkUnavailable=False MemoryPressure=False", lint.Healthy, ""},
		{"Node", "Ready=True KernelDeadlock=True", lint.Failing, "KernelDeadlock"},
		{"", "CatalogSourcesUnhealthy=False", lint.Healthy, ""},
		{"", "NotReady=True", lint.Failing, "NotReady"},
		{"", "NoErrors=True", lint.Healthy, ""},
		{"", "Degraded=False ClusterTransferAvailable=False", lint.Healthy, ""},
		{"ClusterOperator", "Available=True PrivateThingAvailable=False", lint.Healthy, ""},
		{"ClusterOperator", "Available=True Progressing=True", lint.Waiting, "Progressing"},
		{"ClusterOperator", "Available=True Upgradeable=False", lint.Healthy, "Upgradeable"},
		{"ClusterOperator", "Progressing=True Degraded=True Available=False", lint.Failing, "Available Degraded Progressing"},
		{"Deployment", "Progressing=True/NewReplicaSetAvailable", lint.Healthy, ""},
		{"Deployment", "Available=True Progressing=True/ReplicaSetUpdated", lint.Waiting, "Progressing"},
		{"Deployment", "Available=True Progressing=False/ReplicaSetCreateError", lint.Failing, "Progressing"},
		{"Pod", "Ready=False/PodCompleted ContainersReady=False/PodCompleted", lint.Healthy, ""},
		{"Pod", "PodScheduled=False/SchedulingGated Ready=False", lint.Waiting, "Ready PodScheduled"},
		{"Pod", "Ready=False/ReadinessGatesNotReady", lint.Waiting, "Ready"},
		{"CertificateSigningRequest", "Denied=True/ByPolicy", lint.Failing, "Denied"},
		{"CertificateSigningRequest", "Approved=True", lint.Healthy, ""},
		{"PodCertificateRequest", "Denied=True", lint.Failing, "Denied"},
		{"Namespace", "NamespaceContentRemaining=True/SomeResourcesRemain", lint.Waiting, "NamespaceContentRemaining"},
		{"FlowSchema", "Dangling=False/Found", lint.Healthy, ""},
		{"HorizontalPodAutoscaler", "AbleToScale=True ScalingActive=False/InvalidSelector", lint.Failing, "ScalingActive"},
		{"HorizontalPodAutoscaler", "AbleToScale=True ScalingActive=False/ScalingDisabled", lint.Waiting, "ScalingActive"},
		{"", "Ready=False/LoadBalancerPending", lint.Waiting, "Ready"},
		{"", "Ready=False/Creating", lint.Waiting, "Ready"},
		{"", "Ready=False/ProvisioningFailed", lint.Failing, "Ready"},
		{"", "Stalled=True/LoadBalancerPending", lint.Failing, "Stalled"},
		{"", "Ready=Unknown/NotYetObserved", lint.Unknown, "Ready"},
		{"", "Ready=Unknown Reconciling=True", lint.Waiting, "Reconciling Ready"},
		{"", "Ready=True CronJobAvailable=False", lint.Healthy, "CronJobAvailable"},
		{"", "Ready=false", lint.Failing, "Ready"},
		{"", "Ready=maybe", lint.Unknown, "Ready"},
	} {
		a := assess(t, listOf(tt.list), lint.Options{Kind: tt.kind})
		var causes []string
		for _, c := range a.Causes {
			causes = append(causes, c.Type)
			assert.NotEmpty(t, c.Action)
		}
		assert.Equal(t, tt.want, a.Health, "%s %s", tt.kind, tt.list)
		assert.Equal(t, tt.causes, strings.Join(causes, " "), "%s %s", tt.kind, tt.list)
	}
}

func TestCallerOverridesPolarity(t *testing.T) {
	frozen := lint.Options{Types: []conditions.Type{conditions.Negative("Frozen")}}
	assert.Equal(t, lint.Failing, assess(t, listOf("Ready=True Frozen=True"), frozen).Health)
	assert.Equal(t, lint.Healthy, assess(t, listOf("Ready=True Degraded=True"), lint.Options{Unjudged: []string{"Degraded"}}).Health)
}

func TestStaleTrueIsNotHealthy(t *testing.T) {
	for _, status := range []string{
		`{conditions: [{type: Ready, status: "True", observedGeneration: 2}]}`,
		`{observedGeneration: 2, conditions: [{type: Ready, status: "True"}]}`,
	} {
		a := assess(t, parse(t, `{metadata: {generation: 3}, status: `+status+`}`), lint.Options{})
		require.Equal(t, lint.Waiting, a.Health)
		assert.Contains(t, a.Causes[0].Message, "observed 2, current 3")
	}
	lagging := `[{type: Ready, status: "True"}, {type: DNSReady, status: "True", observedGeneration: 1}]`
	assert.Equal(t, lint.Healthy, assess(t, parse(t, lagging), lint.Options{Generation: 3}).Health)
}

func TestSeverityComesFromTheCause(t *testing.T) {
	worstFirst := []lint.Cause{
		assess(t, listOf("Failing=True/ClusterOperatorNotAvailable"), lint.Options{Kind: "ClusterVersion"}).Causes[0],
		assess(t, listOf("Degraded=True/SyncError"), lint.Options{Kind: "ClusterOperator"}).Causes[0],
		assess(t, listOf("Failing=True/UpdatePayloadResourceInvalid"), lint.Options{Kind: "ClusterVersion"}).Causes[0],
	}
	reversed := slices.Clone(worstFirst)
	slices.Reverse(reversed)
	slices.SortStableFunc(reversed, lint.Cause.Compare)
	assert.Equal(t, worstFirst, reversed)
}
