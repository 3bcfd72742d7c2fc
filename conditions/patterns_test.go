package conditions_test

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/reasons"
)

func ExamplePatterns_Set() {
	patterns := conditions.Patterns{
		Secrets:     []*regexp.Regexp{regexp.MustCompile(`acme_\w+`)},
		Identifiers: []*regexp.Regexp{regexp.MustCompile(`ticket (?P<value>\d+)`)},
	}
	var list []metav1.Condition
	for _, err := range []error{errors.New("acme_abc is refused, ticket 17"), errors.New("acme_abc is refused, ticket 18")} {
		changed := patterns.Set(&list, conditions.Ready.FromError(err))
		fmt.Println(changed, list[0].Message)
	}
	// Output:
	// true [redacted] is refused, ticket 17
	// false [redacted] is refused, ticket 17
}

func ExamplePatterns_Redact() {
	patterns := conditions.Patterns{Secrets: []*regexp.Regexp{regexp.MustCompile(`PIN (?P<value>\d+)`)}}
	fmt.Println(patterns.Redact(errors.New("PIN 1234 is wrong")))
	// Output: PIN [redacted] is wrong
}

func TestPatternsSet(t *testing.T) {
	p := conditions.Patterns{Identifiers: []*regexp.Regexp{regexp.MustCompile(`ticket \w+`)}}
	var list []metav1.Condition
	assert.True(t, p.Set(&list, conditions.Ready.False(reasons.Timeout, "ticket a1")))
	assert.True(t, p.Set(&list, conditions.Ready.False(reasons.NotFound, "ticket b2")))
	assert.Equal(t, "ticket b2", list[0].Message, "a new reason comes with its own message")

	p.Secrets = []*regexp.Regexp{regexp.MustCompile(`b2`)}
	assert.True(t, p.Set(&list, conditions.Ready.False(reasons.NotFound, "ticket c3")))
	assert.Equal(t, "ticket c3", list[0].Message, "a stored secret does not stay")

	assert.False(t, p.Set(nil, list[0]))
	assert.NoError(t, p.Redact(nil))
}

func TestRedactHidesWhatAParserQuotes(t *testing.T) {
	for _, password := range []string{"Zq8vLm/k", "Zq8vLm#k", "Zq8vLm?k", "Zq8vLm k"} {
		_, err := url.Parse("postgres://app:" + password + "@db/shop")
		hidden := conditions.Redact(err, password)
		assert.NotContains(t, hidden.Error(), "Zq8v")
		assert.ErrorIs(t, hidden, err)
	}
}

func TestJoinedErrorsKeepTimesThatAreFarApart(t *testing.T) {
	err := errors.Join(errors.New("expires in 29 days"), errors.New("expires in 2 hours"), errors.New("expires in 2 hours"))
	assert.Equal(t, "expires in 2 hours; expires in 29 days", conditions.Ready.FromError(err).Message)
}
