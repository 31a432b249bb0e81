package program

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// A Telo.Function depends on nothing but its arguments. So the compiler links each call directly to the
// function's body, and a call involves no running resource.

// FunctionKind is the ID of Telo.Function.
const FunctionKind = "builtin.telo/Function"

// maxCallDepth bounds a chain of functions that call each other.
const maxCallDepth = 64

// function is a Telo.Function while its module is compiled.
type function struct {
	*expr.Function
	// params and returns have their schemas once the module's types are finished.
	params  []*Type
	returns *Type
	// depth is the length of the longest chain of calls that starts here.
	depth int
}

// lowerFunctions runs before any other expression of the module is compiled.
func (m *moduleCompiler) lowerFunctions() {
	for _, resource := range m.module.Block.Resources {
		m.functionOf(resource)
	}
}

// functionOf returns the function that a resource declares, or nil. It compiles it on first use.
func (m *moduleCompiler) functionOf(resource *Resource) *function {
	if resource.function != nil || resource.Block != m.module.Block || resource.KindName != "Telo.Function" {
		return resource.function
	}
	node := resource.Node
	fn := &function{Function: &expr.Function{Resolve: m.Resolve}}
	resource.function, resource.Kind = fn, m.core.kindsByName["Function"]
	resource.Config = node.Without("kind", "metadata").Object()
	if slices.Contains([]string{"all", "exists", "exists_one", "map", "filter", "bind"}, resource.Name) {
		m.Diagnostics.Errorf("FUNCTION_NAME_RESERVED", resource.Name, node.Locate("metadata", "name"), "'%s' is a macro of CEL, so it cannot name a function", resource.Name)
	}
	m.readParams(resource)
	if returns := node.Get("returns"); returns.Get("schema") != nil {
		fn.Returns = &expr.Declared{Nullable: returns.Get("nullable").Value() == true}
		fn.returns = m.signatureType(resource, returns.Get("schema"))
	}
	if node.Get("body") == nil {
		return fn
	}
	m.calling = append(m.calling, resource)
	before := len(m.Diagnostics)
	body := m.functionBody(resource, node.Get("body"))
	m.calling = m.calling[:len(m.calling)-1]
	if len(m.Diagnostics[before:].Errors()) == 0 {
		written, _ := value.Text(resource.Config)
		fn.SetBody(expr.Compose(body), written)
	}
	return fn
}

// Function returns the function that the resource declares, or nil.
func (r *Resource) Function() *expr.Function {
	if r.function == nil {
		return nil
	}
	return r.function.Function
}

func (m *moduleCompiler) readParams(resource *Resource) {
	fn := resource.function
	for _, node := range resource.Node.Get("params").Elements() {
		param := expr.Param{Name: node.Get("name").Text(), Optional: node.Get("optional").Value() == true}
		param.Nullable = node.Get("nullable").Value() == true
		switch {
		case slices.ContainsFunc(fn.Params, func(earlier expr.Param) bool { return earlier.Name == param.Name }):
			m.Diagnostics.Errorf("CALLABLE_DEFINITION_INVALID", resource.Name, node.At, "two parameters are named '%s'", param.Name)
		case !param.Optional && fn.Required() < len(fn.Params):
			m.Diagnostics.Errorf("FUNCTION_OPTIONAL_NOT_TRAILING", resource.Name, node.At,
				"the parameter '%s' is required, and follows an optional one; arguments go by position, so put the optional ones last", param.Name)
		}
		fn.Params, fn.params = append(fn.Params, param), append(fn.params, m.signatureType(resource, node.Get("schema")))
	}
}

// signatureType reads a JSON Schema, or a `!ref` to a named type. It returns nil for anything else.
func (m *moduleCompiler) signatureType(resource *Resource, node *manifest.Node) *Type {
	switch {
	case node == nil:
	case node.Tag == manifest.TagRef:
		return m.typeField(m.siteIn(resource, resource.Block), node)
	case node.Shape == manifest.Map:
		return m.newType(&Type{At: node.At, owner: resource.Name, Document: m.schemaDocument(node)})
	case node.Text() != "":
		m.Diagnostics.Errorf("FUNCTION_TYPE_NAME_FORM", resource.Name, node.At, "a signature names a type by reference; write `!ref %s`", node.Text())
		m.Diagnostics[len(m.Diagnostics)-1].Fix = "!ref " + node.Text()
	}
	return nil
}

// functionBody returns a body with its expressions compiled. It is one expression, or data around several.
func (m *moduleCompiler) functionBody(resource *Resource, node *manifest.Node) any {
	switch node.Shape {
	case manifest.Map:
		fields := value.NewMap(len(node.Fields))
		for _, field := range node.Fields {
			fields.Set(field.Key, m.functionBody(resource, field.Value))
		}
		return fields
	case manifest.List:
		items := make([]any, len(node.Items))
		for i, item := range node.Items {
			items[i] = m.functionBody(resource, item)
		}
		return items
	case manifest.Scalar:
	}
	if !slices.Contains([]string{"", manifest.TagCEL, manifest.TagInterpolate, manifest.TagLiteral}, node.Tag) {
		m.Diagnostics.Errorf("CALLABLE_DEFINITION_INVALID", resource.Name, node.At, "a function's body is computed from its parameters, so it cannot hold %s", node.Tag)
		return nil
	}
	if compiled := m.expression(node, resource.Name); compiled != nil && len(compiled.Parts) == 1 {
		return compiled.Parts[0]
	}
	return node.Scalar
}

