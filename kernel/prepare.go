package kernel

import (
	"context"
	"sync"
)

// Preparer is an instance whose init begins with a slow request that does not affect other resources. Inits
// run one at a time, so a hundred objects would take a hundred round trips. The Prepare methods of
// neighbouring instances run in parallel.
type Preparer interface {
	// Prepare is called before each Init. It must record no effect. If it fails, the init has failed, and
	// Init is not called.
	Prepare(ctx context.Context) error
}

// prepare calls Prepare on the first of the created nodes, in parallel with the Preparers that follow it.
// It stops at the first other node that has an Init, so no Prepare overtakes an init that was written
// before it. It does nothing if the first node is no Preparer, or is already prepared.
func prepare(ctx context.Context, created []*node) {
	first := created[0].incarnation()
	if _, prepares := first.instance.(Preparer); !prepares || first.prepared {
		return
	}
	var running sync.WaitGroup
	defer running.Wait()
	for _, n := range created {
		r := n.incarnation()
		switch instance := r.instance.(type) {
		case Preparer:
			r.prepared = true
			running.Go(func() { r.prepareErr = r.guard(ctx, instance.Prepare) })
		case interface{ hasNoInit() }:
		default:
			return
		}
	}
}

// hasNoInit lets prepare look past an instance that embeds NoInit.
func (NoInit) hasNoInit() {}

// ensurePrepared returns the error of Prepare, and calls that if it has not run beside others.
func (r *Resource) ensurePrepared(ctx context.Context) error {
	if instance, prepares := r.instance.(Preparer); prepares && !r.prepared {
		return instance.Prepare(ctx)
	}
	err := r.prepareErr
	r.prepared, r.prepareErr = false, nil
	return err
}
