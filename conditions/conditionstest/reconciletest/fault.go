package reconciletest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// faultText is in every injected error, so that a status which quotes one can be recognised.
const faultText = "fault injected by the audit"

// fault makes requests fail with an internal server error, and calls with a plain one.
type fault struct {
	covers  func(Request) bool
	request Request // the one that fails, or zero if several do
	subject string  // what fails, as the start of a sentence
	since   onset

	// withIDs gives each error a new request id.
	withIDs atomic.Bool
	hits    atomic.Uint64
}

// faultOf returns a fault of one request.
func faultOf(r Request, since onset) *fault {
	isIt := func(other Request) bool { return other == r }
	return &fault{covers: isIt, request: r, subject: fmt.Sprintf("%q", r), since: since}
}

func (f *fault) answer(r Request) error {
	if !f.covers(r) {
		return nil
	}
	n := f.hits.Add(1)
	text := faultText
	if f.withIDs.Load() {
		id := rand.New(rand.NewPCG(n, n))
		text += fmt.Sprintf(", request id: %08x-%04x-4%03x-a%03x-%012x",
			id.Uint32(), id.UintN(1<<16), id.UintN(1<<12), id.UintN(1<<12), id.Uint64N(1<<48))
	}
	if r.isCall() {
		return errors.New(text)
	}
	return apierrors.NewInternalError(errors.New(text))
}

func (f *fault) String() string {
	return fmt.Sprintf("%s failed for %s %s", f.subject, tenMinutes, f.since)
}

// start plays the object's life up to the fault, and runs the first passes that meet it.
func (f *fault) start(s *scenario) { s.begin(f.since, func() { s.setFault(f.answer) }) }

// end lets the requests work again.
func (f *fault) end(s *scenario) {
	s.setFault(nil)
	s.resumeLoop()
}
