package host

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

const (
	wholeStage = math.MaxInt32
	// stageTime is how long a boot keeps others off the stage. A job may run for hours.
	stageTime = 10 * time.Second
)

// errStale starts a boot over that has not become ready.
var errStale = errors.New("something that the boot has read has changed")

// bootRun is the part of a boot that only its own goroutine touches.
type bootRun struct {
	*boot
	// lifetime ends when the boot is stopped, and patience when its inverses are given up.
	lifetime, patience context.Context //nolint:containedctx // Inverses get contexts that cannot be cancelled.
	// interrupt ends the present try.
	interrupt context.CancelCauseFunc
	archive   []byte
	finished  *runner.JobResult
	alone     bool
	// validators are those that were kept, for a boot that is restored.
	validators map[string][]byte
	source     *source
	// delays come after failures, and restarts after changes to what the boot has read.
	delays, restarts backoff
	// news is signalled when the kernel's report may have changed.
	news chan struct{}
	// served is set once the boot has been ready.
	served bool
}

func newBootRun(a *application, order runner.Boot, restored *kept) *bootRun {
	b := &bootRun{archive: order.Archive, finished: order.Finished, alone: order.Alone, news: make(chan struct{}, 1), boot: &boot{
		app: a, id: order.ID, revision: order.Revision, purpose: order.Purpose, basis: order.Basis, began: time.Now(),
		poked: make(chan struct{}, 1), settled: make(chan struct{}), progress: runner.Progress{Phase: runner.Queued},
	}}
	b.lifetime, b.cancel = context.WithCancel(a.host.ctx)
	b.patience, b.giveUp = context.WithCancel(a.host.ctx)
	from := caller{a.host.manager, a.name, order.ID}
	b.ledger = newLedger(from, order.Records, b)
	b.objects, b.lookups = newObjects(from, b.ledger, restored), newLookups(from, restored)
	if restored != nil {
		b.validators = restored.validators
	}
	return b
}

// run takes the revision to readiness, keeps it there, and unwinds it when the boot is stopped.
func (b *bootRun) run() {
	defer b.giveUp()
	defer b.advance(b.settle)
	if !b.takeStage() {
		return
	}
	defer func() { b.app.host.programs.release(b.source) }()
	for {
		ctx, interrupt := context.WithCancelCause(b.lifetime)
		b.interrupt = interrupt
		err := b.try(ctx)
		if errors.Is(context.Cause(ctx), errPermitRanOut) {
			err = retryable(runner.LedgerUnavailable, "%v", errPermitRanOut)
		}
		interrupt(nil)
		if b.lifetime.Err() != nil {
			return
		}
		pause := b.pause
		switch trouble := problemOf(err); {
		case trouble.Final:
			b.advance(func() { b.progress.Phase, b.progress.Problem = runner.Invalid, trouble })
			<-b.lifetime.Done()
			return
		case errors.Is(err, errStale):
			pause = b.pauseToStartOver
		default:
			b.advance(func() { b.progress.Problem = trouble })
		}
		if !pause(b.lifetime) {
			return
		}
	}
}

// pauseToStartOver does not sit out the delay that earlier failures have earned, since the change may be
// what mends them. Only changes that keep coming slow it down.
func (b *bootRun) pauseToStartOver(ctx context.Context) bool {
	timer := time.AfterFunc(b.restarts.next(), b.wake)
	defer timer.Stop()
	return b.pause(ctx)
}

// takeStage waits until no boot runs alone, or for this one's turn to.
func (b *bootRun) takeStage() bool {
	stage, share := b.app.host.stage, int64(1)
	if b.alone {
		share = wholeStage
	}
	if stage.Acquire(b.lifetime, share) != nil {
		return false
	}
	go func() {
		defer stage.Release(share)
		select {
		case <-b.settled:
		case <-time.After(stageTime):
		}
	}()
	b.advance(func() { b.progress.Phase = runner.Compiling })
	// If what follows kills the process, the manager must know who was at work.
	b.app.host.manager.outbox.flush(b.lifetime)
	return true
}

// try boots once. It returns when ctx is cancelled, or the boot has to start over, with everything unwound.
func (b *bootRun) try(ctx context.Context) (err error) {
	if b.source == nil {
		if b.source, err = b.app.host.programs.acquire(b.app.name, b.revision, b.archive); err != nil {
			return err
		}
		b.archive = nil
	}
	made, err := b.app.newKernel(ctx, setup{
		source: b.source, files: b.app.files(), caller: b.ledger.caller, validators: b.validators,
		durable: kernel.Durable{Ledger: b.ledger, Objects: b.objects, Lookups: b.lookups, Resumed: b.purpose == runner.Resume, Reboot: b.reboot},
		changed: b.changed, wake: b.wake, compiled: b.compiledTo, served: b.countResponse,
		wrote: func(location string) { b.advance(func() { b.wroteFiles = location }) },
	})
	if invalid, isInvalid := errors.AsType[*invalidManifest](err); isInvalid {
		b.advance(func() { b.progress.Resources = invalid.resources })
	}
	if err != nil {
		return err
	}
	defer made.sandbox.Close()
	b.advance(func() { b.sandbox = made.sandbox })
	err = b.drive(ctx, made.app)
	b.unwind(made.app)
	if err == nil {
		// The sandbox stays, so that a job that replaces a service can take its ports away.
		<-ctx.Done()
	}
	return err
}

func (b *bootRun) compiledTo(result *compiled) {
	b.advance(func() {
		if b.compiled == nil {
			b.compiled, b.unsent, b.validators = result, true, nil
			b.progress = runner.Progress{Phase: runner.Initializing, Valid: true, Warnings: result.warnings}
		}
	})
}

