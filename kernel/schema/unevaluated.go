package schema

import (
	"github.com/telo-operator/telo-operator/kernel/value"
)

// unevaluated applies rule to the members of a map or a list that neither n nor its subschemas speak of.
func (w *walker) unevaluated(n, rule *node, v any) verdict {
	object, isObject := v.(*value.Map)
	members, _ := v.([]any)
	if isObject {
		members = object.Values()
	}
	var room [64]verdict
	evaluated := room[:min(len(members), len(room))]
	if len(members) > len(room) {
		evaluated = make([]verdict, len(members))
	}
	w.markEvaluated(n, v, yes, evaluated)

	outer, result := w.options, yes
	w.fill, w.coerce = false, noCoercion
	for i, member := range members {
		next := yes
		switch {
		case evaluated[i] == yes || w.settled(result):
		case evaluated[i] == maybe:
			next = max(maybe, w.probe(rule, member))
		case !isObject:
			_, next = w.item(rule, i, member)
		case rule.mode == nothing:
			next = w.failUnknown("unevaluatedProperties", n.object, object, object.Keys()[i])
		default:
			_, next = w.member(rule, object.Keys()[i], member)
		}
		result = min(result, next)
	}
	w.options = outer
	return result
}

// markEvaluated marks the members of v that n and its subschemas evaluate. certainty tells whether n itself
// applies, and is maybe if that depends on a pending value.
func (w *walker) markEvaluated(n *node, v any, certainty verdict, marks []verdict) {
	if object, isObject := v.(*value.Map); isObject && n.object != nil {
		for i, name := range object.Keys() {
			if n.object.additional != nil || w.declares(n.object, name) {
				marks[i] = max(marks[i], certainty)
			}
		}
		for _, d := range n.object.dependencies {
			if object.Has(d.name) {
				w.markSubschema(d.node, v, certainty, marks)
			}
		}
	}
	if items, isList := v.([]any); isList && n.list != nil {
		for i, item := range items {
			if n.list.item(i) != nil {
				marks[i] = max(marks[i], certainty)
			} else if n.list.contains != nil && n.list.containsEvaluates {
				marks[i] = max(marks[i], min(certainty, w.probe(n.list.contains, item)))
			}
		}
	}
	if n.logic != nil {
		w.markLogic(n.logic, v, certainty, marks)
	}
}

func (w *walker) markLogic(rules *logicRules, v any, certainty verdict, marks []verdict) {
	for _, n := range rules.all {
		w.markSubschema(n, v, certainty, marks)
	}
	for _, branches := range [...][]*node{rules.anyOf, rules.oneOf} {
		for _, branch := range branches {
			w.markSubschema(branch, v, min(certainty, w.probe(branch, v)), marks)
		}
	}
	if rules.condition != nil {
		holds := w.probe(rules.condition, v)
		w.markSubschema(rules.condition, v, min(certainty, holds), marks)
		w.markSubschema(rules.then, v, min(certainty, holds), marks)
		w.markSubschema(rules.otherwise, v, min(certainty, yes-holds), marks)
	}
}

func (w *walker) markSubschema(n *node, v any, certainty verdict, marks []verdict) {
	if n == nil || certainty == no || !w.spend(len(marks)) || !w.descend() {
		return
	}
	defer w.ascend()
	_, isObject := v.(*value.Map)
	if isObject && n.object != nil && n.object.unevaluated != nil || !isObject && n.list != nil && n.list.unevaluated != nil {
		for i := range marks {
			marks[i] = max(marks[i], certainty)
		}
	}
	w.markEvaluated(n, v, certainty, marks)
}
