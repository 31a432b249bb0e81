package expr_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func fromJSON(t testing.TB, text string) any {
	t.Helper()
	v, err := value.ParseJSON([]byte(text))
	require.NoError(t, err)
	return v
}

func toJSON(t testing.TB, v any) string {
	t.Helper()
	encoded, err := value.AppendJSON(nil, v)
	require.NoError(t, err)
	return string(encoded)
}

func sampleScope(t testing.TB) *expr.Scope {
	t.Helper()
	now := func() time.Time { return time.Date(2030, 7, 4, 23, 30, 15, 250e6, time.UTC) }
	order := fromJSON(t, `{"total":42.5,"tags":["new","gift"],"lines":[{"sku":"A","qty":1},{"sku":"B","qty":2}],"note":null}`)
	return expr.NewScope(now).With("order", order).With("name", "Ada").With("count", int64(3)).With("nothing", nil)
}

func compile(t testing.TB, source string) *expr.Expr {
	t.Helper()
	e, err := expr.Compile(source)
	require.NoError(t, err, source)
	return e
}

func TestDataFiles(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		var dialect expr.Dialect
		if filepath.Base(file) == "dialect.txt" {
			dialect = expr.Days | expr.PlainForms | expr.RE2
		}
		for i, line := range strings.Split(string(data), "\n") {
			if line != "" && line[0] != '#' {
				t.Run(fmt.Sprintf("%s:%d", filepath.Base(file), i+1), func(t *testing.T) { runLine(t, line, dialect) })
			}
		}
	}
}

func runLine(t *testing.T, line string, dialect expr.Dialect) {
	if source, want, fails := strings.Cut(line, " =! "); fails {
		_, err := compile(t, source).In(dialect).Eval(t.Context(), sampleScope(t))
		require.ErrorContains(t, err, want, source)
		return
	}
	source, want, _ := strings.Cut(line, " => ")
	e := compile(t, source).In(dialect)
	got, err := e.Eval(t.Context(), sampleScope(t))
	require.NoError(t, err, source)
	assert.Equal(t, want, toJSON(t, got), source)
	_, problems := e.Check(expr.Env{AllowUnknown: true})
	assert.Empty(t, problems, source)
}

func TestCompileText(t *testing.T) {
	for text, want := range map[string]any{
		"${{ count }}":                                   int64(3),
		" ${{count}}\n":                                  int64(3),
		"${{ nothing }}":                                 nil,
		"${{ 1 }}${{ 2 }}":                               "12",
		"<${{ nothing }}${{ order.?absent }}>":           "<>",
		"${{ order.total }} for ${{ name }}":             "42.5 for Ada",
		"= ${{ [1, [true, 'x'], null] }}":                "= 1,true,x,",
		"= ${{ order.lines[0] }}":                        `= {"sku":"A","qty":1}`,
		"${{ {'a': {'b': 1}}.a }} ${{ '}}' }}":           `{"b":1} }}`,
		"${{ 'aa'.matches('a{2}') }}, ${{ '${{' }} x }}": "true, ${{ x }}",
		`${{ r'\' }}${{ 1 }}`:                            `\1`,
	} {
		e, err := expr.CompileText(text)
		require.NoError(t, err, text)
		got, err := e.Eval(t.Context(), sampleScope(t))
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "plain", "${ a } {{ b }}", "${{ unclosed", "${{}}"} {
		e, err := expr.CompileText(text)
		require.NoError(t, err, text)
		assert.Nil(t, e, text)
	}
}

func TestSplit(t *testing.T) {
	literals, exprs, err := expr.Split("WHERE a = ${{ x }} AND b = ${{ y + 1 }}")
	require.NoError(t, err)
	assert.Equal(t, []string{"WHERE a = ", " AND b = ", ""}, literals)
	require.Len(t, exprs, 2)
	assert.Equal(t, "y + 1", exprs[1].Source())
}

