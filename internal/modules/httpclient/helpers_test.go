package httpclient_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/httpclient"
	"github.com/telo-operator/telo-operator/internal/modules/run"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const application = `kind: Telo.Application
metadata: { name: Test, version: 1.0.0 }
imports: { Http: builtin:http-client, Run: builtin:run, Probe: builtin:probe }
secrets:
  key: { env: KEY, type: string, default: hunter2-hunter2 }
---
kind: Probe.Hook
metadata: { name: hook }
request: !ref request
---
kind: Telo.Definition
metadata: { name: Token }
capability: Telo.Invocable
extends: Http.Credential
schema: { type: object }
resources:
  - kind: Run.Value
    metadata: { name: grant }
    value:
      headers: { X-Grant: !cel "inputs.forceRefresh ? 'fresh' : 'stale'" }
      query: { signed: !cel inputs.request.method }
invoke: { kind: Run.Value, name: grant }
---
kind: Http.Client
metadata: { name: client }
baseUrl: %s
%s
---
kind: Http.Request
metadata: { name: request }
client: !ref client
%s
`

const probeLibrary = `kind: Telo.Library
metadata: { name: Probe, version: 1.0.0, description: Go code of a test. }
exports: { kinds: [Hook] }
---
kind: Telo.Definition
metadata: { name: Hook, description: Hands the request to the test. }
capability: Telo.Invocable
schema: { type: object, properties: { request: { x-telo-ref: { kind: Telo.Invocable, use: call } } } }
`

// caller is an application with one client and one request.
type caller struct {
	t       *testing.T
	app     *kernel.App
	request *kernel.Ref
	waits   []time.Duration
}

func newCaller(t *testing.T, baseURL, clientFields, requestFields string, change ...func(*kernel.Host)) *caller {
	t.Helper()
	c, f := prepare(t, "", baseURL, clientFields, requestFields)
	for _, apply := range change {
		apply(&f.Host)
	}
	c.app = f.Start()
	return c
}

// pinnedCaller is newCaller for an import that pins a version.
func pinnedCaller(t *testing.T, version, baseURL, clientFields, requestFields string) *caller {
	t.Helper()
	c, f := prepare(t, version, baseURL, clientFields, requestFields)
	c.app = f.Start()
	return c
}

func prepare(t *testing.T, version, baseURL, clientFields, requestFields string) (*caller, *kerneltest.Fixture) {
	t.Helper()
	c := &caller{t: t}
	hook := kernel.Configured(func(_ context.Context, _ *kernel.Resource, config struct{ Request *kernel.Ref }) (kernel.Instance, error) {
		c.request = config.Request
		return kernel.NoInit{}, nil
	})
	probe := kernel.Module{Name: "probe", Versions: "<2.0.0", Manifest: probeLibrary, Controllers: map[string]kernel.Controller{"Hook": hook}}
	f := kerneltest.New(t, fmt.Sprintf(application, baseURL, clientFields, requestFields), httpclient.Module, run.Module, probe)
	f.Pin("http-client", version)
	f.Host.Clock = c
	return c, f
}

func (*caller) Now() time.Time { return time.Now() }

func (c *caller) Sleep(_ context.Context, wait time.Duration) error {
	c.waits = append(c.waits, wait)
	return nil
}

func (c *caller) try(inputs ...any) (*value.Map, error) {
	result, err := c.request.Invoke(c.t.Context(), value.MapOf(inputs...))
	fields, _ := result.(*value.Map)
	return fields, err
}

func (c *caller) call(inputs ...any) *value.Map {
	c.t.Helper()
	result, err := c.try(inputs...)
	require.NoError(c.t, err)
	return result
}

func serve(t *testing.T, handle http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

// describe answers with the request's line, the given headers and its body.
func describe(headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		parts := []string{r.Method + " " + r.RequestURI}
		for _, name := range headers {
			parts = append(parts, r.Header.Get(name))
		}
		body, _ := io.ReadAll(r.Body)
		_, _ = io.WriteString(w, strings.Join(append(parts, string(body)), "|"))
	}
}
