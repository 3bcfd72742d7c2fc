package text

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// In each sample, what stands between « and » is the secret.
var secrets = []string{
	"bad value mongodb+srv://app:«FAKEPASS»@db.example.com:27017 for connection.uri",
	"redis://:«FAKE»@cache:6379/0",
	`Get "https://u:«p@ss/w0rd»@host.example/a@b": EOF`,
	"postgres://u:«a»@h1,postgres://v:«b»@h2",
	"open app:«FAKEPASS»@tcp(db:3306)/x",
	`Get "https://h/p?a=1&token=«abc»&b=2": timeout`,
	"https://h/p?X-Amz-Credential=«x%2Fy»&X-Amz-Signature=«abc»&X-Amz-Expires=60",
	"https://a.blob.example/c?sv=2020&sig=«a%2Bb» failed",
	`https://h/?a=1\u0026sig=«abc»`,
	"https://h/?api_key=«abc»&key=«def»&client_secret=«ghi»",
	"host=db password=«hunter2» sslmode=off",
	"Server=db;Password=«a,b»;User=x",
	"AccountName=a;AccountKey=«YWJj+/==»;EndpointSuffix=core",
	"AWS_SECRET_ACCESS_KEY=«wJalr/K7MDENG»",
	`{"password":"«a \" b»","user":"x"}`,
	`body: "{\"access_token\":\"«abc»\",\"x\":1}"`,
	`{"error_description":"Token: '«FAKETOKEN123»' not found"}`,
	"password: «hunter2»",
	`{password => "«x»"}`,
	"exec psql --password «hunter2» --host db",
	"<Password>«a b»</Password><User>x</User>",
	"Authorization: token «0a1b2c3d»",
	"clone https://«0123456789abcdef0123»@git.example.com/o/r.git",
	"post https://hooks.slack.com/services/«T0/B0/x» failed",
	"«ya29" + ".a0-FAKE_FAKE_FAKE_FAKE». And «glpat" + "-FAKEFAKEFAKEFAKE1234» or «xoxb" + "-0-FAKEFAKEFAKEFAKE»",
	"Authorization: Bearer «abc»",
	"map[Authorization:[Basic «dXNlcjpwYXNz»]]",
	"with bearer «sha256~AbC123xyz».",
	"token «eyJhbGciOiJub25lIn0.eyJzdWIiOiJ4In0.c2ln» expired",
	"key «-----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----» is weak",
	"key «-----BEGIN PRIVATE KEY-----\nMIIE and no end»",
	"id «AKIA" + "IOSFODNN7EXAMPLE» is unknown",
	"«AIza" + "SyA-0123456789012345678901234567890»",
	"https://«ghp_" + "0123456789012345678901234567890abcde»@example.com",
}

var harmless = []string{
	`Secret "db-password" not found`,
	`secrets "api-token": not found`,
	`get secret: "db-password" not found`,
	"failed to get token: oauth2: cannot fetch token: 401 Unauthorized",
	"failed to read password: permission denied",
	"invalid bearer token",
	"automountServiceAccountToken=false, and --token is required: pass <token> to ssh://git@example.com/r",
	`Bearer realm="https://auth.example.com/token",service="registry"`,
	`Get "https://192.0.2.1:443/api?timeout=32s&user=a@b.c": EOF`,
	"pull quay.example:5000/app@sha256:abcd and https://quay.example:5000/app@sha256:abcd",
	"git@example.com:org/repo.git, https://[::1]:6443/healthz",
	"taint key=value, secret=my-secret, ASIA-PACIFIC-REGION-NAME-1",
	"100% of 3\t%s\nnext line é😀",
}

func TestRedact(t *testing.T) {
	for _, sample := range secrets {
		var want strings.Builder
		for i, part := range strings.FieldsFunc("^"+sample+"$", func(r rune) bool { return r == '«' || r == '»' }) {
			want.WriteString([]string{part, Mask}[i%2])
		}
		assert.Equal(t, strings.Trim(want.String(), "^$"), Message(strings.NewReplacer("«", "", "»", "").Replace(sample)))
	}
	for _, sample := range harmless {
		assert.Equal(t, sample, Message(sample))
	}
}

func TestRedactComesBeforeTheCut(t *testing.T) {
	for _, limit := range []int{MaxMessage, window} {
		for pad := limit - 45; pad < limit; pad++ {
			assert.NotContains(t, Message(strings.Repeat("x", pad)+" https://u:SECRETSECRET@host/"+strings.Repeat("y", 100)), "SE")
		}
	}
}

func TestClean(t *testing.T) {
	assert.Equal(t, "a\uFFFDb red\nc\nd\uFFFD\uFFFD\uFFFD\ne", Clean("\ufeffa\x00b \x1b[1;31mred\x1b[0m\r\nc\rd\xff\x7f\ufffe\u0085e"))
}

func TestCut(t *testing.T) {
	full := strings.Repeat("x", MaxMessage)
	assert.Equal(t, full, Message(full))
	for _, long := range []string{full[1:] + "é tail", strings.Repeat("😀", MaxMessage), strings.Repeat("\xff", MaxMessage), strings.Repeat("a ", 50<<20)} {
		cut := Message(long)
		assert.InDelta(t, MaxMessage-2, len(cut), 2)
		assert.True(t, utf8.ValidString(cut) && strings.HasSuffix(cut, CutMark))
	}
}

func TestReason(t *testing.T) {
	for given, want := range map[string]string{
		"no_pool": "no_pool", "A_X::B_Y": "A_X::B_Y", "Log shipping works": "LogShippingWorks", "poststarthook/rbac-roles": "PoststarthookRbacRoles",
		"404": "Reason404", "Trailing,": "Trailing", "Ready\n": "Ready", "ü": "", strings.Repeat("a", 2000): "A" + strings.Repeat("a", 1023),
	} {
		assert.Equal(t, want, Reason(given))
	}
}

