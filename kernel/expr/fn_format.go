package expr

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/expr/internal/numfmt"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func formatFunctions() []overload {
	return []overload{
		{signature: "format(int|uint|double, string): string", run: formatNumber, probe: []any{0.0, ""}},
		{signature: "fixed(int|uint|double, int): string", run: fixed, probe: []any{0.0, int64(0)}},
		{signature: "round(int|uint|double, int): double", run: roundTo, probe: []any{0.0, int64(0)}},
		{signature: "formatDuration(int|uint|double, int): string", run: formatMinutes, probe: []any{0.0, int64(1)}},
	}
}

// printable refuses a number that would print as another, or as no number.
func printable(v any) (float64, error) {
	n, _ := value.AsFloat(v)
	if _, isDouble := v.(float64); !isDouble && math.Abs(n) >= 1<<53 {
		return 0, errors.New("an integer from 2^53 on cannot be formatted exactly")
	}
	if math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, errors.New("the number must be finite")
	}
	return n, nil
}

func formatNumber(_ *frame, args []any) (any, error) {
	n, err := printable(args[0])
	if err != nil {
		return nil, err
	}
	specifier, err := numfmt.Parse(as[string](args[1]))
	if err != nil {
		return nil, err
	}
	return specifier.Format(n), nil
}

func fixed(f *frame, args []any) (any, error) {
	decimals := as[int64](args[1])
	if decimals < 0 || decimals > numfmt.MaxPrecision {
		return nil, fmt.Errorf("the number of decimals must be from 0 to %d", numfmt.MaxPrecision)
	}
	return formatNumber(f, []any{args[0], fmt.Sprintf(".%df", decimals)})
}

// roundTo gives the number that fixed() prints.
func roundTo(f *frame, args []any) (any, error) {
	text, err := fixed(f, args)
	if err != nil {
		return nil, err
	}
	return strconv.ParseFloat(as[string](text), 64)
}

// formatMinutes writes minutes as days, hours and minutes. The caller says how many minutes a day has.
func formatMinutes(_ *frame, args []any) (any, error) {
	minutes, err := printable(args[0])
	if err != nil {
		return nil, err
	}
	perDay := float64(as[int64](args[1]))
	if perDay <= 0 {
		return nil, errors.New("a day must have a positive number of minutes")
	}
	minutes = roundHalfUp(minutes)
	rest := math.Abs(minutes)
	var parts []string
	for i, size := range []float64{perDay, 60, 1} {
		if count := math.Floor(rest / size); count > 0 {
			parts = append(parts, value.FormatDouble(count)+"dhm"[i:i+1])
		}
		rest = math.Mod(rest, size)
	}
	switch {
	case parts == nil:
		return "0m", nil
	case minutes < 0:
		return "-" + strings.Join(parts, " "), nil
	}
	return strings.Join(parts, " "), nil
}
