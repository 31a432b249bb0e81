package expr_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

type bindings = map[string]func(context.Context, *expr.Scope) (any, error)

func inParallel(work func(i int)) {
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() { work(i) })
	}
	group.Wait()
}

func TestBindingsAreLazyAndComputedOnce(t *testing.T) {
	var computed atomic.Int32
	scope := sampleScope(t).WithBindings(bindings{
		"base":   func(context.Context, *expr.Scope) (any, error) { return int64(computed.Add(1)), nil },
		"scaled": compile(t, "base * count").Eval,
		"broken": compile(t, "1 / 0").Eval,
		"name":   compile(t, "'hidden'").Eval,
	})
	assert.Zero(t, computed.Load())

	e := compile(t, "[scaled, base, name, count]")
	inParallel(func(int) {
		got, err := e.Eval(t.Context(), scope.With("count", int64(9)))
		assert.NoError(t, err)
		assert.Equal(t, []any{int64(3), int64(1), "Ada", int64(9)}, got)
	})
	_, found := scope.Lookup("base")
	assert.False(t, found)
	name, _ := scope.Lookup("name")
	assert.Equal(t, "Ada", name)
}

func TestBindingCycleEnteredFromBothEnds(t *testing.T) {
	ends := []*expr.Expr{compile(t, "a"), compile(t, "b")}
	for range 50 {
		scope := sampleScope(t).WithBindings(bindings{"a": ends[1].Eval, "b": ends[0].Eval})
		inParallel(func(i int) {
			_, err := ends[i%2].Eval(t.Context(), scope)
			assert.Equal(t, "ERR_BINDING_CYCLE", fault.CodeOf(err))
		})
	}
}

func TestCancelledBindingIsComputedAgain(t *testing.T) {
	scope := sampleScope(t).WithBindings(bindings{"n": compile(t, "size(range(count * 10000))").Eval})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := compile(t, "n").Eval(cancelled, scope)
	require.ErrorIs(t, err, context.Canceled)

	got, err := compile(t, "n").Eval(t.Context(), scope)
	require.NoError(t, err)
	assert.Equal(t, int64(30000), got)
}
