package lint_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/condkit/condkit/conditions/lint"
)

// The corpus of real objects lies outside the repository. These small ones hold each heuristic in place without it.

func TestEachWayToReadAReason(t *testing.T) {
	for list, want := range map[string]lint.Health{
		"Ready=False/Migrating":                        lint.Waiting, // a word for work
		"Ready=False/Hibernated":                       lint.Waiting,
		"Ready=False/NotYetBuilt":                      lint.Waiting,
		"Ready=False/ScaledDown Progressing=True":      lint.Waiting, // "down" is a direction here
		"Ready=False/MigrationTimeout Migrating=True":  lint.Failing, // trouble is not explained by work
		"Ready=False/ProvisioningSucceeded":            lint.Failing, // the work is over
		"Ready=False/NoPods Provisioning=True/Done":    lint.Failing,
		"Complete=False":                               lint.Waiting,
		"Ready=Unknown/StatusUnknown RoutesReady=True": lint.Unknown,
		"Ready=Unknown/Odd Reconciling=False/Odd":      lint.Waiting, // it sums up the others

		"DatabaseReady=False":                         lint.Failing, // the last word of a type
		"FailedToSync=True":                           lint.Failing,
		"DatabaseNotReady=False":                      lint.Healthy,
		"NotFullyReady=True":                          lint.Unknown,
		"Ready=True DatabaseReady=Unknown":            lint.Healthy, // the summary vouches
		"Ready=False Available=True A=True":           lint.Failing,
		"Ready=True UpdateAvailable=False":            lint.Healthy,
		"Ready=True Progressing=False/RolloutAborted": lint.Failing,
	} {
		assert.Equal(t, want, assess(t, listOf(list), lint.Options{}).Health, list)
	}
}

func TestKindIsKnownByItsShape(t *testing.T) {
	const conditions = `conditions: [{type: Available, status: "True"}, {type: PrivateDegraded, status: "True"}]`
	for object, want := range map[string]lint.Health{
		`{status: {` + conditions + `}}`:                                    lint.Failing,
		`{spec: {}, status: {extension: null, ` + conditions + `}}`:         lint.Healthy,
		`{spec: {clusterID: a}, status: {desired: {}, ` + conditions + `}}`: lint.Healthy,
	} {
		assert.Equal(t, want, assess(t, parse(t, object), lint.Options{}).Health, object)
	}
}

func TestErrorBesideASilentSummaryIsTheFirstCause(t *testing.T) {
	first := func(summary, message string) string {
		list := fmt.Sprintf(`[{type: Ready, %s}, {type: Retrying, status: "True", message: %q}]`, summary, message)
		if a := assess(t, parse(t, list), lint.Options{}); len(a.Causes) > 0 {
			return a.Causes[0].Type
		}
		return ""
	}
	for _, message := range []string{"InvalidParameterException: no", "api error AccessDenied: no", "status code: 400", "failed to create it"} {
		assert.Equal(t, "Retrying", first(`status: "False"`, message), message)
		assert.Equal(t, "Retrying", first(`status: "False", reason: NotReady`, message), message)
		assert.Equal(t, "Ready", first(`status: "False", message: no disk`, message), message)
		assert.Empty(t, first(`status: "True"`, message), message)
	}
	assert.Equal(t, "Ready", first(`status: "False"`, "the bucket was created"))
}
