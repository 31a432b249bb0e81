package replay_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/replay"
)

// database is a store that shares its transactions with the steps.
type database struct {
	replay.Store
	entries, uncommitted []replay.Entry
	open                 bool
	// writes counts the effects that have committed.
	writes int
}

func (d *database) Append(entries []replay.Entry) error {
	d.entries = append(d.entries, entries...)
	return nil
}

func (d *database) InTransaction(context.Context) bool { return d.open }

func (d *database) AppendWithin(_ context.Context, entry replay.Entry) error {
	d.uncommitted = append(d.uncommitted, entry)
	return nil
}

func (d *database) ReadWithin(context.Context) ([]replay.Entry, error) { return d.entries, nil }

// ending is how a transaction ends, and what its caller is told.
type ending struct {
	commits bool
	told    error
}

// try runs one step, with an attempt at its transaction for each ending until one succeeds.
func (d *database) try(t *testing.T, endings ...ending) (result any, failure, halt error) {
	options := replay.Options{Store: d, Log: slog.New(slog.DiscardHandler), Memory: &expr.Memory{}, Secrets: &kernel.Redactor{}}
	ctx, run := replay.Open(t.Context(), options, d.entries)
	steps, _ := run.Start(0)
	step := steps.Below("pay")
	result, failure = step.Perform(ctx, func() (result any, err error) {
		for _, end := range endings {
			written := 0
			d.open, d.uncommitted = true, nil
			result, err = step.InZone(ctx, replay.Zone{Atomic: "it rolls back"}, func(*replay.Cursor) (any, error) {
				written++
				return "paid", nil
			})
			require.NoError(t, err)
			d.open = false
			if end.commits {
				d.entries, d.writes = append(d.entries, d.uncommitted...), d.writes+written
			}
			if err = end.told; err == nil {
				break
			}
		}
		return result, err
	})
	_, halt = run.Close()
	return result, failure, halt
}

func TestATransactionHappensOnceHoweverItsCommitEnds(t *testing.T) {
	broken := errors.New("the connection broke")
	success, rollback, unheard := ending{commits: true}, ending{told: broken}, ending{commits: true, told: broken}
	for name, attempts := range map[string][]ending{"retried after a rollback": {rollback, success}, "retried after a commit": {unheard, success}} {
		d := &database{}
		result, failure, halt := d.try(t, attempts...)
		require.NoError(t, errors.Join(failure, halt), name)
		assert.Equal(t, []any{"paid", 1}, []any{result, d.writes}, name)
	}

	d := &database{}
	_, _, halt := d.try(t, unheard)
	require.Error(t, halt)
	assert.False(t, replay.IsStuck(halt))
	result, failure, halt := d.try(t, success)
	require.NoError(t, errors.Join(failure, halt))
	assert.Equal(t, []any{"paid", 1}, []any{result, d.writes})

	_, failure, halt = (&database{}).try(t, rollback)
	require.NoError(t, halt)
	assert.ErrorIs(t, failure, broken)
}
