package kernel

import (
	"context"
	"fmt"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Ref is a reference to another resource in a configuration, written as `!ref` or as an inline resource. A
// controller gets one by decoding its configuration, and calls the target through it.
//
// The target is initialized before the controller is called. The exception is a reference in steps, which
// may form a cycle, and so is resolved when the step runs.
type Ref struct {
	decl *program.Ref
	// from is the container from which the target is looked up.
	from *container
}

// Named returns a reference to a resource that the configuration names in plain data, and whether
// there is one.
func (r *Resource) Named(name string) (*Ref, bool) {
	target := r.node.in.block.Lookup(name)
	return &Ref{decl: &program.Ref{Name: name, Target: target, At: r.node.decl.At}, from: r.node.in}, target != nil
}

// Name returns the reference as written.
func (ref *Ref) Name() string { return ref.decl.Name }

// Declaration returns what the compiler knows of the target, or of the resource that a library has
// borrowed under the target's name.
func (ref *Ref) Declaration() *program.Resource {
	if target := ref.decl.Target; target != nil && target.Given != nil {
		if lent, err := ref.Resource(); err == nil {
			return lent.node.decl
		}
	}
	return ref.decl.Target
}

// In returns the reference as it is seen from scope, which may be that of an open `with`. A resource
// declared in `with` exists once for each call, so a reference to it resolves only this way. Any other
// reference is returned unchanged.
func (ref *Ref) In(scope *expr.Scope) *Ref {
	if ref.from.find(ref.decl.Nearest()) != nil {
		return ref
	}
	return &Ref{decl: ref.decl, from: containerOf(scope)}
}

// Resource returns the target, or a deferral if it is not initialized.
func (ref *Ref) Resource() (*Resource, error) {
	n, err := ref.node()
	if err != nil {
		return nil, err
	}
	return n.resource()
}

// node returns the target's node. It returns a deferral if an import on the way is not initialized.
func (ref *Ref) node() (*node, error) {
	home, err := ref.from.followImports(ref.decl.Via)
	if err != nil {
		return nil, err
	}
	if n := home.find(ref.decl.Target); n != nil {
		return n, nil
	}
	return nil, fault.New(fault.ResourceNotFound, "'%s' exists only while its scope is open", ref.Name())
}

// Invoke calls the target under its contract. A target that can only be run is run, and gives nil.
func (ref *Ref) Invoke(ctx context.Context, inputs *value.Map) (any, error) {
	r, err := ref.Resource()
	if err != nil {
		return nil, err
	}
	if inputs == nil {
		inputs = value.NewMap(0)
	}
	result, err := r.invoke(ctx, inputs)
	if r.app.events.hasListeners() {
		r.emitInvoke(ref, inputs, result, err)
	}
	return result, err
}

// Run runs the target.
func (ref *Ref) Run(ctx context.Context) error {
	r, err := ref.Resource()
	if err != nil {
		return err
	}
	return r.run(ctx, ref)
}

// Provide asks the target for its value, under its contract.
func (ref *Ref) Provide(ctx context.Context) (any, error) {
	r, err := ref.Resource()
	if err != nil {
		return nil, err
	}
	return r.provide(ctx)
}

// As returns the target's instance as a T. It is how modules work together beyond invoke, run and provide:
// a query gets at its connection this way. If the target is a templated resource, As looks inside it, at
// its parent part or at what it mounts.
func As[T any](ref *Ref) (T, error) {
	var none T
	r, err := ref.Resource()
	if err != nil {
		return none, err
	}
	for ; r != nil; r = r.delegate() {
		if instance, fits := r.instance.(T); fits {
			return instance, nil
		}
	}
	mismatch := fault.New("ERR_REF_UNRESOLVED", "'%s' is a %s, which cannot be used here", ref.Name(), ref.decl.Target.KindName)
	return none, fault.Locate(mismatch, "", ref.decl.At)
}

// DecodeValue always fails. value.Decode assigns a real *Ref directly, so it calls this only for something
// else.
func (*Ref) DecodeValue(written any) error {
	return fmt.Errorf("expected a reference, got %s", value.TypeName(written))
}

// Pending implements value.Pending, so that validators accept a reference and do not walk into its target.
func (*Ref) Pending() {}

// Field lets a body read a resource that it was handed, as in `self.table.table`.
func (ref *Ref) Field(name string) (any, bool, error) {
	fields, err := ref.contents()
	return fields.At(name), fields.Has(name), err
}

// Fields returns the target's contents. A reference that stands in plain data only names its target,
// so that no configuration ends up in a result.
func (ref *Ref) Fields() (*value.Map, error) {
	if slot := ref.decl.Slot; slot == nil || slot.Kinds == nil {
		return ref.label(), nil
	}
	return ref.contents()
}

func (ref *Ref) label() *value.Map {
	return value.MapOf("kind", ref.decl.Target.KindName, "name", ref.decl.Target.Name)
}

// contents returns the target's configuration, with what it has published laid over that.
func (ref *Ref) contents() (*value.Map, error) {
	r, err := ref.Resource()
	if err != nil {
		return nil, err
	}
	published, err := r.published()
	return r.self().Merge(published), err
}
