package host

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/internal/runner"
)

var errPermitRanOut = errors.New("its runner has lost the manager for too long, and has stopped the work that was under way")

// permits times the work that changes the world for good: an action's `do` and `undo`, and a job.
//
// The manager writes each such work into the ledger before it starts. If the manager then loses the
// runner, it cannot know whether the work goes on, so both sides go by the clock. The runner stops the
// work when it has had no renewal for the length of a permit, and the manager waits that long, and a
// margin, before it has the work repeated or undone.
type permits struct {
	started time.Time

	mu sync.Mutex
	// until is an uptime.
	until time.Duration
	// running has the work that is under way, with the time at which it was told to stop, if it was.
	running map[*work]time.Time
	// busy is signalled when there is such work.
	busy chan struct{}
}

func newPermits() *permits {
	return &permits{started: time.Now(), running: map[*work]time.Time{}, busy: make(chan struct{}, 1)}
}

func (p *permits) uptime() time.Duration { return time.Since(p.started) }

// renew comes too late for work whose permit has run out, even if that has not been noticed yet.
func (p *permits) renew(until time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.expire()
	p.until = until
}

// expire stops the work that has no permit, and returns how long the first of it has gone on since.
func (p *permits) expire() (overrun time.Duration) {
	for w, stoppedAt := range p.running {
		if !stoppedAt.IsZero() {
			overrun = max(overrun, time.Since(stoppedAt))
		} else if p.uptime() > p.until {
			p.running[w] = time.Now()
			w.cancel(errPermitRanOut)
		}
	}
	return overrun
}

// enforce runs until ctx is done.
func (p *permits) enforce(ctx context.Context, exit func(reason string)) {
	const every, slack = 100 * time.Millisecond, 3 * time.Second
	for {
		p.mu.Lock()
		overrun, idle := p.expire(), len(p.running) == 0
		p.mu.Unlock()
		if overrun > runner.PermitMargin-slack {
			exit("work whose permit has run out does not stop")
		}
		var tick <-chan time.Time
		if !idle {
			tick = time.After(every)
		}
		select {
		case <-ctx.Done():
			return
		case <-p.busy:
		case <-tick:
		}
	}
}

// work is one `do`, `undo` or job. It is listed in reports from before it asks for a permit until
// after its result is recorded, and is timed while it runs.
type work struct {
	app    *application
	id     string
	cancel context.CancelCauseFunc
}

// beginWork takes the application's lock.
func (a *application) beginWork(cancel context.CancelCauseFunc) *work {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.listWork(rand.Text(), cancel)
}

func (a *application) listWork(id string, cancel context.CancelCauseFunc) *work {
	w := &work{app: a, id: id, cancel: cancel}
	a.works[id] = w
	a.changed()
	return w
}

// start fails if the permit has run out while the manager's word was under way.
func (w *work) start() error {
	p := w.app.host.permits
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.uptime() > p.until {
		w.cancel(errPermitRanOut)
		return errPermitRanOut
	}
	p.running[w] = time.Time{}
	select {
	case p.busy <- struct{}{}:
	default:
	}
	return nil
}

// finish is for work that has only its result left to record, which needs no permit.
func (w *work) finish() {
	p := w.app.host.permits
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.running, w)
}

// end takes the application's lock.
func (w *work) end() {
	w.finish()
	w.app.mu.Lock()
	defer w.app.mu.Unlock()
	delete(w.app.works, w.id)
	w.app.changed()
}
