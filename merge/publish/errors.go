package publish

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/condkit/condkit/reasons"
)

// retryError is worth another attempt.
type retryError struct{ error }

func (e retryError) Unwrap() error { return e.error }

// goneError says that the object which was observed no longer exists.
type goneError struct{ error }

func (e goneError) Unwrap() error { return e.error }

// explain decides what becomes of a failed request: a retry, or an error that names the cure.
func (c *call[T]) explain(ctx context.Context, err error, verb, subresource string) error {
	switch {
	case ctx.Err() != nil:
		return err
	case apierrors.IsNotFound(err):
		return c.explainNotFound(ctx, err, subresource)
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), "cannot "+verb):
		return fmt.Errorf("%w; grant it with +kubebuilder:rbac:groups=%q,resources=%s%s,verbs=%s", err, c.kind.Group, c.resource(), subresource, verb)
	case tooLarge(err):
		return fmt.Errorf("the object would pass the server's size limit of about 1.5 MiB; shorten its messages or move data out of it: %w", err)
	case apierrors.IsConflict(err), apierrors.IsTooManyRequests(err), mayHaveLanded(err):
		return retryError{err}
	default:
		return err
	}
}

// explainNotFound looks at the object: a missing status subresource gives the same answer as a missing object.
func (c *call[T]) explainNotFound(ctx context.Context, err error, subresource string) error {
	if subresource == "" {
		return goneError{err}
	}
	if err := c.refresh(ctx); err != nil {
		return err
	}
	return reasons.Invalid.Errorf("the object exists, but %s has no status subresource; "+
		"mark the type with +kubebuilder:subresource:status and apply its CRD again", c.groupResource())
}

func tooLarge(err error) bool {
	return apierrors.IsRequestEntityTooLargeError(err) || strings.Contains(err.Error(), "request is too large") ||
		strings.Contains(err.Error(), "message larger than max")
}

// mayHaveLanded reports whether err leaves open if the request took effect.
func mayHaveLanded(err error) bool {
	switch reasons.Of(err) {
	case reasons.ServerError, reasons.WebhookFailed, reasons.Timeout, reasons.ConnectionRefused, reasons.Unreachable, reasons.DNSLookupFailed:
		return true
	case reasons.ReconcileError:
		return !meta.IsNoMatchError(err)
	default:
		return false
	}
}

// failedTest tells a JSON patch that did not apply from an object that is not
// valid. Both are 422, but only the second names a field or a webhook.
func failedTest(err error) bool {
	if !apierrors.IsInvalid(err) || strings.Contains(err.Error(), "denied") {
		return false
	}
	for _, cause := range causesOf(err) {
		if cause.Field != "" {
			return false
		}
	}
	return !strings.Contains(err.Error(), " is invalid")
}

func causesOf(err error) []metav1.StatusCause {
	var status apierrors.APIStatus
	if !errors.As(err, &status) || status.Status().Details == nil {
		return nil
	}
	return status.Status().Details.Causes
}

func (c *call[T]) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: c.kind.Group, Resource: c.resource()}
}

func (c *call[T]) resource() string {
	if mapping, err := c.client.RESTMapper().RESTMapping(c.kind.GroupKind(), c.kind.Version); err == nil {
		return mapping.Resource.Resource
	}
	plural, _ := meta.UnsafeGuessKindToResource(c.kind)
	return plural.Resource
}
