package schema

import "slices"

// maxNodes leaves room for the copies of a subschema that dynamic references call for.
const maxNodes = 4 * maxSubschemas

// unlimited stands for a maximum count that the schema does not set.
const unlimited = 1<<31 - 1

// node is one lowered subschema. Keywords are grouped by the type of value that they concern, and a group
// is nil if the subschema has none of its keywords. References are pointers, so the nodes of a recursive
// schema form cycles.
type node struct {
	mode mode
	// declared lists the types in written order, and types is their union. No type means any.
	declared []typeSet
	types    typeSet
	// form is what Normalize converts a number to: integerType, numberType or nothing.
	form typeSet
	// constant is the `const`, and fallback the `default`. Each holds one value or none, since the value
	// itself may be null.
	constant, fallback []any
	enum               []any

	logic  *logicRules
	number *numberRules
	text   *textRules
	list   *listRules
	object *objectRules
	value  *valueRules
}

// mode tells how a node judges a value: by its rules, as the schema true or false, as a stream, or as a
// value type.
type mode uint8

const (
	byRules mode = iota
	anything
	nothing
	streamSlot
	valueSlot
)

type logicRules struct {
	// all holds the targets of references, and then allOf.
	all, anyOf, oneOf          []*node
	not                        *node
	condition, then, otherwise *node
	// local is set if the first of all is the target of a $ref within its own document.
	local bool
}

type numberRules struct {
	// Each is a number, or nil.
	minimum, maximum, above, below, multipleOf any
	// format is "int32", "int64" or "".
	format string
}

type textRules struct {
	length  countRange
	pattern *pattern
	format  string
}

type listRules struct {
	length            countRange
	unique            bool
	prefix            []*node
	rest, unevaluated *node
	contains          *node
	matches           countRange
	// containsEvaluates is set from draft 2020-12 on, where unevaluatedItems skips what contains matched.
	containsEvaluates bool
}

type objectRules struct {
	size     countRange
	required []string
	// names and properties run in parallel, in written order.
	names      []string
	properties []*node
	index      map[string]int
	hasDefault bool

	patterns                          []patternProperty
	additional, unevaluated, nameRule *node
	dependencies                      []dependency
}

type patternProperty struct {
	pattern *pattern
	node    *node
}

// dependency is what an object must satisfy once it has a property.
type dependency struct {
	name     string
	required []string
	node     *node
}

// countRange is a range of counts, with both ends included.
type countRange struct{ least, most int }

func (s countRange) holds(count int) bool { return s.least <= count && count <= s.most }

// Up to this many names, scanning them beats hashing one.
const scanLimit = 8

func (o *objectRules) buildIndex() {
	if len(o.names) > scanLimit {
		o.index = make(map[string]int, len(o.names))
		for i, name := range o.names {
			o.index[name] = i
		}
	}
}

// property returns the node of a declared property, or nil.
func (o *objectRules) property(name string) *node {
	if o.index == nil {
		if i := slices.Index(o.names, name); i >= 0 {
			return o.properties[i]
		}
	} else if i, found := o.index[name]; found {
		return o.properties[i]
	}
	return nil
}

// item returns the node for the item at a position, or nil.
func (l *listRules) item(position int) *node {
	if position < len(l.prefix) {
		return l.prefix[position]
	}
	return l.rest
}
