package controllers

import (
	"context"
	"slices"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cluster/ledger"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/program"
)

// runTargets returns an error if the revision has to be booted again. The failure of a job is a result.
func (b *bootRun) runTargets(ctx context.Context, app *kernel.App) error {
	if job := b.finishedJob(); job != nil {
		b.showJob(job)
		return nil
	}
	service := hasService(b.program)
	if b.purpose != updating && b.app.ledger.Head().ReadyIsJob {
		b.showJob(&ledger.Job{})
		return nil
	}
	request := requestOf(b.app.latest.Load())
	err := app.RunTargets(ctx)
	switch {
	case err != nil && ctx.Err() != nil:
		return err
	case err != nil && (service || b.purpose != updating):
		b.advance(func(p *progress) { p.take(app); b.live = false })
		return passing(v1alpha1.TargetFailedReason, "%s", fault.Describe(err))
	case err != nil || !service && !app.Held() && b.purpose == updating:
		return b.finishJob(ctx, app, request, err)
	}
	if b.purpose == resuming {
		b.handOver()
	}
	b.serves.Store(true)
	b.advance(func(p *progress) { b.live, p.phase, p.problem = true, ready, nil })
	return nil
}

// finishedJob returns the result that stands for this boot's targets, or nil if they have to run.
func (b *bootRun) finishedJob() *ledger.Job {
	job, request := b.app.ledger.Head().Job, ""
	if b.purpose == updating {
		request = requestOf(b.app.latest.Load())
	}
	if !job.Covers(b.revision, request) || b.purpose != updating && job.Failure != "" {
		return nil
	}
	return job
}

// finishJob records a job's result before it shows it, so that nobody sees a result that a restart forgets.
func (b *bootRun) finishJob(ctx context.Context, app *kernel.App, request string, failure error) error {
	job := &ledger.Job{Spec: b.revision.Spec, Request: request, Resources: boundResources(resourceStatuses(app.Report()))}
	if failure != nil {
		job.Failure = clip(fault.Describe(failure), maxMessage)
	}
	for {
		err := b.app.ledger.Finish(ctx, *job)
		if err == nil {
			b.showJob(job)
			return nil
		}
		b.advance(func(p *progress) { p.problem = problemOf(err, v1alpha1.LedgerUnavailableReason) })
		if !b.pause(ctx, &b.delays) {
			return ctx.Err()
		}
	}
}

func (b *bootRun) showJob(job *ledger.Job) {
	b.serves.Store(job.Failure == "")
	b.advance(func(p *progress) {
		b.live, *p = false, progress{phase: ready, valid: true, initialized: true, job: true, resources: job.Resources}
		if job.Failure != "" {
			p.phase, p.problem = failed, final(v1alpha1.TargetFailedReason, "%s", job.Failure)
		}
	})
}

func hasService(compiled *program.Program) bool {
	return slices.ContainsFunc(compiled.Root.Document.Refs, func(ref *program.Ref) bool {
		return ref.Path[0] == "targets" && ref.Target.Kind.Is(program.Service)
	})
}
