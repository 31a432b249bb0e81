// Package flow has what the modules that read and make streams share.
//
// Their streams are pulled: a stage works only while its reader waits, under that reader's context,
// and closing a stage closes its source.
package flow

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Call is one invocation of a kind that takes a stream as `input`.
type Call struct {
	*kernel.Resource
	Input  *value.Stream
	Inputs *value.Map
}

// Handler is the behaviour of such a kind. If it fails, its input is closed.
type Handler func(ctx context.Context, call Call) (any, error)

// Stage is an instance made of a Handler.
type Stage struct {
	kernel.NoInit
	Resource *kernel.Resource
	Handle   Handler
}

func (s Stage) Invoke(ctx context.Context, inputs *value.Map) (any, error) {
	// Contracts leave stream slots unchecked.
	input, isStream := inputs.At("input").(*value.Stream)
	if !isStream {
		return nil, Invalid(s.Resource, "'input' must be a stream (an AsyncIterable), not %s", value.TypeName(inputs.At("input")))
	}
	result, err := s.Handle(ctx, Call{Resource: s.Resource, Input: input, Inputs: inputs})
	if err != nil {
		input.Close()
	}
	return result, err
}

// Controller returns the controller of a kind that has no configuration and is one Handler.
func Controller(handle Handler) kernel.Controller {
	return func(_ context.Context, r *kernel.Resource) (kernel.Instance, error) {
		return Stage{Resource: r, Handle: handle}, nil
	}
}

// Configured is Controller for a kind whose configuration is decoded into a C.
func Configured[C any](handle func(ctx context.Context, call Call, config C) (any, error)) kernel.Controller {
	return kernel.Configured(func(_ context.Context, r *kernel.Resource, config C) (kernel.Instance, error) {
		return Stage{Resource: r, Handle: func(ctx context.Context, call Call) (any, error) { return handle(ctx, call, config) }}, nil
	})
}

// Invalid returns the error for input of the wrong shape. It names the resource, since an item's
// failure surfaces wherever the stream is read.
func Invalid(r *kernel.Resource, format string, args ...any) error {
	return fault.Throw("ERR_INVALID_INPUT", "%s '%s': %s", r.Declaration().KindName, r.Name(), fmt.Sprintf(format, args...))
}

// Output returns the usual result of a stage.
func Output(stream *value.Stream) *value.Map { return value.MapOf("output", stream) }

// Map returns the stream of what convert makes of each item. A nil result drops the item.
func Map(input *value.Stream, convert func(item any) (any, error)) *value.Stream {
	return value.NewStream(func(ctx context.Context) (any, error) {
		for {
			item, err := Next(ctx, input)
			if err != nil {
				return nil, err
			}
			if converted, err := convert(item); converted != nil || err != nil {
				return converted, err
			}
		}
	}, input.Close)
}

// Next reads an item and charges for it, so that skipping items without end runs out of budget.
func Next(ctx context.Context, input *value.Stream) (any, error) {
	if err := expr.Spend(ctx, 1, 0); err != nil {
		return nil, err
	}
	return input.Next(ctx)
}

// OnlyBytes returns the input as a stream that fails at an item which is not bytes.
func (c Call) OnlyBytes() *value.Stream {
	return Map(c.Input, func(item any) (any, error) {
		if _, isBytes := item.([]byte); !isBytes {
			return nil, Invalid(c.Resource, "items must be bytes (Uint8Array), not %s", value.TypeName(item))
		}
		return item, nil
	})
}

// Frames returns the input's items, each as the bytes that frame gives. A failure becomes one last
// frame, made by frameFailure without secrets: a reader over HTTP has had its status by then.
func (c Call) Frames(frame func(item any, charge value.Charge) ([]byte, error), frameFailure func(*fault.Error) []byte) *value.Stream {
	var largest peak
	frames := value.NewStream(func(ctx context.Context) (any, error) {
		item, err := Next(ctx, c.Input)
		if err != nil {
			return nil, err
		}
		return frame(item, largest.next(ctx))
	}, c.Input.Close)
	var failed bool
	return value.NewStream(func(ctx context.Context) (any, error) {
		if failed {
			return nil, io.EOF
		}
		framed, err := frames.Next(ctx)
		if errors.Is(err, io.EOF) || !kernel.Catchable(ctx, err) {
			return framed, err
		}
		failed = true
		c.Logger().Error("A stream failed, and was ended with an error record", "error", fault.Describe(err))
		return frameFailure(c.Secrets().Error(err)), nil
	}, frames.Close)
}
