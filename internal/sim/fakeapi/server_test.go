package fakeapi_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/clock"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/condkit/condkit/examples/operator/api/v1"
	"github.com/condkit/condkit/internal/sim/fakeapi"
)

func newClient(t *testing.T, s *runtime.Scheme) client.Client {
	c, err := fakeapi.New(fakeapi.NewKinds(s), clock.RealClock{}).Client(nil)
	require.NoError(t, err)
	return c
}

func TestAnswersAsTheRealServerDoes(t *testing.T) {
	server := realServer(t)
	require.NoError(t, v1.AddToScheme(server.Scheme))
	name := metav1.ObjectMeta{Namespace: server.Namespace(t), Name: "web"}
	for _, play := range []func(context.Context, client.Client, metav1.ObjectMeta) []string{playSite, playSecrets} {
		assert.Equal(t, play(t.Context(), server.Client, name), play(t.Context(), newClient(t, server.Scheme), name))
	}
}

// playSite takes a custom resource through its life, and returns each answer with what was then stored.
func playSite(ctx context.Context, c client.Client, name metav1.ObjectMeta) (log []string) {
	site := &v1.Site{}
	note := func(step string, err error) {
		before := site.ResourceVersion
		site = &v1.Site{ObjectMeta: name}
		gone := c.Get(ctx, client.ObjectKeyFromObject(site), site) != nil
		var conditionTypes []string
		for _, condition := range site.Status.Conditions {
			conditionTypes = append(conditionTypes, condition.Type)
		}
		log = append(
			log,
			fmt.Sprintf(
				"%s: %v %q, gone %v, wrote %v, generation %d, UID %v, created %v, deleting %v, %v %v port %d host %q %v",
				step,
				err != nil,
				apierrors.ReasonForError(err),
				gone,
				before != site.ResourceVersion,
				site.Generation,
				site.UID != "",
				!site.CreationTimestamp.IsZero(),
				site.DeletionTimestamp != nil,
				site.Labels,
				site.Finalizers,
				site.Spec.Port,
				site.Status.Host,
				conditionTypes,
			),
		)
	}
	with := func(edit func(*v1.Site)) *v1.Site {
		edited := site.DeepCopy()
		edit(edited)
		return edited
	}
	patch := func(kind types.PatchType, body string) client.Patch { return client.RawPatch(kind, []byte(body)) }
	apply := func(manager, conditionType string) error {
		body := fmt.Sprintf(`{apiVersion: demo.example.com/v1, kind: Site, metadata: {name: web}, status: {conditions: [
			{type: %s, status: "True", reason: Fine, message: "", lastTransitionTime: "2025-01-01T00:00:00Z"}]}}`, conditionType)
		return c.Status().
			Patch(ctx, site.DeepCopy(), patch(types.ApplyPatchType, body), client.FieldOwner(manager), client.ForceOwnership)
	}
	fresh := &v1.Site{ObjectMeta: name, Spec: v1.SiteSpec{Port: 1}, Status: v1.SiteStatus{Host: "dropped"}}

	note(
		"update nothing",
		c.Update(ctx, &v1.Site{ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name, ResourceVersion: "1"}}),
	)
	note("dry run", c.Create(ctx, fresh.DeepCopy(), client.DryRunAll))
	note("create", c.Create(ctx, fresh.DeepCopy()))
	note("create again", c.Create(ctx, fresh.DeepCopy()))
	note("no-op", c.Update(ctx, site.DeepCopy()))
	note("no version", c.Update(ctx, fresh.DeepCopy()))
	stale := site.DeepCopy()
	note("spec", c.Update(ctx, with(func(s *v1.Site) { s.Spec.Port, s.Status.Host = 2, "dropped" })))
	note("stale", c.Status().Update(ctx, stale))
	note(
		"labels",
		c.Update(ctx, with(func(s *v1.Site) { s.Labels, s.Finalizers = map[string]string{"a": "b"}, []string{"example.com/a"} })),
	)
	note("status", c.Status().Update(ctx, with(func(s *v1.Site) { s.Spec.Port, s.Labels, s.Status.Host = 3, nil, "a" })))
	note("no-op status", c.Status().Update(ctx, site.DeepCopy()))
	note("merge patch", c.Status().Patch(ctx, site.DeepCopy(), patch(types.MergePatchType, `{"status":{"host":"b"}}`)))
	note("locked patch", c.Patch(ctx, site.DeepCopy(), patch(types.MergePatchType, `{"metadata":{"resourceVersion":"1"}}`)))
	note("wrong type", c.Status().Patch(ctx, site.DeepCopy(), patch(types.MergePatchType, `{"status":{"host":1}}`)))
	note(
		"failed test",
		c.Status().Patch(ctx, site.DeepCopy(), patch(types.JSONPatchType, `[{"op":"test","path":"/status/host","value":"a"}]`)),
	)
	note(
		"JSON patch",
		c.Status().
			Patch(ctx, site.DeepCopy(), patch(types.JSONPatchType, `[{"op":"replace","path":"/status/host","value":"c"}]`)),
	)
	note("strategic patch", c.Patch(ctx, site.DeepCopy(), patch(types.StrategicMergePatchType, `{}`)))
	note("apply", apply("one", "A"))
	note("apply as another", apply("two", "B"))
	note("no-op apply", apply("two", "B"))
	note("apply less", apply("two", "C"))
	note("delete another", c.Delete(ctx, site.DeepCopy(), client.Preconditions(*metav1.NewUIDPreconditions("other"))))
	note("delete", c.Delete(ctx, site.DeepCopy()))
	note("late finalizer", c.Update(ctx, with(func(s *v1.Site) { s.Finalizers = append(s.Finalizers, "example.com/b") })))
	note("finalize", c.Update(ctx, with(func(s *v1.Site) { s.Finalizers = nil })))
	return log
}

