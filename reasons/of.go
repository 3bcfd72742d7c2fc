package reasons

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/errtree"
)

// Of returns the reason for err: the outermost one that it carries, else the
// one recognised in an API status, DNS, connection, time-out, TLS or context
// error. Of joined or aggregated errors the worst standard class wins, then the
// first name. Nil gives AsExpected, and any other error ReconcileError.
func Of(err error) Reason {
	if err == nil {
		return AsExpected
	}
	budget := errtree.MaxErrors
	return cmp.Or(find(err, &budget, 0), ReconcileError)
}

// find returns "" for an error of no known kind.
func find(err error, budget *int, depth int) Reason {
	if *budget--; *budget < 0 || depth > errtree.MaxDepth || errtree.IsNil(err) {
		return ""
	}
	if c, ok := err.(*carrier); ok && c.reason != "" { //nolint:errorlint // one link at a time
		return c.reason
	}
	var inner Reason
	if wrapped, joined := errtree.Children(err); wrapped != nil {
		inner = find(wrapped, budget, depth+1)
	} else {
		// In fmt.Errorf("%w: %w", sentinel, cause) the plain part is a label, not a second failure.
		separate := errtree.IsList(err, joined)
		for _, e := range joined {
			r := find(e, budget, depth+1)
			if separate && e != nil {
				r = cmp.Or(r, ReconcileError)
			}
			inner = worse(inner, r)
		}
	}
	return recognise(err, inner)
}

func worse(a, b Reason) Reason {
	if a == "" || b == "" {
		return cmp.Or(a, b)
	}
	if cmp.Or(standard[b].Class.Severity()-standard[a].Class.Severity(), cmp.Compare(a, b)) > 0 {
		return b
	}
	return a
}

// recognise judges one link of a chain, given the reason of what it wraps.
//
//nolint:errorlint // find does the unwrapping
func recognise(err error, inner Reason) Reason {
	if _, ok := err.(*net.DNSError); ok && inner != Canceled {
		return DNSLookupFailed
	}
	if inner != "" {
		return inner
	}
	switch e := err.(type) {
	case interface{ Status() metav1.Status }:
		return ofStatus(e.Status())
	case *tls.CertificateVerificationError, x509.UnknownAuthorityError, x509.HostnameError,
		x509.CertificateInvalidError, x509.SystemRootsError, *x509.UnknownAuthorityError,
		*x509.HostnameError, *x509.CertificateInvalidError:
		return CertificateInvalid
	case tls.RecordHeaderError, tls.AlertError:
		return TLSHandshakeFailed
	case syscall.Errno:
		return ofErrno(e)
	case *net.OpError:
		return ofOperation(e)
	case *url.Error:
		if e.Err == io.EOF || e.Err == io.ErrUnexpectedEOF {
			return Unreachable
		}
	case interface{ Timeout() bool }:
		if e.Timeout() {
			return Timeout
		}
	}
	switch err {
	case context.Canceled:
		return Canceled
	case http.ErrSchemeMismatch:
		return TLSHandshakeFailed
	}
	if is, ok := err.(interface{ Is(error) bool }); ok && is.Is(context.Canceled) {
		return Canceled // net's own "operation was canceled"
	}
	return ""
}

func ofErrno(errno syscall.Errno) Reason {
	const windowsRefused = 10061
	switch errno {
	case syscall.ECONNREFUSED, windowsRefused:
		return ConnectionRefused
	case syscall.ETIMEDOUT:
		return Timeout
	case syscall.ECONNRESET, syscall.ECONNABORTED, syscall.EHOSTUNREACH, syscall.ENETUNREACH:
		return Unreachable
	default:
		return ""
	}
}

func ofOperation(e *net.OpError) Reason {
	switch {
	case e.Op != "remote error" && e.Op != "local error": // crypto/tls reports its alerts so
		return Unreachable
	case e.Err != nil && strings.Contains(e.Err.Error(), "certificate"):
		return CertificateInvalid
	default:
		return TLSHandshakeFailed
	}
}

func ofStatus(s metav1.Status) Reason {
	is := func(reason metav1.StatusReason, code int32) bool { return s.Reason == reason || s.Code == code }
	switch {
	case strings.Contains(s.Message, "failed calling webhook"):
		return WebhookFailed
	case s.Reason == metav1.StatusReasonAlreadyExists:
		return AlreadyExists
	case is(metav1.StatusReasonNotFound, http.StatusNotFound):
		return NotFound
	case is(metav1.StatusReasonConflict, http.StatusConflict), is(metav1.StatusReasonExpired, http.StatusGone):
		return Conflict
	case is(metav1.StatusReasonUnauthorized, http.StatusUnauthorized):
		return Unauthorized
	case is(metav1.StatusReasonForbidden, http.StatusForbidden):
		if strings.Contains(s.Message, "exceeded quota") {
			return QuotaExceeded
		}
		return Forbidden
	case is(metav1.StatusReasonTooManyRequests, http.StatusTooManyRequests):
		return Throttled
	case is(metav1.StatusReasonTimeout, http.StatusGatewayTimeout), is(metav1.StatusReasonServerTimeout, http.StatusRequestTimeout):
		return Timeout
	case s.Code >= 500, s.Reason == metav1.StatusReasonInternalError, s.Reason == metav1.StatusReasonServiceUnavailable:
		return ServerError
	case s.Code >= 400, s.Reason == metav1.StatusReasonInvalid, s.Reason == metav1.StatusReasonBadRequest:
		return Invalid
	default:
		return ""
	}
}
