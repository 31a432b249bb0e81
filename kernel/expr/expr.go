package expr

import (
	"context"
	"fmt"
)

// Expr is a compiled expression. It is immutable, so goroutines may share it.
type Expr struct {
	source string
	tree   *node
	run    evalFunc
	// slots is the number of loop and bind variables that an evaluation needs room for.
	slots int
	// cost is the number of nodes. It is charged once for each evaluation, so that single operators need
	// not count.
	cost int64
}

// SyntaxError reports source that is not CEL.
type SyntaxError struct {
	Message string
	// Offset counts bytes from the start of the text that was compiled.
	Offset int
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("CEL syntax error: %s", e.Message) }

// Compile compiles one expression. It fails only with a *SyntaxError or at a limit: an unknown
// function or variable is reported by Eval and by Check.
func Compile(source string) (*Expr, error) {
	tree, err := parse(source)
	if err != nil {
		return nil, err
	}
	return newExpr(source, tree), nil
}

func newExpr(source string, tree *node) *Expr {
	var l lowerer
	run := l.lower(tree).run
	return &Expr{source: source, tree: tree, run: run, slots: l.slots, cost: tree.size()}
}

// Source returns the text that was compiled. For text that is exactly one `${{ }}`, it is the
// expression inside.
func (e *Expr) Source() string { return e.source }

// Eval computes the value. An optional in the result becomes its value or null, and a type its
// name. Errors of a value.Object and of a binding are returned unchanged.
func (e *Expr) Eval(ctx context.Context, scope *Scope) (any, error) {
	if scope.interceptor() != nil {
		return e.intercepted(ctx, scope)
	}
	f := newFrame(ctx, scope, e.slots)
	f.work = e.cost
	result, err := e.run(f)
	if err == nil {
		result, err = f.export(result)
	}
	if missing, isMissing := err.(*missingError); isMissing { //nolint:errorlint // One that is wrapped has been worded.
		err = missing.withMessage(scope)
	}
	if overspent := f.finish(); overspent != nil && err == nil {
		return nil, overspent
	}
	return result, err
}
