package expr

import (
	"math/bits"
	"strings"

	jsonschema "github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const (
	bytesType   = "Telo.Bytes"
	streamType  = "Telo.Stream"
	tcpPortType = "Telo.TcpPort"
	udpPortType = "Telo.UdpPort"

	// maxRefs ends a cycle of references.
	maxRefs = 32
)

// UnlistedKeyword marks a schema that is checked as if it were closed, though the value may have more
// fields: any if it is true, or else those in its list.
const UnlistedKeyword = "x-telo-unlisted"

// OmissibleKeyword marks the schema of a value that whoever runs the application may leave out. It then
// reads as null, whatever the schema's type says, and even where the Type is Loose.
const OmissibleKeyword = "x-telo-omissible"

// Type is what is known of a value before it exists. The zero Type is dyn.
type Type struct {
	// Schema is a JSON Schema as values, or nil. A Type may stand in it wherever a schema does,
	// which joins schemas of several documents. As in Telo, one that lists properties has no others
	// unless it says additionalProperties.
	Schema any
	// Within is the schema that Schema stands in, which decides what its references name. If it is zero,
	// Schema is a document of its own.
	Within jsonschema.Subschema
	// TypedFields gives the direct fields their types in operators and calls, and makes any other
	// field a CEL_TYPE_ERROR. Telo does this for `ports` and `module`, and in imports.
	TypedFields bool
	// Loose is set if Telo would not know Schema here, so that only what is sure to fail may cause an
	// error. A field that a closed object lacks is then an Unseen problem.
	Loose bool

	// kinds is the static type of a result, if it has one.
	kinds kind
}

func (t Type) schema() *value.Map {
	schema, _ := t.Schema.(*value.Map)
	return schema
}

func (t Type) subschema() jsonschema.Subschema { return t.Within.Child(t.Schema) }

// child returns the type of a schema that stands inside t's.
func (t Type) child(schema any) Type {
	if embedded, ok := schema.(Type); ok {
		embedded.Loose = embedded.Loose || t.Loose
		return embedded
	}
	return Type{Schema: schema, Within: t.subschema(), Loose: t.Loose}
}

// Field returns the type of the property that path leads to. It follows no references.
func (t Type) Field(path ...string) (Type, bool) {
	for _, name := range path {
		property, found := t.schema().Map("properties").Get(name)
		if !found {
			return Type{}, false
		}
		t = t.child(property)
	}
	return t, true
}

// Item returns the type of what a list holds or a stream yields.
func (t Type) Item() Type {
	if t.IsStream() {
		return t.element()
	}
	return t.child(t.schema().At("items"))
}

// ValueType returns the schema's x-telo-type, such as Telo.Bytes, or "".
func (t Type) ValueType() string {
	name, _ := jsonschema.ValueType(t.schema())
	return name
}

// IsStream reports whether reading the value uses it up.
func (t Type) IsStream() bool { return t.ValueType() == streamType }

// follow replaces a reference with its target. One that leads nowhere is dyn.
func (env Env) follow(t Type) Type {
	for range maxRefs {
		reference := t.schema().Text("$ref")
		if reference == "" || t.schema().Has("properties") {
			return t
		}
		target, found := t.subschema().Follow(env.Resolve)
		if !found {
			break
		}
		// Telo follows a reference only to a whole type.
		t = Type{Schema: target.Node, Within: target, Loose: t.Loose || strings.Contains(reference, "#")}
	}
	return Type{}
}

func isPort(name string) bool { return name == tcpPortType || name == udpPortType }

func typeNames(schema *value.Map) []string {
	if name := schema.Text("type"); name != "" {
		return []string{name}
	}
	var names []string
	for _, name := range schema.List("type") {
		names = append(names, as[string](name))
	}
	return names
}

// jsonTypes pairs the types of JSON Schema with kinds.
var jsonTypes = [...]struct {
	name string
	kind kind
}{
	{"null", kindNull}, {"boolean", kindBool}, {"integer", kindInt}, {"number", kindDouble},
	{"string", kindString}, {"array", kindList}, {"object", kindMap},
}

func kindOfJSON(name string) kind {
	for _, t := range jsonTypes {
		if t.name == name {
			return t.kind
		}
	}
	return kindDyn
}

// valueKinds has the value types whose values are of one kind. A Uint64 is a uint only in a result.
var valueKinds = map[string]kind{
	jsonschema.DurationType: kindDuration, jsonschema.TimestampType: kindTimestamp, jsonschema.URLType: kindURL,
	jsonschema.HostPathType: kindString, jsonschema.Uint64Type: kindNumber,
}

func kindOfSchema(schema *value.Map) kind {
	switch name, _ := jsonschema.ValueType(schema); {
	case name == bytesType:
		return kindBytes
	case name == streamType:
		return kindStream
	case isPort(name):
		return kindInt | kindDouble
	case valueKinds[name] != 0 && !schema.Has(jsonschema.SinceKeyword):
		return valueKinds[name]
	case valueKinds[name] != 0:
		return kindDyn
	case schema.Has("anyOf") || schema.Has("oneOf") || schema.Has("allOf"):
		return kindDyn
	case !schema.Has("type") && schema.Has("properties"):
		return kindMap
	}
	return kindOfJSON(schema.Text("type"))
}

// inferred is the type of a node.
type inferred struct {
	kinds kind
	// items, if known, is the type of a list's items, a map's members or an optional's content.
	items *inferred
	// declared is the schema of a value that is read from a variable.
	declared Type
}

// plain returns the type of one kind. Like Telo, it takes a choice of several for dyn.
func plain(k kind) inferred {
	if bits.OnesCount32(uint32(k)) != 1 {
		k = kindDyn
	}
	return inferred{kinds: k}
}

func container(k kind, items inferred) inferred {
	t := plain(k)
	items = items.loosened()
	t.items = &items
	return t
}

// declaredAs returns the type of a value with a schema. Only if typed do operators rely on it.
func declaredAs(declared Type, typed bool) inferred {
	if typed && !declared.Loose {
		return inferred{kinds: kindOfSchema(declared.schema()), declared: declared}
	}
	return inferred{kinds: kindDyn, declared: declared}
}

func (t inferred) loosened() inferred {
	t.declared.Loose, t.declared.TypedFields = true, false
	return t
}

func (t inferred) content() inferred {
	if t.items == nil {
		return plain(kindDyn)
	}
	return *t.items
}

func unifiable(a, b inferred) bool {
	return a.kinds&b.kinds != 0 || (a.kinds|b.kinds)&kindNull != 0
}

// unified returns what all the types have in common.
func unified(types []inferred) inferred {
	var kinds kind
	var items []inferred
	for _, t := range types {
		kinds |= t.kinds
		if t.items != nil {
			items = append(items, *t.items)
		}
	}
	if result := plain(kinds); result.kinds == kindDyn || len(items) < len(types) {
		return result
	}
	return container(kinds, unified(items))
}

// export converts an inferred type to the public Type.
func (t inferred) export() Type {
	result := t.declared
	if t.kinds != kindDyn {
		result.kinds = t.kinds
	}
	if result.Schema != nil {
		return result
	}
	result.Loose = true
	for _, json := range jsonTypes {
		if json.kind == t.kinds {
			result.Schema = value.MapOf("type", json.name)
		}
	}
	if t.kinds == kindBytes {
		result.Schema = value.MapOf("x-telo-type", bytesType)
	}
	return result
}
