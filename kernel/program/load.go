package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// The codes of a file or a library that cannot be loaded.
const (
	LoadFailed          = "MANIFEST_LOAD_FAILED"
	importUnresolved    = "IMPORT_UNRESOLVED"
	invalidImportSource = "INVALID_IMPORT_SOURCE"
	invalidImportTarget = "INVALID_IMPORT_TARGET"
)

// IsLoadFailure reports whether a diagnostic's code means that a file was not loaded.
func IsLoadFailure(code string) bool {
	return slices.Contains([]string{LoadFailed, manifest.ParseFailed, importUnresolved, invalidImportSource, invalidImportTarget}, code)
}

const maxImportDepth = 256

// The kinds of documents that are not plain resources.
const (
	applicationKind = "Telo.Application"
	libraryKind     = "Telo.Library"
	importKind      = "Telo.Import"
	definitionKind  = "Telo.Definition"
	abstractKind    = "Telo.Abstract"
)

// report adds a diagnostic for err, under its own code and position if it has them.
func (c *compilation) report(err error, code, resource string, at fault.Position) {
	located := fault.Locate(err, resource, at)
	if located.Code != fault.Internal {
		code = located.Code
	}
	c.Diagnostics.Errorf(code, located.Resource, located.At, "%s", located.Message)
}

// load returns the compiled module in a file, or nil after reporting why there is none. from is where the
// file was asked for.
//
// A library is normally compiled once, however often it is imported. The exception is one that makes
// choices by its inputs: it is compiled again for each import that would make it choose differently.
func (c *compilation) load(ctx context.Context, source manifest.Source, builtin *Builtin, from fault.Position) *Module {
	if module, seen := c.loaded[source]; seen {
		if start := slices.IndexFunc(c.loading, func(importer *Module) bool { return importer.Source == source }); start >= 0 {
			var path []string
			for _, importer := range append(slices.Clone(c.loading[start:]), module) {
				path = append(path, importer.Source.String())
			}
			c.Diagnostics.Errorf(fault.CircularDependency, "", from, "imports form a cycle: %s", strings.Join(path, " → "))
			return nil
		}
		if module == nil || !c.parser.Expands() {
			return module
		}
		if suited := c.copyFor(source, from); suited != nil {
			return suited
		}
		if module.Shared {
			c.Diagnostics.Errorf("SHARED_LIBRARY_CONFLICT", "", from, "the library '%s' is shared, and this import would make it choose otherwise than an earlier one does", module.Name)
			return nil
		}
		c.copies++
		if c.copies > maxCopies {
			c.report(fault.Limit("imports may make libraries choose in %d ways", maxCopies), "", "", from)
			return nil
		}
	}
	c.loaded[source] = nil
	header, documents, err := c.readModule(source)
	if err == nil && len(c.loading) >= maxImportDepth {
		err = fault.Limit("imports may nest %d deep", maxImportDepth)
	}
	if err != nil {
		code := LoadFailed
		if len(c.loading) > 0 {
			code = importUnresolved
		}
		c.report(err, code, "", from)
		return nil
	}

	module := c.newModule(source, builtin, header)
	m := &moduleCompiler{compilation: c, module: module, warned: map[*manifest.Node]bool{}, mentioned: map[[2]string]bool{}}
	m.use = &moduleUse{compiler: m}
	m.use.importer, m.use.imported = c.importAt(from)
	c.compilers[module], c.loading = m, append(c.loading, module)
	defer func() { c.loading = c.loading[:len(c.loading)-1] }()
	documents = append(documents, c.includes(source, header)...)
	if c.parser.Expands() {
		var expanded bool
		documents, expanded = m.expandModule(documents)
		if !expanded {
			return nil
		}
	}
	c.loaded[source] = module
	m.compile(ctx, documents)
	return module
}

// read returns the documents of a file, which all configurations share.
func (c *compilation) read(source manifest.Source) ([]*manifest.Node, error) {
	documents, known := c.documents[source]
	if !known {
		data, err := source.Read(manifest.MaxBytes)
		if err != nil {
			return nil, err
		}
		documents, err = c.parse(source, data)
		if err != nil {
			c.Sources = append(c.Sources, source)
			return nil, err
		}
		c.documents[source] = documents
	}
	c.Sources = append(c.Sources, source)
	return slices.Clone(documents), nil
}