// Each sample is two texts: {one|other}.
var (
	volatile = []string{
		"bad range\n\tstatus code: 400, request id: {11111111-1111-4111-8111-111111111111|a2222222-2222-4222-8222-222222222222}",
		"StatusCode: 409, RequestID: {AAAA1111|BBBB22}, HostID: {aa/11=|+b/22=}, api error BucketNotEmpty",
		`{"requestId":"{abc|def}","code":"X"`,
		"x-ms-correlation-request-id={1a|2b}", "(Request ID: {1a|2b}; Proxy: null)", "Trace ID: {1a|2b} Timestamp: 2025-03-01 {10|11}:00:00Z",
		"(HTTP 409) (req-{1|2}1111111-1111-4111-8111-111111111111)", "operation-{1700000000000-5f|1700000000001-6a} failed",
		"User: arn:aws:sts::000000000000:assumed-role/demo/{1700000000000000000|1700000000000000001} is not authorized",
		"waiting for nodes for {5m3s|5m8s}", "not ready for {59s|1m}", "last seen {5m|2d3h} ago", "took {950ms|1.2s}", "stuck for {1 minute|2 hours 5 minutes}.",
		"<RequestId>{1a|2b}</RequestId>", `(request "{1|2}1111111-1111-4111-8111-111111111111")`, "after {12|340} ms",
		"The tracking id is '{1|2}1111111-1111-4111-8111-111111111111'.", "request id {1|2}",
		"still creating ({1m30s|2m0s})", "retry after {5|10} seconds",
		"last tried at 2025-03-01T{10:00:00Z|11:00:05.25+01:00}", "at {09:59:59|10:00:00}: failed", "{Sat, 01|Sun, 02} Mar 2025 10:00:00 GMT",
		"at 2025-03-01 10:00:0{0.1|5} +0000 UTC m=+{1.5|6.5} x", "current time 2025-03-01T10:00:0{0|5}Z is after 2025-01-01T00:00:00Z",
		"read tcp 192.0.2.5:{51234|51240}->192.0.2.9:443: reset", "read udp [2001:db8::5]:{9999|51240}->[2001:db8::9]:53",
	}
	meaningful = []string{
		"volume {1|2}1111111-1111-4111-8111-111111111111 not found", "dial tcp 192.0.2.9:{443|6443}: refused", "{3|4} of 7", "status code: {400|403}, request id: 1a",
		"read tcp 192.0.2.5:51234->192.0.2.9:{443|80}", "requested cpu {500|600}m", "timeout must be {30|60}s", "interval {1m0s|2m0s} is invalid",
		"pod web-{5d|6d} is pending", "pod web-7d9f-{2s|3s}", "mac 00:11:22:{33|34}:44:55", "version v1.{2|3}h", "request id {is missing|was empty}", "failed{| again}",
		"needs {5|6}Mi", "waiting for {500|900}m CPU", "certificate valid until 2026-0{3|6}-10T00:00:00Z", "snapshot backup-2025-03-0{1|2}T10:00:00Z not found",
		"invalid host id node-{1|2}", "pull request id {1234|1235}",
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
	for want, samples := range map[bool][]string{true: volatile, false: meaningful} {
		for _, sample := range samples {
			a, b := both(sample)
			assert.Equal(t, want, Same(a, b), "%q and %q", a, b)
			assert.Equal(t, want, Stable(a) == Stable(b), "%q and %q", Stable(a), Stable(b))
		}
	}
}

func TestSameWhereVolatileTextMovesTheCut(t *testing.T) {
	for pad := range 80 {
		long := func(line string) string { return Message(strings.Repeat("x", pad) + strings.Repeat(line, 1000)) }
		assert.True(t, Same(long(" failed for 9s at 2025-03-01T10:00:00Z, request id: 1a;"), long(" failed for 1m10s at 2025-03-01T10:01:01Z, request id: 2b;")), pad)
	}
}

func FuzzMessage(f *testing.F) {
	for _, sample := range append(secrets, harmless...) {
		f.Add(sample, uint8(40))
	}
	f.Fuzz(func(t *testing.T, s string, limit uint8) {
		for _, out := range []string{Message(s), Bounded(s, int(limit))} {
			require.True(t, utf8.ValidString(out))
			require.False(t, strings.ContainsFunc(out, func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' || 0x7f <= r && r < 0xa0 }))
			require.Equal(t, out, Message(out), "a second pass changes it")
		}
		require.LessOrEqual(t, len(Bounded(s, int(limit))), int(limit))
		reason := Reason(s)
		require.True(t, reason == "" || ValidReason(reason))
	})
}

func FuzzSame(f *testing.F) {
	for _, sample := range append(volatile, meaningful...) {
		a, b := both(sample)
		f.Add(a, b)
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		require.Equal(t, Same(a, b), Same(b, a))
		last := 0
		EachVolatile(a, func(_ string, from, to int) {
			require.True(t, last <= from && from < to && to <= len(a))
			last = to
		})
		if Same(a, b) && !strings.HasSuffix(a, CutMark) {
			require.Equal(t, Stable(a), Stable(b))
		}
	})
}

func BenchmarkWorstCase(b *testing.B) {
	for _, unit := range []string{"a", ":", "://a:", "token=", "Bearer ", "eyJ", "1s ", "-----BEGIN ", "password='", "request id: ", "ghp_", "A", "/1", "token:a&"} {
		s := strings.Repeat(unit, 100<<20/len(unit))
		b.Run(unit, func(b *testing.B) {
			for b.Loop() {
				Stable(Message(s))
			}
		})
	}
}
