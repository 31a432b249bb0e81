package controllers

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/telo-operator/telo-operator/effects"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// sweeper runs one round of inverses at a time, beside the passes. It is safe for concurrent use.
type sweeper struct {
	mu sync.Mutex
	// policy and cancel are set while a round is under way.
	policy *plan.Policy
	cancel context.CancelFunc
	last   plan.Swept
}

func (s *sweeper) state() (*plan.Policy, plan.Swept) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.policy, s.last
}

// stop reports whether a round has yet to end.
func (s *sweeper) stop() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cancel != nil {
		s.cancel()
	}
	return s.cancel != nil
}

// startSweep wakes the reconciler when the round has ended.
func (a *application) startSweep(order plan.Sweep, files runner.Files) {
	ctx, cancel := context.WithCancel(logr.NewContext(a.r.tasks.ctx, a.log))
	s := &a.sweeper
	s.mu.Lock()
	s.policy, s.cancel = &order.Policy, cancel
	s.mu.Unlock()
	head := a.ledger.Head()
	hasActions := slices.ContainsFunc(head.Effects, func(e effects.Record) bool { return e.Steps != nil })
	a.r.tasks.start(func() {
		defer a.wake()
		defer cancel()
		round := round{application: a, objects: a.r.objects.Round(a.key), policy: order.Policy, replica: order.Replica, files: files}
		err := a.ledger.Sweep(ctx, round.undo, order.InUse)
		swept := plan.Swept{At: time.Now()}
		if ctx.Err() == nil {
			swept.Complete, swept.Trouble = head.Deleting && (order.Replica != nil || !hasActions), problemOf(ledgerError(err), "")
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.policy, s.cancel, s.last = nil, nil, swept
	})
}
