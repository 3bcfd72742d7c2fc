package librarygo

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/when"
	"github.com/condkit/condkit/internal/write/pass"
	"github.com/condkit/condkit/internal/write/plan"
)

// keyErrors holds the error of each queue key whose last sync failed.
type keyErrors map[string]keyError

type keyError struct {
	err   error
	since time.Time
	// wasManaged means that the operator was managed at the time.
	wasManaged bool
}

// note remembers how the key's sync has ended.
func (k keyErrors) note(key string, e pass.Ending) {
	if e.Err != nil {
		k[key] = keyError{e.Err, cmp.Or(k[key].since, e.Now), !e.Unmanaged}
		return
	}
	maps.DeleteFunc(k, func(other string, failed keyError) bool { return other == key || e.Unmanaged && failed.wasManaged })
}

// lasting returns the errors that their keys have had for a minute, and how long it is until another will have.
// Keys that each fail for less do not add up.
func (k keyErrors) lasting(now time.Time) (wait time.Duration, _ error) {
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(k)) {
		left := k[key].since.Add(pass.Patience).Sub(now)
		if left <= 0 {
			errs = append(errs, k[key].err)
		} else {
			wait = when.Sooner(wait, left)
		}
	}
	return wait, errors.Join(errs...)
}

// keyLeaves holds the leaves that each queue key's last sync has observed, while the operator is not managed.
type keyLeaves map[string][]string

// note remembers what the key's sync has observed, and returns the leaves of all keys.
func (k keyLeaves) note(key string, observed []metav1.Condition, isUnmanaged bool) []string {
	if !isUnmanaged {
		clear(k)
		return nil
	}
	k[key] = slices.Collect(maps.Keys(plan.TypesIn(observed)))
	return slices.Concat(slices.Collect(maps.Values(k))...)
}
