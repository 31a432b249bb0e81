package kernel

import (
	"cmp"
	"context"
	"time"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/internal/message"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/replay"
	"github.com/telo-operator/telo-operator/kernel/value"
)

type throwStep struct{ Throw Template }

func (s *throwStep) execute(ctx context.Context, f flow, name string) error {
	_, err := replay.Decide(ctx, f.at, "", func() (any, error) { return nil, s.failure(ctx, f, name) })
	return err
}

func (s *throwStep) failure(ctx context.Context, f flow, name string) error {
	fields, err := Eval[*value.Map](ctx, s.Throw.masked(f.scope), f.variables())
	if err != nil {
		return err
	}
	code := fields.Text("code")
	if code == "" {
		return fault.Throw("INVALID_THROW_STEP", "step '%s': throw.code must be text that is not empty", name).
			WithData(value.MapOf("step", name, "code", fields.At("code")))
	}
	display, shown, err := s.display(fields, f)
	if err != nil {
		return err
	}
	thrown := fault.Throw(code, "%s", cmp.Or(fields.Text("message"), shown, code)).WithData(fields.At("data"))
	thrown.Display = display
	return thrown
}

// display returns the record of the step's `displayMessage`, or nil, and its text with the data filled in.
func (s *throwStep) display(fields *value.Map, f flow) (record any, shown string, _ error) {
	evaluated := fields.At("displayMessage")
	if evaluated == nil {
		return nil, "", nil
	}
	written, _ := s.Throw.written.(*value.Map)
	if isComputed := written == nil || !program.IsWrittenOut(written.At("displayMessage")); isComputed && !message.IsRecord(evaluated) {
		return nil, "", fault.Throw("ERR_TEXT_ARGUMENT_COMPUTED", "displayMessage must be written out, or be that of a caught error; put computed values in `data`")
	}
	text := message.TextOf(evaluated, containerOf(f.scope).block.Module.Lang)
	shown, err := formatDisplay(text, fields.At("data"))
	return text.Record(), shown, err
}

type rethrowStep struct{}

func (rethrowStep) execute(_ context.Context, f flow, name string) error {
	if f.caught == nil {
		return fault.Throw("ERR_RETHROW_WITHOUT_CAUGHT_ERROR", "step '%s' stands outside a `catch`, so it has nothing to rethrow", name)
	}
	return f.caught
}

type tryStep struct {
	When                predicate
	Try, Catch, Finally Steps
}

func (s *tryStep) execute(ctx context.Context, f flow, name string) error {
	// The guard is recorded even if the step has no `when`, so that each step of a durable run leaves a record.
	wanted, err := f.at.Guard(ctx, true, func() (bool, error) { return s.When.allows(ctx, f.variables()) })
	if !wanted || err != nil {
		return err
	}
	withError := func(err error, branch string) flow {
		return flow{scope: f.scope.With("error", Caught(ctx, err, name)), results: f.results, at: f.at.Handling(branch)}
	}
	err = s.Try.execute(ctx, f.into(f.at.Below("try")))
	switch {
	case !Catchable(ctx, err):
	case s.Catch != nil:
		handling := withError(err, "catch")
		handling.caught = err
		err = s.Catch.execute(ctx, handling)
	case f.at != nil:
		// An earlier revision may have had a `catch`, and the run may have gone through it. Replaying the
		// empty list finds its records, and halts the run.
		err = cmp.Or(s.Catch.execute(ctx, f.into(f.at.Handling("catch"))), err)
	}
	if s.Finally == nil || f.at.Interrupted() {
		return err
	}
	cleanup, stop := withGrace(ctx)
	defer stop()
	return cmp.Or(s.Finally.execute(cleanup, withError(err, "finally")), err)
}

// withGrace returns the context for a `finally`. If ctx has been cancelled, the cleanup must still run, so
// it gets a context that lasts for Limits.Grace.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	call := callOf(ctx)
	if ctx.Err() == nil || call == nil {
		return ctx, func() {}
	}
	// Cleaning up within a cleanup earns no more time, or a recursion could go on for ever.
	end, inCleanup := ctx.Value(graceKey{}).(time.Time)
	if !inCleanup {
		end = time.Now().Add(call.app.host.Limits.Grace)
	}
	return context.WithDeadline(context.WithValue(context.WithoutCancel(ctx), graceKey{}, end), end)
}

// graceKey holds the end of a grace period.
type graceKey struct{}

// Catchable reports whether a manifest may catch or retry err. Three things are not failures of a step, and
// pass through: the cancellation of the call, a deferral, which the boot must see, and the error that
// unwinds a durable run when it parks or halts.
func Catchable(ctx context.Context, err error) bool {
	return err != nil && ctx.Err() == nil && !isDeferral(err) && !isInterrupted(ctx)
}

// Caught returns the value of the variable `error` for err, without secrets: null for no error. The
// failures of expressions, scripts and SQL have the code INTERNAL_ERROR.
func Caught(ctx context.Context, err error, step string) any {
	if err == nil {
		return nil
	}
	failure, call := fault.From(err), callOf(ctx)
	if call != nil {
		failure = call.app.secrets.Error(err)
	}
	if !failure.Thrown && failure.Code != fault.LimitExceeded {
		failure.Code = fault.Internal
	}
	caught := value.MapOf("message", cmp.Or(failure.Message, failure.Code), "code", failure.Code)
	if failure.Data != nil {
		caught.Set("data", failure.Data)
	}
	caught.Set("step", step)
	if call != nil && call.app.showsDisplay {
		caught.Set("displayMessage", nil)
		if text, has := displayOf(failure); has {
			caught.Set("displayMessage", text.Record())
		}
	}
	return caught
}
