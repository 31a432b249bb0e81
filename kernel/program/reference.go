package program

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/internal/kernel/lazy"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

// referenceSlot lowers what is special in a reference slot. An expression there, or a map that is no
// resource (such as a gated target), is left to the caller.
func (l *lowering) referenceSlot(node *manifest.Node, at place) (lowered any, handled bool) {
	named := node.Get("name") != nil && len(node.Without("kind", "name", "alias").Fields) == 0
	switch {
	case node.Shape == manifest.Scalar && (node.Scalar == nil || node.Tag == manifest.TagCEL || strings.Contains(node.Text(), "${{")):
		return nil, false
	case at.slot.TakesType:
		return l.typeField(l.siteIn(l.resource, at.block), node), true
	case named && at.block.Definition != nil:
		return l.reference(node, at), true
	case named && (node.Get("kind") != nil || l.isUnchecked()):
		return l.oldForm(node.Get("name").Text(), node, at), true
	case node.Text() != "" && !at.slot.takesText():
		return l.oldForm(node.Text(), node, at), true
	case node.Get("kind") != nil:
		return l.inline(node, at), true
	}
	return nil, false
}

// takesText reports whether a reference slot is a union with text that is no reference.
func (s *Slot) takesText() bool {
	first := s.Schemas[0].Node
	return !first.Has("x-telo-ref") && slices.ContainsFunc(s.Schemas, func(sub schema.Subschema) bool {
		return !sub.Node.Has("x-telo-ref") && sub.Node.Text("type") == "string"
	})
}

// oldForm reports a reference that is written as text or as `{kind, name}`, and follows it where Telo does.
func (l *lowering) oldForm(name string, node *manifest.Node, at place) *Ref {
	code, form := "INVALID_REFERENCE_FORM", "object"
	if node.Shape == manifest.Scalar {
		form = "string"
		if at.inSteps && l.resource != l.module.Document {
			code = schemaViolation
		}
	}
	l.Diagnostics.Errorf(code, l.resource.Name, node.At, "%s reference at '%s' is not supported; write `!ref %s`", form, DottedPath(at.path), name)
	l.Diagnostics[len(l.Diagnostics)-1].Fix = "!ref " + name
	if code == schemaViolation || !l.isUnchecked() {
		return &Ref{Name: name, At: node.At}
	}
	l.tolerateLast()
	return l.reference(node, at)
}

// reference resolves a `!ref` or a `{kind, name}`.
func (l *lowering) reference(node *manifest.Node, at place) *Ref {
	target := l.target(at.block, node)
	name := target.Name
	if alias := node.Get("alias").Text(); alias != "" {
		name = alias + "." + name
	}
	mayBeSibling := target.NameExpr != nil || !strings.Contains(name, ".")
	if mayBeSibling && at.block.Lookup(name) == nil && at.block.Definition.computesNames() {
		return l.record(&Ref{Name: name, Sibling: target, At: node.At}, at)
	}
	ref := l.record(&Ref{Name: name, At: node.At}, at)
	l.onceNamed(at.block, func() {
		before := len(l.Diagnostics)
		found := l.findResource(at.block, name, l.resource.Name, node.At)
		ref.Target, ref.Via = found.Target, found.Via
		l.prefixDiagnostics(before, "reference", place{path: ref.Path})
	})
	return ref
}

// record notes a reference, with its place, in the resource that is being lowered.
func (l *lowering) record(ref *Ref, at place) *Ref {
	ref.Path, ref.Slot, ref.InSteps = slices.Clone(at.path), at.slot, at.inSteps
	l.resource.Refs = append(l.resource.Refs, ref)
	return ref
}

// inline declares a resource that is written in a reference slot. It is named after its place, with
// a list's item going by its `name` if it has one.
func (l *lowering) inline(node *manifest.Node, at place) *Ref {
	name, parent, step := l.resource.Name, l.resource.Node, ""
	for _, key := range at.path {
		child := parent.Get(key)
		step = parent.Get("name").Text()
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(parent.Elements()) {
			child = parent.Items[i]
			key = cmp.Or(child.Get("name").Text(), l.labels[child], key)
		}
		name, parent = name+"_"+key, child
	}
	name = cmp.Or(node.Get("metadata").Get("name").Text(), name)
	resource := &Resource{Name: name, KindName: node.Get("kind").Text(), Node: node, At: node.At, Inline: true}
	if at.inSteps && node.Get("metadata") == nil {
		owner := []string{l.resource.Kind.Name, cmp.Or(l.resource.EventName, l.resource.Name)}
		resource.EventName = pascalCase(slices.Concat(owner, at.path[:len(at.path)-1], []string{step})...)
	}
	ref := &Ref{Name: name, At: node.At}
	if l.add(at.block, resource) {
		ref.Target = resource
		// Others may refer to it, by its own name or, outside steps, by that of its place.
		if resource.EventName == "" && at.block.Lookup(name) == nil {
			at.block.byName[name] = resource
		}
	}
	return l.record(ref, at)
}

var word = lazy.Regexp(`[A-Za-z0-9]+`)

// pascalCase joins the words of all the parts, as in SequenceMainSteps0Greet.
func pascalCase(parts ...string) string {
	var joined strings.Builder
	for _, w := range word().FindAllString(strings.Join(parts, " "), -1) {
		joined.WriteString(strings.ToUpper(w[:1]) + w[1:])
	}
	return joined.String()
}
