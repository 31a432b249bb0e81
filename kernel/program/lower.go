package program

import (
	"slices"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// lowering turns the YAML nodes of one resource into its Config. It walks the nodes and the kind's slots
// together. On the way it compiles expressions, resolves references, and declares the inline and scoped
// resources that it finds.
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
	// inSchema is set in a type, and in a field that holds schemas. Elsewhere everything is read as data.
	inSchema bool
	reading  schema.Reading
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

// lowerResource resolves a resource's kind, and builds its Config and its contract.
func (m *moduleCompiler) lowerResource(resource *Resource) {
	resource.Config = value.NewMap(0)
	if resource.Kind == nil {
		before := len(m.Diagnostics)
		link := m.findKind(resource.KindName, resource.Name, resource.Node.Locate("kind"))
		resource.Kind = link.Kind
		if link.Kind == nil {
			if resource.EventName != "" && len(m.Diagnostics) > before {
				// In a step, Telo has one code for a kind that is unknown and one that is not exported.
				m.Diagnostics[len(m.Diagnostics)-1].Code = undefinedKind
			}
			return
		}
		resource.Version = link.version()
		if len(link.via) > 0 && link.via[0].Node.Get("logging") != nil {
			resource.KindImport = link.via[0]
		}
		if link.Kind.Body != nil {
			resource.BodyVia = slices.Concat(link.via, link.Kind.bodyVia)
			if link.Kind.Body.expands {
				m.giveOwnBody(resource)
			}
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
	root := place{slot: resource.Kind.Slots(), phase: resource.Kind.Slots().Phase, block: resource.Block}
	resource.Config = l.lowerMap(node, root)
}

// lower returns the value of a node at a place.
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
				item = l.namedStep(item)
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

// noteStep records the position of a step under its name. A name that is used twice gets no position.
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

// child returns the place under a key. It inherits the phase unless its slot sets one.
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

// lowerMap lowers the fields of a map, and the resources of any scope among them.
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
		} else if !l.isKeyword(field.Key, at) || !l.setCanonical(object, field) {
			object.Set(field.Key, l.lowerField(field, at))
		}
	}
	for _, field := range node.Fields {
		if scope := scopes[field.Key]; scope != nil {
			l.lowerBlock(scope.Block)
			l.onceNamed(scope.Block, func() { l.order(scope.Block) })
		}
	}
	return object
}

// isKeyword reports whether a key is to be read as a keyword of JSON Schema. A templated kind or a library
// may use any of its fields as a schema, so in those a `$ref` counts wherever it stands.
func (l *lowering) isKeyword(key string, at place) bool {
	if at.inSchema {
		return at.reading == schema.AsSchema
	}
	return key == "$ref" && (l.resource.Kind.Module.Builtin == nil || l.resource.Kind.Body != nil || l.resource.Import != nil)
}

// lowerField lowers the value of one field. It decides whether the field holds a schema, in which `!ref`
// and `$ref` name types.
func (l *lowering) lowerField(field manifest.Field, holder place) any {
	slot := holder.slot.Field(field.Key)
	at := l.enterScopes(holder.child(field.Key, slot))
	at.reading = holder.reading.Under(field.Key)
	// The field `schema` holds one schema or, as a route's does, one in each of the fields that it declares.
	namedSchema := field.Key == "schema" && slot != nil && slot != holder.slot.Rest && slot.Kinds == nil
	oneOfSeveral := holder.reading == schema.AsNames && holder.slot != nil && holder.slot.Fields != nil
	switch {
	case !holder.inSchema && namedSchema && slot.Fields != nil:
		at.inSchema, at.reading = true, schema.AsNames
	case oneOfSeveral || (!holder.inSchema && (namedSchema || (slot != nil && slot.HoldsSchema))):
		at.inSchema, at.reading = true, readingOf(field.Value)
		document := l.lower(field.Value, at)
		l.resource.schemas = append(l.resource.schemas, fieldSchema{document: document, path: DottedPath(at.path), at: field.At})
		return document
	case isValueOfStep(field.Key, holder) && l.module.Speaks(WholeStepValues):
		return withWholeNumbers(l.lower(field.Value, at))
	}
	return l.lower(field.Value, at)
}

// declareScope makes the block of a `with` list, and declares its resources. They are lowered later, once
// all their names are known.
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
		if !l.hoisted[entry] {
			l.declareNamed(scope.Block, entry)
		}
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

// prefixDiagnostics prefixes the diagnostics from an index on with what they are about and its path, as in
// "expression at 'inputs.id': ".
func (l *lowering) prefixDiagnostics(from int, what string, at place) {
	for i := from; i < len(l.Diagnostics) && len(at.path) > 0; i++ {
		l.Diagnostics[i].Message = what + " at '" + DottedPath(at.path) + "': " + l.Diagnostics[i].Message
	}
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
