package httpserver_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARefToATypeStandsForEachSchemaOfARoute(t *testing.T) {
	s := withRoutes(t, "", `
  - request: { method: POST, path: /orders, schema: { body: !ref Order , query: !ref Order , headers: !ref Tenant } }
    returns:
      - status: 200
        content:
          application/json:
            schema: { type: array, items: !ref Order }
            body: !cel "[request.body, request.query]"
---
kind: Telo.JsonSchema
metadata: { name: Order }
schema: { type: object, required: [qty], properties: { qty: { $ref: "#/$defs/count" } }, $defs: { count: { type: integer } } }
---
kind: Telo.JsonSchema
metadata: { name: Tenant }
schema: { type: object, required: [X-Tenant], properties: { X-Tenant: { type: string } } }
`).start()
	post := func(body string, headers ...string) reply {
		return s.send("POST /orders?qty=2", body, append(headers, "Content-Type", "application/json")...)
	}
	assert.JSONEq(t, `[{"qty":1},{"qty":2}]`, post(`{"qty":1,"extra":true}`, "X-Tenant", "acme").body)
	assert.Equal(t, http.StatusBadRequest, post(`{}`, "X-Tenant", "acme").status)
	assert.Equal(t, http.StatusBadRequest, post(`{"qty":1}`).status)
}
