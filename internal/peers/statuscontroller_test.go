package peers

import (
	"context"
	"errors"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	configfake "github.com/openshift/client-go/config/clientset/versioned/fake"
	configinformers "github.com/openshift/client-go/config/informers/externalversions"
	applyoperatorv1 "github.com/openshift/client-go/operator/applyconfigurations/operator/v1"
	"github.com/openshift/library-go/pkg/controller/factory"
	"github.com/openshift/library-go/pkg/operator/events"
	libstatus "github.com/openshift/library-go/pkg/operator/status"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/conditions/openshift/librarygo"
	"github.com/condkit/condkit/merge"
)

const tick = 10 * time.Second

var nodeInertia = libstatus.MustNewInertia(2*time.Minute,
	libstatus.InertiaCondition{ConditionTypeMatcher: regexp.MustCompile("^Node"), Duration: 5 * time.Minute}).Inertia

type silent struct{ events.Recorder }

func (silent) Event(string, string)                         {}
func (silent) Eventf(string, string, ...any)                {}
func (silent) Warning(string, string)                       {}
func (s silent) WithComponentSuffix(string) events.Recorder { return s }

// side is one operator, with stock controllers and one that reports only its sync's error.
type side struct {
	*testing.T
	isOurs   bool
	spec     *operatorv1.OperatorSpec
	operator v1helpers.OperatorClient
	configs  *configfake.Clientset
	cache    configinformers.SharedInformerFactory
	syncCtx  factory.SyncContext
	// processes are the running one, and those after each restart. Their queues cannot be made on the fake clock.
	processes []process
}

type process struct {
	versions  libstatus.VersionGetter
	status    factory.Controller
	publisher *librarygo.Publisher
}

// idleSync is a sync whose queue takes nothing: each tick syncs anyway.
type idleSync struct {
	workqueue.TypedRateLimitingInterface[any]
}

func (s idleSync) Queue() workqueue.RateLimitingInterface { return s } //nolint:staticcheck // library-go asks for this type
func (idleSync) QueueKey() string                         { return "" }
func (idleSync) Recorder() events.Recorder                { return silent{} }
func (idleSync) AddAfter(any, time.Duration)              {}

// stamping gives applied conditions their times, which library-go's fake client drops.
type stamping struct{ v1helpers.OperatorClient }

func (s stamping) ApplyOperatorStatus(ctx context.Context, _ string, status *applyoperatorv1.OperatorStatusApplyConfiguration) error {
	c := status.Conditions[0]
	_, _, err := v1helpers.UpdateStatus(ctx, s, v1helpers.UpdateConditionFn(operatorv1.OperatorCondition{Type: *c.Type, Status: *c.Status, Reason: *c.Reason, Message: *c.Message}))
	return err
}

func newSide(t *testing.T, isOurs bool, restarts int) *side {
	s := &side{T: t, isOurs: isOurs, spec: &operatorv1.OperatorSpec{}, syncCtx: idleSync{}}
	s.operator = stamping{v1helpers.NewFakeOperatorClient(s.spec, &operatorv1.OperatorStatus{}, nil)}
	s.configs = configfake.NewSimpleClientset() //nolint:staticcheck // nothing is applied
	s.cache = configinformers.NewSharedInformerFactory(s.configs, 0)
	for range 1 + restarts {
		s.processes = append(s.processes, s.newProcess())
	}
	return s
}

func (s *side) newProcess() (p process) {
	p.versions = libstatus.NewVersionGetter()
	informer := s.cache.Config().V1().ClusterOperators()
	if !s.isOurs {
		p.status = libstatus.NewClusterOperatorStatusController("web", nil, s.configs.ConfigV1(), informer, s.operator, p.versions, silent{}, clock.RealClock{}).
			WithDegradedInertia(nodeInertia)
		return p
	}
	var err error
	p.status, err = librarygo.NewStatusController("web", nil, s.configs.ConfigV1(), informer, s.operator, p.versions, silent{},
		librarygo.StatusOptions{Union: openshift.UnionOptions{DegradedInertia: nodeInertia}})
	require.NoError(s, err)
	p.publisher, err = librarygo.NewPublisher("Config", s.operator, merge.Policy{})
	require.NoError(s, err)
	return p
}

