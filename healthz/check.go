// Package healthz probes /healthz, /livez and /readyz endpoints, and says which
// checks fail or why there was no answer.
//
// [Check] returns an error that carries a reason, ready to become a condition.
// [Parse] reads an answer that was fetched, logged or pasted elsewhere.
//
// The formats were read in the source of controller-runtime 0.19 and 0.25, etcd (commit 22f940c)
// and kube-proxy (kubernetes/kubernetes commit 008b365).
package healthz

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/condkit/condkit/internal/diagnose/refusal"
	"github.com/condkit/condkit/reasons"
)

const (
	// An API server without etcd takes 4s to fail /readyz, and 2s more to say why.
	defaultTimeout = 10 * time.Second
	maxRedirects   = 10
)

// Check asks url for its verbose report, with the client's TLS settings and
// credentials, and returns nil if it passed. It is [Prober.Check] with defaults.
func Check(ctx context.Context, client *http.Client, url string) error {
	return Prober{Client: client}.Check(ctx, url)
}

// Prober probes health endpoints. The zero value is ready to use.
type Prober struct {
	// Client makes the requests, and is not modified. Nil means [http.DefaultClient].
	Client *http.Client
	// Timeout limits one Check. Zero means the client's Timeout, or 10 seconds if it has none.
	Timeout time.Duration
	// Details asks each failing check, up to 20, for the reason that the list
	// withholds. A check that does not tell, for want of permission say, is
	// reported by its name alone.
	Details bool
}

// Check asks url for its verbose report and returns nil if it passed, or if a 2xx has no body.
//
// The error names the endpoint, without its credentials or query, and the
// failing checks in sorted order. Its reason distinguishes failed checks from a refusal,
// a missing endpoint, a network or TLS error, a time-out, and an answer that is
// no report. A redirect to another host or port is not followed.
func (p Prober) Check(ctx context.Context, url string) error {
	target, err := parseTarget(url)
	if err != nil {
		return err
	}
	client := withSameServerRedirects(cmp.Or(p.Client, http.DefaultClient))
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(max(p.Timeout, 0), max(client.Timeout, 0), defaultTimeout))
	defer cancel()

	hide := secretsOf(target)
	a, err := ask(ctx, client, target)
	if err != nil {
		return requestError(ctx, target, err, hide)
	}
	if p.Details {
		addDetails(ctx, client, target, a.report)
	}
	if reason, message := a.explain(hide); reason != reasons.AsExpected {
		return reason.Errorf("%s: %s", endpoint(target), message)
	}
	return nil
}

// withSameServerRedirects returns a copy of client that follows redirects on one server only.
// A transport that adds a token would otherwise hand it to any host.
func withSameServerRedirects(client *http.Client) *http.Client {
	confined := *client
	confined.CheckRedirect = func(req *http.Request, via []*http.Request) error {
		if len(via) >= maxRedirects || !sameServer(via[len(via)-1].URL, req.URL) {
			return http.ErrUseLastResponse
		}
		if client.CheckRedirect != nil {
			return client.CheckRedirect(req, via)
		}
		return nil
	}
	return &confined
}

type answer struct {
	code     int
	location *url.URL
	report   Report
}

func (a answer) succeeded() bool { return a.code/100 == 2 }

func ask(ctx context.Context, client *http.Client, target *url.URL) (answer, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return answer{}, err
	}
	resp, err := client.Do(req)
	if err != nil {
		return answer{}, err
	}
	defer resp.Body.Close() //nolint:errcheck // it was only read
	a := answer{code: resp.StatusCode}
	a.location, _ = resp.Location() // nil when there is none
	a.report, err = Parse(resp.Body)
	if err != nil && a.code/100 != 3 && a.code/100 != 4 {
		return answer{}, err // for a redirect or a refusal the status says enough
	}
	if (a.report.guessed || a.report.empty()) && a.succeeded() {
		a.report = Report{Outcome: Passed}
	}
	return a, nil
}

func (a answer) explain(hide secrets) (reasons.Reason, string) {
	reason, message := a.report.explain(hide)
	status := fmt.Sprintf("HTTP %d", a.code)
	switch {
	case a.code/100 == 3 && a.location != nil:
		return reasons.HealthReportInvalid,
			status + ": a redirect to " + hide.quote(endpoint(a.location), maxQuote) + " was not followed"
	// A bare "error" beside a refusal is about the request, and not about the server's health.
	case reason == reasons.HealthCheckFailed && (a.code/100 != 4 || len(a.report.Checks) > 0):
		return reason, message
	case !a.succeeded():
		if len(a.report.Checks) > 0 {
			status += ": the report names no failing check"
		}
		return cmp.Or(reasonFor(refusal.OfStatus(a.code)), a.report.refusal, reasons.HealthReportInvalid),
			status + a.report.quote(hide)
	case reason == reasons.AsExpected && a.report.foreign:
		// Parse forgives the log lines around a paste; a served page that quotes a report is not one.
		return reasons.HealthReportInvalid, "not a health report: the answer holds other text too"
	default:
		return reason, message
	}
}

// requestError explains a request that got no whole answer.
func requestError(ctx context.Context, target *url.URL, err error, hide secrets) error {
	reason := reasons.Of(err)
	if reason == reasons.ReconcileError {
		reason = reasons.Unreachable
		if ctx.Err() != nil { // err is then its cause, which can be any error
			reason = reasons.Of(ctx.Err())
		}
	}
	var withURL *url.Error
	if errors.As(err, &withURL) && withURL.Err != nil {
		err = withURL.Err
	}
	message := hide.quote(err.Error(), maxQuote)
	if reason == reasons.Timeout {
		message = "no answer in time" // Go words it in several ways, by which timer fires first
	}
	return reason.Errorf("%s: %w", endpoint(target), &reworded{message, err})
}

// reworded keeps an error in the chain, but out of the text.
type reworded struct {
	text string
	err  error
}

func (r *reworded) Error() string { return r.text }
func (r *reworded) Unwrap() error { return r.err }
