package value

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	// Longer text is unlikely to come twice.
	maxRepeatedText = 32
	// A larger stack is not worth keeping for the next text.
	maxPooledStack = 4096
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
	p.decoder.Reset(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	p.meter.Charge = charge
	v, err := p.value()
	if errors.Is(err, io.EOF) {
		return nil, errors.New("the JSON text is empty")
	}
	// The decoder's own message quotes the text and its keys, which may be secret.
	if syntax, malformed := errors.AsType[*jsontext.SyntacticError](err); malformed {
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, errors.New("the JSON text ends before its value does")
		}
		return nil, fmt.Errorf("the JSON text has an invalid character after %d bytes", syntax.ByteOffset)
	}
	if err != nil {
		return nil, err
	}
	if _, err := p.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("the JSON text goes on after its value")
	}
	if err := p.meter.Flush(); err != nil {
		return nil, err
	}
	return v, nil
}

var parsers = sync.Pool{New: func() any { return &jsonParser{seed: maphash.MakeSeed()} }}

// jsonParser builds values from the tokens of a decoder. Large JSON is mostly long lists of objects with
// the same keys, so it shares keys and short strings between them.
type jsonParser struct {
	decoder  jsontext.Decoder
	elements int
	meter    Meter
	// stack holds the members of the lists and objects that are open.
	stack []any
	// last holds the last object at each depth. The next shares its keys if it has the same.
	last [8]*Map
	// texts holds recent short strings by their hash, so that a repeated one is allocated once.
	texts [256]any
	seed  maphash.Seed
}

func (p *jsonParser) recycle() {
	p.decoder.Reset(new(bytes.Buffer))
	p.pop(0)
	if cap(p.stack) > maxPooledStack {
		p.stack = nil
	}
	clear(p.last[:])
	clear(p.texts[:])
	p.elements, p.meter = 0, Meter{}
	parsers.Put(p)
}

// pop takes the members above a height off the stack.
func (p *jsonParser) pop(height int) []any {
	members := make([]any, len(p.stack)-height)
	copy(members, p.stack[height:])
	clear(p.stack[height:])
	p.stack = p.stack[:height]
	return members
}

func (p *jsonParser) value() (any, error) {
	token, err := p.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	return p.valueFrom(token)
}

func (p *jsonParser) valueFrom(token jsontext.Token) (any, error) {
	p.elements++
	if p.elements > MaxElements {
		return nil, fault.Limit("a value may hold %d elements", MaxElements)
	}
	if p.decoder.StackDepth() > MaxDepth {
		return nil, fault.Limit("a value may nest %d levels deep", MaxDepth)
	}
	switch token.Kind() {
	case '"':
		return p.text(token)
	case '0':
		if err := p.meter.Add(MemberBytes + numberBytes); err != nil {
			return nil, err
		}
		return ParseNumber(token.String())
	case 't', 'f':
		return token.Bool(), p.meter.Add(MemberBytes)
	case '[':
		return p.list()
	case '{':
		return p.object()
	default:
		return nil, p.meter.Add(MemberBytes)
	}
}

// text copies only what it keeps, so that the token's string can stay on the stack.
func (p *jsonParser) text(token jsontext.Token) (any, error) {
	text := token.String()
	if len(text) > maxRepeatedText {
		return strings.Clone(text), p.meter.Add(2*MemberBytes + len(text))
	}
	recent := &p.texts[maphash.String(p.seed, text)%uint64(len(p.texts))]
	if known, isText := (*recent).(string); isText && known == text {
		return *recent, p.meter.Add(MemberBytes)
	}
	*recent = strings.Clone(text)
	return *recent, p.meter.Add(2*MemberBytes + len(text))
}

func (p *jsonParser) list() (any, error) {
	if err := p.meter.Add(MemberBytes + ListBytes); err != nil {
		return nil, err
	}
	for height := len(p.stack); ; {
		token, err := p.decoder.ReadToken()
		if err != nil || token.Kind() == ']' {
			return p.pop(height), err
		}
		item, err := p.valueFrom(token)
		if err != nil {
			return nil, err
		}
		p.stack = append(p.stack, item)
	}
}

// object reads an object. For as long as its keys are those of the last object at this depth, it collects
// only the values, and can share that object's keys. At the first difference it builds a map of its own.
func (p *jsonParser) object() (any, error) {
	if err := p.meter.Add(MemberBytes + MapBytes); err != nil {
		return nil, err
	}
	last := &p.last[p.decoder.StackDepth()%len(p.last)]
	shape, height := *last, len(p.stack)
	for count := 0; ; count++ {
		token, err := p.decoder.ReadToken()
		switch {
		case err != nil:
			return nil, err
		case token.Kind() == '}' && count == shape.Len():
			return shape.Refill(p.pop(height)), nil
		case token.Kind() == '}' || count == shape.Len() || token.String() != shape.keys[count]:
			object := NewMap(max(count+1, 4))
			for i, member := range p.pop(height) {
				object.Set(shape.keys[i], member)
			}
			err := p.addMembers(object, token)
			// No holder of shared keys may add to them in place.
			*last, object.borrowed = object, true
			if err != nil {
				return nil, err
			}
			return object, p.meter.Add(object.shapeBytes())
		}
		member, err := p.value()
		if err != nil {
			return nil, err
		}
		p.stack = append(p.stack, member)
	}
}

// addMembers reads the rest of an object, from a token that has been read.
func (p *jsonParser) addMembers(object *Map, token jsontext.Token) (err error) {
	for ; err == nil && token.Kind() != '}'; token, err = p.decoder.ReadToken() {
		key := token.String()
		member, err := p.value()
		if err != nil {
			return err
		}
		object.Set(key, member)
		if err := p.meter.Add(len(key)); err != nil {
			return err
		}
	}
	return err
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
