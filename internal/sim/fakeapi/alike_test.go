package fakeapi_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/condkit/condkit/internal/sim/fakeapi"
	"github.com/condkit/condkit/internal/test/testenv"
)

var shared testenv.Shared

func TestMain(m *testing.M) { shared.Main(m) }

func realServer(t *testing.T) *testenv.Server {
	return shared.Get(t, "../../../examples/operator/config/crd")
}

// player makes requests, and notes the answers.
type player struct {
	client.Client
	ctx       context.Context
	namespace string
	log       []string
}

func (p *player) note(step string, err error, values ...any) {
	p.log = append(p.log, fmt.Sprintf("%s: %v %q %v", step, err != nil, apierrors.ReasonForError(err), values))
}

func (p *player) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: p.namespace, Name: name}
}

// alike plays the same requests against kube-apiserver and against the simulation.
func alike(t *testing.T, play func(*player)) {
	t.Helper()
	server := realServer(t)
	namespace := server.Namespace(t)
	want := &player{Client: server.Client, ctx: t.Context(), namespace: namespace}
	got := &player{Client: newClient(t, server.Scheme), ctx: t.Context(), namespace: namespace}
	play(want)
	play(got)
	assert.Equal(t, want.log, got.log)
}

func TestEveryBuiltInKindHasItsScope(t *testing.T) {
	lists, err := discovery.NewDiscoveryClientForConfigOrDie(realServer(t).Config).ServerPreferredResources()
	require.NoError(t, err)
	c, compared := newClient(t, realServer(t).Scheme), 0
	for _, list := range lists {
		for _, resource := range list.APIResources {
			obj := &unstructured.Unstructured{}
			obj.SetGroupVersionKind(schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind))
			if resource.Kind == "Site" {
				continue
			}
			namespaced, err := c.IsObjectNamespaced(obj)
			require.NoError(t, err)
			assert.Equal(t, resource.Namespaced, namespaced, resource.Kind)
			compared++
		}
	}
	assert.Greater(t, compared, 50)
}

const (
	podSpec  = `{containers: [{name: app, image: web}]}`
	template = `selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: ` + podSpec + `}`
	jobSpec  = `{template: {spec: {restartPolicy: Never, containers: [{name: app, image: web}]}}}`
)

// kinds holds an object of each kind, and a patch of its spec.
var kinds = [][3]string{
	{"v1 Service", `spec: {ports: [{port: 80}]}`, `{"spec":{"selector":{"a":"b"}}}`},
	{"v1 ConfigMap", ``, `{"data":{"a":"b"}}`},
	{"v1 Pod", `spec: ` + podSpec, `{"spec":{"activeDeadlineSeconds":5}}`},
	{"v1 Node", ``, `{"spec":{"unschedulable":true}}`},
	{"v1 ResourceQuota", ``, `{"spec":{"hard":{"cpu":"1"}}}`},
	{
		"v1 PersistentVolumeClaim",
		`spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`,
		`{"spec":{"volumeName":"a"}}`,
	},
	{"v1 PodTemplate", `template: {spec: ` + podSpec + `}`, `{"template":{"spec":{"hostname":"a"}}}`},
	{"apps/v1 Deployment", `spec: {` + template + `}`, `{"spec":{"replicas":2}}`},
	{"apps/v1 StatefulSet", `spec: {` + template + `}`, `{"spec":{"replicas":2}}`},
	{"apps/v1 DaemonSet", `spec: {` + template + `}`, `{"spec":{"minReadySeconds":2}}`},
	{"apps/v1 ControllerRevision", `revision: 1, data: {}`, `{"revision":2}`},
	{"batch/v1 Job", `spec: ` + jobSpec, `{"spec":{"suspend":true}}`},
	{"batch/v1 CronJob", `spec: {schedule: "@daily", jobTemplate: {spec: ` + jobSpec + `}}`, `{"spec":{"suspend":true}}`},
	{
		"autoscaling/v2 HorizontalPodAutoscaler",
		`spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}`,
		`{"spec":{"maxReplicas":3}}`,
	},
	{"policy/v1 PodDisruptionBudget", `spec: {minAvailable: 1}`, `{"spec":{"minAvailable":2}}`},
	{"networking.k8s.io/v1 Ingress", `spec: {rules: [{host: a.example.com}]}`, `{"spec":{"ingressClassName":"a"}}`},
	{"networking.k8s.io/v1 IngressClass", `spec: {controller: example.com/a}`, `{"spec":{"parameters":{"kind":"A","name":"a"}}}`},
	{"networking.k8s.io/v1 NetworkPolicy", `spec: {podSelector: {}}`, `{"spec":{"podSelector":{"matchLabels":{"a":"b"}}}}`},
	{"discovery.k8s.io/v1 EndpointSlice", `addressType: IPv4`, `{"ports":[{"port":80}]}`},
	{"coordination.k8s.io/v1 Lease", ``, `{"spec":{"holderIdentity":"a"}}`},
	{"scheduling.k8s.io/v1 PriorityClass", `value: 1`, `{"description":"a"}`},
	{"storage.k8s.io/v1 CSIDriver", `spec: {}`, `{"spec":{"requiresRepublish":true}}`},
	{"storage.k8s.io/v1 StorageClass", `provisioner: example.com/a`, `{"allowVolumeExpansion":true}`},
	{
		"admissionregistration.k8s.io/v1 ValidatingAdmissionPolicyBinding",
		`spec: {policyName: a, validationActions: [Warn]}`,
		`{"spec":{"policyName":"b"}}`,
	},
}

