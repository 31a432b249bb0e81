package cache

import (
	"context"
	"time"
)

// Store is the instance of a kind that extends Cache.Store. Each method is atomic among all the
// processes that share the store.
type Store interface {
	// Get finds an entry that has not expired.
	Get(ctx context.Context, key string) (entry Entry, found bool, err error)
	Set(ctx context.Context, key string, entry Entry) error
	// Admit records a request, unless the window that ends now holds limit of them already.
	Admit(ctx context.Context, key string, limit int64, window time.Duration) (Admission, error)
	// Add changes a counter, unless that would take it above ceiling, and returns its total. A counter
	// starts at zero, never goes below, and lasts for one window from its first use.
	Add(ctx context.Context, key string, delta, ceiling int64, window time.Duration) (total int64, added bool, err error)
}

// MaxCount is the highest ceiling of a counter. Every store counts exactly up to it.
const MaxCount = 1<<53 - 1

// Entry is a value with the times that make it fresh, stale or gone.
type Entry struct {
	Value                        any
	Written, FreshUntil, Expires time.Time
}

// Admission is the verdict on one request.
type Admission struct {
	Admitted bool
	// Count is the number of admitted requests in the window.
	Count int64
	// Wait is the time until a refused request could be admitted.
	Wait time.Duration
}
