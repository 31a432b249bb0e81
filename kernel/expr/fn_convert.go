package expr

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/telo-operator/telo-operator/kernel/value"
)

func conversionFunctions() []overload {
	identity := pure1(func(v any) any { return v })
	return []overload{
		{signature: "dyn(dyn): dyn", run: identity, meters: true},
		{signature: "type(dyn): type", run: pure1(typeOf), meters: true},
		{signature: "bool(bool): bool", run: identity},
		{signature: "bool(string): bool", run: fallible(parseBool)},
		{signature: "int(int|uint|double|string|timestamp|duration): int", run: fallible(toInt)},
		{signature: "uint(int|uint|double|string): uint", run: fallible(toUint)},
		{signature: "double(int|uint|double): double", run: pure1(toNumber)},
		{signature: "double(string): double", run: fallible(parseDouble)},
		{signature: "string(string): string", run: identity, meters: true},
		{signature: "string(double): string", run: pure1(formatDouble)},
		{signature: "string(bool|int|uint|duration|url): string", run: fallible(value.Text)},
		{signature: "string(timestamp): string", run: pure1(value.FormatTimestamp), without: PlainForms},
		{signature: "string(timestamp): string", run: pure1(value.PlainTimestamp), with: PlainForms},
		{signature: "string(bytes): string", run: pure1(decodeText)},
		{signature: "bytes(bytes): bytes", run: identity, meters: true},
		{signature: "bytes(string): bytes", run: pure1(func(text string) []byte { return []byte(text) })},

		{signature: "optional.of(dyn): optional", run: pure1(func(v any) any { return optional{v, true} }), meters: true},
		{signature: "optional.none(): optional", run: func(*frame, []any) (any, error) { return optional{}, nil }},
		{signature: "optional.hasValue(): bool", run: pure1(func(o optional) bool { return o.present })},
		{signature: "optional.value(): dyn", run: fallible(optionalValue), meters: true},
		{signature: "default(dyn, dyn): dyn", run: func(_ *frame, args []any) (any, error) { return coalesce(args), nil }, meters: true},
		{signature: "coalesce(list): dyn", run: pure1(coalesce)},
	}
}

func optionalValue(o optional) (any, error) {
	if !o.present {
		return nil, errors.New("the optional value is not present")
	}
	return o.value, nil
}

func coalesce(list []any) any {
	if i := slices.IndexFunc(list, func(v any) bool { return v != nil }); i >= 0 {
		return list[i]
	}
	return nil
}

func errConversion(v any, target string) error {
	return fmt.Errorf("cannot convert this %s to %s", kindOf(v), target)
}

func parseBool(text string) (bool, error) {
	result, err := strconv.ParseBool(text)
	if err != nil {
		return false, errConversion(text, "bool")
	}
	return result, nil
}

func toInt(v any) (int64, error) {
	n, ok := value.AsInt(v)
	switch v := v.(type) {
	case float64:
		n, ok = value.AsInt(math.Trunc(v))
	case time.Time:
		return v.Unix(), nil
	case time.Duration:
		return int64(v / time.Second), nil
	case string:
		parsed, err := strconv.ParseInt(v, 10, 64)
		n, ok = parsed, err == nil
	}
	if !ok {
		return 0, errConversion(v, "int")
	}
	return n, nil
}

func toUint(v any) (uint64, error) {
	var n uint64
	var ok bool
	switch v := v.(type) {
	case uint64:
		return v, nil
	case int64:
		n, ok = uint64(v), v >= 0
	case float64:
		n, ok = uint64(max(v, 0)), v > -1 && v < 1<<64
	case string:
		parsed, err := strconv.ParseUint(strings.TrimPrefix(v, "+"), 10, 64)
		n, ok = parsed, err == nil
	}
	if !ok {
		return 0, errConversion(v, "uint")
	}
	return n, nil
}

func parseDouble(text string) (float64, error) {
	if !strings.Contains(text, "_") {
		if n, err := strconv.ParseFloat(text, 64); !errors.Is(err, strconv.ErrSyntax) {
			return n, nil
		}
		// JavaScript also reads 0x, 0o and 0b.
		if n, err := strconv.ParseUint(text, 0, 64); err == nil {
			return float64(n), nil
		}
	}
	return 0, errConversion(text, "double")
}

func formatDouble(n float64) string {
	if math.IsInf(n, 0) {
		return strconv.FormatFloat(n, 'g', -1, 64)
	}
	return value.FormatDouble(n)
}

// decodeText reads UTF-8, with U+FFFD for each invalid byte.
func decodeText(data []byte) string {
	if utf8.Valid(data) {
		return string(data)
	}
	return string([]rune(string(data)))
}

// toNumber converts as JavaScript's Number does, which is how Telo's math functions read values.
func toNumber(v any) float64 {
	if n, ok := value.AsFloat(v); ok {
		return n
	}
	switch v := v.(type) {
	case nil:
		return 0
	case bool:
		if v {
			return 1
		}
		return 0
	case time.Time:
		return float64(v.UnixMilli())
	case time.Duration:
		return float64(v) / float64(time.Millisecond)
	case string:
		if n, err := parseDouble(trimSpace(v)); err == nil || trimSpace(v) == "" {
			return n
		}
	}
	return math.NaN()
}
