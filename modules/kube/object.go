package kube

import (
	"context"
	"slices"
	"sync"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Failed is the code for a Job that has failed.
const Failed = "ERR_OBJECT_FAILED"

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
	// examined is false in a resumed boot until the watch has reported.
	examined bool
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
	o.observe(seen, nil, !o.r.Host().Durable.Resumed)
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
	o.examine(ctx)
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

// ready holds nothing up for an object that this revision has been ready with. If that has degraded
// since, it is a matter of health, and its readers and the repairs go on.
func (o *object) ready(ctx context.Context) error {
	switch resumed := o.r.Host().Durable.Resumed; {
	case resumed && (len(o.read) == 0 || o.seen.Object != nil), o.seen.Established && !o.seen.Leaving:
		return nil
	case o.failure != nil:
		return o.failure
	}
	switch health, why := o.judge(ctx); {
	case health == "":
		return nil
	case health == kernel.Broken && o.seen.Final:
		return fault.New(Failed, "%s. It runs again when its declaration changes", why)
	default:
		return kernel.Wait("%s", why)
	}
}

// judge tells whether the object is ready, and otherwise why not.
func (o *object) judge(ctx context.Context) (_ kernel.Health, why string) {
	name, progress := o.declared.Description, o.seen.Progress
	switch {
	case o.seen.Object == nil:
		return kernel.Unready, name + " does not exist"
	case o.seen.Leaving:
		return kernel.Unready, name + " is being deleted"
	case o.readyWhen.IsSet():
		// A field that the condition reads is often missing until a controller has written the status.
		switch holds, err := o.readyWhen.Holds(ctx, o.r.Scope().With("object", o.seen.Object)); {
		case err != nil:
			progress = "readyWhen: " + err.Error()
		case holds:
			progress = ""
		default:
			progress = "readyWhen is false"
		}
	}
	switch {
	case progress == "":
		return "", ""
	case o.seen.Failed:
		return kernel.Broken, name + " has failed: " + o.seen.Progress
	}
	return kernel.Unready, name + " is not ready: " + progress
}

// examine tells the host how the object fares. The mutex is held.
func (o *object) examine(ctx context.Context) {
	if !o.examined {
		o.r.SetHealth(kernel.Unexamined, "")
		return
	}
	health, why := o.judge(ctx)
	switch name := o.declared.Description; {
	case o.failure != nil:
		if health == "" || o.seen.Object == nil && !o.seen.Missing {
			health = kernel.Impaired
		}
		why = name + " cannot be kept as declared: " + o.failure.Error()
	case health == "" && o.seen.Fight != "":
		health, why = kernel.Impaired, name+" "+o.seen.Fight
	}
	o.r.SetHealth(health, why)
}

func (o *object) follow() {
	ctx, cancel := context.WithCancel(o.r.Context())
	o.cancel = cancel
	o.watching.Go(func() {
		o.remote.Follow(ctx, o.declared, func(seen kernel.Observation, err error) { o.notice(ctx, seen, err) })
	})
}

func (o *object) stopFollowing(context.Context) error {
	if o.cancel != nil {
		o.cancel()
		o.watching.Wait()
	}
	return nil
}

// notice acts on what the watch reports.
func (o *object) notice(ctx context.Context, seen kernel.Observation, err error) {
	shown, changed := o.observe(seen, err, true)
	if shown == nil {
		if changed {
			o.r.Wake()
		}
		return
	}
	now := value.MapOf("object", seen.Object)
	if seen.Object != nil && slices.ContainsFunc(o.read, func(path []string) bool { return !value.Equal(at(shown, path), at(now, path)) }) {
		o.r.Host().Durable.Reboot()
	}
	// readyWhen is the manifest's code, and so runs under a budget.
	ctx, release := o.r.Budgeted(ctx)
	defer release()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.examine(ctx)
}

func (o *object) observe(seen kernel.Observation, err error, examined bool) (shown *value.Map, changed bool) {
	hideSecretData(o.r, seen.Object)
	o.mu.Lock()
	defer o.mu.Unlock()
	changed = err != nil || o.failure != nil || seen.Progress != o.seen.Progress || !value.Equal(o.seen.Object, seen.Object)
	o.seen, o.failure, o.examined = seen, err, examined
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
