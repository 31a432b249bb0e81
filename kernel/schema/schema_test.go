package schema

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestV4WhatCannotChangeAValidatorKeepsItsKey(t *testing.T) {
	for _, c := range [][2]string{
		{`{"type": "string", "minLength": 1}`, `{"minLength": 1, "type": "string"}`},
		{`{"items": [{"x-telo-eval": "compile"}]}`, `{"items": [{}]}`},
		{`{"x-telo-ref": {"kind": "Self.A"}, "type": "string"}`, `{"x-telo-ref": {"kind": "lib.A"}}`},
		{`{"x-telo-binary": true}`, `{"x-telo-type": {"name": "Telo.Bytes"}}`},
		{`{"x-telo-stream": true}`, `{"x-telo-type": {"name": "Telo.Stream", "of": {"$ref": "unknown"}}}`},
		{`{"type": "integer", "x-telo-type": "Telo.UdpPort"}`, `{"type": "integer"}`},
	} {
		assert.Equal(t, schemaOf(t, c[0]).Key(), schemaOf(t, c[1]).Key(), c[0])
	}
	given := value.MapOf("description", later("${{ x }}"))
	withExpression, err := New(given, nil)
	require.NoError(t, err)
	assert.Equal(t, schemaOf(t, `{"description": "${{ x }}"}`).Key(), withExpression.Key())
	assert.Same(t, given, withExpression.Document())
}

func TestV4WhatCanChangeAValidatorChangesItsKey(t *testing.T) {
	cases := [][2]string{
		{`{"x-telo-type": "Telo.Bytes"}`, `{}`},
		{`{"x-telo-type": "Telo.Stream"}`, `{}`},
		{`{"x-telo-ref": "A", "type": "object"}`, `{"x-telo-ref": "A"}`},
		{`{"properties": {"a": {"default": 1}, "b": {"default": 1}}}`, `{"properties": {"b": {"default": 1}, "a": {"default": 1}}}`},
		{`{"dependentRequired": {"x-telo-a": ["b"]}}`, `{"dependentRequired": {}}`},
	}
	for _, keyword := range []string{"properties", "patternProperties", "dependentSchemas", "$defs", "definitions", "const", "default"} {
		cases = append(cases, [2]string{`{"` + keyword + `": {"x-telo-a": {}}}`, `{"` + keyword + `": {}}`})
	}
	for _, keyword := range []string{"enum", "examples"} {
		cases = append(cases, [2]string{`{"` + keyword + `": [{"x-telo-a": 1}]}`, `{"` + keyword + `": [{}]}`})
	}
	for _, c := range cases {
		assert.NotEqual(t, schemaOf(t, c[0]).Key(), schemaOf(t, c[1]).Key(), c[0])
	}
}

func TestV4KeyCoversWhatIsReferredTo(t *testing.T) {
	key := func(leaf, unused string) string {
		return schemaOf(t, `{"$ref": "telo://lib/A"}`,
			"telo://lib/A", `{"items": {"$ref": "telo:lib/B#/$defs/c"}}`, "telo:lib/B", leaf, "telo://lib/C", unused).Key()
	}
	assert.NotEqual(t, key(`{"$defs": {"c": true}}`, `{}`), key(`{"$defs": {"c": false}}`, `{}`))
	assert.Equal(t, key(`{"$defs": {"c": true}}`, `{}`), key(`{"$defs": {"c": true}}`, `false`))
}

func TestMistakesInASchemaAreNamed(t *testing.T) {
	_, err := New(parse(t, `{"items": {"$ref": "telo://lib/Missing#/a"}}`), nil)
	require.EqualError(t, err, "invalid schema: cannot resolve the reference to 'telo://lib/Missing'")

	for _, c := range [][2]string{
		{`{"properties": {"a": {"type": "text"}}}`, "at '/properties/a/type': value must be one of"},
		{`{"properties": {"a": {"required": true}}}`, "at '/properties/a/required': got boolean, want array"},
		{`{"pattern": "("}`, "at '/pattern'"},
		{`{"$ref": "#/$defs/missing"}`, "#/$defs/missing"},
		{`{"$ref": "telo://lib/Bad"}`, "in 'telo://lib/Bad', at '/minimum'"},
		{`{"prefixItems": [{"type": 1}]}`, "type"},
		{`"string"`, "got string"},
		{`null`, "got null"},
	} {
		_, err := NewCache(CacheOptions{}).InMemory(schemaOf(t, c[0], "telo://lib/Bad", `{"minimum": "1"}`))
		require.ErrorContains(t, err, c[1])
		assert.NotContains(t, err.Error(), "\n")
		assert.NotContains(t, err.Error(), localBase)
	}
}

func TestNumbersThatJSONLacksAreRefusedInASchema(t *testing.T) {
	for _, keyword := range []string{"multipleOf", "maximum", "maxLength"} {
		for _, number := range []float64{math.NaN(), math.Inf(1)} {
			s, err := New(value.MapOf(keyword, number), nil)
			require.NoError(t, err)
			_, err = s.compile()
			assert.ErrorContains(t, err, "invalid schema", keyword)
		}
	}
}

func TestNoFileIsLoaded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "schema.json")
	require.NoError(t, os.WriteFile(path, []byte(`{}`), 0o600))
	for _, keyword := range []string{"$ref", "$schema"} {
		_, err := New(value.MapOf(keyword, "file://"+path), nil)
		require.ErrorContains(t, err, "cannot resolve")
	}
	// Only the library sees this one as a reference.
	_, err := schemaOf(t, `{"$ref": "#/extra", "extra": {"$ref": "file://`+path+`"}}`).compile()
	require.ErrorContains(t, err, "no schema has this address")
}
