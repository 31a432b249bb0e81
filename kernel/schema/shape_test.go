package schema

import (
	"errors"
	"slices"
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
		{`{"items": {"type": "integer"}}`, `["5"," 6 ","1e2","0x10",true,null,["7"],"9007199254740993"]`, `[5,6,100,16,1,null,7,9007199254740993]`},
		{`{"items": {"type": "integer"}}`, `[""," ","123456789012345678901234","1.5","1_0","0x1_0","Infinity","1e999","nan",["1","2"],{}]`, ``},
		{`{"items": {"type": "number"}}`, `["1.50",".5"]`, `[1.5,0.5]`},
		{`{"items": {"type": "string"}}`, `[1.5,false,null,1e+30]`, `["1.5","false",null,1e+30]`},
		{`{"items": {"type": "boolean"}}`, `["true","false",1,0,null,"1",2]`, `[true,false,true,false,null,"1",2]`},
		{`{"items": {"type": ["null", "integer"]}}`, `["","0",false]`, `[null,0,0]`},
		{`{"items": {"type": ["null", "string"]}}`, `[0,false]`, `["0","false"]`},
		{`{"items": {"type": "array"}}`, `[null]`, ``},
		{`{"items": {"anyOf": [{"type": "null"}, {"type": "string"}, {"type": "number"}]}}`, `[0,"",5,"5",null]`, ``},
		{`{"anyOf": [{"items": {"type": "string"}}, {"items": {"type": "number"}}]}`, `[1,2,"3"]`, `[1,2,3]`},
		{`{"anyOf": [{"properties": {"a": {}}, "additionalProperties": false}, {"required": ["b"]}]}`, `{"a":1,"b":2}`, ``},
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
		coerced, _, err := validatorOf(t, c[0]).coerce(given, ofRequest, nil)
		require.NoError(t, err)
		assert.Equal(t, want, toJSON(t, coerced), c[0])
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
		{`{"items": {"type": "integer", "minimum": 9}}`, `[1.9,"2",true,null]`, `[1.9,2,true,null]`},
		{`{"items": {"type": "number"}}`, `[1.5,"2.5"]`, `[1.5,2.5]`},
		{`{"items": {"type": "string"}}`, `[1,null,false]`, `["1",null,false]`},
		{`{"items": {"type": "boolean"}}`, `["a",0,null]`, `["a",false,null]`},
		{`{"items": {"type": "string", "nullable": true}}`, `[null,1]`, `[null,"1"]`},
		{`{"items": {"const": "a"}}`, `["b"]`, `["b"]`},
		{`{"items": [{"type": "array"}, ` + a + `]}`, `[null,null]`, `[null,null]`},
		{`{"type": ["object", "null"], "properties": {"a": {}}}`, `{"a":1,"b":2}`, `{"a":1}`},
		{`{"type": ["object", "array"], "items": ` + a + `}`, `[{"a":1,"b":2}]`, `[{"a":"1"}]`},
		{`{"allOf": [{"$ref": "#/$defs/a"}, {"properties": {"b": {}}}], "$defs": {"a": ` + a + `}}`, `{"c":3,"b":2,"a":1}`, `{"a":"1","b":2}`},
		{`{"items": {"oneOf": [` + a + `, {"properties": {"b": {}}}]}}`, `[{"a":"x","b":1},{"b":1,"c":2}]`, `[{"a":"x"},{"b":1}]`},
		{`{"if": {"required": ["a"]}, "then": ` + a + `, "else": {"type": "object"}}`, `{"a":1,"b":2}`, `{"a":"1"}`},
		{`{"properties": {"next": {"$ref": "#"}}}`, `{"next":{"next":{"x":1},"x":1}}`, `{"next":{"next":{}}}`},
	} {
		given := parse(t, c[1])
		filtered, err := schemaOf(t, c[0]).Filter(given, nil)
		require.NoError(t, err, c[0])
		assert.Equal(t, c[2], toJSON(t, filtered), c[0])
		assert.Equal(t, c[1], toJSON(t, given), "the input changed")
	}
	for _, c := range [][3]string{
		{`{"items": ` + a + `}`, `[{}]`, "/0 is missing required property 'a'"},
		{`{"properties": {"a": {"type": "integer"}}}`, `{"a": {"secret": 1}}`, "/a must be integer (got object)"},
		{`{"type": "array"}`, `{}`, "/ must be array (got object)"},
		{`{"properties": {"a": {}}}`, `[{"secret": 1}]`, "/ must be object (got array)"},
		{`{"anyOf": [` + a + `]}`, `{"a": true}`, "/a must be string (got boolean)"},
	} {
		_, err := schemaOf(t, c[0]).Filter(parse(t, c[1]), nil)
		require.EqualError(t, err, c[2])
	}
}

