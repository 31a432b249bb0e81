package httpserver_test

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/auth"
	"github.com/telo-operator/telo-operator/internal/modules/codec"
	"github.com/telo-operator/telo-operator/internal/modules/httpdispatch"
	"github.com/telo-operator/telo-operator/internal/modules/httpserver"
	"github.com/telo-operator/telo-operator/internal/modules/httpsignature"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/manifest"
)

const publicFiles = `
-- public/index.html --
home
-- public/app.js --
0123456789
-- public/docs/index.html --
docs
-- public/.env --
private
-- public/.well-known/security.txt --
contact
-- private.txt --
private
`

func TestStaticFilesAreServedWithValidators(t *testing.T) {
	s := newSite(t, "mounts: [{ path: /s, mount: { kind: Http.Static, root: ./public, maxAge: 60, immutable: true } }]"+publicFiles).start()
	assert.Equal(t, "home\n", s.get("/s/").body)
	assert.Equal(t, "docs\n", s.get("/s/docs/").body)
	assert.Equal(t, "contact\n", s.get("/s/.well-known/security.txt").body)
	assert.Equal(t, http.StatusNotFound, s.get("/s/docs").status)

	script := s.get("/s/app.js")
	assert.Contains(t, script.header.Get(contentType), "javascript")
	assert.Equal(t, "public, max-age=60, immutable", script.header.Get("Cache-Control"))
	assert.Equal(t, http.StatusNotModified, s.get("/s/app.js", "If-None-Match", script.header.Get("Etag")).status)
	assert.Equal(t, "234", s.get("/s/app.js", "Range", "bytes=2-4").body)
}

func TestStaticFilesNeverLeaveTheirRoot(t *testing.T) {
	s := newSite(t, "mounts: [{ mount: { kind: Http.Static, root: public } }]"+publicFiles)
	for name, target := range map[string]string{
		"inside": "docs/../app.js", "up": "../private.txt", "folder": "..", "absolute": filepath.Join(s.Dir, "private.txt"), "loop": "loop",
	} {
		require.NoError(t, os.Symlink(target, filepath.Join(s.Dir, "public", name)))
	}
	s.start()
	assert.Equal(t, "0123456789\n", s.get("/inside").body)
	for _, path := range []string{
		"/../private.txt", "/%2e%2e/private.txt", "/..%2fprivate.txt", "/docs/../../private.txt", "/" + s.Dir + "/private.txt",
		"/up", "/folder/private.txt", "/absolute", "/loop", "/.env", "/app.js%00",
	} {
		assert.Contains(t, []int{http.StatusForbidden, http.StatusNotFound}, s.get(path).status, path)
	}
}

func TestASinglePageApplicationSharesItsPrefixWithAnAPI(t *testing.T) {
	s := newSite(t, `
mounts:
  - mount: { kind: Http.Static, root: public, spaFallback: true, maxAge: 60 }
  - mount:
      kind: Http.Api
      routes: [{ request: { method: GET, path: "/{code}" }, returns: [{ status: 200, content: { text/plain: { body: api } } }] }]`+publicFiles).start()
	for path, want := range map[string]string{"/": "home\n", "/app.js": "0123456789\n", "/abc": "api", "/deep/link": "home\n"} {
		assert.Equal(t, want, s.get(path).body, path)
	}
	assert.Empty(t, s.get("/deep/link").header.Get("Cache-Control"))
	assert.Equal(t, http.StatusNotFound, s.send("POST /deep/link", "").status)
}

func TestFilesWithoutATimeAreTaggedByTheirContent(t *testing.T) {
	tagOf := func(content string) string {
		s := newSite(t, "")
		runtime := kernel.NewRuntime(httpserver.Module, auth.Module, httpsignature.Module, httpdispatch.Module, codec.Module)
		files := fstest.MapFS{"public/a.txt": {Data: []byte(content)}, "telo.yaml": {Data: []byte(`
kind: Telo.Application
metadata: { name: Test, version: 1.0.0 }
imports: { Http: builtin:http-server }
targets: [!ref server]
---
kind: Http.Server
metadata: { name: server }
port: 8080
mounts: [{ mount: { kind: Http.Static, root: public } }]
`)}}
		app, err := runtime.New(runtime.Compile(t.Context(), manifest.Source{Bundle: &manifest.Bundle{Files: files}, Path: "telo.yaml"}, s.Host), s.Host)
		require.NoError(t, err)
		require.NoError(t, app.Init(t.Context()))
		require.NoError(t, app.RunTargets(t.Context()))
		answer := s.get("/a.txt", "Connection", "close")
		require.NoError(t, app.Teardown(t.Context()))
		assert.Equal(t, content, answer.body)
		return answer.header.Get("Etag")
	}
	assert.NotEqual(t, tagOf("one"), tagOf("two"))
}

// confined is a disk that has only one folder, as a runner's has.
type confined struct {
	kernel.Disk
	files fs.FS
}

func (d confined) Open(name string) (fs.File, error)      { return d.files.Open(name[1:]) }
func (d confined) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(d.files, name[1:]) }
func (d confined) ReadLink(name string) (string, error)   { return fs.ReadLink(d.files, name[1:]) }

func TestAnAbsoluteRootIsOnTheDiskOfAnApplicationWhoseManifestsAreNot(t *testing.T) {
	s := &site{t: t, client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	bundle := &manifest.Bundle{Files: fstest.MapFS{"telo.yaml": {Data: []byte(`kind: Telo.Application
metadata: { name: Test }
imports: { Http: builtin:http-server@0.44.2 }
targets: [!ref server ]
---
{ kind: Http.Server, metadata: { name: server }, listen: { port: 8080 }, mounts: [{ mount: { kind: Http.Static, root: /state/public } }] }
`)}}}
	host := kernel.Host{Network: s, Disk: confined{files: fstest.MapFS{
		"state/shop.db":       {Data: []byte("private")},
		"state/public/a.txt":  {Data: []byte("written")},
		"state/public/inside": {Data: []byte("a.txt"), Mode: fs.ModeSymlink},
		"state/public/out":    {Data: []byte("../shop.db"), Mode: fs.ModeSymlink},
	}}}
	runtime := kernel.NewRuntime(httpserver.Module, auth.Module, httpsignature.Module, httpdispatch.Module, codec.Module)
	app, err := runtime.New(runtime.Compile(t.Context(), manifest.Source{Bundle: bundle, Path: "telo.yaml"}, host), host)
	require.NoError(t, err)
	defer func() { assert.NoError(t, app.Teardown(t.Context())) }()
	require.NoError(t, app.Init(t.Context()))
	require.NoError(t, app.RunTargets(t.Context()))

	assert.Equal(t, "200 written", s.get("/a.txt").String())
	assert.Equal(t, "200 written", s.get("/inside").String())
	assert.Equal(t, 404, s.get("/out").status)
}
