package host

import (
	"context"
	"errors"
	"time"

	"github.com/telo-operator/telo-operator/internal/modules/effect"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// startUndo runs an `undo` beside the application's boots. Its result is context.Canceled if it was
// interrupted, and so has not refused.
func (a *application) startUndo(order runner.Undo, result func(error)) {
	ctx, cancel := context.WithCancelCause(a.host.ctx)
	w := a.listWork(order.ID, cancel)
	a.spawn(func() {
		defer cancel(nil)
		bounded, stop := context.WithTimeout(ctx, order.Timeout)
		defer stop()
		// Nothing but the end of the process stops a call that ignores its context.
		watching := context.AfterFunc(bounded, func() { a.insist(w) })
		err := w.start()
		if err == nil {
			err = a.undo(bounded, order)
		}
		watching()
		if err != nil && ctx.Err() != nil {
			err = context.Canceled
		}
		result(err)
		w.end()
	})
}

func (a *application) insist(w *work) {
	time.AfterFunc(a.host.options.HangsAfter, func() {
		a.mu.Lock()
		hung := a.works[w.id] == w
		a.mu.Unlock()
		if hung {
			a.host.options.Exit("an undo of the application " + a.name + " does not stop")
		}
	})
}

// undo runs `undo` as the revision that holds the effect wrote it. Tokens rotate, so the present
// environment goes over the recorded one, unless that revision cannot start with it.
func (a *application) undo(ctx context.Context, order runner.Undo) error {
	source, err := a.host.programs.acquire(a.name, order.Record.Revision, order.Archive)
	if err != nil {
		return err
	}
	defer a.host.programs.release(source)
	// Steps may read other durable effects, which are still there, and which this kernel cannot change.
	from := caller{a.host.manager, a.name, order.ID}
	records := newLedger(from, order.Records, nil)
	s := setup{
		source: source, env: order.Env, sensitive: order.Sensitive, files: order.Files, caller: from,
		durable:  kernel.Durable{Ledger: records, Objects: newObjects(from, records, nil), Lookups: newLookups(from, nil), Resumed: true, Reboot: func() {}},
		compiled: func(*compiled) {}, wrote: func(string) {},
	}
	made, err := a.newKernel(ctx, s)
	if _, unfit := errors.AsType[invalidEnvironment](err); unfit && s.env != nil {
		s.env, s.sensitive = nil, nil
		made, err = a.newKernel(ctx, s)
	}
	if err != nil {
		return err
	}
	defer made.sandbox.Close()
	err = effect.Undo(ctx, made.app, order.Record)
	if err := made.app.Teardown(context.WithoutCancel(ctx)); err != nil {
		a.log.Error(err, "Cannot unwind what an undo needed", "effect", order.Record.Description)
	}
	if err != nil {
		return errors.New(fault.Describe(err))
	}
	return nil
}
