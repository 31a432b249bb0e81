package controllers

import (
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/inventory"
	"github.com/telo-operator/telo-operator/internal/owned"
	"github.com/telo-operator/telo-operator/internal/resolve"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// resolver remembers what a spec resolved to, until the spec or one of its sources changes.
type resolver struct {
	clients owned.Clients
	heavy   *heavyWork
	source  follower

	generation int64
	intent     string
	// versions is nil while the sources have not been read.
	versions map[resolve.Reference]string
	salt     inventory.Salt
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
		r.problem = retryable(v1alpha1.ProgressingReason, "fetching the artifact of the %s", resolve.Reference{Kind: ref.Kind, Name: ref.Name})
		return nil
	}
	if folder != nil && folder.problem != nil {
		r.problem = folder.problem
		return nil
	}
	defer r.heavy.takeFor(&app.Spec)()
	read, err := resolve.Read(ctx, r.clients.Live, app)
	r.problem = problemOf(err, v1alpha1.SourceUnavailableReason)
	if read == nil {
		return err
	}
	r.versions, r.salt, r.partial = read.Versions(), inventory.NewSalt(read.Salt()), err != nil
	if r.problem == nil {
		r.revision, r.problem = newRevision(&app.Spec, read, folder)
	}
	return nil
}

func (r *resolver) hasChanged(ctx context.Context, app *v1alpha1.TeloApplication) bool {
	return slices.ContainsFunc(resolve.References(&app.Spec), func(ref resolve.Reference) bool {
		cached := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: ref.Kind}}
		err := r.clients.Cached.Get(ctx, types.NamespacedName{Namespace: app.Namespace, Name: ref.Name}, cached)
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
	if spec.SourceRef == nil && len(spec.FilesFrom)+len(spec.EnvFrom) < 2 && len(slices.Compact(resolve.References(spec))) < manySources {
		return func() {}
	}
	h.Lock()
	return h.Unlock
}
