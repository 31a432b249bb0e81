package schema

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestV9Messages(t *testing.T) {
	const shapes = `{"oneOf": [{"type": "string"}, {"$ref": "#/$defs/circle"},
		{"type": "object", "required": ["shape", "side"], "properties": {"shape": {"const": "square"}, "side": {"minimum": 1}}}],
		"$defs": {"circle": {"type": "object", "required": ["shape", "radius"], "properties": {"shape": {"const": "circle"}}}}}`
	for _, c := range [][3]string{
		{`{"properties": {"a/b": {"items": {"type": "string"}}}}`, `{"a/b": ["x", 1]}`, "/a~1b/1 must be string (got number)"},
		{`{"type": ["null", "integer"]}`, `"secret"`, "/ must be integer or null (got string)"},
		{`{"required": ["a", "b"]}`, `{}`, "/ is missing required property 'a'; / is missing required property 'b'"},
		{`{"properties": {"port": {}}, "additionalProperties": false}`, `{"prot": "secret"}`,
			"/ must NOT have additional properties ('prot' is not allowed); did you mean 'port'?"},
		{`{"properties": {"port": {"default": 80}}, "additionalProperties": false}`, `{"prot": 1}`,
			"/ must NOT have additional properties ('prot' is not allowed); did you mean 'port'?"},
		{`{"enum": ["soft", "hard", 1]}`, `"sofd"`, "/ must be equal to one of the allowed values (soft | hard | 1); did you mean 'soft'?"},
		{`{"minLength": 9, "pattern": "\\d", "format": "email"}`, `"secret"`,
			`/ must NOT have fewer than 9 characters; / must match pattern "\d"; / must match format "email"`},
		{`{"exclusiveMaximum": 2.5}`, `3`, "/ must be < 2.5"},
		{`{"items": [{}], "additionalItems": false}`, `[1, 2]`, "/ must NOT have more than 1 items"},
		{`{"uniqueItems": true}`, `[1, 2, 2, 1]`, "/ must NOT have duplicate items (items 1 and 2 are identical)"},
		{`{"propertyNames": {"pattern": "^a"}}`, `{"b": 1}`, `/ has the property name 'b', which must match pattern "^a"`},
		{`{"dependencies": {"a": ["b"]}}`, `{"a": 1}`, "/ is missing required property 'b', which goes with 'a'"},
		{shapes, `1`, "/ must be string or object (got number)"},
		{shapes, `{"shape": "circle", "side": 1}`, "/ is missing required property 'radius'"},
		{shapes, `{"shape": "square", "side": 0}`, "/side must be >= 1"},
		{shapes, `{"shape": "circel"}`, "/shape must be equal to one of the allowed values (circle | square); did you mean 'circle'?"},
		{`{"anyOf": [{"const": "a"}, {"const": 2}]}`, `true`, "/ must be equal to one of the allowed values (a | 2)"},
		{`{"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}`, `{}`, "/ is missing required property 'a' or 'b'"},
		{`{"oneOf": [{}, {"type": "number"}]}`, `1`, "/ must match exactly one schema in oneOf, but matches several"},
	} {
		validator := validatorOf(t, c[0])
		require.EqualError(t, validator.Check(parse(t, c[1])), c[2])
		_, err := validator.Apply(parse(t, c[1]))
		require.EqualError(t, err, c[2])
	}
}

func TestViolationLocatesTheMistake(t *testing.T) {
	v := parse(t, `[{"prot": 1}]`)
	var violations Violations
	require.ErrorAs(t, validatorOf(t, `{"items": {"properties": {"port": {}}, "additionalProperties": false}}`).Check(v), &violations)
	require.Len(t, violations, 1)
	violations[0].Message = ""
	assert.Equal(t, Violation{Path: []string{"0"}, Keyword: "additionalProperties", Value: v.([]any)[0], Property: "prot", Fix: "port"}, violations[0])
}

func TestViolationsAreBounded(t *testing.T) {
	var violations Violations
	require.ErrorAs(t, validatorOf(t, `{"items": {"type": "string"}}`).Check(make([]any, 1000)), &violations)
	assert.Len(t, violations, maxViolations)

	err := validatorOf(t, `{"additionalProperties": false}`).Check(parse(t, `{"`+strings.Repeat("ż", 5000)+`": 1}`))
	assert.Less(t, len(err.Error()), 300)
}

func TestV9RecursiveUnionIsExplainedAtItsLeaf(t *testing.T) {
	branch := func(op string) string {
		return `{"properties": {"op": {"const": "` + op + `"}, "of": {"$ref": "#"}}, "type": "object"}`
	}
	validator := validatorOf(t, `{"oneOf": [`+branch("neg")+`, `+branch("abs")+`, {"type": "number"}]}`)
	err := validator.Check(parse(t, strings.Repeat(`{"op": "abs", "of": `, 60)+`null`+strings.Repeat(`}`, 60)))
	require.EqualError(t, err, strings.Repeat("/of", 60)+" must be number or object (got null)")
}
