package send

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/condkit/condkit/reasons"
)

// retryError is worth another attempt.
type retryError struct{ error }

func (e retryError) Unwrap() error { return e.error }

// goneError says that the object which was observed no longer exists.
type goneError struct{ error }

func (e goneError) Unwrap() error { return e.error }

// IsGone reports whether a write failed because its object was deleted, or deleted and created again.
func IsGone(err error) bool { return err != nil && errors.As(err, new(goneError)) }

// refusedError says that the server will not store this status, however often it is sent.
type refusedError struct{ error }

func (e refusedError) Unwrap() error { return e.error }

// IsRefused reports whether a write failed because the server objects to the status.
func IsRefused(err error) bool { return err != nil && errors.As(err, new(refusedError)) }

// explain decides what becomes of a failed request: a retry, or an error that names the cure.
// Throttling is not retried, since client-go has done that already.
func (w *Write) explain(ctx context.Context, err error, verb, subresource string) error {
	switch {
	case ctx.Err() != nil:
		return err
	case apierrors.IsNotFound(err):
		return w.explainNotFound(ctx, err, subresource)
	case lacksPermission(err):
		return refusedError{fmt.Errorf("%w; grant it with +kubebuilder:rbac:groups=%q,resources=%s%s,verbs=%s",
			err, w.Kind.Group, w.resource(), subresource, verb)}
	case tooLarge(err):
		return fmt.Errorf("the object would pass the server's size limit of about 1.5 MiB; shorten its messages or move data out of it: %w", err)
	case apierrors.IsConflict(err), isBrokenConnection(err):
		w.Stale = true
		return retryError{err}
	default:
		return err
	}
}

// explainNotFound looks at the object: a missing status subresource gives the same answer as a missing object.
func (w *Write) explainNotFound(ctx context.Context, err error, subresource string) error {
	if subresource == "" {
		return goneError{err}
	}
	w.Stale = true
	if err := w.readIfStale(ctx); err != nil {
		return err
	}
	return refusedError{reasons.Invalid.Errorf("the object exists, but %s has no status subresource; "+
		"mark the type with +kubebuilder:subresource:status and apply its CRD again (on a fake client, use WithStatusSubresource)", w.groupResource())}
}

func lacksPermission(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), " cannot ") &&
		strings.Contains(err.Error(), " resource ")
}

func tooLarge(err error) bool {
	return apierrors.IsRequestEntityTooLargeError(err) || strings.Contains(err.Error(), "request is too large") ||
		strings.Contains(err.Error(), "message larger than max")
}

// isRefusal reports whether the server objects to something in the request, so that a smaller one may pass.
func isRefusal(err error) bool {
	denied := apierrors.IsForbidden(err) && !lacksPermission(err)
	return denied || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || tooLarge(err)
}

// isBrokenConnection reports whether no answer came, which leaves open whether the request took effect.
func isBrokenConnection(err error) bool {
	if errors.As(err, new(apierrors.APIStatus)) {
		return false
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || utilnet.IsProbableEOF(err) ||
		utilnet.IsConnectionReset(err) || utilnet.IsConnectionRefused(err) || utilnet.IsHTTP2ConnectionLost(err)
}

// failedTest tells a JSON patch that did not apply from an object that is not valid.
// Both are 422, but only the second names a field or a webhook.
// The fake client passes on the patch library's own error.
func failedTest(err error) bool {
	said := err.Error()
	if !errors.As(err, new(apierrors.APIStatus)) {
		return strings.Contains(said, "test failed") || strings.Contains(said, "operation does not apply") ||
			strings.Contains(said, "nonexistent key")
	}
	if !apierrors.IsInvalid(err) || strings.Contains(said, "denied") {
		return false
	}
	for _, cause := range causesOf(err) {
		if cause.Field != "" {
			return false
		}
	}
	return !strings.Contains(said, " is invalid")
}

func lacksField(err error) bool {
	return slices.ContainsFunc(causesOf(err), func(c metav1.StatusCause) bool {
		return c.Type == metav1.CauseTypeFieldValueRequired
	})
}

func causesOf(err error) []metav1.StatusCause {
	var status apierrors.APIStatus
	if !errors.As(err, &status) || status.Status().Details == nil {
		return nil
	}
	return status.Status().Details.Causes
}

func (w *Write) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: w.Kind.Group, Resource: w.resource()}
}

func (w *Write) resource() string {
	if mapping, err := w.sender.Client.RESTMapper().RESTMapping(w.Kind.GroupKind(), w.Kind.Version); err == nil {
		return mapping.Resource.Resource
	}
	plural, _ := meta.UnsafeGuessKindToResource(w.Kind)
	return plural.Resource
}

// Conflict returns the API server's error for a write that has lost to another.
func (w *Write) Conflict(cause error) error {
	return apierrors.NewConflict(w.groupResource(), w.Key.Name, cause)
}
