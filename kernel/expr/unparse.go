package expr

import (
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// How tightly each form of expression binds.
const (
	levelTernary = iota
	levelOr
	levelAnd
	levelEquality
	levelRelation
	levelSum
	levelProduct
	levelUnary
	levelMember
)

// String writes the node as source, for messages.
func (n *node) String() string {
	var w sourceWriter
	w.write(n, levelTernary)
	if w.Len() > maxQuotedBytes {
		return "…"
	}
	return w.String()
}

// rewritten returns the source of n with one node replaced.
func (n *node) rewritten(old, replacement *node) string {
	w := sourceWriter{old: old, replacement: replacement}
	w.write(n, levelTernary)
	return w.String()
}

func (n *node) level() int {
	switch {
	case n.op == opTernary:
		return levelTernary
	case n.op == opOr:
		return levelOr
	case n.op == opAnd:
		return levelAnd
	case n.op == opNot || n.op == opNegate || kindOf(n.value)&kindNumber != 0:
		return levelUnary
	case n.op != opBinary:
		return levelMember
	case n.name == "==" || n.name == "!=":
		return levelEquality
	case n.name == "+" || n.name == "-":
		return levelSum
	case n.name == "*" || n.name == "/" || n.name == "%":
		return levelProduct
	}
	return levelRelation
}

type sourceWriter struct {
	strings.Builder
	old, replacement *node
}

// write adds n, in parentheses if it binds less tightly than its place needs.
func (w *sourceWriter) write(n *node, needed int) {
	if n == w.old {
		n = w.replacement
	}
	if n.level() < needed {
		w.WriteByte('(')
		defer w.WriteByte(')')
	}
	switch n.op {
	case opLiteral:
		w.WriteString(literalSource(n.value))
	case opIdent:
		w.WriteString(n.name)
	case opSelect, opIndex:
		w.access(n)
	case opList:
		w.sequence("[", n.args, "]")
	case opMap:
		w.entries(n.args)
	case opNot, opNegate:
		w.WriteString(n.name)
		w.write(n.args[0], levelMember)
	case opAnd, opOr, opBinary:
		w.write(n.args[0], n.level())
		w.WriteString(" " + n.name + " ")
		if n.op == opBinary {
			w.write(n.args[1], n.level()+1)
		} else {
			w.write(n.args[1], n.level())
		}
	case opTernary:
		w.write(n.args[0], levelOr)
		w.WriteString(" ? ")
		w.write(n.args[1], levelOr)
		w.WriteString(" : ")
		w.write(n.args[2], levelTernary)
	default:
		w.call(n)
	}
}

func (w *sourceWriter) access(n *node) {
	mark := ""
	if n.optional {
		mark = "?"
	}
	w.write(n.args[0], levelMember)
	switch {
	case n.op != opSelect:
		w.sequence("["+mark, n.args[1:], "]")
	case isPlainName(n.name):
		w.WriteString("." + mark + n.name)
	default:
		w.WriteString("." + mark + "`" + n.name + "`")
	}
}

func (w *sourceWriter) call(n *node) {
	args := n.args
	if n.op == opBind {
		w.WriteString("cel.")
	} else if n.method {
		w.write(args[0], levelMember)
		w.WriteByte('.')
		args = args[1:]
	}
	open := n.name + "("
	if n.variable != "" {
		open += n.variable + ", "
	}
	w.sequence(open, args, ")")
}

func (w *sourceWriter) sequence(open string, items []*node, closing string) {
	w.WriteString(open)
	for i, item := range items {
		if i > 0 {
			w.WriteString(", ")
		}
		w.write(item, levelTernary)
	}
	w.WriteString(closing)
}

func (w *sourceWriter) entries(pairs []*node) {
	w.WriteByte('{')
	for i, part := range pairs {
		if i%2 == 1 {
			w.WriteString(": ")
		} else if i > 0 {
			w.WriteString(", ")
		}
		w.write(part, levelTernary)
	}
	w.WriteByte('}')
}

func literalSource(v any) string {
	switch v := v.(type) {
	case string:
		quoted := strconv.Quote(v)
		if strings.ContainsAny(v, `'"`) {
			return quoted
		}
		return "'" + quoted[1:len(quoted)-1] + "'"
	case []byte:
		var escaped strings.Builder
		for _, b := range v {
			escaped.WriteString(`\` + strconv.FormatUint(uint64(b)|0o1000, 8)[1:])
		}
		return "b'" + escaped.String() + "'"
	case uint64:
		return strconv.FormatUint(v, 10) + "u"
	case float64:
		if text := value.FormatDouble(v); !strings.ContainsAny(text, ".e") {
			return text + ".0"
		}
	}
	text, _ := keyText(v)
	return text
}
