package postgres_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
)

// heat runs a statement until the server has run it prepared once more.
func heat(t *testing.T, app *sqltest.App, text string, bindings ...any) {
	t.Helper()
	const runs = "SELECT prepare_time::text, (generic_plans + custom_plans)::int AS runs FROM pg_prepared_statements WHERE statement = $1"
	for deadline := time.Now().Add(time.Minute); ; {
		before := app.Rows(runs, text)
		app.Rows(text, bindings...)
		if app.Rows(runs, text) != before {
			return
		}
		require.True(t, time.Now().Before(deadline), "it was never prepared: %s", text)
	}
}

func TestAPreparedStatementFollowsChangesToItsTable(t *testing.T) {
	app := sqltest.Postgres(create(t).String()).Start(t, "")
	app.Rows("CREATE TABLE t (n int); INSERT INTO t VALUES (1)")
	const all, some, insert = "SELECT * FROM t WHERE n = 1", "SELECT count(*)::int AS n FROM t WHERE n = $1", "INSERT INTO t (n) VALUES ($1)"

	heat(t, app, all)
	app.Rows("ALTER TABLE t ADD m int")
	assert.Equal(t, `[{"n":1,"m":null}]`, app.Rows(all))

	heat(t, app, insert, 2.0)
	app.Rows("ALTER TABLE t ALTER n TYPE bigint")
	app.Rows(insert, 5e9)

	heat(t, app, some, 1.0)
	app.Rows("DEALLOCATE ALL")
	assert.Equal(t, `[{"n":1}]`, app.Rows(some, 5e9))

	heat(t, app, some, 1.0)
	app.Rows("ALTER TABLE t ALTER n TYPE text")
	assert.Equal(t, `[{"n":1}]`, app.Rows(some, "1"))
}

func TestAPreparedStatementThatFailsRunsOnce(t *testing.T) {
	app := sqltest.Postgres(create(t).String()).Start(t, "")
	app.Rows("CREATE SEQUENCE s")
	const divide = "SELECT (nextval('s') / $1::int)::int AS n"
	heat(t, app, divide, 1.0)
	app.Rows("SELECT setval('s', 100)")
	_, err := app.Exec(t.Context(), divide, 0.0)
	require.ErrorContains(t, err, "division by zero")
	assert.Equal(t, `[{"n":102}]`, app.Rows(divide, 1.0))
}

func TestSomeStatementsAreNeverRunPrepared(t *testing.T) {
	const runs = "SELECT coalesce(sum(generic_plans + custom_plans), 0)::int AS runs FROM pg_prepared_statements"
	t.Run("with a type that would cut a value short", func(t *testing.T) {
		app := sqltest.Postgres(create(t).String()).Start(t, "")
		for range 50 {
			app.Rows("SELECT $1::real", 0.1)
		}
		assert.Equal(t, `[{"runs":0}]`, app.Rows(runs))
	})
	t.Run("behind a pooler", func(t *testing.T) {
		app := sqltest.Postgres(sqltest.BehindPooler(t, create(t)).String()).Start(t, "")
		for range 50 {
			assert.Equal(t, `[{"runs":0}]`, app.Rows(runs))
		}
	})
}
