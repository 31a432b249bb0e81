package durablejournalpostgres_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/durablelocal"
	"github.com/telo-operator/telo-operator/internal/modules/durablelocal/journaltest"
	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestItKeepsTheContractOfAJournal(t *testing.T) {
	onEach(t, func(t *testing.T, database *url.URL) {
		journaltest.Run(t, func(t *testing.T) func() durablelocal.Journal {
			table := "table: t" + rand.Text()
			return func() durablelocal.Journal { return start(t, database, table).Journal }
		})
	})
}

func TestWritesCommitWithTheUsersTransaction(t *testing.T) {
	onEach(t, func(t *testing.T, database *url.URL) {
		r := start(t, database, "")
		claim := r.admit("a", time.Hour)
		assert.False(t, r.InTransaction(t.Context()))
		write := func(ctx context.Context) {
			assert.True(t, r.InTransaction(ctx))
			require.NoError(t, r.Append(ctx, claim, step("book")))
			_, _, err := r.Admit(ctx, durablelocal.Admission{ID: "child", Workflow: workflow, Inputs: "{}"})
			require.NoError(t, err)
		}

		r.transact(errors.New("rolled back"), write)
		assert.Empty(t, r.entries("a"))
		assert.Equal(t, durablelocal.Unknown, r.find("child").Status)

		changed := r.Changed()
		r.transact(nil, write)
		assert.True(t, isClosed(changed))
		assert.Equal(t, step("book"), r.entries("a"))
		assert.Equal(t, []string{"child"}, r.take(t.Context(), "next"))
	})
}

// Otherwise the next worker would not see the record, and would do the step's writes again.
func TestNobodyTakesARunWhoseRecordMayYetCommit(t *testing.T) {
	onEach(t, func(t *testing.T, database *url.URL) {
		first, second := start(t, database, ""), start(t, database, "")
		claim := first.admit("a", time.Hour)
		first.transact(nil, func(ctx context.Context) {
			require.NoError(t, first.Append(ctx, claim, step("book")))
			// The transaction does not hold up a renewal, not even one that ends the lease.
			require.NoError(t, first.Renew(t.Context(), claim, 0))
			assert.Empty(t, second.take(t.Context(), "early"))
		})
		assert.Equal(t, []string{"a"}, second.take(t.Context(), "next"))
		assert.Equal(t, step("book"), second.entries("a"))
	})
}

func TestARecordThatRacesWithATakeoverIsRefused(t *testing.T) {
	database := newDatabase(t)
	first, second := start(t, database, ""), start(t, database, "")
	claim := first.admit("a", 0)
	appended := make(chan error, 1)
	second.transact(nil, func(ctx context.Context) {
		require.Equal(t, []string{"a"}, second.take(ctx, "next"))
		go func() { appended <- first.Append(t.Context(), claim, step("book")) }()
		require.Eventually(t, func() bool {
			return first.app.Rows("SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") != "[]"
		}, patience, glance)
	})
	assert.ErrorIs(t, <-appended, durablelocal.ErrLost)
	assert.Empty(t, second.entries("a"))
}

func TestADeliveryWakesOtherProcessesAlsoAfterTheyLostTheirConnection(t *testing.T) {
	database := newDatabase(t)
	const channel = `notifyChannel: 'Wake "up"'`
	sender, listener := start(t, database, channel), start(t, database, channel)
	connected := listener.Changed()
	require.Eventually(t, func() bool { return isClosed(connected) }, patience, glance)
	reconnected := listener.Changed()
	sender.app.Rows("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'")
	require.Eventually(t, func() bool { return isClosed(reconnected) }, patience, glance)

	claim := sender.admit("a", time.Hour)
	require.NoError(t, sender.Append(t.Context(), claim, []durablelocal.Entry{{Path: "approval", Kind: "wait", Data: "{}", Token: "ticket"}}))
	require.NoError(t, sender.Release(t.Context(), claim, durablelocal.Verdict{Status: durablelocal.Parked}))
	woken := listener.Changed()
	_, err := sender.Deliver(t.Context(), "ticket", "true")
	require.NoError(t, err)
	require.Eventually(t, func() bool { return isClosed(woken) }, patience, glance)
	assert.Equal(t, []string{"a"}, listener.take(t.Context(), "next"))
}

func TestItDoesNotListenThroughAPooler(t *testing.T) {
	r := start(t, sqltest.BehindPooler(t, newDatabase(t)), "")
	r.Changed()
	require.Eventually(t, func() bool { return strings.Contains(r.app.Stderr.String(), "through a pooler") }, patience, glance)
	assert.Equal(t, "[]", r.app.Rows("SELECT pg_listening_channels()"))
}

