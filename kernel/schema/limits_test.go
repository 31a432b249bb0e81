package schema

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func requireLimit(t *testing.T, err error) {
	t.Helper()
	require.Equal(t, fault.LimitExceeded, fault.CodeOf(err), "%v", err)
}

// fanOut returns a schema in which each of sixty levels uses the next one twice.
func fanOut(keyword, leaf string) string {
	var defs strings.Builder
	for i := range 60 {
		fmt.Fprintf(&defs, `"d%d": {%q: [{"$ref": "#/$defs/d%[3]d"}, {"$ref": "#/$defs/d%[3]d"}]}, `, i, keyword, i+1)
	}
	return `{"$ref": "#/$defs/d0", "$defs": {` + defs.String() + `"d60": ` + leaf + `}}`
}

func TestRunawayChecksAreStopped(t *testing.T) {
	for name, text := range map[string]string{
		"allOf fan-out": fanOut("allOf", `{"properties": {"a": {"type": "integer"}}}`),
		"anyOf fan-out": fanOut("anyOf", `{"type": "integer"}`),
		"loop":          `{"allOf": [{"$ref": "#"}, {"$ref": "#"}], "properties": {"a": {"type": "integer"}}}`,
		"negated loop":  `{"not": {"$ref": "#"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			s, v := schemaOf(t, text), value.MapOf("a", 1.0)
			requireLimit(t, baked(t, s).Check(v))
			assert.True(t, value.Equal(v, s.Normalize(v)))
			_, err := s.Accept(v, nil)
			requireLimit(t, err)
			_, err = s.Filter(v, nil)
			requireLimit(t, err)
		})
	}
	_, err := validatorOf(t, `{"properties": {"next": {"$ref": "#", "default": {}}}}`).Apply(value.MapOf())
	requireLimit(t, err)
}

func TestLargeValuesAreWithinTheBudget(t *testing.T) {
	// Comparing every pair would be over the budget, and hashing the texts is over its base.
	text, items := strings.Repeat("a", 1<<20), make([]any, 20_000)
	for i := range items {
		items[i] = float64(i)
	}
	for i := range baseSteps*bytesPerStep/len(text) + 2 {
		items[i] = text[i:]
	}
	require.NoError(t, validatorOf(t, `{"uniqueItems": true}`).Check(items))

	deep := parse(t, strings.Repeat("[", value.MaxDepth)+strings.Repeat("]", value.MaxDepth))
	require.NoError(t, validatorOf(t, `{"anyOf": [{"allOf": [{"items": {"$ref": "#"}}]}]}`).Check(deep))
}

func TestOversizedSchemasAreRefused(t *testing.T) {
	var deep, shared, longPath any = true, true, true
	for range 1000 {
		deep = value.MapOf("not", deep)
	}
	for range 60 {
		shared = value.MapOf("allOf", []any{shared, shared})
		longPath = value.MapOf("properties", value.MapOf(strings.Repeat("a", 100_000), longPath))
	}
	var strays []any
	for i := range maxStraySteps {
		strays = append(strays, value.MapOf("$ref", fmt.Sprint("#/extra/", i)))
	}
	for _, document := range []any{deep, shared, longPath, value.MapOf("default", shared), value.MapOf("anyOf", strays)} {
		_, err := New(document, nil)
		requireLimit(t, err)
	}
	_, err := New(value.MapOf("$ref", "a"), func(uri string) (any, bool) { return value.MapOf("$ref", uri+"a"), true })
	requireLimit(t, err)
}

func TestDynamicScopesAreBounded(t *testing.T) {
	var defs strings.Builder
	for i := range 30 {
		fmt.Fprintf(&defs, `"a%d": {"$id": "a%[1]d", "anyOf": [{"$ref": "a%[2]d"}, {"$ref": "b%[1]d"}]},
			"b%[1]d": {"$id": "b%[1]d", "$dynamicAnchor": "n%[1]d", "$ref": "a%[2]d"}, `, i, i+1)
	}
	_, err := schemaOf(t, `{"$schema": "https://json-schema.org/draft/2020-12/schema", "$ref": "a0",
		"$defs": {`+defs.String()+`"a30": {"$id": "a30"}}}`).compile()
	requireLimit(t, err)
}
