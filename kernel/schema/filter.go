package schema

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Filter shapes an HTTP response as Fastify's serializer does. Undeclared properties are dropped,
// required ones come first, defaults are filled, and scalars are converted to the declared types.
// It checks nothing else, so it fails only, with Violations, on a missing required property, a value
// that cannot be converted, or a union that no branch matches. It never changes v.
func (s *Schema) Filter(v any) (any, error) {
	validator, err := s.validator()
	if err != nil {
		return nil, err
	}
	f := filter{walker: newWalker(v, options{explain: true}), stack: make([]*node, 0, 16)}
	f.timesAreText = true
	f.push(validator.nodes[0], v)
	switch filtered := f.value(0, v); {
	case len(f.violations) > 0:
		return nil, f.violations
	case f.err != nil:
		return nil, f.err
	default:
		return filtered, nil
	}
}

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
	wanted, format := wantedType(nodes, v), ""
	for _, n := range nodes {
		if n.constant != nil && (v != nil || wanted != nullType) {
			return n.constant[0]
		}
		if n.text != nil && n.text.format != "" {
			format = n.text.format
		}
	}
	switch is := typeOf(v); {
	case wanted == objectType && is == nullType:
		return value.NewMap(0)
	case wanted == objectType:
		return f.object(nodes, v)
	case wanted == arrayType && (is == arrayType || is == nullType):
		return f.list(nodes, v)
	case wanted.admits(is), is == bytesType && wanted == stringType:
		return v
	case wanted == stringType:
		return convertToText(v, format)
	case wanted == booleanType:
		return value.Truthy(v)
	case wanted == nullType:
		return nil
	}
	number, ok := convertToNumber(v)
	if double, isDouble := number.(float64); isDouble && wanted == integerType {
		number = math.Trunc(double)
	}
	if !ok || wanted&^numberType != 0 || !wanted.admits(typeOf(number)) {
		f.failType(v, wanted)
	}
	return number
}

// wantedType returns the one type to give v, several if v fits none of them, or none to leave it as it is.
func wantedType(nodes []*node, v any) typeSet {
	var allowed, implied, first typeSet
	for _, n := range nodes {
		if allowed == 0 && n.types != 0 {
			allowed, first = n.types, n.declared[0]
		} else if allowed&n.types != 0 {
			allowed &= n.types
		}
		if implied == 0 {
			implied = impliedType(n)
		}
	}
	_, isTime := v.(time.Time)
	switch is := typeOf(v); {
	case allowed == 0:
		return implied
	case isTime && allowed&stringType != 0:
		return stringType
	case allowed&is != 0:
		return is
	case is == nullType && allowed&first != 0:
		return allowed & first
	case allowed == nullType:
		return allowed
	}
	return allowed &^ nullType
}

func impliedType(n *node) typeSet {
	switch {
	case n.object != nil:
		return objectType
	case n.list != nil:
		return arrayType
	case n.text != nil && (n.text.pattern != nil || n.text.length != span{0, unlimited}):
		return stringType
	case n.number != nil:
		return numberType
	}
	return 0
}

func convertToText(v any, format string) string {
	moment, isTime := v.(time.Time)
	switch {
	case v == nil:
		return ""
	case isTime && format == "date":
		return moment.UTC().Format(time.DateOnly)
	case isTime && format == "time":
		return moment.UTC().Format(time.TimeOnly)
	}
	text, _ := value.Text(v)
	return text
}

func (f *filter) list(nodes []*node, v any) any {
	items, _ := v.([]any)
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

// object reads anything but a map or a live object as having no properties.
func (f *filter) object(nodes []*node, v any) any {
	object, _ := v.(*value.Map)
	if live, isLive := v.(value.Object); isLive {
		var err error
		if object, err = live.Fields(); err != nil {
			f.abort(err)
		}
	}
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
			} else if fallback := target(property).fallback; fallback != nil {
				shaped.Set(name, fallback[0])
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
