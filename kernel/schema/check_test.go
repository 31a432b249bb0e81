package schema

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// verdicts gives JSON lists of the values that a schema must accept and refuse.
type verdicts struct{ schema, valid, invalid string }

func assertVerdicts(t *testing.T, cases []verdicts, others ...string) {
	t.Helper()
	for _, c := range cases {
		validator := validatorOf(t, c.schema, others...)
		for i, v := range parse(t, c.valid).([]any) {
			assert.NoError(t, validator.Check(v), "%s on valid value %d", c.schema, i)
		}
		for i, v := range parse(t, c.invalid).([]any) {
			if err := validator.Check(v); assert.Error(t, err, "%s on invalid value %d", c.schema, i) {
				requireExplained(t, err)
			}
		}
	}
}

func TestDialect(t *testing.T) {
	assertVerdicts(t, []verdicts{
		{`{"items": [{"type": "string"}], "additionalItems": false}`, `[[], ["a"]]`, `[[1], ["a", "b"]]`},
		{`{"prefixItems": [{"type": "string"}], "items": {"type": "number"}}`, `[["a", 1]]`, `[[1], ["a", "b"]]`},
		{`{"type": "string", "nullable": true}`, `["a", null]`, `[1]`},
		{`{"$ref": "#/$defs/a b", "maximum": 9, "$defs": {"a b": {"type": "integer"}}}`, `[9]`, `[10, 1.5]`},
		{`{"$ref": "#whole", "definitions": {"a": {"$id": "#whole", "type": "integer"}}}`, `[1]`, `[1.5]`},
		{`{"$ref": "#/components/a", "components": {"a": {"type": "string", "nullable": true}}}`, `[null]`, `[1]`},
		{`{"dependentRequired": {"a": ["b"]}}`, `[{"b": 1}]`, `[{"a": 1}]`},
		{`{"$schema": "http://json-schema.org/draft-07/schema#", "dependentRequired": {"a": ["b"]}}`, `[{"a": 1}]`, `[]`},
		{`{"$schema": "http://json-schema.org/draft-04/schema#", "minimum": 1, "exclusiveMinimum": true}`, `[2]`, `[1]`},
		{`{"format": "colour", "widget": {"$ref": "elsewhere"}, "deprecated": "since 2"}`, `["a"]`, `[]`},
		{`{"pattern": "^(?!x)\\p{L}+$"}`, `["żółw", 1]`, `["xy", "ab\n"]`},
		{`{"minLength": 2, "maxLength": 2}`, `["😀😀", "ab"]`, `["😀", "abc"]`},
		{`{"maxLength": 1e30}`, `["a"]`, `[]`},
		{`{"multipleOf": 0.01}`, `[0.07, 19.99, 0, 1e300]`, `[0.075]`},
		{`{"maximum": 9007199254740993}`, `[9007199254740993]`, `[9007199254740994]`},
		{`{"$ref": "telo://lib/Tree#/$defs/Leaf"}`, `[1]`, `["a"]`},
		{`{"items": {"$ref": "telo://lib/Tree"}}`, `[[[1, [2]]]]`, `[[[1, ["a"]]]]`},
		{`{"$ref": "Bare"}`, `[true]`, `[1]`},
	},
		"telo://lib/Tree", `{"items": {"anyOf": [{"$ref": "#/$defs/Leaf"}, {"$ref": "telo://lib/Tree", "type": "array"}]},
			"$defs": {"Leaf": {"type": "number"}}}`,
		"Bare", `{"type": "boolean"}`)
}

