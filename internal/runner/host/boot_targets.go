package host

import (
	"context"
	"time"

	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/internal/text"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

// runTargets returns an error if the revision has to be booted again. The failure of a job is a result.
func (b *bootRun) runTargets(ctx context.Context, app *kernel.App) (isJob bool, _ error) {
	if b.finished != nil {
		b.showJob(*b.finished)
		return true, nil
	}
	if !hasService(app) && b.purpose == runner.Update {
		return b.runJob(ctx, app)
	}
	if err := app.RunTargets(ctx); err != nil {
		report := app.Report()
		b.advance(func() {
			describe(&b.progress, report)
			b.kernel = nil
		})
		return false, retryable(runner.TargetFailed, "%s", fault.Describe(err))
	}
	b.showService(app)
	return false, nil
}

// runJob runs targets among which is no service, under a permit. It records their result before it
// shows it, so that nobody sees a result that a restart forgets.
func (b *bootRun) runJob(ctx context.Context, app *kernel.App) (isJob bool, _ error) {
	w := b.app.beginWork(b.interrupt)
	defer w.end()
	if _, err := ask(ctx, b.ledger.caller, runner.BeginJob, w.id); err != nil {
		return false, retryable(runner.LedgerUnavailable, "%v", err)
	}
	if err := w.start(); err != nil {
		return false, err
	}
	failure := app.RunTargets(ctx)
	w.finish()
	if failure != nil && ctx.Err() != nil {
		return false, failure
	}
	// A target that leaves something running, such as a server that its steps start, is a service after all.
	if failure == nil && app.Held() {
		b.showService(app)
		return false, nil
	}
	result := runner.JobResult{Resources: resourcesOf(app.Report().Resources), Warnings: b.compiled.warnings}
	if failure != nil {
		result.Failure = text.Clip(fault.Describe(failure), text.MaxMessage)
	}
	for {
		_, err := ask(b.lifetime, b.ledger.caller, runner.FinishJob, runner.Finish{Work: w.id, Result: result})
		if err == nil {
			b.showJob(result)
			return true, nil
		}
		trouble := retryable(runner.LedgerUnavailable, "%v", err)
		if isRefused(err) {
			return false, trouble
		}
		b.advance(func() { b.progress.Problem = trouble })
		if !b.pause(b.lifetime) {
			return false, b.lifetime.Err()
		}
	}
}

func (b *bootRun) showService(app *kernel.App) {
	b.advance(func() {
		b.kernel, b.progress.Phase, b.progress.Problem = app, runner.Ready, nil
		b.becomeReady()
	})
}

func (b *bootRun) showJob(result runner.JobResult) {
	b.advance(func() {
		b.kernel = nil
		b.progress = runner.Progress{Phase: runner.Ready, Valid: true, Initialized: true, Job: true, Resources: result.Resources, Warnings: b.compiled.warnings}
		if result.Failure != "" {
			b.progress.Phase, b.progress.Problem = runner.Failed, final(runner.TargetFailed, "%s", result.Failure)
			return
		}
		b.becomeReady()
	})
}

// becomeReady lets a boot that resumes serve at once. An attempt waits to be promoted.
func (b *bootRun) becomeReady() {
	b.served = true
	b.app.metrics.Booted(time.Since(b.began))
	if b.purpose == runner.Resume {
		b.app.promote(b.boot)
	}
}
