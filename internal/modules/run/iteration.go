package run

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/replay"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const invalidCollection = "INVALID_COLLECTION"

// iteration is the configuration of a Run.Iteration or a Run.Projection.
type iteration struct {
	Collection, Concurrency, Outputs kernel.Template
	Steps                            kernel.Steps
	Catches                          []fallback

	resource *kernel.Resource
}

func newIteration(_ context.Context, r *kernel.Resource, config iteration) (kernel.Instance, error) {
	config.resource = r
	return job{recovering(r, config.Catches, config.iterate)}, nil
}

func newProjection(_ context.Context, r *kernel.Resource, config iteration) (kernel.Instance, error) {
	config.resource = r
	return recovering(r, config.Catches, config.project), nil
}

// collect evaluates the collection. A durable run records it, so that an index names the same item in each try.
func (it iteration) collect(ctx context.Context, at *replay.Cursor, scope *expr.Scope) (any, error) {
	return replay.Decide(ctx, at, "@collection", func() (any, error) { return it.Collection.Eval(ctx, scope) })
}

func (it iteration) iterate(ctx context.Context, scope *expr.Scope) (any, error) {
	at := kernel.EnterBody(ctx)
	collection, err := it.collect(ctx, at, scope)
	if err != nil {
		return nil, err
	}
	stream, isStream := collection.(*value.Stream)
	if list, isList := collection.([]any); isList {
		stream, scope = value.StreamOf(list...), scope.With("items", list)
	} else if !isStream {
		return nil, fault.Throw(invalidCollection, "the collection is neither an array nor a stream, but %s", value.TypeName(collection)).
			WithData(value.MapOf("value", collection))
	}
	return nil, it.each(ctx, at, scope, stream, func(ctx context.Context, scope *expr.Scope, _ int) (any, error) {
		_, err := it.Steps.Run(ctx, scope)
		return nil, err
	})
}

func (it iteration) project(ctx context.Context, scope *expr.Scope) (any, error) {
	at := kernel.EnterBody(ctx)
	collection, err := it.collect(ctx, at, scope)
	if err != nil {
		return nil, err
	}
	list, isList := collection.([]any)
	if !isList {
		return nil, fault.Throw(invalidCollection, "the collection is not an array, but %s", value.TypeName(collection)).
			WithData(value.MapOf("value", collection))
	}
	if err := expr.Spend(ctx, 0, int64(len(list))*value.MemberBytes); err != nil {
		return nil, err
	}
	results := make([]any, len(list))
	return results, it.each(ctx, at, scope.With("items", list), value.StreamOf(list...), func(ctx context.Context, scope *expr.Scope, index int) (any, error) {
		steps, err := it.Steps.Run(ctx, scope)
		if err == nil {
			results[index], err = result(ctx, it.Outputs, scope, steps)
		}
		if err == nil {
			err = expr.Collect(ctx, results[index])
		}
		return results[index], err
	})
}

// itemHandler handles one item, and returns what it keeps of it.
type itemHandler func(ctx context.Context, scope *expr.Scope, index int) (kept any, err error)

// each calls handle for every item. After a failure it starts no more, and waits for those in progress.
func (it iteration) each(ctx context.Context, at *replay.Cursor, scope *expr.Scope, items *value.Stream, handle itemHandler) error {
	defer items.Close()
	written, err := it.Concurrency.Eval(ctx, scope)
	if err != nil {
		return err
	}
	concurrency, isWhole := value.AsInt(asNumber(written))
	if !it.Concurrency.IsSet() {
		concurrency, isWhole = 1, true
	}
	if !isWhole || concurrency < 1 {
		return fault.Throw("INVALID_CONCURRENCY", "concurrency must be an integer >= 1")
	}
	crew := newCrew(it.resource, concurrency)
	for index := 0; crew.admit(); index++ {
		ctx, memory := expr.NewTurn(ctx)
		item, err := items.Next(ctx)
		if err != nil {
			return crew.finish(err)
		}
		crew.start(at.Nth("do", int64(index)).Attach(ctx), func(ctx context.Context) error {
			kept, err := handle(ctx, scope.With("item", item).With("index", int64(index)), index)
			memory.End(kept)
			return err
		})
	}
	return crew.finish(nil)
}
