package publish

import (
	"runtime"
	"strings"
	"sync"
)

// names are those under which a Publisher signs its reports: one for each function that calls Begin.
// Such a name needs no option, and is the same in every replica and after a restart.
type names struct {
	fieldManager string
	byCaller     sync.Map // of string by program counter
}

// ofCaller returns the name for the function that has called Begin.
func (n *names) ofCaller() string {
	var callers [1]uintptr
	runtime.Callers(3, callers[:])
	name, isKnown := n.byCaller.Load(callers[0])
	if !isKnown {
		frame, _ := runtime.CallersFrames([]uintptr{callers[0]}).Next()
		name = strings.Join(strings.Fields(n.fieldManager+" "+frame.Function), ":")
		n.byCaller.Store(callers[0], name)
	}
	return name.(string)
}

func (n *names) has(name string) bool {
	for _, own := range n.byCaller.Range {
		if own == name {
			return true
		}
	}
	return false
}
