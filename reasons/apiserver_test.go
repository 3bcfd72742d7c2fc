package reasons_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/internal/test/testenv"
	"github.com/condkit/condkit/reasons"
)

func TestOfReadsAnAnswersWordsBeforeItsStatus(t *testing.T) {
	const denied = `admission webhook "a.example" denied the request: `
	for _, tt := range []struct {
		code    int32
		message string
		want    reasons.Reason
	}{
		{400, denied + "no team label", reasons.PolicyDenied},
		{403, denied + "exceeded quota of the team", reasons.PolicyDenied},
		{422, denied + `spec.size: Invalid value: 9`, reasons.PolicyDenied},
		{500, denied + `failed calling webhook "b"`, reasons.PolicyDenied},
		{409, denied + "try again", reasons.Conflict},
		{500, `Internal error occurred: failed calling webhook "a": ` + denied, reasons.WebhookFailed},
		{500, `conversion webhook for example.com/v1, Kind=Shop failed: Post "https://a.b.svc": EOF`, reasons.WebhookFailed},
		{429, `storage is (re)initializing: conversion webhook for example.com/v1, Kind=Shop failed: EOF`, reasons.WebhookFailed},
		{422, `Shop "a" is invalid: spec.note: Invalid value: "failed calling webhook"`, reasons.Invalid},
		{403, `pods "a" is forbidden: unable to validate against any security context constraint: []`, reasons.PolicyDenied},
		{403, `pods "a" is forbidden: error looking up service account a/b: serviceaccount "b" not found`, reasons.NotFound},
		{403, `pods is forbidden: User "a" cannot list resource "pods" in API group "": RBAC: role "exceeded quota" not found`, reasons.Forbidden},
		{403, `pods "a" is forbidden: not yet ready to handle request`, reasons.ServerError},
		{405, `create not allowed while custom resource definition is terminating`, reasons.Deleting},
		{500, `etcdserver: request is too large`, reasons.Invalid},
	} {
		assert.Equal(t, tt.want, reasons.Of(&apierrors.StatusError{ErrStatus: metav1.Status{Code: tt.code, Message: tt.message}}), tt.message)
	}
	for cause, want := range map[metav1.CauseType]reasons.Reason{
		corev1.NamespaceTerminatingCause: reasons.NamespaceTerminating, "DisruptionBudget": reasons.PolicyDenied, "Other": reasons.Forbidden,
	} {
		status := metav1.Status{Code: 403, Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: cause}}}}
		assert.Equal(t, want, reasons.Of(&apierrors.StatusError{ErrStatus: status}))
	}
}

func TestOfRealAdmission(t *testing.T) {
	server := testenv.Start(t)
	c, ctx := server.Client, t.Context()
	named := func(namespace string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: "a"} }
	only := func(namespace string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}
	}
	pods := admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Create},
		Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
	}
	quota := func(namespace string, name corev1.ResourceName) error {
		none := corev1.ResourceList{name: resource.MustParse("0")}
		q := &corev1.ResourceQuota{ObjectMeta: named(namespace), Spec: corev1.ResourceQuotaSpec{Hard: none}}
		err := c.Create(ctx, q)
		q.Status = corev1.ResourceQuotaStatus{Hard: none, Used: none}
		return errors.Join(err, c.Status().Update(ctx, q))
	}
	for name, tt := range map[string]struct {
		want    reasons.Reason
		arrange func(ns *corev1.Namespace, pod *corev1.Pod) error
	}{
		"a namespace that is being deleted": {reasons.NamespaceTerminating, func(ns *corev1.Namespace, _ *corev1.Pod) error { return c.Delete(ctx, ns) }},
		"a full quota":                      {reasons.QuotaExceeded, func(ns *corev1.Namespace, _ *corev1.Pod) error { return quota(ns.Name, "pods") }},
		"a quota that wants limits":         {reasons.PolicyDenied, func(ns *corev1.Namespace, _ *corev1.Pod) error { return quota(ns.Name, "limits.cpu") }},
		"pod security": {reasons.PolicyDenied, func(ns *corev1.Namespace, _ *corev1.Pod) error {
			ns.Labels["pod-security.kubernetes.io/enforce"] = "restricted"
			return c.Update(ctx, ns)
		}},
		"a limit range": {reasons.PolicyDenied, func(ns *corev1.Namespace, _ *corev1.Pod) error {
			limit := corev1.LimitRangeItem{Type: corev1.LimitTypePod, Max: corev1.ResourceList{"cpu": resource.MustParse("1")}}
			return c.Create(ctx, &corev1.LimitRange{ObjectMeta: named(ns.Name), Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{limit}}})
		}},
		"a missing priority class": {reasons.NotFound, func(_ *corev1.Namespace, pod *corev1.Pod) error { pod.Spec.PriorityClassName = "a"; return nil }},
		"a missing runtime class":  {reasons.NotFound, func(_ *corev1.Namespace, pod *corev1.Pod) error { pod.Spec.RuntimeClassName = ptr.To("a"); return nil }},
		"an admission policy": {reasons.PolicyDenied, func(ns *corev1.Namespace, _ *corev1.Pod) error {
			return errors.Join(
				c.Create(ctx, &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: named(""), Spec: admissionv1.ValidatingAdmissionPolicySpec{
					Validations: []admissionv1.Validation{{Expression: "false"}},
					MatchConstraints: &admissionv1.MatchResources{
						NamespaceSelector: only(ns.Name), ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: pods}},
					},
				}}),
				c.Create(ctx, &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: named(""), Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
					PolicyName: "a", ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
				}}))
		}},
		"a webhook without its Service": {reasons.WebhookFailed, func(ns *corev1.Namespace, _ *corev1.Pod) error {
			return c.Create(ctx, &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: named(""), Webhooks: []admissionv1.ValidatingWebhook{{
				Name: "a.example.com", NamespaceSelector: only(ns.Name), Rules: []admissionv1.RuleWithOperations{pods},
				ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: ns.Name, Name: "gone"}},
				SideEffects:  ptr.To(admissionv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
			}}})
		}},
	} {
		ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
		require.NoError(t, c.Create(ctx, ns))
		pod := &corev1.Pod{ObjectMeta: named(ns.Name), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Image: "a"}}}}
		require.NoError(t, tt.arrange(ns, pod), name)
		// Admission reads caches, and so begins to refuse a moment later.
		var err error
		require.Eventually(t, func() bool { err = c.Create(ctx, pod.DeepCopy(), client.DryRunAll); return err != nil }, time.Minute, 20*time.Millisecond, name)
		assert.Equal(t, tt.want, reasons.Of(err), err)
		assert.Equal(t, tt.want, reasons.Of(fmt.Errorf("flattened: %s", err.Error())), err)
	}
}
