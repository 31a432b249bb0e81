package kernel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// outcome is how a node's last attempt ended.
type outcome struct {
	state State
	err   error
	// ran is set when err is a target's, and not an init's.
	ran bool
	// initErr is what remains of a withheld resource's error once its inverses have succeeded.
	initErr error
}

func (n *node) state() State {
	n.in.app.mu.Lock()
	defer n.in.app.mu.Unlock()
	return n.outcome.state
}

func (n *node) incarnation() *Resource {
	n.in.app.mu.Lock()
	defer n.in.app.mu.Unlock()
	return n.current
}

func (n *node) set(current *Resource, result outcome) {
	n.in.app.mu.Lock()
	defer n.in.app.mu.Unlock()
	n.current, n.outcome = current, result
}

// create builds a new incarnation from the declaration, unless the node still has one from a deferred init.
// It returns a deferral until all known dependencies are initialized, so a controller never sees a
// reference that does not resolve.
func (n *node) create(ctx context.Context) error {
	if n.incarnation() != nil {
		return nil
	}
	for ; n.dependenciesMet < len(n.decl.Dependencies); n.dependenciesMet++ {
		if _, err := n.in.find(n.decl.Dependencies[n.dependenciesMet]).resource(); err != nil {
			return n.recordError(nil, n.locate(err))
		}
	}
	r := newResource(n)
	ctx, release := r.app.budgeted(ctx)
	defer release()
	if err := r.countRetained(ctx, r.construct); err != nil {
		return n.rollBack(ctx, r, nil, err)
	}
	n.everCreated = true
	n.set(r, outcome{})
	r.emitLifecycle("Created")
	return nil
}

// construct configures the incarnation, and calls its controller.
func (r *Resource) construct(ctx context.Context) error {
	controller, err := r.app.runtime.controllerOf(r)
	if err != nil {
		return err
	}
	if rehearsal := r.app.host.Rehearsal; rehearsal != nil {
		return rehearsal.construct(ctx, r, controller)
	}
	if err := r.configure(ctx); err != nil {
		return err
	}
	if err := r.bindContracts(); err != nil {
		return err
	}
	r.instance, err = controller(ctx, r)
	return err
}

// init initializes the created incarnation, and publishes it before anything can reach it.
func (n *node) init(ctx context.Context) error {
	r := n.incarnation()
	budgeted, release := r.app.budgeted(ctx)
	defer release()
	framed, frame := r.effects.Open(budgeted)
	err := r.countRetained(framed, func(ctx context.Context) error {
		if err := r.ensurePrepared(ctx); err != nil {
			return err
		}
		if err := r.instance.Init(ctx); err != nil {
			return err
		}
		return r.Publish()
	})
	if err != nil {
		return n.rollBack(ctx, r, frame, err)
	}
	frame.Keep()
	n.live.Store(r)
	n.set(r, outcome{state: Initialized})
	r.emitLifecycle("Initialized")
	return nil
}

// rollBack undoes a failed creation or init, records the outcome, and returns the node's error.
//
// A deferred init unwinds only its own frame and keeps the instance, which may hold what it has waited for
// so far. After any other error the instance cannot be trusted, so all its frames are unwound and it is
// discarded. If an inverse refuses, something of the instance is left in the world, and a second one could
// collide with it. The node is then Withheld until App.Recover succeeds.
func (n *node) rollBack(ctx context.Context, r *Resource, initFrame *effects.Frame, cause error) error {
	cause = n.locate(cause)
	ctx = context.WithoutCancel(ctx)
	var refusals []effects.Refusal
	kept := r
	if initFrame != nil && isDeferral(cause) {
		refusals = initFrame.Unwind(ctx)
	} else {
		refusals, kept = r.unwind(ctx), nil
	}
	if len(refusals) == 0 {
		return n.recordError(kept, cause)
	}
	withheld := n.locate(fault.New(fault.EffectRecoveryFailed, "init failed (%s: %v) and could not be rolled back: %s",
		r.app.userError(cause, fault.InitializationFailed).Code, cause, joinRefusals(refusals)))
	n.set(r, outcome{state: Withheld, err: withheld, initErr: cause})
	return withheld
}

// recordError records that a try ended with err, and returns err. kept is the incarnation that stays, or nil.
func (n *node) recordError(kept *Resource, err error) error {
	state := Failed
	switch {
	case isDeferral(err) && errors.Is(err, errWaiting):
		state = Waiting
	case isDeferral(err):
		state = Deferred
	}
	n.set(kept, outcome{state: state, err: err})
	return err
}

// locate adds this node's name and position to an error that has none yet. It prefers the position of the
// failed step. A position inside a built-in module is replaced with one that users can edit.
func (n *node) locate(err error) error {
	located := fault.Locate(err, n.path(), fault.Position{})
	located.At = cmp.Or(located.At, n.decl.StepAt[located.Step], n.at())
	if module := n.in.block.Module; module.Builtin != nil && located.At.File == module.Source.String() {
		located.At = n.at()
	}
	return located
}

// guard runs a controller's code, and turns its panic into the failure of this one call.
func (r *Resource) guard(ctx context.Context, work func(context.Context) error) (err error) {
	defer r.catchPanic(&err)
	return work(ctx)
}

// catchPanic must be deferred. It stores a panic in *err, and logs the stack.
func (r *Resource) catchPanic(err *error) {
	if panicked := recover(); panicked != nil {
		r.Logger().Error("A controller panicked", "panic", fmt.Sprint(panicked), "stack", string(debug.Stack()))
		*err = fmt.Errorf("the controller of %s panicked: %v", r.node.decl.KindName, panicked)
	}
}
