// Package cachememory is a cache store in the memory of the process.
package cachememory

import (
	"container/list"
	"context"
	_ "embed"
	"strings"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/modules/cache"
	"github.com/telo-operator/telo-operator/modules/internal/memory"
)

//go:embed telo.yaml
var manifest string

// Module is the module "cache-memory".
var Module = kernel.Module{
	Name:        "cache-memory",
	Versions:    "<0.10.0",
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
	// order lists the keys, from the oldest write to the newest.
	order list.List
}

type slot struct {
	cache.Entry
	size  int64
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

// put makes an entry the newest, and drops the oldest ones until it fits.
func (s *store) put(key string, entry cache.Entry, size int64) error {
	s.remove(key)
	size += int64(len(key)) + memory.EntryOverhead
	if s.maxBytes > 0 && size > s.maxBytes {
		return fault.Limit("an in-memory cache may hold %d KiB", s.maxBytes>>10)
	}
	for len(s.slots) > 0 && (s.isFull(size) || !entry.Written.Before(s.slots[s.oldest()].Expires)) {
		s.remove(s.oldest())
	}
	for err := s.account.Take(size); err != nil; err = s.account.Take(size) {
		if len(s.slots) == 0 {
			return err
		}
		s.remove(s.oldest())
	}
	key = strings.Clone(key)
	s.slots[key] = &slot{Entry: entry, size: size, place: s.order.PushBack(key)}
	return nil
}

func (s *store) isFull(needed int64) bool {
	return len(s.slots) >= s.maxEntries || (s.maxBytes > 0 && s.account.Held()+needed > s.maxBytes)
}

func (s *store) oldest() string {
	key, _ := s.order.Front().Value.(string)
	return key
}

func (s *store) remove(key string) {
	if found := s.slots[key]; found != nil {
		delete(s.slots, key)
		s.order.Remove(found.place)
		s.account.Give(found.size)
	}
}
