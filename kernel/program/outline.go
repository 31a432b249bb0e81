package program

import (
	"iter"
	"maps"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/schema"
)

// This file lists what the compiler would resolve, for editors.

// VisibleKinds iterates over the kinds that the module can name, each under that name: its own, those
// that its imports export, and Telo's.
func (m *Module) VisibleKinds() iter.Seq2[string, *Kind] {
	return func(yield func(string, *Kind) bool) {
		all := func(alias string, names iter.Seq[string]) bool {
			for _, short := range slices.Sorted(names) {
				name := alias + "." + short
				if kind := m.FindKind(name); kind != nil && !yield(name, kind) {
					return false
				}
			}
			return true
		}
		if !all("Self", maps.Keys(m.kindsByName)) {
			return
		}
		for _, alias := range slices.Sorted(maps.Keys(m.Imports)) {
			if library := m.Imports[alias].Import; library != nil && !all(alias, library.exportedKindNames()) {
				return
			}
		}
		all("Telo", maps.Keys(m.Document.Kind.Module.kindsByName))
	}
}

func (m *Module) exportedKindNames() iter.Seq[string] {
	if m.exportedKinds == nil {
		return maps.Keys(m.kindsByName)
	}
	return maps.Keys(m.exportedKinds)
}

// VisibleResources iterates over the resources that a `!ref` in the block can name, each under that name:
// those of the block and of the enclosing ones, and then those that the imports export.
func (b *Block) VisibleResources() iter.Seq2[string, *Resource] {
	return func(yield func(string, *Resource) bool) {
		for block := b; block != nil; block = block.Parent {
			for _, resource := range block.Resources {
				isNamed := !resource.Inline || resource.Node.Get("metadata") != nil
				if isNamed && resource.KindName != importKind && b.Lookup(resource.Name) == resource && !yield(resource.Name, resource) {
					return
				}
			}
		}
		for _, alias := range slices.Sorted(maps.Keys(b.Module.Imports)) {
			library := b.Module.Imports[alias].Import
			if library == nil {
				continue
			}
			for _, name := range slices.Sorted(maps.Keys(library.Exports)) {
				if !yield(alias+"."+name, library.Exports[name].Target) {
					return
				}
			}
		}
	}
}

// SlotOf returns the table of slots for a schema that is no kind's, such as that of a call's inputs.
func (p *Program) SlotOf(document any) *Slot {
	builder := slotBuilder{resolve: p.Resolve, built: map[string]*Slot{}}
	return builder.slot([]schema.Subschema{schema.Root(document)})
}
