package schema

import "github.com/telo-operator/telo-operator/kernel/value"

// Reading says what the keys of a map mean at some place in a schema. The same word may be a keyword, the
// name of a property, or a key in a default, so every walk of a schema asks Under at each step (V4). The
// items of a list are read as the list is.
type Reading uint8

const (
	// AsData is for a value in which no key means anything, such as a default.
	AsData Reading = iota
	// AsSchema is for a schema, whose keys are keywords.
	AsSchema
	// AsNames is for a map of schemas, such as `properties`.
	AsNames
)

// Under returns how to read the value of a key. That of an unknown keyword counts as a schema, because
// annotations hold schemas and a $ref may point into any.
func (r Reading) Under(key string) Reading {
	switch {
	case r == AsData || (r == AsSchema && roleOf(key) == holdsData):
		return AsData
	case r == AsSchema && roleOf(key) == holdsNames:
		return AsNames
	}
	return AsSchema
}

// role says what the value of a keyword is.
type role uint8

const (
	unknownRole role = iota
	holdsData
	holdsNames
	holdsSchemas
)

func roleOf(keyword string) role {
	switch keyword {
	case "const", "default", "enum", "examples", "example", "dependentRequired":
		return holdsData
	case "properties", "patternProperties", "dependencies", "dependentSchemas", "$defs", "definitions":
		return holdsNames
	case "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "items", "prefixItems", "additionalItems", "contains",
		"additionalProperties", "propertyNames", "unevaluatedItems", "unevaluatedProperties", "contentSchema":
		return holdsSchemas
	}
	return unknownRole
}

// Rewrite returns the schema with each schema directly inside it replaced. Data, and what stands under an
// unknown keyword, stay as they are.
func (s Subschema) Rewrite(replace func(Subschema) *value.Map) *value.Map {
	var rewrite func(v any) any
	rewriteAll := func(members []any) []any {
		rewritten := make([]any, len(members))
		for i, member := range members {
			rewritten[i] = rewrite(member)
		}
		return rewritten
	}
	rewrite = func(v any) any {
		switch v := v.(type) {
		case *value.Map:
			return replace(s.Child(v))
		case []any:
			return rewriteAll(v)
		}
		return v
	}
	rewritten := value.NewMap(s.Node.Len())
	for keyword, member := range s.Node.All() {
		if names, isMap := member.(*value.Map); isMap && roleOf(keyword) == holdsNames {
			member = names.Refill(rewriteAll(names.Values()))
		} else if roleOf(keyword) == holdsSchemas {
			member = rewrite(member)
		}
		rewritten.Set(keyword, member)
	}
	return rewritten
}
