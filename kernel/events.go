package kernel

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Event tells of a step in an application's life, such as `Kernel.Started`, or of the end of a call,
// such as `<name>.Invoked`.
type Event struct {
	Name    string
	Payload *value.Map
}

// eventBus costs a call one atomic load while nobody listens.
type eventBus struct {
	mu        sync.Mutex
	listeners atomic.Pointer[[]*func(Event)]
}

func (b *eventBus) current() []*func(Event) {
	if listeners := b.listeners.Load(); listeners != nil {
		return *listeners
	}
	return nil
}

func (b *eventBus) heard() bool { return len(b.current()) > 0 }

func (b *eventBus) emit(name string, payload *value.Map) {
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
	if r.app.events.heard() {
		r.app.events.emit(r.Name()+"."+name, payload)
	}
}

func (r *Resource) emitInvoke(inputs *value.Map, result any, err error) {
	detail := value.MapOf("inputs", inputs)
	if err == nil {
		r.emitEnd("Invoked", "invoke", "ok", detail.With("outputs", result))
		return
	}
	switch failure := r.app.secrets.Error(err); {
	case failure.Code == fault.Cancelled:
		r.emitEnd("InvokeCancelled", "invoke", "cancelled", detail.With("reason", failure.Message))
	case failure.Thrown:
		r.emitEnd("InvokeRejected", "invoke", "rejected", detail.Merge(value.MapOf("code", failure.Code, "message", failure.Message, "data", failure.Data)))
	default:
		r.emitEnd("InvokeFailed", "invoke", "failed", detail.Merge(value.MapOf("name", "Error", "message", failure.Message)))
	}
}

func (r *Resource) emitRun(err error, refusals []effects.Refusal) {
	detail := value.NewMap(3)
	if err == nil {
		r.emitEnd("Run", "run", "ok", detail)
		return
	}
	if len(refusals) > 0 {
		failures := make([]any, len(refusals))
		for i, refusal := range refusals {
			failures[i] = value.MapOf("reason", refusal.Reason, "message", r.app.secrets.Text(refusal.Err.Error()))
		}
		detail.Set("recoveryFailures", failures)
	}
	if failure := r.app.secrets.Error(err); failure.Code == fault.Cancelled {
		r.emitEnd("RunCancelled", "run", "cancelled", detail.With("reason", failure.Message))
	} else {
		r.emitEnd("RunFailed", "run", "failed", detail.Merge(value.MapOf("name", "Error", "message", failure.Message)))
	}
}

func (r *Resource) emitEnd(name, capability, outcome string, detail *value.Map) {
	if body := r.node.in.block.Definition; body != nil && r.node.decl.Node == body.Node.Get("base") || r.node.decl.Forwards {
		return // The inheriting resource reports the call.
	}
	kind := r.node.decl.KindName
	ref := value.MapOf("kind", kind, "name", r.Name(), "id", kind+"."+r.Name())
	r.Emit(name, value.MapOf("capability", capability, "phase", "end", "outcome", outcome, "ref", ref).Merge(detail))
}
