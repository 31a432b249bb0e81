package httpserver_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/schema"
	"github.com/telo-operator/telo-operator/kernel/value"
)

// dice draws schemas, and values of the sort that one type could be taken for another.
type dice struct{ *rand.Rand }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) value(depth int) any {
	switch kind := d.IntN(4); {
	case kind == 0 && depth > 0:
		return pick(d, []any{}, []any{d.value(depth - 1)}, []any{d.value(depth - 1), d.value(depth - 1)})
	case kind == 1 && depth > 0:
		return value.MapOf(pick(d, "a", "b"), d.value(depth-1), pick(d, "a", "b", "c"), d.value(depth-1))
	}
	return pick[any](d, nil, true, false, 0.0, 1.0, 5.0, 1.5, int64(1<<53+1), "", " ", "0", "5", "1.5", "true", "null", "żż😀")
}

func (d dice) schema(depth int) any {
	types := []any{"null", "boolean", "integer", "number", "string", "array", "object"}
	d.Shuffle(len(types), func(i, j int) { types[i], types[j] = types[j], types[i] })
	if depth == 0 {
		return value.MapOf("type", types[:1+d.IntN(3)])
	}
	inner := func() any { return d.schema(d.IntN(depth)) }
	switch d.IntN(6) {
	case 0:
		return value.MapOf("type", "array", "items", inner())
	case 1:
		return value.MapOf("properties", value.MapOf("a", inner(), "b", inner()), "additionalProperties", d.IntN(2) == 0)
	case 2:
		return value.MapOf("if", inner(), "then", inner(), "else", inner())
	}
	return value.MapOf(pick(d, "anyOf", "anyOf", "oneOf", "allOf"), []any{inner(), inner(), inner()})
}

func toJSON(t *testing.T, v any) string {
	t.Helper()
	text, err := value.AppendJSON(nil, v)
	require.NoError(t, err)
	return string(text)
}

func TestAValueThatFitsReachesTheHandlerUnchanged(t *testing.T) {
	d := dice{rand.New(rand.NewPCG(1, 2))}
	documents := make([]any, 150)
	var routes strings.Builder
	for i := range documents {
		documents[i] = d.schema(3)
		fmt.Fprintf(&routes, "\n  - { request: { method: POST, path: /%d, schema: { body: %s } }, handler: !ref probe, returns: [{ status: 204 }] }",
			i, toJSON(t, documents[i]))
	}
	s := withRoutes(t, "", routes.String()+"\n")
	received := make(chan any, 1)
	s.handle = func(_ context.Context, inputs *value.Map) (any, error) {
		received <- inputs.Map("request").At("body")
		return nil, nil
	}
	s.start()

	var fitting int
	for i, document := range documents {
		prepared, err := schema.New(document, nil)
		require.NoError(t, err)
		validator, err := schema.NewCache(schema.CacheOptions{}).InMemory(prepared)
		require.NoError(t, err)
		for range 30 {
			sent := d.value(2)
			fits := validator.Check(sent) == nil
			if !fits && sent != nil {
				continue
			}
			status, about := s.send(fmt.Sprintf("POST /%d", i), toJSON(t, sent), contentType, jsonType).status, toJSON(t, []any{document, sent})
			if !fits {
				require.Equal(t, http.StatusBadRequest, status, "null is never converted: %s", about)
				continue
			}
			fitting++
			require.Equal(t, http.StatusNoContent, status, about)
			require.Equal(t, toJSON(t, sent), toJSON(t, <-received), about)
		}
	}
	assert.Greater(t, fitting, 1000)
}

func TestTextIsDecodedByItsCharsetOrRefused(t *testing.T) {
	s := withRoutes(t, "", `
  - request: { method: POST, path: "/{name}" }
    handler: !ref echo
    returns:
      - status: 200
        content:
          application/json:
            body: !cel "[result.request.body, result.request.params.name, result.request.query, result.request.headers['x-name']]"
  - request: { method: GET, path: /latin }
    returns: [{ status: 200, content: { "text/plain; charset=iso-8859-1": { body: café } } }]
`).start()
	for _, c := range []struct {
		target, mediaType, body string
		status                  int
		want                    string
	}{
		{"/caf%C3%A9?q=100%+%C3%A9", "text/plain; charset=iso-8859-1", "caf\xe9", 200, `["café","café",{"q":"100% é"},"café"]`},
		{"/a", `application/json;charset="Windows-1250"`, "\"\xbf\"", 200, `["ż",`},
		{"/a", "application/json; charset=utf-16", "\xfe\xff\x00\"\x01\x7c\x00\"", 200, `["ż",`},
		{"/a", jsonType, `"\ud83d\ude00 \ufffd"`, 200, "[\"😀 \ufffd\","},
		{"/a", "text/plain", "caf\xe9", 400, "not valid UTF-8"},
		{"/a", jsonType, "\"caf\xe9\"", 400, "not valid UTF-8"},
		{"/a", jsonType, `"\ud83d"`, 400, "surrogate"},
		{"/a", "text/plain; charset=shift_jis", "\x81", 400, "not valid SHIFT_JIS"},
		{"/a", "text/plain; charset=klingon", "a", 415, "charset"},
		{"/caf%E9", "text/plain", "a", 400, "FST_ERR_BAD_URL"},
		{"/a?q=caf%E9", "text/plain", "a", 400, "FST_ERR_BAD_URL"},
	} {
		answer := s.send("POST "+c.target, c.body, contentType, c.mediaType, "X-Name", "caf\xe9")
		assert.Equal(t, c.status, answer.status, c)
		assert.Contains(t, answer.body, c.want, c)
	}
	assert.Equal(t, "caf\xe9", s.get("/latin").body)
}

