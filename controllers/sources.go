package controllers

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/owned"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/runner"
)

const (
	secretKind    = "Secret"
	configMapKind = "ConfigMap"
)

// reference is an object in the application's namespace that its spec names.
type reference struct{ kind, name string }

func (r reference) String() string { return r.kind + " " + r.name }

func referencesOf(spec *v1alpha1.TeloApplicationSpec) (refs []reference) {
	for _, from := range spec.FilesFrom {
		refs = append(refs, reference{configMapKind, from.ConfigMapRef.Name})
	}
	for _, from := range spec.EnvFrom {
		for _, ref := range wholeSources(from) {
			refs = append(refs, ref.reference)
		}
	}
	for _, variable := range spec.Env {
		if variable.ValueFrom != nil {
			refs = append(refs, keySource(variable.ValueFrom).reference)
		}
	}
	return refs
}

// sources are the Secrets and ConfigMaps that a spec refers to. A missing one has no entry.
type sources map[reference]sourceData

type sourceData struct {
	uid     types.UID
	version string
	data    map[string][]byte
}

// readSources goes to the API server, because the cache holds nobody's data.
func readSources(ctx context.Context, live client.Reader, app *v1alpha1.TeloApplication) (sources, error) {
	const maxRead = revision.MaxFiles + 2*maxEnvironment
	read, size := sources{}, 0
	for _, ref := range referencesOf(&app.Spec) {
		if _, done := read[ref]; done || ref.name == "" {
			continue
		}
		found, err := readSource(ctx, live, app.Namespace, ref)
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("cannot read the %s: %w", ref, err)
		}
		read[ref] = found
		for key, data := range found.data {
			size += revision.FileCost/8 + len(key) + len(data)
		}
		if size > maxRead {
			return read, final(v1alpha1.InvalidSpecReason, "%s", fault.Describe(fault.Limit("the Secrets and ConfigMaps of an application may hold %d MiB", maxRead>>20)))
		}
	}
	return read, nil
}

func readSource(ctx context.Context, live client.Reader, namespace string, ref reference) (sourceData, error) {
	key := types.NamespacedName{Namespace: namespace, Name: ref.name}
	if ref.kind == secretKind {
		var secret corev1.Secret
		err := live.Get(ctx, key, &secret)
		return sourceData{uid: secret.UID, version: secret.ResourceVersion, data: secret.Data}, err
	}
	var configMap corev1.ConfigMap
	err := live.Get(ctx, key, &configMap)
	data := asBytes(configMap.Data)
	maps.Copy(data, configMap.BinaryData)
	return sourceData{uid: configMap.UID, version: configMap.ResourceVersion, data: data}, err
}

func asBytes(texts map[string]string) map[string][]byte {
	data := make(map[string][]byte, len(texts))
	for name, text := range texts {
		data[name] = []byte(text)
	}
	return data
}

// resolver remembers what a spec resolved to, until the spec or one of its sources changes.
type resolver struct {
	clients owned.Clients
	heavy   *heavyWork
	source  follower

	generation int64
	intent     string
	// versions is nil while the sources have not been read.
	versions map[reference]string
	// partial is set if they were too large to read them all. Those that were not cannot mend that.
	partial bool
	// folder is what spec.sourceRef had come to.
	folder *sourceFolder
	// At most one of these is set.
	revision *revision.Revision
	problem  *runner.Problem
}

// resolve fails if a source cannot be read. That is also its problem then.
func (r *resolver) resolve(ctx context.Context, app *v1alpha1.TeloApplication) error {
	if r.generation != app.Generation {
		r.generation, r.intent, r.versions = app.Generation, intentOf(app.Spec), nil
	}
	folder := r.source.follow(ctx, app)
	// While a new artifact is on its way, the last result stands, since most commits change nothing of
	// this application. But a new spec or environment waits for the files that may belong with it.
	if r.versions != nil && !r.hasChanged(ctx, app) && (folder == r.folder || folder == nil) {
		return nil
	}
	r.versions, r.revision, r.folder = nil, nil, folder
	if ref := app.Spec.SourceRef; ref != nil && folder == nil {
		r.problem = retryable(v1alpha1.ProgressingReason, "fetching the artifact of the %s", reference{ref.Kind, ref.Name})
		return nil
	}
	if folder != nil && folder.problem != nil {
		r.problem = folder.problem
		return nil
	}
	defer r.heavy.takeFor(&app.Spec)()
	read, err := readSources(ctx, r.clients.Live, app)
	r.problem = problemOf(err, v1alpha1.SourceUnavailableReason)
	if read == nil {
		return err
	}
	r.versions, r.partial = map[reference]string{}, err != nil
	for ref, found := range read {
		r.versions[ref] = found.version
	}
	if r.problem == nil {
		r.revision, r.problem = newRevision(&app.Spec, read, folder)
	}
	return nil
}

func (r *resolver) hasChanged(ctx context.Context, app *v1alpha1.TeloApplication) bool {
	return slices.ContainsFunc(referencesOf(&app.Spec), func(ref reference) bool {
		cached := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: ref.kind}}
		err := r.clients.Cached.Get(ctx, types.NamespacedName{Namespace: app.Namespace, Name: ref.name}, cached)
		version, wasRead := r.versions[ref]
		return client.IgnoreNotFound(err) != nil || cached.ResourceVersion != version && (wasRead || !r.partial)
	})
}

// manySources may hold enough to matter for the manager's memory.
const manySources = 4

// heavyWork lets one application at a time hold a whole revision unpacked, so that the manager's memory
// does not grow with the number of its workers.
type heavyWork struct{ sync.Mutex }

// takeFor waits for the turn if a spec may be large, and returns what ends it.
func (h *heavyWork) takeFor(spec *v1alpha1.TeloApplicationSpec) (release func()) {
	if spec.SourceRef == nil && len(spec.FilesFrom)+len(spec.EnvFrom) < 2 && len(slices.Compact(referencesOf(spec))) < manySources {
		return func() {}
	}
	h.Lock()
	return h.Unlock
}
