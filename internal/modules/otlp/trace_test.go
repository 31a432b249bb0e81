package otlp_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/telo-operator/telo-operator/kernel"
)

const server = `
kind: Telo.Application
metadata: { name: NAME }
imports: { Http: builtin:http-server, Client: builtin:http-client, Sql: builtin:sql, SQLite: builtin:sqlite, Log: builtin:log, OTLP: builtin:otlp }
secrets:
  key: { env: KEY, type: string, default: "" }
tracing:
  sinks:
    - { kind: OTLP.TraceSink, endpoint: "COLLECTOR/v1/traces", resourceAttributes: { k8s.namespace.name: forged, tier: gold } }
logging:
  sinks: [{ kind: OTLP.Sink, endpoint: "COLLECTOR/v1/logs" }]
targets: [!ref server]
---
kind: Http.Server
metadata: { name: server }
port: 8080
mounts: [{ path: /, mount: !ref api }]
---
kind: Http.Api
metadata: { name: api }
routes:
  - request:
      path: /items/{id}
      method: GET
      schema: { query: { type: object, properties: { count: { type: integer } } } }
    handler: !ref handler
    inputs: { id: !cel request.params.id, note: !cel secrets.key }
    returns: [{ status: 204 }]
    catches: [{ status: 409 }]
---
kind: Telo.Sequence
metadata: { name: handler }
inputType:
  type: object
  properties:
    id: { type: string, x-telo-span-attribute: item.id }
    note: { type: string, x-telo-span-attribute: item.note }
steps:
`

const stock = `
  - name: check
    if: !cel inputs.id == 'gone'
    then: [{ name: refuse, throw: { code: SOLD_OUT, message: a message that stays here } }]
  - { name: count, invoke: !ref count, inputs: { sql: !sql "select 'a literal', ${{ inputs.id }}" } }
  - { name: say, invoke: !ref Log.emit, inputs: { level: warn, message: Counted, attributes: { left: !cel 3, key: !cel secrets.key } } }
---
kind: Sql.Query
metadata: { name: count }
connection: { kind: SQLite.Connection, file: ":memory:" }
`

const shop = `
  - { name: ask, invoke: !ref ask, inputs: { url: !interpolate "http://STOCK/items/${{ inputs.id }}?signature=hidden-in-the-query" } }
---
kind: Client.Request
metadata: { name: ask }
`

const (
	secret        = "zq8wk3vb7xm2"
	clientsTrace  = "0af7651916cd43dd8448eb211c80319c"
	clientsSpan   = "b7ad6b7169203331"
	clientsHeader = "00-" + clientsTrace + "-" + clientsSpan + "-01"
)

func serve(t testing.TB, c *collector, name, steps string, place kernel.Place) (*kernel.App, string) {
	f, port := prepare(t, c, strings.Replace(server, "NAME", name, 1)+steps)
	f.Host.Place, f.Host.Env["KEY"] = place, secret
	return f.Start(), port.address
}

func get(t testing.TB, url, traceparent string) int {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	request.Header = http.Header{"Traceparent": {traceparent}, "Tracestate": {"vendor=1"}, "Authorization": {"Bearer a-clients-token"}}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}

func TestARequestIsOneTraceThroughTwoApplications(t *testing.T) {
	c := newCollector(t)
	back, stockAddress := serve(t, c, "Stock", stock, kernel.Place{Namespace: "store", Application: "stock"})
	front, address := serve(t, c, "Shop", strings.Replace(shop, "STOCK", stockAddress, 1), kernel.Place{})
	assert.Equal(t, http.StatusNoContent, get(t, "http://"+address+"/items/7", clientsHeader))
	require.NoError(t, front.Teardown(t.Context()))
	require.NoError(t, back.Teardown(t.Context()))

	assert.Equal(t, `Shop: GET /items/:id Server ok
  Shop: invoke handler Internal ok
    Shop: invoke ask Internal ok
      Shop: GET Client ok
        stock: GET /items/:id Server ok
          stock: invoke handler Internal ok
            stock: invoke count Internal ok
              stock: SELECT Client ok
            stock: invoke emit Internal ok
`, c.tree(clientsTrace, clientsSpan, ""))
	statement := c.span(t, "SELECT")
	assert.Equal(t, map[string]any{"service.name": "stock", "k8s.namespace.name": "store", "telo.application.name": "stock", "tier": "gold"}, statement.origin)
	assert.Equal(t, "vendor=1", statement.TraceState().AsRaw())
	assert.Equal(t, map[string]any{
		"telo.resource.kind": "Telo.Sequence", "telo.resource.name": "handler", "telo.span.outcome": "ok", "item.id": "7", "item.note": "[REDACTED]",
	}, c.span(t, "invoke handler").Attributes().AsRaw())

	said := c.records[slices.Index(c.messages(), "Counted")]
	assert.Equal(t, clientsTrace, said.TraceID().String())
	assert.Equal(t, c.span(t, "invoke emit").SpanID(), said.SpanID())
	assert.Equal(t, plog.SeverityNumberWarn, said.SeverityNumber())
	assert.Equal(t, int64(3), said.Attributes().AsRaw()["left"])
	assert.Equal(t, clientsTrace, c.records[slices.Index(c.messages(), "Request completed")].TraceID().String())

	for _, private := range []string{secret, "a-clients-token", "hidden-in-the-query", "a literal"} {
		assert.NotContains(t, c.bodies.String(), private)
	}
}

func TestARequestsSpanTellsWhatDecidedItsResponse(t *testing.T) {
	for path, want := range map[string]string{
		"/items/gone":      "Stock: GET /items/:id Server rejected SOLD_OUT\n  Stock: invoke handler Internal rejected SOLD_OUT\n",
		"/items/7?count=x": "Stock: GET /items/:id Server rejected ERR_INPUT_INVALID\n",
		"/nothing/here":    "Stock: GET Server ok\n",
	} {
		c := newCollector(t)
		app, address := serve(t, c, "Stock", stock, kernel.Place{})
		get(t, "http://"+address+path, clientsHeader)
		require.NoError(t, app.Teardown(t.Context()))
		assert.Equal(t, want, c.tree(clientsTrace, clientsSpan, ""))
		assert.NotContains(t, c.bodies.String(), "stays here")
	}
}

func TestAnInvalidTraceparentBeginsANewTrace(t *testing.T) {
	for _, header := range []string{"", "junk", "00-" + strings.Repeat("0", 32) + "-" + clientsSpan + "-01"} {
		c := newCollector(t)
		app, address := serve(t, c, "Stock", stock, kernel.Place{})
		get(t, "http://"+address+"/items/7", header)
		require.NoError(t, app.Teardown(t.Context()))
		request := c.span(t, "GET /items/:id")
		assert.True(t, request.ParentSpanID().IsEmpty())
		assert.Empty(t, request.TraceState().AsRaw())
		assert.NotEqual(t, c.span(t, "run server").TraceID(), request.TraceID(), "a request is no part of the boot")
		assert.Equal(t, c.span(t, "run Stock").SpanID(), c.span(t, "run server").ParentSpanID())
	}
}
