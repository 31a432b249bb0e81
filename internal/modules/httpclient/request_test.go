package httpclient_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/value"
)

func TestInputsLieOverTheRequestAndTheClient(t *testing.T) {
	c := newCaller(t, serve(t, describe("X-A", "X-B"))+"/v1", "headers: { X-A: client, X-B: client }", "inputs: { url: /preset, method: put }")
	assert.Equal(t, "PUT /v1/preset|client|client|", c.call().At("body"))
	assert.Equal(t, "GET /v1/a%20b?q=x%20y&z=a+b%26c&a=%C5%BC|client|call|",
		c.call("url", "/a b?q=x y", "method", "GET", "query", value.MapOf("z", "a b&c", "a", "ż"), "headers", value.MapOf("x-b", "call\n")).At("body"))
}

func TestUsersTextStaysInItsPlace(t *testing.T) {
	c := newCaller(t, serve(t, describe()), "", "")
	assert.Equal(t, "GET /@127.0.0.1:1/|", c.call("url", "@127.0.0.1:1/").At("body"))
	_, err := c.try("url", "/", "headers", value.MapOf("x-a", "b\r\nx-c: d"))
	assert.ErrorContains(t, err, `the header "x-a" is invalid`)
}

func TestABaseAndAPathShareOneSlash(t *testing.T) {
	c := newCaller(t, serve(t, describe())+"/v1/", "", "")
	assert.Contains(t, c.call("url", "/orders").Text("body"), "GET /v1/orders")
}

func TestAPresetThatVariesIsEvaluatedOnEachCall(t *testing.T) {
	c := newCaller(t, serve(t, describe()), "", `---
kind: Run.Sequence
metadata: { name: twice }
with: [{ kind: Http.Request, metadata: { name: fresh }, client: !ref client , inputs: { url: !cel "'/' + uuidv4()" } }]
steps: [{ name: first, invoke: !ref fresh }, { name: second, invoke: !ref fresh }]
outputs: { same: !cel steps.first.result.body == steps.second.result.body }
---
kind: Probe.Hook
metadata: { name: lastHook }
request: { kind: Run.Projection, collection: [1], steps: [{ name: both, invoke: !ref twice }], outputs: { same: !cel steps.both.result.same } }`)
	result, err := c.request.Invoke(t.Context(), nil)
	require.NoError(t, err)
	assert.True(t, value.Equal([]any{value.MapOf("same", false)}, result), "both calls sent one URL")
}

func TestRequestBodies(t *testing.T) {
	c := newCaller(t, serve(t, describe("Content-Type")), "", "inputs: { url: /, method: POST }")
	const form = "application/x-www-form-urlencoded"
	for want, inputs := range map[string][]any{
		`application/json|{"b":1,"a":"<"}`: {"body", value.MapOf("b", 1.0, "a", "<")},
		form + "|b=1&a=x+y":                {"body", value.MapOf("b", 1.0, "a", "x y"), "headers", value.MapOf("Content-Type", form)},
		"text/plain;charset=UTF-8|text":    {"body", "text"},
		"application/octet-stream|decoded": {"body", "ZGVjb2RlZA==", "bodyEncoding", "base64"},
		"application/octet-stream|bytes":   {"body", []byte("bytes")},
		"application/octet-stream|streams": {"body", value.StreamOf([]byte("stre"), []byte("ams"))},
	} {
		assert.Equal(t, "POST /|"+want, c.call(inputs...).At("body"))
	}
	_, err := c.try("body", value.NewStream(func(context.Context) (any, error) { return nil, fault.Throw("BROKE", "no more") }, nil))
	assert.Equal(t, "BROKE", fault.CodeOf(err))
	_, err = c.try("body", value.NewStream(func(context.Context) (any, error) { panic("no more") }, nil))
	assert.ErrorContains(t, err, "panicked")
}

func TestResponseBodies(t *testing.T) {
	c := newCaller(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Content-Type"], w.Header()["X-Many"] = []string{"application/json"}, []string{"a", "b"}
		_, _ = io.WriteString(w, r.URL.Query().Get("say"))
	}), "", "")
	parsed := c.call("url", "/?say=[1]")
	assert.Equal(t, []any{int64(200), "a, b", []any{1.0}}, []any{parsed.At("status"), parsed.Map("headers").At("x-many"), parsed.At("body")})
	assert.Nil(t, c.call("url", "/").At("body"))
	assert.Equal(t, "[1]", c.call("url", "/?say=[1]", "responseType", "text").At("body"))
	assert.Equal(t, []byte{0xff}, c.call("url", "/?say=%ff", "responseType", "bytes").At("body"))
	_, err := c.try("url", "/?say=[")
	assert.ErrorContains(t, err, "is not the JSON that it claims to be")
}

func TestABufferedBodyIsBounded(t *testing.T) {
	c := newCaller(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(make([]byte, value.MaxBytes+1))
	}), "timeout: 120000", "retries: 1")
	_, err := c.try("url", "/")
	assert.Equal(t, fault.LimitExceeded, fault.CodeOf(err))
	assert.Empty(t, c.waits)
}

func TestAStreamOutlivesTheTimeoutButNotItsApplication(t *testing.T) {
	const timeout = 300 * time.Millisecond
	hungUp := make(chan struct{})
	c := newCaller(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		time.Sleep(timeout + 100*time.Millisecond)
		_, _ = io.WriteString(w, "late")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
		close(hungUp)
	}), "", fmt.Sprintf("mode: stream\ntimeout: %d", timeout.Milliseconds()))
	body, _ := c.call("url", "/").At("body").(*value.Stream)
	chunk, err := body.Next(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []byte("late"), chunk)
	require.NoError(t, c.app.Teardown(t.Context()))
	<-hungUp
}

type failingNetwork struct {
	kernel.Network
	err error
}

func (n failingNetwork) Dial(context.Context, string, string) (net.Conn, error) { return nil, n.err }

func TestNetworkFailuresHaveCodesAndHideTheQuery(t *testing.T) {
	untrusted := httptest.NewTLSServer(describe())
	defer untrusted.Close()
	hanging := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	failing := func(err error) *caller {
		return newCaller(t, "http://api.test", "", "", func(host *kernel.Host) { host.Network = failingNetwork{err: err} })
	}
	for code, c := range map[string]*caller{
		"TIMEOUT":               newCaller(t, hanging, "timeout: 20", ""),
		"SSL_ERROR":             newCaller(t, untrusted.URL, "", ""),
		"DNS_RESOLUTION_FAILED": failing(&net.DNSError{Err: "no such host"}),
		"CONNECTION_REFUSED":    failing(io.ErrClosedPipe),
		"ERR_OF_THE_HOST":       failing(fault.New("ERR_OF_THE_HOST", "not allowed")),
	} {
		_, err := c.try("url", "/?key=private")
		require.Equal(t, code, fault.CodeOf(err), err)
		assert.NotContains(t, err.Error(), "private")
	}
}
