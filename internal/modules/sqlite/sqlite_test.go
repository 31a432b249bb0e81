package sqlite_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "

func TestValues(t *testing.T) {
	app := sqltest.Memory().Start(t, "")
	assert.Equal(t, `[{"a":"real","b":"integer","c":"blob","d":"text","e":1,"f":"2026-01-02T03:04:05.000Z","g":9007199254740993}]`,
		app.Rows("SELECT typeof(?) a, typeof(?) b, typeof(?) c, typeof(?) d, ? e, ? f, ? g",
			1.0, int64(1), []byte{}, "", true, time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), int64(1<<53+1)))
	app.Rows("CREATE TABLE t (a UNIQUE); -- and a comment")
	app.Rows("INSERT INTO t VALUES (1)")
	assert.JSONEq(t, `[{"a":1}]`, app.Rows("SELECT * FROM t"))
	app.Rows("ALTER TABLE t ADD b")
	assert.JSONEq(t, `[{"a":1,"b":null}]`, app.Rows("SELECT * FROM t"))

	for text, problem := range map[string]string{
		"INSERT INTO t (a) VALUES (1)": "^UNIQUE constraint failed: t.a$",
		"SELECT * FROM u":              "^no such table: u$",
		"SELECT ?":                     "takes 1 values, and got 0",
		"SELECT 1; DELETE FROM t":      "more than one statement",
		"DELETE FROM t\x00 WHERE 0":    "NUL",
		" -- nothing":                  "no statement",
	} {
		_, err := app.Exec(t.Context(), text)
		assert.Regexp(t, problem, err)
	}
	app.Rows("CREATE VIRTUAL TABLE words USING fts5(body)")
	app.Rows("INSERT INTO words VALUES ('red fox'), ('blue jay')")
	assert.JSONEq(t, `[{"body":"red fox"}]`, app.Rows("SELECT body FROM words WHERE words MATCH 'fox'"))
}

func TestTextThatIsNotUTF8IsBytes(t *testing.T) {
	app := sqltest.Memory().Start(t, "")
	assert.JSONEq(t, `[{"latin":"Y2Fm6Q==","utf8":"café"}]`, app.Rows("SELECT CAST(x'636166e9' AS TEXT) latin, 'café' utf8"))
}

func TestEachCallHasItsOwnLastRowID(t *testing.T) {
	app := sqltest.Memory().Start(t, "")
	app.Rows("CREATE TABLE t (id INTEGER PRIMARY KEY)")
	r, err := app.Ref("exec").Resource()
	require.NoError(t, err)
	var calls []context.Context
	for range 2 {
		ctx, done, err := r.Begin(r.Context())
		require.NoError(t, err)
		t.Cleanup(done)
		_, err = app.Exec(ctx, "INSERT INTO t DEFAULT VALUES")
		require.NoError(t, err)
		calls = append(calls, ctx)
	}
	for i, ctx := range calls {
		result, err := app.Try(ctx, "exec", `{"sql":"SELECT last_insert_rowid() AS id"}`)
		require.NoError(t, err)
		assert.Contains(t, result, fmt.Sprintf(`[{"id":%d}]`, i+1))
	}
}

// folder is a disk that has only what lies under one folder.
type folder string

var errOutside = errors.New("outside the application's folder")

func (folder) Open(string) (fs.File, error) { return nil, errOutside }

func (f folder) Locate(name string) (string, error) {
	if !filepath.IsLocal(name) {
		return "", errOutside
	}
	return filepath.Join(string(f), name), nil
}

func confined(t *testing.T, file string) *sqltest.App {
	t.Helper()
	app := sqltest.Database{Engine: "sqlite", Fields: "file: " + file}.New(t, "")
	app.Host.Disk = folder(app.Dir)
	return app
}

