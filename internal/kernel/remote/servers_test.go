package remote_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/kernel/local"
	"github.com/telo-operator/telo-operator/internal/kernel/remote"
)

// server is a web server and, under /v2/, a registry that asks for a token as public ones do.
type server struct {
	*httptest.Server
	t        *testing.T
	host     string
	files    map[string]string
	requests atomic.Int64
}

func newServer(t *testing.T) *server {
	t.Helper()
	s := &server{t: t, files: map[string]string{"/token": `{"token": "anonymous"}`}}
	s.Server = httptest.NewTLSServer(s)
	t.Cleanup(s.Close)
	s.host = s.Listener.Addr().String()
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.requests.Add(1)
	content, found := s.files[r.URL.RequestURI()]
	if r.URL.Path == "/token" {
		content, found = s.files["/token"]
	}
	switch target, redirects := strings.CutPrefix(content, "redirect "); {
	case strings.HasPrefix(r.URL.Path, "/v2/") && r.Header.Get("Authorization") != "Bearer anonymous":
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="%s/token",service="test"`, s.URL))
		w.WriteHeader(http.StatusUnauthorized)
	case !found:
		http.NotFound(w, r)
	case redirects:
		http.Redirect(w, r, target, http.StatusFound)
	default:
		w.Header().Set("Content-Type", oci.MediaTypeImageManifest)
		w.Header().Set("Content-Length", strconv.Itoa(len(content)))
		_, _ = w.Write([]byte(content))
	}
}

func (s *server) options() remote.Options {
	roots := x509.NewCertPool()
	roots.AddCert(s.Certificate())
	return remote.Options{Network: local.Host(s.t.TempDir(), nil).Network, TLS: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}}
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// pushLayer stores an archive. A file whose content starts with "-> " is a link.
func (s *server) pushLayer(repository string, files map[string]string) digest.Digest {
	var archive bytes.Buffer
	deflated := gzip.NewWriter(&archive)
	entries := tar.NewWriter(deflated)
	for name, content := range files {
		header := &tar.Header{Name: name, Size: int64(len(content)), Mode: 0o644}
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			header, content = &tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: target}, ""
		}
		require.NoError(s.t, entries.WriteHeader(header))
		_, err := entries.Write([]byte(content))
		require.NoError(s.t, err)
	}
	require.NoError(s.t, entries.Close())
	require.NoError(s.t, deflated.Close())
	blob := digest.FromBytes(archive.Bytes())
	s.files["/v2/"+repository+"/blobs/"+blob.String()] = archive.String()
	return blob
}

// pushAssets returns the `layers:` of a manifest. Its layer of code is not on the server.
func (s *server) pushAssets(repository string, files map[string]string) string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		lines = append(lines, name+"\x00"+hash(files[name]))
	}
	return fmt.Sprintf("layers:\n- {role: controller, blob: '%s'}\n- {role: assets, blob: '%s', integrity: sha256-%s}\n",
		digest.FromString("code"), s.pushLayer(repository, files), hash(strings.Join(lines, "\n")))
}

// push publishes a manifest, and returns its pinned reference.
func (s *server) push(repository, tag, manifest string) string {
	encoded, err := json.Marshal(oci.Manifest{MediaType: oci.MediaTypeImageManifest, Layers: []oci.Descriptor{{
		MediaType: "application/vnd.telo.module.manifest.v1+tar", Digest: s.pushLayer(repository, map[string]string{"telo.yaml": manifest}),
	}}})
	require.NoError(s.t, err)
	s.files["/v2/"+repository+"/manifests/"+tag] = string(encoded)
	return "oci://" + s.host + "/" + repository + "@" + tag + "#sha256-" + hash(manifest)
}
