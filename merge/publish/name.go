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

// ofCaller returns the name for the function that has called Begin.
func (n *names) ofCaller() string {
	var callers [1]uintptr
	runtime.Callers(3, callers[:])
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.byCaller == nil {
		n.byCaller = map[uintptr]string{}
	}
	if n.byCaller[callers[0]] == "" {
		frame, _ := runtime.CallersFrames([]uintptr{callers[0]}).Next()
		n.byCaller[callers[0]] = strings.Join(strings.Fields(n.fieldManager+" "+frame.Function), ":")
	}
	return n.byCaller[callers[0]]
}

func (n *names) has(name string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Contains(slices.Collect(maps.Values(n.byCaller)), name)
}
