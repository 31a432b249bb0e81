package expr

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	jsonschema "github.com/telo-operator/telo-operator/kernel/schema"
)

// Name is a variable, a field or a function that an expression can use.
type Name struct {
	Name string
	// Type is the name of a value's type, or the signatures of a function, one on each line.
	Type        string
	Description string
	IsFunction  bool
}

// NamesAt returns, for an editor, what could stand in place of the name that contains mark. If that name
// follows a chain of fields, as in request.query.<name>, it returns the chain too.
func (e *Expr) NamesAt(mark string, env Env) (names []Name, after []string) {
	isMarked := func(n *node) bool { return strings.Contains(n.name, mark) }
	if !e.tree.contains(isMarked) {
		return nil, nil
	}
	c := checker{env: env, tree: e.tree}
	n := e.tree
	for !isMarked(n) {
		i := slices.IndexFunc(n.args, func(arg *node) bool { return arg.contains(isMarked) })
		switch {
		case i > 0 && n.op == opBind:
			c.locals = append(c.locals, local{n.variable, c.check(n.args[0])})
		case i > 0 && n.op == opLoop:
			c.locals = append(c.locals, local{n.variable, c.item(c.check(n.args[0]))})
		}
		n = n.args[i]
	}
	if n.op != opSelect && !n.method {
		return append(c.variableNames(), functionNames(0)...), nil
	}
	holder := c.check(n.args[0])
	names = env.fieldNames(holder.declared)
	// The methods of maps would only bury the fields of an object.
	if names == nil || n.method {
		names = append(names, functionNames(env.kindsOf(holder))...)
	}
	return names, n.args[0].path()
}

// variableNames returns the variables in scope, the innermost first.
func (c *checker) variableNames() []Name {
	var names []Name
	add := func(name string, t inferred) {
		if !slices.ContainsFunc(names, func(inner Name) bool { return inner.Name == name }) {
			names = append(names, c.env.nameOf(name, t))
		}
	}
	for _, bound := range slices.Backward(c.locals) {
		add(bound.name, bound.typ)
	}
	for _, name := range slices.Sorted(maps.Keys(c.env.Variables)) {
		add(name, declaredAs(c.env.Variables[name], false))
	}
	return names
}

func (env Env) fieldNames(holder Type) []Name {
	holder = env.follow(holder)
	if holder.ValueType() == jsonschema.URLType {
		holder = Type{Schema: urlMembers()}
	}
	var names []Name
	for name, property := range holder.schema().Map("properties").All() {
		if isPlainName(name) {
			names = append(names, env.nameOf(name, declaredAs(holder.child(property), false)))
		}
	}
	return names
}

func (env Env) nameOf(name string, t inferred) Name {
	declared := env.follow(t.declared)
	described := Name{Name: name, Type: env.typeText(declared)}
	described.Description = cmp.Or(t.declared.schema().Text("description"), declared.schema().Text("description"))
	switch {
	case t.kinds != kindDyn:
		described.Type = t.kinds.String()
	case described.Type == "list" && declared.schema().Has("items"):
		described.Type = "list<" + env.typeText(env.follow(declared.Item())) + ">"
	}
	return described
}

// typeText names the CEL type of the values that a schema admits.
func (env Env) typeText(t Type) string {
	if name := t.ValueType(); isPort(name) {
		return kindInt.String()
	}
	kinds := env.kindsOf(declaredAs(t, false))
	if kinds == kindDyn || kinds == kindNull {
		return kinds.String()
	}
	if kinds&kindNull != 0 || t.schema().Has(OmissibleKeyword) {
		return (kinds &^ kindNull).String() + "|null"
	}
	return kinds.String()
}

// kindsOf returns the kinds that a value may have, by its schema too, on which operators do not rely.
func (env Env) kindsOf(t inferred) kind {
	if t.kinds != kindDyn {
		return t.kinds
	}
	schema := env.follow(t.declared).schema()
	if kinds := kindOfSchema(schema); kinds != kindDyn {
		return kinds
	}
	var kinds kind
	for _, name := range typeNames(schema) {
		kinds |= kindOfJSON(name)
	}
	for _, allowed := range schema.List("enum") {
		kinds |= kindOf(allowed)
	}
	return cmp.Or(kinds, kindDyn)
}

// functionNames returns the methods of a receiver of some kinds, or for no kind the global functions.
func functionNames(receiver kind) []Name {
	var names []Name
	for name, overloads := range catalog() {
		var lines []string
		for _, o := range overloads {
			if o.method && o.params[0]&receiver != 0 || !o.method && receiver == 0 {
				lines = append(lines, o.signature)
			}
		}
		if lines != nil {
			names = append(names, Name{Name: name, Type: strings.Join(slices.Compact(lines), "\n"), IsFunction: true})
		}
	}
	for _, macro := range macrosOf(receiver) {
		names = append(names, Name{Name: macro, Type: macroUsage(strings.TrimPrefix(macro, "cel.")), IsFunction: true})
	}
	slices.SortFunc(names, func(a, b Name) int { return cmp.Compare(a.Name, b.Name) })
	return names
}

func macrosOf(receiver kind) []string {
	switch {
	case receiver == 0:
		return []string{"has", "cel.bind"}
	case receiver == kindOptional:
		return []string{"or", "orValue"}
	case receiver&(kindList|kindMap) != 0:
		return []string{"all", "exists", "exists_one", "filter", "map"}
	}
	return nil
}

// Env returns what the function's body can read.
func (fn *Function) Env() Env {
	env := Env{Variables: map[string]Type{}, Resolve: fn.Resolve}
	for _, param := range fn.Params {
		env.Variables[param.Name] = param.typ(param.Optional && param.Default == nil)
	}
	return env
}

// Signature describes the function as the catalog does its own, as in "double(n: int): int".
func (fn *Function) Signature(name string) string {
	env, params := fn.Env(), make([]string, len(fn.Params))
	for i, param := range fn.Params {
		params[i] = param.Name + ": " + env.typeText(env.follow(env.Variables[param.Name]))
	}
	var result Type
	if fn.Returns != nil {
		result = fn.Returns.typ(false)
	}
	return name + "(" + strings.Join(params, ", ") + "): " + env.typeText(env.follow(result))
}
