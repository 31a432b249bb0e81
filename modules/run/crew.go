package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
)

// maxConcurrency bounds the goroutines of one iteration, whatever its manifest asks for.
const maxConcurrency = 1024

// crew runs the items of an iteration. They start in order, and each runs until it first waits before
// the next starts, as on Telo's event loop.
type crew struct {
	places  chan struct{}
	running sync.WaitGroup
	failure atomic.Pointer[error]
}

func newCrew(size int64) *crew {
	return &crew{places: make(chan struct{}, min(size, maxConcurrency))}
}

// admit waits for a free place, and reports whether another item should start.
func (c *crew) admit() bool {
	c.places <- struct{}{}
	return c.failure.Load() == nil
}

func (c *crew) start(ctx context.Context, work func(context.Context) error) {
	if cap(c.places) == 1 {
		c.do(ctx, work)
		return
	}
	yielded := make(chan struct{})
	item := &yielding{Context: ctx, yield: sync.OnceFunc(func() { close(yielded) })}
	c.running.Go(func() {
		defer item.yield()
		c.do(item, work)
	})
	<-yielded
}

func (c *crew) do(ctx context.Context, work func(context.Context) error) {
	var err error
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("an item panicked: %v", panicked)
		}
		if err != nil {
			c.failure.CompareAndSwap(nil, &err)
		}
		<-c.places
	}()
	err = work(ctx)
}

// finish waits for the items in progress. It returns the first failure, or else that of the source.
func (c *crew) finish(source error) error {
	c.running.Wait()
	if failure := c.failure.Load(); failure != nil {
		return *failure
	}
	if errors.Is(source, io.EOF) {
		return nil
	}
	return source
}

// yielding notices an item's first wait: whatever blocks asks its context for Done first.
type yielding struct {
	context.Context //nolint:containedctx // It is a context.
	yield           func()
}

func (y *yielding) Done() <-chan struct{} {
	y.yield()
	return y.Context.Done()
}
