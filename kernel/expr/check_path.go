package expr

import (
	"fmt"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// The codes of an expression that does not suit a host path.
const (
	CodePathRelative = "HOST_PATH_RELATIVE"
	CodePathUntyped  = "HOST_PATH_UNTYPED_SOURCE"
	CodePathEntry    = schema.EntryMismatch
)

// PathField describes a field that takes a host path.
type PathField struct {
	// Entry is "file", "directory", or "" for either.
	Entry string
	// MediaType is what a file must hold, or "".
	MediaType string
	// Constants are the other values that it takes, such as ":memory:".
	Constants []any
}

// CheckHostPath returns the problems of an expression that fills a host path. Text that nothing has
// resolved against the working folder is a problem; a value of unknown type is left to the boot.
func (e *Expr) CheckHostPath(field PathField, env Env) []Problem {
	c := checker{env: env, tree: e.tree}
	c.hostPath(e.tree, field)
	return slices.DeleteFunc(c.problems, func(p Problem) bool {
		return p.Code != CodePathRelative && p.Code != CodePathUntyped && p.Code != CodePathEntry
	})
}

func (c *checker) hostPath(n *node, field PathField) {
	switch start, isText := n.leftmost().value.(string); {
	case n.op == opTernary:
		c.hostPath(n.args[1], field)
		c.hostPath(n.args[2], field)
	case n.op == opCall && n.name == "joinPath":
		c.hostPath(n.args[0], PathField{})
	case n.op == opLiteral && slices.Contains(field.Constants, any(start)), isText && schema.IsAbsolute(start):
	case isText && start != "":
		c.report(Problem{Code: CodePathRelative, Message: "gives a relative path; extend a host path with .joinPath() instead"}, nil, nil)
	case n.op == opText || n.op == opBinary || (n.op == opCall && n.name == "string"):
		c.untypedPath("gives plain text; extend a host path with .joinPath() instead")
	default:
		c.declaredPath(n, c.behindRefs(c.check(n).declared), field)
	}
}

// leftmost returns what joined text starts with.
func (n *node) leftmost() *node {
	for n.op == opText || (n.op == opBinary && n.name == "+") {
		n = n.args[0]
	}
	return n
}

func (c *checker) declaredPath(n *node, declared Type, field PathField) {
	for _, branch := range append(declared.branches(), declared) {
		if name, arguments := schema.ValueType(branch.schema()); name == schema.HostPathType {
			if entry := arguments.Text("entry"); entry != "" && field.Entry != "" && entry != field.Entry {
				c.report(Problem{Code: CodePathEntry, Message: fmt.Sprintf("reads '%s', which is a %s, and the field takes a %s", n, entry, field.Entry)}, nil, nil)
			}
			return
		}
	}
	choices := declared.schema().List("enum")
	if constant, has := declared.schema().Get("const"); has {
		choices = []any{constant}
	}
	isRefused := func(choice any) bool {
		return !schema.IsAbsolute(as[string](choice)) && !slices.ContainsFunc(field.Constants, func(constant any) bool { return value.Equal(constant, choice) })
	}
	if declared.schema().Text("type") == "string" && (choices == nil || slices.ContainsFunc(choices, isRefused)) {
		c.untypedPath(fmt.Sprintf("reads '%s', which is plain text; declare it with x-telo-type: Telo.HostPath", n))
	}
}

func (c *checker) untypedPath(message string) {
	c.report(Problem{Code: CodePathUntyped, Message: message, MayRun: true}, nil, nil)
}
