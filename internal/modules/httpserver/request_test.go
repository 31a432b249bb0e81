package httpserver_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	contentType = "Content-Type"
	jsonType    = "application/json"
)

func TestPartsAreConvertedAndChecked(t *testing.T) {
	s := withRoutes(t, "", `
  - request:
      method: PUT
      path: /items/{id}
      schema:
        params: { type: object, properties: { id: { type: integer } } }
        query: { type: object, properties: { limit: { type: integer, default: 20 }, tag: { type: array } } }
        headers: { type: object, required: [X-Count], properties: { X-Count: { type: integer } } }
        body:
          type: object
          additionalProperties: false
          properties: { size: { type: object, required: [width], properties: { width: { type: number } } } }
    handler: !ref echo
    returns:
      - status: 200
        content:
          application/json:
            body: !cel "[result.request.params, result.request.query, result.request.headers['x-count'], result.request.body]"
`).start()
	put := func(target, body string) reply {
		return s.send("PUT "+target, body, contentType, jsonType, "X-Count", "3")
	}

	assert.Equal(t, `[{"id":7},{"z":["1","2"],"tag":["a b"],"bad":"%zz","limit":20},3,{"size":{"width":1.5}}]`,
		put("/items/007?z=1&tag=a+b&z=2&bad=%zz", "\ufeff"+`{"size":{"width":"1.5"},"extra":1}`).body)
	refused := put("/items/7", `{"size":{}}`)
	assert.Equal(t, http.StatusBadRequest, refused.status)
	assert.JSONEq(t, `{"error":"ValidationError","message":"Request validation failed","status":400,
		"details":[{"location":"body","path":"size.width","message":"is a required property"}]}`, refused.body)
	assert.Contains(t, put("/items/x", `{}`).body, `"location":"params","path":"id"`)
	assert.Contains(t, put("/items/7?limit=1.5", `{}`).body, `"location":"query","path":"limit"`)
	assert.Contains(t, s.send("PUT /items/7", `{}`, contentType, jsonType).body, `"location":"headers","path":"x-count"`)
}

func TestBodiesAreParsedByTheirMediaType(t *testing.T) {
	s := withRoutes(t, `
contentTypeParsers:
  - contentType: text/csv
  - { contentType: application/x-list, parser: { kind: Run.Value, value: !cel "inputs.body.split(',')" } }`, `
  - request: { method: POST, path: / }
    handler: !ref echo
    returns: [{ status: 200, content: { application/json: { body: !cel "has(result.request.body) ? [result.request.body] : []" } } }]
`).start()
	for _, c := range []struct {
		mediaType, body string
		status          int
		want            string
	}{
		{"Application/JSON; charset=utf-8", `{"b":1,"a":"<"}`, 200, `[{"b":1,"a":"<"}]`},
		{jsonType, "null", 200, `[null]`},
		{"text/plain", "hi", 200, `["hi"]`},
		{"text/csv", "a,b", 200, `["a,b"]`},
		{"application/x-list", "a,b", 200, `[["a","b"]]`},
		{"", "", 200, `[]`},
		{jsonType, "{} x", 400, "FST_ERR_CTP_INVALID_JSON_BODY"},
		{jsonType, "", 400, "FST_ERR_CTP_EMPTY_JSON_BODY"},
		{"application/xml", "<a/>", 415, "FST_ERR_CTP_INVALID_MEDIA_TYPE"},
		{"text/plain", strings.Repeat("x", 1<<20), 200, "xxx"},
		{"text/plain", strings.Repeat("x", 1<<20+1), 413, "FST_ERR_CTP_BODY_TOO_LARGE"},
	} {
		answer := s.send("POST /", c.body, contentType, c.mediaType)
		assert.Equal(t, c.status, answer.status, c.mediaType)
		assert.Contains(t, answer.body, c.want, c.mediaType)
	}
	unmeasured := io.MultiReader(strings.NewReader(strings.Repeat("x", 1<<20+1)))
	answer, err := s.try(s.request("POST /", unmeasured, contentType, "text/plain"))
	require.NoError(t, err)
	assert.Equal(t, http.StatusRequestEntityTooLarge, answer.status)
}

