package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/replay"
)

// maxConcurrency bounds the goroutines of one iteration, whatever its manifest asks for.
const maxConcurrency = 1024

// crew runs the items of an iteration. They start in order, and each runs until it first waits before
// the next starts, as on Telo's event loop.
type crew struct {
	owner   *kernel.Resource
	places  chan struct{}
	running sync.WaitGroup
	failure atomic.Pointer[error]
	// parked counts the items at which a durable run waits. They keep their places, while the others go on.
	parked     atomic.Int64
	suspension atomic.Pointer[error]
}

func newCrew(owner *kernel.Resource, size int64) *crew {
	return &crew{owner: owner, places: make(chan struct{}, min(size, maxConcurrency))}
}

// admit waits for a free place, and reports whether another item should start.
func (c *crew) admit() bool {
	c.places <- struct{}{}
	return c.failure.Load() == nil && c.parked.Load() < int64(cap(c.places))
}

func (c *crew) start(ctx context.Context, work func(context.Context) error) {
	if cap(c.places) == 1 {
		c.do(ctx, work)
		return
	}
	// To wait for a goroutine could deadlock, since the items that hold them may be waiting for this one.
	done, admitted := c.owner.AdmitItem()
	if !admitted {
		c.do(ctx, work)
		return
	}
	yielded := make(chan struct{})
	yield := sync.OnceFunc(func() { close(yielded) })
	c.running.Go(func() {
		defer yield()
		defer done()
		c.do(kernel.BeforeWaiting(ctx, yield), work)
	})
	<-yielded
}

func (c *crew) do(ctx context.Context, work func(context.Context) error) {
	var err error
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("an item panicked: %v", panicked)
		}
		if err != nil && fault.CodeOf(err) == replay.Suspended && replay.From(ctx).Interrupted() {
			c.suspension.Store(&err)
			if c.parked.Add(1) < int64(cap(c.places)) {
				return
			}
		} else if err != nil {
			c.failure.CompareAndSwap(nil, &err)
		}
		<-c.places
	}()
	err = work(ctx)
}

// finish waits for the items in progress. It returns a suspension, the first failure, or else that of the source.
func (c *crew) finish(source error) error {
	c.running.Wait()
	if failure := cmp.Or(c.suspension.Load(), c.failure.Load()); failure != nil {
		return *failure
	}
	if errors.Is(source, io.EOF) {
		return nil
	}
	return source
}
