package kernel

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Resource is what a controller gets from the kernel: the configuration of one resource, and the means to
// record effects, log, reach the host and admit work.
//
// It is one incarnation of the declared resource. If its init fails it is discarded, and the next try gets
// a new Resource.
type Resource struct {
	app  *App
	node *node
	// Set while it is created, and fixed from then on.
	config        *value.Map
	scope         *expr.Scope
	input, output *contract
	instance      Instance
	// child is the container of an import or of a templated resource's body.
	child *container
	// retained counts the memory of the configuration and the snapshot. It is nil in a `with` scope, whose
	// resources count against their call.
	retained *retainedMemory
	// prepared is set between Prepare and Init, and prepareErr is what Prepare returned.
	prepared   bool
	prepareErr error

	effects *effects.Scope
	// detached counts the background tasks that a teardown waits for.
	detached effects.Counter
	// lifetime is cancelled, by end, when the incarnation has been unwound.
	lifetime context.Context //nolint:containedctx // It outlives every call, and ends with the resource.
	end      context.CancelCauseFunc

	// started is set by the first dispatch. Only then may the resource report a status.
	started atomic.Bool
	// snapshot and status are what expressions read. They are replaced whole, so readers take no lock.
	snapshot atomic.Pointer[value.Map]
	status   atomic.Pointer[value.Map]
}

func newResource(n *node) *Resource {
	r := &Resource{app: n.in.app, node: n, scope: n.in.scope, effects: effects.NewScope()}
	if !n.in.perCall {
		r.retained = &retainedMemory{stored: &r.app.stored}
	}
	r.lifetime, r.end = context.WithCancelCause(context.Background())
	return r
}

// Name returns the resource's name in its module.
func (r *Resource) Name() string { return r.node.name }

// Path returns the name, prefixed with the imports that lead to the resource, such as Billing.db.
func (r *Resource) Path() string { return r.node.path() }

// Declaration returns what the compiler knows of the resource.
func (r *Resource) Declaration() *program.Resource { return r.node.decl }

// Config returns the configuration, with its defaults filled and its startup expressions evaluated.
func (r *Resource) Config() *value.Map { return r.config }

// Scope returns the variables that the resource's expressions see. A controller extends it with its
// own, such as `inputs`.
func (r *Resource) Scope() *expr.Scope { return r.scope }

// Host returns the application's host, which must not be changed.
func (r *Resource) Host() *Host { return &r.app.host }

// Runtime returns the runtime, for a controller that compiles or runs other manifests.
func (r *Resource) Runtime() *Runtime { return r.app.runtime }

// Program returns the application's program.
func (r *Resource) Program() *program.Program { return r.app.program }

// Secrets returns what removes the application's secrets from text, and learns new ones.
func (r *Resource) Secrets() *Redactor { return r.app.secrets }

// File resolves a path that the configuration names, relative to the module that holds the resource.
// It reaches the files that came with the manifests; Host.Disk reaches those of the working folder.
func (r *Resource) File(path string) (manifest.Source, error) {
	if file, shipped := r.app.program.ShippedFile(path); shipped {
		return file, nil
	}
	n := r.node
	for n.in.block.Module.Builtin != nil && n.in.owner != nil {
		n = n.in.owner
	}
	return n.in.block.Module.Source.Sibling(path)
}

// Effect runs an action and records its inverse, which the kernel calls when the resource is rolled back or
// torn down. The reason names the effect in reports.
//
// The effect belongs to the creation, init or run that ctx came from, or else to the newest of them, and is
// undone if that fails. Once the resource is unwinding, Effect fails without running the action.
func (r *Resource) Effect(ctx context.Context, reason string, action effects.Action) (*effects.Effect, error) {
	effect, err := r.effects.Do(ctx, reason, action)
	if errors.Is(err, effects.ErrScopeClosed) {
		return nil, fault.New(fault.EffectScopeClosed, "%w", err)
	}
	return effect, err
}

// Open is Effect for something whose inverse is to close it.
func Open[T io.Closer](ctx context.Context, r *Resource, reason string, open func(context.Context) (T, error)) (T, error) {
	var opened T
	_, err := r.Effect(ctx, reason, func(ctx context.Context) (_ effects.Inverse, err error) {
		opened, err = open(ctx)
		return func(context.Context) error { return opened.Close() }, err
	})
	return opened, err
}

// Hold keeps the application alive until its inverse runs. It is an effects.Action, so the caller
// decides which frame owns it: r.Effect(ctx, "hold", r.Hold).
func (r *Resource) Hold(context.Context) (effects.Inverse, error) {
	release := r.app.holds.Take()
	if r.app.holds.Count() == 1 {
		r.app.events.emit("Kernel.Blocked", value.MapOf("count", 1.0))
	}
	return func(context.Context) error {
		release()
		if !r.app.Held() {
			r.app.events.emit("Kernel.Unblocked", value.MapOf("count", 0.0))
		}
		r.app.host.Changed()
		return nil
	}, nil
}

// Wake asks for another Init of a resource that is Waiting.
func (r *Resource) Wake() { r.app.host.Wake() }

// Schema prepares a schema that an author wrote in a field. It is never persisted.
func (r *Resource) Schema(document any) (*schema.Schema, *schema.Validator, error) {
	prepared, err := schema.New(program.ExpandShorthand(document), r.app.program.Resolve)
	if err != nil {
		return nil, nil, err
	}
	validator, err := r.app.host.Validators.InMemory(prepared)
	return prepared, validator, err
}

// Shared returns the one T that all resources of the application share, such as a module's connection pool.
// It calls create on first use. If two callers race, both may call it, and one result is dropped.
func Shared[T any](r *Resource, create func() *T) *T { return singleton(&r.app.shared, create) }
