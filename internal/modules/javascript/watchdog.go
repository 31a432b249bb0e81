package javascript

import (
	"sync"
	"time"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	// checkEvery is how often a long turn is checked. A shorter one is never interrupted, so a cancelled
	// call does not leave globalThis half updated.
	checkEvery = 50 * time.Millisecond
	// patience is how long one turn may last while others wait for theirs.
	patience = 5 * time.Second
	// workUnit is the running time that counts as one unit of a call's budget: goja counts no steps.
	workUnit = 100 * time.Nanosecond
)

// watchdog charges turns to their calls, and interrupts the one that must not go on. It measures the
// machine's time, not the host's clock.
type watchdog struct {
	loop     *loop
	patience time.Duration

	mu    sync.Mutex
	timer *time.Timer
	// began is zero between turns.
	began, charged time.Time
}

func (w *watchdog) begin(c *call) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.loop.current.Store(c)
	w.began = time.Now()
	w.charged = w.began
	if w.timer == nil {
		w.timer = time.AfterFunc(checkEvery, w.check)
	} else {
		w.timer.Reset(checkEvery)
	}
}

// resume hands the turn to the call of a promise job, so that an interrupt reaches only its own call.
func (w *watchdog) resume(c *call) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if previous := w.loop.current.Swap(c); previous != c {
		w.settle(previous)
	}
	if c.interrupted {
		w.loop.engine.vm.Interrupt(nil)
	}
}

func (w *watchdog) end() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer.Stop()
	w.began = time.Time{}
	w.settle(w.loop.current.Swap(nil))
}

// settle closes the account of a call that has stopped running.
func (w *watchdog) settle(c *call) {
	w.loop.engine.vm.ClearInterrupt()
	if err := w.charge(c); err != nil {
		c.abort(err)
	}
}

func (w *watchdog) check() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.began.IsZero() {
		return
	}
	c := w.loop.current.Load()
	if err := w.objection(c); err != nil {
		c.abort(err)
		c.interrupted = true
		w.loop.engine.vm.Interrupt(nil)
		w.began = time.Now()
	}
	w.timer.Reset(checkEvery)
}

func (w *watchdog) objection(c *call) error {
	if err := c.stopped(); err != nil {
		return err
	}
	if w.loop.waiting.Load() > 0 && time.Since(w.began) > w.patience {
		return fault.Limit("a script may run for %s without a pause while other scripts wait", w.patience)
	}
	return w.charge(c)
}

func (w *watchdog) charge(c *call) error {
	since := w.charged
	w.charged = time.Now()
	return expr.Spend(c.ctx, int64(w.charged.Sub(since)/workUnit), 0)
}
