package text

import (
	"slices"
	"strconv"
	"strings"
)

// List joins the distinct items in sorted order, and counts those past limit: "a, b and 3 more".
func List(items []string, limit int) string {
	const maxItem = 320 // fits a namespace and a name
	items = slices.Compact(slices.Sorted(slices.Values(items)))
	shown := items[:min(len(items), limit)]
	for i, item := range shown {
		shown[i] = Bounded(item, maxItem)
	}
	list := strings.Join(shown, ", ")
	if more := len(items) - len(shown); more > 0 {
		list += " and " + strconv.Itoa(more) + " more"
	}
	return list
}