func TestGenerationsAreTheRealServers(t *testing.T) {
	alike(t, func(p *player) {
		for _, kind := range kinds {
			version, name, _ := strings.Cut(kind[0], " ")
			obj := &unstructured.Unstructured{}
			require.NoError(
				t,
				yaml.Unmarshal(
					fmt.Appendf(
						nil,
						`{apiVersion: %s, kind: %s, metadata: {namespace: %s, name: %[3]s}, %s}`,
						version,
						name,
						p.namespace,
						kind[1],
					),
					obj,
				),
			)
			require.NoError(t, p.Create(p.ctx, obj), name)
			generations := []int64{obj.GetGeneration()}
			for _, patch := range []string{kind[2], `{"metadata":{"labels":{"x":"y"}}}`, `{"metadata":{"annotations":{"x":"y"}}}`} {
				require.NoError(t, p.Patch(p.ctx, obj, client.RawPatch(types.MergePatchType, []byte(patch))), name)
				generations = append(generations, obj.GetGeneration())
			}
			p.note(name, nil, generations)
		}
	})
}

func TestBadMetadataIsRefusedAsByTheRealServer(t *testing.T) {
	alike(t, func(p *player) {
		homeless := func() *corev1.ConfigMap { return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "child"}} }
		p.note("create", p.Create(p.ctx, homeless()))
		p.note("get", p.Get(p.ctx, client.ObjectKey{Name: "child"}, homeless()))
		p.note("update", p.Update(p.ctx, homeless()))
		p.note("patch", p.Patch(p.ctx, homeless(), client.RawPatch(types.MergePatchType, []byte(`{}`))))
		p.note(
			"apply",
			p.Patch(
				p.ctx,
				homeless(),
				client.RawPatch(types.ApplyPatchType, []byte(`{apiVersion: v1, kind: ConfigMap, metadata: {name: child}}`)),
				client.FieldOwner("test"),
			),
		)
		p.note("delete", p.Delete(p.ctx, homeless()))
		p.note("delete all", p.DeleteAllOf(p.ctx, homeless(), client.HasLabels{"none"}))

		for i, spoil := range []func(*metav1.ObjectMeta){
			func(m *metav1.ObjectMeta) { m.Name = "Web_1" },
			func(m *metav1.ObjectMeta) { m.Name = "system:web" },
			func(m *metav1.ObjectMeta) { m.Name = "web.example" },
			func(m *metav1.ObjectMeta) { m.Labels = map[string]string{"image": "shop:1"} },
			func(m *metav1.ObjectMeta) { m.OwnerReferences = []metav1.OwnerReference{{Name: "no kind"}} },
		} {
			m := p.named(fmt.Sprint("web-", i))
			spoil(&m)
			for _, obj := range []client.Object{
				&corev1.ConfigMap{ObjectMeta: m}, &rbacv1.Role{ObjectMeta: m}, &corev1.Service{ObjectMeta: m, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}},
			} {
				p.note(fmt.Sprintf("%T %d", obj, i), p.Create(p.ctx, obj))
			}
		}
		good := &corev1.ConfigMap{ObjectMeta: p.named("good")}
		require.NoError(t, p.Create(p.ctx, good))
		good.Labels = map[string]string{"a b": ""}
		p.note("a bad label later", p.Update(p.ctx, good))
	})
}

