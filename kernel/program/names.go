package program

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

const (
	undefinedKind       = "UNDEFINED_KIND"
	kindNotExported     = "KIND_NOT_EXPORTED"
	unresolvedReference = "UNRESOLVED_REFERENCE"
)

// kindLink is a kind as some module sees it.
type kindLink struct {
	// Kind is nil if the name did not resolve.
	Kind *Kind
	// via leads, import by import, to the module that defines the kind.
	via []*Resource
}

// version returns the version that is pinned for the module of a built-in kind, or of the one that a
// user's kind extends.
func (l kindLink) version() string {
	if l.Kind != nil && l.Kind.Module.Builtin == nil {
		return l.Kind.parent.version()
	}
	if len(l.via) == 0 {
		return ""
	}
	return l.via[len(l.via)-1].Version
}

func newBlock(module *Module, parent *Block) *Block {
	block := &Block{Module: module, Parent: parent, byName: map[string]*Resource{}}
	if parent != nil {
		block.Definition = parent.Definition
	}
	return block
}

// add puts a resource in a block, and reports whether it could.
func (m *moduleCompiler) add(block *Block, resource *Resource) bool {
	m.declared++
	if m.declared > MaxResources {
		if m.declared == MaxResources+1 {
			m.reportTooMany(resource.At)
		}
		return false
	}
	if !resource.Inline {
		if other, taken := block.byName[resource.Name]; taken {
			m.Diagnostics.Errorf("DUPLICATE_RESOURCE_NAME", resource.Name, resource.At, "the name '%s' is already used at %s", resource.Name, other.At)
			return false
		}
		block.byName[resource.Name] = resource
	}
	resource.Block, resource.Index = block, len(block.Resources)
	block.Resources = append(block.Resources, resource)
	return true
}

// declareNamed adds a resource that is written with its own name.
func (m *moduleCompiler) declareNamed(block *Block, node *manifest.Node) {
	resource := &Resource{KindName: node.Get("kind").Text(), Node: node, At: node.At}
	resource.Name, resource.NameExpr = m.nameOf(block, node.Get("metadata").Get("name"))
	if resource.Name == "" && block.Parent != nil && node.Get("metadata") == nil {
		resource.Name, resource.Inline = fmt.Sprint("unnamed", len(block.Resources)), true
	}
	if resource.KindName == "" || resource.Name == "" {
		m.Diagnostics.Errorf("MISSING_KIND_OR_NAME", resource.Name, node.At, "a resource needs `kind` and `metadata.name`")
		return
	}
	if m.add(block, resource) {
		m.declareType(resource)
	}
}

// nameOf reads a name, which a templated kind's body may compute. A computed name is known to the
// compiler by its source text.
func (m *moduleCompiler) nameOf(block *Block, node *manifest.Node) (string, *Expr) {
	if node != nil && block.Definition != nil {
		if computed := m.expression(node, block.Definition.Name); computed != nil {
			computed.Phase, computed.Block = Startup, block
			return computed.Source, computed
		}
	}
	return node.Text(), nil
}

// lookupKind resolves `Alias.Kind`. If there is no such kind it returns an error for the caller to report.
// It returns neither a kind nor an error if the alias is an import whose failure has been reported.
func (m *moduleCompiler) lookupKind(name string) (kindLink, *fault.Error) {
	alias, short, _ := strings.Cut(name, ".")
	owner, own := map[string]*Module{m.module.Name: m.module, "Self": m.module, "Telo": m.core}[alias]
	imported, isImport := m.module.Imports[alias]
	if !isImport && !own {
		imported = m.borrowImport(alias)
		isImport = imported != nil
	}
	switch {
	case name == "":
		return kindLink{}, fault.New(undefinedKind, "a kind is plain text, such as Run.Sequence")
	case isImport && imported.Import == nil:
		return kindLink{}, nil
	case isImport:
		library := imported.Import
		if link, exported := library.exportedKind(short); exported {
			return kindLink{Kind: link.Kind, via: append([]*Resource{imported}, link.via...)}, nil
		}
		if library.kindsByName[short] != nil {
			return kindLink{}, fault.New(kindNotExported, "the kind '%s' is not exported by module '%s'; add %s to its exports.kinds", name, library.Name, short)
		}
		if library.exportedKinds != nil {
			return kindLink{}, fault.New(kindNotExported, "the kind '%s' is not exported by module '%s'%s", name, library.Name, fault.Hint(name, m.candidates(m.kindNames)))
		}
	case own && owner.kindsByName[short] != nil:
		return kindLink{Kind: owner.kindsByName[short]}, nil
	case !own:
		return kindLink{}, fault.New(undefinedKind, "unknown kind '%s': nothing is imported as '%s'%s", name, alias, fault.Hint(name, m.candidates(m.kindNames)))
	}
	return kindLink{}, fault.New(undefinedKind, "unknown kind '%s'%s", name, fault.Hint(name, m.candidates(m.kindNames)))
}

