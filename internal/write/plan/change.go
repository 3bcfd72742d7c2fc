package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/condkit/condkit/internal/object/jsontree"
)

// ErrOutOfDate is wrapped by the error for an intent that was decided from facts which no longer hold.
var ErrOutOfDate = errors.New("the object has changed since it was read")

func changedByBoth(path string) error {
	return fmt.Errorf("%w: another writer has changed %s too", ErrOutOfDate, path)
}

// Change is what a caller has made of a JSON object.
type Change struct{ From, To object }

// IsEmpty reports whether c is the zero Change.
func (c Change) IsEmpty() bool { return c.From == nil && c.To == nil }

// onto makes the change between two values to a third. It goes field by field, and refuses one
// that has changed on both sides. A list is one field, since nothing says what identifies its entries.
func onto(path string, from, to, stored any) (any, error) {
	switch {
	case jsontree.Equal(from, to):
		return stored, nil
	case jsontree.Equal(from, stored):
		return to, nil
	case path == "status.observedGeneration" && jsontree.Equal(to, stored):
		// Two writers that add one to a counter agree too, but these have only read the same spec.
		return stored, nil
	}
	was, is, has := jsontree.AsObject(from), jsontree.AsObject(to), jsontree.AsObject(stored)
	if is == nil || has == nil || was == nil && from != nil {
		return nil, changedByBoth(path)
	}
	return ontoFields(path, Change{was, is}, has)
}

// ontoFields is onto for an object that stays one. It leaves the fields in except as they are stored.
func ontoFields(path string, c Change, stored object, except ...string) (object, error) {
	result := jsontree.Without(stored)
	for _, key := range jsontree.Keys(c.From, c.To) {
		if slices.Contains(except, key) {
			continue
		}
		value, err := onto(path+"."+key, c.From[key], c.To[key], stored[key])
		if err != nil {
			return nil, err
		}
		if _, kept := c.To[key]; value != nil || kept {
			result[key] = value
		} else {
			delete(result, key)
		}
	}
	return result, nil
}

// rebased returns c as if it had begun from the stored value of each changed field for which accept holds.
// Those fields then make no conflict.
func (c Change) rebased(stored object, accept func(to, stored any) bool) Change {
	from := c.From
	for _, key := range jsontree.Keys(c.From, c.To) {
		inner, has := Change{jsontree.AsObject(c.From[key]), jsontree.AsObject(c.To[key])}, jsontree.AsObject(stored[key])
		switch {
		case jsontree.Equal(c.From[key], c.To[key]):
		case inner.To != nil && has != nil:
			from = jsontree.With(from, key, inner.rebased(has, accept).From)
		case accept(c.To[key], stored[key]):
			from = jsontree.With(from, key, stored[key])
		}
	}
	return Change{from, c.To}
}

// keyedList is a list whose API says what identifies an entry.
type keyedList struct {
	key func(entry any) string
	// ontoEntry makes the change to one entry. A nil entry is absent.
	ontoEntry func(path string, from, to, stored any) (any, error)
}

// onto goes entry by entry. The result has the order of to, and then what others have added.
// If the keys do not tell all entries apart, the list is one field.
func (l keyedList) onto(path string, from, to, stored []any) ([]any, error) {
	was, fromKeyed := l.index(from)
	is, toKeyed := l.index(to)
	has, storedKeyed := l.index(stored)
	if !fromKeyed || !toKeyed || !storedKeyed || jsontree.Equal(from, to) {
		list, err := onto(path, from, to, stored)
		return jsontree.AsList(list), err
	}
	result := []any{}
	for i, entry := range slices.Concat(to, stored) {
		key := l.key(entry)
		if i >= len(to) && is[key] != nil {
			continue
		}
		merged, err := l.ontoEntry(path+"["+key+"]", was[key], is[key], has[key])
		if err != nil {
			return nil, err
		}
		if merged != nil {
			result = append(result, merged)
		}
	}
	return result, nil
}

func (l keyedList) index(list []any) (byKey map[string]any, distinct bool) {
	byKey = make(map[string]any, len(list))
	for _, entry := range list {
		byKey[l.key(entry)] = entry
	}
	_, keyless := byKey[""]
	return byKey, !keyless && len(byKey) == len(list)
}

// checkConditions refuses a change to a condition that another writer has changed since it was seen.
func checkConditions(path string, seen, stored []any, isChanged func(conditionType string) bool) error {
	was, is := jsontree.ByType(seen), jsontree.ByType(stored)
	for _, entry := range slices.Concat(seen, stored) {
		if t := jsontree.TypeOf(entry); isChanged(t) && !jsontree.Equal(was[t], is[t]) {
			return changedByBoth(path + "[" + t + "]")
		}
	}
	return nil
}

// differsIn returns a test of whether two lists differ in the condition of a type.
func differsIn(a, b []any) func(conditionType string) bool {
	inA, inB := jsontree.ByType(a), jsontree.ByType(b)
	return func(t string) bool { return !jsontree.Equal(inA[t], inB[t]) }
}