func (c *compilation) parse(source manifest.Source, data []byte) ([]*manifest.Node, error) {
	if store := c.compiler.Parsed; store != nil && strings.HasPrefix(source.Bundle.Origin, builtinOrigin) {
		return c.parser.ParseCached(store, source.String(), data)
	}
	return c.parser.Parse(source.String(), data)
}

// readModule returns a file's Telo.Application or Telo.Library document, and its other documents.
func (c *compilation) readModule(source manifest.Source) (header *manifest.Node, rest []*manifest.Node, err error) {
	documents, err := c.read(source)
	if err != nil {
		return nil, nil, err
	}
	for _, document := range documents {
		switch kind := document.Get("kind").Text(); {
		case kind != applicationKind && kind != libraryKind:
			rest = append(rest, document)
		case header != nil:
			return nil, nil, fault.Locate(fmt.Errorf("a file holds one module, and line %d began one", header.At.Line), "", document.At)
		default:
			header = document
		}
	}
	imported := len(c.loading) > 0
	switch {
	case header == nil && imported:
		return nil, nil, fault.New(invalidImportTarget, "the import did not resolve to a Telo.Library: %s has no such document", source)
	case header == nil:
		return nil, nil, fault.Locate(errors.New("the file has no Telo.Application or Telo.Library document"), "",
			fault.Position{File: source.String(), Line: 1, Column: 1})
	case imported && header.Get("kind").Text() == applicationKind:
		return nil, nil, fault.New(invalidImportTarget, "%s is a Telo.Application, and only a Telo.Library can be imported", source)
	case imported && header.Get("metadata").Get("name").Text() == "":
		return nil, nil, fault.New(invalidImportTarget, "the Telo.Library in %s declares no 'metadata.name'", source)
	}
	// This comes first, because a module for a newer Telo would fail in confusing ways.
	_, err = requiredLanguage(header)
	return header, rest, cmp.Or(err, checkRestrictions(header))
}

// includes returns the documents of the partial files that a module lists.
func (c *compilation) includes(owner manifest.Source, header *manifest.Node) []*manifest.Node {
	at := header.Locate("include")
	files, err := owner.Select(texts(header.Get("include").Value()))
	if err != nil {
		c.report(err, LoadFailed, "", at)
	}
	var documents []*manifest.Node
	seen := map[manifest.Source]bool{owner: true}
	for _, file := range files {
		if !seen[file] {
			seen[file] = true
			documents = append(documents, c.readPartial(file, at)...)
		}
	}
	return documents
}

func (c *compilation) readPartial(file manifest.Source, from fault.Position) []*manifest.Node {
	documents, err := c.read(file)
	if err != nil {
		c.report(err, LoadFailed, "", from)
	}
	return slices.DeleteFunc(documents, func(document *manifest.Node) bool {
		kind := document.Get("kind").Text()
		reserved := slices.Contains([]string{applicationKind, libraryKind, importKind, definitionKind, needTypeKind, keyedTranslationsKind}, kind)
		if reserved {
			c.Diagnostics.Errorf(LoadFailed, "", document.At, "%s is not allowed in partial files; move it to the file that includes this one", kind)
		}
		return reserved
	})
}

var unfitForID = lazy.Regexp(`[^a-z0-9-]+`)

func (c *compilation) newModule(source manifest.Source, builtin *Builtin, header *manifest.Node) *Module {
	module := &Module{
		Name:          header.Get("metadata").Get("name").Text(),
		IsApplication: header.Get("kind").Text() == applicationKind,
		Lang:          cmp.Or(header.Get("lang").Text(), "und"),
		Builtin:       builtin,
		Source:        source,
		Metadata:      header.Get("metadata").Object(),
		Imports:       map[string]*Resource{},
		Exports:       map[string]*Ref{},
		kindsByName:   map[string]*Kind{},
		typesByName:   map[string]*Type{},
	}
	// readModule has refused a range that admits no language.
	module.Language, _ = requiredLanguage(header)
	module.Block = newBlock(module, nil)
	module.Document = &Resource{Name: module.Name, KindName: header.Get("kind").Text(), Node: header, At: header.At, Block: module.Block, Index: -1}
	if builtin != nil {
		module.ID = builtin.ID()
		return module
	}
	module.ID = "module." + unfitForID().ReplaceAllString(strings.ToLower(module.Name), "-")
	for other := range c.compilers {
		if other.ID == module.ID {
			module.ID = fmt.Sprintf("%s.n%d", module.ID, len(c.loaded)+c.copies)
			break
		}
	}
	return module
}
