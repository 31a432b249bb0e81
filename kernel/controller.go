package kernel

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Controller creates the instance of a resource. It is called once the resource's configuration is valid
// and all that it refers to is initialized. After a failed init it is called again, with a new Resource.
//
// An instance has no teardown method. Whatever it opens, it records with [Resource.Effect]. It offers more
// than Init by implementing [Invocable], [Runnable], [Provider] or [Snapshotter], whose methods may be
// called in parallel.
type Controller func(ctx context.Context, r *Resource) (Instance, error)

// Instance is a created resource.
type Instance interface {
	// Init makes the instance usable. If it returns a deferral, such as the error of Wait, the effects of
	// this Init are undone, and it is called again on the same instance. After any other error all effects
	// are undone, and the instance is discarded.
	Init(ctx context.Context) error
}

// Invocable is an instance that can be called.
type Invocable interface {
	// Invoke gets inputs that meet its contract, and must not change them.
	Invoke(ctx context.Context, inputs *value.Map) (any, error)
}

// Runnable is an instance that can be a target. A job returns from Run when it is done. A service returns
// as soon as it serves, having recorded its listener and a [Resource.Hold] as effects. It then admits each
// piece of work with [Resource.Begin].
type Runnable interface {
	Run(ctx context.Context) error
}

// Provider is an instance that yields a value on demand.
type Provider interface {
	Provide(ctx context.Context) (any, error)
}

// Snapshotter is an instance that expressions can read, as resources.<name>.
type Snapshotter interface {
	// Snapshot is called after each init and run, and by Resource.Publish.
	Snapshot() (*value.Map, error)
}

// NoInit is embedded in an instance that is usable as soon as it is created.
type NoInit struct{}

// Init does nothing.
func (NoInit) Init(context.Context) error { return nil }

// Configured returns a controller that decodes the configuration into a C, by value.Decode. Besides
// plain data, its fields may be *Ref, Template, Steps, *Scoped and *program.Type.
func Configured[C any](create func(ctx context.Context, r *Resource, config C) (Instance, error)) Controller {
	return func(ctx context.Context, r *Resource) (Instance, error) {
		var config C
		if err := value.Decode(r.Config(), &config); err != nil {
			return nil, fault.New(fault.ConfigInvalid, "%w", err)
		}
		return create(ctx, r, config)
	}
}

// Func is an invocable instance made of one function, whose inputs are decoded into an In.
type Func[In any] func(ctx context.Context, inputs In) (any, error)

// Init does nothing.
func (Func[In]) Init(context.Context) error { return nil }

// Invoke decodes the inputs and calls the function.
func (f Func[In]) Invoke(ctx context.Context, inputs *value.Map) (any, error) {
	var decoded In
	if err := value.Decode(inputs, &decoded); err != nil {
		return nil, fault.Throw(fault.InputInvalid, "invalid inputs: %w", err)
	}
	return f(ctx, decoded)
}

// Stateless returns the controller of a kind that has no configuration and is one function.
func Stateless[In any](invoke func(ctx context.Context, r *Resource, inputs In) (any, error)) Controller {
	return func(_ context.Context, r *Resource) (Instance, error) {
		return Func[In](func(ctx context.Context, inputs In) (any, error) { return invoke(ctx, r, inputs) }), nil
	}
}

// controllerOf finds the nearest controller in a kind's ancestry.
func (rt *Runtime) controllerOf(r *Resource) (Controller, error) {
	declared := r.node.decl
	switch {
	case declared.Import != nil:
		return newImport, nil
	case declared.Declares != nil:
		return newInert, nil
	case declared.Kind.NeedType != nil:
		return newFulfilment, nil
	case declared.Kind.Body != nil:
		return newBody, nil
	}
	if problem := declared.Unimplemented(); problem != nil {
		return nil, problem
	}
	for kind := declared.Kind; kind != nil; kind = kind.Parent {
		if controller, found := rt.controllers[kind.Module.Builtin][kind.Name]; found {
			return controller, nil
		}
	}
	if declared.Kind.Module.Builtin == nil {
		return newInert, nil
	}
	return nil, fault.New(fault.ControllerNotFound, "%s has no controller", declared.Kind.QualifiedName())
}

// newInert serves what does nothing: a type, or a kind that only describes fields for others to read.
func newInert(context.Context, *Resource) (Instance, error) { return NoInit{}, nil }
