package httpserver_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// throwing is a handler that throws the code that it is given.
const throwing = `
---
kind: Run.Sequence
metadata: { name: refuse }
steps:
  - name: refuse
    switch: !cel inputs.code
    cases:
      A: [{ name: a, throw: { code: A, message: private, data: { id: 1 } } }]
      B: [{ name: b, throw: { code: B, message: private } }]
      C: [{ name: c, throw: { code: C, message: private } }]
    default: [{ name: none, value: 1 }]
`

func TestTheServersOwnErrorsAreProblems(t *testing.T) {
	const routes = `
  - { request: { method: POST, path: /fail }, handler: !ref probe , returns: [{ status: 204 }] }
  - { request: { method: GET, path: /page }, returns: [{ status: 200, content: { text/html: { body: hello } } }] }
`
	s := pinnedRoutes(t, "0.40.0", "", routes)
	failures := make(chan error, 1)
	s.handle = func(context.Context, *value.Map) (any, error) { return nil, <-failures }
	s.start()
	fail := func(err error) reply {
		failures <- err
		return s.post("/fail", "{}")
	}
	for want, got := range map[string]reply{
		`"title":"Not Found","status":404}`:                                                                     s.get("/none"),
		`"title":"Bad Request","status":400}`:                                                                   s.post("/fail", "{"),
		`"title":"Unsupported Media Type","status":415}`:                                                        s.send("POST /fail", "a", contentType, "a/b"),
		`"title":"Internal Server Error","status":500}`:                                                         fail(errors.New("private")),
		`"title":"Internal Server Error","status":500,"code":"GONE"}`:                                           fail(fault.Throw("GONE", "private").WithData("private")),
		`"title":"Not Acceptable","status":406,"code":"ERR_NOT_ACCEPTABLE","data":{"available":["text/html"]}}`: s.get("/page", "Accept", jsonType),
	} {
		assert.Equal(t, `{"type":"about:blank",`+want, got.body)
		assert.Equal(t, "application/problem+json; charset=utf-8", got.header.Get(contentType))
	}
	assert.Contains(t, pinnedRoutes(t, "0.39.1", "", routes).start().get("/none").body, `{"statusCode":404`)
}

func TestAnInvalidRequestGetsItsIssueAsData(t *testing.T) {
	s := pinnedRoutes(t, present, "", `
  - request:
      method: POST
      path: /
      schema:
        body:
          type: object
          additionalProperties: false
          properties:
            a/b: { type: [string, "null"], minLength: 2, pattern: ^x }
            n: { type: number, exclusiveMaximum: 10, multipleOf: 2 }
            day: { type: string, format: date }
            size: { enum: [s, m] }
            one: { const: 1 }
            list: { type: array, uniqueItems: true, items: { type: object, required: [id] } }
            other: { not: {} }
    returns: [{ status: 204 }]
`).start()
	for body, issue := range map[string]string{
		`[]`:                           `"/body","keyword":"type","params":{"type":"object"}`,
		`{"x":1}`:                      `"/body/x","keyword":"additionalProperties","params":{"additionalProperty":"x"}`,
		`{"a/b":1}`:                    `"/body/a~1b","keyword":"type","params":{"type":["string","null"]}`,
		`{"a/b":"x"}`:                  `"/body/a~1b","keyword":"minLength","params":{"limit":2}`,
		`{"a/b":"yy"}`:                 `"/body/a~1b","keyword":"pattern","params":{"pattern":"^x"}`,
		`{"n":10}`:                     `"/body/n","keyword":"exclusiveMaximum","params":{"comparison":"<","limit":10}`,
		`{"n":3}`:                      `"/body/n","keyword":"multipleOf","params":{"multipleOf":2}`,
		`{"day":"soon"}`:               `"/body/day","keyword":"format","params":{"format":"date"}`,
		`{"size":"l"}`:                 `"/body/size","keyword":"enum","params":{"allowedValues":["s","m"]}`,
		`{"one":2}`:                    `"/body/one","keyword":"const","params":{"allowedValue":1}`,
		`{"list":[{}]}`:                `"/body/list/0/id","keyword":"required","params":{"missingProperty":"id"}`,
		`{"list":[{"id":1},{"id":1}]}`: `"/body/list","keyword":"uniqueItems","params":{"i":1,"j":0}`,
		`{"other":1}`:                  `"/body/other","keyword":"invalid","params":{}`,
	} {
		assert.JSONEq(t, `{"type":"about:blank","title":"Bad Request","status":400,"detail":"The request is not valid.","code":"ERR_INPUT_INVALID",`+
			`"data":{"issues":[{"pointer":`+issue+`}]}}`, s.post("/", body).body)
	}
}

