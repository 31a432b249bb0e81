package controllers

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// announce makes an Event of each change that a person would want to hear of.
func (w *writer) announce(old, next *v1alpha1.TeloApplicationStatus) {
	told := map[string]bool{}
	for _, kind := range []string{v1alpha1.ReadyCondition, v1alpha1.StalledCondition, v1alpha1.RecoveryFailedCondition, v1alpha1.RunnerDegradedCondition, v1alpha1.HealthyCondition} {
		was, is := meta.FindStatusCondition(old.Conditions, kind), meta.FindStatusCondition(next.Conditions, kind)
		if is == nil || is.Reason == v1alpha1.ProgressingReason || told[is.Reason] || kind == v1alpha1.HealthyCondition && is.Reason != v1alpha1.UnhealthyReason {
			continue
		}
		told[is.Reason] = true
		sameCause := was != nil && was.Reason == is.Reason && (was.Message == is.Message || is.Reason == v1alpha1.WaitingReason || is.Reason == v1alpha1.UnhealthyReason)
		if sameCause && old.Revision == next.Revision {
			continue
		}
		severity := corev1.EventTypeWarning
		if slices.Contains([]string{v1alpha1.RunningReason, v1alpha1.CompletedReason, v1alpha1.WaitingReason,
			v1alpha1.DependencyNotReadyReason, v1alpha1.SuspendedReason, v1alpha1.DeletingReason}, is.Reason) {
			severity = corev1.EventTypeNormal
		}
		w.event(severity, is.Reason, is.Message)
	}
}
