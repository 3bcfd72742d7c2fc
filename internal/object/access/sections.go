package access

import (
	"cmp"
	"fmt"
	"reflect"
	"sync"
)

// A Section is a part of a status that has conditions of its own, such as what
// one Gateway says of an HTTPRoute.
type Section struct {
	// Noun and Name identify the section in a message: "parent" and "gw#http".
	Noun, Name string
	// Path is the place of its conditions, such as status.parents[0].conditions.
	// It is empty for a parent that the spec names and the status does not.
	Path       string
	Conditions []any
	// InSpec is true for a parent that the spec still names.
	InSpec bool
}

// sectionLists are the lists of sections in Gateway API's kinds and in an OpenShift Route.
var sectionLists = []struct{ field, noun, nameField string }{
	{"parents", "parent", "parentRef"},
	{"ancestors", "ancestor", "ancestorRef"},
	{"listeners", "listener", "name"},
	{"ingress", "router", "routerName"},
}

var sectioned sync.Map // whether a type's status has sections, by reflect.Type

// HasSections reports whether obj is of a Go type whose status can have sections.
func HasSections(obj any) bool {
	if _, ok := obj.(unstructured); ok {
		return true
	}
	t := reflect.TypeOf(obj)
	if has, ok := sectioned.Load(t); ok {
		return has.(bool)
	}
	has := false
	if _, status := field(t, "status"); status != nil {
		for _, list := range sectionLists {
			_, found := field(status, list.field)
			has = has || found != nil
		}
	}
	sectioned.Store(t, has)
	return has
}

// Content returns a typed or unstructured object as JSON values. Do not change the result.
func Content(obj any) (map[string]any, error) {
	if u, ok := obj.(unstructured); ok {
		return u.UnstructuredContent(), nil
	}
	tree, err := Tree(reflect.ValueOf(obj))
	content, _ := tree.(map[string]any)
	return content, err
}

// Sections returns the sections of a decoded object's status.
func Sections(content map[string]any) []Section {
	metadata, _ := content["metadata"].(map[string]any)
	spec, _ := content["spec"].(map[string]any)
	status, _ := content["status"].(map[string]any)
	parentRefs, _ := spec["parentRefs"].([]any)
	inSpec := map[string]bool{}
	for _, ref := range parentRefs {
		target, part := refName(ref, metadata)
		inSpec[target+part] = true
	}

	var sections []Section
	reported := map[string]bool{}
	for _, list := range sectionLists {
		items, _ := status[list.field].([]any)
		for i, item := range items {
			fields, _ := item.(map[string]any)
			entries, _ := fields["conditions"].([]any)
			target, part := refName(fields[list.nameField], metadata)
			reported[target] = true
			sections = append(sections, Section{
				Noun: list.noun, Name: cmp.Or(target+part, fmt.Sprint(i)), Conditions: entries,
				Path: fmt.Sprintf("status.%s[%d].conditions", list.field, i), InSpec: inSpec[target+part],
			})
		}
	}
	for _, ref := range parentRefs {
		if target, part := refName(ref, metadata); !reported[target] {
			sections = append(sections, Section{Noun: "parent", Name: target + part, InSpec: true})
		}
	}
	return sections
}

// refName reads a plain name or a Gateway API reference. The target has a
// namespace only if that is not the object's own; the part is a listener or a port.
func refName(ref any, metadata map[string]any) (target, part string) {
	if name, ok := ref.(string); ok {
		return name, ""
	}
	fields, _ := ref.(map[string]any)
	target, _ = fields["name"].(string)
	own, _ := metadata["namespace"].(string)
	if namespace, _ := fields["namespace"].(string); namespace != "" && namespace != own {
		target = namespace + "/" + target
	}
	if listener, _ := fields["sectionName"].(string); listener != "" {
		part = "#" + listener
	}
	if port, ok := rawInt(fields["port"]); ok {
		part += fmt.Sprint(":", port)
	}
	return target, part
}
