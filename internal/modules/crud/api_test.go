package crud_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// plants has the engine's types for a boolean and for JSON, and more fields of the schema.
const plants = `
kind: Engine.Table
metadata: { name: table }
table: plants
columns:
  id: { type: integer, primaryKey: true, identity: always }
  name: { type: text, nullable: false, unique: true }
  is_hardy: { type: %s, nullable: false, default: %s }
  height: { type: integer }
  care: { type: %s }
  note: { type: text }
  parent_id: { type: integer }
internalColumns: { secret: { type: text, default: hidden } }
foreignKeys: { parent: { columns: [parent_id], references: { table: !ref table, columns: [id] } } }
checks: { low: { expression: height < 100 } }
---
kind: Engine.Schema
metadata: { name: schema }
connection: !ref db
tables: [!ref table]
%s
---
kind: Telo.JsonSchema
metadata: { name: Draft }
schema:
  type: object
  required: [name]
  additionalProperties: false
  $defs: { cm: { type: integer } }
  properties:
    name: { type: string }
    isHardy: { type: boolean }
    height: { $ref: "#/$defs/cm" }
    care: { type: object, additionalProperties: true }
    note: { type: [string, "null"] }
    parentId: { type: integer }
---
kind: Telo.JsonSchema
metadata: { name: Plant }
extends: Draft
schema: { type: object, required: [id, isHardy], properties: { id: { type: integer } } }
---
kind: Crud.Collection
metadata: { name: plants }
model: !ref Plant
table: !ref table
schemas:
  list:
    type: object
    required: [id]
    $defs: { cm: { type: integer } }
    properties: { id: { type: integer }, height: { $ref: "#/$defs/cm" } }
  create: !ref Draft
  update: !ref Draft
query:
  filters:
    - { property: id, operator: in }
    - { property: name, operator: contains }
    - { property: isHardy, operator: eq }
    - { property: height, operator: gte }
    - { property: height, operator: lt }
    - { property: height, operator: absent }
  sort: [{ property: height }, { property: id }, { property: isHardy }]
  facets: [{ property: height }, { property: isHardy }]
  search: { properties: [name, note] }
relations: { parentId: { collection: !ref plants } }
---
kind: Crud.Reader
metadata: { name: doubled }
connection: !ref db
collection: !ref plants
row: { type: object, properties: { name: { type: string }, height: { type: integer } } }
select: !sql |
  SELECT id, name, height * ${{ 2 }} AS height, is_hardy AS "isHardy" FROM %splants -- all of them
---
kind: Http.Server
metadata: { name: server }
listen: { port: 80 }
openapi: { info: { title: Plants, version: "1" } }
mounts:
  - { path: /docs, mount: { kind: Http.Reference } }
  - path: /plants
    mount: { kind: Crud.Api, connection: !ref db, collection: !ref plants, singular: plant, plural: plants }`

func garden(t *testing.T, db sqltest.Database, pin string) client {
	t.Helper()
	resources := fmt.Sprintf(plants, "integer", "0", "text", "", "")
	if db.Engine == "postgres" {
		resources = fmt.Sprintf(plants, "boolean", "false", "jsonb", "schema: garden", "garden.")
	}
	app := serve(t, db, pin, "@0.44.2", resources)
	app.Call("schema", `{}`)
	return app
}

// expect sends requests, each with its method, path, body, and a pattern for the answer.
func (c client) expect(steps ...[4]string) {
	c.t.Helper()
	for _, step := range steps {
		answer, _ := c.send(step[0], "/plants"+step[1], step[2])
		assert.Regexp(c.t, "^"+step[3], answer, "%v", step[:3])
	}
}

