package jose

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/telo-operator/telo-operator/kernel"
)

// failureMemory is how long a failed load answers for the next ones, so that a source that is down is not
// asked once for each request.
const failureMemory = time.Second

// keyCache holds the keys of a source that can change and fail. Callers share each load, which belongs to the
// resource: one that hangs up fails no other, and none brings its transaction.
type keyCache struct {
	r            *kernel.Resource
	ttl, timeout time.Duration
	load         func(ctx context.Context) ([]key, error)

	flight singleflight.Group
	// begun counts the loads that have started.
	begun  atomic.Int64
	latest atomic.Pointer[loaded]
}

// loaded is the state after a load. The keys of an earlier one outlast a failure, until their time is up.
type loaded struct {
	number int64
	ended  time.Time
	err    error
	keys   []key
	expiry time.Time
}

func (c *keyCache) now() time.Time { return c.r.Host().Clock.Now() }

func (c *keyCache) live(ctx context.Context) ([]key, error) {
	state, now := c.latest.Load(), c.now()
	switch {
	case state == nil:
		return c.loadAfter(ctx, 0, 0)
	case now.Before(state.expiry):
		return c.unretired(state.keys), nil
	case state.err != nil && now.Sub(state.ended) < failureMemory:
		return nil, state.err
	}
	return c.loadAfter(ctx, state.number, 0)
}

// loadAfter returns what a load with a higher number than this one gives. It leaves a pause between loads.
func (c *keyCache) loadAfter(ctx context.Context, number int64, pause time.Duration) ([]key, error) {
	for {
		if state := c.latest.Load(); state != nil && state.number > number {
			return c.outcome(state)
		}
		select {
		case <-c.flight.DoChan("", func() (any, error) { return nil, c.refresh(number, pause) }):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (c *keyCache) refresh(after int64, pause time.Duration) error {
	var next loaded
	if state := c.latest.Load(); state != nil {
		if state.number > after {
			return state.err
		}
		next = *state
		if wait := min(pause-c.now().Sub(state.ended), pause); wait > 0 {
			// If the resource is ending, the load fails and says so.
			_ = c.r.Host().Clock.Sleep(c.r.Context(), wait)
		}
	}
	ctx, cancel := context.WithTimeout(c.r.Context(), c.timeout)
	defer cancel()
	next.number = c.begun.Add(1)
	keys, err := c.load(ctx)
	next.ended, next.err = c.now(), err
	if err == nil {
		next.keys, next.expiry = keys, next.ended.Add(c.ttl)
	}
	c.latest.Store(&next)
	return err
}

func (c *keyCache) outcome(state *loaded) ([]key, error) {
	if state.err != nil {
		return nil, state.err
	}
	return c.unretired(state.keys), nil
}

func (c *keyCache) unretired(keys []key) []key {
	now := c.now()
	return slices.DeleteFunc(slices.Clone(keys), func(k key) bool { return !k.retiresAt.IsZero() && !now.Before(k.retiresAt) })
}
