package sql_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func dataOf(t *testing.T, err error) string {
	t.Helper()
	require.Error(t, err)
	assert.Equal(t, fault.Internal, fault.CodeOf(err))
	text, err := value.Text(fault.From(err).Data)
	require.NoError(t, err)
	return text
}

func TestAViolationNamesItsSortAndItsConstraint(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		app := db.Start(t, `
kind: Sql.Transaction
metadata: { name: atomic }
connection: !ref db
steps: !ref exec
inputs: { sql: !cel inputs.sql }`)
		for _, text := range []string{
			`CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT NOT NULL UNIQUE, nick TEXT, pin TEXT CONSTRAINT one_pin UNIQUE,
				age INTEGER CONSTRAINT adult CHECK (age >= 18), a TEXT, b TEXT, code TEXT, CONSTRAINT "one pair" UNIQUE (a, "b"))`,
			"CREATE UNIQUE INDEX one_nick ON users (lower(nick))",
			"CREATE UNIQUE INDEX one_code ON users (code)",
			"CREATE TABLE goods (id INTEGER PRIMARY KEY)",
			`CREATE TABLE orders (buyer INTEGER REFERENCES users ON DELETE CASCADE, good INTEGER, gift INTEGER REFERENCES goods ON DELETE RESTRICT,
				later INTEGER REFERENCES goods DEFERRABLE INITIALLY DEFERRED, CONSTRAINT sold FOREIGN KEY (good) REFERENCES goods)`,
			"INSERT INTO users VALUES (1, 'ann', 'Ann', '1', 20, 'a', 'b', 'c')",
			"INSERT INTO goods VALUES (1), (2)",
			"INSERT INTO orders VALUES (1, 1, 2, NULL)",
		} {
			app.Rows(text)
		}
		for text, want := range map[string]string{
			"INSERT INTO users (id, email) VALUES (1, 'bob')":                 `"unique","constraint":"users_pkey","table":"users"`,
			"INSERT INTO users (id, email) VALUES (2, 'ann')":                 `"unique","constraint":"users_email_key","table":"users"`,
			"INSERT INTO users (id, email, nick) VALUES (2, 'bob', 'ANN')":    `"unique","constraint":"one_nick","table":"users"`,
			"INSERT INTO users (id, email, code) VALUES (2, 'bob', 'c')":      `"unique","constraint":"one_code"`,
			"INSERT INTO users (id, email, pin) VALUES (2, 'bob', '1')":       `"unique","constraint":"one_pin"`,
			"INSERT INTO users (id, email, a, b) VALUES (2, 'bob', 'a', 'b')": `"unique","constraint":"one pair"`,
			"INSERT INTO users (id) VALUES (2)":                               `"notNull","constraint":"users_email_not_null","table":"users","column":"email"`,
			"UPDATE users SET age = 7":                                        `"check","constraint":"adult"`,
			"INSERT INTO orders (buyer, good) VALUES (9, 1)":                  `"foreignKey","constraint":"orders_buyer_fkey","table":"orders"`,
			"INSERT INTO orders (buyer, good) VALUES (1, 9)":                  `"foreignKey","constraint":"sold","table":"orders"`,
			"INSERT INTO orders (later) VALUES (9)":                           `"foreignKey","constraint":"orders_later_fkey"`,
			"DELETE FROM goods WHERE id = 1":                                  `"foreignKey","constraint":"sold","table":"orders"`,
			"DELETE FROM goods WHERE id = 2":                                  `"foreignKey","constraint":"orders_gift_fkey"`,
		} {
			for _, through := range []string{"exec", "atomic"} {
				_, err := app.Try(t.Context(), through, `{"sql":"`+text+`"}`)
				assert.Contains(t, dataOf(t, err), `{"violation":`+want, "%s: %s", through, text)
			}
		}
		assert.JSONEq(t, `[{"buyer":1,"good":1,"gift":2,"later":null}]`, app.Rows("SELECT * FROM orders"))
		assert.JSONEq(t, `[{"id":1},{"id":2}]`, app.Rows("SELECT id FROM goods ORDER BY id"))
	})
}

func TestAFailureDoesNotQuoteBoundValues(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		app := db.Start(t, "")
		app.Rows("CREATE TABLE t (v TEXT UNIQUE CHECK (v = ''))")
		statements := []string{
			"SELECT $1::int", "SELECT $1::uuid", "SELECT $1::json", "SELECT $1::int[]", "SELECT $1::timestamptz", "SELECT $1::regclass",
			"SELECT date_trunc($1, now())", "SELECT upper($1)::int", "SELECT current_setting($1)", "INSERT INTO t VALUES ($1)",
		}
		if db.Engine == "sqlite" {
			app.Rows("CREATE VIRTUAL TABLE words USING fts5(body)")
			statements = []string{"SELECT json_extract('{}', $1)", "SELECT * FROM words WHERE words MATCH $1 || ':x'", "INSERT INTO t VALUES ($1)"}
		}
		for _, text := range statements {
			for _, secret := range []string{"zQ9x", "zQ9x_Correct_Horse", strings.Repeat("zQ9x_long_", 40)} {
				_, err := app.Exec(t.Context(), text, secret)
				require.Error(t, err, text)
				data, _ := value.Text(fault.From(err).Data)
				assert.NotContains(t, strings.ToLower(err.Error()+data), "zq9x", text)
			}
		}
	})
}

func TestARefusalKeepsTheWordsAroundAValue(t *testing.T) {
	assert.EqualError(t, sql.Refusal(`no such "a" in a table`, []any{"a", 1.0, nil, ""}), `no such "..." in a table`)
}

func TestAStatementMayNotLeaveATransactionOpen(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		app := db.Start(t, "")
		app.Rows("CREATE TABLE t (n INTEGER)")
		_, err := app.Exec(t.Context(), "BEGIN")
		require.ErrorIs(t, err, sql.ErrLeftOpen)
		app.Rows("INSERT INTO t VALUES (1)")
		assert.JSONEq(t, `[{"n":1}]`, db.Start(t, "").Rows("SELECT n FROM t"))
	})
}
