package refusal

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestFind(t *testing.T) {
	for _, tt := range []struct{ s, pattern, want string }{
		{"api error Throttling: slow", "throttling", "Throttling"},
		{"bucket throttling-test", "throttling", ""},
		{"İ VcpuLimitExceeded.", "*limitexceeded", "VcpuLimitExceeded"},
		{"DBInstanceNotFoundFault", "*notfound*", "DBInstanceNotFoundFault"},
		{"floating IP 192.0.2.1 is not available", "floating ip ... is not", "floating IP 192.0.2.1 is not"},
		{"is not a floating IP", "floating ip ... is not", ""},
		{"anything", "*", ""},
	} {
		from, to := Find(Fold(tt.s), tt.pattern)
		assert.Equal(t, tt.want, tt.s[from:to], tt)
	}
}

func TestStatusIn(t *testing.T) {
	for s, want := range map[string]int{
		"https response error StatusCode: 403, RequestID: 1":   403,
		"StatusCode=0 -- Original Error: Status Code = '401'":  401,
		"Status: 412; Code: NoEtagMatch":                       412,
		"RESPONSE 429: 429 Too Many Requests":                  429,
		"Expected HTTP response code [200], but got 503":       503,
		"GET https://api.example.com:443/v2/x: 401 (request)":  401,
		"dial https://api.example.com:443: on port 403, a 504": 0,
		"status code: 4031":                                    0,
		"409 conflicting rows":                                 0,
		"410 goners":                                           0,
		"409 Conflict.":                                        409,
		"a: HTTP 409; b: HTTP 404":                             404,
		"a: HTTP 404; b: HTTP 403; c: HTTP 422":                403,
		"a: HTTP 403; b: HTTP 503; c: HTTP 409":                503,
		"status code: 200":                                     0,
	} {
		assert.Equal(t, want, StatusIn(Fold(s)), s)
	}
}

func TestOnlyAForbiddenRequestCanExceedAQuota(t *testing.T) {
	assert.Equal(t, QuotaExceeded, OfAPIStatus(metav1.Status{Code: 403, Message: "pods is forbidden: exceeded quota: q"}))
	assert.Equal(t, Invalid, OfAPIStatus(metav1.Status{Code: 422, Message: `Invalid value: "exceeded quota": it is forbidden`}))
}

func TestEveryPatternIsTried(t *testing.T) {
	for cause := range patterns {
		assert.Contains(t, slices.Concat(codeOrder, Transport), cause)
	}
}
