package schema

import (
	"slices"
	"strconv"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// This file gives the parts of a value the forms that their schemas declare. None of it checks
// anything or changes its argument: what cannot be converted stays, for a check to report.

// features says which conversions a schema calls for anywhere.
type features struct {
	// encoded is set for a type that is written as text.
	encoded, urls, hostPaths bool
}

func (f *features) note(valueType string) {
	f.encoded = f.encoded || isInstance(valueType) || valueType == BytesType
	f.urls = f.urls || valueType == URLType
	f.hostPaths = f.hostPaths || valueType == HostPathType
}

// HasValueTypes reports whether the schema names a type that is written as text, or a host path.
func (s *Schema) HasValueTypes() bool { return s != nil && (s.encoded || s.hostPaths) }

// DecodeText reads the durations, timestamps, URLs and bytes in a value that comes from outside.
func (s *Schema) DecodeText(v any, charge value.Charge) (any, error) {
	return s.decode(v, "", charge)
}

// DecodeLiterals is DecodeText for what a manifest writes, against a version of the schema's module.
func (s *Schema) DecodeLiterals(v any, version string) any {
	decoded, err := s.decode(v, version, nil)
	if err != nil {
		// The check that follows meets the same problem.
		return v
	}
	return decoded
}

func (s *Schema) decode(v any, version string, charge value.Charge) (any, error) {
	if s == nil || !s.encoded {
		return v, nil
	}
	validator, err := s.validator()
	if err != nil {
		return nil, err
	}
	return validator.At(version).convert(v, charge, (*converter).decode)
}

func (c *converter) decode(n *node, v any) (any, bool) {
	switch {
	case n.types&bytesType != 0:
		return readBytes(v)
	case c.binds(n):
		return n.value.read(v)
	}
	return nil, false
}

// decodeConstants reads the text in the defaults and choices of a validator that is still being made.
func (v *Validator) decodeConstants() {
	for _, n := range v.nodes {
		for _, constants := range []*[]any{&n.fallback, &n.constant, &n.enum} {
			// For old versions, choices are compared with text.
			if *constants == nil || (constants != &n.fallback && (n.value == nil || n.value.since > 0)) {
				continue
			}
			*constants = slices.Clone(*constants)
			for i, constant := range *constants {
				c := converter{walker: newWalker(constant, options{}), leaf: (*converter).decode}
				c.version = ^uint64(0)
				(*constants)[i] = c.value(n, constant)
			}
		}
	}
}

func (c *converter) buildURL(n *node, v any) (any, bool) {
	if !c.binds(n) || n.value.name != URLType {
		return nil, false
	}
	return n.value.read(v)
}

// DeclareNumbers gives each number its declared type, where that loses nothing: int64 for integer,
// uint64 for Telo.Uint64, and a double for number. Unlike Normalize, it reaches every place.
func (s *Schema) DeclareNumbers(v any, charge value.Charge) (any, error) {
	if s == nil || !s.numeric {
		return v, nil
	}
	validator, err := s.validator()
	if err != nil {
		return nil, err
	}
	return validator.convert(v, charge, (*converter).declareNumber)
}

// Conform checks v, fills its defaults and declares its numbers, as the signature of a function does.
func (s *Schema) Conform(v any, charge value.Charge) (any, error) {
	validator, err := s.validator()
	if err != nil {
		return nil, err
	}
	v, err = validator.apply(v, charge)
	if err != nil {
		return nil, err
	}
	return s.DeclareNumbers(v, charge)
}

func (*converter) declareNumber(n *node, v any) (any, bool) {
	_, isDouble := v.(float64)
	_, isInt := v.(int64)
	switch {
	case n.value != nil && n.value.name == Uint64Type:
		return toUnsigned(v)
	case n.form == integerType && !isInt && !mayBeRounded(v):
		return value.AsInt(v)
	case n.form == numberType && !isDouble:
		double, isNumber := value.AsFloat(v)
		return double, isNumber && value.Equal(double, v)
	}
	return nil, false
}

func toUnsigned(v any) (any, bool) {
	_, already := v.(uint64)
	unsigned, fits := value.AsUint(v)
	return unsigned, fits && !already
}

// converter walks a value and its schema together, and lets leaf replace each part. It calls leaf once for
// every subschema that applies to that part.
type converter struct {
	walker
	leaf func(c *converter, n *node, v any) (converted any, changed bool)
}

func (v *Validator) convert(x any, charge value.Charge, leaf func(*converter, *node, any) (any, bool)) (any, error) {
	c := converter{walker: v.walker(x, options{}), leaf: leaf}
	c.meter.Charge = charge
	if v.hostPaths {
		c.path = []string{}
	}
	x = c.value(v.nodes[0], x)
	return x, c.err
}

// binds reports whether n has a value type that applies to the pinned version of its module.
func (c *converter) binds(n *node) bool { return n.value != nil && n.value.since <= c.version }

func (c *converter) value(n *node, v any) any {
	if n == nil || !c.descend() {
		return v
	}
	defer c.ascend()
	if converted, changed := c.leaf(c, n, v); changed {
		v = converted
		c.edits++
	}
	if object, isMap := v.(*value.Map); isMap && n.object != nil {
		if values, edited := c.members(n, object.Keys(), object.Values()); edited {
			v = object.Refill(values)
		}
	} else if items, isList := v.([]any); isList && n.list != nil {
		if items, edited := c.members(n, nil, items); edited {
			v = items
		}
	}
	if n.logic != nil {
		v = c.branches(n.logic, v)
	}
	return v
}

// members takes the keys and values of a map, or no keys and the items of a list.
func (c *converter) members(n *node, keys []string, members []any) (_ []any, edited bool) {
	c.spend(len(members))
	for i, member := range members {
		before := c.edits
		switch {
		case keys != nil:
			member = c.under(keys[i], c.propertyRule(n.object, keys[i]), member)
		case c.path != nil:
			member = c.under(strconv.Itoa(i), n.list.item(i), member)
		default:
			member = c.value(n.list.item(i), member)
		}
		if c.edits != before {
			if !edited {
				c.allocate(value.MapBytes + len(members)*value.MemberBytes)
				members, edited = slices.Clone(members), true
			}
			members[i] = member
		}
	}
	return members, edited
}

// under keeps the path, if that is wanted.
func (c *converter) under(key string, n *node, v any) any {
	if c.path == nil {
		return c.value(n, v)
	}
	c.path = append(c.path, key)
	v = c.value(n, v)
	c.path = c.path[:len(c.path)-1]
	return v
}

func (c *converter) propertyRule(rules *objectRules, name string) *node {
	if declared := rules.property(name); declared != nil {
		return declared
	}
	for _, patterned := range rules.patterns {
		if c.match(patterned.pattern, name) {
			return patterned.node
		}
	}
	return rules.additional
}

func (c *converter) branches(rules *logicRules, v any) any {
	for _, n := range rules.all {
		v = c.value(n, v)
	}
	for _, branches := range [...][]*node{rules.anyOf, rules.oneOf} {
		if branches != nil {
			v = c.union(branches, v)
		}
	}
	switch {
	case rules.condition == nil:
		return v
	case c.probe(rules.condition, v) != no:
		return c.value(rules.then, v)
	}
	return c.value(rules.otherwise, v)
}

// union converts v by one branch of a union. It prefers a branch that accepts v as it is, so text stays
// text where that is allowed. Next is one that accepts v once converted. If there is none, the closest
// branch converts it, so that the check which follows reports only the real mistake.
func (c *converter) union(branches []*node, v any) any {
	for _, branch := range branches {
		if c.probe(branch, v) != no {
			return c.value(branch, v)
		}
	}
	before := c.edits
	for _, branch := range branches {
		if converted := c.value(branch, v); c.edits != before && c.probe(branch, converted) != no {
			return converted
		}
		c.edits = before
	}
	closest, _ := c.closest(branches, v)
	return c.value(closest[0], v)
}