func TestAnEntryWithoutABodyRendersItsProblem(t *testing.T) {
	const routes = `
  - request: { method: GET, path: "/{code}" }
    handler: !ref refuse
    inputs: { code: !cel request.params.code }
    returns: [{ status: 204 }]
    catches:
      - { status: 422, when: !cel "problem.code == 'A'", content: { application/problem+json: {} } }
      - { status: 409, when: !cel "problem.status != 409" }
      - { status: 599, content: { application/json: { body: !cel problem } } }
` + throwing
	s := pinnedRoutes(t, present, "", routes).start()
	assert.Equal(t, `422 {"type":"about:blank","title":"Unprocessable Content","status":422,"code":"A","data":{"id":1}}`, s.get("/A", "Accept", "text/html").String())
	assert.Equal(t, `599 {"type":"about:blank","title":null,"status":599,"detail":null,"code":"B","data":null}`, s.get("/B").String())

	old := pinnedRoutes(t, "", "", routes).start()
	assert.Equal(t, `422 {"error":{"code":"A","message":"private","data":{"id":1}}}`, old.get("/A").String())
	assert.Equal(t, 406, old.get("/A", "Accept", "text/html").status)
}

func TestAnErrorGoesFromItsRouteToItsAPIToItsServer(t *testing.T) {
	s := pinnedRoutes(t, present, `
catches:
  - { status: 403, content: { text/plain: { body: !interpolate "server ${{ error.code }} ${{ request.method }} ${{ request.host }}" } } }
notFoundHandler: { invoke: !ref refuse , inputs: { code: A } }`, `
  - request: { method: POST, path: "/{code}" }
    handler: !ref refuse
    inputs: { code: !cel request.params.code }
    returns: [{ status: 204 }]
    catches: [{ status: 401, when: !cel "error.code == 'A'", content: { text/plain: { body: route } } }]
catches:
  - { status: 402, when: !cel "error.code in ['A', 'B']", content: { text/plain: { body: !interpolate "api ${{ request.path }}" } } }
`+throwing).start()
	assert.Equal(t, "401 route", s.post("/A", "{}").String())
	assert.Equal(t, "402 api /B", s.post("/B", "{}").String())
	assert.Equal(t, "403 server C POST 127.0.0.1", s.post("/C", "{}").String())
	assert.Equal(t, "403 server A GET 127.0.0.1", s.get("/none").String())
	assert.Equal(t, 400, s.post("/A", "{").status, "the server's own refusals are not caught")
}

func TestAGuardComesBeforeTheBodyOfEveryRouteOfItsMount(t *testing.T) {
	s := pinned(t, present, `
listen: { port: 8080 }
cors: { origin: "*" }
openapi: { info: { title: T, version: "1" } }
catches: [{ status: 403, when: !cel "error.code in ['B', 'C']" }]
mounts:
  - { path: /open, mount: !ref api }
  - path: /api
    mount: !ref api
    guard: &guard
      invoke: !ref refuse
      inputs: { code: !cel "request.headers['x-code']" }
      catches: [{ status: 401, when: !cel "error.code == 'A'", content: { text/plain: { body: !cel request.query.say } } }]
  - { path: /docs, mount: { kind: Http.Reference }, guard: *guard }
---
kind: Http.Api
metadata: { name: api }
routes:
  - { request: { method: POST, path: / }, handler: !ref probe , returns: [{ status: 204 }], catches: [{ status: 418 }] }
`+throwing)
	calls := make(chan struct{}, 8)
	s.handle = func(context.Context, *value.Map) (any, error) {
		calls <- struct{}{}
		return nil, nil
	}
	s.start()
	refused := s.post("/api?say=no", "{", "X-Code", "A")
	assert.Equal(t, "401 no", refused.String())
	assert.Equal(t, "*", refused.header.Get("Access-Control-Allow-Origin"))
	assert.Equal(t, 403, s.post("/api", "{}", "X-Code", "B").status)
	assert.Equal(t, 500, s.post("/api", "{}").status, "a guard that fails lets nothing through")
	assert.Equal(t, 403, s.send("HEAD /docs/openapi.json", "", "X-Code", "B").status)
	assert.Equal(t, 204, s.send("OPTIONS /api", "", "Origin", "http://a.test", "Access-Control-Request-Method", "POST").status)
	assert.Equal(t, 404, s.get("/api/none").status)
	assert.Empty(t, calls)

	assert.Equal(t, 400, s.post("/api", "{", "X-Code", "none").status)
	assert.Equal(t, 204, s.post("/api", "{}", "X-Code", "none").status)
	assert.Equal(t, 204, s.post("/open", "{}").status)
	assert.Len(t, calls, 2)
}
