package analysis

import (
	"maps"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Annotations are read without being trusted: what has the wrong shape counts as absent.

func asMap(v any) *value.Map {
	object, _ := v.(*value.Map)
	return object
}

func asText(v any) string {
	text, _ := v.(string)
	return text
}

func isList(v any) bool {
	_, is := v.([]any)
	return is
}

// asTexts reads a text or a list of them.
func asTexts(v any) []string {
	var texts []string
	for leaf := range value.Leaves(v) {
		if text, isText := leaf.(string); isText {
			texts = append(texts, text)
		}
	}
	return texts
}

// segments splits a path in an annotation, in which "/" alone is the whole resource.
func segments(pointer string) []string { return schema.PointerKeys(strings.TrimPrefix(pointer, "/")) }

func isPointer(text string) bool { return len(text) > 1 && text[0] == '/' }

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// without returns the names that are not among others.
func without(names []string, among func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(names), among)
}

// objectOf returns the schema of an object with the given properties, and with others if it is open.
func objectOf(properties *value.Map, open bool) *value.Map {
	if properties == nil {
		properties = value.NewMap(0)
	}
	return value.MapOf("type", "object", "properties", properties, "additionalProperties", open)
}

func typed(name string) *value.Map { return value.MapOf("type", name) }
