package idempotencysql_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/idempotencypostgres"
	"github.com/telo-operator/telo-operator/internal/modules/idempotencysql"
	"github.com/telo-operator/telo-operator/internal/modules/idempotencysqlite"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const resources = `
kind: Keys.Table
metadata: { name: table }
table: request_keys
---
kind: Engine.Schema
metadata: { name: schema }
connection: !ref db
tables: [!ref table]
---
kind: Keys.Ledger
metadata: { name: ledger }
connection: !ref db
schema: !ref schema
table: !ref table
name: main
retention: 24h
---
kind: Run.Sequence
metadata: { name: charge }
steps:
  - { name: refuse, if: !cel inputs.refused, then: [{ name: declined, throw: { code: DECLINED } }] }
  - { name: write, invoke: !ref exec, inputs: { sql: INSERT INTO charges VALUES (1) } }
outputs: { charged: true }
---
kind: Idempotency.Once
metadata: { name: once }
ledger: !ref ledger
invoke: !ref charge
`

func onEach(t *testing.T, test func(*testing.T, sqltest.Database)) {
	t.Helper()
	sqltest.Each(t, os.Getenv("TELO_TEST_POSTGRES_URL"), test)
}

func start(t *testing.T, db sqltest.Database, edits ...string) *sqltest.App {
	t.Helper()
	app := db.With("Idempotency", "builtin:idempotency-sql", idempotencysql.Module).
		With("Keys", "builtin:idempotency-"+db.Engine, idempotencysqlite.Module, idempotencypostgres.Module).New(t, strings.NewReplacer(edits...).Replace(resources))
	app.Rewrite("imports:", "targets: [!ref schema]\nimports:")
	app.Start()
	app.Rows("CREATE TABLE IF NOT EXISTS charges (n integer)")
	return app
}

// transact calls `once` in a transaction that ends as told, whatever the call did. It returns the result or the code.
func transact(t *testing.T, app *sqltest.App, end error, inputs ...any) (outcome string) {
	t.Helper()
	connection, _ := kernel.As[*sql.Connection](app.Ref("db"))
	assert.Equal(t, end, connection.Transact(t.Context(), func(ctx context.Context) error {
		result, err := app.Ref("once").Invoke(ctx, value.MapOf("inputs", value.MapOf("refused", false)).Merge(value.MapOf(inputs...)))
		if outcome, _ = value.Text(result); err != nil {
			outcome = fault.CodeOf(err)
		}
		return end
	}))
	return outcome
}

const ran, skipped = `{"executed":true,"result":{"charged":true}}`, `{"executed":false}`

func TestAKeyIsTakenOnlyByWorkThatCommits(t *testing.T) {
	onEach(t, func(t *testing.T, db sqltest.Database) {
		app := start(t, db)
		_, err := app.Try(t.Context(), "once", `{"key":"a"}`)
		assert.Equal(t, "ERR_ZONE_REQUIRED", fault.CodeOf(err))
		assert.JSONEq(t, ran, transact(t, app, errors.New("rolled back"), "key", "a"))
		assert.Equal(t, "DECLINED", transact(t, app, nil, "key", "a", "inputs", value.MapOf("refused", true)))
		assert.JSONEq(t, ran, transact(t, app, nil, "key", "a"))
		assert.Equal(t, skipped, transact(t, app, nil, "key", "a", "fingerprint", "any"))
		assert.JSONEq(t, `[{"n":1}]`, app.Rows("SELECT n FROM charges"))
	})
}

func TestOfReplicasThatRaceForAKeyOneRuns(t *testing.T) {
	onEach(t, func(t *testing.T, db sqltest.Database) {
		apps := []*sqltest.App{start(t, db), start(t, db)}
		assert.Equal(t, 1, moduletest.Parallel(12, func(i int) bool { return transact(t, apps[i%2], nil, "key", "a") != skipped }))
		assert.JSONEq(t, `[{"n":1}]`, apps[0].Rows("SELECT n FROM charges"))
	})
}

func TestALedgerThatHasFallenIdleStillDeletesItsKeys(t *testing.T) {
	onEach(t, func(t *testing.T, db sqltest.Database) {
		app := start(t, db, "retention: 24h", "retention: 500ms")
		assert.JSONEq(t, ran, transact(t, app, nil, "key", "a"))
		require.Eventually(t, func() bool { return app.Rows("SELECT 1 FROM request_keys") == "[]" }, time.Minute, 50*time.Millisecond)
	})
}

// Users' databases hold this, so it must go on working as it stands.
const (
	storedTable = `CREATE TABLE request_keys (ledger_name text NOT NULL, idempotency_key text NOT NULL, fingerprint text, recorded_at TIME NOT NULL)`
	storedRows  = `INSERT INTO request_keys VALUES
		('main', 'kept', '3ed22e86e1fe295bc00f0286698abf439bd2b17d779937ffb7c428125e54dd17', '2999-01-01T00:00:00.000Z'),
		('main', 'reused', 'other', '2001-01-01T00:00:00.000Z'), ('main', 'swept', NULL, '2001-01-01T00:00:00.000Z'),
		('other', 'spared', NULL, '2001-01-01T00:00:00.000Z')`
)

func TestAStoredTableOpensWholeAndItsOldKeysExpire(t *testing.T) {
	onEach(t, func(t *testing.T, db sqltest.Database) {
		earlier := db.Start(t, "kind: Run.Value\nmetadata: { name: nothing }\nvalue: 1")
		earlier.Rows(strings.ReplaceAll(storedTable, "TIME", map[string]string{"sqlite": "text", "postgres": "timestamptz"}[db.Engine]))
		earlier.Rows(storedRows)

		app := start(t, db)
		payment := value.MapOf("to", "ada", "amount", int64(5))
		assert.JSONEq(t, ran, transact(t, app, nil, "key", "reused", "fingerprint", payment))
		assert.Equal(t, skipped, transact(t, app, nil, "key", "reused", "fingerprint", payment))
		assert.Equal(t, skipped, transact(t, app, nil, "key", "kept", "fingerprint", payment))
		assert.Equal(t, skipped, transact(t, app, nil, "key", "kept", "fingerprint", nil))
		assert.Equal(t, "ERR_IDEMPOTENCY_KEY_CONFLICT", transact(t, app, nil, "key", "kept", "fingerprint", payment.With("to", "bo")))
		require.Eventually(t, func() bool {
			return app.Rows("SELECT idempotency_key AS k FROM request_keys ORDER BY 1") == `[{"k":"kept"},{"k":"reused"},{"k":"spared"}]`
		}, time.Minute, 10*time.Millisecond)
	})
}
