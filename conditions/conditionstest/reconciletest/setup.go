// Package reconciletest tests the status that a controller-runtime reconciler writes, whether or not it uses condkit.
//
// It runs the reconciler as a controller would, against an API server in memory and on a simulated clock.
// [Audit] looks for the common status bugs in one call. A [Timeline] plays a story of your own, and records it.
//
// An audit first plays the object's life with nothing amiss, and learns what is normal: the requests, the writes,
// and what the status says on the way and at the end. Then it plays that life again many times, each in a new cluster
// and with one thing wrong, and judges the status against the normal one. Say that a reconciler creates a Job and then
// stores its name. One scenario fails the creation, and expects trouble that the normal status never shows.
// Another ends the process between the two writes, and expects the name to be stored all the same.
package reconciletest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/condkit/condkit/internal/object/access"
)

// Setup describes a reconciler and the cluster that it starts in. The objects are copied, not changed.
type Setup struct {
	// Scheme has the Go types that the reconciler uses. Unstructured objects need none.
	Scheme *runtime.Scheme
	// Object is what is reconciled.
	Object client.Object
	// Others are the other objects that exist at the start.
	Others []client.Object
	// New makes a reconciler that remembers nothing. It is called for each scenario, and at each restart.
	// Give the clock to merge.Policy, and to anything else that measures time.
	//
	// The client is also a client.FieldIndexer. If the reconciler has the method Source() source.Source,
	// that source is started on the simulated work queue.
	New func(client.Client, clock.PassiveClock) reconcile.Reconciler

	// Reset, if not nil, is called before each scenario, and not at a restart. Make the fakes of outside services here,
	// so that they outlive a crash of the reconciler as the real ones would.
	Reset func()
	// Services are the outside services whose fakes call [Service.Call].
	Services []*Service
	// Edit, if not nil, changes the spec of the object, such as its image. [Audit] gives it the settled object,
	// and disturbs the work that follows. Without it, the audit only raises the generation.
	Edit func(client.Object)

	// Predicates are those of For(object, builder.WithPredicates(…)).
	// A change to the object wakes the reconciler only if they all accept it.
	Predicates []predicate.Predicate
	// OtherControllers plays the rest of the cluster, such as a cloud that gives a Service its address.
	// It runs after each pass, and what it changes wakes the reconciler. A NotFound error from it is ignored.
	// Nil means [RollOut] in an audit, and nothing in a timeline.
	OtherControllers func(context.Context, client.Client) error
	// Events, if not nil, is the channel of the FakeRecorder to which the reconciler reports. [Audit] empties it after
	// each pass, and looks for secrets. It finds a FakeRecorder in an exported field of the reconciler by itself.
	Events <-chan string
	// Excuse, if not nil, is asked about each failure that [Audit] finds. If it returns true,
	// the failure is not reported. The Request is the zero value where the failure concerns none.
	Excuse func(Check, Request) bool
}

func (s Setup) validate() error {
	switch {
	case s.Scheme == nil:
		return errors.New("Setup.Scheme is nil")
	case access.IsNil(s.Object):
		return errors.New("Setup.Object is nil")
	case s.New == nil:
		return errors.New("Setup.New is nil")
	case slices.Contains(s.Predicates, nil):
		return errors.New("Setup.Predicates holds a nil")
	}
	for i, other := range s.Others {
		if access.IsNil(other) {
			return fmt.Errorf("Setup.Others[%d] is nil", i)
		}
	}
	names := map[string]bool{}
	for i, service := range s.Services {
		switch {
		case service == nil:
			return fmt.Errorf("Setup.Services[%d] is nil", i)
		case service.Name == "":
			return fmt.Errorf("Setup.Services[%d] has no name", i)
		case names[service.Name]:
			return fmt.Errorf("Setup.Services has two named %s", service.Name)
		}
		names[service.Name] = true
	}
	return nil
}