func (s *side) set(name string, isBad bool, reason string) {
	c := operatorv1.OperatorCondition{Type: name, Status: operatorv1.ConditionFalse, Reason: reason}
	if isBad != strings.HasSuffix(name, "Available") {
		c.Status = operatorv1.ConditionTrue
	}
	_, _, err := v1helpers.UpdateStatus(s.Context(), s.operator, v1helpers.UpdateConditionFn(c))
	require.NoError(s, err)
}

func (s *side) syncConfig(outcome error) (err error) {
	if !s.isOurs { // as WithSyncDegradedOnError does
		s.set("ConfigDegraded", outcome != nil, "SyncError")
		return outcome
	}
	pass := s.processes[0].publisher.Begin(s.syncCtx)
	defer pass.End(s.Context(), &err)
	return outcome
}

func (s *side) syncStatus() *configv1.ClusterOperator {
	require.NoError(s, s.processes[0].status.Sync(s.Context(), s.syncCtx))
	co, err := s.configs.ConfigV1().ClusterOperators().Get(s.Context(), "web", metav1.GetOptions{})
	require.NoError(s, err)
	require.NoError(s, s.cache.Config().V1().ClusterOperators().Informer().GetStore().Add(co))
	return co
}

// clusterStory says, for each input, in which ticks it is bad.
type clusterStory struct {
	bad                          map[string]map[int]bool
	version                      map[int]string
	restarts, removed, unmanaged map[int]bool
}

const storyTicks = 720

func newClusterStory(r *rand.Rand) clusterStory {
	s := clusterStory{bad: map[string]map[int]bool{}, version: map[int]string{}, restarts: map[int]bool{}, removed: map[int]bool{}, unmanaged: map[int]bool{}}
	for _, name := range []string{"WebAvailable", "WebProgressing", "WebDegraded", "NodeDegraded", "StaticDegraded", "SpecDegraded", "ConfigDegraded"} {
		s.bad[name] = map[int]bool{}
	}
	mark := func(ticks map[int]bool, from, length, every, times int) {
		for i := range times * length {
			ticks[from+i/length*every+i%length] = true
		}
	}
	for at := 0; at < storyTicks; at += 20 + r.IntN(120) {
		switch r.IntN(9) {
		case 0, 1: // An upgrade, perhaps beside a dead node.
			s.restarts[at], s.version[at+12] = true, time.Duration(at).String()
			mark(s.bad["WebProgressing"], at, pick(r, 12, storyTicks), 0, 1)
		case 2: // Three masters are drained.
			mark(s.bad["NodeDegraded"], at, 18, pick(r, 24, 42), 3)
		case 3:
			mark(s.bad[pick(r, "StaticDegraded", "ConfigDegraded")], at, 1, pick(r, 6, 7), 60)
		case 4:
			mark(s.bad["WebDegraded"], at, pick(r, 6, 18, 60), 0, 1)
			mark(s.bad["WebAvailable"], at, 6, 0, r.IntN(2))
		case 5:
			mark(s.bad["StaticDegraded"], at, 4, 5, 12)
		case 6:
			mark(s.bad["SpecDegraded"], at, 6, 0, 1)
		case 7:
			mark(s.bad["ConfigDegraded"], at, 60, 0, 1)
			mark(s.removed, at+30, 60, 0, r.IntN(2))
		default:
			mark(s.unmanaged, at, 6, 0, 1)
		}
		s.restarts[at+r.IntN(40)] = r.IntN(3) == 0
	}
	return s
}

func (s clusterStory) isBad(name string, at int) bool {
	return s.bad[name][at] && (name != "ConfigDegraded" || !s.removed[at])
}

