package conditions_test

import (
	"slices"
	"testing"

	routev1 "github.com/openshift/api/route/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/reasons"
)

// Mirror must stay usable as a value of its released type.
var _ func(conditions.Type, metav1.Object, conditions.Type, error) metav1.Condition = conditions.Mirror

func TestOptionsForReadingAnUpstream(t *testing.T) {
	type options = conditions.MirrorOptions
	wait, fine := reasons.Pending.Errorf("not yet"), reasons.AsExpected.Errorf("not needed")
	bare, old, leaving, down := machine("a"), staleMachine("a"), upMachine("a"), downMachine("a", reasons.Timeout, "no\nanswer")
	leaving.DeletionTimestamp = &metav1.Time{}
	all := options{IfNotFound: wait, IfUnreported: wait, IfStale: wait, IfDeleting: wait}
	for name, tt := range map[string]struct {
		upstream          *Machine
		options           options
		mirror, aggregate string
	}{
		"awaited":             {nil, options{IfNotFound: wait}, "False Pending: not yet", "False Pending: 0 of 1 ready; 1 waiting: <unnamed> (Pending: not yet)"},
		"optional":            {nil, options{IfNotFound: fine}, "True AsExpected: not needed", "True AsExpected: 1 of 1 ready"},
		"unreported":          {&bare, options{IfUnreported: wait}, "False Pending: not yet", "False Pending: 0 of 1 ready; 1 waiting: a (Pending: not yet)"},
		"need not report":     {&bare, options{IfUnreported: fine}, "True AsExpected: not needed", "True AsExpected: 1 of 1 ready"},
		"stale":               {&old, options{IfStale: wait}, "False Pending: not yet", "False Pending: 0 of 1 ready; 1 waiting: a (Pending: not yet)"},
		"set once":            {&old, options{AcceptStale: true, IfStale: wait}, "True AsExpected: Machine a reports Ready=True", "True AsExpected: 1 of 1 ready"},
		"deleting by default": {&leaving, options{}, "True AsExpected: Machine a reports Ready=True", "True AsExpected: 1 of 1 ready"},
		"deleting": {
			&leaving, options{IfDeleting: reasons.Deleting.Errorf("going")},
			"False Deleting: going", "False Deleting: 0 of 1 ready; 1 waiting: a (Deleting: going)",
		},
		"verbatim": {&down, options{Verbatim: true}, "False Timeout: no\nanswer", "False Timeout: no\nanswer"},
		"verbatim and stale": {
			&old, options{Verbatim: true},
			"Unknown Stale: Machine a is stale (generation observed 2, current 3); it last reported Ready=True",
			"Unknown Stale: 0 of 1 ready; 1 unknown: a [generation observed 2, current 3] (Stale)",
		},
		"none applies": {&down, all, "False Timeout: Machine a reports Ready=False: no\nanswer", "False Timeout: 0 of 1 ready; 1 failing: a (Timeout: no answer)"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, tt.mirror, verdictOf(conditions.MirrorWith(machinesReady, tt.upstream, conditions.Ready, nil, tt.options)))
			o := conditions.AggregateOptions{Each: tt.options}
			assert.Equal(t, tt.aggregate, verdictOf(conditions.Aggregate(machinesReady, []*Machine{tt.upstream}, conditions.Ready, o)))
		})
	}

	optional := options{IfNotFound: fine}
	gone, denied := apierrors.NewNotFound(corev1.Resource("nodes"), "n"), apierrors.NewForbidden(corev1.Resource("nodes"), "n", nil)
	assert.EqualValues(t, "False", conditions.MirrorWith(conditions.Degraded, &bare, conditions.Ready, gone, optional).Status)
	assert.EqualValues(t, "Unknown", conditions.MirrorWith(conditions.Degraded, &bare, conditions.Ready, denied, optional).Status)
}

func TestUpstreamsAreGradedLikeAnyCondition(t *testing.T) {
	m := machine("a", metav1.Condition{Type: "Ready", Status: "true"}, conditions.Progressing.True(reasons.Timeout, ""))
	var o conditions.AggregateOptions
	assert.EqualValues(t, "True", conditions.Mirror(machinesReady, &m, conditions.Ready, nil).Status)
	assert.EqualValues(t, "True", conditions.Aggregate(machinesReady, []Machine{m}, conditions.Ready, o).Status)
	assert.Equal(t, "0 of 2 at rest; 1 failing: <unnamed> (NotFound: the object does not exist); 1 waiting: a (Timeout)",
		conditions.Aggregate(conditions.Progressing, []*Machine{&m, nil}, conditions.Progressing, o).Message)
}

const accepted conditions.Positive = "Accepted"

