package grammar_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/condkit/condkit/internal/merge/grammar"
	"github.com/condkit/condkit/internal/merge/timers"
)

var (
	at      = time.Date(2026, 1, 1, 10, 0, 0, 0, time.UTC)
	isInput = func(name string) bool { return name == "A" || name == "B" }
	// parts can be put together into any line of ours.
	parts = []string{"\n", "A: ", "B: ", "down", " (last seen failing)", " (past its deadline; waiting since 2026-01-01T10:00:00Z)",
		"Timers of A: ", "past its deadline", "Recovering from: ", "and 3 more"}
)

func drawText(t *rapid.T) string {
	return strings.Join(rapid.SliceOf(rapid.SampledFrom(parts)).Draw(t, "text"), "")
}

func TestParseReadsWhatWasWrittenWhateverTheCausesSay(t *testing.T) {
	pasts := []timers.Past{
		{},
		{Unhealthy: at, Kept: at, Outage: at, Recovering: at, FirstRecovering: at},
		{Clocks: timers.Clocks{Failing: at, Reason: "Down", Waiting: at, Waited: time.Minute, Overdue: true, Changing: true}},
		{Earlier: [4]timers.Stretch{{From: at, To: at.Add(time.Hour), Bad: time.Minute, Failing: true}, {From: at, To: at, Bad: time.Second}}},
	}
	rapid.Check(t, func(t *rapid.T) {
		causes := []grammar.Cause{{Name: "A", Text: drawText(t)}, {Name: "B", Text: drawText(t), LastSeenFailing: rapid.Bool().Draw(t, "failing")}}
		if rapid.Bool().Draw(t, "overdue") {
			causes[0].WaitingSince = at
		}
		text := grammar.Causes(causes, rapid.IntRange(2, 3).Draw(t, "total"), isInput)
		a, b := rapid.SampledFrom(pasts).Draw(t, "a"), rapid.SampledFrom(pasts).Draw(t, "b")
		m := grammar.Parse(grammar.WithLines(text, grammar.TimerLines([]grammar.Timer{{Name: "A", Past: a}, {Name: "B", Past: b}}), 1<<20), isInput)

		require.Equal(t, text, m.Text)
		require.False(t, m.Recovering)
		require.Equal(t, []timers.Past{a, b}, []timers.Past{m.Timers["A"], m.Timers["B"]})
		require.Len(t, m.Causes, 2)
		for i := range causes {
			m.Causes[i].Text = causes[i].Text
		}
		require.Equal(t, causes, m.Causes)
	})
}

func TestPlainTextHasNoTimers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Parts seldom line up into timers by chance, so the text ends in a whole line of them.
		text := strings.TrimPrefix(drawText(t)+"\nTimers of A: past its deadline", "\n")
		require.NotEmpty(t, grammar.Parse(text, nil).Timers)
		plain := grammar.Plain(text)
		require.Empty(t, grammar.Parse(plain, nil).Timers)
		require.Equal(t, plain, grammar.Plain(plain))
	})
}
