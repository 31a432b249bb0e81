// Package memory counts what modules keep in memory.
package memory

import (
	"context"
	"sync"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// About what Go spends on a value beside its content, and on an entry of a store beside its key and
// its value.
const (
	valueOverhead = 24
	mapOverhead   = 64
	EntryOverhead = 192
)

// Size estimates the bytes that v keeps alive. It fails for a value past the limits.
func Size(v any) (int64, error) {
	if err := value.CheckLimits(v); err != nil {
		return 0, err
	}
	return size(v), nil
}

func size(v any) int64 {
	total := int64(valueOverhead)
	switch v := v.(type) {
	case string:
		total += int64(len(v))
	case []byte:
		total += int64(len(v))
	case []any:
		for _, item := range v {
			total += size(item)
		}
	case *value.Map:
		total += mapOverhead
		for key, member := range v.All() {
			total += valueOverhead + int64(len(key)) + size(member)
		}
	}
	return total
}

// Account is one store's share of the application's limit on in-memory stores.
type Account struct {
	r *kernel.Resource

	mu     sync.Mutex
	held   int64
	closed bool
}

// Open returns an account that gives everything back when the resource is torn down.
func Open(ctx context.Context, r *kernel.Resource) (*Account, error) {
	account := &Account{r: r}
	_, err := r.Effect(ctx, "memory", func(context.Context) (effects.Inverse, error) { return account.close, nil })
	return account, err
}

// Take counts more bytes, or fewer if they are negative. Past the limit it fails and counts nothing.
func (a *Account) Take(bytes int64) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		return nil
	}
	if err := a.r.Reserve(bytes); err != nil {
		return err
	}
	a.held += bytes
	return nil
}

// Give returns bytes that were taken.
func (a *Account) Give(bytes int64) { _ = a.Take(-bytes) }

// Held returns the bytes that are counted now.
func (a *Account) Held() int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.held
}

func (a *Account) close(context.Context) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	held := a.held
	a.held, a.closed = 0, true
	return a.r.Reserve(-held)
}
