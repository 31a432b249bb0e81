package declared_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel"
)

func TestADatabaseOfAnEarlierReleaseOpensUnchanged(t *testing.T) {
	stored, err := os.ReadFile("testdata/stored.sql")
	require.NoError(t, err)
	app := release(t, sqltest.Memory(), `  mother: { type: integer, default: 1 }
indexes: { petLine: { columns: [mother], where: mother > 0 } }
foreignKeys: { petMother: { columns: [mother], references: { table: !ref pets, columns: [id] }, onDelete: cascade } }`, pets+`version: v2
prepare: { a: { statement: CREATE TABLE once (n INTEGER) } }
migrations: { b: { statement: "INSERT INTO pets VALUES (1, 1, 'Rex')" } }`)
	connection, err := kernel.As[*sql.Connection](app.Ref("db"))
	require.NoError(t, err)
	require.NoError(t, connection.WithSession(t.Context(), func(session sql.Session) error { return session.Script(t.Context(), string(stored)) }))
	everything := func() (rows []string) {
		for _, table := range []string{"sqlite_schema", "pets", "telo_schema_migrations", "telo_schema_versions", "telo_schema_tombstones"} {
			rows = append(rows, app.Rows("SELECT * FROM "+table))
		}
		return rows
	}
	before := everything()
	assert.Contains(t, app.Call("apply", `{}`), `"object":"column pets.nick","missingSinceVersion":"v2"`)
	assert.Equal(t, before, everything())
}
