package fakeapi

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
)

var success = metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusSuccess}

func (a *api) delete(c *call, stored *unstructured.Unstructured) (any, error) {
	var options metav1.DeleteOptions
	if err := json.Unmarshal(c.body, &options); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return deleteWith(a.store, c, stored, options)
}

func (a *api) deleteCollection(c *call) (any, error) {
	found, err := a.selected(c)
	if err != nil {
		return nil, err
	}
	for _, obj := range found {
		if _, err := a.delete(c, obj); err != nil {
			return nil, err
		}
	}
	return success, nil
}

func deleteWith(s *store, c *call, stored *unstructured.Unstructured, options metav1.DeleteOptions) (any, error) {
	demands := ptr.Deref(options.Preconditions, metav1.Preconditions{})
	if err := checkVersion(c, stored, ptr.Deref(demands.UID, ""), ptr.Deref(demands.ResourceVersion, "")); err != nil {
		return nil, err
	}
	by := c.origin
	by.dryRun = by.dryRun || len(options.DryRun) > 0
	policy := metav1.DeletePropagationBackground
	if kind := c.key().kind.String(); kind == "Job.batch" || kind == "ReplicationController" {
		policy = metav1.DeletePropagationOrphan
	}
	left := s.startDeletion(by, stored, ptr.Deref(options.PropagationPolicy, policy))
	if left == nil {
		return success, nil
	}
	return left, nil
}
