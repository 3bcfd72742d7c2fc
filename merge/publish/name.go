package publish

import (
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// names are those under which a Publisher signs its reports: one for each function that calls Begin.
// Such a name needs no option, and is the same in every replica and after a restart.
type names struct {
	fieldManager string

	mu sync.Mutex
	// byCaller holds the names by program counter.
	byCaller map[uintptr]string
}

// of returns the name for the function at a program counter.
func (n *names) of(caller uintptr) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.byCaller == nil {
		n.byCaller = map[uintptr]string{}
	}
	if n.byCaller[caller] == "" {
		frame, _ := runtime.CallersFrames([]uintptr{caller}).Next()
		n.byCaller[caller] = strings.Join(strings.Fields(n.fieldManager+" "+frame.Function), ":")
	}
	return n.byCaller[caller]
}

func (n *names) has(name string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Contains(slices.Collect(maps.Values(n.byCaller)), name)
}
