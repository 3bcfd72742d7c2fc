package librarygo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	operatorv1 "github.com/openshift/api/operator/v1"
	applyoperatorv1 "github.com/openshift/client-go/operator/applyconfigurations/operator/v1"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift"
	"github.com/condkit/condkit/internal/merge/engine"
	"github.com/condkit/condkit/internal/object/access"
	"github.com/condkit/condkit/internal/object/valid"
	"github.com/condkit/condkit/internal/write/pass"
	"github.com/condkit/condkit/internal/write/plan"
	"github.com/condkit/condkit/merge"
)

// clusterOperatorTypes matches the types that a status controller reads.
var clusterOperatorTypes = regexp.MustCompile(`(Available|Progressing|Degraded|Upgradeable|EvaluationConditionsDetected)$`)

// Publisher writes the conditions of one controller to the operator's resource. Nothing else may write those types.
type Publisher struct {
	name     string
	operator v1helpers.OperatorClient
	policy   plan.Policy
	engine   *engine.Engine
	clock    clock.PassiveClock
	// report is where a lasting error of the sync shows.
	report conditions.Negative

	mu sync.Mutex
	// uid is that of the resource which the rest is about.
	uid    types.UID
	memory pass.Memory
	// errs holds the error of each queue key whose last sync failed.
	errs map[string]error
	// applied are the controller's conditions as it last applied them, or nil. The cache may not show them yet.
	applied []metav1.Condition
}

// NewPublisher returns a Publisher for the named controller, or an error that says why the policy makes no sense.
//
// An error of the sync that has lasted a minute, or a panic, is stored as name+"SyncDegraded", unless another condition tells it.
func NewPublisher(name string, operator v1helpers.OperatorClient, policy merge.Policy) (*Publisher, error) {
	m, err := merge.New(policy)
	if err != nil {
		return nil, fmt.Errorf("librarygo: %w", err)
	}
	eng := engine.Of(m)
	p := &Publisher{name: name, operator: operator, policy: plan.PolicyOf(eng), engine: eng, clock: m.Policy().Clock, report: conditions.Negative(name + "SyncDegraded")}
	p.errs = map[string]error{}
	switch {
	case access.IsNil(operator):
		return nil, errors.New("librarygo: the OperatorClient is nil")
	case name == "" || !valid.Type(p.report.String()):
		return nil, fmt.Errorf("librarygo: %q cannot start a condition's type; use one word in CamelCase", name)
	case p.policy.Declared(p.report.String()) != nil:
		return nil, fmt.Errorf("librarygo: the policy declares %s, where the Publisher reports errors; give the Publisher another name", p.report)
	}
	for _, leaf := range policy.Leaves {
		if t := leaf.Type.String(); clusterOperatorTypes.MatchString(t) && len(p.policy.Declared(t).Readers) > 0 {
			return nil, fmt.Errorf("librarygo: the status controller would read the leaf %s past its roll-up's timers; end its name in another word", t)
		}
	}
	return p, nil
}

// outstanding notes how the key's sync has ended, and returns an error that any key still has.
func (p *Publisher) outstanding(key string, err error) error {
	if p.errs[key] = err; err == nil {
		delete(p.errs, key)
	}
	if len(p.errs) == 0 {
		return nil
	}
	return p.errs[slices.Min(slices.Collect(maps.Keys(p.errs)))]
}

func (p *Publisher) owns(conditionType string) bool {
	return p.policy.Declared(conditionType) != nil || conditionType == p.report.String()
}

// read returns the request to merge what is stored, and the controller's conditions as the cache shows them.
func (p *Publisher) read(status *operatorv1.OperatorStatus) (r engine.Request, cached []metav1.Condition) {
	object, err := p.operator.GetObjectMeta()
	if err != nil { // Some operators' clients do not implement it.
		object = &metav1.ObjectMeta{UID: p.uid}
	}
	if object.UID != p.uid {
		p.uid, p.memory, p.applied = object.UID, pass.Memory{}, nil
	}
	list, _ := access.Slice(&status.Conditions) // They are conditions.
	r = engine.Request{
		Key: engine.Key{UID: string(p.uid)}, Now: p.clock.Now(), Limits: list.Limits(), Report: p.report.String(),
		Current: object.Generation, Generation: object.Generation,
	}
	all, _ := list.Read()
	for _, c := range all {
		if p.owns(c.Type) {
			cached = append(cached, c)
		} else {
			r.Stored = append(r.Stored, c)
		}
	}
	if p.applied != nil {
		r.Stored = append(r.Stored, p.applied...)
	} else {
		r.Stored = append(r.Stored, cached...)
	}
	r.Stored = append(r.Stored, p.renamedAvailable(r.Stored)...)
	return r, cached
}

// renamedAvailable returns a retired Available=True under the name of the roll-up that replaces it. A roll-up that is
// not stored yet gets no grace, so the upgrade that renames it would otherwise show any blip as an outage.
func (p *Publisher) renamedAvailable(stored []metav1.Condition) []metav1.Condition {
	available := conditions.Positive(p.name) + openshift.Available
	if _, isStored := conditions.Find(stored, available); isStored || !p.owns(available.String()) {
		return nil
	}
	old := slices.DeleteFunc(slices.Clone(stored), func(c metav1.Condition) bool {
		return !slices.Contains(p.policy.Retired, c.Type) || !strings.HasSuffix(c.Type, openshift.Available.String())
	})
	if len(old) == 0 || slices.ContainsFunc(old, func(c metav1.Condition) bool { return c.Status != metav1.ConditionTrue }) {
		return nil
	}
	old[0].Type = available.String()
	return old[:1]
}

// write stores the merged list, if the change or the cache shows a difference.
func (p *Publisher) write(ctx context.Context, stored, cached []metav1.Condition, change access.Change) error {
	own := slices.DeleteFunc(change.Applied(stored), func(c metav1.Condition) bool { return !p.owns(c.Type) })
	if !change.IsEmpty() || !sayTheSame(own, cached) {
		// An apply removes what its manager leaves out, so this one has a manager to itself.
		status := applyoperatorv1.OperatorStatus()
		for _, c := range own {
			status.WithConditions(applyoperatorv1.OperatorCondition().WithType(c.Type).WithStatus(operatorv1.ConditionStatus(c.Status)).
				WithReason(c.Reason).WithMessage(c.Message).WithLastTransitionTime(c.LastTransitionTime))
		}
		if err := p.operator.ApplyOperatorStatus(ctx, p.name+"-Conditions", status); err != nil {
			return err
		}
	}
	p.applied = own

	// An apply cannot remove what an earlier release wrote under another manager.
	isLeft := func(conditionType string) bool {
		_, kept := conditions.Find(own, conditions.Positive(conditionType))
		return slices.Contains(p.policy.Retired, conditionType) || p.owns(conditionType) && !kept
	}
	if !slices.ContainsFunc(slices.Concat(stored, cached), func(c metav1.Condition) bool { return isLeft(c.Type) }) {
		return nil
	}
	_, _, err := v1helpers.UpdateStatus(ctx, p.operator, func(status *operatorv1.OperatorStatus) error {
		status.Conditions = slices.DeleteFunc(status.Conditions, func(c operatorv1.OperatorCondition) bool { return isLeft(c.Type) })
		return nil
	})
	return err
}

// sayTheSame leaves out the times, since library-go may keep its own.
func sayTheSame(a, b []metav1.Condition) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(c metav1.Condition) bool {
		other, _ := conditions.Find(b, conditions.Positive(c.Type))
		other.LastTransitionTime = c.LastTransitionTime
		return other != c
	})
}
