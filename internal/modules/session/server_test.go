package session_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
)

// aroundTheNotes is what the manifest in notes.md leaves out.
const aroundTheNotes = `
kind: Telo.Application
metadata: { name: Shop }
imports:
  Http: builtin:http-server@0.44.2
  HttpDispatch: builtin:http-dispatch
  Session: builtin:session@0.2.4
  AuthBasic: builtin:auth-basic
  Crypto: builtin:crypto
  Memory: builtin:kv-store-memory
  Spy: builtin:spy
ports: { http: { env: PORT, default: 8080 } }
logging: { level: trace }
targets: [!ref server]
---
kind: AuthBasic.Passwords
metadata: { name: passwords }
hasher: { kind: Crypto.PasswordHash }
find: { kind: Telo.Value, value: { user: { subject: ada, hash: $2b$04$H4wVLPRPDDEEgDoeBHdRLukJgD7/TRIaA6tyV7UM2k6PnfAaKWoqm } } }
---
kind: Session.Sessions
metadata: { name: sessions }
store: { kind: Spy.Store, over: { kind: Memory.Store } }
name: web
idleTimeout: 30m
absoluteLifetime: 12h
---
`

// anyPort has a server listen on a free port of the loopback address.
type anyPort struct {
	kernel.Network
	address string
}

func (p *anyPort) Listen(ctx context.Context, network, _ string) (net.Listener, error) {
	listener, err := p.Network.Listen(ctx, network, "127.0.0.1:0")
	if err == nil {
		p.address = listener.Addr().String()
	}
	return listener, err
}

type answer struct {
	status       int
	cookie, body string
}

func TestTheServerInTheNotesSignsInAndOut(t *testing.T) {
	notes, err := os.ReadFile("notes.md")
	require.NoError(t, err)
	store := &spy{}
	f := kerneltest.New(t, aroundTheNotes+strings.TrimPrefix(strings.Split(string(notes), "```")[1], "yaml\n"), append(standard.Modules(), store.module())...)
	port := &anyPort{Network: f.Host.Network}
	f.Host.Network = port
	assert.Empty(t, f.Compile().Diagnostics)
	f.Start()
	send := func(method, url, cookie, site string) answer {
		request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
		require.NoError(t, err)
		request.Header, request.Close = http.Header{"Cookie": {cookie}, "Sec-Fetch-Site": {site}}, true
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return answer{response.StatusCode, response.Header.Get("Set-Cookie"), string(body)}
	}
	name := func(cookie string) answer {
		return send(http.MethodGet, "http://"+port.address+"/account/name", cookie, "none")
	}
	signOut := func(cookie, site string) answer {
		return send(http.MethodPost, "http://"+port.address+"/account/sign-out", cookie, site)
	}

	assert.Equal(t, http.StatusUnauthorized, name("").status)
	assert.Equal(t, http.StatusUnauthorized, send(http.MethodPost, "http://ada:wrong@"+port.address+"/sign-in", "", "none").status)
	signedIn := send(http.MethodPost, "http://ada:p%C3%A4ssword@"+port.address+"/sign-in", "", "none")
	require.Equal(t, http.StatusNoContent, signedIn.status, signedIn.body)
	set, err := http.ParseSetCookie(signedIn.cookie)
	require.NoError(t, err)
	assert.True(t, set.Secure && set.HttpOnly && set.Expires.IsZero(), signedIn.cookie)
	cookie := "__Host-session=" + set.Value
	assert.Equal(t, answer{status: http.StatusOK, body: "ada"}, name(cookie))

	store.intercept(failing("read record"))
	assert.Equal(t, http.StatusServiceUnavailable, name(cookie).status)
	store.intercept(failing("write roster"))
	assert.Equal(t, http.StatusServiceUnavailable, signOut(cookie, "same-origin").status)
	store.intercept(nil)

	assert.Equal(t, http.StatusForbidden, signOut(cookie, "cross-site").status)
	assert.Contains(t, signOut(cookie, "same-origin").cookie, "Max-Age=0")
	assert.Equal(t, http.StatusUnauthorized, name(cookie).status)
	assert.Contains(t, f.Stderr.String(), assert.AnError.Error())
	assert.NotContains(t, f.Stderr.String()+f.Stdout.String(), set.Value[22:])
}