func (s clusterStory) play(on *side, at int) *configv1.ClusterOperator {
	if s.restarts[at] {
		on.processes = on.processes[1:]
	}
	on.spec.ManagementState = operatorv1.Managed
	if s.removed[at] {
		on.spec.ManagementState = operatorv1.Removed
	} else if s.unmanaged[at] {
		on.spec.ManagementState = operatorv1.Unmanaged
	}
	if version := s.version[at]; version != "" {
		on.processes[0].versions.SetVersion("operator", version)
	}
	for name := range s.bad {
		switch {
		case name == "SpecDegraded":
			on.set(name, s.isBad(name, at), "InvalidSpec")
		case name != "ConfigDegraded":
			on.set(name, s.isBad(name, at), "Down")
		case s.isBad(name, at):
			require.Error(on, on.syncConfig(errors.New("down")))
		default:
			require.NoError(on, on.syncConfig(nil))
		}
	}
	return on.syncStatus()
}

// isSyncErrorYoung reports whether the sync fails, but has not for the Publisher's minute and the grace together.
// A restart can start that minute again, once.
func (s clusterStory) isSyncErrorYoung(at int) bool {
	ticks := 0
	for s.isBad("ConfigDegraded", at-ticks) {
		ticks++
	}
	return ticks > 0 && time.Duration(ticks-1)*tick < 4*time.Minute
}

// hasUnbrokenTrouble reports whether some input has been bad for its inertia, in trouble that has had no healthy minute.
func (s clusterStory) hasUnbrokenTrouble(at int) bool {
	badTicks, healthy, inertia := 0, 0, time.Hour
	for ; at >= 0 && healthy < 6; at-- {
		healthy++
		for name := range s.bad {
			if strings.HasSuffix(name, "Degraded") && s.isBad(name, at) {
				healthy, inertia = 0, min(inertia, nodeInertia(operatorv1.OperatorCondition{Type: name}))
			}
		}
		if healthy == 0 {
			badTicks++
		}
	}
	return time.Duration(badTicks)*tick >= inertia
}

// The differences that this test allows are those in the table of docs/openshift.md.
func TestStatusControllerIsAsQuietAsLibraryGos(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(30) {
		story := newClusterStory(rand.New(rand.NewPCG(seed, 3)))
		ours, theirs := newSide(t, true, len(story.restarts)), newSide(t, false, len(story.restarts))
		// library-go reads time.Now, which is a fake clock in here.
		synctest.Test(t, func(t *testing.T) {
			ours.T, theirs.T = t, t
			lastCounted, wasDegraded := 0, false
			for at := range storyTicks {
				got, want := story.play(ours, at), story.play(theirs, at)
				is := func(co *configv1.ClusterOperator, t conditions.Type) metav1.ConditionStatus {
					c, _ := conditions.Get(co, t)
					return c.Status
				}
				require.Equal(t, want.Status.Versions, got.Status.Versions, "seed %d, tick %d", seed, at)
				require.Equal(t, is(want, openshift.Available), is(got, openshift.Available), "seed %d, tick %d", seed, at)

				degraded, wanted := is(got, openshift.Degraded), is(want, openshift.Degraded)
				var difference string
				switch {
				case degraded == wanted:
					difference = "none"
				case degraded == "False" && story.isSyncErrorYoung(at):
					difference = "a sync's error counts later"
				case degraded != "True":
				case story.isBad("SpecDegraded", at):
					difference = "a terminal reason"
				case story.hasUnbrokenTrouble(at):
					difference = "no healthy minute"
				case wasDegraded && (time.Duration(at-lastCounted)*tick <= 4*time.Minute || story.isBad("NodeDegraded", at) || story.isBad("WebDegraded", at) || story.isBad("StaticDegraded", at)):
					difference = "a recovery"
				}
				require.NotEmpty(t, difference, "seed %d, tick %d: Degraded is %s, and library-go's %s: %v", seed, at, degraded, wanted, got.Status.Conditions)
				seen[difference]++
				wasDegraded = degraded == "True"
				if wasDegraded && (difference != "a recovery" || story.restarts[at]) {
					lastCounted = at
				}
				time.Sleep(tick)
			}
		})
	}
	t.Log(seen)
	require.Len(t, seen, 5)
}
