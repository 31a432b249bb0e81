// Package plaintextcodec writes and reads text as UTF-8.
package plaintextcodec

import (
	"cmp"
	"context"
	_ "embed"
	"errors"

	"github.com/telo-operator/telo-operator/internal/modules/internal/charset"
	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "plain-text-codec".
var Module = kernel.Module{
	Name:        "plain-text-codec",
	Versions:    "<0.12.0",
	Manifest:    manifest,
	Controllers: map[string]kernel.Controller{"Encoder": flow.Controller(encode), "Decoder": flow.Controller(decode)},
}

func encode(_ context.Context, call flow.Call) (any, error) {
	return flow.Output(flow.Map(call.Input, func(item any) (any, error) {
		if content, isBytes := flow.Bytes(item); isBytes {
			return content, nil
		}
		record, _ := item.(*value.Map)
		if delta, isText := record.At("delta").(string); isText {
			return []byte(delta), nil
		}
		switch record.Text("type") {
		case "finish":
			return nil, nil
		case "error":
			return nil, errors.New(cmp.Or(record.Map("error").Text("message"), "the stream holds an error record"))
		}
		return nil, flow.Invalid(call.Resource, "unsupported item shape: expected a string, bytes or {delta: string}")
	})), nil
}

func decode(ctx context.Context, call flow.Call) (any, error) {
	joined, err := flow.Join(ctx, flow.Map(call.Input, func(item any) (any, error) {
		if content, isBytes := flow.Bytes(item); isBytes {
			return content, nil
		}
		return nil, flow.Invalid(call.Resource, "items must be bytes (Uint8Array) or strings, not %s", value.TypeName(item))
	}))
	if err != nil {
		return nil, err
	}
	text, err := charset.Decode(joined, "")
	if err != nil {
		return nil, flow.Invalid(call.Resource, "the stream cannot be read as text: %v", err)
	}
	return value.MapOf("text", string(text)), nil
}
