package schema

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"
	"unicode/utf8"

	"github.com/telo-operator/telo-operator/kernel/value"
)

func (w *walker) text(rules *textRules, text string) verdict {
	result := yes
	// A character takes one to four bytes, which often settles the length without counting.
	if !rules.length.holds(len(text)) || !rules.length.holds((len(text)+3)/utf8.UTFMax) {
		w.spend(len(text) / bytesPerStep)
		if length := utf8.RuneCountInString(text); !rules.length.holds(length) {
			if !w.explain {
				return no
			}
			result = w.count(text, length, rules.length, "Length")
		}
	}
	if rules.pattern != nil && !w.match(rules.pattern, text) {
		result = w.failText(text, "pattern", rules.pattern.String())
	}
	if rules.format != "" && (!w.spendOnMatch(text) || !textFormat(rules.format)(text)) {
		result = w.failText(text, "format", rules.format)
	}
	return result
}

func (w *walker) number(rules *numberRules, v any) verdict {
	result := yes
	if rules.minimum != nil && !ordered(rules.minimum, v, 0) {
		result = w.failNumber(v, "minimum", "must be >= ", rules.minimum)
	}
	if rules.maximum != nil && !ordered(v, rules.maximum, 0) {
		result = w.failNumber(v, "maximum", "must be <= ", rules.maximum)
	}
	if rules.above != nil && !ordered(rules.above, v, -1) {
		result = w.failNumber(v, "exclusiveMinimum", "must be > ", rules.above)
	}
	if rules.below != nil && !ordered(v, rules.below, -1) {
		result = w.failNumber(v, "exclusiveMaximum", "must be < ", rules.below)
	}
	if rules.multipleOf != nil && !isMultiple(v, rules.multipleOf) {
		result = w.failNumber(v, "multipleOf", "must be multiple of ", rules.multipleOf)
	}
	if rules.format != "" {
		if whole, fits := value.AsInt(v); !fits || rules.format == "int32" && (whole < math.MinInt32 || whole > math.MaxInt32) {
			result = w.failText(v, "format", rules.format)
		}
	}
	return result
}

// ordered reports whether a < b, if most is -1, or whether a <= b, if it is 0. NaN is in no order.
func ordered(a, b any, most int) bool {
	order, ok := value.CompareNumbers(a, b)
	return ok && order <= most
}

// isMultiple divides the numbers as they are written, so 0.07 is a multiple of 0.01.
func isMultiple(v, divisor any) bool {
	digits, exponent, isFinite := decimal(v)
	unit, unitExponent, _ := decimal(divisor)
	if !isFinite || unit == 0 || digits != 0 && exponent < unitExponent {
		return false
	}
	remainder := digits % unit
	// Past 64 tens, more of them add no factor that a uint64 could hold.
	for range min(exponent-unitExponent, 64) {
		high, low := bits.Mul64(remainder, 10)
		remainder = bits.Rem64(high, low, unit)
	}
	return remainder == 0
}

// decimal returns the magnitude of a number as digits × 10^exponent, where digits ends in no zero.
func decimal(v any) (digits uint64, exponent int, isFinite bool) {
	switch n := v.(type) {
	case uint64:
		digits = n
	case int64:
		digits = uint64(n)
		if n < 0 {
			digits = -digits
		}
	case float64:
		if math.IsNaN(n) || math.IsInf(n, 0) {
			return 0, 0, false
		}
		var room [32]byte
		mantissa, power, _ := bytes.Cut(strconv.AppendFloat(room[:0], math.Abs(n), 'e', -1, 64), []byte("e"))
		exponent, _ = strconv.Atoi(string(power))
		exponent++
		for _, digit := range mantissa {
			if digit != '.' {
				digits, exponent = digits*10+uint64(digit-'0'), exponent-1
			}
		}
	}
	for digits != 0 && digits%10 == 0 {
		digits, exponent = digits/10, exponent+1
	}
	return digits, exponent, true
}
