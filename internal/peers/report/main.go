// Command report turns the benchmark output of bench.sh into the tables of docs/performance.md.
//
//	report RESULTS [PAGE]
//
// It prints the tables. Given a page, it also replaces each one there,
// between the lines <!-- name --> and <!-- end -->.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "report:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) < 1 || len(args) > 2 {
		return errors.New("usage: report RESULTS [PAGE]")
	}
	output, err := os.ReadFile(args[0])
	if err != nil {
		return err
	}
	r := parse(string(output))
	if len(r.names) == 0 {
		return fmt.Errorf("%s holds no benchmark results", args[0])
	}
	for _, s := range sections {
		fmt.Printf("## %s\n\n%s\n", s.name, s.table(r))
	}
	if len(args) == 1 {
		return nil
	}
	page, err := os.ReadFile(args[1])
	if err != nil {
		return err
	}
	filled, err := fill(string(page), r)
	if err != nil {
		return fmt.Errorf("%s: %w", args[1], err)
	}
	return os.WriteFile(args[1], []byte(filled), 0o600)
}

func fill(page string, r results) (string, error) {
	const end = "<!-- end -->\n"
	for _, s := range sections {
		start := "<!-- " + s.name + " -->\n"
		before, rest, _ := strings.Cut(page, start)
		old, after, found := strings.Cut(rest, end)
		if !found || strings.Contains(old, "<!--") {
			return "", fmt.Errorf("no place for the table %q: it goes between %q and %q", s.name, start, end)
		}
		page = before + start + "\n" + s.table(r).String() + "\n" + end + after
	}
	return page, nil
}