func TestFormats(t *testing.T) {
	cases := []verdicts{
		{"date", `["2028-02-29"]`, `["2026-02-29", "2026-1-01", "+026-01-01"]`},
		{"time", `["10:00:00Z", "10:00:00.5+0130", "00:59:60+01"]`, `["10:00:00", "1:00:00Z", "10:00:60Z", "10:00:00.Z", "10:00:00+01:"]`},
		{"iso-time", `["10:00:00"]`, `["24:00:00"]`},
		{"date-time", `["2026-03-01 10:00:00Z", "2026-03-01t10:00:00-02:00"]`, `["2026-03-01T10:00:00", "2026-03-01"]`},
		{"iso-date-time", `["2026-03-01T10:00:00"]`, `["2026-03-01_10:00:00"]`},
		{"duration", `["P1DT2H", "P3W"]`, `["P", "P1DT", "1s", "P1W1D"]`},
		{"email", `["a.b+c@example.org"]`, `["a@localhost", "a..b@example.org", "a@example.org\n"]`},
		{"hostname", `["a-b.example."]`, `["-a", "a_b", ""]`},
		{"ipv4", `["10.0.0.1"]`, `["010.0.0.1", "::1"]`},
		{"ipv6", `["::ffff:10.0.0.1"]`, `["10.0.0.1", "fe80::1%eth0"]`},
		{"uri", `["urn:a:b", "https://u@[::1]:80/a?b#c", "file:///a"]`, `["/a/b", "http://a b", "http://[x]/", "a:%zz"]`},
		{"uri-reference", `["", "/a/b", "#c"]`, `["a\\b"]`},
		{"uri-template", `["/a/{b}{?c,d*}"]`, `["/a/{b"]`},
		{"url", `["https://example.org/a"]`, `["http://localhost", "http://10.0.0.1", "mailto:a@example.org"]`},
		{"uuid", `["123E4567-e89b-12d3-a456-426614174000"]`, `["123"]`},
		{"regex", `["(?<=a)b"]`, `["("]`},
		{"json-pointer", `["", "/a~1b"]`, `["a", "/~2"]`},
		{"json-pointer-uri-fragment", `["#/a%20b"]`, `["/a"]`},
		{"relative-json-pointer", `["0#", "1/a"]`, `["01/a"]`},
		{"byte", `["", "YQ==", "YWI="]`, `["YQ", "Y==="]`},
		{"int32", `[-2147483648, "a"]`, `[2147483648, 1.5]`},
		{"int64", `[2147483648]`, `[1.5]`},
	}
	for i := range cases {
		cases[i].schema = `{"format": "` + cases[i].schema + `"}`
	}
	assertVerdicts(t, cases)
}

func TestV7PendingNeverFails(t *testing.T) {
	const a1 = `{"properties": {"a": {"const": 1}}}`
	assertVerdicts(t, []verdicts{
		{`{"type": "integer", "minimum": 3}`, `["?"]`, `[]`},
		{`{"properties": {"a": {"$ref": "telo://lib/Count"}, "b": {"type": "string"}}}`, `[{"a": "?"}]`, `[{"a": "?", "b": 1}]`},
		{`{"oneOf": [` + a1 + `, {"properties": {"a": {"type": "string"}}}]}`, `[{"a": "?"}]`, `[{}, {"a": 2}]`},
		{`{"anyOf": [{"type": "string"}, {"items": {"type": "integer"}}]}`, `[["?"]]`, `[["?", "a"]]`},
		{`{"not": ` + a1 + `}`, `[{"a": "?"}]`, `[{"a": 1, "b": "?"}]`},
		{`{"not": {"not": ` + a1 + `}}`, `[{"a": "?"}]`, `[{"a": 2}]`},
		{`{"if": ` + a1 + `, "then": {"required": ["b"]}}`, `[{"a": "?"}]`, `[{"a": 1}]`},
		{`{"if": ` + a1 + `, "then": {"required": ["b"]}, "else": {"required": ["c"]}}`, `[{"a": "?", "c": 1}]`, `[{"a": "?"}]`},
		{`{"enum": [[1, {"a": 2}]]}`, `[["?", {"a": "?"}]]`, `[[2, "?"], ["?"]]`},
		{`{"uniqueItems": true}`, `[["?", "?"], [["?"], ["?"]]]`, `[[1, "?", 1]]`},
		{`{"not": {"uniqueItems": true}}`, `[[1, "?"]]`, `[[1, 2]]`},
		{`{"contains": {"const": 1}, "maxContains": 1}`, `[["?"], [1, "?"]]`, `[[1, 1, "?"]]`},
		{`{"anyOf": [` + a1 + `, true], "unevaluatedProperties": false}`, `[{"a": "?"}]`, `[{"a": 2}, {"b": "?"}]`},
		{`{"additionalProperties": false}`, `["?"]`, `[{"misspelled": "?"}]`},
	}, "telo://lib/Count", `{"type": "integer"}`)
}

