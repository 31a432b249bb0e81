package expr

import (
	"context"
	"fmt"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// What folding one constant may cost. Anything dearer is left to run time, under the call's budget.
const (
	foldWork  = 256
	foldBytes = 4 << 10
	// A folded value lasts as long as the program, outside every budget.
	maxFoldedBytes = 512
)

type (
	evalFunc   func(*frame) (any, error)
	intFunc    func(*frame) (int64, error)
	doubleFunc func(*frame) (float64, error)
	testFunc   func(*frame) (bool, error)
)

// code is a lowered node: a closure that computes its value, with what is known of that at compile time.
type code struct {
	run evalFunc
	// test is set if the result is always a bool. A condition calls it in place of run, and saves a type
	// assertion.
	test testFunc
	// Likewise, integer is set if the result is always an int, and double if it is always a double.
	integer intFunc
	double  doubleFunc
	// length is set if the result is a list whose size can be found without building it.
	length intFunc
	// field is set if the result is a field of a loop's item.
	field *itemField
	// constant is set if the result is always value.
	constant bool
	value    any
}

// constant returns the code of a value that is known at compile time.
func constant(v any) code {
	return code{run: func(*frame) (any, error) { return v, nil }, constant: true, value: v}
}

// eval is run, without the call of a closure for the commonest operands.
func (c *code) eval(f *frame) (any, error) {
	if c.field != nil {
		if member, found := c.field.get(f); found {
			return member, nil
		}
	} else if c.constant {
		return c.value, nil
	}
	return c.run(f)
}

// boolean returns the code of a test.
func boolean(test testFunc) code {
	return code{test: test, run: func(f *frame) (any, error) {
		result, err := test(f)
		if err != nil {
			return nil, err
		}
		return result, nil
	}}
}

// fold evaluates c at compile time if all its operands are constant, and returns the result as a constant.
// If that fails, costs too much or gives a large value, c is left for run time.
func fold(c code, operands ...code) code {
	if slices.ContainsFunc(operands, func(operand code) bool { return !operand.constant }) {
		return c
	}
	f := newFrame(WithBudget(context.Background(), NewBudget(foldWork, foldBytes)), nil, 0)
	v, err := c.run(f)
	nested := f.nested
	if f.finish() != nil || err != nil || nested || value.Size(v, maxFoldedBytes) == maxFoldedBytes {
		return c
	}
	if list, ok := v.([]any); ok {
		v = slices.Clip(list)
	}
	return constant(v)
}

// lowerer turns nodes into closures.
type lowerer struct {
	// locals names the slots in use; slots is the most that were ever needed.
	locals []string
	slots  int
	// fields has the name that each of a frame's finders is for.
	fields []string
}

func (l *lowerer) lower(n *node) code {
	switch n.op {
	case opLiteral:
		return constant(n.value)
	case opIdent:
		return l.ident(n)
	case opSelect:
		return l.selection(n)
	case opIndex:
		return l.index(n)
	case opHas:
		return l.has(n)
	case opCall:
		return l.call(n)
	case opList:
		return l.list(n)
	case opMap:
		return l.entries(n)
	case opLoop:
		return l.loop(n)
	case opBind:
		return l.bind(n)
	case opAnd, opOr:
		return l.logical(n)
	case opNot:
		return l.not(n)
	case opNegate:
		return l.negate(n)
	case opBinary:
		return l.binary(n)
	case opTernary:
		return l.ternary(n)
	default:
		return l.text(n)
	}
}

func (l *lowerer) lowerAll(nodes []*node) []code {
	codes := make([]code, len(nodes))
	for i, n := range nodes {
		codes[i] = l.lower(n)
	}
	return codes
}

// within lowers nodes that see a new variable, and returns that variable's slot.
func (l *lowerer) within(variable string, nodes []*node) (int, []code) {
	slot := len(l.locals)
	l.locals = append(l.locals, variable)
	l.slots = max(l.slots, len(l.locals))
	codes := l.lowerAll(nodes)
	l.locals = l.locals[:slot]
	return slot, codes
}

// slotOf returns the slot of an identifier that a loop or a bind declares. The innermost declaration wins.
func (l *lowerer) slotOf(n *node) (int, bool) {
	for slot, name := range slices.Backward(l.locals) {
		if n.op == opIdent && name == n.name {
			return slot, true
		}
	}
	return 0, false
}

func (l *lowerer) bind(n *node) code {
	initial := l.lower(n.args[0]).run
	slot, codes := l.within(n.variable, n.args[1:])
	body := codes[0].run
	return code{run: func(f *frame) (any, error) {
		v, err := initial(f)
		if err != nil {
			return nil, err
		}
		f.stack[slot] = v
		return body(f)
	}}
}

func (l *lowerer) list(n *node) code {
	items := l.lowerAll(n.args)
	if values, ok := literalValues(items); ok {
		return constant(values)
	}
	return code{run: func(f *frame) (any, error) { return f.collect(items) }}
}

func literalValues(codes []code) ([]any, bool) {
	values := make([]any, len(codes))
	for i, c := range codes {
		if !c.constant || kindOf(c.value)&(kindOptional|kindType) != 0 {
			return nil, false
		}
		values[i] = c.value
	}
	return values, true
}

func (f *frame) collect(items []code) ([]any, error) {
	list := make([]any, len(items))
	for i := range items {
		item, err := items[i].run(f)
		if err != nil {
			return nil, err
		}
		list[i] = f.noteMember(item)
	}
	return list, f.makeList(len(list))
}

// entries lowers a map literal. If its keys are constant, all its results share them.
func (l *lowerer) entries(n *node) code {
	var keys, members []code
	for pair := range slices.Chunk(n.args, 2) {
		keys, members = append(keys, l.lower(pair[0])), append(members, l.lower(pair[1]))
	}
	shape := shapeOf(keys)
	if shape == nil {
		return code{run: func(f *frame) (any, error) { return f.buildMap(keys, members) }}
	}
	if values, ok := literalValues(members); ok {
		return constant(shape.Refill(values))
	}
	return code{run: func(f *frame) (any, error) {
		values, err := f.collect(members)
		if err != nil {
			return nil, err
		}
		return shape.Refill(values), nil
	}}
}

// shapeOf returns a map with the keys, if they are constant and distinct. Every result shares it.
func shapeOf(keys []code) *value.Map {
	shape := value.NewMap(len(keys))
	for _, key := range keys {
		text, isKey := keyText(key.value)
		if !key.constant || !isKey || shape.Has(text) {
			return nil
		}
		shape.Set(text, nil)
	}
	return shape
}

func (f *frame) buildMap(keys, members []code) (any, error) {
	built := value.NewMap(len(keys))
	for i := range keys {
		key, member, err := both(f, keys[i].run, members[i].run)
		if err != nil {
			return nil, err
		}
		text, isKey := keyText(key)
		if !isKey {
			return nil, fmt.Errorf("a value of type %s cannot be a map key", kindOf(key))
		}
		built.Set(text, f.noteMember(member))
	}
	return built, f.makeList(2 * len(keys))
}

// both evaluates two operands, left first.
func both(f *frame, left, right evalFunc) (a, b any, err error) {
	a, err = left(f)
	if err == nil {
		b, err = right(f)
	}
	return a, b, err
}
