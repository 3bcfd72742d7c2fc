package volatile

import (
	"slices"

	"github.com/condkit/condkit/internal/message/scan"
)

// A suffix such as "-k8s2x" does not show whether a name is new on every try. Only the words around it do.
var (
	// perTry matches talk of objects that are made for one try, or of a request that makes one.
	perTry = scan.Lazy(`(?i)pod|job|runs?\b|runner|task|workflow|container|sandbox|replica|attempt|backup|snapshot|restore|te?mp\b|temporary` +
		`|creat|generat|is forbidden|is invalid|denied (?:the )?request|-[` + scan.SuffixAlphabet + `]{8,10}-`)
	// lastingKind matches the kind of a lasting object, up to the suffix of its name.
	// The group is set if the object is only being made.
	lastingKind = scan.Lazy(`(?i)((?:creat\w*|temporary) (?:an? |the |new |\w+: )*)?\b` +
		`(?:namespace|project|tenant|cluster|zone|pool|secret|config ?map|service|service ?account|account|user|role|ingress|route|gateway` +
		`|deployment|statefulset|daemonset|cronjob|(?:persistent ?volume ?)?claim|pvc|(?:storage ?)?class|bucket|database|table|queue|topic|server)` +
		`(?:e?s)?(?:\.[a-z0-9.]+)?[ :=/(\[\\"']+(?:[\w.-]+/)?[\w.-]+$`)
	// refusedCreation matches admission's refusal after a name.
	// A missing permission starts with the user, and is about an object that exists.
	refusedCreation = scan.Lazy(`^\\*" is forbidden: [^U]`)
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
// or gives it a lasting kind.
func namesLastingObject(before, after string) bool {
	lead, _ := scan.CutName(before)
	if scan.At(after, 0) == '/' && scan.Last(lead) != '/' {
		return true // as in "namespace/name", and not in a path
	}
	kind := lastingKind().FindStringSubmatch(scan.Tail(before, scan.MaxWord))
	return kind != nil && kind[1] == "" && !refusedCreation().MatchString(after)
}
