// Package cachememory is a cache store in the memory of the process.
package cachememory

import (
	"container/list"
	"context"
	_ "embed"
	"strings"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/cache"
	"github.com/telo-operator/telo-operator/internal/modules/internal/memory"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

//go:embed telo.yaml
var manifest string

// Module is the module "cache-memory".
var Module = kernel.Module{
	Name:        "cache-memory",
	Versions:    "<0.12.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Store": kernel.Configured(newStore)},
}

type store struct {
	kernel.NoInit
	clock      kernel.Clock
	account    *memory.Account
	maxEntries int
	// maxBytes is half of the application's limit, if it has one: a cache grows until it is full, and
	// must leave room for the stores that cannot drop anything.
	maxBytes int64

	mu    sync.Mutex
	slots map[string]*slot
	// order lists the keys of entries, from the oldest write to the newest. Counters are not in it: one
	// that made room for another key would let its caller past a limit.
	order list.List
	// swept is when the counters that have expired were last removed.
	swept time.Time
}

type slot struct {
	cache.Entry
	size int64
	// place is nil for a counter.
	place *list.Element
}

func newStore(ctx context.Context, r *kernel.Resource, config struct{ MaxEntries int }) (kernel.Instance, error) {
	account, err := memory.Open(ctx, r)
	host := r.Host()
	return &store{
		clock: host.Clock, account: account, maxEntries: config.MaxEntries, maxBytes: host.Limits.StoreBytes / 2, slots: map[string]*slot{},
	}, err
}

func (s *store) Get(_ context.Context, key string) (cache.Entry, bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.live(key, s.clock.Now()); found != nil {
		return found.Entry, true, nil
	}
	return cache.Entry{}, false, nil
}

func (s *store) Set(_ context.Context, key string, entry cache.Entry) error {
	size, err := memory.Size(entry.Value)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.put(key, entry, size)
}

// live returns the slot of a key unless that has expired.
func (s *store) live(key string, now time.Time) *slot {
	found := s.slots[key]
	if found != nil && !now.Before(found.Expires) {
		s.remove(key)
		return nil
	}
	return found
}

// put makes an entry the newest.
func (s *store) put(key string, entry cache.Entry, size int64) error {
	s.remove(key)
	for s.order.Len() > 0 && (s.order.Len() >= s.maxEntries || !entry.Written.Before(s.slots[s.oldest()].Expires)) {
		s.remove(s.oldest())
	}
	key = strings.Clone(key)
	if err := s.keep(key, entry, size); err != nil {
		return err
	}
	s.slots[key].place = s.order.PushBack(key)
	return nil
}

// keep stores an entry or a counter, and drops the oldest entries until it fits.
func (s *store) keep(key string, entry cache.Entry, size int64) error {
	size += int64(len(key)) + memory.EntryOverhead
	if s.maxBytes > 0 && size > s.maxBytes {
		return s.full()
	}
	s.sweep(entry.Written)
	// What the key holds stays until its successor is sure to fit, unless it is dropped as an entry.
	for err := s.take(size - s.sizeOf(key)); err != nil; err = s.take(size - s.sizeOf(key)) {
		if s.order.Len() == 0 {
			return err
		}
		s.remove(s.oldest())
	}
	if replaced := s.slots[key]; replaced != nil && replaced.place != nil {
		s.order.Remove(replaced.place)
	}
	s.slots[strings.Clone(key)] = &slot{Entry: entry, size: size}
	return nil
}

func (s *store) sizeOf(key string) int64 {
	if found := s.slots[key]; found != nil {
		return found.size
	}
	return 0
}

func (s *store) take(bytes int64) error {
	if s.maxBytes > 0 && s.account.Held()+bytes > s.maxBytes {
		return s.full()
	}
	return s.account.Take(bytes)
}

func (s *store) full() error {
	return fault.Limit("an in-memory cache may hold %d KiB", s.maxBytes>>10)
}

// sweep removes what has expired, at most once a second. Nothing else would remove the counter of a key
// that is not used again.
func (s *store) sweep(now time.Time) {
	if now.Sub(s.swept).Abs() < time.Second || len(s.slots) == s.order.Len() {
		return
	}
	s.swept = now
	for key := range s.slots {
		s.live(key, now)
	}
}

func (s *store) oldest() string {
	key, _ := s.order.Front().Value.(string)
	return key
}

func (s *store) remove(key string) {
	if found := s.slots[key]; found != nil {
		delete(s.slots, key)
		if found.place != nil {
			s.order.Remove(found.place)
		}
		s.account.Give(found.size)
	}
}
