package host

import (
	"maps"
	"slices"
	"sync"
	"unique"
)

// maxValidators is what the manager has room for in a ConfigMap.
const maxValidators = 640 << 10

// validatorStore is a schema.Store that starts with what the manager has stored, and notes what one
// revision uses.
type validatorStore struct {
	mu     sync.Mutex
	stored map[string][]byte
	// entries are interned, because most applications have the same ones.
	entries map[string]unique.Handle[string]
}

// Load counts what it finds as used. If that is damaged, a Save replaces it.
func (s *validatorStore) Load(key string) ([]byte, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry, found := s.stored[key]
	if found {
		s.entries[key] = unique.Make(string(entry))
	}
	return entry, found
}

func (s *validatorStore) Save(key string, entry []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries[key] = unique.Make(string(entry))
	return nil
}

func (s *validatorStore) forgetStored() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stored = nil
}

// used returns the revision's entries, as far as they fit. The choice depends only on the entries, so
// that every replica makes the same one.
func (s *validatorStore) used() map[string][]byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	used, room := map[string][]byte{}, maxValidators
	for _, key := range slices.Sorted(maps.Keys(s.entries)) {
		if entry := s.entries[key].Value(); len(key)+len(entry) <= room {
			room -= len(key) + len(entry)
			used[key] = []byte(entry)
		}
	}
	return used
}
