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
