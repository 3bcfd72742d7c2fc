package reconciletest

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/sim/fakeapi"
	"github.com/condkit/condkit/internal/sim/golden"
	"github.com/condkit/condkit/internal/sim/simulation"
)

const (
	// loopLength is how many passes in a row, with no time between them, make a hot loop.
	loopLength = 100
	// A reconciler may bring up its children one by one, so each object that it creates allows it more passes.
	passesPerChild = 4
	longestLoop    = 1000
	// restartTime is how long a reconciler that has crashed takes to start again.
	restartTime = 5 * time.Second
	// maxPasses bounds one advance.
	maxPasses = 100_000
	// passTimeout is the real time that one pass may take.
	passTimeout = time.Minute
)

// The causes of a pass, in the words of the timeline format.
const (
	byChange  = "observe"
	byTimer   = "requeue"
	byRestart = "restart"
)

// controller runs one reconciler in one cluster. Timelines and the audit are both built on it.
type controller struct {
	setup  Setup
	kinds  *fakeapi.Kinds
	server *fakeapi.Server
	clock  *clocktesting.FakePassiveClock
	start  time.Time
	object Request       // the request that reads the object
	others client.Client // for everyone but the reconciler
	// onPass hears of each pass, and onEdit of each round of changes by others.
	onPass func(pass)
	onEdit func()
	// shortestRequeue stretches a shorter RequeueAfter.
	shortestRequeue time.Duration
	// crashed, if not nil, says whether the process has died during a pass. A new one then starts.
	crashed func() bool
	// stale, if not nil, is the version of the object that the next pass reads first.
	stale *unstructured.Unstructured

	reconciler reconcile.Reconciler
	queue      *queue
	ctx        context.Context
	stop       context.CancelFunc
	wallClock  wallClockDetector

	startHoldings holdings // what the services held before the first pass

	last    pass
	streak  int // passes since time last moved
	created map[Request]bool
	loop    *pass // a pass of the first hot loop; from then on, writes wake nothing
	err     error // why the simulation cannot go on

	mu       sync.Mutex // a reconciler may make requests in parallel
	fault    func(Request) error
	requests []Request
}

// newController fills a cluster. It does not start the reconciler.
func newController(s Setup, kinds *fakeapi.Kinds, start time.Time) *controller {
	if s.Reset != nil {
		s.Reset()
	}
	c := &controller{
		setup: s, kinds: kinds, clock: clocktesting.NewFakePassiveClock(start), start: start,
		created: map[Request]bool{},
		onPass:  func(pass) {}, onEdit: func() {}, stop: func() {},
	}
	c.server = fakeapi.New(kinds, c.clock)
	object, err := c.server.Add(s.Object)
	c.object = Request(object)
	c.abort("Setup.Object", err)
	for i, other := range s.Others {
		_, err := c.server.Add(other)
		c.abort(fmt.Sprintf("Setup.Others[%d]", i), err)
	}
	c.server.TakeChanges()
	c.others, err = c.server.Client(nil)
	c.abort("Setup.Scheme", err)
	return c
}

// abort ends the simulation if err is not nil.
func (c *controller) abort(what string, err error) {
	if err != nil && c.err == nil {
		c.err = fmt.Errorf("%s: %w", what, err)
	}
}

// listen lets hear know of each later pass.
func (c *controller) listen(hear func(pass)) {
	earlier := c.onPass
	c.onPass = func(p pass) {
		earlier(p)
		hear(p)
	}
}

// boot replaces the reconciler and its queue with new ones, and runs the first pass.
func (c *controller) boot(cause string) {
	c.stop()
	own, err := c.server.Client(func(r fakeapi.Request) error { return c.intercept(Request(r)) })
	c.abort("Setup.Scheme", err)
	if c.err != nil {
		return
	}
	c.ctx, c.stop = context.WithCancel(logr.NewContext(context.Background(), logr.Discard()))
	name := client.ObjectKey{Namespace: c.object.Namespace, Name: c.object.Name}
	c.queue = newQueue(reconcile.Request{NamespacedName: name}, c.clock)
	c.reconciler = c.setup.New(own, c.clock)
	if access.IsNil(c.reconciler) {
		c.abort("Setup.New", errors.New("it returned nil"))
		return
	}
	c.wallClock.inspect(c.reconciler, c.clock)
	if c.startHoldings == nil { // not before, because New may make the fakes
		c.startHoldings = c.holdings()
	}
	if r, ok := c.reconciler.(interface{ Source() source.Source }); ok {
		c.abort("starting the reconciler's Source", r.Source().Start(c.ctx, c.queue))
	}
	c.wake(cause)
}

// intercept sees each request of the reconciler first. An error is its answer.
func (c *controller) intercept(r Request) error {
	c.mu.Lock()
	c.requests = append(c.requests, r)
	fault := c.fault
	c.mu.Unlock()
	if fault == nil {
		return nil
	}
	return fault(r)
}

func (c *controller) setFault(fault func(Request) error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fault = fault
}

