package lint

import (
	"cmp"
	"slices"
)

// Level is how much a finding matters.
type Level string

// The levels.
const (
	// Error means that the server would reject the status, or that it misleads its reader or leaks a secret.
	Error Level = "error"
	// Warning means that the status is probably wrong, though a sound controller can pass through it.
	Warning Level = "warning"
	// Note is advice.
	Note Level = "note"
)

var levels = [...]Level{Error, Warning, Note}

// RuleID names a rule, such as "CK010". An id never changes and is never reused.
type RuleID string

// Rule describes one thing that a status must keep to.
type Rule struct {
	ID   RuleID
	Name string
	// Problem says what the rule finds, and Fix how to mend it.
	Problem, Fix string

	levels byProfile
}

// Level returns the rule's level in a profile, or "" where the rule is off. No profile means [Metav1].
func (r Rule) Level(p Profile) Level {
	if i := slices.Index(profiles[:], cmp.Or(p, Metav1)); i >= 0 {
		return r.levels[i]
	}
	return ""
}

// Rules returns every rule, in the order of their ids.
func Rules() []Rule {
	all := make([]Rule, len(rules))
	for i, r := range rules {
		all[i] = *r
	}
	return all
}

// byProfile holds the levels for Metav1, OpenShift, Kstatus and Loose.
type byProfile [len(profiles)]Level

func always(l Level) byProfile { return byProfile{l, l, l, l} }

// bySchema is for what only the standard schema rejects.
func bySchema(elsewhere Level) byProfile { return byProfile{Error, elsewhere, Error, elsewhere} }

func kstatusOnly(l Level) byProfile { return byProfile{"", "", l, ""} }

