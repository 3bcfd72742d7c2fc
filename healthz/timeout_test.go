// The fake clock of testing/synctest is newer than the oldest supported Go.
//go:build go1.25

package healthz_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/condkit/condkit/healthz"
	"github.com/condkit/condkit/reasons"
)

func TestTimeLimits(t *testing.T) {
	hang := transport(func(r *http.Request) (*http.Response, error) {
		<-r.Context().Done()
		return nil, context.Cause(r.Context())
	})
	for want, prober := range map[time.Duration]healthz.Prober{
		10 * time.Second: {Client: mock(hang)},
		time.Minute:      {Client: &http.Client{Transport: hang, Timeout: time.Minute}},
		time.Second:      {Client: mock(hang), Timeout: time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			err := prober.Check(t.Context(), "https://api.invalid/readyz")
			assert.Equal(t, want, time.Since(start))
			assert.EqualError(t, err, "https://api.invalid/readyz: no answer in time")
			assert.Equal(t, reasons.Timeout, reasons.Of(err))
		})
	}

	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errors.New("shutting down"))
	assert.Equal(t, reasons.Canceled, reasons.Of(healthz.Check(ctx, mock(hang), "https://api.invalid")))
}
