package kernel

import (
	"cmp"
	"context"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// bootRun is one run of the multi-pass init over a container.
//
// A node that is not initialized waits in one of three places. Those in next are tried in the coming pass.
// One that was deferred for another node of this container is parked on that node, and moves to next when
// that is initialized. So a chain of dependencies costs time in proportion to its length, and not to the
// square of it. Any other is stuck: it has failed, or waits for something outside the container. Once next
// is empty, the stuck nodes get another pass if anything has progressed since their last try, because that
// may have been what they lacked.
//
// Creating a node counts as progress only the first time. Otherwise a resource whose init always fails
// would be created and discarded for ever.
type bootRun struct {
	*container
	pass int
	// progressed is the last pass that initialized something or created it for the first time.
	progressed int
	next       []*node
	// parked holds the deferred nodes under the node that they wait for.
	parked map[*node][]*node
	// stuck holds the nodes that wait for no known node of this container.
	stuck []stuckNode
}

// stuckNode is a stuck node, with the pass that last tried it.
type stuckNode struct {
	node *node
	pass int
}

// boot initializes what it can of the container. If something is left, the error tells why.
func (c *container) boot(ctx context.Context) error {
	c.bootMu.Lock()
	defer c.bootMu.Unlock()
	if c.released {
		return fault.New(fault.EffectScopeClosed, "'%s' has been unwound", c.owner.path())
	}
	if c.depth > maxCallDepth {
		return fault.Limit("imports, scopes and templated kinds may nest %d deep", maxCallDepth)
	}
	if c.app.nodes.Load() > maxLiveResources {
		return fault.Limit("an application may have %d resources", program.MaxResources)
	}
	run := bootRun{container: c, parked: map[*node][]*node{}}
	for _, n := range c.nodes {
		if n.live.Load() == nil && n.state() != Withheld {
			run.next = append(run.next, n)
		}
	}
	for len(run.next) > 0 {
		if err := run.runPass(ctx); err != nil {
			return err
		}
		if len(run.next) == 0 {
			run.retryStuck()
		}
	}
	return c.unfinished()
}

// maxLiveResources leaves room above the compiler's limit for the insides of built-in modules.
const maxLiveResources = 2 * program.MaxResources

// runPass creates the nodes in next, and then initializes those that it has created. Both go in the order
// of the manifest, so a boot is the same every time.
func (b *bootRun) runPass(ctx context.Context) error {
	pending := b.next
	slices.SortFunc(pending, func(x, y *node) int { return cmp.Compare(x.decl.Index, y.decl.Index) })
	b.pass, b.next = b.pass+1, nil

	var created []*node
	for _, n := range pending {
		first := !n.everCreated
		if err := n.create(ctx); err != nil {
			if err := b.requeue(ctx, n, err); err != nil {
				return err
			}
			continue
		}
		created = append(created, n)
		if first {
			b.progressed = b.pass
		}
	}
	for i, n := range created {
		prepare(ctx, created[i:])
		if err := n.init(ctx); err != nil {
			if err := b.requeue(ctx, n, err); err != nil {
				return err
			}
			continue
		}
		b.progressed = b.pass
		b.initialized = append(b.initialized, n)
		b.next = append(b.next, b.parked[n]...)
		delete(b.parked, n)
	}
	return nil
}

// requeue decides where a node waits after it did not get through this pass: parked, stuck, or nowhere if
// trying again is of no use. It returns an error only if the boot must end.
func (b *bootRun) requeue(ctx context.Context, n *node, err error) error {
	switch blocker := blockerOf(err); {
	case IsFatal(err):
		return err
	case ctx.Err() != nil:
		return cancellation(ctx)
	case n.state() == Withheld:
		// Only App.Recover can release it.
	case isDeferral(err) && blocker != nil && blocker.in == b.container && blocker.live.Load() == nil:
		b.parked[blocker] = append(b.parked[blocker], n)
	case b.owner != nil && !isDeferral(err) && n.isImportOrBody():
		// The node's own container has already retried what it could. Retrying it again at each level of
		// nesting would take exponential time. A body or a `with` scope reports only its first failure, so
		// it stops at once; a library goes on with its other resources.
		if b.parent != nil {
			return err
		}
	default:
		b.stuck = append(b.stuck, stuckNode{node: n, pass: b.pass})
	}
	return nil
}

// retryStuck gives another pass to those for which something has moved since they were last tried.
func (b *bootRun) retryStuck() {
	b.stuck = slices.DeleteFunc(b.stuck, func(tried stuckNode) bool {
		moved := b.progressed >= tried.pass
		if moved {
			b.next = append(b.next, tried.node)
		}
		return moved
	})
}

// isImportOrBody reports whether the node is an import or a templated resource, whose instance is a container.
func (n *node) isImportOrBody() bool { return n.decl.Import != nil || n.decl.Kind.Body != nil }

// unfinished returns the error that best explains why the container is not fully initialized, or nil if it
// is. A failure comes first. Among deferrals it prefers one that waits for something outside the container,
// because the enclosing boot can park the container's owner on that.
func (c *container) unfinished() error {
	c.app.mu.Lock()
	defer c.app.mu.Unlock()
	var deferral error
	for _, n := range c.nodes {
		switch err := n.outcome.err; {
		case n.live.Load() != nil:
		case !isDeferral(err):
			return err
		case deferral == nil || c.waitsWithin(deferral):
			deferral = err
		}
	}
	return deferral
}

// waitsWithin reports whether a deferral waits for a node of this container.
func (c *container) waitsWithin(deferral error) bool {
	blocker := blockerOf(deferral)
	return blocker != nil && blocker.in == c
}
