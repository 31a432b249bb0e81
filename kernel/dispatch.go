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

// A deep call is charged stackBytes for its stack at every stackLevels of depth, while it is there.
const (
	stackLevels = 16
	stackBytes  = 64 << 10
)

// enter is the gate of every dispatch. It refuses a call that is cancelled, too deep or over budget.
func (r *Resource) enter(ctx context.Context) (*callContext, error) {
	if ctx.Err() != nil {
		return nil, cancellation(ctx)
	}
	call := &callContext{Context: ctx, app: r.app}
	if caller := callOf(ctx); caller != nil {
		call.locals = caller.locals
		if call.depth = caller.depth + 1; call.depth > maxCallDepth {
			return nil, fault.Limit("calls may nest %d deep", maxCallDepth)
		}
	}
	if !r.started.Load() {
		r.started.Store(true)
	}
	return call, expr.Spend(ctx, callCost, call.stack())
}

func (c *callContext) stack() int64 {
	if c.depth == 0 || c.depth%stackLevels != 0 {
		return 0
	}
	return stackBytes
}

// exit gives back what enter charged for the stack.
func (c *callContext) exit() {
	if bytes := c.stack(); bytes > 0 {
		_ = expr.Spend(c, 0, -bytes) // The call's end gives back all of a budget that is exceeded.
	}
}

// leave classifies the error of a dispatch. Whatever fails under a cancelled context was cancelled.
func (r *Resource) leave(ctx context.Context, err error) error {
	if ctx.Err() != nil && !fault.From(err).Thrown {
		err = cancellation(ctx)
	}
	return r.node.locate(r.withDeclaredDisplay(err))
}

// invoke calls the resource, or runs one that can only be run.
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

func (r *Resource) callInvoke(ctx context.Context, inputs *value.Map) (result any, err error) {
	defer r.catchPanic(&err)
	call, err := r.enter(ctx)
	if err != nil {
		return nil, err
	}
	defer call.exit()
	if inputs, err = r.acceptInputs(call, inputs); err != nil {
		return nil, err
	}
	invocable, _ := r.instance.(Invocable)
	if result, err = invocable.Invoke(call, inputs); err != nil {
		return nil, err
	}
	return r.acceptResult(call, result)
}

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
		if result, err = provider.Provide(call); err != nil {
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

// run opens a frame for the run. If the run fails, is cancelled or cannot publish, that frame alone
// unwinds; its refusals go on the event, and the error is passed on as it is. A run that came
// through no reference is part of another call, and has no event unless there are refusals.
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
		if refusals = frame.Unwind(context.WithoutCancel(ctx)); len(refusals) > 0 {
			r.app.host.Changed()
		}
	}
	span.Finish(ctx, err)
	if r.app.events.heard() && (through != nil || len(refusals) > 0) {
		r.emitRun(through, err, refusals)
	}
	return err
}
