package volatile

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/condkit/condkit/internal/message/text"
)

func FuzzVolatile(f *testing.F) {
	for _, sample := range slices.Concat(unchanged, changed, farApart, examples.Texts()) {
		a, b := both(sample)
		f.Add(a, b)
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		same := Same(a, b)
		require.Equal(t, same, Same(b, a))
		end := 0
		for _, part := range partsOf(a) {
			require.True(t, end <= part.From && part.From < part.To && part.To <= len(a))
			require.NotEmpty(t, part.Kind)
			end = part.To
		}
		// Whatever text comes first, a real change after it shows, and a new request id does not.
		for _, change := range [][2]string{{"3 of 7", "4 of 7"}, {"expires in 29 days", "expires in 2 hours"}} {
			require.False(t, Same(a+"\n; "+change[0], b+"\n; "+change[1]))
		}
		require.True(t, Same(a+"\n; request id: 1a", a+"\n; request id: 2b"))
		if same && !strings.Contains(a, text.CutMark) {
			bothVolatile := len(partsOf(a)) > 0 && len(partsOf(b)) > 0
			require.True(t, a == b || bothVolatile, "different texts are the same without a volatile part")
		}
		require.Equal(t, Distinct([]string{a, b}), Distinct([]string{b, a, b}))
	})
}
