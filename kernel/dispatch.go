package kernel

import (
	"context"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// callCost is the work that one dispatch is charged, in the units of an expression's budget.
const callCost = 32

// A goroutine's stack is memory too. Every stackLevels of depth, a dispatch is charged stackBytes until it
// returns.
const (
	stackLevels = 16
	stackBytes  = 64 << 10
)

// enter begins every dispatch, and returns the context for the instance's method. It refuses a call that is
// cancelled, too deep or over budget. The caller must call exit on the result.
func (r *Resource) enter(ctx context.Context) (*callContext, error) {
	if ctx.Err() != nil {
		return nil, cancellation(ctx)
	}
	call := &callContext{Context: ctx, app: r.app}
	if caller := callOf(ctx); caller != nil {
		call.locals = caller.locals
		call.depth = caller.depth + 1
		if call.depth > maxCallDepth {
			return nil, fault.Limit("calls may nest %d deep", maxCallDepth)
		}
	}
	// Reading first keeps parallel calls from contending for the cache line.
	if !r.started.Load() {
		r.started.Store(true)
	}
	return call, expr.Spend(ctx, callCost, call.stack())
}

// stack returns the bytes that this dispatch is charged for its stack.
func (c *callContext) stack() int64 {
	if c.depth == 0 || c.depth%stackLevels != 0 {
		return 0
	}
	return stackBytes
}

// exit gives back what enter charged for the stack.
func (c *callContext) exit() {
	if bytes := c.stack(); bytes > 0 {
		_ = expr.Spend(c, 0, -bytes) // If the budget is exceeded, the end of the call gives the bytes back.
	}
}

// leave prepares the error of a dispatch for the caller, by adding the resource's name, position and
// display message. Under a cancelled context, any error that was not thrown becomes the cancellation,
// because libraries report that in many ways.
func (r *Resource) leave(ctx context.Context, err error) error {
	if ctx.Err() != nil && !fault.From(err).Thrown {
		err = cancellation(ctx)
	}
	return r.node.locate(r.withDeclaredDisplay(err))
}

// invoke calls the resource under its contract. One that can only be run is run, and gives nil.
func (r *Resource) invoke(ctx context.Context, inputs *value.Map) (any, error) {
	if _, invocable := r.instance.(Invocable); !invocable || !r.serves("invoke") {
		if _, runnable := r.instance.(Runnable); runnable && r.serves("run") {
			return nil, r.run(ctx, nil)
		}
		return nil, r.node.locate(fault.New(fault.NotInvokable, "'%s' is a %s, which cannot be invoked", r.Name(), r.node.decl.KindName))
	}
	if r.app.tracer.On() {
		return r.invokeTraced(ctx, inputs)
	}
	result, err := r.callInvoke(ctx, inputs)
	if err != nil {
		return nil, r.leave(ctx, err)
	}
	return result, nil
}

// callInvoke is the part of invoke that is the same with and without tracing. It is the hottest path of the
// kernel, so it does without the closure that guard would take.
func (r *Resource) callInvoke(ctx context.Context, inputs *value.Map) (result any, err error) {
	defer r.catchPanic(&err)
	call, err := r.enter(ctx)
	if err != nil {
		return nil, err
	}
	defer call.exit()
	inputs, err = r.acceptInputs(call, inputs)
	if err != nil {
		return nil, err
	}
	invocable, _ := r.instance.(Invocable)
	result, err = invocable.Invoke(call, inputs)
	if err != nil {
		return nil, err
	}
	return r.acceptResult(call, result)
}

// provide asks the resource for its value, and checks that against its outputType.
func (r *Resource) provide(ctx context.Context) (result any, err error) {
	provider, provides := r.instance.(Provider)
	if !provides || !r.serves("provide") {
		return nil, r.node.locate(fault.New(fault.NotInvokable, "'%s' is a %s, which provides no value", r.Name(), r.node.decl.KindName))
	}
	err = r.guard(ctx, func(ctx context.Context) error {
		call, err := r.enter(ctx)
		if err != nil {
			return err
		}
		defer call.exit()
		result, err = provider.Provide(call)
		if err != nil {
			return err
		}
		result, err = r.acceptResult(call, result)
		return err
	})
	if err != nil {
		return nil, r.leave(ctx, err)
	}
	return result, nil
}

// run runs the resource in an effect frame of its own. If the run fails, is cancelled or cannot publish its
// snapshot, only that frame is unwound, and the resource stays initialized. Inverses that refuse are
// reported on the event, and do not replace the run's error.
//
// through is the reference by which the run was asked for. It is nil if the run is part of another
// dispatch, which has an event of its own; an event is then sent only for refusals.
func (r *Resource) run(ctx context.Context, through *Ref) error {
	runnable, runs := r.instance.(Runnable)
	if !runs || !r.serves("run") {
		return r.node.locate(fault.New(fault.NotRunnable, "'%s' is a %s, which cannot be run", r.Name(), r.node.decl.KindName))
	}
	ctx, span := r.startSpan(ctx, "run")
	framed, frame := r.effects.Open(ctx)
	err := r.guard(framed, func(ctx context.Context) error {
		call, err := r.enter(ctx)
		if err != nil {
			return err
		}
		defer call.exit()
		if err := runnable.Run(call); err != nil {
			return err
		}
		return r.Publish()
	})
	var refusals []effects.Refusal
	if err == nil {
		frame.Keep()
	} else {
		err = r.leave(ctx, err)
		refusals = frame.Unwind(context.WithoutCancel(ctx))
		if len(refusals) > 0 {
			r.app.host.Changed()
		}
	}
	span.Finish(ctx, err)
	if r.app.events.hasListeners() && (through != nil || len(refusals) > 0) {
		r.emitRun(through, err, refusals)
	}
	return err
}
