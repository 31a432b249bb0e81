package controllers_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/opencontainers/go-digest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/controllers"
	"github.com/telo-operator/telo-operator/internal/archive"
)

// storage stands for source-controller: it serves artifacts, and writes sources' status.
type storage struct {
	f      *fixture
	server *httptest.Server

	mu        sync.Mutex
	artifacts map[string][]byte
	asked     []string
	// gate holds every answer back until it is closed.
	gate chan struct{}
}

func newFixtureWithStorage(t *testing.T, options ...func(*fixture)) (*fixture, *storage) {
	t.Helper()
	s := &storage{artifacts: map[string][]byte{}, gate: make(chan struct{})}
	close(s.gate)
	s.server = httptest.NewServer(s)
	t.Cleanup(s.server.Close)
	s.f = newFixture(t, append(options, with(func(o *controllers.Options) { o.FluxSourceHost = s.server.Listener.Addr().String() }))...)
	return s.f, s
}

func (s *storage) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	s.mu.Lock()
	s.asked = append(s.asked, request.URL.Path)
	data, found := s.artifacts[request.URL.Path]
	gate := s.gate
	s.mu.Unlock()
	select {
	case <-gate:
	case <-request.Context().Done():
	}
	if !found {
		w.WriteHeader(http.StatusNotFound)
	}
	_, _ = w.Write(data)
}

func (s *storage) hold() (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	gate := make(chan struct{})
	s.gate = gate
	return func() { close(gate) }
}

func (s *storage) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]string{}, s.asked...)
}

// store returns the digest of a new artifact.
func (s *storage) store(path string, files map[string]string) string {
	root := map[string][]byte{}
	for name, text := range files {
		root[name] = []byte(text)
	}
	packed, err := archive.Folders{"": root}.Pack()
	require.NoError(s.f, err)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.artifacts[path] = packed
	return digest.FromBytes(packed).String()
}

func (s *storage) path(kind, revision string) string {
	return "/" + strings.ToLower(kind) + "/" + s.f.ns + "/repo/" + revision + ".tar.gz"
}

// announce writes the status of the source "repo".
func (s *storage) announce(kind, revision, url, digest string) {
	s.f.Helper()
	source := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": kind, "metadata": map[string]any{"namespace": s.f.ns, "name": "repo"},
		"status": map[string]any{"artifact": map[string]any{"revision": revision, "url": url, "digest": digest}},
	}}
	require.NoError(s.f, cluster.Client.Apply(s.f.Context(), client.ApplyConfigurationFromUnstructured(source), client.FieldOwner("source-controller")))
}

func (s *storage) commit(kind, revision string, files map[string]string) (digest string) {
	s.f.Helper()
	digest = s.store(s.path(kind, revision), files)
	s.announce(kind, revision, s.server.URL+s.path(kind, revision), digest)
	return digest
}

// installFlux defines one kind. Each test has its own, so that the kind is absent until then.
func (f *fixture) installFlux(kind, plural string) {
	f.Helper()
	definition, err := os.ReadFile("testdata/flux_source.yaml")
	require.NoError(f, err)
	text := strings.NewReplacer("KIND", kind, "PLURAL", plural).Replace(string(definition))
	_, err = cluster.TryKubectl(f, text, "apply", "-f", "-")
	require.NoError(f, err)
	f.until("the kind is served", func() bool {
		_, err := cluster.TryKubectl(f, "", "get", "--raw", "/apis/source.toolkit.fluxcd.io/v1/"+plural)
		return err == nil
	})
}

func from(kind, path string) edit {
	return func(a *app) {
		a.Spec.Manifest, a.Spec.SourceRef = "", &v1alpha1.SourceReference{Kind: kind, Name: "repo", Path: path}
	}
}

func servesArtifact(revision string) func(*app) bool {
	return func(a *app) bool {
		return isReady(a) && a.Status.Source != nil && a.Status.Source.ReadyRevision == revision
	}
}

