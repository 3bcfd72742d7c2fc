package redact

import (
	"strings"
	"testing"

	"github.com/condkit/condkit/internal/message/text"
)

var ordinaryMessages = []struct{ name, text string }{
	{"short", "3 of 3 replicas are ready"},
	{"prose", "Deployment does not have minimum availability; waiting for the rollout to finish before the next step"},
	{"address", `Get "https://192.0.2.1:6443/api/v1/namespaces/shop/pods?timeout=32s": dial tcp 192.0.2.1:6443: connect: connection refused`},
	{"secret", `cannot mount volume: secret "db-password" not found in namespace shop; reading secret: key tls.crt is missing`},
	{"token", "failed to get token: oauth2: cannot fetch token: 401 Unauthorized: the token has expired"},
	{"code", "failed to get token: PERMISSION_DENIED on project shop"},
	{"image", `Back-off pulling image "quay.example/shop/web:v1.2.3@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"`},
}

func BenchmarkMessage(b *testing.B) {
	for _, m := range ordinaryMessages {
		b.Run(m.name, func(b *testing.B) {
			b.ReportAllocs()
			Message(m.text) // the first call builds the table
			for b.Loop() {
				Message(m.text)
			}
		})
	}
}

// BenchmarkWorstCase repeats each cue, and the starts of values, through a message of the greatest length.
func BenchmarkWorstCase(b *testing.B) {
	for _, unit := range []string{
		"a", ":", "-", ")", "@", "://a:", "://a:@ ", "a:b@/", "@( ", "a:b@c ", "token=", "token:", "token: a/", "token \"", "token='a", "Bearer ", "eyJ", "-----BEGIN A-----",
		"password='", "ghp_", "sk-", `"data":{"`, "data:map[a:", "data:\n ", "mysql -p", " -p ", "login -p ", " nil}", "value:", `near "`,
		`invalid port ":`, "<token>", "identified ", "value ", "token value 1 ", "A1 for ", "token is ", ": Invalid value: ", "token: |\n ",
		"...|", "a Secret ...|", `"stringData":{"a":[`, `"/data/a","value":[`, ".data.", "--token\n", "--token (1 bytes) 1: ",
	} {
		s := strings.Repeat(unit, (text.MaxMessage-2)/len(unit))
		b.Run(unit, func(b *testing.B) {
			for b.Loop() {
				Message(s)
			}
		})
	}
}
