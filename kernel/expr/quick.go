package expr

import (
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/operators"
)

// quickParser reads the CEL that manifests are mostly written in, many times as fast as cel-go, whose
// parser would otherwise be half of a boot. It gives up on rarer syntax and on every mistake, so cel-go
// alone decides what is an error. FuzzQuickParser holds it to the same trees.
type quickParser struct {
	tokens []string
	failed bool
}

// parseQuickly returns nil if the source is for cel-go.
func parseQuickly(source string) *node {
	p := quickParser{tokens: tokenize(source)}
	if tree := p.expression(); !p.failed && len(p.tokens) == 0 {
		return tree
	}
	return nil
}

func (p *quickParser) giveUp() *node {
	p.tokens, p.failed = nil, true
	return &node{op: opLiteral}
}

func (p *quickParser) next() (token string) {
	if len(p.tokens) > 0 {
		token, p.tokens = p.tokens[0], p.tokens[1:]
	}
	return token
}

func (p *quickParser) sees(tokens ...string) bool {
	return len(p.tokens) > 0 && slices.Contains(tokens, p.tokens[0])
}

func (p *quickParser) take(token string) bool { return p.sees(token) && p.next() == token }

func (p *quickParser) expect(token string) {
	if !p.take(token) {
		p.giveUp()
	}
}

func (p *quickParser) expression() *node {
	condition := p.or()
	if !p.take("?") {
		return condition
	}
	then := p.or()
	p.expect(":")
	return &node{op: opTernary, name: "?:", args: []*node{condition, then, p.expression()}}
}

func (p *quickParser) or() *node  { return p.logical(opOr, "||", p.and) }
func (p *quickParser) and() *node { return p.logical(opAnd, "&&", p.relation) }

func (p *quickParser) logical(op opcode, symbol string, operand func() *node) *node {
	terms := []*node{operand()}
	for p.take(symbol) {
		terms = append(terms, operand())
	}
	return balance(op, symbol, terms)
}

// balance joins the terms of a run of && or || into a balanced tree, as cel-go does.
func balance(op opcode, symbol string, terms []*node) *node {
	if len(terms) == 1 {
		return terms[0]
	}
	half := (len(terms) + 1) / 2
	return &node{op: op, name: symbol, args: []*node{balance(op, symbol, terms[:half]), balance(op, symbol, terms[half:])}}
}

// relation takes one comparison at most, because a run of them needs regrouping.
func (p *quickParser) relation() *node {
	left := p.sum()
	if p.sees("==", "!=", "<", "<=", ">", ">=", "in") {
		return p.binary(left, p.sum)
	}
	return left
}

func (p *quickParser) sum() *node {
	left := p.product()
	for p.sees("+", "-") {
		left = p.binary(left, p.product)
	}
	return left
}

func (p *quickParser) product() *node {
	left := p.unary()
	for p.sees("*", "/", "%") {
		left = p.binary(left, p.unary)
	}
	return left
}

func (p *quickParser) binary(left *node, operand func() *node) *node {
	symbol := p.next()
	return &node{op: opBinary, name: symbol, args: []*node{left, operand()}}
}

func (p *quickParser) unary() *node {
	if p.take("!") {
		return &node{op: opNot, name: "!", args: []*node{p.member()}}
	}
	return p.member()
}

func (p *quickParser) member() *node {
	n := p.primary()
	for {
		switch {
		case p.take("["):
			n = &node{op: opIndex, name: operators.Index, args: []*node{n, p.expression()}}
			p.expect("]")
		case p.take("."):
			n = p.selection(n)
		default:
			return n
		}
	}
}

func (p *quickParser) selection(operand *node) *node {
	optional, name := p.take("?"), p.next()
	switch {
	case !isPlainName(name):
		return p.giveUp()
	case optional || !p.take("("):
		return &node{op: opSelect, optional: optional, name: name, args: []*node{operand}}
	}
	if n, valid := recognize(&node{op: opCall, method: true, name: name, args: p.list([]*node{operand}, ")")}); valid {
		return n
	}
	return p.giveUp()
}

func (p *quickParser) primary() *node {
	switch token := p.next(); {
	case token == "(":
		defer p.expect(")")
		return p.expression()
	case token == "[":
		return &node{op: opList, args: p.list([]*node{}, "]")}
	case token == "{":
		return p.entries()
	case !isPlainName(token):
		return p.literal(token)
	case token[0] != '_' && p.take("("): // cel-go's names for operators begin with an underscore.
		n := &node{op: opCall, name: token, args: p.list([]*node{}, ")")}
		if isHas(n) {
			n.op = opHas
		}
		return n
	default:
		return &node{op: opIdent, name: token}
	}
}

func (p *quickParser) list(items []*node, closer string) []*node {
	for more := !p.sees(closer); more; more = p.take(",") {
		items = append(items, p.expression())
	}
	p.expect(closer)
	return items
}

func (p *quickParser) entries() *node {
	n := &node{op: opMap}
	for more := !p.sees("}"); more; more = p.take(",") {
		key := p.expression()
		p.expect(":")
		n.args = append(n.args, key, p.expression())
	}
	p.expect("}")
	return n
}

func (p *quickParser) literal(token string) *node {
	var v any
	var err error
	switch {
	case token == "null":
	case token == "true" || token == "false":
		v = token == "true"
	case strings.HasPrefix(token, `'`) || strings.HasPrefix(token, `"`):
		v = token[1 : len(token)-1]
	case strings.Contains(token, "."):
		v, err = strconv.ParseFloat(token, 64)
	default:
		v, err = strconv.ParseInt(token, 10, 64)
	}
	if err != nil {
		return p.giveUp()
	}
	return &node{op: opLiteral, value: v}
}