func TestARowIsSentUnderItsNaturalSchema(t *testing.T) {
	s := withRoutes(t, "", `
  - request: { method: GET, path: / }
    handler: !ref probe
    returns:
      - status: 200
        content:
          application/json:
            schema:
              type: object
              properties:
                id: { type: integer }
                price: { anyOf: [{ type: "null" }, { type: number }] }
                at: { type: [string, "null"], format: date-time }
                day: { type: string, format: date }
`)
	at := time.Date(2024, 3, 1, 10, 0, 0, 123456000, time.UTC)
	s.handle = func(context.Context, *value.Map) (any, error) {
		return value.MapOf("id", "750727362669608961", "price", "1234567890123456789.01", "at", at, "day", at.Truncate(24*time.Hour)), nil
	}
	// JSONEq would round the numbers.
	assert.Equal(t, `{"id":750727362669608961,"price":1234567890123456789.01,"at":"2024-03-01T10:00:00.123456Z","day":"2024-03-01"}`, s.start().get("/").body)
}

func TestEveryCookieIsSent(t *testing.T) {
	s := withRoutes(t, "", `
  - request: { method: GET, path: / }
    returns:
      - status: 200
        headers: { Set-Cookie: [a=1, b=2], SET-COOKIE: c=3 }
        content: { text/plain: { body: ok, headers: { set-cookie: d=4, Set-Cookie: !cel "['e=5']" } } }
`).start()
	assert.ElementsMatch(t, []string{"a=1", "b=2", "c=3", "d=4", "e=5"}, s.get("/").header["Set-Cookie"])
}

func TestEachRouteGetsTheBodyThatItAsksFor(t *testing.T) {
	for _, parsers := range []string{"", "contentTypeParsers: [{ contentType: application/json, stream: true }]"} {
		s := withRoutes(t, parsers, `
  - request: { method: POST, path: /raw, schema: { body: { x-telo-type: Telo.Stream } } }
    handler: { kind: Run.Value, value: { output: !cel inputs.request.body } }
    returns: [{ status: 200, mode: stream, content: { text/plain: { encoder: { kind: Probe.Encoder } } } }]
  - request: { method: POST, path: /parsed, schema: { body: { type: object, properties: { qty: { type: integer, minimum: 1 } } } } }
    returns: [{ status: 200, content: { application/json: { body: !cel request.body.qty } } }]
`).start()
		for _, mediaType := range []string{jsonType, "application/xml", ""} {
			assert.Equal(t, "{ \"qty\": 2 }\xff", s.send("POST /raw", "{ \"qty\": 2 }\xff", contentType, mediaType).body)
		}
		assert.Equal(t, http.StatusOK, s.send("POST /raw", "").status)
		assert.Equal(t, "2", s.send("POST /parsed", `{"qty":2}`, contentType, jsonType).body)
		assert.Equal(t, http.StatusBadRequest, s.send("POST /parsed", `{"qty":0}`, contentType, jsonType).status)
	}
}

func TestTheDocumentKeepsWhatItsAuthorWrote(t *testing.T) {
	s := newSite(t, `
openapi:
  info: { title: a, version: b }
  security: [{ token: [] }]
  servers: [{ url: "https://api.test" }]
  tags: [{ name: orders }]
  paths: { /open: { get: { security: [] } } }
  components: { securitySchemes: { token: { type: http, scheme: bearer } }, schemas: { Id: { type: string } } }
mounts:
  - { path: /docs, mount: { kind: Http.Reference } }
  - mount: { kind: Http.Api, routes: [{ request: { method: GET, path: /open }, returns: [{ status: 204 }] }] }
`).start()
	assert.JSONEq(t, `{"openapi":"3.0.0","info":{"title":"a","version":"b"},"security":[{"token":[]}],
		"servers":[{"url":"https://api.test"}],"tags":[{"name":"orders"}],
		"paths":{"/open":{"get":{"security":[],"responses":{"204":{"description":"No Content"}}}}},
		"components":{"securitySchemes":{"token":{"type":"http","scheme":"bearer"}},"schemas":{"Id":{"type":"string"}}}}`, s.get("/docs/openapi.json").body)
	assert.Equal(t, http.StatusOK, s.get("/docs/").status)
}

func TestStaticKnowsTheFilesOfTheWeb(t *testing.T) {
	s := newSite(t, "mounts: [{ mount: { kind: Http.Static, root: web } }]\n-- web/a.WOFF2 --\n-- web/a.webmanifest --\n-- web/a.js.map --\n-- web/a.cjs --\n").start()
	for name, want := range map[string]string{
		"/a.WOFF2": "font/woff2", "/a.webmanifest": "application/manifest+json", "/a.js.map": jsonType, "/a.cjs": "text/javascript; charset=utf-8",
	} {
		assert.Equal(t, want, s.get(name).header.Get(contentType), name)
	}
}
