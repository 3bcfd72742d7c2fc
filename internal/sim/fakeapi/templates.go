package fakeapi

import (
	"fmt"
	"hash/crc32"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/condkit/condkit/internal/object/jsontree"
)

// templates holds the pod template of each workload as its clients wrote it, without what the server filled in.
// Pods are named after that. Their names reach users' golden files, so they must not change with the defaults.
type templates map[types.UID]any

func templateOf(obj *unstructured.Unstructured) any { return at(obj, "spec", "template") }

// note records a write. sent is the template in the request, and before is nil for a new workload.
func (t templates) note(sent any, before, after *unstructured.Unstructured) {
	switch uid := after.GetUID(); {
	case !isWorkload(keyOf(after)):
	case before == nil:
		t[uid] = sent
	case !jsontree.Equal(templateOf(before), templateOf(after)):
		t[uid] = withoutEchoes(sent, templateOf(before), t[uid])
	}
}

// revision names the template of a workload.
func (t templates) revision(uid types.UID) string {
	data, _ := json.Marshal([]any{uid, t[uid]}) // what was decoded can be encoded
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE(data))
}

// withoutEchoes returns sent without the values that a client has only read and sent back:
// those that are in stored, and that no client has written.
func withoutEchoes(sent, stored, written any) any {
	switch sent := sent.(type) {
	case object:
		own := object{}
		for name, value := range sent {
			wasStored, wasWritten := jsontree.AsObject(stored)[name], jsontree.AsObject(written)[name]
			if wasWritten != nil || !jsontree.Equal(value, wasStored) {
				own[name] = withoutEchoes(value, wasStored, wasWritten)
			}
		}
		return own
	case []any:
		own := make([]any, len(sent))
		for i, entry := range sent {
			wasStored, wasWritten := jsontree.At(jsontree.AsList(stored), i), jsontree.At(jsontree.AsList(written), i)
			own[i] = withoutEchoes(entry, wasStored, wasWritten)
		}
		return own
	}
	return sent
}
