package fakeapi_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/condkit/condkit/internal/sim/fakeapi"
)

const claimTemplates = `volumeClaimTemplates: [{metadata: {name: data, labels: {tier: fast}, annotations: {c: d}}, ` +
	`spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`

// claims describes what the StatefulSet controller decides about claims, and which pods mount them.
func (p *player) claims() (lines []string) {
	claims, pods := &corev1.PersistentVolumeClaimList{}, &corev1.PodList{}
	_ = p.List(p.ctx, claims, client.InNamespace(p.namespace)) // an error shows as a difference
	_ = p.List(p.ctx, pods, client.InNamespace(p.namespace))
	for _, c := range claims.Items {
		line := fmt.Sprintf("%s %v %v %v", c.Name, c.Labels, c.Annotations, c.Spec.Resources.Requests.Storage())
		for _, owner := range c.OwnerReferences {
			line += ", owned by " + owner.Kind
		}
		for _, pod := range pods.Items {
			if slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
				return v.Name == "data" && v.PersistentVolumeClaim.ClaimName == c.Name
			}) {
				line += ", in " + pod.Name
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func rolledOutSet(t *testing.T, spec string) (*player, *appsv1.StatefulSet) {
	p := &player{Client: newClient(t, scheme.Scheme), ctx: t.Context(), namespace: "demo"}
	set := &appsv1.StatefulSet{ObjectMeta: p.named("db")}
	require.NoError(t, yaml.Unmarshal([]byte("{replicas: 2, "+template+", "+spec+"}"), &set.Spec))
	require.NoError(t, p.Create(p.ctx, set))
	fakeapi.ServerOf(p.Client).RollOut()
	return p, set
}

func TestClaimsFollowTheirStatefulSet(t *testing.T) {
	p, set := rolledOutSet(t, claimTemplates)
	patch := func(obj client.Object, spec string) {
		require.NoError(t, p.Patch(p.ctx, obj, client.RawPatch(types.MergePatchType, []byte(`{"spec":{`+spec+`}}`))))
		fakeapi.ServerOf(p.Client).RollOut()
	}
	const first, second = "data-db-0 map[a:b tier:fast] map[c:d] 1Gi", "data-db-1 map[a:b tier:fast] map[c:d] 1Gi"
	require.Equal(t, []string{first + ", in db-0", second + ", in db-1"}, p.claims())
	patch(set, `"replicas":1`)
	assert.Equal(t, []string{first + ", in db-0", second}, p.claims())
	patch(set, `"replicas":2,"persistentVolumeClaimRetentionPolicy":{"whenScaled":"Delete","whenDeleted":"Delete"}`)
	patch(set, `"replicas":1`)
	assert.Equal(t, []string{first + ", owned by StatefulSet, in db-0"}, p.claims())
	patch(set, `"persistentVolumeClaimRetentionPolicy":{"whenDeleted":"Retain"}`)
	assert.Equal(t, []string{first + ", in db-0"}, p.claims())

	claim := &corev1.PersistentVolumeClaim{ObjectMeta: p.named("data-db-0")}
	patch(claim, `"resources":{"requests":{"storage":"2Gi"}}`)
	require.NoError(t, p.Get(p.ctx, client.ObjectKeyFromObject(claim), claim))
	assert.Equal(t, "Bound 2Gi", fmt.Sprint(claim.Status.Phase, " ", claim.Status.Capacity.Storage()))

	// A clean-up may delete the claims first, and must not see them come back.
	require.NoError(t, p.Delete(p.ctx, claim))
	patch(set, `"minReadySeconds":1`)
	assert.Empty(t, p.claims())
	require.NoError(t, p.Delete(p.ctx, &corev1.Pod{ObjectMeta: p.named("db-0")}))
	fakeapi.ServerOf(p.Client).RollOut()
	assert.Equal(t, []string{first + ", in db-0"}, p.claims())
}

// Generated names reach users' golden files.
func TestClaimsChangeNoGeneratedName(t *testing.T) {
	nextName := func(spec string) string {
		p, _ := rolledOutSet(t, spec)
		next := &corev1.ConfigMap{ObjectMeta: p.named("")}
		next.GenerateName = "web-"
		require.NoError(t, p.Create(p.ctx, next))
		return next.Name
	}
	assert.Equal(t, nextName(""), nextName(claimTemplates))
}

func TestClaimsHaveTheOwnersOfTheirTemplate(t *testing.T) {
	p, set := rolledOutSet(t, "minReadySeconds: 0")
	require.NoError(t, yaml.Unmarshal([]byte(claimTemplates), &set.Spec))
	owner := metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))
	set.Spec.VolumeClaimTemplates[0].OwnerReferences = []metav1.OwnerReference{*owner}
	require.NoError(t, p.Create(p.ctx, &appsv1.StatefulSet{ObjectMeta: p.named("web"), Spec: set.Spec}))
	fakeapi.ServerOf(p.Client).RollOut()
	assert.Contains(t, strings.Join(p.claims(), "\n"), "owned by StatefulSet")
}

func TestPodsOfAWorkloadCanBeLabelled(t *testing.T) {
	p, _ := rolledOutSet(t, claimTemplates)
	role := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"role":"primary"}}}`))
	assert.NoError(t, p.Patch(p.ctx, &corev1.Pod{ObjectMeta: p.named("db-0")}, role))
}
