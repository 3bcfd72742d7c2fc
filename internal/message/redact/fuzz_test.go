package redact

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/condkit/condkit/internal/message/scan"
	"github.com/condkit/condkit/internal/message/text"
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
		_, in, found = strings.Cut(in, piece)
		if !found {
			return false
		}
	}
	return starts && ends
}

func FuzzSecrets(f *testing.F) {
	for _, example := range examples.Texts() {
		f.Add(example, uint8(40))
	}
	own := compile(`pin (?P<value>\w+)|act`)
	f.Fuzz(func(t *testing.T, s string, limit uint8) {
		short := Bounded(s, int(limit))
		require.LessOrEqual(t, len(short), int(limit))
		for _, out := range []string{Message(s), short} {
			require.True(t, utf8.ValidString(out))
			require.Equal(t, out, text.Clean(out))
			require.Equal(t, out, Message(out), "a second pass changes it")
		}
		require.True(t, keepsTheRest(s, Secrets(s)), "redaction did more than mask")

		withOwn := Message(s, own...)
		require.Equal(t, withOwn, Message(withOwn, own...), "a second pass changes it")
		require.Equal(t, withOwn, Message(withOwn))

		// No text before a secret hides it, and none is left of a named one.
		const secret = "Zq8vLm2xTw4k"
		if !strings.Contains(s, secret) {
			require.NotContains(t, Message(s+"\n postgres://app:"+secret+"@db:5432/shop"), secret)
		}
		if named := strings.TrimSpace(scan.Head(s, int(limit))); named != "" && !strings.ContainsAny(named, "[]") && !strings.Contains(Mask, named) {
			require.NotContains(t, Values(s, []string{named}), named)
		}

		reason := Reason(s)
		require.True(t, reason == "" || text.ValidReason(reason))
	})
}