func TestFilesComeOnlyFromTheHost(t *testing.T) {
	outside := t.TempDir()
	for _, file := range []string{"data/a b?.db", `":memory:"`} {
		app := confined(t, file)
		app.Start()
		app.Rows("CREATE TABLE t AS SELECT 7 AS n")
		app.Rows("PRAGMA journal_mode = WAL")
		app.Rows("PRAGMA temp_store = FILE")
		assert.JSONEq(t, `[{"temp_store":2}]`, app.Rows("PRAGMA temp_store"))
		app.Rows("VACUUM")
		app.Rows("VACUUM INTO ?", "backups/copy.db")
		assert.FileExists(t, filepath.Join(app.Dir, "backups/copy.db"))
		app.Rows("ATTACH 'backups/copy.db' AS copy")
		assert.JSONEq(t, `[{"n":7}]`, app.Rows("SELECT n FROM copy.t"))

		path := filepath.Join(outside, "x.db")
		for text, problem := range map[string]string{
			"ATTACH '" + path + "' AS x":                      errOutside.Error(),
			"VACUUM INTO '" + path + "'":                      errOutside.Error(),
			"ATTACH 'file:" + path + "?vfs=os' AS x":          "plain path",
			"ATTACH 'fi' || 'le:" + path + "?vfs=os' AS x":    "plain path",
			"VACUUM INTO 'fi' || 'le:" + path + "?vfs=os'":    "plain path",
			"PRAGMA temp_store_directory = '" + outside + "'": "",
		} {
			if _, err := app.Exec(t.Context(), text); problem != "" {
				assert.ErrorContains(t, err, problem, text)
			}
		}
	}
	assert.ErrorContains(t, confined(t, filepath.Join(outside, "x.db")).Run(), errOutside.Error())
	assert.ErrorContains(t, confined(t, `"file:x.db?vfs=os"`).Run(), "not a URI")
	assert.ErrorContains(t, confined(t, "telo.yaml").Run(), "not a database")
	left, err := os.ReadDir(outside)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestAnEndlessQueryUsesUpTheBudget(t *testing.T) {
	app := sqltest.Memory().Start(t, "")
	_, err := app.Exec(expr.WithBudget(t.Context(), expr.NewBudget(100_000, 1<<30)), endless+"SELECT count(*) FROM n")
	assert.ErrorContains(t, err, "budget of 100000 units")
}

func TestMemoryIsBounded(t *testing.T) {
	app := sqltest.Memory().New(t, "kind: Engine.Connection\nmetadata: { name: second }\n---\nkind: Sql.Command\nmetadata: { name: other }\nconnection: !ref second")
	app.Host.Limits.StoreBytes = 8 << 20
	app.Start()
	app.Rows("CREATE TABLE t (b)")
	app.Rows("INSERT INTO t VALUES ('kept')")
	for _, text := range []string{
		endless + "INSERT INTO t SELECT randomblob(1000) FROM n",
		endless + "SELECT randomblob(1000) FROM n ORDER BY 1",
		"CREATE TEMP TABLE big AS " + endless + "SELECT randomblob(1000) FROM n",
		"SELECT length(randomblob(20000000))",
		"SELECT length(randomblob(100000000))",
	} {
		_, err := app.Exec(t.Context(), text)
		assert.Equal(t, fault.LimitExceeded, fault.CodeOf(err), "%s: %v", text, err)
		assert.JSONEq(t, `[{"b":"kept"}]`, app.Rows("SELECT b FROM t"))
	}
	_, err := app.Exec(t.Context(), "SELECT length(?)", make([]byte, 20<<20))
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(err))
	_, err = app.Try(t.Context(), "other", `{"sql":"SELECT length(randomblob(4000000))"}`)
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(err), "the limit is the application's")

	for err = nil; err == nil; {
		_, err = app.Exec(t.Context(), "INSERT INTO t VALUES (randomblob(3000))")
	}
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(err))
	app.Rows("DELETE FROM t WHERE b <> 'kept'")
	app.Rows("INSERT INTO t VALUES (randomblob(3000))")
}

func TestTeardownInterruptsAStatement(t *testing.T) {
	app := sqltest.Memory().New(t, "")
	started, failure := app.Start(), make(chan error)
	go func() {
		_, err := app.Exec(t.Context(), endless+"SELECT count(*) FROM n")
		failure <- err
	}()
	time.Sleep(10 * time.Millisecond)
	require.NoError(t, started.Teardown(t.Context()))
	assert.Error(t, <-failure)
}

func BenchmarkInsertAndRead(b *testing.B) {
	app := sqltest.Memory().Start(b, "")
	app.Rows("CREATE TABLE t (id INTEGER PRIMARY KEY, body TEXT)")
	for b.Loop() {
		_, err := app.Exec(b.Context(), "INSERT INTO t (body) VALUES (?)", "hello")
		require.NoError(b, err)
		_, err = app.Exec(b.Context(), "SELECT * FROM t WHERE id = ?", int64(1))
		require.NoError(b, err)
	}
}
