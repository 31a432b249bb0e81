package schema

import (
	"slices"
	"strconv"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// list takes its []any as a value, because making one of it again would allocate.
func (w *walker) list(n *node, v any) (any, verdict) {
	rules := n.list
	items, _ := v.([]any)
	before := w.edits
	if w.fill {
		for len(items) < len(rules.prefix) && rules.prefix[len(items)].fallback != nil && w.spend(len(items)) {
			w.allocate(2 * value.MemberBytes)
			items = append(slices.Clip(items), rules.prefix[len(items)].fallback[0])
			w.edits++
		}
	}
	result := w.count(v, len(items), rules.length, "Items")
	if w.settled(result) {
		return v, no
	}
	items, next := w.items(rules, items)
	if w.edits != before {
		v = items
	}
	result = min(result, next)
	if rules.contains != nil && !w.settled(result) {
		result = min(result, w.contains(rules, items))
	}
	if rules.unique && !w.settled(result) {
		result = min(result, w.unique(items))
	}
	if rules.unevaluated != nil && result != no {
		result = min(result, w.unevaluated(n, rules.unevaluated, v))
	}
	return v, result
}

func (w *walker) items(rules *listRules, items []any) ([]any, verdict) {
	result, copied := yes, false
	for i, item := range items {
		n := rules.item(i)
		if n == nil {
			break
		}
		if n.mode == nothing && i == len(rules.prefix) && w.explain {
			return items, w.count(items, len(items), countRange{0, i}, "Items")
		}
		before := w.edits
		edited, next := w.item(n, i, item)
		result = min(result, next)
		if w.settled(result) {
			break
		}
		if w.edits != before {
			if !copied {
				w.allocate(value.ListBytes + len(items)*value.MemberBytes)
				items, copied = slices.Clone(items), true
			}
			items[i] = edited
		}
	}
	return items, result
}

func (w *walker) item(n *node, position int, v any) (any, verdict) {
	if !w.explain {
		return w.visit(n, v)
	}
	return w.member(n, strconv.Itoa(position), v)
}

// contains checks `contains`. Pending items make the number of matches a range, and the verdict is maybe if
// the allowed range covers only a part of that.
func (w *walker) contains(rules *listRules, items []any) verdict {
	var count [yes + 1]int
	for _, item := range items {
		count[w.probe(rules.contains, item)]++
	}
	fewest, most := count[yes], count[yes]+count[maybe]
	switch {
	case rules.matches.holds(fewest) && rules.matches.holds(most):
		return yes
	case most >= rules.matches.least && fewest <= rules.matches.most:
		return maybe
	case !w.explain:
		return no
	case most < rules.matches.least:
		return w.fail(items, "contains", "must contain at least "+strconv.Itoa(rules.matches.least)+" valid item(s)")
	}
	return w.fail(items, "contains", "must contain at most "+strconv.Itoa(rules.matches.most)+" valid item(s)")
}
