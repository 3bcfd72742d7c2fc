package lint

import "time"

const clockSkew = 5 * time.Minute

// observedGeneration returns status.observedGeneration, or 0 where it is absent or, as on some kinds, a hash.
func (o *object) observedGeneration() int64 {
	status, _ := o.status.(map[string]any)
	n, _ := integer(status["observedGeneration"])
	return n
}

// stale is false when either generation is not stated: freshness is then unknown.
func (o *object) stale(observed int64) bool { return observed > 0 && observed < o.Generation }

func (c *checker) checkStatus() {
	at := place{path: "status.observedGeneration"}
	c.checkGeneration(at, "the status", c.observedGeneration())
	if c.metadata != nil && c.Generation > 0 && c.observedGeneration() == 0 {
		c.report(noGeneration, at, "the object is at generation %d and its status names none", c.Generation)
	}
	if len(c.lists) == 0 || !c.lists[0].top {
		c.checkRequired(&list{place: place{path: "status.conditions"}})
	}
}

func (c *checker) checkFreshness(e *entry) {
	c.checkGeneration(e.place, e.String(), e.generation)
	if e.since.After(c.Now.Add(clockSkew)) {
		c.report(futureTime, e.place, "%s has the future time %s", e.name(), e.since.Format(time.RFC3339))
	}
	if since := c.began(e); e.busy() && !since.IsZero() && c.Now.Sub(since) > c.MaxProgressing {
		c.report(longProgress, e.place, "%s since %s, which is more than %v", e, since.Format(time.RFC3339), c.MaxProgressing)
	}
}

// began returns when the present state began. A Deployment's Progressing stays
// True from one roll-out to the next, so only its lastUpdateTime shows when this one began.
func (o *object) began(e *entry) time.Time {
	if o.kind.rollsOut && e.typ == "Progressing" {
		if t, ok := parseTime(e.raw["lastUpdateTime"]); ok && t.After(e.since) {
			return t
		}
	}
	return e.since
}

func (c *checker) checkGeneration(at place, what string, observed int64) {
	if c.stale(observed) {
		c.report(staleGeneration, at, "%s is stale: observed %d, current %d", what, observed, c.Generation)
	} else if c.Generation > 0 && observed > c.Generation {
		c.report(futureGeneration, at, "%s is ahead of the object: observed %d, current %d", what, observed, c.Generation)
	}
}
