package gateway_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/merge/metrics"
	"github.com/condkit/condkit/merge/publish"
	"github.com/condkit/condkit/reasons"
)

const (
	Programmed conditions.Positive = "Programmed"
	Conflicted conditions.Negative = "Conflicted"
)

var (
	errNoBackend = reasons.Reason(gatewayv1.RouteReasonBackendNotFound).Errorf("there is no Service web")
	accepted     = Accepted.FromError(nil)
	acceptedOnly = merge.Policy{Leaves: parentPolicy.Leaves[:1]}
	withGrace    = merge.Policy{Leaves: []merge.Leaf{{Type: ResolvedRefs}}, Rollups: []merge.Rollup{{Type: Programmed, Grace: time.Minute}}}
)

func (f *fixture) routes(o publish.Options) *publish.Publisher[*gatewayv1.HTTPRoute] {
	return publish.New[*gatewayv1.HTTPRoute](f.client, nil, o)
}

func (f *fixture) nested(controller string, p merge.Policy) *publish.Publisher[*gatewayv1.HTTPRoute] {
	return f.routes(publish.Options{Nested: f.merger(p), ControllerName: controller, Recorder: f})
}

// addTheirs stores an entry behind our back, in words that condkit would not leave as they are.
func (f *fixture) addTheirs(parent gatewayv1.ObjectName) gatewayv1.RouteParentStatus {
	route := f.route()
	route.Status.Parents = append(route.Status.Parents, entry(theirs, parent,
		metav1.Condition{Type: "Accepted", Status: "False", Reason: "Refused", Message: "password=hunter2", LastTransitionTime: metav1.Unix(0, 0)}))
	require.NoError(f, f.admin.Status().Update(f.Context(), route))
	return f.route().Status.Parents[len(route.Status.Parents)-1]
}

func TestEntriesBuiltFromScratchAreWrittenOnce(t *testing.T) {
	for name, withDefaults := range map[string]bool{"with the server's defaults": true, "without them": false} {
		for policy, nested := range map[string]*merge.Policy{"Nested": &acceptedOnly, "no policy": nil} {
			t.Run(name+", "+policy, func(t *testing.T) {
				f := setUp(t)
				f.attach("a", "b")
				foreign := f.addTheirs("a")
				for i := range 4 {
					options := publish.Options{ControllerName: ours} // Each pass follows a restart.
					if nested != nil {
						options.Nested = f.merger(*nested)
					}
					pass(f, f.routes(options), f.route(), func(route *gatewayv1.HTTPRoute) {
						route.Status.Parents = nil
						for _, parent := range route.Spec.ParentRefs {
							e := entry(ours, parent.Name, Accepted.FromError(fmt.Errorf("refused, request id: a%d", i)))
							if withDefaults {
								e.ParentRef = parent
							}
							route.Status.Parents = append(route.Status.Parents, e)
						}
						if i%2 == 1 {
							slices.Reverse(route.Status.Parents)
						}
					})
					f.clock.Step(time.Hour)
				}
				assert.EqualValues(t, 1, f.writes.Load())
				require.Len(t, f.parents(), 3)
				assert.Equal(t, foreign, f.route().Status.Parents[0])
			})
		}
	}
}

func TestOrderOfOwnEntriesIsNoChange(t *testing.T) {
	f := setUp(t)
	f.attach("a", "b")
	p := f.nested(ours, acceptedOnly)
	pass(f, p, f.route(), setParents(entry(ours, "a", accepted), entry(ours, "b", accepted)))
	pass(f, p, f.route(), setParents(entry(ours, "b", accepted), entry(ours, "a", accepted)))
	assert.EqualValues(t, 1, f.writes.Load())
}

func TestEachParentHasItsOwnTimers(t *testing.T) {
	f := setUp(t)
	f.attach("a", "b")
	p := f.nested(ours, withGrace)
	sync := func(a, b error) time.Duration {
		return pass(f, p, f.route(), setParents(entry(ours, "a", ResolvedRefs.FromError(a)), entry(ours, "b", ResolvedRefs.FromError(b))))
	}
	pending := reasons.Pending.Errorf("the Service has no endpoints yet")
	assert.Zero(t, sync(nil, nil))
	f.events = nil
	f.clock.Step(time.Hour)
	assert.Equal(t, time.Minute, sync(pending, nil))
	f.clock.Step(40 * time.Second)
	assert.Equal(t, 20*time.Second, sync(pending, pending))
	f.clock.Step(20 * time.Second)
	p = f.nested(ours, withGrace)
	assert.Equal(t, 40*time.Second, sync(pending, pending), "a restart moves no grace")
	assert.Equal(t, []string{
		"ours a: ResolvedRefs=False/Pending@2 Programmed=False/Pending@2",
		"ours b: ResolvedRefs=False/Pending@2 Programmed=True/AsExpected@2",
	}, f.parents())
	assert.Equal(t, []string{
		"Normal Pending parents[a].ResolvedRefs is False: the Service has no endpoints yet",
		"Normal Pending parents[b].ResolvedRefs is False: the Service has no endpoints yet",
		"Normal Pending parents[a].Programmed is False: ResolvedRefs: the Service has no endpoints yet",
	}, f.events)

	assert.Equal(t, time.Second, sync(errNoBackend, nil), "a leaf that fails is retried")
}

