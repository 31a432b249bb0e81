package expr

import "context"

// Interceptor takes the place of each evaluation in a scope. It may call evaluate for the real result.
type Interceptor func(e *Expr, scope *Scope, evaluate func() (any, error)) (any, error)

// Intercepting returns a copy of s in which intercept replaces every evaluation, as it does in the scopes
// that extend the copy. A nil intercept removes it.
func (s *Scope) Intercepting(intercept Interceptor) *Scope {
	copied := *s
	copied.intercept = intercept
	return &copied
}

func (s *Scope) interceptor() Interceptor {
	if s == nil {
		return nil
	}
	return s.intercept
}

func (e *Expr) intercepted(ctx context.Context, scope *Scope) (any, error) {
	return scope.intercept(e, scope, func() (any, error) { return e.Eval(ctx, scope.Intercepting(nil)) })
}
