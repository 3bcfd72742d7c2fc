package placement

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/condkit/condkit/internal/text"
)

var (
	opening = regexp.MustCompile(`^0/(\d{1,9}) nodes are available: `)
	// Only a comma before a count separates causes: "had taint {k: v}, that the pod..." is one.
	counted = regexp.MustCompile(`(?:^|, )(\d{1,9}) `)
)

// wordings maps what each release of the scheduler says of a node to its cause.
var wordings = []struct {
	prefix string
	cause  cause
}{
	{"were unschedulable", cordoned},
	{"were not ready", notReady},
	{"had taint", tainted},
	{"had untolerated taint", tainted},
	{"didn't match node selector", mismatched},
	{"didn't match Pod's node affinity", mismatched},
	{"didn't satisfy plugin(s) [NodeAffinity]", mismatched},
	{"didn't have free ports", portsTaken},
}

// parseVerdict reads a message of the form "0/5 nodes are available: 2 ..., 3 ...".
func parseVerdict(message string) (v verdict, ok bool) {
	message = text.OneLine(text.Message(message))
	head := opening.FindStringSubmatch(message)
	if head == nil {
		return verdict{}, false
	}
	v.nodes, _ = strconv.Atoi(head[1]) // at most nine digits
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

func (v *verdict) addWording(wording string, nodes int) {
	if wording == "" {
		return
	}
	for _, w := range wordings {
		rest, ok := strings.CutPrefix(strings.TrimPrefix(wording, "node(s) "), w.prefix)
		if !ok {
			continue
		}
		if _, taint, named := strings.Cut(rest, "{"); named && w.cause == tainted {
			key, _, _ := strings.Cut(taint, ":")
			v.add(causeOfTaint(key), nodes, key)
		} else {
			v.add(w.cause, nodes, "")
		}
		return
	}
	v.add(cause(quote(wording)), nodes, "")
}
