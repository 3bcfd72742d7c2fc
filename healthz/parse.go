package healthz

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/condkit/condkit/internal/message/text"
	"github.com/condkit/condkit/reasons"
)

// MaxBody is the size in bytes of the largest report that is read.
const MaxBody = 1 << 20

const withheld = "reason withheld"

var endpoints = []string{"healthz", "livez", "readyz"}

// Parse reads the answer of a Kubernetes component, a controller-runtime
// manager, etcd or kube-proxy, or any JSON or word that gives a verdict: as it was served, or quoted by kubectl,
// prefixed by a log, cut short or saved on Windows. It also reads the failures that etcd
// and controller-runtime log, the latter at verbosity 1. Where the text repeats a check, a failure wins.
// A list is never healthy if it lacks its closing verdict, or is quoted in a client's error.
//
// The error is only for a reader that fails or holds more than [MaxBody] bytes.
// Whether the text is a report, and a healthy one, is for [Report.Err] to say.
func Parse(r io.Reader) (Report, error) {
	if r == nil {
		return Report{}, nil
	}
	body, err := io.ReadAll(io.LimitReader(r, MaxBody+1))
	if err != nil {
		return Report{}, fmt.Errorf("reading the health report: %w", err)
	}
	if len(body) > MaxBody {
		return Report{}, reasons.HealthReportInvalid.Errorf("the health report is larger than the limit of %d bytes", MaxBody)
	}
	// Text copied from a web page or a chat has no-break spaces.
	whole := strings.TrimSpace(strings.ReplaceAll(text.Clean(decode(body)), "\u00a0", " "))
	marks := strings.Count(whole, "[+]") + strings.Count(whole, "[-]")
	p := parser{index: make(map[string]int, marks), warned: map[string]bool{}}
	p.Checks = slices.Grow(p.Checks, marks)
	p.lines(whole, 0)
	if len(p.Checks) == 0 && p.Outcome == Incomplete {
		message := cmp.Or(p.text, whole)
		p.Report = parseOther(message)
		if p.troubled && p.Outcome == Passed {
			p.text = message
		}
	}
	if p.troubled && p.Outcome == Passed {
		p.Outcome = Incomplete
	}
	return p.Report, nil
}

// decode honours a byte order mark, as PowerShell and Notepad write it.
func decode(body []byte) string {
	var order binary.ByteOrder
	switch {
	case bytes.HasPrefix(body, []byte{0xff, 0xfe}):
		order = binary.LittleEndian
	case bytes.HasPrefix(body, []byte{0xfe, 0xff}):
		order = binary.BigEndian
	default:
		return strings.TrimPrefix(string(body), "\ufeff")
	}
	units := make([]uint16, 0, len(body)/2)
	for i := 2; i+1 < len(body); i += 2 {
		units = append(units, order.Uint16(body[i:]))
	}
	return string(utf16.Decode(units))
}

type parser struct {
	Report
	index  map[string]int // into Checks
	warned map[string]bool
	// troubled is set by any sign of failure, after which no verdict makes the text healthy.
	troubled bool
	// inList is set while the last line was part of a report.
	inList bool
}

func (p *parser) lines(s string, depth int) {
	for line := range strings.Lines(s) {
		line = strings.TrimSpace(line)
		if p.logged(line) {
			p.inList, p.foreign = false, true
			continue
		}
		if inner, refused, ok := unquote(line); ok && depth < maxQuoting {
			p.troubled = p.troubled || refused
			if refused && markAt(inner) < 0 {
				p.text = inner
			}
			p.lines(inner, depth+1)
			continue
		}
		for part := range strings.Lines(unfold.Replace(line)) {
			p.line(strings.TrimSpace(part))
		}
	}
}

func (p *parser) line(line string) {
	if line == "" {
		return
	}
	p.inList = p.check(line) || p.warning(line) || p.verdict(line)
	p.foreign = p.foreign || !p.inList
}

