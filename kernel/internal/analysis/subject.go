package analysis

import (
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// standing says where a resource is declared, which decides how much of it Telo checks. A resource has one
// standing. They are bits, so that a check can name the set in which Telo would make it too.
type standing uint8

const (
	// topLevel is a document of the root module.
	topLevel standing = 1 << iota
	// inline is written in a reference slot of the root, outside steps. Telo makes it a document.
	inline
	// inStep is written in a step of the root.
	inStep
	// scoped is declared in a scope of the root.
	scoped
	// inBody is part of a templated kind, in any module.
	inBody
	// exported is what an imported library exports, and private is the rest of it.
	exported
	private

	// documents are what Telo checks against their own kinds.
	documents = topLevel | inline
	// everywhere is for what stops the boot or does harm, which even a fetched library must not.
	everywhere = ^standing(0)
)

// subject is a resource under analysis, with the places of its configuration.
type subject struct {
	*program.Resource
	standing standing
	// host is the place that an inline or scoped resource is written in.
	host *place
	root *place
	// child is the root of the application that the resource runs, if it runs one.
	child *program.Module
	// places holds the root and all under it, in the order written.
	places []*place

	// These are worked out on first use.
	started    *bool
	data       any
	stepsType  *expr.Type
	firstSteps map[string]*place
	envs       memo[envKey, expr.Env]
}

func (s *subject) module() *program.Module { return s.Block.Module }

// isMapping reports whether the subject is the `inputs` and `result` of a templated kind, which are checked
// as if they were a resource.
func (s *subject) isMapping() bool {
	return s.Block.Definition != nil && s.Block.Definition.Body.Mapping == s.Resource
}

func (s *subject) kindName() string {
	if s.isMapping() {
		return s.Kind.QualifiedName()
	}
	return s.KindName
}

func (c *checker) addSubjects(module *program.Module) {
	exports := map[*program.Resource]bool{}
	for _, ref := range module.Exports {
		exports[ref.Target] = true
	}
	hosts := map[*program.Resource]*place{}
	add := func(resource *program.Resource) {
		if resource == nil || resource.Kind == nil || resource.Kind.Slots() == nil {
			return
		}
		s := &subject{Resource: resource, host: hosts[resource]}
		if child := c.program.Children[s.Resource]; child != nil {
			s.child = child.Root
		}
		s.standing = c.standingOf(s, exports[resource])
		s.root = rootPlace(s)
		s.root.walk(func(p *place) {
			s.places = append(s.places, p)
			c.noteTargets(p, hosts)
		})
		c.subjects[resource] = s
		if resource.Import != nil {
			c.importers[resource.Import] = append(c.importers[resource.Import], s)
		}
		if c.checks(module) && resource.Given == nil {
			c.checked = append(c.checked, s)
		}
	}
	add(module.Document)
	for resource := range module.Resources() {
		add(resource)
	}
	for _, kind := range module.Kinds {
		if kind.Body != nil && kind.Body.Block.Definition == kind {
			add(kind.Body.Mapping)
		}
	}
}

// noteTargets records that a place refers to a resource, and that it is the host of those that are written
// in it.
func (c *checker) noteTargets(p *place, hosts map[*program.Resource]*place) {
	if target := p.target(); target != nil {
		c.referrers[target] = append(c.referrers[target], p)
		if target.Inline {
			hosts[target] = p
		}
	}
	if scope, isScope := p.value.(*program.Scope); isScope {
		for _, resource := range scope.Block.Resources {
			if !resource.Inline {
				hosts[resource] = p
			}
		}
	}
}

func (c *checker) standingOf(s *subject, isExported bool) standing {
	switch host := s.host; {
	case s.Block.Definition != nil:
		return inBody
	case s.module() != c.program.Root && (isExported || s.Import != nil):
		return exported
	case s.module() != c.program.Root:
		return private
	case host == nil:
		return topLevel
	case !s.Inline || host.owner.standing == scoped:
		return scoped
	case host.stepList != nil || host.behindRef || host.owner.standing == inStep:
		return inStep
	}
	return inline
}

// hasStanding reports whether a resource has one of the given standings.
func (c *checker) hasStanding(resource *program.Resource, among standing) bool {
	s := c.subjects[resource]
	return s != nil && s.standing&among != 0
}
