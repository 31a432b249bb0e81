package expr

import (
	"slices"
	"strings"
)

type opcode uint8

// The comment of each says what a node's args hold.
const (
	opLiteral opcode = iota
	opIdent
	opSelect  // operand
	opIndex   // operand, index
	opHas     // a select
	opCall    // arguments, after the receiver of a method
	opList    // items
	opMap     // keys and values in turn
	opLoop    // range, then one or two bodies that see the variable
	opBind    // value, body
	opAnd     // left, right
	opOr      // left, right
	opNot     // operand
	opNegate  // operand
	opBinary  // left, right
	opTernary // condition, then, else
	opText    // parts
)

// node is the syntax tree that lowering, Paths and Check share. It is much smaller than cel-go's.
type node struct {
	op opcode
	// optional marks `.?` and `[?]`.
	optional bool
	// method marks a call with a receiver.
	method bool
	// dialect is set on a call or a text whose meaning depends on it.
	dialect Dialect
	// name is the identifier, field, function, macro or operator.
	name string
	// variable is what a loop or a bind declares.
	variable string
	// value is that of a literal, or the *Function that a call is tied to.
	value any
	args  []*node
}

func (n *node) size() int64 {
	size := int64(1)
	for _, arg := range n.args {
		size += arg.size()
	}
	return size
}

// contains reports whether the node, or one under it, is wanted.
func (n *node) contains(wanted func(*node) bool) bool {
	return wanted(n) || slices.ContainsFunc(n.args, func(arg *node) bool { return arg.contains(wanted) })
}

// key returns the field that a select or a constant index reads.
func (n *node) key() (string, bool) {
	if n.op == opIndex && n.args[1].op == opLiteral {
		return keyText(n.args[1].value)
	}
	return n.name, n.op == opSelect
}

// path returns the names in a chain of selects and constant indexes from an identifier, or nil.
func (n *node) path() []string {
	var path []string
	for n.op != opIdent {
		key, constant := n.key()
		if !constant {
			return nil
		}
		path, n = append(path, key), n.args[0]
	}
	path = append(path, n.name)
	slices.Reverse(path)
	return path
}

// Paths returns each longest chain of selects and constant indexes that starts at a free variable,
// once, in the order written. A bare type name such as `string` is no variable.
func (e *Expr) Paths() [][]string {
	var paths [][]string
	seen := map[string]bool{}
	var visit func(n *node, bound []string)
	visit = func(n *node, bound []string) {
		if path := n.path(); path != nil {
			_, isType := typeNamed(strings.Join(path, "."))
			if id := strings.Join(path, "\x00"); !isType && !seen[id] && !slices.Contains(bound, path[0]) {
				seen[id], paths = true, append(paths, path)
			}
			return
		}
		for i, arg := range n.args {
			if i == 1 && n.variable != "" {
				bound = append(bound, n.variable)
			}
			visit(arg, bound)
		}
	}
	visit(e.tree, nil)
	return paths
}
