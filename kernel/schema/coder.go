package schema

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// coder writes or reads the binary form of an entry. Each method does both, through a pointer: it writes
// what the pointer holds, or stores what it reads. So one function describes each structure, and the two
// directions cannot drift apart. Writing never stores through the pointer, because other goroutines are
// using the nodes.
type coder struct {
	reading bool
	// data is what has been written.
	data []byte
	// rest is what is left to read. It is a string so that the texts read from it can share its memory.
	rest    string
	damaged bool
	depth   int

	nodes     []*node
	positions map[*node]int
}

// require marks the input as damaged unless a condition holds. From then on every read gives zero.
func (c *coder) require(holds bool) bool {
	if c.reading && !holds {
		c.damaged, c.rest = true, ""
	}
	return !c.damaged
}

func (c *coder) uint(n uint64) uint64 {
	if !c.reading {
		c.data = binary.AppendUvarint(c.data, n)
		return n
	}
	n, size := binary.Uvarint([]byte(c.rest[:min(len(c.rest), binary.MaxVarintLen64)]))
	if !c.require(size > 0) {
		return 0
	}
	c.rest = c.rest[size:]
	return n
}

// small codes a number from 0 to most.
func small[T ~int | ~uint8 | ~uint16](c *coder, n *T, most T) {
	if read := c.uint(uint64(*n)); c.reading && c.require(read <= uint64(most)) {
		*n = T(read)
	}
}

// length codes the number of things that follow. Each of those takes at least a byte, so a count beyond the
// remaining bytes is damage, and cannot cause a large allocation.
func (c *coder) length(n int) int {
	read := c.uint(uint64(n))
	if !c.require(read <= uint64(len(c.rest))) {
		return 0
	}
	return int(read)
}

// flags codes several booleans as one number.
func (c *coder) flags(flags ...*bool) {
	var packed uint64
	for i, flag := range flags {
		if *flag {
			packed |= 1 << i
		}
	}
	packed = c.uint(packed)
	if c.reading {
		for i, flag := range flags {
			*flag = packed&(1<<i) != 0
		}
	}
}

func (c *coder) text(text *string) {
	size := c.length(len(*text))
	if c.reading {
		*text, c.rest = c.rest[:size], c.rest[size:]
	} else {
		c.data = append(c.data, *text...)
	}
}

// each codes a list. An empty one reads as nil.
func each[T any](c *coder, items *[]T, code func(*T)) {
	count := c.length(len(*items))
	if c.reading && count > 0 {
		*items = make([]T, 0, min(count, 64))
	}
	for i := 0; i < count && !c.damaged; i++ {
		if c.reading {
			*items = append(*items, *new(T))
		}
		code(&(*items)[i])
	}
}

const (
	nullTag = iota
	falseTag
	trueTag
	wholeTag // a double that is a small whole number, as most in a schema are
	doubleTag
	intTag
	uintTag
	durationTag
	textTag
	bytesTag
	timeTag
	listTag
	mapTag
	urlTag
)

func (c *coder) value(v *any) {
	if c.reading {
		*v = c.readValue()
	} else {
		c.writeValue(*v)
	}
}

func (c *coder) writeValue(v any) {
	tagged := func(tag byte, n uint64) { c.data = binary.AppendUvarint(append(c.data, tag), n) }
	switch v := v.(type) {
	case bool:
		c.data = append(c.data, map[bool]byte{false: falseTag, true: trueTag}[v])
	case float64:
		if whole := uint32(v); math.Float64bits(float64(whole)) == math.Float64bits(v) {
			tagged(wholeTag, uint64(whole))
		} else {
			tagged(doubleTag, math.Float64bits(v))
		}
	case int64:
		tagged(intTag, uint64(v))
	case uint64:
		tagged(uintTag, v)
	case time.Duration:
		tagged(durationTag, uint64(v))
	case string:
		tagged(textTag, uint64(len(v)))
		c.data = append(c.data, v...)
	case []byte:
		tagged(bytesTag, uint64(len(v)))
		c.data = append(c.data, v...)
	case time.Time:
		tagged(timeTag, uint64(v.Unix()))
		c.uint(uint64(v.Nanosecond()))
	case *value.URL:
		c.uint(urlTag)
		c.text(new(v.String()))
	case []any:
		c.uint(listTag)
		each(c, &v, c.value)
	case *value.Map:
		tagged(mapTag, uint64(v.Len()))
		for key, member := range v.All() {
			c.text(&key)
			c.writeValue(member)
		}
	default:
		c.uint(nullTag)
	}
}

func (c *coder) readValue() any {
	var text string
	switch tag := c.uint(0); tag {
	case falseTag, trueTag:
		return tag == trueTag
	case wholeTag:
		return float64(c.uint(0))
	case doubleTag:
		return math.Float64frombits(c.uint(0))
	case intTag:
		return int64(c.uint(0))
	case uintTag:
		return c.uint(0)
	case durationTag:
		return time.Duration(c.uint(0))
	case textTag:
		c.text(&text)
		return text
	case bytesTag:
		c.text(&text)
		return []byte(text)
	case urlTag:
		c.text(&text)
		address, err := value.AsURL(text)
		c.require(err == nil)
		return address
	case timeTag:
		return time.Unix(int64(c.uint(0)), int64(c.uint(0))).UTC()
	case listTag, mapTag:
		return c.readContainer(tag)
	default:
		c.require(tag == nullTag)
		return nil
	}
}

func (c *coder) readContainer(tag uint64) any {
	c.depth++
	defer func() { c.depth-- }()
	c.require(c.depth <= value.MaxDepth)
	if tag == listTag {
		items := []any{}
		each(c, &items, c.value)
		return items
	}
	members := value.NewMap(0)
	for count := c.length(0); count > 0 && !c.damaged; count-- {
		var key string
		c.text(&key)
		members.Set(key, c.readValue())
	}
	return members
}
