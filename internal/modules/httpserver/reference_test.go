package httpserver_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const documented = `
openapi: { info: { title: Shop, version: "1" } }
mounts:
  - { path: /v1, mount: !ref api }
  - { path: /docs, mount: { kind: Http.Reference, title: "<b>Docs" } }
---
kind: Telo.JsonSchema
metadata: { name: Item }
schema:
  type: object
  properties: { kind: { const: item }, parts: { type: array, items: { $ref: "telo://Self/Item" } } }
---
kind: Http.Api
metadata: { name: api }
routes:
  - operationId: putItem
    summary: <script>alert(1)</script>
    tags: [items]
    request:
      method: PUT
      path: /items/:id
      schema:
        query: { type: object, required: [dry], properties: { dry: { type: boolean, description: Only check., examples: [true] } } }
        body: { $ref: "telo://Self/Item" }
    returns:
      - status: 201
        content: { text/plain: { body: made, schema: { type: string, description: Its id. } } }
`

func TestTheOpenAPIDocumentDescribesTheMountedRoutes(t *testing.T) {
	s := newSite(t, documented).start()
	assert.JSONEq(t, `{
		"openapi": "3.0.0", "info": {"title": "Shop", "version": "1"}, "servers": [{"url": "/"}],
		"components": {"schemas": {"Item": {"type": "object", "properties": {
			"kind": {"enum": ["item"]}, "parts": {"type": "array", "items": {"$ref": "#/components/schemas/Item"}}}}}},
		"paths": {"/v1/items/{id}": {"put": {
			"operationId": "putItem", "summary": "<script>alert(1)</script>", "tags": ["items"],
			"requestBody": {"required": true, "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Item"}}}},
			"parameters": [
				{"in": "query", "name": "dry", "required": true, "description": "Only check.", "example": true, "schema": {"type": "boolean"}},
				{"in": "path", "name": "id", "required": true, "schema": {"type": "string"}}],
			"responses": {"201": {"description": "Its id.", "content": {"text/plain": {"schema": {"type": "string", "description": "Its id."}}}}}}}}
	}`, s.get("/docs/openapi.json", "X-Forwarded-Host", "ignored.test").body)
	assert.Regexp(t, `^openapi: 3.0.0\ninfo:\n +title: Shop\n +version: "1"\n`, s.get("/docs/openapi.yaml").body)
}

func TestTheReferencePageKeepsTextAsText(t *testing.T) {
	s := newSite(t, documented).start()
	assert.Equal(t, "./docs/", s.get("/docs").header.Get("Location"))
	page := s.get("/docs/").body
	for _, want := range []string{"<title>&lt;b&gt;Docs</title>", "/v1/items/{id}", "&lt;script&gt;", "Only check.", "Response 201", "<code>Item</code>"} {
		assert.Contains(t, page, want)
	}
	assert.NotContains(t, page, "<script>")
}

func TestTheDocumentsURL(t *testing.T) {
	for fields, want := range map[string]string{
		"trustForwardedHeaders: true":                              "https://shop.test",
		"trustForwardedHeaders: true\nbaseUrl: https://fixed.test": "https://fixed.test",
	} {
		answer := newSite(t, fields+documented).start().get("/docs/openapi.json", "X-Forwarded-Host", "shop.test", "X-Forwarded-Proto", "https")
		assert.Contains(t, answer.body, `"servers":[{"url":"`+want+`"}]`)
	}
}

func TestOldVersionsServeTheReferenceByThemselves(t *testing.T) {
	for version, want := range map[string]int{"0.26.0": http.StatusOK, "0.27.0": http.StatusNotFound} {
		pinned := strings.Replace(application, "builtin:http-server", "oci://ghcr.io/telorun/http-server@"+version, 1)
		s := newSiteOf(t, pinned+"openapi: { info: { title: Shop, version: v1 } }\nmounts: []\n").start()
		assert.Equal(t, want, s.get("/reference/openapi.json").status, version)
	}
}
