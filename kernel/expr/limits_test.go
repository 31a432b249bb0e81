package expr_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// doubled returns a value that is small in memory, and has 2^60 leaves as a tree.
func doubled(leaf any) any {
	for range 60 {
		leaf = []any{leaf, leaf}
	}
	return leaf
}

func largeScope(t *testing.T) *expr.Scope {
	t.Helper()
	return sampleScope(t).With("mib", strings.Repeat("a", 1<<20)).With("left", doubled(1.0)).With("right", doubled(1.0))
}

func TestLimitsOfOneValue(t *testing.T) {
	scope := largeScope(t)
	for _, source := range []string{
		"range(1000000000)",
		"replace(mib, 'a', mib)",
		"range(100).map(i, mib).join()",
		"range(100000).map(i, mib + 'x')",
		"cel.bind(r, range(10000), flatten(r.map(i, r)))",
		"left == right || true",
		"[left, order.?x]",
	} {
		_, err := compile(t, source).Eval(t.Context(), scope)
		assert.Equal(t, fault.LimitExceeded, fault.CodeOf(err), source)
	}
}

func TestBudgetStopsWork(t *testing.T) {
	scope := largeScope(t)
	for source, exhausted := range map[string]string{
		"range(1000).all(i, range(10).all(j, order.tags.all(k, i + j >= 0))) || true": "work",
		"range(100).exists(i, mib.contains('b'))":                                     "work",
		"range(100).exists(i, size(mib) < 0)":                                         "work",
		"regexExtract(mib, 'a*b')":                                                    "work",
		"json(left)":                                                                  "work",
		"left in [right]":                                                             "work",
		"sort([left, right])":                                                         "work",
		"mib + mib":                                                                   "memory",
	} {
		_, err := compile(t, source).Eval(expr.WithBudget(t.Context(), expr.NewBudget(100_000, 1<<20)), scope)
		assert.Equal(t, fault.LimitExceeded, fault.CodeOf(err), source)
		assert.ErrorContains(t, err, exhausted, source)
	}
}

func TestBudgetIsSharedByGoroutines(t *testing.T) {
	ctx := expr.WithBudget(t.Context(), expr.NewBudget(80, 0))
	inParallel(func(int) { assert.NoError(t, expr.Spend(ctx, 10, 0)) })
	require.Error(t, expr.Spend(ctx, 1, 0))
	require.NoError(t, expr.Spend(t.Context(), 1<<60, 1<<60))
}

// polled fails a test if anything asks for its Done channel.
type polled struct {
	context.Context
	t *testing.T
}

func (p polled) Done() <-chan struct{} {
	p.t.Error("an evaluation must not wait on its context")
	return p.Context.Done()
}

func TestCancellationIsPolled(t *testing.T) {
	cause := errors.New("the client left")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(cause)
	e := compile(t, "cel.bind(r, range(100), r.all(a, r.all(b, r.all(c, r.all(d, r.all(e, e >= 0)))))) || true")
	_, err := e.Eval(polled{ctx, t}, sampleScope(t))
	require.ErrorIs(t, err, cause)
}

func TestLimitsOfSource(t *testing.T) {
	for _, source := range []string{
		strings.Repeat("(", 1000) + "1" + strings.Repeat(")", 1000),
		strings.Repeat("[", 40_000),
		"a" + strings.Repeat(".a", 1000),
		"a" + strings.Repeat("+a", 1000),
		strings.Repeat("a", 200_000),
	} {
		_, err := expr.Compile(source)
		assert.Equal(t, fault.LimitExceeded, fault.CodeOf(err), "%s: %v", source[:10], err)
	}
}

func TestSearchOfLongText(t *testing.T) {
	scope := sampleScope(t).With("text", strings.Repeat("word, ", 10_000))
	got, err := compile(t, `size(regexReplace(text, r'\b(w)ord, ', '$1'))`).Eval(t.Context(), scope)
	require.NoError(t, err)
	assert.Equal(t, int64(10_000), got)
}
