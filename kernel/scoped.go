package kernel

import (
	"context"
	"errors"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// Scoped is a field that declares resources which live for one call, such as a sequence's `with`. Each Open
// boots them in a new container, so concurrent calls share nothing. The container is an effect of the
// owner, so a teardown also closes the scopes of calls that are still running.
type Scoped struct {
	decl *program.Scope
	from *container
}

// Pending implements value.Pending, so that validators accept a scope and do not walk into it.
func (*Scoped) Pending() {}

// Open boots a fresh set of the resources for owner, calls work with a scope that sees them, and tears
// them down. Their expressions see the variables of outer, which extends the owner's scope. A nil Scoped
// just calls work.
func (s *Scoped) Open(ctx context.Context, owner *Resource, outer *expr.Scope, work func(scope *expr.Scope) error) error {
	if s == nil {
		return work(outer)
	}
	_, err := s.OpenForStreams(ctx, owner, outer, func(scope *expr.Scope) (any, error) { return nil, work(scope) })
	return err
}

// OpenForStreams is Open for work with a result. If that holds streams which have not ended, the
// resources last until they all have, or until the request, tick or task that ctx belongs to is over.
func (s *Scoped) OpenForStreams(ctx context.Context, owner *Resource, outer *expr.Scope, work func(scope *expr.Scope) (any, error)) (result any, err error) {
	if s == nil {
		return work(outer)
	}
	inside := owner.app.newContainer(s.decl.Block, s.from, owner.node, outer)
	// The scope gets a frame of its own. The newest frame may belong to a concurrent run, whose failure
	// would then tear this scope down.
	framed, frame := owner.effects.Open(ctx)
	defer frame.Keep()
	opened, err := owner.ownContainer(framed, "with", inside)
	if err != nil {
		inside.teardown(ctx)
		return nil, err
	}
	closeScope := func() error {
		// Nobody will retry this teardown, so it must not stop at a refusal.
		if refusal := opened.Dispose(context.WithValue(context.WithoutCancel(ctx), finalTeardownKey{}, true)); refusal != nil {
			return fault.New(fault.EffectRecoveryFailed, "%w", refusal)
		}
		return nil
	}
	lingers := false
	defer func() {
		if lingers {
			return
		}
		if refusal := closeScope(); refusal != nil {
			err = errors.Join(err, refusal)
		}
	}()
	if err := inside.boot(ctx); err != nil {
		return nil, err
	}
	result, err = work(inside.scope)
	if err != nil {
		return nil, err
	}
	result, lingers, err = afterStreams(ctx, result, func() {
		if refusal := closeScope(); refusal != nil {
			owner.Logger().Error("A scope could not be unwound after its streams", "error", fault.Describe(refusal))
		}
	})
	return result, err
}
