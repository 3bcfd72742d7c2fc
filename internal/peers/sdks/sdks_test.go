// Package sdks checks reasons.Of against the real error types of gRPC, the clouds' SDKs and database drivers.
package sdks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/api/googleapi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/condkit/condkit/reasons"
)

type cases []struct {
	err  error
	want reasons.Reason
}

func (list cases) check(t *testing.T) {
	for _, c := range list {
		assert.Equal(t, c.want, reasons.Of(c.err), c.err)
		assert.Equal(t, c.want, reasons.Of(fmt.Errorf("creating it: %w", c.err)), c.err)
		assert.Equal(t, reasons.InvalidSpec, reasons.Of(reasons.InvalidSpec.Wrap(c.err)), c.err)
	}
}

func response(code int, body string) *http.Response {
	return &http.Response{StatusCode: code, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
}

func TestAWS(t *testing.T) {
	operation := func(err error) error { return &smithy.OperationError{ServiceID: "S3", OperationName: "Put", Err: err} }
	answered := func(code int, err error) error {
		return operation(&awshttp.ResponseError{RequestID: "r1", ResponseError: &smithyhttp.ResponseError{
			Response: &smithyhttp.Response{Response: &http.Response{StatusCode: code}}, Err: err,
		}})
	}
	api := func(code int, name, message string) error {
		return answered(code, &smithy.GenericAPIError{Code: name, Message: message})
	}
	cases{
		{api(400, "ThrottlingException", "Rate exceeded"), reasons.Throttled},
		{api(503, "SlowDown", ""), reasons.Throttled},
		{api(503, "RequestLimitExceeded", ""), reasons.Throttled},
		{api(400, "VpcLimitExceeded", ""), reasons.QuotaExceeded},
		{api(400, "AccessDeniedException", ""), reasons.Forbidden},
		{api(403, "AccessDenied", "with an explicit deny in a service control policy"), reasons.PolicyDenied},
		{api(403, "InvalidAccessKeyId", ""), reasons.Unauthorized},
		{api(400, "ExpiredToken", ""), reasons.Unauthorized},
		{api(400, "InvalidVpcID.NotFound", ""), reasons.NotFound},
		{api(404, "NoSuchBucket", "no bucket named throttling"), reasons.NotFound},
		{api(409, "BucketAlreadyOwnedByYou", ""), reasons.AlreadyExists},
		{api(409, "OperationAborted", ""), reasons.Conflict},
		{api(409, "BucketNotEmpty", ""), reasons.Invalid},
		{api(400, "InvalidToken", ""), reasons.Unauthorized},
		{api(400, "TransactionInProgressException", ""), reasons.Conflict},
		{api(409, "ConflictException", "the alias already exists"), reasons.AlreadyExists},
		{api(400, "Novel", ""), reasons.Invalid},
		{api(500, "Novel", ""), reasons.ServerError},
		{&smithy.GenericAPIError{Code: "UnauthorizedOperation"}, reasons.Forbidden},
		{&smithy.GenericAPIError{Code: "Novel"}, reasons.ReconcileError},
		{answered(0, &smithyhttp.RequestSendError{Err: syscall.ECONNREFUSED}), reasons.ConnectionRefused},
		{answered(0, &smithy.CanceledError{Err: context.Canceled}), reasons.Canceled},
		{answered(200, &smithy.DeserializationError{Err: errors.New("bad XML")}), reasons.ReconcileError},
		{operation(fmt.Errorf("failed to get rate limit token, %w", ratelimit.QuotaExceededError{Requested: 5})), reasons.Throttled},
		{operation(fmt.Errorf("get credentials: no EC2 IMDS role found, %w", answered(404, io.EOF))), reasons.Unauthorized},
	}.check(t)
}

func TestAzure(t *testing.T) {
	api := func(code int, name, message string) error {
		return runtime.NewResponseError(response(code, fmt.Sprintf(`{"error":{"code":%q,"message":%q}}`, name, message)))
	}
	cases{
		{api(403, "AuthorizationFailed", ""), reasons.Forbidden},
		{api(403, "RequestDisallowedByPolicy", ""), reasons.PolicyDenied},
		{api(401, "ExpiredAuthenticationToken", ""), reasons.Unauthorized},
		{api(404, "ResourceGroupNotFound", ""), reasons.NotFound},
		{api(400, "PublicIPCountLimitReached", ""), reasons.QuotaExceeded},
		{api(409, "OperationNotAllowed", "it results in exceeding approved Total Regional Cores quota"), reasons.QuotaExceeded},
		{api(409, "SkuNotAvailable", ""), reasons.Invalid},
		{api(409, "StorageAccountAlreadyTaken", ""), reasons.AlreadyExists},
		{api(409, "RoleAssignmentExists", ""), reasons.AlreadyExists},
		{api(409, "AnotherOperationInProgress", ""), reasons.Conflict},
		{api(429, "SubscriptionRequestsThrottled", ""), reasons.Throttled},
		{api(400, "Novel", ""), reasons.Invalid},
		{runtime.NewResponseError(response(502, "<html>")), reasons.ServerError},
		{&azcore.ResponseError{StatusCode: 404}, reasons.NotFound},
		{&azcore.ResponseError{}, reasons.ReconcileError},
	}.check(t)
}

// refusing is a transport that answers every request with a refused connection.
type refusing struct{}

func (refusing) Do(*http.Request) (*http.Response, error) { return nil, syscall.ECONNREFUSED }

func TestAzureSignIn(t *testing.T) {
	credential, err := azidentity.NewClientSecretCredential("tenant", "client", "secret", &azidentity.ClientSecretCredentialOptions{
		ClientOptions: azcore.ClientOptions{Transport: refusing{}, Retry: policy.RetryOptions{MaxRetries: -1}},
	})
	require.NoError(t, err)
	_, unreachable := credential.GetToken(t.Context(), policy.TokenRequestOptions{Scopes: []string{"scope"}})
	answered := func(code int, body string) error {
		return &azidentity.AuthenticationFailedError{RawResponse: response(code, body)}
	}
	cases{
		{answered(401, `{"error":"invalid_client","error_codes":[7000222]}`), reasons.Unauthorized},
		{answered(400, `{"error":"unauthorized_client"}`), reasons.Unauthorized},
		{answered(429, ""), reasons.Throttled},
		{answered(503, ""), reasons.ServerError},
		{unreachable, reasons.ConnectionRefused},
		{azidentity.NewCredentialUnavailableError("ManagedIdentityCredential: context deadline exceeded"), reasons.Unauthorized},
	}.check(t)
}

func TestGoogle(t *testing.T) {
	api := func(code int, name, message string) error {
		body := fmt.Sprintf(`{"error":{"code":%d,"message":%q,"errors":[{"reason":%q}]}}`, code, message, name)
		return googleapi.CheckResponse(response(code, body))
	}
	twoForms := &googleapi.Error{Code: 403, Errors: []googleapi.ErrorItem{{Reason: "quotaExceeded"}}}
	twoForms.Wrap(status.Error(codes.PermissionDenied, ""))
	cases{
		{api(403, "quotaExceeded", "Quota 'CPUS' exceeded."), reasons.QuotaExceeded},
		{api(403, "rateLimitExceeded", "Quota exceeded for quota metric 'Queries'"), reasons.Throttled},
		{api(403, "forbidden", ""), reasons.Forbidden},
		{api(401, "authError", ""), reasons.Unauthorized},
		{api(404, "notFound", ""), reasons.NotFound},
		{api(409, "alreadyExists", ""), reasons.AlreadyExists},
		{api(409, "conflict", "you already own it"), reasons.AlreadyExists},
		{googleapi.CheckResponse(response(409, `{"error":{"message":"taken","status":"ALREADY_EXISTS"}}`)), reasons.AlreadyExists},
		{api(412, "conditionNotMet", "Invalid fingerprint."), reasons.Conflict},
		{api(412, "conditionNotMet", "Constraint constraints/compute.vmExternalIpAccess violated"), reasons.PolicyDenied},
		{api(400, "invalid", ""), reasons.Invalid},
		{googleapi.CheckResponse(response(403, `{"error":{"details":[1,{"reason":"RATE_LIMIT_EXCEEDED"}]}}`)), reasons.Throttled},
		{googleapi.CheckResponse(response(503, "<html>")), reasons.ServerError},
		{twoForms, reasons.QuotaExceeded},
	}.check(t)
}

func TestGRPC(t *testing.T) {
	const dialing = `connection error: desc = "transport: Error while dialing: dial tcp 192.0.2.1:443: `
	cases{
		{status.Error(codes.Canceled, ""), reasons.Canceled},
		{status.Error(codes.Unknown, ""), reasons.ReconcileError},
		{status.Error(codes.InvalidArgument, ""), reasons.Invalid},
		{status.Error(codes.DeadlineExceeded, ""), reasons.Timeout},
		{status.Error(codes.NotFound, ""), reasons.NotFound},
		{status.Error(codes.AlreadyExists, ""), reasons.AlreadyExists},
		{status.Error(codes.PermissionDenied, ""), reasons.Forbidden},
		{status.Error(codes.ResourceExhausted, ""), reasons.Throttled},
		{status.Error(codes.ResourceExhausted, "Quota 'SSD_TOTAL_GB' exceeded"), reasons.QuotaExceeded},
		{status.Error(codes.ResourceExhausted, "Quota exceeded for quota metric 'Reads' and limit 'Reads per minute'"), reasons.Throttled},
		{status.Error(codes.ResourceExhausted, "grpc: received message larger than max (5 vs. 4)"), reasons.Invalid},
		{rpctypes.ErrNoLeader, reasons.ServerError},
		{rpctypes.ErrNoSpace, reasons.QuotaExceeded},
		{status.Error(codes.FailedPrecondition, ""), reasons.Invalid},
		{status.Error(codes.Aborted, ""), reasons.Conflict},
		{status.Error(codes.OutOfRange, ""), reasons.Invalid},
		{status.Error(codes.Unimplemented, ""), reasons.ServerError},
		{status.Error(codes.Internal, ""), reasons.ServerError},
		{status.Error(codes.Unavailable, "shutting down"), reasons.ServerError},
		{status.Error(codes.Unavailable, dialing+`connect: connection refused"`), reasons.ConnectionRefused},
		{status.Error(codes.Unavailable, dialing+`broken"`), reasons.Unreachable},
		{status.Error(codes.Unavailable, "name resolver error: produced zero addresses"), reasons.DNSLookupFailed},
		{status.Error(codes.DataLoss, ""), reasons.ServerError},
		{status.Error(codes.Unauthenticated, ""), reasons.Unauthorized},
		{status.Error(99, ""), reasons.ReconcileError},
	}.check(t)
}
