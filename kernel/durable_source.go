package kernel

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Source tells how a part of a configuration was written, which its value no longer shows: as a null, as a
// number with a leading zero, or as an expression that generates a value.
//
// The place where a value is used is often not where it was written. A body forwards `self.password`, and a
// library forwards `variables.password`. A Source follows such an expression back to the instance or the
// import that supplies the value.
type Source struct {
	// compiled is the part before binding, node is its YAML, and in is the container whose variables it
	// reads.
	compiled any
	node     *manifest.Node
	in       *container
	// origins caches the results of Origin.
	origins map[boundExpr]string
	// item is set in the configuration of one item.
	item *itemSource
	// salt is the item's key if one expression gives all items. It gives each item an Origin of its own.
	salt string
}

// itemSource is an item, and how it was written. For an entry of a map, from is the source of its value.
type itemSource struct {
	value   any
	from    Source
	isEntry bool
}

// boundExpr identifies an expression in one container. The same expression of a body has other inputs in
// each instance.
type boundExpr struct {
	expr *program.Expr
	in   *container
}

// Source returns that of the resource's whole configuration.
func (r *Resource) Source() Source { return r.node.source(map[boundExpr]string{}) }

func (n *node) source(origins map[boundExpr]string) Source {
	for n.decl.Forwards {
		n = n.in.owner
	}
	return Source{compiled: n.decl.Config, node: n.decl.Node, in: n.in, origins: origins}
}

// At returns the source of a field, or of the item with an index. All that an expression gives has
// that expression as its source.
func (s Source) At(key string) Source {
	switch written := s.compiled.(type) {
	case *program.Expr:
		return s
	case *value.Map:
		s.compiled = written.At(key)
	case []any:
		s.compiled = itemAt(written, key)
	default:
		s.compiled = nil
	}
	s.node = s.node.Find(key)
	if e, computed := s.compiled.(*program.Expr); computed && e.Fragments == nil && len(e.Parts) == 1 {
		if supplier, found := s.supplier(e.Parts[0].Chain()); found {
			return supplier
		}
	}
	return s
}

// member is At for the source of an item.
func (s Source) member(key string) Source {
	if _, computed := s.compiled.(*program.Expr); computed {
		s.salt, s.origins = key, map[boundExpr]string{}
	}
	return s.At(key)
}

// itemAt returns the item whose index a key spells, or nil.
func itemAt(list []any, key string) any {
	if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(list) {
		return list[i]
	}
	return nil
}

// supplier returns where the value of a chain such as self.db.host is written, if an instance, an import or
// a list of items supplies it.
func (s Source) supplier(chain []string) (Source, bool) {
	var owner *node
	switch {
	case len(chain) == 0:
	case chain[0] == program.ItemVariable && s.item != nil:
		return s.item.supplier(chain[1:])
	case chain[0] == "self":
		for c := s.in; c != nil && owner == nil; c = c.parent {
			if c.owner != nil && c.owner.decl.Import == nil && c.owner.isImportOrBody() {
				owner = c.owner
			}
		}
		chain = chain[1:]
	case chain[0] == "variables" || chain[0] == "secrets":
		owner = s.in.module().owner
	}
	if owner == nil {
		return Source{}, false
	}
	supplier := owner.source(s.origins)
	supplier.item, supplier.salt = s.item, s.salt
	return supplier.along(chain)
}

// supplier returns the source of a chain of fields under `item`.
func (i *itemSource) supplier(chain []string) (Source, bool) {
	if !i.isEntry {
		return i.from.along(chain)
	}
	if len(chain) == 0 || chain[0] != "value" {
		return Source{}, false
	}
	return i.from.along(chain[1:])
}

func (s Source) along(chain []string) (Source, bool) {
	for _, key := range chain {
		s = s.At(key)
	}
	return s, s.compiled != nil
}

// IsNull reports whether the manifest says null here, as opposed to an expression that gives it.
func (s Source) IsNull() bool { return s.compiled == nil && s.node != nil }

// Octal returns the number that digits with a leading zero stand for in YAML 1.1.
func (s Source) Octal() (int64, bool) {
	if s.node == nil || !s.node.LeadingZero {
		return 0, false
	}
	digits, _ := value.Text(s.node.Scalar)
	number, err := strconv.ParseInt(digits, 8, 64)
	return number, err == nil
}

// Origin returns "" unless the value is generated, which means that its expression draws a random value or
// reads the clock. It then returns a hash of that expression and its other inputs. The value differs in
// every boot, but the hash does not, so a controller keeps the first value for as long as the hash stays
// the same.
func (s Source) Origin() string {
	e, computed := s.compiled.(*program.Expr)
	if !computed {
		return ""
	}
	origin, known := s.origins[boundExpr{e, s.in}]
	if !known {
		if s.varies(e) {
			origin = s.digest()
		}
		s.origins[boundExpr{e, s.in}] = origin
	}
	return origin
}

// varies reports whether an expression generates a value itself, or reads one that its supplier generates.
func (s Source) varies(e *program.Expr) bool {
	return slices.ContainsFunc(e.Parts, func(part *expr.Expr) bool { return part.VaryingCalls() != nil }) ||
		slices.ContainsFunc(e.Reads(), func(chain []string) bool {
			supplier, found := s.supplier(chain)
			return found && supplier.holdsGenerated()
		})
}

func (s Source) holdsGenerated() bool {
	return s.Origin() != "" || slices.ContainsFunc(s.keys(), func(key string) bool { return s.At(key).holdsGenerated() })
}

func (s Source) keys() (keys []string) {
	switch written := s.compiled.(type) {
	case *value.Map:
		return written.Keys()
	case []any:
		for i := range written {
			keys = append(keys, strconv.Itoa(i))
		}
	}
	return keys
}

// digest hashes all that decides a value, except chance and the clock. It is stored in objects, and a
// different hash regenerates users' passwords, so what goes into it must never change.
func (s Source) digest() string {
	hash := sha256.New()
	switch written := s.compiled.(type) {
	case *program.Expr:
		fmt.Fprintf(hash, "%q%s", written.Source, s.salt)
		for _, part := range written.Parts {
			fmt.Fprint(hash, part.Functions())
		}
		for _, chain := range written.Reads() {
			if supplier, found := s.supplier(chain); found && supplier.holdsGenerated() {
				fmt.Fprint(hash, supplier.digest())
			} else {
				fmt.Fprintf(hash, "%q", asJSON(s.read(chain)))
			}
		}
	case *value.Map, []any:
		for _, key := range s.keys() {
			fmt.Fprintf(hash, "%q%s", key, s.At(key).digest())
		}
	default:
		fmt.Fprintf(hash, "%q", asJSON(written))
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
}

// read follows a chain of fields as far as it leads.
func (s Source) read(chain []string) any {
	found, _ := s.in.scope.Lookup(chain[0])
	if chain[0] == program.ItemVariable && s.item != nil {
		found = s.item.value
	}
	for _, key := range chain[1:] {
		switch holder := found.(type) {
		case *value.Map:
			found = holder.At(key)
		case value.Object:
			found, _, _ = holder.Field(key)
		case []any:
			found = itemAt(holder, key)
		}
	}
	return found
}

// asJSON gives nothing for what is no data, such as a reference.
func asJSON(v any) []byte {
	data, _ := value.AppendJSON(nil, v)
	return data
}
