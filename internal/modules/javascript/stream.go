package javascript

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/dop251/goja"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// importStream returns a Stream that reads one item for each next(). Both reading and closing happen
// outside the loop, because the source may be another script.
func (e *engine) importStream(source *value.Stream) goja.Value {
	next := func(ctx context.Context) (delivery, error) {
		defer context.AfterFunc(ctx, source.Close)()
		item, err := source.Next(ctx)
		if errors.Is(err, io.EOF) {
			return goja.Undefined, nil
		}
		return func() goja.Value { return e.vm.NewArray(e.toJS(item)) }, err
	}
	release := func(context.Context) (delivery, error) {
		source.Close()
		return goja.Undefined, nil
	}
	return e.standFor(e.apply(e.core.newStream,
		e.function(func(goja.FunctionCall) goja.Value { return e.operation(next) }),
		e.function(func(goja.FunctionCall) goja.Value { return e.operation(release) })), source)
}

// generated is an async iterable of a script, read from Go.
type generated struct {
	script   *script
	iterable *goja.Object
	// cursor is made by the first read. Only a turn touches it.
	cursor *goja.Object
	// reader is the context of the last read, whose budget pays for closing.
	reader atomic.Pointer[context.Context]

	open context.Context //nolint:containedctx // Closing the stream ends a read that waits.
	shut context.CancelCauseFunc
}

func (s *script) exportStream(iterable *goja.Object) *value.Stream {
	g := &generated{script: s, iterable: iterable}
	g.open, g.shut = context.WithCancelCause(context.Background())
	return value.NewStream(g.next, g.release)
}

func (g *generated) next(ctx context.Context) (any, error) {
	if g.open.Err() != nil {
		return nil, io.EOF
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	g.reader.Store(&ctx)
	defer context.AfterFunc(g.open, func() { cancel(io.EOF) })()
	return g.script.call(ctx, func(e *engine) goja.Value {
		if g.cursor == nil {
			g.cursor = e.apply(e.core.iterate, g.iterable).ToObject(e.vm)
		}
		return e.apply(g.cursor.Get("next"))
	}, func(e *engine, step goja.Value) (any, error) {
		if goja.IsUndefined(step) {
			return nil, io.EOF
		}
		x := exporter{engine: e, script: g.script}
		return x.export(step.ToObject(e.vm).GetIdx(0), 0), nil
	})
}

// release lets a generator run its finally blocks, and does not wait for those that await.
func (g *generated) release() {
	g.shut(io.EOF)
	reader := g.reader.Load()
	if reader == nil {
		return
	}
	c := g.script.newCall(*reader)
	c.finish(nil, nil)
	g.script.loop.turn(g.script.lifetime, c, func(e *engine) {
		if g.cursor != nil {
			e.apply(g.cursor.Get("close"))
		}
	})
}
