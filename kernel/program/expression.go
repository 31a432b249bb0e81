package program

import (
	"strings"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

const (
	celSyntaxError = "CEL_SYNTAX_ERROR"
	// maxExpressionBytes bounds the time of a compilation, most of which goes to parsing CEL.
	maxExpressionBytes = 2 << 20
)

type expressionKey struct{ tag, text string }

// expression compiles a scalar, or returns nil if it holds no expression. A broken one is reported
// and has no parts.
func (m *moduleCompiler) expression(node *manifest.Node, owner string) *Expr {
	text, _ := node.Scalar.(string)
	if !holdsExpression(node) {
		return nil
	}
	compiled := &Expr{Tag: node.Tag, Source: text, At: node.At}
	key := expressionKey{tag: node.Tag, text: text}
	single, known := m.expressions[key]
	if !known && !m.mayParse(text, node.At) {
		return compiled
	}
	var err error
	switch {
	case known:
	case node.Tag == manifest.TagSQL:
		compiled.Fragments, compiled.Parts, err = expr.Split(text)
	case node.Tag == manifest.TagCEL:
		single, err = expr.Compile(text)
	case node.Tag == manifest.TagInterpolate:
		single, err = expr.Interpolate(text)
	default:
		if single, err = expr.CompileText(text); single == nil && err == nil {
			return nil
		}
	}
	if err != nil {
		m.report(err, celSyntaxError, owner, node.At)
	} else if single != nil {
		m.expressions[key], compiled.Parts = single, []*expr.Expr{single}
	}
	return compiled
}

func holdsExpression(node *manifest.Node) bool {
	switch node.Tag {
	case manifest.TagCEL, manifest.TagSQL:
		return true
	case "", manifest.TagInterpolate:
		text, _ := node.Scalar.(string)
		return strings.Contains(text, "${{")
	}
	return false
}

func (m *moduleCompiler) mayParse(text string, at fault.Position) bool {
	if m.expressionBytes > maxExpressionBytes {
		return false
	}
	err := m.interrupted()
	if m.expressionBytes += len(text); m.expressionBytes > maxExpressionBytes {
		err = fault.Limit("the expressions of an application may take %d MiB", maxExpressionBytes>>20)
	}
	if err != nil {
		m.report(err, fault.Cancelled, "", at)
		m.expressionBytes = maxExpressionBytes + 1
	}
	return err == nil
}
