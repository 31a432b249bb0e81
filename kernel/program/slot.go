package program

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	fragments     = "telo://manifest#/$defs/"
	stepReference = fragments + "Step"
	// maxSlotWork bounds a table, which unions of recursive schemas can make exponential.
	maxSlotWork = 200_000
)

// Slot says what one place in a kind's configuration takes, and has the slots of the places under it.
//
// Several schemas may apply to one place, through $ref, allOf, anyOf, oneOf, then and else. A slot merges
// the annotations of them all, whichever branch a value would match. Slots may form cycles, as steps
// contain steps. A nil *Slot takes plain data, and its methods may be called.
type Slot struct {
	// Schemas are all the schemas that apply to the place.
	Schemas []schema.Subschema
	// Kinds holds the IDs of the kinds that a reference may name. It is nil outside reference slots.
	Kinds []string
	// TakesType is set for a reference slot that names a type, not an instance.
	TakesType bool
	// ShapeOnly is set for a reference slot whose target is only described, so need not be initialized.
	ShapeOnly bool
	// Phase tells when expressions at this place and under it are evaluated. Never means that the place
	// inherits the phase from above.
	Phase Phase
	// Scope is set for a list of scoped resources, to the pointers of the fields that see them.
	Scope []string
	// Steps is set for a list of steps.
	Steps bool
	// HoldsSchema is set for a place that refers to the fragment JsonSchema7 or KindSchema.
	HoldsSchema bool

	// Fields holds the slots of a map's declared properties.
	Fields map[string]*Slot
	// Rest applies to the other fields of a map, and Items to the elements of a list.
	Rest, Items *Slot

	// all is set on the slot of a whole configuration.
	all func() []*Slot
}

// All returns the slot and all under it, in a fixed order. The caller must not change the slice.
func (s *Slot) All() []*Slot {
	if s == nil || s.all == nil {
		return s.gather()
	}
	return s.all()
}

func (s *Slot) gather() (slots []*Slot) {
	seen := map[*Slot]bool{nil: true}
	add := func(slot *Slot) {
		if !seen[slot] {
			seen[slot], slots = true, append(slots, slot)
		}
	}
	add(s)
	for i := 0; i < len(slots); i++ { //nolint:intrange // The loop adds slots.
		for _, key := range slices.Sorted(maps.Keys(slots[i].Fields)) {
			add(slots[i].Fields[key])
		}
		add(slots[i].Rest)
		add(slots[i].Items)
	}
	return slots
}

// Field returns the slot of a map's field.
func (s *Slot) Field(key string) *Slot {
	if s == nil {
		return nil
	}
	if field, found := s.Fields[key]; found {
		return field
	}
	return s.Rest
}

// Item returns the slot of a list's elements.
func (s *Slot) Item() *Slot {
	if s == nil {
		return nil
	}
	return s.Items
}

// Annotation returns a keyword from the first of the slot's schemas that has it.
func (s *Slot) Annotation(keyword string) (any, bool) {
	if s != nil {
		for _, sub := range s.Schemas {
			if annotation, found := sub.Node.Get(keyword); found {
				return annotation, true
			}
		}
	}
	return nil, false
}

// slotBuilder builds the slots of one kind. Places to which the same schemas apply share a slot, which is
// what ends the walk of a recursive schema.
type slotBuilder struct {
	resolve schema.Resolver
	// built holds the slots so far, keyed by the addresses of their schemas.
	built map[string]*Slot
	work  int
}

func newSlotBuilder(resolve schema.Resolver) *slotBuilder {
	return &slotBuilder{resolve: resolve, built: map[string]*Slot{}}
}

func (m *moduleCompiler) buildSlots(kind *Kind) *Slot {
	if !m.spendEffort(0, kind.Node.At) {
		return &Slot{}
	}
	builder := newSlotBuilder(m.resolve)
	root := builder.root(kind)
	if builder.work > maxSlotWork {
		m.report(fault.Limit("a kind's schema may have %d places", maxSlotWork), "", kind.Name, kind.Node.Locate("schema"))
	}
	m.spendEffort(builder.work, kind.Node.At)
	return root
}

