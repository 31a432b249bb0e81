package sql_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// A transfer writes back what it read, so any overlap of two would lose money. It locks first, as
// PostgreSQL needs.
const bank = `
kind: Sql.Transaction
metadata: { name: transfer }
connection: !ref db
steps: !ref move
inputs: { from: !cel inputs.from, to: !cel inputs.to, amount: !cel inputs.amount }
---
kind: Sql.Command
metadata: { name: within }
transaction: !ref transfer
---
kind: Run.Sequence
metadata: { name: move }
steps:
  - { name: lock, invoke: !ref within, inputs: { sql: UPDATE accounts SET id = id WHERE id = 0 } }
  - name: payee
    invoke: !ref within
    inputs: { sql: !sql "SELECT balance FROM accounts WHERE id = ${{ inputs.to }}" }
  - name: credit
    invoke: !ref within
    inputs: { sql: !sql "UPDATE accounts SET balance = ${{ steps.payee.result.rows[0].balance + inputs.amount }} WHERE id = ${{ inputs.to }}" }
  - name: debit
    invoke: !ref within
    inputs: { sql: !sql "UPDATE accounts SET balance = balance - ${{ inputs.amount }} WHERE id = ${{ inputs.from }}" }`

func TestAThousandConcurrentTransfersKeepTheTotal(t *testing.T) {
	test := func(t *testing.T, db sqltest.Database) {
		app := db.Start(t, bank)
		if db.Engine == "sqlite" {
			app.Rows("PRAGMA synchronous = OFF")
		}
		app.Rows("CREATE TABLE accounts (id INTEGER PRIMARY KEY, balance INTEGER CHECK (balance >= 0))")
		app.Rows("INSERT INTO accounts VALUES (0, 100), (1, 100), (2, 100), (3, 100)")
		const total = "SELECT CAST(sum(balance) AS INTEGER) AS total FROM accounts"

		var group sync.WaitGroup
		var declined atomic.Int64
		random := rand.New(rand.NewPCG(1, 2))
		for range 1000 {
			inputs := fmt.Sprintf(`{"from":%d,"to":%d,"amount":%d}`, random.IntN(4), random.IntN(4), random.IntN(150))
			group.Go(func() {
				if _, err := app.Try(t.Context(), "transfer", inputs); err != nil {
					declined.Add(1)
					assert.Regexp(t, "(?i)check constraint", err.Error())
				}
				seen, err := app.Try(t.Context(), "exec", `{"sql":"`+total+`"}`)
				assert.NoError(t, err)
				assert.Contains(t, seen, `"total":400`)
			})
		}
		group.Wait()
		assert.JSONEq(t, `[{"total":400}]`, app.Rows(total))
		assert.InDelta(t, 500, declined.Load(), 450, "some transfers commit and some roll back")
	}
	t.Run("memory", func(t *testing.T) { test(t, sqltest.Memory()) })
	each(t, test)
}

func TestAStatementThatNamesATransactionNeedsOne(t *testing.T) {
	_, err := sqltest.Memory().Start(t, bank).Try(t.Context(), "within", `{"sql":"SELECT 1"}`)
	assert.Equal(t, "ERR_ZONE_REQUIRED", fault.CodeOf(err))
	assert.ErrorContains(t, err, "no SQL.Transaction zone open on SQLite.Connection 'db'")
}

// transact starts an application whose transaction `work` runs the given steps.
func transact(t *testing.T, db sqltest.Database, steps string) *sqltest.App {
	t.Helper()
	app := db.Start(t, `
kind: Sql.Transaction
metadata: { name: work }
connection: !ref db
steps: !ref body
---
kind: Sql.Transaction
metadata: { name: inner }
connection: !ref db
steps: !ref exec
inputs: { sql: !cel inputs.sql }
---
kind: Run.Sequence
metadata: { name: body }
steps:
  - { name: first, invoke: !ref exec, inputs: { sql: INSERT INTO t VALUES (1) } }`+steps)
	app.Rows("CREATE TABLE t (n INTEGER PRIMARY KEY)")
	return app
}

func TestAFailureUndoesNestedAndParallelWorkButNotDetachedWork(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		app := transact(t, db, `
  - { name: nested, invoke: !ref inner, inputs: { sql: INSERT INTO t VALUES (2) } }
  - name: parallel
    invoke:
      kind: Run.Iteration
      collection: [3, 4, 5, 6]
      concurrency: 4
      steps: [{ name: add, invoke: !ref exec, inputs: { sql: !sql "INSERT INTO t VALUES (${{ item }})" } }]
  - { name: aside, invoke: { kind: Run.Detach, invoke: !ref exec }, inputs: { sql: INSERT INTO t VALUES (7) } }
  - { name: fail, throw: { code: NO_LUCK } }`)
		_, err := app.Try(t.Context(), "work", `{}`)
		assert.Equal(t, "NO_LUCK", fault.CodeOf(err))
		require.Eventually(t, func() bool { return app.Rows("SELECT n FROM t") == `[{"n":7}]` }, 5*time.Second, time.Millisecond)
	})
}

func TestATransactionThatTheDatabaseGaveUpNeverSucceeds(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		fatal := map[string]string{"sqlite": "INSERT OR ROLLBACK INTO t VALUES (1)", "postgres": "INSERT INTO t VALUES (1)"}[db.Engine]
		app := transact(t, db, `
  - name: attempt
    try: [{ name: again, invoke: !ref exec, inputs: { sql: `+fatal+` } }]
    catch: [{ name: ignore, value: true }]
  - name: carryOn
    try: [{ name: second, invoke: !ref exec, inputs: { sql: INSERT INTO t VALUES (2) } }]
    catch: [{ name: ignoreToo, value: true }]`)
		_, err := app.Try(t.Context(), "work", `{}`)
		assert.ErrorIs(t, err, sql.ErrRolledBack)
		assert.JSONEq(t, `[]`, app.Rows("SELECT n FROM t"))
	})
}

func TestCancellationRollsBack(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		app := transact(t, db, "\n  - { name: wait, invoke: { kind: Timer.Delay }, inputs: { duration: 1h } }")
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		defer cancel()
		_, err := app.Try(ctx, "work", `{}`)
		assert.Equal(t, fault.Cancelled, fault.CodeOf(err))
		assert.JSONEq(t, `[{"n":1}]`, app.Rows("INSERT INTO t VALUES (1) RETURNING n"))
	})
}
