package kernel

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/tracing"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// contract is the `inputType` or the `outputType` of a resource, ready to check values. It has a JSON
// Schema, and may have rules in CEL. A nil contract accepts everything.
type contract struct {
	*program.Type
	validator *schema.Validator
	// scope is what the rules are evaluated in. It has no variables, so they see only `this`.
	scope *expr.Scope
	// marks lists the fields that go on spans. It is set when the contract is first traced.
	marks atomic.Pointer[[]tracing.Mark]
}

// bindContracts sets r.input and r.output. It runs before the controller, so that no instance can be called
// without its checks.
func (r *Resource) bindContracts() (err error) {
	r.input, err = r.contractFor("inputType", r.node.decl.Input, r.node.decl.Kind.Input)
	if err != nil {
		return err
	}
	r.output, err = r.contractFor("outputType", r.node.decl.Output, r.node.decl.Kind.Output)
	return err
}

// contractFor returns the contract in a field: the resource's own if it declares one, and else its kind's.
// It returns nil if neither does.
func (r *Resource) contractFor(field string, declared, ofKind *program.Type) (*contract, error) {
	// The configuration has the type that a body computed or was handed, if there is one.
	if own, isType := r.config.At(field).(*program.Type); isType && !r.node.decl.Forwards {
		declared = own
	} else if declared != nil && declared.Computed {
		declared = ofKind
	}
	if declared == nil {
		return nil, nil
	}
	prepared, err := r.app.newContract(declared)
	if err == nil {
		prepared.validator = prepared.validator.At(r.node.decl.Version)
	}
	return prepared, err
}

// newContract gets the validator for a type. That of a written type was baked by the compiler. That of a
// computed type depends on run-time values, so it is not stored.
func (a *App) newContract(declared *program.Type) (*contract, error) {
	if declared.Schema == nil {
		return nil, fault.Locate(fault.Throw(fault.ContractUnresolvable, "the declared type does not resolve to a schema"), "", declared.At)
	}
	compile := a.host.Validators.Persisted
	if declared.Computed {
		compile = a.host.Validators.InMemory
	}
	validator, err := compile(declared.Schema)
	if err != nil {
		return nil, fault.Locate(fault.Throw(fault.ContractUnresolvable, "the declared type is unusable: %w", err), "", declared.At)
	}
	return &contract{Type: declared, validator: validator, scope: a.newScope()}, nil
}

// acceptInputs checks a call's inputs, and returns them with their defaults.
func (r *Resource) acceptInputs(ctx context.Context, inputs *value.Map) (*value.Map, error) {
	if r.input == nil {
		return inputs, nil
	}
	filled, err := r.input.validator.Apply(inputs)
	if err != nil {
		return nil, fault.Throw(fault.InputInvalid, "%s '%s': inputs do not satisfy the declared inputType: %w", r.node.decl.KindName, r.Name(), err)
	}
	inputs, _ = filled.(*value.Map)
	return inputs, r.input.checkRules(ctx, inputs)
}

// acceptResult checks a result, and converts its scalars to their declared types.
func (r *Resource) acceptResult(ctx context.Context, result any) (any, error) {
	if r.output == nil {
		return result, nil
	}
	filled, err := r.output.validator.Apply(result)
	if err != nil {
		return nil, fault.Throw(fault.OutputInvalid, "%s '%s': the result does not satisfy the declared outputType: %w", r.node.decl.KindName, r.Name(), err)
	}
	return r.output.Schema.Normalize(filled), r.output.checkRules(ctx, filled)
}

// checkRules evaluates the type's rules, and throws the code of the first that does not hold.
func (c *contract) checkRules(ctx context.Context, data any) error {
	for _, rule := range c.Rules {
		verdict, err := rule.Condition.Eval(ctx, c.scope.With("this", data))
		if fault.CodeOf(err) == fault.LimitExceeded || (err != nil && ctx.Err() != nil) {
			return err
		}
		if err != nil {
			return fault.Locate(fault.Throw("ERR_TYPE_VALIDATION_FAILED", "the rule %s cannot be evaluated: %w", rule.Code, err), "", rule.At)
		}
		if holds, _ := verdict.(bool); !holds {
			return fault.Throw(rule.Code, "%s", cmp.Or(rule.Message, "the rule "+rule.Code+" is not satisfied"))
		}
	}
	return nil
}
