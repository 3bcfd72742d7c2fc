package conditionstest_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/conditionstest"
	"github.com/condkit/condkit/reasons"
)

type embedding struct {
	metav1.Condition `json:",inline"`
	Severity         string `json:"severity"`
}

func TestEachOptionHidesOnlyItsOwnDifference(t *testing.T) {
	base := func() []metav1.Condition {
		return []metav1.Condition{at(noon, conditions.Ready.False(reasons.Timeout, "no answer")), at(noon, conditions.Degraded.FromError(nil))}
	}
	shapes := map[string]func([]metav1.Condition) any{
		"list":         func(l []metav1.Condition) any { return l },
		"pointers":     func(l []metav1.Condition) any { return []*metav1.Condition{&l[0], &l[1]} },
		"object":       func(l []metav1.Condition) any { return siteWith(l...) },
		"unstructured": func(l []metav1.Condition) any { return asUnstructured(t, siteWith(l...)) },
		"embedded":     func(l []metav1.Condition) any { return []embedding{{Condition: l[0]}, {Condition: l[1]}} },
	}
	all := map[string]cmp.Option{
		"time": conditionstest.IgnoreTimes(), "message": conditionstest.IgnoreMessages(),
		"generation": conditionstest.IgnoreGenerations(), "order": conditionstest.IgnoreOrder(),
	}
	for difference, change := range map[string]func([]metav1.Condition){
		"time":       func(l []metav1.Condition) { l[0].LastTransitionTime = metav1.Time{} },
		"message":    func(l []metav1.Condition) { l[0].Message = "silence" },
		"generation": func(l []metav1.Condition) { l[0].ObservedGeneration = 2 },
		"order":      func(l []metav1.Condition) { l[0], l[1] = l[1], l[0] },
		"reason":     func(l []metav1.Condition) { l[0].Reason = "Other" },
	} {
		changed := base()
		change(changed)
		for shape, as := range shapes {
			var together cmp.Options
			for name, option := range all {
				together = append(together, option)
				assert.Equal(t, name == difference, cmp.Equal(as(base()), as(changed), option), "%s differs in a %s, ignoring %s", difference, shape, name)
			}
			assert.Equal(t, difference != "reason", cmp.Diff(as(base()), as(changed), together) == "", "%s differs in a %s", difference, shape)
		}
	}
}

func TestOptionsGoByJSONName(t *testing.T) {
	a := []jobCondition{{Kind: "A", State: "True", Text: "one", Beat: ptr.To(metav1.NewTime(noon))}, {Kind: "B"}}
	b := []jobCondition{{Kind: "B"}, {Kind: "A", State: "True", Text: "two", Beat: ptr.To(metav1.NewTime(noon.Add(time.Hour)))}}
	assert.Empty(t, cmp.Diff(a, b, conditionstest.IgnoreTimes(), conditionstest.IgnoreMessages(), conditionstest.IgnoreOrder()))
}

func TestOptionsLeaveOtherValuesAlone(t *testing.T) {
	all := cmp.Options{conditionstest.IgnoreTimes(), conditionstest.IgnoreMessages(), conditionstest.IgnoreGenerations(), conditionstest.IgnoreOrder()}
	for _, pair := range [][2]any{
		{metav1.Status{Status: "Failure", Message: "a"}, metav1.Status{Status: "Failure", Message: "b"}},
		{map[string]any{"observedGeneration": 1}, map[string]any{"observedGeneration": 2}},
		{[]any{"a", nil}, []any{nil, "a"}},
		{map[int]string{1: "a"}, map[int]string{1: "b"}},
		{[]*metav1.Condition{nil}, []*metav1.Condition{{}}},
		{[]metav1.Condition{{Type: "A"}}, []metav1.Condition{}},
	} {
		assert.False(t, cmp.Equal(pair[0], pair[1], all), "%v", pair)
	}
}
