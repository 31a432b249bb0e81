package host

import (
	"context"
	"io/fs"
	"path"
	"runtime/debug"
	"slices"
	"sync"
	"time"
	"unique"

	"github.com/go-logr/logr"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/telo-operator/telo-operator/internal/kernel/remote"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/internal/text"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

const (
	// spareTime keeps a program for the undos that follow the end of its boot, and for their retries.
	spareTime = 2 * lastDelay
	// maxSpare bounds the programs that are kept so.
	maxSpare = 16
)

// programs compiles each revision once, for all its boots and undos.
type programs struct {
	runtime *kernel.Runtime
	pool    *schema.Pool

	mu      sync.Mutex
	sources map[sourceKey]*source
	// spare are the sources without users, the one that has been so longest first.
	spare []*source
}

type sourceKey struct{ app, revision string }

// source is an unpacked revision.
type source struct {
	key      sourceKey
	contents *revision.Contents
	files    fs.FS

	// The mutex of programs guards these.
	users  int
	expiry *time.Timer

	// compiling is a lock that can be waited for with a context. It guards result.
	compiling chan struct{}
	result    *compiled
}

// compiled is a revision whose manifests have no errors. It is not changed.
type compiled struct {
	program    *program.Program
	validators *schema.Cache
	store      *validatorStore
	// contents have the imports too. They are also packed, for the manager.
	contents *revision.Contents
	imports  []byte
	warnings []string

	hasCron bool
}

func newPrograms(runtime *kernel.Runtime) *programs {
	return &programs{runtime: runtime, pool: schema.NewPool(), sources: map[sourceKey]*source{}}
}

// acquire returns a revision, which the caller releases.
func (p *programs) acquire(app, id string, archive []byte) (*source, error) {
	key := sourceKey{app, id}
	if known := p.use(key, nil); known != nil {
		return known, nil
	}
	contents, err := revision.Unpack(archive)
	if err != nil {
		return nil, final(runner.LedgerUnavailable, "cannot read the revision %s: %v", id, err)
	}
	files, err := revision.NewFiles(contents.Files)
	if err != nil {
		return nil, final(runner.InvalidSpec, "%v", err)
	}
	return p.use(key, &source{key: key, contents: contents, files: files, compiling: make(chan struct{}, 1)}), nil
}

// use returns the source with a key, or else fresh, which may be nil.
func (p *programs) use(key sourceKey, fresh *source) *source {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sources[key] == nil && fresh != nil {
		p.sources[key] = fresh
	}
	s := p.sources[key]
	if s == nil {
		return nil
	}
	s.users++
	if at := slices.Index(p.spare, s); at >= 0 {
		s.expiry.Stop()
		p.spare = slices.Delete(p.spare, at, at+1)
	}
	return s
}

func (p *programs) release(s *source) {
	if s == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	s.users--
	if s.users > 0 {
		return
	}
	p.spare = append(p.spare, s)
	s.expiry = time.AfterFunc(spareTime, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.evict(s)
	})
	// Only an undo comes back for a program, so one without actions is not worth its memory.
	if s.result == nil || !s.result.program.Declares(actionKind) {
		p.evict(s)
	} else if len(p.spare) > maxSpare {
		p.evict(p.spare[0])
	}
}

func (p *programs) evict(s *source) {
	at := slices.Index(p.spare, s)
	if at < 0 {
		return
	}
	s.expiry.Stop()
	p.spare = slices.Delete(p.spare, at, at+1)
	delete(p.sources, s.key)
	if s.result != nil {
		s.result.validators.Close()
	}
}

func (p *programs) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.spare) > 0 {
		p.evict(p.spare[0])
	}
}

func (p *programs) counts() runner.ValidatorCounts {
	stats := p.pool.Stats()
	return runner.ValidatorCounts{Compiles: stats.Compiles, Hits: stats.Hits, Misses: stats.Misses}
}

