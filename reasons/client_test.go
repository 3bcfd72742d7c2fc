package reasons_test

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/http"
	"net/textproto"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/condkit/condkit/reasons"
)

// These have the shapes that clients' errors share. The real types are tested in internal/peers.
type (
	said    string
	inField struct {
		said
		StatusCode int
		ErrorCode  string
	}
	inCode struct {
		said
		Code int32
	}
	inReply struct {
		said
		Response *http.Response
	}
	inMethod struct {
		said
		status int
	}
	codeOnly struct {
		said
		Code string
	}
	inState struct {
		said
		state string
	}
)

func (s said) Error() string       { return string(s) }
func (e inMethod) StatusCode() int { return e.status }
func (e inState) SQLState() string { return e.state }

func TestOfOtherClients(t *testing.T) {
	group := schema.GroupVersion{Group: "metrics.k8s.io", Version: "v1"}
	for _, tt := range []struct {
		err  error
		want reasons.Reason
	}{
		{inField{"", 503, ""}, reasons.ServerError},
		{&inField{"", 403, "QuotaExceeded"}, reasons.QuotaExceeded},
		{inCode{"", 404}, reasons.NotFound},
		{inCode{"", 1045}, reasons.ReconcileError},
		{inReply{"API rate limit exceeded", &http.Response{StatusCode: http.StatusForbidden}}, reasons.Throttled},
		{inReply{"", nil}, reasons.ReconcileError},
		{inMethod{"", 401}, reasons.Unauthorized},
		{inMethod{"", 410}, reasons.NotFound},
		{inMethod{"", 522}, reasons.ServerError},
		{inMethod{"", 200}, reasons.ReconcileError},
		{codeOnly{"", "not_found"}, reasons.NotFound},
		{codeOnly{"", "unauthorized"}, reasons.Unauthorized},
		{codeOnly{"send request failed: connection refused", "RequestError"}, reasons.ConnectionRefused},
		{codeOnly{"", "novel"}, reasons.ReconcileError},
		{&textproto.Error{Code: 421}, reasons.ReconcileError},

		{inField{"another operation is running", 409, ""}, reasons.Conflict},
		{inField{"the user already exists", 409, "ConflictException"}, reasons.AlreadyExists},
		{inField{"", 409, "RoleAssignmentExists"}, reasons.AlreadyExists},
		{inField{"name has already been taken", 400, ""}, reasons.AlreadyExists},
		{inField{"no bucket named already-exists", 404, ""}, reasons.NotFound},

		{inField{"", 400, "unauthorized_client"}, reasons.Unauthorized},
		{inField{"oauth2: cannot fetch token", 503, ""}, reasons.ServerError},

		{inState{"", "57P03"}, reasons.ServerError},
		{inState{"", "28P01"}, reasons.Unauthorized},
		{inState{"Access denied for user", "42000"}, reasons.Forbidden},
		{inState{"", "P0001"}, reasons.ReconcileError},
		{inState{"", "4"}, reasons.ReconcileError},
		{driver.ErrBadConn, reasons.Unreachable},

		{wait.ErrorInterrupted(nil), reasons.Timeout},
		{wait.ErrorInterrupted(errors.New("no more tries")), reasons.Timeout},
		{wait.ErrorInterrupted(context.Canceled), reasons.Canceled},
		{errors.New("upgrade failed: timed out waiting for the condition"), reasons.Timeout},
		{errors.New("exceeded max wait time for BucketExists waiter"), reasons.Timeout},
		{errors.New("the timeout is invalid, and the disk was not found"), reasons.ReconcileError},

		{&discovery.ErrGroupDiscoveryFailed{Groups: map[schema.GroupVersion]error{group: errors.New("stale GroupVersion discovery")}}, reasons.ServerError},
		{&discovery.ErrGroupDiscoveryFailed{Groups: map[schema.GroupVersion]error{group: apierrors.NewUnauthorized(""), {}: nil}}, reasons.Unauthorized},
		{&apiutil.ErrResourceDiscoveryFailed{group: errors.New("stale GroupVersion discovery")}, reasons.ServerError},
		{&controllerutil.AlreadyOwnedError{Object: &corev1.Secret{}}, reasons.AlreadyExists},
	} {
		assert.Equal(t, tt.want, reasons.Of(fmt.Errorf("wrapped: %w", tt.err)), "%#v", tt.err)
	}
}
