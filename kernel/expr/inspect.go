package expr

import "slices"

// Chain returns the path of an expression that does nothing but read it, such as inputs.user.name,
// and otherwise nil.
func (e *Expr) Chain() []string { return e.tree.path() }

// Constant returns the value of an expression that is one literal.
func (e *Expr) Constant() (any, bool) { return e.tree.value, e.tree.op == opLiteral }

// Selects returns the texts that a condition compares the value at path with. It reports false
// unless the condition is nothing but such comparisons: `==`, `in` a list, and `||` between them.
func (e *Expr) Selects(path ...string) ([]string, bool) {
	var texts []string
	collect := func(nodes ...*node) bool {
		for _, n := range nodes {
			text, isText := n.value.(string)
			if n.op != opLiteral || !isText {
				return false
			}
			texts = append(texts, text)
		}
		return true
	}
	var visit func(n *node) bool
	visit = func(n *node) bool {
		reads := func(side int) bool { return slices.Equal(n.args[side].path(), path) }
		switch {
		case n.op == opOr:
			return visit(n.args[0]) && visit(n.args[1])
		case n.op == opBinary && n.name == "==":
			return (reads(0) && collect(n.args[1])) || (reads(1) && collect(n.args[0]))
		case n.op == opBinary && n.name == "in":
			return reads(0) && n.args[1].op == opList && collect(n.args[1].args...)
		}
		return false
	}
	if !visit(e.tree) {
		return nil, false
	}
	return texts, true
}

// Requires returns the fields of the value at a path that the expression reads without asking whether
// they exist.
func (e *Expr) Requires(path ...string) []string {
	var names []string
	var visit func(n *node)
	visit = func(n *node) {
		if name, constant := n.key(); constant && !n.optional && slices.Equal(n.args[0].path(), path) {
			names = append(names, name)
		}
		if n.op != opHas && n.variable != path[0] {
			for _, arg := range n.args {
				visit(arg)
			}
		}
	}
	visit(e.tree)
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), e.tree.testsFor)
}

// Calls returns the functions that the expression calls, sorted.
func (e *Expr) Calls() []string {
	return e.calls(func(*node) bool { return true })
}

// VaryingCalls returns the functions in the expression that give another result each time, such
// as uuidv4, sorted.
func (e *Expr) VaryingCalls() []string {
	return e.calls(func(call *node) bool {
		if fn := call.function(); fn != nil {
			return fn.varies
		}
		return slices.ContainsFunc(candidates(call), func(o *overload) bool { return o.varies })
	})
}

func (e *Expr) calls(wanted func(call *node) bool) []string {
	var names []string
	var visit func(n *node)
	visit = func(n *node) {
		if n.op == opCall && wanted(n) {
			names = append(names, n.name)
		}
		for _, arg := range n.args {
			visit(arg)
		}
	}
	visit(e.tree)
	slices.Sort(names)
	return slices.Compact(names)
}
