package expr

import "slices"

// Masked returns a copy of the expression for use in a message. Each part of the result that would be
// computed from a secret is mask instead; isSecret tells which paths lead to one. The parts are the holes
// of a text, the members of a list or a map, and the branches of a condition. If nothing is secret, it
// returns e itself.
func (e *Expr) Masked(isSecret func(path []string) bool, mask string) *Expr {
	m := masker{isSecret: isSecret, mask: &node{op: opLiteral, value: mask}}
	if !m.reveals(e.tree) {
		return e
	}
	return newExpr(e.source, m.apply(e.tree))
}

type masker struct {
	isSecret func(path []string) bool
	mask     *node
}

// oneWay lists the functions and operators from whose result an argument cannot be read.
var oneWay = []string{"size", "md5", "sha1", "sha256", "sha512", "hmac", "==", "!="}

// reveals reports whether a secret could be read back from the value of a node.
func (m masker) reveals(n *node) bool {
	if path := n.path(); path != nil {
		return m.isSecret(path)
	}
	if n.op == opHas || ((n.op == opCall || n.op == opBinary) && slices.Contains(oneWay, n.name)) {
		return false
	}
	return slices.ContainsFunc(n.args, m.reveals)
}

// apply replaces the smallest parts of n that reveal a secret with the mask.
func (m masker) apply(n *node) *node {
	if !m.reveals(n) {
		return n
	}
	if n.op != opText && n.op != opList && n.op != opMap && n.op != opTernary && !joinsText(n) {
		return m.mask
	}
	masked := *n
	masked.args = slices.Clone(n.args)
	for i, arg := range n.args {
		if isCondition := n.op == opTernary && i == 0; !isCondition {
			masked.args[i] = m.apply(arg)
		}
	}
	return &masked
}

// joinsText reports whether n is a chain of + with literal text in it.
func joinsText(n *node) bool {
	return n.op == opBinary && n.name == "+" && slices.ContainsFunc(n.args, func(arg *node) bool {
		_, isText := arg.value.(string)
		return isText || joinsText(arg)
	})
}
