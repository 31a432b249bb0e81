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
// A deferred resource is parked on the one that it waits for, and passes skip it until that is
// initialized. So a chain of any length costs time in proportion to that length.
type bootRun struct {
	*container
	pass int
	// progressed is the last pass that initialized something or created it for the first time.
	progressed int
	next       []*node
	parked     map[*node][]*node
	// stuck holds those that have no known cause to wait for, with the pass that last tried them.
	stuck []attempt
}

type attempt struct {
	node *node
	pass int
}

// boot initializes what it can of the container. If something is left, the error tells why.
func (c *container) boot(ctx context.Context) error {
	c.changing.Lock()
	defer c.changing.Unlock()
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

// runPass creates what is pending, then initializes what is created.
func (b *bootRun) runPass(ctx context.Context) error {
	pending := b.next
	slices.SortFunc(pending, func(x, y *node) int { return cmp.Compare(x.decl.Index, y.decl.Index) })
	b.pass, b.next = b.pass+1, nil

	var created []*node
	for _, n := range pending {
		first := !n.everCreated
		if err := n.create(ctx); err != nil {
			if err := b.setBack(ctx, n, err); err != nil {
				return err
			}
			continue
		}
		if created = append(created, n); first {
			b.progressed = b.pass
		}
	}
	for i, n := range created {
		prepare(ctx, created[i:])
		if err := n.init(ctx); err != nil {
			if err := b.setBack(ctx, n, err); err != nil {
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

// setBack files a node that did not get through this pass. It returns an error that ends the boot.
func (b *bootRun) setBack(ctx context.Context, n *node, err error) error {
	switch blocker := blockerOf(err); {
	case IsFatal(err):
		return err
	case ctx.Err() != nil:
		return cancellation(ctx)
	case n.state() == Withheld:
	case isDeferral(err) && blocker != nil && blocker.in == b.container && blocker.live.Load() == nil:
		b.parked[blocker] = append(b.parked[blocker], n)
	case b.owner != nil && !isDeferral(err) && n.nests():
		// Its container has done its own retries. Repeating them at each level would be exponential, and
		// so would going on in a body or a scope, of which only the first failure is reported.
		if b.parent != nil {
			return err
		}
	default:
		b.stuck = append(b.stuck, attempt{node: n, pass: b.pass})
	}
	return nil
}

// retryStuck gives another pass to those for which something has moved since they were last tried.
func (b *bootRun) retryStuck() {
	b.stuck = slices.DeleteFunc(b.stuck, func(tried attempt) bool {
		moved := b.progressed >= tried.pass
		if moved {
			b.next = append(b.next, tried.node)
		}
		return moved
	})
}

func (n *node) nests() bool { return n.decl.Import != nil || n.decl.Kind.Body != nil }

// unfinished returns the error of the container's most telling leftover: a failure if there is one,
// and otherwise what the deferrals wait for.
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

func (c *container) waitsWithin(deferral error) bool {
	blocker := blockerOf(deferral)
	return blocker != nil && blocker.in == c
}
