package kernel

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// finalTeardownKey marks the context of a teardown that will not be repeated. It unwinds even what a refusing
// resource depends on, because no retry will need that.
type finalTeardownKey struct{}

// Teardown unwinds every resource, dependents first and log sinks last. It goes on past a refusal,
// and returns one ERR_EFFECT_RECOVERY_FAILED for each resource that had any.
func (a *App) Teardown(ctx context.Context) error {
	return a.Undo(context.WithValue(ctx, finalTeardownKey{}, true))
}

// Undo is a Teardown that can be repeated until it succeeds: it spares what a refusing resource
// depends on, so that the inverse can still work when the next call retries it.
func (a *App) Undo(ctx context.Context) error {
	defer a.host.Changed()
	if !a.undoing.Swap(true) {
		a.events.emit("Kernel.Stopping", nil)
		a.stoppers.stop()
	}
	failures := a.root.teardown(ctx)
	for i, failure := range failures {
		failures[i] = a.secrets.Error(failure)
	}
	return errors.Join(failures...)
}

// teardown unwinds the container's nodes, and returns an error for each that has refusals. Unless the
// teardown is final, it leaves the dependencies of such a node alive, and theirs in turn, so that a later
// call can retry the inverse.
func (c *container) teardown(ctx context.Context) (failures []error) {
	c.bootMu.Lock()
	defer c.bootMu.Unlock()
	spared := map[*node]bool{}
	for _, n := range c.teardownOrder() {
		if !spared[n] {
			err := n.teardown(ctx)
			if err == nil {
				continue
			}
			failures = append(failures, err)
		}
		// This node is still alive, because it has refused or was spared.
		if ctx.Value(finalTeardownKey{}) == nil {
			for _, need := range n.decl.Dependencies {
				spared[c.find(need)] = true
			}
		}
	}
	if !c.released {
		c.released = true
		c.app.nodes.Add(-int64(len(c.nodes)))
	}
	return failures
}

// teardownOrder returns the nodes in the order in which they are unwound. Those that never finished their
// init come first, then the others in the reverse order of init. Sinks come last, so that they receive what
// the others log on their way out.
func (c *container) teardownOrder() []*node {
	order, listed := slices.Clone(c.initialized), make(map[*node]bool, len(c.nodes))
	for _, n := range order {
		listed[n] = true
	}
	for _, n := range c.nodes {
		if !listed[n] {
			order = append(order, n)
		}
	}
	slices.Reverse(order)
	isSink := func(n *node) bool { return n.decl.Kind.Is(program.Sink) }
	sinks := slices.DeleteFunc(slices.Clone(order), func(n *node) bool { return !isSink(n) })
	return append(slices.DeleteFunc(order, isSink), sinks...)
}

// teardown unwinds the node's incarnation, after retrying the inverses that refused earlier. The
// incarnation stays if any still refuses.
func (n *node) teardown(ctx context.Context) error {
	r := n.incarnation()
	if r == nil {
		return nil
	}
	r.effects.Retry(ctx)
	refusals := r.unwind(ctx)
	if n.live.Swap(nil) != nil {
		r.emitLifecycle("Teardown")
	}
	if len(refusals) > 0 {
		return n.locate(fault.New(fault.EffectRecoveryFailed, "%s", joinRefusals(refusals)))
	}
	n.forget()
	return nil
}

// forget drops an incarnation that is fully unwound. If its init had failed, that error stays, because a
// report needs it to explain the import around the node.
func (n *node) forget() {
	n.in.app.mu.Lock()
	defer n.in.app.mu.Unlock()
	n.current = nil
	switch {
	case n.outcome.err == nil:
		n.outcome = outcome{}
	case n.outcome.state == Withheld:
		n.outcome = outcome{state: Failed, err: n.outcome.initErr}
	}
}

// unwind undoes all effects of the incarnation, waits for its detached work for the grace period at most,
// and then cancels its context. It returns the inverses that still refuse.
func (r *Resource) unwind(ctx context.Context) []effects.Refusal {
	r.effects.Unwind(ctx)
	if r.detached.Count() > 0 {
		grace, stop := context.WithTimeout(ctx, r.app.host.Limits.Grace)
		defer stop()
		select {
		case <-r.detached.Idle():
		case <-grace.Done():
			r.Logger().Warn("Abandoned detached work that did not finish in time", "tasks", r.detached.Count())
		}
	}
	r.retained.release()
	r.end(fault.Throw(fault.Cancelled, "the resource was torn down"))
	return r.effects.Refusals()
}

// ownContainer records the teardown of a container as an effect of the resource. So the container is torn down
// before anything that the resource has opened so far.
func (r *Resource) ownContainer(ctx context.Context, reason string, child *container) (*effects.Effect, error) {
	return r.Effect(ctx, reason, func(context.Context) (effects.Inverse, error) {
		return child.unwind, nil
	})
}

// unwind is the teardown of a container as the inverse of one effect.
func (c *container) unwind(ctx context.Context) error {
	var described []string
	for _, failure := range c.teardown(ctx) {
		described = append(described, fault.From(failure).Resource+": "+failure.Error())
	}
	if described != nil {
		return errors.New(strings.Join(described, "; "))
	}
	return nil
}

// Recover retries the inverses that have refused. A withheld resource whose inverses all succeed is
// released, and the next Init builds it anew. It reports whether no refusal is left.
func (a *App) Recover(ctx context.Context) bool {
	defer a.host.Changed()
	return a.root.recover(ctx)
}

// recover retries the refusing inverses in the container and in those inside it, and reports whether all
// have succeeded.
func (c *container) recover(ctx context.Context) bool {
	clean := true
	for _, n := range c.teardownOrder() {
		switch r := n.incarnation(); {
		case r == nil:
		case n.state() == Withheld:
			clean = n.teardown(ctx) == nil && clean
		default:
			clean = len(r.effects.Retry(ctx)) == 0 && clean
			clean = (r.child == nil || r.child.recover(ctx)) && clean
		}
	}
	return clean
}

func joinRefusals(refusals []effects.Refusal) string {
	described := make([]string, len(refusals))
	for i, refusal := range refusals {
		described[i] = refusal.Error()
	}
	return strings.Join(described, "; ")
}
