package lsp

import (
	"maps"
	"slices"

	"go.lsp.dev/protocol"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// fieldSymbols returns the fields of the map at the cursor: the required ones first, and otherwise in the
// order of their schemas.
func (c *cursor) fieldSymbols() []symbol {
	site, slot := c.site, c.site.Slot
	var required, optional []symbol
	seen := map[string]bool{}
	excluded := c.otherForms()
	for _, sub := range schemasOf(slot) {
		for _, name := range sub.Node.Map("properties").Keys() {
			if seen[name] || excluded[sub.Node] {
				continue
			}
			seen[name] = true
			found := c.fieldSymbol(name, slot.Fields[name])
			if c.requires(name) {
				found.detail += ", required"
				required = append(required, found)
			} else {
				optional = append(optional, found)
			}
		}
	}
	symbols := slices.Concat(c.envelopeSymbols(), required, optional)
	for i := range symbols {
		symbols[i].unfit = symbols[i].unfit || c.holder().Get(symbols[i].name) != nil
	}
	if site.IsResource() && site.Resource.Kind != nil {
		for i, found := range symbols {
			symbols[i].declared = fieldDeclaration(site.Resource.Kind, found.name)
		}
	}
	return symbols
}

func (c *cursor) fieldSymbol(name string, slot *program.Slot) symbol {
	return symbol{name: name, kind: protocol.CompletionItemKindField, insert: name + ": ", detail: c.typeOf(slot), about: aboutField(slot)}
}

// envelopeSymbols returns `kind`, `metadata` and the fields of that, which no kind's schema lists.
func (c *cursor) envelopeSymbols() []symbol {
	site := c.site
	field := func(name, detail, about string) symbol {
		return symbol{name: name, kind: protocol.CompletionItemKindField, insert: name + ": ", detail: detail, about: about}
	}
	kind := field("kind", "string", "The kind of the resource, as `Alias.Kind`.")
	metadata := field("metadata", "object", "The `name` that others refer to, and a `description`.")
	switch {
	case site.IsResource() && c.holder().Get("kind") != nil:
		return []symbol{kind, metadata}
	case site.TakesResource && !site.InSchema && !c.writesOtherField():
		return []symbol{kind, metadata}
	case site.Resource != nil && slices.Equal(site.Path, []string{"metadata"}):
		symbols := []symbol{field("name", "string", "The name that others refer to."), field("description", "string", "What it is for.")}
		if c.isAt("metadata", applicationKind, libraryKind) {
			symbols = append(symbols, field("version", "string", "The module's version, which is its tag when it is published."))
		}
		return symbols
	}
	return nil
}

// writesOtherField reports whether the map has a field of its slot, as a target with `invoke` does, and so
// is no resource.
func (c *cursor) writesOtherField() bool {
	return c.site.Slot != nil && slices.ContainsFunc(slices.Collect(maps.Keys(c.site.Slot.Fields)), c.writes)
}

func (c *cursor) writes(name string) bool { return c.holder().Get(name) != nil }

// forms returns the branches of the unions at the site, such as the forms of a step.
func (c *cursor) forms() []schema.Subschema {
	var forms []schema.Subschema
	for _, sub := range schemasOf(c.site.Slot) {
		for _, branch := range sub.Children(sub.Node.At("oneOf"), sub.Node.At("anyOf")) {
			forms = append(forms, c.site.Follow(branch))
		}
	}
	return forms
}

// otherForms returns the forms that the map is not of, once it has a field that only some forms require.
func (c *cursor) otherForms() map[*value.Map]bool {
	forms, others := c.forms(), map[*value.Map]bool{}
	own := wordIn(c.field().Key).String()
	tells := func(name string) bool {
		return (c.writes(name) || name == own && c.field().Value.Value() != nil) &&
			slices.ContainsFunc(forms, func(form schema.Subschema) bool { return !slices.Contains(requiredBy(form), name) })
	}
	for _, form := range forms {
		if !slices.ContainsFunc(requiredBy(form), tells) {
			others[form.Node] = true
		}
	}
	if len(others) == len(forms) {
		return nil
	}
	return others
}

// requires reports whether the map needs a field, whichever form it has.
func (c *cursor) requires(name string) bool {
	forms := c.forms()
	return slices.ContainsFunc(schemasOf(c.site.Slot), func(sub schema.Subschema) bool {
		isForm := slices.ContainsFunc(forms, func(form schema.Subschema) bool { return form.Node == sub.Node })
		return !isForm && sub.Node.Map("properties").Has(name) && slices.Contains(requiredBy(sub), name)
	})
}

func requiredBy(sub schema.Subschema) []string { return textsOf(sub.Node.At("required")) }

// fieldDeclaration finds a field in the schema of a kind, or of the ancestor that it has it from.
func fieldDeclaration(kind *program.Kind, name string) []fault.Position {
	for ; kind != nil; kind = kind.Parent {
		if kind.Node.Find("schema", "properties", name) != nil {
			return []fault.Position{kind.Node.Locate("schema", "properties", name)}
		}
	}
	return nil
}
