package reasons

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/condkit/condkit/internal/refusal"
)

// The SDKs' errors are known by their methods and fields, so that no user has to import an SDK that they do not use.

// ofAWS reads the API's error in an AWS SDK v2 error, or the HTTP response around that.
//
//nolint:errorlint // find does the unwrapping
func ofAWS(err error) Reason {
	var cause refusal.Cause
	if e, ok := err.(awsAPIError); ok {
		cause = refusal.OfAnswer(e.ErrorCode(), e.ErrorMessage())
	}
	if e, ok := err.(interface{ HTTPStatusCode() int }); ok {
		cause = cmp.Or(cause, refusal.OfStatus(e.HTTPStatusCode()))
	}
	return Reason(cause)
}

type awsAPIError interface {
	ErrorCode() string
	ErrorMessage() string
}

// lacksAWSCredentials reports whether an AWS operation found no credentials. The last
// place that it looks is the instance's metadata service, whose 404 or silence is not the cause.
func lacksAWSCredentials(err error) bool {
	_, isOperation := err.(interface{ Operation() string }) //nolint:errorlint // find does the unwrapping
	return isOperation && strings.Contains(err.Error(), refusal.NoAWSCredentials)
}

// ofAzure reads azcore's ResponseError.
func ofAzure(err error) Reason {
	v := reflect.ValueOf(err)
	code, status := field(v, "ErrorCode", reflect.String), field(v, "StatusCode", reflect.Int)
	if !code.IsValid() || !status.IsValid() {
		return ""
	}
	return Reason(cmp.Or(refusal.OfAnswer(code.String(), err.Error()), refusal.OfStatus(int(status.Int()))))
}

// ofAzureSignIn reads a failure to get a token. A login service that is busy or out of reach has refused nothing.
func ofAzureSignIn(message string) Reason {
	answer := Reason(refusal.OfStatus(refusal.StatusIn(refusal.Fold(message))))
	if slices.Contains([]Reason{Throttled, Timeout, ServerError}, answer) {
		return answer
	}
	return cmp.Or(Reason(refusal.OfTransport(message)), Unauthorized)
}

// ofGoogle reads googleapi's Error. It sends quotas and rate limits as 403, and tells them apart in its lists.
func ofGoogle(err error) Reason {
	v := reflect.ValueOf(err)
	items := field(v, "Errors", reflect.Slice)
	if !items.IsValid() {
		return ""
	}
	status, message := field(v, "Code", reflect.Int), field(v, "Message", reflect.String)
	if !status.IsValid() || !message.IsValid() {
		return ""
	}
	var codes []string
	for i := range items.Len() {
		if code := field(items.Index(i), "Reason", reflect.String); code.IsValid() {
			codes = append(codes, code.String())
		}
	}
	if details := field(v, "Details", reflect.Slice); details.IsValid() {
		list, _ := details.Interface().([]any)
		for _, detail := range list {
			info, _ := detail.(map[string]any)
			code, _ := info["reason"].(string)
			codes = append(codes, code)
		}
	}
	return Reason(cmp.Or(refusal.OfAnswer(strings.Join(codes, " "), message.String()), refusal.OfStatus(int(status.Int()))))
}

// field returns the named field of a struct, or of a pointer to one, if it is of that kind.
func field(v reflect.Value, name string, kind reflect.Kind) reflect.Value {
	if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
		return reflect.Value{}
	}
	declared, ok := v.Type().FieldByName(name)
	if !ok || declared.Type.Kind() != kind {
		return reflect.Value{}
	}
	value, _ := v.FieldByIndexErr(declared.Index) // not valid behind an embedded nil pointer
	return value
}

// grpcReasons is indexed by gRPC's status code, whose numbers the protocol fixes.
var grpcReasons = [...]Reason{
	1:  Canceled,
	3:  Invalid, // InvalidArgument
	4:  Timeout, // DeadlineExceeded
	5:  NotFound,
	6:  AlreadyExists,
	7:  Forbidden,   // PermissionDenied
	8:  Throttled,   // ResourceExhausted
	9:  Invalid,     // FailedPrecondition
	10: Conflict,    // Aborted
	11: Invalid,     // OutOfRange
	12: ServerError, // Unimplemented
	13: ServerError, // Internal
	14: ServerError, // Unavailable
	15: ServerError, // DataLoss
	16: Unauthorized,
}

// ofGRPC reads an error that has a GRPCStatus method.
func ofGRPC(err error) Reason {
	const unavailable = 14
	status := result(reflect.ValueOf(err).MethodByName("GRPCStatus"))
	if status.Kind() != reflect.Pointer || status.IsNil() {
		return ""
	}
	code, message := result(status.MethodByName("Code")), result(status.MethodByName("Message"))
	if !code.CanUint() || code.Uint() >= uint64(len(grpcReasons)) {
		return ""
	}
	reason := grpcReasons[code.Uint()]
	switch {
	case code.Uint() == unavailable: // the client also gives this code to its own failures to connect
		return cmp.Or(Reason(refusal.OfTransport(message.String())), reason)
	case slices.Contains([]Reason{Throttled, Forbidden, Invalid}, reason):
		return cmp.Or(Reason(refusal.OfAnswer("", message.String())), reason)
	default:
		return reason
	}
}

// result calls a method that takes nothing and returns one value. For any other it returns the zero Value.
func result(method reflect.Value) reflect.Value {
	if !method.IsValid() || method.Type().NumIn() != 0 || method.Type().NumOut() != 1 {
		return reflect.Value{}
	}
	return method.Call(nil)[0]
}
