package httpserver_test

import (
	"context"
	"errors"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestTheAcceptHeaderChoosesTheRepresentation(t *testing.T) {
	s := withRoutes(t, "", `
  - request: { method: GET, path: / }
    returns:
      - status: 200
        headers: { x-form: general }
        content:
          text/csv: { body: "a,b" }
          application/json: { body: [a, b], headers: { X-Form: json } }
`).start()
	for accept, want := range map[string]string{
		"": "a,b", "*/*": "a,b", "application/*": `["a","b"]`, "text/csv;q=0.4, Application/JSON; q=0.5": `["a","b"]`,
		"text/csv;q=0, */*": `["a","b"]`, "application/json, text/csv": "a,b",
	} {
		assert.Equal(t, want, s.get("/", "Accept", accept).body, accept)
	}
	header := s.get("/", "Accept", jsonType).header
	assert.Equal(t, []string{"json"}, header["X-Form"])
	assert.Equal(t, "application/json; charset=utf-8", header.Get(contentType))
	assert.Equal(t, "Accept", header.Get("Vary"))
	assert.Equal(t, http.StatusNotAcceptable, s.get("/", "Accept", "image/png").status)
	assert.Equal(t, "3", s.send("HEAD /", "").header.Get("Content-Length"))
}

func TestAResponseSchemaChecksAndFilters(t *testing.T) {
	s := withRoutes(t, "", `
  - request: { method: POST, path: / }
    handler: { kind: Run.Value, value: !cel inputs.request.body }
    returns:
      - when: !cel has(result.other)
        status: 200
        content: { application/json: {} }
      - status: 200
        content:
          application/json:
            schema: { type: object, additionalProperties: false, properties: { id: { type: integer }, role: { type: string, default: guest } } }
`).start()
	post := func(body string) reply { return s.send("POST /", body, contentType, jsonType) }
	assert.JSONEq(t, `{"id":1,"role":"guest"}`, post(`{"password":"x","id":1}`).body)
	assert.JSONEq(t, `{"id":1,"role":"guest"}`, post(`{"other":true,"id":1}`).body)
	assert.Equal(t, http.StatusInternalServerError, post(`{"id":"one"}`).status)
}

func TestTextInAHeaderStaysOnItsLine(t *testing.T) {
	answer := withRoutes(t, "", `
  - request: { method: GET, path: /, schema: { query: { type: object, properties: { to: { type: string } } } } }
    returns: [{ status: 302, headers: { location: !cel request.query.to } }]
`).start().get("/?to=/a%0D%0ASet-Cookie:%20b=c%00")
	assert.Equal(t, "/a  Set-Cookie: b=c", answer.header.Get("Location"))
	assert.Empty(t, answer.header.Get("Set-Cookie"))
}

func TestOnlyCaughtErrorsReachTheClient(t *testing.T) {
	s := withRoutes(t, "", `
  - request: { method: GET, path: "/{case}" }
    handler: !ref probe
    returns: [{ status: 204 }]
    catches:
      - { when: !cel "error.message.startsWith('locked')", status: 423, content: { application/json: {} } }
`)
	s.handle = func(_ context.Context, inputs *value.Map) (any, error) {
		switch inputs.Map("request").Map("params").Text("case") {
		case "caught":
			return nil, fault.Throw("LOCKED", "locked by hunter2-hunter2").WithData(value.MapOf("minutes", 5.0))
		case "uncaught":
			return nil, fault.Throw("OTHER", "db.internal is down")
		case "plain":
			return nil, errors.New("locked tables at db.internal")
		}
		panic("db.internal")
	}
	s.start()

	caught := s.get("/caught")
	assert.Equal(t, http.StatusLocked, caught.status)
	assert.Regexp(t, `^{"error":{"code":"LOCKED","message":"locked by .*","data":{"minutes":5}}}$`, caught.body)
	assert.NotContains(t, caught.body, "hunter2")
	for _, path := range []string{"/uncaught", "/plain", "/panic"} {
		failed := s.get(path)
		assert.Equal(t, http.StatusInternalServerError, failed.status, path)
		assert.NotContains(t, failed.body, "db.internal", path)
	}
	assert.Contains(t, s.get("/uncaught").body, `"code":"OTHER"`)
	assert.Contains(t, s.Stderr.String(), "locked tables at db.internal")
}

func TestMistakesInRoutesFailTheBoot(t *testing.T) {
	const route = "\n  - request: { method: GET, path: / }\n    returns: "
	for routes, want := range map[string]string{
		route + "[{ status: 200, headers: { content-type: text/plain } }]":                                                                             "GET /: returns[0]: headers declares 'Content-Type'",
		route + "[{ status: 204 }]" + route + "[{ status: 204 }]":                                                                                      "cannot mount 'api': GET /: this route is already declared",
		route + `[{ status: 200, mode: stream, when: !cel "has(result.a)", content: { a/b: { encoder: { kind: Probe.Encoder } } } }, { status: 204 }]`: "but not `result`",
	} {
		assert.ErrorContains(t, withRoutes(t, "", routes+"\n").Refusal(), want)
	}
}

func TestTheAccessLogNamesRoutesAndHonoursAMountsLevel(t *testing.T) {
	s := newSite(t, `
mounts:
  - { path: /loud, mount: !ref api }
  - { path: /quiet/, mount: !ref api, logging: { level: warn } }
  - { path: /absent, mount: !ref api, when: false }
---
kind: Http.Api
metadata: { name: api }
routes:
  - { request: { method: GET, path: "/items/{id}" }, returns: [{ status: 204 }] }
  - { request: { method: GET, path: /down }, returns: [{ status: 503 }] }
`).start()
	for _, path := range []string{"/loud/items/private", "/quiet/items/private", "/quiet/down"} {
		s.get(path)
	}
	assert.Equal(t, http.StatusNotFound, s.get("/absent/items/private").status)

	// A request is logged after its response, and before its server has stopped.
	s.client.CloseIdleConnections()
	require.NoError(t, <-s.stop())
	log := s.Stderr.String()
	assert.Regexp(t, `"INFO".*"http.server.request".*"http.response.status_code":204,"http.route":"/loud/items/:id"`, log)
	assert.Regexp(t, `"ERROR".*"http.route":"/quiet/down"`, log)
	assert.NotContains(t, log, "/quiet/items")
	assert.NotContains(t, log, "private")
}
