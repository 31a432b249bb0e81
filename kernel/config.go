package kernel

import (
	"context"
	"errors"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// configure derives the incarnation's configuration from the declaration, which it never changes.
func (r *Resource) configure(ctx context.Context) error {
	declared := r.node.decl
	if declared.Forwards {
		child := r.node.in.owner.incarnation()
		r.config, r.scope = child.config, child.scope
		return nil
	}
	validator, err := r.app.host.Validators.Persisted(declared.Kind.Schema)
	if err != nil {
		return err
	}
	written, err := validator.Apply(declared.Config)
	if err != nil {
		return r.invalidConfig(err)
	}
	bound, err := r.node.in.bind(ctx, written)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(declared.Exprs, func(e *program.Expr) bool { return e.Phase == program.Startup }) {
		if filled, err := validator.Apply(bound); err == nil {
			bound = filled
		} else if !onlyNulls(err) {
			return r.invalidConfig(err)
		}
	}
	r.config, _ = bound.(*value.Map)
	return nil
}

// onlyNulls reports whether all that is wrong is that expressions gave null, which is how an optional
// variable leaves a field unset.
func onlyNulls(err error) bool {
	violations, explained := errors.AsType[schema.Violations](err)
	return explained && !slices.ContainsFunc(violations, func(violation schema.Violation) bool {
		return violation.Value != nil || violation.Keyword == "required" || violation.Keyword == "additionalProperties"
	})
}

func (r *Resource) invalidConfig(err error) error {
	invalid := fault.New(fault.ConfigInvalid, "%s: %w", r.node.decl.Kind.QualifiedName(), err)
	if violations, explained := errors.AsType[schema.Violations](err); explained {
		invalid.At = r.node.decl.Node.Locate(violations[0].Path...)
	}
	return invalid
}

// bind evaluates the startup expressions in a compiled value, and ties its references and scopes to
// this container.
func (c *container) bind(ctx context.Context, compiled any) (any, error) {
	return value.Rewrite(compiled, func(leaf any) (any, bool, error) {
		switch leaf := leaf.(type) {
		case *program.Expr:
			if leaf.Phase == program.Startup {
				result, err := leaf.Eval(ctx, c.scope)
				return result, true, err
			}
		case *program.Ref:
			return &Ref{decl: leaf, from: c}, true, nil
		case *program.Scope:
			return &Scoped{decl: leaf, from: c}, true, nil
		case *program.Type:
			if leaf.Computed {
				computed, err := c.computeType(ctx, leaf)
				return computed, true, err
			}
		}
		return nil, false, nil
	})
}

// computeType evaluates a type that a body derives from its instance's configuration.
func (c *container) computeType(ctx context.Context, declared *program.Type) (*program.Type, error) {
	document, err := c.bind(ctx, declared.Document)
	if err != nil {
		return nil, err
	}
	if handedOn, isType := document.(*program.Type); isType {
		return handedOn, nil
	}
	computed := *declared
	computed.Document = document
	computed.Schema, err = schema.New(document, c.app.program.Resolve)
	return &computed, err
}
