package text

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLists(t *testing.T) {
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