// live fails the test if it is read.
type live struct{ t *testing.T }

func (l live) Field(string) (any, bool, error) { l.t.Error("read a field"); return nil, false, nil }
func (l live) Fields() (*value.Map, error)     { l.t.Error("read the fields"); return nil, nil }

func TestV7LiveObjectIsNotWalked(t *testing.T) {
	require.NoError(t, validatorOf(t, `{"type": "object", "required": ["a"], "additionalProperties": false}`).Check(live{t}))
	require.NoError(t, validatorOf(t, `{"uniqueItems": true}`).Check([]any{live{t}, live{t}}))
	require.Error(t, validatorOf(t, `{"type": "string"}`).Check(live{t}))
}

func TestV8BytesAreATypeOfTheirOwn(t *testing.T) {
	for _, schema := range []string{
		`{"x-telo-type": "Telo.Bytes"}`, `{"x-telo-type": {"name": "Telo.Bytes"}}`, `{"x-telo-binary": true, "type": "object"}`,
	} {
		validator := validatorOf(t, schema)
		require.NoError(t, validator.Check([]byte("a")))
		for _, other := range []any{"a", []any{97.0}, value.MapOf(), nil, value.StreamOf()} {
			assert.ErrorContains(t, validator.Check(other), "must be bytes", schema)
		}
	}
	for _, name := range []string{"string", "array", "object"} {
		assert.ErrorContains(t, validatorOf(t, `{"type": "`+name+`"}`).Check([]byte("a")), "(got bytes)")
	}
}

func TestStreamSlotsAreExempt(t *testing.T) {
	const slot = `{"x-telo-type": {"name": "Telo.Stream", "of": {"type": "string"}}, "type": "array"}`
	stream := value.StreamOf(1.0)
	require.NoError(t, validatorOf(t, `{"items": `+slot+`}`).Check([]any{stream, "anything"}))
	require.NoError(t, validatorOf(t, `{"x-telo-stream": true, "type": "string"}`).Check(stream))
	union := validatorOf(t, `{"oneOf": [{"type": "string"}, `+slot+`]}`)
	require.NoError(t, union.Check("text"))
	require.NoError(t, union.Check(stream))
	item, err := stream.Next(t.Context())
	require.NoError(t, err)
	assert.InDelta(t, 1.0, item, 0)
}

func TestTypesOfOurValues(t *testing.T) {
	for _, c := range []struct {
		schema         string
		valid, invalid []any
	}{
		{`{"type": "integer", "minimum": 0}`, []any{int64(1), uint64(math.MaxUint64), 2.0, 1e300}, []any{1.5, int64(-1), math.NaN(), math.Inf(1)}},
		{`{"maximum": 1}`, []any{math.Inf(-1)}, []any{math.NaN()}},
		{`{"multipleOf": 2}`, []any{int64(math.MinInt64)}, []any{uint64(math.MaxUint64), math.Inf(1)}},
		{`{"enum": [1]}`, []any{int64(1), uint64(1)}, []any{true}},
		{`{"uniqueItems": true}`, []any{[]any{int64(1<<53 + 1), float64(1 << 53)}}, []any{[]any{int64(1), 1.0}, []any{[]byte("a"), []byte("a")}}},
		{`{"type": "object"}`, []any{time.Now(), time.Second}, nil},
		{`{"type": "string"}`, nil, []any{time.Now(), time.Second}},
		{`{"required": ["a"]}`, nil, []any{time.Now()}},
	} {
		validator := validatorOf(t, c.schema)
		for _, v := range c.valid {
			assert.NoError(t, validator.Check(v), "%s on %v", c.schema, v)
		}
		for _, v := range c.invalid {
			assert.Error(t, validator.Check(v), "%s on %v", c.schema, v)
		}
	}
}

