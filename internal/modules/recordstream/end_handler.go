package recordstream

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/internal/flow"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type endConfig struct {
	Handler *kernel.Ref
	Inputs  kernel.Template
}

// watched is a stream whose handler runs once, however it ends.
type watched struct {
	call   flow.Call
	config endConfig

	mu   sync.Mutex
	seen flow.List
	// latest is the context of the last read, or else of the call. Closing a stream brings none of its own.
	latest context.Context //nolint:containedctx // See above.
	ended  bool
}

func watchEnd(ctx context.Context, call flow.Call, config endConfig) (any, error) {
	w := &watched{call: call, config: config, seen: flow.List{Items: []any{}}, latest: ctx}
	return flow.Output(value.NewStream(w.next, w.close)), nil
}

func (w *watched) next(ctx context.Context) (any, error) {
	item, err := flow.Next(ctx, w.call.Input)
	w.mu.Lock()
	w.latest = ctx
	if err == nil && !w.ended {
		err = w.seen.Add(ctx, item)
	}
	w.mu.Unlock()
	if err == nil {
		return item, nil
	}
	state, failure := "failed", err
	switch {
	case ctx.Err() != nil || fault.CodeOf(err) == fault.Cancelled:
		state, failure = "cancelled", cancellation(err)
	case errors.Is(err, io.EOF):
		state, failure = "completed", nil
	}
	if refusal := w.end(state, failure); refusal != nil {
		return nil, refusal
	}
	return nil, err
}

func (w *watched) close() {
	w.mu.Lock()
	failure := cancellation(context.Cause(w.latest))
	w.mu.Unlock()
	if err := w.end("cancelled", failure); err != nil {
		w.call.Logger().Error("The handler of an abandoned stream failed", "error", fault.Describe(err))
	}
}

func cancellation(cause error) error {
	if cause == nil || fault.CodeOf(cause) == fault.Cancelled {
		return cause
	}
	return fault.Throw(fault.Cancelled, "cancelled: %v", cause)
}

// end closes the source and calls the handler, unless the stream has ended before.
func (w *watched) end(state string, failure error) error {
	w.mu.Lock()
	again, records, reader := w.ended, w.seen.Items, w.latest
	w.ended = true
	w.mu.Unlock()
	if again {
		return nil
	}
	w.call.Input.Close()
	ctx, release := w.outlasting(reader)
	defer release()
	outcome := value.MapOf("state", state, "error", asData(w.call.Resource, failure))
	scope := w.call.Scope().With("records", records).With("outcome", outcome).With("context", w.call.Inputs.At("context"))
	inputs, err := w.config.Inputs.Inputs(ctx, scope)
	if err == nil {
		_, err = w.config.Handler.Invoke(ctx, inputs)
	}
	return err
}

// outlasting returns the context for the handler: the reader's, with the grace period left once that is
// cancelled. If the reader has used up its budget, the handler gets a new one.
func (w *watched) outlasting(reader context.Context) (_ context.Context, release func()) {
	base, giveBack := context.WithoutCancel(reader), func() {}
	if expr.Spend(base, 0, 0) != nil {
		base, giveBack = w.call.Budgeted(w.call.Context())
	}
	ctx, cancel := context.WithCancel(base)
	unwatch := context.AfterFunc(reader, func() {
		select {
		case <-time.After(w.call.Host().Limits.Grace):
			cancel()
		case <-ctx.Done():
		}
	})
	return ctx, func() {
		unwatch()
		cancel()
		giveBack()
	}
}
