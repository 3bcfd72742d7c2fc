package scheduler

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/condkit/condkit/internal/message/redact"
	"github.com/condkit/condkit/internal/message/text"
)

var (
	opening = regexp.MustCompile(`^0/(\d{1,9}) nodes are available: `)
	// Only a comma before a count separates causes: "had taint {k: v}, that the pod..." is one.
	counted = regexp.MustCompile(`(?:^|, )(\d{1,9}) `)
)

// wordings maps what each release of the scheduler says of a node to its cause.
var wordings = []struct {
	prefix string
	cause  Cause
}{
	{"were unschedulable", Cordoned},
	{"were not ready", NotReady},
	{"had taint", Tainted},
	{"had untolerated taint", Tainted},
	{"didn't match node selector", Mismatched},
	{"didn't match Pod's node affinity", Mismatched},
	{"didn't satisfy plugin(s) [NodeAffinity]", Mismatched},
	{"didn't have free ports", portsTaken},
}

// parseVerdict reads a message of the form "0/5 nodes are available: 2 ..., 3 ...".
func parseVerdict(message string) (v Verdict, ok bool) {
	message = text.OneLine(redact.Message(message))
	head := opening.FindStringSubmatch(message)
	if head == nil {
		return Verdict{}, false
	}
	v.Nodes, _ = strconv.Atoi(head[1]) // at most nine digits
	list := withoutRemedies(message[len(head[0]):])

	count, from := 0, 0 // a cause that holds for all nodes has no count
	for _, m := range counted.FindAllStringSubmatchIndex(list, -1) {
		v.addWording(list[from:m[0]], count)
		count, _ = strconv.Atoi(list[m[2]:m[3]])
		from = m[1]
	}
	v.addWording(list[from:], count)
	return v, len(v.counts) > 0
}

// withoutRemedies drops the last sentence, in which preemption and its like say why they cannot help.
func withoutRemedies(list string) string {
	if before, _, ok := strings.Cut(list, " preemption: "); ok {
		list = before
		if end := strings.LastIndex(before+" ", ". "); end >= 0 {
			list = before[:end]
		}
	}
	return strings.TrimRight(list, ". ")
}

func (v *Verdict) addWording(wording string, nodes int) {
	if wording == "" {
		return
	}
	for _, w := range wordings {
		rest, ok := strings.CutPrefix(strings.TrimPrefix(wording, "node(s) "), w.prefix)
		if !ok {
			continue
		}
		if _, taint, named := strings.Cut(rest, "{"); named && w.cause == Tainted {
			key, _, _ := strings.Cut(taint, ":")
			v.Add(CauseOfTaint(key), nodes, key)
		} else {
			v.Add(w.cause, nodes, "")
		}
		return
	}
	v.Add(Cause(quote(wording)), nodes, "")
}
