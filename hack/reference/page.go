package main

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const maxFieldDepth = 4

type page struct {
	strings.Builder
	program *program.Program
}

func renderPage(compiled *program.Program, versions []string, folder fs.FS) string {
	p, module := &page{program: compiled}, compiled.Root
	fmt.Fprintf(p, "# %s\n\n%s\n", module.Builtin.Name, strings.TrimSpace(module.Metadata.Text("description")))
	p.example(folder)
	exported := module.Document.Node.Get("exports").Object().List("kinds")
	kinds := slices.DeleteFunc(slices.Clone(module.Kinds), func(kind *program.Kind) bool {
		return !slices.Contains(exported, any(kind.Name))
	})
	p.overview(module, versions, kinds)
	for _, kind := range kinds {
		p.kind(kind)
	}
	if notes := optional(folder, "notes.md"); notes != "" {
		fmt.Fprintf(p, "\n## Notes\n\n%s", notes)
	}
	return p.String()
}

func (p *page) example(folder fs.FS) {
	if example := optional(folder, "example.yaml"); example != "" {
		fmt.Fprintf(p, "\n## Example\n\n```yaml\n%s```\n", example)
	}
	if child := optional(folder, "example-child.yaml"); child != "" {
		fmt.Fprintf(p, "\nWith `example-child.yaml` beside it:\n\n```yaml\n%s```\n", child)
	}
	if output := optional(folder, "example.out"); output != "" {
		fmt.Fprintf(p, "\nIt prints:\n\n```text\n%s```\n", output)
	}
}

// overview says how to import the module, and lists its kinds if there are several.
func (p *page) overview(module *program.Module, versions []string, kinds []*program.Kind) {
	fmt.Fprintf(p, "\n## Using it\n\nImport it as `builtin:%s`.", module.Builtin.Name)
	if versions != nil {
		fmt.Fprintf(p, " It also serves [pins](README.md#versions) of `oci://ghcr.io/telorun/%s` at %s.",
			module.Builtin.Name, strings.Join(versions, " and "))
	}
	if names := slices.Sorted(maps.Keys(module.Exports)); names != nil {
		fmt.Fprintf(p, " It exports the instances `%s`.", strings.Join(names, "`, `"))
	}
	p.WriteString("\n")
	if len(kinds) < 2 {
		return
	}
	p.WriteString("\n| Kind | In short |\n| --- | --- |\n")
	for _, kind := range kinds {
		fmt.Fprintf(p, "| [%s](#%s) | %s |\n", kind.Name, strings.ToLower(kind.Name), firstSentence(description(kind)))
	}
}

func description(kind *program.Kind) string {
	return strings.TrimSpace(kind.Node.Get("metadata").Get("description").Text())
}

func (p *page) kind(kind *program.Kind) {
	fmt.Fprintf(p, "\n## %s\n\n%s", kind.Name, description(kind))
	if kind.Abstract {
		p.WriteString(" It is abstract.")
	}
	if kind.Capability != nil {
		fmt.Fprintf(p, " Capability: `%s`.", kind.Capability.QualifiedName())
	}
	if kind.Parent != nil {
		fmt.Fprintf(p, " Extends `%s`.", kind.Parent.QualifiedName())
	}
	p.WriteString("\n")
	p.table("Field", kind.Document)
	for i, declared := range []*program.Type{kind.Input, kind.Output, kind.Status} {
		if declared != nil {
			p.table([]string{"Input", "Result", "Status"}[i], declared.Document)
		}
	}
	if codes := kind.Node.Get("throws").Get("codes").Entries(); codes != nil {
		p.WriteString("\n| Throws | When |\n| --- | --- |\n")
		for _, code := range codes {
			fmt.Fprintf(p, "| `%s` | %s |\n", code.Key, cell(code.Value.Get("description").Text()))
		}
	}
}

func (p *page) table(title string, document any) {
	if rows := p.rows("", schema.Root(document), 0); rows != nil {
		fmt.Fprintf(p, "\n| %s | Type | Meaning |\n| --- | --- | --- |\n%s", title, strings.Join(rows, ""))
	}
}

// resolved lays a schema over the one that it refers to. Steps have their own page.
func (p *page) resolved(s schema.Subschema) schema.Subschema {
	target, found := s.Follow(p.program.Resolve)
	if !found || isStep(s.Node) {
		return s
	}
	target = p.resolved(target)
	return target.Child(target.Node.Merge(s.Node.Without("$ref")))
}

func isStep(node *value.Map) bool { return strings.HasSuffix(node.Text("$ref"), "/Step") }

func (p *page) rows(prefix string, s schema.Subschema, depth int) (rows []string) {
	if s = p.resolved(s); s.Node == nil || depth > maxFieldDepth {
		return nil
	}
	child := func(node *value.Map) schema.Subschema {
		return p.resolved(s.Child(node))
	}
	properties := s.Node.Map("properties")
	for name := range properties.All() {
		field, path := child(properties.Map(name)), strings.TrimPrefix(prefix+"."+name, ".")
		meaning := field.Node.Text("description")
		if slices.Contains(s.Node.List("required"), any(name)) {
			meaning = "Required. " + meaning
		}
		if fallback, has := field.Node.Get("default"); has {
			text, _ := value.AppendJSON(nil, fallback)
			meaning += " Default: `" + string(text) + "`."
		}
		rows = append(rows, fmt.Sprintf("| `%s` | %s | %s |\n", path, p.typeName(field), cell(meaning)))
		rows = append(rows, p.rows(path, field, depth+1)...)
	}
	rows = append(rows, p.rows(prefix+"[]", child(s.Node.Map("items")), depth)...)
	return append(rows, p.rows(prefix+".*", child(s.Node.Map("additionalProperties")), depth)...)
}

func (p *page) typeName(s schema.Subschema) string {
	node := s.Node
	var names []string
	switch {
	case isStep(node.Map("items")):
		return "[steps](../manifests.md#steps)"
	case node.Has("x-telo-scope"):
		return "resources"
	case node.Has("x-telo-ref"):
		return "reference to " + p.kindNames(node.At("x-telo-ref"))
	case node.Has("enum"):
		return "`" + strings.Join(texts(node.At("enum")), "`, `") + "`"
	case node.Has("type"):
		names = texts(node.At("type"))
	case node.Has("x-telo-type"):
		names = texts(node.At("x-telo-type"))[:1]
	}
	for _, branch := range slices.Concat(node.List("anyOf"), node.List("oneOf")) {
		if alternative, isMap := branch.(*value.Map); isMap && !node.Has("type") {
			names = append(names, p.typeName(p.resolved(s.Child(alternative))))
		}
	}
	if names == nil {
		return "any"
	}
	return strings.Join(slices.Compact(names), " or ")
}

func (p *page) kindNames(annotation any) string {
	if structured, isMap := annotation.(*value.Map); isMap {
		annotation = structured.At("kind")
	}
	var names []string
	for _, module := range p.program.Modules {
		for _, kind := range module.Kinds {
			if slices.Contains(texts(annotation), kind.ID) {
				names = append(names, "`"+kind.QualifiedName()+"`")
			}
		}
	}
	return strings.Join(slices.Compact(names), " or ")
}

func texts(v any) (all []string) {
	for leaf := range value.Leaves(v) {
		text, _ := value.Text(leaf)
		all = append(all, text)
	}
	return all
}

func firstSentence(text string) string {
	first, _, _ := strings.Cut(cell(text), ". ")
	return strings.TrimSuffix(first, ".")
}

func cell(text string) string {
	return strings.ReplaceAll(strings.Join(strings.Fields(text), " "), "|", `\|`)
}