func workloads(p *player) (*appsv1.Deployment, *batchv1.Job) {
	d, job := &appsv1.Deployment{ObjectMeta: p.named("web")}, &batchv1.Job{ObjectMeta: p.named("once")}
	_ = yaml.Unmarshal([]byte("{"+template+"}"), &d.Spec) // Create fails if these do
	_ = yaml.Unmarshal([]byte(jobSpec), &job.Spec)
	return d, job
}

func TestReviewsAndSubresourcesAreTheRealServers(t *testing.T) {
	alike(t, func(p *player) {
		listPods := &authorizationv1.ResourceAttributes{Namespace: p.namespace, Verb: "list", Resource: "pods"}
		for range 2 {
			self := &authorizationv1.SelfSubjectAccessReview{
				Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: listPods},
			}
			admin := &authorizationv1.LocalSubjectAccessReview{
				ObjectMeta: p.named(""),
				Spec: authorizationv1.SubjectAccessReviewSpec{
					ResourceAttributes: listPods,
					Groups:             []string{"system:masters"},
				},
			}
			token := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: "unknown"}}
			p.note(
				"reviews",
				nil,
				p.Create(p.ctx, self),
				p.Create(p.ctx, admin),
				p.Create(p.ctx, token),
				p.Create(p.ctx, &authenticationv1.SelfSubjectReview{}),
			)
			p.note("answers", nil, self.Status.Allowed, admin.Status.Allowed, token.Status.Authenticated, self.ResourceVersion)
		}
		p.note("get a review", p.Get(p.ctx, client.ObjectKey{Name: "a"}, &authenticationv1.TokenReview{}))

		d, job := workloads(p)
		p.note("defaults", nil, p.Create(p.ctx, d), p.Create(p.ctx, job))
		p.note("counts", nil, *d.Spec.Replicas, *job.Spec.Completions, *job.Spec.Parallelism, *job.Spec.BackoffLimit)
		scale := &autoscalingv1.Scale{}
		p.note("get scale", p.SubResource("scale").Get(p.ctx, d, scale))
		scale.Spec.Replicas += 2
		for range 2 {
			p.note("update scale", p.SubResource("scale").Update(p.ctx, d, client.WithSubResourceBody(scale.DeepCopy())))
		}
		p.note(
			"patch scale",
			p.SubResource("scale").
				Patch(p.ctx, d, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":0}}`)), client.WithSubResourceBody(scale)),
		)
		require.NoError(t, p.Get(p.ctx, client.ObjectKeyFromObject(d), d))
		p.note("scaled", nil, *d.Spec.Replicas, d.Generation)

		pod, account, request := &corev1.Pod{
			ObjectMeta: p.named("pod"),
			Spec:       d.Spec.Template.Spec,
		}, &corev1.ServiceAccount{
			ObjectMeta: p.named("app"),
		}, &authenticationv1.TokenRequest{}
		p.note("create", nil, p.Create(p.ctx, pod), p.Create(p.ctx, account))
		for range 2 {
			p.note("evict", p.SubResource("eviction").Create(p.ctx, pod, &policyv1.Eviction{ObjectMeta: p.named("pod")}))
		}
		p.note("token", p.SubResource("token").Create(p.ctx, account, request))
		p.note("has one", nil, request.Status.Token != "")
	})
}

