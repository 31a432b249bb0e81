package forecast

import (
	"context"
	"slices"
	"sync"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/objects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// baseline is what a rehearsal of the ready revision declares. An effect that the new revision declares
// in the same way stays as it is, even if that has unknowns in it: equal unknowns stand for equal values.
// So an edit does not become unknown just because the outputs of an action are nowhere to be read.
type baseline struct {
	mu sync.Mutex
	// objects, and the inputs of actions, go by the effect's id.
	objects map[string]*object
	inputs  map[string]any
	// values has what unknowns have turned out to be, in the objects that hold them.
	values  map[string]any
	lookups []objects.Place
	outputs *value.Map
}

// baselineOf returns an empty baseline for a revision that is nil, or is not what it was.
func (u *update) baselineOf(ctx context.Context, ready *resolved) (*baseline, error) {
	b := &baseline{objects: map[string]*object{}, inputs: map[string]any{}, values: map[string]any{}}
	if ready == nil || ready.whyNoFiles != "" {
		return b, nil
	}
	c, err := u.compile(ctx, ready)
	if err != nil || c.problems != nil || !c.hasImports(u.status().Imports) {
		return b, err
	}
	client := u.cluster.DryClient(u.key, u.head)
	find := func(ctx context.Context, query effects.Query) (kernel.Found, error) {
		return b.find(ctx, client, query)
	}
	nothing := func(func(objects.Place) bool) bool { return false }
	durable := kernel.Durable{Ledger: newActions(u.key, b.noteAction), Objects: resolver{u, client, b.noteObject, nothing}, Lookups: lookups(find)}
	app, err := u.boot(ctx, ready, c, durable, func(*kernel.Resource, error) {})
	if err != nil {
		return b, ctx.Err()
	}
	b.outputs = app.Outputs()
	for _, v := range b.values {
		u.secrets.own.Add(value.FromNative(v))
	}
	return b, app.Teardown(ctx)
}

func (b *baseline) noteAction(declared effects.Record) (outputs string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.inputs[declared.ID] = inputsOf(declared)
	return recordedOutputs(declared.ID)
}

func (b *baseline) noteObject(ctx context.Context, o *object, declared effects.Record) (kernel.Observation, error) {
	live, err := o.Peek(ctx)
	if err != nil && !lacksRight(err) {
		return kernel.Observation{}, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.objects[declared.ID] = o
	if live == nil {
		return o.outline(unseen(declared.ID)), nil
	}
	// Anybody may have changed a field that is createOnly.
	if !slices.ContainsFunc(o.kept, func(field effects.KeptField) bool { return field.CreateOnly }) {
		rebuild(o.declared, withStringData(live), func(written, actual any) any {
			if unknown, isText := written.(string); isText && isUndecided(unknown) {
				b.values[unknown] = actual
			}
			return written
		})
	}
	return asReady(forReaders(live)), nil
}

// unseen stands for an object that cannot be read, for as long as it stays as it is.
func unseen(id string) string { return kernel.Unknown("object", id) }

func (b *baseline) find(ctx context.Context, client *objects.Client, query effects.Query) (kernel.Found, error) {
	place, found, err := lookUp(ctx, client, query)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lookups = append(b.lookups, place)
	if lacksRight(err) && query.Selector == nil {
		return foundUnknown(place, unseen(describePlace(place))), nil
	}
	return found, err
}
