// Quickstart plays an outage on a simulated clock, and prints the conditions
// that an operator would publish. It needs no cluster.
//
// With -url it probes a real health endpoint instead.
package main

import (
	"context"
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/condkit/condkit/healthz"
)

func main() {
	url := flag.String("url", "", "probe this health endpoint once, such as https://127.0.0.1:6443/readyz")
	insecure := flag.Bool("insecure", false, "with -url, accept any certificate")
	flag.Parse()

	var err error
	switch {
	case flag.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q; pass a URL with -url", flag.Arg(0))
	case *url != "":
		err = probe(context.Background(), os.Stdout, *url, *insecure)
	default:
		err = play(context.Background(), os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "quickstart:", err)
		os.Exit(1)
	}
}

var errUnhealthy = errors.New("the endpoint is not healthy")

// probe prints the condition that one look at url gives.
func probe(ctx context.Context, out io.Writer, url string, insecure bool) error {
	client := &http.Client{Transport: &http.Transport{
		Proxy:           http.ProxyFromEnvironment,
		TLSClientConfig: &tls.Config{InsecureSkipVerify: insecure},
	}}
	err := healthz.Prober{Client: client, Details: true}.Check(ctx, url)
	printCondition(out, "", APIHealthy.FromError(err), true)
	if err != nil {
		return errUnhealthy
	}
	return nil
}
