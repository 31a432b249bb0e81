// Package stream makes, transforms, joins and collects streams.
package stream

import (
	"context"
	_ "embed"
	"errors"
	"io"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "stream".
var Module = kernel.Module{
	Name:     "stream",
	Versions: "<0.16.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Of":      kernel.Stateless(of),
		"Collect": flow.Controller(collect),
		"Chunk":   newChunk,
		"Map":     flow.Configured(mapItems),
		"FlatMap": flow.Configured(flatMap),
		"Scan":    flow.Configured(scan),
		"Tap":     flow.Configured(tap),
		"Recover": flow.Configured(recoverFailure),
		"Concat":  kernel.Configured(newConcat),
	},
	Checks: map[string]kernel.Check{"Concat": checkConcat},
}

func of(_ context.Context, r *kernel.Resource, inputs *value.Map) (any, error) {
	if !inputs.Has("items") {
		inputs = r.Config()
	}
	return flow.Output(value.StreamOf(inputs.List("items")...)), nil
}

func collect(ctx context.Context, call flow.Call) (any, error) {
	list := flow.List{Items: []any{}}
	for item, err := range call.Input.All(ctx) {
		if err == nil {
			err = list.Add(ctx, item)
		}
		if err != nil {
			return nil, err
		}
	}
	return value.MapOf("items", list.Items), nil
}

type chunk struct{ flow.Stage }

func newChunk(_ context.Context, r *kernel.Resource) (kernel.Instance, error) {
	return chunk{flow.Stage{Resource: r, Handle: cut}}, nil
}

func (c chunk) Snapshot() (*value.Map, error) {
	return value.MapOf("size", c.Resource.Config().At("size")), nil
}

func cut(ctx context.Context, call flow.Call) (any, error) {
	size, given := value.AsInt(call.Config().Merge(call.Inputs).At("size"))
	switch {
	case !given:
		return nil, errors.New("'size' must be a positive integer, given in the call or on the resource")
	case size > value.MaxBytes:
		return nil, flow.TooLarge("a piece")
	}
	source := flow.NewSource(call.Input)
	var offset, index int64
	return flow.Output(value.NewStream(func(ctx context.Context) (any, error) {
		if err := source.Under(ctx).More(); err != nil {
			return nil, err
		}
		piece, err := io.ReadAll(io.LimitReader(source, size))
		if err != nil {
			return nil, err
		}
		// Only the next byte tells whether a full piece is the last. A failure there is the next read's.
		last, length := errors.Is(source.More(), io.EOF), int64(len(piece))
		record := value.MapOf("bytes", piece, "offset", offset, "length", length, "index", index, "last", last)
		offset, index = offset+length, index+1
		return record, nil
	}, call.Input.Close)), expr.Spend(ctx, 0, size)
}