var (
	malformed = &Rule{"CK001", "malformed",
		"The conditions are not a list of objects, or a field has the wrong JSON type.",
		"Write a list of objects whose type, reason and message are strings.", always(Error)}
	missingType = &Rule{"CK002", "missing-type",
		"A condition has no type.",
		"Give it a type, or remove the entry.", always(Error)}
	invalidType = &Rule{"CK003", "invalid-type",
		"The type is not a name with an optional DNS prefix, or is over 316 characters.",
		"Use CamelCase, such as Ready or example.com/Ready.", bySchema(Warning)}
	invalidStatus = &Rule{"CK004", "invalid-status",
		"The status is missing, a boolean, or not True, False or Unknown.",
		`Use the string "True", "False" or "Unknown"; in YAML, quote it.`, always(Error)}
	missingReason = &Rule{"CK005", "missing-reason",
		"A condition has no reason.",
		"Give every state a reason; AsExpected serves for a healthy one.", bySchema(Note)}
	invalidReason = &Rule{"CK006", "invalid-reason",
		"The reason is not an identifier, or is over 1024 characters.",
		"Use one CamelCase word, and put prose in the message.", bySchema(Note)}
	invalidMessage = &Rule{"CK007", "invalid-message",
		"The message is over 32768 bytes, or absent where the schema requires the field.",
		"Always write the field, and cut long text between characters.", bySchema(Warning)}
	missingTime = &Rule{"CK008", "missing-time",
		"lastTransitionTime is absent, null or empty.",
		"Set it when the condition is added and whenever its status changes.", byProfile{Error, Error, Error, Note}}
	invalidTime = &Rule{"CK009", "invalid-time",
		"lastTransitionTime is not in the RFC 3339 form that Go clients decode.",
		"Write it as 2006-01-02T15:04:05Z.", byProfile{Error, Error, Error, Warning}}
	duplicateType = &Rule{"CK010", "duplicate-type",
		"One list holds a type more than once.",
		"Replace the entry of that type instead of appending one.", always(Error)}
	invalidGeneration = &Rule{"CK011", "invalid-generation",
		"A condition's observedGeneration is negative or not a whole number.",
		"Copy it from metadata.generation.", bySchema(Warning)}
	unexplained = &Rule{"CK012", "unexplained",
		"A bad state has no reason or no message.",
		"Say what failed in the reason, and on what in the message.", always(Warning)}
	successReason = &Rule{"CK013", "bad-with-good-reason",
		"The status is bad and the reason says that all is well.",
		"Set status, reason and message together; keep the last outcome while a new run is under way.", always(Error)}
	failureReason = &Rule{"CK014", "good-with-bad-reason",
		"The status is good and the reason names a failure.",
		"Replace the reason and the message when the failure clears, and not before.", always(Warning)}
	failureText = &Rule{"CK015", "good-with-error-text",
		"The status is good and the message reads like an error. Readers go by the status.",
		"Clear old text; during a grace period, say that the failure is pending.", always(Note)}
	opposites = &Rule{"CK016", "contradictory-pair",
		"Two types that are opposites, such as ReconcileSuccess and ReconcileFailed, are both True.",
		"Use one type for one fact, so that success replaces failure.", always(Error)}
	stalledPair = &Rule{"CK017", "stalled-pair",
		"Stalled is True beside Ready or Reconciling, and tools differ on which wins.",
		"Make Ready and Reconciling False while Stalled is True.", always(Warning)}
	staleGeneration = &Rule{"CK018", "stale-generation",
		"The status or a condition was observed at an older generation.",
		"If it lasts, check that the controller runs and records the generation that it saw.", always(Warning)}
	futureGeneration = &Rule{"CK019", "future-generation",
		"An observedGeneration is above the object's generation, as after a restore.",
		"Treat the stored value as absent and observe again.", always(Warning)}
	placeholderTime = &Rule{"CK020", "placeholder-time",
		"lastTransitionTime is in year 1 or at the start of 1970.",
		"Replace it with the present, even if the status has not changed.", always(Warning)}
	futureTime = &Rule{"CK021", "future-time",
		"lastTransitionTime is more than five minutes ahead.",
		"Check the writer's clock and time zone.", always(Warning)}
	longProgress = &Rule{"CK022", "progressing-too-long",
		"An activity has lasted longer than MaxProgressing.",
		"Give waiting a deadline, and report the error that holds it up.", always(Warning)}
	foreignType = &Rule{"CK023", "type-not-on-kind",
		"The kind does not have this type, so nothing reads it.",
		"Use the kind's own type, which the finding names.", always(Error)}
	absentType = &Rule{"CK024", "required-type-absent",
		"A type that readers wait for is absent: Available, Progressing or Degraded on a ClusterOperator, or Ready for kstatus.",
		"Write it from the first pass, as Unknown if need be.", always(Warning)}
	secret = &Rule{"CK025", "secret",
		"The message or the reason holds what looks like a credential.",
		"Redact it before writing, and rotate the credential.", always(Error)}
	volatileText = &Rule{"CK026", "volatile-text",
		"The message holds a request id, a source port, a temporary path, a pointer, an age or a clock time other than a start time.",
		"Leave it out or ignore it when comparing, or every pass writes and wakes the next.", always(Note)}
	controlText = &Rule{"CK027", "control-characters",
		"The message holds control characters, which server-side apply may refuse and a terminal may obey.",
		"Strip them before writing.", always(Warning)}
	unlistedReason = &Rule{"CK028", "reason-not-in-vocabulary",
		"The reason is outside Options.Vocabulary. Without a vocabulary the rule is off.",
		"Use a listed reason, or add an entry for this one.", always(Warning)}
	noGeneration = &Rule{"CK029", "no-observed-generation",
		"There is no status.observedGeneration, the only generation that kstatus reads.",
		"Add the field, or an old Ready=True passes for current.", kstatusOnly(Warning)}
	readyMismatch = &Rule{"CK030", "ready-and-reconciling",
		"Ready is True beside Reconciling, or is not True with neither Reconciling nor Stalled to say why.",
		"Derive Ready, Reconciling and Stalled from the same inputs.", kstatusOnly(Note)}
	doubtfulPolarity = &Rule{"CK031", "name-against-reason",
		"The status is bad by the last word of its type, and the reason is AsExpected.",
		"Give the real reason; if this state is the good one, declare the type in Options.Types.", always(Warning)}
)

var rules = []*Rule{
	malformed, missingType, invalidType, invalidStatus, missingReason, invalidReason, invalidMessage, missingTime,
	invalidTime, duplicateType, invalidGeneration, unexplained, successReason, failureReason, failureText, opposites,
	stalledPair, staleGeneration, futureGeneration, placeholderTime, futureTime, longProgress, foreignType, absentType,
	secret, volatileText, controlText, unlistedReason, noGeneration, readyMismatch, doubtfulPolarity,
}
