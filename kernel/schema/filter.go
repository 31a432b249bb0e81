package schema

import (
	"slices"
	"strconv"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Filter shapes the body of an HTTP response. Undeclared properties are dropped, required ones come
// first, defaults are filled, and scalars are converted where that loses nothing. It checks nothing
// else, so it fails only on a missing required property, a list or a map where the schema has
// neither, or a union that no branch matches. It never changes v, and charges for its copies.
func (s *Schema) Filter(v any, charge value.Charge) (any, error) {
	validator, err := s.validator()
	if err != nil {
		return nil, err
	}
	v, _, err = validator.coerce(v, ofResponse, charge)
	if err != nil {
		return nil, err
	}
	return validator.filter(v, charge)
}

func (v *Validator) filter(x any, charge value.Charge) (any, error) {
	f := filter{walker: v.walker(x, options{explain: true}), stack: make([]*node, 0, 16)}
	f.meter.Charge = charge
	f.push(v.nodes[0], x)
	switch filtered := f.value(0, x); {
	case f.err != nil:
		return nil, f.err
	case len(f.violations) > 0:
		return nil, f.violations
	default:
		return filtered, nil
	}
}

// filter shapes a response. Unlike a check, it needs all the subschemas of a value at once, because a
// property is kept if any of them declares it.
type filter struct {
	walker
	// stack ends with the nodes that apply to the current value. They act as one merged schema.
	stack []*node
}

// push adds n, and those of its subschemas that apply to v.
func (f *filter) push(n *node, v any) {
	if n == nil || n.mode != byRules || !f.descend() {
		return
	}
	defer f.ascend()
	f.stack = append(f.stack, n)
	if n.logic == nil {
		return
	}
	for _, part := range n.logic.all {
		f.push(part, v)
	}
	for _, branches := range [...][]*node{n.logic.anyOf, n.logic.oneOf} {
		if i := slices.IndexFunc(branches, func(branch *node) bool { return f.probe(branch, v) != no }); i >= 0 {
			f.push(branches[i], v)
		} else if branches != nil {
			f.failUnion("anyOf", branches, v)
		}
	}
	if n.logic.condition != nil {
		if f.probe(n.logic.condition, v) != no {
			f.push(n.logic.then, v)
		} else {
			f.push(n.logic.otherwise, v)
		}
	}
}

// value shapes v by the nodes on the stack from start on, and pops them.
func (f *filter) value(start int, v any) any {
	if !f.descend() {
		return nil
	}
	v = f.shape(f.stack[start:], v)
	f.stack = f.stack[:start]
	f.ascend()
	return v
}

func (f *filter) shape(nodes []*node, v any) any {
	var allowed typeSet
	var hasProperties, hasItems bool
	for _, n := range nodes {
		allowed |= n.types
		hasProperties = hasProperties || n.object != nil
		hasItems = hasItems || n.list != nil
	}
	switch typed := v.(type) {
	case *value.Map, value.Object:
		if allowed&objectType != 0 || allowed == 0 && hasProperties {
			return f.object(nodes, v)
		}
	case []any:
		if allowed&arrayType != 0 || allowed == 0 && hasItems {
			return f.list(nodes, typed)
		}
	default:
		return v
	}
	// To send a map in the place of a list, or the other way round, would let out all that it holds.
	switch {
	case allowed != 0:
		f.failType(v, allowed)
	case hasProperties:
		f.failType(v, objectType)
	case hasItems:
		f.failType(v, arrayType)
	}
	return v
}

func (f *filter) list(nodes []*node, items []any) any {
	f.allocate(value.ListBytes + len(items)*value.MemberBytes)
	shaped := make([]any, len(items))
	f.path = append(f.path, "")
	for i, item := range items {
		f.path[len(f.path)-1] = strconv.Itoa(i)
		start := len(f.stack)
		for _, n := range nodes {
			if n.list == nil {
				continue
			}
			rule := n.list.item(i)
			if n.list.prefix != nil && (rule == nil || rule.mode == nothing) {
				f.fail(item, "additionalItems", "is not allowed")
			}
			f.push(rule, item)
		}
		shaped[i] = f.value(start, item)
	}
	f.path = f.path[:len(f.path)-1]
	return shaped
}

// object builds the shaped copy of a map: the required properties first, then the other declared ones, and
// then those that additionalProperties or patternProperties admit.
func (f *filter) object(nodes []*node, v any) any {
	object, _ := v.(*value.Map)
	if live, isLive := v.(value.Object); isLive {
		var err error
		object, err = live.Fields()
		if err != nil {
			f.abort(err)
		}
	}
	f.allocateMap(object.Len())
	shaped := value.NewMap(object.Len())
	f.declared(nodes, object, shaped, true)
	f.declared(nodes, object, shaped, false)
	for _, n := range nodes {
		if n.object == nil {
			continue
		}
		if n.object.additional != nil && n.object.additional.mode != nothing || n.object.patterns != nil {
			f.undeclared(n.object, object, shaped)
		}
		for _, name := range n.object.required {
			if !shaped.Has(name) && !object.Has(name) {
				f.failRequired(object, name, "")
			}
		}
	}
	return shaped
}

// declared adds to shaped the declared properties that are required, or all that it still lacks.
func (f *filter) declared(nodes []*node, object, shaped *value.Map, onlyRequired bool) {
	for _, n := range nodes {
		if n.object == nil || !f.spend(len(n.object.names)*len(nodes)/namesPerStep) {
			continue
		}
		for i, name := range n.object.names {
			property := n.object.properties[i]
			if property.mode == nothing || onlyRequired && !isRequired(nodes, name) || shaped.Has(name) {
				continue
			}
			if member, found := object.Get(name); found {
				shaped.Set(name, f.property(nodes, nil, name, member))
			} else if property.fallback != nil {
				shaped.Set(name, property.fallback[0])
			}
		}
	}
}

func isRequired(nodes []*node, name string) bool {
	return slices.ContainsFunc(nodes, func(n *node) bool { return n.object != nil && slices.Contains(n.object.required, name) })
}

func (f *filter) undeclared(rules *objectRules, object, shaped *value.Map) {
	for name, member := range object.All() {
		if shaped.Has(name) || rules.property(name) != nil {
			continue
		}
		rule := rules.additional
		if i := slices.IndexFunc(rules.patterns, func(p patternProperty) bool { return f.match(p.pattern, name) }); i >= 0 {
			rule = rules.patterns[i].node
		}
		if rule != nil && rule.mode != nothing {
			shaped.Set(name, f.property(nil, rule, name, member))
		}
	}
}

// property shapes a member by what the nodes declare for its name, and by one more rule, which may be nil.
func (f *filter) property(nodes []*node, rule *node, name string, member any) any {
	f.path = append(f.path, name)
	start := len(f.stack)
	f.push(rule, member)
	for _, n := range nodes {
		if n.object != nil {
			f.push(n.object.property(name), member)
		}
	}
	member = f.value(start, member)
	f.path = f.path[:len(f.path)-1]
	return member
}
