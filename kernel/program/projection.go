package program

import (
	"cmp"
	"strconv"

	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	projectionKeyword     = "x-telo-schema-projection"
	projectionFromKeyword = projectionKeyword + "-from"
)

// projectContracts gives each resource the contract that its own references imply. A repository's
// filters, say, take the shape of the table that it names.
func (m *moduleCompiler) projectContracts() {
	for resource := range m.module.Resources() {
		resource.Input, resource.Output = m.projectType(resource, resource.Input), m.projectType(resource, resource.Output)
	}
}

func (m *moduleCompiler) projectType(resource *Resource, declared *Type) *Type {
	if declared == nil {
		return nil
	}
	root, changed := schema.Root(declared.Document), false
	var project func(s schema.Subschema) *value.Map
	project = func(s schema.Subschema) *value.Map {
		pointer := s.Node.Text(projectionFromKeyword)
		if pointer == "" {
			return s.Rewrite(project)
		}
		projected := m.projectionAt(resource, pointer)
		if projected == nil {
			return s.Node
		}
		changed = true
		return s.Node.Without(projectionFromKeyword).Merge(projected)
	}
	document := project(root)
	if !changed {
		return declared
	}
	return m.newType(&Type{At: declared.At, Document: document, Rules: declared.Rules, owner: resource.Name})
}

// projectionAt returns nil where the reference is not known before the application runs.
func (m *moduleCompiler) projectionAt(resource *Resource, pointer string) *value.Map {
	ref, isRef := schema.AtPointer(resource.Config, schema.PointerKeys(pointer)...).(*Ref)
	if !isRef || ref.Target == nil || ref.Target.Kind == nil {
		return nil
	}
	for kind := ref.Target.Kind; kind != nil; kind = kind.Parent {
		if rule := cmp.Or(kind.Node.Get(projectionKeyword).Object(), kind.Document.Map(projectionKeyword)); rule != nil {
			return project(ref.Target, rule)
		}
	}
	m.Diagnostics.Errorf("SCHEMA_PROJECTION_FROM_UNRESOLVED", resource.Name, ref.At,
		"%s takes its shape from '%s', but the kind %s declares no %s", pointer, ref.Name, ref.Target.KindName, projectionKeyword)
	return nil
}

// project turns a resource's typed entries, such as a table's columns, into an object schema.
func project(source *Resource, rule *value.Map) *value.Map {
	slot, path := source.Kind.Slots, schema.PointerKeys(rule.Text("entries"))
	for _, key := range path {
		slot = slot.Field(key)
	}
	annotation, _ := cmp.Or(slot.Item(), slot.Field("")).Field(rule.Text("key")).Annotation("x-telo-schema-map")
	meanings, _ := annotation.(*value.Map)

	written := schema.AtPointer(source.Config, path...)
	entries, isMap := written.(*value.Map)
	if list, isList := written.([]any); isList {
		entries = value.NewMap(len(list))
		for i, item := range list {
			entry, _ := item.(*value.Map)
			entries.Set(cmp.Or(entry.Text(rule.Text("name")), strconv.Itoa(i)), entry)
		}
	} else if !isMap {
		return nil
	}
	properties := value.NewMap(entries.Len())
	for name := range entries.All() {
		entry := entries.Map(name)
		shape := cmp.Or(meanings.Map(entry.Text(rule.Text("key"))), value.NewMap(0))
		if entry.At(rule.Text("array")) == true {
			shape = value.MapOf("type", "array", "items", shape)
		}
		if rule.Has("nullable") && entry.At(rule.Text("nullable")) != false {
			shape = value.MapOf("anyOf", []any{shape, value.MapOf("type", "null")})
		}
		properties.Set(name, shape)
	}
	return value.MapOf("type", "object", "properties", properties, "additionalProperties", false)
}
