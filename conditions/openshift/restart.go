package openshift

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/merge/timers"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/internal/when"
)

// A union's inputs are only ever healthy or failing, so their transition times tell nearly all of their past.

// restore starts the timers from the inputs' times, and from what the stored message says instead.
func (u uniting) restore(rollup timers.Rollup, samples []timers.Sample, written map[string]timers.Past) {
	for i, s := range samples {
		in := &rollup.Inputs[i]
		since := cmp.Or(s.Transition, u.now)
		read := timers.Past{Unhealthy: since, Clocks: timers.Clocks{Failing: since}}
		in.State = u.timers.Restore(in.Name, written[in.Name].Over(read), s)
	}
	u.timers.RestoreRollup(rollup, written[rollup.Name].Over(timers.Past{Recovering: u.recoveredAt(rollup, samples, u.stored)}))
}

// recoveredAt returns when the inputs that c blames turned healthy. If it names none, any may be meant.
func (u uniting) recoveredAt(rollup timers.Rollup, samples []timers.Sample, c metav1.Condition) (at time.Time) {
	blamed := namesIn(c.Reason, rollup.Name)
	namesNone := !slices.ContainsFunc(rollup.Inputs, func(in timers.Input) bool { return blamed[in.Name] })
	if namesNone && strings.HasPrefix(c.Message, recoveringLine) { // An input that was removed has left no time behind.
		return u.now
	}
	for i, in := range rollup.Inputs {
		if (namesNone || blamed[in.Name]) && samples[i].Grade == grade.Healthy {
			at = when.Later(at, cmp.Or(samples[i].Transition, u.now))
		}
	}
	return at
}

// stateToPersist returns the timer state that the times of the inputs cannot give, once c is stored.
func (u uniting) stateToPersist(rollup timers.Rollup, samples []timers.Sample, phase timers.Phase, c metav1.Condition) (all []grammar.Timer) {
	// Every blip would add a line, so earlier failures are written only for an alarm, or soon after a restart.
	restarted := u.stored.LastTransitionTime.Unix() < u.started.Unix() && u.now.Sub(u.started) < u.options.retention()
	for i, in := range rollup.Inputs {
		past, timer := u.timers.PastOf(in.Name, samples[i].Grade), grammar.Timer{Name: in.Name}
		if in.Grace > 0 && (restarted || phase >= timers.Raised && u.timers.IsFlapping(in.Name, rollup.Polarity, in.Grace)) {
			timer.Earlier = past.Earlier
		}
		if phase == timers.InGrace && !past.Failing.IsZero() && timers.Differ(past.Failing, samples[i].Transition) &&
			(restarted || !samples[i].Transition.IsZero()) {
			timer.Failing = past.Failing
		}
		all = append(all, timer)
	}
	past, timer := u.timers.PastOf(rollup.Name, grade.Healthy), grammar.Timer{Name: rollup.Name}
	switch read := u.recoveredAt(rollup, samples, c); {
	case phase == timers.InGrace:
		timer.Outage = past.Outage
	case phase == timers.Recovering && (timers.Differ(past.Recovering, read) || restarted && read.Equal(u.now)):
		timer.Recovering = past.Recovering
	}
	return append(all, timer)
}
