package program

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/telo-operator/telo-operator/kernel/manifest"
)

// Body is what a kind without a controller is made of. Each instance boots its own Block, in which
// `self` is the instance's configuration.
type Body struct {
	Block *Block
	// Inherits is set when Block's first resource is the parent kind, configured by `base`. The
	// instance then is that resource, to all who use it.
	Inherits bool
	// Targets says which resource serves each of `invoke`, `run`, `provide` and `mount`.
	Targets map[string]*Target
	// Started lists what `targets` starts, in order, when the instance runs.
	Started []*Target
	// Mapping holds `inputs` and `result` in its Config, where the definition has them.
	Mapping *Resource

	// needs is usedInModule, computed once every body of the module is lowered.
	needs func() []*Resource
	// expands is set if each instance gets a body of its own, and broken if none can.
	expands, broken bool
	// site is that of the body's expressions, while a body that one instance has is lowered.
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

func (m *moduleCompiler) lowerBody(kind *Kind) {
	switch body := kind.Body; {
	case body == nil || body.Block.Definition != kind:
	case body.expands:
		m.sketchBody(kind)
	default:
		m.lowerParts(kind)
	}
}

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
	if target.Name, target.NameExpr = m.nameOf(block, name); node.Tag == manifest.TagRef {
		target.Name, _ = node.Scalar.(string)
	}
	return target
}

// computesNames reports whether a resource of the kind's body has a computed name. k may be nil.
func (k *Kind) computesNames() bool {
	return k != nil && slices.ContainsFunc(k.Body.Block.Resources, func(r *Resource) bool { return r.NameExpr != nil })
}

// namesData reports whether a path into the kind's configuration stays clear of references, behind
// which values may change.
func (k *Kind) namesData(path []string) bool {
	slot := k.Slots
	for _, key := range path {
		if slot = slot.Field(key); slot != nil && slot.Kinds != nil {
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

// usedInModule returns the resources of the defining module that the body uses, at any depth.
func (b *Body) usedInModule() []*Resource {
	var used []*Resource
	visited, listed := map[*Body]bool{b: true, nil: true}, map[*Resource]bool{}
	for bodies := []*Body{b}; len(bodies) > 0; bodies = bodies[1:] {
		for resource := range bodies[0].Block.All() {
			for _, need := range resource.Needs {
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
