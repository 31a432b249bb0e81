package expr

import (
	"slices"
)

// Term is a fragment of an expression, for [Expr.Substitute] to put in the place of a name.
type Term struct{ tree *node }

// Term returns the whole expression as a term.
func (e *Expr) Term() Term { return Term{e.tree} }

// Variable returns the term that reads a variable.
func Variable(name string) Term { return Term{&node{op: opIdent, name: name}} }

// Literal returns the term of a text or a number.
func Literal(v any) Term { return Term{&node{op: opLiteral, value: v}} }

// Record returns the term of an empty map, for Put to fill.
func Record() Term { return Term{&node{op: opMap, name: record}} }

// record is the name of the maps that Record makes. A constant key into one is resolved at once.
const record = "record"

// At returns the term that reads a key or an index of t.
func (t Term) At(key any) Term {
	return Term{&node{op: opIndex, args: []*node{t.tree, Literal(key).tree}}}
}

// Put adds an entry to a record.
func (t Term) Put(key any, member Term) {
	t.tree.args = append(t.tree.args, Literal(key).tree, member.tree)
}

// Quote returns a text or a number as CEL writes it.
func Quote(v any) string { return literalSource(v) }

// Substitute returns the expression with terms in the place of names. find is asked for each variable, and
// for each `variable.field`. The second result counts the parts of the new expression.
func (e *Expr) Substitute(find func(name string) (Term, bool)) (*Expr, int) {
	tree := e.tree.transform(nil, func(n *node, free func(*node) bool, inside func(*node) *node) *node {
		key, isConstant := n.key()
		name := n.name
		if isConstant && !n.optional && free(n.args[0]) {
			name = n.args[0].name + "." + key
		} else if !free(n) {
			name = ""
		}
		if term, found := find(name); found {
			return term.tree
		}
		return resolved(inside(n))
	})
	if tree == e.tree {
		return e, 1
	}
	return newExpr(e.source, tree), int(tree.size())
}

// resolved returns the member that n reads from a record, or else n.
func resolved(n *node) *node {
	key, isConstant := n.key()
	if !isConstant || n.optional || n.args[0].op != opMap || n.args[0].name != record {
		return n
	}
	for entry := range slices.Chunk(n.args[0].args, 2) {
		if text, _ := keyText(entry[0].value); text == key {
			return entry[1]
		}
	}
	return n
}

// transformer returns what stands in for a node. free tells a variable that no loop around the node
// declares, and inside returns a node with its own parts transformed.
type transformer func(n *node, free func(*node) bool, inside func(*node) *node) *node

// transform returns n itself if nothing changes.
func (n *node) transform(bound []string, replace transformer) *node {
	free := func(variable *node) bool { return variable.op == opIdent && !slices.Contains(bound, variable.name) }
	var inside func(*node) *node
	inside = func(parent *node) *node {
		args, visible := slices.Clone(parent.args), bound
		for i, arg := range args {
			if i == 1 && parent.variable != "" {
				visible = append(slices.Clip(bound), parent.variable)
			}
			if parent.op == opHas {
				// What has() is given must stay a select.
				args[i] = inside(arg)
			} else {
				args[i] = arg.transform(visible, replace)
			}
		}
		if slices.Equal(args, parent.args) {
			return parent
		}
		changed := *parent
		changed.args = args
		return &changed
	}
	return replace(n, free, inside)
}
