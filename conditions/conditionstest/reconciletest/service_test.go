package reconciletest_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/condkit/condkit/conditions/conditionstest/reconciletest"
)

// fakeCloud holds buckets, each with an id that it chooses, a tag and a size.
type fakeCloud struct {
	service reconciletest.Service

	mu      sync.Mutex
	serial  int // goes on counting after a reset, as random ids would differ
	buckets map[string]bucket
}

type bucket struct {
	tag  string
	size int32
}

// call holds the lock during Call, as a user's fake may.
func (c *fakeCloud) call(operation string, do func()) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.service.Call(operation); err != nil {
		return err
	}
	do()
	return nil
}

func (c *fakeCloud) find(tag string) (id string, err error) {
	err = c.call("FindBucket", func() {
		for _, candidate := range slices.Sorted(maps.Keys(c.buckets)) {
			if c.buckets[candidate].tag == tag {
				id = candidate
			}
		}
	})
	return id, err
}

func (c *fakeCloud) create(tag string) (id string, err error) {
	err = c.call("CreateBucket", func() {
		c.serial++
		id = fmt.Sprint("b", c.serial)
		c.buckets[id] = bucket{tag: tag}
	})
	return id, err
}

func (c *fakeCloud) resize(id string, size int32) error {
	return c.call("Resize", func() { c.buckets[id] = bucket{c.buckets[id].tag, size} })
}

func (c *fakeCloud) delete(id string) error {
	return c.call("DeleteBucket", func() { delete(c.buckets, id) })
}

func (c *fakeCloud) holds() (all []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, b := range c.buckets {
		all = append(all, fmt.Sprintf("%s of size %d", id, b.size))
	}
	return all
}

// withCloud is a reconciler whose body has a cloud.
func withCloud(body func(*step, *fakeCloud) error, options ...func(*reconciletest.Setup)) reconciletest.Setup {
	c := &fakeCloud{}
	c.service.Name, c.service.Holds = "cloud", c.holds
	s := stepped(func(s *step) error { return body(s, c) }, options...)
	s.Services = []*reconciletest.Service{&c.service}
	s.Reset = func() { c.buckets = map[string]bucket{} }
	return s
}

// provision is the sound way to keep a bucket.
func provision(s *step, c *fakeCloud) error {
	id, err := c.find("web")
	if err == nil && id == "" {
		id, err = c.create("web")
	}
	if err != nil {
		return err
	}
	s.shop.Status.Names = []string{id}
	return c.resize(id, s.shop.Spec.Replicas)
}

// deprovision is the sound way to delete every bucket of the object.
func deprovision(_ *step, c *fakeCloud) error {
	for {
		id, err := c.find("web")
		if err != nil || id == "" {
			return err
		}
		if err := c.delete(id); err != nil {
			return err
		}
	}
}

// guarded runs up under a finalizer, and down before it removes that.
func guarded(up, down func(*step, *fakeCloud) error, options ...func(*reconciletest.Setup)) reconciletest.Setup {
	return withCloud(func(s *step, c *fakeCloud) error {
		if s.shop.DeletionTimestamp != nil {
			if err := down(s, c); err != nil {
				return s.finish(err)
			}
			return s.release()
		}
		if err := s.addFinalizer(); err != nil {
			return s.finish(err)
		}
		return s.finish(up(s, c))
	}, options...)
}

func (s *step) addFinalizer() error {
	if !controllerutil.AddFinalizer(s.shop, finalizer) {
		return nil
	}
	guarded := s.shop.DeepCopyObject().(*Shop)
	err := s.Update(s.ctx, guarded)
	s.shop.ResourceVersion = guarded.ResourceVersion
	return err
}

func TestAuditOfAnOutsideService(t *testing.T) {
	expectVerdicts(t, map[string]verdict{
		"sound": {setup: guarded(provision, deprovision, scalingUp)},
		"sound, and polls": {setup: guarded(func(s *step, c *fakeCloud) error {
			s.result.RequeueAfter = 5 * time.Minute
			return provision(s, c)
		}, deprovision)},
		"an id that only the status knows": {guarded(func(s *step, c *fakeCloud) error {
			if s.shop.Status.Names != nil {
				return nil
			}
			id, err := c.create("web")
			if err == nil {
				s.shop.Status.Names = []string{id}
			}
			return err
		}, deprovision), `died after a call, "CreateBucket cloud", and 1h after a new one started, cloud holds 2 (`, "SurvivesCrash SurvivesStaleRead"},
		"a failed search is taken for an empty one": {guarded(func(_ *step, c *fakeCloud) error {
			id, err := c.find("web")
			if id == "" {
				_, _ = c.create("web")
			}
			return err
		}, deprovision), `"FindBucket cloud" failed for 10m after the reconciler had settled, and 1h after it worked again, cloud holds`, "Recovers ShowsTrouble"},
		"a bucket for each pass": {guarded(func(_ *step, c *fakeCloud) error {
			_, err := c.create("web")
			return err
		}, deprovision), "each repeated pass makes something", "Settles"},
		"an error that is dropped": {guarded(func(s *step, c *fakeCloud) error {
			s.result.RequeueAfter = time.Minute
			_ = provision(s, c)
			return nil
		}, deprovision), `"CreateBucket cloud" failed for 10m from the start, and the status shows no trouble`, "ShowsTrouble"},
		"an edit that is tried once": {guarded(func(s *step, c *fakeCloud) error {
			s.result.RequeueAfter = 10 * time.Minute
			if s.shop.Generation > 1 && s.was.ObservedGeneration == s.shop.Generation {
				return nil
			}
			return provision(s, c)
		}, deprovision, scalingUp), "of size 1), as it did before", "Recovers ShowsTrouble"},
		"an error that is taken for an absence": {withCloud(func(s *step, c *fakeCloud) error {
			if _, err := c.find("web"); err != nil {
				s.set("Ready", isFalse, "BucketNotFound", "")
				return errors.Join(err, s.save())
			}
			return s.finish(nil)
		}), `"FindBucket cloud" failed for 10m after the reconciler had settled with a server error`, "NamesRightCause"},

		"no finalizer": {
			withCloud(func(s *step, c *fakeCloud) error { return s.finish(provision(s, c)) }),
			"1h after the object was deleted, cloud holds 1 (", "CleansUp",
		},
		"a clean-up that ignores its error": {guarded(provision, func(s *step, c *fakeCloud) error {
			_ = deprovision(s, c)
			return nil
		}), `"DeleteBucket cloud" failed for 10m after the object was deleted, and 1h after it worked again, the object has been let go, but cloud holds 1`, "CleansUp"},
		"a clean-up that needs its bucket": {guarded(provision, func(s *step, c *fakeCloud) error {
			if id, err := c.find("web"); err != nil || id == "" {
				return errors.New("cannot find the bucket")
			}
			return c.delete(s.shop.Status.Names[0])
		}), `died after a call, "DeleteBucket cloud", and 1h after a new one started, the deletion is not finished`, "CleansUp"},
		"a finalizer that comes after the bucket": {withCloud(func(s *step, c *fakeCloud) error {
			if s.shop.DeletionTimestamp == nil {
				return s.finish(errors.Join(provision(s, c), s.addFinalizer()))
			}
			if err := deprovision(s, c); err != nil {
				return s.finish(err)
			}
			return s.release()
		}), "the object was deleted before it had a finalizer", "CleansUp"},
	})
}

