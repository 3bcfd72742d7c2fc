package reasons

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/condkit/condkit/internal/diagnose/refusal"
)

// This file reads the errors that need more than client.go finds in any client's.

// lacksAWSCredentials reports whether an AWS operation found no credentials. The last
// place that it looks is the instance's metadata service, whose 404 or silence is not the cause.
func lacksAWSCredentials(err error) bool {
	_, isOperation := err.(interface{ Operation() string }) //nolint:errorlint // find does the unwrapping
	return isOperation && strings.Contains(err.Error(), refusal.NoAWSCredentials)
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
	said := message.String() + " " + stringField(err, "Body")
	return Reason(refusal.Answer{Status: int(status.Int()), Code: strings.Join(codes, " "), Message: said}.Cause())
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

// ofGRPC reads an error that has a GRPCStatus method, or as etcd's have, a Code method with gRPC's codes.
func ofGRPC(err error) Reason {
	const unavailable = 14
	code := result(reflect.ValueOf(err).MethodByName("Code"))
	if status := result(reflect.ValueOf(err).MethodByName("GRPCStatus")); status.Kind() == reflect.Pointer && !status.IsNil() {
		code = result(status.MethodByName("Code"))
	} else if !code.IsValid() || code.Type().String() != "codes.Code" {
		return ""
	}
	if !code.CanUint() || code.Uint() >= uint64(len(grpcReasons)) {
		return ""
	}
	reason, message := grpcReasons[code.Uint()], err.Error()
	switch {
	case code.Uint() == unavailable: // the client also gives this code to its own failures to connect
		return cmp.Or(Reason(refusal.OfTransport(message)), reason)
	case reason == Throttled && oversized.MatchString(message):
		return Invalid
	case slices.Contains([]Reason{Throttled, Forbidden, Invalid}, reason):
		return cmp.Or(Reason(refusal.Answer{Message: message}.Cause()), reason)
	default:
		return reason
	}
}

// oversized matches a message over gRPC's limit, which has the code of a rate limit although no wait mends it.
var oversized = regexp.MustCompile(`larger than max|message too large`)

// result calls a method that takes nothing and returns one value. For any other it returns the zero Value.
func result(method reflect.Value) reflect.Value {
	if !method.IsValid() || method.Type().NumIn() != 0 || method.Type().NumOut() != 1 {
		return reflect.Value{}
	}
	return method.Call(nil)[0]
}

// failedGroups returns the causes in client-go's ErrGroupDiscoveryFailed, which does not unwrap to them.
func failedGroups(err error) (causes []error) {
	if groups := field(reflect.ValueOf(err), "Groups", reflect.Map); groups.IsValid() {
		for _, group := range groups.Seq2() {
			if cause, ok := group.Interface().(error); ok {
				causes = append(causes, cause)
			}
		}
	}
	return causes
}
