package volatile

import (
	"strings"
	"testing"

	"github.com/condkit/condkit/internal/message/text"
)

func BenchmarkSame(b *testing.B) {
	const lead = "cannot create the load balancer for shop/web: InvalidParameterValue: bad range, status code: 400, "
	for _, pair := range [][3]string{
		{"equal", lead, strings.Clone(lead)},
		{"changed", lead + "3 of 7", lead + "4 of 7"},
		{"request", lead + "request id: 11111111-1111-4111-8111-111111111111", lead + "request id: 22222222-2222-4222-8222-222222222222"},
		{"time", lead + "at 2025-03-01T10:00:00Z", lead + "at 2025-03-01T10:00:05Z"},
		{"age", lead + "for 5m3s", lead + "for 5m8s"},
	} {
		b.Run(pair[0], func(b *testing.B) {
			b.ReportAllocs()
			Same(pair[1], pair[2]) // the first call builds the table
			for b.Loop() {
				Same(pair[1], pair[2])
			}
		})
	}
}

// BenchmarkWorstCase repeats each cue, and the starts of values, through a message of the greatest length.
func BenchmarkWorstCase(b *testing.B) {
	for _, unit := range []string{"a", "1", ":", "-", ")", "1s ", "request id: ", "10:00:00 ", "/tmp/", "-bcdfg", "0123456789abcdef "} {
		s := strings.Repeat(unit, (text.MaxMessage-2)/len(unit))
		b.Run(unit, func(b *testing.B) {
			for b.Loop() {
				Same(s+" a", s+" b")
			}
		})
	}
}