func TestListsAreTheRealServers(t *testing.T) {
	alike(t, func(p *player) {
		for i := range 5 {
			pod := &corev1.Pod{
				ObjectMeta: p.named(fmt.Sprint("pod-", i)),
				Spec:       corev1.PodSpec{HostNetwork: i == 1, Containers: []corev1.Container{{Name: "app", Image: "web"}}},
			}
			require.NoError(t, p.Create(p.ctx, pod))
		}
		for _, filter := range []client.ListOption{client.MatchingLabels{}, client.MatchingFields{"spec.hostNetwork": "false"}} {
			for _, limit := range []client.Limit{2, 5} {
				for list, first := (&corev1.PodList{}), true; first || list.Continue != ""; first = false {
					next := &corev1.PodList{}
					require.NoError(
						t,
						p.List(p.ctx, next, client.InNamespace(p.namespace), filter, limit, client.Continue(list.Continue)),
					)
					list = next
					p.note("page", nil, len(list.Items), list.Items[0].Name, ptr.Deref(list.RemainingItemCount, -1))
				}
			}
		}
		p.note("a bad token", p.List(p.ctx, &corev1.PodList{}, client.Limit(1), client.Continue("bad")))
		for _, field := range []string{"spec.imagePullSecrets", "spec.containers.name", "spec.nodeSelector", "spec.affinity", "metadata.ownerReferences.uid"} {
			p.note(field, p.List(p.ctx, &corev1.PodList{}, client.MatchingFields{field: "app"}))
		}
	})
}

// state lists the ConfigMaps, each with its number of owners and with whether it is being deleted.
func (p *player) state() (state []string) {
	list := &corev1.ConfigMapList{}
	_ = p.List(p.ctx, list, client.InNamespace(p.namespace)) // an error shows as a difference
	for _, m := range list.Items {
		state = append(state, fmt.Sprint(m.Name, len(m.OwnerReferences), m.DeletionTimestamp != nil, m.Finalizers))
	}
	return state
}

func TestGarbageIsCollectedAsByTheRealCollector(t *testing.T) {
	if testing.Short() {
		t.Skip("starts kube-controller-manager")
	}
	t.Parallel() // it mostly waits, and its controllers start only once the other tests are done
	server := realServer(t)
	testenv.RunComponent(
		t,
		server.Environment,
		"kube-controller-manager",
		"--flex-volume-plugin-dir="+t.TempDir(),
		"--controllers=garbagecollector,namespace",
	)
	// The real namespace controller waits five seconds, so this comes first.
	simulatedScopes := playScopes(t, newClient(t, server.Scheme), "scopes-simulated")
	actualScopes := playScopes(t, server.Client, "scopes-actual")
	defer func() {
		assert.Equal(
			t,
			[]string{"role there", "copy gone", "child gone", "free gone", "held going", "namespace going", "Forbidden"},
			simulatedScopes(),
		)
		assert.EventuallyWithT(t, func(t *assert.CollectT) {
			assert.Equal(t, actualScopes(), simulatedScopes())
		}, time.Minute, 50*time.Millisecond)
	}()
	play := func(c client.Client, policy metav1.DeletionPropagation) *player {
		p := &player{Client: c, ctx: t.Context(), namespace: server.Namespace(t)}
		create := func(name string, finalizers []string, owners ...client.Object) client.Object {
			m := &corev1.ConfigMap{ObjectMeta: p.named(name)}
			m.Finalizers = finalizers
			for _, owner := range owners {
				kind, _ := p.GroupVersionKindFor(owner)
				m.OwnerReferences = append(m.OwnerReferences, metav1.OwnerReference{
					APIVersion: kind.GroupVersion().
						String(),
					Kind:               kind.Kind,
					Name:               owner.GetName(),
					UID:                owner.GetUID(),
					BlockOwnerDeletion: ptr.To(true),
				})
			}
			require.NoError(t, p.Create(p.ctx, m))
			return m
		}
		_, job := workloads(p)
		require.NoError(t, p.Create(p.ctx, job))
		create("of-job", nil, job)
		owner := create("owner", nil)
		create("grandchild", nil, create("child", nil, owner))
		create("shared", nil, owner, create("other", nil))
		create("held", []string{"example.com/hold"}, owner)
		// The real collector may not know of a new dependent yet, and would then not wait for it or orphan it.
		probe := create("probe", nil)
		create("of-probe", nil, probe)
		require.NoError(t, p.Delete(p.ctx, probe))
		require.Eventually(t, func() bool {
			return !slices.ContainsFunc(p.state(), func(line string) bool { return strings.Contains(line, "probe") })
		}, time.Minute, 20*time.Millisecond)
		require.NoError(t, p.Delete(p.ctx, owner, client.PropagationPolicy(policy)))
		require.NoError(t, p.Delete(p.ctx, job))
		return p
	}
	for _, policy := range []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan} {
		simulated, actual := play(newClient(t, server.Scheme), policy), play(server.Client, policy)
		assert.EventuallyWithT(
			t,
			func(t *assert.CollectT) { assert.Equal(t, actual.state(), simulated.state(), policy) },
			time.Minute,
			20*time.Millisecond,
		)
	}
}

