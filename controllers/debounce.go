package controllers

import (
	"regexp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/plan"
)

const (
	settlingTime = time.Second
	// catchUpTime is short enough that Ready is never true for 15 seconds while nothing serves.
	catchUpTime = 12 * time.Second
)

// debounce holds back a status that is about to be overtaken.
type debounce struct {
	firstSeen time.Time
	// caughtUp is set once status no longer stands as this manager found it.
	caughtUp bool
	// settlingSince is when the work in progress began, or was last shown.
	settlingSince time.Time
}

// holdUntil returns a moment before which a status is not to be written. It may be past.
func (d *debounce) holdUntil(object *v1alpha1.TeloApplication, next *plan.Plan, status *v1alpha1.TeloApplicationStatus) time.Time {
	o, old, now := &next.Outcome, &object.Status, time.Now()
	// A manager that has just started lets the stored status stand until it has found the application
	// running, or its boot has a result. That is most often the same.
	d.caughtUp = d.caughtUp || !o.Booting && !next.Waiting || old.ObservedGeneration != status.ObservedGeneration ||
		old.Revision != status.Revision || old.LastHandledReconcileAt != status.LastHandledReconcileAt
	if until := d.firstSeen.Add(min(catchUpTime, object.Spec.TimeoutOrDefault())); !d.caughtUp && now.Before(until) {
		return until
	}
	// Work that takes under a second is not announced before its result.
	isUnderWay := next.Waiting || len(next.Orders) > 0 || o.Booting || o.Cause != nil && o.Cause.Reason == v1alpha1.DeletingReason
	if !isUnderWay || !isNews(old, status) {
		d.settlingSince = time.Time{}
		return now
	}
	if d.settlingSince.IsZero() {
		d.settlingSince = now
	}
	until := d.settlingSince.Add(settlingTime)
	if !now.Before(until) {
		d.settlingSince = time.Time{}
	}
	return until
}

// volatile matches what differs each time an error is the same: times, ids, addresses and ports.
var volatile = regexp.MustCompile(`\b[[:xdigit:]]{8,}(-[[:xdigit:]]+)*\b|\d[\d.:TZ-]{3,}\w*`)

// isNews does not count a failure that comes again with other times or ports in its text.
func isNews(old, next *v1alpha1.TeloApplicationStatus) bool {
	return !equality.Semantic.DeepEqual(old, next) && !equality.Semantic.DeepEqual(masked(old), masked(next))
}

func masked(status *v1alpha1.TeloApplicationStatus) *v1alpha1.TeloApplicationStatus {
	status = status.DeepCopy()
	failures := []string{
		v1alpha1.InitFailedReason, v1alpha1.TargetFailedReason, v1alpha1.PodFailedReason, v1alpha1.WithheldReason, v1alpha1.InverseRefusedReason,
		v1alpha1.TimedOutReason, v1alpha1.LedgerUnavailableReason, v1alpha1.RolledBackReason, v1alpha1.RunnerUnavailableReason,
		v1alpha1.UnhealthyReason,
	}
	for i, condition := range status.Conditions {
		if slices.Contains(failures, condition.Reason) {
			status.Conditions[i].Message = volatile.ReplaceAllString(condition.Message, "")
		}
	}
	for i, resource := range status.Resources {
		status.Resources[i].Message = volatile.ReplaceAllString(resource.Message, "")
	}
	return status
}
