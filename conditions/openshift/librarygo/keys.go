package librarygo

import (
	"cmp"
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

// lasting returns an error that one key has had for a minute, or else how long it is until one will have.
// Keys that each fail for less do not add up.
func (k keyErrors) lasting(now time.Time) (wait time.Duration, err error) {
	for _, key := range slices.Sorted(maps.Keys(k)) {
		left := k[key].since.Add(pass.Patience).Sub(now)
		if left <= 0 {
			return 0, k[key].err
		}
		wait = when.Sooner(wait, left)
	}
	return wait, nil
}
