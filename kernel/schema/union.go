package schema

import (
	"fmt"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// The weights by which walker.distance tells how far a value is from a branch of a union. It looks only at
// the top of the value, because explaining every branch in full would take exponential time in a recursive
// schema.
const (
	wrongType      = 1 << 30
	wrongChoice    = 1000
	strayProperty  = 3
	sharedProperty = -2
)

// failUnion reports why no branch of a union matches. Listing the failures of all branches would bury the
// mistake, so it explains only the branch that v is closest to (V9).
func (w *walker) failUnion(keyword string, branches []*node, v any) {
	if !w.explain {
		return
	}
	before := len(w.violations)
	closest, distance := w.closest(branches, v)
	if distance >= wrongType {
		if expected := w.expectedTypes(branches); !expected.admits(typeOf(v)) {
			w.failType(v, expected)
			return
		}
	}
	if w.failSharedChoice(closest, v) {
		return
	}
	w.visitWith(options{thorough: true, explain: true}, closest[0], v)
	if len(w.violations) == before+1 && len(w.violations[before].Path) == len(w.path) {
		offerAlternatives(&w.violations[before], closest[1:])
	}
	if len(w.violations) == 0 {
		w.fail(v, keyword, "must match a schema in "+keyword)
	}
}

// closest returns the branches at the least distance from v. There is at least one.
func (w *walker) closest(branches []*node, v any) (closest []*node, least int) {
	for _, branch := range branches {
		switch distance := w.distance(branch, v); {
		case closest == nil || distance < least:
			closest, least = []*node{target(branch)}, distance
		case distance == least:
			closest = append(closest, target(branch))
		}
	}
	return closest, least
}

// distance estimates how far v is from matching n. Lower is closer.
func (w *walker) distance(n *node, v any) int {
	if n.mode == nothing || !n.types.admits(typeOf(v)) || !w.descend() {
		return wrongType
	}
	defer w.ascend()
	distance := 0
	if choices := choicesOf(n); choices != nil && w.among(choices, v) == no {
		distance += wrongChoice
	}
	if object, isObject := v.(*value.Map); isObject && n.object != nil {
		distance += w.objectDistance(n.object, object)
	}
	if n.logic == nil {
		return distance
	}
	parts := make([]int, 0, len(n.logic.all)+2)
	for _, part := range n.logic.all {
		parts = append(parts, w.distance(part, v))
	}
	for _, branches := range [...][]*node{n.logic.anyOf, n.logic.oneOf} {
		_, least := w.closest(branches, v)
		parts = append(parts, least)
	}
	for _, part := range parts {
		distance += part
		if part >= wrongType {
			return wrongType
		}
	}
	return distance
}

func (w *walker) objectDistance(rules *objectRules, object *value.Map) int {
	w.spend(len(rules.required) + object.Len())
	distance := 0
	for _, name := range rules.required {
		if !object.Has(name) {
			distance += strayProperty
		}
	}
	for name, member := range object.All() {
		if property := rules.property(name); property != nil {
			distance += sharedProperty
			if choices := choicesOf(property); choices != nil && w.among(choices, member) == no {
				// The fewer the choices, the more likely that the property tells the branches apart.
				distance += max(1, wrongChoice>>min(8*(len(choices)-1), 16))
			}
		} else if rules.additional != nil && rules.additional.mode == nothing && !w.declares(rules, name) {
			distance += strayProperty
		}
	}
	return distance
}

// expectedTypes returns the types that the branches declare, here or in their subschemas.
func (w *walker) expectedTypes(branches []*node) typeSet {
	var expected typeSet
	for _, n := range branches {
		expected |= n.types
		if n.types == 0 && n.logic != nil && w.descend() {
			expected |= w.expectedTypes(slices.Concat(n.logic.all, n.logic.anyOf, n.logic.oneOf))
			w.ascend()
		}
	}
	return expected
}

// failSharedChoice reports a value, or a property of it, for which each branch allows some other choice.
func (w *walker) failSharedChoice(branches []*node, v any) bool {
	if len(branches) < 2 {
		return false
	}
	if choices := pooledChoices(branches); choices != nil && w.among(choices, v) == no {
		w.failChoice("enum", choices, v)
		return true
	}
	object, _ := v.(*value.Map)
	properties := make([]*node, len(branches))
	for name, member := range object.All() {
		for i, branch := range branches {
			properties[i] = nil
			if branch.object != nil {
				properties[i] = branch.object.property(name)
			}
		}
		if choices := pooledChoices(properties); w.spend(len(branches)) && choices != nil && w.among(choices, member) == no {
			w.member(&node{enum: choices}, name, member)
			return true
		}
	}
	return false
}

// pooledChoices returns what any of the nodes allows, or nil unless each has a const or an enum.
func pooledChoices(nodes []*node) []any {
	var pooled []any
	for _, n := range nodes {
		if n == nil || choicesOf(n) == nil {
			return nil
		}
		if choices := choicesOf(n); len(pooled) < len(choices) || !value.Equal(pooled[:len(choices)], choices) {
			pooled = append(pooled, choices...)
		}
	}
	return pooled
}

// offerAlternatives names the properties that would do as well as the one that is missing.
func offerAlternatives(v *Violation, others []*node) {
	object, _ := v.Value.(*value.Map)
	named := []string{v.Property}
	for _, other := range others {
		if v.Keyword != "required" || other.object == nil || len(named) == maxListed {
			continue
		}
		missing := slices.DeleteFunc(slices.Clone(other.object.required), object.Has)
		if len(missing) == 1 && !slices.Contains(named, missing[0]) {
			named = append(named, missing[0])
			v.Message += fmt.Sprintf(" or '%s'", shorten(missing[0]))
		}
	}
}

func choicesOf(n *node) []any {
	n = target(n)
	if n.constant != nil {
		return n.constant
	}
	return n.enum
}

// target follows a node that is nothing but a reference, a few times at most since they may loop.
func target(n *node) *node {
	for range 8 {
		l := n.logic
		if l == nil || len(l.all) != 1 || l.anyOf != nil || l.oneOf != nil || l.not != nil || l.condition != nil ||
			n.types != 0 || n.constant != nil || n.enum != nil || n.number != nil || n.text != nil || n.list != nil || n.object != nil {
			break
		}
		n = l.all[0]
	}
	return n
}
