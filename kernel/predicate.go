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
	// strict is set if the module's language version refuses a result that is not a boolean. Older versions
	// take any value by its truthiness.
	strict *program.Expr
}

func (p *predicate) DecodeValue(written any) error {
	*p = predicate{Template: NewTemplate(written)}
	if e, isExpr := written.(*program.Expr); isExpr && e.Block != nil && e.Block.Module.Speaks(program.BooleanPredicates) {
		p.strict = e
	}
	return nil
}

// isTrue evaluates a required predicate: an `if` or a `while`.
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

// allows evaluates an optional predicate, a `when`, which is true if it is absent.
func (p predicate) allows(ctx context.Context, scope *expr.Scope) (bool, error) {
	if !p.IsSet() {
		return true, nil
	}
	return p.isTrue(ctx, scope)
}
