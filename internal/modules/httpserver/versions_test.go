package httpserver_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const echoesBody = `
  - request:
      method: POST
      path: /
      schema:
        query: { type: object, additionalProperties: false, properties: { page: { type: number } } }
        body:
          type: object
          additionalProperties: false
          properties: { count: { type: number, default: 1 }, tags: { type: array, items: { type: string, maxLength: 2 } } }
    returns: [{ status: 200, content: { application/json: { body: !cel "[dyn(request.query), dyn(request.body)]" } } }]
`

func TestAPinDecidesWhatIsMendedInARequest(t *testing.T) {
	const mended, refused = `^200 \[\{"page":2\},\{"count":1\}\]$`, `^400 `
	for version, want := range map[string][3]string{
		"":       {mended, mended, mended},
		"0.31.1": {mended, mended, mended},
		"0.32.0": {refused + `.*"path":"other"`, refused + `.*"location":"query"`, mended},
		"0.36.0": {refused, refused, refused + `.*"path":"count"`},
	} {
		s := pinnedRoutes(t, version, "", echoesBody).start()
		assert.Regexp(t, mended, s.post("/?page=2", `{}`).String(), version)
		assert.Regexp(t, want[0], s.post("/?page=2", `{"other":1}`).String(), version)
		assert.Regexp(t, want[1], s.post("/?page=2&other=1", `{}`).String(), version)
		assert.Regexp(t, want[2], s.post("/?page=2", `{"count":"1"}`).String(), version)
	}
	assert.Contains(t, pinnedRoutes(t, "0.35.0", "", echoesBody).start().post("/", `{"tags":["long"]}`).body, `"path":"tags.0"`)
	assert.Contains(t, pinnedRoutes(t, "0.36.0", "", echoesBody).start().post("/", `{"tags":["long"]}`).body, `"path":"tags[0]"`)
}

func TestAPinDecidesWhatAHandlerWithoutInputsGets(t *testing.T) {
	const (
		fallback = "notFoundHandler: { invoke: !ref probe , inputs: { a: 1 } }"
		route    = `
  - { request: { method: GET, path: / }, handler: !ref probe , returns: [{ status: 204 }] }`
	)
	old := []string{"method", "path", "params", "query", "headers", "ip"}
	for version, want := range map[string][]string{
		"":       old,
		"0.37.0": old,
		"0.38.0": append(old[:6:6], "host"),
		"0.42.0": append(old[:6:6], "host", "cookies", "tls", "clientCertificate"),
		"0.43.0": nil,
	} {
		s, got := pinnedRoutes(t, version, fallback, route), make(chan *value.Map, 1)
		s.handle = func(_ context.Context, inputs *value.Map) (any, error) {
			got <- inputs
			return nil, nil
		}
		require.Equal(t, 204, s.start().get("/").status)
		assert.Equal(t, want, (<-got).Map("request").Keys(), version)
		s.get("/other")
		assert.Equal(t, want != nil, (<-got).Has("inputs"), version)
	}

	const needsRequest = `
  - request: { method: GET, path: / }
    handler: { kind: Run.Value, value: 1, inputType: { type: object, required: [request] } }
    returns: [{ status: 204 }]`
	assert.Empty(t, pinnedRoutes(t, "0.42.0", "", needsRequest).problems())
	assert.Regexp(t, "^CONTRACT_INPUTS_MISMATCH .*gets only its `inputs`", pinnedRoutes(t, "0.43.0", "", needsRequest).problems())
}

func TestAPinDecidesWhichEntriesAreMistakes(t *testing.T) {
	for _, c := range []struct{ entry, since, before, message string }{
		{"{ status: 400, heders: {} }", "0.30.0", "0.29.1", "did you mean 'headers'"},
		{"{ status: 400, content: { text/plain: {} } }", "0.40.0", "0.39.1", "missing required property 'body'"},
		{"{ status: 400, headers: { set-cookie: a=b } }", "0.42.0", "0.41.2", "'Set-Cookie', which is forbidden"},
	} {
		fields := "listen: { port: 8080 }\nmounts: []\nnotFoundHandler: { invoke: !ref echo , catches: [" + c.entry + "] }"
		assert.Empty(t, pinned(t, "", fields).problems())
		assert.Empty(t, pinned(t, c.before, fields).problems())
		assert.Regexp(t, "^DEPENDENT_SCHEMA_MISMATCH .*"+c.message, pinned(t, c.since, fields).problems())
	}
}

const uploads = `
  - request: { method: POST, path: /buffered }
    returns: &ok [{ status: 200, content: { text/plain: { body: ok } } }]
  - request: { method: QUERY, path: /buffered }
    maxBodyBytes: 2000000
    returns: *ok
  - request: { method: POST, path: /streamed, schema: { body: { x-telo-type: Telo.Stream } } }
    handler: !ref probe
    inputs: { body: !cel request.body }
    returns: *ok
    catches: [{ status: 418 }]
`

// upload sends so many bytes. They have a Content-Length if they are measured.
func (s *site) upload(line string, bytes int, measured bool) reply {
	s.t.Helper()
	var body io.Reader = strings.NewReader(strings.Repeat("x", bytes))
	if !measured {
		body = io.MultiReader(body)
	}
	answer, err := s.try(s.request(line, body, contentType, "text/plain"))
	require.NoError(s.t, err)
	return answer
}

