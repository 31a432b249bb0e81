package expr

import (
	"fmt"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// The codes of a value that does not suit a function's signature.
const (
	CodeArgumentMismatch = "FUNCTION_ARGUMENT_MISMATCH"
	CodeReturnMismatch   = "FUNCTION_RETURN_MISMATCH"
)

// maxTracedNodes bounds the bodies that one expression is traced through.
const maxTracedNodes = 5000

// typ returns the type of the values that have passed the declaration, among which null may be.
func (d Declared) typ(orNull bool) Type {
	if d.Schema == nil {
		return Type{}
	}
	document, _ := d.Schema.Document().(*value.Map)
	if !orNull && !d.Nullable {
		return Type{Schema: document}
	}
	if names := typeNames(document); names != nil && !document.Has("x-telo-type") {
		return Type{Schema: document.With("type", value.List(append(names, "null")))}
	}
	return Type{Schema: value.MapOf("anyOf", []any{Type{Schema: document}, value.MapOf("type", "null")})}
}

// Check returns what is wrong with the function's body.
func (fn *Function) Check() []Problem {
	if fn.Body == nil {
		return nil
	}
	env := fn.Env()
	result, problems := fn.Body.Check(env)
	if problems != nil || fn.Returns == nil {
		return problems
	}
	if why := mismatch(result, *fn.Returns, env); why != "" {
		return []Problem{{Code: CodeReturnMismatch, Message: "the body " + why}}
	}
	return nil
}

// mismatch says why no value of a type can suit a declaration, or returns "".
func mismatch(t Type, declared Declared, env Env) string {
	// A signature converts a whole double, so only running can tell whether one suits an integer.
	if t.kinds == kindDouble {
		t.kinds = kindNumber
	}
	wanted := declared.typ(false)
	problems := t.Fit(wanted, env)
	switch {
	case problems == nil:
		return ""
	case problems[0].Code == CodeTypeError:
		return fmt.Sprintf("gives '%s', and the schema takes '%s'", t.describe(), describeSchema(declared.typ(false).withoutNull().schema()))
	}
	return problems[0].Message
}

// withoutNull undoes the union that Declared.typ makes.
func (t Type) withoutNull() Type {
	if branches := t.schema().List("anyOf"); len(branches) == 2 {
		if inner, embedded := branches[0].(Type); embedded {
			return inner
		}
	}
	return t
}

func (c *checker) functionCall(n *node) inferred {
	fn := n.function()
	for i, arg := range c.checkAll(n.args) {
		if i >= len(fn.Params) {
			break
		}
		param := fn.Params[i]
		why := mismatch(arg.export(), param.Declared, c.env)
		if written := n.args[i]; why == "" && written.op == opLiteral && param.Schema != nil && (written.value != nil || !param.Nullable) {
			if _, err := param.Schema.Conform(written.value, nil); err != nil {
				why = "breaks the schema: " + err.Error()
			}
		}
		if why != "" {
			c.report(Problem{Code: CodeArgumentMismatch, Message: fmt.Sprintf("the argument '%s' of %s() %s", param.Name, n.name, why)}, nil, nil)
		}
	}
	if fn.Returns == nil {
		return plain(kindDyn)
	}
	return declaredAs(fn.Returns.typ(false), true)
}

// traceFunction follows the arguments through the body, whose own mistakes Function.Check reports.
func (t *tracer) traceFunction(n *node, args []*Taint) *Taint {
	fn := n.function()
	if !slices.ContainsFunc(args, (*Taint).IsFromOutside) || fn.Body == nil {
		return nil
	}
	t.followed += fn.Body.cost
	if t.followed > maxTracedNodes {
		return ListTaint(Either(args...)).Reshaped()
	}
	var scope TaintScope
	for i, arg := range args[:min(len(args), len(fn.Params))] {
		scope = scope.With(fn.Params[i].Name, fn.narrow(arg, &fn.Params[i].Declared))
	}
	body := tracer{checker: checker{tree: fn.Body.tree}, followed: t.followed}
	// Without this, an operator that the tracer doubts would end the tracing, and hide the free text.
	scope.typeTested = true
	result := body.trace(fn.Body.tree, scope)
	t.followed = body.followed
	return fn.narrow(result, fn.Returns)
}

func (fn *Function) narrow(t *Taint, declared *Declared) *Taint {
	if declared == nil || declared.Schema == nil {
		return t
	}
	validation := Validation{Resolve: fn.Resolve, ConvertsNumbers: true}
	return validation.Narrow(t, schema.Root(declared.Schema.Document()))
}
