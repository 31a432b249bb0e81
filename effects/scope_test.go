package effects_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/effects"
)

var errRefused = errors.New("refused")

// world records the inverses that have run. Those named in refusing fail.
type world struct {
	undone   []string
	refusing map[string]bool
}

func (w *world) action(name string) effects.Action {
	return func(context.Context) (effects.Inverse, error) {
		return func(context.Context) error {
			if w.refusing[name] {
				return errRefused
			}
			w.undone = append(w.undone, name)
			return nil
		}, nil
	}
}

func (w *world) do(ctx context.Context, t *testing.T, scope *effects.Scope, name string) *effects.Effect {
	t.Helper()
	effect, err := scope.Do(ctx, name, w.action(name))
	require.NoError(t, err)
	return effect
}

func TestE1InversesUndoAndReasonsName(t *testing.T) {
	w, scope := &world{refusing: map[string]bool{"lock": true}}, effects.NewScope()
	w.do(t.Context(), t, scope, "pool")
	w.do(t.Context(), t, scope, "lock")
	_, err := scope.Do(t.Context(), "no inverse", func(context.Context) (effects.Inverse, error) { return nil, nil })
	require.NoError(t, err)

	assert.Equal(t, []effects.Refusal{{Reason: "lock", Err: errRefused}}, scope.Unwind(t.Context()))
	assert.Equal(t, []string{"pool"}, w.undone)
}

func TestE1AFailedActionRecordsNothing(t *testing.T) {
	w, scope := &world{}, effects.NewScope()
	_, err := scope.Do(t.Context(), "half", func(ctx context.Context) (effects.Inverse, error) {
		inverse, _ := w.action("half")(ctx)
		return inverse, errRefused
	})
	require.ErrorIs(t, err, errRefused)
	scope.Unwind(t.Context())
	assert.Empty(t, w.undone)
}

func TestE2AnEffectOfACallJoinsTheInnermostFrame(t *testing.T) {
	w, scope := &world{}, effects.NewScope()
	w.do(t.Context(), t, scope, "created")
	_, run := scope.Open(t.Context())
	w.do(t.Context(), t, scope, "made in a call")

	run.Unwind(t.Context())
	assert.Equal(t, []string{"made in a call"}, w.undone)
}

func TestE2ConcurrentRunsKeepTheirOwnFrames(t *testing.T) {
	w, scope := &world{}, effects.NewScope()
	firstCtx, first := scope.Open(t.Context())
	secondCtx, _ := scope.Open(t.Context())
	w.do(firstCtx, t, scope, "first")
	w.do(secondCtx, t, scope, "second")

	first.Unwind(t.Context())
	assert.Equal(t, []string{"first"}, w.undone)
}

func TestE3NewestFrameFirstAndLastInFirstOut(t *testing.T) {
	w, scope := &world{}, effects.NewScope()
	w.do(t.Context(), t, scope, "create")
	initCtx, _ := scope.Open(t.Context())
	runCtx, _ := scope.Open(t.Context())
	w.do(runCtx, t, scope, "run 1")
	w.do(initCtx, t, scope, "init")
	w.do(runCtx, t, scope, "run 2")

	assert.Empty(t, scope.Unwind(t.Context()))
	assert.Equal(t, []string{"run 2", "run 1", "init", "create"}, w.undone)
}

func TestE4WorkStopsAtTheNextStepOnceUnwinding(t *testing.T) {
	w, scope := &world{}, effects.NewScope()
	w.do(t.Context(), t, scope, "step 1")
	_, err := scope.Do(t.Context(), "step 2", func(ctx context.Context) (effects.Inverse, error) {
		scope.Unwind(ctx)
		return w.action("step 2")(ctx)
	})
	require.ErrorIs(t, err, effects.ErrScopeClosed)
	assert.Equal(t, []string{"step 1", "step 2"}, w.undone, "the step that was in progress is undone too")
}

func TestE5DisposeIsEarlyInAnyOrderAndOnce(t *testing.T) {
	w, scope := &world{refusing: map[string]bool{"stuck": true}}, effects.NewScope()
	first, stuck := w.do(t.Context(), t, scope, "first"), w.do(t.Context(), t, scope, "stuck")
	w.do(t.Context(), t, scope, "last")

	require.NoError(t, first.Dispose(t.Context()))
	require.NoError(t, first.Dispose(t.Context()))
	require.ErrorIs(t, stuck.Dispose(t.Context()), errRefused)
	assert.Empty(t, scope.Unwind(t.Context()), "the refusal went to the caller")
	assert.Equal(t, []string{"first", "last"}, w.undone)
}

func TestE11AnUnwoundScopeRefusesBeforeTheActionRuns(t *testing.T) {
	scope := effects.NewScope()
	scope.Unwind(t.Context())
	_, err := scope.Do(t.Context(), "late", func(context.Context) (effects.Inverse, error) {
		t.Error("the action ran")
		return nil, nil
	})
	require.ErrorIs(t, err, effects.ErrScopeClosed)
}

func TestARefusalStandsUntilARetrySucceeds(t *testing.T) {
	w, scope := &world{refusing: map[string]bool{"lock": true}}, effects.NewScope()
	w.do(t.Context(), t, scope, "lock")
	scope.Unwind(t.Context())
	assert.Len(t, scope.Retry(t.Context()), 1)
	assert.Len(t, scope.Refusals(), 1)

	w.refusing = nil
	assert.Empty(t, scope.Retry(t.Context()))
	assert.Empty(t, scope.Retry(t.Context()))
	assert.Empty(t, scope.Refusals())
	assert.Equal(t, []string{"lock"}, w.undone)
}

func TestAPanickingInverseIsARefusal(t *testing.T) {
	w, scope := &world{}, effects.NewScope()
	w.do(t.Context(), t, scope, "below")
	_, err := scope.Do(t.Context(), "bad", func(context.Context) (effects.Inverse, error) {
		return func(context.Context) error { panic("boom") }, nil
	})
	require.NoError(t, err)

	refusals := scope.Unwind(t.Context())
	require.Len(t, refusals, 1)
	require.ErrorContains(t, refusals[0], "boom")
	assert.Equal(t, []string{"below"}, w.undone)
}

func TestE12AReleaseCountsOnce(t *testing.T) {
	var holds effects.Counter
	first, second := holds.Take(), holds.Take()
	idle := holds.Idle()
	first()
	first()
	assert.Equal(t, 1, holds.Count())
	second()
	_, open := <-idle
	assert.False(t, open)
}
