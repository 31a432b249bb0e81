package controllers

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/plan"
	"github.com/telo-operator/telo-operator/internal/text"
)

// conditions is a list that is being made, in the order in which `kubectl describe` should show it.
type conditions struct {
	of   *v1alpha1.TeloApplication
	list []metav1.Condition
}

func (c *conditions) add(kind string, status metav1.ConditionStatus, reason, message string) {
	condition := metav1.Condition{
		Type: kind, Status: status, Reason: reason, Message: text.Clip(message, text.MaxCondition),
		ObservedGeneration: c.of.Generation, LastTransitionTime: metav1.Now(),
	}
	if old := meta.FindStatusCondition(c.of.Status.Conditions, kind); old != nil && old.Status == status {
		condition.LastTransitionTime = old.LastTransitionTime
	}
	c.list = append(c.list, condition)
}

// addIfTrue leaves out a condition that has nothing to say.
func (c *conditions) addIfTrue(kind, reason, message string) {
	if message != "" {
		c.add(kind, metav1.ConditionTrue, reason, message)
	}
}

func conditionsOf(object *v1alpha1.TeloApplication, o *plan.Outcome, ready string) []metav1.Condition {
	c := conditions{of: object}
	c.addReadiness(o, ready)
	c.addIfTrue(v1alpha1.WithheldCondition, v1alpha1.InverseRefusedReason, text.Join(o.Withheld))
	recovery := v1alpha1.InverseRefusedReason
	if o.LedgerLost && len(o.Refusing) == 1 {
		recovery = v1alpha1.LedgerLostReason
	}
	c.addIfTrue(v1alpha1.RecoveryFailedCondition, recovery, text.Join(o.Refusing))
	if object.DeletionTimestamp == nil {
		c.addHealth(o)
		c.addIfTrue(v1alpha1.RunnerDegradedCondition, v1alpha1.PodFailedReason, o.Degraded)
		c.addIfTrue(v1alpha1.DeferredCondition, v1alpha1.BlockedReason, o.Deferred)
		c.addProgress(o)
	}
	return c.list
}

// addReadiness adds the conditions that kstatus reads.
func (c *conditions) addReadiness(o *plan.Outcome, ready string) {
	switch {
	case o.Cause != nil:
		c.add(v1alpha1.ReadyCondition, metav1.ConditionFalse, o.Cause.Reason, o.Cause.Message)
	case o.Idle:
		c.add(v1alpha1.ReadyCondition, metav1.ConditionTrue, v1alpha1.RunningReason, "it is scaled to zero")
	case o.Job:
		c.add(v1alpha1.ReadyCondition, metav1.ConditionTrue, v1alpha1.CompletedReason, fmt.Sprintf("the revision %s has completed", ready))
	default:
		c.add(v1alpha1.ReadyCondition, metav1.ConditionTrue, v1alpha1.RunningReason, fmt.Sprintf("the revision %s is running", ready))
	}
	switch {
	case o.Cause == nil:
		// kstatus knows nothing of Healthy, and would take Ready for it.
		c.addIfTrue(v1alpha1.ReconcilingCondition, v1alpha1.UnhealthyReason, o.Health.Trouble)
	case o.Cause.Final:
		c.add(v1alpha1.StalledCondition, metav1.ConditionTrue, o.Cause.Reason, o.Cause.Message)
	case o.Overdue:
		c.add(v1alpha1.StalledCondition, metav1.ConditionTrue, v1alpha1.TimedOutReason,
			fmt.Sprintf("%s; still trying after the timeout of %s", o.Cause.Message, c.of.Spec.TimeoutOrDefault()))
	case o.Cause.Reason != v1alpha1.SuspendedReason:
		c.add(v1alpha1.ReconcilingCondition, metav1.ConditionTrue, o.Cause.Reason, o.Cause.Message)
	}
}

func (c *conditions) addHealth(o *plan.Outcome) {
	switch {
	case o.Health.Trouble != "":
		c.add(v1alpha1.HealthyCondition, metav1.ConditionFalse, v1alpha1.UnhealthyReason, o.Health.Trouble)
	case o.Health.Known || o.Cause == nil:
		c.add(v1alpha1.HealthyCondition, metav1.ConditionTrue, v1alpha1.SucceededReason, "nothing has gone wrong since the ready revision booted")
	default:
		c.add(v1alpha1.HealthyCondition, metav1.ConditionUnknown, o.Cause.Reason, "it is not ready")
	}
}

func (c *conditions) addProgress(o *plan.Outcome) {
	reason := v1alpha1.RunningReason
	if o.Cause != nil {
		reason = o.Cause.Reason
	}
	switch {
	case o.Valid && len(o.Warnings) > 0:
		c.add(v1alpha1.ValidatedCondition, metav1.ConditionTrue, v1alpha1.WarningsReason, "the manifests compile, with warnings: "+text.Join(o.Warnings))
	case o.Valid:
		c.add(v1alpha1.ValidatedCondition, metav1.ConditionTrue, v1alpha1.SucceededReason, "the manifests compile")
	case reason == v1alpha1.InvalidManifestReason || reason == v1alpha1.InvalidSpecReason:
		c.add(v1alpha1.ValidatedCondition, metav1.ConditionFalse, reason, o.Cause.Message)
	default:
		c.add(v1alpha1.ValidatedCondition, metav1.ConditionUnknown, reason, "it is not known whether the manifests compile")
	}
	if o.Initialized {
		c.add(v1alpha1.InitializedCondition, metav1.ConditionTrue, v1alpha1.SucceededReason, "every resource is initialized")
	} else {
		c.add(v1alpha1.InitializedCondition, metav1.ConditionFalse, reason, "not every resource is initialized")
	}
}
