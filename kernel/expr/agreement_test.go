package expr_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/ext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// differences lists where we depart from cel-go on purpose. The grammar below stays clear of them.
var differences = []struct{ why, source, ours string }{
	{"map keys are text", "{1: 'a'}['1']", `"a"`},
	{"== binds less tightly than <", "true == 1 < 2", "true"},
	{"doubles print as in JavaScript", "string(25000000.0)", `"25000000"`},
	{"timestamps have milliseconds", "string(timestamp('2030-01-01T00:00:00.1239Z'))", `"2030-01-01T00:00:00.123Z"`},
	{"matches() is ECMAScript's", "'ab'.matches('a(?=b)')", "true"},
	{"case mapping is Unicode's", "'é'.upperAscii()", `"É"`},
	{"double() reads other bases", "double('0b11')", "3"},
	{"uint() truncates before it checks the sign", "uint(-0.5)", "0"},
	{"integers and doubles compare exactly", "9007199254740993 > 9007199254740992.0", "true"},
	{"the least int modulo -1 is zero", "(-9223372036854775807 - 1) % -1", "0"},
	{"an optional read of any value may find nothing", "[1][?'a'].hasValue()", "false"},
	{"cel.bind evaluates a value that is never read", "cel.bind(x, 1 / 0, 1)", "division by zero"},
}

// grammar gives the forms of each type. $x stands for an expression of type x; forms without one
// end the recursion. $a is any type, which makes some expressions fail at run time.
var grammar = map[string][]string{
	"b": {
		"true", "false", "has(order.note)", "has(order.other)", "order.other", "!$b", "$b && $b", "$b || $b", "$a || $b", "$b ? $b : $b",
		"$i < $i", "$i >= $u", "$d > 1.5", "$u <= $u", "$s < $s", "$b < $b", "$t <= $t", "$a == $a", "$a != $a", "$l == $l", "$m == $m", "$a in $l", "$s in $m",
		"$s in ['a', 'Ada']", "$s.startsWith($s)", "$s.endsWith($s)", "$s.contains($s)", "$s.matches('^a.?$')", "has($m.a)", "$m.?a.hasValue()",
		"$l.all(count, $b)", "$l.exists(count, $b)", "$l.exists_one(count, $b)", "type($a) == type($a)",
		"$r.all(row, $p)", "$r.exists(row, $p)", "$r.exists_one(row, $p)", "double($a) <= 2.0", "double(size($a)) > 1.0", "$s.endsWith('a')",
	},
	"i": {
		"0", "1", "-1", "2", "count", "9223372036854775807", "$i + $i", "$i - $i", "$i * $i", "$i / $i", "$i % 3", "-$i", "$i + $a",
		"size($s)", "size($l)", "size($m)", "int($d)", "int($u)", "int($s)", "int($t)", "$l[$i]", "$m.a", "$m[?$s].orValue($i)", "$l[?$i].orValue($i)",
		"$s.indexOf('a')", "$s.lastIndexOf('b')", "$t.getDayOfYear()", "$t.getHours('Asia/Tokyo')", "$b ? $i : $i", "cel.bind(count, $i, count - $i)",
	},
	"u": {"0u", "2u", "7u", "uint($i)", "$u + $u", "$u - $u", "$u * $u", "$u / $u", "$u % $u"},
	"d": {"0.5", "2.0", "-3.25", "order.total", "$d + $d", "$d - $d", "$d * $d", "$d / 4.0", "-$d", "double($i)", "double($u)", "$d * $a"},
	"s": {"''", "'a'", "'b'", "'12'", "'a😀b'", "name", "$s + $s", "string($i)", "string($b)", "$s.trim()", "$s.substring($i)", "$s.substring(1, $i)", "$s.split($s).join('-')"},
	"t": {"timestamp(86400)", "timestamp('2024-02-29T20:00:00Z')", "$t + duration('7h')", "$t - duration('90m')", "$t + ($t - timestamp(0))"},
	"l": {"[]", "[1, 2, 0]", "[count]", "[$i, $i]", "$l + $l", "$l.map(count, $i)", "$l.map(count, $b, $i)", "$l.filter(count, $b)", "$r.map(row, $p, row.a)"},
	"m": {"{}", "{'a': 1}", "{'a': $i, 'b': $i}", "{'b': $i, 'a': $i}", "{$s: $i}"},
	// Rows that share their keys or do not, and conditions on one of them.
	"r": {
		"[{'a': 1, 'b': 'a'}, {'b': 'ab', 'a': 2}]", "[1, 2, 3].map(n, {'b': string(n), 'a': n})", "[0, 2].map(n, {'a': n, 'b': [n], 'c': 1.5})",
		"[{'a': 1, 'b': 'b', 'c': 1, 'd': 2, 'e': 3, 'f': 4, 'g': 5}]", "$r + $r", "$r + [$m]", "$r.filter(row, $p)",
	},
	"p": {
		"has(row.b)", "has(row.c)", "row.b == 'a'", "row.a < 2", "double(row.a) >= 2.0", "double(size(row.b)) > 1.0", "row.b.startsWith('a')", "row.b.endsWith('b')",
		"row.b in ['a', '2']", "row.a + row.a == 4", "has(row.c) && has(row.d) && has(row.e) && has(row.f) && has(row.b) && row.a + row.g == 6",
		"$p && $p", "$p || $p", "$r.exists(row, $p) && $p", "$r.exists(other, other.a > row.a)",
	},
}

