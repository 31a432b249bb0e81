package controllers

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Whatever fails is tried again after a delay that doubles from the first to the last.
const (
	firstDelay = 250 * time.Millisecond
	lastDelay  = 30 * time.Second
)

// tasks owns every goroutine that works beside the reconciler.
type tasks struct {
	ctx     context.Context //nolint:containedctx // Tasks outlive the passes that start them.
	cancel  context.CancelFunc
	mu      sync.Mutex
	running sync.WaitGroup
}

// stop cancels all tasks and waits for them. None starts afterwards.
func (t *tasks) stop() {
	t.mu.Lock()
	t.cancel()
	t.mu.Unlock()
	t.running.Wait()
}

// task is one goroutine of an application.
type task struct {
	cancel context.CancelFunc
	done   chan struct{}
	// poked cuts a pause short.
	poked chan struct{}
}

// start runs work as the task t, and wakes the reconciler when it has ended.
func (a *application) start(t *task, work func(context.Context)) {
	all := &a.r.tasks
	ctx, cancel := context.WithCancel(log.IntoContext(all.ctx, a.log))
	*t = task{cancel: cancel, done: make(chan struct{}), poked: make(chan struct{}, 1)}
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.ctx.Err() != nil {
		return
	}
	all.running.Go(func() {
		defer a.wake()
		defer close(t.done)
		defer cancel()
		work(ctx)
	})
}

func (t *task) ended() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

func (t *task) poke() {
	select {
	case t.poked <- struct{}{}:
	default:
	}
}

// pause waits for the next delay or a poke, and reports whether to go on.
func (t *task) pause(ctx context.Context, delays *backoff) bool {
	select {
	case <-time.After(delays.next()):
	case <-t.poked:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// backoff is ready to use when it is zero.
type backoff struct {
	delay time.Duration
	// until is when the last delay ends.
	until time.Time
}

// next returns the next delay, which is the first again after a long quiet.
func (b *backoff) next() time.Duration {
	const jitter, quiet = 0.1, 4 * lastDelay
	if b.delay = min(2*b.delay, lastDelay); time.Since(b.until) > quiet {
		b.delay = firstDelay
	}
	delay := wait.Jitter(b.delay, jitter)
	b.until = time.Now().Add(delay)
	return delay
}