// series returns the conditions that the registry shows, and its counts of transitions.
func series(t *testing.T, registry *prometheus.Registry) (shown []string, transitions map[string]float64) {
	families, err := registry.Gather()
	require.NoError(t, err)
	transitions = map[string]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			labels := map[string]string{}
			for _, label := range m.GetLabel() {
				labels[label.GetName()] = label.GetValue()
			}
			switch name := labels["type"] + "=" + labels["status"]; family.GetName() {
			case "condkit_status_condition_current_status_seconds":
				shown = append(shown, name)
			case "condkit_status_condition_transitions_total":
				transitions[name] += m.GetCounter().GetValue()
			}
		}
	}
	return shown, transitions
}

func TestRemovedParentLosesItsEntryAndItsSeries(t *testing.T) {
	f := setUp(t)
	f.attach("a", "b")
	registry := prometheus.NewRegistry()
	observer, err := metrics.New(registry, metrics.Options{})
	require.NoError(t, err)
	p := f.routes(publish.Options{Nested: f.merger(acceptedOnly), ControllerName: ours, Observer: observer})

	pass(f, p, f.route(), setParents(entry(ours, "a", accepted), entry(ours, "b", accepted)))
	foreign := f.addTheirs("c")
	pass(f, p, f.route(), func(*gatewayv1.HTTPRoute) {})
	shown, transitions := series(t, registry)
	assert.ElementsMatch(t, []string{"parents[a].Accepted=True", "parents[b].Accepted=True"}, shown)
	assert.Equal(t, map[string]float64{"Accepted=True": 2}, transitions, "counters never expire, so they name no parent")

	f.attach("b")
	pass(f, p, f.route(), setParents(entry(ours, "b", accepted)))
	assert.Equal(t, []string{"ours b: Accepted=True/Accepted@3", "theirs c: Accepted=False/Refused@0"}, f.parents())
	shown, _ = series(t, registry)
	assert.Equal(t, []string{"parents[b].Accepted=True"}, shown)

	pass(f, p, f.route(), setParents())
	assert.Equal(t, []gatewayv1.RouteParentStatus{foreign}, f.route().Status.Parents)
	shown, _ = series(t, registry)
	assert.Empty(t, shown)
}

func TestLastEntryCanGo(t *testing.T) {
	f := setUp(t)
	f.attach("a")
	p := f.nested(ours, acceptedOnly)
	pass(f, p, f.route(), setParents([]gatewayv1.RouteParentStatus{}...))
	assert.Zero(t, f.writes.Load(), "a route that is not ours gets no status")

	pass(f, p, f.route(), setParents(entry(ours, "a", accepted)))
	for range 2 {
		pass(f, p, f.route(), setParents())
		assert.Empty(t, f.parents())
	}
	assert.EqualValues(t, 2, f.writes.Load())
}

func TestNoConditionReplacesOneOfALaterGeneration(t *testing.T) {
	for name, policy := range map[string]merge.Policy{"a leaf": acceptedOnly, "another type": {Leaves: []merge.Leaf{{Type: Conflicted, Optional: true}}}} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			f.attach("a")
			observe := func(status metav1.ConditionStatus, reason string) func(*gatewayv1.HTTPRoute) {
				return func(route *gatewayv1.HTTPRoute) {
					setParents(entry(ours, "a", metav1.Condition{Type: "Accepted", Status: status, Reason: reason, ObservedGeneration: route.Generation}))(route)
				}
			}
			slow := f.nested(ours, policy)
			old := f.route()
			f.attach("a", "b")
			pass(f, slow, old, observe("Unknown", "Pending"))
			assert.Equal(t, []string{"ours a: Accepted=Unknown/Pending@2"}, f.parents(), "generation 3 was not reconciled")

			pass(f, f.nested(ours, policy), f.route(), observe("False", "NoMatchingParent"))
			pass(f, slow, old, observe("True", "Accepted"))
			assert.Equal(t, []string{"ours a: Accepted=False/NoMatchingParent@3"}, f.parents())
		})
	}
}

