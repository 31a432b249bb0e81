package sql_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
)

func migrations(t *testing.T, db sqltest.Database, entries string) *sqltest.App {
	t.Helper()
	return db.With("Sql", "oci://ghcr.io/telorun/sql@0.21.3").Start(t, `
kind: Sql.Migration
metadata: { name: standalone }
version: "1"
sql: CREATE TABLE trail (step TEXT); INSERT INTO trail VALUES ('1');
---
kind: Sql.Migrations
metadata: { name: migrate }
connection: !ref db
migrations:
  2: { statement: INSERT INTO trail VALUES ('2') }`+entries)
}

func TestRevisionsThatMigrateAtOnceApplyEachMigrationOnce(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		older, newer := migrations(t, db, ""), migrations(t, db, "\n  3: { statements: [INSERT INTO trail VALUES ('3')] }")
		var group sync.WaitGroup
		for _, app := range []*sqltest.App{older, newer, older, newer} {
			group.Go(func() { assert.NoError(t, app.Ref("migrate").Run(t.Context())) })
		}
		group.Wait()
		older.Call("migrate", `{}`)
		assert.JSONEq(t, `[{"step":"1"},{"step":"2"},{"step":"3"}]`, older.Rows("SELECT step FROM trail"))
		assert.JSONEq(t, `[{"name":"1"},{"name":"2"},{"name":"3"}]`, older.Rows(`SELECT name FROM migrations WHERE "timestamp" LIKE '%Z' ORDER BY name`))
	})
}

func TestAFailedMigrationUndoesTheWholeBatch(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		app := migrations(t, db, "\n  3: { statement: DELETE FROM nowhere }")
		assert.ErrorContains(t, app.Ref("migrate").Run(t.Context()), "migration '3'")
		_, err := app.Exec(t.Context(), "SELECT * FROM trail")
		assert.ErrorContains(t, err, "trail")
	})
}

func TestMigrationsAreGoneFromLaterVersions(t *testing.T) {
	app := sqltest.Memory().With("Sql", "oci://ghcr.io/telorun/sql@0.22.1").New(t, "kind: Sql.Migrations\nmetadata: { name: old }\nconnection: !ref db")
	assert.NotEmpty(t, app.Compile().Diagnostics.Errors())
}
