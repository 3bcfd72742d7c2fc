package healthz_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/condkit/condkit/healthz"
	"github.com/condkit/condkit/reasons"
)

func TestKubeProxy(t *testing.T) {
	const (
		times   = `{"lastUpdated":"2026-03-01T10:00:00Z","currentTime":"2026-03-01T10:00:05Z"`
		service = `{"service":{"namespace":"demo","name":"web"},"localEndpoints":`
		late    = "health check failed: kube-proxy is late in updating its rules"
	)
	for _, tt := range []struct {
		code       int
		body, want string
	}{
		{200, times + `,"nodeEligible":true,"healthy":true,"status":{"IPv4":{"healthy":true}}}`, ""},
		{200, times + `}`, ""},
		{200, service + `2,"serviceProxyHealthy":true}`, ""},
		{503, times + `,"healthy":false}`, late},
		{503, times + `,"healthy":false,"status":{"IPv4":{"healthy":true},"IPv6":{"healthy":false}}}`, late + " for IPv6"},
		{503, times + `,"nodeEligible":true}`, late},
		{503, times + `,"nodeEligible":false,"healthy":true}`, "health check failed: the node is not eligible for traffic, as when it is being deleted"},
		{503, service + `0}`, "health check failed: the Service has no ready endpoint on this node"},
		{503, service + `1,"serviceProxyHealthy":false}`, late},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(tt.code)
			_, _ = io.WriteString(w, tt.body)
		}))
		err := healthz.Check(t.Context(), server.Client(), server.URL+"/healthz")
		server.Close()
		if tt.want == "" {
			assert.NoError(t, err, tt.body)
			continue
		}
		assert.Equal(t, reasons.HealthCheckFailed, reasons.Of(err), tt.body)
		assert.EqualError(t, err, server.URL+"/healthz: "+tt.want)
		assert.EqualError(t, parse(t, tt.body).Err(), tt.want)
	}
	assert.NoError(t, parse(t, `{"lastUpdated": "10:00:05","currentTime": "10:00:05"}`).Err())
	assert.Equal(t, reasons.HealthReportInvalid, reasons.Of(parse(t, `{"lastUpdated":"10:00:05"}`).Err()))
}

func TestFailuresInLogs(t *testing.T) {
	const (
		etcdAnswer  = `{"level":"warn","msg":"/health error","output":"{\"health\":\"false\",\"reason\":\"RAFT NO LEADER\"}","status-code":503}`
		etcdWarning = `{"level":"warn","msg":"serving /health false; no leader"}`
		noLeader    = "health check failed: RAFT NO LEADER"
		runtimeJSON = `{"level":"debug","msg":"healthz check failed","checker":"cache","error":"not \"synced\""}`
		notSynced   = `1 check failed: cache (not "synced")`
	)
	for log, want := range map[string]string{
		etcdAnswer:                                  noLeader,
		etcdWarning + "\n" + etcdAnswer:             noLeader,
		etcdAnswer + "\n" + etcdWarning:             noLeader,
		`{"log":` + strconv.Quote(etcdAnswer) + "}": noLeader,
		"$ curl /health\n" + `{"health":"false","reason":"RAFT NO LEADER"}`: noLeader,
		etcdWarning: "health check failed: no leader",
		`{"msg":"serving /health false due to an alarm","alarm":"memberID:1 alarm:NOSPACE"}`:                         "health check failed: an alarm: memberID:1 alarm:NOSPACE",
		"W | etcdserver/api/etcdhttp: /health error; no leader (status code 503)":                                    "health check failed: no leader (status code 503)",
		`{"msg":"Health check error","path":"/readyz","reason":"[+]a ok\n[-]linearizable_read failed: no leader\n"}`: "1 check failed: linearizable_read (no leader)",

		"2025-03-01T10:00:00Z " + runtimeJSON:        notSynced,
		`{"log":` + strconv.Quote(runtimeJSON) + "}": notSynced,
		runtimeJSON + "\n" + passing:                 notSynced,
		"DEBUG\tcontroller-runtime.healthz\thealthz check failed\t" + `{"checker": "cache", "error": "not \"synced\""}`:    notSynced,
		`I0301 10:00:00.0 1 healthz.go:60] "healthz check failed" logger="healthz" checker="cache" error="not \"synced\""`: notSynced,
		`healthz "msg"="healthz check failed" "checker"="cache" "error"={}`:                                                "1 check failed: cache",
		`level=debug msg="healthz check failed" checker=cache error="not \"synced\""`:                                      notSynced,
		`{"level":"info","msg":"healthz check failed","statuses":[{},{}]}`:                                                 "health check failed",

		"healthz.go:243] healthz check failed: readyz\n[-]readyz failed: late\n":  "1 check failed: readyz (late)",
		"healthz.go:311] healthz check failed: readyz\n[-]healthz failed: late\n": "1 check failed: healthz (late)",
		`[-]etcd failed: got {"health":"false"}`:                                  `1 check failed: etcd (got {"health":"false"})`,
		`healthz.go:311] [-]etcd-health failed: got {"health":"false"}`:           `1 check failed: etcd-health (got {"health":"false"})`,
	} {
		err := parse(t, log).Err()
		assert.Equal(t, reasons.HealthCheckFailed, reasons.Of(err), log)
		assert.EqualError(t, err, want, log)
	}
	passed := `{"level":"debug","msg":"/health OK","output":"{\"health\":\"true\"}"}`
	assert.Equal(t, reasons.HealthReportInvalid, reasons.Of(parse(t, passed).Err()))
}

func TestKubectlRefusals(t *testing.T) {
	for reason, want := range map[string]reasons.Reason{
		"TooManyRequests": reasons.Throttled, "ServiceUnavailable": reasons.ServerError, "BadRequest": reasons.HealthReportInvalid,
	} {
		assert.Equal(t, want, reasons.Of(parse(t, "Error from server ("+reason+"): no").Err()), reason)
	}
}
