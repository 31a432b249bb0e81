package durablejournalpostgres_test

import (
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/durablelocal"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

func TestReplicasThatStartTogetherMakeTheTablesOnce(t *testing.T) {
	onEach(t, func(t *testing.T, database *url.URL) {
		// The longest prefix, in mixed case.
		table := "table: Shop" + strings.Repeat("x", 45)
		var replicas sync.WaitGroup
		together := make(chan struct{})
		for range 6 {
			app := prepare(t, database, table).App()
			replicas.Go(func() {
				<-together
				assert.NoError(t, app.Init(t.Context()))
			})
		}
		close(together)
		replicas.Wait()
		start(t, database, table).admit("a", time.Hour)
		assert.Equal(t, durablelocal.Unknown, start(t, database, "").find("a").Status, "each prefix has runs of its own")
	})
}

func TestTablesOfAnotherRuntimeAreRefused(t *testing.T) {
	database := newDatabase(t)
	start(t, database, "createTable: false").app.Rows("CREATE TABLE telo_durable_runs (run text PRIMARY KEY, status text)")
	for _, fields := range []string{"", "createTable: false"} {
		assert.Contains(t, fault.Describe(prepare(t, database, fields).Run()), "telo_durable_runs is not a journal of this runtime")
	}
}

func TestTheNotesShowTheTablesThatAreMade(t *testing.T) {
	notes, err := os.ReadFile("notes.md")
	require.NoError(t, err)
	definitions, err := os.ReadFile("tables.sql")
	require.NoError(t, err)
	assert.Contains(t, string(notes), string(definitions))
}

// stored returns a replica on tables that a migration of the user's has made, after the replica's start.
func stored(t *testing.T) replica {
	t.Helper()
	r := start(t, newDatabase(t), "createTable: false")
	script, err := os.ReadFile("testdata/format-1.sql")
	require.NoError(t, err)
	r.app.Rows(string(script))
	return r
}

func TestStoredTablesOpenWhole(t *testing.T) {
	r := stored(t)
	created := time.Date(2001, 1, 1, 0, 0, 0, 5e6, time.UTC)
	assert.Equal(t, durablelocal.Run{
		ID: "done", Workflow: workflow, Inputs: `{"n":1}`, Status: durablelocal.Completed, CreatedAt: created, Outcome: `{"ok":true}`,
	}, r.find("done"))
	assert.Equal(t, durablelocal.Run{
		ID: "parked", Workflow: workflow, Inputs: `{"n":2}`, Status: durablelocal.Parked, CreatedAt: created,
		DueAt: time.Date(2999, 1, 1, 0, 0, 0, 0, time.UTC), Park: durablelocal.Park{Path: "approval", Resource: "approve"},
	}, r.find("parked"))

	run, err := r.Deliver(t.Context(), "ticket", "true")
	require.NoError(t, err)
	assert.Equal(t, "parked", run)
	assert.Equal(t, []string{"orphan", "parked"}, r.take(t.Context(), "next"))
	require.NoError(t, r.Append(t.Context(), durablelocal.Claim{Run: "parked", Token: "next"}, step("book")))
	assert.Equal(t, []durablelocal.Entry{
		{Path: "book", Kind: "step", Data: `{"id":7}`}, {Path: "approval", Kind: "wait", Data: "{}", Answer: "true"},
	}, r.entries("parked"))
}

func TestARunOfALaterFormatIsLeftAloneAndCountsAsStuck(t *testing.T) {
	r := stored(t)
	r.app.Rows("UPDATE telo_durable_runs SET format = 2, due_at = created_at WHERE run = 'parked'")
	assert.Equal(t, []string{"orphan"}, r.take(t.Context(), "next"))

	_, findErr := r.Find(t.Context(), "parked")
	_, deliverErr := r.Deliver(t.Context(), "ticket", "true")
	_, cancelErr := r.Cancel(t.Context(), "parked", "{}")
	for _, err := range []error{findErr, deliverErr, cancelErr} {
		assert.ErrorContains(t, err, "a later release has written it")
	}
	stats, err := r.Stats(t.Context())
	require.NoError(t, err)
	assert.Equal(t, int64(1), stats[workflow].Stuck)
	assert.Equal(t, "parked", stats[workflow].StuckRun)
}
