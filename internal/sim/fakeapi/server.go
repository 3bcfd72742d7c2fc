// Package fakeapi is an API server in memory, for controller-runtime's real client. It opens no socket.
//
// A test of status behaviour needs what controller-runtime's fake client leaves out: generations, UIDs,
// creation times, and a write that changes nothing leaving the resourceVersion alone. Working below the
// client also covers the methods that each release of controller-runtime adds.
//
// A [Server] has four parts. The store holds the objects, the api serves requests from it, the cache stands for
// that of a manager, and the workloadController gives workloads their pods when [Server.RollOut] is called.
// The garbage collector runs after each request, so when a client deletes a Deployment, its pods go too.
package fakeapi

import (
	"math/rand/v2"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Server is one cluster. It is safe for concurrent use. No object that it returns may be modified.
type Server struct {
	mu        sync.Mutex
	store     *store
	api       *api
	cache     *cache
	workloads *workloadController
}

// New returns an empty server that stamps objects with the time of c.
func New(kinds *Kinds, c clock.PassiveClock) *Server {
	objects := newStore(c)
	reads := newCache(objects)
	written := templates{}
	return &Server{
		store:     objects,
		api:       newAPI(kinds, objects, reads, written),
		cache:     reads,
		workloads: newWorkloadController(objects, written),
	}
}

// Add stores a copy of obj as if it had long been there: its status, UID, generation and times are kept.
// It returns the request that would read it.
func (s *Server) Add(obj client.Object) (Request, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.api.add(obj)
}

// Stored returns the object that r names, or nil.
func (s *Server) Stored(r Request) *unstructured.Unstructured {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.store.objects[r.key()]
}

// Objects returns all that is stored, in order of kind and name.
func (s *Server) Objects() []*unstructured.Unstructured {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.store.all()
}

// TakeChanges returns the changes since it was last called.
func (s *Server) TakeChanges() []Change {
	s.mu.Lock()
	defer s.mu.Unlock()
	changes := s.store.changes
	s.store.changes = nil
	return changes
}

// Changes returns what TakeChanges would, and leaves it there.
func (s *Server) Changes() []Change {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.store.changes
}

// Unsupported describes the first request that a real cluster may have served and this server could not.
func (s *Server) Unsupported() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.api.unsupported
}

// Skip leaves out n numbers, so that later UIDs, generated names, addresses and versions differ from another run's.
func (s *Server) Skip(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.store.created += n
	s.store.version += n
	s.api.allocator.Used += n
}

// ServeOnce makes the next read of obj by name return it, whatever is stored, as a cache that lags would.
// Nil cancels that.
func (s *Server) ServeOnce(obj *unstructured.Unstructured) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cache.stale = obj
}

// ShuffleLists makes each later list of a Go type come in another order, as it does from a manager's cache.
func (s *Server) ShuffleLists(seed uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cache.shuffler = rand.New(rand.NewPCG(seed, seed))
}

// RaiseGeneration gives the object that r names a new generation, as an edit of its spec would.
func (s *Server) RaiseGeneration(r Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stored := s.store.objects[r.key()]; stored != nil {
		next := stored.DeepCopy()
		next.SetGeneration(stored.GetGeneration() + 1)
		s.store.commit(byCluster("update", stored), stored, next)
	}
}

// Touch gives the object that r names a new resourceVersion, as another writer would, and returns that change.
// It is not among those of TakeChanges. The change is empty if there is no such object.
func (s *Server) Touch(r Request) Change {
	s.mu.Lock()
	defer s.mu.Unlock()
	stored := s.store.objects[r.key()]
	if stored == nil {
		return Change{}
	}
	s.store.commit(byCluster("update", stored), stored, shallowCopy(stored))
	last := len(s.store.changes) - 1
	change := s.store.changes[last]
	s.store.changes = slices.Clip(s.store.changes[:last])
	return change
}

// Delete deletes the object that r names, as kubectl would.
func (s *Server) Delete(r Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stored := s.store.objects[r.key()]; stored != nil {
		s.store.startDeletion(byCluster("delete", stored), stored, metav1.DeletePropagationBackground)
		collectGarbage(s.store)
	}
}

// RollOut gives each Deployment, StatefulSet and DaemonSet its pods, all ready, and completes each Job.
// It leaves alone what is paused, suspended, finished or being deleted.
func (s *Server) RollOut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.workloads.rollOut()
}

// Stall starts to roll out the workload that r names, and stops where a new pod would have to get ready.
func (s *Server) Stall(r Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.workloads.stall(r.key())
}

// LoseAllPods replaces the pods of the workload that r names with ones that find no node, until restore is called.
func (s *Server) LoseAllPods(r Request) (restore func()) { return s.losePods(r, unschedulable) }

// ReplacePod replaces one pod of the workload that r names with one that is starting, until restore is called.
func (s *Server) ReplacePod(r Request) (restore func()) { return s.losePods(r, starting) }

func (s *Server) losePods(r Request, state podState) (restore func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	bringBack := s.workloads.losePods(r.key(), state)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		bringBack()
	}
}