func TestEntryThatAHelperEditsInPlace(t *testing.T) {
	f := setUp(t)
	f.attach("a")
	p := f.nested(ours, parentPolicy)
	pass(f, p, f.route(), setParents(entry(ours, "a", accepted)))
	assert.Equal(t, []string{"ours a: Accepted=True/Accepted@2 ResolvedRefs=Unknown/NotYetObserved@2"}, f.parents())

	foreign := f.addTheirs("a")
	pass(f, p, f.route(), func(route *gatewayv1.HTTPRoute) {
		for i := range route.Status.Parents {
			meta.SetStatusCondition(&route.Status.Parents[i].Conditions, ResolvedRefs.FromError(errNoBackend))
		}
	})
	assert.Equal(t, "ours a: Accepted=True/Accepted@2 ResolvedRefs=False/BackendNotFound@2", f.parents()[0])
	assert.Equal(t, foreign, f.route().Status.Parents[1])
}

func TestPublishLeavesOtherControllersEntriesAlone(t *testing.T) {
	f := setUp(t)
	f.attach("a")
	stale := f.route()
	foreign := f.addTheirs("a")
	_, err := f.nested(ours, acceptedOnly).Publish(t.Context(), stale, nil, setParents(entry(ours, "a", accepted)))
	require.NoError(t, err)
	assert.Equal(t, []string{"theirs a: Accepted=False/Refused@0", "ours a: Accepted=True/Accepted@2"}, f.parents())

	_, err = f.routes(publish.Options{ControllerName: ours}).Publish(t.Context(), f.route(), nil, setParents())
	require.NoError(t, err)
	assert.Equal(t, []gatewayv1.RouteParentStatus{foreign}, f.route().Status.Parents)

	_, err = f.nested("", acceptedOnly).Publish(t.Context(), f.route(), nil)
	assert.ErrorContains(t, err, "status.parents is shared between controllers, so Nested needs a ControllerName")
}

func TestApplyListInsideAPass(t *testing.T) {
	f := setUp(t)
	f.attach("a")
	merger, p := f.merger(withGrace), f.routes(publish.Options{ControllerName: ours, Recorder: f})
	sync := func(problem error) (after time.Duration) {
		pass(f, p, f.route(), func(route *gatewayv1.HTTPRoute) {
			if len(route.Status.Parents) == 0 {
				route.Status.Parents = append(route.Status.Parents, entry(ours, "a"))
				f.addTheirs("a")
			}
			i := slices.IndexFunc(route.Status.Parents, func(e gatewayv1.RouteParentStatus) bool { return e.ControllerName == ours })
			subject := merge.Subject{Key: string(route.UID) + "/a", Generation: route.Generation}
			result, err := merge.ApplyList(merger, &route.Status.Parents[i].Conditions, subject, ResolvedRefs.FromError(problem))
			require.NoError(t, err)
			after = result.RequeueAfter
		})
		return after
	}
	sync(nil)
	f.clock.Step(time.Hour)
	f.clock.Step(sync(errNoBackend))
	assert.Equal(t, "ours a: ResolvedRefs=False/BackendNotFound@2 Programmed=True/AsExpected@2", f.parents()[1])
	sync(errNoBackend)
	assert.Equal(t, []string{"theirs a: Accepted=False/Refused@0", "ours a: ResolvedRefs=False/BackendNotFound@2 Programmed=False/BackendNotFound@2"}, f.parents())
	assert.WithinDuration(t, start.Add(time.Hour+time.Minute), f.route().Status.Parents[1].Conditions[1].LastTransitionTime.Time, 0)
	assert.Len(t, f.events, 4)

	f.writes.Store(0)
	sync(errNoBackend)
	assert.Zero(t, f.writes.Load())
}

