package httpserver_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/auth"
	"github.com/telo-operator/telo-operator/internal/modules/codec"
	"github.com/telo-operator/telo-operator/internal/modules/httpclient"
	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/internal/modules/httpserver"
	"github.com/telo-operator/telo-operator/internal/modules/httpsignature"
	"github.com/telo-operator/telo-operator/internal/modules/run"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
	"github.com/telo-operator/telo-operator/kernel/value"
)

const application = `kind: Telo.Application
metadata: { name: Test, version: 1.0.0 }
imports: { Http: builtin:http-server, Run: builtin:run, Client: builtin:http-client, Probe: builtin:probe, Dispatch: builtin:http-dispatch }
targets: [!ref server]
secrets:
  token: { env: TOKEN, type: string, default: hunter2-hunter2 }
---
kind: Run.Value
metadata: { name: echo }
value: !cel inputs
---
kind: Probe.Handler
metadata: { name: probe }
---
kind: Http.Server
metadata: { name: server }
port: 8080
`

const probeLibrary = `kind: Telo.Library
metadata: { name: Probe, version: 1.0.0, description: Go code of a test. }
imports: { Codec: builtin:codec }
exports: { kinds: [Handler, Encoder] }
---
kind: Telo.Definition
metadata: { name: Handler, description: Calls the test. }
capability: Telo.Invocable
schema: { type: object }
---
kind: Telo.Definition
metadata: { name: Encoder, description: Passes bytes through. }
capability: Telo.Invocable
extends: Codec.Encoder
schema: { type: object }
`

// site is an application whose server listens on a free port, whichever it declares.
type site struct {
	*kerneltest.Fixture
	t      testing.TB
	app    *kernel.App
	client *http.Client
	// address is set once it listens.
	address string
	// handle is what the resource `probe` does.
	handle func(context.Context, *value.Map) (any, error)
}

// newSite takes the rest of the server's fields, then other documents and files.
func newSite(t testing.TB, rest string) *site {
	t.Helper()
	return newSiteOf(t, application+strings.TrimPrefix(rest, "\n"))
}

func newSiteOf(t testing.TB, archive string, more ...kernel.Module) *site {
	t.Helper()
	s := &site{t: t, client: &http.Client{
		Transport:     &http.Transport{MaxIdleConnsPerHost: 16},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	probe := kernel.Module{Name: "probe", Versions: "<2.0.0", Manifest: probeLibrary, Controllers: map[string]kernel.Controller{
		"Handler": kernel.Stateless(func(ctx context.Context, _ *kernel.Resource, inputs *value.Map) (any, error) {
			return s.handle(ctx, inputs)
		}),
		"Encoder": kernel.Stateless(func(_ context.Context, _ *kernel.Resource, inputs *value.Map) (any, error) {
			return value.MapOf("output", inputs.At("input")), nil
		}),
	}}
	modules := []kernel.Module{httpserver.Module, auth.Module, httpsignature.Module, httpclient.Module, httpdispatch.Module, codec.Module, run.Module, probe}
	s.Fixture = kerneltest.New(t, archive, append(modules, more...)...)
	s.Host.Network = s
	return s
}

// withRoutes mounts one API at /.
func withRoutes(t testing.TB, serverFields, routes string) *site {
	t.Helper()
	return newSite(t, serverFields+"\nmounts: [{ mount: !ref api }]\n---\nkind: Http.Api\nmetadata: { name: api }\nroutes:"+routes)
}

func (s *site) start() *site {
	s.t.Helper()
	s.app = s.Start()
	s.t.Cleanup(s.client.CloseIdleConnections)
	return s
}

func (s *site) Listen(ctx context.Context, network, _ string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, network, "127.0.0.1:0")
	if err == nil {
		s.address = listener.Addr().String()
	}
	return listener, err
}

func (s *site) Dial(ctx context.Context, network, _ string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, s.address)
}

type reply struct {
	status int
	header http.Header
	body   string
}

// request takes a line such as "GET /path", and headers as names and values.
func (s *site) request(line string, body io.Reader, headers ...string) *http.Request {
	s.t.Helper()
	method, target, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, "http://"+s.address+target, body)
	require.NoError(s.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	return request
}

func (s *site) try(request *http.Request) (reply, error) {
	response, err := s.client.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(body)}, err
}

func (s *site) send(line, body string, headers ...string) reply {
	s.t.Helper()
	answer, err := s.try(s.request(line, strings.NewReader(body), headers...))
	require.NoError(s.t, err)
	return answer
}

func (s *site) get(target string, headers ...string) reply {
	s.t.Helper()
	return s.send("GET "+target, "", headers...)
}

// present is the newest version that the module knows.
const present = "0.44.2"

// pinned makes a site whose import pins a version, or none, and whose server has only the given fields.
func pinned(t testing.TB, version, rest string) *site {
	t.Helper()
	s := newSiteOf(t, strings.TrimSuffix(application, "port: 8080\n")+strings.TrimPrefix(rest, "\n"))
	s.Pin("http-server", version)
	return s
}

// pinnedRoutes is withRoutes for a version.
func pinnedRoutes(t testing.TB, version, serverFields, routes string) *site {
	t.Helper()
	return pinned(t, version, "listen: { port: 8080 }\n"+serverFields+"\nmounts: [{ mount: !ref api }]\n---\nkind: Http.Api\nmetadata: { name: api }\nroutes:"+routes)
}

// problems returns the errors of `check`, each as its code and its message.
func (s *site) problems() string {
	var lines []string
	for _, problem := range s.Compile().Diagnostics.Errors() {
		lines = append(lines, problem.Code+" "+problem.Message)
	}
	return strings.Join(lines, "\n")
}

func (s *site) post(target, json string, headers ...string) reply {
	s.t.Helper()
	return s.send("POST "+target, json, append(headers, contentType, jsonType)...)
}

// String returns the status and the body.
func (r reply) String() string { return strconv.Itoa(r.status) + " " + r.body }
