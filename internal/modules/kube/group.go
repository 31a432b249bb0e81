package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// group is the instance of a Kube.Objects, or of a Kube.Object, which has one member.
type group struct {
	r       *kernel.Resource
	members []*object
	isList  bool
	// reads are what other resources read of its snapshot.
	reads    kernel.Reads
	watchers watchers

	mu          sync.Mutex
	initialized bool
}

// Prepare applies the objects the first time, side by side, and beside the resource's neighbours.
func (g *group) Prepare(ctx context.Context) error {
	if g.watchers.hasStarted() {
		return nil
	}
	durable := g.r.Host().Durable
	failures := make([]error, len(g.members))
	var applying sync.WaitGroup
	for i, o := range g.members {
		applying.Go(func() {
			var seen kernel.Observation
			seen, failures[i] = o.first(ctx, durable, len(g.reads) > 0)
			hideSecretData(g.r, seen.Object)
			o.observe(seen, nil, !durable.Resumed)
		})
	}
	applying.Wait()
	if err := g.firstOf(failures); err != nil {
		return err
	}
	g.watchers.start(g.r, len(g.members), func(ctx context.Context, i int) {
		o := g.members[i]
		o.remote.Follow(ctx, o.declared, func(seen kernel.Observation, err error) { g.notice(ctx, o, seen, err) })
	})
	return nil
}

// firstOf takes an error or nil for each member.
func (g *group) firstOf(failures []error) error {
	first := slices.IndexFunc(failures, func(err error) bool { return err != nil })
	if first < 0 {
		return nil
	}
	err := failures[first]
	if name := g.members[first].declared.Description; g.isList && !strings.Contains(err.Error(), name) {
		err = fmt.Errorf("%s: %w", name, err)
	}
	count := len(slices.DeleteFunc(failures, func(err error) bool { return err == nil }))
	return fmt.Errorf("%w%s", err, andMore(count))
}

func andMore(count int) string {
	if count < 2 {
		return ""
	}
	return fmt.Sprintf(" (and %d more)", count-1)
}

// Init goes by what the applies, and from then on the watches, have seen.
func (g *group) Init(ctx context.Context) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	var awaited []string
	failures := make([]error, len(g.members))
	for i, o := range g.members {
		var why string
		if why, failures[i] = o.ready(ctx, g.r.Host().Durable.Resumed, len(g.reads) > 0); why != "" {
			awaited = append(awaited, why)
		}
	}
	if err := g.firstOf(failures); err != nil {
		return err
	}
	if awaited != nil {
		return kernel.Wait("%s%s", awaited[0], andMore(len(awaited)))
	}
	for _, o := range g.members {
		o.shown = o.seen.Object.Clone()
		o.examine(ctx)
	}
	g.initialized = true
	g.reportHealth()
	return nil
}

// notice acts on what a watch reports.
func (g *group) notice(ctx context.Context, o *object, seen kernel.Observation, err error) {
	hideSecretData(g.r, seen.Object)
	g.mu.Lock()
	changed, initialized, shown := o.observe(seen, err, true), g.initialized, o.shown
	g.mu.Unlock()
	if !initialized {
		if changed {
			g.r.Wake()
		}
		return
	}
	if seen.Object != nil && g.reads.Differ(g.snapshotOf([]any{shown}), g.snapshotOf([]any{seen.Object})) {
		g.r.Host().Durable.Reboot()
	}
	// readyWhen is the manifest's code, and so runs under a budget.
	ctx, release := g.r.Budgeted(ctx)
	defer release()
	g.mu.Lock()
	defer g.mu.Unlock()
	o.examine(ctx)
	g.reportHealth()
}

// reportHealth tells the host of the members that fare worst. The mutex is held.
func (g *group) reportHealth() {
	for _, health := range []kernel.Health{kernel.Broken, kernel.Unready, kernel.Impaired, kernel.Unexamined} {
		why, count := "", 0
		for _, o := range slices.Backward(g.members) {
			if o.health == health {
				why, count = o.why, count+1
			}
		}
		if health != kernel.Unexamined {
			why += andMore(count)
		}
		if count > 0 {
			g.r.SetHealth(health, why)
			return
		}
	}
	g.r.SetHealth("", "")
}

func (g *group) snapshotOf(objects []any) *value.Map {
	if g.isList {
		return value.MapOf("objects", objects)
	}
	return value.MapOf("object", objects[0])
}

func (g *group) snapshot(of func(*object) *value.Map) *value.Map {
	g.mu.Lock()
	defer g.mu.Unlock()
	objects := make([]any, len(g.members))
	for i, o := range g.members {
		objects[i] = of(o)
	}
	return g.snapshotOf(objects)
}

func (g *group) Snapshot() (*value.Map, error) {
	return g.snapshot(func(o *object) *value.Map { return o.shown }), nil
}

// Provide returns the object, or the list of them, as last seen.
func (g *group) Provide(context.Context) (any, error) {
	return g.snapshot(func(o *object) *value.Map { return o.seen.Object.Clone() }).Values()[0], nil
}
