package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/mitchellh/go-wordwrap"
	"golang.org/x/term"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/condkit/condkit/conditions/lint"
)

// maxLines is how much of a message is printed without -v.
const maxLines = 8

const red, green, yellow, magenta = "31", "32", "33", "35"

var colours = map[string]string{
	string(lint.Failing): red, string(lint.Waiting): yellow, string(lint.Unknown): magenta, string(lint.Healthy): green,
	string(lint.Error): red, string(lint.Warning): yellow,
}

func printJSON(w io.Writer, reports []report) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	// Programs expect every object of a file that they name to be listed.
	listed, counted := countApart(reports, func(r report) bool { return r.statusless && r.walked })
	return encoder.Encode(struct {
		Objects       []report       `json:"objects"`
		WithoutStatus map[string]int `json:"withoutStatus,omitempty"`
	}{listed, counted})
}

// countApart counts the reports that match, by kind, and returns the others.
func countApart(reports []report, match func(report) bool) (listed []report, counted map[string]int) {
	listed, counted = []report{}, map[string]int{}
	for _, r := range reports {
		if match(r) {
			counted[r.Kind]++
		} else {
			listed = append(listed, r)
		}
	}
	return listed, counted
}

type printer struct {
	settings
	out    *bufio.Writer
	width  int
	colour bool
}

func newPrinter(w io.Writer, s settings) printer {
	p := printer{settings: s, out: bufio.NewWriter(w), width: 80}
	if fd, ok := terminal(w); ok {
		p.colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		if width, _, err := term.GetSize(fd); err == nil && width > 0 {
			p.width = width
		}
	} else if width, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && width > 0 {
		p.width = width
	}
	return p
}

func (p printer) print(reports []report) error {
	reports, counted := countApart(reports, func(r report) bool { return r.statusless })
	healths, levels := map[lint.Health]int{}, map[lint.Level]int{}
	for _, r := range reports {
		healths[r.Health]++
		p.labelled("", string(r.Health), title(r))
		detailed := len(r.Causes) > 0
		for _, c := range r.Causes {
			p.cause(c)
		}
		if r.Health == lint.Unknown && r.worst().Action == "" {
			p.lines("  ", "No condition says whether it is healthy.", 0)
		}
		fixed := map[lint.RuleID]bool{}
		for _, f := range r.Findings {
			levels[f.Level]++
			if f.Level == lint.Note && !p.verbose {
				continue
			}
			detailed = true
			p.labelled("  ", string(f.Level), fmt.Sprintf("%s at %s: %s", f.Rule, f.Path, f.Message))
			if !fixed[f.Rule] {
				fixed[f.Rule] = true
				p.lines("    ", "Fix: "+f.Fix, 0)
			}
		}
		if detailed {
			fmt.Fprintln(p.out)
		}
	}
	p.lines("", fmt.Sprintf("%s: %d failing, %d waiting, %d unknown, %d healthy.",
		count(len(reports), "object"), healths[lint.Failing], healths[lint.Waiting], healths[lint.Unknown],
		healths[lint.Healthy]), 0)
	if len(counted) > 0 {
		var kinds []string
		for _, kind := range slices.Sorted(maps.Keys(counted)) {
			kinds = append(kinds, fmt.Sprintf("%s (%d)", kind, counted[kind]))
		}
		p.lines("", "Not listed, because they have no status: "+strings.Join(kinds, ", ")+".", 0)
	}
	if len(levels) > 0 {
		notes := count(levels[lint.Note], "note")
		if levels[lint.Note] > 0 && !p.verbose {
			notes += " (shown with -v)"
		}
		p.lines("", fmt.Sprintf("Lint: %s, %s, %s.", count(levels[lint.Error], "error"),
			count(levels[lint.Warning], "warning"), notes), 0)
	}
	return p.out.Flush()
}

func title(r report) string {
	return strings.TrimSpace(r.Kind + " " + strings.TrimPrefix(r.Namespace+"/"+cmp.Or(r.Name, "(no name)"), "/"))
}

func (p printer) cause(c lint.Cause) {
	head := string(c.Reason)
	if c.Type != "" {
		head = c.Type + "=" + cmp.Or(string(c.Status), "?")
		if c.Reason != "" {
			head += " (" + string(c.Reason) + ")"
		}
		if owner, _, nested := strings.Cut(strings.TrimPrefix(c.Path, "status."), ".conditions"); nested {
			head += " in " + owner
		}
	}
	if c.Health == lint.Healthy {
		head = "Worth knowing: " + head
	}
	if !c.Since.IsZero() {
		head += " since " + c.Since.Format(time.RFC3339)
		if age := p.lint.Now.Sub(c.Since); age >= 0 {
			head += " (" + duration.HumanDuration(age) + ")"
		}
	}
	p.lines("  ", head, 0)
	p.lines("    ", c.Message, maxLines)
	p.lines("    ", "To do: "+c.Action, 0)
}

// lines prints s wrapped and indented, and without -v no more than limit lines of it.
func (p printer) lines(indent, s string, limit int) {
	lines := wrap(s, p.width-len(indent))
	if limit > 0 && len(lines) > limit+1 && !p.verbose {
		lines = append(lines[:limit], fmt.Sprintf("(%d more lines with -v)", len(lines)-limit))
	}
	for _, line := range lines {
		fmt.Fprintln(p.out, indent+line)
	}
}

// labelled prints s after a coloured label.
func (p printer) labelled(indent, label, s string) {
	for i, line := range wrap(label+" "+s, p.width-len(indent)-2) {
		if code := colours[label]; i == 0 && p.colour && code != "" {
			line = strings.Replace(line, label, "\x1b[1;"+code+"m"+label+"\x1b[0m", 1)
		} else if i > 0 {
			line = "  " + line
		}
		fmt.Fprintln(p.out, indent+line)
	}
}

// wrap breaks s between words into harmless lines. A word that is wider than the limit, such as a URL, stays whole.
func wrap(s string, limit int) (lines []string) {
	for paragraph := range strings.Lines(s) {
		words := sanitize(strings.Join(strings.Fields(paragraph), " "))
		if words != "" {
			lines = append(lines, strings.Split(wordwrap.WrapString(words, uint(max(limit, 10))), "\n")...)
		}
	}
	return lines
}

// sanitize replaces whatever could steer a terminal or reorder the text on it.
func sanitize(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
