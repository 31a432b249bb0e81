package value

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
)

var (
	errDuration      = errors.New("invalid duration; write it like '1h30m', in ns, us, ms, s, m, h, d or w")
	errDurationRange = errors.New("invalid duration: it is out of range")

	durationPart = lazy.Regexp(`^([\d.]+)([^\d.+-]+)`)
	// plainDuration is how fields of plain text have always been written. It allows a space before the unit.
	plainDuration = lazy.Regexp(`^(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)$`)
)

// ParseDuration reads CEL's form of a duration, such as "1h30m", in which d is 24 hours and w is 7 days.
func ParseDuration(text string) (time.Duration, error) {
	if !strings.ContainsAny(text, "dw") {
		span, err := time.ParseDuration(text)
		if err != nil {
			return 0, errDuration
		}
		return span, nil
	}
	rest, negative := strings.CutPrefix(text, "-")
	if !negative {
		rest = strings.TrimPrefix(text, "+")
	}
	var total time.Duration
	for rest != "" {
		match := durationPart().FindStringSubmatch(rest)
		if match == nil {
			return 0, errDuration
		}
		rest = rest[len(match[0]):]
		unit, times := match[2], time.Duration(1)
		switch unit {
		case "d":
			unit, times = "h", 24
		case "w":
			unit, times = "h", 7*24
		}
		part, err := time.ParseDuration(match[1] + unit)
		if err != nil {
			return 0, errDuration
		}
		if part > (math.MaxInt64-total)/times {
			return 0, errDurationRange
		}
		total += part * times //nolint:durationcheck // times is a count.
	}
	if negative {
		return -total, nil
	}
	return total, nil
}

// AsDuration reads a duration as a controller takes it: a CEL one, a number of milliseconds, or text
// such as "250ms", "1.5 h" or "1h30m".
func AsDuration(v any) (time.Duration, error) {
	if duration, ok := v.(time.Duration); ok {
		return duration, nil
	}
	amount, isNumber := AsFloat(v)
	unit := time.Millisecond
	if !isNumber {
		text, _ := Text(v)
		text = strings.TrimSpace(text)
		match := plainDuration().FindStringSubmatch(text)
		if match == nil {
			return severalUnits(text)
		}
		amount, _ = strconv.ParseFloat(match[1], 64)
		unit, _ = ParseDuration("1" + match[2])
	}
	if nanoseconds := amount * float64(unit); nanoseconds >= 0 && nanoseconds < math.MaxInt64 {
		return time.Duration(nanoseconds), nil
	}
	return 0, errDurationRange
}

func severalUnits(text string) (time.Duration, error) {
	span, err := ParseDuration(text)
	if err != nil || span <= 0 {
		return 0, errors.New("invalid duration: write a number with ms, s, m, h or d, such as 30s")
	}
	return span, nil
}

// ParseTimestamp reads RFC 3339 with any offset, and returns it in UTC.
func ParseTimestamp(text string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, strings.ToUpper(text))
	// Go also takes a comma before the fraction, and an hour of one digit.
	t = t.UTC()
	if err != nil || text[13] != ':' || strings.Contains(text, ",") || t.Year() < 1 || t.Year() > 9999 {
		return time.Time{}, errors.New("invalid timestamp; write it like '2026-01-31T12:00:00Z'")
	}
	return t, nil
}
