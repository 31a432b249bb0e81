package schema

import (
	"bytes"
	"crypto/sha256"
	"math"
)

// An entry is the version, a checksum of the key and the body, and the body: a count and that many nodes.
const (
	checksumSize = 16
	headerSize   = 1 + checksumSize
)

// header returns the start of an entry. Its checksum covers the key, so an entry that is stored under
// another key counts as damaged.
func header(key string, body []byte) []byte {
	hash := sha256.New()
	hash.Write([]byte(key))
	hash.Write(body)
	return hash.Sum([]byte{version})[:headerSize]
}

func encodeEntry(key string, v *Validator) []byte {
	c := coder{nodes: v.nodes, positions: make(map[*node]int, len(v.nodes))}
	for i, n := range v.nodes {
		c.positions[n] = i + 1
	}
	c.length(len(v.nodes))
	for _, n := range v.nodes {
		c.node(n)
	}
	return append(header(key, c.data), c.data...)
}

// decodeEntry returns nil for an entry that is damaged, of another version, or made for another key (V6).
func decodeEntry(key string, entry []byte) *Validator {
	if len(entry) < headerSize || !bytes.Equal(entry[:headerSize], header(key, entry[headerSize:])) {
		return nil
	}
	c := coder{reading: true, rest: string(entry[headerSize:])}
	count := c.length(0)
	if count == 0 || count > maxNodes {
		return nil
	}
	nodes := make([]node, count)
	c.nodes = make([]*node, count)
	for i := range nodes {
		c.nodes[i] = &nodes[i]
	}
	for _, n := range c.nodes {
		c.node(n)
	}
	if !c.require(c.rest == "") {
		return nil
	}
	return newValidator(c.nodes)
}

// node codes one node. Flags come first, and tell which groups of rules follow.
func (c *coder) node(n *node) {
	choices := n.constant != nil || n.enum != nil
	fallback, special := n.fallback != nil, n.mode != byRules || n.form != 0
	logic, number, text, list, object := n.logic != nil, n.number != nil, n.text != nil, n.list != nil, n.object != nil
	c.flags(&special, &fallback, &choices, &object, &text, &number, &list, &logic)
	each(c, &n.declared, func(t *typeSet) {
		small(c, t, math.MaxUint8)
		if c.reading {
			n.types |= *t
		}
	})
	if special {
		small(c, &n.mode, valueSlot)
		small(c, &n.form, numberType)
		optional(c, n.mode == valueSlot, &n.value, c.valueRules)
	}
	if fallback {
		each(c, &n.fallback, c.value)
	}
	if choices {
		each(c, &n.constant, c.value)
		each(c, &n.enum, c.value)
	}
	optional(c, logic, &n.logic, c.logic)
	optional(c, number, &n.number, c.number)
	optional(c, text, &n.text, c.textRules)
	optional(c, list, &n.list, c.list)
	optional(c, object, &n.object, c.object)
}

// optional codes a group of rules that may be absent.
func optional[T any](c *coder, present bool, rules **T, code func(*T)) {
	if !present {
		return
	}
	if c.reading {
		*rules = new(T)
	}
	code(*rules)
}

// link codes a node that may be nil by its position, counting from one.
func (c *coder) link(n **node) {
	position := c.positions[*n]
	small(c, &position, len(c.nodes))
	if c.reading && position > 0 {
		*n = c.nodes[position-1]
	}
}

// child is link for a node that must be there.
func (c *coder) child(n **node) {
	c.link(n)
	c.require(*n != nil)
}

func (c *coder) span(s *countRange) {
	// Shifted so that the usual maximum, which is none, takes one byte.
	shifted := (s.most + 1) & unlimited
	small(c, &s.least, unlimited)
	small(c, &shifted, unlimited)
	if c.reading {
		s.most = (shifted - 1) & unlimited
	}
}

func (c *coder) pattern(p *pattern) { c.text(&p.source) }

func (c *coder) logic(rules *logicRules) {
	c.flags(&rules.local)
	each(c, &rules.all, c.child)
	each(c, &rules.anyOf, c.child)
	each(c, &rules.oneOf, c.child)
	for _, n := range [...]**node{&rules.not, &rules.condition, &rules.then, &rules.otherwise} {
		c.link(n)
	}
}

func (c *coder) valueRules(rules *valueRules) {
	c.flags(&rules.nullable)
	c.text(&rules.name)
	c.text(&rules.entry)
	c.text(&rules.mediaType)
	c.link(&rules.scheme)
	if since := c.uint(rules.since); c.reading {
		rules.since = since
	}
}

func (c *coder) number(rules *numberRules) {
	for _, bound := range [...]*any{&rules.minimum, &rules.maximum, &rules.above, &rules.below, &rules.multipleOf} {
		c.value(bound)
	}
	c.text(&rules.format)
}

func (c *coder) textRules(rules *textRules) {
	patterned := rules.pattern != nil
	c.flags(&patterned)
	optional(c, patterned, &rules.pattern, c.pattern)
	c.span(&rules.length)
	c.text(&rules.format)
	c.require(rules.format == "" || textFormat(rules.format) != nil)
}

func (c *coder) list(rules *listRules) {
	c.flags(&rules.unique, &rules.containsEvaluates)
	c.span(&rules.length)
	c.span(&rules.matches)
	each(c, &rules.prefix, c.child)
	c.link(&rules.rest)
	c.link(&rules.unevaluated)
	c.link(&rules.contains)
}

func (c *coder) object(rules *objectRules) {
	c.flags(&rules.hasDefault)
	c.span(&rules.size)
	each(c, &rules.required, c.text)
	each(c, &rules.names, c.text)
	each(c, &rules.properties, c.child)
	if c.require(len(rules.names) == len(rules.properties)) && c.reading {
		rules.buildIndex()
	}
	each(c, &rules.patterns, func(p *patternProperty) {
		optional(c, true, &p.pattern, c.pattern)
		c.child(&p.node)
	})
	each(c, &rules.dependencies, func(d *dependency) {
		c.text(&d.name)
		each(c, &d.required, c.text)
		c.link(&d.node)
	})
	c.link(&rules.additional)
	c.link(&rules.unevaluated)
	c.link(&rules.nameRule)
}
