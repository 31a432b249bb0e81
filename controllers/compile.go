package controllers

import (
	"context"
	"io/fs"
	"path"
	"runtime/debug"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cluster/confine"
	"github.com/telo-operator/telo-operator/cluster/ledger"
	"github.com/telo-operator/telo-operator/cluster/objects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/remote"
)

// load prefers the revision as the ledger keeps it, which has the imports that were fetched for it.
func (b *bootRun) load(ctx context.Context) error {
	stored, err := b.app.ledger.Revision(ctx, b.id)
	if err == nil && stored != nil && b.program == nil {
		b.revision = stored
	}
	if b.revision == nil {
		return missingRevision(b.id, err)
	}
	b.journal.Bind(b.revision)
	b.learnPlacement(b.revision)
	return nil
}

func missingRevision(id string, err error) error {
	if err != nil {
		return ledgerError(err)
	}
	return passing(v1alpha1.LedgerUnavailableReason, "the ledger has lost the revision %s", id)
}

// compile compiles the revision the first time, and completes it with its imports.
func (b *bootRun) compile(ctx context.Context, entry manifest.Source, host kernel.Host) error {
	if b.program != nil {
		return nil
	}
	if err := b.revision.CheckSize(); err != nil {
		return final(v1alpha1.InvalidSpecReason, "%s", fault.Describe(err))
	}
	fetcher := fetcherOf(b.revision, host)
	host.Fetcher = fetcher
	compiled, err := compileGuarded(ctx, b.app.r.runtime, entry, host)
	if err != nil {
		return err
	}
	if errs := compiled.Diagnostics.Errors(); len(errs) > 0 {
		b.advance(func(p *progress) { p.resources = diagnosticStatuses(errs) })
		trouble := final(v1alpha1.InvalidManifestReason, "%s", describeAll(errs, fault.Diagnostic.String))
		if fetcher.Unavailable() {
			trouble.reason, trouble.final = v1alpha1.SourceUnavailableReason, false
		}
		return trouble
	}
	if imports := fetcher.Snapshot(); len(imports) > 0 {
		complete := *b.revision
		complete.Imports = imports
		if err := complete.CheckSize(); err != nil {
			return final(v1alpha1.InvalidSpecReason, "%s", fault.Describe(err))
		}
		b.revision = &complete
		b.journal.Bind(b.revision)
	}
	b.program = compiled
	b.advance(func(p *progress) { *p = progress{phase: initializing, valid: true} })
	return nil
}

// compileGuarded keeps a bug in the compiler from ending the manager, which would meet the same manifest at every start.
func compileGuarded(ctx context.Context, runtime *kernel.Runtime, entry manifest.Source, host kernel.Host) (_ *program.Program, err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = final(v1alpha1.InvalidManifestReason, "%s: the compiler panicked: %v", fault.Internal, panicked)
			log.FromContext(ctx).Error(err, "Cannot compile a revision", "stack", string(debug.Stack()))
		}
	}()
	return runtime.Compile(ctx, entry, host), nil
}

func fetcherOf(revision *ledger.Revision, host kernel.Host) *remote.Fetcher {
	const maxFetched = 16 << 20
	if len(revision.Imports) > 0 {
		return remote.Replay(revision.Imports)
	}
	return remote.New(remote.Options{Network: host.Network, MaxBytes: maxFetched})
}

// openSandbox returns the confinement for one boot of a revision, and the place of its manifest.
func (a *application) openSandbox(ctx context.Context, revision *ledger.Revision) (*confine.Sandbox, manifest.Source, error) {
	files, err := confine.NewFiles(revision.Files)
	if err != nil {
		return nil, manifest.Source{}, err
	}
	folder := path.Dir(revision.Entry)
	entry := manifest.Source{Bundle: &manifest.Bundle{Files: files, WorkDir: folder}, Path: revision.Entry}
	working, err := fs.Sub(files, folder)
	if err != nil {
		return nil, entry, err
	}
	texts := make(map[string]string, len(revision.Env))
	for name, data := range revision.Env {
		texts[name] = string(data)
	}
	sandbox, err := a.r.confiner.Open(ctx, a.latest.Load(), working, texts)
	if err != nil {
		return nil, entry, passing(v1alpha1.InitFailedReason, "%s", fault.Describe(err))
	}
	return sandbox, entry, nil
}

func (a *application) durable(account objects.Account, journal *ledger.Journal, resumed bool, reboot func()) kernel.Durable {
	return kernel.Durable{
		Ledger: journal, Objects: a.r.objects.Client(a.key, account, journal), Resumed: resumed, Reboot: reboot,
	}
}
