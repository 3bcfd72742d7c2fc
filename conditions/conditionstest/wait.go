package conditionstest

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const pollInterval = 250 * time.Millisecond

// WaitFor calls get four times a second until what it returns matches want, and reports whether it came to that.
// An error from get is tried again. When timeout passes or ctx ends, the failure shows the status that was last read,
// and the last error if one came after it.
func WaitFor[S any](ctx context.Context, t T, timeout time.Duration, get func(context.Context) (S, error), want *Matcher) bool {
	t.Helper()
	if get == nil {
		return misuse(t, "WaitFor needs a function")
	}
	if err := want.validate(); err != nil {
		return misuse(t, "%v", err)
	}
	lastSeen := "the object was never read\n"
	var lastErr error
	err := wait.PollUntilContextTimeout(ctx, pollInterval, timeout, true, func(ctx context.Context) (bool, error) {
		subject, err := get(ctx)
		if err != nil {
			// A read that the time-out cut short says nothing about the object.
			if ctx.Err() == nil {
				lastErr = err
			}
			return false, nil
		}
		v, err := want.judge(subject)
		lastSeen, lastErr = v.text("want"), nil
		return v.matches, err
	})
	switch {
	case err == nil:
		return true
	case !wait.Interrupted(err):
		return misuse(t, "%v", err)
	case lastErr != nil:
		lastSeen += fmt.Sprintf("The last read failed: %v", lastErr)
	}
	t.Errorf("gave up waiting: %s", lastSeen)
	return false
}
