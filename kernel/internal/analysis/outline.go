package analysis

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// An editor asks about a path through a file as it is written, and the passes know places in resources as
// they are compiled. The two differ: a choice is replaced by one of its branches, which shifts the items of
// a list, and a resource that is half written may not be compiled at all. So an outline follows the written
// path from the top, and recognizes compiled nodes by their positions. For a resource that the compiler has
// left out, it makes up one of that kind with an empty configuration.

// outline is the state of one call of SiteAt.
type outline struct {
	*checker
	// onPath holds the positions of the nodes on the path.
	onPath map[nodeID]bool
	// declared holds the resources by the positions of their nodes.
	declared map[fault.Position]*program.Resource
}

// nodeID recognizes a node in another reading of its file. A map starts where its first key does.
type nodeID struct {
	at    fault.Position
	shape manifest.Shape
}

func idOf(node *manifest.Node) nodeID { return nodeID{at: node.At, shape: node.Shape} }

// SiteAt describes the place that a path leads to. It returns nil for a program that has no root.
func SiteAt(compiled *program.Program, path []manifest.Field) *Site {
	o := &outline{onPath: map[nodeID]bool{}, declared: map[fault.Position]*program.Resource{}}
	for _, step := range path {
		o.onPath[idOf(step.Value)] = true
	}
	configuration := o.bestOf(compiled.Configurations())
	if configuration == nil {
		return nil
	}
	o.checker = newChecker(configuration, schema.NewCache(schema.CacheOptions{}))
	module := moduleOfFile(configuration, path[0].Value.At.File)
	o.index(module)

	site := (&Site{outline: o, Block: module.Block, TakesResource: true}).reach(path[0].Value)
	for i := 1; i < len(path); i++ {
		holder, step := path[i-1].Value, path[i]
		switch {
		case !holder.Expands():
			site = site.child(step.Key, holder.Shape == manifest.List).reach(step.Value)
		case step.Key == "cases" && i+1 < len(path):
			i++
			site = site.reach(path[i].Value)
		case slices.Contains([]string{"then", "else", "default", "emit"}, step.Key):
			site = site.reach(step.Value)
		default:
			return site.opaque()
		}
	}
	if path[len(path)-1].Value.Expands() {
		return site.opaque()
	}
	return site
}

// bestOf returns the configuration whose choices keep most of the path.
func (o *outline) bestOf(configurations []*program.Program) *program.Program {
	var best *program.Program
	most := -1
	for _, configuration := range configurations {
		if configuration.Root == nil {
			continue
		}
		kept := map[nodeID]bool{}
		keep := func(node *manifest.Node) bool {
			if o.onPath[idOf(node)] {
				kept[idOf(node)] = true
			}
			return false
		}
		for _, module := range configuration.Modules {
			if module.Builtin == nil && len(configurations) > 1 {
				module.Document.Node.Contains(keep)
				for _, resource := range module.Block.Resources {
					resource.Node.Contains(keep)
				}
			}
		}
		if len(kept) > most {
			best, most = configuration, len(kept)
		}
	}
	return best
}

// moduleOfFile returns the module that a file declares or is included in, and otherwise the root.
func moduleOfFile(compiled *program.Program, file string) *program.Module {
	for _, module := range slices.Backward(compiled.Modules) {
		inFile := func(resource *program.Resource) bool { return resource.At.File == file }
		if inFile(module.Document) || slices.ContainsFunc(module.Block.Resources, inFile) {
			return module
		}
	}
	return compiled.Root
}

func (o *outline) index(module *program.Module) {
	add := func(resource *program.Resource) {
		if resource == nil || resource.Given != nil || resource.Forwards {
			return
		}
		// The node of an import that is written as its source alone is made up, at the position of its alias.
		isShortImport := module.Imports[resource.Name] == resource && resource.Node.At == resource.At && resource.Node.Get("kind") == nil
		if !isShortImport && o.declared[resource.Node.At] == nil {
			o.declared[resource.Node.At] = resource
		}
	}
	add(module.Document)
	for resource := range module.Block.All() {
		add(resource)
	}
	for _, kind := range module.Kinds {
		for _, version := range append([]*program.Kind{kind}, kind.Sketches...) {
			if body := version.Body; body != nil && body.Block.Definition == version {
				add(body.Mapping)
				for resource := range body.Block.All() {
					add(resource)
				}
			}
		}
	}
}

// reach returns the site as it is with a node written there: that of a resource, if the node is one.
func (s *Site) reach(node *manifest.Node) *Site {
	if node.Shape != manifest.Map || node.Expands() {
		return s
	}
	resource := s.outline.declared[node.At]
	if resource == nil && s.TakesResource && node.Get("kind") != nil {
		resource = s.madeUp(node)
	}
	if resource == nil {
		return s
	}
	entered := &Site{outline: s.outline, Host: s, Resource: resource, Block: resource.Block, node: resource.Node}
	if resource.Kind == nil || resource.Kind.Slots() == nil {
		return entered
	}
	owner := s.outline.subjects[resource]
	if owner == nil {
		owner = &subject{Resource: resource, standing: topLevel}
		if resource.Block.Definition != nil {
			owner.standing = inBody
		}
		owner.root = rootPlace(owner)
		owner.root.walk(func(p *place) { owner.places = append(owner.places, p) })
	}
	entered.place, entered.Slot = owner.root, owner.root.slot
	return entered
}