// compile compiles a source the first time. Imports are fetched through the host's network, with the
// credentials that the manager gives the caller. No cache holds them, so no other application gets them.
func (p *programs) compile(ctx context.Context, s *source, host kernel.Host, from caller, stored func() map[string][]byte) (*compiled, error) {
	select {
	case s.compiling <- struct{}{}:
		defer func() { <-s.compiling }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s.result != nil {
		return s.result, nil
	}
	result := &compiled{contents: s.contents, store: &validatorStore{stored: stored(), entries: map[string]unique.Handle[string]{}}}
	result.validators = schema.NewCache(schema.CacheOptions{Pool: p.pool, Store: result.store})
	host.Validators = result.validators
	if err := result.compile(ctx, p.runtime, s, host, from); err != nil {
		result.validators.Close()
		return nil, err
	}
	result.store.forgetStored()
	s.result = result
	return result, nil
}

const (
	actionKind = "builtin.effect/Action"
	cronKind   = "builtin.scheduler/Cron"
)

// invalidManifest is the problem of manifests that have errors, with one resource for each.
type invalidManifest struct {
	*runner.Problem
	resources []runner.Resource
}

func (e *invalidManifest) Unwrap() error { return e.Problem }

func (c *compiled) compile(ctx context.Context, runtime *kernel.Runtime, s *source, host kernel.Host, from caller) (err error) {
	fetcher := remote.New(remote.Options{Network: host.Network, Credential: from.pullCredential, MaxBytes: revision.MaxImports})
	if len(s.contents.Imports) > 0 {
		fetcher = remote.Replay(s.contents.Imports)
	}
	host.Fetcher = fetcher
	entry := manifest.Source{Bundle: &manifest.Bundle{Files: s.files, WorkDir: path.Dir(s.contents.Entry)}, Path: s.contents.Entry}
	if c.program, err = compileGuarded(ctx, runtime, entry, host); err != nil {
		return err
	}
	if errs := c.program.Diagnostics.Errors(); len(errs) > 0 {
		trouble := final(runner.InvalidManifest, "%s", text.Describe(errs, fault.Diagnostic.String))
		if fetcher.Unavailable() {
			trouble.Reason, trouble.Final = runner.SourceUnavailable, false
		}
		return &invalidManifest{Problem: trouble, resources: diagnosticResources(errs)}
	}
	for _, warning := range text.First(c.program.Diagnostics.Warnings()) {
		c.warnings = append(c.warnings, text.Clip(warning.String(), text.MaxMessage))
	}
	c.hasCron = c.program.Declares(cronKind)
	if fetched := fetcher.Snapshot(); len(fetched) > 0 {
		return c.addImports(fetched, fetcher.Manifests())
	}
	return nil
}

func (c caller) pullCredential(ctx context.Context, host, repository string) (auth.Credential, error) {
	found, err := ask(ctx, c, runner.PullCredential, runner.Repository{Host: host, Name: repository})
	return auth.Credential{Username: found.Username, Password: found.Password, RefreshToken: found.RefreshToken}, err
}

func (c *compiled) addImports(fetched map[string][]byte, manifests []string) error {
	complete := *c.contents
	complete.Imports = fetched
	c.contents = &complete
	_, err := complete.Pack()
	if err == nil {
		c.imports, err = revision.PackImports(fetched, manifests...)
	}
	if err != nil {
		return final(runner.InvalidSpec, "%s", fault.Describe(err))
	}
	return nil
}

// compileGuarded keeps a bug in the compiler from ending the runner, and the application's siblings with it.
func compileGuarded(ctx context.Context, runtime *kernel.Runtime, entry manifest.Source, host kernel.Host) (_ *program.Program, err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = final(runner.InvalidManifest, "%s: the compiler panicked: %v", fault.Internal, panicked)
			logr.FromContextOrDiscard(ctx).Error(err, "Cannot compile a revision", "stack", string(debug.Stack()))
		}
	}()
	return runtime.Compile(ctx, entry, host), nil
}

// hasService reports whether the targets of the configuration that is booted include a service.
func hasService(app *kernel.App) bool {
	return slices.ContainsFunc(app.Program().Root.Document.Refs, func(ref *program.Ref) bool {
		return ref.Path[0] == "targets" && ref.Target.Kind.Is(program.Service)
	})
}
