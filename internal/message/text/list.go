package text

import (
	"slices"
	"strconv"
	"strings"
)

// Some joins the first few of total items as they are, and counts the rest: "a, b and 3 more".
func Some(first []string, total int) string {
	list := strings.Join(first, ", ")
	if total > len(first) {
		list += " " + more(total-len(first))
	}
	return list
}

// AndMore is Some for items that the caller joins itself, such as lines. If
// total exceeds the items in first, it adds one that counts the rest: "and 3
// more", or with the noun "causes", "and 3 more causes".
func AndMore(first []string, total int, noun string) []string {
	if total <= len(first) {
		return first
	}
	return append(slices.Clip(first), strings.TrimSpace(more(total-len(first))+" "+noun))
}

func more(n int) string { return "and " + strconv.Itoa(n) + " more" }

// Qualified returns "namespace/name", or the name alone if there is no namespace.
func Qualified(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}
