package healthz_test

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/condkit/condkit/healthz"
	"github.com/condkit/condkit/reasons"
)

const (
	passing  = "[+]ping ok\n[+]etcd ok\nreadyz check passed\n"
	etcdDown = "[+]ping ok\n[-]etcd failed: reason withheld\n[+]poststarthook/start-informers ok\nreadyz check failed\n"
	etcdOnly = "1 check failed: etcd"
	cutOff   = "the health report is incomplete: it ends without a verdict"
)

func parse(t testing.TB, s string) healthz.Report {
	t.Helper()
	report, err := healthz.Parse(strings.NewReader(s))
	require.NoError(t, err)
	return report
}

func byKubectl(body string) string {
	return fmt.Sprintf("Error from server (InternalError): an error on the server (%q) has prevented the request from succeeding\n", strings.TrimSpace(body))
}

func asUTF16(order binary.AppendByteOrder, s string) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
		b = order.AppendUint16(b, unit)
	}
	return string(b)
}

// texts maps each text to its error, or to "" if it is healthy.
var texts = map[string]string{
	"ok":                     "",
	"ok\n":                   "",
	passing:                  "",
	"healthz check passed\n": "",
	`{"health":"true"}`:      "",
	`{"status":"UP"}`:        "",
	"[+]data_corruption ok\n[+]linearizable_read ok\nok\n": "",

	etcdDown: etcdOnly,
	"$ curl /health\n" + `{"status":"Down.","message":"no disk"}` + "\n$":                "health check failed: no disk",
	`{"status":"fail","checks":{"etcd":[{"status":"fail"}]}}`:                            etcdOnly,
	"[-]tracker failed: reason withheld\nhealthz check failed":                           "1 check failed: tracker",
	"[-]my own check failed: reason withheld\n[-]a failed\n":                             "2 checks failed: a, my own check",
	"[+]data_corruption ok\n[-]linearizable_read failed: etcdserver: leader changed\n\n": "1 check failed: linearizable_read (etcdserver: leader changed)",
	`[-]disk failed: open C:\new\100%d: denied`:                                          `1 check failed: disk (open C:\new\100%d: denied)`,
	`[-]peer failed: an error on the server ("[+]a ok\n[-]b failed")`:                    `1 check failed: peer (an error on the server ("[+]a ok\n[-]b failed"))`,
	`{"health":"false","reason":"ALARM NOSPACE"}`:                                        "health check failed: ALARM NOSPACE",
	"internal server error: not finished\n":                                              "health check failed: not finished",
	byKubectl("internal server error: not finished"):                                     "health check failed: not finished",
	"Liveness probe failed: " + byKubectl(etcdDown):                                      etcdOnly,
	strings.ReplaceAll(byKubectl(etcdDown), `\`, `\\`):                                   etcdOnly,
	`{"level":"error","error":` + strconv.Quote(byKubectl(etcdDown)) + `}`:               etcdOnly,
	etcdDown + passing: etcdOnly,
	"I0301 10:00:00.000000 1 healthz.go:311] etcd check failed: readyz\n": etcdOnly,
	"I0301 10:00:00.000000 16 healthz.go:311] proxy,has-synced check failed: healthz\n" +
		"[-]proxy failed: dial tcp [::1]:80: connect: connection refused\n[-]has-synced failed: Router not synced\n": "2 checks failed: " +
		"has-synced (Router not synced), proxy (dial tcp [::1]:80: connect: connection refused)",

	"":                                     "the health report is empty",
	"[+]ping ok\n":                         cutOff,
	passing + "[+]ping ok\n":               cutOff,
	"[+]ping ok\n[-]et\nok":                cutOff,
	"[+]ping ok\nsomething else\nok":       cutOff,
	byKubectl(passing):                     cutOff,
	byKubectl("ok"):                        "not a health report: ok",
	"not ok":                               "not a health report: not ok",
	"spell check passed":                   "not a health report: spell check passed",
	"it is false that\nlivez check passed": "not a health report: it is false that livez check passed",
	"<html>\nok\n</html>":                  "not a health report: an HTML or XML page",
	"null":                                 "not a health report: null",
}

func TestParse(t *testing.T) {
	for text, want := range texts {
		err := parse(t, text).Err()
		if want == "" {
			assert.NoError(t, err, text)
		} else {
			assert.EqualError(t, err, want, text)
		}
	}
	assert.Equal(t, reasons.HealthReportInvalid, reasons.Of(healthz.Report{}.Err()))
}

func TestParseKeepsExclusionsAndWarnings(t *testing.T) {
	report := parse(t, "[+]ping ok\n[+]webhook excluded: ok\n[+]etcd-override-0 excluded with etcd: ok\n"+
		"warn: some health checks cannot be excluded: no matches for \"nope\"\nhealthz check passed\n")
	assert.NoError(t, report.Err())
	assert.Equal(t, []healthz.Result{
		{Name: "ping", Outcome: healthz.Passed},
		{Name: "webhook", Outcome: healthz.Excluded},
		{Name: "etcd-override-0", Outcome: healthz.Excluded},
	}, report.Checks)
	assert.Equal(t, []string{`some health checks cannot be excluded: no matches for "nope"`}, report.Warnings)
}

func TestParseReadsPastes(t *testing.T) {
	perLine := func(wrap func(string) string) func(string) string {
		return func(s string) (out string) {
			for line := range strings.Lines(s) {
				out += wrap(line)
			}
			return out
		}
	}
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	for name, paste := range map[string]func(string) string{
		"CRLF":           crlf,
		"CR":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"BOM":            func(s string) string { return "\ufeff" + s },
		"UTF-16LE":       func(s string) string { return asUTF16(binary.LittleEndian, crlf(s)) },
		"UTF-16BE":       func(s string) string { return asUTF16(binary.BigEndian, s) },
		"shell":          func(s string) string { return "$ kubectl get --raw '/readyz?verbose'\n" + s + "$ " },
		"repeated":       func(s string) string { return strings.Repeat("I0301 10:00:00.000000 1 healthz.go:191] "+s, 3) },
		"web page":       func(s string) string { return strings.ReplaceAll(s, " ", "\u00a0") },
		"syslog":         func(s string) string { return strings.ReplaceAll(s, "\n", "#012") },
		"folded":         func(s string) string { return strings.ReplaceAll(s, "\n", " ") },
		"escaped":        func(s string) string { return strings.ReplaceAll(s, "\n", `\n`) },
		"logged field":   func(s string) string { return `"Probe" body=` + strconv.Quote(s) + ` pod="a"` },
		"indented":       perLine(func(l string) string { return "\t" + l }),
		"coloured":       perLine(func(l string) string { return "\x1b[31m" + l + "\x1b[0m" }),
		"prefixed lines": perLine(func(l string) string { return "2025-03-01T10:00:00Z [pod/a] " + l }),
		"JSON lines":     perLine(func(l string) string { return `{"log":` + strconv.Quote(l) + "}\n" }),
	} {
		for _, body := range []string{passing, etcdDown} {
			want, got := parse(t, body), parse(t, paste(body))
			assert.Equal(t, want.Checks, got.Checks, name)
			assert.Equal(t, want.Outcome, got.Outcome, name)
		}
	}
}

func TestACutReportIsNeverHealthy(t *testing.T) {
	for _, whole := range []string{passing, etcdDown, byKubectl(etcdDown)} {
		all := parse(t, whole).Checks
		for n := range len(strings.TrimSpace(whole)) {
			report := parse(t, whole[:n])
			require.Error(t, report.Err(), whole[:n])
			require.Subset(t, all, report.Checks, "a fragment is not a check: %s", whole[:n])
		}
	}
}

func manyFailures(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "[+]good-%d ok\n[-]bad-%d failed: reason withheld\n", i, i)
	}
	return b.String()
}

func TestErrIsBounded(t *testing.T) {
	report := parse(t, manyFailures(1000))
	assert.Len(t, report.Failed(), 1000)
	assert.Regexp(t, `^1000 checks failed: bad-0, .{1,300} and 980 more$`, report.Err())
}

// hugeBody is 100 MB of passing checks, and counts what is read of it.
type hugeBody struct{ read int }

func (h *hugeBody) Read(p []byte) (int, error) {
	const line, size = "[+]ping ok\n", 100 << 20
	if h.read >= size {
		return 0, io.EOF
	}
	for i := range p {
		p[i] = line[(h.read+i)%len(line)]
	}
	h.read += len(p)
	return len(p), nil
}

func TestParseRefusesAHugeBodyEarly(t *testing.T) {
	body := &hugeBody{}
	report, err := healthz.Parse(body)
	assert.EqualError(t, err, "the health report is larger than the limit of 1048576 bytes")
	assert.Equal(t, reasons.HealthReportInvalid, reasons.Of(err))
	assert.Error(t, report.Err())
	assert.LessOrEqual(t, body.read, healthz.MaxBody+1)

	assert.NoError(t, parse(t, passing+strings.Repeat(" ", healthz.MaxBody-len(passing))).Err(), "at the limit")
}

func TestParseReportsABrokenReader(t *testing.T) {
	_, err := healthz.Parse(io.MultiReader(strings.NewReader("ok"), iotest.ErrReader(io.ErrClosedPipe)))
	assert.ErrorIs(t, err, io.ErrClosedPipe)

	report, _ := healthz.Parse(nil)
	assert.Error(t, report.Err())
}

func FuzzParse(f *testing.F) {
	for text := range texts {
		f.Add(text)
	}
	f.Add(asUTF16(binary.LittleEndian, etcdDown))
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > healthz.MaxBody/2 {
			t.Skip()
		}
		report := parse(t, text)
		failed := report.Failed()
		require.True(t, slices.IsSorted(failed))
		require.Len(t, slices.Compact(slices.Clone(failed)), len(failed))
		if err := report.Err(); err == nil {
			require.Empty(t, failed)
		} else {
			require.True(t, utf8.ValidString(err.Error()))
			require.Less(t, len(err.Error()), 16<<10)
		}
		require.Contains(t, parse(t, etcdDown+text).Failed(), "etcd", "no text hides a failure")
		require.Error(t, parse(t, byKubectl(text[:min(len(text), 2048)])).Err(), "a failed request is never healthy")
	})
}

func BenchmarkScaleParse(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) {
			body := manyFailures(n)
			b.SetBytes(int64(len(body)))
			b.ReportAllocs()
			for b.Loop() {
				if report, err := healthz.Parse(strings.NewReader(body)); err != nil || len(report.Checks) != 2*n {
					b.Fatal(len(report.Checks), err)
				}
			}
		})
	}
}
