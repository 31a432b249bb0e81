package lsp

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// This file words what hover and completion say of a symbol.

func schemasOf(slot *program.Slot) []schema.Subschema {
	if slot == nil {
		return nil
	}
	return slot.Schemas
}

// textsOf reads a text or a list of them.
func textsOf(v any) []string {
	var texts []string
	for leaf := range value.Leaves(v) {
		if written, isText := leaf.(string); isText {
			texts = append(texts, written)
		}
	}
	return texts
}

func descriptionOf(slot *program.Slot) string {
	description, _ := slot.Annotation("description")
	written, _ := description.(string)
	return strings.TrimSpace(written)
}

// allowedValues returns the scalars that a slot's schemas list, and both booleans if one takes those.
func allowedValues(slot *program.Slot) []any {
	var values []any
	for _, sub := range schemasOf(slot) {
		listed := slices.Clone(sub.Node.List("enum"))
		if constant, found := sub.Node.Get("const"); found {
			listed = append(listed, constant)
		}
		if types := textsOf(sub.Node.At("type")); slices.Contains(types, "boolean") && !slices.Contains(types, "object") {
			listed = append(listed, true, false)
		}
		for _, allowed := range listed {
			switch allowed.(type) {
			case string, bool, float64, int64:
				if !slices.Contains(values, allowed) {
					values = append(values, allowed)
				}
			}
		}
	}
	return values
}

// typeOf names what a field takes, as in "string | integer" or "!ref Telo.Mount".
func (c *cursor) typeOf(slot *program.Slot) string {
	var types []string
	add := func(names ...string) {
		for _, name := range names {
			if !slices.Contains(types, name) {
				types = append(types, name)
			}
		}
	}
	for _, kind := range c.site.WantedKinds(slot) {
		add("!ref " + kind.QualifiedName())
	}
	if types != nil {
		return strings.Join(types, " | ")
	}
	for _, sub := range schemasOf(slot) {
		if name, _ := schema.ValueType(sub.Node); name != "" {
			add(name)
		} else if sub.Node.Has("enum") {
			add(encoded(sub.Node.List("enum")...)...)
		} else {
			add(textsOf(sub.Node.At("type"))...)
		}
	}
	return cmp.Or(strings.Join(types, " | "), "any")
}

// encoded writes values as JSON.
func encoded(values ...any) []string {
	var texts []string
	for _, v := range values {
		if data, err := value.AppendJSON(nil, v); err == nil {
			texts = append(texts, string(data))
		}
	}
	return texts
}

func paragraphs(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(paragraph string) bool { return paragraph == "" }), "\n\n")
}

// listed returns a sentence such as "Inputs: `a`, `b`.", or "" if there is nothing to list.
func listed(label string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return label + ": `" + strings.Join(names, "`, `") + "`."
}

func aboutField(slot *program.Slot) string {
	if fallback, found := slot.Annotation("default"); found {
		return paragraphs(descriptionOf(slot), listed("Default", encoded(fallback)))
	}
	return descriptionOf(slot)
}

func aboutKind(kind *program.Kind) string {
	return paragraphs(descriptionOfKind(kind), listed("Required fields", textsOf(kind.Document.At("required"))),
		listed("Inputs", propertiesOf(kind.Input)), listed("Result", propertiesOf(kind.Output)))
}

func descriptionOfKind(kind *program.Kind) string {
	if kind == nil {
		return ""
	}
	return strings.TrimSpace(kind.Node.Get("metadata").Get("description").Text())
}

func aboutResource(resource *program.Resource) string {
	own := cmp.Or(resource.Node.Get("metadata").Get("description").Text(), descriptionOfKind(resource.Kind))
	return paragraphs(own, listed("Fields", propertiesOf(resource.Declares)),
		listed("Inputs", propertiesOf(resource.Input)), listed("Result", propertiesOf(resource.Output)))
}

func propertiesOf(declared *program.Type) []string {
	if declared == nil {
		return nil
	}
	document, _ := declared.Document.(*value.Map)
	return document.Map("properties").Keys()
}