// FindKind resolves `Alias.Kind` as it is written in the module. It returns nil for a miss.
func (m *Module) FindKind(name string) *Kind {
	alias, short, _ := strings.Cut(name, ".")
	switch imported := m.Imports[alias]; {
	case imported != nil && imported.Import != nil:
		link, _ := imported.Import.exportedKind(short)
		return link.Kind
	case alias == "Self" || alias == m.Name:
		return m.kindsByName[short]
	case alias == "Telo":
		return m.Document.Kind.Module.kindsByName[short]
	}
	return nil
}

// findKind is lookupKind with the miss reported.
func (m *moduleCompiler) findKind(name, resource string, at fault.Position) kindLink {
	link, miss := m.lookupKind(name)
	if miss != nil {
		m.report(miss, "", resource, at)
		m.Diagnostics[len(m.Diagnostics)-1].Fix = fault.Nearest(name, m.candidates(m.kindNames))
	}
	return link
}

func (m *Module) exportedKind(name string) (kindLink, bool) {
	if m.exportedKinds == nil {
		kind, found := m.kindsByName[name]
		return kindLink{Kind: kind}, found
	}
	link, found := m.exportedKinds[name]
	return link, found
}

func (m *moduleCompiler) kindNames() []string {
	var names []string
	modules := map[string]*Module{"Self": m.module, "Telo": m.core}
	for alias, imported := range m.module.Imports {
		if imported.Import != nil {
			modules[alias] = imported.Import
		}
	}
	for _, alias := range slices.Sorted(maps.Keys(modules)) {
		for _, kind := range modules[alias].Kinds {
			names = append(names, alias+"."+kind.Name)
		}
	}
	return names
}

// findResource resolves `name`, `Self.name` or `Alias.name`, and reports a miss.
func (m *moduleCompiler) findResource(block *Block, name, from string, at fault.Position) *Ref {
	ref := &Ref{Name: name, At: at}
	local := strings.TrimPrefix(name, "Self.")
	ref.Target = block.Lookup(local)
	if ref.Target != nil {
		return ref
	}
	alias, short, _ := strings.Cut(name, ".")
	imported, isImport := m.module.Imports[alias]
	switch {
	case !isImport && m.declared <= MaxResources:
		m.Diagnostics.Errorf(unresolvedReference, from, at, "resource '%s' not found%s", name, fault.Hint(local, m.candidates(block.Names)))
	case !isImport || imported.Import == nil:
	case imported.Import.Exports[short] != nil:
		exported := imported.Import.Exports[short]
		ref.Target, ref.Via = exported.Target, append([]*Resource{imported}, exported.Via...)
	case imported.Import.Block.Lookup(short) != nil:
		m.Diagnostics.Errorf(unresolvedReference, from, at, "'%s' is not exported by module '%s'; add %s to its exports.resources", name, imported.Import.Name, short)
	default:
		m.Diagnostics.Errorf(unresolvedReference, from, at, "'%s' is not an exported instance of module '%s'%s",
			name, imported.Import.Name, fault.Hint(short, m.candidates(keysOf(imported.Import.Exports))))
	}
	return ref
}

func keysOf[V any](byName map[string]V) func() []string {
	return func() []string { return slices.Sorted(maps.Keys(byName)) }
}
