package schema

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestNormalize(t *testing.T) {
	for _, c := range []struct {
		schema      string
		given, want any
	}{
		{`{"type": "integer"}`, 2.0, int64(2)},
		{`{"type": "integer"}`, 1e300, 1e300},
		{`{"type": ["integer", "null"]}`, 2.0, int64(2)},
		{`{"type": ["integer", "number"]}`, int64(2), int64(2)},
		{`{"type": "number"}`, uint64(2), 2.0},
		{`{"type": "number"}`, int64(1<<53 + 1), int64(1<<53 + 1)},
		{`{"x-telo-type": "Telo.TcpPort"}`, 80.0, int64(80)},
		{`{"type": "integer"}`, "9", "9"},
		{`{"items": {"$ref": "telo://lib/Count"}}`, []any{1.0}, []any{int64(1)}},
		{`{"$ref": "#/properties/a/$defs/n", "$defs": {"n": {"type": "integer"}}}`, 2.0, 2.0},
		{`{"$ref": "#/properties/a/$defs/n", "$defs": {"n": {}}, "allOf": [{"type": "integer"}]}`, 2.0, int64(2)},
		{`{"items": [{"type": "integer"}]}`, []any{1.0}, []any{1.0}},
		{`{"anyOf": [{"type": "integer", "minimum": 5}, {"type": "number", "maximum": 4}]}`, 7.0, int64(7)},
	} {
		s, given := schemaOf(t, `{"properties": {"a": `+c.schema+`}}`, "telo://lib/Count", `{"type": "integer"}`), value.MapOf("a", c.given)
		assert.Equal(t, []any{c.want}, valuesOf(s.Normalize(given)), c.schema)
		assert.Equal(t, c.given, given.At("a"))
	}
	settled := value.MapOf("qty", int64(1))
	assert.Same(t, settled, schemaOf(t, lineSchema).Normalize(settled))
}

func TestCoerce(t *testing.T) {
	for _, c := range [][3]string{
		{`{"items": {"type": "integer"}}`, `["5"," 6 ","1e2","0x10",true,null,["7"],"9007199254740993"]`, `[5,6,100,16,1,0,7,9007199254740993]`},
		{`{"items": {"type": "integer"}}`, `["","1.5","1_0","0x1_0","Infinity","1e999","nan",["1","2"],{}]`, ``},
		{`{"items": {"type": "number"}}`, `["1.50",".5"]`, `[1.5,0.5]`},
		{`{"items": {"type": "string"}}`, `[1.5,false,null]`, `["1.5","false",""]`},
		{`{"items": {"type": "boolean"}}`, `["true","false",1,0,null,"1",2]`, `[true,false,true,false,false,"1",2]`},
		{`{"items": {"type": ["null", "integer"]}}`, `["","0",false]`, `[null,0,null]`},
		{`{"type": "array", "items": {"type": "integer"}}`, `"1"`, `[1]`},
		{`{"type": "object"}`, `[{}]`, ``},
		{`{"items": {"anyOf": [{"type": "integer"}, {"type": "boolean"}]}}`, `["1","true","x"]`, `[1,true,"x"]`},
		{`{"oneOf": [{"type": "string"}, {"type": "integer"}]}`, `1`, ``},
		{`{"required": ["z"], "properties": {"a": {"type": "integer"}}}`, `{"b":"1","a":"2"}`, `{"b":"1","a":2}`},
		{`{"properties": {"a": {}}, "patternProperties": {"^x": {}}, "additionalProperties": false}`, `{"a":1,"b":2,"x1":3}`, `{"a":1,"x1":3}`},
	} {
		given, want := parse(t, c[1]), c[2]
		if want == "" {
			want = c[1]
		}
		assert.Equal(t, want, toJSON(t, schemaOf(t, c[0]).Coerce(given)), c[0])
		assert.Equal(t, c[1], toJSON(t, given), "the input changed")
	}
}

