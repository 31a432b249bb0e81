package program

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const needTypeKind = "Telo.NeedType"

// The IDs of the need types that the kernel can answer from what the host says of itself.
//
//nolint:gosec // These name types, and are no credentials.
const (
	PublicURL          = "builtin.telo/PublicUrl"
	PublicHostPattern  = "builtin.telo/PublicHostPattern"
	DurableDirectory   = "builtin.telo/DurableDirectory"
	GeneratedSecretKey = "builtin.telo/GeneratedSecretKey"
	GeneratedPassword  = "builtin.telo/GeneratedPassword"
)

// NeedType is what a Telo.NeedType says beside being a kind. The resources of that kind are
// fulfilments, whose values stand under `fields`.
type NeedType struct {
	Fields []*NeedField
	// Parameters is nil if a need of the type may state none.
	Parameters *schema.Schema
	// Versioned and Features tell the constraints that a need may state.
	Versioned bool
	Features  []string
	// RootOnly is set if only a need of the application can be fulfilled.
	RootOnly bool

	node *manifest.Node
}

// NeedField is one of the values that a fulfilment hands over.
type NeedField struct {
	Input
	Required, Sensitive bool
}

// Field returns the field of a name, or nil.
func (t *NeedType) Field(name string) *NeedField {
	if i := slices.IndexFunc(t.Fields, func(field *NeedField) bool { return field.Name == name }); i >= 0 {
		return t.Fields[i]
	}
	return nil
}

// FieldNames returns the names of the fields.
func (t *NeedType) FieldNames() []string {
	names := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		names[i] = field.Name
	}
	return names
}

// declareNeedType adds the kind that a Telo.NeedType stands for.
func (m *moduleCompiler) declareNeedType(node *manifest.Node) {
	at, required := node.At, node.Get("required").Elements()
	var mustHave []any
	if len(required) > 0 {
		mustHave = []any{"fields"}
	}
	fields := nodeOf(at, value.MapOf("type", "object", "additionalProperties", false, "required", node.Get("required"), "properties", node.Get("fields")))
	definition := nodeOf(at, value.MapOf("kind", needTypeKind, "metadata", node.Get("metadata"), "capability", "Telo.Provider",
		"schema", value.MapOf("type", "object", "additionalProperties", false, "required", mustHave, "properties", value.MapOf("fields", fields))))
	if kind := m.declareKind(definition); kind != nil {
		kind.NeedType = &NeedType{
			Versioned: node.Get("version") != nil, Features: texts(node.Get("features").Value()),
			RootOnly: node.Get("supply").Text() == "root", node: node,
		}
	}
}

// nodeOf makes a node of plain data, which may hold nodes. A field that is a nil node is left out.
func nodeOf(at fault.Position, data any) *manifest.Node {
	switch data := data.(type) {
	case *manifest.Node:
		return data
	case []any:
		list := &manifest.Node{Shape: manifest.List, At: at}
		for _, item := range data {
			list.Items = append(list.Items, nodeOf(at, item))
		}
		return list
	case *value.Map:
		object := &manifest.Node{Shape: manifest.Map, At: at}
		for key, field := range data.All() {
			if node := nodeOf(at, field); node != nil {
				object.Fields = append(object.Fields, manifest.Field{Key: key, At: node.At, Value: node})
			}
		}
		return object
	}
	return &manifest.Node{At: at, Scalar: data}
}

// finishNeedType prepares the schemas of a need type, once those of its module are known.
func (m *moduleCompiler) finishNeedType(kind *Kind) {
	t, node := kind.NeedType, kind.NeedType.node
	required := texts(node.Get("required").Value())
	for name, declared := range kind.Document.Map("properties").Map("fields").Map("properties").All() {
		declaration, _ := declared.(*value.Map)
		field := &NeedField{Required: slices.Contains(required, name), Sensitive: declaration.At("x-telo-sensitive") == true}
		field.Input = Input{Name: name, At: node.Locate("fields", name), Declaration: declaration}
		field.Default, field.HasDefault = declaration.Get("default")
		field.Schema = m.newSchema(declared, kind.Name, field.At)
		t.Fields = append(t.Fields, field)
		isText := declaration.Text("type") == "string" || declaration.Has("x-telo-type")
		if declaration.Has("x-telo-sensitive") && (!field.Sensitive || !isText) {
			m.Diagnostics.Errorf("SENSITIVE_ANNOTATION_INVALID", kind.Name, field.At, "fields.%s: x-telo-sensitive must be true, on a field that holds text", name)
		}
	}
	for _, name := range node.Get("required").Elements() {
		if t.Field(name.Text()) == nil {
			m.Diagnostics.Errorf(needFieldUndeclared, kind.Name, name.At, "'%s' is required, and is not among the `fields`%s", name.Text(), fault.Hint(name.Text(), t.FieldNames()))
		}
	}
	if parameters := node.Get("parameters"); parameters != nil {
		t.Parameters = m.newSchema(m.schemaDocument(parameters), kind.Name, parameters.At)
	}
	if m.Validators != nil {
		m.check(m.core.kindsByName["NeedType"], "", kind.Name, node, node.Without("kind", "metadata").Object(), configCode)
	}
}

// fulfilmentCode gives a problem in the `fields` of a fulfilment the code that Telo has for it, or "".
func fulfilmentCode(violation schema.Violation) string {
	switch inFields := slices.Equal(violation.Path, []string{"fields"}); {
	case violation.Keyword == "required" && (inFields || len(violation.Path) == 0):
		return needSlotMismatch
	case violation.Keyword == "additionalProperties" && inFields:
		return needFieldUndeclared
	}
	return ""
}
