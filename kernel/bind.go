package kernel

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// unset marks an expression such as `self.port` whose field the instance does not have. The field that
// holds the expression is then left out too, which is how a body forwards an optional field.
type unset struct{}

// bind turns a compiled value into one that belongs to this container. A program is shared by all its
// boots, so its references and expressions point at nothing that is alive. Binding evaluates the startup
// expressions, and replaces references and `with` scopes with a *Ref and a *Scoped that know their
// container. Runtime expressions stay, for the controller to evaluate as a Template.
func (c *container) bind(ctx context.Context, compiled any) (any, error) {
	sparse := false
	bound, err := value.Rewrite(compiled, func(leaf any) (any, bool, error) {
		replacement, err := c.bindLeaf(ctx, leaf)
		if _, isUnset := replacement.(unset); isUnset {
			sparse = true
		}
		if _, same := replacement.(asWritten); same {
			return nil, false, err
		}
		return replacement, true, err
	})
	if sparse {
		bound = withoutUnset(compiled, bound)
	}
	return bound, err
}

// asWritten is what bindLeaf gives for a leaf that needs no binding.
type asWritten struct{}

// bindLeaf returns what stands for one leaf in this container, or asWritten if that is the leaf itself.
func (c *container) bindLeaf(ctx context.Context, leaf any) (any, error) {
	switch leaf := leaf.(type) {
	case *program.Expr:
		if leaf.Phase != program.Startup {
			break
		}
		if c.selfLacks(leaf.SelfPath()) {
			return unset{}, nil
		}
		return leaf.Eval(ctx, c.scope)
	case *program.Ref:
		if leaf.Sibling != nil {
			return c.sibling(ctx, leaf)
		}
		return &Ref{decl: leaf, from: c}, nil
	case *program.Scope:
		return &Scoped{decl: leaf, from: c}, nil
	case *program.Type:
		if leaf.Computed {
			return c.computeType(ctx, leaf)
		}
	}
	return asWritten{}, nil
}

// selfLacks reports whether the instance lacks the field at a path under `self`. It is false outside a
// body, and for an empty path.
func (c *container) selfLacks(path []string) bool {
	at, inBody := c.scope.Lookup("self")
	for _, key := range path {
		if list, isList := at.([]any); isList {
			at = itemAt(list, key)
			continue
		}
		object, isMap := at.(*value.Map)
		if !isMap {
			return inBody && at == nil
		}
		at = object.At(key)
		if !object.Has(key) {
			return true
		}
	}
	return false
}

// withoutUnset drops unset fields, and makes other unset places null. It walks only what was written.
func withoutUnset(written, bound any) any {
	if _, isUnset := bound.(unset); isUnset {
		return nil
	}
	switch written := written.(type) {
	case *value.Map:
		fields, _ := bound.(*value.Map)
		kept := value.NewMap(fields.Len())
		for key, v := range fields.All() {
			if _, isUnset := v.(unset); !isUnset {
				kept.Set(key, withoutUnset(written.At(key), v))
			}
		}
		return kept
	case []any:
		items, _ := bound.([]any)
		kept := make([]any, len(items))
		for i, item := range items {
			kept[i] = withoutUnset(written[i], item)
		}
		return kept
	}
	return bound
}

// sibling resolves a reference to a resource of a body whose name only the instance can tell.
func (c *container) sibling(ctx context.Context, declared *program.Ref) (*Ref, error) {
	body := c
	for body.block != c.block.Definition.Body.Block {
		body = body.parent
	}
	n, err := body.bodyNode(ctx, declared.Sibling)
	if err != nil {
		return nil, err
	}
	resolved := *declared
	resolved.Name, resolved.Target = n.name, n.decl
	return &Ref{decl: &resolved, from: c}, nil
}

// bodyNode returns the node that a name stands for in this container, which must be a body. The name may be
// computed from `self`.
func (c *container) bodyNode(ctx context.Context, target *program.Target) (*node, error) {
	name, err := c.nameOf(ctx, target.Name, target.NameExpr)
	if err != nil {
		return nil, err
	}
	if n := c.named(name); n != nil {
		return n, nil
	}
	return nil, fault.Locate(fault.New(fault.ResourceNotFound, "'%s' is not among the kind's `resources:`", name), "", target.Node.At)
}

// computeType evaluates a type that a body derives from its instance's configuration.
func (c *container) computeType(ctx context.Context, declared *program.Type) (any, error) {
	document, err := c.bind(ctx, declared.Document)
	if err != nil || document == nil {
		return unset{}, err
	}
	if handedOn, isType := document.(*program.Type); isType {
		return handedOn, nil
	}
	computed := *declared
	computed.Document = document
	computed.Schema, err = schema.New(document, c.app.program.Resolve)
	return &computed, err
}
