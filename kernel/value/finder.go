package value

// Finder reads one key from one map after another. Where they share their keys, as the rows of a query and
// the like objects of a JSON list do, it searches only the first. The zero value is ready for use, by one
// goroutine and for one key.
type Finder struct {
	// key points at the place where the key was last found, which is at that position of its map.
	key      *string
	position int
}

// Get is [Map.Get].
func (f *Finder) Get(m *Map, key string) (any, bool) {
	if m == nil {
		return nil, false
	}
	// No map changes a key that it has, so the same place is the same key.
	if f.position >= len(m.keys) || &m.keys[f.position] != f.key {
		position := m.position(key)
		if position < 0 {
			return nil, false
		}
		f.key, f.position = &m.keys[position], position
	}
	return m.values[f.position], true
}
