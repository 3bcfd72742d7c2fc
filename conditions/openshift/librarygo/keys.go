package librarygo

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/condkit/condkit/internal/when"
	"github.com/condkit/condkit/internal/write/pass"
)

// keyErrors holds the error of each queue key whose last sync failed.
type keyErrors map[string]keyError

type keyError struct {
	err   error
	since time.Time
}

// note remembers how the key's sync has ended.
func (k keyErrors) note(key string, e pass.Ending) {
	switch {
	case e.Err != nil:
		k[key] = keyError{e.Err, cmp.Or(k[key].since, e.Now)}
	case e.Unmanaged: // The other keys may never be synced again.
		clear(k)
	default:
		delete(k, key)
	}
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
