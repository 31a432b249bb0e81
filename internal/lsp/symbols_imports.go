package lsp

import (
	"io/fs"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

const builtinScheme = "builtin:"

// builtinSymbols returns the sources of the built-in modules. The detail of each is the module's own name.
func builtinSymbols(runtime *kernel.Runtime) []symbol {
	var symbols []symbol
	for _, builtin := range runtime.Builtins() {
		name := builtinScheme + builtin.Name
		if !slices.ContainsFunc(symbols, func(known symbol) bool { return known.name == name }) {
			symbols = append(symbols, moduleSymbol(name, headerOf(builtin.Manifest)))
		}
	}
	slices.SortFunc(symbols, func(a, b symbol) int { return strings.Compare(a.name, b.name) })
	return symbols
}

func moduleSymbol(name string, header *manifest.Node) symbol {
	metadata := header.Get("metadata")
	return symbol{name: name, kind: protocol.CompletionItemKindModule, detail: metadata.Get("name").Text(), about: metadata.Get("description").Text()}
}

// aliasSymbols returns the import whose alias is at the cursor, or else a whole entry for each built-in module.
func (c *cursor) aliasSymbols(builtins []symbol) []symbol {
	field := c.field()
	if imported := c.site.Block.Module.Imports[field.Key]; imported != nil && imported.Import != nil {
		found := moduleSymbol(wordIn(field.Key).String(), imported.Import.Document.Node)
		found.declared, found.unfit = []fault.Position{imported.Import.Document.At}, true
		return []symbol{found}
	}
	var symbols []symbol
	for _, builtin := range builtins {
		alias, source := builtin.detail, builtin.name
		builtin.name, builtin.insert, builtin.detail = alias, alias+": "+source, source
		builtin.unfit = c.writes(alias)
		symbols = append(symbols, builtin)
	}
	return symbols
}

// importSymbols returns the library that a source names, if that is built in or in this workspace.
func (c *cursor) importSymbols(written string, builtins []symbol) []symbol {
	unpinned, _, _ := strings.Cut(written, "@")
	if i := slices.IndexFunc(builtins, func(builtin symbol) bool { return builtin.name == unpinned }); i >= 0 {
		found := builtins[i]
		found.name, found.unfit = written, true
		return []symbol{found}
	}
	path, _, _ := strings.Cut(written, "#")
	source, err := c.site.Block.Module.Source.Sibling(path)
	if err != nil || path == "" {
		return nil
	}
	header := headerOf(contentOf(source.Manifest()))
	if header == nil {
		return nil
	}
	found := moduleSymbol(written, header)
	found.declared, found.unfit = []fault.Position{startOf(source.Manifest())}, true
	return []symbol{found}
}

// fileSymbols returns the files that a path or a pattern names.
func (c *cursor) fileSymbols(written string) []symbol {
	found := symbol{name: written, kind: protocol.CompletionItemKindFile, unfit: true}
	files, _ := c.site.Block.Module.Source.Select([]string{written})
	for _, file := range files {
		if info, err := fs.Stat(file.Bundle.Files, file.Path); err == nil && !info.IsDir() {
			found.declared = append(found.declared, startOf(file))
		}
	}
	return []symbol{found}
}

func startOf(file manifest.Source) fault.Position {
	return fault.Position{File: file.String(), Line: 1, Column: 1}
}