func (c *controller) takeRequests() []Request {
	c.mu.Lock()
	defer c.mu.Unlock()
	requests := c.requests
	c.requests = nil
	return requests
}

// wake runs a pass now, and the passes that follow from it at once.
func (c *controller) wake(cause string) {
	if c.err != nil {
		return
	}
	c.streak = 0
	c.queue.Add(c.queue.request)
	c.queue.take()
	c.runPass(cause)
	c.drain()
}

func (c *controller) drain() {
	for c.err == nil && !c.isLooping() && c.queue.Len() > 0 {
		c.queue.take()
		c.runPass(byChange)
	}
}

// resumeLoop goes on with a hot loop. The simulation has cut it short, but in a cluster it would still be running.
func (c *controller) resumeLoop() {
	if c.loop != nil {
		c.loop = nil
		c.wake(byChange)
	}
}

func (c *controller) isLooping() bool {
	return c.streak >= min(max(loopLength, passesPerChild*len(c.created)), longestLoop)
}

// advance moves the clock on by d, and runs the passes that fall due on the way. It returns early once done holds.
func (c *controller) advance(d time.Duration, done func() bool) {
	end := c.clock.Now().Add(d)
	c.drain()
	for n := 0; c.err == nil && !done(); n++ {
		due, ok := c.queue.dueBy(end)
		switch {
		case !ok:
			if end.After(c.clock.Now()) { // the restart after a crash may have passed it
				c.clock.SetTime(end)
			}
			return
		case n == maxPasses:
			err := fmt.Errorf("it takes more than %d requeues; take a shorter step, or requeue less often", maxPasses)
			c.abort("advancing by "+golden.Duration(d), err)
		default:
			c.clock.SetTime(due)
			c.wake(byTimer)
		}
	}
}

func never() bool { return false }

func (c *controller) runPass(cause string) {
	p, stale := pass{cause: cause}, c.stale
	c.stale = nil
	c.server.ServeOnce(stale)
	held := c.holdings()
	began := time.Now()
	c.reconcile(&p)
	p.changedHoldings = !held.equal(c.holdings())
	c.server.ServeOnce(nil)
	c.wallClock.noteRequeue(requeue{p.result.RequeueAfter, c.clock.Now(), began, time.Now()})
	c.abort("the simulated server", c.server.Unsupported())
	p.requests = c.takeRequests()
	crashed := c.crashed != nil && c.crashed()
	changes := c.server.TakeChanges()
	p.changes, p.events = sortOut(changes)
	if crashed { // whatever it did after its death does not count
		p.result, p.err, p.stack = reconcile.Result{}, nil, nil
	}
	c.queue.schedule(p.result, p.err, c.shortestRequeue)

	c.last = p
	for _, change := range p.changes {
		if change.Before == nil {
			c.created[Request(change.Request)] = true
		}
	}
	c.streak++
	if c.isLooping() && c.loop == nil {
		c.loop = &p
	}
	if stale != nil { // the cache catches up, and that is an event
		changes = append(changes, fakeapi.Change{Request: fakeapi.Request(c.object), Before: stale, After: c.stored()})
	}
	wakes := func(change fakeapi.Change) bool { return !Request(change.Request).isAboutEvents() && c.wakes(change) }
	if c.loop == nil && slices.ContainsFunc(changes, wakes) {
		c.queue.Add(c.queue.request)
	}
	c.onPass(p)
	c.playOthers()
	if crashed {
		c.clock.SetTime(c.clock.Now().Add(restartTime))
		c.boot(byRestart)
	}
}

// reconcile calls Reconcile. Like a controller, it turns a panic into an error.
func (c *controller) reconcile(p *pass) {
	ctx, cancel := context.WithTimeout(simulation.With(c.ctx, c.clock, c.wallClock.listener(c.clock)), passTimeout)
	defer cancel()
	defer func() {
		if value := recover(); value != nil {
			p.err, p.stack = fmt.Errorf("panic: %v", value), debug.Stack()
		}
		if err := ctx.Err(); errors.Is(err, context.DeadlineExceeded) {
			c.abort(fmt.Sprintf("a pass took %s of real time", golden.Duration(passTimeout)), err)
		}
	}()
	disconnect, err := connect(c.setup.Services, c)
	defer disconnect()
	c.abort("Setup.Services", err)
	p.result, p.err = c.reconciler.Reconcile(ctx, c.queue.request)
}

func isTerminal(err error) bool { return errors.Is(err, reconcile.TerminalError(nil)) }

func (c *controller) elapsed() time.Duration { return c.clock.Since(c.start) }

// stored returns the object, or nil if it is gone. It must not be modified.
func (c *controller) stored() *unstructured.Unstructured { return c.find(c.object) }

// find is stored for the object that r names.
func (c *controller) find(r Request) *unstructured.Unstructured {
	return c.server.Stored(fakeapi.Request(r))
}

func (c *controller) holdings() holdings { return holdingsOf(c.setup.Services) }

// remove deletes the object that r names, as a user would.
func (c *controller) remove(r Request) { c.server.Delete(fakeapi.Request(r)) }
