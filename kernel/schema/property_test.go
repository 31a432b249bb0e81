package schema

import (
	"math/rand/v2"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// generator draws from few names and scalars, so that values often meet the keywords of a schema.
type generator struct {
	*rand.Rand
	draft2020 bool
}

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g generator) name() string { return pick(g, "a", "b", "ab", "c") }

func (g generator) some(most int, draw func() any) []any {
	items := make([]any, g.IntN(most+1))
	for i := range items {
		items[i] = draw()
	}
	return items
}

func (g generator) members(name func() string, draw func() any) *value.Map {
	members := value.NewMap(3)
	for _, member := range g.some(3, draw) {
		members.Set(name(), member)
	}
	return members
}

func (g generator) value(depth int) any {
	inner := func() any { return g.value(depth - 1) }
	switch kind := g.IntN(4); {
	case kind == 0 && depth > 0:
		return g.some(3, inner)
	case kind == 1 && depth > 0:
		return g.members(g.name, inner)
	}
	return pick[any](g, nil, true, false, 0.0, 1.0, int64(1), uint64(2), -3.0, 0.3, 1.5, "", "a", "ab", "żż😀")
}

// schema may refer to the root only where the value has become smaller, which rules out loops.
func (g generator) schema(depth int, inside bool) any {
	if depth == 0 || g.IntN(12) == 0 {
		return pick[any](g, true, false, value.MapOf("type", "string"), value.MapOf("type", "integer"))
	}
	keywords := value.NewMap(3)
	for range 1 + g.IntN(3) {
		keywords.Set(g.keyword(depth-1, inside))
	}
	return keywords
}

func (g generator) keyword(depth int, inside bool) (string, any) {
	same := func() any { return g.schema(depth, inside) }
	member := func() any { return g.schema(depth, true) }
	switch g.IntN(20) {
	case 0:
		return "type", pick[any](g, "null", "boolean", "integer", "number", "string", "array", "object", []any{"array", "object"})
	case 1:
		return "const", g.value(1)
	case 2:
		return "enum", g.some(4, func() any { return g.value(1) })
	case 3:
		return pick(g, "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"), pick(g, 0.1, 0.5, 1, 2)
	case 4, 5:
		return pick(g, "min", "max") + pick(g, "Length", "Items", "Properties", "Contains"), float64(g.IntN(4))
	case 6:
		return "pattern", pick(g, "^a", "b$", "^.{3}$")
	case 7:
		return "uniqueItems", true
	case 8:
		return "required", []any{g.name()}
	case 9, 10:
		return "properties", g.members(g.name, member)
	case 11:
		return "patternProperties", g.members(func() string { return pick(g, "^a", "b") }, member)
	case 12:
		return "dependentSchemas", g.members(g.name, same)
	case 13:
		return "dependentRequired", g.members(g.name, func() any { return []any{g.name()} })
	case 14:
		return pick(g, "allOf", "anyOf", "oneOf"), append(g.some(2, same), same())
	case 15, 16:
		return pick(g, "not", "if", "if", "then", "else"), same()
	case 17:
		return map[bool]string{false: "items", true: "prefixItems"}[g.draft2020], append(g.some(1, member), member())
	case 18:
		if inside {
			return "$ref", "#"
		}
	}
	return pick(g, "items", "additionalItems", "contains", "unevaluatedItems",
		"additionalProperties", "propertyNames", "unevaluatedProperties"), member()
}

func (g generator) document() *value.Map {
	g.draft2020 = g.IntN(2) == 0
	document := value.MapOf("allOf", []any{g.schema(3, false)})
	document.Set(g.keyword(2, false))
	if g.draft2020 {
		document.Set("$schema", "https://json-schema.org/draft/2020-12/schema")
	}
	return document
}

// withLibrary compiles a document with nothing of ours.
func withLibrary(t testing.TB, native any) *jsonschema.Schema {
	library := jsonschema.NewCompiler()
	library.DefaultDraft(jsonschema.Draft2019)
	require.NoError(t, library.AddResource("test:///schema", native))
	compiled, err := library.Compile("test:///schema")
	require.NoError(t, err)
	return compiled
}

func TestBakedChecksAgreeWithTheLibrary(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewPCG(6, 1))}
	outcomes := map[bool]int{}
	for range 1500 {
		document := g.document()
		s, err := New(document, nil)
		require.NoError(t, err)
		ours, theirs := baked(t, s), withLibrary(t, value.ToNative(document))
		for range 30 {
			v := g.value(3)
			valid, err := theirs.Validate(value.ToNative(v)) == nil, ours.Check(v)
			if valid != (err == nil) {
				t.Fatalf("%s on %s: the library says %t, we say %v", toJSON(t, document), toJSON(t, v), valid, err)
			}
			if outcomes[valid]++; !valid {
				requireExplained(t, err)
			}
		}
	}
	require.Greater(t, min(outcomes[true], outcomes[false]), 10_000)
}

func TestV7HidingPartOfAValidValueKeepsItValid(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewPCG(7, 1))}
	for range 1000 {
		s, err := New(g.document(), nil)
		require.NoError(t, err)
		validator := baked(t, s)
		for range 30 {
			v := g.value(3)
			hidden, err := value.Rewrite(v, func(any) (any, bool, error) { return later("?"), g.IntN(2) == 0, nil })
			require.NoError(t, err)
			if err := validator.Check(hidden); err != nil && validator.Check(v) == nil {
				t.Fatalf("%s on part of %s: %v", toJSON(t, s.Document()), toJSON(t, v), err)
			}
		}
	}
}
