package program

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// Body is what a templated kind is made of: resources, in place of a Go controller. Each instance boots its
// own copy of Block, in which `self` is the instance's configuration.
type Body struct {
	Block *Block
	// Inherits is set for a kind that extends another and configures it with `base`. The first resource of
	// Block, the parent part, is then of the parent kind, and serves everything that the instance is asked.
	Inherits bool
	// Targets says which resource serves each of `invoke`, `run`, `provide` and `mount`.
	Targets map[string]*Target
	// Started lists what `targets` starts, in order, when the instance runs.
	Started []*Target
	// Mapping holds `inputs` and `result` in its Config, where the definition has them.
	Mapping *Resource

	// dependencies caches usedInModule. It may be called only once every body of the module is lowered.
	dependencies func() []*Resource
	// expands is set if the body has a choice or a repeat, so that each instance gets a body of its own.
	// broken is set if expanding it has failed, so that the error is not repeated for each instance.
	expands, broken bool
	// site tells what `self` is while the body of one instance is lowered. It is zero at any other time.
	site site
}

// Target names a resource of a body.
type Target struct {
	Name string
	// NameExpr is set for a computed name, as in Resource.
	NameExpr *Expr
	Node     *manifest.Node
}

// declareBody decides whether a kind has a body of its own, inherits one, or needs a controller.
func (m *moduleCompiler) declareBody(kind *Kind) {
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return kind.Node.Get(key) != nil })
	}
	templated := has("resources", "targets", "invoke", "run", "provide", "mount")
	inherits := !templated && kind.Parent != nil && !kind.Parent.Abstract
	switch {
	case kind.Abstract || has("controllers"):
	case templated || (inherits && has("base", "inputs", "result")):
		kind.Body = newBody(kind, inherits)
	case inherits:
		kind.Body, kind.bodyVia = kind.Parent.Body, slices.Concat(kind.parent.via, kind.Parent.bodyVia)
	}
}

// lowerBody lowers a kind's own body. One that expands can be lowered only for an instance, so it is merely
// checked here.
func (m *moduleCompiler) lowerBody(kind *Kind) {
	switch body := kind.Body; {
	case body == nil || body.Block.Definition != kind:
	case body.expands:
		m.sketchBody(kind)
	default:
		m.lowerParts(kind)
	}
}

// lowerParts declares and lowers the resources of a plain body, its targets and its mapping.
func (m *moduleCompiler) lowerParts(kind *Kind) {
	body := kind.Body
	if body.Inherits {
		m.declareBase(kind)
	}
	for _, node := range kind.Node.Get("resources").Elements() {
		m.declareNamed(body.Block, node)
	}
	for _, verb := range []string{"invoke", "run", "provide", "mount"} {
		if node := kind.Node.Get(verb); node != nil {
			body.Targets[verb] = m.target(body.Block, node)
		}
	}
	m.declareStarted(kind)
	body.Mapping = &Resource{Name: kind.Name, Node: kind.Node, At: kind.Node.At, Block: body.Block, Index: -1, Kind: m.core.kindsByName["Definition"]}
	mapping := &manifest.Node{Shape: manifest.Map, At: kind.Node.At}
	for _, field := range kind.Node.Fields {
		if field.Key == "inputs" || field.Key == "result" {
			mapping.Fields = append(mapping.Fields, field)
		}
	}
	m.lowerConfig(body.Mapping, mapping)
	before := len(m.Diagnostics)
	m.lowerBlock(body.Block)
	m.noteBodyProblems(kind, before)
	m.order(body.Block)
}

