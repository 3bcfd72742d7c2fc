package text

import "strings"

// match returns the end of shape at s[i], or 0. In a shape 9 is a digit, a is a letter, and _ is a digit or a space.
func match(s string, i int, shape string) int {
	for k := range len(shape) {
		c, want := at(s, i+k), shape[k]
		if c != want && (want != '9' || !isDigit(c)) && (want != 'a' || !isLetter(c)) && (want != '_' || c != ' ' && !isDigit(c)) {
			return 0
		}
	}
	return i + len(shape)
}

// optional returns the end of the first shape that matches at i, or i.
func optional(s string, i int, shapes ...string) int {
	for _, shape := range shapes {
		if end := match(s, i, shape); end > 0 {
			return end
		}
	}
	return i
}

// clockTime returns the end of a time of day at i, with the date and zone around it.
func clockTime(s string, i int) int {
	if end := match(s, i, "99999999T999999Z"); end > 0 {
		return end
	}
	start := optional(s, i, "9999-99-99T", "9999-99-99 ", "9999/99/99 ", "aaa, 99 aaa 9999 ", "aaa aaa _9 ", "a9999 ")
	end := match(s, start, "99:99:99")
	// MAC and IPv6 addresses have more groups.
	if end == 0 || at(s, i-1) == ':' && start == i || isDigit(at(s, end)) || at(s, end) == ':' && isAlnum(at(s, end+1)) {
		return 0
	}
	end = fraction(s, end)
	end = optional(s, end, "Z", "+99:99", "-99:99", "+9999", "-9999", " +9999", " -9999")
	end = optional(s, end, " UTC", " GMT")
	if monotonic := match(s, end, " m=+"); monotonic > 0 {
		end = fraction(s, skip(s, monotonic, isDigit))
	}
	return end
}

// fixedTime reports whether the text before a time makes it part of a name, or the end of something's validity.
func fixedTime(before string) bool {
	if last := at(before, len(before)-1); (last == '-' || last == '_') && isLetter(at(before, len(before)-2)) {
		return true
	}
	before = strings.TrimRight(before, ` :="`)
	return endsInKey(before, "validuntil", "expires", "expiresat", "expireson", "expiry", "notafter")
}

func fraction(s string, i int) int {
	if at(s, i) == '.' && isDigit(at(s, i+1)) {
		return skip(s, i+1, isDigit)
	}
	return i
}

// age returns the end of an elapsed time at i: "5m3s", "2d4h", "1.5s", "3 minutes".
func age(s string, i int) int {
	if strings.IndexByte("-_./", at(s, i-1)) >= 0 {
		return 0 // part of a name or a version
	}
	end, parts := i, 0
	for next := durationPart(s, end); next > 0; next = durationPart(s, end) {
		end, parts = next, parts+1
		if at(s, end) == ' ' && durationPart(s, end+1) > 0 {
			end++
		}
	}
	if parts == 0 || isWord(at(s, end)) || hasPrefixFold(s[end:], " cpu") || hasPrefixFold(s[end:], " of cpu") {
		return 0
	}
	wordEnd := skipBack(s, i, func(c byte) bool { return !isAlnum(c) })
	before := s[skipBack(s, wordEnd, isAlnum):wordEnd]
	switch {
	case oneOfFold(before, "for", "after", "in", "since", "took", "age", "elapsed", "waited", "waiting", "last", "over"),
		optional(s, end, " ago", " elapsed", " old") > end:
		return end
	case parts == 1 && s[end-1] == 'm': // "500m" is as likely to be CPU
		return 0
	case endsInKey(before, "timeout", "interval", "period", "limit", "ttl", "deadline"),
		oneOfFold(before, "be", "to", "max", "min", "maximum", "minimum", "most", "least", "every", "value", "got"):
		return 0 // a setting, which changes only when someone changes it
	}
	return end
}

// durationPart returns the end of one number with its unit of time, or 0.
func durationPart(s string, i int) int {
	number := skip(s, i, isDigit)
	if number == i {
		return 0
	}
	number = fraction(s, number)
	if end := match(s, number, "µs"); end > 0 {
		return end
	}
	start := optional(s, number, " ")
	end := skip(s, start, isLetter)
	switch unit := s[start:end]; unit {
	case "ns", "us", "ms", "s", "m", "h", "d", "y":
		if start == number || unit == "ms" {
			return end
		}
	default:
		if oneOfFold(strings.TrimSuffix(unit, "s"), "millisecond", "second", "sec", "minute", "min", "hour", "day", "week") {
			return end
		}
	}
	return 0
}
