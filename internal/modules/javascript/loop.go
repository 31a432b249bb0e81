package javascript

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/dop251/goja"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// loop is an application's event loop. It has no goroutine: whoever has work takes a turn.
type loop struct {
	host *kernel.Host
	// baton is full during a turn. A channel serves those who wait in order, and lets them give up.
	baton   chan struct{}
	waiting atomic.Int64
	// current is the call whose code runs.
	current  atomic.Pointer[call]
	watchdog watchdog
	timers   timers
	// engine is made by the first turn, so a script that is never called costs no interpreter.
	engine *engine
}

func newLoop(host *kernel.Host) *loop {
	l := &loop{host: host, baton: make(chan struct{}, 1)}
	l.watchdog.loop, l.watchdog.patience = l, patience
	l.timers.loop = l
	return l
}

// turn runs work for c, and then the promise jobs that follow from it. It does nothing if ctx ends
// first. Whatever goes wrong fails the call that it went wrong in.
func (l *loop) turn(ctx context.Context, c *call, work func(*engine)) {
	if !l.acquire(ctx) {
		return
	}
	defer func() { <-l.baton }()
	if l.engine == nil {
		l.engine = newEngine(l)
	}
	e := l.engine
	l.watchdog.begin(c)
	defer l.watchdog.end()
	l.run(func() { work(e) })
	for len(e.rejections) > 0 || len(e.jobs.due) > 0 {
		if job := e.jobs.next(); job != nil {
			l.run(job)
		} else {
			l.run(e.reportRejections)
		}
	}
}

func (l *loop) acquire(ctx context.Context) bool {
	if ctx.Err() != nil {
		return false
	}
	select {
	case l.baton <- struct{}{}:
		return true
	default:
	}
	l.waiting.Add(1)
	defer l.waiting.Add(-1)
	select {
	case l.baton <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (l *loop) run(work func()) {
	defer func() {
		if cause := recover(); cause != nil {
			l.current.Load().abort(fmt.Errorf("the script's interpreter failed: %v", cause))
		}
	}()
	err := l.engine.enter(work)
	if _, overflowed := errors.AsType[*goja.StackOverflowError](err); overflowed {
		l.current.Load().abort(fault.Limit("Maximum call stack size exceeded: a script's functions may nest %d deep", maxStackDepth))
	} else if _, threw := errors.AsType[*goja.Exception](err); threw {
		l.current.Load().fail(errors.New("the script threw a value that cannot be read"))
	}
	// Any other error is an interrupt, and the watchdog has failed its call.
}

// Grab, Resumed and Exited make loop a goja.AsyncContextTracker: code that awaits resumes in its own
// call, whichever call settled the promise.
func (l *loop) Grab() any { return l.current.Load() }

func (l *loop) Resumed(grabbed any) {
	if c, isCall := grabbed.(*call); isCall {
		l.watchdog.resume(c)
	}
}

func (*loop) Exited() {}
