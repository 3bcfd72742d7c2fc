package lint

import (
	"regexp"
	"slices"
	"strings"

	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/internal/object/grade"
	"github.com/condkit/condkit/reasons"
)

// tone is what the English words of a reason or a phase suggest.
type tone int

const (
	unclear tone = iota
	working
	paused
	// troubled words, such as Timeout, name a fault beside a bad status. They are also found in the names of settings.
	troubled
	// failed words, such as Error, name a fault wherever they stand.
	failed
)

func wordSet(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

var (
	failedWords   = wordSet(`failed failure failing fail error errors errored err`)
	troubledWords = wordSet(`timeout timed exceeded invalid degraded unhealthy crash crashed backoff denied forbidden unauthorized
		rejected refused unreachable expired lost broken corrupt corrupted stuck stalled aborted misconfigured insufficient down oom`)
	pausedWords = wordSet(`paused pause pausing suspended suspend suspending hibernated hibernating hibernation`)
	// waitingWords are enough for the lint rules, which would rather miss a wait than invent one.
	waitingWords = wordSet(`pending progressing progress reconciling creating provisioning initializing starting
		waiting wait updating upgrading installing deploying scaling deleting`)
	workingWords = wordSet(`inprogress awaiting applying bootstrapping building cloning configuring draining
		finalizing finalising importing initialising issuing
		launching migrating modifying preparing processing promoting queued resizing restarting restoring rolling
		shutting stopping syncing tearing terminating uninstalling unpacking`)
	// denials turn the words after them round, as in NoErrors, and resolutions those before them.
	denials     = wordSet(`no not without`)
	resolutions = wordSet(`resolved recovered cleared ignored`)
	goesDown    = wordSet(`scale scaled scaling shutting tearing winding`)
	endings     = wordSet(`succeeded successful success complete completed done finished`)
)

// unfinished matches the denials that mean "not yet", with their words joined.
var unfinished = regexp.MustCompile(`notyet|not(complete|finished|started)|dependenc(y|ies)notready`)

func hasAny(w []string, set map[string]bool) bool {
	return slices.ContainsFunc(w, func(word string) bool { return set[word] })
}

// withoutDirections drops a "down" that belongs to a verb, as in ScalingDown, because it names no outage.
func withoutDirections(w []string) []string {
	var kept []string
	for i, word := range w {
		if direction := word == "down" && i > 0 && goesDown[w[i-1]]; !direction {
			kept = append(kept, word)
		}
	}
	return kept
}

// toneOf reads a reason or a phase. The worst word decides.
func toneOf(phrase string) tone {
	w := withoutDirections(grade.Words(text.Head(phrase, text.MaxReason)))
	joined := strings.Join(w, "")
	says := func(set map[string]bool) bool {
		for i, word := range w {
			if denied := i > 0 && denials[w[i-1]]; set[word] && !denied {
				return true
			}
		}
		return false
	}
	switch {
	case hasAny(w, resolutions) && !hasAny(w, denials):
		return unclear
	case says(failedWords) && !denials[w[0]]:
		return failed
	case says(troubledWords), says(failedWords), strings.Contains(joined, "notfound"):
		return troubled
	case says(pausedWords):
		return paused
	case hasAny(w, endings) && !hasAny(w, denials): // ProvisioningSucceeded
		return unclear
	case says(waitingWords), says(workingWords), unfinished.MatchString(joined):
		return working
	}
	return unclear
}

var waitText = regexp.MustCompile(`(?i)^(still )?(waiting|awaiting)\b` +
	`|\b(in progress|is being (created|provisioned|deployed|updated|initialized))\b`)

// toneOfEntry reads a condition's reason by the vocabulary, else by its words and its message.
func (o *object) toneOfEntry(e *entry) tone {
	if known, listed := o.vocabulary.Lookup(reasons.Reason(e.reason)); listed {
		return map[Health]tone{Waiting: working, Failing: failed}[healthOfClass(known.Class)]
	}
	if slices.Contains(o.kind.waits, e.reason) {
		return working
	}
	t, message := toneOf(e.reason), text.Head(e.message, 2048)
	switch {
	case errorText.MatchString(message): // many controllers give the step that failed as the reason
		return max(t, troubled)
	case t == unclear && slices.ContainsFunc([]string{message, brief(e.reason)}, waitText.MatchString):
		return working
	}
	return t
}
