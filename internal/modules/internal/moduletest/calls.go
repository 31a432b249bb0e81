package moduletest

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/value"
)

// Invoke calls a resource as a request would, with a budget of its own. Inputs are keys and values in turn.
func (a *App) Invoke(ctx context.Context, name string, inputs ...any) (any, error) {
	h := a.handles[name]
	ctx, done, err := h.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	return h.to.Invoke(ctx, value.MapOf(inputs...))
}

// Try is Invoke under the test's context, for a resource whose result is a map.
func (a *App) Try(name string, inputs ...any) (*value.Map, error) {
	result, err := a.Invoke(a.t.Context(), name, inputs...)
	fields, _ := result.(*value.Map)
	return fields, err
}

// Result returns the result of a call that must succeed. Any goroutine may use it.
func (a *App) Result(name string, inputs ...any) any {
	a.t.Helper()
	result, err := a.Invoke(a.t.Context(), name, inputs...)
	assert.NoError(a.t, err)
	return result
}

// Call is Result for a resource whose result is a map.
func (a *App) Call(name string, inputs ...any) *value.Map {
	a.t.Helper()
	fields, _ := a.Result(name, inputs...).(*value.Map)
	return fields
}

// JSON is Result as JSON. A result that is text stays as it is.
func (a *App) JSON(name string, inputs ...any) string {
	a.t.Helper()
	text, err := value.Text(a.Result(name, inputs...))
	assert.NoError(a.t, err)
	return text
}

// Failure returns the error of a call that must fail.
func (a *App) Failure(name string, inputs ...any) error {
	a.t.Helper()
	_, err := a.Try(name, inputs...)
	require.Error(a.t, err)
	return err
}

// Parse returns the value that JSON stands for.
func Parse(t testing.TB, literal string) any {
	t.Helper()
	parsed, err := value.ParseJSON([]byte(literal))
	require.NoError(t, err)
	return parsed
}
