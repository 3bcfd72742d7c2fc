package publish

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/condkit/condkit/reasons"
)

// jsonBody is a patch that is encoded when it is sent.
type jsonBody struct {
	kind types.PatchType
	body any
}

func (b jsonBody) Type() types.PatchType              { return b.kind }
func (b jsonBody) Data(client.Object) ([]byte, error) { return json.Marshal(b.body) }

var errCannotApply = errors.New("server-side apply would not be safe")

func (c *call[T]) writeStatus(ctx context.Context, p *plan) error {
	version := c.base.GetResourceVersion()
	if c.refused == version {
		return errors.New("the server cannot apply a patch to the status that it has just returned")
	}
	err := errCannotApply
	if c.options.ServerSideApply && c.ownConditionsOnly(p) {
		err = c.apply(ctx, p)
	}
	if errors.Is(err, errCannotApply) {
		kind, body := c.statusPatch(p)
		err = c.patchStatus(ctx, jsonBody{kind, body})
	}
	switch {
	case err == nil && len(p.result.Transitions) > 0 && len(c.types.ownIn(c.base)) == 0:
		return reasons.Invalid.Errorf("the server dropped status.conditions; add it to the schema of %s", c.groupResource())
	case err == nil:
		c.stored(ctx, p, p.changes)
		return nil
	case failedTest(err):
		if p.exact {
			c.refused = version
		}
		return retryError{apierrors.NewConflict(c.groupResource(), c.key.Name, errors.New("another writer changed the conditions"))}
	case mayHaveLanded(err):
		c.unsure = p
	}
	return c.explain(ctx, err, "patch", "/status")
}

func (c *call[T]) patchStatus(ctx context.Context, patch client.Patch, options ...client.SubResourcePatchOption) error {
	if c.options.FieldManager != "" {
		options = append(options, client.FieldOwner(c.options.FieldManager))
	}
	answer := c.blank()
	if err := c.client.Status().Patch(ctx, answer, patch, options...); err != nil {
		return err
	}
	c.base, c.raw = answer, nil
	return nil
}

// apply forces only once it knows that the list is a map: on an atomic one, force erases other writers' entries.
func (c *call[T]) apply(ctx context.Context, p *plan) error {
	patch := jsonBody{types.ApplyPatchType, c.applyBody(p)}
	err := c.patchStatus(ctx, patch)
	contested := apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
	switch {
	case err != nil && strings.Contains(err.Error(), "field not declared in schema"):
		return errCannotApply
	case !contested:
		return err
	}
	for _, cause := range causesOf(err) {
		if cause.Field == ".status.conditions" {
			return errCannotApply
		}
	}
	return c.patchStatus(ctx, patch, client.ForceOwnership)
}

// stored follows a status write that is known to have succeeded. c.base holds
// its outcome, and answered are the changes that it is the server's direct answer to.
func (c *call[T]) stored(ctx context.Context, p *plan, answered []operation) {
	c.unsure = nil
	c.result.Changed = true
	c.result.Transitions = append(c.result.Transitions, p.result.Transitions...)
	answer, _ := toObject(c.base)
	p.after = answer["status"]
	if pruned := c.recent.wrote(c.base, answered, p.after); len(pruned) > 0 {
		log.FromContext(ctx).Info("The server dropped status fields; add them to the CRD's schema", "fields", pruned)
	}
	c.announce(ctx, p.result.Transitions)
}

// writeMetadata follows the status write, so that an annotation never names a
// writer that failed. A CRD's /status would drop labels and annotations.
func (c *call[T]) writeMetadata(ctx context.Context, changes object) error {
	if len(changes) == 0 {
		return nil
	}
	metadata := maps.Clone(changes)
	metadata["resourceVersion"] = c.base.GetResourceVersion()
	var options []client.PatchOption
	if c.options.FieldManager != "" {
		options = append(options, client.FieldOwner(c.options.FieldManager))
	}
	answer := c.blank()
	if err := c.client.Patch(ctx, answer, jsonBody{types.MergePatchType, object{"metadata": metadata}}, options...); err != nil {
		return fmt.Errorf("writing labels and annotations: %w", c.explain(ctx, err, "patch", ""))
	}
	c.base, c.raw, c.result.Changed = answer, nil, true
	c.recent.wrote(answer, nil, nil)
	return nil
}
