package flux

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/opencontainers/go-digest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/revision"
)

var repo = Source{Kind: "GitRepository", Namespace: "team", Name: "repo"}

const ownPath = "/gitrepository/team/repo/1.tar.gz"

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

// tarball fills each file from content.
func tarball(t *testing.T, content io.Reader, headers ...tar.Header) []byte {
	t.Helper()
	var packed bytes.Buffer
	deflated, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	require.NoError(t, err)
	entries := tar.NewWriter(deflated)
	for _, header := range headers {
		require.NoError(t, entries.WriteHeader(&header))
		_, err := io.CopyN(entries, content, header.Size)
		require.NoError(t, err)
	}
	require.NoError(t, errors.Join(entries.Close(), deflated.Close()))
	return packed.Bytes()
}

func serve(t *testing.T, answer http.HandlerFunc) (*Storage, *httptest.Server) {
	t.Helper()
	server := httptest.NewServer(answer)
	t.Cleanup(server.Close)
	storage, err := NewStorage(server.Listener.Addr().String())
	require.NoError(t, err)
	return storage, server
}

func fetch(t *testing.T, archive []byte, claimed digest.Digest, folder string) ([]byte, error) {
	t.Helper()
	storage, server := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) })
	return storage.Fetch(t.Context(), repo, Artifact{URL: server.URL + ownPath, Digest: claimed.String()}, folder)
}

func TestOnlyTheFolderIsKeptOrHeld(t *testing.T) {
	archive := tarball(t, zeros{},
		tar.Header{Name: "pax_global_header", Typeflag: tar.TypeXGlobalHeader},
		tar.Header{Name: ".", Typeflag: tar.TypeDir}, tar.Header{Name: "app/lib", Typeflag: tar.TypeDir},
		tar.Header{Name: "./app/telo.yaml", Size: 1}, tar.Header{Name: "app/lib/empty"}, tar.Header{Name: "apple/telo.yaml", Size: 1},
		tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: "app"}, tar.Header{Name: "video", Size: 64 << 20},
	)
	for _, folder := range []string{"app", "./app/", "/app"} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		packed, err := fetch(t, archive, digest.SHA512.FromBytes(archive), folder)
		runtime.ReadMemStats(&after)
		require.NoError(t, err)
		contents, err := revision.Unpack(packed)
		require.NoError(t, err)
		assert.Equal(t, map[string][]byte{"telo.yaml": {0}, "lib/empty": {}}, contents.Files)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(revision.MaxFiles))
	}
}

func TestWhatAnArtifactMayNotHoldIsRefusedByName(t *testing.T) {
	var many []tar.Header
	for i := range revision.MaxFiles / revision.FileCost {
		many = append(many, tar.Header{Name: fmt.Sprint("app/", i)})
	}
	whole := tarball(t, zeros{}, tar.Header{Name: "app/a", Size: 1 << 20})
	for want, archive := range map[string][]byte{
		`"/etc/name" leads outside`:    tarball(t, zeros{}, tar.Header{Name: "/etc/name"}),
		`"app/../../up" leads outside`: tarball(t, zeros{}, tar.Header{Name: "app/../../up"}),
		`"app/soft" is a link`:         tarball(t, zeros{}, tar.Header{Name: "app/soft", Typeflag: tar.TypeSymlink, Linkname: "../.."}),
		`"app/hard" is a link`:         tarball(t, zeros{}, tar.Header{Name: "app/hard", Typeflag: tar.TypeLink, Linkname: "other"}),
		"longer than 1024 bytes":       tarball(t, zeros{}, tar.Header{Name: strings.Repeat("app/", 300) + "a"}),
		`with "app/b" they take more`:  tarball(t, zeros{}, tar.Header{Name: "app/a", Size: 9 << 20}, tar.Header{Name: "app/b", Size: 9 << 20}),
		"files may take 16 MiB":        tarball(t, zeros{}, many...),
		"may expand to 512 MiB":        bytes.Repeat(withoutEnd(t, tar.Header{Name: "video", Size: 8 << 20}), 65),
		"compress to under 900 KiB":    tarball(t, rand.NewChaCha8([32]byte{}), tar.Header{Name: "app/noise", Size: 1 << 20}),
		"not a tar.gz: gzip":           []byte("<html>not an archive</html>"),
		"not a tar.gz: unexpected EOF": whole[:len(whole)/2],
	} {
		_, err := fetch(t, archive, digest.FromBytes(archive), "app")
		require.ErrorContains(t, err, want)
		require.ErrorAs(t, err, new(RefusedError), want)
	}
}

