package fakeapi

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
)

// transport serves one client. An error from intercept is the answer to the request.
type transport struct {
	server    *Server
	intercept func(Request) error
}

// verdictKey holds, in a context, what intercept has already said of the request.
type verdictKey struct{}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	c, err := parse(r, t.server.api.kinds)
	if err != nil {
		return nil, err
	}
	if verdict, decided := r.Context().Value(verdictKey{}).(*error); decided {
		err = *verdict
	} else {
		err = t.intercept(c.Request)
	}
	if err != nil {
		return refusal(r, err)
	}
	t.server.mu.Lock()
	defer t.server.mu.Unlock()
	body, err := t.server.api.answer(c)
	if err != nil {
		return refusal(r, err)
	}
	return response(r, http.StatusOK, body), nil
}

// refusal sends an API status as the server's answer, and returns any other error as a broken connection would.
func refusal(r *http.Request, err error) (*http.Response, error) {
	var refused apierrors.APIStatus
	if !errors.As(err, &refused) {
		return nil, err
	}
	status := refused.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	body, err := json.Marshal(status)
	if err != nil {
		return nil, err
	}
	return response(r, int(cmp.Or(status.Code, http.StatusInternalServerError)), body), nil
}

func response(r *http.Request, code int, body []byte) *http.Response {
	return &http.Response{
		StatusCode: code,
		Header:     http.Header{"Content-Type": {runtime.ContentTypeJSON}},
		Body:       io.NopCloser(bytes.NewReader(body)),
		Request:    r,
	}
}
