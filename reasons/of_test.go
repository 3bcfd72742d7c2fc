package reasons_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/reasons"
)

type loop struct{}

func (loop) Error() string   { return "loop" }
func (l loop) Unwrap() error { return l }

// lookalike has some of the names that the SDKs' errors have, with other types or behind a nil pointer.
type lookalike struct {
	*azureFields
	Errors []string
	Code   string
}

type azureFields struct {
	ErrorCode  string
	StatusCode int
}

func (lookalike) Error() string   { return "lookalike" }
func (lookalike) GRPCStatus() int { return 5 }

func TestOf(t *testing.T) {
	secrets, plain := schema.GroupResource{Resource: "secrets"}, errors.New("plain")
	pending, fatal := reasons.Pending.Errorf("soon"), reasons.InvalidSpec.Errorf("no")
	own := reasons.Reason("Archiving").Errorf("no entry")
	for i, tt := range []struct {
		err  error
		want reasons.Reason
	}{
		{nil, reasons.AsExpected},
		{plain, reasons.ReconcileError},
		{(*apierrors.StatusError)(nil), reasons.AsExpected},
		{loop{}, reasons.ReconcileError},
		{reasons.Reason("Outer").Errorf("x: %w", fatal), "Outer"},
		{apierrors.NewNotFound(secrets, "api-login"), reasons.NotFound},
		{apierrors.NewAlreadyExists(secrets, "a"), reasons.AlreadyExists},
		{apierrors.NewConflict(secrets, "a", plain), reasons.Conflict},
		{apierrors.NewUnauthorized(""), reasons.Unauthorized},
		{apierrors.NewForbidden(secrets, "a", plain), reasons.Forbidden},
		{apierrors.NewForbidden(secrets, "a", errors.New("exceeded quota: q")), reasons.QuotaExceeded},
		{apierrors.NewTooManyRequests("", 1), reasons.Throttled},
		{apierrors.NewServerTimeout(secrets, "get", 1), reasons.Timeout},
		{apierrors.NewBadRequest(""), reasons.Invalid},
		{apierrors.NewServiceUnavailable(""), reasons.ServerError},
		{apierrors.NewInternalError(errors.New(`failed calling webhook "w"`)), reasons.WebhookFailed},
		{context.Canceled, reasons.Canceled},
		{context.DeadlineExceeded, reasons.Timeout},
		{&net.OpError{Op: "dial", Err: os.ErrDeadlineExceeded}, reasons.Timeout},
		{&net.OpError{Op: "dial", Err: &net.DNSError{IsTimeout: true}}, reasons.DNSLookupFailed},
		{&net.OpError{Op: "read", Err: plain}, reasons.Unreachable},
		{&net.OpError{Op: "remote error", Err: errors.New("tls: bad certificate")}, reasons.CertificateInvalid},
		{errors.Join(pending, fatal, plain), reasons.InvalidSpec},
		{errors.Join(pending, plain), reasons.ReconcileError},
		{errors.Join(context.Canceled, pending), reasons.Pending},
		{utilerrors.NewAggregate([]error{context.DeadlineExceeded, apierrors.NewNotFound(secrets, "a")}), reasons.NotFound},
		{fmt.Errorf("%w: %w", plain, context.DeadlineExceeded), reasons.Timeout},

		{errors.Join(own, reasons.Unauthorized.Errorf("expired")), reasons.Unauthorized},
		{errors.Join(own, plain), reasons.ReconcileError},
		{errors.Join(own, pending), "Archiving"},
		{errors.Join(plain, context.DeadlineExceeded), reasons.Timeout},

		{&meta.NoKindMatchError{}, reasons.NotFound},
		{&meta.NoResourceMatchError{}, reasons.NotFound},
		{&apiutil.ErrResourceDiscoveryFailed{{Group: "example.com", Version: "v1"}: apierrors.NewNotFound(secrets, "")}, reasons.NotFound},

		{reconcile.TerminalError(plain), reasons.TerminalError},
		{reconcile.TerminalError(nil), reasons.TerminalError},
		{reconcile.TerminalError(apierrors.NewBadRequest("")), reasons.TerminalError},
		{reconcile.TerminalError(pending), reasons.TerminalError},
		{reconcile.TerminalError(fatal), reasons.InvalidSpec},
		{reconcile.TerminalError(own), "Archiving"},
		{errors.Join(context.DeadlineExceeded, reconcile.TerminalError(plain)), reasons.TerminalError},

		{lookalike{}, reasons.ReconcileError},
		{lookalike{azureFields: &azureFields{StatusCode: http.StatusOK}}, reasons.ReconcileError},
	} {
		assert.Equal(t, tt.want, reasons.Of(tt.err), i)
		if tt.want != reasons.AsExpected {
			assert.Equal(t, tt.want, reasons.Of(fmt.Errorf("wrapped: %w", tt.err)), i)
		}
	}
	assert.ErrorIs(t, reasons.Timeout.Errorf("x: %w", plain), plain)
	assert.ErrorIs(t, reasons.Timeout.Wrap(plain), plain)
}

func TestOfClientRateLimiter(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	client, err := corev1client.NewForConfig(&rest.Config{Host: server.URL, QPS: 0.0001, Burst: 1})
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for _, want := range []reasons.Reason{reasons.NotFound, reasons.Throttled} {
		_, err = client.Secrets("demo").Get(ctx, "a", metav1.GetOptions{})
		assert.Equal(t, want, reasons.Of(err), err)
	}
}

func TestOfRealConnections(t *testing.T) {
	get := func(ctx context.Context, url string) reasons.Reason {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		require.NoError(t, err)
		response, err := (&http.Client{Transport: &http.Transport{}}).Do(request)
		if err == nil {
			require.NoError(t, response.Body.Close())
		}
		return reasons.Of(err)
	}
	secure := httptest.NewUnstartedServer(http.NotFoundHandler())
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	assert.Equal(t, reasons.CertificateInvalid, get(t.Context(), secure.URL))

	abrupt := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	assert.Equal(t, reasons.Unreachable, get(t.Context(), abrupt.URL))
	assert.Equal(t, reasons.TLSHandshakeFailed, get(t.Context(), strings.Replace(abrupt.URL, "http", "https", 1)))
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Equal(t, reasons.Canceled, get(canceled, abrupt.URL))
	abrupt.Close()
	assert.Equal(t, reasons.ConnectionRefused, get(t.Context(), abrupt.URL))
}

func BenchmarkOfUnknownError(b *testing.B) {
	err := fmt.Errorf("syncing the shop: %w", errors.New("the catalogue of the shop has no entry for the item that the order names"))
	for b.Loop() {
		reasons.Of(err)
	}
}
