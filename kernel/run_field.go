package kernel

import (
	"context"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// RunField runs the steps in one field of the resource at an Address, with the given variables added. This
// is how the `undo` of a durable effect runs, long after the boot that made it.
//
// Call it in place of Init. It initializes only what those steps need, and not the resource itself, so no
// other action runs and no unrelated failure is in the way. The caller tears the App down afterwards.
func (a *App) RunField(ctx context.Context, address, field string, variables *value.Map) error {
	n, err := a.reach(ctx, address)
	if err == nil {
		ctx, release := a.budgeted(ctx)
		defer release()
		err = n.runField(ctx, field, variables)
	}
	if err != nil {
		return a.secrets.Error(err)
	}
	return nil
}

// reach returns the node at an address. It creates the imports and templated resources on the way, to get
// at their containers, but does not initialize them.
func (a *App) reach(ctx context.Context, address string) (n *node, _ error) {
	c := a.root
	for step := range strings.SplitSeq(address, ".") {
		if n != nil {
			if err := n.onDemand(ctx, n.create); err != nil {
				return nil, err
			}
			c = n.incarnation().child
		}
		index, err := strconv.Atoi(step)
		if err != nil || c == nil || index < 0 || index >= len(c.nodes) {
			return nil, fault.New(fault.ResourceNotFound, "the manifests have no resource at the address '%s'", address)
		}
		n = c.nodes[index]
	}
	return n, nil
}

// runField initializes what the steps of a field need, and runs them.
func (n *node) runField(ctx context.Context, field string, variables *value.Map) error {
	for _, need := range n.decl.DependenciesOf(field) {
		if err := n.in.find(need).demand(ctx, map[*node]bool{n: true}); err != nil {
			return err
		}
	}
	bound, err := n.in.bind(ctx, n.decl.Config.At(field))
	if err != nil {
		return err
	}
	var steps Steps
	if err := value.Decode(bound, &steps); err != nil {
		return err
	}
	if _, err := steps.Run(ctx, withAll(n.in.scope, variables)); err != nil {
		return n.locate(err)
	}
	return nil
}

func withAll(scope *expr.Scope, variables *value.Map) *expr.Scope {
	for name, v := range variables.All() {
		scope = scope.With(name, v)
	}
	return scope
}

// demand initializes a node, and every node that its calls can reach. That includes the references in
// cycles, which are not among its dependencies.
func (n *node) demand(ctx context.Context, seen map[*node]bool) error {
	if seen[n] {
		return nil
	}
	seen[n] = true
	if err := n.onDemand(ctx, n.start); err != nil {
		return err
	}
	for _, need := range n.decl.DependenciesOf("") {
		if err := n.in.find(need).demand(ctx, seen); err != nil {
			return err
		}
	}
	return nil
}

// start creates and initializes one node outside the passes of a boot.
func (n *node) start(ctx context.Context) error {
	if n.live.Load() != nil {
		return nil
	}
	if err := n.create(ctx); err != nil {
		return err
	}
	if err := n.init(ctx); err != nil {
		return err
	}
	n.in.initialized = append(n.in.initialized, n)
	return nil
}

// onDemand calls attempt until it is no longer deferred. After each deferral it initializes the node that
// is waited for, in the same way. It gives up on a cycle, and on a deferral that names no node.
func (n *node) onDemand(ctx context.Context, attempt func(context.Context) error) error {
	n.demanded = true
	defer func() { n.demanded = false }()
	for {
		err := attempt(ctx)
		blocker := blockerOf(err)
		if !isDeferral(err) || blocker == nil || blocker.demanded || blocker.live.Load() != nil {
			return err
		}
		if err := blocker.onDemand(ctx, blocker.start); err != nil {
			return err
		}
	}
}