func TestSerializeLosesNoDigit(t *testing.T) {
	moment := time.Date(2024, 3, 1, 10, 0, 0, 123456000, time.UTC)
	for _, c := range []struct {
		schema string
		given  any
		want   string
	}{
		{`{"type": "integer"}`, "12312321313", `12312321313`},
		{`{"type": ["null", "integer"]}`, "750727362669608961", `750727362669608961`},
		{`{"type": "integer", "nullable": true}`, "-9223372036854775808", `-9223372036854775808`},
		{`{"type": "integer", "minimum": 1}`, "100000000000000000000000000001.00", `100000000000000000000000000001`},
		{`{"anyOf": [{"type": "null"}, {"type": "integer"}]}`, "0", `0`},
		{`{"anyOf": [{"type": "integer"}, {"type": "string"}]}`, "5", `"5"`},
		{`{"type": ["number", "null"]}`, "19.90", `19.9`},
		{`{"type": "number"}`, "12345678901234567890.123456789", `12345678901234567890.123456789`},
		{`{"type": "array", "items": {"type": "number"}}`, []any{"0.1000000000000000000001"}, `[0.1000000000000000000001]`},
		{`{"type": "boolean"}`, 1.0, `true`},
		{`{"type": "string"}`, int64(1<<53 + 1), `"9007199254740993"`},
		{`{"type": "string", "format": "byte"}`, []byte("hi"), `"aGk="`},
		{`{"type": "string"}`, moment.Truncate(time.Second), `"2024-03-01T10:00:00.000Z"`},
		{`{"oneOf": [{"type": "string", "format": "date-time"}, {"type": "null"}]}`, moment, `"2024-03-01T10:00:00.123456Z"`},
		{`{"type": ["string", "null"], "format": "date-time"}`, nil, `null`},
		{`{"type": "string", "format": "date-time"}`, "2024-03-01", `"2024-03-01T00:00:00.000Z"`},
		{`{"type": "string", "format": "date"}`, moment, `"2024-03-01"`},
		{`{"type": "string", "format": "date"}`, "2024-03-01T00:00:00.000Z", `"2024-03-01"`},
		{`{"type": "string", "format": "time"}`, moment, `"10:00:00.123456Z"`},
		{`{"type": "integer"}`, "19.90", ``},
		{`{"type": "integer"}`, 1.5, ``},
		{`{"type": "integer"}`, "007", ``},
		{`{"type": "integer"}`, nil, ``},
		{`{"type": "number"}`, "NaN", ``},
		{`{"type": "number", "maximum": 5}`, "12345678901234567890.5", ``},
		{`{"type": "boolean"}`, 2.0, ``},
	} {
		serialized, err := schemaOf(t, `{"properties": {"v": `+c.schema+`}}`).Serialize(value.MapOf("v", c.given), nil)
		if c.want == "" {
			require.ErrorAs(t, err, new(Violations), "%s: %v", c.schema, c.given)
			continue
		}
		require.NoError(t, err, c.schema)
		assert.Equal(t, `{"v":`+c.want+`}`, toJSON(t, serialized), c.schema)
	}
}

func TestCopiesAreChargedFor(t *testing.T) {
	full := errors.New("full")
	refuse := func(int64) error { return full }
	many := slices.Repeat([]any{value.NewMap(0)}, 1000)
	s := schemaOf(t, `{"items": {"properties": {"a": {"default": 1}}}}`)
	_, err := s.Accept(many, refuse)
	require.ErrorIs(t, err, full)
	_, err = s.Serialize(many, refuse)
	require.ErrorIs(t, err, full)
}
