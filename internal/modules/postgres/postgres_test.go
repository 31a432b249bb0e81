package postgres_test

import (
	"context"
	"errors"
	"net"
	"net/url"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/expr"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func create(t *testing.T) *url.URL {
	t.Helper()
	return sqltest.CreateDatabase(t, os.Getenv("TELO_TEST_POSTGRES_URL"))
}

func TestValues(t *testing.T) {
	app := sqltest.Postgres(create(t).String()).Start(t, "")
	for expression, want := range map[string]string{
		"7::int4": `7`, "1.5::float8": `1.5`, "7::int8": `"7"`, "1.50::numeric": `"1.50"`, "true": `true`, "NULL": `null`,
		`'{"b":1,"a":[]}'::json`:                      `{"b":1,"a":[]}`,
		"'2026-01-02 03:04:05+02'::timestamptz":       `"2026-01-02T01:04:05.000Z"`,
		"'2026-01-02'::date":                          `"2026-01-02T00:00:00.000Z"`,
		"'infinity'::timestamp":                       `"infinity"`,
		"'14 months 90 seconds'::interval":            `{"years":1,"months":2,"minutes":1,"seconds":30}`,
		"'{{1,2},{3,NULL}}'::int[]":                   `[[1,2],[3,null]]`,
		"point(1, 2)":                                 `{"x":1,"y":2}`,
		"circle(point(1, 2), 3)":                      `{"x":1,"y":2,"radius":3}`,
		"ARRAY[box '(1,1),(0,0)', box '(3,3),(2,2)']": `["(1,1),(0,0)","(3,3),(2,2)"]`,
		"'{1.5,0.12345678901234567890}'::numeric[]":   `[1.5,"0.12345678901234567890"]`,
		"'{10:00+02,NULL}'::timetz[]":                 `["10:00:00+02",null]`,
		"'{}'::text[]":                                `[]`,
	} {
		assert.Equal(t, `[{"v":`+want+`}]`, app.Rows("SELECT "+expression+" AS v"))
	}
	for cast, v := range map[string]any{
		"text": "", "int4": 25000000.0, "bool": false, "bytea": []byte{0, 255}, "timestamptz": time.UnixMicro(1_700_000_000_123_456),
		"text[]": []any{`a"b\`, nil, "NULL", "{}"}, "jsonb": []any{1.0, "two"}, "json": value.MapOf("a", []any{}),
	} {
		result, err := app.Exec(t.Context(), "SELECT $1::"+cast+" AS v", v)
		require.NoError(t, err, cast)
		assert.True(t, value.Equal([]any{value.MapOf("v", v)}, result.At("rows")), cast)
	}
	assert.JSONEq(t, `[{"n":1}]`, app.Rows("CREATE TABLE t (n int); INSERT INTO t VALUES (1); SELECT n FROM t"))
	_, err := app.Exec(t.Context(), "BEGIN")
	assert.ErrorContains(t, err, "use Sql.Transaction")
}

func TestValuesDoNotDependOnHowTheServerWritesThem(t *testing.T) {
	address := create(t)
	admin := sqltest.Postgres(address.String()).Start(t, "")
	for _, setting := range []string{"bytea_output = escape", "DateStyle = 'SQL, DMY'", "IntervalStyle = iso_8601", "TimeZone = 'Asia/Kolkata'"} {
		admin.Rows("ALTER DATABASE " + address.Path[1:] + " SET " + setting)
	}
	app := sqltest.Postgres(address.String()).Start(t, "")
	assert.JSONEq(t, `[{"raw":"AP9cIgph","raws":["XHg="],"day":"2026-02-01T00:00:00.000Z","at":"2026-01-02T03:04:05.000Z","span":{"days":1}}]`,
		app.Rows(`SELECT '\x00ff5c220a61'::bytea raw, ARRAY['\x5c78'::bytea] raws, '01/02/2026'::date AS day,
			'2026-01-02 03:04:05Z'::timestamptz at, '1 day'::interval span`))
}

func TestArraysOfTheDatabasesOwnTypesAreLists(t *testing.T) {
	app := sqltest.Postgres(sqltest.BehindPooler(t, create(t)).String()).Start(t, "")
	app.Rows("CREATE TYPE mood AS ENUM ('sad', 'so, so'); CREATE DOMAIN age AS int")
	for range 2 {
		assert.JSONEq(t, `[{"moods":["sad","so, so"],"mood":"sad","ages":[7],"none":null}]`,
			app.Rows("SELECT $1::mood[] moods, 'sad'::mood mood, ARRAY[7::age] ages, NULL::mood[] AS none", []any{"sad", "so, so"}))
	}
}

func TestMicrosecondsSurviveAsText(t *testing.T) {
	app := sqltest.Postgres(create(t).String()).Start(t, `
kind: Run.Sequence
metadata: { name: page }
steps:
  - { name: a, invoke: !ref exec, inputs: { sql: "SELECT '2027-01-05 10:00:00.123456Z'::timestamptz AS at" } }
  - name: b
    invoke: !ref exec
    inputs: { sql: !sql "SELECT '2027-01-05 10:00:00.123456Z'::timestamptz = ${{ string(steps.a.result.rows[0].at) }} AS same" }
outputs: { a: !cel steps.a.result.rows, b: !cel steps.b.result.rows }`)
	assert.JSONEq(t, `{"a":[{"at":"2027-01-05T10:00:00.123456Z"}],"b":[{"same":true}]}`, app.Call("page", `{}`))
}

func TestCopyWithTheClientIsRefused(t *testing.T) {
	direct := create(t)
	for _, address := range []*url.URL{direct, sqltest.BehindPooler(t, direct)} {
		app := sqltest.Postgres(address.String()).Start(t, "")
		app.Rows("CREATE TABLE IF NOT EXISTS t (n int)")
		for _, text := range []string{"COPY t FROM STDIN", "INSERT INTO t VALUES (1); copy/**/t from stdin (format csv); SELECT 1", "COPY (SELECT 1) TO STDOUT"} {
			_, err := app.Exec(t.Context(), text)
			require.ErrorContains(t, err, "COPY FROM STDIN and COPY TO STDOUT are not supported", text)
		}
		assert.JSONEq(t, `[{"n":0,"v":"COPY t FROM STDIN"}]`, app.Rows("SELECT count(*)::int n, 'COPY t FROM STDIN' v FROM t"))
	}
}

func TestParsedJSONIsChargedToTheCall(t *testing.T) {
	app := sqltest.Postgres(create(t).String()).Start(t, "")
	ctx := expr.WithBudget(t.Context(), expr.NewBudget(1<<40, 1<<20))
	_, err := app.Exec(ctx, "SELECT ('[' || repeat('{},', 100000) || '{}]')::json")
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(err))
}

// detour is a network on which one name leads to the server, once that is up.
type detour struct {
	kernel.Network
	server string
	up     atomic.Bool
}

func (d *detour) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	if address != "database.invalid:5432" || !d.up.Load() {
		return nil, errors.New("connection refused")
	}
	return d.Network.Dial(ctx, network, d.server)
}

func TestADatabaseThatIsDownFailsInitUntilItIsUp(t *testing.T) {
	address := create(t)
	network := &detour{server: address.Host}
	address.Host = "database.invalid"
	fixture := sqltest.Postgres(address.String()).New(t, "")
	network.Network, fixture.Host.Network = fixture.Host.Network, network
	app := fixture.App()

	require.ErrorContains(t, app.Init(t.Context()), "connection refused")
	root := app.Report().Resources[0]
	assert.Equal(t, "db", root.Name)
	assert.Equal(t, kernel.Failed, root.State)

	network.up.Store(true)
	require.NoError(t, app.Init(t.Context()))
	assert.JSONEq(t, `[{"n":1}]`, fixture.Rows("SELECT 1 AS n"))
}

func TestSettingsComeFromTheApplicationAndNotTheProcess(t *testing.T) {
	address := create(t)
	user := address.User
	password, _ := user.Password()
	address.User = nil
	app := sqltest.Postgres(address.String()).New(t, "")
	app.Host.Env = map[string]string{"PGUSER": user.Username(), "PGPASSWORD": password}
	for _, name := range []string{
		"PGUSER", "PGPASSWORD", "PGPORT", "PGAPPNAME", "PGOPTIONS", "PGTZ", "PGSSLMODE", "PGSSLROOTCERT", "PGSSLCERT", "PGSSLKEY", "PGSSLCERTMODE",
		"PGCONNECT_TIMEOUT", "PGTARGETSESSIONATTRS", "PGCHANNELBINDING", "PGREQUIREAUTH", "PGMINPROTOCOLVERSION", "PGSSLNEGOTIATION",
	} {
		t.Setenv(name, "of-the-process")
	}
	app.Start()
	assert.JSONEq(t, `[{"application_name":""}]`, app.Rows("SHOW application_name"))
}

func TestBadConnectionStrings(t *testing.T) {
	for address, problem := range map[string]string{
		"postgres://u:hunter2%@db/app":                                    "percent-encoded",
		"host=db password='hunter2":                                       "expected postgres://",
		"postgres://u:hunter2/x@db/app":                                   "invalid port",
		"postgres://u:1/hunter2@db/app":                                   "this host does not allow it",
		"mysql://u:hunter2@db/app":                                        "expected postgres://",
		"postgres://u:hunter2@db/app?sslmode=hunter2":                     "sslmode must be",
		"postgres://u:hunter2@db/app?passfile=telo.yaml":                  "'passfile' is not supported",
		"postgres://u:hunter2@db/app?sslmode=verify-ca&sslrootcert=a.pem": "sslrootcert: this host does not allow it",
		"postgres://u:hunter2@db/app":                                     "this host does not allow it",
	} {
		app := sqltest.Postgres(address).New(t, "")
		app.Host.Disk, app.Host.Network = nil, nil
		err := app.Run()
		require.ErrorContains(t, err, problem)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestCancellationReachesTheServer(t *testing.T) {
	app := sqltest.Postgres(create(t).String()).Start(t, "")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := app.Exec(ctx, "SELECT pg_sleep(3600)")
	require.Error(t, err)
	assert.Eventually(t, func() bool {
		return app.Rows("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()") == "[]"
	}, 5*time.Second, 10*time.Millisecond)
}

func declare(t *testing.T, db sqltest.Database, columns string) (*sqltest.App, error) {
	t.Helper()
	app := db.Start(t, `
kind: Engine.Schema
metadata: { name: schema }
connection: !ref db
schema: My Shop
tables: [!ref items]
---
kind: Engine.Table
metadata: { name: items }
table: items
columns:
  id: { type: bigint, primaryKey: true, identity: always }
  code: { type: char }
  tags: { type: varchar, length: 8, array: true, default: [new] }
  extra: { type: jsonb, default: { on: true } }
  weight: { type: doublePrecision, default: -1.5 }
  seen: { type: timestamptz }
  `+columns)
	return app, app.Ref("schema").Run(t.Context())
}

func TestColumnsWidenAndNeverNarrow(t *testing.T) {
	db := sqltest.Postgres(create(t).String())
	db.Fields += "\npool: { max: 1 }"
	for _, column := range []string{
		"{ type: smallint, nullable: false, default: 1 }", "{ type: integer }", "{ type: numeric, precision: 12, scale: 2, default: 2 }",
		"{ type: numeric, precision: 12, scale: 2, default: 3 }",
	} {
		_, err := declare(t, db, "price: "+column)
		require.NoError(t, err, column)
	}
	for _, column := range []string{"{ type: numeric, precision: 12, scale: 4 }", "{ type: numeric, precision: 20 }", "{ type: numeric, array: true }"} {
		_, err := declare(t, db, "price: "+column)
		assert.ErrorContains(t, err, "not a widening conversion", column)
	}
	app, err := declare(t, db, "price: { type: numeric, precision: 12, scale: 2, default: 3 }")
	require.NoError(t, err)
	assert.NotContains(t, app.Stderr.String(), "Schema reconciled")
	assert.JSONEq(t, `[{"id":"1","code":null,"tags":["new"],"extra":{"on":true},"weight":-1.5,"seen":null,"price":"3.00"}]`,
		app.Rows(`INSERT INTO "My Shop".items DEFAULT VALUES RETURNING *`))
}
