package sql_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

func each(t *testing.T, test func(*testing.T, sqltest.Database)) {
	t.Helper()
	sqltest.Each(t, os.Getenv("TELO_TEST_POSTGRES_URL"), test)
}

func TestValuesStayValues(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		app := db.Start(t, `
kind: Run.Sequence
metadata: { name: add }
steps:
  - name: insert
    invoke: !ref exec
    inputs: { sql: !sql "INSERT INTO notes VALUES (${{ inputs.text }})" }
outputs: { added: !cel steps.insert.result.rowCount }
---
kind: Sql.Query
metadata: { name: list }
connection: !ref db
inputs: { sql: !sql "SELECT body FROM notes WHERE body <> ${{ inputs.except }}" }`)
		app.Rows("CREATE TABLE notes (body TEXT)")
		assert.JSONEq(t, `{"added":1}`, app.Call("add", `{"text":"'); DROP TABLE notes; -- $1 ?"}`))
		assert.JSONEq(t, `{"rows":[{"body":"'); DROP TABLE notes; -- $1 ?"}],"rowCount":1}`, app.Call("list", `{"except":""}`))
		assert.JSONEq(t, `[{"b":"two","a":"one"}]`, app.Rows("SELECT $2 AS b, $1 AS a", "one", "two"))

		assert.JSONEq(t, `{"rows":[],"rowCount":0}`, app.Call("list", `{"sql":"UPDATE notes SET body = ''"}`))
		assert.JSONEq(t, `{"rows":[],"rowCount":1}`, app.Call("exec", `{"sql":"UPDATE notes SET body = ''"}`))
		assert.JSONEq(t, `{"rows":[],"rowCount":0}`, app.Call("exec", `{"sql":"CREATE TABLE other (n INTEGER)"}`))

		_, err := app.Try(t.Context(), "exec", `{"sql":7}`)
		assert.Equal(t, "ERR_INVALID_INPUT", fault.CodeOf(err))
		_, err = app.Exec(t.Context(), "SELECT * FROM nowhere")
		assert.ErrorContains(t, err, "nowhere")
		assert.Equal(t, fault.Internal, fault.CodeOf(err))
	})
}

func TestRowsPastTheLimitAreRefused(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		app := db.Start(t, "")
		_, err := app.Exec(t.Context(), "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT $1 AS t FROM n", strings.Repeat("x", 1<<20))
		assert.Equal(t, fault.LimitExceeded, fault.CodeOf(err))
		assert.JSONEq(t, `[{"n":1}]`, app.Rows("SELECT 1 AS n"))
	})
}

func TestAnEndlessQueryEndsWithItsCall(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		app := db.Start(t, "")
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		defer cancel()
		_, err := app.Exec(ctx, "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n")
		assert.Equal(t, fault.Cancelled, fault.CodeOf(err))
		assert.JSONEq(t, `[{"n":1}]`, app.Rows("SELECT 1 AS n"))
	})
}

func TestSelection(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		app := db.Start(t, `
kind: Sql.Selection
metadata: { name: find }
connection: !ref db
from: order
columns: [{ column: id, as: number }]
where: !cel inputs.where
orderBy: [{ column: id, direction: desc }]
offset: !cel inputs.?offset.orValue(null)
---
kind: Sql.Selection
metadata: { name: totals }
connection: !ref db
from: order
columns: [town, { expr: "CAST(sum(price) AS INTEGER)", as: total }]
groupBy: [town]
having: [{ sql: "sum(price) > $1", bindings: [!cel inputs.over] }]
limit: 5`)
		app.Rows(`CREATE TABLE "order" (id INTEGER, town TEXT, price INTEGER)`)
		app.Rows(`INSERT INTO "order" VALUES (1, 'Oslo', 1), (2, 'Oslo', 20), (3, 'Rome', 5), (4, NULL, 7)`)
		for inputs, rows := range map[string]string{
			`"where":[], "offset":3`:                                                               `{"number":1}`,
			`"where":[{"column":"id","op":"in","value":[1,3]}]`:                                    `{"number":3},{"number":1}`,
			`"where":[{"column":"id","op":"in","value":[]}]`:                                       ``,
			`"where":[{"column":"id","op":"eq","ref":"price"}]`:                                    `{"number":1}`,
			`"where":[{"column":"town","op":"ilike","value":"r%"}]`:                                `{"number":3}`,
			`"where":[{"not":{"column":"town","op":"is_not_null"}},{"or":[{"when":false}]}]`:       `{"number":4}`,
			`"where":[{"sql":"id = $1 OR town = '$2'","bindings":[1]},{"sql":"id > 1"}]`:           ``,
			`"where":[{"or":[{"column":"id","op":"lt","value":2},{"and":[{"sql":"price = 7"}]}]}]`: `{"number":4},{"number":1}`,
		} {
			assert.Contains(t, app.Call("find", "{"+inputs+"}"), `"rows":[`+rows+`]`, inputs)
		}
		assert.Contains(t, app.Call("totals", `{"over":10}`), `[{"town":"Oslo","total":21}]`)
		for clause, problem := range map[string]string{
			`{"colum":"id"}`: "a clause is", `{"column":"id","op":"is"}`: "unknown operator 'is'", `{"sql":"id = $2"}`: "uses $2",
		} {
			_, err := app.Try(t.Context(), "find", `{"where":[`+clause+`]}`)
			assert.ErrorContains(t, err, problem)
		}
	})
}

func TestASkippedClauseIsNotEvaluated(t *testing.T) {
	app := sqltest.Memory().Start(t, `
kind: Sql.Selection
metadata: { name: find }
connection: !ref db
from: t
groupBy: [n]
where:
  - { when: !cel has(inputs.n), column: n, op: eq, value: !cel inputs.n }
  - { when: !cel has(inputs.n), or: [{ sql: n = $1, bindings: [!cel inputs.n] }] }
  - and: [{ not: { when: !cel has(inputs.n), sql: !sql "n > ${{ inputs.n }}" } }]
having: [{ when: !cel has(inputs.n), column: n, op: in, value: [!cel inputs.n] }]`)
	app.Rows("CREATE TABLE t AS SELECT 1 AS n UNION SELECT 2")
	assert.Contains(t, app.Call("find", `{}`), `[{"n":1},{"n":2}]`)
	assert.Contains(t, app.Call("find", `{"n":2}`), `[{"n":2}]`)
}
