package kernel

import (
	"context"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// predicate is the `when`, `if` or `while` of a step or a target.
type predicate struct {
	Template
	// strict is the expression, if its module's language takes nothing but a boolean from it.
	strict *program.Expr
}

func (p *predicate) DecodeValue(written any) error {
	*p = predicate{Template: NewTemplate(written)}
	if e, isExpr := written.(*program.Expr); isExpr && e.Block != nil && e.Block.Module.Speaks(program.BooleanPredicates) {
		p.strict = e
	}
	return nil
}

// isTrue evaluates a predicate that must be there.
func (p predicate) isTrue(ctx context.Context, scope *expr.Scope) (bool, error) {
	verdict, err := p.Eval(ctx, scope)
	if holds, isBool := verdict.(bool); isBool || err != nil {
		return holds, err
	}
	if p.strict != nil {
		refusal := fault.Throw("ERR_PREDICATE_NOT_BOOLEAN", "'%s' must give a boolean, and gave %s", program.DottedPath(p.strict.Path), value.TypeName(verdict))
		return false, fault.Locate(refusal, "", p.strict.At)
	}
	return value.Truthy(verdict), nil
}

// allows evaluates a guard, which holds if it is absent.
func (p predicate) allows(ctx context.Context, scope *expr.Scope) (bool, error) {
	if !p.IsSet() {
		return true, nil
	}
	return p.isTrue(ctx, scope)
}