func TestARunLargerThanOneStatementsResultComesBackWhole(t *testing.T) {
	r := start(t, newDatabase(t), "")
	inputs := `"` + strings.Repeat("i", 1<<20) + `"`
	_, _, err := r.Admit(t.Context(), durablelocal.Admission{ID: "a", Workflow: workflow, Inputs: inputs})
	require.NoError(t, err)
	runs, err := r.Claim(t.Context(), durablelocal.ClaimRequest{Workflow: workflow, Limit: 1, Token: "mine", Lease: time.Hour})
	require.NoError(t, err)
	require.Len(t, runs, 1)
	assert.Len(t, runs[0].Inputs, len(inputs))

	// One entry is larger than a page, and the others fill several.
	r.app.Rows(`INSERT INTO telo_durable_entries (run, path, path_digest, kind, data)
		SELECT 'a', n, sha256(n::text::bytea), 'step', repeat('d', CASE n WHEN 3 THEN 5 ELSE 1 END << 20) FROM generate_series(0, 61) n`)
	var paths, want []string
	size := 0
	for i, entry := range r.entries("a") {
		paths, want, size = append(paths, entry.Path), append(want, fmt.Sprint(i)), size+len(entry.Data)
	}
	assert.Equal(t, want, paths)
	assert.Equal(t, 66<<20, size)
	assert.Greater(t, size, value.MaxBytes)
}

func TestPollingReadsNoRunThatIsAsleepOrFinished(t *testing.T) {
	r := start(t, newDatabase(t), "")
	r.app.Rows(`
		INSERT INTO telo_durable_runs (run, format, workflow, status, inputs, created_at, woken, due_at, finished_at)
		SELECT n, 1, 'orders', CASE WHEN asleep THEN 'parked' ELSE 'completed' END, '{}', now(), false,
			CASE WHEN asleep THEN now() + interval '1 day' END, CASE WHEN NOT asleep THEN now() END
		FROM generate_series(1, 20000) n, LATERAL (SELECT n <= 2000 AS asleep) kinds;
		INSERT INTO telo_durable_entries (run, path, path_digest, kind, data) SELECT run, 'a', 'a', 'step', '{}' FROM telo_durable_runs;
		ANALYZE`)
	due := r.admit("due", 0)
	// rowsRead counts the rows that the server reads for work.
	rowsRead := func(work func(context.Context)) (count float64) {
		r.transact(nil, func(ctx context.Context) {
			soFar := func() float64 {
				result, err := r.app.Exec(ctx, "SELECT sum(seq_tup_read + idx_tup_fetch)::int AS n FROM pg_stat_xact_user_tables")
				require.NoError(t, err)
				return result.At("rows").([]any)[0].(*value.Map).At("n").(float64)
			}
			before := soFar()
			work(ctx)
			count = soFar() - before
		})
		return count
	}

	assert.Less(t, rowsRead(func(ctx context.Context) {
		require.NoError(t, r.Append(ctx, due, step("book")))
		assert.Equal(t, []string{"due"}, r.take(ctx, "next"))
		_, readErr := r.Entries(ctx, "due")
		_, deliverErr := r.Deliver(ctx, "ticket", "true")
		_, purgeErr := r.Purge(ctx, workflow, time.Hour, 100)
		require.NoError(t, errors.Join(readErr, deliverErr, purgeErr, r.Hasten(ctx, workflow)))
	}), 50.0)
	assert.InDelta(t, 2000, rowsRead(func(ctx context.Context) {
		stats, err := r.Stats(ctx)
		require.NoError(t, err)
		assert.Equal(t, durablelocal.Stats{Waiting: 2000, Running: 1}, stats[workflow])
	}), 50, "statistics read the unfinished runs alone")
}

func TestDeliveriesThatRaceAnswerEachWaitOnce(t *testing.T) {
	const waits = 8
	r := start(t, newDatabase(t), "")
	var want []string
	for i := range waits {
		claim := r.admit(fmt.Sprint(i), time.Hour)
		require.NoError(t, r.Append(t.Context(), claim, []durablelocal.Entry{{Path: "approval", Kind: "wait", Data: "{}", Token: "shared"}}))
		want = append(want, claim.Run)
	}
	woken := make(chan string)
	for range waits + 1 {
		go func() {
			run, err := r.Deliver(t.Context(), "shared", "true")
			assert.NoError(t, err)
			woken <- run
		}()
	}
	var runs []string
	for range waits + 1 {
		runs = append(runs, <-woken)
	}
	slices.Sort(runs)
	assert.Equal(t, append([]string{""}, want...), runs)
}
