package schema

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Subschema is a schema object together with its place in a document, which decides what its $ref names.
// All code that reads a schema as it is written follows references with [Subschema.Follow], so that it
// agrees with the validators (V1).
type Subschema struct {
	// Node is nil for a schema that is absent or a boolean.
	Node *value.Map

	document *value.Map
	// resource is what "#" names here: the nearest schema with an $id, or else the document.
	resource *value.Map
	// base is the address of the resource. It is nil for localBase.
	base *url.URL
}

// Root returns the top of a document.
func Root(document any) Subschema {
	node, _ := document.(*value.Map)
	return rootAt(node, nil)
}

func rootAt(document *value.Map, address *url.URL) Subschema {
	root := Subschema{document: document, base: address}.Child(document)
	root.resource = document
	return root
}

// Child returns a schema that stands inside s. Inside the zero Subschema, it is a document of its own.
func (s Subschema) Child(schema any) Subschema {
	s.Node, _ = schema.(*value.Map)
	if s.document == nil {
		s.document, s.resource = s.Node, nil
	}
	if id := s.Node.Text("$id"); id != "" && id[0] != '#' && s.Node != s.resource {
		s.resource, s.base = s.Node, join(s.address(), id)
	}
	if s.resource == nil {
		s.resource = s.document
	}
	return s
}

// Children returns the schema objects among values that are each a schema or a list of schemas.
func (s Subschema) Children(values ...any) []Subschema {
	var children []Subschema
	for _, v := range values {
		switch v := v.(type) {
		case *value.Map:
			children = append(children, s.Child(v))
		case []any:
			children = append(children, s.Children(v...)...)
		}
	}
	return children
}

func (s Subschema) address() *url.URL {
	if s.base == nil {
		local, _ := url.Parse(localBase)
		return local
	}
	return s.base
}

// Follow returns the schema object that the $ref of s names, if there is one. resolve may be nil.
func (s Subschema) Follow(resolve Resolver) (Subschema, bool) {
	reference := s.Node.Text("$ref")
	uri, escaped, _ := strings.Cut(reference, "#")
	fragment, err := url.PathUnescape(escaped)
	if reference == "" || err != nil {
		return Subschema{}, false
	}
	target := s.Child(s.resource)
	if uri != "" {
		target = s.resourceAt(join(s.address(), uri), resolve)
	}
	if resource := target.resource; fragment != "" && fragment[0] != '/' {
		return target.find(AsSchema, target.Node, func(inner Subschema) bool {
			return inner.resource == resource && hasAnchor(inner.Node, fragment)
		})
	}
	var member any = target.Node
	for _, key := range PointerKeys(fragment) {
		member = AtPointer(member, key)
		target = target.Child(member)
	}
	return target, target.Node != nil
}

// resourceAt returns the document with an address, or else the part of this one that has it as its $id.
func (s Subschema) resourceAt(address *url.URL, resolve Resolver) Subschema {
	uri := address.String()
	if resolve != nil {
		if document, found := resolve(strings.TrimPrefix(uri, localBase)); found {
			node, _ := document.(*value.Map)
			return rootAt(node, address)
		}
	}
	root := Root(s.document)
	embedded, _ := root.find(AsSchema, root.Node, func(inner Subschema) bool {
		return inner.base != nil && inner.Node == inner.resource && inner.base.String() == uri
	})
	return embedded
}

// find returns the first wanted schema in v, which stands inside s.
func (s Subschema) find(reading Reading, v any, wanted func(Subschema) bool) (Subschema, bool) {
	object, _ := v.(*value.Map)
	if object != nil && reading == AsSchema {
		s = s.Child(object)
		if wanted(s) {
			return s, true
		}
	}
	for key, member := range object.All() {
		if under := reading.Under(key); under != AsData {
			if inner, found := s.find(under, member, wanted); found {
				return inner, true
			}
		}
	}
	items, _ := v.([]any)
	for _, item := range items {
		if inner, found := s.find(reading, item, wanted); found {
			return inner, true
		}
	}
	return Subschema{}, false
}

func hasAnchor(keywords *value.Map, name string) bool {
	_, inID, _ := strings.Cut(keywords.Text("$id"), "#")
	return inID == name || keywords.Text("$anchor") == name || keywords.Text("$dynamicAnchor") == name
}

// PointerKeys splits a JSON Pointer, whose first slash may be left out.
func PointerKeys(pointer string) []string {
	if pointer == "" {
		return nil
	}
	keys := strings.Split(strings.TrimPrefix(pointer, "/"), "/")
	for i, key := range keys {
		keys[i] = strings.ReplaceAll(strings.ReplaceAll(key, "~1", "/"), "~0", "~")
	}
	return keys
}

// AtPointer returns the part of v that the keys of a JSON Pointer lead to, or nil.
func AtPointer(v any, keys ...string) any {
	for _, key := range keys {
		object, _ := v.(*value.Map)
		list, _ := v.([]any)
		v = object.At(key)
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(list) {
			v = list[i]
		}
	}
	return v
}
