package valid_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/condkit/condkit/internal/object/valid"
)

func TestBuiltInGroupsAreClientGos(t *testing.T) {
	for _, gv := range scheme.Scheme.PrioritizedVersionsAllGroups() {
		assert.True(t, valid.IsBuiltIn(gv.Group), gv.Group)
	}
	for _, group := range []string{"example.com", "gateway.networking.k8s.io", "snapshot.storage.k8s.io", "rbac.authorization"} {
		assert.False(t, valid.IsBuiltIn(group), group)
	}
}