// playScopes gives an owner dependents outside its namespace, and deletes it. It also deletes a namespace.
// It returns a function that says what has become of each object.
func playScopes(t *testing.T, c client.Client, name string) func() []string {
	create := func(obj client.Object, namespace, name string, owner client.Object) client.Object {
		obj.SetNamespace(namespace)
		obj.SetName(name)
		if owner != nil {
			obj.SetOwnerReferences(
				[]metav1.OwnerReference{{APIVersion: "v1", Kind: "Secret", Name: owner.GetName(), UID: owner.GetUID()}},
			)
		}
		require.NoError(t, c.Create(t.Context(), obj))
		return obj
	}
	owner, lasting := create(&corev1.Secret{}, "default", name, nil), create(&corev1.Secret{}, "default", name+"-2", nil)
	namespace := create(&corev1.Namespace{}, "", name, nil)
	labels := []string{"role", "copy", "child", "free", "held", "namespace"}
	objects := []client.Object{
		create(&rbacv1.ClusterRole{}, "", name, owner),
		create(&corev1.ConfigMap{}, "kube-public", name, lasting),
		create(&corev1.ConfigMap{}, "default", name, owner),
		create(&corev1.ConfigMap{}, name, "free", nil),
		create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Finalizers: []string{"example.com/hold"}}}, name, "held", nil),
		namespace,
	}
	require.NoError(t, errors.Join(c.Delete(t.Context(), owner), c.Delete(t.Context(), namespace)))
	return func() (states []string) {
		for i, obj := range objects {
			state := "there"
			if err := c.Get(t.Context(), client.ObjectKeyFromObject(obj), obj); err != nil {
				state = "gone"
			} else if obj.GetDeletionTimestamp() != nil {
				state = "going"
			}
			states = append(states, labels[i]+" "+state)
		}
		late := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: name, GenerateName: "late-"}}
		return append(states, string(apierrors.ReasonForError(c.Create(t.Context(), late, client.DryRunAll))))
	}
}

