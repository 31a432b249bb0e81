package apikeysql_test

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/apikey"
	"github.com/telo-operator/telo-operator/internal/modules/apikeypostgres"
	"github.com/telo-operator/telo-operator/internal/modules/apikeysql"
	"github.com/telo-operator/telo-operator/internal/modules/apikeysqlite"
	"github.com/telo-operator/telo-operator/internal/modules/auth"
	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const resources = `
kind: Keys.Table
metadata: { name: table }
table: api_keys
---
kind: Engine.Schema
metadata: { name: schema }
connection: !ref db
tables: [!ref table]
---
kind: ApiKey.Verifier
metadata: { name: verifier }
sources: [!ref store]
---
kind: ApiKey.Issue
metadata: { name: issue }
store: !ref store
---
kind: ApiKey.List
metadata: { name: list }
store: !ref store
---
kind: ApiKey.Revoke
metadata: { name: revoke }
store: !ref store
---
kind: ApiKey.Rotate
metadata: { name: rotate }
store: !ref store
`

var ada = value.MapOf("type", "user", "id", "ada")

func storeNamed(resource, name string) string {
	return fmt.Sprintf(`---
kind: Keys.Store
metadata: { name: %s }
connection: !ref db
schema: !ref schema
table: !ref table
name: %s
prefix: shop
scopes: [count, reorder]
retention: 24h
`, resource, name)
}

// replica is an application with a store, and a resource for each thing that can be done with it.
type replica struct {
	*sqltest.App
	t *testing.T
}

func onEach(t *testing.T, test func(*testing.T, sqltest.Database)) {
	t.Helper()
	sqltest.Each(t, os.Getenv("TELO_TEST_POSTGRES_URL"), test)
}

// prepare takes the store's name, and what follows its fields.
func prepare(t *testing.T, db sqltest.Database, name, more string) replica {
	t.Helper()
	db = db.With("ApiKey", "builtin:api-key", apikey.Module, auth.Module).
		With("Keys", "builtin:api-key-"+db.Engine, apikeysql.Module, apikeysqlite.Module, apikeypostgres.Module)
	app := db.New(t, resources+storeNamed("store", name)+more)
	app.Rewrite("imports:", "targets: [!ref schema]\nimports:")
	return replica{app, t}
}

func start(t *testing.T, db sqltest.Database) replica {
	t.Helper()
	return prepare(t, db, "main", "").boot()
}

func (r replica) boot() replica {
	r.t.Helper()
	r.Start()
	return r
}

func (r replica) try(ctx context.Context, name string, inputs ...any) (*value.Map, error) {
	result, err := r.Ref(name).Invoke(ctx, value.MapOf(inputs...))
	fields, _ := result.(*value.Map)
	return fields, err
}

func (r replica) call(name string, inputs ...any) *value.Map {
	r.t.Helper()
	result, err := r.try(r.t.Context(), name, inputs...)
	require.NoError(r.t, err)
	return result
}

func (r replica) code(name string, inputs ...any) string {
	_, err := r.try(r.t.Context(), name, inputs...)
	return fault.CodeOf(err)
}

func adasKey(more ...any) []any {
	return append([]any{"owner", ada, "scopes", []any{"count"}}, more...)
}

func (r replica) issue(more ...any) (key, id string) {
	r.t.Helper()
	issued := r.call("issue", adasKey(more...)...)
	return issued.Text("key"), issued.Text("id")
}

func presenting(key string) []any {
	return []any{"presentation", value.MapOf("type", "token", "token", key), "confirmation", value.NewMap(0), "resource", nil}
}

// verdict returns whose a key is, or why it is refused.
func (r replica) verdict(key string) string {
	r.t.Helper()
	answer := r.call("verifier", presenting(key)...)
	return answer.Map("principal").Text("subject") + answer.Text("reason")
}

func (r replica) listed() (keys []*value.Map) {
	r.t.Helper()
	require.NoError(r.t, value.Decode(r.call("list", "owner", ada).At("keys"), &keys))
	return keys
}
