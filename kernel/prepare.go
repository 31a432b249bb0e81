package kernel

import (
	"context"
	"sync"
)

// Preparer is an instance whose init begins with a slow request that has no bearing on its siblings.
type Preparer interface {
	// Prepare is called before each Init, at the same time as that of the instance's neighbours. It
	// records no effect. Its error is that of the init.
	Prepare(ctx context.Context) error
}

// prepare prepares the first of the created nodes, side by side with the Preparers that follow it.
// They end at one with an init of another sort, which so keeps its place in the order.
func prepare(ctx context.Context, created []*node) {
	if first := created[0].incarnation(); first.prepared {
		return
	} else if _, prepares := first.instance.(Preparer); !prepares {
		return
	}
	var running sync.WaitGroup
	defer running.Wait()
	for _, n := range created {
		r := n.incarnation()
		switch instance := r.instance.(type) {
		case Preparer:
			r.prepared = true
			running.Go(func() { r.unprepared = r.guard(ctx, instance.Prepare) })
		case interface{ hasNoInit() }:
		default:
			return
		}
	}
}

func (NoInit) hasNoInit() {}

// ensurePrepared returns the error of Prepare, and calls that if it has not run beside others.
func (r *Resource) ensurePrepared(ctx context.Context) error {
	if instance, prepares := r.instance.(Preparer); prepares && !r.prepared {
		return instance.Prepare(ctx)
	}
	err := r.unprepared
	r.prepared, r.unprepared = false, nil
	return err
}
