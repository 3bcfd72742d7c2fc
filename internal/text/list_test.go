package text

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLists(t *testing.T) {
	assert.Equal(t, "a, b and 2 more", List([]string{"d", "b", "a", "c", "a"}, 2))
	assert.Equal(t, "b, a and 3 more", Some([]string{"b", "a"}, 5))
	assert.Equal(t, "b, a", Some([]string{"b", "a"}, 2))
	assert.Equal(t, []string{"a", "and 2 more causes"}, AndMore([]string{"a"}, 3, "causes"))
	assert.Equal(t, []string{"a"}, AndMore([]string{"a"}, 1, "causes"))

	all := []string{"a", "b", "c"}
	assert.Equal(t, []string{"a", "and 2 more"}, AndMore(all[:1], len(all), ""))
	assert.Equal(t, []string{"a", "b", "c"}, all, "the caller's items stay as they were")
}

func TestQualified(t *testing.T) {
	assert.Equal(t, "shop/web", Qualified("shop", "web"))
	assert.Equal(t, "node-1", Qualified("", "node-1"))
}

func TestLine(t *testing.T) {
	assert.Equal(t, "a password=[redacted] next line", Line(" a\tpassword=hunter2\r\nnext line\n", 100))
	assert.Equal(t, "a a a"+CutMark, Line(strings.Repeat("a\n", 100), 20))
}
