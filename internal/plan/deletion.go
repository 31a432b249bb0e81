package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/fleet"
	"github.com/telo-operator/telo-operator/internal/ledger"
	"github.com/telo-operator/telo-operator/internal/runner"
)

// standInTime is how long a stand-in may take to start, however short the timeout is.
const standInTime = 2 * time.Minute

func (d *draft) planDeletion() {
	policy := Policy{Orphan: d.App.Spec.DeletionPolicy == v1alpha1.Orphan || d.Orphaning, NamespaceLeaving: d.NamespaceLeaving}
	if d.Memory.DeletionSeen.IsZero() {
		d.Memory.DeletionSeen = d.Now
	}
	d.Memory.Leaving = d.Memory.Leaving || d.mayLeaveUndone(policy)
	switch {
	case d.Memory.Leaving:
		d.State = d.leaveUndone(policy)
	case d.Head == nil:
		d.State = Blocked
	default:
		d.State = d.undoAll(policy)
	}
	if d.State == Releasing || d.State == Gone {
		d.Orders = Dismiss(d.Views)
	}
}

// Dismiss returns the orders for an application that is gone, of which runners may still have something.
func Dismiss(views []fleet.View) (orders []Order) {
	for _, view := range views {
		for _, replica := range view.Replicas {
			if replica.Report.App != "" && !replica.Report.Forgotten && !replica.Behind {
				orders = append(orders, Order{Replica: replica, Forget: true})
			}
			if !replica.Ending && slices.ContainsFunc(replica.Report.Boots, func(b runner.BootReport) bool { return b.Hung }) {
				orders = append(orders, Order{Replica: replica, Replace: true})
			}
		}
	}
	return orders
}

// undoAll stops the boots, and then undoes the durable effects.
func (d *draft) undoAll(policy Policy) State {
	d.heedRequest()
	d.noteCrashes()
	d.dropPermits()
	d.retry()
	if d.awaitsDependents() {
		d.obstacle = retryable(v1alpha1.DeletingReason, "waiting for its dependents to be deleted: %s", strings.Join(d.Dependents, ", "))
		for _, b := range d.bootsWhere(func(b *boot) bool { return b.IsAttempt() }) {
			d.stop(b, runner.Drain)
		}
		if !d.NamespaceLeaving || !d.StandIn {
			d.keepReady()
			d.assign()
			d.route()
		}
		d.insist(runner.Interrupt)
		return AwaitingDependents
	}
	d.Memory.Unwinding = true
	how := runner.Drain
	if policy.Orphan {
		// Nothing is undone, so nothing has to wait for work to end.
		how = runner.Abandon
		if len(d.head.Permits) > 0 {
			d.record(ledger.DropPermits(d.head.Permits))
		}
	}
	for _, b := range d.boots {
		d.stop(b, how)
	}
	d.insist(runner.Interrupt)
	if slices.ContainsFunc(d.head.Permits, func(p ledger.Permit) bool { return p.Effect != "" }) {
		d.obstacle = d.awaitedWork()
	}
	if d.isDraining() {
		return Stopping
	}
	if !d.head.Deleting && len(d.head.Effects) > 0 {
		d.record(ledger.BeginDeletion{})
	}
	d.sweep(policy)
	isStuck := d.firstBoot(func(b *boot) bool { return !b.Hung }) != nil
	if len(d.head.Effects) > 0 || isStuck || d.Sweeping != nil || d.head.Lost && !policy.Orphan {
		return Undoing
	}
	return d.release()
}

func (d *draft) awaitsDependents() bool {
	return len(d.Dependents) > 0 && !d.Memory.Unwinding && !d.head.Deleting && (!d.NamespaceLeaving || !d.isDeletionOverdue())
}

func (p *Plan) isDeletionOverdue() bool { return p.isOverdue(p.snapshot.App.DeletionTimestamp.Time) }

// mayLeaveUndone reports whether the finalizer comes off regardless: Orphan must work without a
// ledger, and a namespace must not be held for ever.
func (d *draft) mayLeaveUndone(policy Policy) bool {
	if policy.Orphan && (d.Head == nil || d.Swept.Trouble != nil || d.LedgerFailed) {
		return true
	}
	if !policy.NamespaceLeaving || !d.isDeletionOverdue() {
		return false
	}
	// Even after the timeout, as when the manager was down for it, each inverse gets one try.
	return len(d.head.Effects) == 0 || d.Swept.Complete && d.Sweeping == nil || !d.await(d.Memory.DeletionSeen.Add(standInTime))
}

// leaveUndone stops trying. Unless the effects are orphaned on purpose, their ledger is kept.
func (d *draft) leaveUndone(policy Policy) State {
	d.insist(runner.Abandon)
	d.EndSweep = d.Sweeping != nil
	if d.EndSweep {
		return Undoing
	}
	if !policy.Orphan && len(d.head.Effects) > 0 && !d.head.Abandoned && !d.LedgerFailed {
		d.record(ledger.Abandon{})
		return Undoing
	}
	return d.release()
}

// release lets go of a dedicated application's pods. Those of a dead node hold a deletion only until the timeout.
func (d *draft) release() State {
	if d.isBehind() {
		// A boot that no report shows yet may still have the right to make an effect.
		return Stopping
	}
	hasPods := slices.ContainsFunc(d.Views, func(v fleet.View) bool { return v.Key.Dedicated && !v.Key.Undoing && len(v.Places) > 0 })
	if hasPods && !d.isDeletionOverdue() {
		d.obstacle = retryable(v1alpha1.DeletingReason, "waiting for its pods to drain")
		return Releasing
	}
	return Gone
}
