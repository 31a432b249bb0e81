package controllers

import (
	"context"
	"slices"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cluster/ledger"
)

// resume brings the ready revision back after a restart, whatever has become of the spec.
func (p *pass) resume(context.Context) error {
	if ready := p.ledger.Head().Ready; p.serving == nil && ready != "" {
		p.serving = p.newBoot(resuming, ready)
	}
	return nil
}

// promote makes an attempt that is ready the serving boot: it records that, hands over the ports, and
// lets the previous one drain.
func (p *pass) promote(ctx context.Context) error {
	if p.attempt == nil || p.attempt.progress().phase != ready {
		return nil
	}
	how := ledger.Serving
	if p.attempt.purpose == rollingBack {
		how = ledger.Restored
	} else if p.attempt.progress().job {
		how = ledger.Completed
	}
	if err := p.attempt.journal.Commit(ctx, how); err != nil {
		return ledgerError(err)
	}
	p.attempt.handOver()
	p.replaceServing()
	p.serving, p.attempt = p.attempt, nil
	return nil
}

// rollOut sees to it that the right revision is attempted, if any needs to be.
func (p *pass) rollOut(ctx context.Context) error {
	p.clock.watch(p)
	if p.desired != nil && p.ledger.Head().RolledBack != nil && !p.rolledBack() {
		if err := p.ledger.Reopen(ctx); err != nil {
			return ledgerError(err)
		}
	}
	if p.object.Spec.Suspend {
		return nil
	}
	if p.desired == nil {
		// A source may be missing just for a moment, which is no reason to interrupt a migration.
		if p.attempt != nil && p.attempt.intent != p.intent() {
			p.retire(&p.attempt)
		}
		return nil
	}
	if err := p.giveUpOverdue(ctx); err != nil {
		return err
	}
	purpose, id := p.target()
	if b := p.attempt; b != nil && (b.purpose != purpose || b.id != id || b.progress().phase == failed && p.jobIsDue()) {
		p.retire(&p.attempt)
	}
	if p.attempt == nil && p.needsBoot(purpose, id) && p.mayBoot(ctx, id) {
		p.attempt = p.newBoot(purpose, id)
		p.clock.restart()
	}
	if p.attempt != nil {
		p.attempt.intent = p.intent()
	}
	if id == "" && p.ledger.Head().Unsettled && !p.draining() {
		return ledgerError(p.ledger.Discard(ctx))
	}
	return nil
}

// target returns the revision that should be ready. After a rollback there may be none.
func (p *pass) target() (purpose, string) {
	if p.rolledBack() {
		return rollingBack, p.ledger.Head().Ready
	}
	return updating, p.desired.ID
}

func (p *pass) rolledBack() bool {
	return p.desired != nil && p.ledger.Head().RolledBack.Covers(p.desired, p.intent(), requestOf(p.object))
}

func (p *pass) jobIsDue() bool { return !p.ledger.Head().Job.Covers(p.desired, requestOf(p.object)) }

// needsBoot reports whether the serving boot falls short of a target.
func (p *pass) needsBoot(purpose purpose, id string) bool {
	head := p.ledger.Head()
	switch {
	case id == "":
		return false
	case id != head.Ready || head.Unsettled || p.serving == nil || p.serving.stale.Load():
		return true
	}
	return purpose == updating && head.Job != nil && (p.jobIsDue() || head.Job.Failure != "")
}

func (p *pass) mayBoot(ctx context.Context, id string) bool {
	if id != p.ledger.Head().Ready {
		if unmet := p.unmetDependency(ctx); unmet != nil {
			p.obstruct(unmet)
			return false
		}
	}
	// Two attempts must not run their targets at once. One that has served may still drain.
	if slices.ContainsFunc(p.retired, func(b *boot) bool { return b.progress().phase != ready && !b.stopped() }) {
		return false
	}
	if p.serving != nil && p.serving.id == id && p.serving.stale.Load() {
		if p.await(p.reboots.until) {
			return false
		}
		p.reboots.next()
	}
	return true
}

// giveUpOverdue records the rollback of a new revision that has timed out, if the spec asks for one.
func (p *pass) giveUpOverdue(ctx context.Context) error {
	b := p.attempt
	if p.object.Spec.OnFailure != v1alpha1.Rollback || b == nil || b.purpose != updating ||
		b.id != p.desired.ID || b.id == p.ledger.Head().Ready || !p.timedOut(&p.clock.started) {
		return nil
	}
	reached := b.progress()
	if reached.phase == invalid && !p.ledger.Head().Unsettled {
		return nil
	}
	return ledgerError(p.ledger.RollBack(ctx, ledger.RolledBack{
		Revision: b.id, Intent: p.intent(), Request: requestOf(p.object),
		Cause: clip(reached.cause().message, maxMessage), Resources: boundResources(reached.resources),
	}))
}

// grant lets one boot write: the attempt, or else the serving one if no attempt has changed anything.
func (p *pass) grant(context.Context) error {
	suspended := p.object.Spec.Suspend
	switch {
	case p.attempt != nil:
		p.ledger.Grant(p.attempt.journal, !suspended)
		p.attempt.suspend(suspended)
	case p.serving != nil && !p.ledger.Head().Unsettled:
		p.ledger.Grant(p.serving.journal, !suspended)
	default:
		p.ledger.Grant(nil, false)
	}
	return nil
}
