package text

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// keepsTheRest reports whether out is in with nothing but some stretches replaced by Mask.
func keepsTheRest(in, out string) bool {
	kept := strings.Split(out, Mask)
	if len(kept) == 1 {
		return in == out
	}
	in, starts := strings.CutPrefix(in, kept[0])
	in, ends := strings.CutSuffix(in, kept[len(kept)-1])
	for _, piece := range kept[1 : len(kept)-1] {
		var found bool
		if _, in, found = strings.Cut(in, piece); !found {
			return false
		}
	}
	return starts && ends
}

func FuzzSecrets(f *testing.F) {
	for _, example := range examples(secrets()) {
		f.Add(example, uint8(40))
	}
	own := Patterns{Secrets: []*regexp.Regexp{regexp.MustCompile(`pin (?P<value>\w+)|act`), nil}}
	f.Fuzz(func(t *testing.T, s string, limit uint8) {
		short := Bounded(s, int(limit))
		require.LessOrEqual(t, len(short), int(limit))
		for _, out := range []string{Message(s), short} {
			require.True(t, utf8.ValidString(out))
			require.Equal(t, out, Clean(out))
			require.Equal(t, out, Message(out), "a second pass changes it")
		}
		require.True(t, keepsTheRest(s, Redact(s)), "redaction did more than mask")

		withOwn := own.Message(s)
		require.Equal(t, withOwn, own.Message(withOwn), "a second pass changes it")
		require.Equal(t, withOwn, Message(withOwn))

		// No text before a secret hides it, and none is left of a named one.
		const secret = "Zq8vLm2xTw4k"
		if !strings.Contains(s, secret) {
			require.NotContains(t, Message(s+"\n postgres://app:"+secret+"@db:5432/shop"), secret)
		}
		if named := strings.TrimSpace(head(s, int(limit))); named != "" && !strings.ContainsAny(named, "[]") && !strings.Contains(Mask, named) {
			require.NotContains(t, RedactValues(s, []string{named}), named)
		}

		reason := Reason(s)
		require.True(t, reason == "" || ValidReason(reason))
	})
}

func FuzzVolatile(f *testing.F) {
	for _, sample := range slices.Concat(unchanged, changed, farApart, examples(volatile())) {
		a, b := both(sample)
		f.Add(a, b)
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		same := Same(a, b)
		require.Equal(t, same, Same(b, a))
		end := 0
		for _, part := range volatileParts(a) {
			require.True(t, end <= part.from && part.from < part.to && part.to <= len(a))
			require.NotEmpty(t, part.kind)
			end = part.to
		}
		// Whatever text comes first, a real change after it shows, and a new request id does not.
		for _, change := range [][2]string{{"3 of 7", "4 of 7"}, {"expires in 29 days", "expires in 2 hours"}} {
			require.False(t, Same(a+"\n; "+change[0], b+"\n; "+change[1]))
		}
		require.True(t, Same(a+"\n; request id: 1a", a+"\n; request id: 2b"))
		if same && !strings.Contains(a, CutMark) {
			bothVolatile := len(volatileParts(a)) > 0 && len(volatileParts(b)) > 0
			require.True(t, a == b || bothVolatile, "different texts are the same without a volatile part")
		}
		require.Equal(t, Distinct([]string{a, b}), Distinct([]string{b, a, b}))
	})
}
