// Package cacheredis is a cache store in Redis, with another store to fall back on.
package cacheredis

import (
	"context"
	_ "embed"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/cache"
	"github.com/telo-operator/telo-operator/internal/modules/internal/redisconn"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "cache-redis".
var Module = kernel.Module{
	Name:        "cache-redis",
	Versions:    "<0.14.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Store": kernel.Configured(newStore)},
}

// probeInterval is how often a call tries a server that is down. The others do not wait for it.
const probeInterval = time.Second

type config struct {
	redisconn.Config
	Fallback *kernel.Ref
}

// store sends each call to the server, or to the fallback while that fails.
type store struct {
	r      *kernel.Resource
	server server
	// fallback may be nil.
	fallback cache.Store

	mu        sync.Mutex
	degraded  bool
	nextProbe time.Time
}

func newStore(ctx context.Context, r *kernel.Resource, config config) (_ kernel.Instance, err error) {
	s := &store{r: r, server: server{prefix: config.KeyPrefix, clock: r.Host().Clock}}
	if config.Fallback != nil {
		if s.fallback, err = kernel.As[cache.Store](config.Fallback); err != nil {
			return nil, err
		}
	}
	s.server.client, err = redisconn.Open(ctx, r, config.Config)
	return s, err
}

func (s *store) Init(ctx context.Context) error {
	err := s.server.client.Ping(ctx)
	if s.fallback == nil || ctx.Err() != nil {
		return err
	}
	s.observe(err)
	return nil
}

func (s *store) Get(ctx context.Context, key string) (entry cache.Entry, found bool, err error) {
	err = s.use(ctx, func(from cache.Store) (err error) {
		entry, found, err = from.Get(ctx, key)
		return err
	})
	return entry, found, err
}

func (s *store) Set(ctx context.Context, key string, entry cache.Entry) error {
	return s.use(ctx, func(to cache.Store) error { return to.Set(ctx, key, entry) })
}

func (s *store) Admit(ctx context.Context, key string, limit int64, window time.Duration) (admission cache.Admission, err error) {
	err = s.use(ctx, func(in cache.Store) (err error) {
		admission, err = in.Admit(ctx, key, limit, window)
		return err
	})
	return admission, err
}

func (s *store) Add(ctx context.Context, key string, delta, ceiling int64, window time.Duration) (total int64, added bool, err error) {
	err = s.use(ctx, func(in cache.Store) (err error) {
		total, added, err = in.Add(ctx, key, delta, ceiling, window)
		return err
	})
	return total, added, err
}

func (s *store) use(ctx context.Context, operation func(cache.Store) error) error {
	if s.fallback != nil && !s.worthTrying() {
		return operation(s.fallback)
	}
	err := operation(s.server)
	// What the caller did says nothing of the server.
	if err != nil && (ctx.Err() != nil || fault.CodeOf(err) == fault.LimitExceeded) {
		return err
	}
	if s.observe(err); err == nil || s.fallback == nil {
		return err
	}
	return operation(s.fallback)
}

func (s *store) worthTrying() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.degraded {
		return true
	}
	now := s.server.clock.Now()
	if now.Before(s.nextProbe) {
		return false
	}
	s.nextProbe = now.Add(probeInterval)
	return true
}

// observe reports when the server starts to fail, and when it stops.
func (s *store) observe(failure error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.degraded == (failure != nil) {
		return
	}
	if s.degraded = failure != nil; !s.degraded {
		s.r.Logger().Info("Redis answers again")
		s.r.Announce("cache.recovered", value.MapOf("store", s.r.Name()))
		return
	}
	s.nextProbe = s.server.clock.Now().Add(probeInterval)
	var fallback any
	if s.fallback != nil {
		fallback = "memory"
	}
	s.r.Logger().Warn("Redis does not answer", "fallback", s.fallback != nil, "error", failure.Error())
	s.r.Announce("cache.degraded", value.MapOf("store", s.r.Name(), "fallback", fallback))
}
