package volatile

import (
	"strings"

	"github.com/condkit/condkit/internal/message/scan"
)

// shortestRun is one digit more than the number of a cloud's account has.
const shortestRun = 13

func isHex(c byte) bool { return scan.IsDigit(c) || scan.Among(c, "abcdefABCDEF") }

// lasting holds the words for things and amounts. Their numbers hold still, so a new one is a change.
var lasting = strings.Fields(`account project tenant org organization subscription user owner group role client app application
	cluster member leader node host machine server instance vm container image volume disk snapshot backup bucket database table
	network subnet vpc zone record address balancer certificate cert key secret object resource name uid
	commit revision rev version tag build release generation digest hash checksum sum sha md etag fingerprint thumbprint serial
	size limit quota capacity requested used available expected want got`)

// namesThing reports whether a long number stands for something that lasts: by its length, its place in a name,
// or the words around it.
func namesThing(m scan.Match) bool {
	const commit, digest = 40, 64
	if len(m.Value) == commit || len(m.Value) == digest {
		return true
	}
	word := scan.LastWord(m.Before)
	if scan.Among(scan.Last(m.Before), "-_./@") {
		return !scan.OneOf(word, "req", "request", "trace", "tx", "txn", "op", "err", "error", "event", "msg")
	}
	if scan.StartsWith(strings.TrimLeft(scan.Head(m.After, 32), `\"')]`), " not found", " was not found",
		" does not exist", " already exists", " byte") {
		return true
	}
	label := labelShape().FindStringSubmatch(scan.Tail(m.Before, scan.MaxWord))
	return label != nil && (scan.OneOf(label[1], lasting...) || scan.OneOf(strings.TrimSuffix(label[1], "s"), lasting...))
}

// labelShape finds the word that labels a number, as in "volumes [", "volume id: ", `"zoneId":"` or "sha256:".
// Other numbers may come first in a list.
var labelShape = scan.Lazy(`([A-Z]?[a-z]+?|[A-Z]+?)\d{0,3}(?:[ _-]?(?:ID|Id)s?|[ _-]ids?)?` +
	`(?:[ :=#(\[\\"']+[0-9a-fA-F]{13,}[\\"']*,?)*[ :=#(\[\\"']*$`)
