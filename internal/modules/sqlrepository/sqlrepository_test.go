package sqlrepository_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/internal/modules/sqlrepository"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

func start(t *testing.T, db sqltest.Database, version, table string, more ...string) *sqltest.App {
	t.Helper()
	resources := []string{"kind: Engine.Table\nmetadata: { name: orders }\ntable: order\ncolumns: { id: { type: integer }, group: { type: text }, price: { type: numeric } }"}
	for _, kind := range []string{"Create", "Read", "Update", "Delete"} {
		resources = append(resources, fmt.Sprintf("kind: Repository.%[1]s\nmetadata: { name: do%[1]s }\nconnection: !ref db\ntable: %s", kind, table))
	}
	app := db.With("Repository", "oci://ghcr.io/telorun/sql-repository@"+version, sqlrepository.Module).
		Start(t, strings.Join(append(resources, more...), "\n---\n"))
	app.Rows(`CREATE TABLE "order" (id INTEGER, "group" TEXT, price NUMERIC)`)
	return app
}

func TestBothVersions(t *testing.T) {
	for version, table := range map[string]string{"0.11.1": "!ref orders", "0.10.3": "order"} {
		sqltest.Each(t, os.Getenv("TELO_TEST_POSTGRES_URL"), func(t *testing.T, db sqltest.Database) {
			app := start(t, db, version, table)
			app.Call("doCreate", `{"data":{"id":1,"group":"a","price":1.5}}`)
			app.Call("doCreate", `{"data":{"id":2,"group":"a"}}`)
			assert.Contains(t, app.Call("doUpdate", `{"data":{"group":"b"},"filters":{"id":1,"group":"a"}}`), `"rowCount":1`)
			assert.Contains(t, app.Call("doDelete", `{"filters":{"group":"a"}}`), `"rowCount":1`)

			for _, inputs := range []string{`{}`, `{"filters":{}}`} {
				_, err := app.Try(t.Context(), "doDelete", inputs)
				assert.Equal(t, fault.InputInvalid, fault.CodeOf(err))
			}
			_, err := app.Try(t.Context(), "doDelete", `{"filters":{"id\" > 0 OR \"id":0}}`)
			assert.Error(t, err)
			assert.JSONEq(t, `{"rows":[{"id":1,"group":"b","price":1.5}],"rowCount":1}`, app.Call("doRead", `{}`))
		})
	}
}

func TestAColumnThatIsNoLongerDeclaredIsNotRead(t *testing.T) {
	app := start(t, sqltest.Memory(), "0.11.1", "!ref orders")
	app.Rows(`ALTER TABLE "order" ADD retired TEXT`)
	app.Call("doCreate", `{"data":{"id":1}}`)
	assert.JSONEq(t, `{"rows":[{"id":1,"group":null,"price":null}],"rowCount":1}`, app.Call("doRead", `{"filters":{"id":1}}`))
}

func TestANullFilterFindsTheRowsWithNull(t *testing.T) {
	sqltest.Each(t, os.Getenv("TELO_TEST_POSTGRES_URL"), func(t *testing.T, db sqltest.Database) {
		app := start(t, db, "0.11.1", "!ref orders")
		app.Rows(`INSERT INTO "order" VALUES (1, 'a', 1), (2, NULL, 2)`)
		assert.Contains(t, app.Call("doRead", `{"filters":{"group":null}}`), `[{"id":2,"group":null,"price":2}]`)
	})
}

func TestATableIsFoundInTheNamespaceOfItsSchemaAndLosesNoDigits(t *testing.T) {
	db := sqltest.Postgres(sqltest.CreateDatabase(t, os.Getenv("TELO_TEST_POSTGRES_URL")).String())
	app := start(t, db, "0.11.1", "!ref orders", "kind: Engine.Schema\nmetadata: { name: schema }\nconnection: !ref db\nschema: shop\ntables: [!ref orders]")
	app.Call("schema", `{}`)
	app.Rows(`INSERT INTO shop."order" VALUES (1, 'a', 19.90), (2, 'a', 12345678901234567890.12)`)
	assert.Contains(t, app.Call("doRead", `{}`), `"price":19.9},{"id":2,"group":"a","price":"12345678901234567890.12"}`)
}
