package javascript

import (
	"context"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/dop251/goja"
)

// timers fires an application's timers in the order of their deadlines, on one goroutine that exists
// only while some are set.
type timers struct {
	loop *loop

	mu    sync.Mutex
	queue []*timer
	// wake ends the goroutine's sleep.
	wake context.CancelFunc
	// exited is nil while there is no goroutine.
	exited chan struct{}
	// firing is the timer that has left the queue for its turn.
	firing *timer
}

type timer struct {
	due      time.Time
	call     *call
	callback goja.Value
}

// schedule is the host function behind setTimeout. It returns the function that clears the timer.
func (e *engine) schedule(milliseconds float64, callback goja.Value) func() {
	due := e.loop.host.Clock.Now().Add(time.Duration(milliseconds * float64(time.Millisecond)))
	set := &timer{due: due, call: e.loop.current.Load(), callback: callback}
	e.loop.timers.add(set)
	return func() { e.loop.timers.remove(set) }
}

func (t *timers) add(set *timer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if set.call.stopped() != nil {
		return
	}
	at := sort.Search(len(t.queue), func(i int) bool { return t.queue[i].due.After(set.due) })
	t.queue = slices.Insert(t.queue, at, set)
	if t.exited == nil {
		t.exited, t.wake = make(chan struct{}), func() {}
		go t.serve()
	} else if at == 0 {
		t.wake()
	}
}

func (t *timers) remove(set *timer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	at := slices.Index(t.queue, set)
	if at >= 0 {
		t.queue = slices.Delete(t.queue, at, at+1)
	}
	if at == 0 {
		t.wake()
	}
}

// drop removes a script's timers. The channel closes once the goroutine has exited, or at once if other
// scripts still need it.
func (t *timers) drop(s *script) <-chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.queue = slices.DeleteFunc(t.queue, func(set *timer) bool { return set.call.script == s })
	if t.exited == nil || len(t.queue) > 0 || (t.firing != nil && t.firing.call.script != s) {
		needed := make(chan struct{})
		close(needed)
		return needed
	}
	t.wake()
	return t.exited
}

func (t *timers) serve() {
	for step := t.next(); step != nil; step = t.next() {
		step()
	}
}

// next returns what the goroutine does next: fire a timer, sleep, or nothing.
func (t *timers) next() func() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.firing = nil
	if len(t.queue) == 0 {
		close(t.exited)
		t.exited = nil
		return nil
	}
	first, clock := t.queue[0], t.loop.host.Clock
	if remaining := first.due.Sub(clock.Now()); remaining > 0 {
		sleep, wake := context.WithCancel(context.Background())
		t.wake = wake
		return func() {
			defer wake()
			_ = clock.Sleep(sleep, remaining) // Woken or not, the queue is looked at again.
		}
	}
	t.firing, t.queue[0], t.queue = first, nil, t.queue[1:]
	return func() {
		t.loop.turn(first.call.script.lifetime, first.call, func(e *engine) { e.apply(first.callback) })
	}
}