func TestOnlyTrustedProxiesNameTheClient(t *testing.T) {
	for fields, want := range map[string]string{
		"":                            "127.0.0.1",
		"trustProxy: 1":               "192.0.2.3",
		"trustProxy: 2":               "192.0.2.2",
		"trustProxy: true":            "192.0.2.1",
		"trustForwardedHeaders: true": "192.0.2.1",
		"trustForwardedHeaders: true\ntrustProxy: false": "127.0.0.1",
	} {
		s := withRoutes(t, fields, `
  - request: { method: GET, path: / }
    returns: [{ status: 200, content: { text/plain: { body: !cel request.ip } } }]
`).start()
		assert.Equal(t, want, s.get("/", "X-Forwarded-For", "192.0.2.1, 192.0.2.2", "X-Forwarded-For", "192.0.2.3").body, fields)
	}
}

func TestTheNotFoundHandlerAnswersWhatNoRouteTakes(t *testing.T) {
	const route = "\n  - { request: { method: GET, path: /known }, returns: [{ status: 204 }] }\n"
	plain := withRoutes(t, "", route).start()
	assert.Equal(t, http.StatusNoContent, plain.get("/known").status)
	assert.Equal(t, http.StatusNotFound, plain.get("/known/").status)
	assert.JSONEq(t, `{"statusCode":404,"error":"Not Found","message":"Route POST:/known not found"}`, plain.send("POST /known", "").body)

	described := withRoutes(t, `
notFoundHandler:
  invoke: { kind: Run.Value, value: { status: 410, headers: { x-gone: "yes" }, body: !cel inputs.request.path } }`, route).start().get("/old?a=1")
	assert.Equal(t, []any{410, "yes", "/old?a=1"}, []any{described.status, described.header.Get("X-Gone"), described.body})

	rendered := withRoutes(t, `
notFoundHandler:
  invoke: !ref echo
  inputs: { to: !cel request.path }
  returns: [{ status: 404, content: { application/json: { body: { missing: !cel result.to } } } }]`, route).start().get("/old")
	assert.JSONEq(t, `{"missing":"/old"}`, rendered.body)
}

func TestCORS(t *testing.T) {
	const (
		route       = "\n  - { request: { method: GET, path: / }, returns: [{ status: 204 }] }\n"
		allowOrigin = "Access-Control-Allow-Origin"
	)
	for origin, want := range map[string]string{
		`"*"`: "*", "true": "https://a.test", "false": "", "https://b.test": "https://b.test",
		"[https://a.test]": "https://a.test", "[https://b.test]": "", `[https://b.test, "*"]`: "*",
	} {
		s := withRoutes(t, "cors: { origin: "+origin+" }", route).start()
		assert.Equal(t, want, s.get("/missing", "Origin", "https://a.test").header.Get(allowOrigin), origin)
	}

	s := withRoutes(t, "cors: { origin: true, methods: [GET, PUT], credentials: true, maxAge: 60, cacheControl: 5, exposedHeaders: x-a }", route).start()
	preflight := s.send("OPTIONS /", "", "Origin", "https://a.test", "Access-Control-Request-Method", "PUT", "Access-Control-Request-Headers", "x-b")
	preflight.header.Del("Date")
	assert.Equal(t, reply{status: http.StatusNoContent, header: http.Header{
		allowOrigin: {"https://a.test"}, "Vary": {"Origin, Access-Control-Request-Headers"}, "Cache-Control": {"max-age=5"},
		"Access-Control-Allow-Methods": {"GET, PUT"}, "Access-Control-Allow-Headers": {"x-b"}, "Access-Control-Max-Age": {"60"},
		"Access-Control-Allow-Credentials": {"true"}, "Access-Control-Expose-Headers": {"x-a"},
	}}, preflight)
	assert.Equal(t, http.StatusBadRequest, s.send("OPTIONS /", "").status)
}
