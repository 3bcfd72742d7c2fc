package reconciletest_test

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/condkit/condkit/conditions/conditionstest/reconciletest"
)

// byNames keeps a bucket in a cloud whose Holds does not show what a call changes in it.
// more runs once the bucket is there, and isNew says whether this pass has made it.
func byNames(more func(s *step, c *fakeCloud, isNew bool) error) reconciletest.Setup {
	var cloud *fakeCloud
	setup := guarded(func(s *step, c *fakeCloud) error {
		cloud = c
		id, err := c.find("web")
		if err == nil && id == "" {
			_, err = c.create("web")
		}
		if err != nil {
			return err
		}
		return more(s, c, id == "")
	}, deprovision, scalingUp)
	setup.Services[0].Holds = func() []string {
		if cloud == nil {
			return nil
		}
		return slices.Collect(maps.Keys(cloud.buckets))
	}
	return setup
}

func TestAuditOfADroppedCall(t *testing.T) {
	isEdited := func(s *step) bool { return s.shop.Generation > 1 && s.was.ObservedGeneration != s.shop.Generation }
	whenNew := func(operation string) reconciletest.Setup {
		return byNames(func(_ *step, c *fakeCloud, isNew bool) error {
			if !isNew {
				return nil
			}
			return c.service.Call(operation)
		})
	}
	expectVerdicts(t, map[string]verdict{
		"an update that is tried once": {byNames(func(s *step, c *fakeCloud, _ bool) error {
			if !isEdited(s) {
				return nil
			}
			return c.service.Call("UpdateBucket")
		}), `"UpdateBucket cloud" failed in one pass after an edit of the object`, "Recovers"},
		"a grant that only follows the creation": {
			whenNew("GrantAccess"), `"GrantAccess cloud" failed in one pass from the start`, "Recovers",
		},

		"a read that only follows the creation": {setup: whenNew("SettingsOfBucket")},
		"best effort": {setup: byNames(func(s *step, c *fakeCloud, isNew bool) error {
			if isNew {
				_ = c.service.Call("PutMetric")
			}
			return s.runWeb()
		})},
		"another call makes up for it": {setup: byNames(func(s *step, c *fakeCloud, _ bool) error {
			switch {
			case s.reason() == "RequestFailed":
				return c.service.Call("Resync")
			case isEdited(s):
				return c.service.Call("UpdateBucket")
			}
			return nil
		})},
		"only needed during a wait": {setup: byNames(func(s *step, c *fakeCloud, _ bool) error {
			waiting := s.runWeb()
			if errors.Is(waiting, errWaiting) {
				return cmp.Or(c.service.Call("UpdateProgress"), waiting)
			}
			return waiting
		})},
	})
}
