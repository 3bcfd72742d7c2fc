package text

// A cue is a literal at which a rule's pattern is worth a try.
type cue struct {
	literal string
	rule    int
	length  int // how much of the literal's end belongs to the match
}

// prefilter finds all cues of a table in one pass. It ignores case, and takes any digit for any other.
//
// The pass is the shift-and search, over pairs of bytes. It stops where the
// last eight bytes could end a cue, and a tree of the literals then says which, if any.
type prefilter struct {
	class [256]uint8 // the column of each byte; bytes in no cue share column 0

	// pairs has a byte for each of a literal's last eight positions, and in it a bit for each length of
	// literal. The bit is set if a literal of that length has the pair of columns at that position.
	pairs [columns * columns]uint64

	tree [][columns]uint16 // the literals, read backwards from node 0
	cues [][]cue           // the cues that are complete at each node
}

const (
	// columns has room for the letters, the digits and all of ASCII's punctuation.
	columns = 64
	// positions is how many bytes of a literal the pass compares.
	positions = 8
)

func newPrefilter(cues []cue) *prefilter {
	p := &prefilter{tree: make([][columns]uint16, 1), cues: make([][]cue, 1)}
	p.assignColumns(cues)
	var anyPair uint64
	for _, c := range cues {
		p.addToTree(c)
		anyPair |= p.addPairs(c.literal)
	}
	for i := range p.pairs {
		p.pairs[i] |= anyPair
	}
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

func (p *prefilter) addToTree(c cue) {
	var node uint16
	for i := len(c.literal) - 1; i >= 0; i-- {
		column := p.class[c.literal[i]]
		if p.tree[node][column] == 0 {
			p.tree[node][column] = uint16(len(p.tree))
			p.tree, p.cues = append(p.tree, [columns]uint16{}), append(p.cues, nil)
		}
		node = p.tree[node][column]
	}
	p.cues[node] = append(p.cues[node], c)
}

// addPairs sets a literal's bits. It returns those of the positions before its start, where any pair will do.
func (p *prefilter) addPairs(literal string) (anyPair uint64) {
	for position := range positions {
		bit := uint64(1) << (8*position + min(len(literal), positions) - 1)
		switch i := len(literal) - positions + position; {
		case i < 0:
			anyPair |= bit
		case i == 0:
			for previous := range columns {
				p.pairs[previous*columns+int(p.class[literal[0]])] |= bit
			}
		default:
			p.pairs[int(p.class[literal[i-1]])*columns+int(p.class[literal[i]])] |= bit
		}
	}
	return anyPair
}

// scan calls visit for each cue in s, with the index at which its match would start.
func (p *prefilter) scan(s string, visit func(rule, at int)) {
	state := ^uint64(0)
	for end := 0; end < len(s); {
		end, state = p.advance(s, end, state)
		var node uint16
		for i := end - 1; i >= 0; i-- {
			if node = p.tree[node][p.class[s[i]]]; node == 0 {
				break
			}
			for _, c := range p.cues[node] {
				visit(c.rule, end-c.length)
			}
		}
	}
}

// advance reads s from i to where a cue could end. It is a function of its own so that its loop stays in registers.
//
//go:noinline
func (p *prefilter) advance(s string, i int, state uint64) (int, uint64) {
	pair := uint(p.class[at(s, i-1)])
	for k, c := range []byte(s[i:]) {
		pair = (pair*columns + uint(p.class[c])) % (columns * columns)
		if state = (state<<8 | 0xff) & p.pairs[pair]; state>>(8*(positions-1)) != 0 {
			return i + k + 1, state
		}
	}
	return len(s), state
}
