package reconciletest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/condkit/condkit/conditions"
	"github.com/condkit/condkit/conditions/lint"
	"github.com/condkit/condkit/internal/sim/golden"
)

// normal is what the status says when nothing fails. Trouble is judged against it,
// so that "waiting for the Deployment" does not pass for a report of an error.
type normal struct {
	history []*unstructured.Unstructured
	settled *unstructured.Unstructured // nil if the object goes away

	options      lint.Options
	everSigns    []sign
	settledSigns []sign

	// judged is the last version whose signs were asked for, and judgement holds those.
	judged    *unstructured.Unstructured
	judgement []sign
}

// state is a condition's type and status, or the path and value of another field.
type state struct{ name, value string }

// sign is something in a status that is not as it is on a healthy object at rest.
type sign struct {
	state
	reason, message string
	// trouble is false for ordinary waiting.
	trouble bool
}

func (s sign) String() string { return s.name + " is " + golden.WithReason(s.value, s.reason) }

func (n *normal) see(obj *unstructured.Unstructured) { n.history = append(n.history, obj) }

func (n *normal) settle(obj *unstructured.Unstructured) {
	n.settled = obj
	// A type that the linter does not know, and that ends up True, is taken to be good when True.
	causes := n.causes(obj)
	for _, c := range conditionsOf(obj) {
		isCause := slices.ContainsFunc(causes, func(cause lint.Cause) bool { return cause.Type == c.name })
		if c.value == string(metav1.ConditionTrue) && !isCause {
			n.options.Types = append(n.options.Types, conditions.Positive(c.name))
		}
	}
	n.judged, n.judgement = nil, nil
	n.settledSigns = n.signs(obj)
	n.everSigns = n.allSigns(n.history)
}

func (n *normal) allSigns(versions []*unstructured.Unstructured) (signs []sign) {
	for _, obj := range versions {
		signs = append(signs, n.signs(obj)...)
	}
	return signs
}

// causes returns what the linter finds unhealthy in the status alone.
func (n *normal) causes(obj *unstructured.Unstructured) []lint.Cause {
	if obj == nil {
		return nil
	}
	// Assess fails only on bad options, or on a subject that is no object.
	assessment, _ := lint.Assess(withoutMetadata(obj, "managedFields"), n.options)
	return assessment.Causes
}

var (
	failureWords = regexp.MustCompile(`(?i)fail|error|degraded|unhealthy|cannot|can't|unable|could not|couldn't|retry`)
	failedPhase  = regexp.MustCompile(`(?i)^\w*(fail|error|degraded|unhealthy|unavailable|notready)\w*$`)
)

// signs returns what is amiss in a status. These count as trouble:
//   - a condition that the linter finds failing or unknown;
//   - one of a type that it cannot judge, whose status is not the settled one,
//     and which names a failure or quotes the error;
//   - a waiting one that quotes the error or admits a failure;
//   - another field that quotes the error, has "error" in its name, or holds a word such as Failed.
func (n *normal) signs(obj *unstructured.Unstructured) []sign {
	if obj != n.judged { // most passes leave the object as it was
		n.judged, n.judgement = obj, n.findSigns(obj)
	}
	return n.judgement
}

func (n *normal) findSigns(obj *unstructured.Unstructured) []sign {
	var signs []sign
	causes := n.causes(obj)
	for _, c := range conditionsOf(obj) {
		s := sign{state: c.state, reason: c.reason, message: c.message}
		quotes := strings.Contains(c.message, faultText)
		i := slices.IndexFunc(causes, func(cause lint.Cause) bool { return cause.Path == c.path })
		switch {
		case i < 0:
			// An error's text on a condition that looks healthy is no report, since readers go by the status.
			// It must still clear.
			namesFailure := quotes || failureWords.MatchString(c.reason)
			s.trouble = namesFailure && !n.looksHealthy(c)
			if !s.trouble && !quotes {
				continue
			}
		case causes[i].Health == lint.Waiting:
			// "Progressing: 0 reporting errors" is no trouble.
			// "not Ready: cannot read the Secret" is, and so is "Deleting: CleanUpFailed".
			admits := c.value != string(metav1.ConditionTrue) && failureWords.MatchString(c.reason+" "+c.message)
			s.trouble = quotes || admits || failedPhase.MatchString(c.reason)
		default:
			s.trouble = true
		}
		signs = append(signs, s)
	}
	walk("status", statusOf(obj), func(path string, value any) {
		text, _ := value.(string)
		if !isInCondition(path) && reportsFailure(path, text) {
			signs = append(signs, sign{state: state{path, golden.Word(text)}, trouble: true})
		}
	})
	return signs
}

// reportsFailure judges a field that is not part of a condition, such as a phase.
func reportsFailure(path, text string) bool {
	namesError := strings.Contains(strings.ToLower(path), "error") && text != ""
	return namesError || strings.Contains(text, faultText) || failedPhase.MatchString(text)
}

// looksHealthy reports whether c has a status that the settled object has too, or that the linter knows to be good.
func (n *normal) looksHealthy(c condition) bool {
	alone, _ := lint.Assess([]metav1.Condition{{Type: c.name, Status: metav1.ConditionStatus(c.value)}}, n.options)
	return alone.Health == lint.Healthy || slices.Contains(statesOf(n.settled), c.state)
}

// showsTrouble reports whether obj says something bad that is not among the usual signs.
func (n *normal) showsTrouble(obj *unstructured.Unstructured, usual []sign) bool {
	return slices.ContainsFunc(n.signs(obj), func(s sign) bool { return s.trouble && !slices.Contains(usual, s) })
}

// waits reports whether the status says anything other than that all is well.
func (n *normal) waits(obj *unstructured.Unstructured) bool {
	return slices.ContainsFunc(n.causes(obj), func(cause lint.Cause) bool { return cause.Health != lint.Healthy })
}

// isSettled reports whether obj has got as far as a run without faults gets.
func (n *normal) isSettled(obj *unstructured.Unstructured) bool {
	return len(statusOf(obj)) > 0 && n.leftOver(obj) == ""
}

// leftOver says what keeps obj from being as good as after a run without faults, or returns "".
func (n *normal) leftOver(obj *unstructured.Unstructured) string {
	switch {
	case obj == nil && n.settled == nil:
		return ""
	case obj == nil:
		return "the object is gone"
	case n.settled == nil:
		return "the object is still there"
	}
	return cmp.Or(n.lingering(obj), n.lacking(obj))
}

// lingering returns a sign in obj that the settled object does not have, or "".
func (n *normal) lingering(obj *unstructured.Unstructured) string {
	for _, s := range n.signs(obj) {
		if strings.Contains(s.message, faultText) {
			return s.name + " still quotes the error"
		}
		isSame := func(usual sign) bool { return usual.state == s.state && usual.reason == s.reason }
		if !slices.ContainsFunc(n.settledSigns, isSame) {
			return s.String()
		}
	}
	return ""
}

// lacking says what obj does not have of the good news in the settled status, or returns "".
func (n *normal) lacking(obj *unstructured.Unstructured) string {
	now := conditionsOf(obj)
	for _, c := range conditionsOf(n.settled) {
		isGood := slices.Contains(n.options.Types, conditions.Type(conditions.Positive(c.name)))
		if isGood && !slices.ContainsFunc(now, func(other condition) bool { return other.name == c.name }) {
			return c.name + " is absent"
		}
	}
	// Deeper fields may have names that differ from run to run.
	for _, claim := range without(healthClaims(n.settled), healthClaims(obj)) {
		if claim.name == "status."+fieldName(claim.name) {
			return claim.name + " is not " + claim.value
		}
	}
	return ""
}
