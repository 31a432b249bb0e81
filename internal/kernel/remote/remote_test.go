package remote_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/telo-operator/telo-operator/internal/kernel/remote"
	"github.com/telo-operator/telo-operator/internal/modules/console"
	"github.com/telo-operator/telo-operator/internal/modules/run"
	"github.com/telo-operator/telo-operator/kernel/kerneltest"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	empty = "kind: Telo.Library\nmetadata: {name: Empty}\n"
	words = `kind: Telo.Library
metadata: {name: Words}
imports: {Run: builtin:run}
exports: {resources: [name]}
---
kind: Run.Value
metadata: {name: name}
value: world
`
	partial = `kind: Run.Sequence
metadata: {name: greet}
steps:
  - {name: who, invoke: !ref Words.name}
  - {name: say, invoke: !ref Console.writeLine, inputs: {output: !include-text text/hello.txt}}
  - {name: end, invoke: !ref Console.writeLine, inputs: {output: !cel steps.who.result}}
`
)

func greeter(wordsAt string) string {
	return `kind: Telo.Library
metadata: {name: Greeter}
imports: {Run: builtin:run, Console: builtin:console, Words: '` + wordsAt + `'}
include: [parts/greet.yaml]
exports: {resources: [greet]}
`
}

func greet(t *testing.T, fetcher manifest.Fetcher, reference string) string {
	t.Helper()
	f := kerneltest.New(t, `
kind: Telo.Application
metadata: {name: App}
imports: {Greeter: '`+reference+`'}
targets: [!ref Greeter.greet]`, run.Module, console.Module)
	f.Host.Fetcher = fetcher
	return f.Output()
}

// publishGreeters returns the pinned references of one library on a web server and in a registry.
func publishGreeters(s *server) []string {
	s.files["/libs/greeter/telo.yaml"], s.files["/libs/words/telo.yaml"] = greeter("../words"), words
	s.files["/libs/greeter/parts/greet.yaml"], s.files["/libs/greeter/text/hello.txt"] = partial, "hello"
	s.push("acme/words", "2.0.0", words)
	layers := s.pushAssets("acme/greeter", map[string]string{"parts/greet.yaml": partial, "text/hello.txt": "hello"})
	return []string{
		s.URL + "/libs/greeter#sha256-" + hash(greeter("../words")),
		s.push("acme/greeter", "1.0.0", greeter("../words@2.0.0")+layers),
	}
}

func TestALibraryBringsItsImportsIncludesAndEmbeddedFiles(t *testing.T) {
	s := newServer(t)
	for _, reference := range publishGreeters(s) {
		assert.Equal(t, "hello\nworld\n", greet(t, remote.New(s.options()), reference))
	}
}

func TestASnapshotReplaysWithoutTheNetwork(t *testing.T) {
	s := newServer(t)
	references, fetcher := publishGreeters(s), remote.New(s.options())
	for _, reference := range references {
		greet(t, fetcher, reference)
	}
	s.Close()
	stored, err := json.Marshal(fetcher.Snapshot())
	require.NoError(t, err)
	var snapshot remote.Snapshot
	require.NoError(t, json.Unmarshal(stored, &snapshot))
	for _, reference := range references {
		assert.Equal(t, "hello\nworld\n", greet(t, remote.Replay(snapshot), reference))
	}
	_, err = remote.Replay(snapshot).Fetch(t.Context(), s.URL+"/other")
	require.ErrorContains(t, err, "is not among the libraries")
	_, err = remote.Replay(snapshot).Fetch(t.Context(), s.URL+"/libs/words#sha256-"+hash("other"))
	require.ErrorContains(t, err, "Integrity check failed")
}

func TestOneLibraryIsOneSourceHoweverItIsReached(t *testing.T) {
	s := newServer(t)
	fetcher := remote.New(s.options())
	greeterSource, err := fetcher.Fetch(t.Context(), publishGreeters(s)[0])
	require.NoError(t, err)
	relative, err := greeterSource.Sibling("../words")
	require.NoError(t, err)
	before := s.requests.Load()
	for _, reference := range []string{"/libs/words", "/libs/words/", "/libs/words/telo.yaml#sha256-" + hash(words)} {
		source, err := fetcher.Fetch(t.Context(), s.URL+reference)
		require.NoError(t, err)
		assert.Same(t, relative.Bundle, source.Bundle)
		assert.Equal(t, relative.Manifest().Path, source.Path)
	}
	assert.Equal(t, before, s.requests.Load())
}