// playSecrets does the same for a built-in kind, and reads it in each form.
func playSecrets(ctx context.Context, c client.Client, name metav1.ObjectMeta) (log []string) {
	note := func(step string, err error, values ...any) {
		log = append(log, fmt.Sprintf("%s: %v %q %v", step, err != nil, apierrors.ReasonForError(err), values))
	}
	in := client.InNamespace(name.Namespace)
	secret := &corev1.Secret{ObjectMeta: name, StringData: map[string]string{"a": "b"}}
	note("create", c.Create(ctx, secret))
	note("stored", c.Get(ctx, client.ObjectKeyFromObject(secret), secret))
	note("data", nil, secret.Data, secret.StringData)
	note("status", c.Status().Update(ctx, secret.DeepCopy()))
	note(
		"strategic patch",
		c.Patch(ctx, secret, client.RawPatch(types.StrategicMergePatchType, []byte(`{"metadata":{"labels":{"x":"y"}}}`))),
	)
	for range 2 {
		note(
			"generate a name",
			c.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, GenerateName: "web-"}}),
		)
	}

	typed, partial, loose := &corev1.SecretList{}, &metav1.PartialObjectMetadataList{}, &unstructured.UnstructuredList{}
	partial.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	loose.SetGroupVersionKind(partial.GroupVersionKind())
	note("by label", c.List(ctx, typed, in, client.MatchingLabels{"x": "y"}))
	note("by field", c.List(ctx, loose, in, client.MatchingFields{"metadata.name": "web"}))
	note("metadata", c.List(ctx, partial, in))
	note("found", nil, len(typed.Items), len(loose.Items), len(partial.Items))
	note("delete all", c.DeleteAllOf(ctx, &corev1.Secret{}, in, client.MatchingLabels{"x": "y"}))
	note("list", c.List(ctx, typed, in))
	note("left", nil, len(typed.Items), secret.Generation)
	return log
}

