package schema

import (
	"slices"
	"strings"

	"github.com/telo-operator/telo-operator/kernel/value"
)

const valueTypeKeyword = "x-telo-type"

// draft2019 is how the library reads Telo's dialect: it has tuple items, and siblings of $ref apply.
const draft2019 = "https://json-schema.org/draft/2019-09/schema"

// dialect is the draft of JSON Schema that a subschema is written in.
type dialect uint8

const (
	teloDialect   dialect = iota // draft 7 and the keywords of later drafts
	draft7Dialect                // the same without those keywords; draft 6 too
	draft4Dialect
	laterDialect
)

func dialectOf(keywords *value.Map, inherited dialect) dialect {
	switch uri := keywords.Text("$schema"); {
	case uri == "":
		return inherited
	case isMetaschema(uri) && (strings.Contains(uri, "/draft-07/") || strings.Contains(uri, "/draft-06/")):
		return draft7Dialect
	case isMetaschema(uri) && strings.Contains(uri, "/draft-04/"):
		return draft4Dialect
	}
	return laterDialect
}

// isMetaschema reports whether uri is among those that the library has built in.
func isMetaschema(uri string) bool {
	return strings.HasPrefix(uri, "http://json-schema.org/") || strings.HasPrefix(uri, "https://json-schema.org/")
}

func (d dialect) idKeyword() string {
	if d == draft4Dialect {
		return "id"
	}
	return "$id"
}

// rewrite returns the keywords of one subschema as the library is to read them.
func (d dialect) rewrite(given *value.Map) *value.Map {
	valueType := valueTypeOf(given)
	kept := value.NewMap(given.Len())
	for keyword, member := range given.All() {
		switch {
		case strings.HasPrefix(keyword, "x-telo-"), d.ignores(keyword):
		case keyword == "type" && given.Has("x-telo-ref") && isScalarName(given.Text("type")):
		case keyword == "type" && member == "string" && offersInstance(given):
		default:
			kept.Set(keyword, member)
		}
	}
	if valueType != "" {
		keepValueType(given, kept, valueType)
	}
	if given.At(RE2Keyword) == true {
		markPatterns(kept)
	}
	if d == draft7Dialect && kept.Has("$schema") {
		kept.Set("$schema", draft2019)
	}
	if id, anchor, _ := strings.Cut(kept.Text("$id"), "#"); anchor != "" && d <= draft7Dialect {
		kept = kept.Without("$id")
		if id != "" {
			kept.Set("$id", id)
		}
		if anchor[0] != '/' {
			kept.Set("$anchor", anchor)
		}
	}
	return kept
}

func (d dialect) ignores(keyword string) bool {
	switch keyword {
	case "deprecated": // Later drafts would refuse text here.
		return d <= draft7Dialect
	case "dependentRequired", "dependentSchemas", "minContains", "maxContains", "prefixItems",
		"unevaluatedItems", "unevaluatedProperties", "$recursiveRef", "$recursiveAnchor":
		return d == draft7Dialect
	}
	return false
}

func isScalarName(name string) bool {
	return name == "string" || name == "number" || name == "integer" || name == "boolean"
}

// ValueType returns the name and the arguments of a schema's x-telo-type, in any of its spellings.
func ValueType(keywords *value.Map) (name string, arguments *value.Map) {
	arguments = keywords.Map(valueTypeKeyword)
	switch {
	case keywords.At("x-telo-stream") == true:
		return StreamType, nil
	case keywords.At("x-telo-binary") == true:
		return BytesType, nil
	case arguments != nil:
		name = arguments.Text("name")
	default:
		name = keywords.Text(valueTypeKeyword)
	}
	if name == "TcpPort" || name == "UdpPort" {
		name = "Telo." + name
	}
	return name, arguments
}

// valueTypeOf returns the value type of a subschema, or "" if it has none that changes its validator.
func valueTypeOf(keywords *value.Map) string {
	switch name, _ := ValueType(keywords); {
	case name == StreamType || name == BytesType || hasValueRules(name):
		return name
	case (name == TCPPortType || name == UDPPortType) && keywords.Text("type") != "integer":
		return TCPPortType
	}
	return ""
}

// typeNames returns the types that a subschema declares, in order.
func typeNames(keywords *value.Map) []string {
	if name := keywords.Text("type"); name != "" {
		return []string{name}
	}
	var names []string
	for _, item := range keywords.List("type") {
		name, _ := item.(string)
		names = append(names, name)
	}
	return names
}

func namesNumbers(keywords *value.Map) bool {
	names, valueType := typeNames(keywords), keywords.Text(valueTypeKeyword)
	return slices.Contains(names, "integer") || slices.Contains(names, "number") || valueType == TCPPortType || valueType == Uint64Type
}
