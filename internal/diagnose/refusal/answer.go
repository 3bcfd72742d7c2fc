package refusal

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// Answer is what the errors of most clients keep of a server's refusal. Any part may be missing.
type Answer struct {
	Status        int // of HTTP
	Code, Message string
}

// Cause reads the error code, then the words, and then the status, since each says less than the one before.
func (a Answer) Cause() Cause {
	code, message := Fold(a.Code), Fold(head(a.Message))
	// "not_found" and "NotFound" are one code.
	code += " " + strings.NewReplacer("_", "", "-", "").Replace(code)
	named, stated := ofCode(code, message), OfStatus(a.Status)
	cause := cmp.Or(named, stated, firstIn(code, statusNames, codeOrder))
	unexplained := named == "" && stated == Invalid
	switch {
	// Servers send a name that is in use as 409, 400 or 422, and no retry mends it.
	case (cause == Conflict || unexplained) && (holds(code, "*exists") || holds(message, saysExists...)):
		return AlreadyExists
	// A token endpoint answers 400 to credentials that it refuses. OAuth's libraries name only the step.
	case unexplained && (refusesSignIn(code+" "+message) || holds(message, "cannot fetch token", "oauth2:")):
		return Unauthorized
	// Only the API server's 410 passes with a retry.
	case named == "" && a.Status == http.StatusGone:
		return NotFound
	}
	return cause
}

// ofCode looks for error codes in code alone, because a message also holds names that users chose.
func ofCode(code, message string) Cause {
	for _, cause := range codeOrder {
		readsPhrases := slices.Contains(Refusals, cause)
		for _, pattern := range patterns[cause] {
			where := code
			if readsPhrases && strings.Contains(pattern, " ") {
				where = message
			}
			if holds(where, pattern) {
				return cause
			}
		}
	}
	return ""
}

// sqlStates holds the states of the SQL standard, ODBC and PostgreSQL: whole, or by their class of two characters.
var sqlStates = map[string]Cause{
	"08": Unreachable, "08004": ServerError, // the server rejected the connection
	"0A": Invalid, "21": Invalid, "22": Invalid, "23": Invalid, "2B": Invalid, "42": Invalid, "44": Invalid,
	"54": Invalid, "55": Invalid,
	"28": Unauthorized, "42501": Forbidden,
	"3D": NotFound, "3F": NotFound, "42703": NotFound, "42704": NotFound, "42883": NotFound, "42P01": NotFound,
	"42S02": NotFound, "42S22": NotFound,
	"23505": AlreadyExists, "42701": AlreadyExists, "42710": AlreadyExists, "42723": AlreadyExists,
	"42P04": AlreadyExists, "42P06": AlreadyExists,
	"42P07": AlreadyExists, "42S01": AlreadyExists, "42S11": AlreadyExists, "42S21": AlreadyExists,
	"40":    Conflict,                                                      // the transaction lost a race
	"55P03": Timeout, "57014": Timeout, "HYT00": Timeout, "HYT01": Timeout, // of a lock, a statement or a connection
	"53": ServerError, "57": ServerError, "58": ServerError, "XX": ServerError,
	"25006": ServerError, // a server that only reads
}

// sqlWords tell apart what MySQL files under a state that says only "some error".
var sqlWords = table{
	Forbidden:     {"access denied", "command denied"},
	AlreadyExists: {"duplicate entry", "database exists", "already exists"},
	NotFound:      {"unknown database", "doesn't exist"},
	Timeout:       {"timeout exceeded"},
}

// OfSQL returns the cause that a database gives by its SQLSTATE.
func OfSQL(state, message string) Cause {
	const length = 5
	if len(state) != length {
		return ""
	}
	cause := cmp.Or(sqlStates[state], sqlStates[state[:2]])
	if state == "23000" || state == "42000" || state == "HY000" {
		return cmp.Or(firstIn(Fold(head(message)), sqlWords, codeOrder), cause)
	}
	return cause
}
