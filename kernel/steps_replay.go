package kernel

import (
	"cmp"
	"context"
	"fmt"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/replay"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Replay is Run for the steps of a durable run. ctx is the one that replay.Open returned, for work that
// Resource.Begin has admitted for this run alone.
func (s Steps) Replay(ctx context.Context, scope *expr.Scope, run *replay.Run) (_ *value.Map, err error) {
	defer func() {
		// Nothing above a run would keep a panic from ending the process.
		if panicked := recover(); panicked != nil {
			err = run.HaltStuck(fmt.Errorf("a step panicked: %v", panicked))
		}
	}()
	call := callOf(ctx)
	call.locals.replayed = true
	at, results := run.Start(call.depth)
	err = s.execute(ctx, flow{scope: scope, results: &results, at: at})
	return results, err
}

// EnterBody returns the place in a durable run at which the resource's work begins, or nil outside one. A
// resource that decides which steps run calls it once in each call, and records its decisions there.
func EnterBody(ctx context.Context) *replay.Cursor {
	call := callOf(ctx)
	if !call.isReplayed() {
		return nil
	}
	return replay.From(ctx).Enter(call.depth)
}

func (c *callContext) isReplayed() bool { return c != nil && c.locals != nil && c.locals.replayed }

// isInterrupted reports whether ctx belongs to a part of a durable run that has parked, or cannot go on.
func isInterrupted(ctx context.Context) bool {
	return callOf(ctx).isReplayed() && replay.From(ctx).Interrupted()
}

// replay is execute within a durable run.
func (s Steps) replay(ctx context.Context, f flow) error {
	names := make([]string, len(s))
	for i, step := range s {
		names[i] = step.name
	}
	list, err := f.at.List(names, func(i int) []string { return s[i].nestedNames() })
	err = cmp.Or(err, chargeStep(ctx))
	if err != nil {
		return err
	}
	for i, step := range s {
		f.at, err = list.Step(i, step.form.describe())
		if err != nil {
			return err
		}
		if f.at == nil {
			continue
		}
		if err := step.execute(f.at.Attach(ctx), f); err != nil {
			return err
		}
		if err := f.at.Completed(*f.results); err != nil {
			return err
		}
	}
	return nil
}

func (*valueStep) describe() string  { return "value" }
func (*ifStep) describe() string     { return "if" }
func (*whileStep) describe() string  { return "while" }
func (*switchStep) describe() string { return "switch" }
func (*tryStep) describe() string    { return "try" }
func (*throwStep) describe() string  { return "throw" }
func (rethrowStep) describe() string { return "rethrow" }

// describe names the kind and the resource that the step invokes. It leaves out the name of an inline
// resource, because that is generated from its position, and would change when a step is added before it.
func (s *invokeStep) describe() string {
	if s.Invoke == nil || s.Invoke.decl.Target == nil {
		return "invoke"
	}
	target := s.Invoke.decl.Target
	if target.Inline {
		return "invoke " + target.Kind.Name
	}
	return "invoke " + target.Kind.Name + " " + s.Invoke.Name()
}

// InvokeInZone invokes a body that the resource runs inside a zone, such as a transaction. field is the
// property of its schema that has x-telo-provides-zone. A durable run reads there whether the body is
// atomic or idempotent, and whether it may wait. Outside a durable run this is body.Invoke.
func (r *Resource) InvokeInZone(ctx context.Context, field string, body *Ref, inputs *value.Map) (any, error) {
	at := EnterBody(ctx)
	if at == nil {
		return body.Invoke(ctx, inputs)
	}
	promises := r.node.decl.Kind.Document.Map("properties").Map(field).Map("x-telo-provides-zone")
	zone := replay.Zone{
		Kind: r.node.decl.KindName, Resource: r.Name(),
		Atomic: promises.Text("atomic"), Idempotent: promises.Text("idempotent"), NoSuspend: promises.Text("noSuspend"),
	}
	return at.InZone(ctx, zone, func(inside *replay.Cursor) (any, error) { return body.Invoke(inside.Onward(ctx), inputs) })
}
