// Package kvstorememory is a key-value store in the memory of the process.
package kvstorememory

import (
	"container/heap"
	"context"
	_ "embed"
	"strings"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/internal/memory"
	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

//go:embed telo.yaml
var manifest string

// Module is the module "kv-store-memory".
var Module = kernel.Module{
	Name:        "kv-store-memory",
	Versions:    "<0.9.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Store": kernel.Configured(newStore)},
}

type store struct {
	kernel.NoInit
	r          *kernel.Resource
	account    *memory.Account
	maxEntries int

	mu       sync.Mutex
	cells    map[string]*cell
	expiries expiries
}

func newStore(ctx context.Context, r *kernel.Resource, config struct{ MaxEntries int }) (kernel.Instance, error) {
	account, err := memory.Open(ctx, r)
	return &store{r: r, account: account, maxEntries: config.MaxEntries, cells: map[string]*cell{}}, err
}

func (s *store) Get(_ context.Context, key string) (kvstore.Record, bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.live(key); found != nil {
		return found.Record, true, nil
	}
	return kvstore.Record{}, false, nil
}

func (s *store) PutIfAbsent(_ context.Context, key string, record kvstore.Record, ttl time.Duration) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.live(key) != nil {
		return false, nil
	}
	if len(s.cells) >= s.maxEntries {
		return false, fault.Throw("ERR_STORE_FULL",
			"'%s' has reached maxEntries (%d): raise it, keep records for less long, or use a SQL or Redis store", s.r.Name(), s.maxEntries)
	}
	added := &cell{Record: record, key: strings.Clone(key), expires: s.r.Host().Clock.Now().Add(ttl)}
	if err := s.account.Take(size(key, record)); err != nil {
		return false, err
	}
	s.cells[added.key] = added
	heap.Push(&s.expiries, added)
	return true, nil
}

func (s *store) CompareAndSet(_ context.Context, key, expected string, record kvstore.Record, ttl time.Duration) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.live(key)
	if found == nil || found.Version != expected {
		return false, nil
	}
	if err := s.account.Take(size(key, record) - size(key, found.Record)); err != nil {
		return false, err
	}
	found.Record, found.expires = record, s.r.Host().Clock.Now().Add(ttl)
	heap.Fix(&s.expiries, found.index)
	return true, nil
}

func (s *store) CompareAndDelete(_ context.Context, key, expected string) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.live(key)
	if found == nil || found.Version != expected {
		return false, nil
	}
	s.remove(found)
	return true, nil
}

// live removes every record that has expired, and then looks the key up.
func (s *store) live(key string) *cell {
	now := s.r.Host().Clock.Now()
	for len(s.expiries) > 0 && !now.Before(s.expiries[0].expires) {
		s.remove(s.expiries[0])
	}
	return s.cells[key]
}

func (s *store) remove(gone *cell) {
	delete(s.cells, gone.key)
	heap.Remove(&s.expiries, gone.index)
	s.account.Give(size(gone.key, gone.Record))
}

func size(key string, record kvstore.Record) int64 {
	return int64(len(key)+len(record.Data)+len(record.Version)) + memory.EntryOverhead
}
