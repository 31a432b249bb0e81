package schema

import (
	"sync"
	"sync/atomic"
)

// Stats counts the work of a Cache, or of all those that share a Pool.
type Stats struct {
	// Compiles counts the schemas that were compiled, whether or not they were then stored.
	Compiles int64
	// Hits and Misses count the lookups in a store. A cache looks each key up once.
	Hits, Misses int64
	// Writes counts the entries that were saved.
	Writes int64
	// Validators is how many are held in memory now.
	Validators int
}

type counter int

const (
	compiles counter = iota
	hits
	misses
	writes
)

type counters [writes + 1]atomic.Int64

func (c *counters) stats(validators int) Stats {
	return Stats{
		Compiles: c[compiles].Load(), Hits: c[hits].Load(), Misses: c[misses].Load(), Writes: c[writes].Load(),
		Validators: validators,
	}
}

// Pool shares validators between caches, and drops each with the last cache that uses it.
// It trusts what a cache loads, so those that share a pool must trust each other's stores.
type Pool struct {
	counters counters

	mu     sync.Mutex
	shares map[string]*pooledValidator
}

// pooledValidator is one validator, made by whichever cache needs it first.
type pooledValidator struct {
	// users is guarded by the pool's mutex.
	users int

	once      sync.Once
	validator *Validator
	err       error

	encode sync.Once
	entry  []byte
}

// encoded returns the entry of a validator that has been made. Most applications have the same ones.
func (v *pooledValidator) encoded(key string) []byte {
	v.encode.Do(func() { v.entry = encodeEntry(key, v.validator) })
	return v.entry
}

// NewPool returns an empty pool.
func NewPool() *Pool { return &Pool{shares: map[string]*pooledValidator{}} }

// Stats covers every cache that has used the pool, closed ones included.
func (p *Pool) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.counters.stats(len(p.shares))
}

func (p *Pool) acquire(key string) *pooledValidator {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shares[key] == nil {
		p.shares[key] = &pooledValidator{}
	}
	p.shares[key].users++
	return p.shares[key]
}

func (p *Pool) release(key string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.shares[key].users--
	if p.shares[key].users == 0 {
		delete(p.shares, key)
	}
}
