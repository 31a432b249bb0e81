package kvstore

import (
	"context"
	"time"
)

// Replace writes a record if the key is still as it was read: at a version, or free if that is empty.
func Replace(ctx context.Context, store Store, key, version string, record Record, ttl time.Duration) (bool, error) {
	if version == "" {
		return store.PutIfAbsent(ctx, key, record, ttl)
	}
	return store.CompareAndSet(ctx, key, version, record, ttl)
}