func TestApplyFillsDefaults(t *testing.T) {
	const a1 = `{"properties": {"a": {"default": 1}}}`
	for _, c := range [][3]string{
		{`{"properties": {"z": {"default": 1}, "a": {"default": 2}, "m": {}}, "required": ["z"]}`, `{"m":0}`, `{"m":0,"z":1,"a":2}`},
		{a1, `{"a":null}`, `{"a":null}`},
		{`{"items": ` + a1 + `}`, `[{},{"a":2}]`, `[{"a":1},{"a":2}]`},
		{`{"properties": {"b": {"default": {}, "$ref": "#/$defs/b"}}, "$defs": {"b": ` + a1 + `}}`, `{}`, `{"b":{"a":1}}`},
		{`{"properties": {"b": {"$ref": "#/$defs/b"}, "c": {"$ref": "#/$defs/b", "default": 2}}, "$defs": {"b": {"default": 1}}}`, `{}`, `{"b":1,"c":2}`},
		{`{"default": {}, "properties": {"next": {"$ref": "#"}}}`, `{}`, `{}`},
		{`{"additionalProperties": ` + a1 + `}`, `{"x":{}}`, `{"x":{"a":1}}`},
		{`{"items": [{}, {"default": 2}]}`, `[1]`, `[1,2]`},
		{`{"if": {"required": ["b"]}, "then": ` + a1 + `}`, `{"b":0}`, `{"b":0,"a":1}`},
		{`{"anyOf": [` + a1 + `]}`, `{}`, `{}`},
		{`{"allOf": [{"required": ["a"]}, ` + a1 + `]}`, `{}`, `{"a":1}`},
		{`{"oneOf": [{"required": ["a"]}, {"required": ["b"]}], "properties": {"a": {"default": 1}}}`, `{"b":0}`, `{"b":0,"a":1}`},
	} {
		s, given := schemaOf(t, c[0]), parse(t, c[1])
		validator := baked(t, s)
		for range 2 {
			filled, err := validator.Apply(given)
			require.NoError(t, err, c[0])
			assert.Equal(t, c[2], toJSON(t, filled), c[0])
			assert.Equal(t, c[1], toJSON(t, given), "the input changed")
		}
	}
	_, err := validatorOf(t, `{"properties": {"a": {"type": "string", "default": 1}}}`).Apply(value.MapOf())
	require.EqualError(t, err, "/a must be string (got number)")
}

func TestDefaultsKeepTheirTypesInAnEntry(t *testing.T) {
	fallback := []any{int64(-1), uint64(2), -0.5, []byte("a"), time.Unix(5, 6).UTC(), time.Second, nil, true, value.MapOf("z", "a")}
	s, err := New(value.MapOf("properties", value.MapOf("a", value.MapOf("default", fallback))), nil)
	require.NoError(t, err)
	filled, err := baked(t, s).Apply(value.MapOf())
	require.NoError(t, err)
	assert.Equal(t, fallback, filled.(*value.Map).At("a"))
}

func TestValidValuesAllocateNothing(t *testing.T) {
	validator := validatorOf(t, `{"required": ["n"], "propertyNames": {"maxLength": 9}, "unevaluatedProperties": false, "properties": {
		"n": {"multipleOf": 0.01, "minimum": 1, "default": 1},
		"at": {"format": "date-time", "maxLength": 30},
		"u": {"oneOf": [{"type": "object", "required": ["x"]}, {"enum": [1, "a"]}, {"maxLength": 0}]},
		"l": {"uniqueItems": true, "contains": {"type": "string"}, "items": {"not": {"type": "null"}}}}}`)
	v := parse(t, `{"n": 19.99, "at": "2026-03-01T10:00:00Z", "u": "a", "l": [1, "a", {"b": [2]}]}`)
	require.NoError(t, validator.Check(v))
	assert.Zero(t, testing.AllocsPerRun(10, func() { _ = validator.Check(v) }))
	assert.Zero(t, testing.AllocsPerRun(10, func() { _, _ = validator.Apply(v) }))
}