func TestWritesAnswerWithTheStoredRecord(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		garden(t, db, "@0.37.0").expect([][4]string{
			{"POST", "", `{"name":"Fig","care":{"sun":1,"water":2}}`, `201 {"name":"Fig","isHardy":false,"id":1,"care":{"sun":1,"water":2},"note":null}$`},
			{"POST", "", `{"name":"Yew","isHardy":true,"parentId":1}`, `201 {"name":"Yew","isHardy":true,"id":2,"note":null,"parentId":1}$`},
			{"PATCH", "/1", `{"height":3,"care":{"sun":null,"soil":[3]}}`, `200 .*"height":3,"care":{("water":2,"soil":\[3\]|"soil":\[3\],"water":2)}`},
			{"PATCH", "/1", `{"care":null}`, `200 {"name":"Fig","isHardy":false,"id":1,"height":3,"note":null}$`},
			{"PATCH", "/1", `{}`, `200 {"name":"Fig"`},
			{"PUT", "/1", `{"name":"Elm","isHardy":true,"note":"old"}`, `200 {"name":"Elm","isHardy":true,"id":1,"note":"old"}$`},
			{"GET", "/1", ``, `200 {"name":"Elm","isHardy":true,"id":1,"note":"old"}$`},
			{"DELETE", "/2", ``, `204 $`},
			{"GET", "/2", ``, `404 {"error":"not_found"}`},
			{"DELETE", "/2", ``, `404`},
		}...)
	})
}

func TestAClientsMistakeIsNoServerError(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		garden(t, db, "@0.37.0").expect([][4]string{
			{"POST", "", `{"name":"Fig"}`, `201`},
			{"POST", "", `{"name":"Yew","parentId":1}`, `201`},
			{"POST", "", `{"name":"Fig"}`, `409 .*"code":"ERR_CRUD_CONFLICT","data":{"violation":"unique"}`},
			{"PATCH", "/2", `{"name":"Fig"}`, `409`},
			{"POST", "", `{"name":"Ash","parentId":9}`, `409 .*"foreignKey"`},
			{"DELETE", "/1", ``, `409`},
			{"POST", "", `{"name":"Ash","height":100}`, `400 .*ERR_INPUT_INVALID`},
			{"POST", "", `{"name":"Ash","height":99999999999}`, `400`},
			{"POST", "", `{"name":"Ash","secret":"x"}`, `400 .*"/body/secret"`},
			{"PUT", "/1", `{"name":"Fig"}`, `400 .*"pointer":"/body/isHardy","keyword":"required"`},
			{"PATCH", "/1", `{"name":null}`, `400 .*"pointer":"/body/name","keyword":"required"`},
			{"PATCH", "/1", `{"id":null}`, `400 .*"pointer":"/body/id","keyword":"additionalProperties"`},
			{"PATCH", "/1", `{"height":"3"}`, `400 .*"pointer":"/body/height","keyword":"type"`},
			{"PATCH", "/1", `[]`, `400`},
			{"GET", "/99999999999", ``, `404`},
			{"PATCH", "/99999999999", `{"height":1}`, `404`},
			{"DELETE", "/99999999999", ``, `404`},
			{"GET", "/1", ``, `200 {"name":"Fig","isHardy":false,"id":1,"note":null}$`},
		}...)
	})
}

func TestOfWritesWithOneETagOnlyOneSucceeds(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		app := garden(t, db, "")
		_, headers := app.send("POST", "/plants", `{"name":"Fig"}`)
		etag, statuses := headers.Get("ETag"), make([]string, 6)
		weak, _ := app.send("DELETE", "/plants/1", "", "If-Match", "W/"+etag)
		assert.Regexp(t, `^412 .*ERR_CRUD_PRECONDITION_FAILED`, weak)
		var group sync.WaitGroup
		for i := range statuses {
			group.Go(func() {
				answer, _ := app.send("PATCH", "/plants/1", fmt.Sprintf(`{"height":%d}`, i), "If-Match", `"other", `+etag, "Content-Type", "application/merge-patch+json")
				statuses[i] = answer[:3]
			})
		}
		group.Wait()
		assert.ElementsMatch(t, []string{"200", "412", "412", "412", "412", "412"}, statuses)
		deleted, _ := app.send("DELETE", "/plants/1", "", "If-Match", "*")
		assert.Equal(t, "204 ", deleted)
	})
}

