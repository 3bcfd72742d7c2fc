package integration_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/healthz"
	"github.com/condkit/condkit/internal/test/testenv"
	"github.com/condkit/condkit/reasons"
)

func TestConditionNamesEtcdWhenItStops(t *testing.T) {
	const apiHealthy conditions.Positive = "APIHealthy"
	server := testenv.Start(t)
	admin, err := rest.HTTPClientFor(server.Config)
	require.NoError(t, err)
	anonymous, err := rest.HTTPClientFor(rest.AnonymousClientConfig(server.Config))
	require.NoError(t, err)
	base := "https://" + server.ControlPlane.GetAPIServer().HostPort()
	ctx, readyz := t.Context(), base+"/readyz"

	await := func(healthy bool) {
		t.Helper()
		require.NoError(t, wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			return (healthz.Check(ctx, anonymous, readyz) == nil) == healthy, nil
		}))
	}
	await(true)
	assert.Equal(t, reasons.Forbidden, reasons.Of(healthz.Check(ctx, anonymous, readyz+"/etcd")))
	assert.Equal(t, reasons.HealthEndpointNotFound, reasons.Of(healthz.Check(ctx, admin, readyz+"/nope")))
	assert.Equal(t, reasons.CertificateInvalid, reasons.Of(healthz.Check(ctx, nil, readyz)))

	require.NoError(t, server.ControlPlane.Etcd.Stop())
	await(false)

	got := apiHealthy.FromError(healthz.Check(ctx, admin, readyz))
	assert.Equal(t, metav1.Condition{
		Type: "APIHealthy", Status: metav1.ConditionFalse, Reason: "HealthCheckFailed",
		Message: readyz + ": 2 checks failed: etcd, etcd-readiness",
	}, got)

	assert.ErrorContains(t, healthz.Prober{Client: admin, Details: true}.Check(ctx, base+"/livez"), "1 check failed: etcd (")
	assert.EqualError(t, healthz.Prober{Client: anonymous, Details: true}.Check(ctx, base+"/livez"),
		base+"/livez: 1 check failed: etcd", "a refused detail is no new failure")
	assert.NoError(t, healthz.Check(ctx, admin, readyz+"?exclude=etcd&exclude=etcd-readiness"))
}
