package value

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	// Longer text is unlikely to come twice.
	maxRepeatedText = 32
	// A larger stack is not worth keeping for the next text.
	maxPooledStack = 512
)

// ParseJSON reads one JSON value. Of repeated keys the last value counts, as in JavaScript.
func ParseJSON(data []byte) (any, error) { return ParseJSONCharged(data, nil) }

// ParseJSONCharged is ParseJSON that charges for the value as it grows, which may be to thirty times
// the size of its text.
func ParseJSONCharged(data []byte, charge Charge) (any, error) {
	if len(data) > MaxBytes {
		return nil, fault.Limit("a value may take %d MiB", MaxBytes>>20)
	}
	p, _ := parsers.Get().(*jsonParser)
	defer p.recycle()
	p.data, p.meter.Charge = data, charge
	v, err := p.value(0)
	if errors.Is(err, errMalformed) {
		return nil, p.explainMalformed()
	}
	if err != nil {
		return nil, err
	}
	p.peek()
	if p.at < len(data) {
		return nil, errors.New("the JSON text goes on after its value")
	}
	if err := p.meter.Flush(); err != nil {
		return nil, err
	}
	return v, nil
}

var parsers = sync.Pool{New: func() any { return new(jsonParser) }}

// jsonParser builds values from the tokens of a scanner. Large JSON is mostly long lists of objects with
// the same keys, so it shares keys and short strings between them.
type jsonParser struct {
	jsonScanner
	elements int
	meter    Meter
	// stack holds the members of the lists and objects that are open.
	stack []any
	// last holds the last object at each depth. The next shares its keys if it has the same.
	last [8]shape
	// texts holds recent short strings by their hash, so that a repeated one is allocated once.
	texts [256]any
}

// shape is an object whose keys others may share.
type shape struct {
	*Map
	// isPlain is set if no key needs an escape or is beyond ASCII. The raw text can then be compared with a key.
	isPlain bool
}

func newShape(object *Map) shape {
	return shape{Map: object, isPlain: !slices.ContainsFunc(object.keys, func(key string) bool { return plainLength([]byte(key)) < len(key) })}
}

func (p *jsonParser) recycle() {
	if p.source.Cap() > 0 {
		p.decode(nil)
	}
	if cap(p.stack) > maxPooledStack {
		p.stack = nil
	}
	p.stack = p.stack[:0]
	clear(p.stack[:cap(p.stack)])
	clear(p.last[:])
	clear(p.texts[:])
	p.data, p.at, p.unescaped, p.elements, p.meter = nil, 0, nil, 0, Meter{}
	parsers.Put(p)
}

// pop drops the members above a height. They are part of the result, so they need not be cleared yet.
func (p *jsonParser) pop(height int) { p.stack = p.stack[:height] }

// value reads a value that lies within so many lists and objects.
func (p *jsonParser) value(depth int) (any, error) {
	p.elements++
	if p.elements > MaxElements {
		return nil, fault.Limit("a value may hold %d elements", MaxElements)
	}
	switch c := p.peek(); {
	case c == '"':
		return p.text()
	case (c == '[' || c == '{') && depth == MaxDepth:
		return nil, fault.Limit("a value may nest %d levels deep", MaxDepth)
	case c == '[':
		p.at++
		return p.list(depth + 1)
	case c == '{':
		p.at++
		return p.object(depth + 1)
	case c == 'n' && p.word("null"):
		return nil, p.meter.Add(MemberBytes)
	case c == 't' && p.word("true"), c == 'f' && p.word("false"):
		return c == 't', p.meter.Add(MemberBytes)
	}
	if err := p.meter.Add(MemberBytes + numberBytes); err != nil {
		return nil, err
	}
	return p.number()
}

func (p *jsonParser) text() (any, error) {
	text, ok := p.quoted()
	length := len(text)
	switch {
	case !ok:
		return nil, errMalformed
	case length == 0 || length > maxRepeatedText:
		return string(text), p.meter.Add(2*MemberBytes + length)
	}
	// A collision only costs an allocation, so three of the bytes are hash enough.
	recent := &p.texts[((byte(length)*31+text[0])*31+text[length/2])*31+text[length-1]]
	if known, isText := (*recent).(string); isText && known == string(text) {
		return *recent, p.meter.Add(MemberBytes)
	}
	*recent = string(text)
	return *recent, p.meter.Add(2*MemberBytes + length)
}

func (p *jsonParser) list(depth int) (any, error) {
	if err := p.meter.Add(MemberBytes + ListBytes); err != nil {
		return nil, err
	}
	height := len(p.stack)
	for !p.take(']') {
		if len(p.stack) > height && !p.take(',') {
			return nil, errMalformed
		}
		item, err := p.value(depth)
		if err != nil {
			return nil, err
		}
		p.stack = append(p.stack, item)
	}
	members := p.stack[height:]
	items := make([]any, len(members))
	copy(items, members)
	p.pop(height)
	return items, nil
}

// key reads up to the value of an object's next member. The result is valid until the next string is read.
func (p *jsonParser) key(isFirst bool) (key []byte, ok bool) {
	if !isFirst && !p.take(',') {
		return nil, false
	}
	key, ok = p.quoted()
	return key, ok && p.take(':')
}

// expectedKey passes over the next key only if it is that one.
func (p *jsonParser) expectedKey(expected string, isFirst bool) bool {
	start := p.at
	if key, ok := p.key(isFirst); ok && string(key) == expected {
		return true
	}
	p.at = start
	return false
}

// object reads an object. For as long as its keys are those of the last object at this depth, it collects
// only the values, and can share that object's keys. At the first difference it builds a map of its own.
func (p *jsonParser) object(depth int) (any, error) {
	if err := p.meter.Add(MemberBytes + MapBytes); err != nil {
		return nil, err
	}
	last := &p.last[depth%len(p.last)]
	shape, height := *last, len(p.stack)
	for i, expected := range shape.Keys() {
		isNext := shape.isPlain && p.compactKey(expected, i == 0) || p.expectedKey(expected, i == 0)
		if !isNext {
			break
		}
		member, err := p.value(depth)
		if err != nil {
			return nil, err
		}
		p.stack = append(p.stack, member)
	}
	members := p.stack[height:]
	if len(members) == shape.Len() && p.take('}') {
		object := shape.Fill(members...)
		p.pop(height)
		return object, nil
	}
	object := NewMap(max(len(members)+1, 4))
	for i, member := range members {
		object.Set(shape.keys[i], member)
	}
	p.pop(height)
	if err := p.addMembers(object, depth); err != nil {
		return nil, err
	}
	// No holder of shared keys may add to them in place.
	object.borrowed = true
	*last = newShape(object)
	return object, p.meter.Add(object.shapeBytes())
}

// addMembers reads the rest of an object.
func (p *jsonParser) addMembers(object *Map, depth int) error {
	for !p.take('}') {
		text, ok := p.key(object.Len() == 0)
		if !ok {
			return errMalformed
		}
		key := string(text)
		member, err := p.value(depth)
		if err != nil {
			return err
		}
		object.Set(key, member)
		if err := p.meter.Add(len(key)); err != nil {
			return err
		}
	}
	return nil
}

// shapeBytes is what a map that shares nothing takes beside its values and the text of its keys.
func (m *Map) shapeBytes() int {
	return (cap(m.keys)+cap(m.values)-len(m.values))*MemberBytes + len(m.index)*indexedKeyBytes
}

// ParseNumber reads a decimal number: as a double, or as an integer if it is whole and past 2^53.
func ParseNumber(text string) (any, error) {
	n, err := strconv.ParseFloat(text, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return nil, errors.New("the text is not a number")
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
