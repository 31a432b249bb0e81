package analysis

import (
	"slices"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// place is a position in a resource's configuration, with the slot that describes it. Its value is
// nil if nothing is written there.
type place struct {
	owner  *subject
	parent *place
	key    string
	slot   *program.Slot
	value  any

	phase program.Phase
	// stepList is the outermost list of steps that the place is, or lies in.
	stepList *place
	// behindRef is set under a local `$ref`, and inherited in a field that the kind has from its parent.
	// Telo finds no annotations in the first, and few in the second.
	behindRef, inherited bool
}

func rootPlace(s *subject) *place {
	return &place{owner: s, slot: s.Kind.Slots(), value: s.Config, phase: s.Kind.Slots().Phase}
}

// at returns the place that keys lead to from p.
func (p *place) at(keys ...string) *place {
	for _, key := range keys {
		if list, isList := p.value.([]any); isList {
			p = p.child(key, p.slot.Item(), schema.AtPointer(list, key))
		} else {
			p = p.child(key, p.slot.Field(key), p.object().At(key))
		}
	}
	return p
}

func (p *place) child(key string, slot *program.Slot, v any) *place {
	child := *p
	child.parent, child.key, child.slot, child.value = p, key, slot, v
	if kind := p.owner.Kind; p.parent == nil && kind.Parent != nil && !isAliasOfCoreKind(kind) {
		fromParent := kind.Parent.Document.Map("properties").Map(key)
		child.inherited = fromParent != nil && fromParent == kind.Document.Map("properties").Map(key)
	}
	if slot == nil {
		return &child
	}
	if slot.Phase != program.Never {
		child.phase = slot.Phase
	}
	if slot.Steps && p.stepList == nil {
		child.stepList = &child
	}
	child.behindRef = p.behindRef || slices.ContainsFunc(slot.Schemas, func(sub schema.Subschema) bool {
		return strings.HasPrefix(sub.Node.Text("$ref"), "#")
	})
	return &child
}

// isAliasOfCoreKind reports whether a kind is a module's name for a core kind, as Run.Sequence is for
// Telo.Sequence. Telo checks its fields as its own, and not as inherited.
func isAliasOfCoreKind(kind *program.Kind) bool {
	return kind.Module.Builtin != nil && (kind.Parent.ID == program.Sequence || kind.Parent.ID == program.Value)
}

func (p *place) walk(visit func(*place)) {
	visit(p)
	for key, field := range p.object().All() {
		p.child(key, p.slot.Field(key), field).walk(visit)
	}
	for _, item := range p.items() {
		item.walk(visit)
	}
}

func (p *place) items() []*place {
	list, _ := p.value.([]any)
	items := make([]*place, len(list))
	for i, item := range list {
		items[i] = p.child(strconv.Itoa(i), p.slot.Item(), item)
	}
	return items
}

func (p *place) object() *value.Map { return asMap(p.value) }

func (p *place) isItem() bool { return p.parent != nil && isList(p.parent.value) }

// enclosing returns the object that holds the place, through any lists.
func (p *place) enclosing() *place {
	for p.isItem() {
		p = p.parent
	}
	if p.parent == nil {
		return p
	}
	return p.parent
}

// target returns the resource that is referred to or declared here, or nil.
func (p *place) target() *program.Resource {
	if ref, isRef := p.value.(*program.Ref); isRef {
		return ref.Target
	}
	return nil
}

// nearest returns the innermost place at or above p whose slot has an annotation, or nil.
func (p *place) nearest(keyword string) *place {
	for ; p != nil; p = p.parent {
		if p.annotation(keyword) != nil {
			return p
		}
	}
	return nil
}

func (p *place) annotation(keyword string) any {
	annotation, _ := p.slot.Annotation(keyword)
	return annotation
}

func (p *place) annotationText(keyword string) string { return asText(p.annotation(keyword)) }

func (p *place) path() []string {
	var path []string
	for ; p.parent != nil; p = p.parent {
		path = append(path, p.key)
	}
	slices.Reverse(path)
	return path
}

func (p *place) String() string { return program.DottedPath(p.path()) }

// position is that of an expression or a reference itself, and otherwise of the key.
func (p *place) position() fault.Position {
	switch leaf := p.value.(type) {
	case *program.Expr:
		return leaf.At
	case *program.Ref:
		return leaf.At
	}
	return p.owner.Node.Locate(p.path()...)
}

// soleExpression returns the expression of a value that is one, or nil.
func soleExpression(v any) *expr.Expr {
	if e, isExpr := v.(*program.Expr); isExpr && e.Fragments == nil && len(e.Parts) == 1 {
		return e.Parts[0]
	}
	return nil
}

// chainOf returns the path that a value reads, if it is an expression that does nothing else.
func chainOf(v any) []string {
	if e := soleExpression(v); e != nil {
		return e.Chain()
	}
	return nil
}

// isTagged reports whether a value is written with `!cel` or `!interpolate`, and not as untagged `${{ }}`.
// A few of Telo's checks read only one of the two forms.
func isTagged(v any) bool {
	e, isExpr := v.(*program.Expr)
	return isExpr && e.Tag != "" && e.Fragments == nil
}
