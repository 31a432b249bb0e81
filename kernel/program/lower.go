package program

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// lowering turns the nodes of one resource into its configuration.
type lowering struct {
	*moduleCompiler
	resource *Resource
}

// place is a position in a configuration, with what it inherits from above.
type place struct {
	slot    *Slot
	path    []string
	phase   Phase
	inSteps bool
	// block is where names resolve, and where an inline resource goes.
	block *Block
}

// lowerBlock lowers the resources that have not been yet, and the inline ones that this adds.
func (m *moduleCompiler) lowerBlock(block *Block) {
	for i := 0; i < len(block.Resources); i++ { //nolint:intrange // The list grows meanwhile.
		if resource := block.Resources[i]; resource.Config == nil {
			m.lowerResource(resource)
		}
	}
}

func (m *moduleCompiler) lowerResource(resource *Resource) {
	resource.Config = value.NewMap(0)
	if resource.Kind == nil {
		link := m.findKind(resource.KindName, resource.Name, resource.Node.Locate("kind"))
		if resource.Kind = link.Kind; link.Kind == nil {
			return
		}
		resource.Version = link.version()
		if len(link.via) > 0 && link.via[0].Node.Get("logging") != nil {
			resource.KindImport = link.via[0]
		}
		if link.Kind.Body != nil {
			resource.BodyVia = slices.Concat(link.via, link.Kind.bodyVia)
		}
	}
	if resource.Declares != nil {
		resource.Config, _ = m.data(resource.Node.Without("kind", "metadata")).(*value.Map)
		return
	}
	m.lowerConfig(resource, resource.Node.Without("kind", "metadata"))
	resource.Input, resource.Output = resource.Kind.Input, resource.Kind.Output
	if own, declared := resource.Config.At("inputType").(*Type); declared {
		resource.Input = own
	}
	if own, declared := resource.Config.At("outputType").(*Type); declared {
		resource.Output = own
	}
}

func (m *moduleCompiler) lowerConfig(resource *Resource, node *manifest.Node) {
	l := &lowering{moduleCompiler: m, resource: resource}
	root := place{slot: resource.Kind.Slots, phase: resource.Kind.Slots.Phase, block: resource.Block}
	resource.Config = l.lowerMap(node, root)
}

func (l *lowering) lower(node *manifest.Node, at place) any {
	if slot := at.slot; slot != nil && slot.Kinds != nil {
		if lowered, handled := l.referenceSlot(node, at); handled {
			return lowered
		}
	}
	switch node.Shape {
	case manifest.List:
		items := make([]any, len(node.Items))
		for i, item := range node.Items {
			if at.slot != nil && at.slot.Steps {
				l.noteStep(item)
			}
			items[i] = l.lower(item, at.child(strconv.Itoa(i), at.slot.Item()))
		}
		return items
	case manifest.Map:
		return l.lowerMap(node, at)
	default:
		return l.scalar(node, at)
	}
}

func (l *lowering) noteStep(step *manifest.Node) {
	if l.resource.StepAt == nil {
		l.resource.StepAt = map[string]fault.Position{}
	}
	name, at := step.Get("name").Text(), step.At
	if _, repeated := l.resource.StepAt[name]; repeated || name == "" {
		at = fault.Position{}
	}
	l.resource.StepAt[name] = at
}

func (p place) child(key string, slot *Slot) place {
	p.slot, p.path = slot, append(p.path, key)
	if slot != nil {
		p.inSteps = p.inSteps || slot.Steps
		if slot.Phase != Never {
			p.phase = slot.Phase
		}
	}
	return p
}

func (l *lowering) lowerMap(node *manifest.Node, at place) *value.Map {
	// A scope is declared first, because the fields that see it may be written before it.
	scopes := map[string]*Scope{}
	for _, field := range node.Fields {
		if slot := at.slot.Field(field.Key); slot != nil && slot.Scope != nil {
			scopes[field.Key] = l.declareScope(field.Value, slot, at.block)
		}
	}
	object := value.NewMap(len(node.Fields))
	for _, field := range node.Fields {
		if scope := scopes[field.Key]; scope != nil {
			object.Set(field.Key, scope)
		} else if !l.setCanonical(object, field) {
			object.Set(field.Key, l.lower(field.Value, l.enterScopes(at.child(field.Key, at.slot.Field(field.Key)))))
		}
	}
	for _, field := range node.Fields {
		if scope := scopes[field.Key]; scope != nil {
			l.lowerBlock(scope.Block)
			l.order(scope.Block)
		}
	}
	return object
}

