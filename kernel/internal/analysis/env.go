package analysis

import (
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	contextKeyword      = "x-telo-context"
	errorContextKeyword = "x-telo-error-context"
)

// envKey holds all that decides which variables an expression sees, within one resource. Expressions with
// the same key share an expr.Env.
type envKey struct {
	// context is the place whose x-telo-context applies. It may be the host of the resource.
	context *place
	// failure is the schema of `error`.
	failure *value.Map
	// closed is set where no controller adds variables of its own.
	closed bool
	// guided is set where Telo knows the types of the variables. Elsewhere it checks none of their fields.
	guided      bool
	readsStatus bool
	// suppliesNeed is set under the `needs` of an import, which may be computed from other resources.
	suppliesNeed bool
}

func (c *checker) envAt(p *place, e *program.Expr) expr.Env {
	key := envKey{
		context: contextOf(p), closed: p.stepList != nil || p.phase == program.Startup || (p.phase == program.Never && p.owner.standing == inBody),
		guided: c.isGuided(p), readsStatus: len(statusReads(e)) > 0,
		suppliesNeed: p.owner.Import != nil && len(e.Path) > 0 && e.Path[0] == "needs",
	}
	if catch := p.nearest(errorContextKeyword); catch != nil {
		key.failure = asMap(catch.annotation(errorContextKeyword))
	}
	return p.owner.envs.get(key, func() expr.Env { return c.newEnv(p.owner, key) })
}

// contextOf returns the place whose x-telo-context describes p. A slot's context also reaches
// into a resource that is written in it.
func contextOf(p *place) *place {
	if context := p.nearest(contextKeyword); context != nil {
		return context
	}
	if s := p.owner; s.standing == inline && s.host.annotation(contextKeyword) != nil {
		return s.host
	}
	return nil
}

func (c *checker) isGuided(p *place) bool {
	switch s := p.owner; {
	case s.standing == inBody:
		return true
	case s.standing&(inStep|scoped) != 0:
		return c.isGuided(s.host)
	case p.inherited || (s.standing == exported && !c.rootKnowsKindOf(s)):
		return false
	}
	context := contextOf(p)
	return (context != nil && !context.behindRef) || p.nearest(errorContextKeyword) != nil || !c.stepsOf(p.owner).Loose
}

// rootKnowsKindOf reports whether a kind's name, as a library writes it, means the same in the root.
// That is where Telo looks it up.
func (c *checker) rootKnowsKindOf(s *subject) bool {
	return s.KindName == s.Kind.QualifiedName() || c.program.Root.FindKind(s.KindName) == s.Kind
}

func (c *checker) newEnv(s *subject, key envKey) expr.Env {
	env := expr.Env{Variables: map[string]expr.Type{}, Resolve: c.program.Resolve}
	// Telo reads the annotations of a resource's kind only if the resource is a document.
	known := key.guided && s.standing&(documents|exported) != 0
	context := c.contextVariables(s, key.context)
	if steps := c.stepsOf(s); steps.Schema != nil {
		context["steps"] = steps
	}
	if opener := s.opener(); opener != nil && key.closed {
		if _, own := context["inputs"]; !own {
			context["inputs"] = loosened(c.declaredType(opener.Input))
		}
	}
	if key.failure != nil {
		context["error"] = expr.Type{Schema: key.failure}
	}
	c.effort += len(context)
	for name, t := range context {
		t.Loose = t.Loose || !known
		env.Variables[name] = t
	}
	switch {
	case key.context != nil:
		env.AllowUnknown = asMap(key.context.annotation(contextKeyword)).At("additionalProperties") == true
		env.UnknownUnseen = !known || key.context.behindRef
	default:
		env.AllowUnknown, env.UnknownUnseen = !key.closed, true
	}
	c.addGlobals(env.Variables, s, key)
	if s.standing == inBody {
		c.enterBody(&env, s)
	}
	return env
}

// opener returns the resource whose `with` holds this one, or nil. Its call gives the scope its `inputs`.
func (s *subject) opener() *subject {
	for ; s.host != nil; s = s.host.owner {
		if _, isScope := s.host.value.(*program.Scope); isScope {
			return s.host.owner
		}
	}
	return nil
}

func (c *checker) addGlobals(variables map[string]expr.Type, s *subject, key envKey) {
	g := *c.globalsOf(s.module())
	switch {
	case key.suppliesNeed:
		g.variables, g.secrets = withTypedFields(g.variables), withTypedFields(g.secrets)
	case s.Import != nil:
		// What an import is given cannot wait for a resource, nor for a port.
		nothing := expr.Type{Schema: objectOf(nil, false), TypedFields: true}
		g.variables, g.secrets, g.resources, g.ports = withTypedFields(g.variables), withTypedFields(g.secrets), nothing, nothing
	case key.guided:
		// Here Telo also has the fields of `module` as a context, and that is the code that it documents.
		g.module.TypedFields = false
	case key.readsStatus:
		g.variables.Loose, g.secrets.Loose, g.resources = true, true, g.statuses
	default:
		g.variables.Loose, g.secrets.Loose, g.resources.Loose = true, true, true
	}
	if s.Resource == s.module().Document {
		g.variables = withTypedFields(c.globalsOf(s.module()).variables)
		if !key.guided {
			g.variables = withOpenFields(g.variables)
		}
	}
	for name, t := range map[string]expr.Type{
		"variables": g.variables, "secrets": g.secrets, "resources": g.resources, "ports": g.ports, "module": g.module,
	} {
		if _, shadowed := variables[name]; !shadowed {
			variables[name] = t
		}
	}
}

// enterBody adds what the expressions of a templated kind can read.
func (c *checker) enterBody(env *expr.Env, s *subject) {
	kind := s.Block.Definition
	env.Variables["self"], env.UnknownUnseen = c.selfOf(kind), false
	if s.isMapping() {
		env.AllowUnknown = false
		env.Variables["inputs"], env.Variables["result"] = c.declaredType(kind.Input), c.resultOf(kind)
		return
	}
	for _, name := range []string{"request", "result", "steps", "error"} {
		if _, declared := env.Variables[name]; !declared {
			env.Variables[name] = expr.Type{}
		}
	}
}

// resultOf returns the type of `result` in the mapping of a templated kind.
func (c *checker) resultOf(kind *program.Kind) expr.Type {
	target, named := dispatchTarget(kind)
	if target == nil {
		return expr.Type{}
	}
	result := c.declaredType(target.Output)
	result.Loose = result.Loose || !named || target.Output != target.Kind.Output || target.Kind.Node.Get("outputType") == nil
	return result
}
