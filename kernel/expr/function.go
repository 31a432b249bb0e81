package expr

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Function is a function that a module declares. Its body sees its parameters and nothing else, so it
// needs no instance, and a secret can reach it only as an argument. It is not changed once its module
// is compiled.
type Function struct {
	Params []Param
	// Returns is nil if any result will do.
	Returns *Declared
	// Body is nil if it did not compile.
	Body *Expr
	// Resolve returns the documents that the references of the signature name.
	Resolve schema.Resolver

	// identity is a hash of the function's declaration, and of those of the functions that it calls.
	identity string
	// varies is set if the body calls something that gives another result each time.
	varies bool
}

// Param is a parameter of a Function.
type Param struct {
	Name string
	Declared
	// Optional lets a call leave the argument out. It is then Default, which may be nil.
	Optional bool
	Default  any
}

// Declared is the type of a parameter or a result.
type Declared struct {
	// Schema is nil if it is broken.
	Schema   *schema.Schema
	Nullable bool
}

// SetBody is called before any expression calls the function. written is its whole declaration.
func (fn *Function) SetBody(body *Expr, written string) {
	fn.identity = fmt.Sprintf("%x", sha256.Sum256([]byte(written+body.Functions())))
	fn.Body, fn.varies = body, body.VaryingCalls() != nil
}

// Functions returns a text that changes whenever a function that e calls is edited. It is empty if e calls
// none of a module's functions.
func (e *Expr) Functions() string {
	var identities strings.Builder
	e.tree.contains(func(n *node) bool {
		if fn := n.function(); fn != nil {
			identities.WriteString(fn.identity)
		}
		return false
	})
	return identities.String()
}

// Required counts the arguments that a call must pass.
func (fn *Function) Required() (count int) {
	for i, param := range fn.Params {
		if !param.Optional {
			count = i + 1
		}
	}
	return count
}

// Call is a method call on a bare name, which may be that of a module.
type Call struct {
	Receiver, Name string
	Arguments      int
	// Known is set if CEL has a method of this name.
	Known bool
}

// Linked returns the expression with calls such as Billing.total(x) resolved to the functions of modules.
// It asks find about each method call on a bare name; find returns nil for an ordinary method.
func (e *Expr) Linked(find func(Call) *Function) *Expr {
	return e.rewritten(func(n *node) *node {
		if n.op != opCall || !n.method || n.args[0].op != opIdent {
			return n
		}
		call := Call{Receiver: n.args[0].name, Name: n.name, Arguments: len(n.args) - 1, Known: candidates(n) != nil || isFallback(n)}
		fn := find(call)
		if fn == nil {
			return n
		}
		return &node{op: opCall, name: call.Receiver + "." + call.Name, value: fn, args: n.args[1:]}
	})
}

// Compose returns one expression for a value whose leaves may be expressions.
func Compose(v any) *Expr {
	if e, isExpr := v.(*Expr); isExpr {
		return e
	}
	tree := treeOf(v)
	return newExpr(tree.rewritten(nil, nil), tree)
}

func treeOf(v any) *node {
	switch v := v.(type) {
	case *Expr:
		return v.tree
	case *value.Map:
		entries := &node{op: opMap}
		for key, member := range v.All() {
			entries.args = append(entries.args, treeOf(key), treeOf(member))
		}
		return entries
	case []any:
		list := &node{op: opList}
		for _, item := range v {
			list.args = append(list.args, treeOf(item))
		}
		return list
	}
	return &node{op: opLiteral, value: v}
}

// function returns the function that a node calls, or nil.
func (n *node) function() *Function { return as[*Function](n.value) }

func (l *lowerer) functionCall(n *node) code {
	fn, args := n.function(), l.lowerAll(n.args)
	return code{run: func(f *frame) (any, error) {
		values, err := f.collect(args)
		if err != nil {
			return nil, err
		}
		return f.callFunction(n.name, fn, values)
	}}
}

// callFunction checks the arguments against the signature, evaluates the body in a scope that has only the
// parameters, and checks the result.
func (f *frame) callFunction(name string, fn *Function, args []any) (any, error) {
	if fn.Body == nil || len(args) < fn.Required() || len(args) > len(fn.Params) {
		return nil, fault.Throw("ERR_FUNCTION_ARITY_MISMATCH", "%s() cannot be called with %d arguments", name, len(args))
	}
	scope := &Scope{root: f.scope.scopeRoot()}
	for i, param := range fn.Params {
		v := param.Default
		if i < len(args) {
			var err error
			v, err = f.conform(param.Declared, args[i])
			if err != nil {
				return nil, f.refusal(err, fault.InputInvalid, name, "the argument '"+param.Name+"'")
			}
		}
		scope = scope.With(param.Name, v)
	}
	result, err := f.runBody(fn.Body, scope)
	if err != nil {
		return nil, f.failure(err, name)
	}
	if fn.Returns == nil {
		return result, nil
	}
	result, err = f.conform(*fn.Returns, result)
	if err != nil {
		return nil, f.refusal(err, fault.OutputInvalid, name, "the result")
	}
	return result, nil
}

// runBody evaluates a function's body, and moves all that it spends to the caller's frame. Eval would drop
// the charges of a small body as negligible, and functions that each call the next twice make exponentially
// many small calls.
func (f *frame) runBody(body *Expr, scope *Scope) (any, error) {
	inner := newFrame(f.ctx, scope, body.slots)
	result, err := body.run(inner)
	if err == nil {
		result, err = inner.export(result)
	}
	if missing, isMissing := err.(*missingError); isMissing { //nolint:errorlint // One that is wrapped has been worded.
		err = missing.withMessage(scope)
	}
	work := inner.work + body.cost
	f.bytes, f.made = f.bytes+inner.bytes, f.made+inner.made
	inner.work, inner.bytes = 0, 0
	_ = inner.finish()
	if overspent := f.charge(work); overspent != nil {
		return nil, overspent
	}
	return result, err
}

// conform checks a value, fills its defaults, and gives its numbers their declared types.
func (f *frame) conform(declared Declared, v any) (any, error) {
	v, err := f.export(v)
	if err != nil || declared.Schema == nil || (v == nil && declared.Nullable) {
		return v, err
	}
	if err := f.measure(v); err != nil {
		return nil, err
	}
	return declared.Schema.Conform(v, f.allocate)
}

// refusal returns the error for an argument or a result that breaks its schema. It does not wrap err,
// because violations hold the values.
func (f *frame) refusal(err error, code, name, what string) error {
	if f.halts(err) {
		return err
	}
	return fault.Throw(code, "%s(): %s does not satisfy its schema: %s", name, what, err.Error()).WithData(value.MapOf("function", name))
}

// failure names the function whose body failed, unless one that it called has been named.
func (f *frame) failure(err error, name string) error {
	coded, isCoded := errors.AsType[*fault.Error](err)
	if f.halts(err) || (isCoded && slices.Contains([]string{fault.FunctionFailed, fault.InputInvalid, fault.OutputInvalid}, coded.Code)) {
		return err
	}
	data := value.MapOf("function", name, "message", err.Error())
	if isCoded {
		data.Set("code", coded.Code)
	}
	return fault.Throw(fault.FunctionFailed, "%s() failed: %s", name, err.Error()).WithData(data)
}
