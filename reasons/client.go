package reasons

import (
	"cmp"
	"net/http"
	"reflect"
	"slices"

	"github.com/condkit/condkit/internal/diagnose/refusal"
)

// Other clients' errors are known by the methods and fields that they have in
// common, so that no user has to import a client that they do not use.

// ofClient reads an error that holds an SQL state, an HTTP status or an error code.
func ofClient(err error) Reason {
	if state := sqlState(err); state != "" {
		return Reason(refusal.OfSQL(state, err.Error()))
	}
	answer := refusal.Answer{Status: httpStatus(err), Code: errorCode(err)}
	if answer == (refusal.Answer{}) {
		return ""
	}
	answer.Message = err.Error()
	// Some clients give a code to a request that got no answer, and keep only the text of the cause.
	return Reason(cmp.Or(answer.Cause(), refusal.OfTransport(answer.Message)))
}

func sqlState(err error) string {
	if e, ok := err.(interface{ SQLState() string }); ok { //nolint:errorlint // find does the unwrapping
		return e.SQLState()
	}
	if v := field(reflect.ValueOf(err), "SQLState", reflect.Array); v.IsValid() {
		if state, _ := v.Interface().([5]byte); state[0] != 0 {
			return string(state[:])
		}
	}
	return stringField(err, "SQLState")
}

// httpStatus returns 0 unless err holds the status of a request that failed.
func httpStatus(err error) int {
	if status := statusByMethod(err); isFailureStatus(status) {
		return status
	}
	v := reflect.ValueOf(err)
	for _, name := range []string{"StatusCode", "HTTPStatusCode", "HTTPStatus", "HTTPCode", "ResponseCode", "Actual", "Status", "Code"} {
		if status := field(v, name, reflect.Int, reflect.Int32, reflect.Int64); status.IsValid() &&
			isFailureStatus(int(status.Int())) {
			return int(status.Int())
		}
	}
	for _, name := range []string{"Response", "RawResponse", "HTTPResponse"} {
		status := field(field(v, name, reflect.Pointer), "StatusCode", reflect.Int)
		if status.IsValid() && isFailureStatus(int(status.Int())) {
			return int(status.Int())
		}
	}
	return 0
}

//nolint:errorlint // find does the unwrapping
func statusByMethod(err error) int {
	switch e := err.(type) {
	case interface{ StatusCode() int }:
		return e.StatusCode()
	case interface{ GetStatusCode() int }:
		return e.GetStatusCode()
	case interface{ HTTPStatusCode() int }:
		return e.HTTPStatusCode()
	case interface{ GetHTTPStatusCode() int }:
		return e.GetHTTPStatusCode()
	case interface{ HTTPStatus() int }:
		return e.HTTPStatus()
	case interface{ HTTPCode() int }:
		return e.HTTPCode()
	case interface{ Status() int }:
		return e.Status()
	case interface{ Code() int }:
		return e.Code()
	}
	return 0
}

// isFailureStatus distinguishes a status from most other numbers that go by the name of a code.
// Proxies add server errors of their own, up to Cloudflare's 530.
func isFailureStatus(n int) bool {
	return n >= http.StatusBadRequest && http.StatusText(n) != "" || n > http.StatusInternalServerError && n <= 530
}

//nolint:errorlint // find does the unwrapping
func errorCode(err error) string {
	switch e := err.(type) {
	case interface{ ErrorCode() string }:
		return e.ErrorCode()
	case interface{ Code() string }:
		return e.Code()
	case interface{ GetCode() string }:
		return e.GetCode()
	}
	return cmp.Or(stringField(err, "ErrorCode"), stringField(err, "Code"))
}

func stringField(err error, name string) string {
	if v := field(reflect.ValueOf(err), name, reflect.String); v.IsValid() {
		return v.String()
	}
	return ""
}

// field returns the named field of a struct, or of a pointer to one, if it is of one of the kinds.
func field(v reflect.Value, name string, kinds ...reflect.Kind) reflect.Value {
	v = reflect.Indirect(v)
	if v.Kind() != reflect.Struct {
		return reflect.Value{}
	}
	declared, ok := v.Type().FieldByName(name)
	if !ok || !slices.Contains(kinds, declared.Type.Kind()) {
		return reflect.Value{}
	}
	value, _ := v.FieldByIndexErr(declared.Index) // not valid behind an embedded nil pointer
	return value
}
