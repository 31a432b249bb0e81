package expr

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Constant text up to this size is compared without a charge of its own.
const shortText = 256

func (l *lowerer) binary(n *node) code {
	left, right := l.lower(n.args[0]), l.lower(n.args[1])
	var c code
	switch n.name {
	case "==":
		c = boolean(equality(left, right))
	case "!=":
		c = boolean(inverse(equality(left, right)))
	case "<", "<=", ">", ">=":
		c = boolean(ordering(n.name, left, right))
	case "in":
		c = boolean(membership(left, right))
	default:
		c = arithmetic(n.name, left, right)
	}
	return fold(c, left, right)
}

func (c code) shortText() (string, bool) {
	text, ok := c.value.(string)
	return text, ok && len(text) <= shortText
}

// equality lowers ==. A comparison with a short constant text, the most common kind, needs no accounting.
func equality(left, right code) testFunc {
	first, second := left.run, right.run
	if want, ok := right.shortText(); ok {
		return func(f *frame) (bool, error) {
			v, err := left.eval(f)
			text, ok := v.(string)
			return ok && text == want, err
		}
	}
	return func(f *frame) (bool, error) {
		a, b, err := both(f, first, second)
		if err != nil {
			return false, err
		}
		c := comparison{frame: f}
		return c.equal(a, b, 0)
	}
}

// comparison counts what it visits, since a value that shares its parts may be huge as a tree.
type comparison struct {
	frame   *frame
	visited int
}

func (c *comparison) visit(length int) error {
	work := 1 + length/bytesPerWork
	c.visited += work
	if c.visited > 2*value.MaxElements {
		return errTooMany()
	}
	return c.frame.charge(int64(work))
}

func (c *comparison) equal(a, b any, depth int) (bool, error) {
	if depth > value.MaxDepth {
		return false, errTooDeep()
	}
	switch x := a.(type) {
	case string:
		y, ok := b.(string)
		if !ok || len(x) != len(y) {
			return false, c.visit(0)
		}
		return x == y, c.visit(len(x))
	case nil, bool, float64, int64, uint64, time.Time, time.Duration, *value.URL, typeName:
		return value.Equal(a, b), c.visit(0)
	case []byte:
		y, ok := b.([]byte)
		return ok && bytes.Equal(x, y), c.visit(min(len(x), len(y)))
	case []any:
		if y, ok := b.([]any); ok && len(x) == len(y) {
			return c.equalLists(x, y, depth)
		}
	case optional:
		if y, ok := b.(optional); ok && x.present == y.present {
			return c.equal(x.value, y.value, depth+1)
		}
	case *value.Map, value.Object:
		if kindOf(b) == kindMap {
			return c.equalMaps(a, b, depth)
		}
	default:
		return reflect.ValueOf(a).Comparable() && a == b, c.visit(0)
	}
	return false, c.visit(0)
}

func (c *comparison) equalLists(x, y []any, depth int) (bool, error) {
	for i := range x {
		if same, err := c.equal(x[i], y[i], depth+1); !same || err != nil {
			return false, err
		}
	}
	return true, c.visit(0)
}

func (c *comparison) equalMaps(a, b any, depth int) (bool, error) {
	x, err := asMap(a)
	if err != nil {
		return false, err
	}
	y, err := asMap(b)
	if err != nil || x.Len() != y.Len() {
		return false, cmp.Or(err, c.visit(0))
	}
	for i, key := range x.Keys() {
		theirs, found := y.Get(key)
		if err := c.visit(len(key)); !found || err != nil {
			return false, err
		}
		if same, err := c.equal(x.Values()[i], theirs, depth+1); !same || err != nil {
			return false, err
		}
	}
	return true, c.visit(0)
}

func ordering(operator string, left, right code) testFunc {
	less, greater, equal := operator[0] == '<', operator[0] == '>', len(operator) == 2
	if y, isDouble := right.value.(float64); isDouble && left.double != nil {
		first := left.double
		return func(f *frame) (bool, error) {
			x, err := first(f)
			return (less && x < y) || (greater && x > y) || (equal && x == y), err
		}
	}
	return func(f *frame) (bool, error) {
		a, err := left.eval(f)
		if err != nil {
			return false, err
		}
		b, err := right.eval(f)
		if err != nil {
			return false, err
		}
		if x, ok := a.(float64); ok {
			if y, ok := b.(float64); ok {
				return (less && x < y) || (greater && x > y) || (equal && x == y), nil
			}
		}
		order, ordered, err := f.order(operator, a, b)
		return ordered && ((less && order < 0) || (greater && order > 0) || (equal && order == 0)), err
	}
}

const kindOrdered = kindNumber | kindString | kindBool | kindTimestamp | kindDuration

// order compares two values. NaN is not ordered, which is no error.
func (f *frame) order(operator string, a, b any) (order int, ordered bool, err error) {
	left, right := kindOf(a), kindOf(b)
	if left&kindNumber != 0 && right&kindNumber != 0 {
		order, ordered = value.CompareNumbers(a, b)
		return order, ordered, nil
	}
	if left != right || left&kindOrdered == 0 {
		return 0, false, errOperands(left, operator, right)
	}
	switch x := a.(type) {
	case string:
		y := as[string](b)
		return strings.Compare(x, y), true, f.scan(min(len(x), len(y)))
	case time.Time:
		return x.Compare(as[time.Time](b)), true, nil
	case time.Duration:
		return cmp.Compare(x, as[time.Duration](b)), true, nil
	}
	return cmp.Compare(toNumber(a), toNumber(b)), true, nil
}

// membership lowers `in`, with a short way for a constant list of texts.
func membership(left, right code) testFunc {
	if texts, ok := constantTexts(right); ok {
		return func(f *frame) (bool, error) {
			v, err := left.eval(f)
			text, ok := v.(string)
			return ok && slices.Contains(texts, text), err
		}
	}
	return func(f *frame) (bool, error) {
		item, err := left.eval(f)
		if err != nil {
			return false, err
		}
		collection, err := right.eval(f)
		if err != nil {
			return false, err
		}
		if list, ok := collection.([]any); ok {
			return f.contains(list, item)
		}
		if kindOf(collection) != kindMap {
			return false, errOperands(kindOf(item), "in", kindOf(collection))
		}
		_, found, err := member(collection, item)
		return found, cmp.Or(err, f.scan(len(as[string](item))))
	}
}

func constantTexts(c code) ([]string, bool) {
	list, ok := c.value.([]any)
	texts := make([]string, len(list))
	for i, item := range list {
		texts[i], ok = item.(string)
		if !ok || len(texts[i]) > shortText {
			return nil, false
		}
	}
	return texts, ok
}

func (f *frame) contains(list []any, item any) (bool, error) {
	if want, ok := item.(string); ok && len(want) <= shortText {
		for i, candidate := range list {
			if text, ok := candidate.(string); ok && text == want {
				return true, f.charge(int64(i))
			}
		}
		return false, f.charge(int64(len(list)))
	}
	c := comparison{frame: f}
	for _, candidate := range list {
		if same, err := c.equal(item, candidate, 0); same || err != nil {
			return same, err
		}
	}
	return false, nil
}
