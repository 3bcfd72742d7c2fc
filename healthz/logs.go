package healthz

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	// logField matches a field of a structured log line, whether JSON, logfmt or klog.
	logField = regexp.MustCompile(`(?:^|[\s{,])(?:"(\w+)" ?[:=] ?|(\w+)=)("(?:[^"\\]|\\.)*|[^\s,{}]*)`)
	// etcdFailure matches the start of etcd's failing answer, under any number of layers of quoting.
	etcdFailure = regexp.MustCompile(`\{\\*"health\\*": ?\\*"false`)
	// etcdWarning matches what etcd logs as it decides that /health fails.
	etcdWarning = regexp.MustCompile(`(?:serving /health false|/health error)(?:;| due to) ([^"\\\t]+)`)
)

// logged reads a failure that etcd or controller-runtime has logged in words
// other than its report's. A log line never shows that a server is healthy now.
func (p *parser) logged(line string) bool {
	if !strings.Contains(line, "health") {
		return false
	}
	if strings.HasPrefix(line, `{"log":"`) { // Docker's wrapper
		line = unescape(strings.TrimPrefix(line, `{"log":"`))
	}
	head := line
	if at := markAt(line); at >= 0 {
		head = line[:at] // what follows is a check, which may quote another server
	}
	switch {
	case strings.Contains(head, "healthz check failed") && strings.Contains(head, "checker"):
		fields := logFields(line)
		if fields["checker"] == "" {
			return false
		}
		p.add(fields["checker"], Failed, cmp.Or(fields["error"], fields["err"]))
	case etcdFailure.MatchString(head):
		answer := line[etcdFailure.FindStringIndex(line)[0]:]
		for depth := 0; depth < maxQuoting && strings.HasPrefix(answer, `{\`); depth++ {
			answer = unescape(answer)
		}
		p.text = cmp.Or(logFields(answer)["reason"], p.text)
	case etcdWarning.MatchString(head):
		// The answer that follows such a warning says it better.
		fields := logFields(line)
		warning := etcdWarning.FindStringSubmatch(line)[1] + ": " + cmp.Or(fields["alarm"], fields["error"])
		p.text = cmp.Or(p.text, strings.TrimSuffix(warning, ": "))
	default:
		return false
	}
	p.Outcome = Failed
	return true
}

// logFields returns the fields of a log line. A value that was cut short is kept as far as it goes.
func logFields(line string) map[string]string {
	fields := map[string]string{}
	for _, match := range logField.FindAllStringSubmatch(line, -1) {
		value := match[3]
		if quoted, ok := strings.CutPrefix(value, `"`); ok {
			value = unescape(quoted)
		}
		fields[cmp.Or(match[1], match[2])] = value
	}
	return fields
}
