package lbstatus_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/lbstatus"
	"github.com/condkit/condkit/merge"
	"github.com/condkit/condkit/reasons"
)

func TestEventHistory(t *testing.T) {
	type events = []corev1.Event
	quota := warning(10, "SyncLoadBalancerFailed", "TooManyLoadBalancers")
	const quotaText = "SyncLoadBalancerFailed: TooManyLoadBalancers"
	denied := with(warning(0, "FailedDeployModel", "AccessDenied"), func(e *corev1.Event) { e.LastTimestamp = metav1.Time{} })
	const deniedFirst = marked + "; FailedDeployModel: AccessDenied; " + quotaText

	for name, tc := range map[string]struct {
		events  events
		reason  reasons.Reason
		message string
	}{
		"provisioning": {events{normal(1, "EnsuringLoadBalancer", "Ensuring load balancer")},
			reasons.LoadBalancerProvisioning, plain + "; last reported EnsuringLoadBalancer: Ensuring load balancer"},
		"a retry is no recovery":     {events{quota, normal(20, "EnsuringLoadBalancer", "")}, reasons.QuotaExceeded, marked + "; " + quotaText},
		"nor is a node update":       {events{quota, normal(20, "UpdatedLoadBalancer", "")}, reasons.QuotaExceeded, marked + "; " + quotaText},
		"nor success in that second": {events{quota, normal(10, "EnsuredLoadBalancer", "")}, reasons.QuotaExceeded, marked + "; " + quotaText},
		"success before the status write": {events{quota, normal(20, "EnsuringLoadBalancer", ""), normal(20, "EnsuredLoadBalancer", "")},
			reasons.LoadBalancerProvisioning, plain + "; last reported EnsuredLoadBalancer"},
		"a node update mends its own failure": {events{warning(10, "UpdateLoadBalancerFailed", "x"), normal(20, "UpdatedLoadBalancer", "")},
			reasons.LoadBalancerProvisioning, plain + "; last reported UpdatedLoadBalancer"},
		"failure after success": {events{normal(5, "SuccessfullyReconciled", ""), quota}, reasons.QuotaExceeded, marked + "; " + quotaText},
		"still working": {events{warning(5, "SyncLoadBalancerFailed", "status: PENDING_CREATE")},
			reasons.LoadBalancerProvisioning, plain + "; SyncLoadBalancerFailed: status: PENDING_CREATE"},
		"Normal but bad": {events{normal(5, "IPAllocated", ""), normal(9, "ClearAssignment", "current IP not allowed by config")},
			reasons.SyncLoadBalancerFailed, marked + "; ClearAssignment: current IP not allowed by config"},
		"a step sent as a Warning": {events{warning(5, "Sync", "Error syncing to GCP")}, reasons.SyncLoadBalancerFailed, marked + "; Sync: Error syncing to GCP"},
		"the event's reason is the cause": {events{warning(5, "not enough clusterips", "dual stack")},
			reasons.LoadBalancerMisconfigured, marked + "; not enough clusterips: dual stack"},
		"advice is no failure": {events{warning(5, "UnAvailableLoadBalancer", "There are no available nodes for LoadBalancer")},
			reasons.LoadBalancerPending, marked + "; UnAvailableLoadBalancer: There are no available nodes for LoadBalancer"},
		"no nodes yet": {events{normal(5, "EnsuringLoadBalancer", ""), warning(5, "UnAvailableLoadBalancer", ""), normal(5, "EnsuredLoadBalancer", "")},
			reasons.LoadBalancerProvisioning, plain + "; last reported EnsuredLoadBalancer; UnAvailableLoadBalancer"},
		"no nodes any more": {events{normal(5, "UpdatedLoadBalancer", ""), warning(600, "UnAvailableLoadBalancer", ""), normal(700, "AppliedDaemonSet", "")},
			reasons.SyncLoadBalancerFailed, marked + "; UnAvailableLoadBalancer"},
		"advice does not hide a failure": {events{warning(10, "UnsupportedConfiguration", "has no effect"), warning(11, "SyncLoadBalancerFailed", "odd")},
			reasons.SyncLoadBalancerFailed, marked + "; SyncLoadBalancerFailed: odd"},
		"bystanders": {events{
			warning(5, "FailedToUpdateEndpointSlices", "timed out"), normal(6, "Type", "ClusterIP -> LoadBalancer"),
			with(warning(7, "PolicyViolation", "label missing"), func(e *corev1.Event) { e.ReportingController = "kyverno-scan" }),
		}, reasons.LoadBalancerPending, silent},
		"an earlier Service of that name": {events{with(quota, func(e *corev1.Event) { e.InvolvedObject.UID = "u0" })}, reasons.LoadBalancerPending, silent},
		"no UID: by name":                 {events{with(quota, func(e *corev1.Event) { e.InvolvedObject.UID = "" })}, reasons.QuotaExceeded, marked + "; " + quotaText},
		"no UID: another kind, name or life": {events{
			with(quota, func(e *corev1.Event) { e.InvolvedObject.UID, e.InvolvedObject.Kind = "", "Ingress" }),
			with(quota, func(e *corev1.Event) { e.InvolvedObject.UID, e.InvolvedObject.Name = "", "db" }),
			with(quota, func(e *corev1.Event) { e.InvolvedObject.UID, e.LastTimestamp = "", after(-5) }),
		}, reasons.LoadBalancerPending, silent},
		"newest by series": {events{quota, with(denied, func(e *corev1.Event) {
			e.EventTime, e.Series = metav1.MicroTime(after(1)), &corev1.EventSeries{LastObservedTime: metav1.MicroTime(after(30))}
		})}, reasons.Forbidden, deniedFirst},
		"newest by event time": {events{quota, with(denied, func(e *corev1.Event) { e.EventTime = metav1.MicroTime(after(30)) })}, reasons.Forbidden, deniedFirst},
		"newest by creation":   {events{quota, with(denied, func(e *corev1.Event) { e.CreationTimestamp = after(30) })}, reasons.Forbidden, deniedFirst},
		"no time at all":       {events{denied}, reasons.Forbidden, marked + "; FailedDeployModel: AccessDenied"},
		"newer unknown error": {events{quota, warning(60, "SyncLoadBalancerFailed", "100%d odd")},
			reasons.SyncLoadBalancerFailed, marked + "; SyncLoadBalancerFailed: 100%d odd; " + quotaText},
		"one attempt, two events": {events{warning(10, "CreateOrUpdatePublicIPAddress", "PublicIPCountLimitReached"), warning(11, "SyncLoadBalancerFailed", "failed")},
			reasons.QuotaExceeded, marked + "; CreateOrUpdatePublicIPAddress: PublicIPCountLimitReached; SyncLoadBalancerFailed: failed"},
		"repeats": {events{
			warning(1, "Failed", "no\n\trequest id: 1111-aaaa"), warning(2, "Failed", "(combined from similar events): no request id: 2222-bbbb"),
		}, reasons.SyncLoadBalancerFailed, marked + "; Failed: no request id: [id]"},
		"bounded": {events{warning(1, "A", "a"), warning(2, "B", "b"), warning(3, "C", "c"), warning(4, "D", "d"), warning(5, "E", "e"), warning(6, "A", "a")},
			reasons.SyncLoadBalancerFailed, marked + "; A: a; E: e; D: d; older warnings left out"},
		"secret": {events{warning(1, "Failed", "GET https://admin:FAKEPASS@lb.example.com/ failed")},
			reasons.SyncLoadBalancerFailed, marked + "; Failed: GET https://admin:[redacted]@lb.example.com/ failed"},
	} {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			for range 20 {
				before := slices.Clone(tc.events)
				requireDiagnosis(t, lbstatus.Check(service(), tc.events), tc.reason, tc.message)
				require.Equal(t, before, tc.events, "the caller's slice")
				random.Shuffle(len(tc.events), func(i, j int) { tc.events[i], tc.events[j] = tc.events[j], tc.events[i] })
			}
			assert.NoError(t, lbstatus.Check(service(corev1.LoadBalancerIngress{IP: "192.0.2.20"}), tc.events), "an address ends all doubt")
		})
	}
}

