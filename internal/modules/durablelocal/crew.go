package durablelocal

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/tracing"
)

var errShutdown = errors.New("the application is shutting down")

// crew is the work on one workflow's runs in this process. It keeps the application alive while there is any.
type crew struct {
	r *kernel.Resource
	// stopping is closed when the runs should be handed over.
	stopping chan struct{}
	busy     sync.WaitGroup

	mu     sync.Mutex
	places map[*place]bool
	// started counts the places in use, and release ends the hold that they share.
	started int
	release effects.Inverse
}

func newCrew(r *kernel.Resource) *crew {
	return &crew{r: r, stopping: make(chan struct{}), places: map[*place]bool{}}
}

// place is the room for one try: a call in flight, with its budget.
type place struct {
	crew      *crew
	ctx       context.Context //nolint:containedctx // It is that of the try, which starts later.
	interrupt context.CancelCauseFunc
	done      func()
	used      bool
}

// reserve comes before a claim, so that no run is claimed for which there is no room. The try stays in the
// trace of caller, and inherits nothing else.
func (c *crew) reserve(caller context.Context) (*place, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isStopping() {
		return nil, errShutdown
	}
	ctx, done, err := c.r.Begin(tracing.With(c.r.Context(), tracing.From(caller)))
	if err != nil {
		return nil, err
	}
	p := &place{crew: c, done: done}
	p.ctx, p.interrupt = context.WithCancelCause(ctx)
	c.places[p] = true
	c.busy.Add(1)
	return p, nil
}

func (p *place) start(work func(context.Context)) {
	c := p.crew
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.started == 0 {
		c.release, _ = c.r.Hold(p.ctx) // It never fails.
	}
	c.started++
	p.used = true
	go func() {
		defer p.leave()
		work(p.ctx)
	}()
}

// leaveUnused gives a place back unless it was started. The place may be nil.
func (p *place) leaveUnused() {
	if p != nil && !p.used {
		p.leave()
	}
}

func (p *place) leave() {
	c := p.crew
	defer c.busy.Done()
	p.interrupt(nil)
	p.done()
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.places, p)
	if !p.used {
		return
	}
	c.started--
	if c.started == 0 {
		_ = c.release(p.ctx) // It never fails.
	}
}

func (c *crew) isStopping() bool {
	select {
	case <-c.stopping:
		return true
	default:
		return false
	}
}

// stop hands all runs over. A step has half of the grace period to end, and is then cut off.
func (c *crew) stop() {
	c.mu.Lock()
	close(c.stopping)
	c.mu.Unlock()
	over := make(chan struct{})
	go func() {
		defer close(over)
		c.busy.Wait()
	}()
	ended := func() bool {
		select {
		case <-over:
			return true
		case <-time.After(c.r.Host().Limits.Grace / 2):
			return false
		}
	}
	if ended() {
		return
	}
	c.mu.Lock()
	for p := range c.places {
		p.interrupt(errShutdown)
	}
	c.mu.Unlock()
	if !ended() {
		c.r.Logger().Warn("Abandoned runs whose steps did not stop in time; they go on when their leases lapse")
	}
}
