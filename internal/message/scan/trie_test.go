package scan

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTrieFindsOverlappingCues(t *testing.T) {
	var cues trie
	cues.add("she", cue{0, 3})
	cues.add("he", cue{1, 2})
	cues.add("hers0", cue{2, 1})
	var got [][2]int
	cues.each("uSHErs7 h\xffe he", func(rule, at int) { got = append(got, [2]int{rule, at}) })
	assert.Equal(t, [][2]int{{1, 2}, {0, 1}, {2, 6}, {1, 12}}, got)
}

func TestTrieFindsWhatAPlainSearchFinds(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	draw := func(n int) (s string) {
		alphabet := []string{"a", "A", "b", "0", "7", ":", "µ"}
		for range n {
			s += alphabet[r.IntN(len(alphabet))]
		}
		return s
	}
	plain := strings.NewReplacer("A", "a", "7", "0").Replace
	hits := 0
	for range 200 {
		var cues trie
		var want, got [][2]int
		s := draw(60)
		for rule := range 20 {
			literal := draw(1 + r.IntN(4))
			cues.add(literal, cue{rule, len(literal)})
			for i := range len(s) {
				if strings.HasPrefix(plain(s[i:]), plain(literal)) {
					want = append(want, [2]int{rule, i})
				}
			}
		}
		cues.each(s, func(rule, at int) { got = append(got, [2]int{rule, at}) })
		require.ElementsMatch(t, want, got, s)
		hits += len(got)
	}
	assert.Greater(t, hits, 1000)
}
