package replay

import (
	"context"
	"fmt"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Decide returns what is recorded at a segment, or else computes and records it. A failure is recorded too,
// so that a `catch` is reached again. The segment starts with "@", or is empty for the step's own value. The
// cursor may be nil.
func Decide[T any](ctx context.Context, c *Cursor, segment string, compute func() (T, error)) (T, error) {
	if !c.Recorded() {
		return compute()
	}
	decided, err := c.once(ctx, kindDecision, segment, func() (any, error) { return compute() })
	typed, fits := decided.(T)
	if err == nil && !fits && decided != nil {
		err = c.HaltMismatch("has a record of another type")
	}
	c.decided = decision{segment: segment, value: decided}
	return typed, err
}

// Pin is like Decide, but records its value even in a collapsed region. It is for deadlines, which must not
// move when the region runs again.
func (c *Cursor) Pin(ctx context.Context, segment string, compute func() (any, error)) (any, error) {
	return c.once(ctx, kindDecision, segment, compute)
}

// Guard decides a step's `when`. A step that has begun goes on, whatever a new revision says. The cursor may be nil.
func (c *Cursor) Guard(ctx context.Context, written bool, holds func() (bool, error)) (bool, error) {
	const segment = "@when"
	if c.Recorded() && c.begun {
		decided := c.run.recall(c.pathOf(segment)) != nil || c.run.recall(c.failurePath(segment)) != nil
		// In a retry, all that the step has recorded may be that its guard failed.
		written = decided || (written && !c.follows())
	}
	if !written {
		return true, nil
	}
	return Decide(ctx, c, segment, holds)
}

// Again decides whether a loop takes a turn, and returns the turn's cursor. The cursor may be nil.
func (c *Cursor) Again(ctx context.Context, turn int64, holds func() (bool, error)) (_ *Cursor, again bool, err error) {
	if c == nil {
		again, err = holds()
		return nil, again, err
	}
	again, err = Decide(ctx, c, indexed(turnSegment, turn), holds)
	if !again || err != nil {
		return nil, false, err
	}
	body := c.Nth("do", turn)
	body.past = body.past || (c.follows() && c.run.binds(c.pathOf(indexed(turnSegment, turn+1))))
	return body, true, nil
}

const turnSegment = "@while"

// Perform returns a step's recorded result, or else calls effect and records what that returns. The cursor
// may be nil.
func (c *Cursor) Perform(ctx context.Context, effect func() (any, error)) (any, error) {
	if c == nil {
		return effect()
	}
	replayed := true
	attempt := func() (any, error) {
		replayed = false
		if c.past {
			return nil, c.HaltMismatch("is new, and the run is already past it")
		}
		result, err := effect()
		if err == nil && c.suspended.Load() {
			err = c.run.HaltStuck(fault.New(Swallowed, "%s went on although something that it called had parked the run", c.path))
		}
		if err != nil && !c.collapsed && !c.Interrupted() {
			c.haltIfCommitted(ctx)
		}
		return result, err
	}
	if c.collapsed {
		return attempt()
	}
	result, err := c.once(ctx, kindStep, "", attempt)
	if replayed {
		c.run.note(func(r *Report) { r.ReplayedSteps++ })
	}
	return result, err
}

// once returns the value or the failure that is recorded at a segment. If there is none, it calls compute and
// records the outcome.
func (c *Cursor) once(ctx context.Context, kind, segment string, compute func() (any, error)) (any, error) {
	if entry := c.run.recall(c.pathOf(segment)); entry != nil {
		fields, err := c.run.decode(ctx, entry.Data)
		return fields.At("value"), err
	}
	if entry := c.run.recall(c.failurePath(segment)); entry != nil {
		return nil, c.recallFailure(ctx, entry)
	}
	computed, err := compute()
	if err == nil {
		err = c.keep(ctx, Entry{Path: c.pathOf(segment), Kind: kind}, value.MapOf("value", computed))
	}
	if err != nil {
		return nil, c.keepFailure(ctx, segment, err)
	}
	return computed, nil
}

// keep records fields as the data of an entry.
func (c *Cursor) keep(ctx context.Context, entry Entry, fields *value.Map) (err error) {
	entry.Data, err = c.encode(fields)
	if err != nil {
		return err
	}
	return c.run.keep(ctx, entry, c.step, c.past)
}

func (c *Cursor) encode(fields *value.Map) (string, error) {
	about := value.MapOf("step", c.step)
	if c.past {
		about.Set("late", true)
	}
	data, err := Encode(about.Merge(fields))
	if err != nil {
		return "", fmt.Errorf("%s: %w", c.path, err)
	}
	return data, nil
}

// failurePath differs between attempts, so that a retry tries again what failed.
func (c *Cursor) failurePath(segment string) string {
	return c.pathOf(segment + "@failed" + c.attempt)
}

// keepFailure records a failure that the steps could catch, and returns the error to go on with.
func (c *Cursor) keepFailure(ctx context.Context, segment string, err error) error {
	failure := c.run.options.Secrets.Error(err)
	switch {
	case c.Interrupted(), ctx.Err() != nil:
		return err
	case expr.Spend(ctx, 0, 0) != nil, failure.Code == fault.LocalRefPending, failure.Code == fault.CrossModuleRefPending:
		// The host or the boot is at fault, and not the step.
		return c.run.HaltStuck(err)
	case c.past:
		return c.HaltMismatch("now fails, and the run is already past it: %s", failure.Message)
	}
	fields := value.MapOf("code", failure.Code, "message", failure.Message, "thrown", failure.Thrown, "selectable", failure.Selectable,
		"display", failure.Display, "resource", failure.Resource, "failedStep", failure.Step)
	entry := Entry{Path: c.failurePath(segment), Kind: kindFailure}
	refusal := c.keep(ctx, entry, fields.With("data", failure.Data))
	if fault.CodeOf(refusal) == Unjournalable {
		refusal = c.keep(ctx, entry, fields)
	}
	if refusal != nil {
		return refusal
	}
	return err
}

func (c *Cursor) recallFailure(ctx context.Context, entry *Entry) error {
	fields, err := c.run.decode(ctx, entry.Data)
	if err != nil {
		return err
	}
	return &fault.Error{
		Code: fields.Text("code"), Message: fields.Text("message"), Data: fields.At("data"), Display: fields.At("display"),
		Thrown: fields.At("thrown") == true, Selectable: fields.At("selectable") == true,
		Resource: fields.Text("resource"), Step: fields.Text("failedStep"),
	}
}
