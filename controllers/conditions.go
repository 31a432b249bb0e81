package controllers

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// conditions returns them in the order in which `kubectl describe` should show them.
func (p *pass) conditions(o outcome) (conditions []metav1.Condition) {
	add := func(kind string, status metav1.ConditionStatus, reason, message string) {
		condition := metav1.Condition{
			Type: kind, Status: status, Reason: reason, Message: clip(message, maxCondition),
			ObservedGeneration: p.object.Generation, LastTransitionTime: metav1.Now(),
		}
		if old := meta.FindStatusCondition(p.object.Status.Conditions, kind); old != nil && old.Status == status {
			condition.LastTransitionTime = old.LastTransitionTime
		}
		conditions = append(conditions, condition)
	}
	addIfTrue := func(kind, reason, message string) {
		if message != "" {
			add(kind, metav1.ConditionTrue, reason, message)
		}
	}
	p.readiness(o, add)
	addIfTrue(v1alpha1.WithheldCondition, v1alpha1.InverseRefusedReason, describeAll(o.withheld, same))
	addIfTrue(v1alpha1.RecoveryFailedCondition, recoveryReason(o), describeAll(o.refusing, same))
	if p.deleting() {
		return conditions
	}
	if !p.rolledBack() {
		addIfTrue(v1alpha1.DeferredCondition, v1alpha1.BlockedReason, describeDeferred(o.resources))
	}
	switch {
	case o.valid:
		add(v1alpha1.ValidatedCondition, metav1.ConditionTrue, v1alpha1.SucceededReason, "the manifests compile")
	case o.cause.reason == v1alpha1.InvalidManifestReason || o.cause.reason == v1alpha1.InvalidSpecReason:
		add(v1alpha1.ValidatedCondition, metav1.ConditionFalse, o.cause.reason, o.cause.message)
	default:
		add(v1alpha1.ValidatedCondition, metav1.ConditionUnknown, o.cause.reason, "the manifests have not been compiled")
	}
	if o.initialized {
		add(v1alpha1.InitializedCondition, metav1.ConditionTrue, v1alpha1.SucceededReason, "every resource is initialized")
	} else {
		add(v1alpha1.InitializedCondition, metav1.ConditionFalse, o.cause.reason, "not every resource is initialized")
	}
	return conditions
}

// readiness adds the conditions that kstatus reads.
func (p *pass) readiness(o outcome, add func(kind string, status metav1.ConditionStatus, reason, message string)) {
	if o.cause == nil {
		reason, state := v1alpha1.RunningReason, "is running"
		if o.job {
			reason, state = v1alpha1.CompletedReason, "has completed"
		}
		add(v1alpha1.ReadyCondition, metav1.ConditionTrue, reason, fmt.Sprintf("the revision %s %s", o.head.Ready, state))
		return
	}
	add(v1alpha1.ReadyCondition, metav1.ConditionFalse, o.cause.reason, o.cause.message)
	switch {
	case o.cause.final:
		add(v1alpha1.StalledCondition, metav1.ConditionTrue, o.cause.reason, o.cause.message)
	case o.overdue:
		add(v1alpha1.StalledCondition, metav1.ConditionTrue, v1alpha1.TimedOutReason,
			fmt.Sprintf("%s; still trying after the timeout of %s", o.cause.message, p.object.Spec.TimeoutOrDefault()))
	case o.cause.reason != v1alpha1.SuspendedReason:
		add(v1alpha1.ReconcilingCondition, metav1.ConditionTrue, o.cause.reason, o.cause.message)
	}
}

func recoveryReason(o outcome) string {
	if o.head.Lost && len(o.refusing) == 1 {
		return v1alpha1.LedgerLostReason
	}
	return v1alpha1.InverseRefusedReason
}
