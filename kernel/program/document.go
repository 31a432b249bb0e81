package program

import (
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Schema documents are made canonical as they are read: aliases, which mean something only in the
// module that wrote them, become module IDs. They can then be merged and shared between modules.

// borrowedKeyword marks a `$ref` that was written as `x-telo-schema-from`.
const borrowedKeyword = "x-telo-borrowed"

// typeLink is a `$ref` to a type or a kind of some module.
type typeLink struct {
	module *Module
	name   string
	at     fault.Position
}

// data converts a node that holds a schema, or a type's fields, to a value with canonical references.
// Nothing in it is evaluated.
func (m *moduleCompiler) data(node *manifest.Node) any { return m.readAs(readingOf(node), node) }

// readingOf returns how to read the top of a schema, which may be a bare map of properties.
func readingOf(node *manifest.Node) schema.Reading {
	outline := value.NewMap(len(node.Fields))
	for _, field := range node.Fields {
		if field.Value.Shape != manifest.Map && field.Value.Tag != manifest.TagRef {
			return schema.AsSchema
		}
		outline.Set(field.Key, value.NewMap(0))
	}
	if isShorthand(outline) {
		return schema.AsNames
	}
	return schema.AsSchema
}

// readAs converts a part of a schema. reading tells whether the keys of a map there are keywords, names or
// data, so that a property that happens to be called `$ref` is left alone.
func (m *moduleCompiler) readAs(reading schema.Reading, node *manifest.Node) any {
	switch {
	case node.Shape == manifest.List:
		items := make([]any, len(node.Items))
		for i, item := range node.Items {
			items[i] = m.readAs(reading, item)
		}
		return items
	case node.Shape == manifest.Map:
		object := value.NewMap(len(node.Fields))
		for _, field := range node.Fields {
			if reading == schema.AsSchema && field.Key == "examples" {
				// What an example refers to need not exist.
				object.Set(field.Key, field.Value.Value())
			} else if reading != schema.AsSchema || !m.setCanonical(object, field) {
				object.Set(field.Key, m.readAs(reading.Under(field.Key), field.Value))
			}
		}
		return object
	case node.Tag == manifest.TagRef:
		return m.shapeReference(node)
	case node.Tag == manifest.TagCEL || node.Tag == manifest.TagInterpolate:
		if condition := m.expression(node, ""); condition != nil {
			condition.Phase = Runtime
			return condition
		}
	case node.Tag == manifest.TagIncludeText || node.Tag == manifest.TagIncludeBytes:
		return m.embed(node, "")
	case node.Tag == manifest.TagModulePath:
		return m.modulePath(node, "")
	}
	return node.Scalar
}

func (m *moduleCompiler) schemaDocument(node *manifest.Node) *value.Map {
	if node == nil || node.Shape != manifest.Map {
		return value.NewMap(0)
	}
	document, _ := m.readAs(schema.AsSchema, node).(*value.Map)
	return document
}

// setCanonical handles the keywords that name something in a module, and reports whether field is one.
func (m *moduleCompiler) setCanonical(object *value.Map, field manifest.Field) bool {
	text := field.Value.Text()
	switch {
	case (field.Key == "pattern" || field.Key == "patternProperties") && m.module.Speaks(RE2Patterns):
		object.Set(schema.RE2Keyword, true)
		return false
	case field.Key == "$ref" && strings.HasPrefix(text, "telo:"):
		object.Set(field.Key, m.canonicalReference(text, field.Value.At))
	case field.Key == "x-telo-ref":
		object.Set(field.Key, m.canonicalKinds(field.Value))
	case field.Key == "x-telo-schema-from" && qualifiedKind().MatchString(strings.Split(text, "/")[0]):
		name, pointer, _ := strings.Cut(text, "/")
		if link, miss := m.lookupKind(name); link.Kind != nil {
			object.Set("$ref", "telo://"+link.Kind.ID+"#/"+pointer)
			object.Set(borrowedKeyword, true)
			if m.readKind(link.Kind) && schema.AtPointer(link.Kind.Document, schema.PointerKeys(pointer)...) == nil {
				m.Diagnostics.Errorf("SCHEMA_FROM_MISSING_PATH", "", field.Value.At, "the schema of %s has nothing at /%s", name, pointer)
			}
		} else if miss != nil {
			m.Diagnostics.Errorf("SCHEMA_FROM_MISSING_PATH", "", field.Value.At, "%s", miss.Message)
		}
	default:
		return false
	}
	return true
}

// canonicalReference rewrites `telo://Self/Name`, `telo://Alias/Name` and `telo:module/Name` to
// `telo://<module ID>/Name`. Whether the name exists is checked later, by finishTypes.
func (m *moduleCompiler) canonicalReference(reference string, at fault.Position) string {
	uri, fragment, hasFragment := strings.Cut(reference, "#")
	if uri == "telo://manifest" {
		return reference
	}
	alias, name, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(uri, "telo:"), "//"), "/")
	module := m.moduleNamed(alias)
	if module == nil {
		if m.module.Imports[alias] == nil {
			m.Diagnostics.Errorf("SCHEMA_TYPE_REF_UNKNOWN_ALIAS", "", at, "'%s': nothing is imported as '%s'", reference, alias)
		}
		return reference
	}
	m.typeLinks = append(m.typeLinks, typeLink{module: module, name: name, at: at})
	uri = "telo://" + module.ID + "/" + name
	if hasFragment {
		return uri + "#" + fragment
	}
	return uri
}