func TestSectionsOfAStatus(t *testing.T) {
	const (
		yes    = `conditions: [{type: Accepted, status: "True", reason: Accepted, observedGeneration: 2}]`
		no     = `conditions: [{type: Accepted, status: "False", reason: NotAllowed, message: wrong namespace, observedGeneration: 2}]`
		onceNo = `conditions: [{type: Accepted, status: "False", reason: NotAllowed, observedGeneration: 1}]`
	)
	for name, tt := range map[string]struct{ fields, want string }{
		"every parent accepts": {
			`status: {parents: [{parentRef: {name: a}, ` + yes + `}, {parentRef: {name: b, namespace: infra}, ` + yes + `}]}`,
			"True Accepted: X ns/web reports Accepted=True for parent a, parent infra/b",
		},
		"one parent refuses": {
			`status: {parents: [{parentRef: {name: a}, ` + yes + `}, {parentRef: {name: b, sectionName: http, port: 80}, ` + no + `}]}`,
			"False NotAllowed: X ns/web reports Accepted=False for parent b#http:80: wrong namespace",
		},
		"a former parent is left behind": {
			`status: {parents: [{parentRef: {name: a}, ` + onceNo + `}, {parentRef: {name: b}, ` + yes + `}]}`,
			"True Accepted: X ns/web reports Accepted=True for parent b",
		},
		"a parent in the spec lags": {
			`spec: {parentRefs: [{name: a}, {name: b}]}, status: {parents: [{parentRef: {name: a, namespace: ns}, ` + onceNo + `}, {parentRef: {name: b}, ` + yes + `}]}`,
			"Unknown Stale: X ns/web is stale (generation observed 1, current 2); it last reported Accepted=False for parent a",
		},
		"a parent in the spec is silent": {
			`spec: {parentRefs: [{name: a}, {name: b}]}, status: {parents: [{parentRef: {name: b}, ` + yes + `}]}`,
			"Unknown NotYetObserved: X ns/web has no Accepted condition for parent a",
		},
		"every parent is stale": {
			`status: {parents: [{parentRef: {name: a}, ` + onceNo + `}]}`,
			"Unknown Stale: X ns/web is stale (generation observed 1, current 2); it last reported Accepted=False for parent a",
		},
		"another controller adds its own types": {
			`status: {parents: [{parentRef: {name: a}, conditions: [{type: Other, status: "False"}]}, {parentRef: {name: a}, ` + yes + `}]}`,
			"True Accepted: X ns/web reports Accepted=True for parent a",
		},
		"ancestors":              {`status: {ancestors: [{ancestorRef: {name: a}, ` + no + `}]}`, "False NotAllowed: X ns/web reports Accepted=False for ancestor a: wrong namespace"},
		"listeners":              {`status: {listeners: [{name: http, ` + no + `}]}`, "False NotAllowed: X ns/web reports Accepted=False for listener http: wrong namespace"},
		"its own list is first":  {`status: {` + yes + `, listeners: [{name: http, ` + no + `}]}`, "True Accepted: X ns/web reports Accepted=True"},
		"other lists do not say": {`status: {members: [{name: a, ` + yes + `}]}`, "Unknown NotYetObserved: X ns/web has no Accepted condition"},
		"odd shapes":             {`spec: {parentRefs: 1}, status: {parents: [1, null, {conditions: 2}]}`, "Unknown NotYetObserved: X ns/web has no Accepted condition"},
	} {
		t.Run(name, func(t *testing.T) {
			u := &unstructured.Unstructured{}
			require.NoError(t, yaml.Unmarshal([]byte(`{apiVersion: a/v1, kind: X, metadata: {namespace: ns, name: web, generation: 2}, `+tt.fields+`}`), u))
			got := conditions.Mirror(machinesReady, u, accepted, nil)
			assert.Equal(t, tt.want, verdictOf(got))
			sum := conditions.Aggregate(machinesReady, []metav1.Object{u}, accepted, conditions.AggregateOptions{})
			assert.Equal(t, got.Status, sum.Status)

			parents, _ := u.Object["status"].(map[string]any)["parents"].([]any)
			slices.Reverse(parents)
			assert.Equal(t, got, conditions.Mirror(machinesReady, u, accepted, nil))
		})
	}
}

func TestSectionsOfATypedObject(t *testing.T) {
	const admitted conditions.Positive = "Admitted"
	routes := make([]routev1.Route, 2)
	routes[0].Name, routes[1].Name = "new", "web"
	routes[1].Status.Ingress = []routev1.RouteIngress{{RouterName: "default", Conditions: []routev1.RouteIngressCondition{
		{Type: routev1.RouteAdmitted, Status: "False", Reason: "HostAlreadyClaimed", Message: "taken"},
	}}}
	assert.Equal(t, "0 of 2 ready; 1 failing: web (HostAlreadyClaimed: for router default: taken); 1 unknown: new (NotYetObserved: no Admitted condition)",
		conditions.Aggregate(machinesReady, routes, admitted, conditions.AggregateOptions{}).Message)
}
