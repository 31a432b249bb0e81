package lsp

import (
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// The kinds of documents that are no plain resources.
const (
	importKind     = "Telo.Import"
	definitionKind = "Telo.Definition"
	abstractKind   = "Telo.Abstract"
	needTypeKind   = "Telo.NeedType"
)

// isGrammar reports whether a kind only describes the language's own documents.
func isGrammar(name string) bool {
	return slices.Contains([]string{
		applicationKind, libraryKind, importKind, definitionKind, needTypeKind, "Telo.Module", "Telo.Manifest", "Telo.Schema",
	}, name)
}

// kindFilter reports whether a kind is named at the cursor, and which kinds fit there.
func (c *cursor) kindFilter() (fits func(name string, kind *program.Kind) bool, found bool) {
	site := c.site
	anyKind := func(name string, _ *program.Kind) bool { return !isGrammar(name) }
	switch {
	case c.isAt("capability", definitionKind, abstractKind):
		return func(_ string, kind *program.Kind) bool {
			return kind.Abstract && kind.Capability == nil && kind.Document.Len() == 0 && kind.ID != program.Executable && kind.Module.Name == "Telo"
		}, true
	case c.isAt("exports/kinds/*", libraryKind):
		return func(name string, _ *program.Kind) bool { return !strings.HasPrefix(name, "Telo.") }, true
	case c.isAt("needs/*/kind", applicationKind, libraryKind):
		return func(_ string, kind *program.Kind) bool { return kind.NeedType != nil }, true
	case c.isAt("extends", definitionKind, abstractKind) || c.isAt("resources/*/kind", libraryKind) || c.namesReferenceKind():
		return anyKind, true
	case site.Resource == nil || !slices.Equal(site.Path, []string{"kind"}):
		return nil, false
	}
	isDocument := len(c.path) == 2
	return func(name string, kind *program.Kind) bool {
		switch name {
		case applicationKind, libraryKind:
			return isDocument && c.lacksModule
		case definitionKind, needTypeKind, importKind:
			return isDocument
		}
		return !kind.Abstract && kind.NeedType == nil && site.Host.Accepts(kind)
	}, true
}

// namesReferenceKind reports whether the cursor is in an `x-telo-ref`: one kind, a list, or the `kind` of a map.
func (c *cursor) namesReferenceKind() bool {
	i := slices.Index(c.site.Path, "x-telo-ref")
	if i < 0 {
		return false
	}
	rest := c.site.Path[i+1:]
	return len(rest) == 0 || rest[0] == "kind" || len(rest) == 1 && c.holder().Shape == manifest.List
}

func (c *cursor) kindSymbols(written string, fits func(string, *program.Kind) bool) []symbol {
	module, isExport := c.site.Block.Module, c.isAt("exports/kinds/*", libraryKind)
	var symbols []symbol
	for name, kind := range module.VisibleKinds() {
		found := kindSymbol(name, kind)
		found.unfit = !fits(name, kind)
		if isExport {
			found.name = strings.TrimPrefix(name, "Self.")
		}
		symbols = append(symbols, found)
	}
	if slices.Equal(c.site.Path, []string{"kind"}) && len(c.path) == 2 {
		symbols = append(symbols, symbol{name: abstractKind, kind: protocol.CompletionItemKindClass, about: "Declares a kind that only others extend."})
	}
	// A module may also name its kinds by its own name.
	if kind := module.FindKind(written); kind != nil {
		respelled := kindSymbol(written, kind)
		respelled.unfit = true
		symbols = append(symbols, respelled)
	}
	return symbols
}

func kindSymbol(name string, kind *program.Kind) symbol {
	found := symbol{name: name, kind: protocol.CompletionItemKindClass, about: aboutKind(kind), declared: []fault.Position{kind.Node.At}}
	if kind.Capability != nil {
		found.detail = kind.Capability.QualifiedName()
	}
	return found
}

// referenceSymbols returns the resources that can be named at the cursor. tag is written before each.
func (c *cursor) referenceSymbols(written, tag string) []symbol {
	site := c.site
	var symbols []symbol
	for name, resource := range site.Block.VisibleResources() {
		found := resourceSymbol(name, resource)
		found.insert = tag + name
		found.unfit = resource == site.Resource || !site.Accepts(resource.Kind)
		symbols = append(symbols, found)
		if written == "Self."+name {
			found.name, found.unfit = written, true
			symbols = append(symbols, found)
		}
	}
	return symbols
}

func resourceSymbol(name string, resource *program.Resource) symbol {
	return symbol{
		name: name, kind: protocol.CompletionItemKindReference, detail: resource.KindName,
		about: aboutResource(resource), declared: []fault.Position{resource.At},
	}
}
