// Package console reads standard input and writes standard output.
package console

import (
	"context"
	_ "embed"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

//go:embed telo.yaml
var manifest string

// Module is the module "console".
var Module = kernel.Module{
	Name:     "console",
	Versions: "<0.20.0",
	Manifest: manifest,
	Controllers: map[string]kernel.Controller{
		"WriteLine":   kernel.Stateless(writeLine),
		"Write":       kernel.Stateless(write),
		"ReadLine":    kernel.Stateless(readLine),
		"WriteStream": kernel.Stateless(writeStream),
		"StreamWait":  kernel.Configured(newStreamWait),
	},
}

func writeLine(_ context.Context, r *kernel.Resource, inputs struct{ Output string }) (any, error) {
	// One write, so that the lines of parallel calls do not mix.
	if _, err := r.Host().Stdout.Write(append(render(inputs.Output, r.Host().Terminal), '\n')); err != nil {
		return nil, err
	}
	r.Emit("LineWritten", value.MapOf("line", inputs.Output))
	return inputs.Output, nil
}

func write(_ context.Context, r *kernel.Resource, inputs struct{ Output any }) (any, error) {
	content, _ := flow.Bytes(inputs.Output)
	if _, err := r.Host().Stdout.Write(content); err != nil {
		return nil, fault.Throw("ERR_STDOUT_WRITE_FAILED", "cannot write to standard output: %w", err)
	}
	return inputs.Output, nil
}

func writeStream(ctx context.Context, r *kernel.Resource, inputs *value.Map) (any, error) {
	input, err := streamOf(r, inputs)
	if err != nil {
		return nil, err
	}
	for item, err := range input.All(ctx) {
		if err != nil {
			return nil, err
		}
		chunk, isBytes := item.([]byte)
		if text, isText := item.(string); isText {
			chunk = render(text, r.Host().Terminal)
		} else if !isBytes {
			return nil, fault.Throw(invalidInput, "'%s' writes text or bytes, and an item is %s", r.Name(), value.TypeName(item))
		}
		if _, err := r.Host().Stdout.Write(chunk); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

const invalidInput = "ERR_INVALID_INPUT"

func streamOf(r *kernel.Resource, inputs *value.Map) (*value.Stream, error) {
	input, isStream := inputs.At("input").(*value.Stream)
	if !isStream {
		return nil, fault.Throw(invalidInput, "the input of '%s' must be a stream, not %s", r.Name(), value.TypeName(inputs.At("input")))
	}
	return input, nil
}
