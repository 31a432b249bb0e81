package kernel

import (
	"context"
	"fmt"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// body is the instance of a templated kind, which is defined by other resources and not by Go code.
//
// Each instance boots those resources in a container of its own, where expressions read the instance's
// configuration as `self`. The definition names the inner resource that serves each verb (invoke, run,
// provide and mount), and may map inputs and results. A kind that extends another is the simplest case: the
// first resource of its body is of the parent kind, and serves every verb. That resource is called its
// parent part.
type body struct {
	*program.Body
	inside *container
	// targets holds the node that serves each verb.
	targets map[string]*node
	// started holds the nodes that the definition lists in `targets`. Run runs them in order.
	started []*node
	mapping struct{ Inputs, Result Template }
}

// newBody is the controller of every templated kind. The body's container lies in the module that defines
// the kind, and not in the one that uses it, so it sees that module's names and variables.
func newBody(ctx context.Context, r *Resource) (Instance, error) {
	declared := r.node.decl
	home, err := r.node.in.module().followImports(declared.BodyVia)
	if err != nil {
		return nil, err
	}
	r.child = r.app.newContainer(declared.Kind.Body.Block, home, r.node, home.scope.With("self", r.self()))
	if _, err := r.ownContainer(ctx, "the body of "+declared.KindName, r.child); err != nil {
		return nil, err
	}
	b := &body{Body: declared.Kind.Body, inside: r.child, targets: map[string]*node{}}
	for _, n := range b.inside.nodes {
		n.name, err = b.inside.nameOf(ctx, n.name, n.decl.NameExpr)
		if err != nil {
			return nil, err
		}
	}
	if b.Inherits {
		b.inside.nodes[0].name = r.Name()
	}
	for verb, target := range b.Targets {
		b.targets[verb], err = b.inside.bodyNode(ctx, target)
		if err != nil {
			return nil, err
		}
	}
	for _, target := range b.Started {
		n, err := b.inside.bodyNode(ctx, target)
		if err != nil {
			return nil, err
		}
		b.started = append(b.started, n)
	}
	mapping, err := b.inside.bind(ctx, b.Mapping.Config)
	if err != nil {
		return nil, err
	}
	return b, value.Decode(mapping, &b.mapping)
}

// self returns the variable `self` of a body: the instance's configuration, with its kind, metadata and
// name.
func (r *Resource) self() *value.Map {
	metadata := r.node.decl.Node.Get("metadata").Object().With("name", r.Name())
	return r.config.Merge(value.MapOf("kind", r.node.decl.KindName, "metadata", metadata, "name", r.Name()))
}

// nameOf returns the name of a resource in a body: the computed one if there is an expression, and else the
// written one.
func (c *container) nameOf(ctx context.Context, written string, computed *program.Expr) (string, error) {
	if computed == nil {
		return written, nil
	}
	name, err := computed.Eval(ctx, c.scope)
	if text, isText := name.(string); isText || err != nil {
		return text, err
	}
	return "", fault.Locate(fmt.Errorf("a name must be text, not %s", value.TypeName(name)), "", computed.At)
}

func (b *body) Init(ctx context.Context) error { return b.inside.boot(ctx) }

// serving returns the inner resource that serves a verb.
func (b *body) serving(verb string) (*Resource, error) {
	if b.Inherits {
		return b.inside.nodes[0].resource()
	}
	return b.targets[verb].resource()
}

func (b *body) Invoke(ctx context.Context, inputs *value.Map) (any, error) {
	return b.call(ctx, "invoke", inputs)
}

func (b *body) Provide(ctx context.Context) (any, error) {
	return b.call(ctx, "provide", value.NewMap(0))
}

func (b *body) Run(ctx context.Context) error {
	at := EnterBody(ctx)
	if b.Inherits || b.targets["run"] != nil {
		target, err := b.serving("run")
		if err != nil {
			return err
		}
		return target.run(at.Onward(ctx), nil)
	}
	for i, n := range b.started {
		target, err := n.resource()
		if err != nil {
			return err
		}
		if err := target.run(at.Nth("@targets", int64(i)).Onward(ctx), nil); err != nil {
			return err
		}
	}
	return nil
}

// call maps the inputs, calls the target under its own contract, and maps the result back.
func (b *body) call(ctx context.Context, verb string, inputs *value.Map) (result any, err error) {
	target, err := b.serving(verb)
	if err != nil {
		return nil, err
	}
	scope := b.inside.scope.With("inputs", inputs)
	if b.mapping.Inputs.IsSet() {
		inputs, err = b.mapping.Inputs.Inputs(ctx, scope)
		if err != nil {
			return nil, err
		}
	}
	if b.Inherits && verb == "provide" {
		result, err = target.provide(ctx)
	} else {
		result, err = target.invoke(EnterBody(ctx).Onward(ctx), inputs)
	}
	if err != nil || !b.mapping.Result.IsSet() {
		return result, err
	}
	return b.mapping.Result.Eval(ctx, scope.With("result", result))
}

// serves reports whether the resource offers a verb whose method its instance has. A type assertion cannot
// tell, because a body has every method and offers only those that its definition names.
func (r *Resource) serves(verb string) bool {
	b, templated := r.instance.(*body)
	return !templated || b.Inherits || b.targets[verb] != nil || (verb == "run" && b.Runs())
}

// delegate returns the inner resource that a templated resource stands for: its parent part, or the one
// that it mounts. It returns nil for any other resource.
func (r *Resource) delegate() *Resource {
	if b, templated := r.instance.(*body); templated && r.serves("mount") {
		target, _ := b.serving("mount")
		return target
	}
	return nil
}
