package schema

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// later is an expression that has not been evaluated.
type later string

func (later) Pending()         {}
func (l later) String() string { return string(l) }

// parse reads JSON in which the text "?" stands for a pending value.
func parse(t testing.TB, text string) any {
	t.Helper()
	parsed, err := value.ParseJSON([]byte(text))
	require.NoError(t, err, text)
	parsed, err = value.Rewrite(parsed, func(leaf any) (any, bool, error) { return later("?"), leaf == "?", nil })
	require.NoError(t, err)
	return parsed
}

func toJSON(t testing.TB, v any) string {
	t.Helper()
	encoded, err := value.AppendJSON(nil, v)
	require.NoError(t, err)
	return string(encoded)
}

// named resolves alternating addresses and JSON schemas.
func named(t testing.TB, pairs ...string) Resolver {
	return func(uri string) (any, bool) {
		for i := 0; i < len(pairs); i += 2 {
			if pairs[i] == uri {
				return parse(t, pairs[i+1]), true
			}
		}
		return nil, false
	}
}

func schemaOf(t testing.TB, text string, others ...string) *Schema {
	t.Helper()
	s, err := New(parse(t, text), named(t, others...))
	require.NoError(t, err, text)
	return s
}

// baked returns a validator that has been through its entry.
func baked(t testing.TB, s *Schema) *Validator {
	t.Helper()
	compiled, err := s.compile()
	require.NoError(t, err)
	loaded := decodeEntry(s.Key(), encodeEntry(s.Key(), compiled))
	require.NotNil(t, loaded)
	return loaded
}

func validatorOf(t testing.TB, text string, others ...string) *Validator {
	t.Helper()
	return baked(t, schemaOf(t, text, others...))
}

func valuesOf(v any) []any { return v.(*value.Map).Values() }
