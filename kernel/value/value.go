package value

import (
	"bytes"
	"math"
	"math/big"
	"slices"
	"time"
)

// Limits on a single value.
const (
	MaxBytes    = 64 << 20
	MaxElements = 10_000_000
	MaxDepth    = 256
)

// maxExactInteger is the largest magnitude up to which a float64 holds every whole number.
const maxExactInteger = 1 << 53

// Object is a value that computes its fields when they are read, such as a live resource.
type Object interface {
	// Field returns one field, and whether it exists.
	Field(name string) (any, bool, error)
	// Fields returns all that can be read now.
	Fields() (*Map, error)
}

// Pending is implemented by what stands in a configuration for a value that is not known yet, such as an
// expression or a reference. Validators accept it in any place, and do not look into it.
type Pending interface {
	Pending()
}

// Whole returns a whole number in the form that numbers from outside have: a float64 if that is exact, and
// else an int64.
func Whole(n int64) any {
	switch {
	case 0 <= n && n < int64(len(smallWholes)):
		return smallWholes[n]
	case -maxExactInteger <= n && n <= maxExactInteger:
		return float64(n)
	}
	return n
}

// Double returns n as a value. A small whole number takes no allocation, as it would in a plain conversion.
func Double(n float64) any {
	// Negative zero is equal to zero, and is not the same.
	if 0 < n && n < float64(len(smallWholes)) && n == math.Trunc(n) {
		return smallWholes[int(n)]
	}
	return n
}

// smallWholes spares the commonest numbers an allocation each.
var smallWholes = func() (boxed [256]any) {
	for i := range boxed {
		boxed[i] = float64(i)
	}
	return boxed
}()

// AsFloat returns any number as a float64.
func AsFloat(v any) (float64, bool) {
	switch n := v.(type) {
	case float64:
		return n, true
	case int64:
		return float64(n), true
	case uint64:
		return float64(n), true
	}
	return 0, false
}

// AsInt returns a whole number of any numeric type, if it fits an int64.
func AsInt(v any) (int64, bool) {
	switch n := v.(type) {
	case int64:
		return n, true
	case uint64:
		return int64(n), n <= math.MaxInt64
	case float64:
		return int64(n), n == math.Trunc(n) && n >= math.MinInt64 && n < math.MaxInt64
	}
	return 0, false
}

// AsUint returns a whole number that is not negative, unless it is a double so large that it may be rounded.
func AsUint(v any) (uint64, bool) {
	if n, isUnsigned := v.(uint64); isUnsigned {
		return n, true
	}
	n, isWhole := AsInt(v)
	_, isDouble := v.(float64)
	return uint64(n), isWhole && n >= 0 && (!isDouble || n <= maxExactInteger)
}

// TypeName names the type of v as JSON Schema does, for messages.
func TypeName(v any) string {
	switch v.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case float64:
		return "number"
	case int64, uint64:
		return "integer"
	case string:
		return "string"
	case []byte:
		return "bytes"
	case []any:
		return "array"
	case time.Time:
		return "timestamp"
	case time.Duration:
		return "duration"
	case *URL:
		return "url"
	case *Stream:
		return "stream"
	case Pending:
		return "expression"
	}
	return "object"
}

// Truthy reports whether v counts as true in a condition. Everything does but null, false, zero, NaN and
// "".
func Truthy(v any) bool {
	switch v := v.(type) {
	case nil:
		return false
	case bool:
		return v
	case string:
		return v != ""
	}
	n, isNumber := AsFloat(v)
	return !isNumber || (n != 0 && !math.IsNaN(n))
}

// Equal compares deeply. Numbers compare across their types, and maps without regard to order.
// A value past the limits equals nothing; CheckLimits tells that apart.
func Equal(a, b any) bool { return new(walk).equal(a, b, 0) }

func (w *walk) equal(a, b any, depth int) bool {
	switch a := a.(type) {
	case float64, int64, uint64:
		order, ordered := CompareNumbers(a, b)
		return ordered && order == 0
	case []byte:
		b, ok := b.([]byte)
		return ok && bytes.Equal(a, b)
	case time.Time:
		b, ok := b.(time.Time)
		return ok && a.Equal(b)
	case *URL:
		b, ok := b.(*URL)
		return ok && a.text == b.text
	case []any:
		b, ok := b.([]any)
		return ok && w.enter(len(a), depth) == nil && slices.EqualFunc(a, b, func(x, y any) bool { return w.equal(x, y, depth+1) })
	case *Map:
		b, ok := b.(*Map)
		if !ok || a.Len() != b.Len() || w.enter(a.Len(), depth) != nil {
			return false
		}
		for key, mine := range a.All() {
			if theirs, found := b.Get(key); !found || !w.equal(mine, theirs, depth+1) {
				return false
			}
		}
		return true
	}
	return a == b
}

// CompareNumbers orders two numbers of any type exactly. It fails for NaN and for other values.
func CompareNumbers(a, b any) (order int, ok bool) {
	x, isNumber := AsFloat(a)
	y, isOtherNumber := AsFloat(b)
	switch {
	case !isNumber || !isOtherNumber || math.IsNaN(x) || math.IsNaN(y):
		return 0, false
	case x < y:
		return -1, true
	case x > y:
		return 1, true
	case math.Abs(x) < maxExactInteger:
		return 0, true
	}
	return exact(a).Cmp(exact(b)), true
}

func exact(number any) *big.Float {
	switch n := number.(type) {
	case int64:
		return new(big.Float).SetInt64(n)
	case uint64:
		return new(big.Float).SetUint64(n)
	}
	n, _ := AsFloat(number)
	return big.NewFloat(n)
}
