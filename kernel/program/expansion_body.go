package program

import (
	"slices"
	"sync"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// The body of a kind with choices or repeats depends on what an instance writes. Each instance therefore
// gets a copy of the kind, with the same ID and a plain body of its own. The kind's own Body stays empty.

// maxBodyDepth bounds how deep such instances nest, as they do when a kind contains itself.
const maxBodyDepth = 32

// markExpanding marks the bodies that must be expanded for each instance: those with a choice or a repeat,
// and those that hold an instance of such a kind.
func (m *moduleCompiler) markExpanding() {
	if !m.parser.Expands() {
		return
	}
	users := map[*Body][]*Body{}
	var found []*Body
	for _, kind := range m.module.Kinds {
		if kind.Body == nil || kind.Body.Block.Definition != kind {
			continue
		}
		uses := func(used *Kind) bool {
			if used == nil || used.Body == nil {
				return false
			}
			users[used.Body] = append(users[used.Body], kind.Body)
			return used.Body.expands
		}
		expands := kind.Node.Without("kind", "schema").Contains(func(node *manifest.Node) bool {
			if !isResource(node) {
				return node.Expands()
			}
			link, _ := m.lookupKind(node.Get("kind").Text())
			return uses(link.Kind)
		})
		if expands || (kind.Body.Inherits && uses(kind.Parent)) {
			found = append(found, kind.Body)
		}
	}
	for ; len(found) > 0; found = found[1:] {
		if body := found[0]; !body.expands {
			body.expands, found = true, append(found, users[body]...)
		}
	}
}

// definition returns a kind's document with its body expanded.
func (x *expander) definition(node *manifest.Node) *manifest.Node {
	expanded := node.Without(bodyFields...)
	for _, field := range node.Fields {
		if slices.Contains(bodyFields, field.Key) {
			for _, member := range x.expand(field.Value, tagContext{}) {
				expanded.Fields = append(expanded.Fields, manifest.Field{Key: field.Key, At: field.At, Value: member})
			}
		}
	}
	return expanded
}

// withBody returns a copy of the kind, with an empty body that is to be lowered from node.
func (k *Kind) withBody(node *manifest.Node) *Kind {
	copied := *k
	copied.Node, copied.Sketches, copied.Origin = node, nil, k
	copied.Body = newBody(&copied, k.Body.Inherits)
	return &copied
}

func newBody(kind *Kind, inherits bool) *Body {
	body := &Body{Block: newBlock(kind.Module, kind.Module.Block), Inherits: inherits, Targets: map[string]*Target{}}
	body.Block.Definition, body.dependencies = kind, sync.OnceValue(body.usedInModule)
	return body
}

// giveOwnBody expands the body of a resource's kind for that resource, and replaces its Kind with a copy
// that has the result. It does nothing in a sketch, where the enclosing instance is not known.
func (m *moduleCompiler) giveOwnBody(resource *Resource) {
	outer := site{use: m.use}
	if definition := resource.Block.Definition; definition != nil {
		outer = definition.Body.site
	}
	generic := resource.Kind.Body.Block.Definition
	if outer.use == nil || generic.Body.broken {
		return
	}
	m.bodyDepth++
	if m.bodyDepth > maxBodyDepth {
		m.report(fault.Limit("kinds with choices or repeats may nest %d deep", maxBodyDepth), "", resource.Name, resource.At)
		generic.Body.broken = true
	}
	defer func() { m.bodyDepth-- }()

	outer.block = resource.Block
	self := outer.self
	if !resource.Forwards {
		self = &fact{node: resource.Node.With("name", manifest.NodeOf(resource.Name, resource.At)), slot: resource.Kind.Slots(), site: outer}
	}
	use := outer.use.through(resource.BodyVia)
	special := use.compiler.expandBody(generic, site{use: use, self: self})
	switch {
	case special == nil:
	case resource.Kind == generic:
		resource.Kind = special
	default:
		heir := *resource.Kind
		heir.Body, heir.Origin = special.Body, resource.Kind
		resource.Kind = &heir
	}
}

// expandBody returns a copy of one of the module's kinds for an instance, or nil after a failure.
func (m *moduleCompiler) expandBody(generic *Kind, instance site) *Kind {
	if !slices.Contains(m.loading, m.module) {
		// The module is a library that has been compiled.
		m.loading, m.typeLinks = append(m.loading, m.module), nil
		defer func() { m.loading = m.loading[:len(m.loading)-1] }()
		defer m.finishFrom(len(m.module.Kinds), len(m.module.Types))
	}
	x := &expander{moduleCompiler: m, site: instance, families: map[string]*family{}}
	node := x.definition(generic.Node)
	if x.failed || generic.Body.broken {
		return nil
	}
	special := generic.withBody(node)
	special.Body.site = instance
	m.module.Kinds = append(m.module.Kinds, special)
	m.lowerParts(special)
	// The program must not keep the compilation alive.
	special.Body.site = site{}
	return special
}

// finishFrom runs the stages after lowering on the kinds and types that were added to a finished module,
// starting at the two indexes. Those stages visit all that the module holds, so the older entries are taken
// out meanwhile.
func (m *moduleCompiler) finishFrom(kinds, types int) {
	module := m.module
	allKinds, earlierTypes, resources := module.Kinds, module.Types[:types], module.Block.Resources
	module.Kinds, module.Types, module.Block.Resources = module.Kinds[kinds:], slices.Clone(module.Types[types:]), nil
	m.projectContracts()
	m.finishTypes()
	m.validate()
	module.Kinds, module.Types, module.Block.Resources = allKinds, append(earlierTypes, module.Types...), resources
}
