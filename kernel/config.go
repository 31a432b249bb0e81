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

// configure sets r.config from the declaration, which it never changes.
//
// The configuration is validated twice. The first time checks what is written and fills in defaults,
// passing over expressions. Then the startup expressions are evaluated, and the second time checks what
// they gave. The parent part of a kind that forwards its fields skips all this, and shares its owner's
// configuration.
func (r *Resource) configure(ctx context.Context) error {
	declared := r.node.decl
	if declared.Forwards {
		child := r.node.in.owner.incarnation()
		r.config, r.scope = child.config, child.scope
		return nil
	}
	validator, err := r.app.host.Validators.Persisted(declared.Kind.Schema())
	if err != nil {
		return err
	}
	validator = validator.At(declared.Version)
	written, err := validator.Apply(declared.Config)
	if err != nil {
		return r.invalidConfig(err)
	}
	if off, err := r.isSwitchedOff(ctx); off || err != nil {
		r.config = value.MapOf("when", false)
		return err
	}
	bound, err := r.bindConfig(ctx, written)
	if err != nil {
		return err
	}
	bound, err = r.decodeLateCalls(ctx, written, bound)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(declared.Exprs, func(e *program.Expr) bool { return e.Phase == program.Startup }) {
		bound, err = validateEvaluated(validator, bound)
		if err != nil {
			return r.invalidConfig(err)
		}
	}
	err = r.app.inputs.admitValues(validator, bound)
	if err != nil {
		return r.invalidConfig(err)
	}
	if body := declared.Kind.Body; body != nil {
		// The body reads the configuration as `self`.
		bound, err = declareNumbers(body.Block.Module, declared.Kind.Schema(), bound)
		if err != nil {
			return err
		}
	}
	r.config, _ = bound.(*value.Map)
	return nil
}

// decodeLateCalls decodes the literal inputs of steps whose target is known only after binding, such as a
// reference that a body was given through `self`. A literal such as "5s" becomes a duration if the target's
// contract says so. For all other calls the compiler has done this.
func (r *Resource) decodeLateCalls(ctx context.Context, written, bound any) (any, error) {
	for _, call := range r.node.decl.LateCalls {
		ref, _ := schema.AtPointer(bound, call.Target...).(*Ref)
		if ref == nil || ref.decl.Target == nil || ref.decl.Target.Input == nil || !ref.decl.Target.Input.Schema.HasValueTypes() {
			continue
		}
		target := ref.decl.Target
		literals, isWritten := schema.AtPointer(written, call.Inputs...).(*value.Map)
		if !isWritten {
			continue
		}
		inputs, err := r.node.in.bind(ctx, target.Input.Schema.DecodeLiterals(literals, target.Version))
		if err != nil {
			return nil, err
		}
		bound = value.ReplaceAt(bound, call.Inputs, inputs)
	}
	return bound, nil
}

// isSwitchedOff reports whether a built-in provider's `when` is false. Its other expressions are then not
// evaluated, since they may read what exists only under the same condition.
func (r *Resource) isSwitchedOff(ctx context.Context) (bool, error) {
	declared := r.node.decl
	if !declared.Config.Has("when") || declared.Kind.Module.Builtin == nil || !declared.Kind.Is(program.Provider) {
		return false, nil
	}
	if declared.Kind.ItemsField() != "" && program.ReadsItem(declared.Config.At("when")) {
		return false, nil
	}
	verdict, err := r.node.in.bind(ctx, declared.Config.At("when"))
	holds, isBool := verdict.(bool)
	return isBool && !holds, err
}

// validateEvaluated validates a configuration after its expressions have been evaluated. Telo has no such check, so
// manifests rely on the text "8080" serving as a port, and on a number serving as a header. A scalar of the
// wrong type is therefore converted and tried again before it is refused.
func validateEvaluated(validator *schema.Validator, config any) (any, error) {
	filled, problem := validator.Apply(config)
	if problem == nil {
		return filled, nil
	}
	violations, _ := errors.AsType[schema.Violations](problem)
	for _, violation := range violations {
		if violation.Keyword == "type" {
			config = value.ReplaceAt(config, violation.Path, retyped(violation.Value))
		}
	}
	switch filled, err := validator.Apply(config); {
	case err == nil:
		return filled, nil
	case onlyNulls(err):
		return config, nil
	}
	return nil, problem
}

// retyped returns a number or a boolean as text, and text as the number or boolean that it spells.
func retyped(v any) any {
	switch v := v.(type) {
	case float64, int64, uint64, bool:
		text, _ := value.Text(v)
		return text
	case string:
		for _, jsonType := range []string{"number", "boolean"} {
			if parsed, err := ParseEnvironmentValue(v, jsonType); err == nil {
				return parsed
			}
		}
	}
	return v
}

// onlyNulls reports whether all that is wrong is that expressions gave null, which is how an optional
// variable leaves a field unset.
func onlyNulls(err error) bool {
	violations, explained := errors.AsType[schema.Violations](err)
	return explained && !slices.ContainsFunc(violations, func(violation schema.Violation) bool {
		return violation.Value != nil || violation.Keyword == "required" || violation.Keyword == "additionalProperties"
	})
}

// invalidConfig returns the error for a configuration that breaks its schema. It does not wrap err, because
// violations hold the values, which may be secrets.
func (r *Resource) invalidConfig(err error) error {
	invalid := fault.New(valueTypeCode(err, fault.ConfigInvalid), "%s: %s", r.node.decl.Kind.QualifiedName(), err.Error())
	if violations, explained := errors.AsType[schema.Violations](err); explained {
		invalid.At = r.node.decl.Node.Locate(violations[0].Path...)
	}
	return invalid
}