func TestTheCacheServesPinnedLibrariesOnly(t *testing.T) {
	s, folder := newServer(t), t.TempDir()
	options := s.options()
	options.Cache = schema.NewFolder(folder, true)
	requestsFor := func(reference string) int64 {
		before := s.requests.Load()
		assert.Equal(t, "hello\nworld\n", greet(t, remote.New(options), reference))
		return s.requests.Load() - before
	}
	references := publishGreeters(s)
	for _, pinned := range references {
		unpinned, _, _ := strings.Cut(pinned, "#")
		assert.Positive(t, requestsFor(pinned))
		assert.Zero(t, requestsFor(pinned))
		assert.Positive(t, requestsFor(unpinned))
		assert.Positive(t, requestsFor(unpinned))
	}
	entries, err := filepath.Glob(filepath.Join(folder, "*"))
	require.NoError(t, err)
	for _, entry := range entries {
		require.NoError(t, os.Truncate(entry, 100))
	}
	assert.Positive(t, requestsFor(references[0]), "a damaged entry is a miss")
	assert.Zero(t, requestsFor(references[0]), "and is written again")
}

func TestAQueryIsSentAndNeverShown(t *testing.T) {
	s := newServer(t)
	s.files["/lib.yaml?token=hunter2"] = empty
	fetcher := remote.New(s.options())
	source, err := fetcher.Fetch(t.Context(), s.URL+"/lib.yaml?token=hunter2")
	require.NoError(t, err)
	assert.Equal(t, source, source.Manifest())
	assert.NotContains(t, source.String(), "hunter2")
	s.Close()
	_, err = fetcher.Fetch(t.Context(), s.URL+"/other.yaml?token=hunter2")
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestRefusals(t *testing.T) {
	s := newServer(t)
	withAssets := func(name string, files map[string]string) string {
		return s.push(name, "1", empty+s.pushAssets(name, files))
	}
	s.files["/ok.yaml"], s.files["/big.yaml"] = empty, strings.Repeat("#", 2<<20)
	s.files["/plain.yaml"], s.files["/loop.yaml"] = "redirect http://"+s.host+"/ok.yaml", "redirect /loop.yaml"
	s.files["/glob.yaml"] = empty + "include: ['*.yaml']"
	s.files["/importer.yaml"] = empty + "imports: {Ok: {source: ok.yaml, integrity: sha256-" + hash("other") + "}}"
	republished := s.push("republished", "1", empty)
	s.push("republished", "1", empty+"# changed")
	swapped := withAssets("swapped", map[string]string{"a": "a"})
	s.files["/v2/swapped/blobs/"+s.pushLayer("swapped", map[string]string{"a": "a"}).String()] = "other"
	mislabelled := strings.Replace(s.pushAssets("mislabelled", map[string]string{"a": "a"}), "integrity: sha256-", "integrity: sha256-x", 1)

	for _, test := range []struct {
		reference, want string
		unavailable     bool
	}{
		{s.URL + "/ok.yaml#sha256-" + hash("other"), "Integrity check failed", false},
		{s.URL + "/ok.yaml#md5-abc", "is not sha256-", false},
		{s.URL + "/importer.yaml", "Integrity check failed", false},
		{s.URL + "/missing.yaml", "404", true},
		{s.URL + "/big.yaml", "may take 1024 KiB", false},
		{s.URL + "/plain.yaml", "not https", true},
		{s.URL + "/loop.yaml", "more than 5 times", true},
		{s.URL + "/glob.yaml", "must name each one", false},
		{"http://" + s.host + "/ok.yaml", "fetched from https://", false},
		{"https://me:secret@" + s.host + "/ok.yaml", "may not hold a user name", false},
		{"oci://" + s.host + "/missing@1", "not found", true},
		{republished, "Integrity check failed", false},
		{swapped, "sent something else", false},
		{s.push("mislabelled", "1", empty+mislabelled), "do not match their `integrity`", false},
		{withAssets("climbing", map[string]string{"../a": "a"}), "leaves the library", false},
		{withAssets("absolute", map[string]string{"/a": "a"}), "leaves the library", false},
		{withAssets("link", map[string]string{"a": "-> b"}), "not a plain file", false},
		{withAssets("inflating", map[string]string{"a": strings.Repeat("a", 2<<20)}), "may take 1024 KiB", false},
	} {
		options := s.options()
		options.MaxBytes = 1 << 20
		fetcher := remote.New(options)
		_, err := fetcher.Fetch(t.Context(), test.reference)
		require.ErrorContains(t, err, test.want, test.reference)
		assert.Equal(t, test.unavailable, fetcher.Unavailable(), test.reference)
		assert.Empty(t, fetcher.Snapshot())
	}
}

func TestAServerThatIsNotTrustedIsRefused(t *testing.T) {
	s := newServer(t)
	options := s.options()
	options.TLS = nil
	_, err := remote.New(options).Fetch(t.Context(), s.URL+"/lib.yaml")
	require.ErrorContains(t, err, "certificate")
}
