package kernel

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Event tells of a step in an application's life, such as `Kernel.Started`, or of the end of a call,
// such as `<name>.Invoked`. It holds no secrets.
type Event struct {
	Name    string
	Payload *value.Map
}

// eventBus passes events to listeners. The list of those is copied on each change, so that a dispatch pays
// only one atomic load while nobody listens.
type eventBus struct {
	secrets *Redactor

	mu        sync.Mutex
	listeners atomic.Pointer[[]*func(Event)]
}

func (b *eventBus) current() []*func(Event) {
	if listeners := b.listeners.Load(); listeners != nil {
		return *listeners
	}
	return nil
}

// hasListeners reports whether anybody listens. Callers ask before they build a payload.
func (b *eventBus) hasListeners() bool { return len(b.current()) > 0 }

func (b *eventBus) emit(name string, payload *value.Map) {
	if !b.hasListeners() {
		return
	}
	payload, _ = b.secrets.Value(payload).(*value.Map)
	for _, listener := range b.current() {
		(*listener)(Event{Name: name, Payload: payload})
	}
}

func (b *eventBus) edit(change func([]*func(Event)) []*func(Event)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	edited := change(slices.Clone(b.current()))
	b.listeners.Store(&edited)
}

// Subscribe calls listener with every event from now on. It is called on the goroutine that emits,
// so it must be quick and safe for concurrent use.
func (a *App) Subscribe(listener func(Event)) (unsubscribe func()) {
	a.events.edit(func(all []*func(Event)) []*func(Event) { return append(all, &listener) })
	return func() {
		a.events.edit(func(all []*func(Event)) []*func(Event) {
			return slices.DeleteFunc(all, func(other *func(Event)) bool { return other == &listener })
		})
	}
}

// Subscribe is App.Subscribe.
func (r *Resource) Subscribe(listener func(Event)) (unsubscribe func()) {
	return r.app.Subscribe(listener)
}

// Emit sends the event `<resource name>.<name>`.
func (r *Resource) Emit(name string, payload *value.Map) {
	if r.app.events.hasListeners() {
		r.app.events.emit(r.node.eventName()+"."+name, payload)
	}
}

// Announce sends an event under exactly this name.
func (r *Resource) Announce(name string, payload *value.Map) { r.app.events.emit(name, payload) }
