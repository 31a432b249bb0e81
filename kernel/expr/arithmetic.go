package expr

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/kernel/value"
)

var (
	errOverflow       = errors.New("integer overflow")
	errDivisionByZero = errors.New("division by zero")
	errModuloByZero   = errors.New("modulo by zero")
	errDurationRange  = errors.New("a duration may span 292 years")
)

// arithmetic lowers + - * / and %. Two doubles, which is what numbers from outside are, take the short way.
func arithmetic(operator string, left, right code) code {
	symbol := operator[0]
	return code{run: func(f *frame) (any, error) {
		a, err := left.eval(f)
		if err != nil {
			return nil, err
		}
		b, err := right.eval(f)
		if err != nil {
			return nil, err
		}
		if x, ok := a.(float64); ok && symbol != '%' {
			if y, ok := b.(float64); ok {
				return value.Double(doubleArithmetic(symbol, x, y)), nil
			}
		}
		switch first, second := kindOf(a), kindOf(b); arithmeticResult(first, symbol, second) {
		case 0:
			return nil, errOperands(first, operator, second)
		case kindInt:
			return intArithmetic(symbol, as[int64](a), as[int64](b))
		case kindUint:
			return uintArithmetic(symbol, as[uint64](a), as[uint64](b))
		case kindTimestamp, kindDuration:
			return timeArithmetic(symbol, a, b)
		default:
			return f.concatenate(a, b)
		}
	}}
}

// arithmeticResult returns the kinds that an operator can give for operands of these kinds.
func arithmeticResult(left kind, symbol byte, right kind) kind {
	result := left & right
	switch symbol {
	case '%':
		return result & (kindInt | kindUint)
	case '*', '/':
		return result & kindNumber
	case '+':
		result &= kindNumber | kindDuration | kindString | kindBytes | kindList
		if left&kindDuration != 0 {
			result |= right & kindTimestamp
		}
	default:
		if result&kindTimestamp != 0 {
			result |= kindDuration
		}
		result &= kindNumber | kindDuration
	}
	if right&kindDuration != 0 {
		result |= left & kindTimestamp
	}
	return result
}

func doubleArithmetic(symbol byte, x, y float64) float64 {
	switch symbol {
	case '+':
		return x + y
	case '-':
		return x - y
	case '*':
		return x * y
	}
	return x / y
}

func intArithmetic(symbol byte, x, y int64) (int64, error) {
	var result int64
	var overflows bool
	switch symbol {
	case '+':
		result = x + y
		overflows = (result > x) != (y > 0)
	case '-':
		result = x - y
		overflows = (result < x) != (y > 0)
	case '*':
		result = x * y
		overflows = x != 0 && (result/x != y || (x == -1 && y == math.MinInt64))
	default:
		if symbol == '/' && x == math.MinInt64 && y == -1 {
			return 0, errOverflow
		}
		return divide(symbol, x, y)
	}
	if overflows {
		return 0, errOverflow
	}
	return result, nil
}

func uintArithmetic(symbol byte, x, y uint64) (uint64, error) {
	var result, excess uint64
	switch symbol {
	case '+':
		result, excess = bits.Add64(x, y, 0)
	case '-':
		result, excess = bits.Sub64(x, y, 0)
	case '*':
		excess, result = bits.Mul64(x, y)
	default:
		return divide(symbol, x, y)
	}
	if excess != 0 {
		return 0, errOverflow
	}
	return result, nil
}

func divide[T int64 | uint64](symbol byte, x, y T) (T, error) {
	switch {
	case y == 0 && symbol == '/':
		return 0, errDivisionByZero
	case y == 0:
		return 0, errModuloByZero
	case symbol == '/':
		return x / y, nil
	}
	return x % y, nil
}

func timeArithmetic(symbol byte, a, b any) (any, error) {
	x, leftIsTime := a.(time.Time)
	y, rightIsTime := b.(time.Time)
	switch {
	case leftIsTime && rightIsTime:
		if span := x.Sub(y); y.Add(span).Equal(x) {
			return span, nil
		}
		return nil, errDurationRange
	case rightIsTime:
		return checkTimestamp(y.Add(as[time.Duration](a)))
	case leftIsTime && symbol == '+':
		return checkTimestamp(x.Add(as[time.Duration](b)))
	case leftIsTime:
		return checkTimestamp(x.Add(-as[time.Duration](b)))
	}
	span, err := intArithmetic(symbol, int64(as[time.Duration](a)), int64(as[time.Duration](b)))
	if err != nil {
		return nil, errDurationRange
	}
	return time.Duration(span), nil
}

func (f *frame) concatenate(a, b any) (any, error) {
	switch x := a.(type) {
	case string:
		y := as[string](b)
		if err := f.makeText(len(x) + len(y)); err != nil {
			return nil, err
		}
		return x + y, nil
	case []byte:
		return joinSlices(x, as[[]byte](b), f.makeText)
	}
	return joinSlices(as[[]any](a), as[[]any](b), f.makeList)
}

func joinSlices[T any](x, y []T, reserve func(int) error) (any, error) {
	if len(y) == 0 {
		return x, nil
	}
	if err := reserve(len(x) + len(y)); err != nil {
		return nil, err
	}
	return slices.Clip(slices.Concat(x, y)), nil
}

func (l *lowerer) negate(n *node) code {
	operand := l.lower(n.args[0])
	run := operand.run
	return fold(code{run: func(f *frame) (any, error) {
		v, err := run(f)
		if err != nil {
			return nil, err
		}
		switch number := v.(type) {
		case float64:
			return -number, nil
		case int64:
			return intArithmetic('-', 0, number)
		}
		return nil, errNotSigned(kindOf(v))
	}}, operand)
}

func errNotSigned(got kind) error { return fmt.Errorf("no such overload: -%s", got) }