func (c client) plantSome() {
	c.t.Helper()
	for _, fields := range []string{
		`"Fig","height":5`, `"50%_off","isHardy":true`, `"Yew","height":2,"isHardy":true`, `"Ash","height":5,"note":"near the FIG"`, `"Elm"`,
	} {
		c.expect([4]string{"POST", "", `{"name":` + fields + `}`, `201`})
	}
}

// walk follows the cursors of a list to its end, and returns the ids, or else the values with their counts.
func (c client) walk(query string, between func()) string {
	c.t.Helper()
	var seen []string
	for cursor := ""; ; between() {
		answer, _ := c.send(http.MethodGet, "/plants?"+query+cursor, "")
		require.Regexp(c.t, "^200 ", answer)
		var page struct {
			Rows   []struct{ ID int }
			Values []struct{ Value, Count any }
			Next   *string
		}
		require.NoError(c.t, json.Unmarshal([]byte(answer[4:]), &page))
		for _, row := range page.Rows {
			seen = append(seen, fmt.Sprint(row.ID))
		}
		for _, counted := range page.Values {
			seen = append(seen, fmt.Sprintf("%v:%v", counted.Value, counted.Count))
		}
		if page.Next == nil {
			return strings.Join(seen, " ")
		}
		cursor = "&cursor=" + *page.Next
	}
}

func TestListsArePagedFilteredAndCounted(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		app := garden(t, db, "@0.37.0")
		app.plantSome()
		for query, want := range map[string]string{
			"": "1 2 3 4 5", "sort=-id": "5 4 3 2 1", "sort=height": "3 1 4 2 5", "sort=-height": "1 4 3 2 5", "sort=-isHardy": "2 3 1 4 5",
			"isHardy=true": "2 3", "height.gte=3&height.lt=6": "1 4", "height.absent=true": "2 5", "id.in=4&id.in=2&_teloX=1": "2 4", "id.in=3": "3",
			"name.contains=%25_": "2", "name.contains=_": "2", "name.contains=E": "3 5", "search=fig": "1 4",
			"facet=height": "2:1 5:2", "facet=isHardy&height.absent=false": "false:2 true:1",
		} {
			for _, limit := range []string{"&limit=1", ""} {
				assert.Equal(t, want, app.walk(query+limit, func() {}), query+limit)
			}
		}
		app.expect([4]string{"GET", "?limit=2&height.gte=0", "", `200 {"next":"\w+","rows":\[{"id":1,"height":5},{"id":3,"height":2}\],"total":3}`})

		added := 0
		assert.Equal(t, "3 1 4 2 5", app.walk("sort=height&limit=2", func() {
			added++
			app.expect([4]string{"POST", "", fmt.Sprintf(`{"name":"Moss %d","height":0}`, added), `201`})
		}), "rows that are added before the cursor shift nothing")
	})
}

func TestAListRefusesWhatItsQueryDoesNotDeclare(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		app := garden(t, db, "@0.37.0")
		const ofAnotherSort = "WyItaGVpZ2h0Iiw1LDFd"
		for query, issue := range map[string]string{
			"name=Fig":                            `/query/name","keyword":"additionalProperties`,
			"isHardy.eq=true":                     `/query/isHardy.eq","keyword":"additionalProperties`,
			"a/b=1&height.gte=1.5":                `/query/a~1b".*/query/height.gte","keyword":"type","params":{"type":"integer"}`,
			"height.absent=1":                     `"type":"boolean"`,
			"isHardy=true&isHardy=false":          `"maxItems","params":{"limit":1}`,
			strings.Repeat("id.in=1&", 1001):      `"maxItems","params":{"limit":1000}`,
			"sort=name":                           `"allowedValues":\["height","-height","id","-id","isHardy","-isHardy"\]`,
			"sort=id,height":                      `/query/sort","keyword":"maxItems`,
			"facet=name":                          `/query/facet","keyword":"enum`,
			"facet=height&sort=id":                `/query/sort","keyword":"additionalProperties`,
			"cursor=x":                            `/query/cursor","keyword":"invalid`,
			"sort=height&cursor=" + ofAnotherSort: `/query/cursor","keyword":"invalid`,
		} {
			app.expect([4]string{"GET", "?" + query, "", `400 .*"code":"ERR_CRUD_QUERY_INVALID".*` + issue})
		}
		app.expect([][4]string{
			{"GET", "?sort=-height&cursor=" + ofAnotherSort, "", `200`},
			{"GET", "?limit=101", "", `400 .*ERR_INPUT_INVALID`},
			{"GET", "?height.gte=99999999999", "", map[string]string{"sqlite": `200`, "postgres": `400 .*/query/height.gte`}[db.Engine]},
			{"GET", "?search=%00", "", map[string]string{"sqlite": `200`, "postgres": `400 .*/query/search`}[db.Engine]},
		}...)
	})
}

