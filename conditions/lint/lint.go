// Package lint judges the conditions of any Kubernetes object.
//
// [Check] reports what is wrong with how a status is written, by numbered
// [Rules]. [Assess] reports what the status says: the object's health and its
// causes. Both take a typed object, an Unstructured, a decoded map, a status
// struct, or a bare list of any condition struct, and change none of them.
//
// # Polarity
//
// The first of these that knows a type says whether True is good, bad or busy:
//
//  1. Options.Types and Options.Unjudged.
//  2. The kind. A Deployment's Progressing=False is a failure, and on a ClusterOperator only the documented types are judged.
//  3. A well-known name, such as Ready, Accepted or Stalled.
//  4. The last word, such as Degraded or Unavailable. Not or No right before it turns it round.
//
// Check looks only at the form of any other type.
//
// # How Assess decides
//
// A bad condition is a failure, unless it is positive and its reason or message names a wait, or it names no fault
// while something else shows work or a pause. So Ready=False with the reason DoesNotExist is Waiting beside
// Issuing=True, and Failing alone. Reconciling=True shows no work, because it stays True during retries.
// Ready=Unknown beside other conditions is Waiting, as Knative means it.
//
// A type with no polarity counts if it is True and named like a pause or an activity, or if its reason names a wait
// or a failure. Beside Ready=True or Available=True, such a failure is only worth knowing, as is a False type that
// is known only by its last word.
//
// A phase, in status.phase or a field like it, can make an object Failing or Waiting, and Healthy only if it has no
// positive condition. spec.paused and spec.suspend make it Waiting. A workload gets the verdict of package workload,
// unless it is only an excerpt.
package lint

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/reasons"
)

// Profile is the schema and the conventions that a status is held to.
type Profile string

// The profiles. Without one, a Go value that holds metav1.Conditions gets
// Metav1, a ClusterOperator or ClusterVersion gets OpenShift, and the rest Loose.
const (
	// Metav1 is the standard schema of metav1.Condition.
	Metav1 Profile = "metav1"
	// OpenShift is the schema of ClusterOperator: reason and message are free and optional.
	OpenShift Profile = "openshift"
	// Kstatus is Metav1 plus the Ready, Reconciling and Stalled conventions of kstatus and Flux.
	// It accepts Reconciling=False and Stalled=False, which kstatus ignores and Flux's own checker wants deleted.
	Kstatus Profile = "kstatus"
	// Loose is for a schema that is not known, and asks only what every reader needs.
	Loose Profile = "loose"
)

var profiles = [...]Profile{Metav1, OpenShift, Kstatus, Loose}

// Options adjusts [Check] and [Assess]. The zero value is useful.
type Options struct {
	// Profile is chosen from the subject when it is empty.
	Profile Profile
	// Kind and Generation replace the subject's own. A bare list has neither.
	Kind       string
	Generation int64
	// Now is the time to judge by. Zero means the wall clock.
	Now time.Time
	// MaxProgressing is how long an activity may last. Zero means two hours.
	MaxProgressing time.Duration
	// Types gives the polarity of the types that it names, over what the package knows.
	Types []conditions.Type
	// Unjudged names types whose status is neither good nor bad.
	Unjudged []string
	// Vocabulary grades reasons, and makes those outside it findings.
	// Nil grades by the standard vocabulary and allows any reason.
	// Each part of library-go's A_X::B_Y is looked up.
	Vocabulary *reasons.Vocabulary
	// Disable lists the rules to leave out.
	Disable []RuleID
	// Pods and Events let Assess name the cause behind a workload's health. They may hold other objects' too.
	Pods   []corev1.Pod
	Events []corev1.Event
}

func (o Options) validate() error {
	if o.Profile != "" && !slices.Contains(profiles[:], o.Profile) {
		return fmt.Errorf("lint: unknown profile %q; use one of %q", o.Profile, profiles)
	}
	if o.MaxProgressing < 0 || o.Generation < 0 {
		return fmt.Errorf("lint: MaxProgressing (%v) and Generation (%d) must not be negative", o.MaxProgressing, o.Generation)
	}
	if i := slices.Index(o.Types, nil); i >= 0 {
		return fmt.Errorf("lint: Types[%d] is nil", i)
	}
	for _, id := range o.Disable {
		if !slices.ContainsFunc(rules, func(r *Rule) bool { return r.ID == id }) {
			return fmt.Errorf("lint: cannot disable %q: no rule has that id", id)
		}
	}
	return nil
}

// Finding is one breach of a rule.
type Finding struct {
	Rule  RuleID `json:"rule"`
	Level Level  `json:"level"`
	// Path is the place in the subject, such as status.parents[1].conditions[0].
	Path string `json:"path"`
	// Type is the condition's type. It is empty when the finding is about a list.
	Type string `json:"type,omitempty"`
	// Message says what is wrong, and Fix how to mend it.
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// String returns the finding as one line, without its fix.
func (f Finding) String() string {
	return fmt.Sprintf("%s %s %s: %s", f.Level, f.Rule, f.Path, f.Message)
}

// Check returns the findings for every conditions list under the subject's
// status, worst level first. An odd shape is a finding; the error is for bad
// options, and for a subject that is neither an object nor a list of conditions.
func Check(subject any, o Options) ([]Finding, error) {
	obj, err := read(subject, o)
	if err != nil {
		return nil, err
	}
	c := checker{object: obj}
	c.checkStatus()
	for _, l := range obj.lists {
		c.checkListShape(l)
		for _, e := range l.entries {
			c.checkSchema(e)
			c.checkMeaning(e, l)
			c.checkFreshness(e)
			c.checkText(e)
		}
		c.checkTogether(l)
	}
	slices.SortStableFunc(c.findings, func(a, b Finding) int {
		return slices.Index(levels[:], a.Level) - slices.Index(levels[:], b.Level)
	})
	return c.findings, nil
}

type checker struct {
	*object
	findings []Finding
}

func (c *checker) report(r *Rule, at place, format string, args ...any) {
	if level := r.Level(c.Profile); level != "" && !slices.Contains(c.Disable, r.ID) {
		c.findings = append(c.findings, Finding{r.ID, level, at.path, brief(at.typ), fmt.Sprintf(format, args...), r.Fix})
	}
}
