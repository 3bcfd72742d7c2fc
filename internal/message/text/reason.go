package text

import (
	"strings"

	"github.com/condkit/condkit/internal/message/scan"
)

// MaxReason is the API's limit on a condition's reason, in bytes.
const MaxReason = 1024

// ValidReason reports whether the API accepts r as a condition's reason.
func ValidReason(r string) bool {
	if r == "" || len(r) > MaxReason || !scan.IsLetter(r[0]) || r[len(r)-1] == ',' || r[len(r)-1] == ':' {
		return false
	}
	for _, c := range []byte(r) {
		if !scan.IsAlnum(c) && c != '_' && c != ',' && c != ':' {
			return false
		}
	}
	return true
}

// Reason returns r if it is legal, and else its words in CamelCase: "disk is
// full" becomes DiskIsFull. It returns "" when r holds no ASCII letter or digit.
func Reason(r string) string {
	if ValidReason(r) {
		return r
	}
	var b strings.Builder
	wordStart := true
	for _, c := range []byte(r) {
		if b.Len() == MaxReason {
			break
		}
		if !scan.IsAlnum(c) {
			wordStart = true
			continue
		}
		if b.Len() == 0 && scan.IsDigit(c) {
			b.WriteString("Reason")
		}
		if wordStart && scan.IsLetter(c) {
			c &^= 0x20
		}
		b.WriteByte(c)
		wordStart = false
	}
	return b.String()
}
