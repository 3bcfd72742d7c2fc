package volatile

import (
	"slices"
	"strings"

	"github.com/condkit/condkit/internal/message/scan"
)

// A suffix such as "-k8s2x" does not show whether a name is new on every try. Only the words around it do.
var (
	// perTry matches talk of objects that are made for one try, or of a request that makes one.
	perTry = scan.Lazy(`(?i)pod|job|runs?\b|runner|task|workflow|container|sandbox|replica|attempt|backup|snapshot|restore|te?mp\b|temporary` +
		`|creat|generat|is forbidden|is invalid|denied (?:the )?request|request "|-[` + scan.SuffixAlphabet + `]{8,10}-`)
	// lastingKind matches the kind of a lasting object, up to the suffix of its name.
	// The group is set if the object is being made or admitted.
	lastingKind = scan.Lazy(`(?i)((?:creat\w*|temporary|denied the request:)\s+(?:an? |the |new |resource |\w+: )*(?:\w{3,} )?)?\b` +
		`(?:namespace|project|tenant|cluster|zone|pool|secret|config ?map|service|service ?account|account|user|role|ingress|route|gateway` +
		`|deployment|statefulset|daemonset|cronjob|(?:persistent ?volume ?)?claim|pvc|(?:storage ?)?class|bucket|database|table|queue|topic|server)` +
		`(?:e?s)?(?:\.[a-z0-9.]+)?[ :=/(\[\\"']+(?:[\w.-]+/)?[\w.-]+$`)
	// refused matches the API server's refusal after a name. Its words are the same for a creation and an update.
	refused = scan.Lazy(`^\\*" is (?:forbidden|invalid)`)
	// knownBefore matches the words before a name that no creation has: an update, or the namespace of a denied request.
	knownBefore = scan.Lazy(`(?i)(?:\b(?:updat|patch)\w*(?: [\w/-]+){0,3}: [\w.]+|request: namespace) [\\"]*[\w.-]+$`)
	// knownAfter matches those after it. A missing permission is found before a name is generated.
	knownAfter = scan.Lazy(`^\\*"? (?:not found|is forbidden: User|is invalid: .*(?:is immutable|may not change|updates to))`)
)

// changingParts is partsOf without the names of lasting objects, so that a message follows a fault from one to another.
func changingParts(s string) []scan.Span {
	parts := partsOf(s)
	mayBeNew := len(parts) > 0 && perTry().MatchString(s)
	return slices.DeleteFunc(parts, func(part scan.Span) bool {
		return part.Kind == generatedName && (!mayBeNew || namesLastingObject(s[:part.From], s[part.To:]))
	})
}

// namesLastingObject reports whether the text around a suffix shows the name to be a namespace's,
// or gives it a lasting kind. A refused object counts as new unless the text shows otherwise:
// a stale name costs less than a write that wakes the reconciler for the next try.
func namesLastingObject(before, after string) bool {
	lead, _ := scan.CutName(before)
	if scan.At(after, 0) == '/' && scan.Last(lead) != '/' {
		return true // as in "namespace/name", and not in a path
	}
	before, after = scan.Tail(before, scan.MaxWord), scan.Head(after, scan.Reach)
	kind := lastingKind().FindStringSubmatch(before)
	if kind == nil {
		return false
	}
	mayBeNew := kind[1] != "" || refused().MatchString(after)
	before = strings.ReplaceAll(before, " or ", "_") // "create or update" is no sign of an update.
	return !mayBeNew || knownBefore().MatchString(before) || knownAfter().MatchString(after)
}
