package schema

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestAFieldIsTypedFromAVersionOfItsModuleOn(t *testing.T) {
	s := schemaOf(t, `{"properties": {
		"ttl": {"type": "string", "x-telo-type": "Telo.Duration", "x-telo-since": "0.15.0"},
		"file": {"type": "string", "x-telo-type": {"name": "Telo.HostPath", "entry": "file"}, "x-telo-since": "0.15.0"}}}`)
	validator := baked(t, s)
	older := parse(t, `{"ttl": "5 m", "file": "notes.db"}`)
	for _, version := range []string{"", "0.9.3", "0.14.9"} {
		assert.NoError(t, validator.At(version).Check(older), version)
		assert.NoError(t, validator.At(version).Check(value.MapOf("ttl", time.Minute)), version)
		assert.Equal(t, `{"ttl":"5m"}`, toJSON(t, s.DecodeLiterals(value.MapOf("ttl", "5m"), version)), version)
	}
	for _, version := range []string{"0.15.0", "0.100.0", "1.0.0"} {
		err := validator.At(version).Check(older)
		assert.ErrorContains(t, err, "/ttl must be a duration, such as")
		assert.ErrorContains(t, err, "/file must be an absolute path")
		assert.ErrorContains(t, validator.At(version).Check(value.MapOf("ttl", "5m")), "use duration()")
		assert.Equal(t, `{"ttl":"300s"}`, toJSON(t, s.DecodeLiterals(value.MapOf("ttl", "5m"), version)), version)
	}
}

func TestAStoredValidatorKeepsItsDecodedDefaults(t *testing.T) {
	filled, err := validatorOf(t, `{"properties": {
		"wait": {"x-telo-type": "Telo.Duration", "default": "1d"},
		"window": {"default": {"from": "2030-01-01T02:00:00+02:00"}, "properties": {"from": {"x-telo-type": "Telo.Timestamp"}}},
		"relay": {"x-telo-type": {"name": "Telo.Url", "scheme": {"const": "smtp"}}, "default": "SMTP://relay"}}}`).Apply(value.NewMap(0))
	require.NoError(t, err)
	assert.Equal(t, `{"wait":"86400s","window":{"from":"2030-01-01T00:00:00.000Z"},"relay":"smtp://relay"}`, toJSON(t, filled))
	assert.IsType(t, &value.URL{}, valuesOf(filled)[2])
}

func TestARequestsTextIsReadByItsSchema(t *testing.T) {
	s := schemaOf(t, `{"properties": {
		"at": {"type": "array", "items": {"x-telo-type": "Telo.Timestamp"}},
		"wait": {"x-telo-type": "Telo.Duration", "maximum": 60000},
		"key": {"x-telo-type": "Telo.Bytes"},
		"size": {"x-telo-type": "Telo.Uint64"},
		"page": {"$ref": "#/$defs/page"}},
		"$defs": {"page": {"type": "integer"}}, "additionalProperties": {"type": "number"}}`)
	accepted, err := s.Accept(parse(t, `{"at": "1970-01-01T00:00:01Z", "wait": "1m", "key": "-_8", "size": "7", "page": "2", "ratio": "2"}`), nil)
	require.NoError(t, err)
	accepted, err = s.DeclareNumbers(accepted, nil)
	require.NoError(t, err)
	assert.Equal(t, []any{[]any{time.Unix(1, 0).UTC()}, time.Minute, []byte{0xfb, 0xff}, uint64(7), int64(2), 2.0}, valuesOf(accepted))

	for sent, want := range map[string]string{
		`{"at": "2030-01-01"}`: "/at/0 must be a timestamp, such as",
		`{"wait": "61s"}`:      "/wait must be <= 60s",
		`{"key": "+/8="}`:      "/key must be bytes",
		`{"size": "-1"}`:       "/size must be a whole number from 0",
		`{"size": 1e19}`:       "/size must be a whole number from 0",
	} {
		_, err := s.Accept(parse(t, sent), nil)
		assert.ErrorContains(t, err, want, sent)
	}
}

func TestAUnionKeepsTextWhereItTakesText(t *testing.T) {
	s := schemaOf(t, `{"items": {"anyOf": [{"x-telo-type": "Telo.Duration"}, {"enum": ["never", "1h"]}]}}`)
	decoded := s.DecodeLiterals(parse(t, `["never", "1h", "2h", 5, "?", "soon"]`), "")
	assert.Equal(t, []any{"never", "1h", 2 * time.Hour, 5 * time.Millisecond, later("?"), "soon"}, decoded)
}

func TestOnlyMarkedPatternsAreRE2(t *testing.T) {
	marked := validatorOf(t, `{"x-telo-re2": true, "pattern": "^[[:digit:]]+$", "patternProperties": {"^\\Qa.\\E": false}}`)
	assert.NoError(t, marked.Check("12"))
	assert.EqualError(t, marked.Check("1a"), `/ must match pattern "^[[:digit:]]+$"`)
	assert.NoError(t, marked.Check(parse(t, `{"ab": 1}`)))
	assert.Error(t, marked.Check(parse(t, `{"a.": 1}`)))

	assert.NoError(t, validatorOf(t, `{"pattern": "a(?=b)"}`).Check("ab"))
	_, err := schemaOf(t, `{"x-telo-re2": true, "pattern": "a(?=b)"}`).compile()
	assert.ErrorContains(t, err, "invalid RE2 pattern")
}