func TestListenersBesideTheGatewaysOwnConditions(t *testing.T) {
	f := setUp(t)
	require.NoError(t, f.admin.Create(t.Context(), &gatewayv1.Gateway{ObjectMeta: f.meta(), Spec: gatewayv1.GatewaySpec{
		GatewayClassName: "ours", Listeners: []gatewayv1.Listener{{Name: "http", Port: 80, Protocol: "HTTP"}, {Name: "admin", Port: 81, Protocol: "HTTP"}},
	}}))
	top := f.merger(merge.Policy{Leaves: []merge.Leaf{{Type: Accepted}}, Rollups: []merge.Rollup{{Type: Programmed}}})
	listeners := f.merger(merge.Policy{Leaves: []merge.Leaf{{Type: Conflicted, HealthyReason: "NoConflicts"}}, Rollups: []merge.Rollup{{Type: Programmed}}})
	p := publish.New[*gatewayv1.Gateway](f.client, top, publish.Options{Nested: listeners, Recorder: f})
	group := gatewayv1.Group(gatewayv1.GroupName) // Left to the schema's default, it would be sent in each pass.
	sync := func(attached int32, problems ...error) gatewayv1.GatewayStatus {
		pass(f, p, live(f, &gatewayv1.Gateway{}), func(gateway *gatewayv1.Gateway) {
			conditions.Set(&gateway.Status.Conditions, accepted)
			gateway.Status.Listeners = nil
			for i, problem := range problems {
				gateway.Status.Listeners = append(gateway.Status.Listeners, gatewayv1.ListenerStatus{
					Name: gateway.Spec.Listeners[i].Name, AttachedRoutes: attached, SupportedKinds: []gatewayv1.RouteGroupKind{{Group: &group, Kind: "HTTPRoute"}},
					Conditions: []metav1.Condition{Conflicted.FromError(problem)},
				})
			}
		})
		return live(f, &gatewayv1.Gateway{}).Status
	}
	clash := reasons.Reason(gatewayv1.ListenerReasonHostnameConflict).Wrap(errors.New("taken"))
	status := sync(0, nil, clash)
	assert.Equal(t, "Accepted=True/AsExpected@1 Programmed=True/AsExpected@1", says(status.Conditions))
	assert.Equal(t, "Conflicted=False/NoConflicts@1 Programmed=True/AsExpected@1", says(status.Listeners[0].Conditions))
	assert.Equal(t, "Conflicted=True/HostnameConflict@1 Programmed=False/HostnameConflict@1", says(status.Listeners[1].Conditions))
	assert.Contains(t, f.events, "Warning HostnameConflict listeners[admin].Conflicted is True: taken")

	f.clock.Step(time.Minute)
	assert.Equal(t, status, sync(0, nil, clash))
	assert.EqualValues(t, 1, f.writes.Load())

	status.Listeners = status.Listeners[:1]
	status.Listeners[0].AttachedRoutes = 3
	assert.Equal(t, status, sync(3, nil))
	assert.Empty(t, sync(0).Listeners)
	sync(0)
	assert.EqualValues(t, 3, f.writes.Load())
}

func TestAncestorsOfAPolicy(t *testing.T) {
	f := setUp(t)
	system := gatewayv1.WellKnownCACertificatesSystem
	stale := &gatewayv1.BackendTLSPolicy{ObjectMeta: f.meta(), Spec: gatewayv1.BackendTLSPolicySpec{
		TargetRefs: []gatewayv1.LocalPolicyTargetReferenceWithSectionName{{LocalPolicyTargetReference: gatewayv1.LocalPolicyTargetReference{Kind: "Service", Name: "web"}}},
		Validation: gatewayv1.BackendTLSPolicyValidation{Hostname: "web.example.com", WellKnownCACertificates: &system},
	}}
	require.NoError(t, f.admin.Create(t.Context(), stale))
	sync := func(controller gatewayv1.GatewayController, policy *gatewayv1.BackendTLSPolicy, problem error) {
		p := publish.New[*gatewayv1.BackendTLSPolicy](f.client, nil, publish.Options{Nested: f.merger(acceptedOnly), ControllerName: string(controller), Recorder: f})
		pass(f, p, policy, func(policy *gatewayv1.BackendTLSPolicy) {
			policy.Status.Ancestors = []gatewayv1.PolicyAncestorStatus{{
				AncestorRef: gatewayv1.ParentReference{Name: "edge"}, ControllerName: controller, Conditions: []metav1.Condition{Accepted.FromError(problem)},
			}}
		})
	}
	sync(theirs, stale.DeepCopy(), errNoBackend)
	sync(ours, stale, nil)
	f.writes.Store(0)
	stored := live(f, &gatewayv1.BackendTLSPolicy{})
	sync(ours, stored, nil)
	assert.Zero(t, f.writes.Load())
	require.Len(t, stored.Status.Ancestors, 2)
	assert.Equal(t, "Accepted=False/BackendNotFound@1", says(stored.Status.Ancestors[0].Conditions))
	assert.Equal(t, "Accepted=True/Accepted@1", says(stored.Status.Ancestors[1].Conditions))
	assert.Equal(t, []string{"Warning BackendNotFound ancestors[edge].Accepted is False: there is no Service web", "Normal Accepted ancestors[edge].Accepted is True"}, f.events)
}