// swallowing starts a site whose handler reads its body, and makes of any failure what it is told to.
func swallowing(t *testing.T, version, fields string, failure error) *site {
	s := pinnedRoutes(t, version, fields, uploads)
	s.handle = func(ctx context.Context, inputs *value.Map) (any, error) {
		if _, err := io.Copy(io.Discard, inputs.At("body").(*value.Stream).Reader(ctx)); err != nil {
			return nil, failure
		}
		return nil, nil
	}
	return s.start()
}

func TestBodiesAreBounded(t *testing.T) {
	const problem = `413 {"type":"about:blank","title":"Content Too Large","status":413,"detail":"The request body is larger than the 10 bytes this server accepts.",` +
		`"code":"ERR_REQUEST_BODY_TOO_LARGE","data":{"maxBodyBytes":10`
	for _, failure := range []error{nil, fault.Throw("CAUGHT", "the handler has a code of its own")} {
		s := swallowing(t, present, "maxBodyBytes: 10", failure)
		for _, line := range []string{"POST /buffered", "POST /streamed"} {
			assert.Equal(t, "200 ok", s.upload(line, 10, true).String())
			assert.Equal(t, "200 ok", s.upload(line, 10, false).String())
			assert.Equal(t, problem+`,"contentLength":11}}`, s.upload(line, 11, true).String())
			assert.Equal(t, problem+`}}`, s.upload(line, 11, false).String())
		}
		assert.Equal(t, "200 ok", s.upload("QUERY /buffered", 1_500_000, true).String())
	}
}

func TestAPinDecidesWhetherStreamsAreBoundedByDefault(t *testing.T) {
	const past = 1<<20 + 1
	for _, version := range []string{"", "0.36.0"} {
		assert.Equal(t, 200, swallowing(t, version, "", nil).upload("POST /streamed", past, false).status)
	}
	assert.Contains(t, swallowing(t, "", "maxBodyBytes: 10", nil).upload("POST /streamed", 11, false).String(), `413 {"statusCode":413,"code":"FST_ERR_CTP_BODY_TOO_LARGE"`)
	assert.Regexp(t, `^413 \{"error":\{"code":"ERR_REQUEST_BODY_TOO_LARGE","message":".*","data":\{"maxBodyBytes":1048576\}\}\}$`,
		swallowing(t, "0.37.0", "", nil).upload("POST /streamed", past, false).String())
}

func TestAPinDecidesTheTypesOfRequestsAndTheFormsOfJSON(t *testing.T) {
	const routes = `
  - request: { method: POST, path: /, schema: { body: { type: object, properties: { n: { type: integer } } } } }
    handler: !ref probe
    inputs: { n: !cel request.body.n }
    returns: [{ status: 200, content: { application/json: {} } }]
`
	for _, c := range []struct{ version, requires, want string }{
		{"", "", `["float64","+/8=",null]`},
		{"0.31.0", ">=0.133.0", `["float64","+/8=",null]`},
		{"0.31.1", "", `["float64","-_8","NaN"]`},
		{"0.33.0", "", `["int64","-_8","NaN"]`},
		{"", ">=0.133.0", `["int64","-_8","NaN"]`},
	} {
		s := pinnedRoutes(t, c.version, "", routes)
		if c.requires != "" {
			s.Rewrite("targets:", "requires: { telo: '"+c.requires+"' }\ntargets:")
		}
		s.handle = func(_ context.Context, inputs *value.Map) (any, error) {
			return []any{fmt.Sprintf("%T", inputs.At("n")), []byte{0xfb, 0xff}, math.NaN()}, nil
		}
		assert.Equal(t, c.want, s.start().post("/", `{"n":1}`).body, c)
	}
}

func TestValueTypesAreSentAsText(t *testing.T) {
	s := pinnedRoutes(t, present, "openapi: { info: { title: T, version: '1' } }", `
  - request:
      method: POST
      path: /
      schema:
        query: { type: object, properties: { wait: { x-telo-type: Telo.Duration } } }
        body: { type: object, properties: { at: { x-telo-type: Telo.Timestamp }, n: { type: integer } } }
    returns:
      - { status: 200, content: { application/json: { body: { then: !cel request.body.at + request.query.wait, wait: !cel request.query.wait, n: !cel request.body.n * 2 } } } }
`)
	s.Rewrite("mounts: [", "mounts: [{ path: /docs, mount: { kind: Http.Reference } }, ")
	assert.Equal(t, `{"then":"2030-01-01T01:30:00Z","wait":"5400s","n":4}`, s.start().post("/?wait=90m", `{"at":"2030-01-01T00:00:00Z","n":2}`).body)
	assert.Contains(t, s.post("/?wait=90m", `{"at":"soon"}`).body, `{"pointer":"/body/at","keyword":"format","params":{"format":"Telo.Timestamp"}}`)
	assert.Contains(t, s.get("/docs/openapi.json").body, `"at":{"type":"string","format":"date-time"}`)
}

func TestAPinDecidesWhetherTheRootOfStaticFilesMayBeRelative(t *testing.T) {
	static := func(version, root string) *site {
		return pinned(t, version, "listen: { port: 8080 }\nmounts: [{ mount: { kind: Http.Static, root: "+root+" } }]\n-- public/a.txt --\nshipped")
	}
	assert.Equal(t, "200 shipped\n", static("0.32.0", "./public").start().get("/a.txt").String())
	assert.Equal(t, "200 shipped\n", static("0.33.0", "!module-path ./public ").start().get("/a.txt").String())
	assert.ErrorContains(t, static("0.33.0", "./public").Refusal(), "HOST_PATH_RELATIVE")
}
