package scan

import "strings"

// A cue is a literal at which a rule's pattern is worth a try.
type cue struct {
	rule   int
	length int // how much of the literal's end belongs to the match
}

// A trie holds literals, read from their last byte. It ignores case, and takes any digit for any other.
type trie struct {
	bytes string // the byte that leads to each of next
	next  []*trie
	cues  []cue // of the literals that are complete here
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

func (t *trie) child(c byte) *trie {
	if i := strings.IndexByte(t.bytes, fold(c)); i >= 0 {
		return t.next[i]
	}
	return nil
}

func (t *trie) add(literal string, c cue) {
	for i := len(literal) - 1; i >= 0; i-- {
		if t.child(literal[i]) == nil {
			t.bytes, t.next = t.bytes+string([]byte{fold(literal[i])}), append(t.next, &trie{})
		}
		t = t.child(literal[i])
	}
	t.cues = append(t.cues, c)
}

// each calls visit for each cue in s, in the order of their ends, with the index at which its match would start.
func (t *trie) each(s string, visit func(rule, at int)) {
	for end := 1; end <= len(s); end++ {
		for node, i := t, end-1; i >= 0; i-- {
			node = node.child(s[i])
			if node == nil {
				break
			}
			for _, c := range node.cues {
				visit(c.rule, end-c.length)
			}
		}
	}
}
