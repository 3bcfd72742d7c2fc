package reconciletest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
)

// Service lets the audit and timelines reach the fake of an outside service, such as a cloud or a database.
// Give it in Setup.Services. It serves one test at a time, and must not be copied.
type Service struct {
	// Name is the Kind of the service's requests.
	Name string
	// Holds, if not nil, returns what the fake holds now, with one entry for each thing.
	// The audit then finds what a crash makes twice, and what a deletion leaves behind. If the entries also show
	// what an edit changes, it finds an update that is lost. It is called between passes.
	Holds func() []string

	caller atomic.Pointer[controller] // the one whose pass is running
}

// outside is the Group of a call of a Service. The group of a custom kind must have a dot, so none has this name.
const outside = "outside"

// Call is for the start of each of the fake's methods, which returns its error and then does nothing.
// An HTTP handler answers with a server error that has the error's text.
//
// The call is a [Request] whose Verb is the operation, such as "CreateBucket".
// So Timeline.Fail and Setup.Excuse see it, and the audit fails it and crashes after it.
// Outside a pass of the reconciler, Call returns nil.
func (s *Service) Call(operation string) error {
	if s == nil {
		return nil
	}
	c := s.caller.Load()
	if c == nil {
		return nil
	}
	return c.intercept(Request{Verb: operation, Group: outside, Kind: s.Name})
}

// connect sends the calls of the services to c, until disconnect is called.
func connect(services []*Service, c *controller) (disconnect func(), err error) {
	disconnect = func() {
		for _, s := range services {
			s.caller.CompareAndSwap(c, nil)
		}
	}
	for _, s := range services {
		if !s.caller.CompareAndSwap(nil, c) {
			const advice = "give each parallel test a Service of its own"
			return disconnect, fmt.Errorf("%s is in use by another test; %s", s.Name, advice)
		}
	}
	return disconnect, nil
}

// holdings is what the services hold, by name and sorted. Those without Holds are left out.
type holdings map[string][]string

func holdingsOf(services []*Service) holdings {
	all := holdings{}
	for _, s := range services {
		if s.Holds != nil {
			all[s.Name] = slices.Sorted(slices.Values(s.Holds()))
		}
	}
	return all
}

func (h holdings) equal(other holdings) bool { return maps.EqualFunc(h, other, slices.Equal) }

// exceeding returns the first service that holds more things in h than in other, or "".
// Only the numbers are compared, because a fake may choose other names in each run.
func (h holdings) exceeding(other holdings) string {
	for _, name := range slices.Sorted(maps.Keys(h)) {
		if len(h[name]) > len(other[name]) {
			return name
		}
	}
	return ""
}

// describe returns text such as "cloud holds 2 (bucket-1, bucket-2)".
func (h holdings) describe(name string) string {
	const longest = 5
	things := h[name]
	if len(things) == 0 {
		return name + " holds nothing"
	}
	shown := strings.Join(things[:min(len(things), longest)], ", ")
	if len(things) > longest {
		shown += ", …"
	}
	return fmt.Sprintf("%s holds %d (%s)", name, len(things), shown)
}

// surplus says where h has more than usual, or returns "".
func (h holdings) surplus(usual holdings) string { return h.contrast(h.exceeding(usual), usual) }

// lack says where h has less than usual, or returns "".
func (h holdings) lack(usual holdings) string { return h.contrast(usual.exceeding(h), usual) }

func (h holdings) contrast(name string, usual holdings) string {
	if name == "" {
		return ""
	}
	return fmt.Sprintf("%s and not %d", h.describe(name), len(usual[name]))
}

// requestOfHolds is the Request of a finding about all that a service holds.
func requestOfHolds(name string) Request { return Request{Verb: "Holds", Group: outside, Kind: name} }
