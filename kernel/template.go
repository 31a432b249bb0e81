package kernel

import (
	"context"
	"fmt"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Template is a part of a configuration that may hold runtime expressions, such as a route's response. The
// kernel evaluates startup expressions before it calls the controller. Runtime expressions read what exists
// only during a call, such as `inputs`, so the controller evaluates them, in [Resource.Scope] with its own
// variables added.
//
// A Template is prepared once. Evaluating it visits only the parts that hold expressions, and shares the
// rest with the configuration. The zero Template stands for an absent field, and evaluates to nil.
type Template struct {
	written any
	// fill is nil if nothing is left to evaluate.
	fill evaluator
}

type evaluator func(context.Context, *expr.Scope) (any, error)

// NewTemplate prepares a part of a configuration.
func NewTemplate(written any) Template {
	return Template{written: written, fill: compileTemplate(written)}
}

// DecodeValue lets a Template be a field of a decoded configuration.
func (t *Template) DecodeValue(written any) error {
	*t = NewTemplate(written)
	return nil
}

// IsSet reports whether the field was written.
func (t Template) IsSet() bool { return t.written != nil }

// Constant returns the template's value if it holds no expression.
func (t Template) Constant() (any, bool) { return t.written, t.fill == nil }

// Eval returns the template with its expressions replaced by their values.
func (t Template) Eval(ctx context.Context, scope *expr.Scope) (any, error) {
	if t.fill == nil {
		return t.written, nil
	}
	return t.fill(ctx, scope)
}

// Holds evaluates a guard such as `when`. An absent guard holds.
func (t Template) Holds(ctx context.Context, scope *expr.Scope) (bool, error) {
	if !t.IsSet() {
		return true, nil
	}
	verdict, err := t.Eval(ctx, scope)
	return value.Truthy(verdict), err
}

// Inputs evaluates the arguments of a call. Absent ones are an empty map.
func (t Template) Inputs(ctx context.Context, scope *expr.Scope) (*value.Map, error) {
	evaluated, err := t.Eval(ctx, scope)
	if err != nil {
		return nil, err
	}
	switch inputs := evaluated.(type) {
	case *value.Map:
		return inputs, nil
	case value.Object:
		return inputs.Fields()
	case nil:
		return value.NewMap(0), nil
	}
	return nil, fault.Throw(fault.InputInvalid, "inputs must be an object, not %s", value.TypeName(evaluated))
}

// Eval evaluates a template and decodes the result into a T.
func Eval[T any](ctx context.Context, t Template, scope *expr.Scope) (T, error) {
	var decoded T
	evaluated, err := t.Eval(ctx, scope)
	if err != nil {
		return decoded, err
	}
	err = value.Decode(evaluated, &decoded)
	if err != nil {
		if e, isExpr := t.written.(*program.Expr); isExpr {
			err = fault.Locate(fmt.Errorf("%s: %w", program.DottedPath(e.Path), err), "", e.At)
		}
	}
	return decoded, err
}

// Bindings are the named values of a field such as Run.Value's `bindings`.
type Bindings map[string]func(context.Context, *expr.Scope) (any, error)

// DecodeValue lets Bindings be a field of a decoded configuration.
func (b *Bindings) DecodeValue(written any) error {
	var templates map[string]Template
	if err := value.Decode(written, &templates); err != nil {
		return err
	}
	*b = make(Bindings, len(templates))
	for name, template := range templates {
		(*b)[name] = template.Eval
	}
	return nil
}

// Over returns scope with the bindings, each of which is computed when it is first read.
func (b Bindings) Over(scope *expr.Scope) *expr.Scope {
	if len(b) == 0 {
		return scope
	}
	return scope.WithBindings(b)
}

// compileTemplate returns the function that fills in a value's expressions, or nil if it has none.
func compileTemplate(written any) evaluator {
	switch written := written.(type) {
	case *program.Expr:
		return written.Eval
	case []any:
		if members := compileMembers(written); members != nil {
			return func(ctx context.Context, scope *expr.Scope) (any, error) {
				return appendValues(ctx, scope, make([]any, 0, len(members)), members)
			}
		}
	case *value.Map:
		if members := compileMembers(written.Values()); members != nil {
			return func(ctx context.Context, scope *expr.Scope) (any, error) {
				// Fill copies, so the values of most maps can be gathered on the stack.
				var room [8]any
				values, err := appendValues(ctx, scope, slices.Grow(room[:0], len(members)), members)
				if err != nil {
					return nil, err
				}
				return written.Fill(values...), nil
			}
		}
	}
	return nil
}

// compileMembers prepares the members of a list or a map. It returns nil if none holds an expression.
func compileMembers(written []any) []Template {
	members, constant := make([]Template, len(written)), true
	for i, member := range written {
		members[i] = NewTemplate(member)
		constant = constant && members[i].fill == nil
	}
	if constant {
		return nil
	}
	return members
}

func appendValues(ctx context.Context, scope *expr.Scope, values []any, members []Template) ([]any, error) {
	for _, member := range members {
		v, err := member.Eval(ctx, scope)
		if err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	return values, nil
}
