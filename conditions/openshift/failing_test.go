package openshift_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"

	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/reasons"
)

func clusterOperator(name string, available, degraded configv1.ConditionStatus, message string) configv1.ClusterOperator {
	var co configv1.ClusterOperator
	co.Name, co.Status.Conditions = name, []configv1.ClusterOperatorStatusCondition{
		{Type: "Available", Status: available, Message: message}, {Type: "Degraded", Status: degraded, Message: message},
	}
	return co
}

func TestClusterFailing(t *testing.T) {
	type operators = []configv1.ClusterOperator
	fine, down, harmed := clusterOperator("dns", "True", "False", ""), clusterOperator("etcd", "False", "True", "no\nquorum"), clusterOperator("ingress", "True", "True", "")
	manifest := reasons.InvalidSpec.Errorf("bad alert rule")
	tests := map[string]struct {
		operators operators
		errs      []error
		want      string
	}{
		"healthy":                      {operators{fine}, []error{nil}, "None False AsExpected|"},
		"errors beside Degraded=False": {operators{clusterOperator("dns", "True", "False", "SyncDegraded: timeout")}, nil, "None False AsExpected|"},
		"no operators":                 {nil, nil, "Unknown Unknown NotYetObserved|There are no cluster operators"},
		"could not list":               {nil, []error{reasons.ObservationFailed.Errorf("no cache")}, "Unknown Unknown ObservationFailed|no cache"},
		"silent":                       {operators{fine, clusterOperator("new", "", "", "")}, nil, "Unknown Unknown NotYetObserved|Cluster operator new is in an unknown state"},
		"silent about Degraded":        {operators{clusterOperator("new", "True", "", "")}, nil, "Unknown Unknown NotYetObserved|Cluster operator new is in an unknown state"},
		"manifest":                     {operators{fine}, []error{manifest}, "Peripheral True InvalidSpec|bad alert rule"},
		"degraded":                     {operators{harmed}, []error{manifest}, "Degraded True ClusterOperatorDegraded|Cluster operator ingress is degraded\nbad alert rule"},
		"two degraded": {
			operators{harmed, clusterOperator("dns", "Unknown", "True", "")}, nil,
			"Degraded True ClusterOperatorsDegraded|Cluster operators dns, ingress are degraded",
		},
		"everything": {
			operators{harmed, fine, down}, []error{errors.New("z"), manifest},
			"Unavailable True ClusterOperatorNotAvailable|Cluster operator etcd is not available\n* etcd: no quorum\nCluster operator ingress is degraded\nbad alert rule; z",
		},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			for range 2 {
				c, severity := openshift.ClusterFailing(tt.operators, tt.errs...)
				assert.Equal(t, "Failing", c.Type)
				assert.Equal(t, tt.want, fmt.Sprintf("%s %s %s|%s", severity, c.Status, c.Reason, c.Message))
				slices.Reverse(tt.operators)
				slices.Reverse(tt.errs)
			}
		})
	}
}

func TestClusterFailingIsBounded(t *testing.T) {
	operators := []configv1.ClusterOperator{clusterOperator("last", "True", "True", "")}
	for i := range 400 {
		operators = append(operators, clusterOperator(fmt.Sprint("co", i), "False", "False", strings.Repeat("x", 5000)))
	}
	c, _ := openshift.ClusterFailing(operators)
	assert.Equal(t, "ClusterOperatorsNotAvailable", c.Reason)
	assert.Contains(t, c.Message, " and 390 more are not available")
	assert.True(t, strings.HasSuffix(c.Message, "Cluster operator last is degraded"))
}
