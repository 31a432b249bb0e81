package crud_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/auth"
	"github.com/telo-operator/telo-operator/internal/modules/codec"
	"github.com/telo-operator/telo-operator/internal/modules/crud"
	"github.com/telo-operator/telo-operator/internal/modules/datamodel"
	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/internal/modules/httpserver"
	"github.com/telo-operator/telo-operator/internal/modules/httpsignature"
	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel"
)

// freePort is a network that gives a listener any port of loopback.
type freePort struct {
	kernel.Network
	address string
}

func (f *freePort) Listen(ctx context.Context, network, _ string) (net.Listener, error) {
	listener, err := f.Network.Listen(ctx, network, "127.0.0.1:0")
	if err == nil {
		f.address = listener.Addr().String()
	}
	return listener, err
}

// client sends requests to an application's server.
type client struct {
	*sqltest.App
	t       *testing.T
	address string
}

func withCrud(db sqltest.Database, crudPin, httpPin string) sqltest.Database {
	return db.With("Crud", "builtin:crud"+crudPin, crud.Module, datamodel.Module).
		With("Http", "builtin:http-server"+httpPin, httpserver.Module, auth.Module, httpsignature.Module, httpdispatch.Module, codec.Module)
}

// serve starts an application that has a `server`, with crud at a pin such as "@0.37.0".
func serve(t *testing.T, db sqltest.Database, crudPin, httpPin, resources string) client {
	t.Helper()
	app := withCrud(db, crudPin, httpPin).New(t, resources)
	network := &freePort{Network: app.Host.Network}
	app.Host.Network = network
	app.Start()
	app.Call("server", `{}`)
	return client{app, t, "http://" + network.address}
}

func each(t *testing.T, test func(*testing.T, sqltest.Database)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, sqltest.Memory()) })
	t.Run("postgres", func(t *testing.T) {
		test(t, sqltest.Postgres(sqltest.CreateDatabase(t, os.Getenv("TELO_TEST_POSTGRES_URL")).String()))
	})
}

func TestTheRoutesOfAResource(t *testing.T) {
	sqltest.Each(t, os.Getenv("TELO_TEST_POSTGRES_URL"), func(t *testing.T, db sqltest.Database) {
		app := serve(t, db, "", "", `
kind: Http.Server
metadata: { name: server }
port: 80
mounts:
  - path: /users/by-hand
    mount:
      kind: Http.Api
      routes:
        - request: { method: POST, path: / }
          handler: !ref exec
          inputs: { sql: !sql 'INSERT INTO "user" ("group", shoe_size) VALUES (${{ request.body.group }}, ${{ request.body.size }})' }
          returns: [{ status: 201 }]
          catches:
            - { status: 409, when: !cel "error.?data.?constraint.orValue('') == 'user_group_key'" }
            - { status: 418 }
  - path: /users
    mount:
      kind: Crud.Resource
      connection: !ref db
      singular: user
      plural: users
      table: user
      model:
        kind: Telo.JsonSchema
        schema: { type: object, properties: { group: { type: string }, shoeSize: { type: integer } } }`)
		key := map[string]string{"sqlite": "INTEGER", "postgres": "BIGSERIAL"}[db.Engine]
		app.Rows(`CREATE TABLE "user" (id ` + key + ` PRIMARY KEY, "group" TEXT UNIQUE, shoe_size INTEGER CHECK (shoe_size < 99))`)

		for _, step := range [][4]string{
			{"POST", "", `{"group":"a","shoeSize":41}`, `201 {"group":"a","shoeSize":41}`},
			{"POST", "", `{}`, `201 {}`},
			{"POST", "", `{"shoeSize":"large"}`, `400`},
			{"POST", "", `{"id\") values (9) --":9}`, `500`},
			{"POST", "/by-hand", `{"group":"a","size":1}`, `409`},
			{"POST", "/by-hand", `{"group":"b","size":99}`, `500`},
			{"POST", "", `{"group":"a"}`, `409 {"error":"conflict"}`},
			{"POST", "", `{"shoeSize":99}`, `400 {"error":"invalid"}`},
			{"PUT", "/2", `{"group":"a"}`, `409`},
			{"PUT", "/2", `{"shoeSize":99999999999}`, `400`},
			{"GET", "/9223372036854775808", ``, `404`},
			{"PUT", "/9223372036854775808", `{"shoeSize":1}`, `404`},
			{"DELETE", "/9223372036854775808", ``, `404`},
			{"PUT", "/1", `{"shoeSize":42}`, `200 {"shoeSize":42}`},
			{"PUT", "/1", `{}`, `200 {}`},
			{"PUT", "/1", `{"id":5}`, `200 {}`},
			{"PUT", "/3", `{}`, `404 {"error":"not_found"}`},
			{"GET", "/1", ``, `200 {"id":1,"group":"a","shoeSize":42}`},
			{"GET", "/one", ``, `400`},
			{"DELETE", "/1", ``, `204`},
			{"DELETE", "/1", ``, `404`},
			{"GET", "", ``, `200 [{"id":2,"group":null,"shoeSize":null}]`},
		} {
			answer, _ := app.send(step[0], "/users"+step[1], step[2])
			assert.True(t, strings.HasPrefix(answer, step[3]), "%v: %s", step, answer)
		}
	})
}

func TestAPinnedResourceKeepsItsServerErrorForADuplicate(t *testing.T) {
	app := serve(t, sqltest.Memory(), "@0.12.0", "", `
kind: Http.Server
metadata: { name: server }
port: 80
mounts:
  - path: /tags
    mount: { kind: Crud.Resource, connection: !ref db, singular: tag, plural: tags, model: { type: object } }`)
	app.Rows("CREATE TABLE tags (id INTEGER PRIMARY KEY)")
	for _, want := range []string{"^201", "^500"} {
		answer, _ := app.send("POST", "/tags", `{"id":1}`)
		assert.Regexp(t, want, answer)
	}
	answer, _ := app.send("GET", "/tags/9223372036854775808", "")
	assert.Regexp(t, "^404", answer)
}

// send returns the status and the body as one text. headers holds names and values in turn.
func (c client) send(method, path, body string, headers ...string) (string, http.Header) {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.address+path, strings.NewReader(body))
	require.NoError(c.t, err)
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(c.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	return fmt.Sprintf("%d %s", response.StatusCode, answer), response.Header
}
