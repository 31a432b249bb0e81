package kernel

import (
	"cmp"
	"context"
	"math"
	"sync"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// maxCallDepth bounds recursion, and with it the stack of a call.
const maxCallDepth = 256

// callContext is the context of one dispatch. It is a type of its own, and not a context.WithValue, so that
// a dispatch takes one allocation.
type callContext struct {
	context.Context //nolint:containedctx // It is a context, and saves an allocation on each call.
	app             *App
	// depth counts the dispatches above this one.
	depth  int
	locals *callLocals
}

// callLocals is the state of one call, which all dispatches within it share.
type callLocals struct {
	// perCall holds the values of PerCall, which are few.
	mu      sync.Mutex
	perCall []any
	// openScopes holds the scopes that stay open for streams. It points at own, except in the application's
	// targets, which share one so that a target can read an earlier one's stream.
	openScopes *openScopes
	ownScopes  openScopes
	// budget is nil if the host sets no limits.
	budget *expr.Budget
	// replayed is set if the call is a durable run.
	replayed bool
}

func (l *callLocals) release() {
	if l == nil {
		return
	}
	l.ownScopes.end()
	if l.budget != nil {
		l.budget.Release()
	}
}

type callKey struct{}

func (c *callContext) Value(key any) any {
	if key == (callKey{}) {
		return c
	}
	return c.Context.Value(key)
}

// callOf returns the innermost dispatch that ctx belongs to, or nil.
func callOf(ctx context.Context) *callContext {
	call, _ := ctx.Value(callKey{}).(*callContext)
	return call
}

// PerCall returns the one T of the init, target, request or detached task that ctx belongs to, making
// it on first use. Concurrent items of an iteration share it. It returns nil outside a call.
func PerCall[T any](ctx context.Context) *T {
	call := callOf(ctx)
	if call == nil || call.locals == nil {
		return nil
	}
	locals := call.locals
	locals.mu.Lock()
	defer locals.mu.Unlock()
	for _, held := range locals.perCall {
		if found, is := held.(*T); is {
			return found
		}
	}
	made := new(T)
	locals.perCall = append(locals.perCall, made)
	return made
}

// singleton returns the *T in a map that is keyed by type, and stores the result of create if there is none.
func singleton[T any](byType *sync.Map, create func() *T) *T {
	key := (*T)(nil)
	stored, found := byType.Load(key)
	if !found {
		stored, _ = byType.LoadOrStore(key, create())
	}
	typed, _ := stored.(*T)
	return typed
}

// budgeted begins a call: it returns a context with a new budget, and the function that ends the call. If
// ctx already belongs to a call of this application, that call goes on, so nested work cannot earn itself
// more budget.
func (a *App) budgeted(ctx context.Context) (_ context.Context, release func()) {
	ctx, locals := a.beginCall(ctx)
	return ctx, locals.release
}

// beginCall is budgeted without the closure. It returns no locals for a call that goes on.
func (a *App) beginCall(ctx context.Context) (context.Context, *callLocals) {
	outer := callOf(ctx)
	if outer != nil && outer.app == a {
		return ctx, nil
	}
	// One allocation holds both, because this runs for every request.
	both := new(struct {
		call   callContext
		locals callLocals
	})
	both.call = callContext{Context: ctx, app: a, locals: &both.locals}
	both.locals.openScopes = &both.locals.ownScopes
	call := &both.call
	if outer != nil {
		call.depth = outer.depth + 1
	}
	limits := a.host.Limits
	if limits.CallWork == 0 && limits.CallBytes == 0 && limits.BytesInFlight == 0 {
		return call, call.locals
	}
	call.locals.budget = expr.NewBudget(cmp.Or(limits.CallWork, math.MaxInt64), limits.CallBytes).Within(&a.memory).On(a.processors)
	call.Context = expr.WithBudget(ctx, call.locals.budget)
	return call, call.locals
}

// Context returns a context that lasts as long as the resource, and carries nothing of any call.
func (r *Resource) Context() context.Context { return r.lifetime }

// Begin admits work that arrives from outside, such as a request or a tick, and makes it a call with its
// own budget. The caller calls done when the work is over. If the application already has as many calls in
// flight as its host allows, Begin fails with ERR_LIMIT_EXCEEDED.
//
// ctx must derive from [Resource.Context]. The context of Init or Run belongs to that call, whose budget
// the work would share.
func (r *Resource) Begin(ctx context.Context) (_ context.Context, done func(), _ error) {
	a := r.app
	if limit := a.host.Limits.CallsInFlight; a.inFlight.Add(1) > int64(limit) && limit > 0 {
		a.inFlight.Add(-1)
		return nil, nil, fault.Limit("an application may have %d calls in flight", limit)
	}
	ctx, locals := a.beginCall(ctx)
	return ctx, func() {
		locals.release()
		a.inFlight.Add(-1)
	}, nil
}

// AdmitItem asks whether an item of an iteration may run on a goroutine of its own. If not, the caller runs
// the item itself, so nested iterations cannot deadlock on the limit. If so, it calls done when the item is
// over.
func (r *Resource) AdmitItem() (done func(), admitted bool) {
	a := r.app
	if limit := a.host.Limits.ItemsInFlight; a.items.Add(1) > int64(limit) && limit > 0 {
		a.items.Add(-1)
		return nil, false
	}
	return func() { a.items.Add(-1) }, true
}

// BeforeWaiting returns a context that calls notice whenever its work is about to block. It relies on the
// fact that blocking code asks its context for Done first. A concurrent iteration uses it to start the next
// item only when the current one waits.
func BeforeWaiting(ctx context.Context, notice func()) context.Context {
	return &watchedContext{Context: ctx, notice: notice}
}

type watchedContext struct {
	context.Context //nolint:containedctx // It is a context.
	notice          func()
}

func (w *watchedContext) Done() <-chan struct{} {
	w.notice()
	return w.Context.Done()
}

// Reserve counts bytes that the resource keeps in memory between calls, as a cache does, against the
// application's limit. Negative bytes give memory back. If the limit would be passed, it fails and counts
// nothing.
func (r *Resource) Reserve(bytes int64) error { return r.app.stored.Reserve(bytes) }

// CallMemory returns the memory of the application's calls together. It is for what is held for a
// call before it begins or after it ends, such as a body that a client has yet to read.
func (r *Resource) CallMemory() *expr.Memory { return &r.app.memory }

// Room returns how many more bytes Reserve would grant now.
func (r *Resource) Room() int64 { return r.app.stored.Room() }

// cancellation returns the error for a context that is done.
func cancellation(ctx context.Context) error {
	return fault.Throw(fault.Cancelled, "cancelled: %v", context.Cause(ctx))
}
