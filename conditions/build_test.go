package conditions_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/reasons"
)

func TestFromError(t *testing.T) {
	slow := &net.OpError{Op: "dial", Net: "tcp", Addr: &net.TCPAddr{IP: net.ParseIP("192.0.2.10"), Port: 8200}, Err: os.ErrDeadlineExceeded}
	for want, err := range map[string]error{
		"True False AsExpected ":                                      nil,
		"Unknown Unknown Canceled context canceled":                   context.Canceled,
		"Unknown Unknown ObservationFailed blind":                     reasons.ObservationFailed.Errorf("blind"),
		"False True Pending soon":                                     reasons.Pending.Errorf("soon"),
		"False True DiskFull 100%d":                                   reasons.Reason("disk full").Errorf("%s", "100%d"),
		"True False AsExpected all 3 are up":                          reasons.AsExpected.Errorf("all 3 are up"),
		"False True Timeout x: dial tcp 192.0.2.10:8200: i/o timeout": fmt.Errorf("x: %w", slow),
		`False True NotFound secrets "api-login" not found`:           apierrors.NewNotFound(schema.GroupResource{Resource: "secrets"}, "api-login"),
	} {
		ready, degraded := conditions.Ready.FromError(err), conditions.Degraded.FromError(err)
		assert.Equal(t, want, fmt.Sprint(ready.Status, " ", degraded.Status, " ", ready.Reason, " ", ready.Message))
	}
}

func TestOrderOfJoinedErrorsDoesNotShow(t *testing.T) {
	a, b := errors.New("a.conf is missing"), reasons.NotFound.Errorf("b.conf is missing")
	for _, err := range []error{errors.Join(a, b), errors.Join(b, errors.Join(a, b)), utilerrors.NewAggregate([]error{b, a})} {
		assert.Equal(t, conditions.Ready.False(reasons.NotFound, "loading: a.conf is missing; b.conf is missing"),
			conditions.Ready.FromError(fmt.Errorf("loading: %w", err)))
	}
	var children []error
	for i := range 400 {
		children = append(children, fmt.Errorf("child %03d: %s", 399-i, strings.Repeat("x", 2000)))
	}
	message := conditions.Ready.FromError(errors.Join(children...)).Message
	assert.True(t, strings.HasPrefix(message, "child 000") && strings.HasSuffix(message, "; and 380 more"), message)
}

func TestRedactNamedValues(t *testing.T) {
	cause := reasons.Unauthorized.Errorf("no user has %q, sent as ?x=%s; nor open sesame", `open sesame"2`, "open+sesame%222")
	err := conditions.Redact(cause, "", "open sesame\n", `open sesame"2`)
	assert.ErrorIs(t, err, cause)
	assert.Equal(t, conditions.Ready.False(reasons.Unauthorized, `no user has "[redacted]", sent as ?x=[redacted]; nor [redacted]`), conditions.Ready.FromError(err))
	assert.Equal(t, "a [redacted]; b", conditions.Ready.FromError(conditions.Redact(errors.Join(errors.New("b"), errors.New("a xyz")), "xyz")).Message)
	assert.NoError(t, conditions.Redact(nil, "x"))
}

func TestSetLeavesAValidList(t *testing.T) {
	list := []metav1.Condition{{Type: "Archiving", Status: "True", Reason: "Log shipping works"}, {Type: "Installed", Status: "True"}}
	for _, refused := range []metav1.Condition{{}, {Type: "Ready"}, {Type: "two words", Status: "True"}} {
		assert.False(t, conditions.Set(&list, refused))
	}
	assert.False(t, conditions.Set(nil, conditions.Ready.FromError(nil)))
	require.Len(t, list, 2)

	byHand := metav1.Condition{Type: "Valid", Status: "False", Message: "selector is malformed"}
	assert.True(t, conditions.Set(&list, byHand))
	assert.False(t, conditions.Set(&list, byHand))
	assert.Empty(t, validation.ValidateConditions(list, nil))
	assert.Equal(t, []string{"LogShippingWorks", "Unspecified", "selector is malformed"}, []string{list[0].Reason, list[2].Reason, list[2].Message})
}

func TestReaders(t *testing.T) {
	list := []metav1.Condition{
		{Type: "Ready", Status: "True", ObservedGeneration: 2},
		{Type: "Degraded", Status: "False", Message: "TLS handshake timeout"},
		{Type: "Stalled", Status: "Unknown"},
	}
	for typ, want := range map[conditions.Type][2]bool{
		conditions.Ready: {true, true}, conditions.Degraded: {true, false}, conditions.Stalled: {}, conditions.Available: {}, nil: {},
	} {
		assert.Equal(t, want, [2]bool{conditions.IsHealthy(list, typ), conditions.IsStale(list, typ, 3)}, typ)
	}
	assert.False(t, conditions.IsStale(list, conditions.Ready, 2))
}

func TestSettingAbsentRemoves(t *testing.T) {
	list := []metav1.Condition{{Type: "Paused", Status: "True"}}
	assert.False(t, conditions.Set(&list, conditions.Ready.Absent()))
	assert.False(t, conditions.Set(&list, conditions.Degraded.Absent()))
	assert.True(t, conditions.Set(&list, conditions.Paused.Absent()))
	assert.Empty(t, list)
}

func TestReadersTakeAnyObjectOrList(t *testing.T) {
	type custom struct{ Type, Status string }
	object := &struct{ Status struct{ Conditions []custom } }{}
	object.Status.Conditions = []custom{{"Ready", "True"}}
	for _, subject := range []any{object, object.Status.Conditions, &object.Status.Conditions} {
		list, err := conditions.List(subject)
		assert.NoError(t, err)
		assert.True(t, conditions.IsHealthy(list, conditions.Ready))
		c, found := conditions.Get(subject, conditions.Ready)
		assert.True(t, found)
		assert.Equal(t, list[0], c)
	}
	for _, subject := range []any{nil, 7, []int{1}, []any{"Ready"}} {
		_, err := conditions.List(subject)
		assert.Error(t, err)
		_, found := conditions.Get(subject, conditions.Ready)
		assert.False(t, found)
	}
}

func TestNilPointerIsNoError(t *testing.T) {
	assert.Equal(t, conditions.Ready.FromError(nil), conditions.Ready.FromError((*net.OpError)(nil)))
}
