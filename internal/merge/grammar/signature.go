package grammar

import (
	"strings"
	"time"
)

const reportedBy = "Reported by "

// Signature is the last line of a message. It says which controller has reported a failure, and when.
type Signature struct {
	Controller string
	At         time.Time
}

// String returns the line, or "" for the zero Signature.
func (s Signature) String() string {
	if s.Controller == "" {
		return ""
	}
	return reportedBy + s.Controller + " at " + formatTime(s.At)
}

// CutSignature returns a message without its signature, and that signature if there is one.
func CutSignature(message string) (string, Signature) {
	if !strings.HasSuffix(message, "Z") { // Every pass asks this of every message.
		return message, Signature{}
	}
	before := max(strings.LastIndexByte(message, '\n'), 0)
	line, isSigned := strings.CutPrefix(strings.TrimPrefix(message[before:], "\n"), reportedBy)
	if !isSigned {
		return message, Signature{}
	}
	controller, stamp, _ := strings.Cut(line, " at ")
	at, err := time.Parse(time.RFC3339, stamp)
	// A controller's name has its package in front, so a person's "Reported by Ann at ..." stays text.
	if err != nil || !strings.Contains(controller, ".") {
		return message, Signature{}
	}
	return message[:before], Signature{controller, at}
}

// Unsigned returns a message without its signature.
func Unsigned(message string) string {
	message, _ = CutSignature(message)
	return message
}
