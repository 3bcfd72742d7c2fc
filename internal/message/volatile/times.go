package volatile

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/condkit/condkit/internal/message/scan"
)

// tolerances say how far apart two times of each kind may be and still be no change.
var tolerances = map[string]time.Duration{ClockTime: time.Hour, expiry: time.Hour, Age: 10 * time.Minute}

const (
	seconds = `:\d\d(?:\.\d+|,\d{3}\b)?`
	zone    = `(?: ?[AP]M)?(?:Z|[+-]\d\d:?\d\d| [+-]\d{4})?(?: (?:UTC|GMT|[A-Z]{1,2}[SDE]T)\b)?(?: m=[+-][\d.]*\d)?`
	month   = `(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)`
	weekday = `(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)`

	number    = `\d+(?:\.\d+)?`
	shortSpan = number + `(?:ns|us|µs|ms|[smhdy])`
	longSpan  = number + `['"]? ?(?:ms|(?:millisecond|second|sec|minute|min|hour|hr|day|week)(?:\(s\)|s)?)`
)

// timeRules find clock times and durations.
var timeRules = []scan.Rule{
	{
		Name: "date and time", Kind: ClockTime,
		Cues:    []string{"0000-00-00", "0000/00/00", "00000000T0", "00/00/0000"},
		Where:   outsideName,
		Pattern: `((?:\d{4}[-/]\d\d[-/]\d\d[T ]|\d\d/\d\d/\d{4} )\d\d?:\d\d(?:` + seconds + `)?` + zone + `|\d{8}T\d{6}Z)`,
	},
	{
		Name: "time with the month's name", Kind: ClockTime,
		Cues:  strings.Split("Mon,|Tue,|Wed,|Thu,|Fri,|Sat,|Sun,|Mon |Tue |Wed |Thu |Fri |Sat |Sun |Jan |Feb |Mar |Apr |May |Jun |Jul |Aug |Sep |Oct |Nov |Dec ", "|"),
		Where: outsideName,
		Pattern: `(` + weekday + `, \d\d ` + month + ` \d{4} \d\d:\d\d` + seconds + zone +
			`|(?:` + weekday + ` )?` + month + ` [ \d]?\d \d\d:\d\d` + seconds + zone + `(?: 20\d\d\b)?)`,
	},
	{
		Name: "time in a klog line", Kind: ClockTime,
		Labels:  []string{"I", "W", "E", "F"},
		Cues:    []string{"0000 00:"},
		Pattern: `(\d{4} \d\d:\d\d` + seconds + `)`,
	},
	{
		Name: "time of day", Kind: ClockTime,
		Cues: []string{"0:00"},
		Back: scan.IsDigit,
		Where: func(before, rest string) bool {
			return !scan.Among(scan.Last(before), ":.") && outsideName(before, rest)
		},
		Pattern: `(\d\d?:\d\d(?:` + seconds + `)?` + zone + `)`,
		Accept:  isTimeOfDay,
	},
	{
		Name: "Unix time", Kind: ClockTime,
		Cues:    []string{"0000000000"},
		Back:    scan.IsDigit,
		Where:   outsideName,
		Pattern: `(1[5-9]\d{8}(?:\d{3}){0,3}(?:\.\d+)?)\b`,
		Accept: func(m scan.Match) bool {
			label := scan.LastWord(m.Before)
			return scan.OneOf(label, "at", "ts", "t", "now", "since", "until", "after", "before", "exp", "iat",
				"nbf") || scan.EndsInKey(label, "time", "timestamp", "reset", "expires", "date")
		},
	},
	{
		Name: "duration", Kind: Age,
		Cues:    strings.Split(`0s|0m|0h|0d|0y|0ns|0us|0µs|0week|0 ms|0 sec|0 mi|0 hour|0 hr|0 day|0 week|0' sec|0" sec|0' mi|0" mi`, "|"),
		Back:    func(c byte) bool { return scan.IsDigit(c) || c == '.' },
		Where:   outsideWord,
		Pattern: `(` + longSpan + `(?:(?:,? | and )` + longSpan + `)*|` + shortSpan + `(?: ?` + shortSpan + `)*)(?:\W|$)`,
		Accept:  isElapsed,
	},
	{
		Name: "seconds until a retry", Kind: Age,
		Labels:  []string{"retry-after", "retry after", "retryafter", "retry_after", "retryafterseconds"},
		Cues:    []string{":", "=", " ", `":`},
		Pattern: `[ :="\[]+(\d{1,6}(?:\.\d+)?)(?:[,;)}\]"\n]|\.? [^\da-z]|\.?$)`,
	},
}

// outsideName reports whether a time stands by itself. In "backup-2025-03-01T10:00:00Z" it names a thing.
func outsideName(before, rest string) bool {
	joined := scan.Among(scan.Last(before), "-_") && scan.IsAlnum(scan.At(before, len(before)-2))
	return scan.WordStart(before, rest) && !joined
}

// outsideWord reports whether a number is no part of a name, a path or a version.
func outsideWord(before, rest string) bool {
	return outsideName(before, rest) && !scan.Among(scan.Last(before), "_/")
}

// endsValidity reports whether the text before a time makes it the end of something's validity.
func endsValidity(before string) bool {
	return scan.EndsInKey(scan.TrimEnd(before, ` :="`), "validuntil", "expires", "expiresat", "expireson", "expiry", "notafter")
}

