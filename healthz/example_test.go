package healthz_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/condkit/condkit/healthz"
	"github.com/condkit/condkit/reasons"
)

// withoutEtcd is a client whose every request is answered as by an API server that has lost etcd.
func withoutEtcd() *http.Client {
	return mock(func(r *http.Request) (*http.Response, error) {
		w := httptest.NewRecorder()
		if r.URL.Path == "/readyz/etcd" {
			http.Error(w, "internal server error: context deadline exceeded", http.StatusInternalServerError)
		} else {
			http.Error(w, "[+]ping ok\n[-]etcd failed: reason withheld\nreadyz check failed", http.StatusInternalServerError)
		}
		return w.Result(), nil
	})
}

func ExampleCheck() {
	ctx, client := context.Background(), withoutEtcd()

	err := healthz.Check(ctx, client, healthz.URL("api.example.com", 6443, "/readyz"))
	fmt.Println(reasons.Of(err))
	fmt.Println(err)
	// Output:
	// HealthCheckFailed
	// https://api.example.com:6443/readyz: 1 check failed: etcd
}

func ExampleProber() {
	ctx, client := context.Background(), withoutEtcd()

	prober := healthz.Prober{Client: client, Timeout: 20 * time.Second, Details: true}
	fmt.Println(prober.Check(ctx, "https://api.example.com:6443/readyz"))
	// Output:
	// https://api.example.com:6443/readyz: 1 check failed: etcd (context deadline exceeded)
}

func ExampleParse() {
	pasted := `an error on the server ("[+]ping ok\n[-]etcd failed: reason withheld\nlivez check failed") has prevented the request from succeeding`
	report, err := healthz.Parse(strings.NewReader(pasted))
	if err != nil {
		fmt.Println("unreadable:", err)
		return
	}
	fmt.Println(report.Failed())
	fmt.Println(report.Err())
	// Output:
	// [etcd]
	// 1 check failed: etcd
}

func ExampleURL() {
	fmt.Println(healthz.URL("2001:db8::1", 6443, "/readyz?exclude=etcd"))
	// Output: https://[2001:db8::1]:6443/readyz?exclude=etcd
}
