package reasons

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql/driver"
	"io"
	"net"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"syscall"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/diagnose/errtree"
	"github.com/condkit/condkit/internal/diagnose/refusal"
)

// Of returns the reason for err: the outermost one that it carries, else the
// one that it recognises. It knows the errors of the Kubernetes API and its
// clients, of the network, TLS and contexts, of gRPC, and of any client that keeps an
// HTTP status, an error code or an SQL state. Of an error with only its text, it knows an
// HTTP status, a refused sign-in and the API server's refusals.
// Nil gives AsExpected, and any other error ReconcileError.
//
// controller-runtime's TerminalError gives the reason [TerminalError], unless it
// wraps a terminal reason or one of your own.
//
// Of joined or aggregated errors the worst class wins. Among failures, a standard
// reason goes before ReconcileError, and that before one of your own. Then the first name wins.
func Of(err error) Reason {
	if errtree.IsNil(err) {
		return AsExpected
	}
	budget := errtree.MaxErrors
	return cmp.Or(find(err, &budget, 0), ReconcileError)
}

// find returns "" for an error of no known kind.
func find(err error, budget *int, depth int) Reason {
	*budget--
	if *budget < 0 || depth > errtree.MaxDepth || errtree.IsNil(err) {
		return ""
	}
	if c, ok := err.(*carrier); ok && c.reason != "" { //nolint:errorlint // one link at a time
		return c.reason
	}
	var inner Reason
	wrapped, joined := errtree.Children(err)
	if joined == nil {
		joined = failedGroups(err)
	}
	if wrapped != nil {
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
	reason := recognise(err, inner)
	if innermost := wrapped == nil && len(joined) == 0; reason == "" && innermost {
		return Reason(refusal.OfWords(err.Error()))
	}
	return reason
}

func worse(a, b Reason) Reason {
	if a == "" || b == "" {
		return cmp.Or(a, b)
	}
	if cmp.Or(standard[b].Class.Severity()-standard[a].Class.Severity(), certainty(b)-certainty(a), cmp.Compare(a, b)) > 0 {
		return b
	}
	return a
}

// certainty ranks reasons of one class. A reason with no entry comes last, because
// the user's vocabulary may call it a wait, and it would then hide the others.
func certainty(r Reason) int {
	switch _, known := standard[r]; {
	case !known:
		return 0
	case r == ReconcileError:
		return 1
	default:
		return 2
	}
}

// recognise judges one link of a chain, given the reason of what it wraps.
//
//nolint:errorlint // find does the unwrapping
func recognise(err error, inner Reason) Reason {
	if _, ok := err.(*net.DNSError); ok && inner != Canceled {
		return DNSLookupFailed
	}
	if inner != Canceled && lacksAWSCredentials(err) {
		return Unauthorized
	}
	switch reflect.TypeOf(err).String() { // by name, since their packages are too heavy to import
	case "*reconcile.terminalError":
		return terminal(inner)
	case "*meta.NoKindMatchError", "*meta.NoResourceMatchError":
		return NotFound
	case "*discovery.ErrGroupDiscoveryFailed", "*apiutil.ErrResourceDiscoveryFailed":
		return cmp.Or(inner, ServerError) // such as an aggregated API that is down
	case "*controllerutil.AlreadyOwnedError":
		return AlreadyExists
	case "wait.errInterrupted":
		return cmp.Or(inner, Timeout)
	case "*fmt.wrapError", "*fmt.wrapErrors":
		if inner == "" { // as in fmt.Errorf("%w: %v", sentinel, cause)
			return Reason(refusal.OfQuotedStatus(err.Error()))
		}
	case "*textproto.Error":
		return "" // its Code is SMTP's or FTP's, and no HTTP status
	case "*azidentity.AuthenticationFailedError":
		return ofAzureSignIn(err.Error())
	case "*azidentity.credentialUnavailableError":
		return Unauthorized
	}
	// Google's error goes first, because it wraps a coarser gRPC form of itself.
	if r := cmp.Or(ofGoogle(err), inner); r != "" {
		return r
	}
	return cmp.Or(ofStandard(err), ofGRPC(err), ofClient(err))
}

// terminal returns the reason for controller-runtime's TerminalError.
// A reason of the user's own stays, because only their vocabulary can grade it.
func terminal(inner Reason) Reason {
	entry, known := standard[inner]
	own := inner != "" && !known
	if own || entry.Class == Terminal {
		return inner
	}
	return TerminalError
}

// ofStandard reads the errors of the Kubernetes API and of Go's standard library.
//
//nolint:errorlint // find does the unwrapping
func ofStandard(err error) Reason {
	switch e := err.(type) {
	case interface{ Status() metav1.Status }:
		return Reason(refusal.OfAPIStatus(e.Status()))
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
	case driver.ErrBadConn:
		return Unreachable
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
