package healthz_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/condkit/condkit/healthz"
	"github.com/condkit/condkit/reasons"
)

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	return server
}

func answering(t *testing.T, status int, body string) *httptest.Server {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// mock is a client that never touches the network.
func mock(f transport) *http.Client { return &http.Client{Transport: f} }

func TestCheckExplainsEachAnswer(t *testing.T) {
	for _, tc := range []struct {
		status int
		body   string
		reason reasons.Reason
		want   string
	}{
		{500, etcdDown, reasons.HealthCheckFailed, etcdOnly},
		{200, etcdDown, reasons.HealthCheckFailed, etcdOnly},
		{500, "ok", reasons.ServerError, "HTTP 500"},
		{500, passing, reasons.ServerError, "HTTP 500: the report names no failing check"},
		{502, "<html>Bad Gateway</html>", reasons.ServerError, "HTTP 502: an HTML or XML page"},
		{504, "", reasons.Timeout, "HTTP 504"},
		{401, "", reasons.Unauthorized, "HTTP 401"},
		{403, `{"status":"Failure","message":"no access","code":403}`, reasons.Forbidden, "HTTP 403: no access"},
		{403, strings.Repeat("x", 2*healthz.MaxBody), reasons.Forbidden, "HTTP 403"},
		{404, "404 page not found\n", reasons.HealthEndpointNotFound, "HTTP 404: 404 page not found"},
		{429, "", reasons.Throttled, "HTTP 429"},
		{200, "[+]ping ok\n", reasons.HealthReportInvalid, cutOff},
		{200, "Welcome", reasons.HealthReportInvalid, "not a health report: Welcome"},
		{200, "<pre>\n" + passing + "</pre>", reasons.HealthReportInvalid, "not a health report: the answer holds other text too"},
	} {
		server := answering(t, tc.status, tc.body)
		err := healthz.Check(t.Context(), server.Client(), server.URL+"/readyz")
		assert.EqualError(t, err, server.URL+"/readyz: "+tc.want)
		assert.Equal(t, tc.reason, reasons.Of(err), tc.want)
	}
}

func TestCheckKeepsQueryAndCredentials(t *testing.T) {
	asked := make(chan string, 1)
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		asked <- user + ":" + password + " " + r.RequestURI
		fmt.Fprint(w, passing)
	})
	for path, want := range map[string]string{
		"/readyz":                     "/readyz?verbose=true",
		"/readyz?exclude=b&exclude=a": "/readyz?exclude=b&exclude=a&verbose=true",
		"/readyz?verbose":             "/readyz?verbose",
	} {
		require.NoError(t, healthz.Check(t.Context(), server.Client(), "https://me:pw@"+server.Listener.Addr().String()+path))
		assert.Equal(t, "me:pw "+want, <-asked)
	}
}

func TestCheckNamesNetworkErrors(t *testing.T) {
	untrusted := answering(t, 200, "ok")
	closed := answering(t, 200, "ok")
	closed.Close()
	plain := httptest.NewServer(http.NotFoundHandler())
	defer plain.Close()
	broken := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, "ok")
	})
	noDNS := mock(func(*http.Request) (*http.Response, error) { return nil, &net.DNSError{Err: "no such host"} })
	for _, tc := range []struct {
		client *http.Client
		url    string
		want   reasons.Reason
	}{
		{nil, untrusted.URL, reasons.CertificateInvalid},
		{nil, closed.URL, reasons.ConnectionRefused},
		{nil, "https://" + plain.Listener.Addr().String(), reasons.TLSHandshakeFailed},
		{nil, "http://" + untrusted.Listener.Addr().String(), reasons.TLSHandshakeFailed},
		{broken.Client(), broken.URL, reasons.Unreachable},
		{noDNS, "https://api.invalid", reasons.DNSLookupFailed},
	} {
		err := healthz.Check(t.Context(), tc.client, tc.url+"/livez")
		assert.Equal(t, tc.want, reasons.Of(err), err)
		assert.ErrorContains(t, err, tc.url+"/livez: ")
	}
}

