package host

import (
	"context"
	"crypto/tls"
	"net"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/telo-operator/telo-operator/internal/modules/standard"
	"github.com/telo-operator/telo-operator/internal/pki"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

const serverName = "runner.team.example"

func certify(t *testing.T, authority *pki.Authority, folder string) pki.Files {
	files, err := authority.Issue(serverName)
	require.NoError(t, err)
	for name, data := range files {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), data, 0o600))
	}
	return files
}

func listen(t *testing.T, certificates string) string {
	h, err := New(Options{Namespace: "team", Log: logr.Discard()})
	require.NoError(t, err)
	t.Cleanup(h.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := runner.NewServer(h.Sessions(), grpc.Creds(credentials.NewTLS(serverConfig(certificates))))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

// greet returns the session once the runner has said hello.
func greet(t *testing.T, address string, config *tls.Config, version int) (runner.ManagerStream, error) {
	conn, err := grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(credentials.NewTLS(config)), grpc.WithNoProxy())
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	stream, err := runner.OpenSession(t.Context(), conn)
	if err != nil {
		return nil, err
	}
	_ = stream.Send(&runner.ToRunner{Greeting: &runner.Greeting{Version: version}})
	for {
		if frame, err := stream.Recv(); err != nil || frame.Hello != nil {
			return stream, err
		}
	}
}

func clientOf(t *testing.T, authority *pki.Authority, name string) *tls.Config {
	config, err := authority.ClientConfig(name)
	require.NoError(t, err)
	return config
}

func newAuthority(t *testing.T) *pki.Authority {
	authority, err := pki.NewAuthority()
	require.NoError(t, err)
	return authority
}

func TestR2OnlyTheManagerOfItsInstallationReachesARunner(t *testing.T) {
	authority, folder := newAuthority(t), t.TempDir()
	files := certify(t, authority, folder)
	address := listen(t, folder)
	own, err := tls.X509KeyPair(files[pki.CertificateFile], files[pki.KeyFile])
	require.NoError(t, err)

	for name, certificates := range map[string][]tls.Certificate{
		"no certificate":         nil,
		"a runner's certificate": {own},
		"another installation's": clientOf(t, newAuthority(t), serverName).Certificates,
	} {
		config := clientOf(t, authority, serverName)
		config.Certificates = certificates
		_, err := greet(t, address, config, runner.Version)
		assert.Error(t, err, name)
	}
	_, err = greet(t, address, clientOf(t, authority, "runner.other.example"), runner.Version)
	assert.ErrorContains(t, err, "certificate is valid for", "a runner cannot pass for another")
	_, err = greet(t, address, clientOf(t, authority, serverName), runner.Version+1)
	assert.ErrorContains(t, err, "version 1 of the protocol")
	_, err = greet(t, address, clientOf(t, authority, serverName), runner.Version)
	assert.NoError(t, err)
}

func TestR2CertificatesAreRenewedInTimeAndWithoutARestart(t *testing.T) {
	const day = 24 * time.Hour
	old, folder := newAuthority(t), t.TempDir()
	files := certify(t, old, folder)
	assert.True(t, old.IsGood(files, serverName, time.Now().Add(59*day)))
	assert.False(t, old.IsGood(files, serverName, time.Now().Add(61*day)))
	address := listen(t, folder)

	next := newAuthority(t)
	assert.False(t, next.IsGood(files, serverName, time.Now()))
	certify(t, next, folder)
	_, err := greet(t, address, clientOf(t, next, serverName), runner.Version)
	require.NoError(t, err)
}

func TestR5ANewManagersSessionEndsTheOldOnes(t *testing.T) {
	authority, folder := newAuthority(t), t.TempDir()
	certify(t, authority, folder)
	address := listen(t, folder)
	deposed, err := greet(t, address, clientOf(t, authority, serverName), runner.Version)
	require.NoError(t, err)
	_, err = greet(t, address, clientOf(t, authority, serverName), runner.Version)
	require.NoError(t, err)
	for err == nil {
		_, err = deposed.Recv()
	}
	assert.ErrorContains(t, err, "another session has begun")
}

func TestAnUndoReusesTheProgramOfABootThatHasEnded(t *testing.T) {
	packed, err := (&revision.Contents{Settings: revision.Settings{Entry: "telo.yaml"}, Files: map[string][]byte{"telo.yaml": []byte(`
kind: Telo.Application
metadata: { name: Shop }
imports: { Effect: builtin:effect, Run: builtin:run }
---
kind: Effect.Action
metadata: { name: hook }
do: [{ name: nothing, invoke: { kind: Run.Value, value: 1 } }]
undo: [{ name: nothing, invoke: { kind: Run.Value, value: 1 } }]`)}}).Pack()
	require.NoError(t, err)
	all := newPrograms(kernel.NewRuntime(standard.Modules()...))
	defer all.close()
	compile := func(app string) *compiled {
		s, err := all.acquire(app, "1", packed.Archive)
		require.NoError(t, err)
		defer all.release(s)
		result, err := all.compile(t.Context(), s, kernel.Host{}, caller{}, func() map[string][]byte { return nil })
		require.NoError(t, err)
		return result
	}
	booted := compile("shop")
	assert.Same(t, booted, compile("shop"))
	assert.NotSame(t, booted, compile("sibling"))
}

type panickingFetcher struct{}

func (panickingFetcher) Fetch(context.Context, string) (manifest.Source, error) { panic("a bug") }

func TestAPanicWhileCompilingStallsTheRevision(t *testing.T) {
	files := fstest.MapFS{"telo.yaml": {Data: []byte(
		"kind: Telo.Application\nmetadata: { name: Test }\nimports: { Lib: https://example.invalid/telo.yaml }")}}
	entry := manifest.Source{Bundle: &manifest.Bundle{Files: files}, Path: "telo.yaml"}
	_, err := compileGuarded(t.Context(), kernel.NewRuntime(), entry, kernel.Host{Fetcher: panickingFetcher{}})
	require.ErrorContains(t, err, "the compiler panicked: a bug")
	assert.True(t, problemOf(err).Final)
}

func TestR8ADutyEndsOnlyAfterTheLastTickThatItFired(t *testing.T) {
	var replica ticks
	start := time.Now()
	at := func(seconds int) time.Time { return start.Add(time.Duration(seconds) * time.Second) }
	assert.False(t, replica.ownsCron(at(1)))
	replica.setDuty(runner.CronDuty{From: at(2)})
	assert.False(t, replica.ownsCron(at(1)))
	assert.True(t, replica.ownsCron(at(5)))

	ended := replica.setDuty(runner.CronDuty{From: at(2), Until: at(4)})
	assert.True(t, ended.Until.After(at(5)), "the next replica must not fire that tick again")
	assert.False(t, replica.ownsCron(at(6)))
}

func TestAnAttemptThatStartsOverAsksForItsRetry(t *testing.T) {
	h, err := New(Options{Namespace: "team", Log: logr.Discard()})
	require.NoError(t, err)
	t.Cleanup(h.Close)
	a := newApplication(h, "shop")
	b := newBootRun(a, runner.Boot{ID: "attempt", Purpose: runner.Update}, nil)
	goesOn := make(chan bool, 1)
	go func() { goesOn <- b.pauseToStartOver(t.Context()) }()
	require.Eventually(t, func() bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		return b.paused && b.woken
	}, time.Minute, 10*time.Millisecond)
	assert.Empty(t, goesOn, "the manager decides, since the application may be suspended")
	b.poke()
	assert.True(t, <-goesOn)
}
