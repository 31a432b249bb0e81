package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const maxSourceBytes = 100_000

func parse(source string) (*node, error) {
	if len(source) > maxSourceBytes {
		return nil, fault.Limit("an expression may take %d bytes", maxSourceBytes)
	}
	if tree := parsePath(source); tree != nil {
		return tree, nil
	}
	// Macros stay calls: each is lowered to a loop of its own, which beats the general expansion.
	celParser, err := parser.NewParser(parser.EnableOptionalSyntax(true), parser.MaxRecursionDepth(value.MaxDepth),
		parser.ErrorRecoveryLimit(1), parser.ErrorReportingLimit(2))
	if err != nil {
		return nil, err
	}
	text := common.NewTextSource(source)
	parsed, problems := celParser.Parse(text)
	if all := problems.GetErrors(); len(all) > 0 {
		return nil, parseError(text, all[0])
	}
	c := converter{source: source, info: parsed.SourceInfo()}
	tree := c.convert(parsed.Expr())
	return tree, c.err
}

func parseError(source common.Source, problem *common.Error) error {
	// cel-go tells this error from the others only by its text.
	if strings.Contains(problem.Message, "recursion") && problem.Location.Line() < 1 {
		return fault.Limit("an expression may nest %d levels deep", value.MaxDepth)
	}
	offset, _ := source.LocationOffset(problem.Location)
	message := strings.TrimPrefix(problem.Message, "Syntax error: ")
	message, _, _ = strings.Cut(message, " expecting {")
	return &SyntaxError{Message: message, Offset: byteOffset(source.Content(), offset)}
}

func byteOffset(source string, codePoints int32) int {
	return offsetOf(source, int64(max(codePoints, 0)))
}

// parsePath reads a plain `a.b.c`, or returns nil. Most expressions are no more than that, and the
// full parser takes fifty times as long over them.
func parsePath(source string) *node {
	if strings.Count(source, ".") >= value.MaxDepth/2 {
		return nil
	}
	var tree *node
	for name := range strings.SplitSeq(source, ".") {
		switch {
		case !isPlainName(name):
			return nil
		case tree == nil:
			tree = &node{op: opIdent, name: name}
		default:
			tree = &node{op: opSelect, name: name, args: []*node{tree}}
		}
	}
	return tree
}

func isPlainName(name string) bool {
	switch name {
	case "", "true", "false", "null", "in", "as", "break", "const", "continue", "else", "for", "function", "if",
		"import", "let", "loop", "package", "namespace", "return", "var", "void", "while":
		return false
	}
	for i, c := range []byte(name) {
		letter := c == '_' || ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z')
		if !letter && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return true
}

// converter turns cel-go's tree into nodes, and keeps the first error.
type converter struct {
	source string
	info   *ast.SourceInfo
	err    error
}

func (c *converter) fail(at ast.Expr, format string, args ...any) *node {
	if c.err == nil {
		span, _ := c.info.GetOffsetRange(at.ID())
		c.err = &SyntaxError{Message: fmt.Sprintf(format, args...), Offset: byteOffset(c.source, span.Start)}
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
		return c.method(e, n)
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
		if len(n.args) == 1 && n.args[0].op == opSelect {
			n.op = opHas
		}
	default:
		if symbol, isOperator := operators.FindReverseBinaryOperator(n.name); isOperator {
			n.op, n.name = opBinary, symbol
		}
	}
	return n
}

// method recognizes the macros, and the functions that are written in a namespace.
func (c *converter) method(e ast.Expr, n *node) *node {
	namespace := ""
	if n.args[0].op == opIdent {
		namespace = n.args[0].name
	}
	switch count := len(n.args) - 1; {
	case namespace == "optional" && (n.name == "of" || n.name == "none"):
		return &node{op: opCall, name: "optional." + n.name, args: n.args[1:]}
	case namespace == "cel" && n.name == "bind" && count == 3:
		n.op = opBind
	case isLoop(n.name) && (count == 2 || (count == 3 && n.name == "map")):
		n.op = opLoop
	default:
		return n
	}
	if n.args[1].op != opIdent {
		return c.fail(e, "the first argument of %s() must be a name", n.name)
	}
	n.variable = n.args[1].name
	n.args = slices.Delete(n.args, 1, 2)
	if n.op == opBind {
		n.args = n.args[1:]
	}
	return n
}

func isLoop(name string) bool {
	return name == "all" || name == "exists" || name == "exists_one" || name == "map" || name == "filter"
}
