package kernel

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/program"
)

// readIndex holds, for each resource, the chains of fields that other resources read of it.
type readIndex map[*program.Resource][][]string

// FieldsRead returns the chains of fields that other resources' expressions read of this one's snapshot.
func (r *Resource) FieldsRead() [][]string {
	index := *Shared(r, func() *readIndex { return indexReads(r.app.program) })
	reads := index[r.node.decl]
	// A kind that extends another shows its parent's snapshot as its own.
	for owner := r.node.in.owner; owner != nil && owner.inherits(); owner = owner.in.owner {
		reads = slices.Concat(reads, index[owner.decl])
	}
	return reads
}

func (n *node) inherits() bool {
	return n.decl.Import == nil && n.decl.Kind.Body != nil && n.decl.Kind.Body.Inherits
}

func indexReads(compiled *program.Program) *readIndex {
	index := readIndex{}
	for _, module := range compiled.Modules {
		for _, reader := range append(slices.Collect(module.Resources()), module.Document) {
			for _, e := range reader.Exprs {
				for _, path := range e.Reads() {
					if len(path) > 1 && path[0] == "resources" {
						index.add(reader, e.Block.Lookup(path[1]), path[2:])
					}
				}
			}
		}
	}
	return &index
}

func (index readIndex) add(reader, read *program.Resource, fields []string) {
	switch {
	case read == nil || read == reader:
	case read.Import == nil:
		index[read] = append(index[read], fields)
	default:
		for name, exported := range read.Import.Exports {
			if len(fields) == 0 || fields[0] == name {
				index.add(reader, exported.Target, fields[min(1, len(fields)):])
			}
		}
	}
}
