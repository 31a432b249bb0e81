package schema

import (
	"strconv"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Serialize checks the body of an HTTP response, and shapes it as Filter does. What does not fit is
// first converted, where that loses nothing, so that a row of a database can be sent under its
// natural schema. The result may hold value.Digits. Serialize never changes v, and charges for its copies.
func (s *Schema) Serialize(v any, charge value.Charge) (any, error) {
	validator, err := s.validator()
	if err != nil {
		return nil, err
	}
	v, fitted, err := validator.coerce(v, ofResponse, charge)
	if err == nil && !fitted {
		err = validator.Check(v)
	}
	if err != nil {
		return nil, err
	}
	return validator.filter(v, charge)
}

// convertExactly gives a value one of the wanted types, if that says the same. Databases give wide
// numbers as text, and SQLite gives booleans as 0 and 1.
func convertExactly(wanted typeSet, v any) (any, bool) {
	asText := wanted&stringType != 0
	switch v := v.(type) {
	case string:
		number, isNumber := exactNumber(v)
		return number, isNumber && wanted.admits(typeOf(number))
	case time.Time:
		return value.FormatTimestamp(v), asText
	case *value.URL:
		return v.String(), asText
	case []byte:
		// Their JSON is base64 in quotes.
		quoted, _ := value.Text(v)
		text := strings.Trim(quoted, `"`)
		return text, asText
	case float64, int64, uint64, time.Duration:
		if truth, isBit := bitAsBoolean(v); isBit && wanted&booleanType != 0 {
			return truth, true
		}
		text, err := value.Text(v)
		return text, asText && err == nil
	}
	return nil, false
}

var plainDecimal = lazy.Regexp(`^-?(?:0|[1-9]\d*)(?:\.\d+)?$`)

// exactNumber reads a decimal number, as value.Digits if it would otherwise be rounded.
func exactNumber(text string) (any, bool) {
	if !plainDecimal().MatchString(text) {
		return nil, false
	}
	if strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	number, err := value.ParseNumber(text)
	if double, isDouble := number.(float64); isDouble && (mayBeRounded(double) || strconv.FormatFloat(double, 'f', -1, 64) != text) {
		return value.Digits(text), true
	}
	return number, err == nil
}

// inFormat rewrites a timestamp as the day or the time of day that a format asks for, and a day as
// its first moment.
func (w *walker) inFormat(format, text string) string {
	const day = len(time.DateOnly)
	var rewritten string
	switch {
	case format == "date" && isDateTime(text, false):
		rewritten = text[:day]
	case (format == "time" || format == "iso-time") && isDateTime(text, false):
		rewritten = text[day+1:]
	case format == "date-time" && len(text) == day && isDate(text):
		rewritten = text + "T00:00:00.000Z"
	default:
		return text
	}
	w.edits++
	return rewritten
}
