package refusal

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// This file reads what is left of a server's answer in an error that was flattened to text.

var (
	// errorStatus leaves out 443, which is a port.
	errorStatus = regexp.MustCompile(`\b(?:4[0-35-9]|5\d)\d\b`)
	// statusLabel matches the words that make a number an HTTP status.
	statusLabel = regexp.MustCompile(`(?:status(?:[ _-]?code)?|response(?: code)?|http(?:/[\d.]+| ?code| error)?|googleapi: error` +
		`|(?:status|response|http)\b.*\b[23]\d\d\b.*\b(?:got|received)|(?:get|post|put|patch|delete) https?://\S+: )(?: of| was)?[ :=(\['"\\]*$`)
	// looseLabel matches words that also come before other numbers, such as counts and other protocols' codes.
	looseLabel = regexp.MustCompile(`\b(?:code|error|returned|(?:responded|replied|answered|failed)(?: with)?)[ :=(\['"\\]*$`)
	// wrongLabel matches a status that was only wished for, and that of a process.
	wrongLabel = regexp.MustCompile(`\b(?:expected|want|wanted|exit|exited with) (?:http )?(?:response |status ?)?(?:code)?[ :=]*$`)
	// unit matches a word after a number, which makes it a count.
	unit = regexp.MustCompile(`^ [a-z]`)
	// errorCode matches words in camel case or with underscores, which the names of objects are not.
	errorCode = regexp.MustCompile(`\w*(?:[a-z][A-Z]|_|[A-Z]\d)\w*`)
)

// StatusIn returns the worst HTTP error status that a folded text quotes, after a label or before its name, or 0.
func StatusIn(folded string) (worst int) {
	const mostTried, reach = 32, 512
	for _, at := range errorStatus.FindAllStringIndex(folded, mostTried) {
		before, after := folded[max(0, at[0]-reach):at[0]], folded[at[1]:]
		status, _ := strconv.Atoi(folded[at[0]:at[1]]) // three digits
		name := Fold(http.StatusText(status))
		from, to := Find(strings.TrimLeft(after, " (:-"), name)
		isNamed := from == 0 && to > 0
		isLabelled := statusLabel.MatchString(before) ||
			name != "" && !unit.MatchString(after) && looseLabel.MatchString(before)
		if (isNamed || isLabelled) && !wrongLabel.MatchString(before) && gravity(status) > gravity(worst) {
			worst = status
		}
	}
	return worst
}

// gravity ranks a server's failure above a refusal of the caller, that above one of the request, and a conflict last.
func gravity(status int) int {
	switch cause := OfStatus(status); {
	case cause == "":
		return 0
	case cause == Conflict:
		return 1
	case cause.AboutRequest():
		return 2
	case status < http.StatusInternalServerError:
		return 3
	}
	return 4
}

// OfQuotedStatus returns the cause that an error would have had with its type, if its text quotes an HTTP status.
// But a conflict is a wait, which would hide a lasting failure, so only the API server's words for a lost race give one.
func OfQuotedStatus(message string) Cause {
	message = head(message)
	status := StatusIn(Fold(message))
	if status == 0 {
		return ""
	}
	cause := Answer{status, strings.Join(errorCode.FindAllString(message, -1), " "), message}.Cause()
	switch {
	case cause != Conflict, status == http.StatusConflict && holds(message, kubernetes[Conflict]...):
		return cause
	case status >= http.StatusInternalServerError:
		return OfStatus(status)
	}
	return ""
}

const credentials = `(?:credentials?|(?:api|access)[ _-]?(?:key|token)|(?:bearer|auth\w*) token` +
	`|client secret|user(?: ?name)?(?: or | and |/|-)password)`

// signInRefused matches the common words for a refused sign-in, and OAuth 2.0's codes beyond those
// in the clouds' tables.
var signInRefused = regexp.MustCompile(`\b(?:unauthori[sz]ed(?:$|[:.,)"]| \()|unauthenticated|not authenticated` +
	`|must be logged in|provide credentials|refresh request failed` +
	`|auth(?:entication)? ?(?:has )?(?:failed|failure|required|error|denied|rejected)` +
	`|(?:invalid|incorrect|wrong|bad|expired|revoked) (?:or \w+ |login )?` + credentials +
	`(?:$|[^ \w]| (?:for|or|pair|provided|supplied)\b)|` + credentials +
	` (?:is |are |was |were |has |have )?(?:invalid|incorrect|expired|revoked|rejected|not (?:accepted|allowed))` +
	`|(?:incorrect|wrong) password|password is (?:incorrect|wrong)` +
	`|access denied for user .*using password|permission denied \((?:publickey|password)` +
	`|(?:unauthorized_client|invalid_token|expired_token|invalid_scope)\b` +
	// These name only the step that failed, so they count where no cause follows.
	`|(?:(?:log ?in|logon|sign[ -]?in) (?:failed|denied|refused)` +
	`|(?:failed to|unable to|could not|cannot) authenticate)(?:[^:]|:\S)*$)`)

// refusesSignIn reports whether a folded text says that a server did not accept the credentials.
func refusesSignIn(folded string) bool {
	// A cipher's "message authentication" is no sign-in.
	folded = strings.ReplaceAll(folded, "message authentication", "")
	return signInRefused.MatchString(folded) || holds(folded, patterns[Unauthorized]...)
}
