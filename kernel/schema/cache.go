package schema

import (
	"errors"
	"fmt"
	"slices"
	"sync"
)

// CacheOptions configure a [Cache]. The zero value gives one that keeps validators in memory only.
type CacheOptions struct {
	// Store keeps entries between runs.
	Store Store
	// Pool shares validators with other caches.
	Pool *Pool
	// Warn is told of an entry that could not be saved. It may be called concurrently.
	Warn func(error)
}

// Cache gives out the validators of one revision of an application. It is safe for concurrent use.
type Cache struct {
	options  CacheOptions
	counters counters

	mu sync.Mutex
	// held is nil once the cache is closed.
	held map[string]*cacheEntry
}

// cacheEntry is a cache's reference to a validator of the pool. persist makes sure that the store is asked
// only once.
type cacheEntry struct {
	*pooledValidator
	persist sync.Once
}

// NewCache returns an empty cache, which must be closed if it has a pool.
func NewCache(options CacheOptions) *Cache {
	if options.Pool == nil {
		options.Pool = NewPool()
	}
	return &Cache{options: options, held: map[string]*cacheEntry{}}
}

// Persisted returns the validator for s, and makes sure that the store has a good entry for it. It does so
// even if the validator is in memory already, because another application may have put it there. It
// compiles s only if neither the pool nor the store has it.
func (c *Cache) Persisted(s *Schema) (*Validator, error) {
	h, open := c.hold(s.key)
	if open && c.options.Store != nil {
		h.persist.Do(func() { c.persist(s, h.pooledValidator) })
	}
	return c.validator(s, h.pooledValidator)
}

// InMemory returns the validator for s without touching the store. It is for schemas that are computed at
// run time, which would fill the store without end.
func (c *Cache) InMemory(s *Schema) (*Validator, error) {
	h, _ := c.hold(s.key)
	return c.validator(s, h.pooledValidator)
}

// Stats covers this cache alone.
func (c *Cache) Stats() Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.counters.stats(len(c.held))
}

// Close releases the cache's share of the pool. Its validators go on working, and a late request
// for one is compiled without being kept.
func (c *Cache) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key := range c.held {
		c.options.Pool.release(key)
	}
	c.held = nil
}

// hold returns the cache's reference to the validator of a key, and takes one from the pool on first use.
// open is false after Close.
func (c *Cache) hold(key string) (h *cacheEntry, open bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held == nil {
		return &cacheEntry{pooledValidator: &pooledValidator{}}, false
	}
	if c.held[key] == nil {
		c.held[key] = &cacheEntry{pooledValidator: c.options.Pool.acquire(key)}
	}
	return c.held[key], true
}

// validator returns the shared validator, and compiles it unless that has been done or an entry has been
// loaded.
func (c *Cache) validator(s *Schema, shared *pooledValidator) (*Validator, error) {
	shared.once.Do(func() {
		c.count(compiles)
		shared.validator, shared.err = s.compile()
	})
	s.adopted.CompareAndSwap(nil, shared.validator)
	return shared.validator, shared.err
}

// persist loads the stored entry, or else compiles the schema and stores it. A store that fails costs only
// time, so that is a warning.
func (c *Cache) persist(s *Schema, shared *pooledValidator) {
	if entry, found := c.options.Store.Load(s.key); found {
		if loaded := decodeEntry(s.key, entry); loaded != nil {
			c.count(hits)
			shared.once.Do(func() { shared.validator = loaded })
			return
		}
	}
	c.count(misses)
	if _, err := c.validator(s, shared); err != nil {
		return
	}
	if err := c.options.Store.Save(s.key, slices.Clone(shared.encoded(s.key))); err == nil {
		c.count(writes)
	} else if c.options.Warn != nil && !errors.Is(err, ErrReadOnly) {
		c.options.Warn(fmt.Errorf("cannot save a validator to the cache: %w", err))
	}
}

func (c *Cache) count(event counter) {
	c.counters[event].Add(1)
	c.options.Pool.counters[event].Add(1)
}