// isTimeOfDay distinguishes a time from a pair of ports, and from the groups of a MAC or IPv6 address.
func isTimeOfDay(m scan.Match) bool {
	if scan.IsAlnum(scan.At(strings.TrimPrefix(m.After, ":"), 0)) {
		return false
	}
	return len(m.Value) > len("00:00") || scan.OneOf(scan.LastWord(m.Before), "at", "since", "until")
}

// isElapsed distinguishes a time that passes from a quantity, and from a setting, which changes
// only when someone changes it.
func isElapsed(m scan.Match) bool {
	if scan.IsWord(scan.At(m.After, 0)) || scan.StartsWith(m.After, " cpu", " of cpu") {
		return false
	}
	word := scan.LastWord(m.Before)
	switch {
	case scan.OneOf(word, "for", "after", "in", "since", "took", "age", "elapsed", "waited", "waiting", "last", "over"),
		scan.StartsWith(m.After, " ago", " elapsed", " old", " left", " remaining"):
		return true
	case scan.Last(m.Value) == 'm' && !scan.Has(m.Value[:len(m.Value)-1], scan.IsLetter): // "500m" is as likely to be CPU
		return false
	}
	isSetting := scan.EndsInKey(word, "timeout", "interval", "period", "limit", "ttl", "deadline") ||
		scan.OneOf(word, "be", "to", "max", "min", "maximum", "minimum", "most", "least", "every", "value", "got")
	_, fraction, _ := strings.Cut(m.Value, ".")
	return !isSetting || scan.Skip(fraction, 0, scan.IsDigit) > 1
}

// A reading is a time or a duration as a number. A time without a date comes round again after its period.
type reading struct{ seconds, period float64 }

// read returns what a volatile part says, if it is a valid time or duration.
func read(kind, value string) (reading, bool) {
	switch kind {
	case Age:
		return readDuration(value)
	case ClockTime, expiry:
		return readTime(value)
	}
	return reading{}, false
}

const day = 24 * time.Hour

// units holds each unit of time without a plural's s. A bare number is in seconds, so "s" needs no entry of its own.
var units = map[string]time.Duration{
	"ns": time.Nanosecond, "us": time.Microsecond, "µs": time.Microsecond, "ms": time.Millisecond,
	"millisecond": time.Millisecond,
	"":            time.Second, "sec": time.Second, "second": time.Second, "m": time.Minute, "min": time.Minute, "minute": time.Minute,
	"h": time.Hour, "hr": time.Hour, "hour": time.Hour, "d": day, "day": day, "week": 7 * day, "y": 365 * day,
}

func readDuration(s string) (sum reading, ok bool) {
	for s != "" {
		end := scan.Skip(s, 0, func(c byte) bool { return scan.IsDigit(c) || c == '.' })
		amount, err := strconv.ParseFloat(s[:end], 64)
		if err != nil {
			return reading{}, false
		}
		next := scan.Skip(s, end, func(c byte) bool { return !scan.IsDigit(c) })
		name := strings.TrimLeft(s[end:next], `'" `)
		name = name[:scan.Skip(name, 0, func(c byte) bool { return !scan.Among(c, " ,(") })]
		unit := cmp.Or(units[name], units[strings.TrimSuffix(name, "s")])
		sum.seconds += amount * unit.Seconds()
		s = s[next:]
	}
	return sum, true
}

// The layouts of a time are any date, then any clock, then any zone.
var (
	dateLayouts = []string{
		"2006-01-02T", "2006-01-02 ", "2006/01/02 ", "2006/01/02T", "01/02/2006 ", "02/01/2006 ", "Mon, 02 Jan 2006 ",
		"Mon Jan _2 ", "Jan _2 ", "0102 ",
	}
	clockLayouts = []string{"15:04:05", "15:04", "3:04:05 PM", "3:04:05PM", "3:04 PM", "3:04PM"}
	zoneLayouts  = []string{
		"", "Z07:00", "Z0700", " -0700", " -0700 MST", " MST", "Z07:00 MST", " 2006", " MST 2006", " -0700 2006",
	}
)

func readTime(s string) (reading, bool) {
	s, _, _ = strings.Cut(s, " m=")
	colon := strings.IndexByte(s, ':')
	if colon < 0 {
		return readDigits(s)
	}
	hour := scan.SkipBack(s, colon, scan.IsDigit)
	dates, period := dateLayouts, 0.0
	if hour == 0 {
		dates, period = []string{""}, day.Seconds()
	}
	for _, date := range dates {
		if _, err := time.Parse(date, s[:hour]); err != nil {
			continue
		}
		for _, clock := range clockLayouts {
			for _, zone := range zoneLayouts {
				if t, err := time.ParseInLocation(date+clock+zone, s, time.UTC); err == nil {
					return reading{float64(t.Unix()), period}, true
				}
			}
		}
	}
	return reading{}, false
}

// readDigits reads a time without separators: ISO 8601's basic form, or Unix time in any unit.
func readDigits(s string) (reading, bool) {
	if t, err := time.Parse("20060102T150405Z", s); err == nil {
		return reading{seconds: float64(t.Unix())}, true
	}
	const digitsOfSeconds = 10
	unix, err := strconv.ParseFloat(scan.Head(s, digitsOfSeconds), 64)
	return reading{seconds: unix}, err == nil
}
