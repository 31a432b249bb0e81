package value

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// TimestampLayout is how timestamps print, in UTC.
const TimestampLayout = "2006-01-02T15:04:05.000Z"

// Text renders v inside text: scalars bare, lists and maps as JSON.
func Text(v any) (string, error) {
	switch v := v.(type) {
	case string:
		return v, nil
	case float64:
		return FormatDouble(v), nil
	case time.Time:
		return v.UTC().Format(TimestampLayout), nil
	case time.Duration:
		return FormatDouble(v.Seconds()) + "s", nil
	}
	encoded, err := AppendJSON(nil, v)
	return string(encoded), err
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
func AppendJSON(out []byte, v any) ([]byte, error) {
	return appendJSON(out, v, 0)
}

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

func appendJSON(out []byte, v any, depth int) ([]byte, error) {
	if depth > MaxDepth {
		return nil, fault.Limit("a value may nest %d levels deep", MaxDepth)
	}
	if len(out) > MaxBytes {
		return nil, fault.Limit("a value may take %d MiB", MaxBytes>>20)
	}
	switch v := v.(type) {
	case nil:
		return append(out, "null"...), nil
	case bool:
		return strconv.AppendBool(out, v), nil
	case string:
		return AppendQuoted(out, v), nil
	case float64:
		return appendDouble(out, v), nil
	case int64:
		return strconv.AppendInt(out, v, 10), nil
	case uint64:
		return strconv.AppendUint(out, v, 10), nil
	case []byte:
		return append(base64.StdEncoding.AppendEncode(append(out, '"'), v), '"'), nil
	case time.Time, time.Duration:
		text, err := Text(v)
		return AppendQuoted(out, text), err
	case []any:
		return appendMembers(append(out, '['), nil, v, ']', depth)
	case *Map:
		return appendMembers(append(out, '{'), v.Keys(), v.Values(), '}', depth)
	case Object:
		fields, err := v.Fields()
		if err != nil {
			return nil, err
		}
		return appendJSON(out, fields, depth+1)
	}
	return nil, fmt.Errorf("a value of type %s has no JSON form", TypeName(v))
}

func appendMembers(out []byte, keys []string, values []any, closer byte, depth int) ([]byte, error) {
	for i, member := range values {
		if i > 0 {
			out = append(out, ',')
		}
		if keys != nil {
			out = append(AppendQuoted(out, keys[i]), ':')
		}
		var err error
		if out, err = appendJSON(out, member, depth+1); err != nil {
			return nil, err
		}
	}
	return append(out, closer), nil
}

// AppendQuoted appends text as a JSON string.
func AppendQuoted(out []byte, text string) []byte {
	// Its only error reports invalid UTF-8, which it has replaced.
	out, _ = jsontext.AppendQuote(out, text)
	return out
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

// ParseJSON reads one JSON value. Of repeated keys the last value counts, as in JavaScript.
func ParseJSON(data []byte) (any, error) {
	if len(data) > MaxBytes {
		return nil, fault.Limit("a value may take %d MiB", MaxBytes>>20)
	}
	p, _ := parsers.Get().(*jsonParser)
	defer p.recycle()
	p.decoder.Reset(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	v, err := p.value()
	if errors.Is(err, io.EOF) {
		return nil, errors.New("the JSON text is empty")
	}
	if err != nil {
		return nil, err
	}
	if _, err := p.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("the JSON text goes on after its value")
	}
	return v, nil
}

var parsers = sync.Pool{New: func() any { return new(jsonParser) }}

type jsonParser struct {
	decoder  jsontext.Decoder
	elements int
}

func (p *jsonParser) recycle() {
	p.decoder.Reset(new(bytes.Buffer))
	p.elements = 0
	parsers.Put(p)
}

func (p *jsonParser) value() (any, error) {
	token, err := p.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	if p.elements++; p.elements > MaxElements {
		return nil, fault.Limit("a value may hold %d elements", MaxElements)
	}
	if p.decoder.StackDepth() > MaxDepth {
		return nil, fault.Limit("a value may nest %d levels deep", MaxDepth)
	}
	switch token.Kind() {
	case '"':
		return token.String(), nil
	case '0':
		return ParseNumber(token.String())
	case 't', 'f':
		return token.Bool(), nil
	case '[':
		return p.list()
	case '{':
		return p.object()
	default:
		return nil, nil
	}
}

func (p *jsonParser) list() (any, error) {
	list := []any{}
	for p.decoder.PeekKind() != ']' {
		item, err := p.value()
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	_, err := p.decoder.ReadToken()
	return list, err
}

func (p *jsonParser) object() (any, error) {
	object := NewMap(4)
	for {
		token, err := p.decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return object, err
		}
		key := token.String()
		member, err := p.value()
		if err != nil {
			return nil, err
		}
		object.Set(key, member)
	}
}

// ParseNumber reads a decimal number: as a double, or as an integer if it is whole and past 2^53.
func ParseNumber(text string) (any, error) {
	n, err := strconv.ParseFloat(text, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return nil, fmt.Errorf("%q is not a number", text)
	}
	if math.Abs(n) >= maxExactInteger {
		if signed, err := strconv.ParseInt(text, 10, 64); err == nil {
			return Whole(signed), nil
		}
		if unsigned, err := strconv.ParseUint(text, 10, 64); err == nil {
			return unsigned, nil
		}
	}
	return n, nil
}
