package schema

import (
	"math"
	"time"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// verdict is three-valued, because a value.Pending may turn out to be anything (V7). With this
// order, "and" is min and "or" is max.
type verdict uint8

const (
	no verdict = iota
	maybe
	yes
)

func verdictOf(holds bool) verdict {
	if holds {
		return yes
	}
	return no
}

// options say what a walk does besides judging: fill in defaults, convert values, or explain failures.
type options struct {
	fill   bool
	coerce coercion
	// thorough goes on after a failure, and explain records it.
	thorough, explain bool
}

// walker applies nodes to one value. Its methods return the value with any defaults and conversions. They
// copy a map or a list only when something in it changes, so checking a valid value copies nothing.
type walker struct {
	options
	budget
	// edits counts the replacements so far. A caller compares it before and after a visit, to learn whether
	// it must copy its container.
	edits int
	// version is that of Validator.At.
	version uint64

	path       []string
	violations Violations
}

func newWalker(subject any, o options) walker {
	return walker{options: o, budget: budget{subject: subject, nextAudit: stepsPerAudit, allowed: baseSteps}}
}

// settled reports whether there is no reason to look further.
func (w *walker) settled(result verdict) bool { return result == no && (!w.thorough || w.err != nil) }

// visitWith applies n with other options.
func (w *walker) visitWith(o options, n *node, v any) (any, verdict) {
	outer := w.options
	w.options = o
	v, result := w.visit(n, v)
	w.options = outer
	return v, result
}

// probe judges v without editing it or reporting on it.
func (w *walker) probe(n *node, v any) verdict {
	_, result := w.visitWith(options{}, n, v)
	return result
}

// visit applies one node to a value. It returns the value with any edits, and the verdict.
func (w *walker) visit(n *node, v any) (any, verdict) {
	if !w.descend() {
		return v, no
	}
	result := yes
	switch n.mode {
	case byRules:
		v, result = w.rules(n, v)
	case nothing:
		result = w.fail(v, "false", "is not allowed")
	case streamSlot:
		// Any value is accepted. It is only a maybe, so that it is not a second match in a oneOf.
		if _, isStream := v.(*value.Stream); !isStream {
			result = maybe
		}
	case valueSlot:
		v, result = w.valueSlot(n, v)
	case anything:
	}
	w.ascend()
	return v, result
}

// rules applies a node's keywords: its types, its choices, its subschemas, and then those for the value's
// own type.
func (w *walker) rules(n *node, v any) (any, verdict) {
	is := typeOf(v)
	if is == pendingType {
		return v, maybe
	}
	if !n.types.admits(is) {
		var converted bool
		v, converted = w.convert(n, v)
		if !converted {
			return v, w.failType(v, n.types)
		}
	}
	result := yes
	if n.constant != nil || n.enum != nil {
		result = w.choices(n, v)
		if w.settled(result) {
			return v, no
		}
	}
	var next verdict
	if n.logic != nil {
		v, next = w.logic(n.logic, v)
		result = min(result, next)
		if w.settled(result) {
			return v, no
		}
	}
	v, next = w.typed(n, v)
	return v, min(result, next)
}

// typed applies the rules that concern only one type of value.
func (w *walker) typed(n *node, v any) (any, verdict) {
	switch typed := v.(type) {
	case string:
		if n.text != nil && n.text.format != "" && w.coerce == ofResponse {
			typed = w.inFormat(n.text.format, typed)
			v = typed
		}
		if n.text != nil {
			return v, w.text(n.text, typed)
		}
	case float64, int64, uint64:
		if n.number != nil {
			return v, w.number(n.number, v)
		}
	case value.Digits:
		if n.number != nil {
			nearest, _ := value.ParseNumber(string(typed))
			return v, w.number(n.number, nearest)
		}
	case *value.Map:
		if n.object != nil {
			return w.object(n, typed)
		}
	case []any:
		if n.list != nil {
			return w.list(n, v)
		}
	case time.Time, time.Duration, *value.URL, *value.Stream:
		if n.object != nil {
			return v, w.required(n.object.required, nil)
		}
	case value.Object:
		// Reading a live object's fields may fail or have effects.
		if n.object != nil {
			return v, maybe
		}
	}
	return v, yes
}

// logic applies not, $ref, allOf, anyOf, oneOf and if.
func (w *walker) logic(rules *logicRules, v any) (any, verdict) {
	var next verdict
	result := yes
	if rules.not != nil {
		result = yes - w.probe(rules.not, v)
		if result == no {
			w.fail(v, "not", "must NOT match the schema in not")
		}
	}
	for _, n := range rules.all {
		if w.settled(result) {
			return v, no
		}
		v, next = w.visit(n, v)
		result = min(result, next)
	}
	if rules.anyOf != nil && !w.settled(result) {
		v, next = w.anyOf(rules.anyOf, v)
		result = min(result, next)
	}
	if rules.oneOf != nil && !w.settled(result) {
		v, next = w.oneOf(rules.oneOf, v)
		result = min(result, next)
	}
	if rules.condition != nil && !w.settled(result) {
		v, next = w.conditional(rules, v)
		result = min(result, next)
	}
	return v, result
}

// anyOf takes the branch that edits the value least, so a value that fits a branch stays as it is.
// It fills no defaults, since they would depend on the order of the branches. Nor does oneOf.
func (w *walker) anyOf(branches []*node, v any) (any, verdict) {
	result, before := no, w.edits
	closest, fewest := v, math.MaxInt
	for _, branch := range branches {
		edited, next := w.visitWith(options{coerce: w.coerce}, branch, v)
		edits := w.edits - before
		w.edits = before
		result = max(result, next)
		if next == yes && edits < fewest {
			closest, fewest = edited, edits
		}
		if fewest == 0 {
			break
		}
	}
	switch result {
	case yes:
		w.edits += fewest
	case no:
		w.failUnion("anyOf", branches, v)
	case maybe:
	}
	return closest, result
}

func (w *walker) oneOf(branches []*node, v any) (any, verdict) {
	var count [yes + 1]int
	for _, branch := range branches {
		count[w.probe(branch, v)]++
	}
	switch {
	case count[yes] > 1:
		return v, w.fail(v, "oneOf", "must match exactly one schema in oneOf, but matches several")
	case count[maybe] > 0:
		return v, maybe
	case count[yes] == 1:
		return v, yes
	case w.coerce != noCoercion:
		return w.anyOf(branches, v)
	}
	w.failUnion("oneOf", branches, v)
	return v, no
}

// conditional applies if, then and else. If the condition depends on a pending value, it fails only if both
// branches would.
func (w *walker) conditional(rules *logicRules, v any) (any, verdict) {
	branch := rules.then
	switch w.probe(rules.condition, v) {
	case no:
		branch = rules.otherwise
	case maybe:
		if rules.then == nil || rules.otherwise == nil || w.probe(rules.then, v) != no || w.probe(rules.otherwise, v) != no {
			return v, maybe
		}
	case yes:
	}
	if branch == nil {
		return v, yes
	}
	return w.visit(branch, v)
}
