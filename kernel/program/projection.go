package program

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"sync"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	projectionKeyword     = "x-telo-schema-projection"
	projectionFromKeyword = projectionKeyword + "-from"
	// neverNull is a part of a built-in projection. An entry that sets one of its `fields` is not nullable, from
	// the version of the module that its x-telo-since names.
	neverNull = "neverNull"
)

// projectContracts gives each resource the contract that its own references imply. A repository's
// filters, say, take the shape of the table that it names.
func (m *moduleCompiler) projectContracts() {
	for resource := range m.module.Resources() {
		resource.Input, resource.Output = m.projectType(resource, resource.Input), m.projectType(resource, resource.Output)
		if element, declared := resource.Config.At("elementType").(*Type); declared && resource.Output == nil && resource.Kind.Is("builtin.run/Projection") {
			resource.Output = m.listOf(element)
		}
		m.checkOwnProjection(resource)
	}
}

// checkOwnProjection checks the fields that take the shape of the resource's own entries, as a table's seed
// rows take that of its columns.
func (m *moduleCompiler) checkOwnProjection(resource *Resource) {
	rule := projectionRule(resource.Kind)
	if rule == nil || m.Validators == nil {
		return
	}
	validator := sync.OnceValue(func() *schema.Validator {
		// Such fields came with the rule that a key is never null, so no pin exempts them.
		document := project(resource, rule, texts(rule.Map(neverNull).At("fields")))
		if document == nil {
			return nil
		}
		prepared, err := schema.New(document, m.resolve)
		if err != nil {
			return nil
		}
		compiled, _ := m.Validators.InMemory(prepared) // The entries are at fault, and validate reports them.
		return compiled
	})
	visitOwnProjections(resource.Kind.Slots(), resource.Config, nil, func(v any, path []string) {
		if validator() == nil {
			return
		}
		violations, _ := errors.AsType[schema.Violations](validator().Check(v))
		for _, violation := range violations {
			violation.Path = slices.Concat(path, violation.Path)
			m.Diagnostics = append(m.Diagnostics, fault.Diagnostic{
				Code: schemaViolation, Resource: resource.Name, Fix: violation.Fix,
				At:      resource.Node.Locate(append(slices.Clone(violation.Path), violation.Property)...),
				Message: subject(resource.Name, resource.Node) + ": " + violation.String(),
			})
		}
	})
}

func visitOwnProjections(slot *Slot, config any, path []string, visit func(v any, path []string)) {
	if slot == nil {
		return
	}
	if from, _ := slot.Annotation(projectionFromKeyword); from == "" {
		visit(config, path)
		return
	}
	switch config := config.(type) {
	case *value.Map:
		for key, field := range config.All() {
			visitOwnProjections(slot.Field(key), field, append(path, key), visit)
		}
	case []any:
		for i, item := range config {
			visitOwnProjections(slot.Item(), item, append(path, strconv.Itoa(i)), visit)
		}
	}
}

// projectionRule returns the x-telo-schema-projection of a kind or of its nearest ancestor that has one, or
// nil.
func projectionRule(kind *Kind) *value.Map {
	for ; kind != nil; kind = kind.Parent {
		if rule := cmp.Or(kind.Node.Get(projectionKeyword).Object(), kind.Document.Map(projectionKeyword)); rule != nil {
			return rule
		}
	}
	return nil
}

// listOf returns the type of a list of elements. Their `$defs` move up, to where local references look for them.
func (m *moduleCompiler) listOf(element *Type) *Type {
	m.followBareReferences(element)
	list := value.MapOf("type", "array")
	if items, isMap := element.Document.(*value.Map); isMap {
		list.Set("items", items.Without("$defs", "definitions", "$id"))
		for _, keyword := range []string{"$defs", "definitions"} {
			if items.Has(keyword) {
				list.Set(keyword, items.At(keyword))
			}
		}
	}
	return m.newType(&Type{At: element.At, Document: list, owner: element.owner})
}