// check reads "[+]name ok", "[+]name excluded: ok" and "[-]name failed: detail".
func (p *parser) check(line string) bool {
	at := markAt(line)
	if at < 0 {
		return false
	}
	if p.Outcome == Passed {
		p.Outcome = Incomplete // another list begins, and needs its own verdict
	}
	p.troubled = p.troubled || strings.Contains(line, "[-]")
	rest := line[at+len("[+]"):]
	if line[at+1] == '-' {
		if name, detail, ok := strings.Cut(rest+":", " failed:"); ok {
			p.add(name, Failed, strings.TrimSpace(strings.TrimSuffix(detail, ":")))
		}
	} else if name, ok := strings.CutSuffix(rest, " ok"); ok {
		if i := strings.LastIndex(name, " excluded"); i >= 0 && strings.HasSuffix(name, ":") {
			p.add(name[:i], Excluded, "")
		} else {
			p.add(name, Passed, "")
		}
	}
	return true
}

func (p *parser) add(name string, outcome Outcome, detail string) {
	name = strings.TrimSpace(name)
	if name == "" {
		return
	}
	if strings.HasPrefix(withheld, detail) { // also where it was cut short
		detail = ""
	}
	i, seen := p.index[name]
	switch {
	case !seen:
		p.index[name] = len(p.Checks)
		p.Checks = append(p.Checks, Result{Name: name, Outcome: outcome, Detail: detail})
	case outcome == Failed:
		p.Checks[i].Outcome = Failed
		p.Checks[i].Detail = cmp.Or(detail, p.Checks[i].Detail)
	}
}

func (p *parser) warning(line string) bool {
	before, warning, ok := strings.Cut(line, "warn: ")
	if !ok || (before != "" || !p.inList) && !strings.HasPrefix(warning, "some health checks") {
		return false
	}
	if !p.warned[warning] {
		p.warned[warning] = true
		p.Warnings = append(p.Warnings, warning)
	}
	return true
}

// verdict reads a closing line. Its words also occur in prose, so it counts
// only after a list of checks or when nothing foreign came before it.
func (p *parser) verdict(line string) bool {
	listed := len(p.Checks) > 0
	if before, after, ok := strings.Cut(line, " check failed"); ok {
		if slices.Contains(endpoints, strings.TrimPrefix(after, ": ")) {
			p.headline(lastWord(before))
		} else if !listed && !slices.Contains(endpoints, lastWord(before)) {
			return false
		}
		p.Outcome = Failed
		return true
	}
	var passed bool
	if before, after, ok := strings.Cut(line, " check passed"); ok {
		ends := after == "" || after[0] == '"' || after[0] == '\\' // the end of a string in a JSON log
		known := slices.Contains(endpoints, lastWord(before))
		passed = listed && ends && (known || p.inList && before == lastWord(before)) ||
			!p.foreign && after == "" && slices.Contains(endpoints, before)
	} else {
		passed = listed && p.inList && strings.EqualFold(line, "ok")
	}
	if passed && p.Outcome != Failed {
		p.Outcome = Passed
	}
	return passed
}

// headline reads the names in a server's log line "etcd,log check failed: readyz".
// Older servers put the endpoint first and the checks last, so "healthz" in front
// may be no check. The list that follows the line names it if it is one.
func (p *parser) headline(names string) {
	if slices.Contains(endpoints, names) {
		return
	}
	for name := range strings.SplitSeq(names, ",") {
		p.add(name, Failed, "")
	}
}

// markAt returns where the first "[+]" or "[-]" is, or -1.
func markAt(s string) int {
	plus, minus := strings.Index(s, "[+]"), strings.Index(s, "[-]")
	if plus < 0 || minus < 0 {
		return max(plus, minus)
	}
	return min(plus, minus)
}

func lastWord(s string) string {
	return s[strings.LastIndexAny(s, " \t\"")+1:]
}
