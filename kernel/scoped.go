package kernel

import (
	"context"
	"errors"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// Scoped is a field of resources that live for one call, such as a sequence's `with`.
type Scoped struct {
	decl *program.Scope
	from *container
}

// Pending keeps validators out of a scope.
func (*Scoped) Pending() {}

// Open boots a fresh set of the resources for owner, calls work with a scope that sees them, and tears
// them down. A nil Scoped just calls work.
func (s *Scoped) Open(ctx context.Context, owner *Resource, work func(scope *expr.Scope) error) (err error) {
	if s == nil {
		return work(owner.scope)
	}
	inside := owner.app.newContainer(s.decl.Block, s.from, owner.node, owner.scope)
	// In a frame of its own, because the innermost may be that of a concurrent run, which may fail.
	framed, frame := owner.effects.Open(ctx)
	defer frame.Keep()
	opened, err := owner.adopt(framed, "with", inside)
	if err != nil {
		inside.teardown(ctx)
		return err
	}
	defer func() {
		// Nobody will try again, so nothing is spared.
		if refusal := opened.Dispose(context.WithValue(context.WithoutCancel(ctx), relentlessKey{}, true)); refusal != nil {
			err = errors.Join(err, fault.New(fault.EffectRecoveryFailed, "%w", refusal))
		}
	}()
	if err := inside.boot(ctx); err != nil {
		return err
	}
	return work(inside.scope)
}
