package effect

import (
	"context"
	"errors"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Undo runs the `undo` of a recorded action. The application is made from the revision that holds
// the record, and is not initialized; the caller tears it down.
func Undo(ctx context.Context, app *kernel.App, record effects.Record) error {
	variables, err := variablesOf(record)
	if err != nil {
		return err
	}
	app.Secrets().Add(value.List(record.Steps.Secrets))
	return app.RunField(ctx, record.Address, "undo", variables)
}

// doOnce runs `do` unless the ledger has its result for these inputs.
func (a *action) doOnce(ctx context.Context, ledger effects.Ledger) error {
	end, err := ledger.Begin(ctx, a.declared.ID)
	if err != nil {
		return err
	}
	defer end()
	record, known := ledger.Lookup(a.declared.ID)
	switch {
	case known && a.satisfiedBy(record):
		return a.show(record)
	case known && record.Failure != "":
		return a.failAndUndo(ctx, ledger, errors.New(record.Failure))
	case known && record.Steps.Outputs != nil:
		// Until the update has finished, `undo` takes back what was there, as it was written then.
		record.State, record.Refusal = effects.Pending, ""
	default:
		record = a.declared
	}
	if err := ledger.Put(ctx, record); err != nil {
		return err
	}
	done, err := a.do(ctx, a.declared)
	if err != nil {
		return a.fail(ctx, ledger, err)
	}
	if err := ledger.Put(ctx, done); err != nil {
		return err
	}
	return a.show(done)
}

func (a *action) satisfiedBy(record effects.Record) bool {
	recorded, _ := value.ParseJSON(record.Steps.Inputs)
	declared, _ := value.ParseJSON(a.declared.Steps.Inputs)
	return record.State == effects.Done && value.Equal(recorded, declared)
}

// fail has `undo` run only for a first `do` that failed. One that was interrupted runs again instead.
func (a *action) fail(ctx context.Context, ledger effects.Ledger, cause error) error {
	record, _ := ledger.Lookup(a.declared.ID)
	if ctx.Err() != nil || record.Steps.Outputs != nil || record.Inherited {
		return cause
	}
	record.State, record.Failure = effects.Undoing, fault.Describe(a.r.Secrets().Error(cause))
	if err := ledger.Put(ctx, record); err != nil {
		return errors.Join(cause, err)
	}
	return a.failAndUndo(ctx, ledger, cause)
}

// failAndUndo leaves the inverse to the rollback of this init, which withholds the resource if it refuses.
func (a *action) failAndUndo(ctx context.Context, ledger effects.Ledger, cause error) error {
	_, err := a.r.Effect(ctx, "undo of "+a.declared.Description, func(context.Context) (effects.Inverse, error) {
		return func(ctx context.Context) error { return ledger.Undo(ctx, a.declared.ID) }, nil
	})
	return errors.Join(cause, err)
}

// resume takes the recorded outputs, and leaves any `do` that is due to a new boot.
func (a *action) resume(durable kernel.Durable) error {
	record, known := durable.Ledger.Lookup(a.declared.ID)
	if !known || !a.satisfiedBy(record) {
		durable.Reboot()
	}
	if !known || record.Steps.Outputs == nil {
		return kernel.Wait("the ledger has no outputs of %s", a.declared.Description)
	}
	return a.show(record)
}
