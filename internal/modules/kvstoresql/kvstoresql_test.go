package kvstoresql_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/kvstore"
	"github.com/telo-operator/telo-operator/internal/modules/kvstore/kvstoretest"
	"github.com/telo-operator/telo-operator/internal/modules/kvstoresql"
	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel"
)

func prepare(t *testing.T, db sqltest.Database, fields string) *sqltest.App {
	t.Helper()
	return db.With("Kv", "builtin:kv-store-sql", kvstoresql.Module, kvstore.Module).
		New(t, "kind: Kv.Store\nmetadata: { name: store }\nconnection: !ref db\n"+fields)
}

func start(t *testing.T, db sqltest.Database) (*sqltest.App, kvstore.Store) {
	t.Helper()
	app := prepare(t, db, "")
	app.Start()
	if db.Engine == "sqlite" {
		app.Rows("PRAGMA synchronous = OFF")
	}
	store, err := kernel.As[kvstore.Store](app.Ref("store"))
	require.NoError(t, err)
	return app, store
}

func TestTwoApplicationsShareAStore(t *testing.T) {
	sqltest.Each(t, os.Getenv("TELO_TEST_POSTGRES_URL"), func(t *testing.T, db sqltest.Database) {
		_, first := start(t, db)
		_, second := start(t, db)
		kvstoretest.Run(t, first, second)
	})
}

func TestLapsedRowsAreSweptAway(t *testing.T) {
	app, store := start(t, sqltest.Memory())
	app.Rows("INSERT INTO telo_kv_store (store_key, value, version, expires_at) VALUES ('old', '1', 'v', 1)")
	won, err := store.PutIfAbsent(t.Context(), "new", kvstore.Record{Data: "2", Version: "w"}, time.Hour)
	require.NoError(t, err)
	assert.True(t, won)
	assert.Eventually(t, func() bool {
		return app.Rows("SELECT store_key FROM telo_kv_store") == `[{"store_key":"new"}]`
	}, 5*time.Second, time.Millisecond)
}

func TestTheTable(t *testing.T) {
	assert.ErrorContains(t, prepare(t, sqltest.Memory(), "table: a?b").Run(), "plain identifier")
	app := prepare(t, sqltest.Memory(), "createTable: false")
	app.Start()
	assert.JSONEq(t, `[]`, app.Rows("SELECT name FROM sqlite_schema"))
}

// fast is a clock that is an hour ahead.
type fast struct{ kernel.Clock }

func (fast) Now() time.Time { return time.Now().Add(time.Hour) }

func TestAReplicaWithAWrongClockTakesNoLiveKey(t *testing.T) {
	sqltest.Each(t, os.Getenv("TELO_TEST_POSTGRES_URL"), func(t *testing.T, db sqltest.Database) {
		_, first := start(t, db)
		app := prepare(t, db, "")
		app.Host.Clock = fast{}
		app.Start()
		second, err := kernel.As[kvstore.Store](app.Ref("store"))
		require.NoError(t, err)
		for _, store := range []kvstore.Store{first, second} {
			won, err := store.PutIfAbsent(t.Context(), "k", kvstore.Record{Data: "1", Version: "v"}, time.Minute)
			require.NoError(t, err)
			assert.Equal(t, store == first, won)
		}
	})
}
