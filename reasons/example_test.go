package reasons_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/condkit/condkit/reasons"
)

func ExampleReason_Errorf() {
	err := reasons.InvalidSpec.Errorf("spec.size is %d; the most is 5", 7)
	fmt.Println(reasons.Of(err), "-", err)
	// Output: InvalidSpec - spec.size is 7; the most is 5
}

func ExampleReason_Wrap() {
	_, err := time.ParseDuration("soon")
	err = reasons.InvalidSpec.Wrap(err)
	fmt.Println(reasons.Of(err), "-", err)
	fmt.Println(reasons.InvalidSpec.Wrap(nil))
	// Output:
	// InvalidSpec - time: invalid duration "soon"
	// <nil>
}

func ExampleOf() {
	slow := fmt.Errorf("asking the vault: %w", context.DeadlineExceeded)
	fmt.Println(reasons.Of(slow))
	fmt.Println(reasons.Of(errors.Join(reasons.Pending.Errorf("volume is attaching"), slow)))
	fmt.Println(reasons.Of(errors.New("boom")), reasons.Of(nil))
	// Output:
	// Timeout
	// Timeout
	// ReconcileError AsExpected
}

func ExampleVocabulary_With() {
	const Restoring reasons.Reason = "Restoring"
	vocabulary := reasons.Vocabulary{}.With(reasons.Entry{
		Reason:  Restoring,
		Class:   reasons.Waiting,
		Meaning: "A backup is being restored.",
		Action:  "Wait.",
	})

	entry, _ := vocabulary.Lookup(Restoring)
	fmt.Println(entry.Class)
	for row := range strings.Lines(vocabulary.Markdown()) {
		if strings.Contains(row, "Restoring") {
			fmt.Print(row)
		}
	}
	// Output:
	// Waiting
	// | `Restoring` | Waiting | A backup is being restored. | Wait. |
}

func ExampleVocabulary_Entries() {
	for _, e := range (reasons.Vocabulary{}).Entries() {
		if e.Class.Severity() > reasons.Failing.Severity() {
			fmt.Println(e.Reason, e.Class)
		}
	}
	// Output:
	// BackoffLimitExceeded Terminal
	// InvalidSpec Terminal
	// JobFailed Terminal
	// TerminalError Terminal
}

func ExampleRetryAfter() {
	err := reasons.RetryAfter(reasons.Throttled.Errorf("the hourly quota is used up"), 20*time.Minute)
	fmt.Println(reasons.Of(err), err)
	fmt.Println(reasons.RetryAfter(nil, time.Minute))
	// Output:
	// Throttled the hourly quota is used up
	// <nil>
}