func (s *Site) madeUp(node *manifest.Node) *program.Resource {
	name := node.Get("kind").Text()
	if name == "Telo.Abstract" {
		name = definitionKind
	}
	return &program.Resource{
		Node: node, At: node.At, KindName: name, Kind: s.Block.Module.FindKind(name), Block: s.Block, Config: value.NewMap(0), Index: -1,
	}
}

const definitionKind = "Telo.Definition"

// opaque returns the site of what a choice or a repeat says of itself, such as its condition.
func (s *Site) opaque() *Site {
	return &Site{outline: s.outline, Resource: s.Resource, Block: s.Block, place: s.place}
}

// child returns the site of a field, or of the list's item that is on the path.
func (s *Site) child(key string, isItem bool) *Site {
	child := &Site{outline: s.outline, Resource: s.Resource, Host: s.Host, Block: s.Block, InSchema: s.InSchema, node: s.node.Get(key)}
	if isItem {
		i := slices.IndexFunc(s.node.Elements(), func(item *manifest.Node) bool { return s.outline.onPath[idOf(item)] })
		if i >= 0 {
			key, child.node = strconv.Itoa(i), s.node.Items[i]
		}
	}
	child.Path = append(slices.Clone(s.Path), key)
	if s.place == nil {
		return child
	}
	switch {
	case !isItem:
		child.Slot, child.place = s.Slot.Field(key), s.place.child(key, s.place.slot.Field(key), s.place.object().At(key))
	case child.node != nil:
		child.Slot, child.place = s.Slot.Item(), s.place.child(key, s.place.slot.Item(), schema.AtPointer(s.place.value, key))
	default:
		child.Slot, child.place = s.Slot.Item(), s.place.child(key, s.place.slot.Item(), nil)
	}
	for _, scope := range s.Resource.Scopes {
		if slices.Contains(scope.Visible, "/"+strings.Join(child.Path, "/")) {
			child.Block = scope.Block
		}
	}
	inBodyList := s.isDefinition() && len(s.Path) == 1 && (s.Path[0] == "resources" || s.Path[0] == "targets")
	isContract := s.isDefinition() && len(s.Path) == 0 && (key == "inputType" || key == "outputType")
	child.TakesResource = child.IsReference() || isContract || isItem && (inBodyList || s.Slot != nil && s.Slot.Scope != nil)
	if document := child.dependentSchema(); document != nil {
		child.Slot = s.outline.program.SlotOf(document)
	}
	if !s.InSchema && child.startsSchema() {
		child.Slot, child.InSchema = s.Block.Module.FindKind("Telo.Schema").Slots().Field("schema"), true
	}
	return child
}

func (s *Site) isDefinition() bool { return s.Resource.Kind == s.Block.Module.FindKind(definitionKind) }

// startsSchema reports whether a JSON Schema is written at the site.
func (s *Site) startsSchema() bool {
	p := s.place
	switch {
	case s.isDefinition():
		return len(s.Path) == 1 && slices.Contains([]string{"schema", "status", "inputType", "outputType"}, p.key)
	case p.slot == nil:
		return false
	case p.key == "schema":
		return p.slot.Fields == nil && p.slot.Kinds == nil
	}
	// A field `schema` that declares fields, as a route's does, holds a schema in each.
	return p.slot.TakesType || p.slot.HoldsSchema || p.parent.key == "schema"
}

// dependentSchema returns the schema that the value at the site must have because of another field, or nil.
func (s *Site) dependentSchema() *value.Map {
	owner := s.place.owner
	if field := s.place.annotationText("x-telo-value-schema-from"); field != "" {
		return asMap(s.outline.typeIn(owner.Config.At(field)).Schema)
	}
	if library := owner.Import; library != nil && len(s.Path) == 1 {
		inputs, isSection := map[string][]*program.Input{"variables": library.Variables, "secrets": library.Secrets}[s.Path[0]]
		if !isSection {
			return nil
		}
		properties := value.NewMap(len(inputs))
		for _, input := range inputs {
			properties.Set(input.Name, cmp.Or(input.Declaration, value.NewMap(0)))
		}
		return objectOf(properties, false)
	}
	for _, ref := range owner.places {
		if target := ref.target(); target != nil && ref.slot != nil {
			if inputs := inputsOf(ref); inputs != nil && slices.Equal(inputs.path(), s.Path) {
				return asMap(s.outline.declaredType(target.Input).Schema)
			}
		}
	}
	return nil
}
