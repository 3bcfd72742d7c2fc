package healthz_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/condkit/condkit/healthz"
	"github.com/condkit/condkit/reasons"
)

func TestAnswersThatSayTheServerIsWell(t *testing.T) {
	for _, body := range []string{
		"", "\n", "OK", "Healthy", "pong\n", `"ok"`, "Prometheus Server is Ready.\n",
		`{"status":"ok"}`, `{"Status":"UP","groups":["liveness"]}`, `{"healthy":true}`, `{"health":{"status":"SERVING"}}`,
		`{"status":"pass","checks":{"cache":[{"status":"fail"}]}}`, `{"database":"ok","version":"11.0.0","enterprise":false}`,
	} {
		server := answering(t, 200, body)
		assert.NoError(t, healthz.Check(t.Context(), server.Client(), server.URL), body)
	}
	empty := answering(t, 204, "")
	assert.NoError(t, healthz.Check(t.Context(), empty.Client(), empty.URL))
}

func TestAnswersThatDoNot(t *testing.T) {
	for _, tt := range []struct {
		status int
		body   string
		want   string
	}{
		{200, `{"status":"DOWN","time":"10:00:00"}`, "HealthCheckFailed: health check failed"},
		{200, `{"status":"ok","ready":false,"message":"no leader"}`, "HealthCheckFailed: health check failed: no leader"},
		{200, `{"database":"failing","cache":"ok"}`, "HealthCheckFailed: 1 check failed: database"},
		{503, `{"status":"OUT_OF_SERVICE","components":{"db":{"status":"DOWN"},"disk":{"status":"UP"}}}`, "HealthCheckFailed: 1 check failed: db"},
		{503, `{"status":"DOWN","checks":[{"name":"mq","status":"DOWN","error":"no route"},{"name":"mq","status":"UP"}]}`, "HealthCheckFailed: 1 check failed: mq (no route)"},
		{503, `{"status":"ok"}`, "ServerError: HTTP 503"},
		{401, `{"status":"error","message":"sign in"}`, "Unauthorized: HTTP 401: sign in"},
		{200, `{"paths":["/api"]}`, `HealthReportInvalid: not a health report: {"paths":["/api"]}`},
		{200, `{"status":"archived"}`, `HealthReportInvalid: not a health report: {"status":"archived"}`},
		{200, "<p>\nThe shop is Ready.", "HealthReportInvalid: not a health report: an HTML or XML page"},
	} {
		server := answering(t, tt.status, tt.body)
		err := healthz.Check(t.Context(), server.Client(), server.URL)
		if assert.Error(t, err, tt.body) {
			assert.Equal(t, tt.want, string(reasons.Of(err))+strings.TrimPrefix(err.Error(), server.URL))
		}
	}
}

// These stand in for the captures of real servers, which a clone does not have.
func TestParseNamesARefusal(t *testing.T) {
	for text, want := range map[string]reasons.Reason{
		"{\n  \"kind\": \"Status\",\n  \"status\": \"Failure\",\n  \"message\": \"Unauthorized\",\n  \"code\": 401\n}": reasons.Unauthorized,
		`{"status":"Failure","reason":"Timeout","code":504}`:                                                           reasons.Timeout,
		`Error from server (Forbidden): forbidden: User "a" cannot get path`:                                           reasons.Forbidden,
		"error: You must be logged in to the server (Unauthorized)":                                                    reasons.Unauthorized,
		"404 page not found\n":                              reasons.HealthEndpointNotFound,
		"Client sent an HTTP request to an HTTPS server.\n": reasons.TLSHandshakeFailed,
	} {
		assert.Equal(t, want, reasons.Of(parse(t, text).Err()), text)
	}
}
