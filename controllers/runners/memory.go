package runners

import (
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/internal/fleet"
)

// memory is what lasts from one reconcile of a runner to the next. A new manager does without it, at
// the cost of a few reads. Only the reconcile of its runner touches it.
type memory struct {
	secrets  verifiedSecrets
	replacer replacer
	events   eventReader
	// refusal is why the runner's objects could not be written, when that was last known.
	refusal      string
	refusedSince time.Time
}

// noteWrite keeps the last refusal through an error that says nothing new, such as a timeout.
func (m *memory) noteWrite(err error) {
	if refusal := refusalIn(err); refusal != m.refusal && (refusal != "" || err == nil) {
		m.refusal, m.refusedSince = refusal, time.Now()
	}
}

// memories has an entry for each runner that is wanted or has objects.
type memories struct {
	mu    sync.Mutex
	byKey map[fleet.Key]*memory
}

func (m *memories) of(key fleet.Key) *memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byKey[key] == nil {
		m.byKey[key] = &memory{secrets: verifiedSecrets{}}
	}
	return m.byKey[key]
}

func (m *memories) forget(key fleet.Key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.byKey, key)
}

func (m *memories) keys(matches func(fleet.Key) bool) (keys []fleet.Key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for key := range m.byKey {
		if matches(key) {
			keys = append(keys, key)
		}
	}
	return keys
}
