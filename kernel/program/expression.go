package program

import (
	"strconv"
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
	if !holdsExpression(node) {
		return nil
	}
	text, _ := node.Scalar.(string)
	key := expressionKey{tag: node.Tag, text: text}
	if node.Tag == "" && m.module.Speaks(TaggedExpressions) {
		var readable bool
		key, readable = m.tagged(node, owner)
		if !readable {
			return nil
		}
	}
	compiled := &Expr{Tag: key.tag, Source: key.text, At: node.At}
	single, known := m.expressions[key]
	if !known && !m.mayParse(text, node.At) {
		return compiled
	}
	var err error
	switch {
	case known:
	case key.tag == manifest.TagSQL:
		compiled.Fragments, compiled.Parts, err = expr.Split(text)
	case key.tag == manifest.TagCEL:
		single, err = expr.Compile(key.text)
	case key.tag == manifest.TagInterpolate:
		single, err = expr.Interpolate(text)
	default:
		single, err = expr.CompileText(text)
		if single == nil && err == nil {
			return nil
		}
	}
	if err != nil {
		m.report(err, celSyntaxError, owner, node.At)
	} else if single != nil {
		m.expressions[key], compiled.Parts = single, []*expr.Expr{single}
	}
	m.substitute(node, compiled)
	return m.specialize(compiled, owner)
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

// tagged returns the `!cel` or the `!interpolate` that untagged text with `${{` stands for. It reports
// false for text whose holes cannot be read.
func (m *moduleCompiler) tagged(node *manifest.Node, owner string) (expressionKey, bool) {
	key := expressionKey{tag: manifest.TagInterpolate, text: node.Text()}
	lone, readable := expr.ReadHoles(key.text)
	if !readable {
		m.Diagnostics.Errorf("UNTAGGED_INTERPOLATION", owner, node.At, "a `${{` has no expression and `}}` after it; write !literal for text that is meant so")
		return key, false
	}
	if lone != "" {
		key = expressionKey{tag: manifest.TagCEL, text: lone}
	}
	m.deprecated("DEPRECATED_UNTAGGED_INTERPOLATION", owner, node, key.tag+" "+strconv.Quote(key.text), "text with `${{ }}` needs a tag, and is read as %s", key.tag)
	return key, true
}

// mayParse counts text against maxExpressionBytes, and reports whether it may be parsed. It is also where a
// compilation notices that it was cancelled.
func (m *moduleCompiler) mayParse(text string, at fault.Position) bool {
	if m.expressionBytes > maxExpressionBytes {
		return false
	}
	err := m.interrupted()
	m.expressionBytes += len(text)
	if m.expressionBytes > maxExpressionBytes {
		err = fault.Limit("the expressions of an application may take %d MiB", maxExpressionBytes>>20)
	}
	if err != nil {
		m.report(err, fault.Cancelled, "", at)
		m.expressionBytes = maxExpressionBytes + 1
	}
	return err == nil
}