func TestProvidersErrorOutranksABareTimeout(t *testing.T) {
	const waited = "timed out waiting for the condition"
	for _, tt := range []struct {
		earlier, later string
		want           reasons.Reason
		leads          bool // the earlier one
	}{
		{"LinkedAuthorizationFailed", waited, reasons.Forbidden, true},
		{"TooManyLoadBalancers", `Get "https://lb.example.com": context deadline exceeded`, reasons.QuotaExceeded, true},
		{"no available IPs", "RawError: context canceled", reasons.AddressUnavailable, true},
		{"the pool is odd", "timeout waiting for the load balancer", reasons.SyncLoadBalancerFailed, true},
		{"dial tcp 192.0.2.1:443: i/o timeout", waited, reasons.Timeout, true},

		{"status: PENDING_CREATE", waited, reasons.Timeout, false},
		{"TooManyLoadBalancers", "dial tcp 192.0.2.1:443: i/o timeout", reasons.Timeout, false},
		{"TooManyLoadBalancers", "timed out: AccessDenied", reasons.Forbidden, false},
		{"TooManyLoadBalancers", "the idle timeout is odd", reasons.SyncLoadBalancerFailed, false},
	} {
		earlier, later := "Create: "+tt.earlier, "SyncLoadBalancerFailed: "+tt.later
		want := marked + "; " + later + "; " + earlier
		if tt.leads {
			want = marked + "; " + earlier + "; " + later
		}
		events := []corev1.Event{warning(10, "Create", tt.earlier), warning(600, "SyncLoadBalancerFailed", tt.later)}
		requireDiagnosis(t, lbstatus.Check(service(), events), tt.want, want)
	}

	events := []corev1.Event{warning(10, "Create", "AccessDenied")}
	for i := range 5 {
		events = append(events, warning(100+i, "Sync", fmt.Sprint("timed out waiting for pool ", i)))
	}
	requireDiagnosis(t, lbstatus.Check(service(), events), reasons.Forbidden,
		marked+"; Create: AccessDenied; Sync: timed out waiting for pool 4; Sync: timed out waiting for pool 3; older warnings left out")
	events = append(events, normal(50, "EnsuredLoadBalancer", ""))
	assert.Equal(t, reasons.Timeout, reasons.Of(lbstatus.Check(service(), events)), "a success has ended the provider's error")
}

