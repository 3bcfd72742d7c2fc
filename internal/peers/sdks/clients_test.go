package sdks

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/digitalocean/godo"
	"github.com/go-sql-driver/mysql"
	"github.com/gophercloud/gophercloud/v2"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/lib/pq"
	"golang.org/x/oauth2/clientcredentials"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/condkit/condkit/reasons"
)

func TestPostgreSQL(t *testing.T) {
	both := func(want reasons.Reason, pqErr *pq.Error) {
		cases{{pqErr, want}, {&pgconn.PgError{Code: string(pqErr.Code)}, want}}.check(t)
	}
	both(reasons.ServerError, &pq.Error{Code: "57P03"})
	both(reasons.ServerError, &pq.Error{Code: "53300"})
	both(reasons.Unauthorized, &pq.Error{Code: "28P01"})
	both(reasons.Forbidden, &pq.Error{Code: "42501"})
	both(reasons.NotFound, &pq.Error{Code: "3D000"})
	both(reasons.AlreadyExists, &pq.Error{Code: "42710"})
	both(reasons.Conflict, &pq.Error{Code: "40P01"})
	both(reasons.Timeout, &pq.Error{Code: "57014"})
	both(reasons.Invalid, &pq.Error{Code: "42601"})
	both(reasons.ReconcileError, &pq.Error{Code: "P0001"})
}

func TestMySQL(t *testing.T) {
	answer := func(number uint16, state, message string) error {
		return &mysql.MySQLError{Number: number, SQLState: [5]byte([]byte(state)), Message: message}
	}
	cases{
		{answer(1045, "28000", "Access denied for user 'app'@'%' (using password: YES)"), reasons.Unauthorized},
		{answer(1044, "42000", "Access denied for user 'app'@'%' to database 'shop'"), reasons.Forbidden},
		{answer(1049, "42000", "Unknown database 'shop'"), reasons.NotFound},
		{answer(1064, "42000", "You have an error in your SQL syntax"), reasons.Invalid},
		{answer(1062, "23000", "Duplicate entry 'a' for key 'PRIMARY'"), reasons.AlreadyExists},
		{answer(1040, "08004", "Too many connections"), reasons.ServerError},
		{answer(1205, "HY000", "Lock wait timeout exceeded; try restarting transaction"), reasons.Timeout},
		{answer(1213, "40001", "Deadlock found when trying to get lock"), reasons.Conflict},
		{&mysql.MySQLError{Number: 1}, reasons.ReconcileError},
	}.check(t)
}

func TestOAuth(t *testing.T) {
	signIn := func(code int, body string) error {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(code)
			fmt.Fprint(w, body)
		}))
		defer server.Close()
		_, err := (&clientcredentials.Config{TokenURL: server.URL}).Client(t.Context()).Get(server.URL)
		return err
	}
	cases{
		{signIn(400, `{"error":"invalid_grant"}`), reasons.Unauthorized},
		{signIn(400, `{"error":"unsupported_grant_type"}`), reasons.Unauthorized},
		{signIn(400, `no`), reasons.Unauthorized},
		{signIn(401, `{"error":"invalid_client"}`), reasons.Unauthorized},
		{signIn(200, `{"error":"invalid_token"}`), reasons.Unauthorized},
		{signIn(403, `{"error":"access_denied"}`), reasons.Forbidden},
		{signIn(400, `{"error":"slow_down"}`), reasons.Throttled},
		{signIn(503, `{"error":"temporarily_unavailable"}`), reasons.ServerError},
	}.check(t)
}

// Package reasons has no code for either of these.
func TestClientsWithAStatus(t *testing.T) {
	ocean := func(code int, message string) error {
		answer := response(code, fmt.Sprintf(`{"message":%q}`, message))
		answer.Request = httptest.NewRequest(http.MethodGet, "/v2/volumes", nil)
		return godo.CheckResponse(answer)
	}
	cases{
		{ocean(401, "Unable to authenticate you"), reasons.Unauthorized},
		{ocean(409, "a volume with that name already exists"), reasons.AlreadyExists},
		{ocean(429, ""), reasons.Throttled},
		{gophercloud.ErrUnexpectedResponseCode{Actual: 404}, reasons.NotFound},
		{gophercloud.ErrUnexpectedResponseCode{Actual: 403, Body: []byte("Quota exceeded for cores")}, reasons.QuotaExceeded},
	}.check(t)
}

func TestWaitThatTimesOut(t *testing.T) {
	cases{{wait.ExponentialBackoff(wait.Backoff{Steps: 1}, func() (bool, error) { return false, nil }), reasons.Timeout}}.check(t)
}
