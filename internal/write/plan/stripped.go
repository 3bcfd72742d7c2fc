package plan

import (
	"slices"

	"github.com/condkit/condkit/internal/object/jsontree"
)

// A cache may strip fields to save memory. If a pass has read its object from there again, and that is compared
// with a whole copy, the pass seems to have removed those fields.

// Views are other copies of a pass's object, which show what the pass can have seen.
type Views struct {
	// First is the one that the pass began with.
	First Object
	// Cached returns the cache's copy, or nil if the pass's own object cannot have come from there.
	Cached func() Object
}

// visible returns from without the fields that neither to nor any view has.
func (v *Views) visible(from, to object) object {
	first := partsOf(v.First)
	if jsontree.Equal(from, visibleIn(from, to, first, nil)) {
		return from
	}
	cached := v.Cached()
	if cached == nil {
		return from
	}
	return jsontree.AsObject(visibleIn(from, to, first, partsOf(cached)))
}

func visibleIn(from, to, first, cached any) any {
	if jsontree.IsEmpty(to) && jsontree.IsEmpty(first) && jsontree.IsEmpty(cached) {
		return to
	}
	switch from := from.(type) {
	case object:
		result := object{}
		for key, field := range from {
			result[key] = visibleIn(field, jsontree.AsObject(to)[key], jsontree.AsObject(first)[key], jsontree.AsObject(cached)[key])
		}
		return result
	case []any:
		result := slices.Clone(from)
		for i, entry := range from {
			at := func(list any) any { return jsontree.At(jsontree.AsList(list), i) }
			if jsontree.AsObject(at(to)) != nil {
				result[i] = visibleIn(entry, at(to), at(first), at(cached))
			}
		}
		return result
	default:
		return from
	}
}

// partsOf returns the status and the metadata of an object that came from the server.
func partsOf(obj Object) object {
	status, _ := StatusOf(obj) // It was decoded from JSON.
	return object{"status": status, "metadata": MetadataOf(obj)}
}
