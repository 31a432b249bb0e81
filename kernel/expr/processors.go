package expr

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// A call is busy once it has done busyWork. From then on it queues after each sliceWork.
	busyWork  = 256 << 10
	sliceWork = 16 << 10
	// sliceTime is ample for sliceWork.
	sliceTime = 2 * time.Millisecond
)

// Processors bounds how many of an application's busy calls compute at once, so that one application cannot
// take all the cores of a runner.
//
// Go cannot pin goroutines to a subset of its processors, so busy calls take turns at the points where they
// spend their budget. A call holds a place for one slice of work, and then goes to the back of the queue.
// It may also block on something while it holds a place, which cannot be seen from here, so a place expires
// after a moment. That is why queueing cannot deadlock, whatever locks the callers hold.
//
// A call that is not busy yet runs freely, unless busy ones are waiting. Thousands of calls that start
// together would otherwise fill every core for seconds before they had all become busy. Such a call then
// takes turns too, but it passes all of the busy ones except the first.
type Processors struct {
	places chan struct{}
	// front holds the one busy call that competes for a place. waiting counts it and those behind it.
	front   chan struct{}
	waiting atomic.Int64
}

// NewProcessors returns so many places.
func NewProcessors(count int) *Processors {
	return &Processors{places: make(chan struct{}, count), front: make(chan struct{}, 1)}
}

// take waits for a place. It does not watch a context, whose Done would tell an iteration to start
// more items; the wait is short, because places lapse.
func (p *Processors) take(isBusy bool) (leave func()) {
	if isBusy {
		p.waiting.Add(1)
		defer p.waiting.Add(-1)
		p.front <- struct{}{}
		defer func() { <-p.front }()
	}
	p.places <- struct{}{}
	free := sync.OnceFunc(func() { <-p.places })
	lapse := time.AfterFunc(sliceTime, free)
	return func() {
		lapse.Stop()
		free()
	}
}

// On makes the call take turns on processors once it is busy.
func (b *Budget) On(processors *Processors) *Budget {
	b.processors = processors
	return b
}

// Queue waits for the call's turn on a processor, as a busy call does.
func (b *Budget) Queue(ctx context.Context) { b.endSlice(ctx, true) }

// endSlice gives up the call's place, and waits for the next if the call needs one.
func (b *Budget) endSlice(ctx context.Context, isBusy bool) {
	if b.processors == nil {
		return
	}
	b.Yield()
	if !isBusy && b.processors.waiting.Load() == 0 {
		return
	}
	leave := b.processors.take(isBusy)
	if ctx.Err() != nil {
		leave()
		return
	}
	// Another of the call's goroutines may have got a place meanwhile.
	if leaveOther := b.place.Swap(&leave); leaveOther != nil {
		(*leaveOther)()
	}
}

// Yield gives up the call's place on a processor, if it has one.
func (b *Budget) Yield() {
	if leave := b.place.Swap(nil); leave != nil {
		(*leave)()
	}
}