// findFunction returns the function that a call names, and reports a call through a module's name that
// reaches none.
func (m *moduleCompiler) findFunction(call expr.Call, owner string, at fault.Position) *expr.Function {
	name := call.Receiver + "." + call.Name
	target, miss := m.callee(call)
	var fn *function
	if target != nil && (target.function != nil || len(m.calling) <= maxCallDepth) {
		fn = m.functionOf(target)
		if fn == nil {
			miss = fault.New("FUNCTION_NOT_CALLABLE", "'%s' is a %s, and only a Telo.Function can be called", name, target.KindName)
		}
	} else if target != nil {
		miss = errCallDepth()
	}
	if fn != nil {
		miss = m.checkCall(call, target)
	} else if call.Known {
		// The receiver may be a variable that shares its name with a module.
		return nil
	}
	if miss != nil {
		m.report(miss, "", owner, at)
		// An empty function keeps the later checks from reporting the same call as unknown.
		return &expr.Function{}
	}
	if fn == nil {
		return nil
	}
	return fn.Function
}

// withoutFunctions reports the calls of functions in a type's rule. A signature may name the type, so
// the two cannot wait for each other.
func (m *moduleCompiler) withoutFunctions(condition *expr.Expr, owner string, at fault.Position) *expr.Expr {
	return condition.Linked(func(call expr.Call) *expr.Function {
		if target, miss := m.callee(call); call.Known || (target == nil && miss == nil) {
			return nil
		}
		m.Diagnostics.Errorf("FUNCTION_CALL_UNBOUND", owner, at, "a type's rule sees only its value, so it cannot call %s.%s()", call.Receiver, call.Name)
		return &expr.Function{}
	})
}

func errCallDepth() *fault.Error {
	return fault.Limit("functions may call each other %d levels deep", maxCallDepth)
}

// callee returns the resource that a call names, or why there is none. It returns neither if the receiver
// is not a module's name, or is that of an import whose failure has been reported.
func (m *moduleCompiler) callee(call expr.Call) (*Resource, *fault.Error) {
	const unresolved = "FUNCTION_UNRESOLVED"
	name := call.Receiver + "." + call.Name
	switch imported := m.module.Imports[call.Receiver]; {
	case imported != nil && imported.Import == nil:
	case imported != nil && imported.Import.Exports[call.Name] != nil:
		return imported.Import.Exports[call.Name].Target, nil
	case imported != nil && imported.Import.Block.Lookup(call.Name) != nil:
		return nil, fault.New("FUNCTION_NOT_EXPORTED", "'%s' is not exported by module '%s'; add %s to its exports.resources", name, imported.Import.Name, call.Name)
	case imported != nil:
		return nil, fault.New(unresolved, "the module '%s' exports no function '%s'%s", imported.Import.Name, call.Name,
			fault.Hint(call.Name, m.candidates(keysOf(imported.Import.Exports))))
	case call.Receiver == "Telo":
		return nil, fault.New(unresolved, "there is no function '%s'", name)
	case call.Receiver == "Self" || call.Receiver == m.module.Name:
		if target := m.module.Block.Lookup(call.Name); target != nil {
			return target, nil
		}
		return nil, fault.New(unresolved, "this module declares no function '%s'%s", call.Name, fault.Hint(call.Name, m.candidates(m.module.Block.Names)))
	}
	return nil, nil
}

// checkCall reports a call that is recursive, too deep, or has the wrong number of arguments.
func (m *moduleCompiler) checkCall(call expr.Call, target *Resource) *fault.Error {
	fn := target.function
	if first := slices.Index(m.calling, target); first >= 0 {
		var names []string
		for _, caller := range m.calling[first:] {
			names = append(names, caller.Name)
		}
		return fault.New(fault.CircularDependency, "a function may not call itself: %s → %s", strings.Join(names, " → "), target.Name)
	}
	if len(m.calling) > 0 {
		caller := m.calling[len(m.calling)-1].function
		caller.depth = max(caller.depth, fn.depth+1)
	}
	switch least, most := fn.Required(), len(fn.Params); {
	case fn.depth >= maxCallDepth:
		return errCallDepth()
	case call.Arguments < least || call.Arguments > most:
		takes := fmt.Sprint(least)
		if most > least {
			takes += fmt.Sprint(" to ", most)
		}
		return fault.New("FUNCTION_ARITY_MISMATCH", "%s.%s() takes %s arguments, and is given %d", call.Receiver, call.Name, takes, call.Arguments)
	}
	return nil
}

// finishFunctions gives each signature its schemas, and each optional parameter its default.
func (m *moduleCompiler) finishFunctions() {
	for _, resource := range m.module.Block.Resources {
		fn := resource.function
		if fn == nil {
			continue
		}
		if fn.Returns != nil {
			fn.Returns.Schema = fn.returns.schema()
		}
		for i, declared := range fn.params {
			fn.Params[i].Schema = declared.schema()
			document, _ := declared.document().(*value.Map)
			if written := document.At("default"); written != nil && declared.Schema != nil {
				conformed, err := declared.Schema.Conform(m.decoded(declared.Schema, written, ""), nil)
				if err != nil {
					m.Diagnostics.Errorf("CALLABLE_DEFINITION_INVALID", resource.Name, declared.At, "the default of '%s' breaks its own schema: %s", fn.Params[i].Name, err)
				}
				fn.Params[i].Default = conformed
			}
		}
	}
}