// The test plays the kubelet for the real controllers.
func TestWorkloadsReportAsUnderTheRealControllers(t *testing.T) {
	if testing.Short() {
		t.Skip("starts kube-controller-manager")
	}
	t.Parallel() // it mostly waits, and its controllers start only once the other tests are done
	server := realServer(t)
	testenv.RunComponent(
		t,
		server.Environment,
		"kube-controller-manager",
		"--flex-volume-plugin-dir="+t.TempDir(),
		"--controllers=deployment,replicaset,statefulset,job",
	)
	actual := &player{Client: server.Client, ctx: t.Context(), namespace: server.Namespace(t)}
	simulated := &player{Client: newClient(t, server.Scheme), ctx: t.Context(), namespace: actual.namespace}
	for _, p := range []*player{actual, simulated} {
		d, job := workloads(p)
		d.Spec.Replicas = ptr.To[int32](2)
		set := &appsv1.StatefulSet{
			ObjectMeta: p.named("db"),
			Spec:       appsv1.StatefulSetSpec{Selector: d.Spec.Selector.DeepCopy(), Template: *d.Spec.Template.DeepCopy()},
		}
		set.Spec.Selector.MatchLabels["a"], set.Spec.Template.Labels["a"] = "db", "db"
		require.NoError(t, yaml.Unmarshal([]byte("{"+claimTemplates+"}"), &set.Spec))
		for _, obj := range []client.Object{d, set, job} {
			require.NoError(t, p.Create(p.ctx, obj))
		}
	}
	agree := func(ready corev1.ConditionStatus) {
		t.Helper()
		assert.EventuallyWithT(t, func(t *assert.CollectT) {
			actual.playKubelet(ready)
			assert.Equal(t, actual.workloadStatuses(), simulated.workloadStatuses())
		}, time.Minute, 50*time.Millisecond)
	}
	cluster := fakeapi.ServerOf(simulated.Client)
	cluster.RollOut()
	agree(corev1.ConditionTrue)
	restoreWeb := cluster.LoseAllPods(
		fakeapi.Request{Group: "apps", Kind: "Deployment", Namespace: actual.namespace, Name: "web"},
	)
	restoreDB := cluster.ReplacePod(fakeapi.Request{Group: "apps", Kind: "StatefulSet", Namespace: actual.namespace, Name: "db"})
	agree(corev1.ConditionFalse)
	restoreWeb()
	restoreDB()
	agree(corev1.ConditionTrue)

	// The kubelet starts no pod of this image. The Deployment loses its annotations too, and must get its revision back.
	const broken = `{"metadata":{"annotations":null},"spec":{"template":{"spec":{"containers":[{"name":"app","image":"broken"}]}}}}`
	for _, p := range []*player{actual, simulated} {
		for _, obj := range []client.Object{&appsv1.Deployment{ObjectMeta: p.named("web")}, &appsv1.StatefulSet{ObjectMeta: p.named("db")}} {
			require.NoError(t, p.Patch(p.ctx, obj, client.RawPatch(types.MergePatchType, []byte(broken))))
		}
	}
	cluster.Stall(fakeapi.Request{Group: "apps", Kind: "Deployment", Namespace: actual.namespace, Name: "web"})
	cluster.Stall(fakeapi.Request{Group: "apps", Kind: "StatefulSet", Namespace: actual.namespace, Name: "db"})
	agree(corev1.ConditionTrue)
}

// playKubelet ignores errors, since it is called until the result is right.
func (p *player) playKubelet(ready corev1.ConditionStatus) {
	pods := &corev1.PodList{}
	_ = p.List(p.ctx, pods, client.InNamespace(p.namespace))
	for _, pod := range pods.Items {
		if pod.Spec.Containers[0].Image == "broken" {
			continue
		}
		pod.Status.Phase, pod.Status.Conditions = corev1.PodRunning, []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}
		if pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
			pod.Status.Phase, pod.Status.Conditions = corev1.PodSucceeded, nil
		}
		_ = p.Status().Update(p.ctx, &pod)
	}
}

func (p *player) workloadStatuses() []string {
	d, set, job, pods := &appsv1.Deployment{
		ObjectMeta: p.named("web"),
	}, &appsv1.StatefulSet{
		ObjectMeta: p.named("db"),
	}, &batchv1.Job{
		ObjectMeta: p.named("once"),
	}, &corev1.PodList{}
	for _, obj := range []client.Object{d, set, job} {
		_ = p.Get(p.ctx, client.ObjectKeyFromObject(obj), obj) // an error shows as a difference
	}
	_ = p.List(p.ctx, pods, client.InNamespace(p.namespace))
	a, b := d.Status, set.Status
	lines := []string{
		fmt.Sprint(
			"Deployment ",
			a.ObservedGeneration == d.Generation,
			a.Replicas,
			a.UpdatedReplicas,
			a.ReadyReplicas,
			a.AvailableReplicas,
			a.UnavailableReplicas,
		),
		fmt.Sprint(
			"StatefulSet ",
			b.ObservedGeneration,
			b.Replicas,
			b.CurrentReplicas,
			b.UpdatedReplicas,
			b.ReadyReplicas,
			b.AvailableReplicas,
			b.CurrentRevision == b.UpdateRevision,
		),
		fmt.Sprint(
			"Job ",
			job.Status.Succeeded,
			job.Status.Active,
			job.Status.CompletionTime != nil,
		),
		fmt.Sprint("pods ", len(pods.Items)),
		fmt.Sprint("revision ", d.Generation, d.Annotations),
	}
	for _, c := range a.Conditions {
		lines = append(lines, fmt.Sprint(c.Type, c.Status, c.Reason))
	}
	for _, c := range job.Status.Conditions {
		lines = append(lines, fmt.Sprint(c.Type, c.Status, c.Reason))
	}
	slices.Sort(lines)
	return append(lines, p.claims()...)
}
