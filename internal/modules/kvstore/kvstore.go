// Package kvstore declares the stores that leases and idempotency keys live in, and the claims that
// both make on them.
package kvstore

import (
	"context"
	_ "embed"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
)

//go:embed telo.yaml
var manifest string

// Module is the module "kv-store".
var Module = kernel.Module{Name: "kv-store", Versions: "<0.6.0", Manifest: manifest}

// Record is what a key holds.
type Record struct {
	// Data is JSON text, which a store keeps without reading it.
	Data string
	// Version names one write. The writer makes it up, and never uses it twice.
	Version string
}

// Store is the instance of a kind that extends KeyValueStore.Store. A record lives for exactly its
// ttl, which is at least a millisecond, and from then on counts as absent. Each write is atomic
// among all the processes that share the store. Losing to another writer is false, not an error.
type Store interface {
	Get(ctx context.Context, key string) (record Record, found bool, err error)
	// PutIfAbsent writes the record if the key is free.
	PutIfAbsent(ctx context.Context, key string, record Record, ttl time.Duration) (bool, error)
	// CompareAndSet replaces the record, and starts its ttl anew, if it is at the expected version.
	CompareAndSet(ctx context.Context, key, expected string, record Record, ttl time.Duration) (bool, error)
	// CompareAndDelete removes the record if it is at the expected version.
	CompareAndDelete(ctx context.Context, key, expected string) (bool, error)
}
