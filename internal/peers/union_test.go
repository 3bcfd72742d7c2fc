package peers

import (
	"cmp"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	cohelpers "github.com/openshift/library-go/pkg/config/clusteroperator/v1helpers"
	libstatus "github.com/openshift/library-go/pkg/operator/status"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions/openshift"
)

// unionDefaults is how library-go's status controller calls its union.
var unionDefaults = []configv1.ClusterOperatorStatusCondition{
	{Type: configv1.OperatorDegraded, Status: configv1.ConditionFalse},
	{Type: configv1.OperatorProgressing, Status: configv1.ConditionFalse},
	{Type: configv1.OperatorAvailable, Status: configv1.ConditionTrue},
	{Type: configv1.OperatorUpgradeable, Status: configv1.ConditionTrue},
	{Type: configv1.EvaluationConditionsDetected, Status: configv1.ConditionFalse},
}

// operatorConditions returns conditions sorted by type, with ages on both sides of every grace.
func operatorConditions(r *rand.Rand) []operatorv1.OperatorCondition {
	list := []operatorv1.OperatorCondition{{Type: "DegradedSince", Status: operatorv1.ConditionTrue}}
	for _, target := range unionDefaults {
		for _, prefix := range []string{"", "DNS", "Router", "Router_Certs", "Slow"} {
			if r.IntN(5) < 3 {
				continue
			}
			age := pick(r, 0, 29, 31, 119, 121, 299, 301, 86400)
			list = append(list, operatorv1.OperatorCondition{
				Type:               prefix + string(target.Type),
				Status:             operatorv1.ConditionStatus(pick(r, target.Status, target.Status, "True", "False", "Unknown")),
				Reason:             pick(r, "", "AsExpected", "SyncError", "Pending", "Timeout", "no host"),
				Message:            pick(r, "", "", "1 of 3 pods", "one\ntwo\none", "100% of %s\n\n世界", "ends in a newline\n", refused),
				LastTransitionTime: metav1.NewTime(time.Now().Add(-time.Duration(age) * time.Second)),
			})
		}
	}
	slices.SortFunc(list, func(a, b operatorv1.OperatorCondition) int { return cmp.Compare(a.Type, b.Type) })
	return list
}

func TestUnionAgreesWithLibraryGo(t *testing.T) {
	// library-go reads time.Now, which stands still in here.
	synctest.Test(t, func(t *testing.T) {
		differential(t, func(r *rand.Rand) (kind string) {
			list, co := operatorConditions(r), &configv1.ClusterOperator{}
			var options openshift.UnionOptions
			inertia := map[configv1.ClusterStatusConditionType]libstatus.Inertia{"Degraded": libstatus.MustNewInertia(grace).Inertia}
			if r.IntN(2) == 0 {
				options.DegradedGrace, options.GraceFor = 30*time.Second, map[string]time.Duration{"SlowDegraded": 5 * time.Minute}
				inertia["Degraded"] = libstatus.MustNewInertia(30*time.Second,
					libstatus.InertiaCondition{ConditionTypeMatcher: regexp.MustCompile("^SlowDegraded$"), Duration: 5 * time.Minute}).Inertia
			}
			if r.IntN(2) == 0 {
				co.Status.Conditions = slices.Clone(unionDefaults)
				if r.IntN(2) == 0 {
					options.AvailableGrace, inertia["Available"] = grace, libstatus.MustNewInertia(grace).Inertia
				}
			}

			union, err := openshift.NewUnion(options)
			require.NoError(t, err)
			shuffled := slices.Clone(list)
			r.Shuffle(len(list), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
			_, err = union.Apply(co, openshift.Report{Conditions: shuffled})
			require.NoError(t, err)

			require.Len(t, co.Status.Conditions, len(unionDefaults))
			for i, target := range unionDefaults {
				good := operatorv1.ConditionStatus(target.Status)
				want, got := libstatus.UnionClusterCondition(target.Type, good, inertia[target.Type], list...), co.Status.Conditions[i]
				// library-go's setter discards the union's time too.
				want.LastTransitionTime = got.LastTransitionTime

				state := string(want.Status)
				if want.Reason == "NoData" {
					state = want.Reason
				} else if want.Status != libstatus.UnionClusterCondition(target.Type, good, nil, list...).Status {
					// During a grace, condkit adds a first line, and does not claim that all is well.
					first, rest, _ := strings.Cut(got.Message, "\n")
					require.Regexp(t, "^Failure pending", first)
					state, got.Message = "in grace", cmp.Or(rest, "All is well")
				}
				require.Equal(t, want, got, "%+v", list)
				kind = cmp.Or(kind, "Degraded "+state)
			}
			return kind
		}, "Degraded True", "Degraded False", "Degraded Unknown", "Degraded NoData", "Degraded in grace")
	})
}

// These are the differences in status that docs/openshift.md lists. BenchmarkFlapping shows one more.
func TestUnionDiffersFromLibraryGoOnPurpose(t *testing.T) {
	for name, tt := range map[string]struct {
		stored       configv1.ClusterOperatorStatusCondition
		input        operatorv1.OperatorCondition
		theirs, ours configv1.ConditionStatus
	}{
		"recovery takes a minute": {
			configv1.ClusterOperatorStatusCondition{Type: "Degraded", Status: "True"},
			operatorv1.OperatorCondition{Type: "DNSDegraded", Status: "False"}, "False", "True",
		},
		"a second failure gets no new grace": {
			configv1.ClusterOperatorStatusCondition{Type: "Degraded", Status: "True"},
			operatorv1.OperatorCondition{Type: "DNSDegraded", Status: "True"}, "False", "True",
		},
		"a terminal reason gets no grace": {
			configv1.ClusterOperatorStatusCondition{Type: "Degraded", Status: "False"},
			operatorv1.OperatorCondition{Type: "DNSDegraded", Status: "True", Reason: "InvalidSpec"}, "False", "True",
		},
		"a grace does not make an operator available": {
			configv1.ClusterOperatorStatusCondition{Type: "Available", Status: "Unknown", Reason: "NoData"},
			operatorv1.OperatorCondition{Type: "DNSAvailable", Status: "False"}, "True", "False",
		},
	} {
		t.Run(name, func(t *testing.T) {
			tt.input.LastTransitionTime.Time = time.Now().Add(-time.Second)
			good := operatorv1.ConditionStatus(cohelpers.FindStatusCondition(unionDefaults, tt.stored.Type).Status)
			require.Equal(t, tt.theirs, libstatus.UnionClusterCondition(tt.stored.Type, good, libstatus.MustNewInertia(grace).Inertia, tt.input).Status)

			union, err := openshift.NewUnion(openshift.UnionOptions{AvailableGrace: grace})
			require.NoError(t, err)
			co := &configv1.ClusterOperator{}
			co.Status.Conditions = append(co.Status.Conditions, tt.stored)
			_, err = union.Apply(co, openshift.Report{Conditions: []operatorv1.OperatorCondition{tt.input}})
			require.NoError(t, err)
			require.Equal(t, tt.ours, cohelpers.FindStatusCondition(co.Status.Conditions, tt.stored.Type).Status)
		})
	}
}
