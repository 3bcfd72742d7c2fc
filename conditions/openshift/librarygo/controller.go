package librarygo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	configv1client "github.com/openshift/client-go/config/clientset/versioned/typed/config/v1"
	configv1informers "github.com/openshift/client-go/config/informers/externalversions/config/v1"
	configv1listers "github.com/openshift/client-go/config/listers/config/v1"
	"github.com/openshift/library-go/pkg/controller/factory"
	"github.com/openshift/library-go/pkg/operator/events"
	"github.com/openshift/library-go/pkg/operator/management"
	"github.com/openshift/library-go/pkg/operator/status"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/write/pass"
)

// StatusOptions configure a status controller. The zero value works.
type StatusOptions struct {
	// Union sets the graces, or takes library-go's inertia.
	Union openshift.UnionOptions
	// Release is the version that the operator is moving to.
	// Progressing is True until that is reported under the name "operator".
	Release string
	// RelatedObjects adds to the fixed ones, as library-go's WithRelatedObjectsFunc does.
	// While they are not known, the stored ones stay.
	RelatedObjects status.RelatedObjectsFunc
	// RemoveVersions removes the versions of operands that the VersionGetter does not name, as
	// library-go's WithVersionRemoval does.
	RemoveVersions bool
}

type statusController struct {
	name     string
	related  []configv1.ObjectReference
	client   configv1client.ClusterOperatorInterface
	cache    configv1listers.ClusterOperatorLister
	operator v1helpers.OperatorClient
	versions status.VersionGetter
	options  StatusOptions
	union    *openshift.Union
}

// NewStatusController takes the place of library-go's NewClusterOperatorStatusController, and has the same inputs.
// Do not run both.
//
// It creates the named ClusterOperator if that is missing, and keeps its status at what an [openshift.Union] makes of
// the operator's conditions. As library-go's does, it reports each version when that is set,
// and deletes the ClusterOperator while the operator's resource is missing.
func NewStatusController(
	name string,
	relatedObjects []configv1.ObjectReference,
	client configv1client.ClusterOperatorsGetter,
	informer configv1informers.ClusterOperatorInformer,
	operator v1helpers.OperatorClient,
	versions status.VersionGetter,
	recorder events.Recorder,
	o StatusOptions,
) (factory.Controller, error) {
	if name == "" || slices.ContainsFunc([]any{client, informer, operator, versions, recorder}, access.IsNil) {
		return nil, errors.New("librarygo: a status controller needs a name, and none of its clients, informer, versions and recorder may be nil")
	}
	union, err := openshift.NewUnion(o.Union)
	if err != nil {
		return nil, fmt.Errorf("librarygo: %w", err)
	}
	c := &statusController{
		name: name, related: slices.Clone(relatedObjects), client: client.ClusterOperators(), cache: informer.Lister(),
		operator: operator, versions: versions, options: o, union: union,
	}
	return factory.New().WithSync(c.sync).WithInformers(operator.Informer(), informer.Informer()).
		WithPostStartHooks(c.watchVersions).
		ResyncEvery(time.Minute).ToController("StatusSyncer_"+name, recorder.WithComponentSuffix("status-controller")), nil
}

func (c *statusController) watchVersions(ctx context.Context, syncCtx factory.SyncContext) error {
	changed := c.versions.VersionChangedChannel()
	for {
		syncCtx.Queue().Add(factory.DefaultQueueKey)
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		}
	}
}

func (c *statusController) sync(ctx context.Context, syncCtx factory.SyncContext) error {
	after, err := c.publish(ctx, syncCtx.Recorder())
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) { // The cache is behind.
		after, err = pass.ComeBack, nil
	}
	if after > 0 {
		syncCtx.Queue().AddAfter(queueKey(syncCtx), after)
	}
	if err != nil {
		return fmt.Errorf("librarygo: clusteroperator/%s: %w", c.name, err)
	}
	return nil
}

func (c *statusController) publish(ctx context.Context, recorder events.Recorder) (requeueAfter time.Duration, err error) {
	spec, state, _, err := c.operator.GetOperatorState()
	if apierrors.IsNotFound(err) {
		err = c.client.Delete(ctx, c.name, metav1.DeleteOptions{})
		if apierrors.IsNotFound(err) {
			return 0, nil
		}
		return 0, err
	}
	if err != nil {
		return 0, err
	}
	stored, err := c.cache.Get(c.name)
	if apierrors.IsNotFound(err) {
		stored, err = c.client.Create(ctx, &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: c.name}}, metav1.CreateOptions{})
	}
	if err != nil {
		return 0, err
	}

	co := stored.DeepCopy()
	report := openshift.Report{
		Conditions: state.Conditions, Release: c.options.Release, RelatedObjects: c.relatedObjects(co),
		Unmanaged: spec.ManagementState == operatorv1.Unmanaged && !management.IsOperatorAlwaysManaged(),
	}
	if !report.Unmanaged {
		c.setVersions(co)
	}
	result, err := c.union.Apply(co, report)
	if err != nil {
		return 0, err
	}
	if equality.Semantic.DeepEqual(co.Status, stored.Status) {
		return result.RequeueAfter, nil
	}
	if _, err := c.client.UpdateStatus(ctx, co, metav1.UpdateOptions{}); err != nil {
		return result.RequeueAfter, err
	}
	openshift.Record(recorder, "clusteroperator/"+c.name, result.Transitions)
	for _, v := range co.Status.Versions {
		if was := ptr.Deref(v1helpers.FindOperandVersion(stored.Status.Versions, v.Name), configv1.OperandVersion{}); was != v {
			recorder.Eventf("OperatorVersionChanged", "clusteroperator/%s version %q changed from %q to %q", c.name, v.Name, was.Version, v.Version)
		}
	}
	return result.RequeueAfter, nil
}

// setVersions reports each version as soon as it is set. The controller that sets it has judged its roll-out.
func (c *statusController) setVersions(co *configv1.ClusterOperator) {
	versions := c.versions.GetVersions()
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		openshift.SetVersion(co, name, versions[name], nil)
	}
	// Until the operator has reported its own version, the others may only be late.
	if c.options.RemoveVersions && versions["operator"] != "" {
		co.Status.Versions = slices.DeleteFunc(co.Status.Versions, func(v configv1.OperandVersion) bool {
			return versions[v.Name] == ""
		})
	}
}

func (c *statusController) relatedObjects(co *configv1.ClusterOperator) []configv1.ObjectReference {
	if c.options.RelatedObjects == nil {
		return c.related
	}
	known, more := c.options.RelatedObjects()
	if !known {
		more = co.Status.RelatedObjects
	}
	return slices.Concat(c.related, more)
}
