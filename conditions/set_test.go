// The fake clock of testing/synctest is newer than the oldest supported Go.
//go:build go1.25

package conditions_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
)

func TestSet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // a fake clock
		var list []metav1.Condition
		since := func() time.Duration { return time.Since(list[0].LastTransitionTime.Time) }
		assert.True(t, conditions.Set(&list, conditions.Ready.True("Synced", "request id: 1a")))
		time.Sleep(time.Hour)
		assert.False(t, conditions.Set(&list, conditions.Ready.True("Synced", "request id: 2b")))
		assert.True(t, conditions.Set(&list, conditions.Ready.True("Other", "")))
		assert.Equal(t, time.Hour, since(), "a new reason does not move the time")

		old := list[0]
		old.ObservedGeneration = 5
		assert.True(t, conditions.Set(&list, old))
		assert.Equal(t, time.Hour, since())
		old.Status = metav1.ConditionFalse
		assert.True(t, conditions.Set(&list, old))
		assert.Zero(t, since(), "a copy's old time is not used")

		list[0].LastTransitionTime = metav1.Unix(0, 0)
		assert.True(t, conditions.Set(&list, old))
		assert.NotZero(t, list[0].LastTransitionTime.Unix())
	})
}
