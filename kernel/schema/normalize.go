package schema

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Normalize gives the numbers in a result their declared types: a whole double under integer becomes
// an int64, and an integer under number becomes a double if that loses nothing. It never changes v.
//
// As in Telo, it reaches what properties and items declare, also in a named type. It leaves a bare
// number as it is, and so what a tuple or a $ref within the document declares.
func (s *Schema) Normalize(v any) any {
	if !s.numeric || typeOf(v)&(objectType|arrayType) == 0 {
		return v
	}
	validator, err := s.validator()
	if err != nil {
		return v
	}
	w := newWalker(v, options{})
	return w.normalize(validator.nodes[0], v)
}

func (w *walker) normalize(n *node, v any) any {
	if n == nil || typeOf(v)&(numberType|objectType|arrayType) == 0 || !w.descend() {
		return v
	}
	defer w.ascend()
	if n.value != nil && n.value.name == Uint64Type {
		unsigned, changed := toUnsigned(v)
		if !changed {
			return v
		}
		w.edits++
		return unsigned
	}
	switch typed := v.(type) {
	case float64:
		if whole, isWhole := value.AsInt(v); isWhole && n.form == integerType {
			v = whole
			w.edits++
		}
	case int64, uint64:
		if n.form == numberType {
			if double, _ := value.AsFloat(v); value.Equal(double, v) {
				v = double
				w.edits++
			}
		}
	case *value.Map:
		if n.object != nil {
			if values, edited := w.normalizeMembers(n, typed.Keys(), typed.Values()); edited {
				v = typed.Refill(values)
			}
		}
	case []any:
		if n.list != nil {
			if items, edited := w.normalizeMembers(n, nil, typed); edited {
				v = items
			}
		}
	}
	if n.logic != nil {
		v = w.normalizeLogic(n.logic, v)
	}
	return v
}

// normalizeMembers takes the keys and values of a map, or no keys and the items of a list.
func (w *walker) normalizeMembers(n *node, keys []string, members []any) (_ []any, edited bool) {
	w.spend(len(members))
	for i, member := range members {
		before := w.edits
		if keys != nil {
			member = w.normalize(n.object.property(keys[i]), member)
		} else if len(n.list.prefix) == 0 {
			member = w.normalize(n.list.rest, member)
		}
		if w.edits != before {
			if !edited {
				members, edited = slices.Clone(members), true
			}
			members[i] = member
		}
	}
	return members, edited
}

// normalizeLogic follows the branches that match. Where two disagree, the later one wins.
func (w *walker) normalizeLogic(rules *logicRules, v any) any {
	for i, n := range rules.all {
		if i > 0 || !rules.local {
			v = w.normalize(n, v)
		}
	}
	for _, branches := range [...][]*node{rules.anyOf, rules.oneOf} {
		for _, branch := range branches {
			if w.probe(branch, v) != no {
				v = w.normalize(branch, v)
			}
		}
	}
	return v
}