func TestCheckRefusesBadURLsUnasked(t *testing.T) {
	client := mock(func(r *http.Request) (*http.Response, error) {
		t.Errorf("asked %s", r.URL)
		return nil, io.EOF
	})
	for url, want := range map[string]reasons.Reason{
		"":                               reasons.ObservationFailed,
		healthz.URL("", 6443, "/readyz"): reasons.ObservationFailed,
		"api.invalid:6443/readyz":        reasons.InvalidSpec,
		"https://me:SECRET/@api.invalid": reasons.InvalidSpec,
		"me:SECRET@api.invalid":          reasons.InvalidSpec,
	} {
		err := healthz.Check(t.Context(), client, url)
		require.Equal(t, want, reasons.Of(err), url)
		assert.NotContains(t, err.Error(), "SECRET")
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	echo := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		http.Error(w, "cannot serve "+r.RequestURI+" "+r.FormValue("odd")+" with "+password, http.StatusBadGateway)
	})
	failing := mock(func(r *http.Request) (*http.Response, error) { return nil, fmt.Errorf("cannot fetch %s", r.URL) })
	url := "https://me:SECRET1@" + echo.Listener.Addr().String() + "/readyz?token=SECRET2&odd=SECRET%2f3#SECRET4"
	for _, client := range []*http.Client{echo.Client(), failing, nil} {
		err := healthz.Check(t.Context(), client, url)
		require.ErrorContains(t, err, echo.URL+"/readyz: ")
		assert.NotContains(t, err.Error(), "SECRET")
	}
}

func TestRedirects(t *testing.T) {
	var strayed atomic.Bool
	other := serve(t, func(http.ResponseWriter, *http.Request) { strayed.Store(true) })
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		to := map[string]string{"/near": "/ok", "/far": other.URL + "/login?state=SECRET", "/loop": "/loop", "/plain": "http://" + r.Host + "/ok"}
		if location := to[r.URL.Path]; location != "" {
			http.Redirect(w, r, location, http.StatusFound)
			return
		}
		fmt.Fprint(w, "ok")
	})
	client := server.Client()
	assert.NoError(t, healthz.Check(t.Context(), client, server.URL+"/near"))
	assert.EqualError(t, healthz.Check(t.Context(), client, server.URL+"/far"),
		server.URL+"/far: HTTP 302: a redirect to "+other.URL+"/login was not followed")
	assert.ErrorContains(t, healthz.Check(t.Context(), client, server.URL+"/loop"), "not followed")
	assert.ErrorContains(t, healthz.Check(t.Context(), client, server.URL+"/plain"), "not followed")
	assert.False(t, strayed.Load())
	assert.Nil(t, client.CheckRedirect, "the caller's client is not modified")

	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	assert.ErrorContains(t, healthz.Check(t.Context(), client, server.URL+"/near"), "not followed")

	var hosts []string
	client = mock(func(r *http.Request) (*http.Response, error) {
		hosts = append(hosts, r.URL.Host)
		return &http.Response{StatusCode: http.StatusFound, Header: http.Header{"Location": {"https://b.invalid/"}}, Body: http.NoBody}, nil
	})
	assert.Error(t, healthz.Check(t.Context(), client, "https://a.invalid/"))
	assert.Equal(t, []string{"a.invalid"}, hosts)
}

func TestDetails(t *testing.T) {
	var requests atomic.Int32
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch r.URL.Path {
		case "/readyz":
			w.WriteHeader(http.StatusInternalServerError)
			for _, name := range []string{"hook/rbac", "private", "mended", "listed", "../up"} {
				fmt.Fprintf(w, "[-]%s failed: reason withheld\n", name)
			}
		case "/readyz/hook/rbac":
			http.Error(w, "internal server error: not finished", http.StatusInternalServerError)
		case "/readyz/listed":
			http.Error(w, "[-]listed failed: no leader", http.StatusServiceUnavailable)
		case "/readyz/private":
			http.Error(w, "forbidden", http.StatusForbidden)
		case "/readyz/mended":
			fmt.Fprint(w, "ok")
		default:
			t.Errorf("asked %s", r.URL)
		}
	})
	require.Error(t, healthz.Check(t.Context(), server.Client(), server.URL+"/readyz"))
	assert.EqualValues(t, 1, requests.Load(), "details are asked for only on request")

	err := healthz.Prober{Client: server.Client(), Details: true}.Check(t.Context(), server.URL+"/readyz")
	assert.EqualError(t, err, server.URL+"/readyz: 5 checks failed: ../up, hook/rbac (not finished), listed (no leader), mended, private")
	assert.Equal(t, reasons.HealthCheckFailed, reasons.Of(err))
}

func TestCheckRefusesAHugeBodyEarly(t *testing.T) {
	body := &hugeBody{}
	client := mock(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(body)}, nil
	})
	err := healthz.Check(t.Context(), client, "https://api.invalid/readyz")
	assert.EqualError(t, err, "https://api.invalid/readyz: the health report is larger than the limit of 1048576 bytes")
	assert.Equal(t, reasons.HealthReportInvalid, reasons.Of(err))
	assert.LessOrEqual(t, body.read, healthz.MaxBody+1)
}

func TestURL(t *testing.T) {
	assert.Equal(t, "https://[2001:db8::1]:443/livez", healthz.URL("[2001:db8::1]", 443, "livez"))
	assert.Equal(t, "https://[fe80::1%25eth0]:443/livez", healthz.URL("fe80::1%eth0", 443, "/livez"))
}