// root returns the slot of a kind's whole configuration.
func (b *slotBuilder) root(kind *Kind) *Slot {
	root := *b.slot([]schema.Subschema{schema.Root(kind.Document)})
	if root.Phase == Never && kind.Is(Provider) {
		root.Phase = Startup
	}
	// The list is kept, because the checks of every application ask for it again.
	root.all = sync.OnceValue(root.gather)
	return &root
}

// slot returns the slot of a place to which the given schemas apply, and builds those under it.
func (b *slotBuilder) slot(schemas []schema.Subschema) *Slot {
	if len(schemas) == 0 {
		return nil
	}
	slot := &Slot{}
	var identity []byte
	for _, sub := range schemas {
		b.gather(slot, sub)
	}
	for _, sub := range slot.Schemas {
		identity = fmt.Appendf(identity, "%p", sub.Node)
	}
	if known, found := b.built[string(identity)]; found {
		return known
	}
	b.built[string(identity)] = slot

	fields := map[string][]schema.Subschema{}
	var rest, items []schema.Subschema
	for _, sub := range slot.Schemas {
		slot.annotate(sub.Node)
		for key, property := range sub.Node.Map("properties").All() {
			fields[key] = append(fields[key], sub.Children(property)...)
		}
		rest = append(rest, sub.Children(sub.Node.At("additionalProperties"), sub.Node.Map("patternProperties").Values())...)
		items = append(items, sub.Children(sub.Node.At("items"), sub.Node.At("prefixItems"))...)
	}
	if len(fields) > 0 {
		slot.Fields = make(map[string]*Slot, len(fields))
	}
	for key, described := range fields {
		slot.Fields[key] = b.slot(described)
	}
	slot.Rest, slot.Items = b.slot(rest), b.slot(items)
	return slot
}

// gather adds a schema to a slot, with all that apply wherever it does.
func (b *slotBuilder) gather(slot *Slot, sub schema.Subschema) {
	b.work += 1 + len(slot.Schemas)
	if b.work > maxSlotWork || slices.ContainsFunc(slot.Schemas, func(known schema.Subschema) bool { return known.Node == sub.Node }) {
		return
	}
	slot.Schemas = append(slot.Schemas, sub)
	if target, found := sub.Follow(b.resolve); found {
		b.gather(slot, target)
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf", "then", "else"} {
		for _, branch := range sub.Children(sub.Node.At(keyword)) {
			b.gather(slot, branch)
		}
	}
}

// annotate adds the x-telo annotations of one schema to the slot.
func (s *Slot) annotate(node *value.Map) {
	if reference, found := node.Get("x-telo-ref"); found {
		if structured, isMap := reference.(*value.Map); isMap {
			reference, s.ShapeOnly = structured.At("kind"), structured.At("use") == "schema"
		}
		s.Kinds = append(append([]string{}, s.Kinds...), texts(reference)...)
		s.TakesType = slices.Contains(s.Kinds, TypeKind) || slices.Contains(s.Kinds, JSONSchema)
	}
	if scope, found := node.Get("x-telo-scope"); found {
		s.Scope = append([]string{}, texts(scope)...)
	}
	s.HoldsSchema = s.HoldsSchema || node.Text("$ref") == fragments+"JsonSchema7" || node.Text("$ref") == fragments+"KindSchema"
	s.Steps = s.Steps || node.Has("x-telo-step-context") || node.Map("items").Text("$ref") == stepReference
	switch {
	case node.Text("x-telo-eval") == "compile":
		s.Phase = max(s.Phase, Startup)
	case s.Steps || node.Text("x-telo-eval") == "runtime" || node.Has("x-telo-context") || node.Has("x-telo-error-context"):
		s.Phase = Runtime
	}
}

// texts reads a string or a list of strings.
func texts(v any) []string {
	var all []string
	for leaf := range value.Leaves(v) {
		if text, isText := leaf.(string); isText {
			all = append(all, text)
		}
	}
	return all
}