func TestStoredCauseOutlastsItsEvents(t *testing.T) {
	type events = []corev1.Event
	const ready conditions.Positive = "LoadBalancerReady"
	empty := service(corev1.LoadBalancerIngress{})
	recreated := with(*empty, func(s *corev1.Service) { s.UID = "u2" })
	retry, ensured := normal(4000, "EnsuringLoadBalancer", ""), normal(4001, "EnsuredLoadBalancer", "")
	quota := warning(10, "SyncLoadBalancerFailed", "TooManyLoadBalancers")
	noPool := service()
	noPool.Status.Conditions = []metav1.Condition{{Type: "cilium.io/IPAMRequestSatisfied", Status: "False", Reason: "no_pool"}}

	for name, tt := range map[string]struct {
		before, now *corev1.Service
		events      events
		want        reasons.Reason
	}{
		"a retry":           {service(), service(), events{retry}, reasons.QuotaExceeded},
		"a repeated step":   {service(), service(), events{with(normal(20, "Sync", ""), func(e *corev1.Event) { e.Count = 2 })}, reasons.QuotaExceeded},
		"a node update":     {service(), service(), events{normal(4000, "UpdatedLoadBalancer", "")}, reasons.QuotaExceeded},
		"an empty entry":    {empty, empty, nil, reasons.QuotaExceeded},
		"a new empty entry": {service(), empty, events{retry}, reasons.QuotaExceeded},

		"a success":                 {service(), service(), events{retry, ensured}, reasons.LoadBalancerProvisioning},
		"a success, an empty entry": {empty, empty, events{retry, ensured}, reasons.LoadBalancerAddressMissing},
		"work goes on":              {service(), service(), events{warning(4000, "Sync", "not yet active")}, reasons.LoadBalancerProvisioning},
		"another Service":           {empty, &recreated, nil, reasons.LoadBalancerAddressMissing},
		"a condition that has gone": {noPool, service(), events{retry}, reasons.LoadBalancerProvisioning},
	} {
		merger, err := merge.New(merge.Policy{Leaves: []merge.Leaf{{Type: ready}}})
		require.NoError(t, err)
		owner := service()
		for _, observed := range []error{lbstatus.Check(tt.before, events{quota}), lbstatus.Check(tt.now, tt.events)} {
			_, err := merger.Apply(owner, ready.FromError(observed))
			require.NoError(t, err)
		}
		assert.Equal(t, string(tt.want), owner.Status.Conditions[0].Reason, name)
	}
}

