// Explain reads kubectl's output and says what is wrong, why, since when and
// what to do, worst cause first.
//
//	kubectl get co -o yaml | go run ./examples/explain
//
// It takes what people paste: many documents, Lists, arrays, watch events, objects with no kind or a bare list of
// conditions, in UTF-8 or UTF-16 with a byte order mark, and inside a Markdown fence. An odd shape, such as a boolean
// status, is a finding and hides nothing else. YAML aliases may expand to four times the input plus 1 MiB.
// docs/lint.md has its flags, exit codes and JSON output.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/term"

	"github.com/condkit/condkit/conditions/lint"
)

const (
	exitRead       = 0
	exitFindings   = 1
	exitUnreadable = 2
)

const usage = `Usage: explain [flags] [file or directory ...]

Reads Kubernetes objects as YAML or JSON, or a health endpoint's answer, from
files, directories or standard input (-), and says what is wrong with them.
Exit status: 0 read, 1 an error-level finding under -strict, 2 not readable.

`

type settings struct {
	lint            lint.Options
	json            bool
	strict, verbose bool
	files           []string
}

func main() {
	os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	s, err := parseFlags(args, stderr)
	if errors.Is(err, flag.ErrHelp) {
		return exitRead
	} else if err != nil {
		return exitUnreadable
	}
	code := exitRead
	fail := func(err error) {
		if err != nil {
			fmt.Fprintln(stderr, "explain:", sanitize(err.Error()))
			code = exitUnreadable
		}
	}
	var inputs []input
	for _, name := range s.files {
		inputs = append(inputs, readPath(name, stdin, fail)...)
	}
	reports := diagnose(distinct(inputs), s.lint, fail)
	if code == exitUnreadable && len(reports) == 0 {
		return code
	}
	if s.json {
		fail(printJSON(stdout, reports))
	} else {
		fail(newPrinter(stdout, s).print(reports))
	}
	if code == exitRead && s.strict && slices.ContainsFunc(reports, report.hasError) {
		return exitFindings
	}
	return code
}

// parseFlags reports its errors to stderr. As with kubectl, flags may follow file names.
func parseFlags(args []string, stderr io.Writer) (settings, error) {
	s := settings{lint: lint.Options{Now: time.Now()}}
	flags := flag.NewFlagSet("explain", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprint(stderr, usage)
		flags.PrintDefaults()
	}
	flags.BoolVar(&s.strict, "strict", false, "exit 1 if there is an error-level finding")
	flags.BoolVar(&s.verbose, "v", false, "print notes, and long messages whole")
	flags.Func("o", "output `format`: text (default) or json", func(v string) error {
		s.json = v == "json"
		if !s.json && v != "text" {
			return errors.New("want text or json")
		}
		return nil
	})
	flags.Func("now", "judge as of this `time`, such as 2025-03-01T10:00:00Z", func(v string) (err error) {
		s.lint.Now, err = time.Parse(time.RFC3339, v)
		if err != nil {
			return errors.New("want a time such as 2025-03-01T10:00:00Z")
		}
		return nil
	})
	flags.Func("profile", "lint `profile`: metav1, openshift, kstatus or loose (default: by kind)", func(v string) error {
		s.lint.Profile = lint.Profile(v)
		_, err := lint.Check([]any{}, s.lint)
		return err
	})
	for {
		if err := flags.Parse(args); err != nil {
			return s, err
		}
		if flags.NArg() == 0 {
			break
		}
		s.files, args = append(s.files, flags.Arg(0)), flags.Args()[1:]
	}
	if s.files == nil {
		s.files = []string{"-"}
	}
	return s, nil
}

func terminal(stream any) (fd int, ok bool) {
	f, ok := stream.(*os.File)
	if !ok {
		return 0, false
	}
	return int(f.Fd()), term.IsTerminal(int(f.Fd()))
}
