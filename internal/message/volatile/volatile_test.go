package volatile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/condkit/condkit/internal/message/text"
)

// Each sample is two texts: {one|other}.
var (
	unchanged = []string{
		"bad range\n\tstatus code: 400, request id: {11111111-1111-4111-8111-111111111111|a2222222-2222-4222-8222-222222222222}",
		"StatusCode: 409, RequestID: {AAAA1111|BBBB22}, HostID: {aa/11=|+b/22=}, api error BucketNotEmpty",
		`{"requestId":"{abc|def}","code":"X"`,
		"x-ms-correlation-request-id={1a|2b}", "(Request ID: {1a|2b}; Proxy: null)", "Trace ID: {1a|2b} Timestamp: 2025-03-01 {10|11}:00:00Z",
		"(HTTP 409) (req-{1|2}1111111-1111-4111-8111-111111111111)", "operation-{1700000000000-5f|1700000000001-6a} failed",
		"User: arn:aws:sts::000000000000:assumed-role/demo/{1700000000000000000|1700000000000000001} is not authorized",
		"waiting for nodes for {5m3s|5m8s}", "not ready for {59s|1m}", "last seen {5m|12m3s} ago", "took {950ms|1.2s}", "stuck for {1 hour, 58 minutes|2 hours 5 minutes}.",
		"<RequestId>{1a|2b}</RequestId>", `(request "{1|2}1111111-1111-4111-8111-111111111111")`, "after {12|340} ms",
		"The tracking id is '{1|2}1111111-1111-4111-8111-111111111111'.", "request id {1|2}",
		"still creating ({1m30s|2m0s})", "retry after {5|10} seconds",
		"last tried at 2025-03-01T{10:00:00Z|11:30:05.25+01:00}", "at {09:59:59|10:00:00}: failed", "{Sat, 01 Mar 2025 23:50|Sun, 02 Mar 2025 00:10}:00 GMT",
		"at 2025-03-01 10:00:0{0.1|5} +0000 UTC m=+{1.5|6.5} x", "current time 2025-03-01T10:00:0{0|5}Z is after 2025-01-01T00:00:00Z",
		"read tcp 192.0.2.5:{51234|51240}->192.0.2.9:443: reset", "read udp [2001:db8::5]:{9999|51240}->[2001:db8::9]:53",
		"at {23:59:59|00:00:01}", "at {11:55AM|12:05PM}", "E0301 10:{00|59}:00.123456", "Sat Mar  1 10:{00|30}:00 UTC 2025", "at 20250301T10{00|59}00Z",
		"reset: {1740823200|1740826800}", "waited {1h|70m0s}", "retry in {59m59s|1h9m}", "try again after '{3600|3000}' seconds", "Retry-After: {30|5}",
		`pods "web-{x7k2p|bcdfg}" is forbidden`, "lstat /tmp/kustomization-{1234567890|98765432}/a.yaml", "(*core.Volume)(0xc0{00a1b2c3|12d4e5f6})",
		"refused, see {3123456789012345678|3987654321098765432}", "error {0123456789abcdef01234567|fedcba9876543210fedcba98}: busy",
		"not supported (unsupported_error, {0123456789abcdef|fedcba9876543210})",
	}
	changed = []string{
		"volume {1|2}1111111-1111-4111-8111-111111111111 not found", "dial tcp 192.0.2.9:{443|6443}: refused", "{3|4} of 7", "status code: {400|403}, request id: 1a",
		"read tcp 192.0.2.5:51234->192.0.2.9:{443|80}", "requested cpu {500|600}m", "timeout must be {30|60}s", "interval {1m0s|2m0s} is invalid",
		"pod web-{5d|6d} is pending", "pod web-7d9f-{2s|3s}", "mac 00:11:22:{33|34}:44:55", "version v1.{2|3}h", "request id {is missing|was empty}", "failed{| again}",
		"needs {5|6}Mi", "waiting for {500|900}m CPU", "certificate valid until 2026-0{3|6}-10T00:00:00Z", "snapshot backup-2025-03-0{1|2}T10:00:00Z not found",
		"invalid host id node-{1|2}", "pull request id {1234|1235}",
		"request id: 1a, host id: node-{1|2}", "host id: {17|18}", "version 1.2.3-{b7c2d|c8d4f}", "pod web-{7d9f8b6c5d|6c8b7d5f4c}-x7k2p", "port web-{https|pgsql}",
		"/tmp/kustomization-1234567890/{a|b}.yaml", "error 0x8007000{5|6}", "instance ({1|2}1111111-1111-4111-8111-111111111111) is gone",
		"volume ids [0123456789abcdef, {1|2}123456789abcdef]", "limit {1|2}0995116277760",
		"commit {0|1}123456789abcdef0123456789abcdef01234567", "no request id: {timeout|refused}", "x{|" + text.CutMark + "}",
		`body: "title":"Conflict","instance":"/errors/1a (truncated); {3|4} of 7 synced`,
	}
	// These have one outline, and are too far apart to be the same.
	farApart = []string{
		"certificate expires in {29 days|2 hours}", "last good backup was {25h|40d} ago", "bucket retention is {30d|1d}, policy needs 90d", "waited {1h|1h10m1s}",
		"will expire on 2026-01-{30|02}T00:00:00Z", "at 2025-03-01T{10:00:00|11:00:01}Z", "at 2025-03-01T10:00:00{Z|+02:00}", "at {10|22}:00:00", "at 3:04{AM|PM}",
		"Sat Mar  1 10:00:00 UTC {2025|2031}", "reset: {1740823200|1740826801}", "at {2025-03-01 |}10:00:00", "at 2025-1{3|4}-01T10:00:00Z", "Retry-After: {30|86400}",
	}
)

