package declared_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func each(t *testing.T, test func(*testing.T, sqltest.Database)) {
	t.Helper()
	sqltest.Each(t, os.Getenv("TELO_TEST_POSTGRES_URL"), test)
}

// release starts an application with the table `pets`, and a schema that is not run yet.
func release(t *testing.T, db sqltest.Database, table, schema string) *sqltest.App {
	t.Helper()
	return db.Start(t, fmt.Sprintf(`
kind: Engine.Table
metadata: { name: pets }
table: pets
columns:
  id: { type: integer, primaryKey: true }
%s
---
kind: Run.Sequence
metadata: { name: apply }
steps: [{ name: run, invoke: !ref schema }]
outputs: { status: !cel resources.schema.status }
---
kind: Engine.Schema
metadata: { name: schema }
connection: !ref db
%s`, table, schema))
}

const (
	pets    = "tables: [!ref pets]\n"
	nick    = "  nick: { type: text }\nindexes: { petNick: { columns: [nick], unique: true } }"
	reclaim = "reclaim: { afterVersions: 2, afterDuration: 0s }\n"
)

func TestWhatIsRemovedIsDroppedOnlyAfterTheWait(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		boot := func(table, policy, version string) string {
			return release(t, db, table, pets+policy+"version: v"+version).Call("apply", `{}`)
		}
		boot(nick, reclaim, "1")
		app := db.Start(t, "")
		app.Rows("CREATE TABLE unowned (n INTEGER)")
		app.Rows("INSERT INTO pets VALUES (1, 'Rex')")

		assert.Contains(t, boot("", reclaim, "2"), `"tombstoned":["column pets.nick","index pets.petNick"]`)
		assert.Contains(t, boot(nick, reclaim, "3"), `"revived":["column pets.nick","index pets.petNick"]`)
		assert.Contains(t, boot("", reclaim, "4"), `"versionsRemaining":2`)
		assert.Contains(t, boot("", reclaim, "5"), `"versionsRemaining":1`)
		assert.Contains(t, boot("", reclaim, "5"), `"versionsRemaining":1`, "a restart is no release")
		assert.Contains(t, boot("", reclaim, "4"), `"versionsRemaining":2`, "going back starts the wait again")
		assert.Contains(t, boot("", "", "6"), `"versionsRemaining":null`)
		assert.Contains(t, boot("", "reclaim: { afterVersions: 1, afterDuration: 1d }\n", "7"), `"reclaimed":[]`)
		assert.JSONEq(t, `[{"id":1,"nick":"Rex"}]`, app.Rows("SELECT * FROM pets"))

		assert.Contains(t, boot("", reclaim, "7"), `"reclaimed":["index pets.petNick","column pets.nick"],"pendingReclamation":[]`)
		assert.JSONEq(t, `[{"id":1}]`, app.Rows("SELECT * FROM pets"))
		assert.JSONEq(t, `[]`, app.Rows("SELECT * FROM unowned"))
	})
}

func TestARenameCopiesOverTheDefaultAndKeepsItsSource(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		first := release(t, db, "  nick: { type: text }", pets)
		first.Call("apply", `{}`)
		first.Rows("INSERT INTO pets VALUES (1, 'Rex'), (2, NULL)")
		second := release(t, db, `  name: { type: text, nullable: false, default: "it's \\", renamedFrom: nick }`, pets)
		assert.Contains(t, second.Call("apply", `{}`), `"tombstoned":["column pets.nick"]`)
		assert.JSONEq(t, `[{"id":1,"nick":"Rex","name":"Rex"},{"id":2,"nick":null,"name":"it's \\"}]`, second.Rows("SELECT * FROM pets ORDER BY id"))
	})
}

func TestAnUnsafeChangeStopsAllOthers(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		release(t, db, "  nick: { type: text }", pets).Call("apply", `{}`)
		for _, column := range []string{
			"nick: { type: integer }", "nick: { type: text, nullable: false }", "nick: { type: text, unique: true }",
			"age: { type: integer, nullable: false }", "age: { type: integer, renamedFrom: nick }",
		} {
			app := release(t, db, "  harmless: { type: text }\n  "+column, pets)
			assert.ErrorContains(t, app.Ref("schema").Run(t.Context()), "1 declared change(s) cannot be applied safely: pets.", column)
			_, err := app.Exec(t.Context(), "SELECT harmless FROM pets")
			assert.Error(t, err)
		}
	})
}

func TestASecondRunChangesNothing(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		const table = `  tag: { type: text, unique: true, default: null }
  nick: { type: text, defaultExpression: "'a' || 'b'" }
  mother: { type: integer }
indexes:
  petNick: { columns: [nick], unique: true }
  petLine: { columns: [mother, id], where: mother > 0 }
foreignKeys:
  petMother: { columns: [mother], references: { table: !ref pets, columns: [id] }, onDelete: set null }`
		release(t, db, table, pets).Call("apply", `{}`)
		again := release(t, db, table, pets)
		again.Call("apply", `{}`)
		assert.NotContains(t, again.Stderr.String(), "Schema reconciled")
		_, err := again.Exec(t.Context(), "INSERT INTO pets (id, mother) VALUES (1, 9)")
		assert.Regexp(t, "(?i)foreign key", err)

		changed := release(t, db, strings.Replace(table, "mother > 0", "mother > 1", 1), pets)
		changed.Call("apply", `{}`)
		assert.Contains(t, changed.Stderr.String(), "index pets.petLine")
	})
}

