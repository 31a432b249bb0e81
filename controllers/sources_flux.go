package controllers

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/flux"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/resolve"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// +kubebuilder:rbac:groups=source.toolkit.fluxcd.io,resources=gitrepositories;ocirepositories;buckets,verbs=get;list;watch

// fluxClient is what all applications share to reach Flux.
type fluxClient struct {
	sources *flux.Sources
	storage *flux.Storage
	tasks   *tasks
}

func (r *Reconciler) newFluxClient(mgr ctrl.Manager, host string) (*fluxClient, error) {
	storage, err := flux.NewStorage(host)
	if err != nil {
		return nil, err
	}
	start := func(work func(context.Context)) { r.tasks.start(func() { work(r.tasks.ctx) }) }
	sources, err := flux.NewSources(mgr.GetConfig(), mgr.GetHTTPClient(), start, func(changed flux.Source) {
		referring := client.MatchingFields{referencesIndex: resolve.Reference{Kind: changed.Kind, Name: changed.Name}.String()}
		for _, concerned := range r.requests(r.tasks.ctx, client.InNamespace(changed.Namespace), referring) {
			r.wake(concerned.NamespacedName)
		}
	})
	return &fluxClient{sources: sources, storage: storage, tasks: &r.tasks}, err
}

// folderID says which files an application wants.
type folderID struct {
	source   flux.Source
	artifact flux.Artifact
	path     string
}

// sourceFolder is what has come of spec.sourceRef. It is not changed.
type sourceFolder struct {
	folderID
	// One of these is set. The files stay packed, for when only the environment changes.
	packed  []byte
	problem *runner.Problem
}

// download runs beside the passes.
type download struct {
	of     folderID
	cancel context.CancelFunc
	result atomic.Pointer[sourceFolder]
}

// follower keeps up with the artifact of one application's source. It belongs to the pass, and waits
// only for the API server: a download wakes the application when it has ended.
type follower struct {
	flux      *fluxClient
	wakeAfter func(time.Duration)

	// The source was last read for this generation and this request, and had this resource version.
	generation       int64
	request, version string

	// folder is nil until the first download of an artifact has ended. During a retry, it has the last failure.
	folder  *sourceFolder
	running *download
	retries plan.Backoff
}

// follow returns the same pointer for as long as nothing is new. It returns nil during a download, and
// for an application without a sourceRef.
func (f *follower) follow(ctx context.Context, app *v1alpha1.TeloApplication) *sourceFolder {
	ref := app.Spec.SourceRef
	if ref == nil {
		f.stop()
		f.folder = nil
		return nil
	}
	f.collect()
	source := flux.Source{Kind: ref.Kind, Namespace: app.Namespace, Name: ref.Name}
	version, request := f.flux.sources.Version(source), app.Annotations[v1alpha1.RequestedAtAnnotation]
	// A new spec may have come with a new artifact, of which the watch has yet to hear.
	isNews := f.generation != app.Generation || f.request != request || f.version != version
	if !isNews && !f.isRetryDue() {
		return f.folder
	}
	wanted := folderID{source: source, path: ref.Path}
	var err error
	wanted.artifact, f.version, err = f.flux.sources.Read(ctx, source)
	f.generation, f.request = app.Generation, request
	switch {
	case err != nil:
		f.stop()
		f.settle(&sourceFolder{problem: retryable(v1alpha1.SourceUnavailableReason, "%v", err)})
	case f.running != nil && f.running.of == wanted:
	case f.folder == nil || f.folder.folderID != wanted:
		f.folder, f.retries = nil, plan.Backoff{}
		f.start(wanted)
	case f.folder.problem != nil && !f.folder.problem.Final:
		f.start(wanted)
	}
	return f.folder
}

// isRetryDue arranges for a pass if the retry is due later.
func (f *follower) isRetryDue() bool {
	if f.running != nil || f.folder == nil || f.folder.problem == nil || f.folder.problem.Final {
		return false
	}
	delay := time.Until(f.retries.Until)
	if delay > 0 {
		f.wakeAfter(delay)
	}
	return delay <= 0
}

func (f *follower) start(wanted folderID) {
	f.stop()
	ctx, cancel := context.WithCancel(f.flux.tasks.ctx)
	started := &download{of: wanted, cancel: cancel}
	f.running = started
	f.flux.tasks.start(func() {
		defer cancel()
		result := f.flux.fetch(ctx, wanted)
		if ctx.Err() == nil {
			started.result.Store(result)
			f.wakeAfter(0)
		}
	})
}

// stop abandons the download that is under way, if any.
func (f *follower) stop() {
	if f.running != nil {
		f.running.cancel()
		f.running = nil
	}
}

func (f *follower) collect() {
	if f.running == nil {
		return
	}
	if result := f.running.result.Load(); result != nil {
		f.running = nil
		f.settle(result)
	}
}

func (f *follower) settle(result *sourceFolder) {
	f.folder = result
	if result.problem != nil && !result.problem.Final {
		f.retries = f.retries.Next(time.Now())
		f.wakeAfter(time.Until(f.retries.Until))
	}
}

func (c *fluxClient) fetch(ctx context.Context, id folderID) *sourceFolder {
	packed, err := c.storage.Fetch(ctx, id.source, id.artifact, id.path)
	result := &sourceFolder{folderID: id, packed: packed}
	if _, isRefused := errors.AsType[flux.RefusedError](err); isRefused {
		result.problem = final(v1alpha1.SourceUnavailableReason, "the artifact %s of the %s is refused: %s", id.artifact.Revision, id.source, describe(err))
	} else if err != nil {
		result.problem = retryable(v1alpha1.SourceUnavailableReason, "cannot fetch the artifact %s of the %s: %v", id.artifact.Revision, id.source, err)
	}
	return result
}

// describe gives the code of a limit, and none for any other error.
func describe(err error) string {
	if fault.CodeOf(err) == fault.LimitExceeded {
		return fault.Describe(err)
	}
	return err.Error()
}
