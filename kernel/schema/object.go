package schema

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// object applies the rules for maps. It fills defaults first, so that they count for `required` and are
// checked like written values.
func (w *walker) object(n *node, object *value.Map) (any, verdict) {
	rules := n.object
	if !w.spend(len(rules.required) + len(rules.dependencies) + object.Len()) {
		return object, no
	}
	if w.fill && rules.hasDefault {
		object = w.fillProperties(rules, object)
	}
	if w.coerce != noCoercion && w.coerce != ofClosedRequest && rules.additional != nil && rules.additional.mode == nothing {
		object = w.dropAdditional(rules, object)
	}
	result := min(w.required(rules.required, object), w.count(object, object.Len(), rules.size, "Properties"))
	if w.settled(result) {
		return object, no
	}
	object, next := w.properties(rules, object)
	result = min(result, next)
	if rules.nameRule != nil && !w.settled(result) {
		result = min(result, w.names(rules.nameRule, object))
	}
	if rules.dependencies != nil && !w.settled(result) {
		object, next = w.dependencies(rules.dependencies, object)
		result = min(result, next)
	}
	// After a failure, properties would count as unevaluated only because of it.
	if rules.unevaluated != nil && result != no {
		result = min(result, w.unevaluated(n, rules.unevaluated, object))
	}
	return object, result
}

func (w *walker) fillProperties(rules *objectRules, given *value.Map) *value.Map {
	filled := given
	w.spend(len(rules.properties) / namesPerStep)
	for i, property := range rules.properties {
		if property.fallback == nil || given.Has(rules.names[i]) {
			continue
		}
		if filled == given {
			w.allocateMap(given.Len())
			filled = given.Clone()
			w.edits++
		}
		w.allocate(2 * value.MemberBytes)
		filled.Set(rules.names[i], property.fallback[0])
	}
	return filled
}

func (w *walker) required(names []string, object *value.Map) verdict {
	result := yes
	for _, name := range names {
		if !object.Has(name) {
			result = w.failRequired(object, name, "")
			if w.settled(result) {
				break
			}
		}
	}
	return result
}

func (w *walker) properties(rules *objectRules, object *value.Map) (*value.Map, verdict) {
	result, values, copied := yes, object.Values(), false
	for i, name := range object.Keys() {
		before := w.edits
		edited, next := w.property(rules, object, name, values[i])
		result = min(result, next)
		if w.settled(result) {
			return object, no
		}
		if w.edits != before {
			if !copied {
				w.allocate(value.MapBytes + len(values)*value.MemberBytes)
				values, copied = slices.Clone(values), true
			}
			values[i] = edited
		}
	}
	if copied {
		object = object.Refill(values)
	}
	return object, result
}

// property checks one member against `properties`, every pattern that matches its name, or else
// `additionalProperties`.
func (w *walker) property(rules *objectRules, object *value.Map, name string, v any) (any, verdict) {
	var next verdict
	result := yes
	declared := rules.property(name)
	known := declared != nil
	if known {
		v, result = w.member(declared, name, v)
	}
	for _, patterned := range rules.patterns {
		if w.match(patterned.pattern, name) {
			v, next = w.member(patterned.node, name, v)
			result, known = min(result, next), true
		}
	}
	switch {
	case known || rules.additional == nil:
		return v, result
	case rules.additional.mode == nothing:
		return v, w.failUnknown("additionalProperties", rules, object, name)
	}
	return w.member(rules.additional, name, v)
}

// member visits the value under a name.
func (w *walker) member(n *node, name string, v any) (any, verdict) {
	if !w.explain {
		return w.visit(n, v)
	}
	w.path = append(w.path, name)
	v, result := w.visit(n, v)
	w.path = w.path[:len(w.path)-1]
	return v, result
}

// declares reports whether properties or patternProperties covers a name.
func (w *walker) declares(rules *objectRules, name string) bool {
	if rules.property(name) != nil {
		return true
	}
	for _, patterned := range rules.patterns {
		if w.match(patterned.pattern, name) {
			return true
		}
	}
	return false
}

func (w *walker) names(rule *node, object *value.Map) verdict {
	result := yes
	for _, name := range object.Keys() {
		if w.name(rule, name) == no {
			result = w.failName(rule, object, name)
			if w.settled(result) {
				break
			}
		}
	}
	return result
}

// name judges a key without turning it into a value where it can, since that allocates.
func (w *walker) name(rule *node, name string) verdict {
	if rule.mode != byRules || rule.logic != nil || rule.constant != nil || w.explain {
		return w.probe(rule, name)
	}
	listed := slices.ContainsFunc(rule.enum, func(member any) bool { return member == name })
	if !w.spend(len(rule.enum)) || !rule.types.admits(stringType) || rule.enum != nil && !listed {
		return no
	}
	if rule.text == nil {
		return yes
	}
	return w.text(rule.text, name)
}

func (w *walker) dependencies(dependencies []dependency, object *value.Map) (*value.Map, verdict) {
	result := yes
	for _, d := range dependencies {
		if !object.Has(d.name) {
			continue
		}
		w.spend(len(d.required))
		for _, name := range d.required {
			if !object.Has(name) {
				result = w.failRequired(object, name, d.name)
			}
		}
		if d.node != nil {
			edited, next := w.visit(d.node, object)
			object, _ = edited.(*value.Map)
			result = min(result, next)
		}
	}
	return object, result
}
