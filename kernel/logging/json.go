package logging

import (
	"slices"
	"strconv"
	"time"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// jsonEncoder keeps the texts that a record mostly shares with the one before it.
type jsonEncoder struct {
	second                 int64
	origin                 Origin
	secondText, originText []byte
	// keys are those of the last attributes that were in order, and keyTexts what goes before each value.
	keys     []string
	keyTexts [][]byte
}

func (e *jsonEncoder) append(line []byte, record Record) []byte {
	line = e.appendTime(append(line, `{"time":"`...), record.Time)
	line = append(append(append(line, `","level":"`...), levelName(record.Level)...), `","severity":`...)
	line = strconv.AppendInt(line, int64(record.Severity()), 10)
	line = e.appendOrigin(appendText(line, `,"msg":`, record.Message), record.Origin)
	if record.Span.IsValid() {
		line = appendText(appendText(line, `,"trace_id":`, record.Span.TraceID().String()), `,"span_id":`, record.Span.SpanID().String())
	}
	if record.Attributes.Len() > 0 {
		line = e.appendAttributes(append(line, `,"attributes":`...), record.Attributes)
	}
	if record.Event != "" {
		line = appendText(line, `,"event_name":`, record.Event)
	}
	return append(line, '}')
}

// appendTime writes all nine digits of the fraction.
func (e *jsonEncoder) appendTime(line []byte, t time.Time) []byte {
	if e.secondText == nil || e.second != t.Unix() {
		e.second, e.secondText = t.Unix(), t.UTC().AppendFormat(e.secondText[:0], "2006-01-02T15:04:05")
	}
	line = append(line, e.secondText...)
	point := len(line)
	line = strconv.AppendInt(line, 1e9+int64(t.Nanosecond()), 10)
	line[point] = '.'
	return append(line, 'Z')
}

func (e *jsonEncoder) appendOrigin(line []byte, origin Origin) []byte {
	if e.originText == nil || e.origin != origin {
		text := appendText(e.originText[:0], `,"resource":{"kind":`, origin.Kind)
		text = appendText(text, `,"name":`, origin.Name)
		text = append(appendText(text, `,"id":`, origin.Kind+"."+origin.Name), '}')
		if origin.Scope != "" {
			text = appendText(appendText(text, `,"module":`, origin.Module), `,"scope":`, origin.Scope)
		}
		e.origin, e.originText = origin, text
	}
	return append(line, e.originText...)
}

func (e *jsonEncoder) appendAttributes(line []byte, attributes *value.Map) []byte {
	if keys := attributes.Keys(); !slices.Equal(keys, e.keys) {
		if !slices.IsSorted(keys) {
			return appendSorted(line, attributes)
		}
		e.keys, e.keyTexts = keys, slices.Grow(e.keyTexts[:0], len(keys))[:len(keys)]
		for i, key := range keys {
			e.keyTexts[i] = append(appendText(e.keyTexts[i][:0], ",", key), ':')
		}
		e.keyTexts[0][0] = '{'
	}
	for i, v := range attributes.Values() {
		line = appendSorted(append(line, e.keyTexts[i]...), v)
	}
	return append(line, '}')
}

func appendText(line []byte, key, text string) []byte {
	return value.AppendQuoted(append(line, key...), text)
}

// appendSorted writes maps with their keys in order, so that equal records are equal lines.
func appendSorted(line []byte, v any) []byte {
	if text, isText := v.(string); isText {
		return value.AppendQuoted(line, text)
	}
	object, isMap := v.(*value.Map)
	if !isMap {
		encoded, err := value.AppendJSON(line, v)
		if err != nil {
			return value.AppendQuoted(line, err.Error())
		}
		return encoded
	}
	keys, values := object.Keys(), object.Values()
	if !slices.IsSorted(keys) {
		keys, values = slices.Sorted(slices.Values(keys)), nil
		for _, key := range keys {
			values = append(values, object.At(key))
		}
	}
	line = append(line, '{')
	for i, key := range keys {
		if i > 0 {
			line = append(line, ',')
		}
		line = appendSorted(append(value.AppendQuoted(line, key), ':'), values[i])
	}
	return append(line, '}')
}
