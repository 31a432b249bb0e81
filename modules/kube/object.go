package kube

import (
	"context"
	"slices"
	"sync"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type object struct {
	r         *kernel.Resource
	remote    kernel.Object
	declared  effects.Record
	readyWhen kernel.Template
	// read has the chains of fields that other resources read.
	read [][]string

	// cancel is nil until the first init has started the watch.
	cancel   context.CancelFunc
	watching sync.WaitGroup

	mu      sync.Mutex
	seen    kernel.Observation
	failure error
	// shown is the snapshot of the init that succeeded, which readers may have built on.
	shown *value.Map
}

// Prepare applies the object the first time, beside its neighbours.
func (o *object) Prepare(ctx context.Context) error {
	if o.cancel != nil {
		return nil
	}
	seen, err := o.first(ctx)
	if err != nil {
		return err
	}
	o.observe(seen, nil)
	o.follow()
	return nil
}

// Init goes by what the apply, and from then on the watch, has seen.
func (o *object) Init(ctx context.Context) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := o.ready(ctx); err != nil {
		return err
	}
	o.shown = o.snapshot()
	return nil
}

func (o *object) first(ctx context.Context) (kernel.Observation, error) {
	durable := o.r.Host().Durable
	if !durable.Resumed {
		return o.remote.Apply(ctx, o.declared)
	}
	if _, recorded := durable.Ledger.Lookup(o.declared.ID); !recorded {
		durable.Reboot()
	}
	if len(o.read) == 0 {
		return kernel.Observation{}, nil
	}
	return o.remote.Read(ctx)
}

func (o *object) ready(ctx context.Context) error {
	name := o.declared.Description
	switch resumed := o.r.Host().Durable.Resumed; {
	case resumed && (len(o.read) == 0 || o.seen.Object != nil):
		return nil
	case o.failure != nil:
		return o.failure
	case o.seen.Object == nil:
		return kernel.Wait("%s does not exist", name)
	case o.seen.Leaving:
		return kernel.Wait("%s is being deleted", name)
	case !o.readyWhen.IsSet() && o.seen.Progress != "":
		return kernel.Wait("%s is not ready: %s", name, o.seen.Progress)
	}
	// A field that the condition reads is often missing until a controller has written the status.
	switch holds, err := o.readyWhen.Holds(ctx, o.r.Scope().With("object", o.seen.Object)); {
	case err != nil:
		return kernel.Wait("%s is not ready: readyWhen: %v", name, err)
	case !holds:
		return kernel.Wait("%s is not ready: readyWhen is false", name)
	}
	return nil
}

func (o *object) follow() {
	ctx, cancel := context.WithCancel(o.r.Context())
	o.cancel = cancel
	o.watching.Go(func() { o.remote.Follow(ctx, o.declared, o.notice) })
}

func (o *object) stopFollowing(context.Context) error {
	if o.cancel != nil {
		o.cancel()
		o.watching.Wait()
	}
	return nil
}

// notice acts on what the watch reports. A repair that fails is left to a new boot, which shows why.
func (o *object) notice(seen kernel.Observation, err error) {
	shown, changed := o.observe(seen, err)
	switch {
	case !changed:
	case shown == nil:
		o.r.Wake()
	case err != nil:
		o.r.Host().Durable.Reboot()
	case seen.Object != nil:
		now := value.MapOf("object", seen.Object)
		if slices.ContainsFunc(o.read, func(path []string) bool { return !value.Equal(at(shown, path), at(now, path)) }) {
			o.r.Host().Durable.Reboot()
		}
	}
}

func (o *object) observe(seen kernel.Observation, err error) (shown *value.Map, changed bool) {
	hideSecretData(o.r, seen.Object)
	o.mu.Lock()
	defer o.mu.Unlock()
	changed = err != nil || o.failure != nil || !value.Equal(o.seen.Object, seen.Object)
	o.seen, o.failure = seen, err
	return o.shown, changed
}

// at follows a chain of fields as far as it leads through maps.
func at(v any, path []string) any {
	for _, field := range path {
		fields, isMap := v.(*value.Map)
		if !isMap {
			break
		}
		v = fields.At(field)
	}
	return v
}

func (o *object) snapshot() *value.Map { return value.MapOf("object", o.seen.Object.Clone()) }

func (o *object) Snapshot() (*value.Map, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.shown, nil
}

// Provide returns the object as it was last seen.
func (o *object) Provide(context.Context) (any, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.seen.Object.Clone(), nil
}
