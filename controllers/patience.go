package controllers

import (
	"time"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

const (
	settlingTime = time.Second
	// catchUpTime allows for thousands of applications that boot at once.
	catchUpTime = time.Minute
)

// catchingUp reports whether a manager that has just started is still booting what the stored status
// is about. That status stands until the boot has a result, which is most often the same.
func (p *pass) catchingUp(o outcome, next *v1alpha1.TeloApplicationStatus) bool {
	old := &p.object.Status
	p.caughtUp = p.caughtUp || !o.booting || old.ObservedGeneration != next.ObservedGeneration ||
		old.Revision != next.Revision || old.LastHandledReconcileAt != next.LastHandledReconcileAt
	return !p.caughtUp && p.await(p.firstSeen.Add(min(catchUpTime, p.object.Spec.TimeoutOrDefault())))
}

// settling reports whether work has begun so recently that its result is worth waiting for.
func (p *pass) settling(o outcome) bool {
	if o.cause == nil || o.cause.reason != v1alpha1.ProgressingReason && o.cause.reason != v1alpha1.DeletingReason {
		p.settlingSince = time.Time{}
		return false
	}
	if p.settlingSince.IsZero() {
		p.settlingSince = time.Now()
	}
	return p.await(p.settlingSince.Add(settlingTime))
}

// await reports whether a moment is still to come, and then arranges a pass for it.
func (p *pass) await(moment time.Time) bool {
	left := time.Until(moment)
	if left > 0 {
		p.r.wakeAfter(p.key, left)
	}
	return left > 0
}
