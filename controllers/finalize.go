package controllers

import (
	"cmp"
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/cluster/ports"
)

// finalize undoes everything and then takes the finalizer off. The ledger is cleared only once the
// application is gone, so that a crash in between is not taken for its loss.
func (p *pass) finalize(ctx context.Context) error {
	if !slices.Contains(p.object.Finalizers, v1alpha1.Finalizer) {
		p.gone = true
		p.abandon()
		return nil
	}
	policy, err := p.deletionPolicy(ctx)
	if err != nil {
		return err
	}
	undone := false
	if !p.leaving {
		undone, err = p.undoAll(ctx, policy)
	}
	if p.leaving || !undone && p.mayLeaveUndone(policy, err) {
		undone, err = p.leaveUndone(), nil
	}
	if !undone {
		if p.unwinding || p.ledger == nil {
			// This can outlast the manager, whose address then goes to another pod.
			err = cmp.Or(err, ports.RemoveEndpoints(ctx, p.r.clients, p.object))
		}
		return err
	}
	if gone, err := p.removePods(ctx); !gone {
		return err
	}
	if err := ports.Withdraw(ctx, p.r.clients, p.r.clients.Live, p.object); err != nil {
		return err
	}
	return p.removeFinalizer(ctx)
}

func (p *pass) deletionPolicy(ctx context.Context) (undoPolicy, error) {
	namespace := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
	err := p.r.clients.Live.Get(ctx, types.NamespacedName{Name: p.key.Namespace}, namespace)
	return undoPolicy{
		orphan:           p.object.Spec.DeletionPolicy == v1alpha1.Orphan,
		namespaceLeaving: err != nil || namespace.DeletionTimestamp != nil,
	}, client.IgnoreNotFound(err)
}

// undoAll stops the boots, then undoes the durable effects, and reports whether nothing is left.
func (p *pass) undoAll(ctx context.Context, policy undoPolicy) (bool, error) {
	if err := p.runStages(ctx, (*pass).openLedger, (*pass).forget, (*pass).heedRequest); err != nil {
		return false, err
	}
	p.ledger.Grant(nil, false)
	p.retire(&p.attempt)
	if waiting, err := p.awaitDependents(ctx, policy); waiting || err != nil {
		return false, err
	}
	p.unwinding = true
	p.retire(&p.serving)
	if p.draining() {
		return false, nil
	}
	if err := p.ledger.BeginDeletion(ctx); err != nil {
		return false, ledgerError(err)
	}
	if policy.orphan {
		for _, b := range p.retired {
			b.giveUp()
		}
	}
	p.undoEffects(policy)
	head := p.ledger.Head()
	return len(head.Effects) == 0 && len(p.retired) == 0 && p.sweep == nil && (!head.Lost || policy.orphan), nil
}

// awaitDependents keeps the application serving while dependents are being deleted: their inverses may call it.
func (p *pass) awaitDependents(ctx context.Context, policy undoPolicy) (bool, error) {
	if p.unwinding || p.ledger.Head().Deleting || policy.namespaceLeaving && p.deletionIsOverdue() {
		return false, nil
	}
	dependents, err := p.leavingDependents(ctx)
	if err != nil || len(dependents) == 0 {
		return false, err
	}
	p.obstruct(passing(v1alpha1.DeletingReason, "waiting for its dependents to be deleted: %s", strings.Join(dependents, ", ")))
	if err := p.resume(ctx); err != nil {
		return true, err
	}
	return true, p.publishService(ctx)
}

// mayLeaveUndone reports whether the finalizer comes off regardless: Orphan must work without a
// ledger, and a namespace must not be held for ever.
func (p *pass) mayLeaveUndone(policy undoPolicy, err error) bool {
	noLedger := err != nil && problemOf(err, "").reason == v1alpha1.LedgerUnavailableReason || p.sweep != nil && p.sweep.trouble.Load() != nil
	if policy.orphan && noLedger {
		return true
	}
	// Even after the timeout, as when the manager was down for it, each inverse gets one try.
	tried := p.sweep == nil && !p.draining() || p.sweep != nil && p.sweep.rounds.Load() > 0
	return policy.namespaceLeaving && p.deletionIsOverdue() && tried
}

func (p *pass) deletionIsOverdue() bool { return p.timedOut(new(p.object.DeletionTimestamp.Time)) }

// leaveUndone stops trying, and reports whether everything has stopped.
func (p *pass) leaveUndone() bool {
	if !p.leaving && p.ledger != nil {
		for _, record := range p.ledger.Head().Effects {
			p.log.Info("Orphaned an effect that could not be undone", "effect", record.Description, "error", record.Refusal)
		}
	}
	p.leaving = true
	return p.abandon()
}
