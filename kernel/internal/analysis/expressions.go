package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// Expressions are checked until maxEffort is spent. A variable of a context costs one, and a problem
// more, for its spelling hint.
const (
	maxEffort     = 5_000_000
	problemEffort = 5_000
)

func (c *checker) checkExpressions(s *subject) {
	placed := make(map[*program.Expr]*place, len(s.Exprs))
	for _, p := range s.places {
		if e, isExpr := p.value.(*program.Expr); isExpr {
			placed[e] = p
		}
	}
	for _, e := range append(computedNames(s), s.Exprs...) {
		p := placed[e]
		if p == nil {
			// It is a name, or part of a type, in a templated kind.
			p = s.root.child(cmp.Or(strings.Join(e.Path, "."), "name or type"), nil, e)
			p.phase = program.Startup
		}
		if !c.brokenAt[e.At] && !c.full() && c.effort < maxEffort {
			c.checkExpression(p, e)
		}
	}
}

func computedNames(s *subject) []*program.Expr {
	names := []*program.Expr{s.NameExpr}
	if s.isMapping() {
		for _, target := range s.Block.Definition.Body.Targets {
			names = append(names, target.NameExpr)
		}
	}
	return slices.DeleteFunc(names, func(name *program.Expr) bool { return name == nil })
}

func (c *checker) checkExpression(p *place, e *program.Expr) {
	if !c.checkStatusReads(p, e) {
		return
	}
	c.checkStepOrder(p, e)
	report, env, tag := c.about(p.owner, ^private), c.envAt(p, e), cmp.Or(e.Tag, "!cel")
	if e.Fragments != nil {
		c.checkParameters(p, e)
	}
	for _, part := range e.Parts {
		result, problems := part.Check(env)
		c.effort += len(problems) * problemEffort
		for _, problem := range problems {
			if problem.Code == expr.CodeNullableAccess && problem.Unseen && p.liesUnderATestOf(problem.Subject) {
				continue
			}
			problem = advised(problem, p.owner.module())
			problem.MayRun = problem.MayRun || (problem.Code == expr.CodeUnknownField && p.hasUnknownVariables(e, env))
			report.fixedBy(mendedSource(e, part, problem)).problem(problem, e.At, tag+" at '"+p.String()+"': ")
		}
		if e.Fragments == nil && !slices.ContainsFunc(problems, spoilsType) {
			c.checkFit(p, result, env)
		}
		if varying := part.VaryingCalls(); varying != nil && p.isSettledAtStartup() && !p.keepsGeneratedValues() {
			report.warn("CEL_NONDETERMINISTIC_IN_COMPILE_FIELD", e.At,
				"'%s' is evaluated once at startup, so `%s()` keeps its first value; for a new one on each call, use it in a step", p, strings.Join(varying, "()`, `"))
		}
	}
}

// spoilsType reports whether a problem makes the expression's type unreliable. Only an unguarded read of an
// optional input does not.
func spoilsType(problem expr.Problem) bool {
	return problem.Code != expr.CodeNullableAccess || !problem.Unseen
}

// liesUnderATestOf reports whether a condition that decides if the place is reached reads a path.
func (p *place) liesUnderATestOf(path string) bool {
	isPath := func(chain []string) bool { return strings.Join(chain, ".") == path }
	for above := p.parent; above != nil; above = above.parent {
		for _, key := range []string{"when", "if", "while"} {
			if test, isExpr := above.object().At(key).(*program.Expr); isExpr && slices.ContainsFunc(test.Reads(), isPath) {
				return true
			}
		}
	}
	return false
}

// mendedSource returns the whole expression with the fix for one of its parts, or "" if there is none.
func mendedSource(e *program.Expr, part *expr.Expr, problem expr.Problem) string {
	if problem.Fix == "" {
		return ""
	}
	return strings.Replace(e.Source, part.Source(), problem.Fix, 1)
}

// hasUnknownVariables reports whether an expression may be given variables that its context leaves out.
// A templated kind hands it to a resource of its body, and a controller may add the call's `inputs`.
func (p *place) hasUnknownVariables(e *program.Expr, env expr.Env) bool {
	if e.Phase == program.Startup {
		return false
	}
	_, hasInputs := env.Variables["inputs"]
	isCalled := p.owner.Kind.Is(program.Executable)
	return slices.ContainsFunc(e.Reads(), func(chain []string) bool {
		if p.owner.Kind.Body != nil {
			return !isGlobal(chain[0])
		}
		return chain[0] == "inputs" && !hasInputs && isCalled
	})
}

// isSettledAtStartup reports whether the kind itself says that the field is evaluated once.
func (p *place) isSettledAtStartup() bool {
	return p.phase == program.Startup && p.owner.standing != inBody && p.owner.Kind.Node.Get("capability") != nil
}

// keepsGeneratedValues is true of Kubernetes objects, where drawing a value once is the point.
func (p *place) keepsGeneratedValues() bool {
	builtin := p.owner.Kind.Module.Builtin
	return builtin != nil && builtin.Name == "kube" && strings.HasPrefix(p.owner.Kind.Name, "Object")
}

// checkFit compares the result of an expression with the field that it fills.
func (c *checker) checkFit(p *place, result expr.Type, env expr.Env) {
	wanted := cmp.Or(p.suppliedField(), p.childDeclaration())
	if p.isPredicate() {
		wanted = typed("boolean")
	}
	if wanted != nil {
		for _, problem := range result.Fit(expr.Type{Schema: wanted}, env) {
			problem.MayRun = false
			c.about(p.owner, documents).problem(problem, p.position(), "CEL at '"+p.String()+"' ")
		}
		return
	}
	if !p.hasOneSchema() || p.slot.Kinds != nil {
		return
	}
	field := p.slot.Schemas[0]
	// Built-in modules share the fields that Telo's write out.
	if strings.HasPrefix(field.Node.Text("$ref"), "telo://builtin.") {
		field, _ = field.Follow(c.program.Resolve)
	}
	for _, problem := range result.Fit(expr.Type{Schema: asPinned(field.Node, p.owner.Version), Within: field}, env) {
		c.about(p.owner, documents).problem(problem, p.position(), "CEL at '"+p.String()+"' ")
	}
}

// hasOneSchema reports whether the place's first schema is sure to apply: no union or reference
// lies on the way to it.
func (p *place) hasOneSchema() bool {
	if p.slot == nil || p.parent == nil {
		return p.slot != nil
	}
	if !p.parent.hasOneSchema() {
		return false
	}
	above, own := p.parent.slot.Schemas[0].Node, p.slot.Schemas[0].Node
	return own == above.Map("properties").Map(p.key) || own == above.Map("items") ||
		(own == above.Map("additionalProperties") && !above.Has("patternProperties"))
}
