package reasons_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/condkit/condkit/reasons"
)

// The wanted reasons are model-labelled.
func TestOfAFlattenedError(t *testing.T) {
	for want, texts := range map[reasons.Reason][]string{
		reasons.Unauthorized: {
			`pq: password authentication failed for user "app"`,
			"Error 1045 (28000): Access denied for user 'app'@'192.0.2.1' (using password: YES)",
			"WRONGPASS invalid username-password pair or user is disabled.",
			"NOAUTH Authentication required.",
			"mssql: login error: Login failed for user 'app'.",
			"ORA-01017: invalid username/password; logon denied",
			`LDAP Result Code 49 "Invalid Credentials": `,
			"ssh: handshake failed: ssh: unable to authenticate, attempted methods [none publickey], no supported methods remain",
			"git@example.com: Permission denied (publickey).",
			`Exception (403) Reason: "username or password not allowed"`,
			"535 5.7.8 Username and Password not accepted",
			"pull web: unauthorized: incorrect username or password",
			"cannot list pods: Unauthorized",
			"rpc error: code = Unauthenticated desc = no",
			"login: invalid API key",
			"adal: Refresh request failed. Status Code = '400'",
			"the access token has expired",
			`oauth2: "invalid_grant" "Token is not active"`,
			"api error InvalidClientTokenId: no such key",
			"GET https://api.example.com/user: 401 Bad credentials []",
			"URL: PUT https://vault.example.com/v1/auth/userpass/login/app\nCode: 400. Errors:\n\n* invalid username or password",
		},
		reasons.Forbidden:     {"Code: 403. Errors: permission denied", `body: {"status":403}`, "authentication failed: HTTP 403"},
		reasons.NotFound:      {"fetch index.yaml : 404 Not Found", "status_code=404", "StatusCode: 400, api error InvalidVpcID.NotFound: no"},
		reasons.Throttled:     {"server responded with 429", "StatusCode: 400, api error ThrottlingException: slow"},
		reasons.QuotaExceeded: {"googleapi: Error 403: Quota 'CPUS' exceeded", "status code: 400, VpcLimitExceeded"},
		reasons.AlreadyExists: {"status 409: the user already exists"},
		reasons.Invalid:       {"unexpected status code 422 for bucket throttling"},
		reasons.Timeout:       {"504 (Gateway Timeout)", "timed out waiting for the server, whose last status was 503"},
		reasons.ServerError: {
			"unexpected status: 502 Bad Gateway", "expected status 200, got 503", "the server returned 500: oops", "HTTP error 522",
			"login failed: 503 Service Unavailable",
		},
		reasons.ReconcileError: {
			"update status: expected 3 replicas but got 500", "the query returned 500 rows", "port 443 is closed", "exit status 401", "exited with code 500",
			"expected status 404, got 200", "smtp error 550", "took 503ms", "waiting for https://example.com:443",
			"cipher: message authentication failed", `failed to authenticate: secret "login" not found`, "login failed: EOF",
			"authentication failed: dial tcp 192.0.2.1:443: connect: connection refused", "invalid password length", "invalid credentials file",
			`the key "password" is missing`, "role unauthorized-users is in use", "invalid token '}' in the template",
		},
	} {
		for _, text := range texts {
			assert.Equal(t, want, reasons.Of(fmt.Errorf("sync: %w", errors.New(text))), text)
		}
	}
}

func TestTextGivesAWaitOnlyForALostRace(t *testing.T) {
	const lostRace = `409 Conflict: Operation cannot be fulfilled on pods "web": the object has been modified`
	for text, want := range map[string]reasons.Reason{
		lostRace:                reasons.Conflict,
		lostRace + "; HTTP 503": reasons.ServerError,

		"HTTP/1.1 409": reasons.ReconcileError,
		"409 Conflict: User exists with same username": reasons.ReconcileError,
		"status code: 400, ConcurrentModification: no": reasons.ReconcileError,
		"broker-0: HTTP 409; broker-1: HTTP 503":       reasons.ServerError,
		"a: HTTP 409 ConflictException; b: HTTP 503":   reasons.ServerError,
	} {
		assert.Equal(t, want, reasons.Of(errors.New(text)), text)
		assert.Equal(t, want, reasons.Of(fmt.Errorf("%w: %s", errors.New("upstream failed"), text)), text)
	}
}

func TestOfAStatusBesideASentinel(t *testing.T) {
	errUpstream := errors.New("upstream failed")
	assert.Equal(t, reasons.ServerError, reasons.Of(fmt.Errorf("%w: %s", errUpstream, "503 Service Unavailable")))
	assert.Equal(t, reasons.Pending, reasons.Of(fmt.Errorf("status 503: %w", reasons.Pending.Wrap(errUpstream))))
}
