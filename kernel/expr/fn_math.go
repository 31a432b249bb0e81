package expr

import (
	"math"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/value"
)

func mathFunctions() []overload {
	numeric := func(fn func(float64) float64) implementation {
		return pure1(func(v any) float64 { return fn(toNumber(v)) })
	}
	return []overload{
		{signature: "abs(dyn): double", run: numeric(math.Abs)},
		{signature: "floor(dyn): double", run: numeric(math.Floor)},
		{signature: "ceil(dyn): double", run: numeric(math.Ceil)},
		{signature: "round(dyn): double", run: numeric(roundHalfUp)},
		{signature: "min(list): dyn", run: extreme(-1)},
		{signature: "max(list): dyn", run: extreme(1)},
		{signature: "sum(list): double", run: sum},
		{signature: "avg(list): dyn", run: average},
	}
}

func roundHalfUp(n float64) float64 {
	floor := math.Floor(n)
	if n-floor >= 0.5 {
		return floor + 1
	}
	return floor
}

// number is toNumber for the items of a list, which the call's own charge does not cover.
func (f *frame) number(v any) (float64, error) {
	return toNumber(v), f.scan(len(as[string](v)))
}

// extreme returns the implementation of min, for the direction -1, or of max, for 1.
func extreme(direction int) implementation {
	return func(f *frame, args []any) (any, error) {
		var best, bestNumber any
		for i, item := range as[[]any](args[0]) {
			number := item
			if kindOf(item)&kindNumber == 0 {
				var err error
				number, err = f.number(item)
				if err != nil {
					return nil, err
				}
			}
			order, ordered := compareSizes(item, best)
			if !ordered {
				order, ordered = value.CompareNumbers(number, bestNumber)
			}
			if !ordered && kindOf(item) == kindString && kindOf(best) == kindString {
				order = strings.Compare(as[string](item), as[string](best))
			}
			if i == 0 || order == direction {
				best, bestNumber = item, number
			}
		}
		return best, nil
	}
}

func sum(f *frame, args []any) (any, error) {
	total := 0.0
	for _, item := range as[[]any](args[0]) {
		n, err := f.number(item)
		if err != nil {
			return nil, err
		}
		total += n
	}
	return total, nil
}

func average(f *frame, args []any) (any, error) {
	count := len(as[[]any](args[0]))
	total, err := sum(f, args)
	if count == 0 || err != nil {
		return nil, err
	}
	return as[float64](total) / float64(count), nil
}
