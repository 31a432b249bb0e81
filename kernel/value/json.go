package value

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// TimestampLayout is how timestamps print, in UTC, unless they have more than milliseconds.
const TimestampLayout = "2006-01-02T15:04:05.000Z"

// Text renders v inside text: scalars bare, lists and maps as JSON.
func Text(v any) (string, error) {
	switch v := v.(type) {
	case string:
		return v, nil
	case float64:
		return FormatDouble(v), nil
	case time.Time:
		return FormatTimestamp(v), nil
	case time.Duration:
		return FormatDouble(v.Seconds()) + "s", nil
	case *URL:
		return v.text, nil
	}
	encoded, err := AppendJSON(nil, v)
	return string(encoded), err
}

// FormatTimestamp prints t in UTC with three, six or nine decimals: the fewest that lose nothing. So a
// database's microseconds survive as text.
func FormatTimestamp(t time.Time) string {
	switch fraction := time.Duration(t.Nanosecond()); {
	case fraction%time.Millisecond == 0:
		return t.UTC().Format(TimestampLayout)
	case fraction%time.Microsecond == 0:
		return t.UTC().Format("2006-01-02T15:04:05.000000Z")
	}
	return t.UTC().Format("2006-01-02T15:04:05.000000000Z")
}

// FormatDouble prints n as JavaScript does.
func FormatDouble(n float64) string {
	switch {
	case math.IsNaN(n):
		return "NaN"
	case math.IsInf(n, 1):
		return "Infinity"
	case math.IsInf(n, -1):
		return "-Infinity"
	}
	return string(appendDouble(nil, n))
}

// AppendJSON appends v as compact JSON. Bytes are base64 text, and NaN and infinities are null.
func AppendJSON(out []byte, v any) ([]byte, error) { return AppendJSONCharged(out, v, nil) }

// AppendJSONCharged is AppendJSON that charges for the text as it grows. A value that shares its
// parts is small, and its text need not be.
func AppendJSONCharged(out []byte, v any, charge Charge) ([]byte, error) {
	w := jsonWriter{meter: Meter{Charge: charge}, counted: len(out)}
	return w.write(out, v)
}

// AppendPlainJSON is AppendJSONCharged in the forms that the value types read back: bytes are
// base64url, a timestamp has no zeros at the end of its fraction, and NaN and infinities are text.
func AppendPlainJSON(out []byte, v any, charge Charge) ([]byte, error) {
	w := jsonWriter{meter: Meter{Charge: charge}, counted: len(out), plain: true}
	return w.write(out, v)
}

// PlainTimestamp prints t in UTC, with no zeros at the end of its fraction.
func PlainTimestamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

func (w *jsonWriter) write(out []byte, v any) ([]byte, error) {
	out, err := w.append(out, v, 0)
	if err == nil {
		err = w.count(out)
	}
	if err == nil {
		err = w.meter.Flush()
	}
	if err != nil {
		return nil, err
	}
	return out, nil
}

// Digits is a decimal number that neither a float64 nor an integer holds exactly, such as a database's
// NUMERIC. Manifests never see one. A response's schema makes it from text, and AppendJSON writes it
// without quotes.
type Digits string

// MarshalJSON lets a map pass through encoding/json and log/slog in its order.
func (m *Map) MarshalJSON() ([]byte, error) { return AppendJSON(nil, m) }

// UnmarshalJSON reads a JSON object into m.
func (m *Map) UnmarshalJSON(data []byte) error {
	parsed, err := ParseJSON(data)
	if err != nil {
		return err
	}
	object, isObject := parsed.(*Map)
	if !isObject {
		return fmt.Errorf("expected a JSON object, got %s", TypeName(parsed))
	}
	*m = *object
	return nil
}

type jsonWriter struct {
	meter Meter
	// counted is the length of the text that the meter knows of.
	counted int
	plain   bool
}

func (w *jsonWriter) count(out []byte) error {
	grown := len(out) - w.counted
	w.counted = len(out)
	return w.meter.Add(grown)
}

func (w *jsonWriter) append(out []byte, v any, depth int) ([]byte, error) {
	if depth > MaxDepth {
		return nil, fault.Limit("a value may nest %d levels deep", MaxDepth)
	}
	if len(out) > MaxBytes {
		return nil, fault.Limit("a value may take %d MiB", MaxBytes>>20)
	}
	if len(out)-w.counted >= chargeBatch {
		if err := w.count(out); err != nil {
			return nil, err
		}
	}
	switch v := v.(type) {
	case nil:
		return append(out, "null"...), nil
	case bool:
		return strconv.AppendBool(out, v), nil
	case string:
		return AppendQuoted(out, v), nil
	case float64:
		if w.plain && (math.IsNaN(v) || math.IsInf(v, 0)) {
			return AppendQuoted(out, FormatDouble(v)), nil
		}
		return appendDouble(out, v), nil
	case int64:
		return strconv.AppendInt(out, v, 10), nil
	case uint64:
		return strconv.AppendUint(out, v, 10), nil
	case Digits:
		return append(out, v...), nil
	case []byte:
		encoding := base64.StdEncoding
		if w.plain {
			encoding = base64.RawURLEncoding
		}
		return append(encoding.AppendEncode(append(out, '"'), v), '"'), nil
	case time.Time:
		if w.plain {
			return AppendQuoted(out, PlainTimestamp(v)), nil
		}
		return AppendQuoted(out, FormatTimestamp(v)), nil
	case time.Duration, *URL:
		text, err := Text(v)
		return AppendQuoted(out, text), err
	case []any:
		return w.appendMembers(append(out, '['), nil, v, ']', depth)
	case *Map:
		return w.appendMembers(append(out, '{'), v.Keys(), v.Values(), '}', depth)
	case Object:
		fields, err := v.Fields()
		if err != nil {
			return nil, err
		}
		return w.append(out, fields, depth+1)
	}
	return nil, fmt.Errorf("a value of type %s has no JSON form", TypeName(v))
}

func (w *jsonWriter) appendMembers(out []byte, keys []string, values []any, closer byte, depth int) ([]byte, error) {
	for i, member := range values {
		if i > 0 {
			out = append(out, ',')
		}
		if keys != nil {
			out = append(AppendQuoted(out, keys[i]), ':')
		}
		var err error
		out, err = w.append(out, member, depth+1)
		if err != nil {
			return nil, err
		}
	}
	return append(out, closer), nil
}

// AppendQuoted appends text as a JSON string.
func AppendQuoted(out []byte, text string) []byte {
	for i := range len(text) {
		if !isPlain[text[i]] {
			// Its only error reports invalid UTF-8, which it has replaced.
			out, _ = jsontext.AppendQuote(out, text)
			return out
		}
	}
	return append(append(append(out, '"'), text...), '"')
}

func appendDouble(out []byte, n float64) []byte {
	switch {
	case math.IsNaN(n) || math.IsInf(n, 0):
		return append(out, "null"...)
	case n == math.Trunc(n) && math.Abs(n) <= maxExactInteger:
		return strconv.AppendInt(out, int64(n), 10)
	}
	return jsontext.AppendFloat(out, n, 64)
}