func TestControllersGoOnAfterAdvice(t *testing.T) {
	for _, reason := range []string{
		"UnsupportedConfiguration", "ConflictingConfiguration", "InvalidSourceRanges", "ConflictConfiguration", "FailedToFindLoadBalancerForNode",
		"LoadBalancerTypeDeprecated", "LoadBalancerTypeUnconfigured", "LoadBalancerSourceRangesIgnored", "AdditionalAssignFailed",
		"IPRangeFamilyMismatch", "NoSourceRangesForIPFamily", "ForwardingRulesLimitExceeded", "NoHTTPHealthChecks", "PortCollision",
	} {
		err := lbstatus.Check(service(), []corev1.Event{normal(1, "EnsuringLoadBalancer", ""), warning(2, reason, "not supported")})
		requireDiagnosis(t, err, reasons.LoadBalancerProvisioning, plain+"; last reported EnsuringLoadBalancer; "+reason+": not supported")
	}
}

func TestRetriesGiveOneMessage(t *testing.T) {
	for _, format := range []string{
		"load balancer limit exceeded (resource_limit_exceeded, %[1]d123456789abcdef)",
		"Error Code: LimitExceeded. Opc request id: %[1]da1b2c/%[1]dD3E4F/%[1]dA5B6C. Message: no\nTimestamp: 2026-03-01 10:0%[1]d:00 +0000 UTC",
		`POST https://api.example.com/v2/load_balancers: 422 (request "%[1]d0000000-0000-4000-8000-000000000000") no`,
	} {
		var events []corev1.Event
		for i := 1; i <= 4; i++ {
			events = append(events, warning(60*i, "SyncLoadBalancerFailed", syncFailed+fmt.Sprintf(format, i)))
		}
		err := lbstatus.Check(service(), events)
		assert.Equal(t, 1, strings.Count(err.Error(), syncFailed), err)
	}
}

func TestDeletionQuotesOnlyItsOwnFailures(t *testing.T) {
	svc := service()
	svc.DeletionTimestamp = ptr.To(after(60))
	err := lbstatus.Check(svc, []corev1.Event{warning(10, "SyncLoadBalancerFailed", "old"), warning(70, "DeleteLoadBalancerFailed", "in use")})
	requireDiagnosis(t, err, reasons.Deleting, "Service demo/web is being deleted (since 2025-03-01T10:01:00Z); DeleteLoadBalancerFailed: in use")
}

func TestLongTextIsCutAndKeepsItsCode(t *testing.T) {
	err := lbstatus.Check(service(), []corev1.Event{
		warning(1, strings.Repeat("R", 5000), strings.Repeat("é ", 2000)+"AuthorizationFailed "+strings.Repeat("x", 500_000)),
	})
	assert.Equal(t, reasons.Forbidden, reasons.Of(err))
	assert.True(t, strings.HasSuffix(err.Error(), "... [truncated] (AuthorizationFailed)"), err)
	assert.True(t, utf8.ValidString(err.Error()))
	assert.Less(t, len(err.Error()), 1400)
}

// flood returns n distinct failures, oldest first, which is the order that costs most.
func flood(n int) []corev1.Event {
	events := make([]corev1.Event, n)
	for i := range events {
		events[i] = warning(i, "SyncLoadBalancerFailed", fmt.Sprintf("%sTooManyTargets: group tg%d", syncFailed, i))
	}
	return events
}

func TestHundredThousandEvents(t *testing.T) {
	events := flood(100_000)
	const one = "; SyncLoadBalancerFailed: " + syncFailed + "TooManyTargets: group "
	for range 2 {
		requireDiagnosis(t, lbstatus.Check(service(), events), reasons.QuotaExceeded,
			marked+one+"tg99999"+one+"tg99998"+one+"tg99997; older warnings left out")
		slices.Reverse(events)
	}
}

func BenchmarkScaleEvents(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		b.Run(fmt.Sprintf("n=%d", n), func(b *testing.B) {
			svc, events := service(), flood(n)
			b.ReportAllocs()
			for b.Loop() {
				if lbstatus.Check(svc, events) == nil {
					b.Fatal("no failure found")
				}
			}
		})
	}
}