// shapeReference turns the `!ref` that stands for a named type inside a schema into a `$ref`.
func (m *moduleCompiler) shapeReference(node *manifest.Node) *value.Map {
	written, _ := node.Scalar.(string)
	alias, name, qualified := strings.Cut(written, ".")
	if !qualified {
		alias, name = "Self", written
	}
	if library := m.moduleNamed(alias); library != nil && library.Exports[name] != nil {
		if target := library.Exports[name].Target; target.Declares != nil {
			return value.MapOf("$ref", "telo://"+target.Block.Module.ID+"/"+target.Name)
		}
	}
	return value.MapOf("$ref", m.canonicalReference("telo://"+alias+"/"+name, node.At))
}

// moduleNamed returns the module that an import's alias, `Self` or a module's own name stands for, or nil.
func (m *moduleCompiler) moduleNamed(name string) *Module {
	if imported, found := m.module.Imports[name]; found {
		return imported.Import
	}
	if name == "Self" || name == m.module.Name {
		return m.module
	}
	if i := slices.IndexFunc(m.Modules, func(module *Module) bool { return module.Name == name }); i >= 0 {
		return m.Modules[i]
	}
	return nil
}

// canonicalKinds rewrites the kinds in an `x-telo-ref`: one, a list, or the `kind` of a map.
func (m *moduleCompiler) canonicalKinds(node *manifest.Node) any {
	switch node.Shape {
	case manifest.Map:
		annotation := node.Object()
		if kinds := node.Get("kind"); kinds != nil {
			annotation.Set("kind", m.canonicalKinds(kinds))
		}
		return annotation
	case manifest.List:
		kinds := make([]any, len(node.Items))
		for i, item := range node.Items {
			kinds[i] = m.canonicalKinds(item)
		}
		return kinds
	case manifest.Scalar:
	}
	if owner, name, legacy := strings.Cut(node.Text(), "#"); legacy {
		m.Diagnostics.Errorf("X_TELO_REF_LEGACY_IDENTITY", "", node.At, "x-telo-ref '%s' is a deprecated spelling; write Alias.%s", node.Text(), name)
		m.tolerateLast()
		owner = owner[strings.LastIndexByte(owner, '/')+1:]
		if module := m.moduleNamed(owner); module != nil {
			return module.ID + "/" + name
		}
		return (&Builtin{Name: owner}).ID() + "/" + name
	}
	link, miss := m.lookupKind(node.Text())
	if miss != nil {
		if miss.Code == undefinedKind || m.isImported() {
			miss.Code = "X_TELO_REF_UNRESOLVED"
		}
		miss.Message = "x-telo-ref: " + miss.Message
		m.report(miss, "", "", node.At)
		if m.isImported() {
			m.tolerateLast()
		}
	}
	if link.Kind == nil {
		return nil
	}
	return link.Kind.ID
}

