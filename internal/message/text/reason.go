package text

import "strings"

// MaxReason is the API's limit on a condition's reason, in bytes.
const MaxReason = 1024

// ValidReason reports whether the API accepts r as a condition's reason.
func ValidReason(r string) bool {
	if r == "" || len(r) > MaxReason || !isLetter(r[0]) || r[len(r)-1] == ',' || r[len(r)-1] == ':' {
		return false
	}
	for _, c := range []byte(r) {
		if !isAlnum(c) && c != '_' && c != ',' && c != ':' {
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
		if !isAlnum(c) {
			wordStart = true
			continue
		}
		if b.Len() == 0 && isDigit(c) {
			b.WriteString("Reason")
		}
		if wordStart && isLetter(c) {
			c &^= 0x20
		}
		b.WriteByte(c)
		wordStart = false
	}
	return b.String()
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isAlnum(c byte) bool  { return isDigit(c) || isLetter(c) }
