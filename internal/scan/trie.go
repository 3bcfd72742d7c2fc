package scan

import "slices"

// A cue is a literal at which a rule's pattern is worth a try.
type cue struct {
	rule   int
	length int // how much of the literal's end belongs to the match
}

// A trie holds literals, and finds them all with one step for each byte of a text, as Aho and Corasick
// describe. It ignores case, and takes any digit for any other. Call link after the last add.
type trie struct {
	// next leads from a node, by a byte, to the index of another. The root is node 0.
	next [][256]uint16
	// cues are those of the literals that are complete at each node.
	cues [][]cue
}

func fold(c byte) byte {
	switch {
	case IsDigit(c):
		return '0'
	case IsUpper(c):
		return c | 0x20
	}
	return c
}

func newTrie() trie { return trie{next: make([][256]uint16, 1), cues: make([][]cue, 1)} }

func (t *trie) add(literal string, c cue) {
	var node uint16
	for _, b := range []byte(literal) {
		if t.next[node][fold(b)] == 0 {
			t.next[node][fold(b)] = uint16(len(t.next))
			t.next, t.cues = append(t.next, [256]uint16{}), append(t.cues, nil)
		}
		node = t.next[node][fold(b)]
	}
	t.cues[node] = append(t.cues[node], c)
}

// link lets each node go on, where no literal of its own does, as the node for its longest suffix would.
func (t *trie) link() {
	suffix := make([]uint16, len(t.next))
	for queue := []uint16{0}; len(queue) > 0; queue = queue[1:] {
		node := queue[0]
		for b, child := range t.next[node] {
			if child == 0 {
				t.next[node][b] = t.next[suffix[node]][b]
				continue
			}
			if node != 0 {
				suffix[child] = t.next[suffix[node]][b]
			}
			t.cues[child] = slices.Concat(t.cues[suffix[child]], t.cues[child])
			queue = append(queue, child)
		}
		for b := range t.next[node] {
			t.next[node][b] = t.next[node][fold(byte(b))]
		}
	}
}

// each calls visit for each cue in s, in the order of their ends, with the index at which its match would start.
func (t *trie) each(s string, visit func(rule, at int)) {
	var node uint16
	for i := range len(s) {
		node = t.next[node][s[i]]
		for _, c := range t.cues[node] {
			visit(c.rule, i+1-c.length)
		}
	}
}