func TestAReaderPagesASelectWithinItsScope(t *testing.T) {
	each(t, func(t *testing.T, db sqltest.Database) {
		app := garden(t, db, "@0.37.0")
		app.plantSome()
		assert.JSONEq(t, `{"rows":[{"name":"Fig","height":10},{"name":"Ash","height":10}],"total":2,"next":null}`,
			app.Call("doubled", `{"scope":{"isHardy":false},"filters":[{"property":"height","operator":"gte","value":"6"}]}`))

		_, err := app.Try(t.Context(), "doubled", `{"scope":{"isHardy":false},"filters":[{"property":"isHardy","value":true}],"limit":0}`)
		require.Equal(t, "ERR_CRUD_QUERY_INVALID", fault.CodeOf(err))
		data, _ := value.Text(fault.From(err).Data)
		assert.Regexp(t, `"/isHardy".*"/limit","keyword":"minimum"`, data)
		_, err = app.Try(t.Context(), "doubled", `{"scope":{"secret":"x"}}`)
		assert.Equal(t, fault.InputInvalid, fault.CodeOf(err))
	})
}

func TestAProblemReachesAClientThatAcceptsOnlyJSON(t *testing.T) {
	c := garden(t, sqltest.Memory(), "@0.37.0")
	c.expect([4]string{"POST", "", `{"name":"Fig"}`, `201`})
	for accept, mediaType := range map[string]string{"application/json": "application/json", "*/*": "application/problem+json"} {
		answer, headers := c.send(http.MethodPost, "/plants", `{"name":"Fig"}`, "Accept", accept)
		assert.Regexp(t, `^409 .*"code":"ERR_CRUD_CONFLICT"`, answer)
		assert.Contains(t, headers.Get("Content-Type"), mediaType)
		answer, _ = c.send(http.MethodGet, "/plants?colour=red", "", "Accept", accept)
		assert.Regexp(t, `^400 .*"code":"ERR_CRUD_QUERY_INVALID"`, answer)
		answer, _ = c.send(http.MethodDelete, "/plants/1", "", "Accept", accept, "If-Match", `"stale"`)
		assert.Regexp(t, `^412 `, answer)
	}
}

func TestThePinNamesTheOperations(t *testing.T) {
	for pin, want := range map[string][2]string{"@0.37.0": {"updatePlant", "patchPlant"}, "@0.38.0": {"replacePlant", "updatePlant"}, "": {"replacePlant", "updatePlant"}} {
		answer, _ := garden(t, sqltest.Memory(), pin).send(http.MethodGet, "/docs/openapi.json", "")
		var document struct {
			Paths map[string]map[string]struct{ OperationID string }
		}
		require.NoError(t, json.Unmarshal([]byte(answer[4:]), &document), answer)
		record := document.Paths["/plants/{plantId}"]
		assert.Equal(t, want, [2]string{record["put"].OperationID, record["patch"].OperationID})
	}
}

func TestAComputedMistakeIsRefusedAtInit(t *testing.T) {
	resources := strings.Replace(fmt.Sprintf(plants, "integer", "0", "text", "", ""), "{ property: name, operator: contains }", `{ property: !cel "'nam' + 'es'", operator: contains }`, 1)
	app := withCrud(sqltest.Memory(), "", "@0.44.2").New(t, resources)
	assert.ErrorContains(t, app.Refusal(), "the model has no property 'names'")
}
