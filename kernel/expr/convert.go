package expr

import (
	"fmt"
	"slices"

	"github.com/antlr4-go/antlr/v4"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser/gen"
)

// converter turns cel-go's tree into nodes, and keeps the first error.
type converter struct {
	source string
	runes  []rune
	info   *ast.SourceInfo
	err    error
	// equalities holds where the operator of each == and != stands.
	equalities map[*node]int32
}

func (c *converter) offset(e ast.Expr) int32 {
	span, _ := c.info.GetOffsetRange(e.ID())
	return span.Start
}

func (c *converter) fail(at ast.Expr, format string, args ...any) *node {
	if c.err == nil {
		c.err = &SyntaxError{Message: fmt.Sprintf(format, args...), Offset: byteOffset(c.source, c.offset(at))}
	}
	return &node{op: opLiteral}
}

func (c *converter) convertAll(exprs ...ast.Expr) []*node {
	nodes := make([]*node, len(exprs))
	for i, e := range exprs {
		nodes[i] = c.convert(e)
	}
	return nodes
}

func (c *converter) convert(e ast.Expr) *node {
	switch e.Kind() {
	case ast.LiteralKind:
		if e.AsLiteral() == types.NullValue {
			return &node{op: opLiteral}
		}
		return &node{op: opLiteral, value: e.AsLiteral().Value()}
	case ast.IdentKind:
		return &node{op: opIdent, name: e.AsIdent()}
	case ast.SelectKind:
		return &node{op: opSelect, name: e.AsSelect().FieldName(), args: c.convertAll(e.AsSelect().Operand())}
	case ast.ListKind:
		if len(e.AsList().OptionalIndices()) > 0 {
			return c.fail(e, "a list item cannot be marked with '?'")
		}
		return &node{op: opList, args: c.convertAll(e.AsList().Elements()...)}
	case ast.MapKind:
		return c.entries(e)
	case ast.CallKind:
		return c.call(e)
	default:
		return c.fail(e, "unexpected '{' after a name")
	}
}

func (c *converter) entries(e ast.Expr) *node {
	literal := &node{op: opMap}
	for _, entry := range e.AsMap().Entries() {
		pair := entry.AsMapEntry()
		if pair.IsOptional() {
			return c.fail(e, "a map key cannot be marked with '?'")
		}
		literal.args = append(literal.args, c.convert(pair.Key()), c.convert(pair.Value()))
	}
	return literal
}

func (c *converter) call(e ast.Expr) *node {
	call := e.AsCall()
	n := &node{op: opCall, name: call.FunctionName(), method: call.IsMemberFunction()}
	if n.method {
		n.args = c.convertAll(call.Target())
		n.args = append(n.args, c.convertAll(call.Args()...)...)
		if recognized, valid := recognize(n); valid {
			return recognized
		}
		return c.fail(e, "the first argument of %s() must be a name", n.name)
	}
	n.args = c.convertAll(call.Args()...)
	switch n.name {
	case operators.LogicalAnd:
		n.op, n.name = opAnd, "&&"
	case operators.LogicalOr:
		n.op, n.name = opOr, "||"
	case operators.LogicalNot:
		n.op, n.name = opNot, "!"
	case operators.Negate:
		n.op, n.name = opNegate, "-"
	case operators.Conditional:
		n.op, n.name = opTernary, "?:"
	case operators.Index, operators.OptIndex:
		n.op, n.optional = opIndex, n.name == operators.OptIndex
	case operators.OptSelect:
		n.name, _ = n.args[1].value.(string)
		n.op, n.optional, n.args = opSelect, true, n.args[:1]
	case operators.Has:
		if isHas(n) {
			n.op = opHas
		}
	default:
		if symbol, isOperator := operators.FindReverseBinaryOperator(n.name); isOperator {
			n.op, n.name = opBinary, symbol
			return c.regroup(n, c.offset(e))
		}
	}
	return n
}

func isHas(call *node) bool {
	return call.name == operators.Has && len(call.args) == 1 && call.args[0].op == opSelect
}

// recognize finds the macros among methods, and the functions that are written in a namespace. A macro
// is not valid unless it declares a name.
func recognize(n *node) (_ *node, valid bool) {
	namespace := ""
	if n.args[0].op == opIdent {
		namespace = n.args[0].name
	}
	switch count := len(n.args) - 1; {
	case namespace == "optional" && (n.name == "of" || n.name == "none"):
		return &node{op: opCall, name: "optional." + n.name, args: n.args[1:]}, true
	case namespace == "cel" && n.name == "bind" && count == 3:
		n.op = opBind
	case isLoop(n.name) && (count == 2 || (count == 3 && n.name == "map")):
		n.op = opLoop
	default:
		return n, true
	}
	if n.args[1].op != opIdent {
		return nil, false
	}
	n.variable = n.args[1].name
	n.args = slices.Delete(n.args, 1, 2)
	if n.op == opBind {
		n.args = n.args[1:]
	}
	return n, true
}

func isLoop(name string) bool {
	return name == "all" || name == "exists" || name == "exists_one" || name == "map" || name == "filter"
}

// regroup makes == and != bind less tightly than the other comparisons, as they do in Telo. In
// cel-go they bind alike, so that `a == b < c` arrives as `(a == b) < c`.
func (c *converter) regroup(n *node, operator int32) *node {
	left := n.args[0]
	if n.level() == levelEquality {
		c.equalities[n] = operator
	}
	if n.level() != levelRelation || left.level() != levelEquality || c.closesGroup(c.equalities[left], operator) {
		return n
	}
	n.args[0], left.args[1] = left.args[1], n
	return left
}

// closesGroup reports whether a stretch of the source closes a parenthesis that it did not open.
func (c *converter) closesGroup(from, to int32) bool {
	lexer := gen.NewCELLexer(antlr.NewInputStream(string(c.runes[from:to])))
	depth := 0
	for _, token := range lexer.GetAllTokens() {
		switch token.GetTokenType() {
		case gen.CELLexerLPAREN:
			depth++
		case gen.CELLexerRPAREN:
			depth--
		}
		if depth < 0 {
			return true
		}
	}
	return false
}
