package fakeapi

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/condkit/condkit/internal/object/jsontree"
)

// This file plays what the StatefulSet controller and a provisioner do with volumeClaimTemplates.

var claimKind = schema.GroupVersionKind{Version: "v1", Kind: "PersistentVolumeClaim"}

// claims returns those that the named pod of w needs, without a status, and the volumes that refer to them.
func (w workload) claims(pod string) (claims []*unstructured.Unstructured, volumes []any) {
	for _, entry := range jsontree.AsList(w.spec("volumeClaimTemplates")) {
		template := &unstructured.Unstructured{Object: jsontree.AsObject(entry)}
		claim := blank(claimKind)
		claim.Object["spec"] = template.Object["spec"]
		claim.SetNamespace(w.GetNamespace())
		claim.SetName(template.GetName() + "-" + pod)
		claim.SetAnnotations(template.GetAnnotations())
		claim.SetOwnerReferences(template.GetOwnerReferences())
		claimLabels := jsontree.Without(jsontree.AsObject(at(template, "metadata", "labels")))
		maps.Copy(claimLabels, jsontree.AsObject(w.spec("selector", "matchLabels")))
		metadataOf(claim)["labels"] = claimLabels
		claims = append(claims, claim)
		source := object{"claimName": claim.GetName()}
		volumes = append(volumes, object{"name": template.GetName(), "persistentVolumeClaim": source})
	}
	return claims, volumes
}

// withClaims returns the spec of the named pod with the volumes of its claims, which replace others of their names.
func (w workload) withClaims(spec object, pod string) object {
	_, volumes := w.claims(pod)
	if volumes == nil {
		return spec
	}
	for _, volume := range jsontree.AsList(spec["volumes"]) {
		isSame := func(other any) bool { return jsontree.AsObject(other)["name"] == jsontree.AsObject(volume)["name"] }
		if !slices.ContainsFunc(volumes, isSame) {
			volumes = append(volumes, volume)
		}
	}
	return jsontree.With(spec, "volumes", volumes)
}

func (w workload) deletesClaims(when string) bool {
	return w.spec("persistentVolumeClaimRetentionPolicy", when) == "Delete"
}

// addClaims creates those that a new pod lacks. As in a cluster, a deleted claim comes back only with its pod.
func (c *workloadController) addClaims(w workload, pod string) {
	claims, _ := w.claims(pod)
	for _, claim := range claims {
		if c.store.objects[keyOf(claim)] != nil {
			continue
		}
		c.claims = append(c.claims, keyOf(claim))
		// Claims are numbered apart. The store's count goes into the names of pods, which reach users' golden files.
		claim.SetUID(types.UID(fmt.Sprintf("00000000-0000-4000-9000-%012d", len(c.claims))))
		claim.SetCreationTimestamp(metav1.NewTime(c.store.clock.Now()))
		claim.Object["status"] = boundStatus(claim)
		c.store.commit(byCluster("create", claim), nil, claim)
	}
}

func boundStatus(claim *unstructured.Unstructured) object {
	status := jsontree.With(object{"phase": "Bound"}, "accessModes", at(claim, "spec", "accessModes"))
	return jsontree.With(status, "capacity", at(claim, "spec", "resources", "requests"))
}

// growClaims gives the claims that this controller has made the size that they ask for.
func (c *workloadController) growClaims() {
	for _, name := range c.claims {
		claim := c.store.objects[name]
		if claim == nil || jsontree.Equal(at(claim, "status", "capacity"), boundStatus(claim)["capacity"]) {
			continue
		}
		c.setStatus(claim, boundStatus(claim))
	}
}

// storedClaims returns the claims of the named pod that exist.
func (c *workloadController) storedClaims(w workload, pod string) (stored []*unstructured.Unstructured) {
	claims, _ := w.claims(pod)
	for _, claim := range claims {
		if found := c.store.objects[keyOf(claim)]; found != nil {
			stored = append(stored, found)
		}
	}
	return stored
}

// retainClaims applies the retention policy of w, which has had the pods before and now has those after.
func (c *workloadController) retainClaims(w workload, before, after []*unstructured.Unstructured) {
	for _, pod := range after {
		for _, claim := range c.storedClaims(w, pod.GetName()) {
			isSet := func(ref metav1.OwnerReference) bool { return ref.UID == w.GetUID() }
			next := shallowCopy(claim)
			switch {
			case !w.deletesClaims("whenDeleted") && metav1.IsControlledBy(claim, w):
				next.SetOwnerReferences(slices.DeleteFunc(claim.GetOwnerReferences(), isSet))
			case w.deletesClaims("whenDeleted") && metav1.GetControllerOf(claim) == nil:
				owner := metav1.NewControllerRef(w, w.GroupVersionKind())
				next.SetOwnerReferences(append(claim.GetOwnerReferences(), *owner))
			}
			c.store.replace(byCluster("update", claim), claim, next)
		}
	}
	if !w.deletesClaims("whenScaled") {
		return
	}
	for _, pod := range before {
		if c.store.objects[keyOf(pod)] != nil {
			continue
		}
		for _, claim := range c.storedClaims(w, pod.GetName()) {
			c.store.startDeletion(byCluster("delete", claim), claim, metav1.DeletePropagationBackground)
		}
	}
}
