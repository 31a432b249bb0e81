package schema

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// In each document, the property p leads to the schema that takes only "right".
func TestV1FollowFindsWhatTheValidatorChecks(t *testing.T) {
	others := []string{
		"telo://module.a/Whole", `{"const": "right"}`,
		"telo://module.a/Parts", `{"$defs": {"x": {"$ref": "#/$defs/y"}, "y": {"$anchor": "why", "const": "right"}}}`,
	}
	for name, text := range map[string]string{
		"pointer":           `{"properties": {"p": {"$ref": "#/$defs/x"}}, "$defs": {"x": {"const": "right"}}}`,
		"escapes":           `{"properties": {"p": {"$ref": "#/$defs/a~1b%20c~0"}}, "$defs": {"a/b c~": {"const": "right"}}}`,
		"index":             `{"properties": {"p": {"$ref": "#/$defs/x/anyOf/1"}}, "$defs": {"x": {"anyOf": [{}, {"const": "right"}]}}}`,
		"anchor":            `{"properties": {"p": {"$ref": "#x"}}, "default": {"$anchor": "x"}, "$defs": {"enum": {"$anchor": "x", "const": "right"}}}`,
		"anchor in an id":   `{"properties": {"p": {"$ref": "#x"}}, "definitions": {"y": {"$id": "#x", "const": "right"}}}`,
		"embedded id":       `{"properties": {"p": {"$ref": "x.json"}}, "$defs": {"x": {"$id": "x.json", "const": "right"}}}`,
		"own id":            `{"$id": "https://example.com/a", "properties": {"p": {"$ref": "a#/$defs/x"}}, "$defs": {"x": {"const": "right"}}}`,
		"inside an id":      `{"properties": {"p": {"$id": "p.json", "$ref": "#/$defs/x", "$defs": {"x": {"const": "right"}}}}, "$defs": {"x": {"const": "wrong"}}}`,
		"type":              `{"properties": {"p": {"$ref": "telo://module.a/Whole"}}}`,
		"a type's own defs": `{"properties": {"p": {"$ref": "telo://module.a/Parts#/$defs/x"}}, "$defs": {"y": {"const": "wrong"}}}`,
		"a type's anchor":   `{"properties": {"p": {"$ref": "telo://module.a/Parts#why"}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			root := Root(parse(t, text))
			at := root.Child(root.Node.Map("properties").At("p"))
			for at.Node.Has("$ref") {
				var found bool
				at, found = at.Follow(named(t, others...))
				require.True(t, found)
			}
			assert.Equal(t, "right", at.Node.At("const"))

			validator := validatorOf(t, text, others...)
			require.NoError(t, validator.Check(value.MapOf("p", "right")))
			assert.Error(t, validator.Check(value.MapOf("p", "wrong")))
		})
	}
}

func TestFollowFindsNothingBehindADanglingReference(t *testing.T) {
	for _, reference := range []string{"#/$defs/gone", "#gone", "gone.json", "telo://module.a/Gone#/x", "#/%zz"} {
		_, found := Root(value.MapOf("$ref", reference)).Follow(nil)
		assert.False(t, found, reference)
	}
}

func TestV4RewriteReachesSchemasAndNoData(t *testing.T) {
	rewritten := Root(parse(t, `{"properties": {"default": {}}, "default": {"items": {}}, "enum": [{}], "anyOf": [{}, true], "dependencies": {"a": ["b"], "c": {}}}`)).
		Rewrite(func(Subschema) *value.Map { return value.MapOf("seen", true) })
	assert.JSONEq(t, `{"properties": {"default": {"seen": true}}, "default": {"items": {}}, "enum": [{}], "anyOf": [{"seen": true}, true],
		"dependencies": {"a": ["b"], "c": {"seen": true}}}`, toJSON(t, rewritten))
}