// declareStarted reads `targets`. A resource that is written there joins the body.
func (m *moduleCompiler) declareStarted(kind *Kind) {
	const invalid = "TEMPLATE_TARGETS_INVALID"
	body, targets := kind.Body, kind.Node.Get("targets")
	if targets != nil && targets.Shape != manifest.List {
		m.Diagnostics.Errorf(invalid, kind.Name, targets.At, "`targets` is a list")
	}
	for i, node := range targets.Elements() {
		switch {
		case node.Tag == manifest.TagRef:
			body.Started = append(body.Started, m.target(body.Block, node))
		case node.Get("kind") != nil:
			name := cmp.Or(node.Get("metadata").Get("name").Text(), "targets_"+cmp.Or(m.labels[node], strconv.Itoa(i)))
			if m.add(body.Block, &Resource{Name: name, KindName: node.Get("kind").Text(), Node: node, At: node.At}) {
				body.Started = append(body.Started, &Target{Name: name, Node: node})
			}
		default:
			m.Diagnostics.Errorf(invalid, kind.Name, node.At, "a target of a kind is a !ref to one of its `resources`, or a resource with its `kind`")
		}
	}
}

// Runs reports whether an instance can be run.
func (b *Body) Runs() bool {
	return b.Targets["run"] != nil || b.Block.Definition.Node.Get("targets") != nil
}

// declareBase adds the parent part to the body of a kind that extends another. Without `base`, it gets the
// instance's own configuration.
func (m *moduleCompiler) declareBase(kind *Kind) {
	base := &Resource{Name: kind.Name, KindName: kind.Node.Get("extends").Text(), Node: kind.Node.Get("base"), Inline: true}
	if base.Node == nil {
		base.Node, base.Forwards = &manifest.Node{Shape: manifest.Map, At: kind.Node.At}, true
	}
	base.At = base.Node.At
	m.add(kind.Body.Block, base)
}

// target reads a name, a `!ref` or a `{kind, name}`.
func (m *moduleCompiler) target(block *Block, node *manifest.Node) *Target {
	target, name := &Target{Node: node}, node
	if node.Shape == manifest.Map {
		name = node.Get("name")
	}
	target.Name, target.NameExpr = m.nameOf(block, name)
	if node.Tag == manifest.TagRef {
		target.Name, _ = node.Scalar.(string)
	}
	return target
}

// computesNames reports whether a resource of the kind's body has a computed name. k may be nil.
func (k *Kind) computesNames() bool {
	return k != nil && slices.ContainsFunc(k.Body.Block.Resources, func(r *Resource) bool { return r.NameExpr != nil })
}

// namesData reports whether a path under `self` leads to plain data, which is fixed once the instance is
// created. A path through a reference does not, because what a resource publishes may change.
func (k *Kind) namesData(path []string) bool {
	slot := k.Slots()
	for _, key := range path {
		slot = slot.Field(key)
		if slot != nil && slot.Kinds != nil {
			return false
		}
	}
	return path != nil
}

// UsedBodies returns the bodies that a boot of the program can reach.
func (p *Program) UsedBodies() map[*Body]bool {
	var blocks []*Block
	for _, module := range p.Modules {
		blocks = append(blocks, module.Block)
	}
	used := map[*Body]bool{}
	for ; len(blocks) > 0; blocks = blocks[1:] {
		for resource := range blocks[0].All() {
			if kind := resource.Kind; kind != nil && kind.Body != nil && !used[kind.Body] {
				used[kind.Body] = true
				blocks = append(blocks, kind.Body.Block)
			}
		}
	}
	return used
}

// usedInModule returns the resources outside the body, in the module that defines it, that the body depends
// on. It includes those of the bodies inside it. An instance depends on them all.
func (b *Body) usedInModule() []*Resource {
	var used []*Resource
	visited, listed := map[*Body]bool{b: true, nil: true}, map[*Resource]bool{}
	for bodies := []*Body{b}; len(bodies) > 0; bodies = bodies[1:] {
		for resource := range bodies[0].Block.All() {
			for _, need := range resource.Dependencies {
				if need.Block == b.Block.Parent && !listed[need] {
					used, listed[need] = append(used, need), true
				}
			}
			if kind := resource.Kind; kind != nil && len(resource.BodyVia) == 0 && !visited[kind.Body] {
				bodies, visited[kind.Body] = append(bodies, kind.Body), true
			}
		}
	}
	return used
}