func TestRevisionsThatStartAtOnceTakeTurns(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		var apps []*sqltest.App
		for i := range 6 {
			apps = append(apps, release(t, db, fmt.Sprintf("  extra%d: { type: text }", i%2),
				pets+fmt.Sprintf("version: v%d\nmigrations: { seed: { statement: INSERT INTO pets (id) VALUES (1) } }", i%2)))
		}
		var group sync.WaitGroup
		for _, app := range apps {
			group.Go(func() { assert.NoError(t, app.Ref("schema").Run(t.Context())) })
		}
		group.Wait()
		assert.JSONEq(t, `[{"id":1,"extra0":null,"extra1":null}]`, apps[0].Rows("SELECT * FROM pets"))
	})
}

func TestAFailedMigrationKeepsThoseBeforeIt(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		app := release(t, db, "", pets+`migrations:
  b: { statements: [INSERT INTO pets VALUES (2), INSERT INTO pets VALUES (1)] }
  a: { statement: INSERT INTO pets VALUES (1) }`)
		assert.ErrorContains(t, app.Ref("schema").Run(t.Context()), "migration 'b'")
		assert.JSONEq(t, `[{"id":1}]`, app.Rows("SELECT * FROM pets"))
		assert.JSONEq(t, `[]`, app.Rows("SELECT * FROM telo_schema_versions"))
		assert.Contains(t, release(t, db, "", pets).Call("apply", `{}`), `"migrationsApplied":[],"orphanedMigrations":["a"]`)
	})
}

func TestDroppingATableTakesNoRowsOfAnother(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		app := release(t, db, "", pets+"version: v0")
		app.Call("apply", `{}`)
		app.Rows("CREATE TABLE visits (pet INTEGER REFERENCES pets ON DELETE CASCADE)")
		app.Rows("INSERT INTO pets VALUES (1)")
		app.Rows("INSERT INTO visits VALUES (1)")
		var status string
		for _, version := range []string{"v1", "v2", "v3"} {
			status = release(t, db, "", reclaim+"version: "+version).Call("apply", `{}`)
		}
		assert.Contains(t, status, `"eligible":true,"unreclaimable":`)
		assert.JSONEq(t, `[{"pet":1}]`, app.Rows("SELECT * FROM visits"))

		app.Rows("DROP TABLE visits")
		assert.Contains(t, release(t, db, "", reclaim+"version: v3").Call("apply", `{}`), `"reclaimed":["table pets"]`)
	})
}

func TestANameThatSQLiteTakesAsTheSameIsNotRemoved(t *testing.T) {
	db := sqltest.File(t)
	release(t, db, "  Nick: { type: text }", pets).Call("apply", `{}`)
	assert.Contains(t, release(t, db, "  nick: { type: text }", pets).Call("apply", `{}`), `"tombstoned":[]`)
}

func TestTwoSchemasShareNeitherALedgerNorATable(t *testing.T) {
	for other, problem := range map[string]string{"": "share the ledger", "ledger: own\n" + pets: "both declare the table 'pets'"} {
		app := release(t, sqltest.Memory(), "", pets+"---\nkind: Engine.Schema\nmetadata: { name: other }\nconnection: !ref db\n"+other)
		require.NoError(t, app.Ref("schema").Run(t.Context()))
		assert.ErrorContains(t, app.Ref("other").Run(t.Context()), problem)
	}
}

func TestAMigrationCanUseWhatTheLastOneAddedToAnEnumAndNoLockStays(t *testing.T) {
	address := sqltest.BehindPooler(t, sqltest.CreateDatabase(t, os.Getenv("TELO_TEST_POSTGRES_URL")))
	app := release(t, sqltest.Postgres(address.String()), "", pets+`migrations:
  a: { statement: CREATE TYPE mood AS ENUM ('sad') }
  b: { statement: ALTER TYPE mood ADD VALUE 'glad' }
  c: { statement: SELECT 'glad'::mood }`)
	// The pooler then has several servers to choose from.
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() { app.Rows("SELECT pg_sleep(0.05)") })
	}
	group.Wait()
	for range 4 {
		app.Call("apply", `{}`)
		require.JSONEq(t, `[]`, app.Rows(`SELECT 1 FROM pg_locks JOIN pg_database d ON d.oid = database
			WHERE locktype = 'advisory' AND datname = current_database()`))
	}
}

func TestADeclaredForeignKeyIsReportedByItsName(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		app := release(t, db, `  mother: { type: integer }
foreignKeys: { petMother: { columns: [mother], references: { table: !ref pets, columns: [id] } } }`, pets)
		app.Call("apply", `{}`)
		_, err := app.Exec(t.Context(), "INSERT INTO pets VALUES (1, 9)")
		require.Error(t, err)
		assert.Equal(t, "petMother", fault.From(err).Data.(*value.Map).Text("constraint"))
	})
}

func TestAPassRestoresWhatAnotherDroppedBetweenItsTransactions(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		const column = "  nick: { type: text }"
		release(t, db, column, pets).Call("apply", `{}`)
		release(t, db, "", pets).Call("apply", `{}`)
		// The migration does what the other pass would do to reclaim the column.
		app := release(t, db, column, pets+"migrations: { other: { statement: ALTER TABLE pets DROP COLUMN nick; DELETE FROM telo_schema_tombstones } }")
		app.Call("apply", `{}`)
		assert.JSONEq(t, `[]`, app.Rows("SELECT nick FROM pets"))
	})
}
