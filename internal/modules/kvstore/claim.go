package kvstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/telo-operator/telo-operator/internal/modules/internal/stored"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	// claimFormat is the version of a claim's JSON. Telo writes the same fields, without a version.
	claimFormat = 1.0
	// takeAttempts bounds the tries at a key that is freed each time between the write and the read.
	takeAttempts = 3
	// writeTimeout bounds the writes that go on when the call has been cancelled.
	writeTimeout = 10 * time.Second
)

// Claim is one holder's exclusive use of a key, until its time is up. It is used by one goroutine at
// a time. Its methods ignore cancellation: what the holder did must be recorded all the same.
type Claim struct {
	store       Store
	key, holder string
	ttl         time.Duration
	// version is that of the claim's record, and unsure that of a later write whose answer was lost.
	version, unsure string
}

// Occupant is what a key holds for someone else.
type Occupant struct {
	// Holder is nil if the key changed hands too fast to tell.
	Holder any
	// Settled is set once the holder has recorded its Result.
	Settled bool
	Result  any
}

// Take claims a key. If that is not free, the claim is nil and the occupant says why.
func Take(ctx context.Context, store Store, key, holder string, ttl time.Duration) (*Claim, Occupant, error) {
	claim := &Claim{store: store, key: key, holder: holder, ttl: max(ttl, time.Millisecond)}
	record, err := claim.record(value.MapOf("settled", false))
	if err != nil {
		return nil, Occupant{}, err
	}
	claim.version = record.Version
	for range takeAttempts {
		won, err := store.PutIfAbsent(ctx, key, record, claim.ttl)
		if err != nil {
			if ctx.Err() != nil {
				// The write may have landed, and nobody would use it.
				_ = claim.Release(ctx)
			}
			return nil, Occupant{}, err
		}
		if won {
			return claim, Occupant{}, nil
		}
		switch other, found, err := store.Get(ctx, key); {
		case err != nil:
			return nil, Occupant{}, err
		case found:
			occupant, err := readOccupant(ctx, other)
			return nil, occupant, err
		}
	}
	return nil, Occupant{}, nil
}

func readOccupant(ctx context.Context, record Record) (Occupant, error) {
	decoded, err := stored.Decode(ctx, record.Data)
	if err != nil {
		return Occupant{}, fmt.Errorf("the key's record cannot be read: %w", err)
	}
	fields, _ := decoded.(*value.Map)
	if format, _ := value.AsFloat(fields.At("format")); format > claimFormat {
		return Occupant{}, errors.New("the key's record was written by a later release")
	}
	return Occupant{Holder: fields.At("holder"), Settled: fields.At("settled") == true, Result: fields.At("value")}, nil
}

// Renew starts the claim's time anew, and reports whether it was still held.
func (c *Claim) Renew(ctx context.Context) (bool, error) {
	return c.replace(ctx, value.MapOf("settled", false), c.ttl)
}

// Settle puts a result in the claim's place for ttl, and reports whether the claim was still held.
func (c *Claim) Settle(ctx context.Context, result any, ttl time.Duration) (bool, error) {
	return c.replace(ctx, value.MapOf("settled", true, "value", result), max(ttl, time.Millisecond))
}

// Release frees the key, unless it has passed to someone else.
func (c *Claim) Release(ctx context.Context) error {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer stop()
	if err := c.confirm(ctx); err != nil {
		return err
	}
	_, err := c.store.CompareAndDelete(ctx, c.key, c.version)
	return err
}

func (c *Claim) replace(ctx context.Context, fields *value.Map, ttl time.Duration) (bool, error) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer stop()
	record, err := c.record(fields)
	if err != nil {
		return false, err
	}
	if err := c.confirm(ctx); err != nil {
		return false, err
	}
	held, err := c.store.CompareAndSet(ctx, c.key, c.version, record, ttl)
	if err != nil {
		c.unsure = record.Version
	} else if held {
		c.version = record.Version
	}
	return held, err
}

// confirm finds out whether a write that failed had landed.
func (c *Claim) confirm(ctx context.Context) error {
	if c.unsure == "" {
		return nil
	}
	current, _, err := c.store.Get(ctx, c.key)
	if err != nil {
		return err
	}
	if current.Version == c.unsure {
		c.version = c.unsure
	}
	c.unsure = ""
	return nil
}

func (c *Claim) record(fields *value.Map) (Record, error) {
	data, err := stored.Encode(value.MapOf("format", claimFormat, "holder", c.holder).Merge(fields))
	return Record{Data: data, Version: uuid.NewString()}, err
}
