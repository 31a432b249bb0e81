package kernel

import (
	"cmp"
	"context"
	"strconv"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// targetEntry is an entry of an application's `targets`: a resource to run, perhaps behind a `when`, or
// a step that invokes one.
type targetEntry struct {
	Ref  *Ref
	When predicate
	Name string
	call *invokeStep
}

func decodeTarget(written any) (t targetEntry, err error) {
	if ref, bare := written.(*Ref); bare {
		return targetEntry{Ref: ref}, nil
	}
	if err := value.Decode(written, &t); err != nil || t.Ref != nil {
		return t, err
	}
	t.call = &invokeStep{}
	if err := value.Decode(written, t.call); err != nil {
		return t, err
	}
	// The gate is evaluated once, by the target.
	t.Ref, t.call.When = t.call.Invoke, predicate{}
	if t.Ref == nil {
		return t, fault.New(fault.ManifestInvalid, "a target is a !ref, or a map with `ref` or `invoke`")
	}
	return t, nil
}

// RunTargets runs the application's targets in order, after a successful Init. It returns when each
// has finished or, being a service, is serving; or at the first that fails.
func (a *App) RunTargets(ctx context.Context) error {
	document := a.program.Root.Document
	ctx, span := a.tracer.Start(ctx, "run "+document.Name)
	err := a.runTargets(ctx, document.Config.List("targets"))
	span.Finish(ctx, err)
	if err != nil {
		return a.userError(fault.Locate(err, document.Name, document.Node.Locate("targets")), fault.ExecutionFailed)
	}
	return nil
}

// runTargets runs the targets like the steps of one sequence, so each can read the results of those before
// it. Each is a call with a budget of its own, and the results count as stored memory in between.
func (a *App) runTargets(ctx context.Context, declared []any) error {
	a.events.emit("Kernel.Starting", a.startingEvent())
	results := value.NewMap(0)
	f := flow{scope: a.root.scope, results: &results}
	kept := &retainedMemory{stored: &a.stored}
	defer kept.release()
	// A target may read the stream that an earlier one has returned.
	open := new(openScopes)
	defer open.end()
	for i, entry := range declared {
		bound, err := a.root.bind(ctx, entry)
		if err != nil {
			return err
		}
		t, err := decodeTarget(bound)
		if err != nil {
			return err
		}
		t.Name = cmp.Or(t.Name, "Target"+strconv.Itoa(i))
		if err := a.runTarget(ctx, t, f, kept, open); err != nil {
			return err
		}
	}
	a.events.emit("Kernel.Started", nil)
	return nil
}

// runTarget runs or invokes one target if its `when` holds, and shows its progress in the report. A service
// stays Running after it has returned.
func (a *App) runTarget(ctx context.Context, t targetEntry, f flow, kept *retainedMemory, open *openScopes) error {
	ctx, release := a.budgeted(ctx)
	defer release()
	callOf(ctx).locals.openScopes = open
	if wanted, err := t.When.allows(ctx, f.variables()); !wanted || err != nil {
		return err
	}
	r, err := t.Ref.Resource()
	if err != nil {
		return err
	}
	r.reportProgress(outcome{state: Running})
	if t.call != nil {
		call := func(ctx context.Context) error { return t.call.execute(ctx, f, t.Name) }
		err = kept.during(ctx, call, func() any { return *f.results })
	} else {
		err = r.run(ctx, t.Ref)
	}
	switch {
	case err != nil:
		r.reportProgress(outcome{state: Failed, err: r.node.locate(err), ran: true})
	case !r.node.decl.Kind.Is(program.Service):
		r.reportProgress(outcome{state: Completed})
	}
	return err
}

// reportProgress records a target's progress for the report. Other calls do not, so the report of a busy application
// stays the same, and its status is not written again and again.
func (r *Resource) reportProgress(progress outcome) {
	r.node.set(r, progress)
	r.app.host.Changed()
}
