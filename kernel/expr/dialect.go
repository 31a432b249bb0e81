package expr

import "slices"

// Dialect is a set of the changes that Telo has made to what expressions mean. Compile gives none of them.
type Dialect uint8

const (
	// Days lets duration() read the units d and w.
	Days Dialect = 1 << iota
	// PlainForms writes timestamps and bytes as value.AppendPlainJSON does.
	PlainForms
	// RE2 reads the pattern of matches() as RE2, and not as ECMAScript. Check then tries written patterns.
	RE2
)

// In returns the expression as a dialect reads it. That is e itself if nothing in it differs.
func (e *Expr) In(dialect Dialect) *Expr {
	if dialect == 0 {
		return e
	}
	return e.rewritten(func(n *node) *node {
		if !n.hasDialects() {
			return n
		}
		marked := *n
		marked.dialect = dialect
		return &marked
	})
}

func (n *node) hasDialects() bool {
	return (n.op == opText && n.name == interpolation) || (n.op == opCall && slices.ContainsFunc(catalog()[n.name], func(o *overload) bool { return o.with != 0 }))
}

// rewritten returns e with each node replaced, from the leaves up. What stays the same is shared.
func (e *Expr) rewritten(replace func(*node) *node) *Expr {
	var visit func(n *node) *node
	visit = func(n *node) *node {
		edited := n
		for i, arg := range n.args {
			replacement := visit(arg)
			if replacement == arg {
				continue
			}
			if edited == n {
				edited = new(*n)
				edited.args = slices.Clone(n.args)
			}
			edited.args[i] = replacement
		}
		return replace(edited)
	}
	if tree := visit(e.tree); tree != e.tree {
		return newExpr(e.source, tree)
	}
	return e
}
