// Package cache reads and writes entries that are fresh, then stale, then gone.
package cache

import (
	"context"
	_ "embed"
	"errors"
	"time"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "cache".
var Module = kernel.Module{
	Name:     "cache",
	Versions: "<0.16.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Lookup": kernel.Configured(newLookup),
		"Entry":  kernel.Configured(newEntry),
		"View":   kernel.Configured(newView),
	},
	Checks: map[string]kernel.Check{"Entry": kernel.CheckDurations("ttl", "staleTtl"), "View": kernel.CheckDurations("ttl", "staleTtl")},
}

const (
	miss  = "miss"
	fresh = "fresh"
	stale = "stale"
)

type config struct {
	Store      *kernel.Ref
	TTL        time.Duration `telo:"ttl"`
	StaleTTL   time.Duration `telo:"staleTtl"`
	Invoke     *kernel.Ref
	Revalidate string
}

// client is a store as one resource uses it.
type client struct {
	config
	store Store
	clock kernel.Clock
}

func newClient(r *kernel.Resource, config config) (client, error) {
	store, err := kernel.As[Store](config.Store)
	return client{config: config, store: store, clock: r.Host().Clock}, err
}

// answer is the result of a lookup.
type answer struct {
	state      string
	value, age any
}

func (a answer) result() *value.Map {
	return value.MapOf("state", a.state, "value", a.value, "age", a.age)
}

func (c client) read(ctx context.Context, key string) (answer, error) {
	entry, found, err := c.store.Get(ctx, key)
	if !found {
		return answer{state: miss}, err
	}
	now, state := c.clock.Now(), stale
	if now.Before(entry.FreshUntil) {
		state = fresh
	}
	return answer{state: state, value: entry.Value, age: max(now.Sub(entry.Written).Milliseconds(), 0)}, nil
}

func (c client) write(ctx context.Context, key string, v any) error {
	if holdsStream(v) {
		return errors.New("a stream can be read only once, and cannot be cached; collect it into a value first")
	}
	now := c.clock.Now()
	freshUntil := now.Add(c.TTL)
	return c.store.Set(ctx, key, Entry{Value: v, Written: now, FreshUntil: freshUntil, Expires: freshUntil.Add(c.StaleTTL)})
}

func holdsStream(v any) bool {
	for leaf := range value.Leaves(v) {
		if _, isStream := leaf.(*value.Stream); isStream {
			return true
		}
	}
	return false
}

type entryInputs struct {
	Key   string
	Value any
}

func newLookup(_ context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	c, err := newClient(r, config)
	return kernel.Func[entryInputs](func(ctx context.Context, inputs entryInputs) (any, error) {
		found, err := c.read(ctx, inputs.Key)
		return found.result(), err
	}), err
}

func newEntry(_ context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	c, err := newClient(r, config)
	return kernel.Func[entryInputs](func(ctx context.Context, inputs entryInputs) (any, error) {
		return value.MapOf("key", inputs.Key), c.write(ctx, inputs.Key, inputs.Value)
	}), err
}
