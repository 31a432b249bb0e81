// Package tick lets the replicas of an application agree on which of them handles a schedule's tick.
package tick

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
)

// leastMemory is how long a claim is remembered at least. It bounds how far a replica's clock may lag.
const leastMemory = 10 * time.Minute

// firing is one replica's run of a tick, and what a store keeps of the last.
type firing struct {
	Format int       `json:"format"`
	Due    time.Time `json:"due"`
	ID     string    `json:"id"`

	schedule string
}

type firingKey struct{}

// With marks ctx as that of a tick. Every replica must name the schedule and the time alike.
func With(ctx context.Context, schedule string, due time.Time) context.Context {
	return context.WithValue(ctx, firingKey{}, firing{Format: 1, Due: due.UTC(), ID: uuid.NewString(), schedule: schedule})
}

// Claim reports whether the work under a key is the caller's to do. Outside a tick it always is.
// Within one it is, unless another replica has claimed the key for this tick or a later one.
//
// A lease alone would not do, since a quick body frees it before a slower replica asks.
func Claim(ctx context.Context, store kvstore.Store, key string, ttl time.Duration) (bool, error) {
	mine, isTick := ctx.Value(firingKey{}).(firing)
	if !isTick {
		return true, nil
	}
	data, err := json.Marshal(mine)
	if err != nil {
		return false, err
	}
	key, ttl = "tick:"+mine.schedule+":"+key, max(ttl, leastMemory)
	record := kvstore.Record{Data: string(data), Version: uuid.NewString()}
	stored, found, err := store.Get(ctx, key)
	if err != nil {
		return false, err
	}
	if !found {
		return store.PutIfAbsent(ctx, key, record, ttl)
	}
	var last firing
	if err := json.Unmarshal([]byte(stored.Data), &last); err != nil {
		return false, fmt.Errorf("the record of the last tick is damaged: %w", err)
	}
	if !last.Due.Before(mine.Due) {
		return last.ID == mine.ID, nil
	}
	return store.CompareAndSet(ctx, key, stored.Version, record, ttl)
}