func TestSyntaxErrors(t *testing.T) {
	for text, offset := range map[string]int{
		"${{ 1 + }}": 7, "é ${{ 'é' ? }}": 13, "${{ }}": 3, "${{ a.map(1, 2) }}": 9, "${{ a +\n) }}": 8, "${{ if }}": 4, "${{ [?a] }}": 4,
	} {
		_, err := expr.CompileText(text)
		var syntax *expr.SyntaxError
		require.ErrorAs(t, err, &syntax, text)
		assert.Equal(t, offset, syntax.Offset, text)
	}
}

func TestPaths(t *testing.T) {
	for source, want := range map[string][][]string{
		"resources.db.status.port + resources['db'].?host": {{"resources", "db", "status", "port"}, {"resources", "db", "host"}},
		"a.b[i.j].c + a.b[0].c + a.b":                      {{"a", "b"}, {"i", "j"}, {"a", "b", "0", "c"}},
		"x.items.map(x, x.id + y) + x.rest":                {{"x", "items"}, {"y"}, {"x", "rest"}},
		"cel.bind(v, v.a, has(v.b) && has(w.c))":           {{"v", "a"}, {"w", "c"}},
		"type(optional.of(a.size())) == string":            {{"a"}},
	} {
		assert.Equal(t, want, compile(t, source).Paths(), source)
	}
}

func TestVaryingCalls(t *testing.T) {
	assert.Equal(t, []string{"nowIso", "uuidv4"}, compile(t, "uuidv4() + upper(nowIso()) + uuidv4()").VaryingCalls())
}

// resource has one field, and defers any read of "late".
type resource struct{ deferral error }

func (r resource) Field(name string) (any, bool, error) {
	if name == "late" {
		return nil, false, r.deferral
	}
	return 80.0, name == "port", nil
}

func (resource) Fields() (*value.Map, error) { return value.MapOf("port", 80.0), nil }

func TestObjectsAreReadLazily(t *testing.T) {
	deferral := fault.New(fault.LocalRefPending, "not yet")
	scope := sampleScope(t).With("db", resource{deferral})
	got, err := compile(t, "[db.port, has(db.x), 'port' in db, keys(db), size(db), db.map(k, k), db == {'port': 80}, json(db)]").Eval(t.Context(), scope)
	require.NoError(t, err)
	assert.JSONEq(t, `[80,false,true,["port"],1,["port"],true,"{\"port\":80}"]`, toJSON(t, got))

	for _, source := range []string{
		"db.late", "has(db.late)", "db.?late.orValue(1)", "db[?'late']", "'late' in db",
		"order.absent || db.late", "db.late && order.absent", "['x', 'late'].exists(k, db[k])",
	} {
		_, err := compile(t, source).Eval(t.Context(), scope)
		assert.Same(t, deferral, err, source)
	}
}

func TestUnknownValuesPassThrough(t *testing.T) {
	type handle struct{ parts []string }
	stream := value.StreamOf()
	scope := sampleScope(t).With("stream", stream).With("handle", handle{[]string{"a"}})
	got, err := compile(t, "distinct([default(stream, 1), stream, {'h': handle}.h, handle == handle, order.?x])").Eval(t.Context(), scope)
	require.NoError(t, err)
	assert.Equal(t, []any{stream, handle{[]string{"a"}}, false, nil}, got)
}

func FuzzCompileText(f *testing.F) {
	for _, seed := range []string{
		"a ${{ order.lines.map(l, l.sku + name) }} b", "${{ order.?x.orValue(-count) }}", "${{ regexReplace(name, 'a*', '$1') }}",
		"${{ cel.bind(x, [1u, b'a'], x[0] == 1 < 2) }}", "${{ name.substring(1, 2).split('', 1) }}", "${{ has(a.b) ? today('UTC') : ",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		e, err := expr.CompileText(text)
		if syntax, ok := errors.AsType[*expr.SyntaxError](err); ok {
			require.LessOrEqual(t, syntax.Offset, len(text))
		} else if err != nil {
			require.Equal(t, fault.LimitExceeded, fault.CodeOf(err))
		}
		if e == nil {
			return
		}
		e.Paths()
		e.Check(expr.Env{})
		got, err := e.Eval(expr.WithBudget(context.Background(), expr.NewBudget(1e5, 1e6)), sampleScope(t))
		if err == nil {
			toJSON(t, got)
		}
	})
}