// changed is called by the kernel. A boot that serves then looks whether there is something to mend.
func (b *bootRun) changed() {
	b.app.changed()
	select {
	case b.news <- struct{}{}:
	default:
	}
}

// drive returns nil when the kernel has nothing more to do.
func (b *bootRun) drive(ctx context.Context, app *kernel.App) error {
	b.advance(func() {
		b.stale = b.stale && b.purpose == runner.Resume
		b.progress.Phase = runner.Initializing
		if b.progress.Problem == nil {
			b.kernel = app
		}
	})
	if err := b.initialize(ctx, app); err != nil {
		return err
	}
	b.advance(func() {
		if b.progress.Problem == nil || b.progress.Problem.Reason != runner.TargetFailed {
			b.kernel, b.progress.Problem = app, nil
		}
		b.initialized, b.progress.Phase, b.progress.Initialized = app, runner.RunningTargets, true
		b.follows, b.outputs = app.FollowsInputs(), outputsOf(app)
	})
	// What it reads may have changed while no boot was watching, and only an attempt prunes.
	if b.purpose == runner.Resume && b.ledger.holdsUndeclared(b.revision) {
		b.reboot()
	}
	isJob, err := b.runTargets(ctx, app)
	if err != nil || isJob && !app.FollowsInputs() && len(b.ledger.declarations()) == 0 {
		return err
	}
	return b.keepRunning(ctx, app, !isJob)
}

// initialize retries only what has failed or was deferred, until nothing is left.
func (b *bootRun) initialize(ctx context.Context, app *kernel.App) error {
	for {
		b.advance(func() { b.passes++ })
		err := app.Init(ctx)
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		report := app.Report()
		b.advance(func() {
			describe(&b.progress, report)
			b.kernel, b.progress.Initialized, b.progress.Problem = nil, false, initProblem(report, err)
		})
		if kernel.IsFatal(err) {
			return final(runner.InitFailed, "%s", fault.Describe(err))
		}
		if !b.pause(ctx) {
			return ctx.Err()
		}
		if b.mustStartOver() {
			return errStale
		}
		app.Recover(ctx)
	}
}

// mustStartOver leaves a stale boot that has served to the manager, which replaces it without a gap.
func (b *bootRun) mustStartOver() bool {
	b.app.mu.Lock()
	defer b.app.mu.Unlock()
	return b.stale && b.purpose != runner.Resume && !b.served
}

// pause waits until it is time to try again, and reports whether to go on.
func (b *bootRun) pause(ctx context.Context) bool {
	var timeout <-chan time.Time
	b.advance(func() {
		b.paused = true
		b.tries++
		if !b.isDriven() {
			timeout = time.After(b.delays.next())
		}
	})
	select {
	case <-timeout:
	case <-b.poked:
	case <-ctx.Done():
	}
	b.advance(func() { b.paused = false })
	return ctx.Err() == nil
}

// keepRunning lets a kernel run until the boot ends. It retries the inverses that its failed runs
// leave, and has a service that fails booted again.
func (b *bootRun) keepRunning(ctx context.Context, app *kernel.App, isService bool) error {
	var shown []kernel.RefusalReport
	for {
		var retry <-chan time.Time
		report := app.Report()
		if len(report.Refusals) > 0 {
			retry = time.After(b.delays.next())
		}
		if !slices.Equal(shown, report.Refusals) {
			shown = report.Refusals
			b.advance(func() { b.progress.Refusals = refusalsOf(shown) })
		}
		if failure := app.Failure(); isService && failure != nil {
			b.advance(func() {
				b.stale, b.progress.Problem = true, retryable(runner.TargetFailed, "%s", fault.Describe(failure))
			})
			isService = false
		}
		select {
		case <-ctx.Done():
			return nil
		case <-b.news:
			continue
		case <-b.poked:
		case <-retry:
		}
		if len(shown) > 0 {
			app.Recover(ctx)
			// What Recover itself announces is no reason to skip the next delay.
			select {
			case <-b.news:
			default:
			}
		}
	}
}

// unwind undoes the process effects. It retries those that refuse, until they are given up.
func (b *bootRun) unwind(app *kernel.App) {
	ctx := context.WithoutCancel(b.lifetime)
	b.advance(func() {
		if b.kernel != nil {
			describe(&b.progress, app.Report())
		}
		b.kernel, b.initialized = nil, nil
	})
	var delays backoff
	for app.Undo(ctx) != nil {
		// The inverses of durable effects are the ledger's to look after.
		refusals := slices.DeleteFunc(app.Report().Refusals, func(r kernel.RefusalReport) bool { return b.ledger.isRollingBack(r.Resource) })
		b.advance(func() { b.stuck, b.progress.Refusals = len(refusals) > 0, refusalsOf(refusals) })
		if len(refusals) > 0 {
			select {
			case <-time.After(delays.next()):
				continue
			case <-b.poked:
				continue
			case <-b.patience.Done():
			}
		}
		if err := app.Teardown(ctx); err != nil && len(refusals) > 0 {
			b.app.log.Error(err, "Gave up unwinding a revision", "revision", b.revision)
		}
		break
	}
	b.advance(func() {
		if b.stuck && b.stop != 0 {
			b.expectStop()
		}
		b.stuck, b.progress.Refusals = false, nil
	})
	// A call that cannot be interrupted outlasts the teardown. The boot stays, so that it shows as hung.
	for app.Calls() > 0 && b.app.host.ctx.Err() == nil {
		time.Sleep(20 * time.Millisecond)
	}
}
