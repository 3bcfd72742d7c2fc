package fakeapi_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
)

// refusal returns the answer to a ConfigMap with a generated name and a bad key.
func (p *player) refusal(t *testing.T) string {
	name := metav1.ObjectMeta{Namespace: p.namespace, GenerateName: "web-"}
	err := p.Create(p.ctx, &corev1.ConfigMap{ObjectMeta: name, Data: map[string]string{"a b": "x"}})
	require.Error(t, err)
	return err.Error()
}

func TestRefusalNamesAGeneratedNameAsTheRealServerDoes(t *testing.T) {
	generated := regexp.MustCompile(`^ConfigMap "web-[bcdfghjklmnpqrstvwxz2456789]{5}" is invalid`)
	alike(t, func(p *player) {
		first, second, third := p.refusal(t), p.refusal(t), p.refusal(t)
		p.note("named, and anew", nil, generated.MatchString(first), first != second || second != third)
	})
}

func TestRefusedNamesAreTheSameInEachRunAndChangeNoOther(t *testing.T) {
	p := &player{Client: newClient(t, scheme.Scheme), ctx: t.Context(), namespace: "demo"}
	assert.Contains(t, p.refusal(t), `"web-99vkq"`)
	sound := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "demo", GenerateName: "web-"}}
	require.NoError(t, p.Create(p.ctx, sound))
	assert.Equal(t, "web-00000", sound.Name)
}
