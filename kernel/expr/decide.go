package expr

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Interest is how much of a value an expression needs.
type Interest uint8

// The interests of a read. A reader may leave out what is not asked for.
const (
	InValue Interest = iota
	// InSize needs the keys of a map or the length of a list, and none of the members.
	InSize
	// InPresence needs only to know whether the value is null or absent.
	InPresence
)

// Reader gives Decide the value at a path that starts with a variable, and reports whether there is one.
type Reader func(path []string, interest Interest) (v any, found bool, err error)

// Decide evaluates the expression at compile time, when there is no scope. It asks read for each path that
// the expression reads, puts the answers into the tree as literals, and evaluates that. An error of read is
// returned as it is.
func (e *Expr) Decide(ctx context.Context, read Reader) (any, error) {
	d := decision{read: read}
	tree := e.tree.transform(nil, d.replace)
	if d.err != nil {
		return nil, d.err
	}
	result, err := newExpr(e.source, tree).Eval(ctx, NewScope(time.Now))
	if err != nil && d.unset != "" {
		return nil, fmt.Errorf("%s is not set; test it with `!= null` first", d.unset)
	}
	return result, err
}

// decision rewrites an expression for Decide, with the reader's answers in place of the paths.
type decision struct {
	read Reader
	err  error
	// unset is the first path without a value. It is left in the tree, and fails only if it is reached.
	unset string
}

// replace is a transformer. It asks for no more than the node needs: only the presence of a value under
// has() or beside null, and only its size under size().
func (d *decision) replace(n *node, free func(*node) bool, inside func(*node) *node) *node {
	isRead := func(operand *node) bool {
		path := operand.path()
		_, isType := typeNamed(strings.Join(path, "."))
		return path != nil && !isType && free(Variable(path[0]).tree)
	}
	asking := func(i int, interest Interest) *node {
		asked := *n
		asked.args = slices.Clone(n.args)
		asked.args[i] = d.literal(n.args[i], interest)
		return &asked
	}
	switch {
	case isRead(n):
		return d.literal(n, InValue)
	case n.op == opHas && isRead(n.args[0]):
		return Literal(d.literal(n.args[0], InPresence).value != nil).tree
	case n.op == opCall && n.name == "size" && len(n.args) == 1 && isRead(n.args[0]):
		return asking(0, InSize)
	case n.op == opBinary && (n.name == "==" || n.name == "!="):
		for i, side := range n.args {
			if other := n.args[1-i]; isRead(side) && other.op == opLiteral && other.value == nil {
				return asking(i, InPresence)
			}
		}
	}
	return inside(n)
}

// literal returns the literal for the value of a path, or the path itself if it has none.
func (d *decision) literal(n *node, interest Interest) *node {
	v, found, err := d.read(n.path(), interest)
	d.err = cmp.Or(d.err, err)
	switch {
	case interest == InPresence:
	case n.contains(func(step *node) bool { return step.optional }):
		v = optional{value: v, present: found}
	case !found:
		d.unset = cmp.Or(d.unset, n.String())
		return n
	}
	return Literal(v).tree
}
