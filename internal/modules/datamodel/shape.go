package datamodel

import (
	"slices"

	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// The JSON types, apart from null.
const (
	String  = "string"
	Integer = "integer"
	Number  = "number"
	Boolean = "boolean"
	Array   = "array"
	Object  = "object"
)

// Shape is what the schema of a record says of its properties.
type Shape struct {
	Document   *value.Map
	Properties []Property
}

// Property is one property of a record.
type Property struct {
	Name string
	// Types holds its JSON types without null, in the order written. It is empty if the schema does not say.
	Types []string
	// Items holds the types of a list's items.
	Items              []string
	Required, Nullable bool
}

// NewShape reads a type, which may be nil.
func NewShape(declared *program.Type, resolve schema.Resolver) Shape {
	if declared == nil {
		return Shape{}
	}
	root := schema.Root(declared.Document)
	shape := Shape{Document: root.Node}
	for name, written := range root.Node.Map("properties").All() {
		property := Property{Name: name, Required: slices.Contains(root.Node.List("required"), any(name))}
		types := typesOf(root.Child(written), resolve, 0)
		property.Types, property.Nullable = withoutNull(types), types == nil || slices.Contains(types, "null")
		property.Items = withoutNull(typesOf(root.Child(schema.AtPointer(written, "items")), resolve, 0))
		shape.Properties = append(shape.Properties, property)
	}
	return shape
}

// Property finds a property by its name.
func (s Shape) Property(name string) (Property, bool) {
	if i := slices.IndexFunc(s.Properties, func(p Property) bool { return p.Name == name }); i >= 0 {
		return s.Properties[i], true
	}
	return Property{}, false
}

// Takes reports whether the property may hold one of some types. An untyped one may hold any.
func (p Property) Takes(types ...string) bool {
	return len(p.Types) == 0 || slices.ContainsFunc(p.Types, func(own string) bool { return slices.Contains(types, own) })
}

// SameTypes reports whether two lists hold the same types. An empty one agrees with any.
func SameTypes(a, b []string) bool {
	return len(a) == 0 || len(b) == 0 || slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// maxTypeDepth bounds the references and unions that are followed, which may form cycles.
const maxTypeDepth = 3

// typesOf returns the types that a schema admits, or nil if it does not say.
func typesOf(s schema.Subschema, resolve schema.Resolver, depth int) []string {
	var types []string
	add := func(names ...string) {
		for _, name := range names {
			if !slices.Contains(types, name) {
				types = append(types, name)
			}
		}
	}
	switch node := s.Node; {
	case node.Has("type"):
		for leaf := range value.Leaves(node.At("type")) {
			name, _ := leaf.(string)
			add(name)
		}
	case node.Has("const"):
		add(typeOfValue(node.At("const")))
	case node.Has("enum"):
		for _, listed := range node.List("enum") {
			add(typeOfValue(listed))
		}
	case depth == maxTypeDepth:
	case node.Has("$ref"):
		if target, found := s.Follow(resolve); found {
			return typesOf(target, resolve, depth+1)
		}
	default:
		for _, branch := range s.Children(node.At("anyOf"), node.At("oneOf")) {
			admitted := typesOf(branch, resolve, depth+1)
			if admitted == nil {
				return nil
			}
			add(admitted...)
		}
	}
	return types
}

func typeOfValue(v any) string {
	switch v.(type) {
	case nil:
		return "null"
	case string:
		return String
	case bool:
		return Boolean
	case []any:
		return Array
	case *value.Map:
		return Object
	}
	return Number
}

func withoutNull(types []string) []string {
	return slices.DeleteFunc(slices.Clone(types), func(name string) bool { return name == "null" })
}
