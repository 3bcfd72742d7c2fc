package healthz

import (
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/condkit/condkit/reasons"
)

// URL returns the HTTPS URL of path on a host name or an IPv4 or IPv6 address.
// The path may end in a query, such as "/readyz?exclude=etcd".
func URL(host string, port int, path string) string {
	u := url.URL{Scheme: "https", Host: net.JoinHostPort(strings.Trim(host, "[]"), strconv.Itoa(port))}
	u.Path, u.RawQuery, _ = strings.Cut(path, "?")
	return u.String()
}

// parseTarget returns the URL to ask. Its errors quote nothing of a malformed
// URL, because there is no telling which part of one is the password.
func parseTarget(raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	switch {
	case raw != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https"):
		return nil, reasons.InvalidSpec.Errorf("the health endpoint's URL is not a valid http:// or https:// URL")
	case u.Hostname() == "":
		// Go would dial this machine. The usual cause is an address that is not known yet.
		return nil, reasons.ObservationFailed.Errorf("the health endpoint's URL has no host")
	}
	if !u.Query().Has("verbose") {
		if u.RawQuery != "" {
			u.RawQuery += "&"
		}
		u.RawQuery += "verbose=true"
	}
	return u, nil
}

// endpoint names u in an error, without credentials or query.
func endpoint(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

// secretsOf returns the parts of u that must not show if an answer repeats them.
func secretsOf(u *url.URL) secrets {
	const shortest = 6 // to mask "1" or "true" would garble the message
	var found secrets
	if u.Fragment != "" {
		found = append(found, u.Fragment)
	}
	if password, _ := u.User.Password(); password != "" {
		found = append(found, password)
	} else if token := u.User.Username(); token != "" {
		found = append(found, token)
	}
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		key, value, _ := strings.Cut(pair, "=")
		if key == "exclude" || len(value) < shortest {
			continue
		}
		found = append(found, value)
		if plain, err := url.QueryUnescape(value); err == nil && plain != value {
			found = append(found, plain)
		}
	}
	return found
}

// sameServer reports whether credentials meant for from may go to to.
func sameServer(from, to *url.URL) bool {
	if !strings.EqualFold(from.Hostname(), to.Hostname()) {
		return false
	}
	upgrade := from.Scheme == "http" && portOf(from) == "80" && to.Scheme == "https" && portOf(to) == "443"
	return upgrade || from.Scheme == to.Scheme && portOf(from) == portOf(to)
}

func portOf(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Port()
	case u.Scheme == "https":
		return "443"
	default:
		return "80"
	}
}
