package controllers

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/telo-operator/telo-operator/effects"
)

// sweep is the task that undoes durable effects, and retries until none is left to undo.
type sweep struct {
	task
	policy undoPolicy
	// trouble is the ledger's own error in the last round.
	trouble atomic.Pointer[problem]
	// rounds counts the rounds that have ended.
	rounds atomic.Int64
}

// prune undoes what no revision wants any more, once those that used it have drained.
func (p *pass) prune(context.Context) error {
	for _, b := range p.retired {
		if b.stuck.Load() && p.timedOut(&b.stuckSince) {
			b.giveUp()
		}
	}
	if p.object.Spec.Suspend {
		if p.sweep != nil {
			p.sweep.cancel()
		}
		return nil
	}
	p.undoEffects(undoPolicy{})
	return nil
}

// undoEffects sees to it that a sweep with the given policy runs, if there is something to undo.
func (p *pass) undoEffects(policy undoPolicy) {
	if p.sweep != nil && p.sweep.policy != policy {
		p.sweep.cancel()
	}
	if p.sweep != nil || p.draining() || !p.ledger.Head().Undoing() {
		return
	}
	a, s, stuck := p.application, &sweep{policy: policy}, slices.Clone(p.retired)
	// What a refusing process effect depends on is still declared by its boot.
	inUse := func(id string) bool {
		return slices.ContainsFunc(stuck, func(b *boot) bool { _, declared := b.journal.Declared(id); return declared })
	}
	p.sweep = s
	p.start(&s.task, func(ctx context.Context) { s.run(ctx, a, inUse) })
}

func (s *sweep) run(ctx context.Context, a *application, inUse func(string) bool) {
	inverse := func(ctx context.Context, record effects.Record) error { return a.undo(ctx, record, s.policy) }
	var delays backoff
	for {
		err := a.ledger.Sweep(ctx, inverse, inUse)
		if ctx.Err() != nil {
			return
		}
		s.trouble.Store(problemOf(ledgerError(err), ""))
		s.rounds.Add(1)
		a.wake()
		if !a.ledger.Head().Undoing() || !s.pause(ctx, &delays) {
			return
		}
	}
}
