package fakeapi

import (
	"slices"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/internal/object/jsontree"
)

// This file serves the requests whose body is no stored object.

// review answers as a cluster does in which everyone may do everything, and no token is known.
func review(c *call, kinds *Kinds) (any, error) {
	if c.Verb != "create" && c.Name != "" {
		return nil, c.notFound()
	}
	if c.Verb != "create" {
		return nil, apierrors.NewMethodNotSupported(c.resource, c.Verb)
	}
	answer := map[string]any{}
	if err := json.Unmarshal(c.body, &answer); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	if kinds.hasField(c.kind, "status", "allowed") {
		answer["status"] = map[string]any{"allowed": true}
	}
	return answer, nil
}

// action serves a subresource other than status.
func (a *api) action(c *call, stored *unstructured.Unstructured) (any, error) {
	switch {
	case c.Subresource == "scale" && a.kinds.hasField(c.kind, "spec", "replicas") && !c.isApply():
		return a.scale(c, stored)
	case c.Subresource == "eviction" && c.Kind == "Pod":
		var eviction policyv1.Eviction
		if err := json.Unmarshal(c.body, &eviction); err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
		_, err := deleteWith(a.store, c, stored, ptr.Deref(eviction.DeleteOptions, metav1.DeleteOptions{}))
		return success, err
	case c.Subresource == "token" && c.Kind == "ServiceAccount":
		var request authenticationv1.TokenRequest
		if err := json.Unmarshal(c.body, &request); err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
		life := time.Duration(ptr.Deref(request.Spec.ExpirationSeconds, 3600)) * time.Second
		request.Status = authenticationv1.TokenRequestStatus{
			Token:               "simulated-token",
			ExpirationTimestamp: metav1.NewTime(a.store.clock.Now().Add(life)),
		}
		return request, nil
	}
	return nil, a.cannot("%s of the %s subresource of %s is not simulated", c.Verb, c.Subresource, c.Kind)
}

func (a *api) scale(c *call, stored *unstructured.Unstructured) (any, error) {
	var data []byte
	var err error
	switch c.Verb {
	case "get":
		return scaleOf(stored), nil
	case "update":
		data = c.body
	case "patch":
		data, err = patched(c, scaleOf(stored))
	default:
		return nil, apierrors.NewMethodNotSupported(c.resource, c.Verb)
	}
	if err != nil {
		return nil, err
	}
	var sent autoscalingv1.Scale
	if err := json.Unmarshal(data, &sent); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	if err := checkVersion(c, stored, sent.UID, sent.ResourceVersion); err != nil {
		return nil, err
	}
	stored = inVersion(stored, c.kind)
	next := stored.DeepCopy()
	if err := unstructured.SetNestedField(next.Object, int64(sent.Spec.Replicas), "spec", "replicas"); err != nil {
		return nil, err
	}
	// The real server records who scales only if the count has had an owner.
	ownsCount := func(entry any) bool {
		_, owns, _ := unstructured.NestedFieldNoCopy(jsontree.AsObject(entry), "fieldsV1", "f:spec", "f:replicas")
		return owns
	}
	if slices.ContainsFunc(entriesOf(stored), ownsCount) {
		next = a.track(c, stored, next)
	}
	a.store.replace(c.origin, stored, next)
	return scaleOf(next), nil
}

func scaleOf(obj *unstructured.Unstructured) autoscalingv1.Scale {
	return autoscalingv1.Scale{
		TypeMeta: metav1.TypeMeta{APIVersion: "autoscaling/v1", Kind: "Scale"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: obj.GetNamespace(), Name: obj.GetName(),
			UID: obj.GetUID(), ResourceVersion: obj.GetResourceVersion(),
		},
		Spec:   autoscalingv1.ScaleSpec{Replicas: int32(countAt(obj, "spec", "replicas"))},
		Status: autoscalingv1.ScaleStatus{Replicas: int32(countAt(obj, "status", "replicas"))},
	}
}