// resolve is the schema.Resolver of a module that is still being compiled.
func (m *moduleCompiler) resolve(uri string) (any, bool) {
	if name, own := strings.CutPrefix(uri, "telo://"+m.module.ID+"/"); own {
		m.readType(m.module.typesByName[name])
	}
	return resolveDocument(m.Modules, uri)
}

// resolveDocument returns the schema of the kind or the type that a canonical URI names.
func resolveDocument(modules []*Module, uri string) (any, bool) {
	if uri == "telo://manifest" {
		uri = "telo://builtin.telo/Manifest"
	}
	id, name, _ := strings.Cut(strings.TrimPrefix(uri, "telo://"), "/")
	for _, module := range modules {
		if document := module.document(name); module.ID == id && document != nil {
			return document, true
		}
	}
	return nil, false
}

func (m *Module) document(name string) any {
	if kind := m.kindsByName[name]; kind != nil && kind.Document != nil {
		return kind.Document
	}
	return m.typesByName[name].document()
}

// newSchema prepares a document for validation. It reports a broken one, and returns nil for it.
func (m *moduleCompiler) newSchema(document any, owner string, at fault.Position) *schema.Schema {
	if !m.spendEffortOn(at, document) {
		return nil
	}
	dangling := false
	prepared, err := schema.New(document, func(uri string) (any, bool) {
		target, found := m.resolve(uri)
		found = found && m.spendEffortOn(at, target)
		// A dangling reference of this form is reported where it is written.
		dangling = dangling || (!found && strings.HasPrefix(uri, "telo:"))
		return target, found
	})
	if err != nil && !dangling {
		m.report(err, schemaCompileError, owner, at)
	}
	return prepared
}

// mergeSchemas folds object schemas, the most derived last. Properties and definitions are united,
// requirements and compositions add up, and any other keyword takes its last value.
func mergeSchemas(documents ...*value.Map) *value.Map {
	merged := value.MapOf("type", "object")
	extend := func(keyword string, more ...any) {
		all := slices.Clone(merged.List(keyword))
		for _, item := range more {
			if !slices.ContainsFunc(all, func(known any) bool { return value.Equal(known, item) }) {
				all = append(all, item)
			}
		}
		merged.Set(keyword, all)
	}
	for _, document := range documents {
		for keyword, v := range document.All() {
			switch keyword {
			case "properties", "$defs", "definitions":
				merged.Set(keyword, merged.Map(keyword).Merge(document.Map(keyword)))
			case "required", "allOf":
				extend(keyword, document.List(keyword)...)
			case "oneOf", "anyOf":
				extend("allOf", value.MapOf(keyword, v))
			default:
				merged.Set(keyword, v)
			}
		}
	}
	return merged
}

// ExpandShorthand turns a bare map of property schemas, which Telo accepts in place of a schema, into
// the closed object that requires them all. Any other document is returned as it is.
func ExpandShorthand(document any) any {
	properties, _ := document.(*value.Map)
	if !isShorthand(properties) {
		return document
	}
	return value.MapOf("type", "object", "properties", properties, "required", value.List(properties.Keys()), "additionalProperties", false)
}

// isShorthand reports whether a document is a bare map of property schemas, and not a schema itself.
func isShorthand(document *value.Map) bool {
	// These say something of an object, and take a map. Any other key makes them names of properties too.
	keywords := []string{"properties", "patternProperties", "additionalProperties", "propertyNames", "dependencies", "not", "if", "then", "else", "const", "default", "$defs", "definitions"}
	onlyKeywords := true
	for name, property := range document.All() {
		if _, isMap := property.(*value.Map); !isMap || strings.HasPrefix(name, "x-telo-") {
			return false
		}
		onlyKeywords = onlyKeywords && slices.Contains(keywords, name)
	}
	return !onlyKeywords
}
