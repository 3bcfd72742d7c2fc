// Package testkit_test runs conditionstest and reconciletest with Gomega and with the newest controller-runtime,
// neither of which the library's own module requires.
package testkit_test

import (
	"testing"

	. "github.com/onsi/gomega" //nolint:revive,staticcheck // as its users import it
	"github.com/onsi/gomega/types"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/conditionstest"
	v1 "github.com/condkit/condkit/examples/operator/api/v1"
	"github.com/condkit/condkit/reasons"
)

var (
	_ types.GomegaMatcher = (*conditionstest.Matcher)(nil)
	_ conditionstest.T    = (*assert.CollectT)(nil)
)

func siteAt(generation, observed int64) *v1.Site {
	available := conditions.Available.True(reasons.AsExpected, "")
	available.ObservedGeneration = observed
	return &v1.Site{ObjectMeta: metav1.ObjectMeta{Generation: generation}, Status: v1.SiteStatus{Conditions: []metav1.Condition{available}}}
}

func TestEventuallyWaitsForTheCurrentGeneration(t *testing.T) {
	g := NewWithT(t)
	polls := []*v1.Site{nil, {}, siteAt(2, 1), siteAt(2, 2)}
	getSite := func() (*v1.Site, error) {
		site := polls[0]
		polls = polls[1:]
		return site, nil
	}

	g.Eventually(getSite).Should(conditionstest.HaveCondition(conditions.Available, metav1.ConditionTrue))
	g.Expect(polls).To(BeEmpty())
}

func TestMatchersCompose(t *testing.T) {
	g := NewWithT(t)
	available := conditionstest.HaveCondition(conditions.Available, metav1.ConditionTrue)
	g.Expect([]v1.Site{*siteAt(1, 1), *siteAt(2, 2)}).To(HaveEach(And(available, conditionstest.HaveCondition(conditions.Degraded, conditionstest.Absent))))
	g.Expect(siteAt(2, 1)).To(And(Not(available), available.EvenIfStale()))
}

func TestGomegaShowsWhy(t *testing.T) {
	var said []string
	g := NewGomega(func(message string, _ ...int) { said = append(said, message) })
	available := conditionstest.HaveCondition(conditions.Available, metav1.ConditionTrue)
	g.Expect(siteAt(2, 1)).To(available)
	g.Expect(siteAt(2, 2)).NotTo(available)

	NewWithT(t).Expect(said).To(HaveExactElements(
		HavePrefix("Available is True (AsExpected) but stale (observed at generation 1 of 2), want True\nconditions:"),
		HavePrefix("Available is True (AsExpected), want anything but True\n"),
	))
}
