package send

import (
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/types"

	"github.com/condkit/condkit/internal/object/jsontree"
	"github.com/condkit/condkit/internal/write/plan"
)

// guardsFor returns tests of just what the merge read and what the patch replaces, so that
// writers of other conditions do not conflict. It also says whether such tests are enough.
func guardsFor(p *attempt, uid types.UID) (tests []operation, enough bool) {
	stored, wanted := jsontree.Conditions(p.stored), jsontree.Conditions(p.wanted)
	if !p.onlyMerged || len(stored) == 0 || uid == "" {
		return nil, false
	}
	tests = append(tests, test("/metadata/uid", uid)) // On /status, the server checks it no other way.
	if old := p.stored["observedGeneration"]; !jsontree.Equal(old, p.wanted["observedGeneration"]) {
		tests = append(tests, test(generationPath, old))
	}
	// Without a lock a zero cannot be added, since another writer may have set the field.
	// If it is missing, the next attempt knows.
	for _, zero := range p.zeros {
		tests = append(tests, test(zero.Path, zero.Value))
	}

	absent := maps.Clone(p.Read)
	for _, entry := range stored {
		delete(absent, jsontree.TypeOf(entry))
	}
	// To know that a type is still absent, all the types and their number must be the same.
	wholeList := len(absent) > 0 || len(wanted) > len(stored)
	for i, entry := range stored {
		was := jsontree.AsObject(entry)
		var fields []string
		switch {
		case !jsontree.Equal(entry, wanted[i]):
			fields = jsontree.Keys(was, jsontree.AsObject(wanted[i]))
		case p.Read[jsontree.TypeOf(entry)]:
			fields = slices.DeleteFunc(slices.Clone(plan.StandardFields), func(field string) bool {
				return jsontree.IsEmpty(was[field])
			})
		case wholeList:
			fields = []string{"type"}
		}
		for _, field := range fields {
			tests = append(tests, test(conditionsPath+"/"+strconv.Itoa(i)+"/"+escape.Replace(field), was[field]))
		}
	}
	if wholeList {
		tests = append(tests, lengthIs(conditionsPath, len(stored))...)
	}
	return tests, len(tests)+len(p.operations) <= maxOperations
}
