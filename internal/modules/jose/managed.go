package jose

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	// forever stands for no end, which a store cannot be told.
	forever      = 100 * 365 * 24 * time.Hour
	storeTimeout = 10 * time.Second
	// recheckPause bounds the reads that unknown key ids cause. A token waits for the next read instead of
	// being refused, because another replica may have signed it with a key that it made just now.
	recheckPause = 100 * time.Millisecond
	writeTries   = 5
)

type managedConfig struct {
	Store         *kernel.Ref
	Name, WrapKey string
	Rotation      struct{ Every, RetireAfter time.Duration }
	CacheTTL      *time.Duration `telo:"cacheTtl"`
}

// managedSet is a key set that makes its own keys. They are one record in a store, which is only written on
// condition that it is as it was read, so replicas agree on each key. The first is made on first use.
type managedSet struct {
	kernel.NoInit
	keyCache
	store              kvstore.Store
	storeKey           string
	algorithm          string
	wrapper            sealer
	every, retireAfter time.Duration
}

// rotation is what a call of Jose.Rotate did.
type rotation struct {
	rotated bool
	current string
	dropped []string
}

func newManagedSet(r *kernel.Resource, algorithm string, config managedConfig) (kernel.Instance, error) {
	r.Secrets().Add(config.WrapKey)
	store, err := kernel.As[kvstore.Store](config.Store)
	if err != nil {
		return nil, err
	}
	wrapper, err := newSealer(config.WrapKey, "keyset-wrap:"+config.Name)
	set := &managedSet{
		store: store, storeKey: "jose/keyset/" + config.Name, algorithm: algorithm, wrapper: wrapper,
		every: config.Rotation.Every, retireAfter: config.Rotation.RetireAfter,
	}
	set.keyCache = keyCache{r: r, load: set.loadKeys, ttl: *cmp.Or(config.CacheTTL, new(30*time.Second)), timeout: storeTimeout}
	return set, err
}

func (s *managedSet) recheck(ctx context.Context) ([]key, error) {
	return s.loadAfter(ctx, s.begun.Load(), recheckPause)
}

func (s *managedSet) signing(ctx context.Context) (key, error) {
	keys, err := s.live(ctx)
	if err != nil {
		return key{}, err
	}
	return keys[0], nil
}

func (s *managedSet) loadKeys(ctx context.Context) ([]key, error) {
	for range writeTries {
		read, version, err := s.read(ctx)
		if err != nil {
			return nil, s.unavailable(err)
		}
		if version != "" {
			keys, err := read.unwrap(s.wrapper)
			return keys, s.unavailable(err)
		}
		if _, _, err := s.advance(ctx, read, version, false); err != nil {
			return nil, s.unavailable(err)
		}
	}
	return nil, s.unavailable(errors.New("the store does not keep its record"))
}

func (s *managedSet) rotate(ctx context.Context, force bool) (rotation, error) {
	done, err := s.rotateRecord(ctx, force)
	if err != nil {
		return done, s.unavailable(err)
	}
	// From now on this replica signs with the new key. It is stored, so a failed read only delays that.
	_, _ = s.loadAfter(ctx, s.begun.Load(), 0)
	return done, nil
}

func (s *managedSet) rotateRecord(ctx context.Context, force bool) (rotation, error) {
	var before string
	for try := range writeTries {
		read, version, err := s.read(ctx)
		if err != nil {
			return rotation{}, err
		}
		// A key that is wrapped with the wrong secret would lock out the replicas that have the right one.
		if _, err := read.unwrap(s.wrapper); err != nil {
			return rotation{}, err
		}
		if try > 0 && read.Current != before {
			return rotation{current: read.Current}, nil
		}
		before = read.Current
		if done, won, err := s.advance(ctx, read, version, force); won || err != nil {
			return done, err
		}
	}
	return rotation{}, errors.New("others kept writing its record")
}

// read returns an empty version if there is no record yet.
func (s *managedSet) read(ctx context.Context) (_ record, version string, _ error) {
	stored, found, err := s.store.Get(ctx, s.storeKey)
	if err != nil || !found {
		return record{Format: recordFormat}, "", err
	}
	read, err := parseRecord(stored.Data)
	return read, stored.Version, err
}

// advance drops the retired keys of a record, adds a key if one is due, and stores the result unless
// another writer came first.
func (s *managedSet) advance(ctx context.Context, next record, version string, force bool) (done rotation, won bool, _ error) {
	now := s.now().UTC()
	next.Keys = slices.DeleteFunc(next.Keys, func(k storedKey) bool {
		isOver := k.ID != next.Current && k.RetiresAt != nil && !now.Before(*k.RetiresAt)
		if isOver {
			done.dropped = append(done.dropped, k.ID)
		}
		return isOver
	})
	current := next.current()
	done.rotated = current == nil || force || current.Algorithm != s.algorithm || s.every == 0 || now.Sub(current.CreatedAt) >= s.every
	if done.rotated {
		made, err := generateKey(s.algorithm, s.wrapper, now)
		if err != nil {
			return done, false, err
		}
		if current != nil {
			current.RetiresAt = new(now.Add(s.retireAfter))
		}
		next.Current, next.Keys = made.ID, append(next.Keys, made)
	}
	done.current = next.Current
	if !done.rotated && done.dropped == nil {
		return done, true, nil
	}
	won, err := s.write(ctx, next, version)
	return done, won, err
}

func (s *managedSet) write(ctx context.Context, next record, version string) (bool, error) {
	data, err := json.Marshal(next)
	if err != nil {
		return false, err
	}
	return kvstore.Replace(ctx, s.store, s.storeKey, version, kvstore.Record{Data: string(data), Version: rand.Text()}, forever)
}

func (s *managedSet) unavailable(cause error) error {
	if cause == nil {
		return nil
	}
	return fault.Throw(KeySetUnavailable, "the key set '%s' is unavailable: %s", s.r.Name(), cause.Error())
}
