package program

import (
	"math"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// isValueOfStep reports whether a field is the `value` of a step of the shared grammar.
func isValueOfStep(key string, holder place) bool {
	return key == "value" && holder.inSteps && holder.slot != nil && holder.slot.Fields["rethrow"] != nil
}

// withWholeNumbers makes an int of each literal number that is whole, as CEL would have written it.
func withWholeNumbers(literal any) any {
	rewritten, err := value.Rewrite(literal, func(leaf any) (any, bool, error) {
		number, isDouble := leaf.(float64)
		return int64(number), isDouble && number == math.Trunc(number) && math.Abs(number) < math.MaxInt64, nil
	})
	if err != nil {
		return literal
	}
	return rewritten
}
