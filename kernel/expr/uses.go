package expr

import "slices"

// Steps of a Use's path that stand for many keys.
const (
	// AnyMember is any value of a map, and any item of a list.
	AnyMember = "\x00member"
	// AnyItem is any item of a list. A loop over a map sees only its keys.
	AnyItem = "\x00item"
)

// Depth says how much of a value an expression looks at.
type Depth uint8

// The depths of a use.
const (
	// Surface is its type, its length and its keys.
	Surface Depth = iota
	// Compared is all that tells it from another value.
	Compared
	// Whole is everything in it.
	Whole
)

// Use is a part of a free variable that the value of an expression may depend on.
type Use struct {
	// Path starts with the variable.
	Path  []string
	Depth Depth
	// OnlyIf holds the paths that must all be present for the use to happen, as `a.b` is in `!has(a.b) || …`.
	OnlyIf [][]string

	// oneWay is set if the value cannot be read back from the result, and nullTest if it is only compared with null.
	oneWay, nullTest bool
}

// Uses returns the parts of its variables that the expression looks at. It is more precise than
// [Expr.Paths]: it follows the variables of loops back to their collections, and tells where only keys or a
// length matter.
func (e *Expr) Uses() []Use {
	var uses []Use
	useFinder{uses: &uses}.use(e.tree, Whole)
	return uses
}

// maxAliases bounds the paths that one value is followed along. Past it they count as used whole.
const maxAliases = 16

// useFinder walks an expression and records its uses. It is passed by value, so what a node changes in it
// holds only under that node.
type useFinder struct {
	uses  *[]Use
	bound *alias
	needs [][]string
	// These are for the uses that it notes.
	oneWay, nullTest bool
}

// alias is a variable of a loop or a bind, with the paths whose values it may have.
type alias struct {
	name  string
	paths [][]string
	outer *alias
}

func (f useFinder) with(name string, paths [][]string) useFinder {
	f.bound = &alias{name, paths, f.bound}
	return f
}

func (f useFinder) use(n *node, depth Depth) { f.note(f.sources(n), depth) }

func (f useFinder) note(paths [][]string, depth Depth) {
	for _, path := range paths {
		*f.uses = append(*f.uses, Use{Path: path, Depth: depth, OnlyIf: f.needs, oneWay: f.oneWay, nullTest: f.nullTest && depth == Compared})
	}
}

// sources returns the paths whose values a node may pass on without looking at them, as a select or a
// branch of `?:` does. Whatever the node does look at, it records as a use.
func (f useFinder) sources(n *node) [][]string {
	switch n.op {
	case opIdent:
		return f.lookUp(n.name)
	case opSelect, opIndex:
		key, constant := n.key()
		if !constant {
			key = AnyMember
			f.use(n.args[1], Whole)
		}
		return extended(f.sources(n.args[0]), key)
	case opHas:
		f.use(n.args[0].args[0], Surface)
	case opBind:
		return f.with(n.variable, f.sources(n.args[0])).sources(n.args[1])
	case opLoop:
		return f.loop(n)
	case opTernary:
		f.use(n.args[0], Whole)
		return f.either(n.args[1:])
	case opOr:
		f.use(n.args[0], Whole)
		f.needs = slices.Concat(f.needs, f.presentIfFalse(n.args[0]))
		f.use(n.args[1], Whole)
	default:
		return f.operands(n)
	}
	return nil
}

func (f useFinder) lookUp(name string) [][]string {
	for bound := f.bound; bound != nil; bound = bound.outer {
		if bound.name == name {
			return bound.paths
		}
	}
	return [][]string{{name}}
}

func (f useFinder) loop(n *node) [][]string {
	collection := f.sources(n.args[0])
	f.note(collection, Surface)
	for _, body := range n.args[1:] {
		f.with(n.variable, extended(collection, AnyItem)).use(body, Whole)
	}
	if n.name == "filter" {
		return collection
	}
	return nil
}

func (f useFinder) operands(n *node) [][]string {
	f.oneWay = f.oneWay || (n.op == opCall || n.op == opBinary) && slices.Contains(oneWay, n.name)
	f.nullTest = false
	switch {
	case n.op == opCall && n.name == "orValue":
		return f.either(n.args)
	case n.op == opCall && len(n.args) == 1 && slices.Contains([]string{"size", "keys", "type"}, n.name):
		f.use(n.args[0], Surface)
	case n.op == opBinary && n.name == "in":
		f.use(n.args[0], Compared)
		collection := f.sources(n.args[1])
		f.note(collection, Surface)
		f.note(extended(collection, AnyItem), Compared)
	case n.op == opBinary && (n.name == "==" || n.name == "!="):
		f.nullTest = slices.ContainsFunc(n.args, func(arg *node) bool { return arg.op == opLiteral && arg.value == nil })
		f.use(n.args[0], Compared)
		f.use(n.args[1], Compared)
	default:
		for _, arg := range n.args {
			f.use(arg, Whole)
		}
	}
	return nil
}

func (f useFinder) either(branches []*node) [][]string {
	var paths [][]string
	for _, branch := range branches {
		paths = append(paths, f.sources(branch)...)
	}
	if len(paths) > maxAliases {
		f.note(paths, Whole)
		return nil
	}
	return paths
}

// presentIfFalse returns the paths of free variables that exist whenever a condition is false.
func (f useFinder) presentIfFalse(n *node) [][]string {
	if n.op == opOr {
		return slices.Concat(f.presentIfFalse(n.args[0]), f.presentIfFalse(n.args[1]))
	}
	if n.op != opNot || n.args[0].op != opHas {
		return nil
	}
	path := n.args[0].args[0].path()
	if path == nil {
		return nil
	}
	if known := f.lookUp(path[0]); len(known) != 1 || !slices.Equal(known[0], path[:1]) {
		return nil
	}
	return [][]string{path}
}

func extended(paths [][]string, key string) [][]string {
	longer := make([][]string, len(paths))
	for i, path := range paths {
		longer[i] = append(slices.Clip(path), key)
	}
	return longer
}
