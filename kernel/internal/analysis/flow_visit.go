package analysis

import (
	"strings"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// visit follows one call through the configuration of one instance.
type visit struct {
	*flow
	in *instance
	// inCollection keeps two collections from taking their items from each other.
	inCollection bool
}

func (v visit) perform(inputs *expr.Taint) *expr.Taint {
	scope := expr.TaintScope{}.With("inputs", inputs)
	if v.in.Kind.Body != nil {
		return v.performBody(scope)
	}
	for _, field := range v.bindingSitesOf(v.in.Kind).fields {
		scope = v.bind(v.in.config.at(field), scope)
	}
	for _, key := range v.in.config.object().Keys() {
		if list := v.in.config.at(key); list.stepList == list {
			// What follows the steps, such as `outputs`, sees their results and none of their conditions.
			after, _ := v.steps(list, v.enter(list, scope))
			if v.in.isOneOf("run/Loop") && after.Get("steps") != nil {
				scope = scope.With("previous", after.Get("steps"))
				after, _ = v.steps(list, v.enter(list, scope))
			}
			scope = scope.With("steps", after.Get("steps"))
		}
	}
	config, called := v.object(v.in.config, scope)
	outcome := outcome{config: config, inputs: inputs, steps: scope.Get("steps"), called: called}
	v.checkStatements(outcome)
	return v.resultOf(outcome)
}

// performBody maps the inputs of a templated kind, calls its target, and maps the result back.
func (v visit) performBody(scope expr.TaintScope) *expr.Taint {
	for _, e := range v.in.Exprs {
		if e.Phase == program.Startup {
			v.expression(e, expr.TaintScope{})
		}
	}
	mapping := v.instanceOf(v.in.Kind.Body.Mapping, v.in)
	if mapping == nil {
		return nil
	}
	inputs := scope.Get("inputs")
	if written := mapping.config.at("inputs"); written.value != nil {
		inputs = visit{flow: v.flow, in: mapping}.value(written, scope)
	}
	target, _ := dispatchTarget(v.in.Kind)
	result := v.call(v.instanceOf(target, v.in), inputs)
	if written := mapping.config.at("result"); written.value != nil {
		return visit{flow: v.flow, in: mapping}.value(written, scope.With("result", result))
	}
	return result
}

// bind adds bindings to a scope, each after those that it reads.
func (v visit) bind(bindings *place, scope expr.TaintScope) expr.TaintScope {
	started := map[string]bool{}
	var add func(name string)
	add = func(name string) {
		if started[name] || !bindings.object().Has(name) || !v.spend(len(started)) {
			return
		}
		started[name] = true
		for leaf := range value.Leaves(bindings.object().At(name)) {
			if e, isExpr := leaf.(*program.Expr); isExpr {
				for _, chain := range e.Reads() {
					add(chain[0])
				}
			}
		}
		scope = scope.With(name, v.value(bindings.at(name), scope))
	}
	for _, name := range bindings.object().Keys() {
		add(name)
	}
	return scope
}

// enter adds the variables that the context at a place takes from a request or from a collection.
func (v visit) enter(p *place, scope expr.TaintScope) expr.TaintScope {
	for name, variable := range asMap(p.annotation(contextKeyword)).Map("properties").All() {
		switch declared := asMap(variable); {
		case declared.Text(contextFromKeyword) == requestSchema, name == "request" && v.in.isOneOf("http-server/Server", "http-server/Api"):
			scope = scope.With(name, v.request(p.parent))
		case declared.Has(elementFromKeyword):
			scope = scope.With(name, v.collection(declared.Text(elementFromKeyword), scope).Member())
		case name == "items" || name == "group":
			scope = scope.With(name, v.collection("collection", scope))
		}
	}
	return scope
}

// collection describes a field whose items other fields see. It is evaluated with `inputs` alone.
func (v visit) collection(field string, scope expr.TaintScope) *expr.Taint {
	if v.inCollection {
		return nil
	}
	v.inCollection = true
	return v.value(v.in.config.at(field), expr.TaintScope{}.With("inputs", scope.Get("inputs")))
}

// value describes what a part of the configuration evaluates to.
func (v visit) value(p *place, scope expr.TaintScope) *expr.Taint {
	switch written := p.value.(type) {
	case *program.Expr:
		return v.expression(written, v.enter(p, scope))
	case *value.Map:
		fields, _ := v.object(p, v.enter(p, scope))
		return fields
	case []any:
		if p.stepList == p {
			return nil
		}
		scope = v.enter(p, scope)
		items := make([]*expr.Taint, len(written))
		for i, item := range p.items() {
			items[i] = v.value(item, scope)
			if p.key == "choices" {
				// A later row is reached only if this one's condition has failed.
				scope = assuming(scope, item.at("when"), false)
			}
		}
		return expr.ListTaint(expr.Either(items...))
	}
	return nil
}

// object describes a map, and the result of the call that it makes, as a route or a step does.
func (v visit) object(p *place, scope expr.TaintScope) (fields, called *expr.Taint) {
	if !v.spend(1 + p.object().Len()) {
		return nil, nil
	}
	taints := make(map[string]*expr.Taint, p.object().Len())
	if when := p.at("when"); when.value != nil && p.slot != nil {
		taints["when"] = v.value(when, scope)
		scope = assuming(scope, when, true)
	}
	for _, key := range p.object().Keys() {
		if ref := p.at(key); ref.target() != nil && ref.slot != nil && !dispatchAt(ref).onlyHolds() {
			inputs := v.inputsFor(ref, scope)
			if written := inputsOf(ref); written != nil && written.value != nil {
				taints[written.key] = inputs
			}
			called = v.call(v.instanceOf(ref.target(), v.in), inputs)
			scope = scope.With("result", called)
		}
	}
	for _, key := range p.object().Keys() {
		if _, done := taints[key]; !done {
			taints[key] = v.value(p.at(key), scope)
		}
	}
	return expr.MapTaint(taints), called
}

func assuming(scope expr.TaintScope, condition *place, outcome bool) expr.TaintScope {
	if e := soleExpression(condition.value); e != nil {
		return scope.Assuming(e, outcome)
	}
	return scope
}

func (v visit) expression(e *program.Expr, scope expr.TaintScope) *expr.Taint {
	if e.Block != nil && e.Block.Module == v.program.Root {
		for name, numbers := range v.environment {
			if strings.Contains(e.Source, name) {
				scope = scope.With(name, numbers)
			}
		}
	}
	var result *expr.Taint
	for _, part := range e.Parts {
		if !v.spend(len(part.Source()) + scope.Get("inputs").Size()) {
			return nil
		}
		var problems []expr.Problem
		result, problems = part.Trace(scope)
		result = result.BuiltBy(part, e.At)
		if len(problems) > 0 && v.isFirstAt(e.At) {
			for _, problem := range problems {
				v.about(v.in.subject, 0).fixedBy(mendedSource(e, part, problem)).problem(problem, e.At, "CEL at '"+program.DottedPath(e.Path)+"': ")
			}
		}
	}
	if e.Fragments != nil {
		// A `!sql` statement binds its values.
		return nil
	}
	return result
}

// steps follows a list of steps. It returns the scope after them, and whether they end without a throw.
func (v visit) steps(list *place, scope expr.TaintScope) (after expr.TaintScope, ends bool) {
	for _, step := range list.items() {
		if !v.spend(1 + scope.Get("steps").Size()) {
			break
		}
		scope, ends = v.step(step, scope)
		if !ends {
			return scope, false
		}
	}
	return scope, true
}

// branch is one way through a step.
type branch struct {
	steps *place
	scope expr.TaintScope
}

func (v visit) step(step *place, scope expr.TaintScope) (after expr.TaintScope, ends bool) {
	var branches []branch
	switch written := step.object(); {
	case written == nil:
		return scope, true
	case written.Has("if"):
		for _, arm := range append([]*place{step}, step.at("elseif").items()...) {
			v.value(arm.at("if"), scope)
			branches = append(branches, branch{arm.at("then"), assuming(scope, arm.at("if"), true)})
			scope = assuming(scope, arm.at("if"), false)
		}
		branches = append(branches, branch{step.at("else"), scope})
	case written.Has("switch"):
		v.value(step.at("switch"), scope)
		for _, key := range written.Map("cases").Keys() {
			branches = append(branches, branch{step.at("cases", key), scope.Closing(chainOf(written.At("switch")))})
		}
		// Without a default, a value that matches no case is an error.
		if written.Has("default") {
			branches = append(branches, branch{step.at("default"), scope})
		}
	case written.Has("while"):
		return v.loop(step, scope), true
	case written.Has("try"):
		return v.try(step, scope), true
	default:
		fields, result := v.object(step, scope)
		if computed := fieldsOfSteps(step.stepList).value; written.Has(computed) {
			result = fields.Field(computed)
		}
		if result.IsFromOutside() {
			scope = scope.With("steps", scope.Get("steps").With(written.Text("name"), expr.MapTaint(map[string]*expr.Taint{"result": result})))
		}
		v.throw(fields.Field("throw"))
		if written.Has("rethrow") {
			v.throw(scope.Get("error"))
		}
		return scope, !written.Has("throw") && !written.Has("rethrow")
	}
	return v.branches(branches, scope)
}

func (v visit) try(step *place, scope expr.TaintScope) expr.TaintScope {
	follow := func(key string, failure *expr.Taint) {
		inside, _ := v.steps(step.at(key), scope.With("error", failure))
		scope = scope.With("steps", expr.Either(scope.Get("steps"), inside.Get("steps")))
	}
	caught := v.catching(func() { follow("try", scope.Get("error")) })
	if !step.object().Has("catch") {
		v.throw(caught)
	}
	follow("catch", caught)
	follow("finally", caught)
	return scope
}

// loop follows a `while` once more if its steps have left something from outside for the next turn.
func (v visit) loop(step *place, scope expr.TaintScope) expr.TaintScope {
	for range 2 {
		before := scope.Get("steps")
		v.value(step.at("while"), scope)
		inside, _ := v.steps(step.at("do"), scope)
		if inside.Get("steps") == before {
			break
		}
		scope = scope.With("steps", expr.Either(before, inside.Get("steps")))
	}
	return scope
}

// branches follows each way through a step. The steps after it may count on the conditions of all the
// ways that do not throw.
func (v visit) branches(branches []branch, before expr.TaintScope) (after expr.TaintScope, ends bool) {
	var open []expr.TaintScope
	for _, b := range branches {
		if scope, ends := v.steps(b.steps, b.scope); ends {
			open = append(open, scope)
		}
	}
	if len(open) == 0 {
		return before, false
	}
	return open[0].Either(open[1:]...), true
}
