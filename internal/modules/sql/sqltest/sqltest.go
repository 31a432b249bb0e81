// Package sqltest runs manifests against real databases in tests.
package sqltest

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/postgres"
	"github.com/telo-operator/telo-operator/internal/modules/run"
	"github.com/telo-operator/telo-operator/internal/modules/sql"
	"github.com/telo-operator/telo-operator/internal/modules/sqlite"
	"github.com/telo-operator/telo-operator/internal/modules/timer"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// Database is an empty database, which all the applications of a test share unless it is in memory.
type Database struct {
	// Engine is the name of its module.
	Engine string
	// Fields are those of its Connection, as YAML.
	Fields string
	// Imports are added to the manifest, by alias, and Modules to the runtime.
	Imports map[string]string
	Modules []kernel.Module
}

// Memory returns a SQLite database in memory.
func Memory() Database { return Database{Engine: "sqlite"} }

// File returns a SQLite database in a file.
func File(t *testing.T) Database {
	t.Helper()
	return Database{Engine: "sqlite", Fields: fmt.Sprintf("file: %q", filepath.Join(t.TempDir(), "test.db"))}
}

// Postgres returns the database at a URL.
func Postgres(address string) Database {
	return Database{Engine: "postgres", Fields: fmt.Sprintf("connectionString: %q", address)}
}

// CreateDatabase makes a database on a PostgreSQL server, or skips the test if there is no server.
func CreateDatabase(t *testing.T, server string) *url.URL {
	t.Helper()
	if server == "" {
		t.Skip("there is no PostgreSQL server to test with")
	}
	admin, err := pgx.Connect(t.Context(), server)
	require.NoError(t, err)
	name := "test_" + strings.ToLower(rand.Text())
	_, err = admin.Exec(t.Context(), "CREATE DATABASE "+name)
	require.NoError(t, err)
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		_, err := admin.Exec(ctx, "DROP DATABASE "+name+" WITH (FORCE)")
		require.NoError(t, err)
		require.NoError(t, admin.Close(ctx))
	})
	address, err := url.Parse(server)
	require.NoError(t, err)
	address.Path = "/" + name
	return address
}

// BehindPooler returns the address of a database through PgBouncer, or skips the test if there is none.
func BehindPooler(t *testing.T, database *url.URL) *url.URL {
	t.Helper()
	address, err := url.Parse(os.Getenv("TELO_TEST_PGBOUNCER_URL")) //nolint:forbidigo // Only tests use this package.
	require.NoError(t, err)
	if address.Host == "" {
		t.Skip("there is no PgBouncer to test with")
	}
	address.Path = database.Path
	return address
}

// Each runs a test on a SQLite file, and on a PostgreSQL server if there is one, directly and through PgBouncer.
func Each(t *testing.T, server string, test func(*testing.T, Database)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, File(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(CreateDatabase(t, server).String())) })
	t.Run("pgbouncer", func(t *testing.T) { test(t, Postgres(BehindPooler(t, CreateDatabase(t, server)).String())) })
}

// With returns the database with one more import, and the modules behind it.
func (d Database) With(alias, source string, modules ...kernel.Module) Database {
	imports := map[string]string{alias: source}
	maps.Copy(imports, d.Imports)
	d.Imports, d.Modules = imports, slices.Concat(d.Modules, modules)
	return d
}

// App is an application whose resources a test calls by name.
type App struct {
	*kerneltest.Fixture
	t    testing.TB
	refs map[string]*kernel.Ref
}

const header = `kind: Telo.Application
metadata: { name: Test }
imports: { Run: builtin:run, Timer: builtin:timer, Probe: builtin:probe, Engine: "builtin:%s"%s }
---
kind: Engine.Connection
metadata: { name: db }
%s
---
kind: Sql.Command
metadata: { name: exec }
connection: !ref db
---
%s
`

const probe = `kind: Telo.Library
metadata: { name: Probe }
---
kind: Telo.Definition
metadata: { name: Probe }
capability: Telo.Provider
schema: { type: object }
`

var declaredName = regexp.MustCompile(`(?m)^metadata: \{ name: (\w+) \}`)

// New prepares an application of the given resources, the connection `db` and the command `exec`. It
// imports Sql, Run, Timer, and the database's module as Engine.
func (d Database) New(t testing.TB, resources string) *App {
	t.Helper()
	var imports, refs strings.Builder
	for alias, source := range d.With("Sql", "builtin:sql").Imports {
		fmt.Fprintf(&imports, ", %s: %q", alias, source)
	}
	manifest := fmt.Sprintf(header, d.Engine, &imports, d.Fields, resources)
	for _, match := range declaredName.FindAllStringSubmatch(manifest, -1)[1:] {
		fmt.Fprintf(&refs, "%[1]s: !ref %[1]s\n", match[1])
	}
	app := &App{t: t}
	capture := func(_ context.Context, _ *kernel.Resource, refs map[string]*kernel.Ref) (kernel.Instance, error) {
		app.refs = refs
		return kernel.NoInit{}, nil
	}
	app.Fixture = kerneltest.New(t, manifest+"---\nkind: Probe.Probe\nmetadata: { name: probe }\n"+refs.String(), append([]kernel.Module{
		{Name: "probe", Manifest: probe, Controllers: map[string]kernel.Controller{"Probe": kernel.Configured(capture)}},
		run.Module, timer.Module, sql.Module, sqlite.Module, postgres.Module,
	}, d.Modules...)...)
	return app
}

// Start is New, and then the application's init.
func (d Database) Start(t testing.TB, resources string) *App {
	t.Helper()
	app := d.New(t, resources)
	app.Start()
	return app
}

// Ref returns the reference to a resource.
func (a *App) Ref(name string) *kernel.Ref { return a.refs[name] }

// Try calls a resource with inputs that are written as JSON, and returns its result as JSON.
func (a *App) Try(ctx context.Context, name, inputs string) (string, error) {
	parsed, err := value.ParseJSON([]byte(inputs))
	if err != nil {
		return "", err
	}
	object, _ := parsed.(*value.Map)
	result, err := a.refs[name].Invoke(ctx, object)
	if err != nil {
		return "", err
	}
	return value.Text(result)
}

// Call is Try for a call that must succeed.
func (a *App) Call(name, inputs string) string {
	a.t.Helper()
	result, err := a.Try(a.t.Context(), name, inputs)
	require.NoError(a.t, err)
	return result
}

// Exec runs a statement.
func (a *App) Exec(ctx context.Context, text string, bindings ...any) (*value.Map, error) {
	result, err := a.refs["exec"].Invoke(ctx, value.MapOf("sql", text, "bindings", bindings))
	object, _ := result.(*value.Map)
	return object, err
}

// Rows runs a statement that must succeed, and returns its rows as JSON.
func (a *App) Rows(text string, bindings ...any) string {
	a.t.Helper()
	result, err := a.Exec(a.t.Context(), text, bindings...)
	require.NoError(a.t, err, text)
	rows, err := value.Text(result.At("rows"))
	require.NoError(a.t, err)
	return rows
}