// withoutEnd returns one entry as a member of a gzip stream, which more of them may follow.
func withoutEnd(t *testing.T, header tar.Header) []byte {
	t.Helper()
	var packed bytes.Buffer
	deflated := gzip.NewWriter(&packed)
	require.NoError(t, tar.NewWriter(deflated).WriteHeader(&header))
	_, err := io.CopyN(deflated, zeros{}, header.Size)
	require.NoError(t, errors.Join(err, deflated.Close()))
	return packed.Bytes()
}

func TestAnArtifactWithAnotherDigestTellsNothingOfItself(t *testing.T) {
	archive := tarball(t, zeros{}, tar.Header{Name: "../private-name"})
	_, err := fetch(t, archive, digest.FromString("other"), "")
	require.EqualError(t, err, "it does not match the digest in the source's status")
	for _, claimed := range []digest.Digest{"", "sha256:short", "md5:d41d8cd98f00b204e9800998ecf8427e"} {
		_, err = fetch(t, archive, claimed, "")
		require.ErrorContains(t, err, "its digest is not one of")
	}
}

func TestAnAnswerWithoutEndIsCutOff(t *testing.T) {
	storage, server := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.Copy(w, zeros{}) })
	_, err := storage.Fetch(t.Context(), repo, Artifact{URL: server.URL + ownPath, Digest: digest.FromString("").String()}, "")
	require.ErrorContains(t, err, "an artifact may take 100 MiB")
}

func TestAStatusCannotSendTheManagerElsewhere(t *testing.T) {
	var strayed atomic.Int64
	_, other := serve(t, func(http.ResponseWriter, *http.Request) { strayed.Add(1) })
	storage, own := serve(t, func(w http.ResponseWriter, request *http.Request) {
		if request.RequestURI != ownPath || request.Header.Get("Authorization") != "" {
			strayed.Add(1)
		}
		http.Redirect(w, request, other.URL+ownPath, http.StatusFound)
	})
	host := own.Listener.Addr().String()
	const notAllowed, notItsOwn = "--flux-source-host allows only", "does not begin with /gitrepository/team/repo/"
	for address, want := range map[string]string{
		other.URL + ownPath: notAllowed,
		"http://" + host + "@" + other.Listener.Addr().String() + ownPath:    notAllowed,
		"https://" + host + ownPath:                                          notAllowed,
		ownPath:                                                              notAllowed,
		own.URL + "/gitrepository/other/repo/1.tar.gz":                       notItsOwn,
		own.URL + "/gitrepository/team/repository/1.tar.gz":                  notItsOwn,
		own.URL + "/bucket/team/repo/1.tar.gz":                               notItsOwn,
		own.URL + "/gitrepository/team/repo/":                                notItsOwn,
		own.URL + "/gitrepository/team/repo/../../other/repo/1.tar.gz":       notItsOwn,
		own.URL + "/gitrepository/team/repo/%2e%2e%2f%2e%2e/other/repo/1.gz": notItsOwn,
		own.URL + "/%zz":                                                     "not valid",
		own.URL + ownPath:                                                    "answers 302",
		"http://user:password@" + host + "/x/.." + ownPath + "?query":        "answers 302",
	} {
		_, err := storage.Fetch(t.Context(), repo, Artifact{URL: address, Digest: digest.FromString("").String()}, "")
		require.ErrorContains(t, err, want, address)
	}
	assert.Zero(t, strayed.Load())
}

// This one only reads URLs, and makes no request.
func TestAHostMayBeWrittenInSeveralWays(t *testing.T) {
	storage, err := NewStorage("source.test.")
	require.NoError(t, err)
	for _, host := range []string{"source.test.", "source.test", "Source.test:80"} {
		address, err := storage.locate(repo, "http://"+host+ownPath)
		require.NoError(t, err)
		assert.Equal(t, &url.URL{Scheme: "http", Host: "source.test.", Path: ownPath}, address)
	}
	_, err = new(Storage).locate(repo, "http://"+ownPath)
	require.ErrorContains(t, err, "allows only")
	_, err = NewStorage("http://source.test")
	require.ErrorContains(t, err, "a host or a host:port")
}
