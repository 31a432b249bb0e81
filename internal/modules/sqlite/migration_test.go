package sqlite_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
)

const (
	copyUsers = "CREATE TABLE new_users (id INTEGER PRIMARY KEY, name TEXT NOT NULL); INSERT INTO new_users SELECT * FROM users;"
	swapUsers = "DROP TABLE users; ALTER TABLE new_users RENAME TO users;"
	counts    = "SELECT (SELECT count(*) FROM users) users, (SELECT count(*) FROM orders) orders"
)

// eachMigrator has a user with two orders, and runs a script as a migration of each kind.
func eachMigrator(t *testing.T, script string, test func(*sqltest.App, error)) {
	t.Helper()
	for kind, db := range map[string]sqltest.Database{
		"Engine.Schema": sqltest.Memory(), "Sql.Migrations": sqltest.Memory().With("Sql", "oci://ghcr.io/telorun/sql@0.21.3"),
	} {
		app := db.Start(t, "kind: "+kind+"\nmetadata: { name: migrate }\nconnection: !ref db\nmigrations:\n  1: { statement: \""+script+"\" }")
		app.Rows("CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT)")
		app.Rows("CREATE TABLE orders (user_id INTEGER REFERENCES users ON DELETE CASCADE)")
		app.Rows("INSERT INTO users VALUES (1, 'ann')")
		app.Rows("INSERT INTO orders VALUES (1), (1)")
		test(app, app.Ref("migrate").Run(t.Context()))
		assert.JSONEq(t, `[{"foreign_keys":1}]`, app.Rows("PRAGMA foreign_keys"), script)
	}
}

func TestARebuildKeepsTheRowsOfOtherTables(t *testing.T) {
	for _, script := range []string{
		"PRAGMA foreign_keys=OFF;" + copyUsers + swapUsers + "PRAGMA foreign_keys=ON",
		copyUsers + swapUsers,
		"PRAGMA defer_foreign_keys=ON;" + copyUsers + swapUsers,
		"pragma Foreign_Keys = 0;" + copyUsers + "DELETE FROM users;" + swapUsers,
	} {
		eachMigrator(t, script, func(app *sqltest.App, err error) {
			require.NoError(t, err, script)
			assert.JSONEq(t, `[{"users":1,"orders":2}]`, app.Rows(counts), script)
			app.Rows("DELETE FROM users")
			assert.JSONEq(t, `[{"users":0,"orders":0}]`, app.Rows(counts), script)
		})
	}
}

func TestAMigrationThatWouldOrphanRowsIsUndone(t *testing.T) {
	for _, script := range []string{
		"DROP TABLE users",
		"PRAGMA foreign_keys=OFF; DELETE FROM users",
		"ALTER TABLE users RENAME TO old; CREATE TABLE users AS SELECT * FROM old; DROP TABLE old",
	} {
		eachMigrator(t, script, func(app *sqltest.App, err error) {
			require.ErrorContains(t, err, "2 rows whose foreign key finds no parent, in orders", script)
			assert.JSONEq(t, `[{"users":1,"orders":2}]`, app.Rows(counts), script)
		})
	}
}

func TestADeletionInAMigrationCascades(t *testing.T) {
	eachMigrator(t, copyUsers+swapUsers+"DELETE FROM users", func(app *sqltest.App, err error) {
		require.NoError(t, err)
		assert.JSONEq(t, `[{"users":0,"orders":0}]`, app.Rows(counts))
	})
}

func TestATransactionRefusesThePragmaThatItWouldIgnore(t *testing.T) {
	app := sqltest.Memory().Start(t, "kind: Sql.Transaction\nmetadata: { name: atomic }\nconnection: !ref db\nsteps: !ref exec\ninputs: { sql: PRAGMA foreign_keys=OFF }")
	app.Rows("PRAGMA foreign_keys=OFF")
	app.Rows("PRAGMA foreign_keys=ON")
	_, err := app.Try(t.Context(), "atomic", `{}`)
	assert.ErrorContains(t, err, "cannot be turned off inside a transaction")
}

func TestAChangedDefaultNeedsARebuild(t *testing.T) {
	db := sqltest.File(t)
	declare := func(column, before string) (*sqltest.App, error) {
		app := db.Start(t, `
kind: Engine.Table
metadata: { name: plans }
table: plans
columns: { tier: { type: text, `+column+` } }
---
kind: Engine.Schema
metadata: { name: schema }
connection: !ref db
tables: [!ref plans]
`+before)
		return app, app.Ref("schema").Run(t.Context())
	}
	_, err := declare("default: free", "")
	require.NoError(t, err)
	_, err = declare("default: paid", "")
	require.ErrorContains(t, err, "with DEFAULT ('paid')")
	app, err := declare("default: paid", `beforeMigrations: { 1: { statement: "DROP TABLE plans; CREATE TABLE plans (tier TEXT DEFAULT ('paid'))" } }`)
	require.NoError(t, err)
	assert.JSONEq(t, `[{"tier":"paid"}]`, app.Rows("INSERT INTO plans DEFAULT VALUES RETURNING tier"))
}