func TestAnArtifactRollsOutOnlyTheApplicationsWhoseFilesChanged(t *testing.T) {
	const kind = "GitRepository"
	f, flux := newFixtureWithStorage(t)
	f.create("shop", from(kind, "./apps/shop/"))
	f.create("task", from(kind, "apps/task"))
	f.await("shop", has("Ready", "SourceUnavailable", "install Flux"))
	f.installFlux(kind, "gitrepositories")
	f.await("shop", has("Ready", "the GitRepository repo, which spec.sourceRef names, does not exist"))

	files := map[string]string{
		"apps/shop/telo.yaml": manifest(server("!include-text texts/greeting.txt")), "apps/shop/texts/greeting.txt": "one",
		"apps/task/telo.yaml": manifest(job("once")), "apps/shopping/telo.yaml": "not its own",
	}
	verified := flux.commit(kind, "first", files)
	first := f.await("shop", servesArtifact("first"))
	assert.Equal(t, &v1alpha1.SourceStatus{Revision: "first", Digest: verified, ReadyRevision: "first"}, first.Status.Source)
	f.awaitAnswer("shop", "one")
	f.await("task", servesArtifact("first"))

	// While an artifact is on its way nothing changes, and passes go on.
	release, before := flux.hold(), len(flux.requests())
	files["apps/shopping/telo.yaml"] = "still not its own"
	flux.commit(kind, "second", files)
	f.until("it is asked for", func() bool { return len(flux.requests()) > before })
	f.edit("shop", retryNow())
	f.await("shop", servesArtifact("first"), func(a *app) bool { return a.Status.LastHandledReconcileAt != "" })
	release()
	second := f.await("shop", servesArtifact("second"))
	assert.Equal(t, first.Status.Revision, second.Status.Revision)
	assert.Equal(t, first.Status.Conditions, second.Status.Conditions)

	files["apps/shop/texts/greeting.txt"] = "two"
	flux.commit(kind, "third", files)
	f.await("shop", servesArtifact("third"), otherRevisionThan(first))
	f.awaitAnswer("shop", "two")
	f.await("task", servesArtifact("third"))
	assert.Equal(t, 1, f.world.began("run once"))

	before = len(flux.requests())
	f.edit("shop", func(a *app) { a.Spec.Env = []v1alpha1.EnvVar{{Name: "NEW", Value: "1"}} })
	f.await("shop", isReady)
	f.assertQuiet()
	assert.Len(t, flux.requests(), before, "a new environment needs no download")

	files["apps/shop/telo.yaml"] = "kind: ["
	flux.commit(kind, "broken", files)
	broken := f.await("shop", has("Stalled", "InvalidManifest"))
	assert.Equal(t, "broken", broken.Status.Source.Revision)
	assert.Equal(t, "third", broken.Status.Source.ReadyRevision)

	cluster.Kubectl(t, "delete", "crd", "gitrepositories.source.toolkit.fluxcd.io")
	f.await("shop", has("Ready", "SourceUnavailable"))
	f.awaitAnswer("shop", "two")
	f.delete("shop")
	f.awaitGone("shop")
}

func TestABadArtifactIsRefusedByNameAndTheOldRevisionServes(t *testing.T) {
	const kind = "OCIRepository"
	f, flux := newFixtureWithStorage(t)
	f.installFlux(kind, "ocirepositories")
	files := func(text string) map[string]string { return map[string]string{"telo.yaml": manifest(server(text))} }
	flux.commit(kind, "good", files("good"))
	f.create("shop", from(kind, ""))
	f.await("shop", servesArtifact("good"))
	refused := func(condition string, texts ...string) *app {
		t.Helper()
		a := f.await("shop", has(condition, append(texts, "OCIRepository repo")...))
		assert.Equal(t, "good", a.Status.Source.Revision)
		f.awaitAnswer("shop", "good")
		return a
	}

	flux.commit(kind, "escaping", map[string]string{"telo.yaml": "", "../up": ""})
	refused("Stalled", "artifact escaping", `"../up" leads outside`)
	flux.commit(kind, "large", map[string]string{"telo.yaml": "", "big": strings.Repeat("a", 17<<20)})
	refused("Stalled", "artifact large", "ERR_LIMIT_EXCEEDED", "16 MiB")
	flux.commit(kind, "empty", map[string]string{"other/telo.yaml": ""})
	refused("Stalled", "artifact empty", "has no telo.yaml")

	theirs := "/ocirepository/other/repo/1.tar.gz"
	flux.announce(kind, "theirs", flux.server.URL+flux.path(kind, "../../other/repo/1"), flux.store(theirs, files("theirs")))
	refused("Stalled", "artifact theirs", "does not begin with /ocirepository/"+f.ns+"/repo/")
	assert.NotContains(t, strings.Join(flux.requests(), " "), "other")

	found := flux.store(flux.path(kind, "forged"), files("forged"))
	flux.announce(kind, "forged", flux.server.URL+flux.path(kind, "forged"), digest.FromString("other").String())
	forged := refused("Reconciling", "artifact forged", "does not match the digest")
	assert.NotContains(t, message(forged, "Ready")+f.log.String(), strings.TrimPrefix(found, "sha256:"))

	// A missing one is asked for again, also by a new manager, which brings the old revision back without it.
	late := flux.store("/elsewhere", files("late"))
	flux.announce(kind, "late", flux.server.URL+flux.path(kind, "late"), late)
	refused("Reconciling", "artifact late", "404")
	f.restart()
	refused("Reconciling", "artifact late", "404")
	flux.store(flux.path(kind, "late"), files("late"))
	f.await("shop", servesArtifact("late"))
	f.awaitAnswer("shop", "late")
}

func TestANewManagerInterruptsNoJobWhileItFetchesTheArtifact(t *testing.T) {
	const kind = "Bucket"
	f, flux := newFixtureWithStorage(t, outlasting)
	f.installFlux(kind, "buckets")
	f.world.hold("run migration")
	flux.commit(kind, "first", map[string]string{"telo.yaml": manifest(job("migration"))})
	f.create("task", from(kind, "."))
	f.until("the job runs", func() bool { return f.world.began("run migration") == 1 })

	release := flux.hold()
	f.restart()
	f.await("task", has("Ready", "Progressing", "fetching the artifact of the Bucket repo"))
	release()
	f.world.allow("run migration")
	fetched := f.await("task", servesArtifact("first"))

	// The same files are the same revision, wherever they come from.
	f.edit("task", to(job("migration")), func(a *app) { a.Spec.SourceRef = nil })
	inline := f.await("task", isReady)
	assert.Equal(t, fetched.Status.Revision, inline.Status.Revision)
	assert.Nil(t, inline.Status.Source)
	assert.Equal(t, 1, f.world.began("run migration"))
}
