package peers

import (
	"context"
	"encoding/json"
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// inMemory is a client and server of one Widget, for work that would take the real server too long.
// It applies status patches, and checks no schema.
type inMemory struct {
	client.Client

	scheme  *runtime.Scheme
	stored  *Widget
	version int
	writes  int
}

func newInMemory(w *Widget) *inMemory {
	c := &inMemory{scheme: addWidget(runtime.NewScheme())}
	c.create(w)
	return c
}

// create stores a copy of w in place of the last Widget.
func (c *inMemory) create(w *Widget) {
	w.ResourceVersion = c.nextVersion()
	c.stored = w.DeepCopy()
}

func (c *inMemory) nextVersion() string {
	c.version++
	return strconv.Itoa(c.version)
}

func (c *inMemory) Scheme() *runtime.Scheme          { return c.scheme }
func (c *inMemory) Status() client.SubResourceWriter { return inMemoryStatus{server: c} }

func (c *inMemory) GroupVersionKindFor(obj runtime.Object) (schema.GroupVersionKind, error) {
	return apiutil.GVKForObject(obj, c.scheme)
}

func (c *inMemory) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	if w, typed := obj.(*Widget); typed {
		*w = *c.stored.DeepCopy()
		return nil
	}
	return c.scheme.Convert(c.stored, obj, nil)
}

// takeWrites returns the number of writes since the last call.
func (c *inMemory) takeWrites() int {
	writes := c.writes
	c.writes = 0
	return writes
}

type inMemoryStatus struct {
	client.SubResourceWriter

	server *inMemory
}

func (s inMemoryStatus) Patch(ctx context.Context, obj client.Object, patch client.Patch, _ ...client.SubResourcePatchOption) error {
	data, err := patch.Data(obj)
	if err != nil {
		return err
	}
	before, err := json.Marshal(s.server.stored)
	if err != nil {
		return err
	}
	after, err := patched(before, patch.Type(), data)
	if err != nil {
		return err
	}
	var w Widget
	if err := json.Unmarshal(after, &w); err != nil {
		return err
	}
	s.server.stored.Status, s.server.stored.ResourceVersion = w.Status, s.server.nextVersion()
	s.server.writes++
	return s.server.Get(ctx, client.ObjectKeyFromObject(obj), obj)
}

func patched(document []byte, patchType types.PatchType, patch []byte) ([]byte, error) {
	if patchType == types.MergePatchType {
		return jsonpatch.MergePatch(document, patch)
	}
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil {
		return nil, err
	}
	return operations.Apply(document)
}