// The handler runs in a goroutine of the server, and the reconciler sees only an HTTP error.
func TestAuditReachesAnHTTPHandler(t *testing.T) {
	overHTTP := func(quotesError bool) reconciletest.Setup {
		service := &reconciletest.Service{Name: "registry"}
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if err := service.Call(r.Method + " " + r.URL.Path); err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
			}
		}))
		t.Cleanup(server.Close)
		s := stepped(func(s *step) error {
			err := get(s.ctx, server.URL+"/tags")
			if err != nil && quotesError {
				s.set("Ready", isFalse, "RequestFailed", err.Error())
				return errors.Join(err, s.save())
			}
			return s.finish(err)
		})
		s.Services = []*reconciletest.Service{service}
		return s
	}
	expectVerdicts(t, map[string]verdict{
		"sound":            {setup: overHTTP(false)},
		"quotes the error": {overHTTP(true), `when "GET /tags registry" fails with a new request id`, "IgnoresRequestIDs"},
	})
}

func get(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = errors.New(strings.TrimSpace(string(body)))
	}
	return errors.Join(err, response.Body.Close())
}

func TestExcuseSeesCallsAndLeaks(t *testing.T) {
	t.Parallel()
	s := withCloud(func(s *step, c *fakeCloud) error {
		s.result.RequeueAfter = time.Minute
		_ = provision(s, c)
		return s.finish(nil)
	})
	var asked []string
	s.Excuse = func(check reconciletest.Check, r reconciletest.Request) bool {
		asked = append(asked, fmt.Sprint(check, " ", r.Verb, " ", r.Group, " ", r.Kind))
		return true
	}
	reconciletest.Audit(t, s)
	assert.Equal(t, []string{
		"ShowsTrouble FindBucket outside cloud",
		"ShowsTrouble CreateBucket outside cloud",
		"ShowsTrouble Resize outside cloud",
		"CleansUp Holds outside cloud",
	}, asked)
}

func TestOnlyTheReconcilersCallsFail(t *testing.T) {
	t.Parallel()
	s := guarded(provision, deprovision)
	service := s.Services[0]
	s.OtherControllers = func(context.Context, client.Client) error { return service.Call("Tick") }
	tl := reconciletest.NewTimeline(t, s)
	refused := errors.New("quota exceeded")
	tl.Fail(func(r reconciletest.Request) error {
		if r.Kind == "cloud" {
			return refused
		}
		return nil
	})
	tl.Advance(time.Minute)
	assert.ErrorIs(t, tl.Err(), refused)
	assert.NoError(t, service.Call("CreateBucket"))
	assert.NoError(t, (*reconciletest.Service)(nil).Call("CreateBucket"))
	assert.Empty(t, service.Holds())

	tl.Fail(nil)
	tl.Advance(time.Hour)
	assert.Len(t, service.Holds(), 1)
}

func TestFakeThatIsNotResetIsRefused(t *testing.T) {
	t.Parallel()
	s := guarded(provision, deprovision)
	s.Reset()
	s.Reset = nil
	failures, _ := audit(t, s)
	require.Len(t, failures, 1)
	assert.Contains(t, failures[0], "make the fake afresh in Setup.Reset")
}

func TestServiceServesOneTestAtATime(t *testing.T) {
	t.Parallel()
	services, spied := []*reconciletest.Service{{Name: "cloud"}}, &spy{}
	inner := stepped(func(*step) error { return nil })
	outer := stepped(func(*step) error {
		reconciletest.NewTimeline(spied, inner).Reconcile()
		return nil
	})
	inner.Services, outer.Services = services, services
	reconciletest.NewTimeline(t, outer).Reconcile()
	require.Len(t, spied.failures, 1)
	assert.Contains(t, spied.failures[0], "cloud is in use by another test")
}
