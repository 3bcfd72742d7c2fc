package librarygo

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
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
	name       string
	operator   v1helpers.OperatorClient
	controller pass.Controller
	clock      clock.PassiveClock

	mu sync.Mutex
	// uid is that of the resource which the rest is about.
	uid    types.UID
	memory pass.Memory
	errs   keyErrors
	leaves keyLeaves
	// applied are the controller's conditions as it last applied them, or nil. The cache may not show them yet.
	applied []metav1.Condition
}

// NewPublisher returns a Publisher for the named controller, or an error that says why the policy makes no sense.
//
// An error of the sync that has lasted a minute, or a panic, is stored as name+"SyncDegraded", unless another
// condition shows it. A controller with no other condition passes the zero Policy. That retires name+"Degraded",
// which the factory's WithSyncDegradedOnError has written.
func NewPublisher(name string, operator v1helpers.OperatorClient, policy merge.Policy) (*Publisher, error) {
	onlyErrors := len(policy.Leaves)+len(policy.Rollups) == 0
	if onlyErrors {
		policy.Retired = append(slices.Clip(policy.Retired), name+openshift.Degraded.String())
	}
	m, err := merge.New(policy)
	if err != nil {
		return nil, fmt.Errorf("librarygo: %w", err)
	}
	report := conditions.Negative(name + "SyncDegraded")
	c := pass.Controller{
		Policy: plan.PolicyOf(engine.Of(m)), Report: report,
		// With no Degraded input at all, the ClusterOperator's Degraded would be Unknown.
		KeepReport: onlyErrors,
		// The type says whose it is.
		Name: "controller." + name, HasName: func(string) bool { return true },
	}
	switch {
	case access.IsNil(operator):
		return nil, errors.New("librarygo: the OperatorClient is nil")
	case name == "" || !valid.Type(report.String()):
		return nil, fmt.Errorf("librarygo: %q cannot start a condition's type; use one word in CamelCase", name)
	case c.Policy.Declared(report.String()) != nil:
		return nil, fmt.Errorf("librarygo: the policy declares %s, where the Publisher reports errors; "+
			"give the Publisher another name", report)
	}
	for _, leaf := range c.Policy.Nodes[:c.Policy.Leaves] {
		if clusterOperatorTypes.MatchString(leaf.Name) && len(leaf.Readers) > 0 {
			return nil, fmt.Errorf("librarygo: the status controller would read the leaf %s past its roll-up's timers; "+
				"end its name in another word", leaf.Name)
		}
	}
	return &Publisher{
		name: name, operator: operator, controller: c, clock: m.Policy().Clock, errs: keyErrors{}, leaves: keyLeaves{},
	}, nil
}

func (p *Publisher) owns(conditionType string) bool {
	return p.controller.Policy.Declared(conditionType) != nil || conditionType == p.controller.Report.String()
}

func (p *Publisher) ownIn(list []metav1.Condition) []metav1.Condition {
	return slices.DeleteFunc(slices.Clone(list), func(c metav1.Condition) bool { return !p.owns(c.Type) })
}

// read returns the request to merge what is stored, and the controller's conditions as the cache shows them.
func (p *Publisher) read(status *operatorv1.OperatorStatus) (r engine.Request, cached []metav1.Condition) {
	object, err := p.operator.GetObjectMeta()
	if err != nil { // Some operators' clients do not implement it.
		object = &metav1.ObjectMeta{UID: p.uid}
	}
	if object.UID != p.uid {
		p.uid, p.memory, p.applied, p.errs = object.UID, pass.Memory{}, nil, keyErrors{}
	}
	list, _ := access.Slice(&status.Conditions) // They are conditions.
	r = engine.Request{
		Key: engine.Key{UID: string(p.uid)}, Now: p.clock.Now(), Limits: list.Limits(), Report: p.controller.Report.String(),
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

// write stores the merged list, if the change or the cache shows a difference.
func (p *Publisher) write(ctx context.Context, stored, cached []metav1.Condition, change access.Change) error {
	own := p.ownIn(change.Applied(stored))
	if !change.IsEmpty() || !sayTheSame(own, cached) {
		if err := p.apply(ctx, own); err != nil {
			return err
		}
	}
	p.applied = own

	// An apply cannot remove what an earlier release wrote under another manager.
	isLeft := func(conditionType string) bool {
		_, kept := conditions.Find(own, conditions.Positive(conditionType))
		return slices.Contains(p.controller.Policy.Retired, conditionType) || p.owns(conditionType) && !kept
	}
	if !slices.ContainsFunc(slices.Concat(stored, cached), func(c metav1.Condition) bool { return isLeft(c.Type) }) {
		return nil
	}
	_, _, err := v1helpers.UpdateStatus(ctx, p.operator, func(status *operatorv1.OperatorStatus) error {
		status.Conditions = slices.DeleteFunc(status.Conditions, func(c operatorv1.OperatorCondition) bool {
			return isLeft(c.Type)
		})
		return nil
	})
	return err
}

// fieldManager is the Publisher's alone, since an apply removes what its manager leaves out.
func (p *Publisher) fieldManager() string { return p.name + "-Conditions" }

func (p *Publisher) apply(ctx context.Context, own []metav1.Condition) error {
	status := applyoperatorv1.OperatorStatus()
	for _, c := range own {
		status.WithConditions(applyoperatorv1.OperatorCondition().WithType(c.Type).
			WithStatus(operatorv1.ConditionStatus(c.Status)).WithReason(c.Reason).WithMessage(c.Message).
			WithLastTransitionTime(c.LastTransitionTime))
	}
	return p.operator.ApplyOperatorStatus(ctx, p.fieldManager(), status)
}

// sayTheSame leaves out the times, since library-go may keep its own.
func sayTheSame(a, b []metav1.Condition) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(c metav1.Condition) bool {
		other, _ := conditions.Find(b, conditions.Positive(c.Type))
		other.LastTransitionTime = c.LastTransitionTime
		return other != c
	})
}
