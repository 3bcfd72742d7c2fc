package text

import "slices"

// A cue is a literal at which a rule's pattern is worth a try.
type cue struct {
	literal string
	rule    int
	length  int // how much of the literal's end belongs to the match
}

// prefilter finds all cues of a table in one pass, with one look-up for each
// byte: it is an Aho-Corasick automaton. It ignores case, and takes any digit for any other.
type prefilter struct {
	class [256]uint8        // the column of each byte; bytes in no cue share column 0
	next  [][columns]uint16 // the state that follows each state
	cues  [][]cue           // the cues that end in each state
}

// columns has room for the letters, the digits and all of ASCII's punctuation.
const columns = 64

func newPrefilter(cues []cue) *prefilter {
	p := &prefilter{next: make([][columns]uint16, 1), cues: make([][]cue, 1)}
	p.assignColumns(cues)
	for _, c := range cues {
		p.add(c)
	}
	p.link()
	return p
}

func fold(c byte) byte {
	switch {
	case isDigit(c):
		return '0'
	case isUpper(c):
		return c | 0x20
	}
	return c
}

func (p *prefilter) assignColumns(cues []cue) {
	column := map[byte]uint8{}
	for _, c := range cues {
		for _, b := range []byte(c.literal) {
			if column[fold(b)] == 0 {
				column[fold(b)] = uint8(len(column) + 1)
			}
		}
	}
	for b := range p.class {
		p.class[b] = column[fold(byte(b))]
	}
}

// add puts c into the tree of literals.
func (p *prefilter) add(c cue) {
	var state uint16
	for _, b := range []byte(c.literal) {
		if p.next[state][p.class[b]] == 0 {
			p.next[state][p.class[b]] = uint16(len(p.next))
			p.next, p.cues = append(p.next, [columns]uint16{}), append(p.cues, nil)
		}
		state = p.next[state][p.class[b]]
	}
	p.cues[state] = append(p.cues[state], c)
}

// link fills each gap in the tree with the step that the state's longest proper suffix would take.
func (p *prefilter) link() {
	suffix := make([]uint16, len(p.next))
	for queue := []uint16{0}; len(queue) > 0; queue = queue[1:] {
		state := queue[0]
		for column, child := range p.next[state] {
			var fallback uint16
			if state != 0 {
				fallback = p.next[suffix[state]][column]
			}
			if child == 0 {
				p.next[state][column] = fallback
				continue
			}
			suffix[child] = fallback
			p.cues[child] = slices.Concat(p.cues[child], p.cues[fallback])
			queue = append(queue, child)
		}
	}
}

// scan calls visit for each cue in s, with the index at which its match would start.
func (p *prefilter) scan(s string, visit func(rule, at int)) {
	var state uint16
	for i := 0; i < len(s); {
		i, state = p.advance(s, i, state)
		for _, c := range p.cues[state] {
			visit(c.rule, i-c.length)
		}
	}
}

// advance reads s from i to the end of the next cue. It is a function of its own so that its loop stays in registers.
//
//go:noinline
func (p *prefilter) advance(s string, i int, state uint16) (int, uint16) {
	next, cues := p.next, p.cues
	for i < len(s) {
		state = next[state][p.class[s[i]]%columns]
		if i++; len(cues[state]) > 0 {
			break
		}
	}
	return i, state
}
