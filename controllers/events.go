package controllers

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

// announce makes an Event of each change that a person would want to hear of.
func (p *pass) announce(old, next *v1alpha1.TeloApplicationStatus) {
	told := map[string]bool{}
	for _, kind := range []string{v1alpha1.ReadyCondition, v1alpha1.StalledCondition, v1alpha1.RecoveryFailedCondition} {
		was, is := meta.FindStatusCondition(old.Conditions, kind), meta.FindStatusCondition(next.Conditions, kind)
		if is == nil || is.Reason == v1alpha1.ProgressingReason || told[is.Reason] {
			continue
		}
		told[is.Reason] = true
		sameCause := was != nil && was.Reason == is.Reason && (was.Message == is.Message || is.Reason == v1alpha1.WaitingReason)
		if sameCause && old.Revision == next.Revision {
			continue
		}
		severity := corev1.EventTypeWarning
		if slices.Contains([]string{v1alpha1.RunningReason, v1alpha1.CompletedReason, v1alpha1.WaitingReason,
			v1alpha1.DependencyNotReadyReason, v1alpha1.SuspendedReason, v1alpha1.DeletingReason}, is.Reason) {
			severity = corev1.EventTypeNormal
		}
		p.event(severity, is.Reason, is.Message)
	}
}

func (p *pass) event(severity, reason, message string) {
	message = clip(message, maxMessage)
	p.log.Info(message, "reason", reason)
	// The recorder counts Events about one version of an object as repeats, whatever their text.
	about := p.stub()
	about.UID, about.ResourceVersion = p.uid, p.written
	p.r.recorder.Eventf(about, nil, severity, reason, "Reconcile", "%s", message)
}