var placeholder = regexp.MustCompile(`\$[a-z]`)

func generate(random *rand.Rand, kind string, depth int) string {
	if kind == "a" {
		kind = string("biudstlm"[random.IntN(8)])
	}
	forms := grammar[kind]
	if depth == 0 {
		forms = slices.DeleteFunc(slices.Clone(forms), placeholder.MatchString)
	}
	return placeholder.ReplaceAllStringFunc(forms[random.IntN(len(forms))], func(hole string) string {
		return "(" + generate(random, hole[1:], depth-1) + ")"
	})
}

// fromCEL converts a result of cel-go's evaluator to what value.ToNative gives.
func fromCEL(v ref.Val) any {
	switch v := v.(type) {
	case types.Null:
		return nil
	case traits.Mapper:
		entries := map[string]any{}
		for keys := v.Iterator(); keys.HasNext() == types.True; {
			key := keys.Next()
			entries[fmt.Sprint(key.Value())] = fromCEL(v.Get(key))
		}
		return entries
	case traits.Lister:
		list := []any{}
		for items := v.Iterator(); items.HasNext() == types.True; {
			list = append(list, fromCEL(items.Next()))
		}
		return list
	case types.Timestamp:
		return v.UTC()
	}
	return v.Value()
}

func referenceEvaluator(t *testing.T, scope *expr.Scope) func(source string) (any, error) {
	t.Helper()
	env, err := cel.NewEnv(cel.OptionalTypes(), ext.Strings(), ext.Bindings())
	require.NoError(t, err)
	variables := map[string]any{}
	for name := range strings.FieldsSeq("order name count") {
		v, _ := scope.Lookup(name)
		variables[name] = value.ToNative(v)
	}
	return func(source string) (any, error) {
		parsed, issues := env.Parse(source)
		require.NoError(t, issues.Err(), source)
		program, err := env.Program(parsed)
		require.NoError(t, err, source)
		result, _, err := program.Eval(variables)
		if err != nil {
			return nil, err
		}
		return fromCEL(result), nil
	}
}

func TestAgreesWithCELGo(t *testing.T) {
	const samples = 6000
	scope := sampleScope(t)
	reference := referenceEvaluator(t, scope)
	random, succeeded := rand.New(rand.NewPCG(4, 9)), 0
	for i := range samples {
		source := generate(random, "a", 1+i%4)
		want, wantErr := reference(source)
		got, err := compile(t, source).Eval(t.Context(), scope)
		if wantErr != nil {
			assert.Error(t, err, "%s: cel-go says %v", source, wantErr)
			continue
		}
		succeeded++
		if assert.NoError(t, err, source) {
			assert.Equal(t, want, value.ToNative(got), source)
		}
	}
	assert.Greater(t, succeeded, samples/2)
}

func TestDeliberateDifferences(t *testing.T) {
	scope := sampleScope(t)
	reference := referenceEvaluator(t, scope)
	for _, d := range differences {
		got, err := compile(t, d.source).Eval(t.Context(), scope)
		if err != nil {
			assert.EqualError(t, err, d.ours, d.why)
		} else {
			assert.Equal(t, d.ours, toJSON(t, got), d.why)
		}
		theirs, _ := reference(d.source)
		assert.NotEqual(t, got, theirs, d.why)
	}
}
