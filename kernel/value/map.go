package value

import (
	"iter"
	"maps"
	"slices"
)

// Up to this size, scanning the keys beats hashing one.
const scanLimit = 12

// Map is a map with string keys that keeps them in the order in which they were added. A nil *Map reads as
// an empty one, so lookups can be chained.
//
// The keys and the values are two slices, so maps of the same shape, such as the rows of a query, can share
// one slice of keys. A hash index is built only for a large map.
type Map struct {
	keys   []string
	values []any
	index  map[string]int
	// borrowed is set while keys and index may be shared with another map. Set copies them before it adds a
	// key.
	borrowed bool
}

// NewMap returns an empty map with room for size entries.
func NewMap(size int) *Map {
	m := withRoom(size)
	m.keys = make([]string, 0, size)
	return m
}

// MapOf builds a map from alternating keys and values. It panics on a key that is not a string.
func MapOf(pairs ...any) *Map {
	m := NewMap(len(pairs) / 2)
	for pair := range slices.Chunk(pairs, 2) {
		m.Set(pair[0].(string), pair[1]) //nolint:forcetypeassert // Keys are literals in our own code.
	}
	return m
}

// Len returns the number of entries.
func (m *Map) Len() int { return len(m.Keys()) }

// Keys returns the keys in order. The caller must not change the slice.
func (m *Map) Keys() []string {
	if m == nil {
		return nil
	}
	return m.keys
}

// Values returns the values in order. The caller must not change the slice.
func (m *Map) Values() []any {
	if m == nil {
		return nil
	}
	return m.values
}

// All iterates over the entries in order.
func (m *Map) All() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for i, key := range m.Keys() {
			if !yield(key, m.values[i]) {
				return
			}
		}
	}
}

// Get returns the value under key, and whether there is one.
func (m *Map) Get(key string) (any, bool) {
	if i := m.position(key); i >= 0 {
		return m.values[i], true
	}
	return nil, false
}

// Has reports whether key is present.
func (m *Map) Has(key string) bool { return m.position(key) >= 0 }

// At returns the value under key, or nil.
func (m *Map) At(key string) any {
	v, _ := m.Get(key)
	return v
}

// Text returns the string under key, or "".
func (m *Map) Text(key string) string {
	text, _ := m.At(key).(string)
	return text
}

// Map returns the map under key, or nil.
func (m *Map) Map(key string) *Map {
	child, _ := m.At(key).(*Map)
	return child
}

// List returns the list under key, or nil.
func (m *Map) List(key string) []any {
	list, _ := m.At(key).([]any)
	return list
}

// Set adds or replaces an entry in place. It is for maps that nobody else has seen yet.
func (m *Map) Set(key string, v any) {
	if i := m.position(key); i >= 0 {
		m.values[i] = v
		return
	}
	if m.borrowed {
		m.keys, m.index, m.borrowed = slices.Clip(m.keys), maps.Clone(m.index), false
	}
	m.keys = append(m.keys, key)
	m.values = append(m.values, v)
	switch {
	case m.index != nil:
		m.index[key] = len(m.keys) - 1
	case len(m.keys) > scanLimit:
		m.index = make(map[string]int, cap(m.keys))
		for i, known := range m.keys {
			m.index[known] = i
		}
	}
}

// Refill returns a map with m's keys and the given values, which must be as many. It keeps the slice, and
// shares the keys with m, so it is the cheap way to make many maps of one shape.
func (m *Map) Refill(values []any) *Map {
	if m == nil {
		return &Map{}
	}
	return &Map{keys: m.keys, values: values, index: m.index, borrowed: true}
}

// Fill is Refill that copies the values. A small map and its values then take one allocation together.
func (m *Map) Fill(values ...any) *Map {
	filled := withRoom(len(values))
	filled.values = append(filled.values, values...)
	if m != nil {
		filled.keys, filled.index, filled.borrowed = m.keys, m.index, true
	}
	return filled
}

// roomy is a Map with an array for its values.
type roomy[Array any] struct {
	Map
	room Array
}

// withRoom returns a map without keys that can take so many values.
func withRoom(size int) *Map {
	switch size {
	case 1:
		m := new(roomy[[1]any])
		m.values = m.room[:0]
		return &m.Map
	case 2:
		m := new(roomy[[2]any])
		m.values = m.room[:0]
		return &m.Map
	case 3, 4:
		m := new(roomy[[4]any])
		m.values = m.room[:0]
		return &m.Map
	case 5, 6, 7, 8:
		m := new(roomy[[8]any])
		m.values = m.room[:0]
		return &m.Map
	}
	return &Map{values: make([]any, 0, size)}
}

// Clone returns a shallow copy that may be changed with Set.
func (m *Map) Clone() *Map {
	return m.Refill(append(make([]any, 0, m.Len()+1), m.Values()...))
}

// With returns a copy with one entry added or replaced.
func (m *Map) With(key string, v any) *Map {
	copied := m.Clone()
	copied.Set(key, v)
	return copied
}

// Merge returns a copy with the entries of other laid over it.
func (m *Map) Merge(other *Map) *Map {
	merged := m.Clone()
	for key, v := range other.All() {
		merged.Set(key, v)
	}
	return merged
}

// Without returns a copy that lacks the given keys.
func (m *Map) Without(keys ...string) *Map {
	kept := NewMap(m.Len())
	for key, v := range m.All() {
		if !slices.Contains(keys, key) {
			kept.Set(key, v)
		}
	}
	return kept
}

func (m *Map) position(key string) int {
	if m == nil {
		return -1
	}
	if m.index == nil {
		return slices.Index(m.keys, key)
	}
	if i, found := m.index[key]; found {
		return i
	}
	return -1
}
