package javascript

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/dop251/goja"

	"github.com/telo-operator/telo-operator/kernel/fault"
)

// call is one entry into a script: an invocation, or a read of a stream that it returned. The timers and
// fetches that it starts may outlive its result, and are still charged to it.
type call struct {
	script *script
	caller context.Context //nolint:containedctx // Its cancellation counts until the call has finished.
	// ctx has the caller's budget, and ends only if the call is aborted.
	ctx    context.Context //nolint:containedctx // Later turns need it.
	cancel context.CancelCauseFunc

	finished atomic.Bool
	outcome  chan outcome
	// interrupted is set once none of its code may run any more. The watchdog's lock guards it.
	interrupted bool
}

type outcome struct {
	result any
	err    error
}

func (s *script) newCall(ctx context.Context) *call {
	c := &call{script: s, caller: ctx, outcome: make(chan outcome, 1)}
	c.ctx, c.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	return c
}

// call takes a turn to produce a value, awaits it, and returns what export makes of it.
func (s *script) call(ctx context.Context, produce func(*engine) goja.Value, export func(*engine, goja.Value) (any, error)) (any, error) {
	if s.lifetime.Err() != nil {
		return nil, errTornDown
	}
	c := s.newCall(ctx)
	s.loop.turn(ctx, c, func(e *engine) {
		e.apply(e.core.settle,
			e.function(func(goja.FunctionCall) goja.Value { return produce(e) }),
			e.callback(func(result goja.Value) { c.finish(export(e, result)) }),
			e.callback(func(thrown goja.Value) { c.finish(nil, e.toError(thrown)) }))
	})
	return c.wait()
}

func (c *call) wait() (any, error) {
	if !c.finished.Load() {
		select {
		case done := <-c.outcome:
			return done.result, done.err
		case <-c.caller.Done():
			c.abort(context.Cause(c.caller))
		case <-c.script.lifetime.Done():
			c.abort(errTornDown)
		}
	}
	done := <-c.outcome
	return done.result, done.err
}

// finish gives the caller its outcome, unless it has one.
func (c *call) finish(result any, err error) bool {
	first := c.finished.CompareAndSwap(false, true)
	if first {
		c.outcome <- outcome{result, err}
	}
	return first
}

// fail reports an error that no code of the script handles: to the caller, or else to the log.
func (c *call) fail(err error) {
	if !c.finish(nil, err) {
		c.log("A script failed after it had returned", err)
	}
}

func (c *call) log(message string, err error) {
	if c.stopped() == nil {
		c.script.resource.Logger().Error(message, "error", fault.Describe(err))
	}
}

// abort fails the call and ends its operations. It can start no more, nor timers.
func (c *call) abort(err error) {
	c.fail(err)
	c.cancel(err)
}

// stopped returns why the call must not go on, or nil.
func (c *call) stopped() error {
	switch {
	case c.ctx.Err() != nil:
		return context.Cause(c.ctx)
	case c.script.lifetime.Err() != nil:
		return errTornDown
	case !c.finished.Load() && c.caller.Err() != nil:
		return context.Cause(c.caller)
	}
	return nil
}

// delivery makes the result of an operation into a value of the interpreter, in a turn.
type delivery func() goja.Value

// operation returns a promise of work that waits, which runs outside the loop. For a stopped call the
// promise never settles, so that a script that retries for ever comes to rest.
func (e *engine) operation(work func(ctx context.Context) (delivery, error)) goja.Value {
	c := e.loop.current.Load()
	promise, resolve, reject := e.vm.NewPromise()
	if c.stopped() != nil {
		return e.vm.ToValue(promise)
	}
	release := c.script.operations.Take()
	go func() {
		defer release()
		deliver, err := c.perform(work)
		e.loop.turn(c.script.lifetime, c, func(e *engine) {
			e.apply(e.core.settle,
				e.function(func(goja.FunctionCall) goja.Value {
					e.throwIf(err)
					return deliver()
				}),
				e.callback(func(result goja.Value) { rethrow(resolve(result)) }),
				e.callback(func(thrown goja.Value) { rethrow(reject(thrown)) }))
		})
	}()
	return e.vm.ToValue(promise)
}

func (c *call) perform(work func(context.Context) (delivery, error)) (_ delivery, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("an operation of the script panicked: %v", cause)
		}
	}()
	defer context.AfterFunc(c.script.lifetime, func() { c.cancel(errTornDown) })()
	return work(c.ctx)
}