// projectType returns a type in which each x-telo-schema-projection-from is replaced with the schema of the
// resource that it points to.
func (m *moduleCompiler) projectType(resource *Resource, declared *Type) *Type {
	if declared == nil {
		return nil
	}
	root, changed, byName := schema.Root(declared.Document), false, false
	var project func(s schema.Subschema) *value.Map
	project = func(s schema.Subschema) *value.Map {
		pointer := s.Node.Text(projectionFromKeyword)
		if pointer == "" {
			return s.Rewrite(project)
		}
		byName = byName || holdsName(resource, schema.PointerKeys(pointer))
		projected := m.projectionAt(resource, pointer)
		if projected == nil {
			return s.Node
		}
		changed = true
		return s.Node.Without(projectionFromKeyword).Merge(projected)
	}
	document := project(root)
	if byName {
		// The field names something that is not declared, such as a table, and nothing is known of that.
		return nil
	}
	if !changed {
		return declared
	}
	return m.newType(&Type{At: declared.At, Document: document, Rules: declared.Rules, owner: resource.Name})
}

// holdsName reports whether a field that takes a reference or text has the text.
func holdsName(resource *Resource, path []string) bool {
	_, isText := schema.AtPointer(resource.Config, path...).(string)
	return isText && slotAt(resource.Kind.Slots(), path) != nil && slotAt(resource.Kind.Slots(), path).Kinds != nil
}

func slotAt(slot *Slot, path []string) *Slot {
	for _, key := range path {
		slot = slot.Field(key)
	}
	return slot
}

// projectionAt returns nil where the reference is not known before the application runs.
func (m *moduleCompiler) projectionAt(resource *Resource, pointer string) *value.Map {
	ref, isRef := schema.AtPointer(resource.Config, schema.PointerKeys(pointer)...).(*Ref)
	if !isRef || ref.Target == nil || ref.Target.Kind == nil || ref.Target.Given != nil {
		return nil
	}
	if rule := projectionRule(ref.Target.Kind); rule != nil {
		var keyFields []string
		if keys := rule.Map(neverNull); keys != nil && ref.Target.Follows(Since(keys.Text("x-telo-since"))) {
			keyFields = texts(keys.At("fields"))
		}
		return project(ref.Target, rule, keyFields)
	}
	m.Diagnostics.Errorf("SCHEMA_PROJECTION_FROM_UNRESOLVED", resource.Name, ref.At,
		"%s takes its shape from '%s', but the kind %s declares no %s", pointer, ref.Name, ref.Target.KindName, projectionKeyword)
	return nil
}

// project turns a resource's typed entries, such as a table's columns, into an object schema. An entry
// that sets one of keyFields is never null.
func project(source *Resource, rule *value.Map, keyFields []string) *value.Map {
	path := schema.PointerKeys(rule.Text("entries"))
	slot := slotAt(source.Kind.Slots(), path)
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
		if ref, isRef := entry.At(rule.Text("key")).(*Ref); isRef && ref.Target != nil {
			shape = projectReference(ref.Target, rule.Map("reference"), meanings)
		}
		if entry.At(rule.Text("array")) == true {
			shape = value.MapOf("type", "array", "items", shape)
		}
		isKey := slices.ContainsFunc(keyFields, func(field string) bool { return entry.Text(field) != "" || entry.At(field) == true })
		if rule.Has("nullable") && !isKey && entry.At(rule.Text("nullable")) != false {
			shape = value.MapOf("anyOf", []any{shape, value.MapOf("type", "null")})
		}
		properties.Set(name, shape)
	}
	return value.MapOf("type", "object", "properties", properties, "additionalProperties", false)
}

// projectReference gives the schema of an entry whose type is a resource, such as a column of an enum.
func projectReference(target *Resource, rule, meanings *value.Map) *value.Map {
	shape := cmp.Or(rule.Map("base"), meanings.Map(target.Config.Text(rule.Text("baseFrom"))), value.NewMap(0))
	values := slices.Clone(target.Config.List(rule.Text("from")))
	if values == nil || !IsWrittenOut(values) || rule.Text("keyword") == "" {
		return shape
	}
	// An enum's values are written as text, even where they are stored as numbers.
	for i, written := range values {
		text, _ := written.(string)
		if number, err := value.ParseNumber(text); err == nil && slices.Contains([]string{"integer", "number"}, shape.Text("type")) {
			values[i] = number
		}
	}
	return shape.With(rule.Text("keyword"), values)
}
