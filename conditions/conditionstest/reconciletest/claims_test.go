package reconciletest_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/condkit/condkit/conditions"
)

func TestAuditOfAStatefulSetWithClaims(t *testing.T) {
	expectVerdicts(t, map[string]verdict{"sound": {setup: stepped(func(s *step) error {
		set := statefulSet()
		set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{
			ObjectMeta: metav1.ObjectMeta{Name: "data"},
			Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{"storage": resource.MustParse("1Gi")}},
			},
		}}
		if err := s.ensure(set); err != nil {
			return s.finish(err)
		}
		if conditions.CheckRollout(set) != nil {
			return s.finish(errWaiting)
		}
		return s.finish(s.Get(s.ctx, client.ObjectKey{Namespace: "demo", Name: "data-web-0"}, &corev1.PersistentVolumeClaim{}))
	})}})
}
