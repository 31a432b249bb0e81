package analysis

import (
	"maps"
	"slices"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

// Site is what the compiler knows of one place in a manifest.
type Site struct {
	// Resource is the innermost one that the place is, or lies in. It is nil in a document that has no `kind`.
	Resource *program.Resource
	// Path leads to the place from the top of Resource.
	Path []string
	// Block holds the resources that can be named here.
	Block *program.Block
	// Slot describes what may be written here. It is nil for plain data.
	Slot *program.Slot
	// TakesResource is set where a resource may be written, and InSchema inside a JSON Schema.
	TakesResource, InSchema bool
	// Host is the place in which Resource is written.
	Host *Site

	outline *outline
	// place is nil if the resource's kind is unknown. node is nil if the compiler did not keep what is written.
	place *place
	node  *manifest.Node
}

// IsResource reports whether the site is the top of Resource.
func (s *Site) IsResource() bool { return s.Resource != nil && len(s.Path) == 0 && s.Host != nil }

// Follow returns the schema that a part of the slot refers to, or else that part.
func (s *Site) Follow(sub schema.Subschema) schema.Subschema {
	if target, found := sub.Follow(s.outline.program.Resolve); found {
		return target
	}
	return sub
}

// IsReference reports whether the site is a reference slot.
func (s *Site) IsReference() bool {
	return s.Slot != nil && s.place.slot != nil && s.place.slot.Kinds != nil
}

// WantedKinds returns the kinds that a slot of the program asks for, or nil outside reference slots.
func (s *Site) WantedKinds(slot *program.Slot) []*program.Kind {
	if slot == nil {
		return nil
	}
	return s.outline.kindsOf(slot)
}

// Accepts reports whether a resource of a kind fits the site. A schema takes only types, and plain data anything.
func (s *Site) Accepts(kind *program.Kind) bool {
	switch {
	case kind == nil:
		return true
	case s.InSchema:
		return kind.Is(program.TypeKind)
	case !s.IsReference():
		return true
	}
	wanted := s.outline.kindsOf(s.place.slot)
	// A step can also call a kind that has a body and names no capability.
	isCallable := s.place.isInvokedByStep() && kind.Capability == nil && kind.Body != nil && !isNeverCalled(kind)
	return wanted == nil || accepts(wanted, kind) || isCallable
}

// Env returns what an expression at the site can read. Unlike the checks, which are as lenient as
// Telo's, it leaves out the steps that have not run yet, and the resources of other scopes.
func (s *Site) Env() expr.Env {
	c, p := s.outline.checker, s.place
	switch {
	case p == nil:
		p = c.subjects[s.Block.Module.Document].root
	case s.Resource.Function() != nil:
		return s.Resource.Function().Env()
	case s.Resource.Declares != nil:
		return expr.Env{Variables: map[string]expr.Type{"this": c.declaredType(s.Resource.Declares)}, Resolve: c.program.Resolve}
	}
	env := c.envAt(p, &program.Expr{Path: s.Path})
	env.Variables = maps.Clone(env.Variables)
	// Some contexts, such as that of a sequence's `outputs`, leave `inputs` open though the resource has a type for them.
	own, isDeclared := p.owner.Config.At("inputType").(*program.Type)
	if inputs, found := env.Variables["inputs"]; found && isDeclared && asMap(inputs.Schema).Len() == 0 {
		env.Variables["inputs"] = c.declaredType(own)
	}
	keepFields(env, "steps", func(name string) bool { return mayHaveRun(p.owner.stepsByName()[name], p) })
	keepFields(env, "resources", func(name string) bool {
		named := s.Block.Lookup(name)
		return named != nil && (!named.Inline || named.Node.Get("metadata") != nil)
	})
	return env
}

func keepFields(env expr.Env, variable string, wanted func(name string) bool) {
	t := env.Variables[variable]
	if properties := asMap(t.Schema).Map("properties"); properties != nil {
		t.Schema = asMap(t.Schema).With("properties", properties.Without(without(properties.Keys(), wanted)...))
		env.Variables[variable] = t
	}
}

// mayHaveRun reports whether a step can have a result when the expression at a place is evaluated.
func mayHaveRun(step, at *place) bool {
	var own *place
	for above := at; above != nil; above = above.parent {
		if above.isStep() && above.object().Has("while") {
			return true
		}
		if own == nil && above.isStep() {
			own = above
		}
	}
	return step == nil || own == nil || isBefore(step, own)
}

// Declaration returns where the thing is declared that an expression at the site reads by a chain of names,
// such as variables.port. The position is zero if no manifest declares it.
func (s *Site) Declaration(chain []string) fault.Position {
	module, name, rest := s.Block.Module, chain[0], chain[1:]
	switch {
	case name == "variables" || name == "secrets" || name == "ports":
		return locateProperty(module.Document.Node, chain)
	case name == "module":
		return module.Document.Node.Locate(append([]string{"metadata"}, rest...)...)
	case name == "resources" && len(rest) > 0:
		return resourceDeclaration(s.Block.Lookup(rest[0]), rest[1:])
	case name == "self" && s.Block.Definition != nil:
		return locateProperty(s.Block.Definition.Node, append([]string{"schema"}, rest...))
	case s.place == nil:
		return fault.Position{}
	}
	owner := s.place.owner
	if name == "steps" && len(rest) > 0 && owner.stepsByName()[rest[0]] != nil {
		return owner.stepsByName()[rest[0]].at("name").position()
	}
	for _, param := range owner.Node.Get("params").Elements() {
		if owner.Function() != nil && param.Get("name").Text() == name {
			return param.At
		}
	}
	if at, found := s.contextDeclaration(name, rest); found {
		return at
	}
	if name == "inputs" && owner.Node.Get("inputType") != nil {
		return locateProperty(owner.Node, append([]string{"inputType"}, rest...))
	}
	return fault.Position{}
}

func resourceDeclaration(resource *program.Resource, rest []string) fault.Position {
	switch {
	case resource == nil:
		return fault.Position{}
	case resource.Import != nil && len(rest) > 0 && resource.Import.Exports[rest[0]] != nil:
		return resource.Import.Exports[rest[0]].Target.At
	}
	return resource.At
}

// contextDeclaration finds a binding, or a variable whose schema is a field of the resource, as `request`'s is.
func (s *Site) contextDeclaration(name string, rest []string) (fault.Position, bool) {
	owner, context := s.place.owner, contextOf(s.place)
	if context == nil || context.owner != owner {
		return fault.Position{}, false
	}
	declared := asMap(context.annotation(contextKeyword))
	if field := declared.Text(bindingsKeyword); owner.Node.Get(field).Get(name) != nil {
		return owner.Node.Locate(field, name), true
	}
	from := declared.Map("properties").Map(name).Text(contextFromKeyword)
	entry := owner.root
	for p := context; p != nil; p = p.parent {
		if p.isItem() {
			entry = p
		}
	}
	node := owner.Node.Find(entry.path()...)
	if from == "" || node.Find(segments(from)...) == nil {
		return fault.Position{}, false
	}
	return locateProperty(node, append(segments(from), rest...)), true
}

// locateProperty is Node.Locate for a path that may lead into a schema, and names no keywords of it.
func locateProperty(node *manifest.Node, path []string) fault.Position {
	at := node.At
	for _, name := range path {
		ways := [][]string{{"schema", "properties", name}, {"properties", name}, {name}}
		i := slices.IndexFunc(ways, func(way []string) bool { return node.Find(way...) != nil })
		if i < 0 {
			break
		}
		at, node = node.Locate(ways[i]...), node.Find(ways[i]...)
	}
	return at
}