func TestFilter(t *testing.T) {
	const a = `{"properties": {"a": {"type": "string"}}, "required": ["a"]}`
	for _, c := range [][3]string{
		{`{"properties": {"a": {}, "b": {"default": 2}, "c": {}}, "required": ["c"]}`, `{"secret":0,"a":{"x":1},"c":3}`, `{"c":3,"a":{"x":1},"b":2}`},
		{`{"type": "object"}`, `{"a":1}`, `{}`},
		{`{}`, `{"a":1}`, `{"a":1}`},
		{`{"properties": {"secret": false}, "additionalProperties": true}`, `{"secret":1,"a":2}`, `{"a":2}`},
		{`{"properties": {"a": {}}, "additionalProperties": true}`, `{"b":1,"a":2}`, `{"a":2,"b":1}`},
		{`{"patternProperties": {"^x": {"type": "string"}}}`, `{"x1":1,"y":2}`, `{"x1":"1"}`},
		{`{"items": {"type": "integer", "minimum": 9}}`, `[1.9,"2",true,null]`, `[1,2,1,0]`},
		{`{"items": {"type": "number"}}`, `[1.5,"2.5"]`, `[1.5,2.5]`},
		{`{"items": {"type": "string"}}`, `[1,null,false]`, `["1","","false"]`},
		{`{"items": {"type": "boolean"}}`, `["a",0,null]`, `[true,false,false]`},
		{`{"items": {"type": "string", "nullable": true}}`, `[null,1]`, `[null,"1"]`},
		{`{"items": {"const": "a"}}`, `["b"]`, `["a"]`},
		{`{"items": [{"type": "array"}, ` + a + `]}`, `[null,null]`, `[[],{}]`},
		{`{"type": ["object", "null"], "properties": {"a": {}}}`, `{"a":1,"b":2}`, `{"a":1}`},
		{`{"type": ["object", "array"], "items": ` + a + `}`, `[{"a":1,"b":2}]`, `[{"a":"1"}]`},
		{`{"allOf": [{"$ref": "#/$defs/a"}, {"properties": {"b": {}}}], "$defs": {"a": ` + a + `}}`, `{"c":3,"b":2,"a":1}`, `{"a":"1","b":2}`},
		{`{"items": {"oneOf": [` + a + `, {"properties": {"b": {}}}]}}`, `[{"a":"x","b":1},{"b":1,"c":2}]`, `[{"a":"x"},{"b":1}]`},
		{`{"if": {"required": ["a"]}, "then": ` + a + `, "else": {"type": "object"}}`, `{"a":1,"b":2}`, `{"a":"1"}`},
		{`{"properties": {"next": {"$ref": "#"}}}`, `{"next":{"next":{"x":1},"x":1}}`, `{"next":{"next":{}}}`},
	} {
		given := parse(t, c[1])
		filtered, err := schemaOf(t, c[0]).Filter(given)
		require.NoError(t, err, c[0])
		assert.Equal(t, c[2], toJSON(t, filtered), c[0])
		assert.Equal(t, c[1], toJSON(t, given), "the input changed")
	}
	for _, c := range [][3]string{
		{`{"items": ` + a + `}`, `[{}]`, "/0 is missing required property 'a'"},
		{`{"properties": {"a": {"type": "integer"}}}`, `{"a": "secret"}`, "/a must be integer (got string)"},
		{`{"type": "array"}`, `{}`, "/ must be array (got object)"},
		{`{"type": ["string", "number"]}`, `true`, "/ must be string or number (got boolean)"},
		{`{"anyOf": [` + a + `]}`, `{"a": 1}`, "/a must be string (got number)"},
	} {
		_, err := schemaOf(t, c[0]).Filter(parse(t, c[1]))
		require.EqualError(t, err, c[2])
	}
}

func TestFilterPrintsTimestamps(t *testing.T) {
	moment := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	filtered, err := schemaOf(t, `{"items": [{"type": "string", "format": "date"}, {"anyOf": [{"type": "null"}, {"type": "string"}]}]}`).
		Filter([]any{moment, moment})
	require.NoError(t, err)
	assert.Equal(t, []any{"2026-03-01", "2026-03-01T10:00:00.000Z"}, filtered)
}
