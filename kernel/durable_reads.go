package kernel

import (
	"iter"
	"slices"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Reads lists the paths that expressions read of a snapshot. An application is booted again when an object
// that it follows changes, and Reads keeps that to the changes that some expression could notice. See
// [expr.Expr.Dependencies] for the form of a path.
type Reads [][]string

// Differ reports whether a reader could tell two snapshots apart.
func (reads Reads) Differ(old, next *value.Map) bool {
	return slices.ContainsFunc(reads, func(path []string) bool { return !value.Equal(partAt(old, path), partAt(next, path)) })
}

// partAt returns the part of a value that a path of Reads depends on. Where the path cannot be followed
// further, that is all that is left of the value.
func partAt(v any, path []string) any {
	if len(path) == 0 {
		return v
	}
	step, rest := path[0], path[1:]
	if step == expr.Presence {
		return v != nil
	}
	each := func(members []any) []any {
		parts := make([]any, len(members))
		for i := 0; step == expr.AnyMember && i < len(members); i++ {
			parts[i] = partAt(members[i], rest)
		}
		return parts
	}
	isField := step != expr.AnyMember && step != expr.MemberKeys
	switch holder := v.(type) {
	case *value.Map:
		if isField {
			return partAt(holder.At(step), rest)
		}
		return holder.Refill(each(holder.Values()))
	case value.Object:
		if isField {
			field, _, _ := holder.Field(step)
			return partAt(field, rest)
		}
		fields, _ := holder.Fields()
		return partAt(fields.Clone(), path)
	case []any:
		if !isField {
			return each(holder)
		}
	}
	return v
}

// following is set once a resource of the application has called FollowInputs.
type following struct{ atomic.Bool }

// FollowInputs tells the host that what the resource declares or shows depends on things that may change,
// even if it declares nothing now. The application then stays alive after its targets have ended.
func (r *Resource) FollowInputs() { r.app.following().Store(true) }

// FollowsInputs reports whether the application has more to do after its targets have ended.
func (a *App) FollowsInputs() bool { return a.following().Load() }

func (a *App) following() *following {
	return singleton(&a.shared, func() *following { return &following{} })
}

// readIndex holds, for each resource, what other resources read of it.
type readIndex map[*program.Resource]Reads

// FieldsRead returns what other resources' expressions read of this one's snapshot.
func (r *Resource) FieldsRead() Reads {
	index := *Shared(r, func() *readIndex { return indexReads(r.app.program) })
	reads := index[r.node.decl]
	// A kind that extends another shows its parent's snapshot as its own.
	for owner := r.node.in.owner; owner != nil && owner.inherits(); owner = owner.in.owner {
		reads = slices.Concat(reads, index[owner.decl])
	}
	return reads
}

// inherits reports whether the node's kind extends another, so that its body has a parent part.
func (n *node) inherits() bool {
	return n.decl.Import == nil && n.decl.Kind.Body != nil && n.decl.Kind.Body.Inherits
}

// indexReads collects the reads of every expression in a program.
func indexReads(compiled *program.Program) *readIndex {
	index := readIndex{}
	for _, module := range compiled.Modules {
		for _, reader := range append(slices.Collect(module.Resources()), module.Document) {
			index.addReader(reader)
		}
		for _, kind := range module.Kinds {
			if kind.Body != nil && kind.Body.Block.Definition == kind && kind.Body.Mapping != nil {
				index.addReader(kind.Body.Mapping)
			}
		}
	}
	return &index
}

// addReader records what one resource's expressions read of others. Where it cannot tell which resource is
// read, it records the read for all that are visible, because a needless boot is better than a missed
// change.
func (index readIndex) addReader(reader *program.Resource) {
	for block, path := range usesOf(reader) {
		switch {
		case path[0] != "resources":
		case len(path) > 1 && path[1] != expr.AnyMember:
			index.add(reader, block.Lookup(path[1]), path[2:])
		default:
			// The name is computed, as it often is in a templated kind.
			for ; block != nil; block = block.Parent {
				for _, read := range block.Resources {
					index.add(reader, read, path[min(2, len(path)):])
				}
			}
		}
	}
	if reader.Kind != nil && reader.Kind.Body != nil {
		index.addReferences(reader)
	}
}

// addReferences adds what the body of a templated resource reads through `self` of those that it refers to.
func (index readIndex) addReferences(instance *program.Resource) {
	if len(instance.Refs) == 0 {
		return
	}
	body := instance.Kind.Body
	for _, inner := range append(slices.Collect(body.Block.All()), body.Mapping) {
		for _, path := range usesOf(inner) {
			for _, ref := range instance.Refs {
				if rest, leads := pathThroughRef(path, ref.Path); leads {
					index.add(instance, ref.Target, rest)
				}
			}
		}
	}
}

// pathThroughRef takes a path that a body reads, such as self.db.host, and the place of a reference in the
// instance's configuration, such as db. If the path leads through that place, it returns the rest, which is
// read of the reference's target.
func pathThroughRef(path, place []string) (rest []string, leads bool) {
	if path[0] != "self" {
		return nil, false
	}
	rest = path[1:]
	for i := 0; i < len(place) && len(rest) > 0; i, rest = i+1, rest[1:] {
		if rest[0] != place[i] && rest[0] != expr.AnyMember {
			return nil, false
		}
	}
	return rest, true
}

// usesOf yields the paths that a resource's expressions depend on, each with the block in which its names
// are looked up. For the collection in `forEach`, those are only its keys and the fields that are read of
// `item`.
func usesOf(reader *program.Resource) iter.Seq2[*program.Block, []string] {
	return func(yield func(*program.Block, []string) bool) {
		if reader == nil {
			return
		}
		over := reader.Config.At(reader.Kind.ItemsField())
		for _, e := range reader.Exprs {
			for _, part := range e.Parts {
				used, given := part.Dependencies()
				if over == any(e) {
					given = throughItems(given, reader)
				}
				for _, path := range slices.Concat(used, given) {
					if !yield(e.Block, path) {
						return
					}
				}
			}
		}
	}
}

// throughItems returns what a resource uses of the lists or maps that its items come from.
func throughItems(collections [][]string, reader *program.Resource) (paths [][]string) {
	ofItem := [][]string{{expr.MemberKeys}}
	for _, e := range reader.Exprs {
		// The field may hold the instance's own expressions, which could read any part of the item.
		if e.SelfPath() != nil && e.Path[0] != reader.Kind.ItemsField() {
			return collections
		}
		for _, part := range e.Parts {
			for _, path := range slices.Concat(part.Dependencies()) {
				if path[0] != program.ItemVariable {
					continue
				}
				ofItem = append(ofItem, slices.Concat([]string{expr.AnyMember}, path[1:]))
				if len(path) > 1 && path[1] == "value" {
					ofItem = append(ofItem, slices.Concat([]string{expr.AnyMember}, path[2:]))
				}
			}
		}
	}
	for _, collection := range collections {
		for _, path := range ofItem {
			paths = append(paths, slices.Concat(collection, path))
		}
	}
	return paths
}

// add records that reader reads fields of a resource. A read of an import counts for the resources that it
// exports.
func (index readIndex) add(reader, read *program.Resource, fields []string) {
	switch {
	case read == nil || read == reader:
	case read.Import == nil:
		index[read] = append(index[read], fields)
	default:
		for name, exported := range read.Import.Exports {
			if len(fields) == 0 || fields[0] == name || fields[0] == expr.AnyMember {
				index.add(reader, exported.Target, fields[min(1, len(fields)):])
			}
		}
	}
}
