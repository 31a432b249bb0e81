// Package multipart writes and reads bodies of several parts.
package multipart

import (
	"context"
	_ "embed"
	"errors"
	"io"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "multipart".
var Module = kernel.Module{
	Name:     "multipart",
	Versions: "<0.6.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"Encoder":  kernel.Stateless(encode),
		"Decoder":  versioned(decode),
		"Reader":   versioned(read),
		"ReadPart": flow.Controller(readPart),
	},
}

// versioned returns the controller of a kind that has to know whether its refusals have codes.
func versioned(handle func(ctx context.Context, call flow.Call, coded bool) (any, error)) kernel.Controller {
	return func(_ context.Context, r *kernel.Resource) (kernel.Instance, error) {
		coded := r.Follows(codedRefusals)
		return flow.Stage{Resource: r, Handle: func(ctx context.Context, call flow.Call) (any, error) { return handle(ctx, call, coded) }}, nil
	}
}

func decode(ctx context.Context, call flow.Call, coded bool) (any, error) {
	defer call.Input.Close()
	limits, err := decodingRules(call.Inputs, coded)
	if err != nil {
		return nil, err
	}
	parts, err := newParser(flow.NewSource(call.Input).Under(ctx), call.Inputs.Text("contentType"), limits)
	if err != nil {
		return nil, err
	}
	list := flow.List{Items: []any{}}
	for {
		fields, err := parts.next()
		if errors.Is(err, io.EOF) {
			return value.MapOf("parts", list.Items), nil
		} else if err != nil {
			return nil, err
		}
		content, err := flow.ReadUpTo(ctx, parts, value.MaxBytes+1)
		if err != nil {
			return nil, err
		}
		if parts.body.read > value.MaxBytes {
			return nil, flow.TooLarge("a multipart body that is read whole")
		}
		if err := list.Add(ctx, value.MapOf("content", content).Merge(fields)); err != nil {
			return nil, err
		}
	}
}
