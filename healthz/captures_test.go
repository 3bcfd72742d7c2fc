package healthz_test

import (
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/condkit/condkit/healthz"
	"github.com/condkit/condkit/reasons"
)

// TestCapturedAnswers holds answers of real servers against the status that came with each.
func TestCapturedAnswers(t *testing.T) {
	captures := os.DirFS("../../shared/healthz")
	index, err := fs.ReadFile(captures, "INDEX.tsv")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("no captured answers beside the checkout")
	}
	require.NoError(t, err)
	byStatus := map[int]reasons.Reason{
		200: reasons.AsExpected, 400: reasons.TLSHandshakeFailed, 401: reasons.Unauthorized, 403: reasons.Forbidden,
		404: reasons.HealthEndpointNotFound, 500: reasons.HealthCheckFailed, 503: reasons.HealthCheckFailed, 504: reasons.Timeout,
	}
	failure := regexp.MustCompile(`\[-\](\S+) failed`)
	rows := strings.Split(strings.TrimSpace(string(index)), "\n")[1:]
	require.NotEmpty(t, rows)
	for _, row := range rows {
		fields := strings.Split(row, "\t")
		t.Run(fields[0], func(t *testing.T) {
			raw, err := fs.ReadFile(captures, fields[0])
			require.NoError(t, err)
			body := string(raw)
			var failed []string
			for _, m := range failure.FindAllStringSubmatch(body, -1) {
				failed = append(failed, m[1])
			}
			slices.Sort(failed)

			report := parse(t, body)
			assert.Equal(t, failed, report.Failed())
			assert.Len(t, report.Checks, strings.Count(body, "[+]")+len(failed))

			status, err := strconv.Atoi(fields[2])
			if err != nil { // kubectl's output, whose file name gives any status but 500
				status, _ = strconv.Atoi(regexp.MustCompile(`\d{3}`).FindString(fields[0] + "500"))
			} else {
				server := answering(t, status, body)
				assert.Equal(t, byStatus[status], reasons.Of(healthz.Check(t.Context(), server.Client(), server.URL)))
			}
			assert.Equal(t, byStatus[status], reasons.Of(report.Err()))
		})
	}
}
