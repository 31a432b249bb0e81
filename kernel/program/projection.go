package program

import (
	"cmp"
	"strconv"
	"strings"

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
	document, changed := m.projectSchema(resource, declared.Document)
	if !changed {
		return declared
	}
	return m.newType(&Type{At: declared.At, Document: document, Rules: declared.Rules, owner: resource.Name})
}

func (m *moduleCompiler) projectSchema(resource *Resource, schema any) (_ any, changed bool) {
	object, isObject := schema.(*value.Map)
	members, _ := schema.([]any)
	if isObject {
		if pointer := object.Text(projectionFromKeyword); pointer != "" {
			projected := m.projectionAt(resource, pointer)
			return object.Without(projectionFromKeyword).Merge(projected), projected != nil
		}
		members = object.Values()
	}
	projected := make([]any, len(members))
	for i, member := range members {
		replacement, replaced := m.projectSchema(resource, member)
		if projected[i] = member; replaced {
			projected[i], changed = replacement, true
		}
	}
	if isObject {
		return object.Refill(projected), changed
	}
	return projected, changed
}

// projectionAt returns nil where the reference is not known before the application runs.
func (m *moduleCompiler) projectionAt(resource *Resource, pointer string) *value.Map {
	ref, isRef := atPointer(resource.Config, pointer).(*Ref)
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
	slot := source.Kind.Slots
	for _, key := range strings.Split(rule.Text("entries"), "/")[1:] {
		slot = slot.Field(key)
	}
	annotation, _ := cmp.Or(slot.Item(), slot.Field("")).Field(rule.Text("key")).Annotation("x-telo-schema-map")
	meanings, _ := annotation.(*value.Map)

	written := atPointer(source.Config, rule.Text("entries"))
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