func (l *lowering) declareScope(node *manifest.Node, slot *Slot, parent *Block) *Scope {
	const notInline = "SCOPE_ENTRY_NOT_INLINE"
	scope := &Scope{Block: newBlock(l.module, parent), Visible: slot.Scope}
	l.resource.Scopes = append(l.resource.Scopes, scope)
	if node.Shape != manifest.List && node.Value() != nil {
		l.Diagnostics.Errorf(notInline, l.resource.Name, node.At, "a scope is a list of resources")
	}
	for _, entry := range node.Items {
		if entry.Shape != manifest.Map || (entry.Get("name") != nil && entry.Get("metadata") == nil) {
			l.Diagnostics.Errorf(notInline, l.resource.Name, entry.At, "a scope declares its resources, each with `kind` and `metadata.name`; it cannot refer to one")
			continue
		}
		l.declareNamed(scope.Block, entry)
	}
	return scope
}

// enterScopes moves into the scope that is visible at a place, if one is.
func (l *lowering) enterScopes(at place) place {
	for _, scope := range l.resource.Scopes {
		if slices.Contains(scope.Visible, "/"+strings.Join(at.path, "/")) {
			at.block = scope.Block
		}
	}
	return at
}

// referenceSlot lowers what is special in a reference slot. An expression there, or a map that is no
// resource (such as a gated target), is left to the caller.
func (l *lowering) referenceSlot(node *manifest.Node, at place) (lowered any, handled bool) {
	inBody := at.block.Definition != nil
	named := node.Get("kind") != nil && node.Get("name") != nil && len(node.Without("kind", "name", "alias").Fields) == 0
	switch {
	case node.Shape == manifest.Scalar && (node.Scalar == nil || node.Tag == manifest.TagCEL || strings.Contains(node.Text(), "${{")):
		return nil, false
	case at.slot.TakesType:
		return l.typeField(l.siteIn(l.resource, at.block), node), true
	case named && inBody:
		name, _ := l.nameOf(at.block, node.Get("name"))
		return l.reference(name, node, at), true
	case named:
		return l.refuseForm(node.Get("name").Text(), node, at), true
	case node.Text() != "" && !at.slot.takesText():
		return l.refuseForm(node.Text(), node, at), true
	case node.Get("kind") != nil:
		return l.inline(node, at), true
	}
	return nil, false
}

// takesText reports whether a reference slot is a union with text that is no reference.
func (s *Slot) takesText() bool {
	first := s.Schemas[0].Node
	return !first.Has("x-telo-ref") && slices.ContainsFunc(s.Schemas, func(sub Subschema) bool {
		return !sub.Node.Has("x-telo-ref") && sub.Node.Text("type") == "string"
	})
}

func (l *lowering) refuseForm(name string, node *manifest.Node, at place) *Ref {
	l.Diagnostics.Errorf("INVALID_REFERENCE_FORM", l.resource.Name, node.At, "%s takes a reference; write `!ref %s`", DottedPath(at.path), name)
	l.Diagnostics[len(l.Diagnostics)-1].Fix = "!ref " + name
	return &Ref{Name: name, At: node.At}
}

func (l *lowering) reference(name string, node *manifest.Node, at place) *Ref {
	return l.record(l.findResource(at.block, name, l.resource.Name, node.At), at)
}

func (l *lowering) record(ref *Ref, at place) *Ref {
	ref.Path, ref.Slot, ref.InSteps = slices.Clone(at.path), at.slot, at.inSteps
	l.resource.Refs = append(l.resource.Refs, ref)
	return ref
}

// inline declares a resource that is written in a reference slot. It is named after its place, with
// a list's item going by its `name` if it has one.
func (l *lowering) inline(node *manifest.Node, at place) *Ref {
	name, parent := l.resource.Name, l.resource.Node
	for _, key := range at.path {
		child := parent.Get(key)
		if i, err := strconv.Atoi(key); err == nil && i < len(parent.Elements()) {
			child = parent.Items[i]
			key = cmp.Or(child.Get("name").Text(), key)
		}
		name, parent = name+"_"+key, child
	}
	name = cmp.Or(node.Get("metadata").Get("name").Text(), name)
	resource := &Resource{Name: name, KindName: node.Get("kind").Text(), Node: node, At: node.At, Inline: true}
	ref := &Ref{Name: name, At: node.At}
	if l.add(at.block, resource) {
		ref.Target = resource
	}
	return l.record(ref, at)
}

// DottedPath renders a path in a configuration, as in steps[1].inputs.name.
func DottedPath(path []string) string {
	var dotted strings.Builder
	for i, key := range path {
		if _, err := strconv.Atoi(key); err == nil {
			dotted.WriteString("[" + key + "]")
			continue
		}
		if i > 0 {
			dotted.WriteByte('.')
		}
		dotted.WriteString(key)
	}
	return dotted.String()
}
