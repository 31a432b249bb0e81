package controllers

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cluster/ledger"
	"github.com/telo-operator/telo-operator/cluster/objects"
	"github.com/telo-operator/telo-operator/cluster/validators"
	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// errStale starts a boot over that has not become ready.
var errStale = errors.New("something that the boot has read has changed")

// bootRun is the part of a boot that only its own goroutine touches.
type bootRun struct {
	*boot
	// lifetime ends when the boot is retired, and patience when its inverses are given up.
	lifetime, patience context.Context //nolint:containedctx // Inverses get contexts that cannot be cancelled.
	revision           *ledger.Revision
	program            *program.Program
	validators         *validators.Revision
	delays             backoff
}

func (b *bootRun) run(ctx context.Context) {
	b.lifetime = ctx
	defer func() {
		if b.validators != nil {
			b.validators.Close()
		}
	}()
	defer b.giveUp()
	for {
		err := b.try(ctx)
		if ctx.Err() != nil {
			return
		}
		if trouble := problemOf(err, v1alpha1.InitFailedReason); trouble.final {
			b.advance(func(p *progress) { p.phase, p.problem = invalid, trouble })
			return
		} else if !errors.Is(err, errStale) {
			b.advance(func(p *progress) { p.problem = trouble })
		}
		if !b.awaitRetry(ctx) {
			return
		}
	}
}

// try boots once. It returns when the boot is cancelled, or has to start over, with everything unwound.
func (b *bootRun) try(ctx context.Context) error {
	if err := b.load(ctx); err != nil {
		return err
	}
	sandbox, entry, err := b.app.openSandbox(ctx, b.revision)
	if err != nil {
		return err
	}
	defer sandbox.Close()
	b.advance(func(*progress) { b.sandbox = sandbox })
	if job := b.finishedJob(); job != nil && len(b.app.ledger.Head().Effects) == 0 {
		b.showJob(job)
		<-ctx.Done()
		return nil
	}
	host := b.host(ctx, sandbox.Host())
	if err := b.compile(ctx, entry, host); err != nil {
		return err
	}
	host.SecretEnv = b.revision.Sensitive
	app, err := b.app.r.runtime.New(b.program, host)
	if err != nil {
		return final(v1alpha1.InvalidSpecReason, "%s", fault.Describe(err))
	}
	if b.revision.Pods != nil {
		return b.prepareWorkload(ctx, app)
	}
	sandbox.Attach(app)
	err = b.drive(ctx, app)
	b.unwind(app)
	if err == nil {
		// The sandbox stays, so that a job that replaces a service can take its ports away.
		<-ctx.Done()
	}
	return err
}

func (b *bootRun) host(ctx context.Context, confined kernel.Host) kernel.Host {
	if b.validators == nil {
		b.validators = b.app.r.validators.Open(ctx, b.app.latest.Load())
	}
	confined.Validators, confined.ClaimTick = b.validators.Cache, b.app.ticks.claim
	confined.Changed, confined.Wake, confined.Served = b.changed, b.poke, b.app.metrics.Served
	confined.Durable = b.app.durable(objects.Account{Name: b.revision.ServiceAccount}, b.journal, b.purpose == resuming, b.reboot)
	return confined
}

func (b *boot) changed() {
	b.app.wake()
	if b.serves.Load() {
		b.poke()
	}
}

func (b *boot) reboot() {
	if !b.stale.Swap(true) {
		b.poke()
		b.app.wake()
	}
}

// drive returns nil when the kernel has nothing more to do.
func (b *bootRun) drive(ctx context.Context, app *kernel.App) error {
	if b.purpose != resuming {
		b.stale.Store(false)
	}
	b.advance(func(p *progress) { b.kernel, b.live, p.phase = app, p.problem == nil, initializing })
	if err := b.initialize(ctx, app); err != nil {
		return err
	}
	b.advance(func(p *progress) {
		if p.problem == nil || p.problem.reason != v1alpha1.TargetFailedReason {
			b.live, p.problem = true, nil
		}
		p.phase, p.initialized = runningTargets, true
	})
	if err := b.runTargets(ctx, app); err != nil {
		return err
	}
	if b.progress().job && len(b.app.ledger.Head().Effects) == 0 {
		return nil
	}
	return b.keep(ctx, app)
}

// initialize retries only what has failed or was deferred, until nothing is left.
func (b *bootRun) initialize(ctx context.Context, app *kernel.App) error {
	for {
		b.app.metrics.Passed()
		err := app.Init(ctx)
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		b.advance(func(p *progress) {
			p.take(app)
			b.live, p.initialized, p.problem = false, false, initProblem(p.resources, err)
		})
		if kernel.IsFatal(err) {
			return final(v1alpha1.InitFailedReason, "%s", fault.Describe(err))
		}
		if !b.awaitRetry(ctx) {
			return ctx.Err()
		}
		if b.mustStartOver() {
			return errStale
		}
		app.Recover(ctx)
	}
}

// mustStartOver leaves a stale boot that has served to the reconciler, which replaces it without a gap.
func (b *bootRun) mustStartOver() bool {
	return b.stale.Load() && b.purpose != resuming && !b.serves.Load()
}

func (b *bootRun) awaitRetry(ctx context.Context) bool {
	for b.pause(ctx, &b.delays) {
		if !b.suspended.Load() {
			return true
		}
	}
	return false
}

// keep lets a kernel run until the boot ends, and retries the inverses that its failed runs leave.
func (b *bootRun) keep(ctx context.Context, app *kernel.App) error {
	for !b.mustStartOver() {
		var retry <-chan time.Time
		refusals := app.Report().Refusals
		if len(refusals) > 0 {
			retry = time.After(b.delays.next())
		}
		if shown := b.progress().refusals; !slices.Equal(shown, refusals) {
			b.advance(func(p *progress) { p.refusals = refusals })
		}
		select {
		case <-ctx.Done():
			return nil
		case <-b.poked:
		case <-retry:
			app.Recover(ctx)
		}
	}
	return errStale
}

// unwind undoes the process effects. It retries those that refuse, until they are given up.
func (b *bootRun) unwind(app *kernel.App) {
	ctx := context.WithoutCancel(b.lifetime)
	b.advance(func(p *progress) {
		if b.live {
			p.take(app)
		}
		b.live, b.kernel = false, nil
	})
	defer b.advance(func(p *progress) { p.refusals = nil })
	defer b.stuck.Store(false)
	var delays backoff
	for app.Undo(ctx) != nil {
		refusals := b.processRefusals(app)
		b.stuck.Store(true)
		b.advance(func(p *progress) { p.refusals = refusals })
		if len(refusals) == 0 || !b.pause(b.patience, &delays) {
			if err := app.Teardown(ctx); err != nil && len(refusals) > 0 {
				b.app.log.Error(err, "Gave up unwinding a revision", "revision", b.id)
			}
			return
		}
	}
}

// processRefusals leaves out the inverses of durable effects, which the ledger looks after.
func (b *bootRun) processRefusals(app *kernel.App) []kernel.RefusalReport {
	return slices.DeleteFunc(app.Report().Refusals, func(refusal kernel.RefusalReport) bool {
		return isRecorded(b.app.ledger.Head(), refusal.Resource)
	})
}

// undo rolls back a first `do` of this boot.
func (b *bootRun) undo(record effects.Record) error {
	return b.app.undo(b.lifetime, record, undoPolicy{})
}
