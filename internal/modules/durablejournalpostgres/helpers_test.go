package durablejournalpostgres_test

import (
	"context"
	"net/url"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/durable"
	"github.com/telo-operator/telo-operator/internal/modules/durablejournalpostgres"
	"github.com/telo-operator/telo-operator/internal/modules/durablelocal"
	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel"
)

const (
	patience, glance = time.Minute, 10 * time.Millisecond
	workflow         = "orders"
)

func newDatabase(t *testing.T) *url.URL {
	t.Helper()
	return sqltest.CreateDatabase(t, os.Getenv("TELO_TEST_POSTGRES_URL"))
}

// onEach runs a test on a database of its own, directly and through PgBouncer.
func onEach(t *testing.T, test func(*testing.T, *url.URL)) {
	t.Helper()
	t.Run("postgres", func(t *testing.T) { test(t, newDatabase(t)) })
	t.Run("pgbouncer", func(t *testing.T) { test(t, sqltest.BehindPooler(t, newDatabase(t))) })
}

// prepare returns an application with a journal, whose document goes on with fields.
func prepare(t *testing.T, database *url.URL, fields string) *sqltest.App {
	t.Helper()
	return sqltest.Postgres(database.String()).
		With("Journal", "builtin:durable-journal-postgres", durablejournalpostgres.Module).
		With("Local", "builtin:durable-local", durablelocal.Module).With("Durable", "builtin:durable", durable.Module).
		New(t, "kind: Journal.Journal\nmetadata: { name: runs }\nconnection: !ref db\n"+fields)
}

// replica is a process with a journal.
type replica struct {
	durablelocal.Journal
	app *sqltest.App
	t   *testing.T
}

func start(t *testing.T, database *url.URL, fields string) replica {
	t.Helper()
	app := prepare(t, database, fields)
	app.Start()
	journal, err := kernel.As[durablelocal.Journal](app.Ref("runs"))
	require.NoError(t, err)
	return replica{Journal: journal, app: app, t: t}
}

// admit starts a run under a claim whose token is its id.
func (r replica) admit(id string, lease time.Duration) durablelocal.Claim {
	r.t.Helper()
	_, admitted, err := r.Admit(r.t.Context(), durablelocal.Admission{ID: id, Workflow: workflow, Inputs: "{}", Token: id, Lease: lease})
	require.NoError(r.t, err)
	require.True(r.t, admitted)
	return durablelocal.Claim{Run: id, Token: id}
}

// take claims all that is due, and returns the ids.
func (r replica) take(ctx context.Context, token string) (ids []string) {
	r.t.Helper()
	runs, err := r.Claim(ctx, durablelocal.ClaimRequest{Workflow: workflow, Limit: 100, Token: token, Lease: time.Hour})
	require.NoError(r.t, err)
	for _, run := range runs {
		ids = append(ids, run.ID)
	}
	return ids
}

func (r replica) entries(id string) []durablelocal.Entry {
	r.t.Helper()
	entries, err := r.Entries(r.t.Context(), id)
	require.NoError(r.t, err)
	return entries
}

func (r replica) find(id string) durablelocal.Run {
	r.t.Helper()
	run, err := r.Find(r.t.Context(), id)
	require.NoError(r.t, err)
	return run
}

// transact runs work in a transaction of the user's, which fails with end unless that is nil.
func (r replica) transact(end error, work func(context.Context)) {
	r.t.Helper()
	connection, err := kernel.As[*sql.Connection](r.app.Ref("db"))
	require.NoError(r.t, err)
	require.Equal(r.t, end, connection.Transact(r.t.Context(), func(ctx context.Context) error {
		work(ctx)
		return end
	}))
}

func step(path string) []durablelocal.Entry {
	return []durablelocal.Entry{{Path: path, Kind: "step", Data: "{}"}}
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}