func TestReadsAsAManagersClientDoes(t *testing.T) {
	c := newClient(t, scheme.Scheme)
	for _, node := range []string{"a", "b"} {
		require.NoError(
			t,
			c.Create(
				t.Context(),
				&corev1.Pod{
					ObjectMeta: metav1.ObjectMeta{Namespace: "demo", Name: "on-" + node},
					Spec:       corev1.PodSpec{NodeName: node},
				},
			),
		)
	}
	require.NoError(t, c.(client.FieldIndexer).IndexField(t.Context(), &corev1.Pod{}, "node", func(pod client.Object) []string {
		return []string{pod.(*corev1.Pod).Spec.NodeName}
	}))
	for _, field := range []string{"node", ".spec.nodeName"} {
		pods := &corev1.PodList{}
		require.NoError(t, c.List(t.Context(), pods, client.MatchingFields{field: "b"}))
		require.Len(t, pods.Items, 1)
		assert.Equal(t, "Pod on-b", pods.Items[0].Kind+" "+pods.Items[0].Name)
	}
}

func TestScopeIsLearntAfterAList(t *testing.T) {
	c := newClient(t, runtime.NewScheme())
	list, fleet := &unstructured.UnstructuredList{}, &unstructured.Unstructured{}
	list.SetGroupVersionKind(v1.GroupVersion.WithKind("FleetList"))
	fleet.SetGroupVersionKind(v1.GroupVersion.WithKind("Fleet"))
	fleet.SetName("all")
	require.NoError(t, c.List(t.Context(), list))
	require.NoError(t, c.Create(t.Context(), fleet))
	require.NoError(t, c.Status().Update(t.Context(), fleet))
}

// The oldest supported json-patch panics on this patch, and the newest takes it for a test against null.
func TestMalformedPatchDoesNotPanic(t *testing.T) {
	c, m := newClient(t, scheme.Scheme), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "demo", Name: "web"}}
	require.NoError(t, c.Create(t.Context(), m))
	patch := client.RawPatch(types.JSONPatchType, []byte(`[{"op":"test","path":"/data"}]`))
	assert.NotPanics(t, func() { _ = c.Patch(t.Context(), m, patch) })
}

// Nothing says who has written a test's own objects, and they may have faults that no server would take.
func TestGivenObjectsAreTakenAsTheyAre(t *testing.T) {
	now := time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)
	server := fakeapi.New(fakeapi.NewKinds(scheme.Scheme), clocktesting.NewFakePassiveClock(now))
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "demo", Name: "web"}, Type: corev1.SecretTypeTLS}
	secret.Data = map[string][]byte{"a": []byte("old")}
	_, err := server.Add(secret)
	require.NoError(t, err)
	c, err := server.Client(nil)
	require.NoError(t, err)
	apply := func(manager, data string) error {
		body := "{apiVersion: v1, kind: Secret, metadata: {name: web}, data: " + data + "}"
		return c.Patch(t.Context(), secret, client.RawPatch(types.ApplyPatchType, []byte(body)), client.FieldOwner(manager))
	}

	require.NoError(t, apply("one", "{a: bmV3}"))
	require.Len(t, secret.ManagedFields, 1)
	assert.Equal(t, "one", secret.ManagedFields[0].Manager)
	assert.Equal(t, now, secret.ManagedFields[0].Time.UTC())
	assert.True(t, apierrors.IsConflict(apply("two", "{a: b2xk}")))
	assert.True(t, apierrors.IsInvalid(apply("one", "{a/b: bmV3}")))
}

// Without its CRD, a list of conditions that repeats a type can only be atomic.
func TestConditionsThatRepeatATypeAreApplied(t *testing.T) {
	c, fleet := newClient(t, runtime.NewScheme()), &unstructured.Unstructured{}
	fleet.SetGroupVersionKind(v1.GroupVersion.WithKind("Fleet"))
	fleet.SetName("all")
	require.NoError(t, c.Create(t.Context(), fleet))
	const body = "{apiVersion: demo.example.com/v1, kind: Fleet, status: {conditions: [{type: A}, {type: A}, {}]}}"
	require.NoError(
		t,
		c.Status().Patch(t.Context(), fleet, client.RawPatch(types.ApplyPatchType, []byte(body)), client.FieldOwner("one")),
	)
	conditions, _, _ := unstructured.NestedSlice(fleet.Object, "status", "conditions")
	assert.Len(t, conditions, 3)
}
