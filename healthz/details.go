package healthz

import (
	"context"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// addDetails fills in the withheld reasons of the checks that an error will list.
// They are asked at once, since each may take seconds to fail.
func addDetails(ctx context.Context, client *http.Client, target *url.URL, report Report) {
	listed := report.Failed()
	listed = listed[:min(len(listed), maxListed)]
	var wg sync.WaitGroup
	for i := range report.Checks {
		// The server chose the name: one with ".." must not lead the credentials to another path.
		if c := &report.Checks[i]; c.Detail == "" && slices.Contains(listed, c.Name) && fs.ValidPath(c.Name) {
			wg.Add(1)
			go func() {
				defer wg.Done()
				c.Detail = detail(ctx, client, *target, c.Name)
			}()
		}
	}
	wg.Wait()
}

func detail(ctx context.Context, client *http.Client, target url.URL, name string) string {
	target.Path, target.RawPath = strings.TrimSuffix(target.Path, "/")+"/"+name, ""
	a, err := ask(ctx, client, &target)
	if err != nil || a.code < http.StatusInternalServerError {
		return ""
	}
	for _, c := range a.report.Checks { // etcd answers with a list of one
		if c.Name == name {
			return c.Detail
		}
	}
	if a.report.Outcome == Failed {
		return a.report.text
	}
	return ""
}
