package librarygo

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/openshift"
)

// takeOver applies the controller's stored conditions as they are, unless it has before. An earlier release's
// field manager may be their only owner, and its next apply of other fields would then remove them.
func (p *Publisher) takeOver() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.applied != nil {
		return
	}
	_, status, _, err := p.operator.GetOperatorState()
	if err != nil {
		return // End reports it.
	}
	r, _ := p.read(status)
	own, managed := p.ownIn(r.Stored), p.managedFields()
	if !slices.ContainsFunc(own, func(c metav1.Condition) bool { return !strings.Contains(managed, `\"`+c.Type+`\"`) }) {
		return
	}
	p.applied = own // If this apply fails, End still starts from these.
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	utilruntime.HandleError(describe(p.name, p.apply(ctx, own)))
}

// managedFields returns the fields that the Publisher's field manager owns, as JSON.
func (p *Publisher) managedFields() string {
	object, err := p.operator.GetObjectMeta()
	if err != nil {
		return ""
	}
	for _, entry := range object.ManagedFields {
		if entry.Manager == p.fieldManager() {
			data, _ := json.Marshal(entry.FieldsV1) // It holds JSON, or gives null.
			return string(data)
		}
	}
	return ""
}

// renamedAvailable returns a retired Available=True under the name of the roll-up that replaces it. A roll-up that is
// not stored yet gets no grace, so the upgrade that renames it would otherwise show any blip as an outage.
func (p *Publisher) renamedAvailable(stored []metav1.Condition) []metav1.Condition {
	available := conditions.Positive(p.name) + openshift.Available
	if _, isStored := conditions.Find(stored, available); isStored || !p.owns(available.String()) {
		return nil
	}
	old := slices.DeleteFunc(slices.Clone(stored), func(c metav1.Condition) bool {
		return !slices.Contains(p.controller.Policy.Retired, c.Type) ||
			!strings.HasSuffix(c.Type, openshift.Available.String())
	})
	if len(old) == 0 || slices.ContainsFunc(old, func(c metav1.Condition) bool { return c.Status != metav1.ConditionTrue }) {
		return nil
	}
	old[0].Type = available.String()
	return old[:1]
}