func both(sample string) (a, b string) {
	for {
		bar := strings.IndexByte(sample, '|')
		if bar < 0 {
			return a + sample, b + sample
		}
		open, end := strings.LastIndexByte(sample[:bar], '{'), bar+strings.IndexByte(sample[bar:], '}')
		a, b, sample = a+sample[:open]+sample[open+1:bar], b+sample[:open]+sample[bar+1:end], sample[end+1:]
	}
}

func TestSame(t *testing.T) {
	for want, samples := range map[bool][]string{true: unchanged, false: changed} {
		for _, sample := range samples {
			a, b := both(sample)
			assert.Equal(t, want, Same(a, b), "%q and %q", a, b)
			assert.Equal(t, want, Stable(a) == Stable(b), "%q and %q", Stable(a), Stable(b))
		}
	}
}

func TestTimesFarApartAreAChange(t *testing.T) {
	for _, sample := range farApart {
		a, b := both(sample)
		assert.False(t, Same(a, b), "%q and %q", a, b)
		assert.Equal(t, Stable(a), Stable(b))
	}
}

func TestOnlyANameThatIsNewOnEachTryIsNoChange(t *testing.T) {
	for want, samples := range map[bool][]string{
		true: {
			"pod shop/web-NAME is pending", "Job.batch migrate-NAME failed", "1 of 3 ready; 1 failing: web-7d9f8b6c5d-NAME", "TaskRun build-NAME failed",
			"0 of 2 pods healthy; 1 failing: agent-NAME", "cannot create widget w-NAME", `widgets "w-NAME" is forbidden: no`, "/tmp/helm-NAME/values.yaml",
			`secrets "login-NAME" is forbidden: exceeded quota`, `failed to create secret: Secret "login-NAME" is invalid`,
			`ConfigMap "web-NAME" is invalid: data[a b]: Invalid value`, `failed to create config map: ConfigMap "web-NAME" is invalid`,
			`sync: Service "web-NAME" is invalid: spec.ports: Required value`, `{"message":"Secret \"login-NAME\" is invalid: data"}`,
			`update failed: cannot create the claim: PersistentVolumeClaim "data-NAME" is invalid`,
			`failed to create or update config: ConfigMap "web-NAME" is invalid`, "failed to create TLS secret web-NAME: no",
			`CertificateSigningRequest "csr-NAME" was denied`,
			`StatefulSet.apps "db-NAME" is invalid: spec.updateStrategy: Invalid value`,
			`admission webhook "a" denied the request: ConfigMap web-NAME has no owner`,
			"admission webhook \"a\" denied the request: \n\nresource Service/shop/web-NAME was blocked",
		},
		false: {
			`cannot write to namespace "team-NAME"`, `cannot create pod in namespace "team-NAME"`, "pod team-NAME/web-0 is pending",
			`pod web-0 needs Secret shop/login-NAME`, `namespaces "team-NAME" is forbidden: User "a" cannot get it`,
			"the job cannot reach database orders-NAME", "GET /api/v1/namespaces/team-NAME/pods: 403", "lookup db-NAME.shop.svc: no such host",
			"1 of 3 ready; 1 failing: shop-NAME", `Widget "w-NAME" is not ready`,
			`Deployment.apps "web-NAME" is invalid: spec.selector: Invalid value: {}: field is immutable`,
			`failed to update config map: ConfigMap "web-NAME" is invalid`, `cannot patch Service web-NAME: Service "web-NAME" is invalid`,
			`cannot create pod: secrets "login-NAME" not found`, `ConfigMap "web" is invalid: no Secret login-NAME`,
			`admission webhook "a" denied the request: namespace "team-NAME" is locked`,
		},
	} {
		for _, sample := range samples {
			a, b := both(strings.ReplaceAll(sample, "NAME", "{k8s2x|db4cp}"))
			assert.Equal(t, want, Same(a, b), sample)
		}
	}
	assert.True(t, Same(both("pod web-{x7k2p|bcdfg} in namespace team-k8s2x")))
}

func TestExpiryIsComparedButNotCalledVolatile(t *testing.T) {
	a, b := both("the token expires at 2025-03-01T10:{00|10}:00Z")
	assert.True(t, Same(a, b))
	Each(a+" for pod web-x7k2p", func(kind string, _, _ int) { t.Errorf("found a %s", kind) })
}

func TestDistinct(t *testing.T) {
	lines := []string{"b, request id: 2", "expires in 29 days", "pod a-x7k2p", "expires in 2 hours", "b, request id: 1", "pod a-bcdfg", "expires in 121 minutes"}
	assert.Equal(t, []string{"b, request id: 1", "expires in 2 hours", "expires in 29 days", "pod a-bcdfg", "pod a-x7k2p"}, Distinct(lines))
	assert.Len(t, Distinct([]string{"cannot remove 0123456789abcdef", "cannot remove 1123456789abcdef"}), 2)
}

func TestSameLooksPastACut(t *testing.T) {
	line := func(age string) string { return text.Cut("for "+age+strings.Repeat(" and so on", 50), 400) }
	assert.True(t, Same(line("9s")+"; b is down", line("1m10s")+"; b is down"))
	assert.False(t, Same(line("9s")+"; b is down", line("1m10s")+"; c is down"))
}

func TestSameWhereVolatileTextMovesTheCut(t *testing.T) {
	for pad := range 80 {
		long := func(line string) string {
			return text.Cut(strings.Repeat("x", pad)+strings.Repeat(line, 1000), text.MaxMessage)
		}
		assert.True(t, Same(long(" failed for 9s at 2025-03-01T10:00:00Z, request id: 1a;"), long(" failed for 1m10s at 2025-03-01T10:01:01Z, request id: 2b;")), pad)
	}
}
