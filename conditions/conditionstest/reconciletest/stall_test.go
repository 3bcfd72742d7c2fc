package reconciletest_test

import (
	"errors"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/conditionstest/reconciletest"
)

func TestTextsBesideAStalledRollOut(t *testing.T) {
	// Ready goes by the old pods, so only the text can say that the roll-out is not done.
	saying := func(text func(*step, *appsv1.Deployment) string, options ...func(*reconciletest.Setup)) reconciletest.Setup {
		return stepped(func(s *step) error {
			d := deployment("web")
			err := s.keep(d, func() {
				d.Spec.Replicas = &s.shop.Spec.Replicas
				d.Spec.Template.Spec.Containers[0].Image = fmt.Sprint("shop:", s.shop.Generation)
			})
			if err == nil {
				s.shop.Status.Phase = text(s, d)
				err = waitUnless(d.Status.ObservedGeneration == d.Generation && d.Status.AvailableReplicas > 0)
			}
			return s.finish(err)
		}, options...)
	}
	const says = "the status says that generation 2 is done"
	expectVerdicts(t, map[string]verdict{
		"a ratio that the edit changes": {saying(func(_ *step, d *appsv1.Deployment) string {
			return fmt.Sprintf("%d/%d", d.Status.ReadyReplicas, d.Status.Replicas)
		}, scalingUp), says, "ShowsStalledRollOut"},
		"a count in words": {saying(func(_ *step, d *appsv1.Deployment) string {
			return fmt.Sprint(d.Status.Replicas, " pods")
		}), says, "ShowsStalledRollOut"},
		"a version that stays behind": {setup: saying(func(s *step, d *appsv1.Deployment) string {
			if conditions.CheckRollout(d) != nil {
				return s.was.Phase
			}
			return fmt.Sprint(s.shop.Generation)
		})},
	})
}

func TestEditsThatCannotStall(t *testing.T) {
	expectVerdicts(t, map[string]verdict{
		"a new image and no pods": {setup: stepped(func(s *step) error {
			d := deployment("web")
			err := s.keep(d, func() {
				d.Spec.Template.Spec.Containers[0].Image = fmt.Sprint("shop:", s.shop.Generation)
				if s.shop.Generation > 1 {
					d.Spec.Replicas = ptr.To[int32](0)
				}
			})
			if err == nil {
				err = waitUnless(conditions.CheckRollout(d) == nil)
			}
			return s.finish(err)
		})},
		// If the simulation left the old pods in place, as a cluster does, this reconciler would never settle.
		"pods that an administrator deletes": {setup: stepped(func(s *step) error {
			set := statefulSet()
			err := s.keep(set, func() {
				set.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
				set.Spec.Template.Spec.Containers[0].Image = fmt.Sprint("shop:", s.shop.Generation)
			})
			if waiting := conditions.CheckRollout(set); err == nil && waiting != nil {
				return errors.Join(waiting, s.finish(errWaiting))
			}
			return s.finish(err)
		})},
	})
}
