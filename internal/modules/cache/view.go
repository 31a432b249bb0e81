package cache

import (
	"context"
	"sync"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type view struct {
	kernel.NoInit
	client
	r *kernel.Resource
	// refreshing holds the keys whose background refresh is running.
	refreshing sync.Map
}

func newView(_ context.Context, r *kernel.Resource, config config) (kernel.Instance, error) {
	c, err := newClient(r, config)
	return &view{client: c, r: r}, err
}

func (v *view) Invoke(ctx context.Context, inputs *value.Map) (any, error) {
	key := inputs.Text("key")
	kept, err := v.read(ctx, key)
	switch {
	case err != nil || kept.state == fresh:
		return kept.result(), err
	case kept.state == miss || v.Revalidate == "off":
		loaded, err := v.load(ctx, key, inputs)
		return answer{state: miss, value: loaded, age: int64(0)}.result(), err
	case v.Revalidate == "background":
		v.refresh(key, inputs)
		return kept.result(), nil
	}
	loaded, err := v.load(ctx, key, inputs)
	if kernel.Catchable(ctx, err) {
		v.warn(key, err)
		return kept.result(), nil
	}
	return answer{state: stale, value: loaded, age: int64(0)}.result(), err
}

func (v *view) load(ctx context.Context, key string, inputs *value.Map) (any, error) {
	loaded, err := v.config.Invoke.Invoke(ctx, inputs)
	if err != nil {
		return nil, err
	}
	if holdsStream(loaded) {
		// It can be read only once, so it belongs to this caller alone.
		return loaded, nil
	}
	return loaded, v.write(ctx, key, loaded)
}

func (v *view) refresh(key string, inputs *value.Map) {
	if _, running := v.refreshing.LoadOrStore(key, true); running {
		return
	}
	err := v.r.Detach(func(ctx context.Context) error {
		defer v.refreshing.Delete(key)
		// Another refresh may have ended since the caller saw the stale entry.
		kept, err := v.read(ctx, key)
		if err == nil && kept.state != fresh {
			_, err = v.load(ctx, key, inputs)
		}
		if err != nil && ctx.Err() == nil {
			v.warn(key, err)
		}
		return nil
	})
	if err != nil {
		v.refreshing.Delete(key)
		v.warn(key, err)
	}
}

func (v *view) warn(key string, err error) {
	v.r.Logger().Warn("Could not refresh a stale entry, which is served meanwhile", "cache.key", key, "error", fault.Describe(err))
}
